//! Questions about pools that are made from other pools, as small machines that are fed one face at a time.
//!
//! Take `nth(without(6d6, 4d6), 1)`. The two thrown pools are *sources*. At each face, from the highest
//! down, a [`Stream`] turns how many dice of each source show it into how many of its own do: here, the
//! difference, of which only the first rank is kept. A [`Reading`] adds that to its memory. [`super::walk`]
//! does this for every way that the dice can fall, and merges the ways whose memories are equal.

use std::ops::Range;

use super::mixture::{Alike, Hands, KindCounts, Mixture};
use super::{Outcomes, Solver, Thrown};
use crate::Result;
use crate::base::number::{self, Binary};
use crate::cost::Spending;
use crate::cost::odds as price;
use crate::dice::held::Run;
use crate::dice::question::{Total, overlap};
use crate::dice::{Modifier, passes};
use crate::odds::meter::Losses;
use crate::odds::sums::whole_magnitude;
use crate::odds::table::{Table, TableBuilder};
use crate::odds::weight::Weight;

/// As many dice as no pool has. Keeps that count from the highest die give the same ranks in any pool.
pub(in crate::odds) const ENDLESS: usize = usize::MAX / 4;

/// A pool, in terms of sources.
#[derive(Clone)]
pub(in crate::odds) enum Stream {
    Source(usize),
    Join(Box<[Self; 2]>),
    Without(Box<[Self; 2]>),
    /// Unless its keeps all count from the highest die, the size of the inner pool must be fixed.
    Keep(Box<Self>, Vec<Modifier<f64>>),
}

/// What is wanted of a stream.
pub(in crate::odds) enum Reading<'a> {
    /// The sum of what each die scores.
    Sum(Stream, Box<dyn Fn(f64) -> f64 + 'a>),
    /// The sum of what the size of each set scores.
    SumOfSets(Stream, Box<dyn Fn(f64) -> f64 + 'a>),
    Straight(Stream),
    Beats([Stream; 2]),
    /// A number that starts at 0, and that this changes for each face and how many dice show it.
    Fold(Stream, Box<dyn Fn(f64, f64, usize) -> Result<f64> + 'a>),
}

/// The hands that a source can be.
pub(in crate::odds) struct Source<W>(pub(super) Hands<W>);

/// One face, as the machines meet it.
pub(super) struct Face<'a> {
    pub value: f64,
    /// For each source, how many of its dice show it, and how many it has in all.
    pub shown: &'a [usize],
    pub sizes: &'a [usize],
}

impl Stream {
    fn size(&self, sizes: &[usize]) -> usize {
        match self {
            Self::Source(source) => sizes[*source],
            Self::Join(both) => (both[0].size(sizes) + both[1].size(sizes)).min(ENDLESS),
            Self::Without(_) => ENDLESS,
            Self::Keep(inner, keeps) => Total::of(keeps, inner.size(sizes)).ranks.len(),
        }
    }

    /// How many cells of memory it takes, and roughly the steps to feed it a face.
    fn cost(&self) -> [usize; 2] {
        match self {
            Self::Source(_) => [0, 1],
            Self::Join(both) | Self::Without(both) => {
                let [a, b] = [&both[0], &both[1]].map(Self::cost);
                [a[0] + b[0], a[1] + b[1] + 1]
            }
            Self::Keep(inner, keeps) => {
                let [cells, steps] = inner.cost();
                [cells + 1, 2 * steps + 4 * keeps.len()]
            }
        }
    }

    /// How many of its dice show a face. It takes its cells from the front of the memory.
    fn shown(&self, face: &Face<'_>, memory: &mut &mut [f64]) -> usize {
        match self {
            Self::Source(source) => face.shown[*source],
            Self::Join(both) => both[0].shown(face, memory) + both[1].shown(face, memory),
            Self::Without(both) => {
                both[0].shown(face, memory).saturating_sub(both[1].shown(face, memory))
            }
            Self::Keep(inner, keeps) => {
                let (dice, [seen]) = (inner.shown(face, memory), take(memory));
                let Range { start, end } = Total::of(keeps, inner.size(face.sizes)).ranks;
                let ranks = *seen as usize..*seen as usize + dice;
                // Past the last rank that matters, the count is forgotten so that ways can merge.
                *seen = ranks.end.min(if end > ENDLESS / 2 { start } else { end }) as f64;
                overlap(&ranks, &(start..end))
            }
        }
    }

    /// The sources that it joins, if that is all it does.
    pub fn joined(&self) -> Option<Vec<usize>> {
        match self {
            Self::Source(source) => Some(vec![*source]),
            Self::Join(both) => Some([both[0].joined()?, both[1].joined()?].concat()),
            Self::Without(_) | Self::Keep(..) => None,
        }
    }
}

fn take<'a, const N: usize>(memory: &mut &'a mut [f64]) -> &'a mut [f64; N] {
    let (cells, rest) =
        std::mem::take(memory).split_first_chunk_mut().expect("its cells were counted");
    *memory = rest;
    cells
}

impl Reading<'_> {
    /// How many cells of memory it takes, of which the last is its answer; and roughly its steps.
    pub(super) fn cost(&self) -> [usize; 2] {
        let (streams, own) = match self {
            Self::Sum(stream, _) | Self::SumOfSets(stream, _) | Self::Fold(stream, _) => {
                (std::slice::from_ref(stream), 1)
            }
            Self::Straight(stream) => (std::slice::from_ref(stream), 3),
            Self::Beats(both) => (&both[..], 2),
        };
        streams.iter().map(Stream::cost).fold([own, 8], |all, it| [all[0] + it[0], all[1] + it[1]])
    }

    pub(super) fn read(&self, face: &Face<'_>, memory: &mut &mut [f64]) -> Result<()> {
        match self {
            Self::Sum(stream, score) => {
                let (dice, [sum], score) =
                    (stream.shown(face, memory), take(memory), score(face.value));
                let at_once = *sum + score * dice as f64;
                // Each addition of a fraction may round, so they cannot be one product.
                *sum = match number::is_whole(score) && number::is_whole(*sum) {
                    true => number::checked(at_once)?,
                    false => (0..dice).try_fold(*sum, |sum, _| Binary::Add.apply(sum, score))?,
                };
            }
            Self::SumOfSets(stream, score) => {
                let (dice, [sum]) = (stream.shown(face, memory), take(memory));
                *sum += if dice > 0 { score(dice as f64) } else { 0.0 };
            }
            Self::Straight(stream) => {
                let (dice, [last, length, longest]) = (stream.shown(face, memory), take(memory));
                let run = Run { last: *last, length: *length, longest: *longest };
                let Run { last: face, length: run, longest: best } = match dice {
                    1.. => run.with(face.value),
                    0 if face.value <= run.last - 1.0 => {
                        Run { longest: run.longest, ..Run::default() }
                    }
                    0 => run,
                };
                (*last, *length, *longest) = (face, run, best);
            }
            Self::Beats([a, b]) => {
                // `lead` is how many more dice the first has shown, all of which are above this face.
                let (a, b, [lead, wins]) =
                    (a.shown(face, memory), b.shown(face, memory), take(memory));
                *wins += lead.clamp(0.0, b as f64);
                *lead += a as f64 - b as f64;
            }
            Self::Fold(stream, next) => {
                let (dice, [so_far]) = (stream.shown(face, memory), take(memory));
                *so_far = if dice > 0 { next(*so_far, face.value, dice)? } else { *so_far };
            }
        }
        Ok(())
    }
}

impl<W: Weight> Solver<'_, W> {
    /// A thrown pool as a source, with the keeps that are left for its stream to do.
    pub fn thrown_source(
        &mut self,
        pool: &Thrown<'_>,
        is_deck: bool,
    ) -> Result<(Source<W>, Vec<Modifier<f64>>)> {
        if is_deck {
            let cards = KindCounts::of(self.deck(pool.shape)?, pool.count);
            return Ok((Source(Mixture::certain(cards)), Vec::new()));
        }
        let (die, all) = (self.die(pool.shape)?, Vec::from_iter(passes(&pool.modifiers)));
        let (first, keeps) =
            all.split_at(all.iter().rposition(|it| it[0].keep().is_none()).map_or(0, |it| it + 1));
        Ok((Source(self.hands(pool, die, first)?), keeps.concat()))
    }

    /// A source that has so many dice with each of these distributions.
    pub fn dice_source(
        &mut self,
        dice: impl Iterator<Item = (Table<W>, usize)>,
    ) -> Result<Source<W>> {
        let mut hand = KindCounts::new();
        for (die, count) in dice {
            hand.add(self.kind_like(die)?, count);
        }
        Ok(Source(Mixture::certain(hand)))
    }

    /// A source that shows one of these lists of faces, each with its weight out of a total.
    pub fn known_source<'w, F: AsRef<[f64]>>(
        &mut self,
        ways: impl Iterator<Item = (F, &'w W)>,
        total: &W,
    ) -> Result<Source<W>>
    where
        W: 'w,
    {
        let mut hands = Mixture::empty();
        for (faces, weight) in ways {
            let mut hand = KindCounts::new();
            for set in faces.as_ref().chunk_by(f64::eq) {
                hand.add(self.point(set[0])?, set.len());
            }
            hands.add(hand, weight, total, self.meter)?;
        }
        Ok(Source(hands))
    }

    /// The joint distribution of some readings of these sources.
    pub fn read(&mut self, sources: &[Source<W>], readings: &[Reading<'_>]) -> Result<Table<W>> {
        let each = Vec::from_iter(sources.iter().map(|it| Vec::from_iter(it.0.entries())));
        let ways = each.iter().fold(1usize, |ways, hands| ways.saturating_mul(hands.len()));
        self.meter.left_after(ways, price::POOL)?;
        let total = sources.iter().fold(W::one(), |total, source| total.times(source.0.total()));
        let mut mixed = TableBuilder::new(readings.len(), W::one(), self.meter);
        for mut way in 0..ways {
            self.meter.spend(1, price::POOL)?;
            let (mut hands, mut weight) = (Vec::new(), W::one());
            for choices in &each {
                let (hand, share) = choices[way % choices.len()];
                (way, weight) = (way / choices.len(), weight.times(share));
                hands.push(hand);
            }
            let answers = match self.add_scores(&hands, readings)? {
                Some(answers) => answers,
                None => self.walk(&hands, readings)?,
            };
            mixed.mix_in(&answers, &weight, &total)?;
        }
        Ok(mixed.finish())
    }

    /// Counts what was lost in making a source.
    pub fn lose(&mut self, losses: &Losses) {
        self.losses.absorb(losses, 1.0);
    }

    /// A table with all that was lost on the way to it.
    pub fn finish(self, table: Table<W>) -> Outcomes<W> {
        Outcomes { table, losses: self.losses, spending: Spending::default() }
    }

    /// The readings, if each is a sum of whole scores over all the dice. They can then be added in any order.
    fn add_scores(
        &mut self,
        hands: &[&KindCounts],
        readings: &[Reading<'_>],
    ) -> Result<Option<Table<W>>> {
        let sums = readings.iter().map(|reading| match reading {
            Reading::Sum(stream, score) if stream.joined()?.len() == hands.len() => Some(score),
            _ => None,
        });
        let Some(scores) = sums.collect::<Option<Vec<_>>>() else { return Ok(None) };
        let mut all = KindCounts::new();
        hands.iter().flat_map(|hand| hand.parts()).for_each(|part| all.add(part.kind, part.count));
        for (part, score) in
            all.parts().iter().flat_map(|part| scores.iter().map(move |it| (part, it)))
        {
            let most = whole_magnitude(&self.table(part.kind).map(self.meter, score)?);
            if self.is_distinct(part.kind)
                || !most.is_some_and(|it| number::in_range(it * all.size() as f64))
            {
                return Ok(None);
            }
        }
        if let [score] = scores[..] {
            return self
                .add_up(&all, |this, kind| this.table(kind).map(this.meter, score))
                .map(Some);
        }
        let mut sums = Table::<W>::certain(&vec![0.0; scores.len()]);
        for &Alike { kind, count } in all.parts() {
            let mut die =
                TableBuilder::new(scores.len(), self.table(kind).total.clone(), self.meter);
            for (face, weight) in self.table(kind).rows() {
                die.add(scores.iter().map(|score| score(face[0])), weight.clone())?;
            }
            for _ in 0..count {
                let mut after = TableBuilder::new(
                    scores.len(),
                    sums.total.times(&die.table().total),
                    self.meter,
                );
                for ((a, weight), (b, share)) in
                    sums.rows().flat_map(|a| die.table().rows().map(move |b| (a, b)))
                {
                    after.add(a.iter().zip(b).map(|(a, b)| a + b), weight.times(share))?;
                }
                sums = after.finish();
            }
        }
        Ok(Some(sums))
    }
}
