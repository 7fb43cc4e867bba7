//! Rows that share a number, which then gives all of their texts.

use std::collections::BTreeSet;

use super::{Draft, Numbers, Piece, Row};

/// How many times over the rows' text may be repeated, since every row could overlap every other.
const MOST_GROWTH: usize = 8;

fn bytes(row: &Row) -> usize {
    row.pieces.iter().map(|(piece, _)| 8 + piece.bytes()).sum::<usize>() + 8
}

impl Draft<'_> {
    /// A row for each run of numbers that the same rows have, unless those would be too large.
    pub(super) fn without_overlaps(&mut self) -> Option<Vec<Row>> {
        let rows = std::mem::take(&mut self.rows);
        let mut budget = (1 << 16) + MOST_GROWTH * rows.iter().map(bytes).sum::<usize>();
        let edges = rows
            .iter()
            .zip(0..)
            .flat_map(|(row, at)| [(row.numbers.low, at), (row.numbers.high + 1, at)]);
        let mut edges: Vec<(i64, usize)> = edges.collect();
        edges.sort_unstable();
        let (mut open, mut runs) = (BTreeSet::new(), Vec::with_capacity(rows.len()));
        for &[(low, at), (next, _)] in edges.array_windows() {
            if !open.remove(&at) {
                open.insert(at);
            }
            let mut sharing = open.iter().map(|&at| &rows[at]);
            let Some(first) = sharing.next().filter(|_| low < next) else { continue };
            budget = budget.checked_sub(bytes(first))?;
            let mut run = Row { numbers: Numbers { low, high: next - 1 }, ..first.clone() };
            for other in sharing {
                budget = budget.checked_sub(bytes(other))?;
                let message = "this row shares a number with an earlier one";
                self.warn(
                    "overlapping-rows",
                    &other.range,
                    message,
                    "that number gives the text of both",
                );
                run.pieces.push((Piece::Text("; ".to_owned()), other.range.clone()));
                run.pieces.extend_from_slice(&other.pieces);
            }
            runs.push(run);
        }
        Some(runs)
    }
}
