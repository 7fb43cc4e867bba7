//! The definitions that files provide. Each is kept as text, and parsed by the formulas that use it.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rollvm::internal::quoted;

use super::ast::{Ast, Body, Head};
use super::lex::{self, Letters};
use super::parse::{Parser, Statement, head_at};
use super::settings::Settings;
use super::text::{Placement, Text};
use crate::diagnostic::{Diagnostic, Report};
use crate::emit::Map;
use crate::files::{Files, beside, has_extension};
use crate::source::{Location, Source, Span};

#[derive(Clone)]
pub(super) struct Stored {
    /// With its `@collection`, if it has one.
    pub name: Arc<str>,
    pub text: Arc<Text<'static>>,
    /// Its name, where it starts in the text.
    pub span: Span,
    /// Whether it ends with its line.
    in_file: bool,
}

impl Stored {
    pub fn parse<'a>(
        &'a self,
        ast: &mut Ast<'a>,
        letters: Letters,
        settings: &Settings,
        report: &mut Report,
    ) -> (Head<'a>, Body<'a>) {
        let mut parser = Parser::new(&self.text, ast, letters, settings, report);
        match parser.statement(self.span.start as usize, self.in_file) {
            Some((Statement::Definition(head, body), _)) => (head, body),
            _ => Default::default(),
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Store {
    pub(super) definitions: Vec<Stored>,
    by_name: Map<Arc<str>, usize>,
    /// Each file by its collection and path, so that one imported twice is read once.
    sources: Map<(String, String), Arc<Source>>,
    /// Names that the caller has promised to set.
    inputs: Vec<String>,
    /// The lone letters that are defined or will be set.
    pub(super) letters: Letters,
}

/// A file being loaded, with the imports that it has yet to follow.
struct Importer {
    path: String,
    imports: std::vec::IntoIter<(String, Location)>,
    /// The import being followed.
    following: Option<Location>,
}

impl Store {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.definitions.iter().map(|stored| &*stored.name)
    }

    pub fn source(&self, name: &str) -> Option<&Arc<Source>> {
        self.sources.values().find(|source| source.name.as_deref() == Some(name))
    }

    pub(super) fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    pub fn declare_input(&mut self, name: &str) {
        self.letters.0 |= Letters::of(name).0;
        self.inputs.push(name.to_owned());
    }

    pub(super) fn is_declared(&self, name: &str) -> bool {
        self.inputs.iter().any(|input| input == name)
    }

    /// Loads a file and, depth first, all that it imports.
    pub fn load(
        &mut self,
        path: &str,
        collection: Option<&str>,
        files: &mut Files<'_>,
        settings: &Settings,
        report: &mut Report,
    ) {
        let mut next = Some((beside("", path), None));
        let mut chain: Vec<Importer> = Vec::new();
        let mut open: Map<String, usize> = Map::default();
        loop {
            if let Some((path, from)) = next.take() {
                let key = (collection.unwrap_or_default().to_owned(), path.clone());
                if let Some((&start, from)) = open.get(&path).zip(from.clone()) {
                    report.error(|| cycle(&chain[start..], from));
                } else if let Entry::Vacant(unread) = self.sources.entry(key) {
                    let Some(source) = files.open(&path, from, report) else { return };
                    unread.insert(Arc::clone(&source));
                    let imports = self.read(&source, collection, settings, report).into_iter();
                    open.insert(path.clone(), chain.len());
                    chain.push(Importer { path, imports, following: None });
                }
            }
            let Some(importer) = chain.last_mut() else { return };
            match importer.imports.next() {
                Some((relative, from)) => {
                    importer.following = Some(from.clone());
                    next = Some((beside(&importer.path, &relative), Some(from)));
                }
                None => drop(chain.pop().map(|done| open.remove(&done.path))),
            }
        }
    }

    /// Adds a file's definitions, and returns its imports.
    fn read(
        &mut self,
        source: &Arc<Source>,
        collection: Option<&str>,
        settings: &Settings,
        report: &mut Report,
    ) -> Vec<(String, Location)> {
        let mut imports = Vec::new();
        if has_extension(source.name.as_deref().unwrap_or_default(), "json") {
            // Stored objects hold all sorts, so a formula is judged only when something uses it.
            for text in super::json::definitions(source, report) {
                let (token, span) = lex::token_after(text.plain(), 0);
                let span = head_at(text.plain(), token, span).map_or(span, |(head, _)| head.span);
                self.add(Arc::new(text), span, false, collection, report);
            }
            return imports;
        }
        let typed = Cow::Owned(source.text.clone());
        let text = Arc::new(Text::new(typed, Some(Arc::clone(source)), Placement::From(0)));
        // Warnings wait until a formula uses the definition.
        let (mut at, mut found) = (0, Report::default());
        loop {
            let mut ast = Ast::default();
            let mut parser = Parser::new(&text, &mut ast, self.letters, settings, &mut found);
            let Some((statement, next)) = parser.statement(at, true) else { break };
            let gave_up = parser.gave_up();
            match statement {
                Statement::Import(span) => {
                    imports.push((text.inside(span).into_owned(), text.locate(span)));
                }
                Statement::Definition(head, _) => {
                    self.add(Arc::clone(&text), head.span, true, collection, &mut found);
                }
                Statement::Invalid => {}
            }
            if gave_up || found.is_full() {
                break;
            }
            at = next;
        }
        report.absorb_errors(found);
        imports
    }

    fn add(
        &mut self,
        text: Arc<Text<'static>>,
        span: Span,
        in_file: bool,
        collection: Option<&str>,
        report: &mut Report,
    ) {
        let name: Arc<str> = match (&text.plain()[span.range()], collection) {
            (name, Some(collection)) if !name.contains('@') => {
                format!("{name}@{collection}").into()
            }
            (name, _) => name.into(),
        };
        if let Some(first) = self.find(&name).map(|index| &self.definitions[index]) {
            return report
                .error(|| defined_twice(&name, text.locate(span), first.text.locate(first.span)));
        }
        self.letters.0 |= Letters::of(name.split('@').next().unwrap_or_default()).0;
        self.by_name.insert(Arc::clone(&name), self.definitions.len());
        self.definitions.push(Stored { name, text, span, in_file });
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
        let (head, _) =
            body.helpers.first().filter(|_| body.results.is_empty() && body.helpers.len() == 1)?;
        report.absorb_errors(found);
        if report.has_errors() {
            return None;
        }
        let name = head.name.to_string();
        let source = Source::new(Some(&name), typed.to_owned());
        self.sources.insert((String::new(), name.clone()), Arc::clone(&source));
        let text = Arc::new(Text::new(typed.to_owned().into(), Some(source), Placement::From(0)));
        match self.find(&name) {
            Some(index) => {
                let stored = &mut self.definitions[index];
                (stored.text, stored.span, stored.in_file) = (text, head.span, false);
            }
            None => self.add(text, head.span, false, None, report),
        }
        Some(name)
    }
}

pub(super) fn defined_twice(name: &str, second: Location, first: Location) -> Diagnostic {
    Diagnostic::error("duplicate-name", format!("{} is defined twice", quoted(name)))
        .at(second)
        .related(first, "first defined here")
        .with_help("rename or remove one of them")
}

fn cycle(chain: &[Importer], closing: Location) -> Diagnostic {
    let first = &chain[0];
    let message = format!("{} imports itself, through this import", quoted(&first.path));
    let error = Diagnostic::error("import-cycle", message)
        .at(closing)
        .with_help("move what the files share into one of its own");
    match first.following.clone().filter(|_| chain.len() > 1) {
        Some(start) => error.related(start, "the cycle starts here"),
        None => error,
    }
}
