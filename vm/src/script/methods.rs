//! The names of arrays' methods.

use super::names::{find, no_function};
use crate::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    Add,
    Clear,
    Contains,
    Count,
    Emplace,
    IndexOf,
    Insert,
    RemoveAt,
    Sort,
}

/// Each method, in the order of the enum, with its count of arguments.
pub(super) const METHODS: [(&str, (Method, u32)); 9] = [
    ("Add", (Method::Add, 1)),
    ("Clear", (Method::Clear, 0)),
    ("Contains", (Method::Contains, 1)),
    ("Count", (Method::Count, 0)),
    ("Emplace", (Method::Emplace, 2)),
    ("IndexOf", (Method::IndexOf, 1)),
    ("Insert", (Method::Insert, 2)),
    ("RemoveAt", (Method::RemoveAt, 1)),
    ("Sort", (Method::Sort, 0)),
];

impl Method {
    pub fn named(name: &str) -> Option<Self> {
        find(&METHODS, name).map(|(method, _)| method)
    }
}

#[cold]
pub(super) fn unknown_method(name: &str) -> Error {
    no_function("arrays have", name, METHODS.map(|(name, _)| name))
}
