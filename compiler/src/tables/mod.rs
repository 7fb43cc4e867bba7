//! The random tables that people keep in Markdown, spreadsheets and Foundry, read into one shape.
//!
//! Real tables are untidy, so almost nothing here is an error: what cannot be used is a warning on its
//! table. This module knows no formulas. It only finds the text that is meant as dice.

mod foundry;
mod grid;
mod markdown;
mod marks;
mod numbers;
mod overlaps;
mod sheet;
mod weights;

use std::ops::Range;
use std::sync::Arc;

use rollvm::internal::quoted;

pub(crate) use self::markdown::read as read_markdown;
pub(crate) use self::marks::{Link, Piece};
pub(crate) use self::numbers::{Numbers, sides_of};
use crate::diagnostic::{Diagnostic, Report};
pub(crate) use crate::files::sheet::Cell;
use crate::files::{has_extension, is_markdown, is_sheet};
use crate::source::{Location, Source};

/// The most bytes in a name that is copied for each of many tables or cells.
const LONGEST_SHARED_NAME: usize = 256;

/// The most rows and tables in a file. Each takes hundreds of bytes once it is read, and may be written in a few.
const MOST_ROWS: usize = 200_000;
const MOST_TABLES: usize = 20_000;

/// Refuses the row or table at this place, which is one more than the most.
fn too_many(what: &str, most: usize, source: &Arc<Source>, at: Range<usize>) -> Diagnostic {
    let message = format!("the file has more than the limit of {most} {what}");
    Diagnostic::error("program-too-large", message).at(source.at(at))
}

/// What a file holds.
#[derive(Default)]
pub(crate) struct Contents {
    pub tables: Vec<Table>,
    /// The names and formulas in a sheet of definitions.
    pub definitions: Vec<(String, Cell)>,
    /// The names of what only looks like a table, each with the warning for whoever tries to roll it.
    pub passed_over: Vec<(String, Diagnostic)>,
}

pub(crate) struct Table {
    pub name: Cell,
    /// The links that lead to it.
    pub links: Vec<Link>,
    /// The formula that chooses a row.
    pub die: Cell,
    /// The weight of each face of the die, if they are uneven.
    pub weights: Vec<u64>,
    /// In ascending order. No two share a number.
    pub rows: Vec<Row>,
    /// The warnings for whoever rolls it.
    pub notes: Report,
}

#[derive(Clone)]
pub(crate) struct Row {
    pub numbers: Numbers,
    /// Where its numbers are written, or else its text.
    pub range: Range<usize>,
    /// Each with the cell that it is in.
    pub pieces: Vec<(Piece, Range<usize>)>,
}

type Reader = fn(&Arc<Source>, &mut Report) -> Contents;

/// The reader of a file, if it is a kind that holds tables.
pub(crate) fn reader_for(source: &Source) -> Option<Reader> {
    let path = source.name.as_deref().unwrap_or_default();
    match () {
        _ if is_markdown(path) => Some(markdown::read),
        _ if is_sheet(path) => Some(sheet::read),
        _ if has_extension(path, "json") && foundry::is_table(source) => Some(foundry::read),
        _ => None,
    }
}

/// A file's name, without its folder or extension.
pub(crate) fn stem(source: &Source) -> &str {
    let name = source.name.as_deref().and_then(|path| path.rsplit(['/', '\\']).next());
    name.and_then(|name| name.rsplit_once('.')).map_or("", |(stem, _)| stem)
}

/// A table as it is being read.
struct Draft<'a> {
    source: &'a Arc<Source>,
    /// In the order written.
    rows: Vec<Row>,
    weights: Vec<u64>,
    notes: Report,
}

impl<'a> Draft<'a> {
    fn new(source: &'a Arc<Source>) -> Self {
        Self { source, rows: Vec::new(), weights: Vec::new(), notes: Report::default() }
    }

    fn warn(&mut self, code: &'static str, range: &Range<usize>, message: &str, help: &str) {
        let at = || self.source.at(range.clone());
        self.notes.warn(|| Diagnostic::warning(code, message).at(at()).with_help(help));
    }

    /// The table, unless it cannot be rolled. The file's report then says why.
    fn finish(mut self, name: Cell, die: Option<Cell>, report: &mut Report) -> Option<Table> {
        let found = match numbers::die_over(self.rows.iter().map(|row| row.numbers)) {
            None => Err("has no rows"),
            Some(text) => {
                let die = die.unwrap_or(Cell { text, range: name.range.clone() });
                self.read_zero_as_top(&die.text);
                self.without_overlaps()
                    .map(|rows| (die, rows))
                    .ok_or("has too many rows that overlap")
            }
        };
        match found {
            Ok((die, rows)) => {
                let Self { weights, notes, .. } = self;
                Some(Table { name, links: Vec::new(), die, weights, rows, notes })
            }
            Err(problem) => {
                report.warn(|| skipped(self.source, &name, &name.range, problem));
                self.notes.into_all().take(1).for_each(|cause| report.push(cause));
                None
            }
        }
    }

    /// The highest face of a d10 or a d100 is printed as zeros, and tables follow suit.
    fn read_zero_as_top(&mut self, die: &str) {
        let has = |row: &Row, number| (row.numbers.low..=row.numbers.high).contains(&number);
        let top = sides_of(die).filter(|&top| {
            matches!(top, 10 | 100 | 1000 | 10_000) && !self.rows.iter().any(|row| has(row, top))
        });
        let Some((top, at)) = top.zip(self.rows.iter().position(|row| row.numbers.low == 0)) else {
            return;
        };
        self.rows.push(Row { numbers: Numbers::only(top), ..self.rows[at].clone() });
        if self.rows[at].numbers.high == 0 {
            self.rows.remove(at);
        }
    }
}

/// Why a name rolls nothing, though the text at this place looks like its table.
fn passed_over(name: &str, at: Location, why: &str, help: &str) -> (String, Diagnostic) {
    let message = format!("{} is not rolled, since {why}", quoted(name));
    (name.to_owned(), Diagnostic::warning("bad-table", message).at(at).with_help(help))
}

/// The warning for a table that cannot be rolled.
pub(crate) fn skipped(
    source: &Arc<Source>,
    name: &Cell,
    at: &Range<usize>,
    problem: &str,
) -> Diagnostic {
    let name = quoted(&name.text);
    Diagnostic::warning("bad-table", format!("the table {name} {problem}, so it is skipped"))
        .at(source.at(at.clone()))
}
