//! Answering one question in every lane, as a kernel's dice go by a round at a time.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16};

use super::column::{Column, Mask};
use super::shorts::{Bands, LaneNumbers, MOST_RANKED, Shorts, TEAMS, flags};
use crate::dice::End;
use crate::ir::kernel::{Keep, Question};

/// No die shows this, even with its bits flipped.
const NO_DIE: i16 = i16::MIN;

#[repr(C, align(64))]
pub(super) struct Tally {
    totals: [[[i32; 16]; 2]; TEAMS],
    success: Bands,
    failure: Bands,
    /// The dice at the end that a keep or drop names, most extreme first, with their bits flipped if
    /// that end is the lowest. A keep adds them up, and a drop takes them from the total of all.
    ranks: Vec<Shorts>,
}

/// All ones if the end that it names is the lowest.
#[inline(always)]
fn flip(keep: Keep) -> i16 {
    -i16::from(keep.drops == (keep.end == End::Highest))
}

impl Tally {
    pub fn new() -> Self {
        let (totals, success, failure) = Default::default();
        Self { totals, success, failure, ranks: Vec::with_capacity(MOST_RANKED as usize) }
    }

    #[inline(always)]
    pub fn start<S: Simd>(
        &mut self,
        simd: S,
        question: &Question,
        numbers: &LaneNumbers,
        lanes: Mask,
    ) {
        self.totals = Default::default();
        self.ranks.clear();
        if question.success.is_some() {
            self.success.set(simd, question.success, numbers);
        }
        if question.failure.is_some() {
            self.failure.set(simd, question.failure, numbers);
        }
        if let Some(keep) = question.keep {
            let (mut most, mut empty) = (i16x32::splat(simd, 0), Shorts::default());
            for team in 0..TEAMS {
                most = most.max(numbers.get(simd, keep.number, team) & flags(simd, lanes, team));
                empty.set(team, i16x32::splat(simd, NO_DIE));
            }
            self.ranks.resize(most.reduce_max() as usize, empty);
        }
    }

    /// Takes a round of dice, of which only those flagged in `counts` are real.
    #[inline(always)]
    pub fn take<S: Simd>(
        &mut self,
        simd: S,
        question: &Question,
        values: &Shorts,
        counts: &Shorts,
    ) {
        if question.keep.is_none_or(|keep| keep.drops) {
            for team in 0..TEAMS {
                self.add(
                    team,
                    self.score(question, team, values.get(simd, team)) & counts.get(simd, team),
                );
            }
        }
        let Some(keep) = question.keep else { return };
        for team in 0..TEAMS {
            let counts = counts.get(simd, team);
            let mut sinking = (values.get(simd, team) ^ flip(keep)) & counts | !counts & NO_DIE;
            for rank in &mut self.ranks {
                let held = rank.get(simd, team);
                rank.set(team, held.max(sinking));
                sinking = held.min(sinking);
            }
        }
    }

    #[inline(always)]
    pub fn finish<S: Simd>(&mut self, simd: S, question: &Question, numbers: &LaneNumbers) {
        let Some(keep) = question.keep else { return };
        for rank in 0..self.ranks.len() {
            for team in 0..TEAMS {
                let held = self.ranks[rank].get(simd, team);
                let is_named = held.simd_ne(NO_DIE)
                    & numbers.get(simd, keep.number, team).simd_gt(rank as i16);
                let score = self.score(question, team, held ^ flip(keep)) & is_named.to_vector();
                self.add(team, if keep.drops { -score } else { score });
            }
        }
    }

    #[inline(always)]
    pub fn write(&self, out: &mut Column) {
        let totals = self.totals.as_flattened().as_flattened();
        out.0.iter_mut().zip(totals).for_each(|(out, &total)| *out = total.into());
    }

    #[inline(always)]
    fn score<S: Simd>(&self, question: &Question, team: usize, values: i16x32<S>) -> i16x32<S> {
        if !question.success.is_some() {
            return values;
        }
        // A flag is -1.
        let success = self.success.holds(team, values);
        if question.failure.is_some() {
            (self.failure.holds(team, values) & !success) - success
        } else {
            -success
        }
    }

    #[inline(always)]
    pub fn add<S: Simd>(&mut self, team: usize, scores: i16x32<S>) {
        let (low, high) = scores.widen();
        for (total, half) in self.totals[team].iter_mut().zip([low, high]) {
            (i32x16::load_array_ref(scores.simd, total) + half).store_array(total);
        }
    }
}
