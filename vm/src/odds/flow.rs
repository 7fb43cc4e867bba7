//! Carrying a distribution through register code.
//!
//! The earliest instruction that any state waits at always goes next, so paths merge wherever the code
//! joins. A call is answered from a summary of its function for those arguments. Summaries are worked
//! out on an explicit stack, and cut off at a depth, unless a call that meets itself again can be solved
//! as a [chain](super::chain).

use std::collections::BTreeMap;
use std::rc::Rc;

use smallvec::SmallVec;

use super::dice::Problem;
use super::held::{Holder, Plans};
use super::live::{Liveness, SharedGlobals};
use super::meter::{Lease, Losses, unbounded};
use super::onwards::{self, Onwards};
use super::pool::Outcomes;
use super::state::{Arrivals, State};
use super::switch::Switch;
use super::table::Table;
use super::transfer::{Onward, Transfer};
use super::weight::Weight;
use crate::base::limits::Budget;
use crate::base::map::{Map, Set};
use crate::base::number::{self, Binary, Compare};
use crate::bytecode::{FunctionId, Joined};
use crate::cost::odds as price;
use crate::cost::{self, Spending};
use crate::ir::{Arg, Instr, Reg};
use crate::{Error, Result};

/// The odds of a whole program.
pub(super) struct Solution<W> {
    /// Each result's distribution, given that the roll ends well.
    pub results: Vec<Table<W>>,
    /// For each result, the chance of the conditions that it is given, if there are any.
    pub given: Vec<Option<f64>>,
    pub losses: Losses,
    pub spending: Spending,
    /// Whether a roll can go round for ever, though its odds have been solved.
    pub is_endless: bool,
    /// Whether some recursion was followed only so far.
    pub is_cut: bool,
    pub joined: Joined,
}

/// Finds the odds of a call that meets itself again. Returns false if it cannot.
pub(super) type ChainSolver<W> = fn(&mut Flow<'_, W>, Option<CallKey>) -> Result<bool>;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct CallKey {
    pub function: FunctionId,
    /// The bits of its arguments, and of the shared globals.
    bits: SmallVec<[u64; 4]>,
}

impl CallKey {
    pub fn new(function: FunctionId, numbers: &[f64]) -> Self {
        Self { function, bits: numbers.iter().map(|x| x.to_bits()).collect() }
    }
}

struct CallOdds<W> {
    outcomes: Rc<Outcomes<W>>,
    /// How many further levels of calls it needs, or `None` if it was cut off for lack of them.
    depth: Option<usize>,
    /// The chance of its condition.
    given: Option<f64>,
    _lease: Lease,
}

/// Where a state waits. Those that wait at the same place merge.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Waiting {
    pc: usize,
    /// In an audit, what it has spent.
    spent: u64,
}

/// One evaluation of a routine.
pub(super) struct Evaluation<W> {
    key: CallKey,
    /// How many further levels of calls it may make.
    allowed: usize,
    depth: Option<usize>,
    /// `None` until it starts.
    waiting: Option<BTreeMap<Waiting, Arrivals<W>>>,
    pub losses: Losses,
    spending: Spending,
    pub results: Vec<Table<W>>,
    /// The chance of the conditions met on the way to each result, and then to the next.
    given: Vec<Option<f64>>,
    leases: Vec<Lease>,
    /// In a chain, the calls that it ends with are only noted here.
    pub onwards: Option<Onwards<W>>,
}

impl<W: Weight> Evaluation<W> {
    pub fn new(key: CallKey, allowed: usize) -> Self {
        let (losses, spending, results, leases, onwards) = Default::default();
        let (depth, given) = (Some(0), vec![None]);
        Self {
            key,
            allowed,
            depth,
            waiting: None,
            losses,
            spending,
            results,
            given,
            leases,
            onwards,
        }
    }

    /// Makes up for the attempts that failed their condition. Returns the chance that one does not.
    fn retry(&mut self) -> f64 {
        let Losses { tail, cut, failed, .. } = self.losses;
        let held = self.results.last().map_or(0.0, Table::probability);
        let ends = held + tail + cut + failed;
        let losses = std::mem::take(&mut self.losses);
        if ends > 0.0 {
            self.losses.absorb(&losses, 1.0 / ends);
        } else {
            self.losses
                .fail(1.0, || Error::new("impossible-condition", "the condition can never hold"));
        }
        if let Some(table) = self.results.pop() {
            let (mut table, share) = (table.normalized(), held / ends);
            let [part, whole] = match W::EXACT {
                false => [W::approximately(share), W::one()],
                // Fractions lose only what fails. They then only say how often that is, so may round.
                true if share < 1.0 => {
                    [share, 1.0].map(|it| W::whole((it / f64::EPSILON).ceil() as u64))
                }
                true => [W::one(), W::one()],
            };
            table.weights.iter_mut().for_each(|it| *it = it.times(&part));
            table.total = table.total.times(&whole);
            self.results.push(table);
        }
        held
    }
}

pub(super) struct Flow<'a, W> {
    pub problem: Problem<'a>,
    pub shared: &'a SharedGlobals,
    plans: Plans<W>,
    joined: Joined,
    /// Whether to try to solve a call that meets itself again. After one failure, it does not.
    solver: Option<ChainSolver<W>>,
    is_endless: bool,
    liveness_of: Vec<Option<Rc<Liveness<'a>>>>,
    /// A summary that was cut off holds only for the depth that it was allowed.
    summaries: Map<(CallKey, Option<usize>), CallOdds<W>>,
    /// Calls that the evaluation in progress is waiting for.
    wanted: Vec<Evaluation<W>>,
}

impl<'a, W: Weight> Flow<'a, W> {
    /// Follows calls to this depth. `globals` has the value that each starts with.
    pub fn solve(
        problem: Problem<'a>,
        shared: &'a SharedGlobals,
        globals: &[f64],
        depth: usize,
        solver: ChainSolver<W>,
    ) -> Result<Solution<W>> {
        let (lowered, summaries) = (problem.lowered, Map::default());
        let liveness_of = vec![None; lowered.routines.len()];
        let (plans, wanted) = (Plans::new(), Vec::new());
        let mut flow = Self {
            problem,
            shared,
            plans,
            joined: Joined::default(),
            solver: Some(solver),
            is_endless: false,
            liveness_of,
            summaries,
            wanted,
        };
        let mut main = Evaluation::new(CallKey::new(FunctionId(0), globals), depth);
        flow.complete(&mut main)?;
        let Evaluation { results, given, losses, spending, depth, .. } = main;
        Ok(Solution {
            results,
            given,
            losses,
            spending,
            is_endless: flow.is_endless,
            is_cut: depth.is_none(),
            joined: flow.joined,
        })
    }

    /// Runs an evaluation to its end, working out each summary that it needs.
    pub fn complete(&mut self, outermost: &mut Evaluation<W>) -> Result<()> {
        while !self.advance(outermost)? {
            let (mut stack, mut begun) = (std::mem::take(&mut self.wanted), Set::default());
            while let Some(mut evaluation) = stack.pop() {
                if self.summary(&evaluation.key, evaluation.allowed).is_some() {
                    continue;
                }
                if self.advance(&mut evaluation)? {
                    begun.remove(&evaluation.key);
                    self.remember(evaluation)?;
                    continue;
                }
                let (function, wanted) =
                    (evaluation.key.function, std::mem::take(&mut self.wanted));
                begun.insert(evaluation.key.clone());
                stack.push(evaluation);
                if let Some(solve) = self.solver
                    && wanted.iter().any(|it| begun.contains(&it.key))
                {
                    let first =
                        stack.iter().find(|it| it.waiting.is_some() && it.key.function == function);
                    let is_solved = solve(self, first.map(|it| it.key.clone()))?;
                    self.solver = self.solver.filter(|_| is_solved);
                    self.is_endless |= is_solved;
                }
                stack.extend(wanted);
                self.problem.meter.fit(stack.len(), price::CALL_BYTES)?;
            }
        }
        Ok(())
    }

    /// The odds of a call, if they are known to any depth.
    pub fn whole_summary(&self, key: &CallKey) -> Option<&Outcomes<W>> {
        self.summaries.get(&(key.clone(), None)).map(|found| &*found.outcomes)
    }

    /// Keeps the odds of a call that has been solved.
    pub fn remember_solved(&mut self, key: CallKey, table: Table<W>, losses: Losses) -> Result<()> {
        self.remember(Evaluation { losses, results: vec![table], ..Evaluation::new(key, 0) })
    }

    fn summary(&self, key: &CallKey, allowed: usize) -> Option<&CallOdds<W>> {
        let whole =
            self.summaries.get(&(key.clone(), None)).filter(|found| found.depth <= Some(allowed));
        whole.or_else(|| self.summaries.get(&(key.clone(), Some(allowed))))
    }

    fn remember(&mut self, mut evaluation: Evaluation<W>) -> Result<()> {
        let given = self.problem.unit.is_given(evaluation.key.function).then(|| evaluation.retry());
        self.is_endless |= given.is_some_and(|chance| chance < 1.0);
        let mut table =
            evaluation.results.pop().unwrap_or_else(|| Table::empty(1 + self.shared.written.len()));
        // Recursion that branches doubles its outcomes at each level, nearly all of them negligible.
        if evaluation.depth.is_none() {
            evaluation.losses.tail += table.prune(self.problem.cutoff);
        }
        let _lease = self
            .problem
            .meter
            .lease(price::TABLE_BYTES + 16 * evaluation.key.bits.len() as u64 + table.bytes())?;
        let outcomes =
            Rc::new(Outcomes { table, losses: evaluation.losses, spending: evaluation.spending });
        let key = (evaluation.key, evaluation.depth.is_none().then_some(evaluation.allowed));
        self.summaries.insert(key, CallOdds { outcomes, depth: evaluation.depth, given, _lease });
        Ok(())
    }

    fn liveness(&mut self, function: FunctionId) -> Result<Rc<Liveness<'a>>> {
        let Problem { lowered, meter, .. } = self.problem;
        Ok(Rc::clone(match &mut self.liveness_of[function.index()] {
            Some(known) => known,
            unknown => {
                unknown.insert(Rc::new(Liveness::new(function, lowered, self.shared, meter)?))
            }
        }))
    }

    /// The state at the start of an evaluation.
    fn enter(
        &self,
        CallKey { function, bits: key }: &CallKey,
        liveness: &Liveness<'_>,
        start: usize,
    ) -> Result<State<W>> {
        let params = if function.0 == 0 { key.len() } else { key.len() - self.shared.all.len() };
        let regs = (0..params)
            .map(Reg::new)
            .chain(self.shared.all.iter().map(|&global| liveness.global(global)));
        let mut state = State::new();
        self.problem.meter.spend(key.len() + 4, price::SMALL_TABLE)?;
        for (reg, &bits) in regs.zip(key).filter(|(reg, _)| liveness.before(start).has(*reg)) {
            state.insert(
                SmallVec::from_slice(&[reg]),
                Table::certain(&[f64::from_bits(bits)]),
                self.problem.meter,
            )?;
        }
        Ok(state)
    }

    /// Runs an evaluation to its end, or until it needs the summaries in `wanted`. Returns whether it ended.
    fn advance(&mut self, evaluation: &mut Evaluation<W>) -> Result<bool> {
        let Problem { unit, lowered, meter, .. } = self.problem;
        let liveness = self.liveness(evaluation.key.function)?;
        let mut waiting = match evaluation.waiting.take() {
            Some(waiting) => waiting,
            None => {
                let start = lowered.routines[evaluation.key.function.index()].code.start as usize;
                let mut first = Arrivals::default();
                first.add(self.enter(&evaluation.key, &liveness, start)?, meter)?;
                BTreeMap::from([(Waiting { pc: start, spent: 0 }, first)])
            }
        };
        while self.wanted.is_empty() {
            let Some((Waiting { pc, .. }, arrivals)) = waiting.pop_first() else { return Ok(true) };
            let state = arrivals.merged(meter)?;
            let locate = |error: Error| error.at(unit.place(lowered.op_of(pc)));
            meter.spend(
                state.size() + price::INSTRUCTION_REGISTERS,
                price::REGISTER + W::product_cost(&W::one(), &W::one()),
            )?;
            let had_failed = evaluation.losses.error.is_some();
            let mut next = Onward::new();
            let holder = Holder { problem: self.problem, plans: &self.plans };
            let state =
                holder.settle(pc, state, &liveness, &mut evaluation.losses).map_err(locate)?;
            for state in
                self.split(pc, state, &liveness)?.into_iter().filter(|it| !it.is_impossible())
            {
                next.extend(self.transfer(pc, state, &liveness, evaluation).map_err(locate)?);
            }
            if !had_failed {
                evaluation.losses.error = evaluation.losses.error.take().map(locate);
            }
            for (to, mut state) in next.into_iter().filter(|(_, state)| !state.is_impossible()) {
                let live = liveness.before(to);
                state.retain(|reg| live.has(reg), meter)?;
                // A function's odds are one table, so its paths must merge to return.
                let audit = self
                    .problem
                    .audit
                    .filter(|_| !matches!(lowered.code[to], Instr::Return { .. }));
                let to = Waiting { pc: to, spent: audit.map_or(0, |audit| audit(state.spending)) };
                waiting.entry(to).or_default().add(state, meter)?;
            }
        }
        evaluation.waiting = Some(waiting);
        Ok(false)
    }

    /// In an audit, a state for each value of the numbers that set what an instruction spends.
    fn split(
        &self,
        pc: usize,
        state: State<W>,
        liveness: &Liveness<'_>,
    ) -> Result<SmallVec<[State<W>; 1]>> {
        let Problem { lowered, meter, audit, .. } = self.problem;
        let (mut states, live, instr) =
            (SmallVec::from_buf([state]), liveness.before(pc), &lowered.code[pc]);
        let numbers = match instr {
            _ if audit.is_none() => return Ok(states),
            Instr::Roll { dice, .. } => lowered.args[dice.args.range()].into(),
            Instr::Tally { .. } | Instr::Call { .. } => liveness.reads(instr),
            _ => return Ok(states),
        };
        for number in numbers.into_iter().filter(|number| number.reg().is_some()) {
            for mut state in std::mem::take(&mut states) {
                for value in state.marginal(number, meter)?.cells {
                    let (state, losses) = (state.clone(), &mut Losses::default());
                    let transfer = Transfer { state, losses, is_live: &|reg| live.has(reg), meter };
                    let [equal, _] =
                        transfer.branch([number, Arg::Const(value)], |a, b| a == b, [live; 2])?;
                    states.push(equal);
                }
            }
        }
        Ok(states)
    }

    /// Applies one instruction. Returns where its state goes next.
    fn transfer(
        &mut self,
        pc: usize,
        state: State<W>,
        liveness: &Liveness<'_>,
        evaluation: &mut Evaluation<W>,
    ) -> Result<Onward<W>> {
        let problem @ Problem { lowered, meter, limits, .. } = self.problem;
        let mut instr = lowered.code[pc];
        let (next, target) =
            (liveness.before(pc + 1), instr.target_mut().map(|to| liveness.before(to.index())));
        let is_live = |reg| next.has(reg) || target.is_some_and(|live| live.has(reg));
        let mut transfer =
            Transfer { state, losses: &mut evaluation.losses, is_live: &is_live, meter };
        transfer.state.spending.steps =
            transfer.state.spending.steps.saturating_add(cost::INSTRUCTION);
        let mut copy = |dst, src| transfer.compute(dst, [src, Arg::ZERO], |x, _| Ok(x));
        let go = |to: usize, state| Ok(SmallVec::from_iter([(to, state)]));
        let fork = |transfer: Transfer<'_, W>, op: Compare, args, targets: [usize; 2]| {
            let live = targets.map(|to| liveness.before(to));
            Ok(targets
                .into_iter()
                .zip(transfer.branch(args, |a, b| op.holds(a, b), live)?)
                .collect())
        };
        match instr {
            Instr::Move { dst, src } => copy(dst, src)?,
            Instr::GetGlobal { dst, global } => copy(dst, Arg::Reg(liveness.global(global)))?,
            Instr::SetGlobal { global, src } => copy(liveness.global(global), src)?,
            Instr::Unary { op, dst, a } => {
                transfer.compute(dst, [a, Arg::ZERO], |x, _| op.apply(x))?
            }
            Instr::Binary { op, dst, a, b } => transfer.binary(op, dst, a, b)?,
            Instr::Compare { op, dst, a, b } => {
                transfer.compute(dst, [a, b], |a, b| Ok(op.holds(a, b).into()))?
            }
            Instr::Join { kinds, dst, a, b } => {
                problem.join(&mut transfer, dst, kinds, [a, b], &mut self.joined)?
            }
            Instr::Roll { dst, plus, dice, .. } if plus == Arg::ZERO => {
                problem.roll(&mut transfer, dice, dst)?
            }
            Instr::Roll { dst, plus, dice, .. } => {
                let until_added = |reg| {
                    is_live(reg) && reg != dst || reg == liveness.spare || plus == Arg::Reg(reg)
                };
                let mut rolling = Transfer { is_live: &until_added, ..transfer };
                problem.roll(&mut rolling, dice, liveness.spare)?;
                transfer = Transfer {
                    state: rolling.state,
                    losses: &mut evaluation.losses,
                    is_live: &is_live,
                    meter,
                };
                if !transfer.state.is_impossible() {
                    transfer.binary(Binary::Add, dst, plus, Arg::Reg(liveness.spare))?;
                }
            }
            Instr::Tally { group, .. }
                if problem.unit.groups[group.index()].dice.function().is_some() =>
            {
                Holder { problem, plans: &self.plans }.apply(pc, &mut transfer, liveness)?
            }
            Instr::Tally { group, args, thrown, dsts } => {
                problem.tally(&mut transfer, group, (args, thrown, dsts))?
            }
            Instr::Throw { .. }
            | Instr::Label { .. }
            | Instr::LabelThrown { .. }
            | Instr::Attempt => {}
            Instr::Given { holds } => {
                let [held, _] = transfer.branch([holds, Arg::ZERO], |a, b| a != b, [next; 2])?;
                return go(pc + 1, held);
            }
            Instr::Jump { to } => return go(to.index(), transfer.state),
            Instr::Unless { .. } if let Some(switch) = Switch::at(pc, lowered) => {
                return transfer.switch(&switch);
            }
            Instr::Unless { op, a, b, to } => {
                return fork(transfer, op, [a, b], [pc + 1, to.index()]);
            }
            Instr::Repeat { counter, count, to } => {
                let repeats = |x, _| Budget::new(limits).repeats(x).map(|count| count as f64);
                transfer.compute(counter, [count, Arg::ZERO], repeats)?;
                return fork(
                    transfer,
                    Compare::Greater,
                    [Arg::Reg(counter), Arg::ZERO],
                    [pc + 1, to.index()],
                );
            }
            Instr::Again { counter, to } => {
                let counted = [Arg::Reg(counter), Arg::ZERO];
                transfer.compute(counter, counted, |x, _| number::checked(x - 1.0))?;
                return fork(transfer, Compare::Greater, counted, [to.index(), pc + 1]);
            }
            Instr::Call { function, depth, .. } => {
                let (reads, writes) = (liveness.reads(&instr), liveness.writes(&instr));
                if let Some(onwards) =
                    evaluation.onwards.as_mut().filter(|_| onwards::calls(lowered, function))
                {
                    onwards.note(pc, transfer.state, &reads, problem)?;
                    return Ok(SmallVec::new());
                }
                let Some(allowed) = evaluation.allowed.checked_sub(depth as usize) else {
                    evaluation.losses.cut += transfer.state.probability();
                    evaluation.depth = None;
                    return if W::EXACT { Err(unbounded()) } else { Ok(SmallVec::new()) };
                };
                let cases = transfer.cases(&reads)?;
                let (mut outcomes, mut given) = (Vec::new(), None);
                for (key, weight) in
                    cases.table().rows().map(|(key, it)| (CallKey::new(function, key), it))
                {
                    meter.spend(1, price::LOOK_UP)?;
                    meter.fit(self.wanted.len(), price::CALL_BYTES + 8 * reads.len() as u64)?;
                    match self.summary(&key, allowed) {
                        Some(summary) => {
                            evaluation.depth = evaluation
                                .depth
                                .zip(summary.depth)
                                .map(|(own, below)| own.max(below + depth as usize));
                            outcomes.push(Rc::clone(&summary.outcomes));
                            let share =
                                summary.given.map(|it| it * weight.over(&cases.table().total));
                            given = share.map(|share| share + given.unwrap_or(0.0));
                        }
                        None => self.wanted.push(Evaluation::new(key, allowed)),
                    }
                }
                if !self.wanted.is_empty() {
                    transfer.postpone(cases);
                    transfer.state.spending.steps -= cost::INSTRUCTION;
                    return go(pc, transfer.state);
                }
                if let Some((given, so_far)) = given.zip(evaluation.given.last_mut()) {
                    *so_far = Some(so_far.unwrap_or(1.0) * given / cases.table().probability());
                }
                transfer.draw(cases, outcomes, &writes)?;
            }
            Instr::Return { .. } if evaluation.key.function != FunctionId(0) => {
                evaluation.spending = transfer.state.spending;
                evaluation.results.push(transfer.state.into_table(&liveness.reads(&instr), meter)?);
                return Ok(SmallVec::new());
            }
            Instr::Return { .. } if !self.shared.results.is_empty() => {
                evaluation.spending = transfer.state.spending;
                let joint = transfer.state.into_table(&liveness.reads(&instr), meter)?;
                evaluation.results.push(joint.normalized());
                return Ok(SmallVec::new());
            }
            Instr::Yield { src } | Instr::Return { src } => {
                evaluation.given.push(None);
                let result = transfer.state.marginal(src, meter)?;
                evaluation.leases.push(meter.lease(2 * result.len() as u64 * result.row_bytes())?);
                evaluation.results.push(result);
                evaluation.spending = transfer.state.spending;
                if matches!(instr, Instr::Return { .. }) {
                    return Ok(SmallVec::new());
                }
            }
            Instr::Value(_) => unreachable!("a verified formula has no dynamic values"),
        }
        go(pc + 1, transfer.state)
    }
}
