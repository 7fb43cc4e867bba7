//! Single rolls, as users make and read them.

mod markdown;
pub(crate) mod show;
pub(crate) mod sweep;
pub(crate) mod trace;
pub(crate) mod vm;
