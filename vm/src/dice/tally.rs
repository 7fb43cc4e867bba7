//! Reading dice that lie on the table: keeping, dropping, counting, marking and adding up.

use std::ops::Range;

use super::{End, Modifier, Point};
use crate::base::number::{self, Binary, Compare};
use crate::dice::Rolled;
use crate::{Error, Fate};

/// Of `count` dice ranked from the highest, the ranks that a keep or drop leaves.
pub(crate) fn kept_ranks(modifier: Modifier<f64>, count: usize) -> Range<usize> {
    let at_most = |n: f64| (n as usize).min(count);
    match modifier {
        Modifier::Keep(End::Highest, n) => 0..at_most(n),
        Modifier::Keep(End::Lowest, n) => count - at_most(n)..count,
        Modifier::Drop(End::Highest, n) => at_most(n)..count,
        Modifier::Drop(End::Lowest, n) => 0..count - at_most(n),
        _ => 0..count,
    }
}

/// Applies a keep or drop to the dice not yet dropped. Among equals, the earlier is kept.
pub(crate) fn select(modifier: Modifier<f64>, dice: &mut [Rolled], values: &mut Vec<f64>) {
    // Negating the values turns keeping the lowest into keeping the highest.
    let lowest =
        matches!(modifier, Modifier::Keep(End::Lowest, _) | Modifier::Drop(End::Highest, _));
    let sign = if lowest { -1.0 } else { 1.0 };
    values.clear();
    values.extend(dice.iter().filter(|die| die.is_kept()).map(|die| die.value * sign));
    let kept = kept_ranks(modifier, values.len()).len();
    let (threshold, mut ties) = match kept.checked_sub(1) {
        Some(last) => {
            let (better, &mut worst, _) = values.select_nth_unstable_by(last, descending);
            (worst, 1 + better.iter().filter(|&&value| value == worst).count())
        }
        None => (f64::INFINITY, 0),
    };
    for die in dice.iter_mut().filter(|die| die.is_kept()) {
        let value = die.value * sign;
        let tied = (value == threshold) & (ties > 0);
        ties -= usize::from(tied);
        die.mark_if(Fate::Dropped, (value <= threshold) & !tied);
    }
}

pub(crate) fn descending(a: &f64, b: &f64) -> std::cmp::Ordering {
    b.total_cmp(a)
}

/// What each kept die adds to the total: its value, or its success or failure.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scoring {
    success: Option<Band>,
    failure: Band,
}

/// A compare point as a band of values, inside or outside of which dice match. Unlike an operator,
/// that can be tested without a branch. The default matches nothing.
#[derive(Clone, Copy)]
struct Band {
    low: f64,
    high: f64,
    outside: bool,
}

impl Default for Band {
    fn default() -> Self {
        Self { low: f64::MIN, high: f64::MAX, outside: true }
    }
}

impl Band {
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
            match *modifier {
                Modifier::Success(point) => scoring.success = Some(Band::of(point)),
                Modifier::Failure(point) => scoring.failure = Band::of(point),
                _ => {}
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

    /// The total of the kept dice, which are marked as successes and failures on the way.
    pub(crate) fn total(self, dice: &mut [Rolled], values: &mut Vec<f64>) -> Result<f64, Error> {
        let (mut total, mut magnitude, mut whole) = (0.0, 0.0, true);
        for die in dice.iter_mut().filter(|die| die.is_kept()) {
            let score = self.score(die.value);
            die.mark_if(Fate::Success, self.counts() & (score > 0.0));
            die.mark_if(Fate::Failure, self.counts() & (score < 0.0));
            total += score;
            magnitude += score.abs();
            whole &= number::is_whole(score);
        }
        if whole && number::in_range(magnitude) {
            return Ok(total);
        }
        // Rounding makes other sums depend on their order. Adding from the highest die down makes
        // the total depend only on which faces came up, as odds assume.
        values.clear();
        values.extend(dice.iter().filter(|die| die.is_kept()).map(|die| die.value));
        values.sort_unstable_by(descending);
        values.iter().try_fold(0.0, |total, &value| Binary::Add.apply(total, value))
    }
}

/// Orders the display by the last sort among the steps. Equal dice stay in the order rolled.
pub(crate) fn sort(
    modifiers: &[Modifier<f64>],
    dice: &mut [Rolled],
    spare: &mut Vec<(u32, Rolled)>,
) {
    let last = modifiers.iter().rev().find_map(|modifier| match modifier {
        Modifier::Sort(end) => Some(*end),
        _ => None,
    });
    let Some(first) = last else { return };
    // A stable sort would allocate, so ties are broken by hand.
    spare.clear();
    spare.extend((0..).zip(dice.iter().copied()));
    spare.sort_unstable_by(|(i, a), (j, b)| {
        let order = descending(&a.value, &b.value);
        if first == End::Highest { order } else { order.reverse() }.then(i.cmp(j))
    });
    dice.iter_mut().zip(spare.iter()).for_each(|(die, sorted)| *die = sorted.1);
}
