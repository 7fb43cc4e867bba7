//! The types of variables, fields and parameters, and how a value is made to fit one.

use super::number::Number;
use super::value::Value;
use crate::base::message::quoted;
use crate::base::wire::{ids, wire_fields, wire_variants};
use crate::{Error, Result};

ids! {
    /// An enum of a rule set.
    EnumId "enum";
}

#[derive(Clone, Debug)]
pub struct Enum {
    pub name: String,
    /// Sorted, for searching.
    pub values: Vec<String>,
}

wire_fields!(Enum { name, values });

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Scalar {
    #[default]
    Text,
    Bool,
    Int,
    Float,
    Position,
    Enum(EnumId),
}

wire_variants!(Scalar { 0 Text, 1 Bool, 2 Int, 3 Float, 4 Position, 5 Enum(id) });

/// Datatypes never get this far: the compiler flattens them into dotted names.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Type {
    pub scalar: Scalar,
    pub is_list: bool,
}

wire_fields!(Type { scalar, is_list });

/// A value, or an item of one, that is not of the type it was given to.
#[derive(Clone, Debug)]
pub struct Misfit {
    pub value: Value,
    pub wanted: Scalar,
}

impl Misfit {
    /// Whether it is only a value that its enum does not list, which is never more than a warning.
    pub fn is_outside_enum(&self) -> bool {
        matches!(self.wanted, Scalar::Enum(_))
    }

    /// Says what is wrong with giving it to `name`.
    pub fn describe(&self, name: &str, enums: &[Enum]) -> Error {
        let wanted = match self.wanted {
            Scalar::Text => "text".to_owned(),
            Scalar::Bool => "`true` or `false`".to_owned(),
            Scalar::Int => "a whole number".to_owned(),
            Scalar::Float => "a number".to_owned(),
            Scalar::Position => "a position such as `1 2 3`".to_owned(),
            Scalar::Enum(id) => format!("a value of {}", quoted(&enums[id.index()].name)),
        };
        let code = if self.is_outside_enum() { "outside-enum" } else { "wrong-type" };
        let given = quoted(&self.value.text());
        Error::new(code, format!("{} takes {wanted}, not {given}", quoted(name)))
    }
}

impl Type {
    pub const fn of(scalar: Scalar) -> Self {
        Self { scalar, is_list: false }
    }

    /// Whether what it holds is always one number.
    pub fn is_numeric(self) -> bool {
        !self.is_list && matches!(self.scalar, Scalar::Int | Scalar::Float)
    }

    /// The value as this type keeps it, with the first misfit. That becomes 0 where a number is
    /// wanted, and is otherwise kept.
    pub fn fit(self, value: Value, enums: &[Enum]) -> Result<(Value, Option<Misfit>)> {
        let mut misfit = None;
        let mut fit = |value: Value| {
            let fitted = self.scalar.fit(&value, enums)?;
            Ok(fitted.unwrap_or_else(|| {
                misfit.get_or_insert_with(|| Misfit { value: value.clone(), wanted: self.scalar });
                if Self::of(self.scalar).is_numeric() { Number::ZERO.into() } else { value }
            }))
        };
        let fitted = match self.is_list {
            true => Value::list(
                value.items().iter().cloned().map(&mut fit).collect::<Result<Vec<_>>>()?,
            ),
            false => fit(value)?,
        };
        Ok((fitted, misfit))
    }
}

impl Scalar {
    fn fit(self, value: &Value, enums: &[Enum]) -> Result<Option<Value>> {
        Ok(match self {
            Self::Text => Some(value.clone()),
            Self::Bool => matches!(value, Value::Bool(_)).then(|| value.clone()),
            Self::Int | Self::Float => {
                let number = value.number()?.map(Number::rounded).transpose()?;
                let cut = |n: Number| if self == Self::Int { n.without_fraction() } else { n };
                number.map(cut).map(Value::Number)
            }
            Self::Position => coordinates(value).map(position),
            Self::Enum(id) => {
                let (values, text) = (&enums[id.index()].values, value.text());
                values
                    .binary_search_by(|known| known.as_str().cmp(&text))
                    .ok()
                    .map(|_| value.clone())
            }
        })
    }
}

pub(super) fn coordinates(value: &Value) -> Option<[Number; 3]> {
    let text = value.text();
    let mut words = text.split([' ', ',', ';']).filter(|word| !word.is_empty());
    let mut next = || Number::parse(words.next()?)?.ok()?.rounded().ok();
    let found = [next()?, next()?, next()?];
    words.next().is_none().then_some(found)
}

pub(super) fn position([x, y, z]: [Number; 3]) -> Value {
    Value::Position(format!("{x} {y} {z}").into())
}
