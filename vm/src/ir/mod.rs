//! From verified bytecode to the register code that engines run.

pub(crate) mod disasm;
mod lower;
mod plan;

pub(crate) use self::lower::{Options, lower};
pub(crate) use self::plan::*;
