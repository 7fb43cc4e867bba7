//! The definitions that files provide. Each is kept as text, and parsed by the formulas that use it.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use rollvm::internal::{NearNames, quoted};

use super::ast::{Ast, Body, Head, Statement};
use super::lex::{self, Letters};
use super::parse::Parser;
use super::settings::Settings;
use super::text::{Placement, Text};
use crate::diagnostic::{Diagnostic, Report};
use crate::emit::Map;
use crate::source::{Location, Source, Span};

#[derive(Clone)]
pub(super) struct Stored {
    /// With its `@collection`, if it has one.
    pub name: Arc<str>,
    pub text: Arc<Text<'static>>,
    /// Its name, where it starts in the text.
    pub span: Span,
    pub origin: Origin,
    /// The warnings about its place in a file, which wait until it is used.
    notes: Arc<[Diagnostic]>,
    /// Where its value lies, as a platform reads it. One formula may refer to it thousands of times.
    pub value: OnceLock<Option<Span>>,
}

#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(not(feature = "tables"), expect(dead_code))]
pub(super) enum Origin {
    /// A `.roll` file, where it ends with its line.
    Line,
    /// A member of a `.json` object.
    Member,
    /// It was given by itself, in place of any that a file has.
    Typed,
    /// A table in a file.
    Table,
    /// A table in a file that was read only because another links to it.
    Linked,
    /// A cell in a sheet of definitions.
    Cell,
}

impl Stored {
    fn new(name: Arc<str>, text: Arc<Text<'static>>, span: Span, origin: Origin) -> Self {
        Self { name, text, span, origin, notes: Arc::default(), value: OnceLock::new() }
    }

    #[cfg(feature = "tables")]
    pub fn of_table_file(name: &str, text: Text<'static>, origin: Origin, notes: Report) -> Self {
        let (_, span) = lex::token_at(text.plain(), 0);
        let notes = notes.into_all().collect();
        Self { notes, ..Self::new(name.into(), Arc::new(text), span, origin) }
    }

    /// Whether it is from a file that people keep for other uses, and so cannot stop the rest by failing.
    pub fn is_forgiven(&self) -> bool {
        matches!(self.origin, Origin::Table | Origin::Linked | Origin::Cell)
    }

    pub fn is_table(&self) -> bool {
        matches!(self.origin, Origin::Table | Origin::Linked)
    }

    /// A definition that stands by itself, with its name at this span. Errors call it by that name.
    pub fn typed(name: &str, typed: &str, span: Span) -> Self {
        let source = Source::new(Some(name), typed.to_owned());
        let text = Arc::new(Text::new(typed.to_owned().into(), Some(source), Placement::From(0)));
        Self::new(name.into(), text, span, Origin::Typed)
    }

    pub fn parse<'a>(
        &'a self,
        ast: &mut Ast<'a>,
        letters: Letters,
        settings: &Settings,
        report: &mut Report,
    ) -> (Head<'a>, Body<'a>) {
        self.notes.iter().for_each(|note| report.warn(|| note.clone()));
        let mut parser =
            Parser::new(&self.text, ast, letters, settings, report).for_table_file(self.is_table());
        match parser.statement(self.span.start as usize, self.origin == Origin::Line) {
            Some((Statement::Definition(head, body), _)) => (head, body),
            _ => Default::default(),
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Store {
    pub(super) definitions: Vec<Stored>,
    by_name: Map<Arc<str>, usize>,
    /// The names from table files, and the links that lead to them, in lower case.
    aliases: Map<String, usize>,
    /// Why a name in a table file rolls nothing, by that name in lower case.
    pub(super) passed_over: Map<String, Diagnostic>,
    /// Every name in lower case, made when one is first sought in any case.
    in_lower_case: OnceLock<Map<String, usize>>,
    /// Made when a name is first not found.
    near: OnceLock<NearNames>,
    /// Each file that has been read, so that one imported twice is read once.
    pub(super) files: Map<FileKey, Arc<Source>>,
    /// The files that the caller named, in order.
    pub(super) added: Vec<FileKey>,
    /// The text of each file or typed definition, by the name that errors give it.
    pub(super) sources: Map<String, Arc<Source>>,
    /// Names that the caller has promised to set.
    inputs: BTreeSet<String>,
    /// The lone letters that are defined or will be set.
    pub(super) letters: Letters,
}

/// Stores that lie over one another. The first that defines a name gives its meaning.
#[derive(Clone, Copy)]
pub(super) struct Layers<'a>(pub &'a [&'a Store]);

impl<'a> Layers<'a> {
    pub fn find(self, name: &str) -> Option<&'a Stored> {
        self.0.iter().find_map(|store| store.look_up(name))
    }

    /// As [`find`](Self::find), where letter case makes no difference.
    pub fn find_in_any_case(self, name: &str) -> Option<&'a Stored> {
        let within = |store: &&'a Store| {
            let names =
                || store.definitions.iter().map(|it| it.name.to_lowercase()).zip(0..).collect();
            Some(
                &store.definitions
                    [*store.in_lower_case.get_or_init(names).get(&name.to_lowercase())?],
            )
        };
        self.find(name).or_else(|| self.0.iter().find_map(within))
    }

    /// Why a formula rolls nothing, if it is the name of something that only looks like a table.
    pub fn passed_over(self, formula: &str) -> Option<&'a Diagnostic> {
        let name = formula.trim().trim_matches('`');
        let mut stores = self.0.iter().filter(|store| !store.passed_over.is_empty());
        let why = stores.find_map(|store| store.passed_over.get(&name.to_lowercase()));
        why.filter(|_| self.find(name).is_none())
    }

    /// The names that this may be a slip for.
    pub fn names_around(self, typed: &str) -> Vec<&'a str> {
        self.0.iter().flat_map(|store| store.names_around(typed)).collect()
    }

    /// The names that the caller has promised to set.
    pub fn declared(self) -> impl Iterator<Item = &'a str> {
        self.0.iter().flat_map(|store| &store.inputs).map(String::as_str)
    }

    pub fn is_declared(self, name: &str) -> bool {
        self.0.iter().any(|store| store.inputs.contains(name))
    }

    pub fn letters(self) -> Letters {
        Letters(self.0.iter().fold(0, |all, store| all | store.letters.0))
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct FileKey {
    pub collection: Option<String>,
    pub path: String,
    /// Whether it is read for the sake of links to its tables, which then take no names of their own.
    pub is_linked: bool,
}

impl Store {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.named().map(|stored| &*stored.name)
    }

    /// The definitions that formulas are meant to name.
    pub(super) fn named(&self) -> impl Iterator<Item = &Stored> {
        self.definitions.iter().filter(|stored| stored.origin != Origin::Linked)
    }

    /// The names that this may be a slip for.
    fn names_around(&self, typed: &str) -> Vec<&str> {
        let all = || self.definitions.iter().map(|stored| Arc::clone(&stored.name)).collect();
        self.near.get_or_init(all).around(typed)
    }

    pub fn source(&self, name: &str) -> Option<&Arc<Source>> {
        self.sources.get(name)
    }

    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub(super) fn get(&self, name: &str) -> Option<&Stored> {
        self.find(name).map(|index| &self.definitions[index])
    }

    /// What a formula means by a name. In table files, letter case makes no difference.
    pub(super) fn look_up(&self, name: &str) -> Option<&Stored> {
        let alias =
            || (!self.aliases.is_empty()).then(|| self.aliases.get(&name.to_lowercase()))?;
        self.find(name).or_else(|| alias().copied()).map(|index| &self.definitions[index])
    }

    #[cfg(feature = "host")]
    pub fn defines(&self, name: &str) -> bool {
        self.look_up(name).is_some()
    }

    /// Adds a definition whose name is new, and lets these others lead to it unless they are taken.
    #[cfg(feature = "tables")]
    pub(super) fn put_with_aliases(
        &mut self,
        stored: Stored,
        others: impl Iterator<Item = String>,
    ) {
        for alias in others.chain([stored.name.to_string()]) {
            self.aliases.entry(alias.to_lowercase()).or_insert(self.definitions.len());
        }
        self.put(stored);
    }

    /// The same store without one definition.
    pub(super) fn without(&self, name: &str) -> Self {
        let mut rest = self.emptied();
        let others = self.definitions.iter().filter(|stored| *stored.name != *name);
        others.for_each(|stored| rest.put(stored.clone()));
        rest
    }

    pub fn declare_input(&mut self, name: &str) {
        self.letters.0 |= Letters::of(name).0;
        self.inputs.insert(name.to_owned());
    }

    /// A store with only the declared inputs of this one.
    pub(super) fn emptied(&self) -> Self {
        let mut empty = Self::default();
        self.inputs.iter().for_each(|name| empty.declare_input(name));
        empty
    }

    /// Takes over the definitions that were typed into another store.
    pub(super) fn inherit(&mut self, earlier: &Self) {
        let typed = earlier.definitions.iter().filter(|stored| stored.origin == Origin::Typed);
        typed.for_each(|stored| self.put(stored.clone()));
    }

    /// Adds a file's definition, whose name is at this span.
    pub(super) fn add(
        &mut self,
        text: Arc<Text<'static>>,
        span: Span,
        origin: Origin,
        collection: Option<&str>,
        report: &mut Report,
    ) {
        let name: Arc<str> = within(&lex::name(&text.plain()[span.range()]), collection).into();
        if let Some(first) = self.get(&name) {
            return report
                .error(|| defined_twice(&name, text.locate(span), first.text.locate(first.span)));
        }
        self.put(Stored::new(name, text, span, origin));
    }

    /// Adds a definition, in the place of any of its name.
    pub(super) fn put(&mut self, stored: Stored) {
        let name = Arc::clone(&stored.name);
        if let (Origin::Typed, Some(source)) = (stored.origin, &stored.text.file) {
            self.sources.insert(name.to_string(), Arc::clone(source));
        }
        if let Some(index) = self.find(&name) {
            self.definitions[index] = stored;
            return;
        }
        self.letters.0 |= Letters::of(name.split('@').next().unwrap_or_default()).0;
        self.near.get_mut().into_iter().for_each(|near| near.insert(Arc::clone(&name)));
        self.in_lower_case
            .get_mut()
            .into_iter()
            .for_each(|all| _ = all.insert(name.to_lowercase(), self.definitions.len()));
        self.by_name.insert(name, self.definitions.len());
        self.definitions.push(stored);
    }
}

/// A file's name for a definition, as it stands in the collection that the file is loaded as.
pub(super) fn within(name: &str, collection: Option<&str>) -> String {
    match collection.filter(|_| !name.contains('@')) {
        Some(collection) => format!("{name}@{collection}"),
        None => name.to_owned(),
    }
}

pub(super) fn defined_twice(name: &str, second: Location, first: Location) -> Diagnostic {
    Diagnostic::error("duplicate-name", format!("{} is defined twice", quoted(name)))
        .at(second)
        .related(first, "first defined here")
        .with_help("rename or remove one of them")
}
