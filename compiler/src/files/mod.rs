//! How the compiler reaches other files: only ever through a resolver that the caller supplies.

mod decode;
#[cfg(feature = "host")]
pub(crate) mod json;
#[cfg(feature = "host")]
pub(crate) mod lines;
#[cfg(any(feature = "rules", feature = "tables"))]
pub(crate) mod sheet;

use std::io;
use std::sync::Arc;

use rollvm::Error;
use rollvm::internal::quoted;

pub use self::decode::Encoding;
use self::decode::decode_file;
use crate::diagnostic::{Diagnostic, Report};
use crate::source::{Location, MOST_BYTES, Source};

/// Reads the files that a source refers to. Any `FnMut(&str) -> io::Result<Vec<u8>>` is one.
///
/// The resolver decides what may be read. A formula cannot import at all, and a file can reach only
/// what its resolver returns.
pub trait Resolver {
    /// The bytes at a path, which is already joined to the folder of the file that names it.
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>>;
}

impl<F: FnMut(&str) -> io::Result<Vec<u8>>> Resolver for F {
    fn read(&mut self, path: &str) -> io::Result<Vec<u8>> {
        self(path)
    }
}

/// A resolver that answers first with bytes already in hand, and after that asks `rest`.
pub(crate) fn starting_with(bytes: &[u8], mut rest: impl Resolver) -> impl Resolver {
    let mut first = Some(bytes);
    move |path: &str| first.take().map_or_else(|| rest.read(path), |bytes| Ok(bytes.to_vec()))
}

/// A resolver that gives one text, and refuses any other file for this reason.
pub(crate) fn only(text: &str, reason: &'static str) -> impl Resolver {
    starting_with(text.as_bytes(), move |_: &str| Err(io::Error::other(reason)))
}

/// Reads and decodes one file and those it refers to, within the size limits.
pub(crate) struct Files<'a> {
    resolver: &'a mut dyn Resolver,
    limit: usize,
    encoding: Option<Encoding>,
    bytes: usize,
}

impl<'a> Files<'a> {
    pub fn new(resolver: &'a mut dyn Resolver, limit: usize, encoding: Option<Encoding>) -> Self {
        Self { resolver, limit, encoding, bytes: 0 }
    }

    /// A file's text. `from` is where it is named.
    pub fn open(
        &mut self,
        path: &str,
        from: Option<Location>,
        report: &mut Report,
    ) -> Option<Arc<Source>> {
        let unreadable = |cause| {
            let message = format!("cannot read {}: {cause}", quoted(path));
            let error = Diagnostic::error("unreadable-file", message).in_file(path);
            report.push(from.into_iter().fold(error, Diagnostic::at));
        };
        let bytes = self.resolver.read(path).map_err(unreadable).ok()?;
        let text = self.text(path, &bytes, report);
        let text = text.map_err(|error| report.push(Diagnostic::from(error).in_file(path))).ok()?;
        let source = Source::new(Some(path), text);
        if source.is_blank() {
            report.push(
                Diagnostic::warning("empty-file", format!("{} is empty", quoted(path)))
                    .in_file(path),
            );
        }
        Some(source)
    }

    fn text(&mut self, path: &str, bytes: &[u8], report: &mut Report) -> Result<String, Error> {
        let each = self.limit.min(MOST_BYTES);
        let all = self.limit.max(256).saturating_mul(4);
        // Even an empty file costs something, or an endless chain of them would never be refused.
        self.bytes += bytes.len().max(256);
        let message = if bytes.len() > each {
            format!("{} is over the file limit of {each} bytes", quoted(path))
        } else if self.bytes > all {
            format!("with {}, the files exceed {all} bytes in all", quoted(path))
        } else {
            return decode_file(path, bytes, self.encoding, report);
        };
        Err(Error::new("file-too-large", message))
    }
}

/// The path of `relative` seen from the file `from`, spelt one way so that it can be compared.
pub(crate) fn beside(from: &str, relative: &str) -> String {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    let is_absolute = relative.starts_with(SEPARATORS) || relative.get(1..2) == Some(":");
    let folder = from.rfind(SEPARATORS).filter(|_| !is_absolute).map_or("", |end| &from[..=end]);
    let joined = format!("{folder}{relative}");
    let mut parts: Vec<&str> = Vec::new();
    for part in joined.split(SEPARATORS) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let root = joined.len() - joined.trim_start_matches(SEPARATORS).len();
    format!("{}{}", &joined[..root], parts.join("/"))
}

/// Whether a path ends in this lower-case extension, in any case.
pub(crate) fn has_extension(path: &str, extension: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, found)| found.eq_ignore_ascii_case(extension))
}

/// Whether a path is named as Markdown.
pub(crate) fn is_markdown(path: &str) -> bool {
    has_extension(path, "md") || has_extension(path, "markdown")
}

/// Whether a path is named as a spreadsheet's text.
pub(crate) fn is_sheet(path: &str) -> bool {
    has_extension(path, "csv") || has_extension(path, "tsv")
}

#[cfg(test)]
mod tests {
    use super::beside;

    #[test]
    fn paths_are_relative_to_the_importing_file() {
        assert_eq!(beside("a.roll", "./lib/b.roll"), "lib/b.roll");
        assert_eq!(beside("lib/b.roll", "../a.roll"), "a.roll");
        assert_eq!(beside("../x/a.roll", r"..\..\b.roll"), "../../b.roll");
        assert_eq!(beside("/games/a.roll", "b.roll"), "/games/b.roll");
        assert_eq!(beside("games/a.roll", "/b.roll"), "/b.roll");
    }
}
