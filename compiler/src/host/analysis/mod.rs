//! A job's distributions, for each value of any sweep, as a table, a chart or CSV.

mod answer;
mod chart;
mod csv;
mod joint;
mod rows;
mod svg;
mod sweep;
mod text;

use std::fmt::{self, Display};

use rollvm::Error;
use rollvm::internal::{Kind, unit_of};
use serde_json::json;

pub use self::answer::{Answer, Method, Simulation};
use self::chart::by_kind;
pub use self::chart::{Chart, View};
pub use self::joint::JointAnswer;
use self::rows::is_text;
use self::sweep::{Series, SweepTable};
pub use self::text::TextOptions;
use super::job::Job;
use super::reply::{Failure, Reply};
use crate::diagnostic::Diagnostic;

/// Each swept value is a whole calculation, and a row to read.
const MOST_SWEPT: u64 = 10_000;
/// How many named outcomes fit along the foot of an SVG chart.
const MOST_NAMES: usize = 16;

/// A job's distributions, or for a sweep a summary of them at each value.
#[derive(Clone, Debug)]
pub struct Analysis {
    last: Answer,
    sweep: Option<SweepTable>,
    /// Whether every result is true or false.
    is_test: bool,
}

impl Job {
    /// Finds its distributions.
    pub fn analyse(&self, method: Method) -> Result<Reply<Analysis>, Failure> {
        self.analyse_with(method, |_, _| true, |_| Ok(()))
    }

    /// As [`analyse`](Self::analyse), giving `each` the answer for each swept value as it is found.
    /// `progress` is often told how much is done and how much there is in all: rolls in a simulation,
    /// and swept values for odds. If it returns false, the result so far is given and is marked as
    /// partial. With none so far, the error is `cancelled`.
    pub fn analyse_with<E: From<Failure>>(
        &self,
        method: Method,
        progress: impl Fn(u64, u64) -> bool + Sync,
        mut each: impl FnMut(Reply<&Answer>) -> Result<(), E>,
    ) -> Result<Reply<Analysis>, E> {
        let is_test = unit_of(&self.program).results.iter().all(|it| it.kind == Kind::Bool);
        let Some(sweep) = &self.sweep else {
            let found = Answer::find(self, &self.inputs, method, 0..1, &progress);
            let reply = found.map_err(|error| self.explain(error))?;
            each(Reply::new(&reply.output, reply.warnings.clone()))?;
            return Ok(reply.map(|last| Analysis { last, sweep: None, is_test }));
        };
        let (name, mut value, end) = (&sweep.name, *sweep.range.start(), *sweep.range.end());
        if end.abs_diff(value) >= MOST_SWEPT {
            let message = format!("the sweep is over the limit of {MOST_SWEPT} values");
            return Err(Failure::from(Error::new("sweep-too-long", message)).into());
        }
        let (mut inputs, mut table) = (self.inputs.clone(), SweepTable::new(name));
        let mut parts = 0..end.abs_diff(value) + 1;
        let mut latest: Option<Reply<Answer>> = None;
        let reply = loop {
            inputs.set(name, value as f64).map_err(Failure::from)?;
            let found = Answer::find(self, &inputs, method, parts.clone(), &progress);
            let mut reply = match (found, latest) {
                (Ok(reply), _) => reply,
                (Err(error), Some(last)) if error.code() == "cancelled" => {
                    break last.map(Answer::ending_early);
                }
                (Err(error), _) => {
                    let said = format!("the sweep stopped at {name} = {value}");
                    let place = Diagnostic::warning("while-sweeping", said);
                    return Err(self.explain(error).after(&[place]).into());
                }
            };
            reply.output.inputs = Some(json!({ name: value }));
            each(Reply::new(&reply.output, reply.warnings.clone()))?;
            table.add(value, reply.output.results());
            parts.start += 1;
            // Short work may never have asked.
            let work = method.work();
            let goes_on =
                || progress(parts.start.saturating_mul(work), parts.end.saturating_mul(work));
            if value == end || reply.output.is_partial() {
                break reply;
            } else if !goes_on() {
                break reply.map(Answer::ending_early);
            }
            (value, latest) = (value + 1, Some(reply));
        };
        Ok(reply.map(|last| Analysis { last, sweep: Some(table), is_test }))
    }
}

impl Analysis {
    /// The answer, or for a sweep the last one.
    pub fn answer(&self) -> &Answer {
        &self.last
    }

    /// Tables with bars, for a terminal or a code block.
    pub fn text(&self, options: &TextOptions) -> String {
        match &self.sweep {
            Some(table) => text::sweep(table, self.last.footnote(), options),
            None => text::distributions(
                self.last.results(),
                self.is_test,
                self.last.footnote(),
                options,
            ),
        }
    }

    /// A chart of the results that are like the first, and one of any others, since text and numbers
    /// share no axis. Past `most_names`, the rarest named outcomes are gathered into one.
    pub fn charts(&self, view: View, most_names: usize) -> Vec<Chart> {
        let note = || self.last.footnote();
        let Some(table) = &self.sweep else {
            let chart = |results: Vec<_>| {
                Chart::of_distributions(&results, self.is_test, view, most_names, note())
            };
            return by_kind(self.last.results(), is_text).map(chart).collect();
        };
        by_kind(&table.series, Series::is_chance)
            .map(|it| Chart::of_sweep(table, &it, self.is_test || it[0].is_chance(), note()))
            .collect()
    }

    /// The first chart, as SVG.
    pub fn svg(&self) -> String {
        self.svg_of(View::Exactly)
    }

    /// As [`svg`](Self::svg), in any view.
    pub fn svg_of(&self, view: View) -> String {
        let drawn = self.charts(view, MOST_NAMES).into_iter().reduce(|first, other| Chart {
            left_out: first.left_out + other.left_out + other.series.len(),
            ..first
        });
        drawn.map_or(String::new(), |chart| chart.to_string())
    }

    /// A table for a spreadsheet, unless a sweep has too many results for one.
    pub fn csv(&self) -> Result<impl Display, Error> {
        if self.sweep.as_ref().is_some_and(|table| table.is_truncated) {
            let message = "the sweep has too many results for one table";
            return Err(Error::new("sweep-too-long", message).with_help("use the JSON"));
        }
        Ok(fmt::from_fn(|f| match &self.sweep {
            Some(table) => csv::sweep(table, f),
            None => csv::distributions(self.last.results(), f),
        }))
    }
}
