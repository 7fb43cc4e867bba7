//! Finding and parsing every file that a script can import. Paths are literal, so all are known.
//!
//! Players write for file systems that ignore case, so paths that differ only in case are one file.

use rollvm::Limits;
use rollvm::internal::quoted;
use rollvm::script::internal::FileId;

use super::ast::Tree;
use super::lines::Lines;
use super::parse::{MOST_TOKENS, parse};
use crate::diagnostic::{Diagnostic, Report};
use crate::emit::Map;
use crate::files::{Files, beside, has_extension};
use crate::source::Location;

pub(super) struct ParsedFile {
    /// Its path as an import would write it.
    pub path: String,
    pub lines: Lines,
    pub tree: Tree,
    /// The file that each import means, by the start of its path.
    pub imports: Map<u32, FileId>,
}

/// The main file and all that it reaches, unless any has an error.
pub(super) fn load(
    path: &str,
    root: &str,
    files: Files<'_>,
    limits: &Limits,
    report: &mut Report,
) -> Option<Vec<ParsedFile>> {
    let separator = if root.is_empty() { "" } else { "/" };
    let folder = root.trim_end_matches(['/', '\\']).to_owned() + separator;
    let mut loader =
        Loader { files, limits, report, loaded: Vec::new(), known: Map::default(), tokens: 0 };
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    loader.open(path, name.rsplit_once('.').map_or(name, |(stem, _)| stem), None)?;
    let mut next = 0;
    while next < loader.loaded.len() {
        for span in std::mem::take(&mut loader.loaded[next].tree.imports) {
            if loader.report.is_full() || loader.tokens > MOST_TOKENS {
                break;
            }
            let lines = &loader.loaded[next].lines;
            let Some(name) = inside_root(lines.get(span)) else {
                let said =
                    format!("{} is outside the script's root folder", quoted(lines.get(span)));
                let help = "write the path from the root, as in `Pets/Frog`";
                loader.report.push(lines.error("import-outside-root", span, said).with_help(help));
                continue;
            };
            let from = lines.locate(span);
            let file = loader.open(&format!("{folder}{name}.txt"), &name, Some(from));
            loader.loaded[next].imports.extend(file.map(|file| (span.start, file)));
        }
        next += 1;
    }
    if loader.tokens > MOST_TOKENS {
        loader.report.push(too_large(path));
    }
    (!loader.report.has_errors()).then_some(loader.loaded)
}

/// An import's path spelt one way, unless it leaves the root.
fn inside_root(written: &str) -> Option<String> {
    let written = written.trim_matches(super::lex::QUOTES);
    let path = beside("", written);
    let path = if has_extension(&path, "txt") { &path[..path.len() - ".txt".len()] } else { &path };
    // A colon names a drive or a stream on Windows, which also drops spaces from the end of `.. `.
    let climbs = path.split('/').any(|part| part.trim_matches(['.', ' ']).is_empty());
    (!climbs && !path.contains(':') && !written.starts_with('\\')).then(|| path.to_owned())
}

struct Loader<'a, 'f> {
    files: Files<'f>,
    limits: &'a Limits,
    report: &'a mut Report,
    loaded: Vec<ParsedFile>,
    /// Every path tried, in lower case.
    known: Map<String, Option<FileId>>,
    tokens: usize,
}

impl Loader<'_, '_> {
    fn open(&mut self, path: &str, name: &str, from: Option<Location>) -> Option<FileId> {
        let key = beside("", path).to_lowercase();
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let file = self.files.open(path, from, self.report).map(|source| {
            let lines = Lines::new(&source, self.report);
            let tree = parse(&lines, self.limits, &mut self.tokens, self.report);
            self.loaded.push(ParsedFile {
                path: name.to_owned(),
                lines,
                tree,
                imports: Map::default(),
            });
            FileId::new(self.loaded.len() - 1)
        });
        self.known.insert(key, file);
        file
    }
}

pub(super) fn too_large(path: &str) -> Diagnostic {
    Diagnostic::error("program-too-large", "the script and its imports are too large to compile")
        .in_file(path)
}
