//! What one die is worth.

use crate::base::number::Compare;
use crate::dice::{Action, Modifier, Point, Target, Traits};

/// What each kept die adds to the total: its value, or its success or failure.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scoring {
    success: Option<Values>,
    failure: Values,
}

/// A compare point as a band of values, inside or outside of which dice match. Unlike an operator,
/// that can be tested without a branch. The default matches nothing.
#[derive(Clone, Copy)]
struct Values {
    low: f64,
    high: f64,
    outside: bool,
}

impl Default for Values {
    fn default() -> Self {
        Self { low: f64::MIN, high: f64::MAX, outside: true }
    }
}

impl Values {
    fn of(Point { compare, number }: Point<f64>) -> Self {
        let outside = matches!(compare, Compare::NotEqual | Compare::Less | Compare::Greater);
        let (low, high) = match if outside { compare.negated() } else { compare } {
            Compare::AtLeast => (number, f64::MAX),
            Compare::AtMost => (f64::MIN, number),
            _ => (number, number),
        };
        Self { low, high, outside }
    }

    #[inline]
    fn matches(self, value: f64) -> bool {
        ((self.low <= value) & (value <= self.high)) != self.outside
    }
}

impl Scoring {
    pub fn of(modifiers: &[Modifier<f64>]) -> Self {
        let mut scoring = Self::default();
        for modifier in modifiers {
            let Traits { action, target: Target::Point(point), .. } = modifier.traits() else {
                continue;
            };
            if action == Action::Success {
                scoring.success = Some(Values::of(point));
            } else if action == Action::Failure {
                scoring.failure = Values::of(point);
            }
        }
        scoring
    }

    pub fn counts(self) -> bool {
        self.success.is_some()
    }

    #[inline]
    pub fn score(self, value: f64) -> f64 {
        let Some(success) = self.success.map(|band| band.matches(value)) else { return value };
        (i32::from(success) - i32::from(!success & self.failure.matches(value))).into()
    }
}
