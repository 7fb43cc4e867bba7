//! What a pool is: a die, the modifiers that follow it, and the questions asked of its dice. It knows
//! no engine.
//!
//! In bytecode a modifier's number is `()`, standing for a place on the stack. Rolling fills each in.

mod check;
mod die;
pub(crate) mod held;
mod modifier;
mod pool;
pub(crate) mod question;
mod rolled;

pub(crate) use self::check::{Caps, Trigger, passes};
pub use self::check::{check_ends, every_face_matches};
pub(crate) use self::die::SpareDie;
pub use self::die::{Die, Faces, Shape};
pub use self::held::{PoolFunction, check_symbol};
pub use self::modifier::{
    Action, End, ExplodeMode, Keep, Modifier, Per, Point, Redraws, Retry, Selection, Target,
    Traits, Verb,
};
pub(crate) use self::pool::fill_modifiers;
pub use self::pool::{Group, Members, Pool};
pub use self::rolled::Fate;
pub(crate) use self::rolled::Rolled;
