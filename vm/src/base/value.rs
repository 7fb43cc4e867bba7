//! Results as users see them. Registers hold only numbers; a result's static kind gives them meaning.

use std::fmt;

use super::texts::{TextId, Texts};
use crate::base::wire::wire_enum;

/// One result of a roll, or one face of a die.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// A number of magnitude below 2⁵³.
    Number(f64),
    /// The answer to a comparison.
    Bool(bool),
    /// A named outcome, such as `"miss"`.
    Text(&'a str),
}

impl<'a> Value<'a> {
    /// The value as a number, with booleans as 1 and 0. Text has none.
    #[inline]
    pub fn as_number(self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(number),
            Self::Bool(holds) => Some(f64::from(holds)),
            Self::Text(_) => None,
        }
    }

    /// The text of a named outcome.
    pub fn as_text(self) -> Option<&'a str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Bool(holds) => holds.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}

wire_enum! {
    /// The static type of a result.
    pub enum Kind {
        0 Number, 1 Bool, 2 Text,
    }
}

impl Kind {
    /// Reads a register. Text is held as its index; in hand-made bytecode, a number that is no
    /// index stays a number.
    #[inline]
    pub(crate) fn read(self, register: f64, texts: &Texts) -> Value<'_> {
        let id = TextId(register as u32);
        match self {
            Self::Bool => Value::Bool(register != 0.0),
            Self::Text if f64::from(id.0) == register && id.index() < texts.len() => {
                Value::Text(&texts[id])
            }
            _ => Value::Number(register),
        }
    }
}
