//! What can be said of a roll before it is made, without working out its odds.

use std::fmt;

use crate::base::number::LARGEST;
use crate::cost::Spending;
use crate::ir::graph::{Assumptions, Facts, Goal};
use crate::ir::{self, bounds, extent};
use crate::{Inputs, Program, Result};

/// The least and the greatest that a result can be. No roll falls outside them.
///
/// It is shown as `4 to 11`, `4 or more`, `11 or less`, `7` or `any number`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    min: Option<f64>,
    max: Option<f64>,
}

impl Bounds {
    pub(crate) fn between(low: f64, high: f64) -> Self {
        Self { min: Some(low), max: Some(high) }
    }

    /// The least, or `None` if no end can be found on that side.
    pub fn min(self) -> Option<f64> {
        self.min
    }

    /// The greatest, or `None` if no end can be found on that side, as when dice explode.
    pub fn max(self) -> Option<f64> {
        self.max
    }
}

/// A precision, as in `{:.1}`, applies to an end that has a fraction.
impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |end: f64| match f.precision() {
            Some(places) if end.fract() != 0.0 => format!("{end:.places$}"),
            _ => end.to_string(),
        };
        match (self.min.map(spell), self.max.map(spell)) {
            (Some(min), Some(max)) if min == max => f.write_str(&min),
            (Some(min), Some(max)) => write!(f, "{min} to {max}"),
            (Some(min), None) => write!(f, "{min} or more"),
            (None, Some(max)) => write!(f, "{max} or less"),
            (None, None) => f.write_str("any number"),
        }
    }
}

/// The most that one roll can spend of the [`Limits`](crate::Limits) with the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorstCase {
    /// Dice, with extras and rerolls.
    pub dice: u64,
    /// Steps.
    pub steps: u64,
    /// Whether dice can explode or be rerolled without end. Each such pool then takes more than is
    /// allowed for here less than once in 10¹⁸ rolls.
    pub is_endless: bool,
}

impl Program {
    /// The bounds of its first result, for a tooltip. They take microseconds for an ordinary formula.
    ///
    /// They may be wider than the outcomes where terms depend on one another, as in `r[0] - r[0]`.
    ///
    /// ```
    /// let program = rollvm_compiler::compile("1d8! + 3")?;
    /// let bounds = program.bounds(&program.inputs())?;
    /// assert_eq!((bounds.min(), bounds.max()), (Some(4.0), None));
    /// assert_eq!(bounds.to_string(), "4 or more");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// `text-result`, or `missing-input` and `wrong-inputs` as for a roll.
    pub fn bounds(&self, inputs: &Inputs) -> Result<Bounds> {
        self.expect_number()?;
        Ok(self.extents(&inputs.bind(self, &[])?)[0])
    }

    /// The most that a roll can cost, so that a host can refuse it beforehand. It is `None` if only
    /// the limits bound it, as with deep recursion, or if the program is too large to analyse.
    ///
    /// ```
    /// let program = rollvm_compiler::compile("(1d100)d6")?;
    /// assert_eq!(program.worst_case(&program.inputs())?.map(|worst| worst.dice), Some(101));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// `missing-input` and `wrong-inputs`, as for a roll.
    pub fn worst_case(&self, inputs: &Inputs) -> Result<Option<WorstCase>> {
        let cost = self.facts(&inputs.bind(self, &[])?).map(|facts| facts.cost);
        Ok(cost.and_then(|cost| {
            let Spending { dice, steps } = cost.likely_worst()?;
            Some(WorstCase { dice, steps, is_endless: cost.is_endless })
        }))
    }

    /// The bounds of each result, for these values of its inputs. One with none may be any number.
    pub(crate) fn extents(&self, bound: &[Option<f64>]) -> Vec<Bounds> {
        let end = |end: f64| Some(end).filter(|end| end.abs() < LARGEST);
        let each = extent::of_results(self.unit(), self.lowered(), &assumed(bound));
        each.into_iter().map(|it| Bounds { min: end(it.low), max: end(it.high) }).collect()
    }

    /// What the optimiser finds out, for these values of its inputs.
    pub(crate) fn facts(&self, bound: &[Option<f64>]) -> Option<Facts> {
        let (goal, inputs) = (Goal::FirstResult, &assumed(bound));
        let assumed = Assumptions { goal, inputs, most_dice: LARGEST as u64 };
        ir::optimize(self.unit(), self.lowered(), assumed).ok().map(|graph| graph.facts)
    }
}

fn assumed(bound: &[Option<f64>]) -> Vec<bounds::Bounds> {
    bound.iter().map(|value| value.map_or(bounds::Bounds::ANY, bounds::Bounds::only)).collect()
}
