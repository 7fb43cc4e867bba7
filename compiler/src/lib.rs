//! Compiles dice formulas for the [`rollvm`] virtual machine.
//!
//! [`compile`] is enough for one formula. A [`Compiler`] adds files, a dialect, limits and warnings,
//! and a [`Cache`] compiles each formula only once. A game keeps a [`Formula`] in its data files. A chat
//! bot reads a [`Message`], and gives each user [`Macros`] of their own.
//!
//! ```
//! let program = rollvm_compiler::compile("2d20kh1 + bonus")?;
//! let mut inputs = program.inputs();
//! inputs.set("bonus", 5.0)?;
//! let total = rollvm::Vm::seeded(42).eval(&program, &inputs)?;
//! assert!((6.0..=25.0).contains(&total));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Feature | Adds |
//! |---|---|
//! | `encodings` (default) | a guess at the legacy code page of a file, such as CP949 or Windows-1252 |
//! | `json` (default) | roll-a-d6's `.json` macro objects |
//! | `tables` | random tables in Markdown, CSV and Foundry's JSON, and sheets of definitions |
//! | `serde` | `Serialize` for diagnostics, and both ways for a [`Formula`] |
//! | `host` | sessions, replies, charts and CSV, for a command line, a bot or a web page |
//! | `scripts` | player scripts |
//! | `rules` | world rules and effect sheets |

mod cache;
mod chat;
mod compiler;
mod data;
mod diagnostic;
mod dialect;
mod emit;
mod files;
mod formula;
#[cfg(feature = "host")]
pub mod host;
#[cfg(feature = "rules")]
mod rules;
#[cfg(feature = "scripts")]
mod script;
mod source;
mod style;
#[cfg(feature = "tables")]
mod tables;

pub use self::cache::Cache;
pub use self::chat::{Message, escape_markdown};
pub use self::compiler::Compiler;
pub use self::data::Formula;
pub use self::diagnostic::{CompileError, Compiled, Diagnostic, Rewrite};
pub use self::dialect::Dialect;
pub use self::files::{Encoding, Resolver};
pub use self::formula::Macros;

/// Compiles one formula with the default limits. For its warnings, use a [`Compiler`].
pub fn compile(formula: &str) -> Result<rollvm::Program, CompileError> {
    Compiler::new().compile(formula).map(|compiled| compiled.output)
}

/// Text as the compiler reads it: full-width characters, typographic signs and odd spaces become
/// their plain forms. Use it on names and numbers that people type beside a formula.
///
/// ```
/// assert_eq!(rollvm_compiler::plain("Ｓｔｒ＝−２"), "Str=-2");
/// ```
pub fn plain(text: &str) -> String {
    formula::fold(text).into_owned()
}

/// Runs the manual's code as a test.
#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct Manual;
