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
//! | the least and greatest total | [`Program::bounds`] |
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
//! | `serde` | `Serialize` for rolls, odds, histograms and errors; both ways for the generator, inputs and limits |
//! | `rand_core` | dice from any generator of the `rand` family |
//! | `scripts` | player scripts |
//! | `rules` | world rules and effect sheets |

mod base;
#[allow(missing_docs)] // Not public API.
mod bytecode;
#[allow(missing_docs)] // Not public API.
mod cost;
#[allow(missing_docs)] // Not public API.
mod dice;
#[cfg(any(feature = "scripts", feature = "rules"))]
mod dynamic;
mod explain;
mod interp;
mod ir;
#[cfg(feature = "serde")]
mod json;
mod odds;
mod program;
mod roll;
#[cfg(feature = "rules")]
pub mod rules;
mod sample;
#[cfg(feature = "serde")]
mod saves;
#[cfg(feature = "scripts")]
pub mod script;
mod single;
mod stats;
#[cfg(test)]
mod testing;

pub use self::base::error::Error;
use self::base::error::Result;
pub use self::base::limits::Limits;
pub use self::base::value::Value;
pub use self::dice::{Die, Fate};
pub use self::odds::Odds;
pub use self::program::Program;
pub use self::program::inputs::{InputKey, Inputs, Slot};
pub use self::program::library::Library;
pub use self::program::outlook::{Bounds, WorstCase};
#[cfg(feature = "rand_core")]
pub use self::roll::rng::Generator;
pub use self::roll::rng::{DiceSource, Scripted, Seeded, Words};
pub use self::sample::{ColumnSampler, Engine, Histogram, Sampler, SamplerOptions};
pub use self::single::sweep::{DEFAULT_SWEEP, SweepRange};
pub use self::single::trace::{OwnedRoll, Roll, RollResult, RolledDie, RolledPool};
pub use self::single::vm::Vm;
pub use self::stats::{Distribution, Joint};

#[doc(hidden)]
pub mod internal;
