//! Reading formula files into a store, with all that they import.

use std::borrow::Cow;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rollvm::internal::quoted;

use super::ast::Statement;
use super::parse::head_at;
use super::settings::Settings;
use super::store::{FileKey, Origin, Store};
use super::text::{Placement, Text};
use super::{lex, statements};
use crate::diagnostic::{Diagnostic, Report};
use crate::emit::Map;
use crate::files::{Files, beside, has_extension};
use crate::source::{Location, Source};

/// Gives a file's text, or reports why it cannot. It is told where the file is named.
type Opener<'o> = &'o mut dyn FnMut(&FileKey, Option<Location>, &mut Report) -> Option<Arc<Source>>;

/// How many notes are looked for on behalf of one file's links.
#[cfg(feature = "tables")]
const MOST_LINKED: usize = 1000;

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
        let key = FileKey {
            collection: collection.map(str::to_owned),
            path: beside("", path),
            is_linked: false,
        };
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
                let key = FileKey { path: path.clone(), ..first.clone() };
                if let Some((&start, from)) = places.get(&path).zip(from.clone()) {
                    report.error(|| cycle(&chain[start..], from));
                } else if let Entry::Vacant(unread) = self.files.entry(key) {
                    let Some(source) = open(unread.key(), from, report) else { return };
                    unread.insert(Arc::clone(&source));
                    self.sources.insert(path.clone(), Arc::clone(&source));
                    let file = &FileKey { path: path.clone(), ..first.clone() };
                    let imports = match self.read_tables(&source, file, open, settings, report) {
                        true => Vec::new(),
                        false => self.read(&source, file.collection.as_deref(), settings, report),
                    };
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

    /// Adds a file's tables, and those that they link to. Returns false if it is no file of tables.
    #[cfg(feature = "tables")]
    fn read_tables(
        &mut self,
        source: &Arc<Source>,
        file: &FileKey,
        open: Opener<'_>,
        settings: &Settings,
        report: &mut Report,
    ) -> bool {
        let Some(reader) =
            crate::tables::reader_for(source).filter(|_| !self.holds_formulas(source, settings))
        else {
            return false;
        };
        let mut notes = self.add_tables(source, reader(source, report), file, settings, report);
        let mut looked_for = 0;
        while let Some(note) = notes.pop().filter(|_| looked_for < MOST_LINKED) {
            let key = FileKey {
                path: beside(&file.path, &format!("{note}.md")),
                is_linked: true,
                ..file.clone()
            };
            if self.files.contains_key(&key) {
                continue;
            }
            // A link that leads nowhere is reported when it is used, since a later file may answer it.
            let unheard = &mut Report::default();
            looked_for += 1;
            let Some(source) = open(&key, None, unheard) else { continue };
            self.files.insert(key.clone(), Arc::clone(&source));
            self.sources.insert(key.path.clone(), Arc::clone(&source));
            let contents = crate::tables::read_markdown(&source, unheard);
            notes.extend(self.add_tables(&source, contents, &key, settings, unheard));
        }
        true
    }

    #[cfg(not(feature = "tables"))]
    fn read_tables(
        &mut self,
        source: &Arc<Source>,
        file: &FileKey,
        _: Opener<'_>,
        settings: &Settings,
        report: &mut Report,
    ) -> bool {
        use crate::files::{is_markdown, is_sheet};

        let is_table = (is_markdown(&file.path) || is_sheet(&file.path))
            && !self.holds_formulas(source, settings);
        if is_table {
            let message = "this build cannot read tables, since it lacks the `tables` feature";
            report.push(Diagnostic::error("unreadable-file", message).at(source.at(0..0)));
        }
        is_table
    }

    /// Whether a file is sound definitions from end to end, which it may be whatever it is called.
    fn holds_formulas(&self, source: &Arc<Source>, settings: &Settings) -> bool {
        let text =
            Text::new(Cow::Borrowed(&source.text), Some(Arc::clone(source)), Placement::From(0));
        let (mut has_any, mut found) = (false, Report::default());
        statements::each(&text, self.letters, settings, &mut found, |_, _, _| has_any = true);
        has_any && !found.has_errors()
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
        let mut found = Report::default();
        statements::each(&text, self.letters, settings, &mut found, |statement, _, found| {
            match statement {
                Statement::Import(span) => {
                    imports.push((text.inside(span).into_owned(), text.locate(span)))
                }
                Statement::Definition(head, _) => {
                    self.add(Arc::clone(&text), head.span, Origin::Line, collection, found)
                }
                Statement::Invalid => {}
            }
        });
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
