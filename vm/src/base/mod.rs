//! What every layer shares: errors, limits, arithmetic, values and the wording of messages.

pub(crate) mod decimal;
pub(crate) mod error;
pub(crate) mod limits;
pub(crate) mod map;
pub(crate) mod markdown;
pub(crate) mod message;
pub(crate) mod near;
pub(crate) mod number;
pub(crate) mod texts;
pub(crate) mod value;
#[allow(missing_docs)] // Not public API.
pub mod wire;
