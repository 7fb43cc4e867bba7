//! A virtual machine for dice formulas.
//!
//! It runs [`Program`]s, which come from the `rollvm-compiler` crate or from a precompiled
//! [`Library`]. This crate knows no syntax, so a game that ships only bytecode needs nothing else.
//!
//! | To get | Use |
//! |---|---|
//! | one total | [`Vm::eval`] |
//! | one roll, with every die | [`Vm::roll`] |
//! | millions of totals, or a histogram | [`Sampler`] |
//! | a total for each of many entities | [`ColumnSampler`] |
//! | the exact distribution | [`Program::odds`] |
//!
//! ```
//! use rollvm::{Sampler, Vm};
//!
//! let program = rollvm_compiler::compile("2d20kh1 + bonus")?;
//! let mut inputs = program.inputs();
//! inputs.set("bonus", 5.0)?;
//!
//! println!("{}", Vm::seeded(42).roll(&program, &inputs)?);
//! let mut totals = [0.0; 1000];
//! Sampler::new(&program, &inputs, 42)?.fill(&mut totals)?;
//! assert_eq!(program.odds(&inputs)?.first().mean(), Some(18.825));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Any program gives an answer or an [`Error`], within its [`Limits`]. No feature is on by default,
//! and without `threads` the crate uses no thread, clock or system randomness.
//!
//! | Feature | Adds |
//! |---|---|
//! | `exact` | odds as fractions |
//! | `threads` | histograms on several threads |
//! | `serde` | `Serialize` for rolls, odds, histograms and errors |
//! | `scripts` | player scripts |
//! | `rules` | world rules and effect sheets |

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
