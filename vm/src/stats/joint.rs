//! The distribution of several results together, whether it was worked out or sampled.

use std::fmt;

use super::{Fractions, Origin};
use crate::Value;

/// How likely each combination of a program's results is. Booleans are listed as 0 and 1.
#[derive(Clone)]
pub struct Joint {
    origin: Origin,
    /// A number for each result, row after row.
    cells: Vec<f64>,
    /// Each row's probability, or its count in a sample.
    weights: Vec<f64>,
    /// The rows, ascending.
    order: Vec<usize>,
    tail: f64,
    fractions: Option<Fractions>,
    samples: Option<u64>,
}

impl Joint {
    pub(crate) fn worked_out(
        origin: Origin,
        cells: Vec<f64>,
        weights: Vec<f64>,
        tail: f64,
        fractions: Option<Fractions>,
    ) -> Self {
        let mut order = Vec::from_iter(0..weights.len());
        let joint =
            Self { origin, cells, weights, order: Vec::new(), tail, fractions, samples: None };
        order.sort_unstable_by(|&a, &b| {
            let keys = |row| joint.row(row).map(|value| (value.as_number(), value.as_text()));
            keys(a).partial_cmp(keys(b)).expect("no valid number is NaN")
        });
        Self { order, ..joint }
    }

    pub(crate) fn sampled(origin: Origin, cells: Vec<f64>, counts: Vec<f64>) -> Self {
        let samples = Some(counts.iter().sum::<f64>() as u64);
        Self { samples, ..Self::worked_out(origin, cells, counts, 0.0, None) }
    }

    fn row(&self, index: usize) -> impl Iterator<Item = Value<'_>> {
        let width = self.clauses().len();
        let cells = self.cells[index * width..][..width].iter().enumerate();
        cells.map(|(result, &cell)| self.origin.outcome(result, cell))
    }

    /// The clause that gives each result, as written.
    pub fn clauses(&self) -> impl ExactSizeIterator<Item = &str> {
        self.origin.program.clauses()
    }

    /// Each combination that can happen, or that came up, with its probability. They ascend.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = (Vec<Value<'_>>, f64)> {
        let all = self.samples.map_or(1.0, |samples| samples as f64);
        self.order.iter().map(move |&row| (self.row(row).collect(), self.weights[row] / all))
    }

    /// For odds: the probability of combinations that an endless chain left unlisted.
    pub fn tail(&self) -> f64 {
        self.tail
    }

    /// For exact odds: each row's probability in lowest terms.
    pub fn fractions(&self) -> Option<impl ExactSizeIterator<Item = String>> {
        self.fractions
            .as_ref()
            .map(|fractions| self.order.iter().map(|&row| fractions.reduced(row)))
    }

    /// For a sample: how many rolls it counts.
    pub fn samples(&self) -> Option<u64> {
        self.samples
    }

    /// For a sample: how often each row came up.
    pub fn counts(&self) -> Option<impl ExactSizeIterator<Item = u64>> {
        self.samples.map(|_| self.order.iter().map(|&row| self.weights[row] as u64))
    }
}

impl fmt::Debug for Joint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.rows()).finish()
    }
}
