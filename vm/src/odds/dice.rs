//! The instructions that roll dice, as draws from the odds of their pools.

use std::collections::BTreeMap;
use std::rc::Rc;

use smallvec::SmallVec;

use super::meter::{Losses, Meter};
use super::pool::{Outcomes, Solver, Thrown, sums_regroup};
use super::sums::{Dense, is_compact};
use super::table::{Table, TableBuilder};
use super::transfer::Transfer;
use super::weight::Weight;
use crate::base::limits::Budget;
use crate::bytecode::{GroupId, PoolId, Unit};
use crate::cost::odds as price;
use crate::cost::{self, Spending};
use crate::dice::{SpareDie, fill_modifiers};
use crate::ir::{Arg, Items, PoolArgs, Reg, RegisterCode};
use crate::{Error, Limits, Result};

/// What pools are worked out against.
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub unit: &'a Unit,
    pub lowered: &'a RegisterCode,
    pub limits: &'a Limits,
    pub meter: &'a Meter<'a>,
    /// How much of an endless chain may be left out.
    pub cutoff: f64,
    /// A path's spending is the most of all that have merged into it, which may be more than any roll
    /// spends. So when that passes a limit, an audit keeps paths apart by what they spend of it.
    pub audit: Option<fn(Spending) -> u64>,
}

impl<W: Weight> Outcomes<W> {
    /// A draw that always fails.
    pub fn failing(error: Error, width: usize) -> Self {
        let losses = Losses { failed: 1.0, error: Some(error), ..Losses::default() };
        Self { table: Table::empty(width), losses, spending: Spending::default() }
    }
}

impl<'a> Problem<'a> {
    pub fn new(
        unit: &'a Unit,
        lowered: &'a RegisterCode,
        limits: &'a Limits,
        meter: &'a Meter<'a>,
    ) -> Self {
        // Most programs have few enough endless chains to need no retry with less than this.
        Self { unit, lowered, limits, meter, cutoff: 1e-16, audit: None }
    }

    /// A pool with these numbers, or the error that a roll of it would start with.
    pub(super) fn thrown<'d>(
        &self,
        id: PoolId,
        next: &mut impl FnMut() -> f64,
        [weighed, maxed]: &'d mut [SpareDie; 2],
    ) -> Result<Thrown<'d>>
    where
        'a: 'd,
    {
        let (pool, mut modifiers) = (&self.unit.pools[id.index()].dice, Vec::new());
        self.meter.spend_or_drain(pool.weights(), price::ENTRY);
        let (count, shape) = pool.resolve(next, self.limits, &mut modifiers, weighed)?;
        let shape = if pool.is_maxed { maxed.only(shape.highest()) } else { shape };
        let mut budget = Budget::new(self.limits);
        budget.spend_dice(count)?;
        let checked = budget.check_ends(count, shape, &modifiers);
        let checks = modifiers.len() + (self.limits.steps - budget.steps) as usize;
        self.meter.spend_or_drain(checks, price::TERM);
        checked.map(|()| Thrown {
            count: usize::try_from(count).unwrap_or(usize::MAX),
            shape,
            modifiers,
        })
    }

    /// The odds of one pool with these numbers.
    pub(super) fn pool<W: Weight>(&self, id: PoolId, numbers: &[f64]) -> Result<Outcomes<W>> {
        self.meter.spend(1, price::POOL)?;
        let mut outcomes = match self.thrown(id, &mut reader(numbers), &mut Default::default()) {
            Ok(pool) => Solver::new(self.meter, self.cutoff).pool(&pool)?,
            Err(error) => Outcomes::failing(error, 1),
        };
        outcomes.spending = outcomes.spending.then(self.weighing(id));
        Ok(outcomes)
    }

    pub(super) fn weighing(&self, id: PoolId) -> Spending {
        Spending::steps(cost::of_weights(&self.unit.pools[id.index()].dice))
    }

    pub(super) fn roll<W: Weight>(
        &self,
        transfer: &mut Transfer<'_, W>,
        dice: PoolArgs,
        dst: Reg,
    ) -> Result<()> {
        let cases = transfer.cases(&self.lowered.args[dice.args.range()])?;
        if transfer.uses_up(&cases, dst)
            && let Some(mixed) = self.mixed_counts(dice.pool, cases.table())?
        {
            return transfer.draw_mixed(mixed, dst);
        }
        let outcomes = self.each(cases.keys(), |numbers| self.pool(dice.pool, numbers))?;
        transfer.draw(cases, outcomes, &[dst])
    }

    /// The mixture of a pool over many cases of its numbers, if its dice are simply added up. Cases that
    /// differ only in their counts are then worked out together.
    fn mixed_counts<W: Weight>(&self, id: PoolId, cases: &Table<W>) -> Result<Option<Outcomes<W>>> {
        const MANY: usize = 16;
        let pool = &self.unit.pools[id.index()].dice;
        if cases.len() < MANY
            || !pool.is_ordinary()
            || pool.modifiers.iter().any(|it| !it.traits().acts_alone)
        {
            return Ok(None);
        }
        let mut alike = BTreeMap::<Vec<u64>, Vec<_>>::new();
        for (numbers, weight) in cases.rows() {
            self.meter.spend(1, price::LOOK_UP)?;
            alike
                .entry(numbers[1..].iter().map(|it| it.to_bits()).collect())
                .or_default()
                .push((numbers, weight));
        }
        if alike.len() > cases.len() / 4 || cases.rows().any(|(numbers, _)| numbers[0] < 0.0) {
            return Ok(None);
        }
        let mut table = TableBuilder::new(1, W::one(), self.meter);
        let (mut losses, mut spending) = (Losses::default(), Spending::default());
        for counts in alike.values() {
            let largest = counts
                .iter()
                .fold(counts[0].0, |most, &(it, _)| if it[0] > most[0] { it } else { most });
            let spare = &mut Default::default();
            let Ok(most) = self.thrown(id, &mut reader(largest), spare) else { return Ok(None) };
            let spent = Solver::<W>::new(self.meter, self.cutoff).spending(&most)?;
            let one = self.pool::<W>(id, &[&[1.0], &largest[1..]].concat())?;
            if one.losses.error.is_some()
                || !sums_regroup(&most, spent.dice)
                || !is_compact(&one.table)
            {
                return Ok(None);
            }
            self.meter.fit(most.count, price::WEIGHT_BYTES)?;
            let (die, mut terms) = (one.table.normalized(), vec![(0, W::zero()); most.count + 1]);
            for &(numbers, weight) in counts {
                let count = numbers[0] as usize;
                self.meter.spend(1 + usize::from(W::EXACT) * most.count, price::WEIGHT)?;
                terms[count].1.add(&weight.times(&W::rest(most.count - count, &die.total)));
                losses.tail += weight.over(&cases.total) * count as f64 * one.losses.tail;
            }
            let sums = Dense::of_counts(&die, &terms, self.meter)?
                .into_table(W::rest(most.count, &die.total));
            table.mix_in(&sums, &W::one(), &cases.total)?;
            spending = spending.or(spent);
        }
        Ok(Some(Outcomes { table: table.finish(), losses, spending }))
    }

    pub(super) fn tally<W: Weight>(
        &self,
        transfer: &mut Transfer<'_, W>,
        id: GroupId,
        (args, thrown, dsts): (Items, Items, Items),
    ) -> Result<()> {
        let (lowered, group) = (self.lowered, &self.unit.groups[id.index()].dice);
        let (thrown, dsts) = (&lowered.thrown[thrown.range()], &lowered.dsts[dsts.range()]);
        let (totals, numbers) = lowered.args[args.range()].split_at(group.totals());
        let mut args: Vec<Arg> = thrown
            .iter()
            .flat_map(|dice| &lowered.args[dice.args.range()])
            .chain(numbers)
            .copied()
            .collect();

        // An item that nothing else depends on is ranked as a distribution, not value by value.
        self.meter
            .spend(totals.len(), (totals.len() + args.len() + transfer.state.size()) as u64)?;
        let (mut free, mut tied) = (Vec::new(), 0);
        for (index, &total) in totals.iter().enumerate() {
            let is_unique = !args.contains(&total) && !totals[index + 1..].contains(&total);
            match transfer.last_use(total, dsts).filter(|_| is_unique) {
                Some(table) => free.push(table.clone()),
                None => {
                    args.push(total);
                    tied += 1;
                }
            }
        }
        let asked: SmallVec<[usize; 4]> =
            (0..dsts.len()).filter(|&index| (transfer.is_live)(dsts[index])).collect();
        let cases = transfer.cases(&args)?;
        let outcomes = self.each(cases.keys(), |numbers| {
            self.meter.spend(
                1 + free.iter().map(Table::len).sum::<usize>() / price::ROWS_COPIED_PER_POOL
                    + dsts.len(),
                price::POOL,
            )?;
            let (mut next, mut spares) = (reader(numbers), vec![Default::default(); thrown.len()]);
            let pools = thrown.iter().zip(&mut spares);
            let pools: Result<Vec<_>, _> =
                pools.map(|(dice, spare)| self.thrown(dice.pool, &mut next, spare)).collect();
            let fill = |written: &Vec<_>| {
                let mut modifiers = Vec::new();
                fill_modifiers(written, &mut next, &mut modifiers).map(|()| modifiers)
            };
            let filled = pools.and_then(|pools| {
                Ok((pools, group.questions.iter().map(fill).collect::<Result<Vec<_>, _>>()?))
            });
            let (pools, questions) = match filled {
                Ok(filled) => filled,
                Err(error) => return Ok(Outcomes::failing(error, asked.len())),
            };
            let questions: Vec<_> = asked.iter().map(|&index| questions[index].clone()).collect();
            let totals = free.iter().cloned().chain((0..tied).map(|_| Table::certain(&[next()])));
            let mut outcomes =
                Solver::new(self.meter, self.cutoff).group(&pools, totals.collect(), &questions)?;
            let asking = Spending::steps(cost::of_group(group, outcomes.spending.dice));
            let weighing = thrown.iter().map(|dice| self.weighing(dice.pool));
            outcomes.spending = weighing.fold(outcomes.spending.then(asking), Spending::then);
            Ok(outcomes)
        })?;
        transfer.draw(cases, outcomes, &asked.iter().map(|&index| dsts[index]).collect::<Vec<_>>())
    }

    /// Works out each case, within the memory limit for all of them together.
    pub(super) fn each<'k, W: Weight>(
        &self,
        keys: impl Iterator<Item = &'k [f64]>,
        mut solve: impl FnMut(&[f64]) -> Result<Outcomes<W>>,
    ) -> Result<Vec<Rc<Outcomes<W>>>> {
        let mut leases = SmallVec::<[_; 1]>::new();
        let solve = |key| {
            let outcomes = solve(key)?;
            leases.push(self.meter.lease(outcomes.table.bytes())?);
            Ok(Rc::new(outcomes))
        };
        keys.map(solve).collect()
    }
}

pub(super) fn reader(numbers: &[f64]) -> impl FnMut() -> f64 {
    let mut numbers = numbers.iter();
    move || numbers.next().copied().unwrap_or_default()
}
