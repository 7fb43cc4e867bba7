//! The compiler's public face: its settings, its loaded files, and what it can be asked to build.

use std::fmt;

use rollvm::internal;
#[cfg(feature = "rules")]
use rollvm::rules::RuleSet;
#[cfg(feature = "scripts")]
use rollvm::script::Script;
use rollvm::{Library, Limits, Program};

use crate::diagnostic::{CompileError, Compiled, Diagnostic, Report};
use crate::dialect::Dialect;
use crate::files::{Encoding, Files, Resolver, only};
use crate::formula::{self, Environment, Macros};
use crate::source::Source;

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
    pub(crate) environment: Environment,
    encoding: Option<Encoding>,
}

impl Compiler {
    /// A compiler with no files, the standard dialect and the default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// The compiler with another dialect. Choose it before adding files.
    ///
    /// In a platform's dialect, a reference is an input, unless a definition gives it notation.
    ///
    /// ```
    /// use rollvm_compiler::{Compiler, Dialect};
    ///
    /// let mut compiler = Compiler::new().with_dialect(Dialect::Foundry);
    /// compiler.define("scale.monk.die = d8")?;
    /// let program = compiler.compile("2@scale.monk.die + @mod")?.output;
    /// assert!(program.clauses().eq(["2d8 + @mod"]) && program.inputs().get("mod") == Some(0.0));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn with_dialect(mut self, dialect: Dialect) -> Self {
        self.environment.settings.dialect = dialect;
        self
    }

    /// The compiler with other limits, which all that it makes then runs within.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.environment.settings.limits = limits;
        self
    }

    /// The compiler with an encoding for the files that have no byte order mark and are not UTF-8.
    /// Without one, their encoding is guessed.
    ///
    /// ```
    /// let mut compiler = rollvm_compiler::Compiler::new().with_encoding("cp949".parse()?);
    /// compiler.add_file("stats.roll", |_: &str| Ok(b"\xc8\xfb = 3".to_vec()))?;
    /// assert!(compiler.names().eq(["힘"]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[must_use]
    pub fn with_encoding(mut self, encoding: Encoding) -> Self {
        self.encoding = Some(encoding);
        self
    }

    /// The compiler for a host that has only these inputs to give. Any other name in a formula must be
    /// defined or marked optional, or it is the error `undeclared-name`.
    ///
    /// ```
    /// let compiler = rollvm_compiler::Compiler::new().with_inputs(["Str", "Dex"]);
    /// let error = compiler.compile("1d8 + Strr").unwrap_err();
    /// assert_eq!(error.errors()[0].help(), Some("did you mean `Str`?"));
    /// ```
    #[must_use]
    pub fn with_inputs(mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        names.into_iter().for_each(|name| self.declare_input(name.as_ref()));
        self.environment.settings.wants_declarations = true;
        self
    }

    /// Says that an input will be set. Only a name that could be read another way needs this: `d`
    /// and `f`, which are otherwise dice, and `name@Collection` for a collection's own macros.
    pub fn declare_input(&mut self, name: &str) {
        self.environment.store.declare_input(&formula::fold(name));
    }

    #[cfg(feature = "host")]
    pub(crate) fn needs_declaring(name: &str) -> bool {
        formula::needs_declaring(&formula::fold(name))
    }

    /// Adds the definitions of a `.roll` or `.json` file and of all that it imports. On an error,
    /// nothing changes. Adding a path again reads it afresh, in place of what it gave before. So are
    /// its imports read, unless they were added in their own right.
    ///
    /// With the `tables` feature, the file may also hold random tables: Markdown, CSV, TSV or Foundry's
    /// JSON. The resolver is then asked for the notes that they link to.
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
        self.add(Some(collection), path, resolver)
    }

    /// Adds a file that is already in memory. It cannot import. It replaces any file of its name.
    pub fn add_text(&mut self, name: &str, text: &str) -> Result<Vec<Diagnostic>, CompileError> {
        self.add(None, name, only(text, "this file may not import others"))
    }

    /// Adds one definition, such as `hit = 1d20 + 5`, in place of any earlier one of its name.
    /// Returns that name, or `None`, changing nothing, if the text is a formula to roll. For reasons
    /// and warnings, use [`define_in`](Self::define_in).
    pub fn define(&mut self, definition: &str) -> Result<Option<String>, CompileError> {
        let mut report = Report::default();
        let Environment { settings, store } = &mut self.environment;
        let name = store.define(definition, settings, &mut report);
        formula::advise(&mut report, settings);
        Ok(report.finish(Some(name))?.output)
    }

    /// Adds to a user's macros whatever definitions a file could hold, in place of any with their
    /// names. Returns those names, with their warnings.
    ///
    /// # Errors
    /// Whatever keeps one from compiling; or `file-too-large`, if the macros together would pass the
    /// limit on a file. Nothing has then changed.
    pub fn define_in(
        &self,
        macros: &mut Macros,
        text: &str,
    ) -> Result<Compiled<Vec<String>>, CompileError> {
        let mut report = Report::default();
        let names = macros.define(text, &self.environment, &mut report);
        report.finish(names)
    }

    pub(crate) fn add(
        &mut self,
        collection: Option<&str>,
        path: &str,
        mut resolver: impl Resolver,
    ) -> Result<Vec<Diagnostic>, CompileError> {
        let mut report = Report::default();
        let mut files = self.files(&mut resolver);
        let collection = collection.map(formula::fold);
        let Environment { settings, store } = &self.environment;
        let store = store.with_file(path, collection.as_deref(), &mut files, settings, &mut report);
        formula::advise(&mut report, settings);
        let compiled = report.finish(Some(store))?;
        self.environment.store = compiled.output;
        Ok(compiled.warnings)
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.environment.settings.limits
    }

    fn files<'a>(&self, resolver: &'a mut dyn Resolver) -> Files<'a> {
        Files::new(resolver, self.limits().file_bytes, self.encoding)
    }

    #[cfg(feature = "host")]
    pub(crate) fn defines(&self, name: &str) -> bool {
        self.environment.store.defines(name)
    }

    /// The names that its files define, in the order written.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.environment.store.names()
    }

    /// Compiles a formula, which may use every definition added so far.
    pub fn compile(&self, formula: &str) -> Result<Compiled<Program>, CompileError> {
        self.compile_with(&Macros::new(), formula)
    }

    /// As [`compile`](Self::compile), with a user's macros over its own definitions.
    pub fn compile_with(
        &self,
        macros: &Macros,
        formula: &str,
    ) -> Result<Compiled<Program>, CompileError> {
        let mut report = Report::default();
        let unit = formula::compile(formula, macros, &self.environment, &mut report);
        let program = unit.map(|unit| internal::program(unit, self.environment.settings.effort));
        report.finish(program.transpose()?)
    }

    /// Compiles every definition as an entry of a library, ready to be saved as an `.rbc` file.
    pub fn library(&self) -> Result<Compiled<Library>, CompileError> {
        let mut report = Report::default();
        let library = formula::compile_entries(&self.environment, &mut report);
        report.finish(library)
    }

    /// Compiles formulas as the entries of a library, under any ids at all. They may use every
    /// definition added so far, and an error gives its entry's id as its file.
    ///
    /// ```
    /// let weapons = [("long sword", "1d8 + Str"), ("dagger +1", "1d4 + Dex + 1")];
    /// let library = rollvm_compiler::Compiler::new().library_of(weapons)?.output;
    /// assert!(library.get("long sword")?.clauses().eq(["1d8 + Str"]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn library_of(
        &self,
        entries: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
    ) -> Result<Compiled<Library>, CompileError> {
        let mut report = Report::default();
        let owned =
            entries.into_iter().map(|(id, it)| (id.as_ref().to_owned(), it.as_ref().to_owned()));
        let library = formula::compile_with_ids(owned, &self.environment, &mut report);
        report.finish(library)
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
        let source = match error.file() {
            Some(name) => self.environment.store.source(name).cloned(),
            None => Some(Source::new(None, formula.to_owned())),
        };
        let location = source.zip(error.span()).map(|(source, span)| source.at(span));
        let mut found = location.into_iter().fold(error.clone().into(), Diagnostic::at);
        formula::advise_one(&mut found, &self.environment.settings);
        formula::suggest_dialect(&mut found, formula, &self.environment.settings);
        found
    }

    /// The compiler with less of the optimiser, for tests that compare.
    #[doc(hidden)]
    #[must_use]
    pub fn with_effort(mut self, effort: internal::Effort) -> Self {
        self.environment.settings.effort = effort;
        self
    }
}

#[cfg(feature = "scripts")]
impl Compiler {
    /// Compiles a script that is already in memory. It cannot import. `name` is for messages.
    ///
    /// Its `roll("…")` formulas may use every definition added to this compiler.
    ///
    /// ```
    /// let source = "?hp < 8 & roll(\"1d6\") > 2\n  activate potion";
    /// let compiled = rollvm_compiler::Compiler::new().compile_script("main.txt", source)?;
    /// assert!(compiled.warnings.is_empty());
    /// let runtime = rollvm::script::Runtime::seeded(&compiled.output, 42);
    /// # Ok::<(), rollvm_compiler::CompileError>(())
    /// ```
    pub fn compile_script(&self, name: &str, text: &str) -> Result<Compiled<Script>, CompileError> {
        self.compile_script_file(name, "", only(text, "this script may not import others"))
    }

    /// Compiles the script at `path` with all that it imports.
    ///
    /// The resolver is asked for `path` first, and then for `root/Dir/Name.txt` for each
    /// `import Dir/Name`. No import can name a path outside `root`, but a resolver that reads from a
    /// disk must see to links itself.
    ///
    /// ```
    /// let read = |path: &str| match path {
    ///     "mods/main.txt" => Ok(b"import Pets/Frog".to_vec()),
    ///     "mods/Pets/Frog.txt" => Ok(b">Ribbit".to_vec()),
    ///     _ => Err(std::io::ErrorKind::NotFound.into()),
    /// };
    /// let compiler = rollvm_compiler::Compiler::new();
    /// let script = compiler.compile_script_file("mods/main.txt", "mods", read)?.output;
    /// assert_eq!(script.files().collect::<Vec<_>>(), ["main", "Pets/Frog"]);
    /// # Ok::<(), rollvm_compiler::CompileError>(())
    /// ```
    pub fn compile_script_file(
        &self,
        path: &str,
        root: &str,
        mut resolver: impl Resolver,
    ) -> Result<Compiled<Script>, CompileError> {
        let mut report = Report::default();
        let files = self.files(&mut resolver);
        let script = crate::script::compile(path, root, files, &self.environment, &mut report);
        report.finish(script)
    }
}

#[cfg(feature = "rules")]
impl Compiler {
    /// Compiles a `.toml` file of rules, with the sheets that it names. Its rolls may use the
    /// definitions that this compiler has loaded.
    ///
    /// ```
    /// use rollvm::rules::{Data, Event, World};
    ///
    /// let read = |path: &str| -> std::io::Result<Vec<u8>> {
    ///     Ok(match path {
    ///         "shop.toml" => r#"
    ///             sheets = ["items.csv"]
    ///             triggers.Dawn = {}
    ///             operations.Earn.params.coins = "int"
    ///             operations.Earn.do = [{type="set_var", var="gold", op="add", value="{coins}"}]
    ///         "#,
    ///         _ => "owner,order,trigger,condition.$type,operation.$type,operation.coins\n\
    ///               goose,0,Dawn,Always,Earn,3",
    ///     }.into())
    /// };
    /// let rules = rollvm_compiler::Compiler::new().compile_rules("shop.toml", read)?.output;
    /// let goose = Data::record([("id", "g1"), ("owner", "goose")]);
    /// let log = World::new(&rules, 1).fire(&Event::new("Dawn").owners([goose]))?;
    /// assert_eq!(log[0].to_string(), "gold = 3");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile_rules(
        &self,
        path: &str,
        resolver: impl Resolver,
    ) -> Result<Compiled<RuleSet>, CompileError> {
        self.rules(path, None, resolver)
    }

    /// Compiles rules that are already in memory. They cannot name sheets.
    ///
    /// ```
    /// let error = rollvm_compiler::Compiler::new().compile_rules_text("a.toml", "vars.hp = 'itn'");
    /// assert_eq!(error.unwrap_err().errors()[0].help(), Some("did you mean `int`?"));
    /// ```
    pub fn compile_rules_text(
        &self,
        name: &str,
        text: &str,
    ) -> Result<Compiled<RuleSet>, CompileError> {
        self.rules(name, None, only(text, "these rules may have no sheets"))
    }

    /// As [`compile_rules`](Self::compile_rules), and also requires the Markdown page at `docs` to
    /// name every trigger, condition, operation and scope, no others, and the right totals.
    pub fn compile_rules_with_docs(
        &self,
        path: &str,
        docs: &str,
        resolver: impl Resolver,
    ) -> Result<Compiled<RuleSet>, CompileError> {
        self.rules(path, Some(docs), resolver)
    }

    pub(crate) fn rules(
        &self,
        path: &str,
        docs: Option<&str>,
        mut resolver: impl Resolver,
    ) -> Result<Compiled<RuleSet>, CompileError> {
        let mut report = Report::default();
        let mut files = self.files(&mut resolver);
        let rules = crate::rules::compile(&self.environment, path, docs, &mut files, &mut report);
        report.finish(rules)
    }
}

impl fmt::Debug for Compiler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let dialect = &self.environment.settings.dialect;
        f.debug_struct("Compiler").field("dialect", dialect).finish_non_exhaustive()
    }
}
