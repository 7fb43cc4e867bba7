//! Errors and warnings, shared by every front end.

mod help;
mod render;

use std::fmt;
use std::ops::Range;

use rollvm::internal::printable;

pub(crate) use self::help::Help;
pub use self::help::Rewrite;
use crate::source::Location;

/// One error or warning, with its place and a suggested fix.
#[derive(Clone)]
pub struct Diagnostic(pub(crate) Box<Details>);

#[derive(Clone, Default)]
pub(crate) struct Details {
    pub is_warning: bool,
    pub code: &'static str,
    pub message: String,
    pub help: Option<String>,
    pub rewrites: Vec<Rewrite>,
    pub location: Option<Location>,
    /// The file and line, when there is no location because the text is not at hand.
    pub file: Option<String>,
    pub line: Option<usize>,
    /// A second place, and what it has to do with the first.
    pub related: Option<(Location, String)>,
}

impl Diagnostic {
    #[cold]
    pub(crate) fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self(Box::new(Details { code, message: message.into(), ..Details::default() }))
    }

    #[cold]
    pub(crate) fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::error(code, message).into_warning()
    }

    /// The same diagnostic as a warning, for a host that has one of its own to give.
    #[must_use]
    pub fn into_warning(mut self) -> Self {
        self.0.is_warning = true;
        self
    }

    pub(crate) fn at(mut self, location: Location) -> Self {
        self.0.location = Some(location);
        self
    }

    pub(crate) fn in_file(mut self, name: &str) -> Self {
        self.0.file = Some(name.to_owned());
        self
    }

    pub(crate) fn with_help(mut self, help: impl Into<Help>) -> Self {
        self.advise(help.into());
        self
    }

    pub(crate) fn advise(&mut self, help: Help) {
        (self.0.help, self.0.rewrites) = (Some(help.text), help.rewrites);
    }

    pub(crate) fn maybe_help(self, help: Option<impl Into<Help>>) -> Self {
        help.into_iter().fold(self, Self::with_help)
    }

    pub(crate) fn related(mut self, location: Location, note: impl Into<String>) -> Self {
        self.0.related = Some((location, note.into()));
        self
    }

    /// Whether the source compiles in spite of it.
    pub fn is_warning(&self) -> bool {
        self.0.is_warning
    }

    /// A stable name for its kind, such as `unknown-function`.
    pub fn code(&self) -> &'static str {
        self.0.code
    }

    /// What is wrong, in one sentence. It may quote the user's text as it was typed.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// A suggested fix.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }

    /// The fixes in its help that can be made as they stand. They are alternatives.
    ///
    /// ```
    /// let mut formula = "1d20 adv".to_owned();
    /// let error = rollvm_compiler::compile(&formula).unwrap_err();
    /// let rewrite = &error.errors()[0].rewrites()[0];
    /// formula.replace_range(rewrite.span.clone(), &rewrite.text);
    /// assert_eq!(formula, "2d20kh1");
    /// ```
    pub fn rewrites(&self) -> &[Rewrite] {
        &self.0.rewrites
    }

    /// The whole text that its span counts: the formula, or the file once it is decoded.
    pub fn source_text(&self) -> Option<&str> {
        self.0.location.as_ref().map(|location| &*location.source.text)
    }

    /// The file that holds the cause, unless that is the formula itself.
    pub fn file(&self) -> Option<&str> {
        self.0.location.as_ref().map_or(&self.0.file, |it| &it.source.name).as_deref()
    }

    /// The line that holds the cause, from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.location.as_ref().map(|it| it.source.line_of(it.range.start)).or(self.0.line)
    }

    /// The byte offsets of the cause. For a file in another encoding, they count its text as UTF-8.
    pub fn span(&self) -> Option<Range<usize>> {
        self.0.location.as_ref().map(|location| location.range.clone())
    }

    /// Replaces the suggested fix, for a host that can name its own option or button.
    pub fn set_help(&mut self, help: impl Into<String>) {
        self.0.help = Some(help.into());
    }

    /// Its one line, and then any help.
    pub(crate) fn with_its_help(&self) -> String {
        self.help().map_or_else(|| self.to_string(), |help| format!("{self} ({help})"))
    }

    /// Its JSON, with anything more that the error of a run knows.
    #[cfg(feature = "serde")]
    pub(crate) fn json<'a>(&'a self, cause: Option<&'a rollvm::Error>) -> impl serde::Serialize {
        let (code, message, help) = (self.code(), self.message(), self.help());
        let (file, span) = (self.file(), self.span());
        let line = file.and(self.line()).map(|line| line as u32);
        rollvm::internal::ErrorJson { code, message, file, line, span, help, cause }
    }
}

/// The error without an excerpt. [`Compiler::explain`](crate::Compiler::explain) adds one.
impl From<rollvm::Error> for Diagnostic {
    fn from(error: rollvm::Error) -> Self {
        let mut diagnostic = Self::error(error.code(), error.message());
        diagnostic.0.help = error.help().map(str::to_owned);
        diagnostic.0.line = error.line().map(|line| line as usize);
        diagnostic.0.file = error.file().map(str::to_owned);
        diagnostic
    }
}

/// One line: the place, if it is in a file, and the message.
impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((file, line)) = self.file().zip(self.line()) {
            write!(f, "{}:{line}: ", printable(file))?;
        }
        f.write_str(&printable(self.message()))
    }
}

impl fmt::Debug for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false))
    }
}

impl std::error::Error for Diagnostic {}

#[cfg(feature = "serde")]
impl serde::Serialize for Diagnostic {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json(None).serialize(serializer)
    }
}

/// Why a source did not compile: one or more errors, in the order found.
#[derive(Clone)]
pub struct CompileError {
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) warnings: Vec<Diagnostic>,
}

impl CompileError {
    /// The errors. There is at least one.
    pub fn errors(&self) -> &[Diagnostic] {
        &self.errors
    }

    /// The warnings found on the way.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The code of the first error.
    pub fn code(&self) -> &'static str {
        self.errors[0].code()
    }

    /// Every error, as [`Diagnostic::render`] shows it.
    pub fn render(&self, color: bool) -> String {
        self.errors.iter().map(|error| error.render(color)).collect()
    }
}

impl From<Diagnostic> for CompileError {
    fn from(error: Diagnostic) -> Self {
        Self { errors: vec![error], warnings: Vec::new() }
    }
}

impl From<rollvm::Error> for CompileError {
    fn from(error: rollvm::Error) -> Self {
        Diagnostic::from(error).into()
    }
}

impl fmt::Display for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.errors[0].fmt(f)?;
        match self.errors.len() - 1 {
            0 => Ok(()),
            more => write!(f, " (and {more} more)"),
        }
    }
}

impl fmt::Debug for CompileError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}", self.render(false))
    }
}

impl std::error::Error for CompileError {}

/// Something that compiled, with any warnings about it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Compiled<T> {
    /// What was compiled.
    pub output: T,
    /// What is legal but may not be what was meant.
    pub warnings: Vec<Diagnostic>,
}

/// Collects diagnostics, up to as many as anyone would read.
#[derive(Default)]
pub(crate) struct Report {
    errors: Vec<Diagnostic>,
    warnings: Vec<Diagnostic>,
}

impl Report {
    const MOST: usize = 20;

    pub fn push(&mut self, new: Diagnostic) {
        let list = if new.is_warning() { &mut self.warnings } else { &mut self.errors };
        // A definition is checked once for each entry that uses it, and one slip can be met twice.
        let same = |old: &Diagnostic| match new.span() {
            Some(span) if !new.is_warning() && new.code() == "syntax" => {
                old.file() == new.file() && old.span().is_some_and(|old| old.start == span.start)
            }
            span => (old.file(), old.span(), old.message()) == (new.file(), span, new.message()),
        };
        if list.len() < Self::MOST && !list.iter().any(same) {
            list.push(new);
        }
    }

    /// Adds an error, unless there are enough. Building one can be costly, so it is not done in vain.
    #[cold]
    pub fn error(&mut self, build: impl FnOnce() -> Diagnostic) {
        if !self.is_full() {
            self.push(build());
        }
    }

    /// As [`error`](Self::error), for a warning.
    #[cold]
    pub fn warn(&mut self, build: impl FnOnce() -> Diagnostic) {
        if self.warnings.len() < Self::MOST {
            self.push(build());
        }
    }

    pub fn absorb(&mut self, other: Self) {
        other.into_all().for_each(|found| self.push(found));
    }

    pub fn absorb_errors(&mut self, other: Self) {
        other.errors.into_iter().for_each(|found| self.push(found));
    }

    /// Lets each diagnostic be changed or removed, errors first.
    pub fn retain(&mut self, mut keep: impl FnMut(&mut Diagnostic) -> bool) {
        self.errors.retain_mut(&mut keep);
        self.warnings.retain_mut(keep);
    }

    /// The errors, and then the warnings.
    pub fn into_all(self) -> impl Iterator<Item = Diagnostic> {
        self.errors.into_iter().chain(self.warnings)
    }

    pub fn first_error_mut(&mut self) -> Option<&mut Diagnostic> {
        self.errors.first_mut()
    }

    pub fn has_errors(&self) -> bool {
        !self.errors.is_empty()
    }

    pub fn has_error(&self, code: &str) -> bool {
        self.errors.iter().any(|error| error.code() == code)
    }

    pub fn is_full(&self) -> bool {
        self.errors.len() >= Self::MOST
    }

    /// The output with its warnings, or the errors. A missing output must have been reported.
    pub fn finish<T>(self, output: Option<T>) -> Result<Compiled<T>, CompileError> {
        let Self { errors, warnings } = self;
        match output {
            Some(output) if errors.is_empty() => Ok(Compiled { output, warnings }),
            _ => {
                debug_assert!(!errors.is_empty(), "a failure went unreported");
                Err(CompileError { errors, warnings })
            }
        }
    }
}
