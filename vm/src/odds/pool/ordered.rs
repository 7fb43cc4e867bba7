//! `unique` in general, which rerolls a die for what came before it and so depends on their order.
//!
//! The dice are kept as a line and rewritten from left to right, one at a time. Lines merge as soon
//! as the order of the finished part no longer matters.

use super::hands::{
    Alternative, Division, KindCounts, KindId, Mixture, PassOdds, negative_binomial,
};
use super::{Pass, Solver, Thrown};
use crate::Error;
use crate::dice::Rolled;
use crate::dice::tally::select;
use crate::dice::{Modifier, Retry};
use crate::odds::weight::Weight;

/// A line of dice, part of the way through a pass.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    done: Vec<KindId>,
    /// In reverse, so that the next is last.
    waiting: Vec<KindId>,
}

impl Alternative for Line {
    fn words(&self) -> usize {
        8 + self.done.len() + self.waiting.len()
    }
}

/// What one die can turn into, each with its weight and that weight's total.
type Rewrites<W> = Vec<(Vec<KindId>, W, W)>;

impl<W: Weight> Solver<'_, W> {
    /// The hands after these passes, the last of which is a `unique`.
    pub(super) fn in_order(
        &mut self,
        pool: &Thrown<'_>,
        die: KindId,
        passes: &[Pass<'_>],
    ) -> Result<Mixture<KindCounts, W>, Error> {
        self.meter.left_after(pool.count, pool.count as u64)?;
        let mut lines = Mixture::certain(Line { done: vec![die; pool.count], waiting: Vec::new() });
        for (index, pass) in passes.iter().enumerate() {
            let mut pass_odds = PassOdds::new(pass, pool.shape, die);
            let is_last = index + 1 == passes.len();
            lines = self.map_lines(&lines, |_, line| Line {
                done: Vec::new(),
                waiting: line.done.iter().rev().copied().collect(),
            })?;
            while lines.entries().any(|(line, _)| !line.waiting.is_empty()) {
                lines = self.advance(&lines, &mut pass_odds, is_last)?;
            }
            if pass[0].selects() {
                lines = self.map_lines(&lines, |this, line| this.select(line, pass[0]))?;
            }
        }
        self.map_lines(&lines, |_, line| {
            let mut hand = KindCounts::new();
            line.done.iter().for_each(|&kind| hand.add(kind, 1));
            hand
        })
    }

    fn map_lines<K: Alternative>(
        &self,
        lines: &Mixture<Line, W>,
        f: impl Fn(&Self, &Line) -> K,
    ) -> Result<Mixture<K, W>, Error> {
        let mut mapped = Mixture::empty();
        for (line, weight) in lines.entries() {
            mapped.add(f(self, line), weight, lines.total(), self.meter)?;
        }
        Ok(mapped)
    }

    fn select(&self, line: &Line, modifier: Modifier<f64>) -> Line {
        let mut dice: Vec<Rolled> =
            line.done.iter().map(|&kind| Rolled::new(self.table(kind).cells[0])).collect();
        select(modifier, &mut dice, &mut Vec::new());
        let kept = line.done.iter().zip(dice).filter(|(_, die)| die.is_kept());
        Line { done: kept.map(|(&kind, _)| kind).collect(), waiting: Vec::new() }
    }

    /// Rewrites the next die of every line.
    fn advance(
        &mut self,
        lines: &Mixture<Line, W>,
        pass_odds: &mut PassOdds<'_, W>,
        is_last: bool,
    ) -> Result<Mixture<Line, W>, Error> {
        let mut after = Mixture::empty();
        for (line, weight) in lines.entries() {
            let Some((&kind, waiting)) = line.waiting.split_last() else {
                after.add(line.clone(), weight, lines.total(), self.meter)?;
                continue;
            };
            let probability = weight.over(lines.total());
            for (dice, share, total) in self.rewrite(kind, &line.done, pass_odds, probability)? {
                let mut done = [&line.done[..], &dice].concat();
                if is_last {
                    done.sort_unstable();
                }
                let line = Line { done, waiting: waiting.to_vec() };
                after.add(line, &weight.times(&share), &lines.total().times(&total), self.meter)?;
            }
        }
        if self.losses.tail > 0.0 {
            self.losses.tail += after.prune(self.cutoff);
        }
        Ok(after)
    }

    fn rewrite(
        &mut self,
        kind: KindId,
        before: &[KindId],
        pass_odds: &mut PassOdds<'_, W>,
        probability: f64,
    ) -> Result<Rewrites<W>, Error> {
        let modifier = pass_odds.trigger.pass[0];
        if let Some(mode) = pass_odds.adds_dice() {
            let Division { matching, other, total } = self.divide(kind, pass_odds)?;
            let mut rewrites: Rewrites<W> = other
                .into_iter()
                .map(|(kind, weight)| (vec![kind], weight, total.clone()))
                .collect();
            let Some((exploding, weight)) = matching else { return Ok(rewrites) };
            let (last, more) = self.extras(mode, pass_odds)?;
            let Some((again, chance)) = more else {
                rewrites.push((vec![exploding, last], weight, total));
                return Ok(rewrites);
            };
            let (lengths, lost) = negative_binomial(1, chance, self.cutoff, self.meter)?;
            self.meter.spend(lengths.len(), 8 * lengths.len() as u64)?;
            self.meter.fit(lengths.len(), 8 * lengths.len() as u64)?;
            self.losses.tail += (probability * lost).max(f64::MIN_POSITIVE);
            for (extras, share) in lengths.into_iter().enumerate() {
                let dice =
                    [exploding].into_iter().chain(std::iter::repeat_n(again, extras)).chain([last]);
                rewrites.push((
                    dice.collect(),
                    weight.times(&W::approximately(share)),
                    total.clone(),
                ));
            }
            return Ok(rewrites);
        }
        if !modifier.selects() && !matches!(modifier, Modifier::Unique(..)) {
            let (changed, lost) = self.change(kind, pass_odds)?;
            self.losses.tail += probability * lost;
            return Ok(vec![(vec![changed], W::one(), W::one())]);
        }
        // A keep only needs the face revealed. `unique` may then replace it.
        let seen: Vec<f64> = before.iter().map(|&kind| self.table(kind).cells[0]).collect();
        let is_taken = |face: f64| {
            !modifier.selects() && pass_odds.trigger.matches(face) && seen.contains(&face)
        };
        let (table, die) = (self.table(kind), self.table(pass_odds.die));
        self.meter.spend(table.len() + die.len(), 20 + 2 * seen.len() as u64)?;
        let (stays, taken) =
            (table.filter(|row, _| !is_taken(row[0])), table.filter(|row, _| is_taken(row[0])));
        let again = die.filter(|row, _| {
            matches!(modifier, Modifier::Unique(Retry::Once, _)) || !is_taken(row[0])
        });
        let mut faces = vec![(stays, W::one(), W::one())];
        match (taken.len(), again.len()) {
            (0, _) => {}
            (_, 0) => self
                .losses
                .fail(probability * taken.probability(), || pass_odds.trigger.shape.out_of_faces()),
            _ => faces.push((again.normalized(), taken.sum(), taken.total)),
        }
        let mut rewrites = Vec::new();
        for (table, weight, total) in faces {
            for (face, share) in table.rows() {
                rewrites.push((
                    vec![self.point(face[0])?],
                    weight.times(share),
                    total.times(&table.total),
                ));
            }
        }
        Ok(rewrites)
    }
}
