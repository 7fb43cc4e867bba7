//! What is kept of each swept value: a mean for each numeric result, and a chance for each text.

use rollvm::Distribution;
use rollvm::internal::inline;

use super::rows::{Point, is_text, label};

/// More lines than this could not be told apart, in a table or a chart. JSON has them all.
const MOST_SERIES: usize = 100;

#[derive(Clone, Debug, Default)]
pub struct SweepTable {
    pub name: String,
    pub values: Vec<i64>,
    pub series: Vec<Series>,
    pub is_truncated: bool,
}

/// One line of a chart.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Series {
    pub title: String,
    /// What follows the title in a legend.
    #[serde(skip)]
    pub statistics: String,
    /// The index of its result, and the text whose chance it follows, if it is not a mean.
    #[serde(skip)]
    pub result: usize,
    #[serde(skip)]
    pub text: Option<String>,
    /// One for each position along the x axis.
    pub points: Vec<Point>,
}

impl Series {
    pub fn is_chance(&self) -> bool {
        self.text.is_some()
    }
}

impl SweepTable {
    pub fn new(name: &str) -> Self {
        Self { name: inline(name, 40), ..Self::default() }
    }

    pub fn add(&mut self, value: i64, results: &[Distribution]) {
        for (index, result) in results.iter().enumerate() {
            let clause = inline(result.clause(), 60);
            if is_text(result) {
                let prefix = if results.len() == 1 { String::new() } else { clause + ": " };
                for (text, chance) in result.outcomes() {
                    let title = format!("{prefix}{}", label(text));
                    let point = Point::chance(chance, result);
                    self.record(index, Some(text.to_string()), title, point);
                }
            } else if let Some(mean) = Point::mean(result) {
                self.record(index, None, clause, mean);
            }
        }
        self.values.push(value);
        for series in &mut self.series {
            series.points.resize(self.values.len(), Point::default());
        }
    }

    fn record(&mut self, result: usize, text: Option<String>, title: String, point: Point) {
        let is_full = self.series.len() == MOST_SERIES;
        match self.series.iter_mut().find(|it| it.result == result && it.text == text) {
            Some(series) => series.points.push(point),
            None if is_full => self.is_truncated = true,
            None => {
                let points = [vec![Point::default(); self.values.len()], vec![point]].concat();
                self.series.push(Series { title, result, text, points, ..Series::default() });
            }
        }
    }
}
