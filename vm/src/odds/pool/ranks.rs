//! Order statistics: answering keeps by walking the faces from one end.
//!
//! At each face, some of the dice not yet placed show it, and so take the next ranks. A state is only
//! how many dice of each kind are still to be placed, with the distribution of the totals so far.
//! Once every rank that matters is taken, the remaining dice need no looking at.

use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::SmallVec;

use super::gather::{Answers, Gather, Placed, Revealed, Scattered, Sums};
use super::mixture::{Alike, Hands, KindCounts, KindId, Mixture};
use super::{Asked, Solver};
use crate::Result;
use crate::base::number;
use crate::cost::{self, odds as price};
use crate::dice::Modifier;
use crate::dice::question::{self, Fold, Total, descending};
use crate::odds::meter::Meter;
use crate::odds::sums::{range, whole_magnitude};
use crate::odds::table::{Table, align};
use crate::odds::weight::Weight;

/// One face of a kind of die.
pub(super) struct Side<W> {
    /// Its index among the values of the walk.
    pub face: usize,
    weight: W,
    /// The weight of all later faces.
    later: W,
}

/// The dice of one kind, as the walk meets their faces.
pub(super) struct Part<W> {
    pub faces: Vec<Side<W>>,
    /// How many of `faces` have been passed.
    pub passed: usize,
    total: W,
    distinct: bool,
}

impl<W: Weight> Part<W> {
    /// The weight of each number of `dice` showing the current face.
    pub fn split(&self, dice: usize) -> Vec<W> {
        let Side { weight: here, later, .. } = &self.faces[self.passed];
        let faces = self.faces.len() - self.passed;
        if self.distinct {
            let mut weights = vec![W::whole((faces - dice) as u64), W::whole(dice as u64)];
            W::normalize(&mut weights, W::whole(faces as u64));
            weights.truncate(dice + 1);
            return weights;
        }
        let mut weights = W::split(dice, here, later);
        if faces == 1 {
            weights[..dice].fill(W::zero());
        }
        weights
    }

    /// The weight of `dice` showing any faces from the one with this index on.
    pub fn rest(&self, from: usize, dice: usize) -> W {
        let left = from.checked_sub(1).map_or(&self.total, |before| &self.faces[before].later);
        if self.distinct { left.clone() } else { W::rest(dice, left) }
    }
}

/// A hand laid out for the walk.
pub(super) struct FaceWalk<W> {
    /// Every value that any die can show, in the order walked.
    pub values: Vec<f64>,
    pub parts: Vec<Part<W>>,
    counts: SmallVec<[usize; 4]>,
    pub total: W,
}

impl<W: Weight> FaceWalk<W> {
    /// Walks until `needed` ranks are taken.
    fn run<G: Gather<W>>(
        &mut self,
        needed: usize,
        gather: &mut G,
        meter: &Meter,
    ) -> Result<G::Known> {
        let size: usize = self.counts.iter().sum();
        let cost = W::product_cost(&self.total, &self.total);
        let mut done = gather.nothing();
        let mut states = BTreeMap::from([(self.counts.clone(), gather.start()?)]);
        for face in 0..self.values.len() {
            meter.spend(self.parts.len(), price::GLANCE)?;
            for index in 0..self.parts.len() {
                let part = &self.parts[index];
                if part.faces.get(part.passed).is_none_or(|next| next.face != face) {
                    continue;
                }
                let (mut after, mut bytes) = (BTreeMap::new(), gather.bytes(&done));
                for (left, from) in &states {
                    let (dice, placed) = (left[index], size - left.iter().sum::<usize>());
                    meter
                        .spend(dice + price::SETUP_TURNS / 2 * left.len(), price::WEIGHT * cost)?;
                    meter.fit(dice, price::WEIGHT_BYTES + 8 * self.total.words())?;
                    let mut finishing = W::zero();
                    for (shown, weight) in
                        part.split(dice).iter().enumerate().filter(|(_, w)| !w.is_zero())
                    {
                        if placed + shown >= needed {
                            finishing.add(&weight.times(&part.rest(part.passed + 1, dice - shown)));
                            continue;
                        }
                        let mut left = left.clone();
                        left[index] -= shown;
                        meter.spend(
                            left.len() + 4,
                            price::TEST * u64::from((after.len() + 2).ilog2()),
                        )?;
                        let to = after.entry(left).or_insert_with(|| gather.nothing());
                        let before = gather.bytes(to);
                        gather.place(
                            from,
                            to,
                            Placed { face, ranks: placed..placed + shown, weight },
                        )?;
                        bytes += gather.bytes(to) - before
                            + if before == 0 { price::TABLE_BYTES } else { 0 };
                        meter.fit(3, bytes)?;
                    }
                    if !finishing.is_zero() {
                        for (_, (other, &dice)) in
                            self.parts.iter().zip(left).enumerate().filter(|&(at, _)| at != index)
                        {
                            finishing = finishing.times(&other.rest(other.passed, dice));
                        }
                        gather.place(
                            from,
                            &mut done,
                            Placed { face, ranks: placed..needed, weight: &finishing },
                        )?;
                    }
                }
                states = after;
                self.parts[index].passed += 1;
            }
        }
        Ok(done)
    }
}

impl<W: Weight> Solver<'_, W> {
    /// Lays a hand out from the highest face, or from the lowest.
    pub(super) fn lay_out(&self, hand: &[Alike], from_lowest: bool) -> Result<FaceWalk<W>> {
        let order = |a: &f64, b: &f64| if from_lowest { a.total_cmp(b) } else { descending(a, b) };
        let tables = || hand.iter().map(|part| self.table(part.kind));
        self.meter.spend(
            tables().map(|table| table.len() + price::SETUP_TURNS / 2).sum(),
            price::SLOW_NUMBER,
        )?;
        let mut values: Vec<f64> = tables().flat_map(|table| table.cells.iter().copied()).collect();
        values.sort_unstable_by(order);
        values.dedup();
        let (mut parts, mut total) = (Vec::new(), W::one());
        for (&Alike { kind, count }, table) in hand.iter().zip(tables()) {
            let distinct = self.is_distinct(kind);
            // Drawing from a bag takes one of its remaining faces at a time, so there "later" is the
            // number of orders in which they could be passed.
            let mut later = if distinct { W::one() } else { W::zero() };
            let mut faces = Vec::with_capacity(table.len());
            for passed in 0..table.len() {
                let row = if from_lowest { table.len() - 1 - passed } else { passed };
                let index = values.partition_point(|value| order(value, &table.cells[row]).is_lt());
                faces.push(Side {
                    face: index,
                    weight: table.weights[row].clone(),
                    later: later.clone(),
                });
                self.meter.spend(1, price::WEIGHT * later.words())?;
                match distinct {
                    true => {
                        later = later.times(&W::normalize(&mut [], W::whole(passed as u64 + 1)))
                    }
                    false => later.add(&table.weights[row]),
                }
            }
            faces.reverse();
            let words = if W::EXACT { count * (1 + later.words() as usize) / 8 } else { 0 };
            self.meter.spend(words, words as u64)?;
            let part = Part { faces, passed: 0, total: later, distinct };
            total = total.times(&part.rest(0, count));
            parts.push(part);
        }
        Ok(FaceWalk { values, parts, counts: hand.iter().map(|part| part.count).collect(), total })
    }

    /// Lays a hand out from whichever end is nearer its kept dice. Gives their ranks from that end.
    fn lay_out_kept(
        &self,
        hand: &KindCounts,
        kept: Range<usize>,
    ) -> Result<(FaceWalk<W>, Range<usize>)> {
        let size = hand.size();
        let from_lowest = size - kept.start < kept.end;
        let kept = if from_lowest { size - kept.end..size - kept.start } else { kept };
        Ok((self.lay_out(hand.parts(), from_lowest)?, kept))
    }

    /// The sum of what the kept dice score, given the whole-number scores of each face.
    pub(super) fn add_kept(
        &mut self,
        hand: &KindCounts,
        kept: Range<usize>,
        mut score: impl FnMut(&mut Self, f64) -> Result<Table<W>>,
    ) -> Result<Table<W>> {
        let (mut walk, kept) = self.lay_out_kept(hand, kept)?;
        if kept.is_empty() {
            return Ok(Table::certain(&[0.0]));
        }
        self.meter.spend(walk.values.len(), price::ENTRY)?;
        self.meter.fit(walk.values.len(), price::TABLE_BYTES)?;
        let mut scores =
            walk.values.iter().map(|&value| score(self, value)).collect::<Result<Vec<_>, _>>()?;
        // Every path scores the same number of dice, so one total for all scores carries through.
        let mut shared = W::one();
        for score in &scores {
            align(&mut shared, &score.total, std::iter::empty(), self.meter)?;
        }
        for score in &mut scores {
            align(&mut score.total, &shared, score.weights.iter_mut(), self.meter)?;
        }
        self.meter.spend(kept.len(), (kept.len() as u64).saturating_mul(shared.words()))?;
        let total = walk.total.times(&W::rest(kept.len(), &shared));
        let (low, high) =
            scores.iter().map(range).fold((f64::MAX, f64::MIN), |(low, high), (least, most)| {
                (low.min(least), high.max(most))
            });
        let outcomes: usize = scores.iter().map(Table::len).sum();
        let cost = W::product_cost(&walk.total, &shared);
        let mut sums = Sums::new(scores, kept.clone(), cost, self.meter);
        if high - low <= 64.0 * outcomes as f64 {
            return Ok(walk.run(kept.end, &mut sums, self.meter)?.into_table(total));
        }
        let sums = walk.run(kept.end, &mut Scattered(sums), self.meter)?;
        Ok(Table { total, ..sums.finish() })
    }

    /// The joint answers to some questions.
    pub(super) fn ask(&mut self, hand: &KindCounts, questions: &[Asked]) -> Result<Table<W>> {
        let size = hand.size();
        if questions.iter().any(|modifiers| question::early(modifiers) > 0) {
            let hands = self.reveal(hand, &[])?;
            return self.mix(&hands, questions.len(), |this, hand| this.ask_known(hand, questions));
        }
        let asked: Vec<_> = questions.iter().map(|modifiers| Total::of(modifiers, size)).collect();
        if let [total] = &asked[..] {
            let fits = |kind: KindId| {
                whole_magnitude(self.table(kind))
                    .is_some_and(|most| number::in_range(most * size as f64))
            };
            if total.counts() || hand.parts().iter().all(|part| fits(part.kind)) {
                if total.ranks.len() == size && !self.has_distinct(hand) {
                    return self.add_up(hand, |this, kind| {
                        this.table(kind).map(this.meter, |x| total.score(x))
                    });
                }
                let score = |_: &mut Self, value| Ok(Table::certain(&[total.score(value)]));
                return self.add_kept(hand, total.ranks.clone(), score);
            }
        }
        let hand = self.merge_alike(hand, &asked)?;
        self.fold(&hand, &asked)
    }

    /// The answers about a hand whose faces are all known, as the roller gives them.
    fn ask_known(&self, hand: &KindCounts, questions: &[Asked]) -> Result<Table<W>> {
        let work: u64 = questions.iter().map(|modifiers| cost::of_question(modifiers)).sum();
        self.meter.spend(hand.size() + price::SETUP_TURNS, price::TEST * work)?;
        let shown = |part: &Alike| std::iter::repeat_n(self.table(part.kind).cells[0], part.count);
        let mut faces = Vec::from_iter(hand.parts().iter().flat_map(shown));
        faces.sort_unstable_by(descending);
        let answers = questions.iter().map(|asked| question::answer(asked, &faces));
        Ok(Table::certain(&answers.collect::<Result<Vec<_>, _>>()?))
    }

    /// The joint answers to any questions.
    pub(super) fn fold(&self, hand: &KindCounts, questions: &[impl Fold]) -> Result<Table<W>> {
        let needed = questions.iter().map(Fold::depth).max().unwrap_or(0).min(hand.size());
        if needed == 0 {
            let answers = questions.iter().map(|question| question.finish(&question.start()));
            return Ok(Table::certain(&Vec::from_iter(answers)));
        }
        let mut walk = self.lay_out(hand.parts(), false)?;
        let cost = W::product_cost(&walk.total, &walk.total);
        let mut answers = Answers::new(walk.values.clone(), questions, cost, self.meter);
        let memories = walk.run(needed, &mut answers, self.meter)?;
        Ok(Table { total: walk.total, ..answers.finish(memories.table())? })
    }

    /// The hand with neighbouring faces merged wherever no question can tell them apart.
    fn merge_alike(&mut self, hand: &KindCounts, asked: &[Total<'_>]) -> Result<KindCounts> {
        if self.has_distinct(hand) || !asked.iter().all(Total::counts) {
            return Ok(hand.clone());
        }
        let mut leaders = self.lay_out(hand.parts(), true)?.values;
        self.meter.spend(leaders.len(), price::TEST * asked.len() as u64)?;
        leaders.dedup_by(|a, b| asked.iter().all(|total| total.score(*a) == total.score(*b)));
        let mut merged = KindCounts::new();
        for &Alike { kind, count } in hand.parts() {
            let leader =
                |value: f64| leaders[leaders.partition_point(|&leader| leader <= value) - 1];
            merged.add(self.kind_like(self.table(kind).map(self.meter, leader)?)?, count);
        }
        Ok(merged)
    }

    /// The kept dice as hands of known faces, for a modifier that comes after a keep.
    pub(super) fn reveal(
        &mut self,
        hand: &KindCounts,
        keeps: &[Modifier<f64>],
    ) -> Result<Hands<W>> {
        let (mut walk, kept) = self.lay_out_kept(hand, Total::of(keeps, hand.size()).ranks)?;
        if kept.is_empty() {
            return Ok(Mixture::certain(KindCounts::new()));
        }
        let kinds = walk.values.iter().map(|&value| self.point(value)).collect::<Result<_, _>>()?;
        let mut faces = Revealed { kinds, kept: kept.clone(), meter: self.meter };
        let (ways, mut hands) = (walk.run(kept.end, &mut faces, self.meter)?, Mixture::empty());
        for (hand, weight) in ways.entries() {
            hands.add(hand.clone(), weight, &walk.total, self.meter)?;
        }
        Ok(hands)
    }
}

#[cfg(test)]
mod tests {
    use smallvec::smallvec;

    use super::*;
    use crate::dice::Shape;
    use crate::dice::question::Memory;
    use crate::testing::every_roll;

    /// The longest run of faces, which is no sum of what single dice score.
    struct Straight;

    impl Fold for Straight {
        fn start(&self) -> Memory {
            smallvec![0.0; 3]
        }

        fn next(&self, memory: &mut [f64], face: f64, ranks: Range<usize>) -> Result<()> {
            if let [last, run, best] = memory
                && !ranks.is_empty()
                && *last != face
            {
                *run = if *last == face + 1.0 { *run + 1.0 } else { 1.0 };
                (*last, *best) = (face, best.max(*run));
            }
            Ok(())
        }

        fn finish(&self, memory: &[f64]) -> f64 {
            memory[2]
        }

        fn depth(&self) -> usize {
            usize::MAX
        }
    }

    #[test]
    fn any_fold_has_the_odds_that_rolling_it_gives() {
        let meter = Meter::new(1 << 30);
        let mut solver = Solver::<f64>::new(&meter, 0.0);
        let mut hand = KindCounts::of(solver.die(Shape::Numbered(5)).unwrap(), 3);
        hand.add(solver.die(Shape::Numbered(3)).unwrap(), 2);
        let mut ways = [0.0; 6];
        for mut faces in
            every_roll(3, 5).flat_map(|a| every_roll(2, 3).map(move |b| [&a[..], &b].concat()))
        {
            faces.sort_by(descending);
            ways[question::fold(&Straight, &faces).unwrap() as usize] += 1.0;
        }
        let odds = solver.fold(&hand, &[Straight]).unwrap();
        assert_eq!(odds.len(), 5);
        assert!(odds.rows().all(|(run, p)| (p - ways[run[0] as usize] / 1125.0).abs() < 1e-14));
    }
}
