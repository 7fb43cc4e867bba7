//! The bounds of a formula's results, as tight as is cheap, for people to read.
//!
//! The graph has bounds too, but it wants code that is small, and so forgets a loop's total and stops
//! at a recursion. This runs the general code on bounds alone, with no code to make. It goes round a
//! loop as often as a roll can. A call that meets itself again assumes a result, and widens that
//! until it holds: `go = 1d6 == 6 -> 6 + go ; 1` gives 1, then 1 to 7, and then 1 or more.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Declined;
use super::bounds::{Bounds, Estimate};
use super::forecast::Forecast;
use super::registers::{Arg, Instr, Items, RegisterCode};
use crate::base::number::{Binary, LARGEST, Unary};
use crate::bytecode::{FunctionId, GroupId, Unit};
use crate::dice::question::{self, descending};
use crate::dice::{Modifier, PoolFunction, fill_modifiers, held};

/// The work after which loops and calls are widened at once, and then that at which it gives up.
const PATIENCE: usize = 100_000;
const MOST_WORK: usize = 4 * PATIENCE;
/// The same two for loops and calls inside one another, which recurse on the Rust stack.
const PATIENT_DEPTH: usize = 110;
const MOST_DEPTH: usize = 128;

pub(crate) fn of_results(unit: &Unit, lowered: &RegisterCode, inputs: &[Bounds]) -> Vec<Bounds> {
    let mut survey = Survey {
        unit,
        lowered,
        work: 0,
        depth: 0,
        calls: Vec::new(),
        results: Vec::new(),
        held: Vec::new(),
    };
    let mut globals = vec![Bounds::only(0.0); unit.globals as usize];
    unit.inputs.iter().zip(inputs).for_each(|(input, &it)| globals[input.global.index()] = it);
    let last = survey.routine(FunctionId(0), &globals, 0).ok().flatten();
    survey.results.extend(last.and_then(|mut left| left.pop()));
    survey.results.resize(unit.results.len(), Bounds::ANY);
    survey.results
}

/// What can be in the globals and the frame at some instruction.
#[derive(Clone)]
struct State {
    regs: Vec<Bounds>,
    /// Where the frame starts.
    base: usize,
    thrown: Vec<Forecast>,
}

impl State {
    fn read(&self, arg: Arg) -> Bounds {
        match arg {
            Arg::Reg(reg) => self.regs[self.base + reg.index()],
            Arg::Const(number) => Bounds::only(number),
        }
    }

    fn write(&mut self, arg: Arg, bounds: Bounds) {
        arg.reg().inspect(|reg| self.regs[self.base + reg.index()] = bounds);
    }

    fn join_into(self, other: &mut Option<Self>) {
        match other {
            Some(other) => _ = grow(&mut other.regs, &self.regs, Bounds::join),
            None => *other = Some(self),
        }
    }
}

/// Makes some bounds hold others too. Returns whether any had to change.
fn grow(bounds: &mut [Bounds], others: &[Bounds], how: fn(Bounds, Bounds) -> Bounds) -> bool {
    let grown = |(held, &other): (&mut Bounds, &Bounds)| {
        std::mem::replace(held, how(*held, other)) != *held
    };
    bounds.iter_mut().zip(others).map(grown).fold(false, |any, grew| any | grew)
}

/// A call in progress. It starts with the globals and its arguments, and leaves the globals and its
/// result.
struct Call {
    function: FunctionId,
    start: Vec<Bounds>,
    assumed: Option<Vec<Bounds>>,
    meets_itself: bool,
}

struct Survey<'a> {
    unit: &'a Unit,
    lowered: &'a RegisterCode,
    work: usize,
    depth: usize,
    calls: Vec<Call>,
    results: Vec<Bounds>,
    /// Each held pool, by its handle.
    held: Vec<Forecast>,
}

/// `None` stands for code that no roll gets through.
type Reached<T> = Result<Option<T>, Declined>;

impl Survey<'_> {
    fn spend(&mut self, work: usize) -> Result<(), Declined> {
        self.work += work;
        if self.work > MOST_WORK || self.depth > MOST_DEPTH {
            Err(Declined::TooLarge)
        } else {
            Ok(())
        }
    }

    fn routine(&mut self, id: FunctionId, start: &[Bounds], base: usize) -> Reached<Vec<Bounds>> {
        let routine = self.lowered.routines[id.index()];
        let (code, mut regs) = (routine.code.range(), start.to_vec());
        regs.resize(base + routine.registers as usize, Bounds::only(0.0));
        let Instr::Return { src } = self.lowered.code[code.end - 1] else {
            unreachable!("a formula's routine ends with its one return")
        };
        let end =
            self.follow(code.start..code.end - 1, State { regs, base, thrown: Vec::new() })?;
        Ok(end.map(|end| [&end.regs[..self.unit.globals as usize], &[end.read(src)]].concat()))
    }

    /// Follows every path through some code, to its end.
    fn follow(&mut self, code: Range<usize>, state: State) -> Reached<State> {
        self.depth += 1;
        self.spend(1 + state.regs.len() / 8)?;
        let (mut waiting, mut here) = (BTreeMap::<usize, Option<State>>::new(), Some(state));
        for pc in code.start..=code.end {
            waiting
                .remove(&pc)
                .flatten()
                .into_iter()
                .for_each(|jumped| jumped.join_into(&mut here));
            self.spend(1)?;
            let Some(state) = here.take_if(|_| pc < code.end) else { continue };
            let mut jump =
                |to: usize, state: State| state.join_into(waiting.entry(to).or_default());
            match self.lowered.code[pc] {
                Instr::Jump { to } => jump(to.index(), state),
                Instr::Unless { op, a, b, to } => {
                    self.spend(state.regs.len() / 8)?;
                    let assuming = |op| {
                        let narrowed = Bounds::assuming(op, state.read(a), state.read(b))?;
                        let mut state = state.clone();
                        [a, b].into_iter().zip(narrowed).for_each(|(arg, it)| state.write(arg, it));
                        Some(state)
                    };
                    assuming(op.negated()).into_iter().for_each(|state| jump(to.index(), state));
                    here = assuming(op);
                }
                Instr::Repeat { count, to, .. } => {
                    let after = self.repeat(pc + 1..to.index() - 1, state.read(count), state)?;
                    after.into_iter().for_each(|state| jump(to.index(), state));
                }
                instr => here = self.step(instr, state)?,
            }
        }
        self.depth -= 1;
        Ok(here)
    }

    fn repeat(&mut self, body: Range<usize>, count: Bounds, mut state: State) -> Reached<State> {
        let (count, mut turns, mut after) = (count.as_count(), 0.0, None);
        while turns < count.high
            && (turns < count.low || count.high < LARGEST)
            && self.work < PATIENCE
        {
            if turns >= count.low {
                state.clone().join_into(&mut after);
            }
            let Some(next) = self.follow(body.clone(), state)? else { return Ok(after) };
            (state, turns) = (next, turns + 1.0);
        }
        while turns < count.high
            && let Some(next) = self.follow(body.clone(), state.clone())?
            && grow(&mut state.regs, &next.regs, Bounds::widen)
        {}
        state.join_into(&mut after);
        Ok(after)
    }

    fn call(&mut self, function: FunctionId, mut start: Vec<Bounds>) -> Reached<Vec<Bounds>> {
        self.spend(self.calls.len() * (1 + start.len() / 8))?;
        let is_hurried = self.depth > PATIENT_DEPTH || self.work > PATIENCE;
        if let Some(outer) = self.calls.iter().rfind(|call| call.function == function && is_hurried)
        {
            let inner = std::mem::replace(&mut start, outer.start.clone());
            grow(&mut start, &inner, Bounds::widen);
        }
        let is_same = |call: &&mut Call| call.function == function && call.start == start;
        if let Some(outer) = self.calls.iter_mut().rfind(is_same) {
            outer.meets_itself = true;
            return Ok(outer.assumed.clone());
        }
        let mut call = Call { function, start: start.clone(), assumed: None, meets_itself: false };
        loop {
            self.calls.push(call);
            let left = self.routine(function, &start, self.unit.globals as usize)?;
            call = self.calls.pop().expect("calls end in the order that they began");
            match (&mut call.assumed, left) {
                (None, left @ Some(_)) if call.meets_itself => call.assumed = left,
                (Some(assumed), Some(left)) => {
                    if !grow(assumed, &left, Bounds::widen) {
                        return Ok(Some(left));
                    }
                }
                (_, left) => return Ok(left),
            }
        }
    }

    fn step(&mut self, instr: Instr, mut state: State) -> Reached<State> {
        let (unit, lowered) = (self.unit, self.lowered);
        let numbers = |args: Items| -> Vec<Bounds> {
            lowered.args[args.range()].iter().map(|&arg| state.read(arg)).collect()
        };
        let result = match instr {
            Instr::Move { src, .. } => state.read(src),
            Instr::GetGlobal { global, .. } => state.regs[global.index()],
            Instr::Unary { op: Unary::NoRow, .. } => return Ok(None),
            Instr::Join { .. } => Bounds::wholes(0.0, LARGEST),
            Instr::Unary { op, a, .. } => unary(op, state.read(a)),
            Instr::Binary { op, a, b, .. } => binary(op, state.read(a), state.read(b)),
            Instr::Compare { op, a, b, .. } => Bounds::decide(op, state.read(a), state.read(b))
                .map_or(Bounds::wholes(0.0, 1.0), |holds| Bounds::only(holds.into())),
            Instr::Roll { dice, .. } | Instr::Throw { dice } => {
                let pool = &unit.pools[dice.pool.index()].dice;
                self.spend(pool.numbers() + pool.faces.as_ref().map_or(0, |it| it.len() / 4))?;
                let (forecast, total) = Forecast::of_pool(pool, &numbers(dice.args), LARGEST);
                let Instr::Roll { plus, .. } = instr else {
                    state.thrown.push(forecast);
                    return Ok(Some(state));
                };
                binary(Binary::Add, state.read(plus), total)
            }
            Instr::Tally { group, args, dsts, .. } => {
                let answers = self.tally(group, &numbers(args), &mut state.thrown)?;
                let dsts = lowered.dsts[dsts.range()].iter();
                dsts.zip(answers).for_each(|(&dst, answer)| state.write(Arg::Reg(dst), answer));
                return Ok(Some(state));
            }
            Instr::Call { function, args, .. } => {
                let globals = unit.globals as usize;
                let start = [&state.regs[..globals], &numbers(args)].concat();
                let Some(left) = self.call(function, start)? else { return Ok(None) };
                state.regs[..globals].copy_from_slice(&left[..globals]);
                left[globals]
            }
            Instr::SetGlobal { global, src } => {
                state.regs[global.index()] = state.read(src);
                return Ok(Some(state));
            }
            Instr::Yield { src } => {
                self.results.push(state.read(src));
                return Ok(Some(state));
            }
            // A condition only rules rolls out.
            Instr::Attempt | Instr::Given { .. } => return Ok(Some(state)),
            Instr::Label { .. } | Instr::LabelThrown { .. } => return Ok(Some(state)),
            Instr::Jump { .. }
            | Instr::Unless { .. }
            | Instr::Repeat { .. }
            | Instr::Again { .. }
            | Instr::Return { .. }
            | Instr::Value(_) => unreachable!("this is no step along one path of a formula"),
        };
        lowered.writes(&instr).into_iter().for_each(|dst| state.write(Arg::Reg(dst), result));
        Ok(Some(state))
    }

    /// The pools that a register may hold. Where paths have met, that is a run of handles.
    fn pool_in(&mut self, handles: Bounds) -> Result<Forecast, Declined> {
        let empty = Forecast::holding(Bounds::only(0.0), Bounds::only(0.0));
        let (first, Some(last)) = (held::index_of(handles.low), held::index_of(handles.high))
        else {
            return Ok(if handles.constant().is_some() { empty } else { Forecast::ANY });
        };
        self.spend(last.saturating_sub(first.unwrap_or(0)).min(MOST_WORK) / 4)?;
        let pools =
            self.held.get(first.unwrap_or(0)..=last).unwrap_or(&[Forecast::ANY]).iter().copied();
        Ok(pools.chain(first.is_none().then_some(empty)).reduce(Forecast::or).unwrap_or(empty))
    }

    fn function(
        &mut self,
        function: PoolFunction,
        question: &[Modifier],
        thrown: Option<&Forecast>,
        numbers: &[Bounds],
    ) -> Result<Bounds, Declined> {
        let (handles, mut numbers) = numbers.split_at(function.pools());
        let mut pool =
            |at: usize| self.pool_in(handles.get(at).copied().unwrap_or(Bounds::only(0.0)));
        let (pools, texts) =
            ([thrown.copied().map_or_else(|| pool(0), Ok)?, pool(1)?], &self.unit.texts);
        let most;
        if function == PoolFunction::Symbols {
            self.spend(texts.bytes() / 16 + texts.len())?;
            let on_each = |symbol| {
                (0..texts.len()).map(move |face| held::symbols_on(face as f64, symbol, texts))
            };
            most = [Bounds::only(
                numbers[0].constant().map_or(LARGEST, |it| on_each(it).fold(0.0, f64::max)),
            )];
            numbers = &most;
        }
        let (pool, number) = Forecast::of_function(function, pools, question, numbers);
        self.held.extend(function.gives_pool().then_some(pool));
        Ok(if function.gives_pool() {
            Bounds::only(held::handle(self.held.len() - 1))
        } else {
            number
        })
    }

    fn tally(
        &mut self,
        id: GroupId,
        numbers: &[Bounds],
        thrown: &mut Vec<Forecast>,
    ) -> Result<Vec<Bounds>, Declined> {
        let group = &self.unit.groups[id.index()].dice;
        let pools = thrown.split_off(thrown.len() - group.pools());
        self.spend(numbers.len() + pools.len() + group.questions.len())?;
        if let Some(function) = group.function() {
            return Ok(vec![self.function(
                function,
                &group.questions[0],
                pools.first(),
                numbers,
            )?]);
        }
        let (mut answers, (totals, mut numbers)) = (
            Forecast::of_group(group, &pools, numbers).0.into_vec(),
            numbers.split_at(group.totals()),
        );
        let dice: Option<Vec<_>> = pools.iter().take(64).map(|pool| pool.each_kept()).collect();
        let Some(dice) = dice.filter(|dice| dice.len() == pools.len()) else { return Ok(answers) };
        let members: Vec<Bounds> =
            dice.into_iter().flatten().chain(totals.iter().copied()).collect();
        for (answer, question) in answers.iter_mut().zip(&group.questions) {
            self.spend(members.len() * (1 + question.len()) / 4)?;
            *answer = ranked(question, &mut numbers, &members).unwrap_or(*answer);
        }
        Ok(answers)
    }
}

/// The answer to a question that only keeps whole numbers by rank. It rises with each member, so it is
/// least when all are, and greatest when all are.
fn ranked(question: &[Modifier], numbers: &mut &[Bounds], members: &[Bounds]) -> Option<Bounds> {
    let own = numbers.split_off(..Modifier::numbers_in(question))?;
    let own: Vec<f64> = own.iter().map(|number| number.constant()).collect::<Option<_>>()?;
    let (mut own, mut filled) = (own.into_iter(), Vec::new());
    fill_modifiers(question, &mut || own.next().unwrap_or(0.0), &mut filled).ok()?;
    if !filled.iter().all(|it| it.keep().is_some()) || !members.iter().all(|it| it.whole) {
        return None;
    }
    let answer = |end: fn(&Bounds) -> f64, endless: f64| {
        let mut ends: Vec<f64> = members.iter().map(end).collect();
        ends.sort_by(descending);
        // Half of the valid numbers can only come from a member with no end.
        question::answer(&filled, &ends)
            .ok()
            .filter(|it| it.abs() < LARGEST / 2.0)
            .unwrap_or(endless)
    };
    Some(Bounds::wholes(answer(|it| it.low, -LARGEST), answer(|it| it.high, LARGEST)))
}

/// Moves each missing end far beyond the valid numbers, so that a part of it is still missing.
fn stretched(bounds: Bounds) -> Bounds {
    let low = if bounds.low <= -LARGEST { -1e150 } else { bounds.low };
    Bounds { low, high: if bounds.high >= LARGEST { 1e150 } else { bounds.high }, ..bounds }
}

fn unary(op: Unary, a: Bounds) -> Bounds {
    let a = stretched(a);
    match op {
        Unary::Sqrt | Unary::Exp | Unary::Log if a.low > 0.0 || op == Unary::Exp => {
            let high = if a.high > LARGEST { a.high } else { op.raw(a.high) };
            Estimate::between(op.raw(a.low), high, false).bounds
        }
        _ => Bounds::unary(op, a).bounds,
    }
}

fn binary(op: Binary, a: Bounds, b: Bounds) -> Bounds {
    let is_square = op == Binary::Power && b.constant().is_some_and(|power| power % 2.0 == 0.0);
    let (a, b) = (stretched(if is_square { unary(Unary::Abs, a) } else { a }), stretched(b));
    let wide = Bounds::binary(op, a, b).bounds;
    let (is_monotonic, whole) = match op {
        Binary::Add | Binary::Subtract | Binary::Multiply => (!wide.whole, false),
        Binary::Divide => (b.low > 0.0 || b.high < 0.0, false),
        Binary::Power => {
            (a.low > 0.0 || a.low == 0.0 && b.low > 0.0, a.whole && b.whole && b.low >= 0.0)
        }
        Binary::Remainder | Binary::Min | Binary::Max | Binary::And | Binary::Or => (false, false),
    };
    if !is_monotonic {
        return wide;
    }
    let corners = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
    // A quotient of a missing end is all but 0.
    let ends = corners.map(|(a, b)| match op.raw(a, b) {
        end if end.abs() < 1e-100 && a.abs().max(b.abs()) > LARGEST => 0.0,
        end => end,
    });
    let (low, high) =
        (ends.into_iter().fold(f64::MAX, f64::min), ends.into_iter().fold(f64::MIN, f64::max));
    if ends.iter().any(|end| end.is_nan()) {
        wide
    } else {
        Estimate::between(low, high, whole).bounds
    }
}
