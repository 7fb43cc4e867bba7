//! The running totals that a kernel's dice stream past.

use crate::Fate;
use crate::dice::End;
use crate::dice::Rolled;
use crate::ir::kernel::Question;
use crate::ir::operand::{Band, Frame};

pub(super) trait Fold {
    /// Takes a die's final value. To spare a branch that cannot be predicted, it is also given the
    /// faces that were rerolled, which do not count.
    fn take(&mut self, value: i64, counts: bool);

    /// Marks a die for the trace.
    #[inline(always)]
    fn mark(&self, _value: i64, _die: &mut Rolled) {}
}

impl<A: Fold, B: Fold> Fold for (A, B) {
    #[inline(always)]
    fn take(&mut self, value: i64, counts: bool) {
        self.0.take(value, counts);
        self.1.take(value, counts);
    }
}

/// Every value.
impl Fold for Vec<i64> {
    #[inline(always)]
    fn take(&mut self, value: i64, counts: bool) {
        if counts {
            self.push(value);
        }
    }
}

#[derive(Default)]
pub(super) struct Sum {
    pub total: i64,
}

impl Fold for Sum {
    #[inline(always)]
    fn take(&mut self, value: i64, counts: bool) {
        self.total += if counts { value } else { 0 };
    }
}

/// How many dice lie in a band.
pub(super) struct Count {
    band: Band,
    pub found: i64,
}

impl Count {
    #[inline(always)]
    pub fn of(band: Band) -> Self {
        Self { band, found: 0 }
    }
}

impl Fold for Count {
    #[inline(always)]
    fn take(&mut self, value: i64, counts: bool) {
        self.found += i64::from(counts & self.band.holds(value));
    }
}

/// Successes less failures.
pub(super) struct Score {
    success: Band,
    failure: Band,
    pub total: i64,
}

impl Score {
    #[inline(always)]
    pub fn of(question: &Question, frame: &Frame) -> Self {
        Self {
            success: question.success.band(frame),
            failure: question.failure.band(frame),
            total: 0,
        }
    }

    /// Whether a value is a success, and whether it is a failure.
    #[inline(always)]
    fn judge(&self, value: i64) -> [bool; 2] {
        let success = self.success.holds(value);
        [success, !success & self.failure.holds(value)]
    }
}

impl Fold for Score {
    #[inline(always)]
    fn take(&mut self, value: i64, counts: bool) {
        let [success, failure] = self.judge(value);
        self.total += if counts { i64::from(success) - i64::from(failure) } else { 0 };
    }

    #[inline(always)]
    fn mark(&self, value: i64, die: &mut Rolled) {
        let [success, failure] = self.judge(value);
        die.mark_if(Fate::Success, success);
        die.mark_if(Fate::Failure, failure);
    }
}

/// The die at one end.
pub(super) struct Extreme {
    /// Inverting the bits reverses the order, so the die that is wanted is always the greatest.
    flip: i64,
    greatest: i64,
}

impl Extreme {
    #[inline(always)]
    pub fn at(end: End) -> Self {
        Self { flip: -i64::from(end == End::Lowest), greatest: i64::MIN }
    }

    /// Its value, or 0 if there were no dice.
    #[inline(always)]
    pub fn value(&self) -> i64 {
        if self.greatest == i64::MIN { 0 } else { self.greatest ^ self.flip }
    }
}

impl Fold for Extreme {
    #[inline(always)]
    fn take(&mut self, value: i64, counts: bool) {
        self.greatest = self.greatest.max(if counts { value ^ self.flip } else { i64::MIN });
    }
}
