//! The odds of pools and groups, without listing the combinations of their dice.
//!
//! Dice that are alike and independent are one *kind*, and a *hand* says how many there are of each
//! kind. Modifiers turn a mixture of hands into another ([`hands`]). Keeps are then answered by
//! walking the faces in order ([`ranks`]), and plain sums by convolution. Only `unique` cares about
//! the order of the dice, and only in its rarer forms ([`ordered`]). Functions of held pools are answered
//! by a walk of their own ([`streams`]).

mod capped;
mod draws;
mod gather;
mod hands;
mod long;
mod mixture;
mod ordered;
pub(super) mod peel;
mod picks;
mod ranks;
pub(super) mod streams;
mod walk;

use std::collections::BTreeMap;

use self::mixture::{Alike, Hands, KindCounts, KindId, Mixture};
use super::meter::{Losses, Meter};
use super::sums::{convolve, fair_dice, power};
use super::table::{Table, TableBuilder};
use super::weight::Weight;
use crate::Result;
use crate::base::number;
use crate::cost::odds as price;
use crate::cost::{self, Spending};
use crate::dice::question::{Scoring, Total};
use crate::dice::{Action, Modifier, Redraws, Shape, passes};

/// A pool whose numbers are known, and have been checked.
pub(super) struct Thrown<'a> {
    pub count: usize,
    pub shape: Shape<'a>,
    pub modifiers: Vec<Modifier<f64>>,
}

/// What can come of one random instruction.
pub(super) struct Outcomes<W> {
    pub table: Table<W>,
    pub losses: Losses,
    pub spending: Spending,
}

/// The modifiers of one of a group's questions.
type Asked = Vec<Modifier<f64>>;

type Pass<'a> = &'a [Modifier<f64>];

/// The work on one pool or group.
pub(super) struct Solver<'m, W> {
    meter: &'m Meter<'m>,
    /// How much of an endless chain may be left out.
    cutoff: f64,
    kinds: Vec<hands::DieKind<W>>,
    /// The kinds that always show one value, by its bits.
    points: BTreeMap<u64, KindId>,
    losses: Losses,
}

impl<'m, W: Weight> Solver<'m, W> {
    pub fn new(meter: &'m Meter<'m>, cutoff: f64) -> Self {
        Self {
            meter,
            cutoff,
            kinds: Vec::new(),
            points: BTreeMap::new(),
            losses: Losses::default(),
        }
    }

    /// The total of one pool.
    pub fn pool(mut self, pool: &Thrown<'_>) -> Result<Outcomes<W>> {
        let passes: Vec<Pass<'_>> = passes(&pool.modifiers).collect();
        let scoring = Scoring::of(&pool.modifiers);
        if let (Shape::Numbered(sides), [], false) = (pool.shape, &passes[..], scoring.counts()) {
            let table = fair_dice(pool.count, sides as usize, 1, self.meter)?;
            return Ok(Outcomes {
                table,
                losses: self.losses,
                spending: cost::of_pool(&pool.modifiers, pool.count as u64, pool.count as u64),
            });
        }
        let die = self.die(pool.shape)?;
        let draws = self.most_draws(pool, die);
        let table = match scoring.counts() || sums_regroup(pool, draws) {
            true => self.regrouped(pool, die, &passes, scoring)?,
            false => {
                self.answers(std::slice::from_ref(pool), &[die], KindCounts::new(), &[Vec::new()])?
            }
        };
        Ok(Outcomes {
            table,
            losses: self.losses,
            spending: cost::of_pool(&pool.modifiers, pool.count as u64, draws),
        })
    }

    /// The most that rolling a pool spends.
    pub fn spending(&mut self, pool: &Thrown<'_>) -> Result<Spending> {
        let mut draws = pool.count as u64;
        if pool.modifiers.iter().any(|modifier| modifier.traits().redraws != Redraws::Never) {
            let die = self.die(pool.shape)?;
            draws = self.most_draws(pool, die);
        }
        Ok(cost::of_pool(&pool.modifiers, pool.count as u64, draws))
    }

    /// The answers to questions about the dice of some pools and about some independent totals.
    pub fn group(
        mut self,
        pools: &[Thrown<'_>],
        totals: Vec<Table<W>>,
        questions: &[Asked],
    ) -> Result<Outcomes<W>> {
        let mut spending = Spending::default();
        let mut dice = Vec::new();
        for pool in pools {
            let die = self.die(pool.shape)?;
            let draws = self.most_draws(pool, die);
            spending = spending.then(cost::of_pool(&pool.modifiers, pool.count as u64, draws));
            dice.push(die);
        }
        let mut items = KindCounts::new();
        for total in totals {
            let kind = self.kind_like(total)?;
            items.add(kind, 1);
        }
        let table = self.answers(pools, &dice, items, questions)?;
        Ok(Outcomes { table, losses: self.losses, spending })
    }

    fn answers(
        &mut self,
        pools: &[Thrown<'_>],
        dice: &[KindId],
        items: KindCounts,
        questions: &[Asked],
    ) -> Result<Table<W>> {
        let mut questions = questions.to_vec();
        let mut mixture = Mixture::certain(items);
        for (pool, &die) in pools.iter().zip(dice) {
            let mut passes: Vec<Pass<'_>> = passes(&pool.modifiers).collect();
            // A lone pool's last keeps only narrow the ranks that each question sees.
            while let Some(keep) =
                passes.pop_if(|pass| pools.len() == 1 && pass[0].keep().is_some())
            {
                self.meter.spend(questions.iter().map(Vec::len).sum(), price::GLANCE)?;
                questions.iter_mut().for_each(|modifiers| modifiers.insert(0, keep[0]));
            }
            let hands = self.hands(pool, die, &passes)?;
            mixture = mixture.product(&hands, self.meter)?;
        }
        self.mix(&mixture, questions.len(), |this, hand| this.ask(hand, &questions))
    }

    /// A total whose terms may be added in any order.
    ///
    /// The modifiers after the last keep act on each die alone, so they reduce to the distribution
    /// of what one die scores, given what it showed.
    fn regrouped(
        &mut self,
        pool: &Thrown<'_>,
        die: KindId,
        passes: &[Pass<'_>],
        scoring: Scoring,
    ) -> Result<Table<W>> {
        let is_joint = |pass: &Pass<'_>| pass.iter().any(|it| !it.traits().acts_alone);
        let (joint, alone) =
            passes.split_at(passes.iter().rposition(is_joint).map_or(0, |last| last + 1));
        let first_keep =
            joint.iter().rposition(|pass| pass[0].keep().is_none()).map_or(0, |last| last + 1);
        let keeps: Vec<Modifier<f64>> = joint[first_keep..].iter().map(|pass| pass[0]).collect();
        let mixture = self.hands(pool, die, &joint[..first_keep])?;

        let mut scores: BTreeMap<KindId, Table<W>> = BTreeMap::new();
        let most_dice = mixture.entries().map(|(hand, _)| hand.size()).max().unwrap_or(0) as f64;
        let mut worst_loss = 0.0f64;
        let mut score = |this: &mut Self, kind: KindId| {
            if let Some(known) = scores.get(&kind) {
                return Ok(known.clone());
            }
            let before = std::mem::take(&mut this.losses.tail);
            let one = Mixture::certain(KindCounts::of(kind, 1));
            let hands = alone
                .iter()
                .try_fold(one, |hands, pass| this.modify(&hands, pass, pool.shape, die))?;
            let table = this.mix(&hands, 1, |this, hand| {
                this.add_up(hand, |this, kind| {
                    this.table(kind).map(this.meter, |x| scoring.score(x))
                })
            })?;
            worst_loss = worst_loss.max(std::mem::replace(&mut this.losses.tail, before));
            Ok(scores.entry(kind).or_insert(table.normalized()).clone())
        };
        let table = self.mix(&mixture, 1, |this, hand| {
            if keeps.is_empty() && !this.has_distinct(hand) {
                return this.add_up(hand, &mut score);
            }
            let ranks = Total::of(&keeps, hand.size()).ranks;
            if let Some(sums) =
                this.add_most(hand, ranks.clone(), |face| scoring.score(face), alone.is_empty())?
            {
                return Ok(sums);
            }
            this.add_kept(hand, ranks, |this, value| match alone {
                [] => Ok(Table::certain(&[scoring.score(value)])),
                _ => this.point(value).and_then(|kind| score(this, kind)),
            })
        })?;
        self.losses.tail += worst_loss * most_dice;
        Ok(table)
    }

    /// The sum of a hand, given what one die of each kind scores.
    fn add_up(
        &mut self,
        hand: &KindCounts,
        mut score: impl FnMut(&mut Self, KindId) -> Result<Table<W>>,
    ) -> Result<Table<W>> {
        let mut sum: Option<Table<W>> = None;
        for &Alike { kind, count } in hand.parts() {
            self.meter.spend(1, price::LOOK_UP)?;
            let one = score(self, kind)?;
            let part = if count == 1 { one } else { power(&one, count, self.meter)? };
            sum = Some(match sum {
                Some(sum) => convolve(&sum, &part, self.meter)?,
                None => part,
            });
        }
        Ok(sum.unwrap_or_else(|| Table::certain(&[0.0])))
    }

    /// The mixture of what each hand comes to.
    fn mix(
        &mut self,
        mixture: &Hands<W>,
        width: usize,
        mut solve: impl FnMut(&mut Self, &KindCounts) -> Result<Table<W>>,
    ) -> Result<Table<W>> {
        if let Some(hand) = mixture.only() {
            return solve(self, hand);
        }
        let mut mixed = TableBuilder::new(width, W::one(), self.meter);
        for (hand, weight) in mixture.entries() {
            mixed.mix_in(&solve(self, hand)?, weight, mixture.total())?;
        }
        Ok(mixed.finish())
    }
}

/// Whether every die of a pool is a whole number, and too small for any sum of them to be an error.
pub(super) fn sums_regroup(pool: &Thrown<'_>, draws: u64) -> bool {
    let mut values = vec![pool.shape.lowest(), pool.shape.highest()];
    if let Shape::Listed(faces) = pool.shape {
        values.extend(faces.listed().map(|(face, _)| face));
    }
    for modifier in &pool.modifiers {
        if let Action::Clamp(_, bound) = modifier.traits().action {
            values.push(bound);
        }
    }
    values.iter().all(|&x| number::is_whole(x) && number::in_range((x.abs() + 1.0) * draws as f64))
}
