//! The distribution of one result, whether it was worked out or sampled, and its statistics.

mod fractions;
mod joint;

use std::fmt;
use std::sync::Arc;

pub(crate) use self::fractions::Fractions;
pub use self::joint::Joint;
use crate::base::value::Kind;
use crate::bytecode::Joined;
use crate::{Bounds, Program, Value};

/// A program with the texts that it joined, which together give its outcomes their meaning.
#[derive(Clone)]
pub(crate) struct Origin {
    program: Program,
    joined: Arc<Joined>,
}

impl Origin {
    pub fn new(program: &Program, joined: Joined) -> Self {
        Self { program: program.clone(), joined: Arc::new(joined) }
    }

    fn outcome(&self, result: usize, register: f64) -> Value<'_> {
        let unit = self.program.unit();
        self.joined.outcome(unit.results[result].kind, register, unit)
    }
}

/// How likely each outcome of one result is.
///
/// Booleans are listed as 0 and 1. A text result has outcomes, but no mean, range or quantiles.
#[derive(Clone)]
pub struct Distribution {
    origin: Origin,
    result: usize,
    outcomes: Vec<Weighted>,
    summary: Summary,
    basis: Basis,
}

#[derive(Clone)]
enum Basis {
    WorkedOut { tail: Tail, fractions: Option<Fractions> },
    Sampled { samples: u64, bin_width: Option<f64> },
}

/// What a list of outcomes leaves out.
#[derive(Clone, Copy)]
pub(crate) struct Tail {
    pub chance: f64,
    /// The bounds of every outcome, if there are any of these.
    pub within: Option<Bounds>,
    /// The chance of the condition that they are given.
    pub given: Option<f64>,
}

/// An outcome with its probability, or with its count in a sample.
#[derive(Clone, Copy, Default)]
pub(crate) struct Weighted {
    pub value: f64,
    pub weight: f64,
}

/// Statistics of some weighted numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Summary {
    pub weight: f64,
    pub mean: f64,
    /// The weighted sum of squared distances from the mean.
    pub scatter: f64,
    pub min: f64,
    pub max: f64,
}

impl Summary {
    /// The statistics of ascending outcomes.
    fn of(outcomes: &[Weighted]) -> Self {
        let (Some(first), Some(last)) = (outcomes.first(), outcomes.last()) else {
            return Self::default();
        };
        let weight = sum(outcomes.iter().map(|outcome| outcome.weight));
        let mean = sum(outcomes.iter().map(|Weighted { value, weight }| value * weight)) / weight;
        let scatter = sum(outcomes
            .iter()
            .map(|Weighted { value, weight }| (value - mean) * (value - mean) * weight));
        Self { weight, mean, scatter, min: first.value, max: last.value }
    }

    /// The statistics of both sets together.
    pub fn merge(self, other: Self) -> Self {
        if self.weight == 0.0 || other.weight == 0.0 {
            return if self.weight == 0.0 { other } else { self };
        }
        let (weight, gap) = (self.weight + other.weight, other.mean - self.mean);
        Self {
            weight,
            mean: self.mean + gap * other.weight / weight,
            scatter: self.scatter + other.scatter + gap * gap * self.weight * other.weight / weight,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
        }
    }
}

/// Neumaier's sum, which carries along what each addition rounds away.
fn sum(terms: impl Iterator<Item = f64>) -> f64 {
    let (total, lost) = terms.fold((0.0f64, 0.0), |(total, lost), term| {
        let next = total + term;
        let (large, small) = if total.abs() >= term.abs() { (total, term) } else { (term, total) };
        (next, lost + ((large - next) + small))
    });
    total + lost
}

impl Distribution {
    pub(crate) fn worked_out(
        origin: &Origin,
        result: usize,
        outcomes: Vec<Weighted>,
        tail: Tail,
        fractions: Option<Fractions>,
    ) -> Self {
        let (summary, basis) = (Summary::of(&outcomes), Basis::WorkedOut { tail, fractions });
        Self { origin: origin.clone(), result, outcomes, summary, basis }.in_order()
    }

    /// A histogram. If it is binned, its statistics cannot come from its outcomes, so they are given.
    pub(crate) fn sampled(
        origin: &Origin,
        result: usize,
        outcomes: Vec<Weighted>,
        bin_width: Option<f64>,
        of_rolls: Summary,
    ) -> Self {
        let summary = if bin_width.is_some() { of_rolls } else { Summary::of(&outcomes) };
        let basis = Basis::Sampled { samples: summary.weight as u64, bin_width };
        Self { origin: origin.clone(), result, outcomes, summary, basis }.in_order()
    }

    /// Puts text outcomes in alphabetical order. Numbers arrive ascending.
    fn in_order(mut self) -> Self {
        if self.kind() != Kind::Text {
            return self;
        }
        let mut order: Vec<usize> = (0..self.outcomes.len()).collect();
        order.sort_by_key(|&index| self.value(self.outcomes[index].value).as_text());
        self.outcomes = order.iter().map(|&index| self.outcomes[index]).collect();
        #[cfg(feature = "exact")]
        if let Basis::WorkedOut { fractions: Some(Fractions { weights, .. }), .. } = &mut self.basis
        {
            *weights = order.iter().map(|&index| std::mem::take(&mut weights[index])).collect();
        }
        self
    }

    fn kind(&self) -> Kind {
        self.origin.program.unit().results[self.result].kind
    }

    fn value(&self, register: f64) -> Value<'_> {
        self.origin.outcome(self.result, register)
    }

    fn numeric(&self) -> Option<&Summary> {
        (self.kind() != Kind::Text && !self.outcomes.is_empty()).then_some(&self.summary)
    }

    fn share(&self, weight: f64) -> f64 {
        self.samples().map_or(weight, |samples| weight / samples.max(1) as f64).min(1.0)
    }

    /// The clause that gives the result, as written.
    pub fn clause(&self) -> &str {
        let unit = self.origin.program.unit();
        &unit.texts[unit.results[self.result].clause]
    }

    /// Each outcome with its probability, ascending. A probability too small for a double is 0.
    pub fn outcomes(
        &self,
    ) -> impl ExactSizeIterator<Item = (Value<'_>, f64)> + DoubleEndedIterator {
        self.outcomes
            .iter()
            .map(|&Weighted { value, weight }| (self.value(value), self.share(weight)))
    }

    /// The probability of one outcome.
    pub fn probability(&self, outcome: Value<'_>) -> f64 {
        let outcome = outcome.as_number().map_or(outcome, Value::Number);
        self.outcomes().find(|(value, _)| *value == outcome).map_or(0.0, |(_, share)| share)
    }

    /// The probability of a number no less than this.
    pub fn at_least(&self, least: f64) -> f64 {
        self.probability_where(|value| value >= least)
    }

    /// The probability of a number no greater than this.
    pub fn at_most(&self, most: f64) -> f64 {
        self.probability_where(|value| value <= most)
    }

    fn probability_where(&self, test: impl Fn(f64) -> bool) -> f64 {
        let passing =
            self.outcomes.iter().filter(|outcome| self.numeric().is_some() && test(outcome.value));
        self.share(sum(passing.map(|outcome| outcome.weight)))
    }

    /// The average of the listed outcomes.
    pub fn mean(&self) -> Option<f64> {
        let summary = self.numeric()?;
        // Digits past the fourteenth are rounding noise, which would print 2d6's mean as 7.000…01.
        let digits = 13.0 - libm::floor(libm::log10(summary.mean.abs().max(self.stddev()?)));
        let scale = libm::pow(10.0, digits);
        let is_tidy = (1.0..=22.0).contains(&digits) && self.outcomes.len() > 1;
        Some(if is_tidy {
            (summary.mean * scale).round() / scale + 0.0
        } else {
            summary.mean.clamp(summary.min, summary.max)
        })
    }

    /// The standard deviation of the listed outcomes.
    pub fn stddev(&self) -> Option<f64> {
        self.numeric().map(|summary| {
            if summary.min == summary.max { 0.0 } else { (summary.scatter / summary.weight).sqrt() }
        })
    }

    /// The least outcome.
    pub fn min(&self) -> Option<f64> {
        self.numeric().map(|summary| summary.min)
    }

    /// The greatest outcome listed. With a [`tail`](Self::tail), there may be greater ones.
    pub fn max(&self) -> Option<f64> {
        self.numeric().map(|summary| summary.max)
    }

    /// The least outcome that this share of rolls does not exceed: 0.5 gives the median.
    pub fn quantile(&self, share: f64) -> Option<f64> {
        let summary = self.numeric().filter(|_| (0.0..=1.0).contains(&share))?;
        // Half of 1d6 is reached at 3 exactly, though six rounded sixths may fall just short.
        let slack = if self.samples().is_some() { 1e-15 } else { 1e-12 };
        let mut needed = summary.weight * share * (1.0 - slack);
        let reached = self.outcomes.iter().find(|outcome| {
            needed -= outcome.weight;
            needed <= 0.0 && share < 1.0
        });
        Some(reached.map_or(summary.max, |outcome| outcome.value.max(summary.min)))
    }

    /// For odds: the probability of outcomes that an endless chain left unlisted, below 10⁻¹³.
    pub fn tail(&self) -> f64 {
        if let Basis::WorkedOut { tail, .. } = self.basis { tail.chance } else { 0.0 }
    }

    /// For odds of a result that is `given` a condition: the chance that an attempt meets it.
    pub fn given(&self) -> Option<f64> {
        if let Basis::WorkedOut { tail, .. } = self.basis { tail.given } else { None }
    }

    /// For odds of a number: bounds that hold for its [`tail`](Self::tail) too.
    pub fn bounds(&self) -> Option<Bounds> {
        let Basis::WorkedOut { tail, .. } = self.basis else { return None };
        let listed = self.numeric()?;
        Some(tail.within.unwrap_or(Bounds::between(listed.min, listed.max)))
    }

    /// For exact odds: each outcome's probability in lowest terms, such as `1/36`.
    pub fn fractions(&self) -> Option<impl ExactSizeIterator<Item = String>> {
        let Basis::WorkedOut { fractions: Some(fractions), .. } = &self.basis else { return None };
        Some((0..self.outcomes.len()).map(|index| fractions.reduced(index)))
    }

    /// For a histogram: how many rolls it counts.
    pub fn samples(&self) -> Option<u64> {
        if let Basis::Sampled { samples, .. } = self.basis { Some(samples) } else { None }
    }

    /// For a histogram: how often each outcome came up.
    pub fn counts(&self) -> Option<impl ExactSizeIterator<Item = u64>> {
        self.samples().map(|_| self.outcomes.iter().map(|outcome| outcome.weight as u64))
    }

    /// For a histogram of two rolls or more: the standard error of its mean.
    pub fn stderr(&self) -> Option<f64> {
        Some(self.stddev()? / ((self.samples().filter(|&samples| samples > 1)? - 1) as f64).sqrt())
    }

    /// For a histogram with too many outcomes to list: the width of its bins. Each outcome is then
    /// the low edge of one. The mean, deviation and range are still those of the rolls themselves.
    pub fn bin_width(&self) -> Option<f64> {
        if let Basis::Sampled { bin_width, .. } = self.basis { bin_width } else { None }
    }
}

impl fmt::Debug for Distribution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.outcomes()).finish()
    }
}
