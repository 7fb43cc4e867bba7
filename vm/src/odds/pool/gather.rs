//! What a walk over the faces can remember of the dice that it has placed.

use std::ops::Range;

use super::mixture::{Hands, KindCounts, KindId, Mixture};
use crate::Result;
use crate::cost::odds as price;
use crate::dice::question::{Fold, Memory, overlap};
use crate::odds::meter::Meter;
use crate::odds::sums::{Dense, convolve};
use crate::odds::table::{Table, TableBuilder};
use crate::odds::weight::Weight;

/// That the dice at these ranks show the face with this index, and the weight of that.
pub(super) struct Placed<'a, W> {
    pub face: usize,
    pub ranks: Range<usize>,
    pub weight: &'a W,
}

/// What is gathered about the dice placed so far.
pub(super) trait Gather<W> {
    type Known;

    fn nothing(&self) -> Self::Known;
    fn start(&self) -> Result<Self::Known>;
    fn bytes(&self, known: &Self::Known) -> u64;

    /// Adds `from` to `to`, given these further dice.
    fn place(
        &mut self,
        from: &Self::Known,
        to: &mut Self::Known,
        placed: Placed<'_, W>,
    ) -> Result<()>;
}

/// Gathers one whole-number sum.
pub(super) struct Sums<'m, W> {
    scores: Vec<Table<W>>,
    /// The sums of none, one, two and more scores of the face `face`.
    powers: Vec<Table<W>>,
    face: usize,
    kept: Range<usize>,
    cost: u64,
    meter: &'m Meter<'m>,
}

impl<'m, W: Weight> Sums<'m, W> {
    pub fn new(scores: Vec<Table<W>>, kept: Range<usize>, cost: u64, meter: &'m Meter<'m>) -> Self {
        Self { scores, powers: Vec::new(), face: 0, kept, cost, meter }
    }

    /// Calls `add` with each sum that the kept dice among these ranks can score, and its weight.
    fn each_score(
        &mut self,
        placed: Placed<'_, W>,
        mut add: impl FnMut(f64, &W) -> Result<()>,
    ) -> Result<()> {
        let Placed { face, ranks, weight } = placed;
        let (dice, score) = (overlap(&ranks, &self.kept), &self.scores[face]);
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
    type Known = Dense<W>;

    fn nothing(&self) -> Dense<W> {
        Dense::empty()
    }

    fn start(&self) -> Result<Dense<W>> {
        Ok(Dense::certain(0))
    }

    fn bytes(&self, known: &Self::Known) -> u64 {
        known.len() as u64 * (W::BYTES + self.cost / 4)
    }

    fn place(
        &mut self,
        from: &Self::Known,
        to: &mut Self::Known,
        placed: Placed<'_, W>,
    ) -> Result<()> {
        let (meter, cost) = (self.meter, self.cost);
        self.each_score(placed, |score, weight| {
            let growth = to.growth(from, score as i64);
            meter.spend(from.len() + growth + price::BRANCH as usize, cost)?;
            meter.fit(growth, price::WEIGHT_BYTES)?;
            to.add_shifted(from, score as i64, weight);
            Ok(())
        })
    }
}

/// As [`Sums`], for scores so far apart that most numbers between their sums are impossible.
pub(super) struct Scattered<'m, W>(pub Sums<'m, W>);

impl<'m, W: Weight> Gather<W> for Scattered<'m, W> {
    type Known = TableBuilder<'m, W>;

    fn nothing(&self) -> TableBuilder<'m, W> {
        TableBuilder::new(1, W::one(), self.0.meter)
    }

    fn start(&self) -> Result<TableBuilder<'m, W>> {
        let mut start = self.nothing();
        start.add([0.0], W::one()).map(|_| start)
    }

    fn bytes(&self, known: &Self::Known) -> u64 {
        known.table().len() as u64 * (price::WEIGHT_BYTES + 8 + self.0.cost / 4)
    }

    fn place(
        &mut self,
        from: &Self::Known,
        to: &mut Self::Known,
        placed: Placed<'_, W>,
    ) -> Result<()> {
        let (meter, cost) = (self.0.meter, self.0.cost);
        self.0.each_score(placed, |score, weight| {
            meter.spend(from.table().len(), cost)?;
            from.table().rows().try_for_each(|(sum, share)| {
                to.add([sum[0] + score], share.times(weight)).map(drop)
            })
        })
    }
}

/// Gathers what several questions remember, side by side in one row.
pub(super) struct Answers<'m, 'q, F> {
    values: Vec<f64>,
    /// Each with the cells that are its memory.
    questions: Vec<(&'q F, Range<usize>)>,
    start: Memory,
    cost: u64,
    meter: &'m Meter<'m>,
}

impl<'m, 'q, F: Fold> Answers<'m, 'q, F> {
    pub fn new(values: Vec<f64>, asked: &'q [F], cost: u64, meter: &'m Meter<'m>) -> Self {
        let (mut start, mut questions) = (Memory::new(), Vec::new());
        for question in asked {
            let first = start.len();
            start.extend(question.start());
            questions.push((question, first..start.len()));
        }
        Self { values, questions, start, cost, meter }
    }

    /// The answers that come of these memories.
    pub fn finish<W: Weight>(&self, memories: &Table<W>) -> Result<Table<W>> {
        let mut table = TableBuilder::new(self.questions.len(), W::one(), self.meter);
        for (row, weight) in memories.rows() {
            let answers =
                self.questions.iter().map(|(question, cells)| question.finish(&row[cells.clone()]));
            table.add(answers, weight.clone())?;
        }
        Ok(table.finish())
    }
}

impl<'m, W: Weight, F: Fold> Gather<W> for Answers<'m, '_, F> {
    type Known = TableBuilder<'m, W>;

    fn nothing(&self) -> Self::Known {
        TableBuilder::new(self.start.len(), W::one(), self.meter)
    }

    fn start(&self) -> Result<Self::Known> {
        let mut start: Self::Known = self.nothing();
        start.add(self.start.iter().copied(), W::one()).map(|_| start)
    }

    fn bytes(&self, known: &Self::Known) -> u64 {
        known.table().len() as u64
            * (price::WEIGHT_BYTES + 8 * self.start.len() as u64 + self.cost / 4)
    }

    fn place(
        &mut self,
        from: &Self::Known,
        to: &mut Self::Known,
        placed: Placed<'_, W>,
    ) -> Result<()> {
        let work = self
            .questions
            .iter()
            .map(|(question, _)| price::GLANCE + question.steps(&placed.ranks));
        self.meter.spend(from.table().len() + 2, self.cost + work.sum::<u64>())?;
        let mut memory = self.start.clone();
        for (row, share) in from.table().rows() {
            memory.copy_from_slice(row);
            for (question, cells) in &self.questions {
                question.next(
                    &mut memory[cells.clone()],
                    self.values[placed.face],
                    placed.ranks.clone(),
                )?;
            }
            to.add(memory.iter().copied(), share.times(placed.weight))?;
        }
        Ok(())
    }
}

/// Gathers the kept faces themselves.
pub(super) struct Revealed<'m> {
    pub kinds: Vec<KindId>,
    pub kept: Range<usize>,
    pub meter: &'m Meter<'m>,
}

impl<W: Weight> Gather<W> for Revealed<'_> {
    type Known = Hands<W>;

    fn nothing(&self) -> Hands<W> {
        Mixture::empty()
    }

    fn start(&self) -> Result<Hands<W>> {
        Ok(Mixture::certain(KindCounts::new()))
    }

    fn bytes(&self, known: &Self::Known) -> u64 {
        known.entries().len() as u64
            * (5 * price::WEIGHT_BYTES + 16 * self.kept.len().min(self.kinds.len()) as u64)
    }

    fn place(
        &mut self,
        from: &Self::Known,
        to: &mut Self::Known,
        placed: Placed<'_, W>,
    ) -> Result<()> {
        from.entries().try_for_each(|(hand, share)| {
            let mut hand = hand.clone();
            hand.add(self.kinds[placed.face], overlap(&placed.ranks, &self.kept));
            to.add(hand, &share.times(placed.weight), &W::one(), self.meter)
        })
    }
}
