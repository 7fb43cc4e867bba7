//! The rule for names, and tables of things that have one.

use rollvm::internal::{did_you_mean, listed, quoted};

use super::checked::Checked;
use crate::diagnostic::Diagnostic;
use crate::emit::Map;
use crate::source::Location;

const LONGEST_NAME: usize = 256;

/// Checks that a name is an ASCII letter followed by letters, digits or `_`.
pub(super) fn check_name(name: &str, at: impl FnOnce() -> Location) -> Checked<()> {
    check_parts(name, [name], at)
}

/// As [`check_name`], for each part of a name such as `hero.hp`.
pub(super) fn check_dotted(name: &str, at: impl FnOnce() -> Location) -> Checked<()> {
    check_parts(name, name.split('.'), at)
}

/// Checks a name that is only ever given whole, as a function's or a flag's is, and never in a template.
pub(super) fn check_free(name: &str, at: impl FnOnce() -> Location) -> Checked<()> {
    let is_valid = |part: &str| {
        part.starts_with(unicode_ident::is_xid_start)
            && part.chars().all(|c| c == '-' || unicode_ident::is_xid_continue(c))
    };
    check(
        name,
        name.split('.').all(is_valid),
        "start with a letter, and go on with letters, digits, `_` or `-`",
        at,
    )
}

fn check_parts<'a>(
    name: &str,
    parts: impl IntoIterator<Item = &'a str>,
    at: impl FnOnce() -> Location,
) -> Checked<()> {
    let is_valid = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphabetic())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
    };
    let help = "start with a letter from A to Z, and go on with letters, digits or `_`";
    check(name, parts.into_iter().all(is_valid), help, at)
}

fn check(name: &str, is_valid: bool, help: &str, at: impl FnOnce() -> Location) -> Checked<()> {
    let help = match name.len() {
        length if length > LONGEST_NAME => format!("keep it within {LONGEST_NAME} bytes"),
        _ if is_valid => return Ok(()),
        _ => help.to_owned(),
    };
    Err(Diagnostic::error("bad-name", format!("{} is not a valid name", quoted(name)))
        .at(at())
        .with_help(help))
}

/// A near match, or else all that there is to choose from.
pub(super) fn suggestion<'a>(typed: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    did_you_mean(typed, known.clone()).unwrap_or_else(|| match listed(known) {
        none if none.is_empty() => "none is declared, so declare it first".to_owned(),
        all => format!("choose from {all}"),
    })
}

pub(super) fn unknown<'a>(
    code: &'static str,
    what: &str,
    typed: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Diagnostic {
    Diagnostic::error(code, format!("there is no {what} {}", quoted(typed)))
        .with_help(suggestion(typed, known))
}

pub(super) fn missing_parameter(whose: &str, name: &str) -> Diagnostic {
    Diagnostic::error("missing-parameter", format!("{} needs its {}", quoted(whose), quoted(name)))
}

/// Declarations of one kind, in the order written.
pub(super) struct Table<'a, T> {
    /// What one of them is called in a message.
    pub what: &'static str,
    code: &'static str,
    pub entries: Vec<(&'a str, T)>,
    places: Map<&'a str, usize>,
}

impl<'a, T> Table<'a, T> {
    /// An empty table, with the code of the error for a name that it lacks.
    pub fn new(what: &'static str, code: &'static str) -> Self {
        Self { what, code, entries: Vec::new(), places: Map::default() }
    }

    /// Adds an entry, in place of any that has its name.
    pub fn insert(&mut self, name: &'a str, entry: T) {
        match self.place(name) {
            Some(place) => self.entries[place] = (name, entry),
            None => {
                self.places.insert(name, self.entries.len());
                self.entries.push((name, entry));
            }
        }
    }

    pub fn place(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        Some(&self[self.place(name)?])
    }

    pub fn names(&self) -> impl Iterator<Item = &'a str> + Clone {
        self.entries.iter().map(|&(name, _)| name)
    }

    /// The place of a name that must be there.
    pub fn find(&self, name: &str, at: impl FnOnce() -> Location) -> Checked<usize> {
        self.place(name).ok_or_else(|| unknown(self.code, self.what, name, self.names()).at(at()))
    }
}

impl<T> std::ops::Index<usize> for Table<'_, T> {
    type Output = T;

    fn index(&self, place: usize) -> &T {
        let (_, entry) = &self.entries[place];
        entry
    }
}
