//! Source files and places in them. Offsets are bytes into the text once it is decoded to UTF-8.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rollvm::Limits;

/// The most bytes in any text, whatever the limits. Decoding or folding may triple it, and its offsets
/// must fit in 32 bits.
pub(crate) const MOST_BYTES: usize = u32::MAX as usize / 4;

/// How deep brackets or blocks may nest. Parsers recurse into them, so the default cannot be raised.
pub(crate) fn deepest(limits: &Limits) -> usize {
    limits.nesting.min(Limits::default().nesting)
}

/// The ASCII character that a full-width digit, letter or sign stands for.
pub(crate) fn narrowed(c: char) -> Option<char> {
    ('！'..='～').contains(&c).then(|| char::from((c as u32 - '！' as u32) as u8 + b'!'))
}

/// A run of bytes in some text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// [`MOST_BYTES`] keeps every offset below 2^32.
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// From the start of this span to the end of a later one.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end.max(self.start) }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A file, or a formula that has none.
#[derive(Debug)]
pub(crate) struct Source {
    pub name: Option<String>,
    pub text: String,
    line_starts: OnceLock<Vec<u32>>,
}

impl Source {
    pub fn new(name: Option<&str>, text: String) -> Arc<Self> {
        Arc::new(Self { name: name.map(str::to_owned), text, line_starts: OnceLock::new() })
    }

    /// The text after any byte order mark, with its offset.
    #[cfg(any(feature = "json", feature = "scripts", feature = "rules"))]
    pub fn body(&self) -> (usize, &str) {
        let body = self.text.trim_start_matches('\u{feff}');
        (self.text.len() - body.len(), body)
    }

    /// Where a slice of its text lies.
    #[cfg(feature = "json")]
    pub fn range_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.text.as_ptr().addr();
        start..start + part.len()
    }

    pub fn is_blank(&self) -> bool {
        self.text.trim_start_matches('\u{feff}').trim_start().is_empty()
    }

    /// Where each line starts. A line ends at LF, CRLF or CR.
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends_line = |&at: &usize| {
                bytes[at] == b'\n' || bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n')
            };
            let starts = (0..bytes.len()).filter(ends_line).map(|at| at as u32 + 1);
            std::iter::once(0).chain(starts).collect()
        })
    }

    /// The line that holds an offset, from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start as usize <= offset)
    }

    /// A line without its ending, or the end of the text if there is no such line.
    pub fn line(&self, number: usize) -> Range<usize> {
        let start_of = |line: usize| {
            self.line_starts().get(line).map_or(self.text.len(), |&start| start as usize)
        };
        let start = start_of(number.saturating_sub(1));
        start..start + self.text[start..start_of(number)].trim_end_matches(['\r', '\n']).len()
    }

    /// A place in this source, moved if need be to lie on its characters.
    pub fn at(self: &Arc<Self>, range: Range<usize>) -> Location {
        let start = self.text.floor_char_boundary(range.start);
        let end = self.text.ceil_char_boundary(range.end.max(start).min(self.text.len()));
        Location { source: Arc::clone(self), range: start..end }
    }
}

/// A run of whole characters in a source.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub source: Arc<Source>,
    pub range: Range<usize>,
}

impl Location {
    /// Whether another place starts within this one, or at its end.
    pub fn contains(&self, other: &Self) -> bool {
        let (ours, theirs) = (&self.source, &other.source);
        // A formula without a file gets a new source for each diagnostic.
        ours.name == theirs.name && (self.range.start..=self.range.end).contains(&other.range.start)
    }
}
