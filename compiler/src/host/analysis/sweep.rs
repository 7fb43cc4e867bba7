//! What is kept of each swept value: a mean for each numeric result, and a chance for each text.

use rollvm::Distribution;
use rollvm::internal::inline;

use super::rows::{PERCENTILES, Z95, is_text, label, margin};

/// More lines than this could not be told apart, in a table or a chart. JSON has them all.
const MOST_SERIES: usize = 100;

pub struct SweepTable {
    pub name: String,
    pub values: Vec<i64>,
    pub series: Vec<Series>,
    /// How the last row was found.
    pub method: String,
    pub is_truncated: bool,
}

pub struct Series {
    pub title: String,
    /// The index of its result, and the text whose chance it follows, if it is not a mean.
    key: (usize, Option<String>),
    /// One for each swept value.
    pub points: Vec<Point>,
}

#[derive(Clone, Default)]
pub struct Point {
    /// The mean, or the chance.
    pub height: f64,
    /// Half the width of a 95% interval, for a simulation.
    pub margin: Option<f64>,
    /// For a mean: the standard deviation, the least outcome, each percentile, and the greatest.
    pub spread: Vec<f64>,
    pub samples: Option<u64>,
}

impl Series {
    pub fn is_chance(&self) -> bool {
        self.key.1.is_some()
    }
}

impl SweepTable {
    pub fn new(name: String) -> Self {
        Self {
            name,
            values: Vec::new(),
            series: Vec::new(),
            method: String::new(),
            is_truncated: false,
        }
    }

    pub fn add(&mut self, value: i64, results: &[Distribution], method: String) {
        self.method = method;
        self.values.push(value);
        for (index, result) in results.iter().enumerate() {
            let (clause, samples) = (inline(result.clause(), 60), result.samples());
            if is_text(result) {
                for (text, height) in result.outcomes() {
                    let title = if results.len() == 1 {
                        label(text)
                    } else {
                        format!("{clause}: {}", label(text))
                    };
                    let point = Point {
                        height,
                        margin: margin(height, result),
                        spread: Vec::new(),
                        samples,
                    };
                    self.record((index, Some(text.to_string())), title, point);
                }
            } else if let Some(height) = result.mean() {
                let percentiles =
                    PERCENTILES.map(|percent| result.quantile(f64::from(percent) / 100.0));
                let spread = [result.stddev(), result.min()]
                    .into_iter()
                    .chain(percentiles)
                    .chain([result.max()]);
                let margin = result.stderr().map(|error| Z95 * error);
                self.record(
                    (index, None),
                    clause,
                    Point { height, margin, spread: spread.flatten().collect(), samples },
                );
            }
        }
        self.series
            .iter_mut()
            .for_each(|series| series.points.resize(self.values.len(), Point::default()));
    }

    fn record(&mut self, key: (usize, Option<String>), title: String, point: Point) {
        let found = self.series.iter().position(|series| series.key == key);
        if found.is_none() && self.series.len() == MOST_SERIES {
            self.is_truncated = true;
            return;
        }
        let index = found.unwrap_or_else(|| {
            self.series.push(Series {
                title,
                key,
                points: vec![Point::default(); self.values.len() - 1],
            });
            self.series.len() - 1
        });
        self.series[index].points.push(point);
    }
}
