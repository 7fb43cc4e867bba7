//! Standard output and error: colour when it is wanted, JSON when it is asked for, and the exit status.

use std::fmt;
use std::io::{self, BufWriter, Stdout, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use anstyle::Style;
use rollvm::Error;
use rollvm_compiler::Diagnostic;
use rollvm_compiler::host::{Failure, Reply, write_json};
use serde::Serialize;

use crate::help::name_flags;
use crate::io::interrupt;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();

pub type Outcome<T = ()> = Result<T, Stop>;

/// Why a command stopped.
pub enum Stop {
    /// A fault in the input, or in writing the output.
    Fault(Failure),
    /// Whatever reads our output has gone, which is no fault.
    Closed,
}

impl<E: Into<Failure>> From<E> for Stop {
    fn from(fault: E) -> Self {
        Self::Fault(fault.into())
    }
}

/// Goes on past a closed output if there is to be a save, which holds all that was played whether or
/// not anyone reads the log.
pub fn outlast_reader(outcome: Outcome, is_saving: bool) -> Outcome {
    match outcome {
        Err(Stop::Closed) if is_saving => Ok(()),
        outcome => outcome,
    }
}

fn unwritable(cause: io::Error) -> Stop {
    match cause.kind() {
        io::ErrorKind::BrokenPipe => Stop::Closed,
        _ => Error::new("unwritable-file", format!("cannot write the output: {cause}")).into(),
    }
}

pub struct Output {
    stdout: BufWriter<Stdout>,
    pub json: bool,
    pub color: bool,
    /// Whether any fault has been reported, which decides the exit status.
    pub failed: bool,
    /// Whether Ctrl-C has cut a result short.
    pub interrupted: bool,
}

impl Output {
    pub fn new(json: bool) -> Self {
        let color = !json && wants_color(AutoStream::choice(&io::stdout()));
        let stdout = BufWriter::new(io::stdout());
        Self { stdout, json, color, failed: false, interrupted: false }
    }

    /// Lets `write!` and `writeln!` be used on the output.
    pub fn write_fmt(&mut self, text: fmt::Arguments<'_>) -> Outcome {
        self.stdout.write_fmt(text).map_err(unwritable)
    }

    pub fn flush(&mut self) -> Outcome {
        self.stdout.flush().map_err(unwritable)
    }

    /// Text in a style, if there is colour.
    pub fn paint(&self, style: Style, text: impl fmt::Display) -> String {
        if self.color { format!("{style}{text}{style:#}") } else { text.to_string() }
    }

    /// The columns that output should fit in, if that is known.
    pub fn width(&self) -> Option<usize> {
        let given = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        given.or_else(|| terminal_size::terminal_size_of(io::stdout()).map(|(it, _)| it.0.into()))
    }

    /// Prints one line of JSON.
    pub fn json_line(&mut self, value: &impl Serialize) -> Outcome {
        write_json(&mut self.stdout, value).map_err(unwritable)?;
        writeln!(self)
    }

    /// Prints a reply as JSON if that is wanted, and otherwise shows the warnings that it has
    /// beyond the `warned` of earlier replies.
    pub fn reply(&mut self, reply: &mut Reply<impl Serialize>, warned: &mut usize) -> Outcome {
        if self.json {
            reply.warnings.iter_mut().for_each(name_flags);
            return self.json_line(reply);
        }
        self.show(reply.warnings.get(*warned..).unwrap_or_default());
        *warned = reply.warnings.len().max(*warned);
        Ok(())
    }

    /// Shows errors or warnings on standard error.
    pub fn show(&mut self, diagnostics: &[Diagnostic]) {
        for mut diagnostic in diagnostics.iter().cloned() {
            name_flags(&mut diagnostic);
            let color = !self.json && wants_color(AutoStream::choice(&io::stderr()));
            self.note(&diagnostic.render(color));
        }
    }

    /// Prints on standard error, after anything that is waiting for standard output.
    pub fn note(&mut self, text: &str) {
        _ = self.stdout.flush();
        _ = io::stderr().write_all(text.as_bytes());
    }

    /// Reports any fault in one part of a command, which will then end with status 1. Whoever feeds
    /// a pipe may be waiting for the answer, so it is sent at once.
    pub fn carry_on(&mut self, outcome: Outcome) -> Outcome {
        let Err(Stop::Fault(mut failure)) = outcome else {
            return outcome.and_then(|()| self.flush());
        };
        self.failed = true;
        if !self.json {
            self.show(failure.warnings());
            self.show(failure.errors());
            return self.flush();
        }
        failure.diagnostics_mut().for_each(name_flags);
        let printed = self.json_line(&failure).and_then(|()| self.flush());
        if matches!(printed, Err(Stop::Fault(_))) {
            self.note(&failure.errors()[0].render(false));
        }
        printed
    }

    /// Reports how a command ended, and gives its exit status.
    pub fn finish(mut self, outcome: Outcome) -> ExitCode {
        _ = self.carry_on(outcome);
        ExitCode::from(if self.interrupted { interrupt::STATUS } else { self.failed.into() })
    }
}

fn wants_color(choice: ColorChoice) -> bool {
    // Older Windows consoles show escapes as text until they are told otherwise.
    choice != ColorChoice::Never && anstyle_query::windows::enable_ansi_colors() != Some(false)
}
