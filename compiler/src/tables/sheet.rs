//! A CSV or TSV file, which is one table or else a sheet of definitions.

use std::sync::Arc;

use super::grid::{Cells, is_among, is_blank, is_numbered};
use super::marks::one_line;
use super::weights::names_weights;
use super::{
    Cell, Contents, Draft, LONGEST_SHARED_NAME, Link, MOST_ROWS, Table, numbers, passed_over, stem,
    too_many,
};
use crate::diagnostic::{Diagnostic, Report};
use crate::files::sheet::{Records, SEPARATORS};
use crate::source::Source;

/// Stands for the separator of a file that has one column.
const NO_SEPARATOR: u8 = 0;
/// How many rows show what the separator is.
const SAMPLE: usize = 100;

const ROLLS: [&str; 6] = ["roll", "range", "die", "dice", "#", "number"];
/// Words that head a column, and are hardly ever a result.
const HEADINGS: [&str; 9] =
    ["name", "names", "result", "results", "text", "entry", "description", "outcome", "value"];
/// Words that may as well be the one as the other.
const DOUBTFUL_HEADINGS: [&str; 8] =
    ["item", "encounter", "monster", "npc", "event", "effect", "loot", "treasure"];

fn names_ranges(cell: &Cell) -> bool {
    is_among(cell, &ROLLS[..4]) || numbers::die_in(&cell.text).is_some_and(|die| die == cell.text)
}

fn is_chance(cell: &Cell) -> bool {
    numbers::weight(&cell.text).is_some() || numbers::ranges(&cell.text).is_some()
}

fn filled(row: &[Cell]) -> usize {
    row.iter().filter(|cell| !cell.text.is_empty()).count()
}

pub(super) fn read(source: &Arc<Source>, report: &mut Report) -> Contents {
    let separator = separator(source);
    let rows = match rows(source, separator, MOST_ROWS + 1) {
        (rows, None) if rows.len() > MOST_ROWS => {
            report.push(too_many("rows", MOST_ROWS, source, rows[MOST_ROWS][0].range.clone()));
            return Contents::default();
        }
        (rows, None) if !source.is_blank() => rows,
        (_, error) => {
            error.into_iter().for_each(|error| report.push(error));
            return Contents::default();
        }
    };
    let is_definitions = |row: &Cells| is_among(&row[0], &["name"]) && filled(row) > 1;
    match rows.iter().take_while(|row| !is_numbered(row)).take(SAMPLE).position(is_definitions) {
        Some(header) => {
            // Names beside their chances are a table. A weight or a range may also be a weapon's.
            let only_column = rows[header].get(1).filter(|_| filled(&rows[header]) == 2);
            let below = || rows[header + 1..].iter().map(|row| row.get(1));
            let is_table = only_column.is_some_and(|it| names_weights(it) || names_ranges(it))
                && 2 * below().flatten().filter(|cell| is_chance(cell)).count() > below().count();
            let definitions = match is_table && !is_among(&rows[header][1], &["weight", "range"]) {
                true => Vec::new(),
                false => definitions(&rows[header..], separator, source, report),
            };
            let at = source.at(rows[header][0].range.clone());
            let table = is_table.then(|| table(rows, source, report)).flatten();
            let why = "a sheet that starts with `name` holds definitions";
            let help = "to roll its rows, head the first column `Result`";
            let passed_over = vec![passed_over(stem(source), at, why, help)];
            Contents { definitions, tables: Vec::from_iter(table), passed_over }
        }
        None => {
            Contents { tables: Vec::from_iter(table(rows, source, report)), ..Contents::default() }
        }
    }
}

/// Up to so many rows that are not blank, and the fault that ended them.
fn rows(source: &Arc<Source>, separator: u8, most: usize) -> (Vec<Cells>, Option<Diagnostic>) {
    let (text, mut rows) = (quotes_before_padding(&source.text, separator), Vec::new());
    for record in Records::new(source, &text, separator) {
        let mut cells = match record {
            Ok(record) => record.cells,
            Err(error) => return (rows, Some(error)),
        };
        for cell in &mut cells {
            let written = source.text[cell.range.clone()].trim();
            if written.starts_with('"') && !written.ends_with('"') {
                // It only starts with a quotation, and no spreadsheet put those quotes there.
                cell.text = written.to_owned();
            } else if written.bytes().all(|byte| SEPARATORS.contains(&byte)) {
                cell.text.clear();
            }
        }
        rows.extend((!is_blank(&cells)).then_some(cells));
        if rows.len() >= most {
            break;
        }
    }
    let margin =
        rows.iter().filter_map(|row| row.iter().position(|cell| !cell.text.is_empty())).min();
    rows.iter_mut().for_each(|row| drop(row.drain(..margin.unwrap_or(0))));
    (rows, None)
}

/// The text with each cell's opening quote moved ahead of the spaces before it, which is the only place
/// where the reader heeds one. Every other offset stays as it was.
fn quotes_before_padding(text: &str, separator: u8) -> String {
    let (mut bytes, mut is_quoted) = (text.as_bytes().to_vec(), false);
    let mut start = Some(text.len() - text.trim_start_matches('\u{feff}').len());
    // Whether the cell started with a quote. In any other, quotes are only text.
    let mut has_quotes = false;
    for at in start.unwrap_or(0)..bytes.len() {
        match bytes[at] {
            b'"' if has_quotes || start.is_some() => {
                start.take().into_iter().for_each(|start| bytes.swap(start, at));
                (is_quoted, has_quotes) = (!is_quoted, true);
            }
            _ if is_quoted => {}
            byte if [separator, b'\r', b'\n'].contains(&byte) => {
                (start, has_quotes) = (Some(at + 1), false)
            }
            b' ' | b'\t' => has_quotes = false,
            _ => (start, has_quotes) = (None, false),
        }
    }
    String::from_utf8(bytes).expect("only ASCII has moved")
}

/// The separator that gives the most rows their numbers, or else that divides most of them. In a tie,
/// it is the one that text is less likely to hold.
fn separator(source: &Arc<Source>) -> u8 {
    let score = |separator| {
        let (rows, _) = rows(source, separator, SAMPLE);
        let count = |test: fn(&[Cell]) -> bool| rows.iter().filter(|row| test(row)).count();
        let (numbered, divided) = (count(is_numbered), count(|row| row.len() > 1));
        let has_header = rows.iter().any(|row| is_among(&row[0], &["name"]) && row.len() > 1);
        (has_header || 2 * divided > rows.len() || 2 * numbered >= rows.len().max(1))
            .then_some((has_header, numbered, divided, separator))
    };
    let scores = SEPARATORS.into_iter().filter_map(score);
    let best =
        scores.max_by_key(|&(has_header, numbered, divided, _)| (has_header, numbered, divided));
    best.map_or(NO_SEPARATOR, |(.., separator)| separator)
}

fn definitions(
    rows: &[Cells],
    separator: u8,
    source: &Arc<Source>,
    report: &mut Report,
) -> Vec<(String, Cell)> {
    let mut definitions = Vec::new();
    for row in rows[1..].iter().filter(|row| !is_among(&row[0], &["name"])) {
        for (column, cell) in
            row.iter().enumerate().skip(1).filter(|(_, cell)| !cell.text.is_empty())
        {
            let column =
                rows[0].get(column).filter(|it| !it.text.is_empty() && !row[0].text.is_empty());
            let is_short = |it: &&Cell| it.text.len().max(row[0].text.len()) <= LONGEST_SHARED_NAME;
            let Some(column) = column.filter(is_short) else {
                let message = match column {
                    Some(_) => "this cell's row or column has too long a name, so it is ignored",
                    None => "this cell's row or column has no name, so it is ignored",
                };
                report.warn(|| {
                    Diagnostic::warning("ignored-cell", message).at(source.at(cell.range.clone()))
                });
                continue;
            };
            if definitions.len() == MOST_ROWS {
                report.push(too_many("definitions", MOST_ROWS, source, cell.range.clone()));
                return Vec::new();
            }
            let mut cell = cell.clone();
            // Spreadsheets save with semicolons where the comma is the decimal mark.
            if separator == b';' && cell.text.replacen(',', ".", 1).parse::<f64>().is_ok() {
                cell.text = cell.text.replace(',', ".");
            }
            definitions.push((one_line(&format!("{}.{}", row[0].text, column.text)), cell));
        }
    }
    definitions
}

fn table(mut rows: Vec<Cells>, source: &Arc<Source>, report: &mut Report) -> Option<Table> {
    let (mut draft, note) = (Draft::new(source), stem(source));
    let is_wide = 2 * rows.iter().filter(|row| filled(row) > 1).count() >= rows.len();
    let is_title = |row: &&Cells| {
        let first = &row[0].text;
        first.starts_with('#') && first.len() > 1
            || is_wide && filled(row) == 1 && !is_numbered(row)
    };
    let titles = late_header(&rows).unwrap_or_else(|| rows.iter().take_while(is_title).count());
    let titles = Vec::from_iter(rows.drain(..titles));
    let is_weighed = lead_with_chances(&mut rows);
    let name = Cell {
        text: note.to_owned(),
        range: rows.first().map_or(0..0, |row| row[0].range.clone()),
    };
    let die_in = |row: &Cells| {
        Some(Cell { text: numbers::die_in(&row[0].text)?, range: row[0].range.clone() })
    };
    // Ranges that have become dates still show that the rows were numbered.
    let was_numbered =
        |row: &Cells| is_numbered(row) || row.len() > 1 && numbers::is_date(&row[0].text);
    let (first, mut die) = (rows.iter().position(was_numbered).unwrap_or(0), None);
    let named = rows[..first].iter().rposition(|row| die_in(row).is_some());
    let numbered = rows.iter().filter(|row| was_numbered(row)).count();
    if is_weighed {
        draft.add_weighed(&rows[0], &rows[1..]);
    } else if let [only] = &rows[..]
        && die_in(only).is_some_and(|die| die.text == only[0].text)
    {
        draft.add_numbered(only, &[]);
    } else if named.is_some() && first < 3
        || numbered > 0 && 2 * numbered >= rows.iter().filter(|row| !row[0].text.is_empty()).count()
    {
        // A row that starts with a digit has numbers that cannot be read, and is no header.
        let has_words = |row: &Cells| !row[0].text.starts_with(|c: char| c.is_ascii_digit());
        let header =
            named.or(rows[..first].iter().take_while(|row| has_words(row)).count().checked_sub(1));
        die = named.and_then(|at| die_in(&rows[at])).or_else(|| titles.iter().find_map(die_in));
        draft.add_numbered(
            header.map_or(&[], |at| &rows[at]),
            &rows[header.map_or(0, |at| at + 1)..],
        );
    } else {
        let has_header = heads_a_list(&rows, note);
        if let [first, _, ..] = &rows[..]
            && !has_header
            && (filled(first) > 1 || is_among(&first[0], &DOUBTFUL_HEADINGS))
        {
            let message = "this row may be a header, but it is rolled like the rest";
            let help = "head one of the columns `Result`";
            draft.warn("possible-header", &first[0].range, message, help);
        }
        let (header, rows) = rows.split_at(has_header.into());
        let starts_with_range = |row: &&Cells| {
            let range =
                row[0].text.split_once(char::is_whitespace).and_then(|(it, _)| numbers::ranges(it));
            range.is_some_and(|ranges| ranges[0].low < ranges[0].high)
        };
        if let Some(row) = rows.iter().find(starts_with_range) {
            let message = "these numbers are read as text, so every row is equally likely";
            draft.warn(
                "ignored-range",
                &row[0].range,
                message,
                "if they are a range, put a comma after them",
            );
        }
        draft.add_listed(header.first().map_or(&[], |it| it), rows);
    }
    let links = vec![Link::to(note, None)];
    draft.finish(name, die, report).map(|table| Table { links, ..table })
}

/// Where a header is that names a column of chances, if only a few rows of words are above it.
fn late_header(rows: &[Cells]) -> Option<usize> {
    let body = rows.iter().take(4).position(|row| row.iter().any(is_chance))?;
    let header = body.checked_sub(1).filter(|&header| filled(&rows[header]) > 1)?;
    let names_chances = |(name, below): (&Cell, &Cell)| {
        (names_weights(name) || names_ranges(name)) && is_chance(below)
    };
    rows[header].iter().zip(&rows[body]).any(names_chances).then_some(header)
}

/// Moves the column of ranges or weights to the front, if a header says which it is. Returns whether it is
/// weights.
fn lead_with_chances(rows: &mut [Cells]) -> bool {
    let Some((header, body)) = rows.split_first() else { return false };
    let mostly = |column: usize, test: fn(&str) -> bool| {
        2 * body.iter().filter(|row| row.get(column).is_some_and(|cell| test(&cell.text))).count()
            > body.len()
    };
    let is_range = |text: &str| numbers::ranges(text).is_some();
    if matches!(&header[..], [a, b, _, ..] if is_among(a, &["min", "from", "low"]) && is_among(b, &["max", "to", "high"]))
    {
        for row in rows.iter_mut().filter(|row| row.len() > 1) {
            let high = row.remove(1);
            row[0].text.extend([" - ", &high.text].into_iter().filter(|_| !high.text.is_empty()));
        }
        return false;
    }
    let ranges = header.iter().position(names_ranges).filter(|&column| mostly(column, is_range));
    let has_ranges = !names_weights(&header[0])
        && !is_among(&header[0], &["id", "#", "no", "no."])
        && mostly(0, is_range);
    let weights = header.iter().position(names_weights).filter(|_| !has_ranges);
    // Under `%`, people also write ranges.
    let weights = weights.filter(|&column| {
        body.iter().filter_map(|row| row.get(column)).all(|cell| {
            numbers::weight(&cell.text).is_some()
                || cell.text.starts_with('-')
                || !is_range(&cell.text)
        })
    });
    let Some(column) = ranges.or(weights) else { return false };
    for row in rows.iter_mut() {
        match row.get_mut(..=column) {
            Some(cells) => cells.rotate_right(1),
            None => row.insert(0, Cell { text: String::new(), range: row[0].range.clone() }),
        }
    }
    ranges.is_none()
}

/// Whether the first of some rows that have no numbers is their header.
fn heads_a_list(rows: &[Cells], note: &str) -> bool {
    let Some((first, rest)) = rows.split_first().filter(|(_, rest)| !rest.is_empty()) else {
        return false;
    };
    let is_number = |cell: &Cell| numbers::weight(&cell.text).is_some();
    let heads_numbers = |(column, cell): (usize, &Cell)| {
        !is_number(cell) && rest.iter().all(|row| row.get(column).is_some_and(is_number))
    };
    let is_file_name =
        |cell: &Cell| is_among(cell, &[note, note.strip_suffix(['s', 'S']).unwrap_or(note)]);
    first
        .iter()
        .any(|cell| is_among(cell, &HEADINGS) || is_among(cell, &ROLLS) || is_file_name(cell))
        || numbers::die_in(&first[0].text).is_some_and(|die| die == first[0].text)
        || first.iter().enumerate().any(heads_numbers)
}
