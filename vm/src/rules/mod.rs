//! World rules and effect sheets: game logic as data, run by the interpreter that rolls dice.
//!
//! A [`RuleSet`] is compiled once, by `rollvm-compiler`, or loaded from an `.rbc` file. A [`World`]
//! holds one game's state. The host [fires](World::fire) an [`Event`] at it, and carries out the
//! commands among the [`Output`]s that come back.

#[allow(missing_docs)] // Not public API.
mod calculator;
#[allow(missing_docs)] // Not public API.
mod declarations;
mod dispatch;
mod event;
mod intake;
#[allow(missing_docs)] // Not public API.
mod native;
#[allow(missing_docs)] // Not public API.
mod number;
mod output;
mod program;
mod save;
mod state;
mod turn;
#[allow(missing_docs)] // Not public API.
mod types;
#[allow(missing_docs)] // Not public API.
mod value;
mod world;

pub use self::event::{Data, Event};
pub use self::output::Output;
pub use self::world::{RuleSet, World};

/// What the compiler and the fuzzers need. This is not public API.
#[doc(hidden)]
pub mod internal {
    pub use super::calculator::{Term, calculate, postfix};
    pub use super::declarations::{
        CallSite, Command, Cue, Declarations, Home, Listener, OwnerId, Party, Pick, Place, Shape,
        SignalId, Trigger, TriggerId, Variable, VariableId, Write,
    };
    pub use super::native::{MOST_REPEATS, Native};
    pub use super::number::{Arithmetic, Number};
    pub use super::program::likeness;
    pub use super::save::reseal;
    pub use super::types::{Enum, EnumId, Misfit, Scalar, Type};
    pub use super::value::{Change, Comparison, LIST_SEPARATOR, Value};
    use crate::bytecode::{Language, Verified};
    use crate::dynamic::Module;

    /// Checks a unit's declarations and lowers its code.
    pub fn rule_set(unit: Verified) -> crate::Result<super::RuleSet> {
        super::RuleSet::new(Module::new(unit, Language::Rules)?)
    }
}
