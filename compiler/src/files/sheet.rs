//! The cells of a sheet as a spreadsheet saves it, each with its place in the file.

use std::ops::Range;
use std::sync::Arc;

use crate::diagnostic::Diagnostic;
use crate::source::Source;

pub(crate) const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// As many as a spreadsheet can have.
const MOST_COLUMNS: usize = 1 << 14;

#[derive(Clone)]
pub(crate) struct Cell {
    /// Without quotes or the spaces around it.
    pub text: String,
    pub range: Range<usize>,
}

pub(crate) struct Record {
    /// As a spreadsheet numbers it: blank rows count, and a cell of several lines is in one.
    #[cfg_attr(not(feature = "rules"), expect(dead_code))]
    pub number: usize,
    pub cells: Vec<Cell>,
}

pub(crate) struct Records<'a> {
    source: &'a Arc<Source>,
    text: &'a str,
    /// Where the reader's offsets start.
    base: usize,
    pub separator: u8,
    reader: csv::Reader<&'a [u8]>,
    lines_within_cells: usize,
}

impl<'a> Records<'a> {
    /// `text` is the source's, or a copy with the same offsets.
    pub fn new(source: &'a Arc<Source>, text: &'a str, separator: u8) -> Self {
        let (base, _) = source.body();
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(separator);
        let reader = builder.from_reader(&text.as_bytes()[base..]);
        Self { source, text, base, separator, reader, lines_within_cells: 0 }
    }

    /// Where the cell that starts here ends, which the reader does not say. `None` if its quote
    /// never closes, which the reader lets swallow the rest of the sheet.
    fn end_of_cell(&self, start: usize) -> Option<usize> {
        let bytes = self.text.as_bytes();
        let mut at = start;
        while bytes.get(at) == Some(&b'"') {
            at += 2 + bytes[at + 1..].iter().position(|&byte| byte == b'"')?;
        }
        let ends = |byte: &u8| [self.separator, b'\r', b'\n'].contains(byte);
        let end = bytes[at..].iter().position(ends).map_or(bytes.len(), |length| at + length);
        // A stray quote pairs up with the next cell that is quoted, however many rows below.
        let swallows_rows = end > at && bytes[start..at].iter().any(|byte| b"\r\n".contains(byte));
        (!swallows_rows).then_some(end)
    }
}

impl Iterator for Records<'_> {
    type Item = Result<Record, Diagnostic>;

    fn next(&mut self) -> Option<Self::Item> {
        let (source, mut read) = (self.source, csv::ByteRecord::new());
        let after_last = self.base + self.reader.position().byte() as usize;
        // Reading from memory, with records of any length, has no way to fail.
        self.reader.read_byte_record(&mut read).ok().filter(|&found| found)?;
        let rest = source.text.get(after_last..)?.trim_start_matches(['\r', '\n']);
        let mut start = source.text.len() - rest.len();
        let number = source.line_of(start).saturating_sub(self.lines_within_cells);
        if read.len() > MOST_COLUMNS {
            let message = format!("row {number} has more than {MOST_COLUMNS} columns");
            let error = Diagnostic::error("program-too-large", message);
            return Some(Err(error.at(source.at(start..start))));
        }
        let mut cells = Vec::new();
        for field in &read {
            let Some(end) = self.end_of_cell(start) else {
                let message =
                    format!("row {number}, column {}: a quote is not closed", cells.len() + 1);
                let error = Diagnostic::error("syntax", message).at(source.at(start..start + 1));
                let help = "close it, and double any quote inside the cell";
                return Some(Err(error.with_help(help)));
            };
            self.lines_within_cells += source.line_of(end) - source.line_of(start);
            let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}');
            let text = String::from_utf8_lossy(field).trim_matches(is_padding).to_owned();
            cells.push(Cell { text, range: start..end });
            start = (end + 1).min(source.text.len());
        }
        Some(Ok(Record { number, cells }))
    }
}
