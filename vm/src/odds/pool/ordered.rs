//! `unique` in general, which rerolls a die for what came before it and so depends on their order.
//!
//! The dice are kept as a line and rewritten from left to right, one at a time. Lines merge as soon
//! as the order of the finished part no longer matters.

use super::hands::{Changed, Division, PassOdds, negative_binomial};
use super::mixture::{Alternative, Hands, KindCounts, KindId, Mixture};
use super::{Pass, Solver, Thrown};
use crate::Result;
use crate::cost::odds as price;
use crate::dice::{Action, Redraws, Rolled, Selection, Traits};
use crate::odds::weight::{Chance, Weight};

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

/// What one die can turn into, each with its chance.
type Rewrites<W> = Vec<(Vec<KindId>, Chance<W>)>;

impl<W: Weight> Solver<'_, W> {
    /// The hands after these passes, the last of which is a `unique`.
    pub(super) fn in_order(
        &mut self,
        pool: &Thrown<'_>,
        die: KindId,
        passes: &[Pass<'_>],
    ) -> Result<Hands<W>> {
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
            if let Some(selection) = pass[0].selection() {
                lines = self.map_lines(&lines, |this, line| this.select(line, selection))?;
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
    ) -> Result<Mixture<K, W>> {
        let mut mapped = Mixture::empty();
        for (line, weight) in lines.entries() {
            mapped.add(f(self, line), weight, lines.total(), self.meter)?;
        }
        Ok(mapped)
    }

    fn select(&self, line: &Line, selection: Selection<f64>) -> Line {
        let mut dice: Vec<Rolled> =
            line.done.iter().map(|&kind| Rolled::new(self.table(kind).cells[0])).collect();
        selection.apply(&mut dice, &mut Vec::new());
        let kept = line.done.iter().zip(dice).filter(|(_, die)| die.is_kept());
        Line { done: kept.map(|(&kind, _)| kind).collect(), waiting: Vec::new() }
    }

    /// Rewrites the next die of every line.
    fn advance(
        &mut self,
        lines: &Mixture<Line, W>,
        pass_odds: &mut PassOdds<'_, W>,
        is_last: bool,
    ) -> Result<Mixture<Line, W>> {
        let mut after = Mixture::empty();
        for (line, weight) in lines.entries() {
            let Some((&kind, waiting)) = line.waiting.split_last() else {
                after.add(line.clone(), weight, lines.total(), self.meter)?;
                continue;
            };
            let probability = weight.over(lines.total());
            for (dice, Chance { weight: share, total }) in
                self.rewrite(kind, &line.done, pass_odds, probability)?
            {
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
    ) -> Result<Rewrites<W>> {
        let Traits { action, redraws, adds_dice, needs_order, .. } =
            pass_odds.trigger.pass[0].traits();
        if let Some(Changed { kind, lost }) = self.change(kind, pass_odds)? {
            self.losses.tail += probability * lost;
            return Ok(vec![(vec![kind], Chance::certain())]);
        }
        if let (Action::Explode(mode), true) = (action, adds_dice) {
            let Division { matching, other, total } = self.divide(kind, pass_odds)?;
            let mut rewrites: Rewrites<W> = other
                .into_iter()
                .map(|(kind, weight)| (vec![kind], Chance { weight, total: total.clone() }))
                .collect();
            let Some((exploding, weight)) = matching else { return Ok(rewrites) };
            let (last, more) = self.extras(mode, pass_odds)?;
            let Some((again, chance)) = more else {
                rewrites.push((vec![exploding, last], Chance { weight, total }));
                return Ok(rewrites);
            };
            let (lengths, lost) = negative_binomial(1, chance, self.cutoff, self.meter)?;
            self.meter.spend(lengths.len(), price::WEIGHT * lengths.len() as u64)?;
            self.meter.fit(lengths.len(), 8 * lengths.len() as u64)?;
            self.losses.tail += (probability * lost).max(f64::MIN_POSITIVE);
            for (extras, share) in lengths.into_iter().enumerate() {
                let dice =
                    [exploding].into_iter().chain(std::iter::repeat_n(again, extras)).chain([last]);
                let weight = weight.times(&W::approximately(share));
                rewrites.push((dice.collect(), Chance { weight, total: total.clone() }));
            }
            return Ok(rewrites);
        }
        // A keep only needs the face revealed. `unique` may then replace it.
        let seen: Vec<f64> = before.iter().map(|&kind| self.table(kind).cells[0]).collect();
        let is_taken =
            |face: f64| needs_order && pass_odds.trigger.matches(face) && seen.contains(&face);
        let (table, die) = (self.table(kind), self.table(pass_odds.die));
        self.meter
            .spend(table.len() + die.len(), price::BRANCH + price::GLANCE * seen.len() as u64)?;
        let (stays, taken) =
            (table.filter(|row, _| !is_taken(row[0])), table.filter(|row, _| is_taken(row[0])));
        let again = die.filter(|row, _| redraws == Redraws::Once || !is_taken(row[0]));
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
                let chance =
                    Chance { weight: weight.times(share), total: total.times(&table.total) };
                rewrites.push((vec![self.point(face[0])?], chance));
            }
        }
        Ok(rewrites)
    }
}
