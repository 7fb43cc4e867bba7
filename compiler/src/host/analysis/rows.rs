//! Fitting distributions into a few rows or bars, and spelling their numbers.

use std::collections::BTreeMap;

use rollvm::internal::inline;
use rollvm::{Distribution, Value};

pub const PERCENTILES: [u8; 5] = [5, 25, 50, 75, 95];
/// How many standard errors make a 95% interval.
const Z95: f64 = 1.96;
/// When there are too many outcomes, ends this unlikely are gathered into one row each.
const THIN_END: f64 = 5e-5;

/// A mean or a chance, as a bar or on a line.
#[derive(Clone, Debug, Default, serde::Serialize)]
pub struct Point {
    pub height: f64,
    /// Half the width of a 95% interval, for a simulation.
    pub margin: Option<f64>,
    /// For a mean: the standard deviation, the least outcome, each percentile, and the greatest.
    #[serde(skip)]
    pub spread: Vec<f64>,
    #[serde(skip)]
    pub samples: Option<u64>,
}

impl Point {
    pub fn chance(height: f64, result: &Distribution) -> Self {
        let (samples, variance) = (result.samples(), height * (1.0 - height).max(0.0));
        let margin = samples.map(|samples| Z95 * (variance / samples as f64).sqrt());
        Self { height, margin, spread: Vec::new(), samples }
    }

    pub fn mean(result: &Distribution) -> Option<Self> {
        let (height, margin) = (result.mean()?, result.stderr().map(|error| Z95 * error));
        let shares = PERCENTILES.map(|percent| result.quantile(f64::from(percent) / 100.0));
        let spread =
            [result.stddev(), result.min()].into_iter().chain(shares).chain([result.max()]);
        Some(Self { height, margin, spread: spread.flatten().collect(), samples: result.samples() })
    }

    pub fn margin(&self) -> f64 {
        self.margin.unwrap_or(0.0)
    }
}

/// Outcomes, or runs of them, that one or more results share.
pub struct Rows {
    pub labels: Vec<String>,
    /// For each result, its probability in each row.
    pub chances: Vec<Vec<f64>>,
    /// For each result, the row of each of its outcomes, if every outcome has its own.
    places: Vec<Vec<usize>>,
    /// How many numbers a row spans, or 0 if each is one outcome.
    pub step: f64,
}

/// A result's numbers with their probabilities. A text result has none.
fn numbers(result: &Distribution) -> impl Iterator<Item = (f64, f64)> {
    result.outcomes().filter_map(|(value, chance)| Some((value.as_number()?, chance)))
}

pub fn is_text(result: &Distribution) -> bool {
    result.outcomes().next().is_some_and(|(value, _)| value.as_text().is_some())
}

pub fn label(value: Value<'_>) -> String {
    value.as_number().map_or_else(|| inline(&value.to_string(), 32), |number| decimal(number, 6))
}

impl Rows {
    /// At most about `most` rows for results that are all numbers. Text is always listed.
    pub fn new(results: &[&Distribution], most: usize) -> Self {
        let all_numbers = || results.iter().flat_map(|result| numbers(result)).map(|(x, _)| x);
        if results.iter().any(|result| is_text(result)) {
            return Self::by_name(results, most);
        }
        let mut values: Vec<f64> =
            all_numbers().take(most.saturating_add(1).saturating_mul(results.len())).collect();
        values.sort_by(f64::total_cmp);
        values.dedup();
        let finest = results.iter().filter_map(|result| result.bin_width()).fold(0.0, f64::max);
        if values.len() <= most && (finest == 0.0 || most == usize::MAX) {
            let short: Vec<String> = values.iter().map(|&x| label(Value::Number(x))).collect();
            // Rounding must not make an outcome look whole, or like its neighbour.
            let name = |row: usize| {
                let beside = [row.wrapping_sub(1), row + 1].map(|row| short.get(row));
                let misleads = beside.contains(&Some(&short[row])) || !short[row].contains('.');
                if misleads { values[row].to_string() } else { short[row].clone() }
            };
            return Self::by_value(results, &values, name, 0.0);
        }
        let ends = |share: f64| results.iter().filter_map(move |result| result.quantile(share));
        let low = ends(THIN_END).fold(f64::MAX, f64::min);
        let high = ends(1.0 - THIN_END).fold(f64::MIN, f64::max);
        let is_whole = all_numbers().all(|value| value.fract() == 0.0);
        let least = if is_whole { 1.0 } else { high.abs() * 1e-9 + 1e-300 };
        let needed = ((high - low) / (most - 2) as f64).max(finest).max(least);
        // Rows over bins must hold whole bins, or they would alternate in height.
        let step =
            if finest > 0.0 { (needed / finest).ceil() * finest } else { round_step(needed) };
        let first = (low / step).floor();
        // An outcome of 0.3 is the double nearest to it, as 3 / 10 is, but 3 × 0.1 lies above that.
        let start_of = |row: usize| match first + row as f64 {
            steps if finest == 0.0 && step < 1.0 => steps / step.recip().round(),
            steps => steps * step,
        };
        let starts: Vec<f64> =
            (0..=((high / step).floor() - first) as usize).map(start_of).collect();
        let below = all_numbers().any(|x| x < starts[0]);
        let above = all_numbers().any(|x| x >= start_of(starts.len()));
        let spell = |x: f64| decimal(x, (1.0 - step.log10().floor()).max(0.0) as usize);
        let end = |start: f64| {
            if is_whole { spell(start + step - 1.0) } else { format!("<{}", spell(start + step)) }
        };
        let name = |row: usize| match starts[row] {
            start if row == 0 && below && is_whole => format!("≤ {}", end(start)),
            start if row == 0 && below => end(start),
            start if row + 1 == starts.len() && above => format!("≥ {}", spell(start)),
            start if is_whole && step == 1.0 => spell(start),
            start => format!("{}..{}", spell(start), end(start)),
        };
        Self::by_value(results, &starts, name, step)
    }

    /// As [`new`](Self::new), but with a row for each gap between whole numbers, as an axis needs.
    pub fn evenly(results: &[&Distribution], most: usize) -> Self {
        let rows = Self::new(results, most);
        let whole: Option<Vec<i64>> = rows.labels.iter().map(|label| label.parse().ok()).collect();
        let Some(whole @ [low, .., high]) = whole.as_deref().filter(|_| !is_text(results[0]))
        else {
            return rows;
        };
        let gap = whole.windows(2).map(|pair| pair[1] - pair[0]).min().unwrap_or(1).max(1);
        if (high - low) / gap > most as i64 || whole.iter().any(|value| (value - low) % gap != 0) {
            return rows;
        }
        let starts: Vec<f64> =
            (*low..=*high).step_by(gap as usize).map(|value| value as f64).collect();
        Self::by_value(results, &starts, |row| starts[row].to_string(), 0.0)
    }

    /// The rows of comparisons, whose outcomes are 0 and 1 until they are named.
    pub fn name_truths(&mut self) {
        self.labels.iter_mut().for_each(|it| *it = (it != "0").to_string());
    }

    /// One result's chance in each row.
    pub fn points(&self, index: usize, result: &Distribution) -> Vec<Point> {
        self.chances[index].iter().map(|&chance| Point::chance(chance, result)).collect()
    }

    /// One result's fraction in each row, if it has fractions.
    pub fn fractions(&self, index: usize, result: &Distribution) -> Option<Vec<String>> {
        let mut cells = vec!["0".to_owned(); self.labels.len()];
        result.fractions()?.zip(&self.places[index]).for_each(|(it, &row)| cells[row] = it);
        Some(cells)
    }

    /// The greatest chance in any row, with the margin that it would have in this result.
    pub fn top(&self, result: &Distribution) -> f64 {
        let chances = self.chances.iter().flatten();
        chances.map(|&it| it + Point::chance(it, result).margin()).fold(0.0, f64::max)
    }

    fn by_value(
        results: &[&Distribution],
        starts: &[f64],
        name: impl Fn(usize) -> String,
        step: f64,
    ) -> Self {
        let row_of = |value: f64| starts.partition_point(|&start| start <= value).saturating_sub(1);
        let gather = |result: &&Distribution| {
            let mut chances = vec![0.0; starts.len()];
            numbers(result).for_each(|(value, chance)| chances[row_of(value)] += chance);
            chances
        };
        let places = places(results, |value| row_of(value.as_number().unwrap_or_default()));
        let labels = (0..starts.len()).map(name).collect();
        Self { labels, chances: results.iter().map(gather).collect(), places, step }
    }

    fn by_name(results: &[&Distribution], most: usize) -> Self {
        let mut named: BTreeMap<String, Vec<f64>> = BTreeMap::new();
        for (index, result) in results.iter().enumerate() {
            for (value, chance) in result.outcomes() {
                named.entry(value.to_string()).or_insert_with(|| vec![0.0; results.len()])
                    [index] += chance;
            }
        }
        let mut rows: Vec<(String, Vec<f64>)> = named.into_iter().collect();
        if rows.len() > most {
            rows.sort_by(|(_, a), (_, b)| b.iter().sum::<f64>().total_cmp(&a.iter().sum()));
            let rest = rows.split_off(most - 1);
            let sums = (0..results.len()).map(|index| rest.iter().map(|(_, it)| it[index]).sum());
            rows.push((format!("({} others)", rest.len()), sums.collect()));
        }
        let column = |index: usize| rows.iter().map(|(_, chances)| chances[index]).collect();
        let labels = rows.iter().map(|(name, _)| label(Value::Text(name))).collect();
        let row_of = |value: Value<'_>| rows.partition_point(|(name, _)| *name < value.to_string());
        let places = places(results, row_of);
        Self { labels, chances: (0..results.len()).map(column).collect(), places, step: 0.0 }
    }
}

/// Only fractions need to know their rows, and they are never gathered.
fn places(results: &[&Distribution], row_of: impl Fn(Value<'_>) -> usize) -> Vec<Vec<usize>> {
    let each = |result: &&Distribution| match result.fractions() {
        Some(_) => result.outcomes().map(|(value, _)| row_of(value)).collect(),
        None => Vec::new(),
    };
    results.iter().map(each).collect()
}

/// The least of 1, 2 or 5 times a power of ten that is at least this.
pub fn round_step(least: f64) -> f64 {
    let power = 10f64.powf(least.log10().floor());
    let mut steps = [1.0, 2.0, 5.0].into_iter().map(|digit| digit * power);
    steps.find(|&step| step >= least).unwrap_or(10.0 * power)
}

/// The running totals of some chances.
pub fn running(chances: impl Iterator<Item = f64>) -> Vec<f64> {
    let add = |sum: &mut f64, chance| {
        *sum += chance;
        Some(sum.min(1.0))
    };
    chances.scan(0.0, add).collect()
}

/// A number to at most this many places, or in full if that would hide it.
pub fn decimal(number: f64, places: usize) -> String {
    let fixed = format!("{number:.places$}");
    let trimmed =
        if places > 0 { fixed.trim_end_matches('0').trim_end_matches('.') } else { &fixed };
    match trimmed {
        "0" | "-0" if number != 0.0 => format!("{number:.1e}"),
        "-0" => "0".to_owned(),
        _ => trimmed.to_owned(),
    }
}

/// A probability as a percentage that never rounds to impossible or certain.
pub fn percent(chance: f64) -> String {
    match chance {
        0.0 => "0%".to_owned(),
        ..0.00005 => "<0.01%".to_owned(),
        0.99995..0.999_999_999_999 => ">99.99%".to_owned(),
        // Equal chances may differ in their last bits, which must not decide a tie.
        _ => format!("{:.2}%", (chance * 1e4 + 1e-7).round() / 100.0),
    }
}

/// A count with its thousands set apart.
pub fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
