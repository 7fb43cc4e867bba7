//! Single rolls, as users make and read them.

pub(crate) mod show;
pub(crate) mod sweep;
pub(crate) mod trace;
pub(crate) mod vm;
