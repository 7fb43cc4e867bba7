//! What a host gets back, whether it succeeds or fails, and how that is written as JSON.

use std::{fmt, io};

use rollvm::Error;
use rollvm::internal::find_unprintable;
use serde::ser::{Serialize, SerializeMap, Serializer};

use crate::diagnostic::{CompileError, Compiled, Diagnostic};

/// A success. In JSON it is the keys of its output, and then `warnings`.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Reply<T> {
    /// What was asked for.
    #[serde(flatten)]
    pub output: T,
    /// What is legal but may not be what was meant.
    pub warnings: Vec<Diagnostic>,
}

impl<T> Reply<T> {
    /// An output with its warnings.
    pub fn new(output: T, warnings: Vec<Diagnostic>) -> Self {
        Self { output, warnings }
    }

    /// The same warnings with another output.
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Reply<U> {
        Reply::new(change(self.output), self.warnings)
    }
}

impl<T> From<Compiled<T>> for Reply<T> {
    fn from(compiled: Compiled<T>) -> Self {
        Self::new(compiled.output, compiled.warnings)
    }
}

/// A fault in compiling or in running. In JSON it is `error`, `errors` and `warnings`.
#[derive(Clone, Debug)]
pub struct Failure {
    found: CompileError,
    /// The error of a run, which may know more than its diagnostic.
    cause: Option<Error>,
}

impl Failure {
    pub(super) fn running(cause: Error, explained: Diagnostic) -> Self {
        Self { found: explained.into(), cause: Some(cause) }
    }

    /// Adds warnings that may help to explain the fault.
    pub(super) fn after(mut self, warnings: &[Diagnostic]) -> Self {
        self.found.warnings.splice(..0, warnings.iter().cloned());
        self
    }

    /// The errors. There is at least one.
    pub fn errors(&self) -> &[Diagnostic] {
        self.found.errors()
    }

    /// The warnings found on the way.
    pub fn warnings(&self) -> &[Diagnostic] {
        self.found.warnings()
    }

    /// The errors and warnings, for a host to put its own options in their help.
    pub fn diagnostics_mut(&mut self) -> impl Iterator<Item = &mut Diagnostic> {
        self.found.errors.iter_mut().chain(&mut self.found.warnings)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::running(error.clone(), error.into())
    }
}

impl From<CompileError> for Failure {
    fn from(found: CompileError) -> Self {
        Self { found, cause: None }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.found.fmt(f)
    }
}

impl std::error::Error for Failure {}

impl Serialize for Failure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(3))?;
        map.serialize_entry("error", &self.errors()[0].json(self.cause.as_ref()))?;
        map.serialize_entry("errors", self.errors())?;
        map.serialize_entry("warnings", self.warnings())?;
        map.end()
    }
}

/// Writes compact JSON that also escapes the controls that JSON allows but a terminal would obey.
pub fn write_json(out: impl io::Write, value: &impl Serialize) -> io::Result<()> {
    Ok(value.serialize(&mut serde_json::Serializer::with_formatter(out, Inert))?)
}

struct Inert;

impl serde_json::ser::Formatter for Inert {
    fn write_string_fragment<W>(&mut self, out: &mut W, mut text: &str) -> io::Result<()>
    where
        W: ?Sized + io::Write,
    {
        while let Some((at, control)) = find_unprintable(text) {
            write!(out, "{}\\u{:04x}", &text[..at], u32::from(control))?;
            text = &text[at + control.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}
