//! Keeping and counting a kernel's dice by rank, and marking those that were dropped.

use super::folds::{Fold, Score};
use crate::Fate;
use crate::dice::End;
use crate::dice::Rolled;
use crate::ir::kernel::{Keep, Question};
use crate::ir::operand::Frame;

/// The most sides of a die whose pool fits in [`Reaching`].
const SIDES: usize = 32;

/// Where a keep divides the dice.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    end: End,
    /// The value of the last die that is kept, and how many with that value are.
    last: i64,
    ties: usize,
}

impl Cut {
    /// The cut that drops every die.
    const NONE_KEPT: Self = Self { end: End::Highest, last: i64::MAX, ties: 0 };

    /// Among equal dice, the earlier is kept.
    #[inline(always)]
    pub fn mark(mut self, dice: &mut [Rolled]) {
        let sign = if self.end == End::Highest { 1.0 } else { -1.0 };
        let last = self.last as f64 * sign;
        for die in dice {
            let (is_no_better, is_worse) = (die.value * sign <= last, die.value * sign < last);
            let takes_tie = is_no_better & !is_worse & (self.ties > 0);
            self.ties -= usize::from(takes_tie);
            die.mark_if(Fate::Dropped, is_no_better & !takes_tie);
        }
    }
}

/// Keeps only the first die with this value, or else drops only the last.
#[inline(always)]
pub(super) fn mark_one<const KEEPS: bool>(dice: &mut [Rolled], value: f64) {
    let mut is_found = false;
    let mark = |die: &mut Rolled| {
        let is_it = (die.value.to_bits() == value.to_bits()) & !is_found;
        is_found |= is_it;
        die.mark_if(Fate::Dropped, is_it != KEEPS);
    };
    if KEEPS { dice.iter_mut().for_each(mark) } else { dice.iter_mut().rev().for_each(mark) }
}

impl Keep {
    /// How many of so many dice it keeps. Its number is not negative.
    #[inline(always)]
    fn kept_in(&self, count: usize, frame: &Frame) -> usize {
        let named = self.number.get(frame).min(count as i64) as usize;
        if self.drops { count - named } else { named }
    }
}

/// Adds up [`Reaching`] eight faces to a word. No count can carry into the next.
#[derive(Default)]
pub(super) struct Reacher([u64; SIDES / 8]);

impl Reacher {
    #[inline(always)]
    pub fn can_hold(count: usize, sides: u32) -> bool {
        (count <= u8::MAX.into()) & (sides as usize <= SIDES)
    }

    #[inline(always)]
    pub fn finish(self) -> Reaching {
        let mut counts = [0; SIDES];
        counts.as_chunks_mut().0.copy_from_slice(&self.0.map(u64::to_le_bytes));
        Reaching(counts)
    }
}

impl Fold for Reacher {
    #[inline(always)]
    fn take(&mut self, face: i64, counts: bool) {
        /// From `SIDES - face` on, this has a 1 for each face that a die reaches.
        static ONES: [[u8; SIDES]; 3] = [[1; SIDES], [0; SIDES], [0; SIDES]];
        let face = if counts { face } else { 0 };
        let reached = &ONES.as_flattened()[(SIDES - face as usize) % (2 * SIDES)..];
        for (dice, ones) in self.0.iter_mut().zip(reached.as_chunks().0) {
            *dice = dice.wrapping_add(u64::from_le_bytes(*ones));
        }
    }
}

/// For every face at once, how many dice reach it. A keep caps those counts, and their sum is the
/// dice's own: no sorting, and no branch to mispredict.
pub(super) struct Reaching([u8; SIDES]);

impl Reaching {
    /// Answers a question that has no failures, and no `<>`.
    #[inline(always)]
    pub fn answer(&self, question: &Question, frame: &Frame) -> i64 {
        let count = self.0[0];
        let kept =
            question.keep.as_ref().map_or(count, |keep| keep.kept_in(count.into(), frame) as u8);
        // The highest dice are dropped by taking them from every count, and the lowest by a cap.
        let taken = if question.keep.is_some_and(|keep| keep.end == End::Lowest) {
            count - kept
        } else {
            0
        };
        if !question.success.is_some() {
            return self.sum(taken, kept).into();
        }
        let [least, beyond] = question.success.band(frame).ends();
        let [least, beyond] = [self.reach(least), self.reach(beyond)];
        i64::from(least.saturating_sub(taken).min(kept) - beyond.saturating_sub(taken).min(kept))
    }

    #[inline(always)]
    pub fn cut(&self, keep: &Keep, frame: &Frame) -> Cut {
        let count = self.0[0];
        let kept = keep.kept_in(count.into(), frame) as u8;
        let last = self
            .faces_reached_by(if keep.end == End::Highest {
                kept
            } else {
                (count - kept).wrapping_add(1)
            })
            .into();
        let better =
            if keep.end == End::Highest { self.reach(last + 1) } else { count - self.reach(last) };
        if kept == 0 {
            Cut::NONE_KEPT
        } else {
            Cut { end: keep.end, last, ties: (kept - better).into() }
        }
    }

    #[inline(always)]
    fn reach(&self, face: i64) -> u8 {
        self.0.get((face.max(1) - 1).min(SIDES as i64) as usize).copied().unwrap_or(0)
    }

    // These two are vectorised only when they are compiled alone.
    #[inline(never)]
    fn sum(&self, taken: u8, cap: u8) -> u16 {
        self.0.iter().map(|&dice| u16::from(dice.saturating_sub(taken).min(cap))).sum()
    }

    #[inline(never)]
    fn faces_reached_by(&self, dice: u8) -> u8 {
        self.0.iter().fold(0, |faces, &reaching| faces + u8::from(reaching >= dice))
    }
}

/// Answers a question about any dice, whose order it may change.
pub(super) fn answer(values: &mut [i64], question: &Question, frame: &Frame) -> (i64, Option<Cut>) {
    let (mut kept, mut cut) = (values.len(), None);
    if let Some(keep) = &question.keep {
        kept = keep.kept_in(values.len(), frame);
        let flip = if keep.end == End::Highest { -1 } else { 0 };
        cut = Some(kept.checked_sub(1).map_or(Cut::NONE_KEPT, |last| {
            let (better, &mut last, _) =
                values.select_nth_unstable_by_key(last, |value| value ^ flip);
            Cut {
                end: keep.end,
                last,
                ties: 1 + better.iter().filter(|&&value| value == last).count(),
            }
        }));
    }
    let (kept, mut score) = (values[..kept].iter(), Score::of(question, frame));
    if !question.success.is_some() {
        return (kept.sum(), cut);
    }
    kept.for_each(|&value| score.take(value, true));
    (score.total, cut)
}
