//! The general interpreter. It runs everything, and so defines what the faster engines must match.
//!
//! It is compiled apart for each dice source, with and without tracing, and for each bank of dynamic
//! values. Formulas have no bank, so they pay nothing for scripts. Calls never use the Rust stack.

mod attempts;
pub(crate) mod code;
pub(crate) mod labels;
pub(crate) mod roads;
pub(crate) mod threaded;
mod tuned;

use self::attempts::Attempts;
use self::labels::LabelSums;
use crate::base::limits::Budget;
use crate::base::number::{self, Binary};
use crate::bytecode::{FunctionId, Joined, Unit};
use crate::cost;
use crate::ir::{Instr, Mention, Pc, Reg, RegisterCode, ValueInstr};
use crate::roll::roller::{RollContext, Roller};
use crate::{DiceSource, Error, Result};

/// The most registers that all frames together may hold, so that deep calls stay within 64 MiB.
const MOST_REGISTERS: usize = 8 << 20;

/// Everything that a run writes. It is kept between runs so that they need not allocate.
#[derive(Clone, Debug, Default)]
pub(crate) struct Machine {
    /// The globals, and then each frame's registers.
    pub regs: Vec<f64>,
    /// Where each caller will carry on.
    pub callers: Vec<Cursor>,
    /// The results yielded so far.
    pub results: Vec<f64>,
    pub roller: Roller,
    pub labels: LabelSums,
    pub joined: Joined,
    attempts: Attempts,
}

/// A place in a run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cursor {
    /// The next instruction. After an error, the one after the culprit.
    pub pc: usize,
    /// The frame's registers.
    pub base: usize,
    pub top: usize,
    pub depth: usize,
}

/// Where to go after an instruction of dynamic values.
#[cfg_attr(not(any(feature = "scripts", feature = "rules")), expect(dead_code))]
pub(crate) enum Control {
    Next,
    Jump(Pc),
    Call(FunctionId),
    Return,
    /// Leaves the interpreter with every frame in place.
    Suspend,
}

/// The second bank of registers.
pub(crate) trait Bank<S> {
    fn step(
        &mut self,
        instr: &ValueInstr,
        regs: &mut [f64],
        joined: &Joined,
        rolling: &mut RollContext<'_, S>,
    ) -> Result<Control>;
}

/// The bank of a formula.
pub(crate) struct NoValues;

impl<S> Bank<S> for NoValues {
    #[inline(always)]
    fn step(
        &mut self,
        _: &ValueInstr,
        _: &mut [f64],
        _: &Joined,
        _: &mut RollContext<'_, S>,
    ) -> Result<Control> {
        unreachable!("a verified formula has no dynamic values")
    }
}

impl Machine {
    /// Runs a formula whose globals are already in their registers. Returns its last result.
    #[inline(always)]
    pub fn run_formula<const TRACE: bool>(
        &mut self,
        unit: &Unit,
        lowered: &RegisterCode,
        source: &mut impl DiceSource,
        budget: &mut Budget,
    ) -> Result<f64> {
        self.clear::<TRACE>();
        self.forget_pools();
        let mut at = Cursor { top: lowered.routines[0].registers as usize, ..Cursor::default() };
        let rolling = &mut RollContext { unit, source, budget };
        match self.run::<TRACE, _>(lowered, &mut at, rolling, &mut NoValues) {
            Ok(last) => Ok(last),
            Err(error) => Err(self.abandon(error, unit, lowered, at.pc)),
        }
    }

    /// A copy of what a roll of this unit has left to be read.
    pub fn outcome(&self, unit: &Unit) -> Self {
        Self {
            regs: self.regs.iter().take(unit.globals as usize).copied().collect(),
            callers: Vec::new(),
            results: self.results.clone(),
            roller: self.roller.trace(),
            labels: self.labels.trace(),
            joined: self.joined.clone(),
            attempts: Attempts::default(),
        }
    }

    /// Forgets all the dice, pools, texts and attempts that a run may have left.
    #[inline]
    pub fn forget_pools(&mut self) {
        self.roller.clear();
        self.roller.held.truncate(0);
        self.attempts.clear();
        self.joined.clear();
    }

    /// Forgets the last roll.
    #[inline(always)]
    pub fn clear<const TRACE: bool>(&mut self) {
        self.results.clear();
        if TRACE {
            self.roller.clear();
            self.labels.clear();
        }
    }

    /// Reports a result that is not the last.
    #[inline]
    fn report<const TRACE: bool>(&mut self, result: f64) {
        self.results.push(result);
        if TRACE {
            self.labels.close_result(self.roller.records.len());
        }
    }

    #[cold]
    fn abandon(&mut self, error: Error, unit: &Unit, lowered: &RegisterCode, pc: usize) -> Error {
        self.callers.clear();
        self.roller.clear();
        self.attempts.explain(error).at(unit.place(lowered.op_of(pc - 1)))
    }

    /// Makes room for this many registers.
    #[inline]
    pub fn reserve(&mut self, registers: usize) {
        if self.regs.len() < registers {
            std::hint::cold_path();
            self.regs.resize(registers, 0.0);
        }
    }

    /// Runs from the cursor until its outermost frame returns, or the bank suspends.
    #[inline(always)]
    pub fn run<const TRACE: bool, S: DiceSource>(
        &mut self,
        lowered: &RegisterCode,
        at: &mut Cursor,
        rolling: &mut RollContext<'_, S>,
        bank: &mut impl Bank<S>,
    ) -> Result<f64> {
        let mut regs = &mut self.regs[at.base..];
        loop {
            let instr = &lowered.code[at.pc];
            at.pc += 1;
            rolling.budget.spend_steps(cost::INSTRUCTION)?;
            match *instr {
                Instr::Move { dst, src } => regs[dst.index()] = src.get(regs),
                Instr::Unary { op, dst, a } => regs[dst.index()] = op.apply(a.get(regs))?,
                Instr::Binary { op, dst, a, b } => {
                    regs[dst.index()] = op.apply(a.get(regs), b.get(regs))?;
                }
                Instr::Compare { op, dst, a, b } => {
                    regs[dst.index()] = op.holds(a.get(regs), b.get(regs)).into();
                }
                Instr::Join { kinds: [left, right], dst, a, b } => {
                    let parts = [(left, a.get(regs)), (right, b.get(regs))];
                    let (text, bytes) =
                        self.joined.join(parts, rolling.unit, &rolling.budget.limits)?;
                    rolling.budget.spend_steps(cost::of_join(bytes))?;
                    regs[dst.index()] = text;
                }
                Instr::Roll { dst, plus, dice } => {
                    self.roller.mention = mention::<TRACE>(lowered, at, &self.callers);
                    let total = self.roller.roll::<TRACE>(
                        dice.pool,
                        lowered.reader(dice.args, regs),
                        rolling,
                    )?;
                    regs[dst.index()] = Binary::Add.apply(plus.get(regs), total)?;
                }
                Instr::Throw { dice } => {
                    self.roller.mention = mention::<TRACE>(lowered, at, &self.callers);
                    self.roller.throw::<TRACE>(
                        dice.pool,
                        lowered.reader(dice.args, regs),
                        rolling,
                    )?;
                }
                Instr::Tally { group, args, dsts, .. } => {
                    self.roller.mention = mention::<TRACE>(lowered, at, &self.callers);
                    let numbers = lowered.reader(args, regs);
                    self.roller.tally::<TRACE>(group, numbers, rolling.unit, rolling.budget)?;
                    for (dst, &answer) in
                        lowered.dsts[dsts.range()].iter().zip(&self.roller.answers)
                    {
                        regs[dst.index()] = answer;
                    }
                }
                Instr::Label { label, src } if TRACE => {
                    self.attempts.note(self.labels.label(label, src.get(regs)));
                }
                Instr::LabelThrown { label } if TRACE => {
                    self.attempts.note(self.labels.label(label, self.roller.last_thrown()));
                }
                Instr::Label { .. } | Instr::LabelThrown { .. } => {}
                Instr::Yield { src } => {
                    let result = src.get(regs);
                    self.report::<TRACE>(result);
                    regs = &mut self.regs[at.base..];
                }
                Instr::Jump { to } => at.pc = to.index(),
                Instr::Unless { op, a, b, to } => {
                    if !op.holds(a.get(regs), b.get(regs)) {
                        at.pc = to.index();
                    }
                }
                Instr::Repeat { counter, count, to } => {
                    let count = rolling.budget.repeats(count.get(regs))?;
                    regs[counter.index()] = count as f64;
                    if count == 0 {
                        at.pc = to.index();
                    }
                }
                Instr::Again { counter, to } => {
                    regs[counter.index()] -= 1.0;
                    if regs[counter.index()] > 0.0 {
                        at.pc = to.index();
                    }
                }
                Instr::Call { function, args, depth, .. } => {
                    let caller = at.base;
                    rolling.budget.spend_steps(args.range().len() as u64 / cost::ARGS_PER_STEP)?;
                    self.enter(lowered, function, depth as usize, at, rolling.budget)?;
                    let (below, frame) = self.regs.split_at_mut(at.base);
                    for (param, arg) in frame.iter_mut().zip(&lowered.args[args.range()]) {
                        *param = arg.get(&below[caller..]);
                    }
                    regs = frame;
                }
                Instr::Attempt => {
                    self.attempt(at.pc, rolling.unit.globals as usize, rolling.budget)?;
                    regs = &mut self.regs[at.base..];
                }
                Instr::Given { holds } => {
                    let holds = holds.get(regs) != 0.0;
                    at.pc = self.settle(holds, rolling.budget)?.unwrap_or(at.pc);
                    regs = &mut self.regs[at.base..];
                }
                Instr::Return { src } => {
                    let result = src.get(regs);
                    let Some(caller) = self.callers.pop() else { return Ok(result) };
                    *at = caller;
                    regs = &mut self.regs[at.base..];
                    if let Instr::Call { dst, .. } = lowered.code[at.pc - 1] {
                        regs[dst.index()] = result;
                    }
                }
                Instr::GetGlobal { dst: Reg(dst), global } => {
                    self.regs[at.base + dst as usize] = self.regs[global.index()];
                    regs = &mut self.regs[at.base..];
                }
                Instr::SetGlobal { global, src } => {
                    let number = src.get(regs);
                    self.regs[global.index()] = number;
                    regs = &mut self.regs[at.base..];
                }
                Instr::Value(ref instr) => match bank.step(instr, regs, &self.joined, rolling)? {
                    Control::Next => {}
                    Control::Jump(to) => at.pc = to.index(),
                    Control::Call(function) => {
                        self.enter(lowered, function, 1, at, rolling.budget)?;
                        regs = &mut self.regs[at.base..];
                    }
                    Control::Return => {
                        let Some(caller) = self.callers.pop() else { return Ok(0.0) };
                        *at = caller;
                        regs = &mut self.regs[at.base..];
                    }
                    Control::Suspend => return Ok(0.0),
                },
            }
        }
    }

    /// Moves the cursor into a new frame, `levels` deeper.
    #[inline]
    pub fn enter(
        &mut self,
        lowered: &RegisterCode,
        function: FunctionId,
        levels: usize,
        at: &mut Cursor,
        budget: &Budget,
    ) -> Result<()> {
        let routine = lowered.routines[function.index()];
        let (depth, top) = (at.depth + levels, at.top + routine.registers as usize);
        if depth > budget.limits.call_depth || top.max(depth) > MOST_REGISTERS {
            return Err(budget.limits.too_deep());
        }
        self.reserve(top);
        self.callers.push(*at);
        *at = Cursor { pc: routine.code.start as usize, base: at.top, top, depth };
        Ok(())
    }
}

/// The mention of the instruction being run. A clause is never more than two calls deep.
#[inline(always)]
fn mention<const TRACE: bool>(lowered: &RegisterCode, at: &Cursor, callers: &[Cursor]) -> Mention {
    let places = callers.iter().take(2).chain([at]).filter(|_| TRACE);
    places.fold(Mention::CALLER, |outer, place| lowered.origins[place.pc - 1].mention.or(outer))
}

impl Budget {
    /// The count of a loop. One that the budget cannot finish fails before it starts.
    #[inline]
    pub fn repeats(&self, count: f64) -> Result<u64> {
        let count = number::count(count)?;
        if count > self.steps { Err(self.limits.too_many_steps()) } else { Ok(count) }
    }
}
