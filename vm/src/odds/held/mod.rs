//! Held pools in the odds.
//!
//! Listing every hand that a pool can be is costly, so a register first holds a *plan*: a pool that is yet
//! to be rolled. That is sound while the plan is read only once, and then one walk over the faces answers
//! the question at the end of it. A plan that is to be read again is *settled* first: into its joint
//! answers, if all that will be asked of it is already known, and only otherwise into every hand. A loop
//! needs less than that: each turn settles the highest dice alone.

mod ask;
mod plans;
mod question;
mod top;

use std::rc::Rc;

use self::plans::Plan;
pub(super) use self::plans::Plans;
use self::question::Question;
use super::dice::{Problem, reader};
use super::live::{Liveness, successors};
use super::meter::Losses;
use super::pool::{Outcomes, Solver};
use super::state::State;
use super::table::{Table, TableBuilder};
use super::transfer::Transfer;
use super::weight::Weight;
use crate::Result;
use crate::base::map::Set;
use crate::bytecode::{GroupId, PoolId};
use crate::cost::odds as price;
use crate::cost::{self, Spending};
use crate::dice::PoolFunction;
use crate::ir::{Arg, Instr, Reg};

/// A plan with more parts than this is settled, so that no walk has too many sources.
const MOST_PARTS: usize = 24;

/// The held pools of one problem.
pub(super) struct Holder<'a, 'p, W> {
    pub problem: Problem<'a>,
    pub plans: &'p Plans<W>,
}

fn bits(numbers: &[f64]) -> Vec<u64> {
    numbers.iter().map(|number| number.to_bits()).collect()
}

fn certain<W: Weight>(number: f64, spending: Spending) -> Outcomes<W> {
    Outcomes { table: Table::certain(&[number]), losses: Losses::default(), spending }
}

impl<W: Weight> Holder<'_, '_, W> {
    /// Settles each plan that an instruction is about to read, unless that is the last of it.
    pub fn settle(
        &self,
        pc: usize,
        mut state: State<W>,
        liveness: &Liveness<'_>,
        losses: &mut Losses,
    ) -> Result<State<W>> {
        let Problem { lowered, meter, .. } = self.problem;
        let instr = &lowered.code[pc];
        if self.plans.is_empty()
            || matches!(instr, Instr::Unless { .. })
            || self.is_for_a_label(pc, liveness)
        {
            return Ok(state);
        }
        let (reads, writes) = (liveness.reads(instr), liveness.writes(instr));
        meter.spend(reads.len(), reads.len() as u64)?;
        for (at, reg) in reads.iter().enumerate().filter_map(|(at, arg)| Some((at, arg.reg()?))) {
            let lives_on = !matches!(instr, Instr::Return { .. })
                && liveness.before(pc + 1).has(reg)
                && !writes.contains(&reg);
            let is_read_again = lives_on || reads[at + 1..].contains(&Arg::Reg(reg));
            let top = self.reads_top(instr);
            let must_settle = is_read_again || top.is_some_and(PoolFunction::steps_through);
            let is_due = |handle| {
                self.plans.parts(handle) > if must_settle { 0 } else { MOST_PARTS }
                    && !(top.is_some() && self.is_topped(handle))
            };
            if state.is_impossible() || !state.holds_any(reg, is_due, meter)? {
                continue;
            }
            let (live, asked) = (liveness.before(pc), self.later_questions(pc, reg, liveness)?);
            let mut transfer = Transfer { state, losses, is_live: &|reg| live.has(reg), meter };
            let cases = transfer.cases(&[Arg::Reg(reg)])?;
            let outcomes = self.problem.each(cases.keys(), |key| match &asked {
                _ if !is_due(key[0]) => Ok(certain(key[0], Spending::default())),
                None if top.is_some() => self.peel(key[0]),
                // No walk finds the sets of sets.
                Some(asked)
                    if self.under_sets(key[0]).is_none() || asked.iter().all(|it| !it.of_sets) =>
                {
                    self.answered(key[0], asked)
                }
                _ => self.reveal(key[0]),
            })?;
            transfer.draw(cases, outcomes, &[reg])?;
            state = transfer.state;
        }
        Ok(state)
    }

    /// Whether an instruction only adds up a pool for the trace.
    fn is_for_a_label(&self, pc: usize, liveness: &Liveness<'_>) -> bool {
        let Problem { unit, lowered, .. } = self.problem;
        let Instr::Tally { group, dsts, .. } = lowered.code[pc] else { return false };
        let group = &unit.groups[group.index()].dice;
        group.function() == Some(PoolFunction::Total)
            && group.questions[0].is_empty()
            && !liveness.before(pc + 1).has(lowered.dsts[dsts.start as usize])
    }

    /// All that is asked of a register from here on, if that is only questions with constant numbers.
    /// They may be put to a copy of it, or to its sets.
    fn later_questions(
        &self,
        pc: usize,
        reg: Reg,
        liveness: &Liveness<'_>,
    ) -> Result<Option<Vec<Question>>> {
        let Problem { unit, lowered, meter, .. } = self.problem;
        let (mut waiting, mut seen, mut asked) =
            (vec![(pc, reg, false)], Set::default(), Vec::new());
        while let Some(place @ (pc, reg, of_sets)) = waiting.pop() {
            meter.spend(1 + asked.len(), price::ENTRY)?;
            if !seen.insert(place) || !liveness.before(pc).has(reg) {
                continue;
            }
            let instr = lowered.code[pc];
            let is_read = liveness.reads(&instr).contains(&Arg::Reg(reg));
            match instr {
                _ if !is_read || self.is_for_a_label(pc, liveness) => {}
                Instr::Move { dst, .. } => waiting.push((pc + 1, dst, of_sets)),
                Instr::Tally { group, args, dsts, .. } => {
                    let numbers: Option<Vec<f64>> =
                        lowered.args[args.range()].iter().skip(1).map(|it| it.constant()).collect();
                    match (unit.groups[group.index()].dice.function(), numbers) {
                        (Some(PoolFunction::Sets), _) if !of_sets => {
                            waiting.push((pc + 1, lowered.dsts[dsts.start as usize], true));
                        }
                        (Some(function), Some(numbers))
                            if function.pools() == 1
                                && !function.gives_pool()
                                && !function.steps_through() =>
                        {
                            // One that must fail is left to do so when it is reached.
                            if let Ok(mut question) = Question::new(unit, group, &numbers) {
                                question.of_sets = of_sets;
                                asked.extend((!asked.contains(&question)).then_some(question));
                            }
                        }
                        _ => return Ok(None),
                    }
                }
                _ => return Ok(None),
            }
            if !liveness.writes(&instr).contains(&reg) {
                waiting.extend(successors(instr, pc).map(|pc| (pc, reg, of_sets)));
            }
        }
        Ok(Some(asked))
    }

    /// Each way that a plan can answer these questions, as a pool that knows only its answers.
    fn answered(&self, plan: f64, asked: &[Question]) -> Result<Outcomes<W>> {
        let (answers, meter) = (self.ask(&[plan], asked)?, self.problem.meter);
        let (mut table, dice) =
            (TableBuilder::new(1, answers.table.total.clone(), meter), self.plans.most_dice(plan));
        let asked: Rc<[Question]> = asked.into();
        for (row, weight) in answers.table.rows() {
            table.add(
                [self.plans.add(Plan::Answered(asked.clone(), bits(row)), dice, meter)?],
                weight.clone(),
            )?;
        }
        Ok(Outcomes { table: table.finish(), ..answers })
    }

    /// Applies a pool function.
    pub fn apply(
        &self,
        pc: usize,
        transfer: &mut Transfer<'_, W>,
        liveness: &Liveness<'_>,
    ) -> Result<()> {
        let Problem { unit, lowered, meter, .. } = self.problem;
        let Instr::Tally { group, args, thrown, dsts } = lowered.code[pc] else { return Ok(()) };
        if self.is_for_a_label(pc, liveness) {
            return Ok(());
        }
        let (dsts, thrown) = (&lowered.dsts[dsts.range()], lowered.thrown[thrown.range()].first());
        let (mut args, mut die) =
            (&lowered.args[thrown.map_or(args, |dice| dice.args).range()], None);
        // A new die that nothing else depends on is kept as a distribution, not value by value.
        if let (Some(PoolFunction::Push), &[pool, new]) =
            (unit.groups[group.index()].dice.function(), args)
            && let Some(table) =
                transfer.last_use(new, dsts).filter(|it| it.len() > 1 && pool != new)
        {
            (args, die) =
                (&args[..1], Some(self.plans.add_die(table.clone().normalized(), meter)?));
        }
        let cases = transfer.cases(args)?;
        let outcomes = self.problem.each(cases.keys(), |numbers| match thrown {
            Some(dice) => self.hold(dice.pool, numbers),
            None => self.function(group, numbers, die),
        })?;
        transfer.draw(cases, outcomes, dsts)
    }

    fn hold(&self, id: PoolId, numbers: &[f64]) -> Result<Outcomes<W>> {
        let (problem @ Problem { unit, meter, cutoff, .. }, spare) =
            (self.problem, &mut Default::default());
        meter.spend(1, price::POOL)?;
        let pool = match problem.thrown(id, &mut reader(numbers), spare) {
            Ok(pool) => pool,
            Err(error) => return Ok(Outcomes::failing(error, 1)),
        };
        let spent = Solver::<W>::new(meter, cutoff).spending(&pool)?.then(problem.weighing(id));
        let cards = if unit.pools[id.index()].dice.is_deck {
            cost::of_cards(spent.dice, pool.shape.faces())
        } else {
            0
        };
        let steps = cards.saturating_add(cost::of_function(PoolFunction::Hold, 0, spent.dice, 0));
        let plan = self.plans.add(Plan::Thrown(id, bits(numbers)), spent.dice, meter)?;
        Ok(certain(plan, spent.then(Spending::steps(steps))))
    }

    /// Applies a function to these handles and numbers, or pushes a die with this distribution.
    fn function(
        &self,
        group: GroupId,
        operands: &[f64],
        die: Option<usize>,
    ) -> Result<Outcomes<W>> {
        let (Problem { unit, meter, .. }, plans) = (self.problem, self.plans);
        let function = unit.groups[group.index()].dice.function().unwrap_or(PoolFunction::Total);
        let (pools, numbers) = operands.split_at(function.pools());
        let question = match Question::new(unit, group, numbers) {
            Ok(question) => question,
            Err(error) => return Ok(Outcomes::failing(error, 1)),
        };
        let dice = pools.iter().fold(0, |all, &pool| plans.most_dice(pool).saturating_add(all));
        let spending =
            Spending::steps(cost::of_function(function, question.modifiers().len(), dice, 0));
        meter.spend(1, price::SMALL_TABLE)?;
        if let Some(result) = self.of_top(&question, pools[0]) {
            return Ok(certain(result?, spending));
        }
        let plan = match (function, pools, die) {
            (_, &[pool], Some(die)) => plans.with_die(pool, die, meter)?,
            _ if pools.iter().all(|&pool| plans.parts(pool) == 0) => {
                return Ok(match plans.apply(&question, pools, unit, meter)? {
                    Ok(result) => certain(result, spending),
                    Err(error) => Outcomes::failing(error, 1),
                });
            }
            (PoolFunction::Push, &[pool], _) => {
                plans.with_die(pool, plans.add_die(Table::certain(numbers), meter)?, meter)?
            }
            _ if function.gives_pool() => {
                plans.add(Plan::Made(question, bits(pools)), dice, meter)?
            }
            _ => return Ok(Outcomes { spending, ..self.ask(pools, &[question])? }),
        };
        Ok(certain(plan, spending))
    }
}
