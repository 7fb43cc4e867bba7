//! The cells of a Markdown table or a spreadsheet, as rows. The first column says how likely each is.

use super::{Cell, Draft, Numbers, Row, numbers};

/// How many separate ranges one row may list. Each has a copy of its text.
const MOST_RANGES: usize = 20;

pub(super) type Cells = Vec<Cell>;

pub(super) fn is_blank(cells: &[Cell]) -> bool {
    cells.iter().all(|cell| cell.text.is_empty())
}

/// Whether a row's first cell is its numbers.
pub(super) fn is_numbered(cells: &[Cell]) -> bool {
    cells.len() > 1 && numbers::ranges(&cells[0].text).is_some()
}

pub(super) fn is_among(cell: &Cell, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(&cell.text))
}

fn is_same(a: &Cell, b: &Cell) -> bool {
    a.text.eq_ignore_ascii_case(&b.text)
}

impl Draft<'_> {
    /// Adds rows that start with their numbers. A long table may repeat its header, below or beside it.
    pub(super) fn add_numbered(&mut self, header: &[Cell], rows: &[Cells]) {
        let key = header.first().filter(|key| !key.text.is_empty());
        let is_key = |cell: &Cell| key.is_some_and(|key| is_same(key, cell));
        let mut starts = vec![0];
        starts.extend((2..header.len()).filter(|&column| is_key(&header[column])));
        let mut parts: Vec<Vec<&[Cell]>> = vec![Vec::new(); starts.len()];
        for row in rows {
            let ends = starts[1..].iter().map(|&end| end.min(row.len())).chain([row.len()]);
            let spans = starts.iter().zip(ends).take_while(|(start, end)| *start < end);
            parts
                .iter_mut()
                .zip(spans)
                .for_each(|(part, (&start, end))| part.push(&row[start..end]));
        }
        let rows = Vec::from_iter(
            parts.into_iter().flatten().filter(|row| !is_blank(row) && !is_key(&row[0])),
        );
        // A row with no numbers goes on from the one above.
        for lines in rows.chunk_by(|_, next| next[0].text.is_empty()) {
            let texts = Vec::from_iter(lines.iter().flat_map(|line| &line[1..]).cloned());
            self.add_row(&lines[0][0], &texts);
        }
    }

    fn add_row(&mut self, key: &Cell, texts: &[Cell]) {
        let Some(mut ranges) = numbers::ranges(&key.text) else {
            let help =
                "write `7`, `2-6` or `10+`, and see that no spreadsheet has made a date of it";
            return self.warn(
                "ignored-row",
                &key.range,
                "this is no number or range, so its row is ignored",
                help,
            );
        };
        // After other rows, a lone `00` is the highest number.
        if key.text == "00" && self.rows.last().is_some_and(|last| last.numbers.high == 99) {
            ranges = vec![Numbers::only(100)];
        }
        ranges.sort_unstable_by_key(|range| range.low);
        ranges.dedup_by(|next, run| {
            let touches = next.low <= run.high + 1;
            run.high = if touches { run.high.max(next.high) } else { run.high };
            touches
        });
        if ranges.len() > MOST_RANGES {
            let message =
                format!("this lists more than {MOST_RANGES} ranges, so its row is ignored");
            return self.warn("ignored-row", &key.range, &message, "divide it into several rows");
        }
        let (pieces, range) = (self.pieces(texts), &key.range);
        let row = |numbers| Row { numbers, range: range.clone(), pieces: pieces.clone() };
        self.rows.extend(ranges.into_iter().map(row));
    }

    /// Adds rows that are all text, and equally likely.
    pub(super) fn add_listed(&mut self, header: &[Cell], rows: &[Cells]) {
        let is_uneven = |key: &&Cell| {
            numbers::die_in(&key.text).is_some_and(|die| numbers::sides_of(&die).is_none())
        };
        if let Some(key) = header.first().filter(is_uneven) {
            let message =
                "the rows have no numbers, so these dice are ignored and all are equally likely";
            self.warn(
                "ignored-cell",
                &key.range,
                message,
                "put each row's numbers in its first cell",
            );
        }
        self.doubt_other_columns(header, rows, None);
        rows.iter().filter(|row| !is_blank(row)).for_each(|row| self.add_next(1, row));
    }

    /// Adds a row that has the next so many numbers.
    pub(super) fn add_next(&mut self, weight: u64, texts: &[Cell]) {
        let Some(first) = texts.first() else { return };
        let before = self.rows.last().map_or(0, |last| last.numbers.high);
        let high = before + weight as i64;
        let pieces = self.pieces(texts);
        self.rows.push(Row {
            numbers: Numbers { low: before + 1, high },
            range: first.range.clone(),
            pieces,
        });
    }
}
