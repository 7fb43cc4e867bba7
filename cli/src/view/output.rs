//! Standard output and error: colour when it is wanted, JSON when it is asked for, and the exit status.

use std::fmt;
use std::io::{self, BufWriter, Stdout, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use rollvm::internal::is_unprintable;
use rollvm_compiler::Diagnostic;
use serde::Serialize;

use crate::failure::Failure;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();

/// What shells report for a command ended by Ctrl-C.
pub const INTERRUPTED_STATUS: u8 = 130;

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
        Self {
            stdout: BufWriter::new(io::stdout()),
            json,
            color,
            failed: false,
            interrupted: false,
        }
    }

    /// Lets `write!` and `writeln!` be used on the output.
    pub fn write_fmt(&mut self, text: fmt::Arguments<'_>) -> Result<(), Failure> {
        Ok(self.stdout.write_fmt(text)?)
    }

    pub fn flush(&mut self) -> Result<(), Failure> {
        Ok(self.stdout.flush()?)
    }

    /// Text in a style, if there is colour.
    pub fn paint(&self, style: Style, text: impl fmt::Display) -> String {
        if self.color { format!("{style}{text}{style:#}") } else { text.to_string() }
    }

    /// The columns that output should fit in.
    pub fn width(&self) -> usize {
        let given = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
        let measured = || terminal_size::terminal_size_of(io::stdout()).map(|size| size.0.0.into());
        given.or_else(measured).unwrap_or(80).clamp(20, 200)
    }

    /// Prints one line of JSON.
    pub fn json_line(&mut self, value: &impl Serialize) -> Result<(), Failure> {
        let mut serializer = serde_json::Serializer::with_formatter(&mut self.stdout, Inert);
        value.serialize(&mut serializer).map_err(io::Error::from)?;
        writeln!(self)
    }

    /// Shows errors or warnings on standard error, unless JSON is carrying them.
    pub fn show(&mut self, diagnostics: &[Diagnostic]) {
        if !self.json && !diagnostics.is_empty() {
            let color = wants_color(AutoStream::choice(&io::stderr()));
            self.note(&diagnostics.iter().map(|found| found.render(color)).collect::<String>());
        }
    }

    /// Prints on standard error, after anything that is waiting for standard output.
    pub fn note(&mut self, text: &str) {
        _ = self.stdout.flush();
        _ = io::stderr().write_all(text.as_bytes());
    }

    /// Reports a fault and carries on. The command will end with status 1.
    pub fn report(&mut self, failure: Failure) -> Result<(), Failure> {
        let Failure::Fault(fault) = failure else { return Err(failure) };
        self.failed = true;
        self.show(&fault.warnings);
        self.show(&fault.errors);
        let Some(first) = fault.errors.first().filter(|_| self.json) else { return Ok(()) };
        let error = FirstError {
            diagnostic: first,
            probability: fault.cause.as_ref().and_then(rollvm::Error::probability),
            sample: fault.cause.as_ref().and_then(rollvm::Error::sample),
        };
        let printed =
            self.json_line(&Reply { error, errors: &fault.errors, warnings: &fault.warnings });
        let printed = printed.and_then(|()| self.flush());
        if matches!(printed, Err(Failure::Fault(_))) {
            self.note(&first.render(false));
        }
        printed
    }

    /// Reports how a command ended, and gives its exit status.
    pub fn finish(mut self, outcome: Result<(), Failure>) -> ExitCode {
        _ = outcome.or_else(|failure| self.report(failure));
        ExitCode::from(if self.interrupted { INTERRUPTED_STATUS } else { self.failed.into() })
    }
}

fn wants_color(choice: ColorChoice) -> bool {
    // Older Windows consoles show escapes as text until they are told otherwise.
    choice != ColorChoice::Never && anstyle_query::windows::enable_ansi_colors() != Some(false)
}

#[derive(Serialize)]
struct Reply<'a> {
    error: FirstError<'a>,
    errors: &'a [Diagnostic],
    warnings: &'a [Diagnostic],
}

#[derive(Serialize)]
struct FirstError<'a> {
    #[serde(flatten)]
    diagnostic: &'a Diagnostic,
    #[serde(skip_serializing_if = "Option::is_none")]
    probability: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sample: Option<u64>,
}

/// Compact JSON that also escapes the controls that JSON allows but a terminal would obey.
struct Inert;

impl serde_json::ser::Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        for piece in text.split_inclusive(is_unprintable) {
            match piece.chars().next_back().filter(|&last| is_unprintable(last)) {
                Some(last) => write!(
                    out,
                    "{}\\u{:04x}",
                    &piece[..piece.len() - last.len_utf8()],
                    last as u32
                )?,
                None => out.write_all(piece.as_bytes())?,
            }
        }
        Ok(())
    }
}
