//! The compiler's public face: its settings, its loaded files, and what it can be asked to build.

use std::fmt;
use std::io;
use std::sync::Arc;

use rollvm::internal::{self, LibraryBuilder};
use rollvm::{Library, Limits, Program};

use crate::diagnostic::Report;
use crate::files::Files;
use crate::formula::{self, Settings, Store};
use crate::source::Source;
use crate::{CompileError, Compiled, Diagnostic, Resolver};

/// Which reading of the formula language to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// The language of the manual.
    #[default]
    Standard,
    /// For formulas stored by the roll-a-d6 library: `/` rounds down, an operator after dice compares
    /// their total, `&&` and `||` share a level and evaluate both sides, and each clause has its own
    /// local instances.
    RollAD6,
}

/// Compiles formulas against a set of files, with a dialect and limits.
///
/// ```
/// let mut compiler = rollvm_compiler::Compiler::new();
/// compiler.add_text("fighter.roll", "Str = 3\nhit = 1d20 + Str")?;
/// let compiled = compiler.compile("hit >= 15")?;
/// assert!(compiled.warnings.is_empty());
/// assert_eq!(compiled.output.inputs().get("Str"), Some(3.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Compiler {
    pub(crate) settings: Settings,
    pub(crate) store: Store,
}

impl Compiler {
    /// A compiler with no files, the standard dialect and the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// The compiler with another dialect. Choose it before adding files.
    #[must_use]
    pub fn with_dialect(mut self, dialect: Dialect) -> Self {
        self.settings.dialect = dialect;
        self
    }

    /// The compiler with other limits on size and nesting.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.settings.limits = limits;
        self
    }

    /// Says that an input will be set. Only a name that could be read another way needs this: `d`
    /// and `f`, which are otherwise dice, and `name@Collection` for a collection's own macros.
    pub fn declare_input(&mut self, name: &str) {
        self.store.declare_input(&formula::fold(name));
    }

    /// Adds the definitions of a `.roll` or `.json` file and of all that it imports. On an error,
    /// nothing is added.
    ///
    /// ```no_run
    /// # let mut compiler = rollvm_compiler::Compiler::new();
    /// compiler.add_file("rules/dnd5e.roll", |path: &str| std::fs::read(path))?;
    /// # Ok::<(), rollvm_compiler::CompileError>(())
    /// ```
    pub fn add_file(
        &mut self,
        path: &str,
        resolver: impl Resolver,
    ) -> Result<Vec<Diagnostic>, CompileError> {
        self.add(None, path, resolver)
    }

    /// As [`add_file`](Self::add_file), for names that formulas reach as `name@collection`.
    pub fn add_collection(
        &mut self,
        collection: &str,
        path: &str,
        resolver: impl Resolver,
    ) -> Result<Vec<Diagnostic>, CompileError> {
        self.add(Some(&formula::fold(collection)), path, resolver)
    }

    /// Adds a file that is already in memory. It cannot import.
    pub fn add_text(&mut self, name: &str, text: &str) -> Result<Vec<Diagnostic>, CompileError> {
        let mut unread = Some(text);
        self.add(None, name, move |_: &str| match unread.take() {
            Some(text) => Ok(text.as_bytes().to_vec()),
            None => Err(io::Error::other("this file may not import others")),
        })
    }

    /// Adds one definition, such as `hit = 1d20 + 5`, in place of any earlier one of its name.
    /// Returns that name, or `None`, changing nothing, if the text is anything but one definition.
    pub fn define(&mut self, definition: &str) -> Result<Option<String>, CompileError> {
        let mut report = Report::default();
        let name = self.store.define(definition, &self.settings, &mut report);
        Ok(report.finish(Some(name))?.output)
    }

    fn add(
        &mut self,
        collection: Option<&str>,
        path: &str,
        mut resolver: impl Resolver,
    ) -> Result<Vec<Diagnostic>, CompileError> {
        let mut report = Report::default();
        let mut files = Files::new(&mut resolver, &self.settings.limits);
        let mut store = self.store.clone();
        store.load(path, collection, &mut files, &self.settings, &mut report);
        let compiled = report.finish(Some(store))?;
        self.store = compiled.output;
        Ok(compiled.warnings)
    }

    /// The names that its files define, in the order written.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.store.names()
    }

    /// Compiles a formula, which may use every definition added so far.
    pub fn compile(&self, formula: &str) -> Result<Compiled<Program>, CompileError> {
        let mut report = Report::default();
        let unit = formula::compile(formula, &self.store, &self.settings, &mut report);
        let program = unit.map(|unit| internal::program(unit, self.settings.effort));
        report.finish(program.transpose()?)
    }

    /// Compiles every definition as an entry of a library, ready to be saved as an `.rbc` file.
    pub fn library(&self) -> Result<Compiled<Library>, CompileError> {
        let (mut report, mut library) = (Report::default(), LibraryBuilder::default());
        formula::compile_entries(&self.store, &self.settings, &mut report, &mut library);
        report.finish(Some(library.finish()))
    }

    /// Points a run-time error at its cause, in the formula or in one of this compiler's files.
    ///
    /// ```
    /// let (compiler, formula) = (rollvm_compiler::Compiler::new(), "6 / (1d1 - 1)");
    /// let program = compiler.compile(formula)?.output;
    /// let error = rollvm::Vm::seeded(1).eval(&program, &program.inputs()).unwrap_err();
    /// assert!(compiler.explain(&error, formula).render(false).contains("6 / (1d1 - 1)"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn explain(&self, error: &rollvm::Error, formula: &str) -> Diagnostic {
        let diagnostic = Diagnostic::from(error.clone());
        let source = match error.file() {
            Some(name) => self.store.source(name).map(Arc::clone),
            None => Some(Source::new(None, formula.to_owned())),
        };
        match source.zip(error.span()) {
            Some((source, span)) => diagnostic.at(source.at(span)),
            None => diagnostic,
        }
    }

    /// The compiler with less of the optimiser, for tests that compare.
    #[doc(hidden)]
    #[must_use]
    pub fn with_effort(mut self, effort: internal::Effort) -> Self {
        self.settings.effort = effort;
        self
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Compiler").field("dialect", &self.settings.dialect).finish_non_exhaustive()
    }
}
