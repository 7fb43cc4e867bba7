//! The front end for world rules and effect sheets.
//!
//! `document` reads the TOML, `types` and `schema` its declarations, and `sheet` the rows that use
//! them. `generate` then checks and emits the actions. `manual` holds a page to the declarations.

mod document;
mod generate;
mod manual;
mod names;
mod schema;
mod sheet;
mod template;
mod types;

use std::io;

use rollvm::rules::{RuleSet, internal};

use self::document::Node;
use self::schema::Schema;
use crate::diagnostic::Report;
use crate::files::Files;
use crate::{CompileError, Compiled, Compiler, Diagnostic, Resolver};

/// The result of reading one declaration, action or row. Its caller reports the error and goes on.
type Checked<T> = Result<T, Diagnostic>;

impl Report {
    /// The value, or else nothing once its error is reported.
    fn keep<T>(&mut self, checked: Checked<T>) -> Option<T> {
        checked.map_err(|error| self.push(error)).ok()
    }

    /// Checks each item, until there are as many errors as anyone would read.
    fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut check: impl FnMut(T, &mut Self) -> Checked<()>,
    ) {
        for item in items {
            if self.is_full() {
                return;
            }
            let checked = check(item, self);
            self.keep(checked);
        }
    }

    /// Checks each entry of the table under a key, if there is one.
    fn entries<'a>(
        &mut self,
        table: Node<'a>,
        key: &str,
        check: impl FnMut(Node<'a>, &mut Self) -> Checked<()>,
    ) {
        let entries = self.keep(table.entries_of(key));
        self.each(entries.unwrap_or_default(), check);
    }
}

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
        let mut unread = Some(text);
        self.rules(name, None, move |_: &str| {
            let text =
                unread.take().ok_or_else(|| io::Error::other("these rules may have no sheets"));
            text.map(|text| text.as_bytes().to_vec())
        })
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

    fn rules(
        &self,
        path: &str,
        docs: Option<&str>,
        mut resolver: impl Resolver,
    ) -> Result<Compiled<RuleSet>, CompileError> {
        let mut report = Report::default();
        let mut files = Files::new(&mut resolver, &self.settings.limits);
        let rules = compile(self, path, docs, &mut files, &mut report);
        report.finish(rules)
    }
}

fn compile(
    compiler: &Compiler,
    path: &str,
    docs: Option<&str>,
    files: &mut Files<'_>,
    report: &mut Report,
) -> Option<RuleSet> {
    let source = files.open(path, None, report)?;
    let (text, limits) = (document::plain(&source), &compiler.settings.limits);
    let document = report.keep(document::parse(&text, &source, limits))?;
    let schema = Schema::read(Node::root(&document, &source), limits, report);
    // Whatever uses a faulty declaration would only repeat its fault in other words.
    if report.has_errors() {
        return None;
    }
    let rows = sheet::read_all(path, &schema, files, report);
    let unit = generate::generate(&schema, &rows, compiler, report)?;
    if let Some(page) = docs.and_then(|docs| files.open(docs, None, report)) {
        manual::check(&page, &schema, &rows, report);
    }
    report.keep(internal::rule_set(unit).map_err(Diagnostic::from))
}
