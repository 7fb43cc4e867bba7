//! Values, and what comparisons and `set_var` do with them.
//!
//! Every value behaves as its text. The variants only save parsing it again, except that a position
//! is never calculated and a list knows its items.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use super::number::{Arithmetic, Number};
use crate::Result;
use crate::base::wire::wire_enum;

/// What separates the items of a list that is written as text.
pub const LIST_SEPARATOR: &str = ";";

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Empty,
    Bool(bool),
    Number(Number),
    /// Any text that no variant above would spell.
    Text(Arc<str>),
    Position(Arc<str>),
    List(Arc<List>),
}

/// Values that are not themselves lists.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct List {
    pub items: Vec<Value>,
    /// Every write is logged as text, and so a longer list need not spell its old items again.
    text: String,
    bytes: usize,
}

impl List {
    fn push(&mut self, item: Value) {
        let item = if let Value::List(list) = item { Value::new(&list.text) } else { item };
        self.text += if self.items.is_empty() { "" } else { LIST_SEPARATOR };
        self.text += &item.text();
        self.bytes += crate::cost::dynamic::RULE_VALUE_BYTES + item.bytes();
        self.items.push(item);
    }
}

/// A value as `==` sees it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Key<'a> {
    Number(Number),
    Text(Cow<'a, str>),
}

impl Value {
    /// The value that has exactly this text.
    pub fn new(text: &str) -> Self {
        match (text, Number::parse(text)) {
            ("", _) => Self::Empty,
            ("true" | "false", _) => Self::Bool(text == "true"),
            (_, Some(Ok(number))) if number.to_string() == text => Self::Number(number),
            _ => Self::Text(text.into()),
        }
    }

    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        let mut list = List::default();
        items.into_iter().for_each(|item| list.push(item));
        Self::List(Arc::new(list))
    }

    /// What appending this to a list adds, as a list.
    pub(super) fn as_addition(&self) -> Self {
        if let Self::List(_) = self { self.clone() } else { Self::list([self.clone()]) }
    }

    /// A list with another's items after its own. Unless it is shared, it is not copied.
    pub(super) fn followed_by(mut self, more: &Self) -> Self {
        if let (Self::List(list), Self::List(more)) = (&mut self, more) {
            let list = Arc::make_mut(list);
            more.items.iter().for_each(|item| list.push(item.clone()));
        }
        self
    }

    /// The texts of the pieces, end to end.
    pub fn join(pieces: &[Self]) -> Self {
        match pieces {
            [only] => only.clone(),
            _ => Self::new(&pieces.iter().map(Self::text).collect::<String>()),
        }
    }

    pub fn text(&self) -> Cow<'_, str> {
        match self {
            Self::Empty => "".into(),
            Self::Bool(holds) => if *holds { "true" } else { "false" }.into(),
            Self::Number(number) => number.to_string().into(),
            Self::Text(text) | Self::Position(text) => Cow::Borrowed(text),
            Self::List(list) => Cow::Borrowed(&list.text),
        }
    }

    /// The number that it spells, if any. A numeral that is too large is an error.
    pub fn number(&self) -> Result<Option<Number>> {
        match self {
            Self::Number(number) => Ok(Some(*number)),
            Self::Empty | Self::Bool(_) => Ok(None),
            _ => Number::parse(&self.text()).transpose(),
        }
    }

    /// The value in arithmetic, where anything but a number counts as 0.
    pub(super) fn amount(&self) -> Result<Number> {
        Ok(self.number()?.unwrap_or_default())
    }

    pub fn is_true(&self) -> bool {
        *self == Self::Bool(true)
    }

    /// Its items. Text is split at semicolons or, if it has none, at commas.
    pub fn items(&self) -> Cow<'_, [Self]> {
        match self {
            Self::List(list) => Cow::Borrowed(&list.items),
            Self::Empty => Cow::Borrowed(&[]),
            Self::Text(text) => {
                let separator = if text.contains(LIST_SEPARATOR) { LIST_SEPARATOR } else { "," };
                let items = text.split(separator).map(str::trim).filter(|item| !item.is_empty());
                items.map(Self::new).collect()
            }
            _ => Cow::Borrowed(std::slice::from_ref(self)),
        }
    }

    /// How many of its items are also items of `among`.
    pub(super) fn count_among(&self, among: &Self) -> usize {
        let among = among.items();
        let wanted: BTreeSet<Key<'_>> = among.iter().map(Self::key).collect();
        self.items().iter().filter(|item| wanted.contains(&item.key())).count()
    }

    /// The memory that it holds beyond its own size.
    pub fn bytes(&self) -> usize {
        match self {
            Self::Text(text) | Self::Position(text) => text.len(),
            Self::List(list) => list.bytes,
            _ => 0,
        }
    }

    fn key(&self) -> Key<'_> {
        self.number().ok().flatten().map_or_else(|| Key::Text(self.text()), Key::Number)
    }

    fn has(&self, item: &Self) -> bool {
        let wanted = item.key();
        self.items().iter().any(|item| item.key() == wanted)
    }
}

impl From<Number> for Value {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

wire_enum! {
    /// A test of two values.
    pub enum Comparison {
        0 Equal, 1 NotEqual, 2 Less, 3 AtMost, 4 Greater, 5 AtLeast, 6 Contains, 7 StartsWith, 8 In,
    }
}

impl Comparison {
    pub fn holds(self, left: &Value, right: &Value) -> Result<bool> {
        let ordered = |test: fn(&Number, &Number) -> bool| {
            Ok(left.number()?.zip(right.number()?).is_some_and(|(a, b)| test(&a, &b)))
        };
        match self {
            Self::Equal => Ok(left.key() == right.key()),
            Self::NotEqual => Ok(left.key() != right.key()),
            Self::Less => ordered(Number::lt),
            Self::AtMost => ordered(Number::le),
            Self::Greater => ordered(Number::gt),
            Self::AtLeast => ordered(Number::ge),
            Self::Contains if matches!(left, Value::List(_)) => Ok(left.has(right)),
            Self::Contains => Ok(left.text().contains(&*right.text())),
            Self::StartsWith => Ok(left.text().starts_with(&*right.text())),
            Self::In => Ok(right.has(left)),
        }
    }
}

wire_enum! {
    /// How `set_var` changes a variable.
    pub enum Change {
        0 Set, 1 Add, 2 Subtract, 3 Multiply, 4 Divide, 5 Remainder, 6 Min, 7 Max, 8 Append,
        9 Toggle, 10 Scale,
    }
}

impl Change {
    /// The variable's next value.
    pub(super) fn apply(self, current: &Value, value: &Value) -> Result<Value> {
        let calculate = |arithmetic| current.amount()?.apply(arithmetic, value.amount()?);
        let number = match self {
            Self::Set => return Ok(value.clone()),
            Self::Toggle => return Ok(Value::Bool(!current.is_true())),
            Self::Append if matches!(current, Value::List(_)) => {
                return Ok(current.clone().followed_by(&value.as_addition()));
            }
            Self::Append => return Ok(Value::join(&[current.clone(), value.clone()])),
            Self::Add => calculate(Arithmetic::Add)?,
            Self::Subtract => calculate(Arithmetic::Subtract)?,
            Self::Multiply => calculate(Arithmetic::Multiply)?,
            Self::Divide => calculate(Arithmetic::Divide)?,
            Self::Remainder => calculate(Arithmetic::Remainder)?,
            Self::Min => current.amount()?.min(value.amount()?),
            Self::Max => current.amount()?.max(value.amount()?),
            Self::Scale => current.amount()?.scaled(value.amount()?)?,
        };
        Ok(number.rounded()?.into())
    }
}
