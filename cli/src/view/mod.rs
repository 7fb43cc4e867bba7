//! What is shown on the terminal, beside the text that the library writes.

pub mod output;
pub mod progress;
