//! Keeping all but a few of many dice. A walk from the kept end would have a state for each die, so this
//! walks from the dropped end, and once the drops are placed it sums the rest as plain dice.

use std::ops::Range;

use super::Solver;
use super::mixture::{Alike, KindCounts};
use crate::Result;
use crate::cost::odds as price;
use crate::odds::sums::{Dense, is_compact};
use crate::odds::table::Table;
use crate::odds::weight::Weight;

/// With fewer dice than this, the usual walk is as fast.
const MANY: usize = 24;

impl<W: Weight> Solver<'_, W> {
    /// The sum of the whole scores of the kept dice, if `is_allowed` and they are most of many alike.
    pub(super) fn add_most(
        &self,
        hand: &KindCounts,
        kept: Range<usize>,
        score: impl Fn(f64) -> f64,
        is_allowed: bool,
    ) -> Result<Option<Table<W>>> {
        let &[Alike { kind, count }] = hand.parts() else { return Ok(None) };
        let (die, dropped) = (self.table(kind), count - kept.len());
        let is_one_end = kept.start == 0 || kept.end == count;
        if !(is_allowed && is_one_end && count >= MANY && (1..count / 2).contains(&dropped))
            || self.is_distinct(kind)
            || !is_compact(&die.map(self.meter, &score)?)
        {
            return Ok(None);
        }
        let mut faces = Vec::from_iter(die.rows().map(|(face, weight)| (face[0], weight)));
        if kept.start > 0 {
            faces.reverse();
        }
        // The weight of each number of dice having been placed, while all of those are dropped.
        let (mut placed, mut sums) = (vec![W::one()], Dense::empty());
        for &(face, here) in &faces {
            let is_later = |other: f64| if kept.start > 0 { other < face } else { other > face };
            let later = die.filter(|row, _| is_later(row[0]));
            let mut after = vec![W::zero(); count + 1];
            for (before, weight) in placed.iter().enumerate() {
                let cost = W::product_cost(&die.total, &die.total)
                    * if W::EXACT { count as u64 / 8 + 1 } else { 1 };
                self.meter.spend(count + die.len(), price::WEIGHT * cost)?;
                let shares = W::split(count - before, here, &later.sum());
                let first = if later.len() == 0 { count - before } else { 0 };
                (first..shares.len())
                    .for_each(|shown| after[before + shown].add(&weight.times(&shares[shown])));
            }
            let term =
                |dice: usize| (score(face) as i64 * (dice - dropped) as i64, after[dice].clone());
            let terms = Vec::from_iter((dropped..=count).rev().map(term));
            let rest = later.map(self.meter, &score)?;
            let rest = if rest.len() > 0 { rest.normalized() } else { rest };
            sums.add_checked(&Dense::of_counts(&rest, &terms, self.meter)?, &W::one(), self.meter)?;
            after.truncate(dropped);
            placed = after;
        }
        Ok(Some(sums.into_table(W::rest(count, &die.total))))
    }
}
