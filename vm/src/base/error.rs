//! The one error type. It is a single pointer, so a `Result<f64, Error>` stays cheap on hot paths.

use std::fmt;
use std::ops::Range;

use super::message::printable;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a roll, a load or a calculation failed.
///
/// Programs should match on [`code`](Error::code), which is stable. The message is for people and
/// may be reworded.
#[derive(Clone, PartialEq)]
pub struct Error(Box<Details>);

#[derive(Clone, PartialEq)]
struct Details {
    code: &'static str,
    message: String,
    help: Option<String>,
    place: Option<SourcePlace>,
    probability: Option<f64>,
    sample: Option<u64>,
}

/// Where in its source an error arose.
#[derive(Clone, PartialEq)]
pub(crate) struct SourcePlace {
    pub file: Option<(String, u32)>,
    pub span: Range<usize>,
}

impl Error {
    /// An error of your own, for a [`DiceSource`](crate::DiceSource) or a host to return.
    #[cold]
    pub fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            code,
            message: message.into(),
            help: None,
            place: None,
            probability: None,
            sample: None,
        }))
    }

    /// Adds a suggestion of what to do about it.
    #[must_use]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// A stable name for the kind of fault, such as `division-by-zero`.
    pub fn code(&self) -> &'static str {
        self.0.code
    }

    /// What went wrong, in one sentence. It may quote the user's text as it was typed.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// A suggested fix.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The byte offsets of the cause, in [`file`](Error::file) or else in the formula.
    pub fn span(&self) -> Option<Range<usize>> {
        self.0.place.as_ref().map(|place| place.span.clone())
    }

    /// The file that holds the cause, unless that is the formula itself.
    pub fn file(&self) -> Option<&str> {
        Some(&self.0.place.as_ref()?.file.as_ref()?.0)
    }

    /// The line of [`file`](Error::file) that holds the cause, from 1.
    pub fn line(&self) -> Option<u32> {
        Some(self.0.place.as_ref()?.file.as_ref()?.1)
    }

    /// When odds found the error: how likely a roll is to fail.
    pub fn probability(&self) -> Option<f64> {
        self.0.probability
    }

    /// When sampling met the error: the number of the failing sample, from 0.
    pub fn sample(&self) -> Option<u64> {
        self.0.sample
    }

    /// Points the error at its cause, unless it already points somewhere closer.
    pub(crate) fn at(mut self, place: Option<SourcePlace>) -> Self {
        self.0.place = self.0.place.take().or(place);
        self
    }

    pub(crate) fn with_probability(mut self, probability: f64) -> Self {
        self.0.message += &match probability {
            1e-4..=0.99995 => format!(" ({:.2}% of rolls fail)", probability * 100.0),
            0.99995.. if probability > 1.0 - 1e-12 => " (every roll fails)".to_owned(),
            0.99995.. => " (nearly every roll fails)".to_owned(),
            _ => format!(" (a roll fails with probability {probability:.2e})"),
        };
        self.0.probability = Some(probability);
        self
    }

    pub(crate) fn in_sample(mut self, sample: u64) -> Self {
        self.0.sample = Some(sample);
        self
    }

    pub(crate) fn bad_bytecode(problem: impl fmt::Display) -> Self {
        Self::new("bad-bytecode", format!("invalid bytecode: {problem}"))
            .with_help("compile the file again from its source")
    }
}

/// One line: the place, if it is in a file, and the message.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line)) = self.file().zip(self.line()) {
            write!(f, "{}:{line}: ", printable(file))?;
        }
        f.write_str(&printable(self.message()))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {self}", self.code())?;
        match self.help() {
            Some(help) => write!(f, " ({})", printable(help)),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Error {}
