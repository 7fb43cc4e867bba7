//! A virtual machine for dice formulas.
#![allow(dead_code)]

#[allow(missing_docs)] // Not public API.
mod bytecode;
mod chain;
mod disasm;
mod distribution;
#[cfg(any(feature = "scripts", feature = "rules"))]
mod dynamic;
mod error;
mod inputs;
mod interp;
mod library;
mod limits;
mod lower;
mod number;
mod odds;
#[allow(missing_docs)] // Not public API.
mod pool;
mod program;
#[cfg(feature = "rules")]
pub mod rules;
mod sample;
#[cfg(feature = "scripts")]
pub mod script;
#[cfg(feature = "serde")]
mod serial;
mod show;
mod source;
mod sweep;
mod trace;
mod value;
mod vm;
mod words;

pub use self::distribution::Distribution;
pub use self::error::Error;
pub use self::inputs::{Inputs, Slot};
pub use self::library::Library;
pub use self::limits::Limits;
pub use self::odds::Odds;
pub use self::pool::Die;
pub use self::program::Program;
pub use self::sample::{ColumnSampler, Engine, Histogram, Sampler, SamplerOptions};
pub use self::source::{DiceSource, Scripted, Seeded, Words};
pub use self::sweep::{DEFAULT_SWEEP, SweepRange};
pub use self::trace::{Fate, Roll, RollResult, RolledDie, RolledPool};
pub use self::value::Value;
pub use self::vm::Vm;

#[doc(hidden)]
pub mod internal;
