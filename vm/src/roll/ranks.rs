//! Keeping and counting a kernel's dice by rank, and marking those that were dropped.

use super::kernels::Scoring;
use super::tray::Rolled;
use crate::Fate;
use crate::dice::End;
use crate::ir::kernel::{Keep, Question};
use crate::ir::tuned::Frame;

/// The most sides of a die whose pool fits in [`Reaching`].
const SIDES: usize = 32;

/// Where a keep divides the dice.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    end: End,
    kept: usize,
    /// The value of the last die that is kept, if any is.
    last: i64,
}

impl Cut {
    /// Among equal dice, the earlier is kept.
    #[inline(always)]
    pub fn mark(self, dice: &mut [Rolled]) {
        let sign = if self.end == End::Highest { 1.0 } else { -1.0 };
        let last = if self.kept == 0 { f64::INFINITY } else { self.last as f64 * sign };
        let mut ties = self.kept - dice.iter().filter(|die| die.value * sign > last).count();
        for die in dice {
            let tied = (die.value * sign == last) & (ties > 0);
            ties -= usize::from(tied);
            die.mark_if(Fate::Dropped, (die.value * sign <= last) & !tied);
        }
    }
}

/// Keeps only the first die with this value, or else drops only the last.
#[inline(always)]
pub(super) fn mark_one<const KEEPS: bool>(dice: &mut [Rolled], value: f64) {
    let mut is_found = false;
    let mark = |die: &mut Rolled| {
        let is_it = (die.value == value) & !is_found;
        is_found |= is_it;
        die.mark_if(Fate::Dropped, is_it != KEEPS);
    };
    if KEEPS { dice.iter_mut().for_each(mark) } else { dice.iter_mut().rev().for_each(mark) }
}

impl Keep {
    /// How many of so many dice it keeps. Its number is not negative.
    #[inline(always)]
    fn kept(self, count: usize, frame: &Frame) -> usize {
        let named = self.number.get(frame).min(count as i64) as usize;
        if self.drops { count - named } else { named }
    }
}

/// For every face at once, how many dice reach it. A keep caps those counts, and their sum is the
/// dice's own: no sorting, and no branch to mispredict.
#[derive(Clone, Copy, Default)]
pub(super) struct Reaching([u8; SIDES]);

impl Reaching {
    #[inline(always)]
    pub fn can_hold(count: usize, sides: u32) -> bool {
        (count <= u8::MAX.into()) & (sides as usize <= SIDES)
    }

    /// Adds a die. A face of 0 adds nothing.
    #[inline(always)]
    pub fn add(&mut self, face: i64) {
        /// The row for a face has a 1 for each face that it reaches.
        static ROWS: [[u8; SIDES]; 2 * SIDES] = {
            let (mut rows, mut index) = ([[0; SIDES]; 2 * SIDES], 0);
            while index < 2 * SIDES * SIDES {
                rows[index / SIDES][index % SIDES] = (index % SIDES < index / SIDES) as u8;
                index += 1;
            }
            rows
        };
        let row = &ROWS[face as usize % (2 * SIDES)];
        self.0 = std::array::from_fn(|at| self.0[at].wrapping_add(row[at]));
    }

    /// Answers a question that has no failures, and no `<>`. The cut is found only for a trace.
    #[inline(always)]
    pub fn answer<const TRACE: bool>(
        &self,
        question: &Question,
        frame: &Frame,
    ) -> (i64, Option<Cut>) {
        let Some(keep) = question.keep else { return (self.total(question, frame), None) };
        let count = self.0[0];
        let kept = keep.kept(count.into(), frame) as u8;
        let dice = Self(match keep.end {
            End::Highest => self.0.map(|dice| dice.min(kept)),
            End::Lowest => self.0.map(|dice| dice.saturating_sub(count - kept)),
        });
        let cut = TRACE.then(|| {
            let least = if keep.end == End::Highest { kept } else { 1 };
            let last = dice.0.iter().map(|&dice| u8::from(dice >= least)).sum::<u8>();
            Cut { end: keep.end, kept: kept.into(), last: last.into() }
        });
        (dice.total(question, frame), cut)
    }

    #[inline(always)]
    fn total(&self, question: &Question, frame: &Frame) -> i64 {
        if !question.success.is_some() {
            return self.0.iter().map(|&dice| u32::from(dice)).sum::<u32>().into();
        }
        let reach = |face: i64| {
            self.0
                .get((face.max(1) - 1).min(SIDES as i64) as usize)
                .map_or(0, |&dice| i64::from(dice))
        };
        let [least, beyond] = question.success.band(frame).ends();
        reach(least) - reach(beyond)
    }
}

/// Answers a question about any dice, whose order it may change.
pub(super) fn answer(values: &mut [i64], question: &Question, frame: &Frame) -> (i64, Option<Cut>) {
    let cut = question.keep.map(|keep| {
        let kept = keep.kept(values.len(), frame);
        let flip = if keep.end == End::Highest { -1 } else { 0 };
        let last = kept
            .checked_sub(1)
            .map_or(0, |last| *values.select_nth_unstable_by_key(last, |value| value ^ flip).1);
        Cut { end: keep.end, kept, last }
    });
    let (kept, scoring) =
        (values.iter().take(cut.map_or(usize::MAX, |cut| cut.kept)), Scoring::of(question, frame));
    let total = if question.success.is_some() {
        kept.map(|&value| scoring.score(value)).sum()
    } else {
        kept.sum()
    };
    (total, cut)
}
