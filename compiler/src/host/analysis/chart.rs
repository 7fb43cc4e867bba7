//! What a chart shows: bars for one distribution, and lines for several or for a sweep.

use rollvm::Distribution;
use rollvm::internal::inline;
use serde::Serialize;

use super::rows::{Rows, decimal, is_text, running};
use super::sweep::{Series, SweepTable};

const MOST_SERIES: usize = 12;
const MOST_NUMBERS: usize = 120;

/// Which chance a chart gives for each number. Text has no order, and is always shown exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum View {
    /// The chance of just that outcome.
    #[default]
    Exactly,
    /// The chance of it or more.
    AtLeast,
    /// The chance of it or less.
    AtMost,
}

/// Results that can share their axes. It displays as SVG, and serialises for a page to draw.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Chart {
    pub(super) title: String,
    pub(super) note: String,
    pub(super) x_title: String,
    /// One for each position along the x axis.
    pub(super) labels: Vec<String>,
    pub(super) series: Vec<Series>,
    /// How many more series there would be.
    pub(super) left_out: usize,
    pub(super) as_bars: bool,
    /// Whether the labels are names, which have no order.
    pub(super) is_named: bool,
    pub(super) in_percent: bool,
}

impl Chart {
    /// The results must be all text or all numbers.
    pub(super) fn of_distributions(
        results: &[&Distribution],
        is_test: bool,
        view: View,
        most_names: usize,
        note: String,
    ) -> Self {
        let (is_named, shown) =
            (is_test || is_text(results[0]), &results[..results.len().min(MOST_SERIES)]);
        let mut rows = Rows::evenly(shown, if is_named { most_names.max(2) } else { MOST_NUMBERS });
        if is_test {
            rows.name_truths();
        }
        let view = if is_named { View::Exactly } else { view };
        for chances in &mut rows.chances {
            match view {
                View::Exactly => {}
                View::AtLeast => {
                    *chances = running(chances.iter().copied().rev()).into_iter().rev().collect()
                }
                View::AtMost => *chances = running(chances.iter().copied()),
            }
        }
        let statistics = |result: &Distribution| {
            let (mean, spread) = result.mean().zip(result.stddev())?;
            Some(format!(" (mean {}, sd {})", decimal(mean, 2), decimal(spread, 2)))
        };
        let series = shown.iter().enumerate().map(|(index, result)| {
            let (title, statistics) =
                (inline(result.clause(), 50), statistics(result).unwrap_or_default());
            Series { title, statistics, points: rows.points(index, result), ..Series::default() }
        });
        let clauses: Vec<&str> = shown.iter().map(|result| result.clause()).collect();
        let x_title = match view {
            View::Exactly => "outcome",
            View::AtLeast => "at least",
            View::AtMost => "at most",
        };
        Self {
            title: clauses.join(" against "),
            note,
            x_title: x_title.to_owned(),
            series: series.collect(),
            left_out: results.len() - shown.len(),
            labels: rows.labels,
            as_bars: is_named || shown.len() == 1,
            is_named,
            in_percent: true,
        }
    }

    /// The series must be all chances or all means.
    pub(super) fn of_sweep(
        table: &SweepTable,
        series: &[&Series],
        in_percent: bool,
        note: String,
    ) -> Self {
        Self {
            title: format!("{} by {}", if in_percent { "Chance" } else { "Mean" }, table.name),
            note,
            x_title: table.name.clone(),
            labels: table.values.iter().map(i64::to_string).collect(),
            series: series.iter().copied().take(MOST_SERIES).cloned().collect(),
            left_out: series.len().saturating_sub(MOST_SERIES),
            as_bars: false,
            is_named: false,
            in_percent,
        }
    }
}

/// The items that are like the first, and then any others.
pub(super) fn by_kind<T>(items: &[T], kind: impl Fn(&T) -> bool) -> impl Iterator<Item = Vec<&T>> {
    let (alike, others): (Vec<&T>, _) = items.iter().partition(|it| kind(it) == kind(&items[0]));
    [alike, others].into_iter().filter(|it| !it.is_empty())
}
