//! Reading formula files into a store, with all that they import.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rollvm::internal::quoted;

use super::ast::Ast;
use super::lex;
use super::parse::{Parser, Statement, head_at};
use super::settings::Settings;
use super::store::{FileKey, Origin, Store};
use super::text::{Placement, Text};
use crate::diagnostic::{Diagnostic, Report};
use crate::emit::Map;
use crate::files::{Files, beside, has_extension};
use crate::source::{Location, Source};

/// Gives a file's text, or reports why it cannot. It is told where the file is named.
type Opener<'o> = &'o mut dyn FnMut(&FileKey, Option<Location>, &mut Report) -> Option<Arc<Source>>;

/// A file being loaded, with the imports that it has yet to follow.
struct Importer {
    path: String,
    imports: std::vec::IntoIter<(String, Location)>,
    /// The import being followed.
    following: Option<Location>,
}

impl Store {
    /// This store with a file added, or read afresh. It is of no use if there are errors.
    pub fn with_file(
        &self,
        path: &str,
        collection: Option<&str>,
        files: &mut Files<'_>,
        settings: &Settings,
        report: &mut Report,
    ) -> Self {
        let key = FileKey { collection: collection.map(str::to_owned), path: beside("", path) };
        let is_new = !self.files.contains_key(&key);
        let mut open = |file: &FileKey, from, report: &mut Report| {
            // A file that the caller added may not be within this resolver's reach.
            let kept = self.files.get(file).filter(|_| *file != key && self.added.contains(file));
            kept.cloned().or_else(|| files.open(&file.path, from, report))
        };
        let mut store = if is_new { self.clone() } else { self.emptied() };
        store.load(&key, &mut open, settings, report);
        if is_new || report.has_errors() {
            return store;
        }
        // Another file may have what this one now defines, or need what it no longer imports.
        let mut known = |file: &FileKey, _, _: &mut Report| {
            store.files.get(file).or(self.files.get(file)).cloned()
        };
        let (mut whole, mut found) = (self.emptied(), Report::default());
        for file in self.added.iter().chain([&key]) {
            whole.load(file, &mut known, settings, &mut found);
        }
        report.absorb_errors(found);
        whole.inherit(self);
        whole
    }

    /// Loads a file and, depth first, all that it imports.
    fn load(
        &mut self,
        first: &FileKey,
        open: Opener<'_>,
        settings: &Settings,
        report: &mut Report,
    ) {
        self.added.extend((!self.added.contains(first)).then(|| first.clone()));
        let mut next = Some((first.path.clone(), None));
        let mut chain: Vec<Importer> = Vec::new();
        let mut places: Map<String, usize> = Map::default();
        loop {
            if let Some((path, from)) = next.take() {
                let key = FileKey { collection: first.collection.clone(), path: path.clone() };
                if let Some((&start, from)) = places.get(&path).zip(from.clone()) {
                    report.error(|| cycle(&chain[start..], from));
                } else if let Entry::Vacant(unread) = self.files.entry(key) {
                    let Some(source) = open(unread.key(), from, report) else { return };
                    unread.insert(Arc::clone(&source));
                    self.sources.insert(path.clone(), Arc::clone(&source));
                    let imports = self.read(&source, first.collection.as_deref(), settings, report);
                    places.insert(path.clone(), chain.len());
                    chain.push(Importer { path, imports: imports.into_iter(), following: None });
                }
            }
            let Some(importer) = chain.last_mut() else { return };
            match importer.imports.next() {
                Some((relative, from)) => {
                    importer.following = Some(from.clone());
                    next = Some((beside(&importer.path, &relative), Some(from)));
                }
                None => drop(chain.pop().map(|done| places.remove(&done.path))),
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
                self.add(Arc::new(text), span, Origin::Member, collection, report);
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
                    self.add(Arc::clone(&text), head.span, Origin::Line, collection, &mut found);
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
