//! What a host says to a world. An event is only a description: it is checked when it is fired.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::base::number::in_range;
use crate::{Error, Result};

/// A value that passes between a host and its rules, shaped as JSON is.
///
/// ```
/// use rollvm::rules::Data;
///
/// let card = Data::record([("rank", Data::from("Ace")), ("owners", Data::from(vec!["gold"]))]);
/// assert!(matches!(card, Data::Record(_)));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Data {
    /// `true` or `false`.
    Bool(bool),
    /// A number, of which rules keep three decimals.
    Number(f64),
    /// Text, which may also spell a value of any other type.
    Text(String),
    /// The items of a list, or the three numbers of a position.
    List(Vec<Data>),
    /// Named values: a subject, a player, an instance, or the fields of a datatype.
    Record(Vec<(String, Data)>),
}

impl Data {
    /// A record with these fields.
    pub fn record<'a, V: Into<Self>>(fields: impl IntoIterator<Item = (&'a str, V)>) -> Self {
        Self::Record(fields.into_iter().map(|(name, it)| (name.to_owned(), it.into())).collect())
    }
}

macro_rules! data_from {
    ($($type:ty => $variant:ident),*) => {$(
        impl From<$type> for Data {
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

data_from!(bool => Bool, f64 => Number, i32 => Number, u32 => Number, &str => Text, String => Text);

/// One too large for a double keeps its digits, as text.
impl From<i64> for Data {
    fn from(whole: i64) -> Self {
        if in_range(whole as f64) {
            Self::Number(whole as f64)
        } else {
            Self::Text(whole.to_string())
        }
    }
}

impl<T: Into<Self>> From<Vec<T>> for Data {
    fn from(items: Vec<T>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }
}

/// One call of [`World::fire`](super::World::fire). Every part is optional, so the default event
/// names no trigger and only reports facts or the time.
///
/// ```
/// use rollvm::rules::{Data, Event};
///
/// let built = Event::new("Attack").player("Ana").subjects([Data::record([("face", 6)])]);
/// let read = Event::from_json(r#"{"event":"Attack","player":"Ana","subjects":[{"face":6}]}"#)?;
/// assert_eq!(built, read);
/// # Ok::<(), rollvm::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Event {
    pub(super) keys: Vec<(String, Data)>,
    /// Where its JSON had a `null`, as dotted keys.
    pub(super) nulls: Vec<String>,
}

impl Event {
    /// An event of a declared trigger.
    pub fn new(trigger: &str) -> Self {
        Self::default().with("event", trigger.into())
    }

    /// Reads an event as `rollvm fire` does. A `null` stands for a key that is left out, and
    /// in the place of a number it is a warning.
    ///
    /// # Errors
    /// `bad-event` for anything but one JSON object.
    pub fn from_json(json: &str) -> Result<Self> {
        let problem = match serde_json::from_str(json) {
            Ok(Json(Some(Data::Record(keys)))) => return Ok(Self { keys, nulls: nulls(json) }),
            Ok(_) => "the event is not a JSON object".to_owned(),
            Err(cause) => format!("the event is not valid JSON: {cause}"),
        };
        Err(Error::new("bad-event", problem.replace(" line 1 column ", " column "))
            .with_help(r#"write one object on each line, as in {"event":"Attack"}"#))
    }

    /// The triggering player, who joins the roster if absent from it.
    pub fn player(self, name: &str) -> Self {
        self.with("player", name.into())
    }

    /// A field that rules read as `data.NAME`.
    pub fn data(self, name: &str, value: impl Into<Data>) -> Self {
        self.with_field("data", name, value.into())
    }

    /// What the rows run for, in order: records of the trigger's subject fields, `id` and `owners`.
    pub fn subjects(self, subjects: impl IntoIterator<Item = Data>) -> Self {
        self.with("subjects", Data::List(subjects.into_iter().collect()))
    }

    /// Runs the rows of the subjects' own owners alone, and no instance or rule.
    pub fn subjects_only(self) -> Self {
        self.with("subjects_only", true.into())
    }

    /// Runs the rows of this instance alone.
    pub fn only(self, id: &str) -> Self {
        self.with("only", id.into())
    }

    /// Writes a variable before anything runs.
    pub fn set(self, name: &str, value: impl Into<Data>) -> Self {
        self.with_field("set", name, value.into())
    }

    /// Replaces the roster with these records of `name`, `pos` and `permissions`.
    pub fn players(self, roster: impl IntoIterator<Item = Data>) -> Self {
        self.with("players", Data::List(roster.into_iter().collect()))
    }

    /// Replaces the instances with these records of `id`, `owner`, `group` and `off`.
    pub fn owners(self, instances: impl IntoIterator<Item = Data>) -> Self {
        self.with("owners", Data::List(instances.into_iter().collect()))
    }

    /// Moves the clock to this many seconds since the start.
    pub fn time(self, seconds: f64) -> Self {
        self.with("time", seconds.into())
    }

    fn with(mut self, key: &str, value: Data) -> Self {
        self.keys.retain(|(old, _)| old != key);
        self.keys.push((key.to_owned(), value));
        self
    }

    fn with_field(mut self, key: &str, name: &str, value: Data) -> Self {
        let Some((_, Data::Record(fields))) = self.keys.iter_mut().find(|(old, _)| old == key)
        else {
            return self.with(key, Data::record([(name, value)]));
        };
        fields.retain(|(old, _)| old != name);
        fields.push((name.to_owned(), value));
        self
    }
}

/// The dotted keys of the first few nulls in an object.
fn nulls(json: &str) -> Vec<String> {
    use serde_json::Value::{Array, Null, Object};
    const MOST: usize = 64;
    const LONGEST: usize = 1024;
    let parsed = json.contains("null").then(|| serde_json::from_str(json).ok()).flatten();
    let (mut unread, mut found) =
        (Vec::from_iter(parsed.map(|it| (String::new(), it))), Vec::new());
    while let Some((key, value)) = unread.pop().filter(|_| found.len() < MOST) {
        match value {
            _ if key.len() > LONGEST => {}
            Null => found.push(key[1..].to_owned()),
            Array(items) => unread.extend(
                items
                    .into_iter()
                    .filter(|it| it.is_object())
                    .take(MOST)
                    .map(|it| (key.clone(), it)),
            ),
            Object(fields) => {
                let inner =
                    fields.into_iter().filter(|(_, it)| matches!(it, Null | Array(_) | Object(_)));
                unread.extend(inner.take(MOST).map(|(name, it)| (format!("{key}.{name}"), it)));
            }
            _ => {}
        }
    }
    found.sort();
    found.dedup();
    found
}

/// Data, or `null`. Keys stay in their order, repeats and all, so that a repeat can be refused.
struct Json(Option<Data>);

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(JsonVisitor).map(Self)
    }
}

struct JsonVisitor;

impl<'de> Visitor<'de> for JsonVisitor {
    type Value = Option<Data>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_bool<E>(self, holds: bool) -> Result<Self::Value, E> {
        Ok(Some(holds.into()))
    }

    fn visit_i64<E>(self, whole: i64) -> Result<Self::Value, E> {
        Ok(Some(whole.into()))
    }

    fn visit_u64<E>(self, whole: u64) -> Result<Self::Value, E> {
        Ok(Some(i64::try_from(whole).map_or_else(|_| whole.to_string().into(), Data::from)))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(Some(number.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Some(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Json(item)) = list.next_element()? {
            items.push(item.ok_or_else(|| de::Error::custom("a list holds null"))?);
        }
        items.shrink_to_fit();
        Ok(Some(Data::List(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some((name, Json(value))) = object.next_entry()? {
            fields.extend(value.map(|value| (name, value)));
        }
        fields.shrink_to_fit();
        Ok(Some(Data::Record(fields)))
    }
}
