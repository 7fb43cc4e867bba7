//! The definitions that files provide. Each is kept as text, and parsed by the formulas that use it.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use rollvm::internal::{NearNames, quoted};

use super::ast::{Ast, Body, Head};
use super::lex::Letters;
use super::parse::{Parser, Statement};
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
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    /// A `.roll` file, where it ends with its line.
    Line,
    /// A member of a `.json` object.
    Member,
    /// It was given by itself, in place of any that a file has.
    Typed,
}

impl Stored {
    /// A definition that stands by itself, with its name at this span. Errors call it by that name.
    pub fn typed(name: &str, typed: &str, span: Span) -> Self {
        let source = Source::new(Some(name), typed.to_owned());
        let text = Arc::new(Text::new(typed.to_owned().into(), Some(source), Placement::From(0)));
        Self { name: name.into(), text, span, origin: Origin::Typed }
    }

    pub fn parse<'a>(
        &'a self,
        ast: &mut Ast<'a>,
        letters: Letters,
        settings: &Settings,
        report: &mut Report,
    ) -> (Head<'a>, Body<'a>) {
        let mut parser = Parser::new(&self.text, ast, letters, settings, report);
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
        self.0.iter().find_map(|store| store.get(name))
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
}

impl Store {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.definitions.iter().map(|stored| &*stored.name)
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
        let name: Arc<str> = match (&text.plain()[span.range()], collection) {
            (name, Some(collection)) if !name.contains('@') => {
                format!("{name}@{collection}").into()
            }
            (name, _) => name.into(),
        };
        if let Some(first) = self.get(&name) {
            return report
                .error(|| defined_twice(&name, text.locate(span), first.text.locate(first.span)));
        }
        self.put(Stored { name, text, span, origin });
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
        self.by_name.insert(name, self.definitions.len());
        self.definitions.push(stored);
    }

    /// Adds or replaces a definition, if the text is one and nothing else.
    pub fn define(
        &mut self,
        typed: &str,
        settings: &Settings,
        report: &mut Report,
    ) -> Option<String> {
        let plain = Text::new(typed.into(), None, Placement::From(0));
        let mut ast = Ast::default();
        let mut found = Report::default();
        let body = Parser::new(&plain, &mut ast, self.letters, settings, &mut found).formula();
        let ((head, _), helpers) =
            body.helpers.split_first().filter(|_| body.results.is_empty())?;
        // A later definition that nothing uses was not meant as a helper.
        let used: BTreeSet<&str> = ast.names.iter().map(|used| &*used.name).collect();
        helpers.iter().all(|(helper, _)| used.contains(&*helper.name)).then_some(())?;
        report.absorb_errors(found);
        if report.has_errors() {
            return None;
        }
        self.put(Stored::typed(&head.name, typed, head.span));
        Some(head.name.to_string())
    }
}

pub(super) fn defined_twice(name: &str, second: Location, first: Location) -> Diagnostic {
    Diagnostic::error("duplicate-name", format!("{} is defined twice", quoted(name)))
        .at(second)
        .related(first, "first defined here")
        .with_help("rename or remove one of them")
}
