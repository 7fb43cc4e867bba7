//! Effect sheets: rows of typed cells, each with one trigger, one condition and one operation.

mod cell;
mod header;

use std::collections::BTreeMap;
use std::sync::Arc;

use rollvm::internal::{did_you_mean, quoted};
use rollvm::rules::internal::{Number, Scalar, Type, Value, likeness};

use super::checked::Checked;
use super::names::{Table, missing_parameter, suggestion};
use super::reserved::{FIXED, Fixed, fixed, folded};
use super::schema::{ALWAYS, Schema, Variant};
use crate::diagnostic::{Diagnostic, Report};
use crate::emit::Map;
use crate::files::sheet::{Cell, Record};
use crate::files::{Files, beside};
use crate::source::{Location, Source};

/// The cells that a variant can read, by the names of its parameters and of the shared columns.
pub(super) type Cells<'a> = Map<&'a str, Value>;

/// A row's use of a condition or an operation.
pub(super) struct Use<'a> {
    pub variant: usize,
    pub cells: Cells<'a>,
}

pub(super) struct Row<'a> {
    pub owner: String,
    pub order: Number,
    pub trigger: usize,
    pub chance: Option<(Number, Number)>,
    pub first_only: bool,
    pub scope: usize,
    pub scope_count: Option<Number>,
    pub condition: Use<'a>,
    pub operation: Use<'a>,
    /// Its `order` cell, or else its owner's.
    pub location: Location,
    number: usize,
    /// Its sheet's path, as the rules give it.
    sheet: &'a str,
}

/// Columns for the designers' own use, beside any whose heading starts with `#` or `_`.
const REMARKS: [&str; 5] = ["note", "comment", "remark", "memo", "description"];

/// What a row about the columns starts with, after a colon. In a column of its own, any word will do.
const MARKERS: [&str; 5] = ["type", "desc", "field", "target", "variant"];

/// Rows take far more memory than the bytes that spell them.
const MOST_ROWS: usize = 100_000;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Column<'a> {
    Fixed(Fixed),
    /// Of the condition or of the operation, with its name as it is headed.
    Param(Fixed, String),
    Shared(&'a str),
    Remark,
    Unknown,
}

/// The rows of every sheet, each owner's by their `order`.
pub(super) fn read_all<'a>(
    path: &str,
    schema: &Schema<'a>,
    files: &mut Files<'_>,
    report: &mut Report,
) -> Vec<Row<'a>> {
    let mut rows = Vec::new();
    report.each(schema.root.items_of("sheets"), |name, report| {
        let Some(source) = files.open(&beside(path, name.str()?), Some(name.location()), report)
        else {
            return Ok(());
        };
        let (header, records) = header::open(&source)?;
        let sheet = Sheet::new(schema, &source, header, records.separator.into())?;
        report.each(records, |record, report| match rows.len() {
            0..=MOST_ROWS => {
                let record = record?;
                sheet.warn_of_swallowed_rows(&record, report);
                sheet.row(&record, name.str()?).map(|row| rows.extend(row))
            }
            _ => Ok(()),
        });
        if rows.len() > MOST_ROWS {
            let message =
                format!("with {}, the sheets have more than {MOST_ROWS} rows", name.quote());
            return Err(name.error("program-too-large", message));
        }
        Ok(())
    });
    warn_of_similar_owners(&rows, report);
    part_namesakes(&mut rows);
    rows.sort_by(|a, b| (&a.owner, a.order).cmp(&(&b.owner, b.order)));
    report.each(rows.windows(2), |pair, _| {
        let [first, second] = [&pair[0], &pair[1]];
        if (&first.owner, first.order) != (&second.owner, second.order) {
            return Ok(());
        }
        let (owner, order, number) = (quoted(&second.owner), second.order, second.number);
        let message =
            format!("row {number}, column `order`: {owner} already has a row of order `{order}`");
        Err(Diagnostic::error("duplicate-row", message)
            .at(second.location.clone())
            .related(first.location.clone(), "the first is here")
            .with_help("number each owner's rows 0, 1, 2 and so on"))
    });
    rows
}

/// How many rows use each operation, by its place among them.
pub(super) fn operation_uses(schema: &Schema<'_>, rows: &[Row<'_>]) -> Vec<u32> {
    let mut uses = vec![0; schema.operations.entries.len()];
    rows.iter().for_each(|row| uses[row.operation.variant] += 1);
    uses
}

/// Puts its sheet before each owner's name that several sheets use, if their rows' orders clash. If those
/// do not, the rows are all one owner's.
fn part_namesakes(rows: &mut [Row<'_>]) {
    let mut sheets = BTreeMap::new();
    let clashes = |row: &&Row<'_>| {
        *sheets.entry((row.owner.clone(), row.order)).or_insert(row.sheet.to_owned()) != row.sheet
    };
    let namesakes: Map<String, ()> =
        rows.iter().filter(clashes).map(|row| (row.owner.clone(), ())).collect();
    for row in rows.iter_mut().filter(|row| namesakes.contains_key(&row.owner)) {
        let stem = row.sheet.rsplit_once('.').map_or(row.sheet, |(stem, _)| stem);
        row.owner = format!("{stem}/{}", row.owner);
    }
}

fn warn_of_similar_owners(rows: &[Row<'_>], report: &mut Report) {
    let mut spellings = Map::default();
    for Row { owner, number, location, .. } in rows {
        let first = *spellings.entry(likeness(owner)).or_insert(owner);
        if first != owner {
            report.warn(|| {
                let (owner, first) = (quoted(owner), quoted(first));
                let message = format!(
                    "row {number}, column `owner`: {owner} is not the same owner as {first}"
                );
                Diagnostic::warning("similar-owner", message)
                    .at(location.clone())
                    .with_help("if it should be, spell them alike")
            });
        }
    }
}

struct Sheet<'a, 's> {
    schema: &'s Schema<'a>,
    source: &'s Arc<Source>,
    header: Record,
    separator: char,
    columns: Vec<Column<'a>>,
    /// The place of each fixed column.
    places: Map<Fixed, usize>,
}

impl<'a, 's> Sheet<'a, 's> {
    fn new(
        schema: &'s Schema<'a>,
        source: &'s Arc<Source>,
        header: Record,
        separator: char,
    ) -> Checked<Self> {
        let shared: Map<String, &str> =
            schema.shared.names().map(|name| (folded(name), name)).collect();
        let column = |cell: &Cell| {
            let (heading, side) = (folded(&cell.text), cell.text.split_once('.'));
            if let Some(fixed) = fixed(&heading) {
                Column::Fixed(fixed)
            } else if let Some(name) = shared.get(&heading) {
                Column::Shared(name)
            } else if let Some((side @ (Fixed::Condition | Fixed::Operation), name)) =
                side.and_then(|(side, name)| Some((fixed(side)?, name)))
            {
                Column::Param(side, name.trim().to_owned())
            } else if heading.starts_with(['#', '_'])
                || REMARKS.contains(&heading.trim_end_matches('s'))
            {
                Column::Remark
            } else {
                Column::Unknown
            }
        };
        let columns: Vec<_> = header.cells.iter().map(column).collect();
        let mut sheet = Self { schema, source, header, separator, columns, places: Map::default() };
        let mut seen = Map::default();
        for (place, column) in sheet.columns.iter().enumerate() {
            if !matches!(column, Column::Remark | Column::Unknown)
                && seen.insert(column, ()).is_some()
            {
                let error =
                    Diagnostic::error("duplicate-column", "the header has this column twice");
                let help =
                    "a row has one of each; for two conditions, declare a variant that tests both";
                return Err(sheet.blame(&sheet.header, place, error.with_help(help)));
            }
            if let Column::Fixed(fixed) = column {
                sheet.places.insert(*fixed, place);
            }
        }
        Ok(sheet)
    }

    fn location(&self, record: &Record, place: usize) -> Location {
        let cell = record.cells.get(place).or(record.cells.last());
        self.source.at(cell.map(|cell| cell.range.clone()).unwrap_or_default())
    }

    /// Puts the row and the column in an error.
    fn blame(&self, record: &Record, place: usize, error: Diagnostic) -> Diagnostic {
        let heading =
            self.header.cells.get(place).map(|cell| &cell.text).filter(|it| !it.is_empty());
        let column = heading.map_or((place + 1).to_string(), |heading| quoted(heading));
        at_cell(record, &column, error).at(self.location(record, place))
    }

    /// The place and text of a fixed column's cell, unless it is absent.
    fn cell<'r>(&self, record: &'r Record, column: Fixed) -> Option<(usize, &'r str)> {
        let place = *self.places.get(&column)?;
        let text = &record.cells.get(place)?.text;
        (!cell::is_absent(text)).then_some((place, text))
    }

    fn missing(
        &self,
        record: &Record,
        column: Fixed,
        code: &'static str,
        help: &str,
    ) -> Diagnostic {
        let name = FIXED.iter().find(|&&(_, it)| it == column).map_or("", |(name, _)| name);
        let message = format!("the row has no {}", quoted(name.trim_end_matches(".$type")));
        let place = self.places.get(&column).copied().unwrap_or(0);
        at_cell(record, &quoted(name), Diagnostic::error(code, message).with_help(help))
            .at(self.location(record, place))
    }

    fn typed(&self, record: &Record, place: usize, kind: Type) -> Checked<Value> {
        let (text, heading) = (&record.cells[place].text, &self.header.cells[place].text);
        // Where a comma is the decimal mark, spreadsheets separate cells with semicolons.
        let column = cell::Column { name: heading, has_decimal_comma: self.separator == ';' };
        cell::literal(text, column, kind, &self.schema.types)
            .map_err(|it| self.blame(record, place, it))
    }

    /// A fixed column's whole number, which must lie in a range.
    fn whole(&self, record: &Record, column: Fixed, least: i64) -> Checked<Option<Number>> {
        let Some((place, text)) = self.cell(record, column) else { return Ok(None) };
        let number =
            self.typed(record, place, Type::of(Scalar::Int))?.number()?.unwrap_or_default();
        let most = i64::from(u32::MAX);
        if number.whole().is_some_and(|whole| (least..=most).contains(&whole)) {
            return Ok(Some(number));
        }
        let error = Diagnostic::error("out-of-range", format!("{} is out of range", quoted(text)));
        let help = format!("write a number from {least} to {most}");
        Err(self.blame(record, place, error.with_help(help)))
    }

    /// The declaration that a fixed column names.
    fn named<T>(
        &self,
        record: &Record,
        column: Fixed,
        table: &Table<'a, T>,
    ) -> Checked<Option<usize>> {
        let Some((place, text)) = self.cell(record, column) else { return Ok(None) };
        let found = table.find(text, || self.location(record, place)).map_err(|unknown| {
            let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
            if words.filter(|word| table.place(word).is_some()).count() < 2 {
                return unknown;
            }
            let message = format!("{} is more than one {}", quoted(text), table.what);
            match column {
                Fixed::Condition => Diagnostic::error("several-conditions", message)
                    .with_help("declare a new condition that tests both"),
                _ => Diagnostic::error(unknown.code(), message)
                    .with_help("give each a row of its own"),
            }
        });
        found.map(Some).map_err(|error| self.blame(record, place, error))
    }

    /// Two stray quotes make one cell of all that lies between them, which is valid CSV.
    fn warn_of_swallowed_rows(&self, record: &Record, report: &mut Report) {
        let has_lines =
            |cell: &Cell| self.source.text[cell.range.clone()].trim_end().contains(['\r', '\n']);
        let Some(place) = record.cells.iter().position(has_lines) else { return };
        let (start, end) =
            (record.cells[0].range.start, record.cells[record.cells.len() - 1].range.end);
        let is_row = |line: &&str| {
            let mut cells = line.split(self.separator).map(|cell| cell.trim_matches([' ', '"']));
            let is_full = cells.clone().count() >= self.columns.len();
            let trigger = self.places.get(&Fixed::Trigger).and_then(|&place| cells.nth(place));
            is_full || trigger.is_some_and(|trigger| self.schema.triggers.place(trigger).is_some())
        };
        let rows = self.source.text[start..end].split(['\r', '\n']).filter(is_row).count();
        if rows > 1 {
            report.warn(|| {
                let message =
                    format!("a quote here runs on through {rows} rows, which are read as one");
                let help = "put quotes around the whole of each cell that has one, and double it";
                self.blame(
                    record,
                    place,
                    Diagnostic::warning("stray-quote", message).with_help(help),
                )
            });
        }
    }

    /// Reads a record, unless it is blank, a comment, a marker's row or the header again.
    fn row(&self, record: &Record, sheet: &'a str) -> Checked<Option<Row<'a>>> {
        let filled =
            || record.cells.iter().enumerate().filter(|(_, it)| !cell::is_absent(&it.text));
        let is_remark = |place: usize| self.columns.get(place) == Some(&Column::Remark);
        let is_heading = |(place, cell): (usize, &Cell)| {
            self.header.cells.get(place).is_some_and(|heading| heading.text == cell.text)
        };
        let is_comment = record.cells[0].text.starts_with('#') && filled().count() == 1;
        let marker = record.cells[0].text.strip_prefix(':').map(folded);
        let is_marked =
            marker.is_some_and(|it| self.columns[0] == Column::Unknown || MARKERS.contains(&&*it));
        if is_comment
            || is_marked
            || filled().all(|(place, _)| is_remark(place))
            || filled().all(is_heading)
        {
            return Ok(None);
        }
        let schema = self.schema;
        let lacks = |column, help| self.missing(record, column, "missing-cell", help);
        let no_owner = || lacks(Fixed::Owner, "name the owner on each of its rows");
        let (place, owner) = self.cell(record, Fixed::Owner).ok_or_else(no_owner)?;
        let trigger = self.named(record, Fixed::Trigger, &schema.triggers)?;
        let trigger = trigger.ok_or_else(|| lacks(Fixed::Trigger, "name one"))?;
        let condition =
            self.named(record, Fixed::Condition, &schema.conditions)?.ok_or_else(|| {
                let help = format!("write `{ALWAYS}` for a row that needs none");
                self.missing(record, Fixed::Condition, "missing-condition", &help)
            })?;
        let operation = self.named(record, Fixed::Operation, &schema.operations)?;
        let operation = operation.ok_or_else(|| lacks(Fixed::Operation, "name one"))?;

        let mut row = Row {
            owner: owner.to_owned(),
            order: self.whole(record, Fixed::Order, i32::MIN.into())?.unwrap_or_default(),
            trigger,
            chance: self.chance(record)?,
            first_only: match self.cell(record, Fixed::FirstOnly) {
                Some((place, _)) => self.typed(record, place, Type::of(Scalar::Bool))?.is_true(),
                None => false,
            },
            scope: self.named(record, Fixed::Scope, &schema.scopes)?.unwrap_or(0),
            scope_count: self.whole(record, Fixed::ScopeCount, 0)?,
            condition: Use { variant: condition, cells: Cells::default() },
            operation: Use { variant: operation, cells: Cells::default() },
            location: self
                .location(record, self.places.get(&Fixed::Order).copied().unwrap_or(place)),
            number: record.number,
            sheet,
        };
        filled().try_for_each(|(place, _)| self.fill(&mut row, record, place))?;
        self.require(record, Fixed::Condition, &schema.conditions, &row.condition)?;
        self.require(record, Fixed::Operation, &schema.operations, &row.operation)?;
        Ok(Some(row))
    }

    fn chance(&self, record: &Record) -> Checked<Option<(Number, Number)>> {
        let help = "fill in both `chance_num` and `chance_den`, or neither";
        let top = self.whole(record, Fixed::ChanceNum, 0)?;
        let lacking = match (top, self.whole(record, Fixed::ChanceDen, 1)?) {
            (Some(_), None) => Fixed::ChanceDen,
            (None, Some(_)) => Fixed::ChanceNum,
            (top, bottom) => return Ok(top.zip(bottom)),
        };
        Err(self.missing(record, lacking, "incomplete-chance", help))
    }

    /// Gives a cell that is in no fixed column to the variants that read it.
    fn fill(&self, row: &mut Row<'a>, record: &Record, place: usize) -> Checked<()> {
        let (schema, text) = (self.schema, quoted(&record.cells[place].text));
        let (side, heading) = match self.columns.get(place).unwrap_or(&Column::Unknown) {
            Column::Fixed(_) | Column::Remark => return Ok(()),
            Column::Param(side, heading) => (*side, heading),
            Column::Shared(name) => {
                let kind = schema.shared.get(name).map(|param| param.kind).unwrap_or_default();
                let value = self.typed(record, place, kind)?;
                for used in [&mut row.condition, &mut row.operation] {
                    used.cells.entry(name).or_insert_with(|| value.clone());
                }
                return Ok(());
            }
            Column::Unknown => {
                let known = FIXED.iter().map(|&(name, _)| name).chain(schema.shared.names());
                let help = match self.header.cells.get(place).filter(|it| !it.text.is_empty()) {
                    Some(heading) => did_you_mean(&heading.text, known).unwrap_or_else(|| {
                        "declare it under `shared`, or start its heading with `#` if it is a note".into()
                    }),
                    None => "quote any cell that holds the sheet's separator".to_owned(),
                };
                let error =
                    Diagnostic::error("unknown-column", format!("{text} is in no known column"));
                return Err(self.blame(record, place, error.with_help(help)));
            }
        };
        let (table, used) = match side {
            Fixed::Condition => (&schema.conditions, &mut row.condition),
            _ => (&schema.operations, &mut row.operation),
        };
        let (variant, Variant { params, .. }) = &table.entries[used.variant];
        let loosely = || {
            params.names().position(|name| name.eq_ignore_ascii_case(&heading.replace(' ', "_")))
        };
        let Some((name, param)) =
            params.place(heading).or_else(loosely).map(|at| &params.entries[at])
        else {
            let message =
                format!("{} has no parameter {} to take {text}", quoted(variant), quoted(heading));
            let help = match params.entries.is_empty() {
                true => "leave the cell blank".to_owned(),
                false => suggestion(heading, params.names()),
            };
            let error = Diagnostic::error("stray-parameter", message).with_help(help);
            return Err(self.blame(record, place, error));
        };
        let earlier = used.cells.insert(name, self.typed(record, place, param.kind)?);
        if earlier.is_some() && schema.shared.get(name).is_none() {
            let message = format!("an earlier column also gives {} a value", quoted(name));
            return Err(self.blame(record, place, Diagnostic::error("duplicate-column", message)));
        }
        Ok(())
    }

    /// Checks that a variant has each parameter that it cannot do without.
    fn require(
        &self,
        record: &Record,
        side: Fixed,
        table: &Table<'a, Variant<'a>>,
        used: &Use<'a>,
    ) -> Checked<()> {
        let (variant, Variant { params, .. }) = &table.entries[used.variant];
        let mut required = params.entries.iter().filter(|(_, param)| !param.is_optional);
        let Some((name, _)) = required.find(|(name, _)| !used.cells.contains_key(name)) else {
            return Ok(());
        };
        let column = match self.schema.shared.get(name) {
            Some(_) => quoted(name),
            None => quoted(&format!("{}.{name}", table.what)),
        };
        let wanted = [Column::Shared(name), Column::Param(side, (*name).to_owned())];
        let place = self.columns.iter().position(|column| wanted.contains(column));
        let help = format!("give it a value in the column {column}");
        let error = at_cell(record, &column, missing_parameter(variant, name).with_help(help));
        Err(error.at(self.location(record, place.unwrap_or(self.places[&side]))))
    }
}

fn at_cell(record: &Record, column: &str, mut error: Diagnostic) -> Diagnostic {
    error.0.message = format!("row {}, column {column}: {}", record.number, error.message());
    error
}
