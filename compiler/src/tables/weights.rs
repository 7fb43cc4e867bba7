//! Rows that are chosen by a column of weights or percentages.

use super::grid::{Cells, is_among};
use super::{Cell, Draft, numbers};

const NOUNS: [&str; 11] = [
    "weight",
    "weights",
    "percent",
    "percentage",
    "chance",
    "chances",
    "probability",
    "prob",
    "frequency",
    "odds",
    "likelihood",
];
/// Words that leave it the row's own chance, as `hit` and `lb` do not.
const QUALIFIERS: [&str; 7] = ["drop", "spawn", "roll", "encounter", "relative", "in", "rate"];

/// The most sides that a die may have.
const MOST_TOTAL: u64 = u32::MAX as u64;
/// Up to this total, a table rolls a plain die, which reads best in a trace. Odds visit every face of one.
const MOST_PLAIN: u64 = 10_000;

fn words(header: &Cell) -> Vec<String> {
    let words = header.text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// Whether a header speaks of some chance or weight.
fn mentions_weights(header: &Cell) -> bool {
    let words = words(header);
    header.text.contains('%')
        || words.iter().any(|word| NOUNS.contains(&&**word))
        || matches!(&words[..], [_, rate] if rate == "rate")
}

/// Whether a header is that of the rows' own weights.
pub(super) fn names_weights(header: &Cell) -> bool {
    let is_known = |word: &String| NOUNS.contains(&&**word) || QUALIFIERS.contains(&&**word);
    mentions_weights(header) && words(header).iter().all(is_known)
}

/// Each row's weight in a column.
fn weights_in(rows: &[Cells], column: usize) -> Vec<Option<u64>> {
    rows.iter().map(|row| numbers::weight(&row.get(column)?.text)).collect()
}

/// Each row's share of a column, if most of its cells are numbers.
fn shares(cells: &[Option<u64>]) -> Option<Vec<f64>> {
    let total: f64 = cells.iter().flatten().map(|&it| it as f64).sum();
    (2 * cells.iter().flatten().count() > cells.len())
        .then(|| cells.iter().map(|it| it.unwrap_or(0) as f64 / total).collect())
}

/// Rounds weights with many decimals, so that one die can hold them. None becomes 0.
fn fit(weights: &mut [u64]) {
    let total: u128 = weights.iter().map(|&it| u128::from(it)).sum();
    if total > MOST_TOTAL.into() {
        let room = u128::from(MOST_TOTAL) - weights.len() as u128;
        weights.iter_mut().for_each(|it| *it = (u128::from(*it) * room).div_ceil(total) as u64);
    }
}

impl Draft<'_> {
    /// Adds rows that start with their weights.
    pub(super) fn add_weighed(&mut self, header: &[Cell], rows: &[Cells]) {
        let written = weights_in(rows, 0);
        for (row, _) in rows.iter().zip(&written).filter(|(_, weight)| weight.is_none()) {
            let message = "this is no weight, so its row is ignored";
            let help = "a weight is a number from 0 to a billion";
            self.warn("ignored-row", &row[0].range, message, help);
        }
        let mut weights = Vec::from_iter(written.iter().map(|it| it.unwrap_or(0)));
        // A spreadsheet may add the weights up in a last row, perhaps after rounding.
        if let (Some((total, others)), Some(last)) = (weights.split_last_mut(), rows.last())
            && last.iter().any(|cell| is_among(cell, &["total", "totals", "total:", "sum"]))
            && total.abs_diff(others.iter().fold(0, |sum, &it| it.saturating_add(sum)))
                <= *total / 50
        {
            *total = 0;
        }
        self.doubt_units(rows, &written);
        self.doubt_other_columns(header, rows, shares(&written));
        let are_whole = weights.iter().all(|it| it % numbers::WHOLE_WEIGHT == 0);
        numbers::reduce(&mut weights);
        if !are_whole {
            fit(&mut weights);
        }
        let total = weights.iter().fold(0u64, |sum, &it| sum.saturating_add(it));
        // A plain die with too many sides is refused where it is tried.
        let is_plain = total <= MOST_PLAIN || total > MOST_TOTAL;
        for (row, weight) in rows.iter().zip(weights).filter(|(row, it)| row.len() > 1 && *it > 0) {
            self.add_next(if is_plain { weight } else { 1 }, &row[1..]);
            self.weights.extend((!is_plain).then_some(weight));
        }
    }

    /// Warns of a `0.25` among percentages.
    fn doubt_units(&mut self, rows: &[Cells], written: &[Option<u64>]) {
        let cells = || rows.iter().map(|row| &row[0]);
        let is_percent = |cell: &Cell| cell.text.ends_with(['%', '％']);
        let fraction = cells().zip(written).find(|(cell, weight)| {
            !is_percent(cell) && weight.is_some_and(|it| (1..numbers::WHOLE_WEIGHT).contains(&it))
        });
        if let Some((cell, _)) = fraction.filter(|_| cells().any(is_percent)) {
            let message = "this is read as a percentage, like the others";
            self.warn(
                "doubtful-weight",
                &cell.range,
                message,
                "write every weight with `%`, or none",
            );
        }
    }

    /// Warns of a column that may be meant as the weights, and would give other chances than those used.
    pub(super) fn doubt_other_columns(
        &mut self,
        header: &[Cell],
        rows: &[Cells],
        used: Option<Vec<f64>>,
    ) {
        let columns = header.iter().enumerate().skip(used.is_some().into());
        let differs = |&(column, _): &(usize, &Cell)| {
            let used = |row: usize| used.as_ref().map_or(1.0 / rows.len() as f64, |it| it[row]);
            let is_off = |(row, share): (usize, f64)| (share - used(row)).abs() > 0.01;
            shares(&weights_in(rows, column))
                .is_some_and(|it| it.into_iter().enumerate().any(is_off))
        };
        let likely = columns.filter(|(_, cell)| mentions_weights(cell)).take(8).find(differs);
        if let Some((_, cell)) = likely {
            let message = "this column is read as text, and does not choose the row";
            let help = "if it should, make it the only one headed `Weight` or `Chance`";
            self.warn("doubtful-weight", &cell.range, message, help);
        }
    }
}
