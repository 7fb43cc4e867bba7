//! Order statistics: answering keeps by walking the faces from one end.
//!
//! At each face, some of the dice not yet placed show it, and so take the next ranks. A state is only
//! how many dice of each kind are still to be placed, with the distribution of the totals so far.
//! Once every rank that matters is taken, the remaining dice need no looking at.

use std::collections::BTreeMap;
use std::ops::Range;

use smallvec::SmallVec;

use super::Solver;
use super::hands::{KindCounts, KindId, Mixture};
use crate::Error;
use crate::base::number::Binary;
use crate::dice::Modifier;
use crate::dice::tally::{Scoring, descending, kept_ranks};
use crate::odds::meter::Meter;
use crate::odds::sums::{Dense, convolve, range, whole_magnitude};
use crate::odds::table::{Table, TableBuilder, align};
use crate::odds::weight::Weight;

/// What is gathered about the dice placed so far.
trait Gather<W> {
    type Totals;

    fn nothing(&self) -> Self::Totals;
    fn start(&self) -> Result<Self::Totals, Error>;
    fn bytes(&self, totals: &Self::Totals) -> u64;

    /// Adds `from` to `to`, given that the dice at these ranks show the face with this index.
    fn place(
        &mut self,
        from: &Self::Totals,
        to: &mut Self::Totals,
        face: usize,
        ranks: Range<usize>,
        weight: &W,
    ) -> Result<(), Error>;
}

/// The dice of one kind, as the walk meets their faces.
struct Part<W> {
    /// Each face's index in the walk, its weight, and the weight of all later ones.
    faces: Vec<(usize, W, W)>,
    /// How many of `faces` have been passed.
    passed: usize,
    total: W,
    distinct: bool,
}

impl<W: Weight> Part<W> {
    /// The weight of each number of `dice` showing the current face.
    fn split(&self, dice: usize) -> Vec<W> {
        let (_, here, later) = &self.faces[self.passed];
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
    fn rest(&self, from: usize, dice: usize) -> W {
        let left = from.checked_sub(1).map_or(&self.total, |before| &self.faces[before].2);
        if self.distinct { left.clone() } else { W::rest(dice, left) }
    }
}

/// A hand laid out for the walk.
struct FaceWalk<W> {
    /// Every value that any die can show, in the order walked.
    values: Vec<f64>,
    parts: Vec<Part<W>>,
    counts: SmallVec<[usize; 4]>,
    total: W,
}

impl<W: Weight> FaceWalk<W> {
    /// Walks until `needed` ranks are taken.
    fn run<G: Gather<W>>(
        &mut self,
        needed: usize,
        gather: &mut G,
        meter: &Meter,
    ) -> Result<G::Totals, Error> {
        let size: usize = self.counts.iter().sum();
        let cost = W::product_cost(&self.total, &self.total);
        let mut done = gather.nothing();
        let mut states = BTreeMap::from([(self.counts.clone(), gather.start()?)]);
        for face in 0..self.values.len() {
            meter.spend(self.parts.len(), 2)?;
            for index in 0..self.parts.len() {
                let part = &self.parts[index];
                if part.faces.get(part.passed).is_none_or(|next| next.0 != face) {
                    continue;
                }
                let (mut after, mut bytes) = (BTreeMap::new(), gather.bytes(&done));
                for (left, from) in &states {
                    let (dice, placed) = (left[index], size - left.iter().sum::<usize>());
                    meter.spend(dice + 8 * left.len(), 8 * cost)?;
                    meter.fit(dice, 32 + 8 * self.total.words())?;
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
                        meter.spend(left.len() + 4, 4 * u64::from((after.len() + 2).ilog2()))?;
                        let to = after.entry(left).or_insert_with(|| gather.nothing());
                        let before = gather.bytes(to);
                        gather.place(from, to, face, placed..placed + shown, weight)?;
                        bytes += gather.bytes(to) - before + if before == 0 { 256 } else { 0 };
                        meter.fit(3, bytes)?;
                    }
                    if !finishing.is_zero() {
                        for (_, (other, &dice)) in
                            self.parts.iter().zip(left).enumerate().filter(|p| p.0 != index)
                        {
                            finishing = finishing.times(&other.rest(other.passed, dice));
                        }
                        gather.place(from, &mut done, face, placed..needed, &finishing)?;
                    }
                }
                states = after;
                self.parts[index].passed += 1;
            }
        }
        Ok(done)
    }
}

/// Of `size` dice ranked from the highest, those that these steps leave.
fn window(modifiers: &[Modifier<f64>], size: usize) -> Range<usize> {
    modifiers.iter().filter(|modifier| modifier.selects()).fold(0..size, |window, &modifier| {
        let kept = kept_ranks(modifier, window.len());
        window.start + kept.start..window.start + kept.end
    })
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> usize {
    a.end.min(b.end).saturating_sub(a.start.max(b.start))
}

impl<W: Weight> Solver<'_, W> {
    /// Lays a hand out from the highest face, or from the lowest.
    fn lay_out(&self, hand: &KindCounts, from_lowest: bool) -> Result<FaceWalk<W>, Error> {
        let order = |a: &f64, b: &f64| if from_lowest { a.total_cmp(b) } else { descending(a, b) };
        let tables = || hand.parts().iter().map(|part| self.table(part.0));
        self.meter.spend(tables().map(|table| table.len() + 8).sum(), 40)?;
        let mut values: Vec<f64> = tables().flat_map(|table| table.cells.iter().copied()).collect();
        values.sort_unstable_by(order);
        values.dedup();
        let (mut parts, mut total) = (Vec::new(), W::one());
        for (&(kind, count), table) in hand.parts().iter().zip(tables()) {
            let distinct = self.is_distinct(kind);
            // Drawing from a bag takes one of its remaining faces at a time, so there "later" is the
            // number of orders in which they could be passed.
            let mut later = if distinct { W::one() } else { W::zero() };
            let mut faces = Vec::with_capacity(table.len());
            for modifier in 0..table.len() {
                let row = if from_lowest { table.len() - 1 - modifier } else { modifier };
                let index = values.partition_point(|value| order(value, &table.cells[row]).is_lt());
                faces.push((index, table.weights[row].clone(), later.clone()));
                self.meter.spend(1, 8 * later.words())?;
                match distinct {
                    true => {
                        later = later.times(&W::normalize(&mut [], W::whole(modifier as u64 + 1)))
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
        Ok(FaceWalk {
            values,
            parts,
            counts: hand.parts().iter().map(|part| part.1).collect(),
            total,
        })
    }

    /// Lays a hand out from whichever end is nearer its kept dice. Gives their ranks from that end.
    fn lay_out_kept(
        &self,
        hand: &KindCounts,
        keeps: &[Modifier<f64>],
    ) -> Result<(FaceWalk<W>, Range<usize>), Error> {
        let (size, kept) = (hand.size(), window(keeps, hand.size()));
        let from_lowest = size - kept.start < kept.end;
        let kept = if from_lowest { size - kept.end..size - kept.start } else { kept };
        Ok((self.lay_out(hand, from_lowest)?, kept))
    }

    /// The sum of what the kept dice score, given the whole-number scores of each face.
    pub(super) fn add_kept(
        &mut self,
        hand: &KindCounts,
        keeps: &[Modifier<f64>],
        mut score: impl FnMut(&mut Self, f64) -> Result<Table<W>, Error>,
    ) -> Result<Table<W>, Error> {
        let (mut walk, kept) = self.lay_out_kept(hand, keeps)?;
        if kept.is_empty() {
            return Ok(Table::certain(&[0.0]));
        }
        self.meter.spend(walk.values.len(), 60)?;
        self.meter.fit(walk.values.len(), 256)?;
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
        let (low, high) = scores
            .iter()
            .map(range)
            .fold((f64::MAX, f64::MIN), |a, b| (a.0.min(b.0), a.1.max(b.1)));
        let outcomes: usize = scores.iter().map(Table::len).sum();
        let cost = W::product_cost(&walk.total, &shared);
        let mut sums = Sums {
            scores,
            powers: Vec::new(),
            face: 0,
            kept: kept.clone(),
            cost,
            meter: self.meter,
        };
        if high - low <= 64.0 * outcomes as f64 {
            return Ok(walk.run(kept.end, &mut sums, self.meter)?.into_table(total));
        }
        let sums = walk.run(kept.end, &mut Scattered(sums), self.meter)?;
        Ok(Table { total, ..sums.finish() })
    }

    /// The joint answers to some questions.
    pub(super) fn ask(
        &mut self,
        hand: &KindCounts,
        questions: &[Vec<Modifier<f64>>],
    ) -> Result<Table<W>, Error> {
        let size = hand.size();
        if let [modifiers] = questions {
            let scoring = Scoring::of(modifiers);
            let fits = |kind: KindId| {
                whole_magnitude(self.table(kind))
                    .is_some_and(|most| crate::base::number::in_range(most * size as f64))
            };
            if scoring.counts() || hand.parts().iter().all(|part| fits(part.0)) {
                if !modifiers.iter().any(Modifier::selects) && !self.has_distinct(hand) {
                    return self.add_up(hand, |this, kind| {
                        this.table(kind).map(this.meter, |x| scoring.score(x))
                    });
                }
                return self.add_kept(hand, modifiers, |_, value| {
                    Ok(Table::certain(&[scoring.score(value)]))
                });
            }
        }
        let asked: Vec<_> = questions
            .iter()
            .map(|modifiers| (window(modifiers, size), Scoring::of(modifiers)))
            .collect();
        let needed =
            asked.iter().filter(|(kept, _)| !kept.is_empty()).map(|(kept, _)| kept.end).max();
        let Some(needed) = needed else { return Ok(Table::certain(&vec![0.0; asked.len()])) };
        let hand = self.merge_alike(hand, &asked)?;
        let mut walk = self.lay_out(&hand, false)?;
        let cost = W::product_cost(&walk.total, &walk.total);
        let mut answers = Answers { values: walk.values.clone(), asked, cost, meter: self.meter };
        let table = walk.run(needed, &mut answers, self.meter)?.finish();
        Ok(Table { total: walk.total, ..table })
    }

    /// The hand with neighbouring faces merged wherever no question can tell them apart.
    fn merge_alike(
        &mut self,
        hand: &KindCounts,
        asked: &[(Range<usize>, Scoring)],
    ) -> Result<KindCounts, Error> {
        if self.has_distinct(hand) || asked.iter().any(|(_, scoring)| !scoring.counts()) {
            return Ok(hand.clone());
        }
        let mut leaders = self.lay_out(hand, true)?.values;
        self.meter.spend(leaders.len(), 4 * asked.len() as u64)?;
        leaders.dedup_by(|a, b| {
            asked.iter().all(|(_, scoring)| scoring.score(*a) == scoring.score(*b))
        });
        let mut merged = KindCounts::new();
        for &(kind, count) in hand.parts() {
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
    ) -> Result<Mixture<KindCounts, W>, Error> {
        let (mut walk, kept) = self.lay_out_kept(hand, keeps)?;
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

/// Gathers one whole-number sum.
struct Sums<'m, W> {
    scores: Vec<Table<W>>,
    /// The sums of none, one, two and more scores of the face `face`.
    powers: Vec<Table<W>>,
    face: usize,
    kept: Range<usize>,
    cost: u64,
    meter: &'m Meter,
}

impl<W: Weight> Sums<'_, W> {
    /// Calls `add` with each sum that the kept dice among these ranks can score, and its weight.
    fn each_score(
        &mut self,
        face: usize,
        ranks: &Range<usize>,
        weight: &W,
        mut add: impl FnMut(f64, &W) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let (dice, score) = (overlap(ranks, &self.kept), &self.scores[face]);
        if score.len() == 1 && score.weights[0] == W::one() {
            return add(score.cells[0] * dice as f64 + 0.0, weight);
        }
        if self.powers.is_empty() || std::mem::replace(&mut self.face, face) != face {
            (self.powers, self.face) = (vec![Table::certain(&[0.0])], face);
        }
        while self.powers.len() <= dice {
            let next = convolve(&self.powers[self.powers.len() - 1], score, self.meter)?;
            self.meter.fit(next.len() * self.powers.len(), next.row_bytes())?;
            self.powers.push(next);
        }
        self.powers[dice].rows().try_for_each(|(sum, share)| add(sum[0], &weight.times(share)))
    }
}

impl<W: Weight> Gather<W> for Sums<'_, W> {
    type Totals = Dense<W>;

    fn nothing(&self) -> Dense<W> {
        Dense::empty()
    }

    fn start(&self) -> Result<Dense<W>, Error> {
        Ok(Dense::certain(0))
    }

    fn bytes(&self, totals: &Dense<W>) -> u64 {
        totals.len() as u64 * (size_of::<W>() as u64 + self.cost / 4)
    }

    fn place(
        &mut self,
        from: &Dense<W>,
        to: &mut Dense<W>,
        face: usize,
        ranks: Range<usize>,
        weight: &W,
    ) -> Result<(), Error> {
        let (meter, cost) = (self.meter, self.cost);
        self.each_score(face, &ranks, weight, |score, weight| {
            let growth = to.growth(from, score as i64);
            meter.spend(from.len() + growth + 20, cost)?;
            meter.fit(growth, 32)?;
            to.add_shifted(from, score as i64, weight);
            Ok(())
        })
    }
}

/// As [`Sums`], for scores so far apart that most numbers between their sums are impossible.
struct Scattered<'m, W>(Sums<'m, W>);

impl<'m, W: Weight> Gather<W> for Scattered<'m, W> {
    type Totals = TableBuilder<'m, W>;

    fn nothing(&self) -> TableBuilder<'m, W> {
        TableBuilder::new(1, W::one(), self.0.meter)
    }

    fn start(&self) -> Result<TableBuilder<'m, W>, Error> {
        let mut start = self.nothing();
        start.add([0.0], W::one()).map(|_| start)
    }

    fn bytes(&self, totals: &TableBuilder<'m, W>) -> u64 {
        totals.table().len() as u64 * (40 + self.0.cost / 4)
    }

    fn place(
        &mut self,
        from: &TableBuilder<'m, W>,
        to: &mut TableBuilder<'m, W>,
        face: usize,
        ranks: Range<usize>,
        weight: &W,
    ) -> Result<(), Error> {
        let (meter, cost) = (self.0.meter, self.0.cost);
        self.0.each_score(face, &ranks, weight, |score, weight| {
            meter.spend(from.table().len(), cost)?;
            from.table().rows().try_for_each(|(sum, share)| {
                to.add([sum[0] + score], share.times(weight)).map(drop)
            })
        })
    }
}

/// Gathers several totals at once, adding die by die from the highest as a roll does.
struct Answers<'m> {
    values: Vec<f64>,
    asked: Vec<(Range<usize>, Scoring)>,
    cost: u64,
    meter: &'m Meter,
}

impl<'m, W: Weight> Gather<W> for Answers<'m> {
    type Totals = TableBuilder<'m, W>;

    fn nothing(&self) -> TableBuilder<'m, W> {
        TableBuilder::new(self.asked.len(), W::one(), self.meter)
    }

    fn start(&self) -> Result<TableBuilder<'m, W>, Error> {
        let mut start: TableBuilder<'m, W> = self.nothing();
        start.add(self.asked.iter().map(|_| 0.0), W::one()).map(|_| start)
    }

    fn bytes(&self, totals: &TableBuilder<'m, W>) -> u64 {
        totals.table().len() as u64 * (32 + 8 * self.asked.len() as u64 + self.cost / 4)
    }

    fn place(
        &mut self,
        from: &TableBuilder<'m, W>,
        to: &mut TableBuilder<'m, W>,
        face: usize,
        ranks: Range<usize>,
        weight: &W,
    ) -> Result<(), Error> {
        let term = |(kept, scoring): &(Range<usize>, Scoring)| match (
            scoring.score(self.values[face]),
            overlap(&ranks, kept),
        ) {
            (score, dice) if scoring.counts() => (score * dice as f64, 1),
            added => added,
        };
        let terms: SmallVec<[(f64, usize); 4]> = self.asked.iter().map(term).collect();
        let additions: usize = terms.iter().map(|term| term.1 + 2).sum();
        self.meter.spend(from.table().len() + 2, self.cost + additions as u64)?;
        let mut totals = SmallVec::<[f64; 4]>::new();
        for (row, share) in from.table().rows() {
            totals.clear();
            for (&total, &(term, times)) in row.iter().zip(&terms) {
                totals.push((0..times).try_fold(total, |total, _| Binary::Add.apply(total, term))?);
            }
            to.add(totals.iter().copied(), share.times(weight))?;
        }
        Ok(())
    }
}

/// Gathers the kept faces themselves.
struct Revealed<'m> {
    kinds: Vec<KindId>,
    kept: Range<usize>,
    meter: &'m Meter,
}

impl<W: Weight> Gather<W> for Revealed<'_> {
    type Totals = Mixture<KindCounts, W>;

    fn nothing(&self) -> Mixture<KindCounts, W> {
        Mixture::empty()
    }

    fn start(&self) -> Result<Mixture<KindCounts, W>, Error> {
        Ok(Mixture::certain(KindCounts::new()))
    }

    fn bytes(&self, totals: &Mixture<KindCounts, W>) -> u64 {
        totals.entries().len() as u64 * (160 + 16 * self.kept.len().min(self.kinds.len()) as u64)
    }

    fn place(
        &mut self,
        from: &Mixture<KindCounts, W>,
        to: &mut Mixture<KindCounts, W>,
        face: usize,
        ranks: Range<usize>,
        weight: &W,
    ) -> Result<(), Error> {
        from.entries().try_for_each(|(hand, share)| {
            let mut hand = hand.clone();
            hand.add(self.kinds[face], overlap(&ranks, &self.kept));
            to.add(hand, &share.times(weight), &W::one(), self.meter)
        })
    }
}
