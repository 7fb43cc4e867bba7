//! Why a command stopped.

use std::io;

use rollvm::Error;
use rollvm_compiler::{CompileError, Diagnostic};

pub enum Failure {
    /// A fault in the input, or in writing the output.
    Fault(Box<Fault>),
    /// Whatever reads our output has gone, which is no fault.
    Closed,
}

pub struct Fault {
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
    /// The run-time error behind the first, which may know more.
    pub cause: Option<Error>,
}

impl Failure {
    /// A run-time error, as `explained` points at its source.
    pub fn running(cause: Error, explained: Diagnostic) -> Self {
        Self::Fault(Box::new(Fault {
            errors: vec![explained],
            warnings: Vec::new(),
            cause: Some(cause),
        }))
    }

    /// Says for which value of a sweep the fault arose.
    pub fn given(self, swept: Option<(&str, i64)>) -> Self {
        let note = |(name, value)| {
            Error::new("while-sweeping", format!("the sweep stopped at {name} = {value}"))
        };
        self.with_warnings(
            swept.map(|swept| Diagnostic::from(note(swept)).into_warning()).as_slice(),
        )
    }

    /// Adds warnings that may help to explain the fault.
    pub fn with_warnings(mut self, warnings: &[Diagnostic]) -> Self {
        if let Self::Fault(fault) = &mut self {
            fault.warnings.splice(..0, warnings.iter().cloned());
        }
        self
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::running(error.clone(), error.into())
    }
}

impl From<CompileError> for Failure {
    fn from(error: CompileError) -> Self {
        let (errors, warnings) = (error.errors().to_vec(), error.warnings().to_vec());
        Self::Fault(Box::new(Fault { errors, warnings, cause: None }))
    }
}

/// A failure to write to standard output.
impl From<io::Error> for Failure {
    fn from(cause: io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::BrokenPipe => Self::Closed,
            _ => Error::new("unwritable-file", format!("cannot write the output: {cause}")).into(),
        }
    }
}
