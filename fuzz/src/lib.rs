//! What each fuzz target does with its bytes.

pub mod formula;
pub mod rules;
pub mod script;
