//! A sheet as a spreadsheet saves it: any of three separators, and anything above the header.

use std::ops::Range;
use std::sync::Arc;

use rollvm::internal::quoted;

use crate::diagnostic::Diagnostic;
use crate::rules::checked::Checked;
use crate::rules::reserved::folded;
use crate::source::Source;

const SEPARATORS: [u8; 3] = [b',', b';', b'\t'];
/// As many as a spreadsheet can have.
const MOST_COLUMNS: usize = 1 << 14;

pub(super) struct Cell {
    /// Without quotes or the spaces around it.
    pub text: String,
    pub range: Range<usize>,
}

pub(super) struct Record {
    /// As a spreadsheet numbers it: blank rows count, and a cell of several lines is in one.
    pub number: usize,
    pub cells: Vec<Cell>,
}

pub(super) struct Records<'a> {
    source: &'a Arc<Source>,
    /// Where the reader's offsets start.
    base: usize,
    pub separator: u8,
    reader: csv::Reader<&'a [u8]>,
    lines_within_cells: usize,
}

/// The header and the records after it. The header is the first record to name two of `owner`,
/// `order` and `trigger`, whichever separator that takes.
pub(super) fn open(source: &Arc<Source>) -> Checked<(Record, Records<'_>)> {
    let is_header = |record: &Record| {
        let has = |wanted: &str| record.cells.iter().any(|cell| folded(&cell.text) == wanted);
        ["owner", "order", "trigger"].into_iter().filter(|&name| has(name)).count() >= 2
    };
    let with = |separator| {
        let mut records = Records::new(source, separator);
        let header = records.by_ref().map_while(Result::ok).find(is_header)?;
        Some((header, records))
    };
    let found = SEPARATORS.into_iter().filter_map(with).min_by_key(|(header, _)| header.number);
    found.ok_or_else(|| {
        let name = source.name.as_deref().unwrap_or_default();
        let is = if source.is_blank() { "is empty, so it " } else { "" };
        let message =
            format!("{} {is}has no header with the columns `owner` and `trigger`", quoted(name));
        Diagnostic::error("no-header", message)
            .at(source.at(source.line(1)))
            .with_help("name the columns in one row, separated by commas, semicolons or tabs")
    })
}

impl<'a> Records<'a> {
    fn new(source: &'a Arc<Source>, separator: u8) -> Self {
        let (base, body) = source.body();
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(separator);
        let reader = builder.from_reader(body.as_bytes());
        Self { source, base, separator, reader, lines_within_cells: 0 }
    }

    /// Where the cell that starts here ends, which the reader does not say. `None` if its quote
    /// never closes, which the reader lets swallow the rest of the sheet.
    fn end_of_cell(&self, start: usize) -> Option<usize> {
        let bytes = self.source.text.as_bytes();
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
    type Item = Checked<Record>;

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
