//! What a world says back: the log of an event, as values, as text and as JSON.

use std::fmt;

use serde::ser::{Serialize, SerializeMap, Serializer};

use super::event::Data;
use super::state::ENTRY_BYTES;
use crate::Error;
use crate::base::message::printable;

/// One thing that happened during an event.
///
/// `by` is what caused it: a rule as `rules/INDEX`, a function by its name, a row as
/// `INSTANCE/ORDER`, or a counter as `INSTANCE/COUNTER`. It displays as a line of the text log, and
/// serialises as `rollvm fire --json` prints it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Output {
    /// A variable or a counter was written. Locals are not reported.
    #[non_exhaustive]
    Var {
        /// Its dotted name.
        name: String,
        /// The player whose variable it is.
        player: Option<String>,
        /// The instance whose counter it is.
        instance: Option<String>,
        /// What it holds now.
        value: String,
        /// The cause.
        by: String,
    },
    /// A row matched, but its chance failed.
    #[non_exhaustive]
    Miss {
        /// The numerator, once scaled, and the denominator.
        chance: (f64, f64),
        /// The row.
        by: String,
    },
    /// Something for the host to do, once `fire` has returned.
    #[non_exhaustive]
    Command {
        /// The command or host operation.
        name: String,
        /// The triggering player.
        player: Option<String>,
        /// The arguments that were given, each in its declared type.
        args: Vec<(String, Data)>,
        /// The ids that a host operation's scope chose.
        targets: Option<Vec<String>>,
        /// The cause.
        by: String,
    },
    /// Something failed. What was written before it stands.
    #[non_exhaustive]
    Error {
        /// What went wrong.
        error: Error,
        /// What was running, if anything was.
        by: Option<String>,
    },
    /// Something went ahead, but may not be what was meant.
    #[non_exhaustive]
    Warning {
        /// What is doubtful.
        warning: Error,
        /// What was running, if anything was.
        by: Option<String>,
    },
}

/// The log's entry for an event that was refused.
impl From<Error> for Output {
    fn from(error: Error) -> Self {
        Self::Error { error, by: None }
    }
}

impl Output {
    /// Roughly the memory that it holds.
    pub(super) fn bytes(&self) -> usize {
        let length = |text: &Option<String>| text.as_ref().map_or(0, String::len);
        let held = match self {
            Self::Var { name, player, instance, value, by } => {
                name.len() + length(player) + length(instance) + value.len() + by.len()
            }
            Self::Miss { by, .. } => by.len(),
            Self::Command { name, player, args, targets, by } => {
                let args = args.iter().map(|(name, data)| name.len() + data_bytes(data));
                let targets = targets.iter().flatten().map(|id| ENTRY_BYTES + id.len());
                name.len() + length(player) + args.chain(targets).sum::<usize>() + by.len()
            }
            Self::Error { error, by } | Self::Warning { warning: error, by } => {
                4 * ENTRY_BYTES
                    + error.message().len()
                    + error.file().map_or(0, str::len)
                    + length(by)
            }
        };
        crate::cost::dynamic::LOG_BYTES + held
    }
}

fn data_bytes(data: &Data) -> usize {
    ENTRY_BYTES
        + match data {
            Data::Text(text) => text.len(),
            Data::List(items) => items.iter().map(data_bytes).sum(),
            _ => 0,
        }
}

/// One line, with control characters escaped.
impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let whose = |name: Option<&String>| name.map_or(String::new(), |name| format!("{name}: "));
        let fault = |severity: &str, error: &Error, by: &Option<String>| {
            let by = by.as_ref().map_or(String::new(), |by| format!(" in {by}"));
            let help = error.help().map_or(String::new(), |help| format!(" ({help})"));
            format!("{severity}[{}]{by}: {}{help}", error.code(), error.message())
        };
        let line = match self {
            Self::Var { name, player, instance, value, .. } => {
                format!("{}{name} = {value}", whose(player.as_ref().or(instance.as_ref())))
            }
            Self::Miss { chance: (top, bottom), by } => {
                format!("{by} misses its {top} in {bottom}")
            }
            Self::Command { name, player, args, targets, .. } => {
                let spell = |(name, data): &(String, Data)| {
                    format!("{name}: {}", serde_json::to_string(data).unwrap_or_default())
                };
                let args = args.iter().map(spell).collect::<Vec<_>>().join(", ");
                let targets = targets.as_ref().filter(|targets| !targets.is_empty());
                let targets =
                    targets.map_or(String::new(), |ids| format!(" on {}", ids.join(", ")));
                format!("{}{name}({args}){targets}", whose(player.as_ref()))
            }
            Self::Error { error, by } => fault("error", error, by),
            Self::Warning { warning, by } => fault("warning", warning, by),
        };
        f.write_str(&printable(&line))
    }
}

struct Fields<'a>(&'a [(String, Data)]);

impl Serialize for Fields<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, data)| (name, data)))
    }
}

impl Serialize for Data {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Bool(holds) => holds.serialize(serializer),
            Self::Number(number) => crate::Value::Number(*number).serialize(serializer),
            Self::Text(text) => text.serialize(serializer),
            Self::List(items) => items.serialize(serializer),
            Self::Record(fields) => Fields(fields).serialize(serializer),
        }
    }
}

impl Serialize for Output {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        // A key is left out when its value is absent.
        macro_rules! entries {
            ($($key:literal: $value:expr),*) => {{$(
                if let Some(value) = $value {
                    map.serialize_entry($key, &value)?;
                }
            )*}};
        }
        match self {
            Self::Var { name, player, instance, value, by } => entries!(
                "out": Some("var"), "name": Some(name), "player": player, "instance": instance,
                "value": Some(value), "by": Some(by)
            ),
            Self::Miss { chance: (top, bottom), by } => entries!(
                "out": Some("miss"), "chance": Some([*top, *bottom].map(Data::Number)), "by": Some(by)
            ),
            Self::Command { name, player, args, targets, by } => entries!(
                "out": Some("command"), "name": Some(name), "player": player,
                "args": Some(Fields(args)), "targets": targets, "by": Some(by)
            ),
            Self::Error { error, by } | Self::Warning { warning: error, by } => entries!(
                "out": Some(if matches!(self, Self::Error { .. }) { "error" } else { "warning" }),
                "code": Some(error.code()), "message": Some(error.message()), "help": error.help(),
                "file": error.file(), "file_line": error.line(), "by": by
            ),
        }
        map.end()
    }
}
