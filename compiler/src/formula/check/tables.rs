//! The type of a table, and the numbers that it has no row for.

use rollvm::internal::listed;

use super::{Checker, Type};
use crate::formula::ast::{Row, Table};
use crate::formula::reach::Reach;

impl Checker<'_, '_> {
    pub(super) fn table(&mut self, table: &Table) -> Type {
        let values = || table.rows.iter().map(|row| row.value);
        let ty = values().map(|value| self.out.nodes[value].ty).fold(Type::Never, Type::or);
        let is_odd = |&value: &usize| {
            self.out.nodes[value].ty.is_number() && !(ty == Type::Symbols && self.is_zero(value))
        };
        if let Some(number) = values().find(is_odd).filter(|_| ty.is_text()) {
            let help = "make every row text, as `\"\" & 1d6` is, or every row a number";
            self.mismatch(self.span(number), "this row is a number, and another is text", help);
        }
        if self.report.as_ref().is_some_and(|report| !report.has_errors()) {
            self.lint_rows(table);
        }
        self.strict(&[table.subject], ty)
    }

    fn lint_rows(&mut self, table: &Table) {
        let (runs, subject) = (self.program.ast.runs(table.subject), self.span(table.subject));
        let Some(runs) = runs.or(table.is_from_file.then(|| vec![Reach::ALL])) else { return };
        let gaps = Vec::from_iter(runs.iter().flat_map(|&run| gaps(&table.rows, run)));
        let (reach, die) =
            (Reach { low: runs[0].low, ..runs[runs.len() - 1] }, self.text.quote(subject));
        if !gaps.is_empty() {
            let gaps = listed(gaps.iter().map(String::as_str)).replace('`', "");
            let help = match table.is_from_file {
                true => "a roll that has no row is made again",
                false => "such a roll is an error: add a row, or leave an end open, as in `7..`",
            };
            let message = format!("the table has no row for {gaps}, which {die} may roll");
            self.warn("table-gap", subject, &message, help.to_owned());
        }
        // In a formula, a row that is out of reach is often there for a bonus that is yet to come.
        let is_beyond = |row: &&Row| row.high < reach.low || row.low > reach.high;
        if let Some(row) = table.rows.iter().find(is_beyond).filter(|_| table.is_from_file) {
            let help = format!("it rolls from {} to {}", reach.low, reach.high);
            self.warn("unreachable-row", row.span, &format!("{die} never rolls this row"), help);
        }
    }
}

/// Each run of whole numbers within reach that none of these ascending rows has, in words.
fn gaps(rows: &[Row], reach: Reach) -> Vec<String> {
    let rows = &rows[rows.partition_point(|row| row.high < reach.low)..];
    let rows = &rows[..rows.partition_point(|row| row.low <= reach.high)];
    let after = rows.iter().map(|row| row.high.floor() + 1.0);
    let before = rows.iter().map(|row| row.low.ceil() - 1.0);
    let between = [reach.low].into_iter().chain(after).zip(before.chain([reach.high]));
    let in_words = |(low, high): (f64, f64)| match (low.max(reach.low), high.min(reach.high)) {
        (low, high) if low > high || low == high && low.is_infinite() => None,
        (low, high) if low == high => Some(format!("{low}")),
        (f64::NEG_INFINITY, high) => Some(format!("{high} or less")),
        (low, f64::INFINITY) => Some(format!("{low} or more")),
        (low, high) => Some(format!("{low} to {high}")),
    };
    between.filter_map(in_words).collect()
}
