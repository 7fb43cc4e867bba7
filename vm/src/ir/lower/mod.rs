//! Lowering: from stack code to three-address register code, in one linear pass.
//!
//! The pass runs the stack code on symbols. Constants fold and small calls are inlined, but a die is
//! never dropped or moved: optimised code makes the same draws.

mod blocks;
mod values;
mod variables;

use smallvec::SmallVec;

use self::blocks::Block;
use self::variables::{Var, VarId};
use super::plan::*;
use crate::base::number::Binary;
use crate::bytecode::{FunctionId, GroupId, Language, Op, PoolId, Verified};

/// How much bytecode inlining may copy, beyond twice the unit's own size.
const INLINE_BUDGET: usize = 4096;
/// Inlining recurses on the Rust stack, so it stops at this depth.
const INLINE_DEPTH: usize = 24;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options<'a> {
    pub optimize: bool,
    /// For each of the unit's first inputs, a value to build into the code.
    pub bound: &'a [Option<f64>],
}

pub(crate) fn lower(unit: &Verified, options: Options<'_>) -> Plan {
    let mut lowerer = Lowerer {
        unit,
        options,
        plan: Plan::default(),
        inline_budget: INLINE_BUDGET + 2 * unit.code.len(),
        wanted: SmallVec::new(),
        fixed_globals: variables::fixed_globals(unit, options),
        op: 0,
        frame: Frame::default(),
    };
    let guess = unit.code.len() / 2 + 1;
    lowerer.plan.code.reserve(guess);
    lowerer.plan.origins.reserve(guess);
    lowerer.plan.routines.resize(unit.functions.len(), Routine::default());
    match unit.language {
        Language::Formula => lowerer.wanted.push(FunctionId(0)),
        _ => lowerer.wanted.extend((0..unit.functions.len()).rev().map(FunctionId::new)),
    }
    while let Some(function) = lowerer.wanted.pop() {
        if lowerer.plan.routines[function.index()].code == Run::default() {
            lowerer.routine(function);
        }
    }
    lowerer.plan
}

/// A number on the symbolic stack.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Slot {
    Const(f64),
    /// A register that is free again once the number is used.
    Temp(Reg),
    /// A variable that has not been copied, and must be before anything can write it.
    Var(VarId),
}

struct Lowerer<'a> {
    unit: &'a Verified,
    options: Options<'a>,
    plan: Plan,
    inline_budget: usize,
    /// Functions that need code of their own.
    wanted: SmallVec<[FunctionId; 4]>,
    fixed_globals: Vec<variables::Fixed>,
    /// The instruction being lowered.
    op: usize,
    frame: Frame,
}

/// The state of the routine being lowered.
#[derive(Default)]
struct Frame {
    stack: SmallVec<[Slot; 8]>,
    /// No slot below this is a variable that can still change.
    settled: usize,
    values: Vec<ValueArg>,
    value_locals: u32,
    value_registers: u32,
    thrown: Vec<(Dice, SmallVec<[Slot; 4]>)>,
    registers: u32,
    free: SmallVec<[Reg; 8]>,
    vars: Vec<Var>,
    /// Whether the globals are this frame's first variables.
    holds_globals: bool,
    /// The first variable of the function whose code is being read.
    locals: usize,
    /// The functions being read, outermost first.
    inlining: SmallVec<[FunctionId; 4]>,
    /// The moves into variables, which are dropped if nothing reads them.
    stores: Vec<variables::Store>,
    blocks: Vec<Block>,
    /// The open loops, as indices into `blocks`.
    loops: Vec<usize>,
    scopes: variables::Scopes,
    /// Something jumps here, so instructions before this index cannot be fused with later ones.
    fence: usize,
    recovery: u32,
}

impl Lowerer<'_> {
    fn routine(&mut self, id: FunctionId) {
        let function = self.unit.functions[id.index()];
        let start = self.plan.code.len();
        self.frame = Frame { fence: start, ..Frame::default() };
        self.op = self.unit.body(id).start;
        if id.0 == 0 && self.unit.language == Language::Formula {
            self.declare_globals();
        }
        if let Some(values) = function.values {
            (self.frame.value_locals, self.frame.value_registers) = (values.count, values.count);
        }
        let args = (0..function.numbers.params).map(|_| Slot::Temp(self.allocate())).collect();
        self.body(id, args);
        if function.values.is_some() {
            self.value_op(Op::Return);
        } else {
            let src = self.pop();
            self.emit(Instr::Return { src });
        }
        if self.options.optimize && self.unit.language == Language::Formula {
            self.drop_dead_stores(start);
        }
        self.plan.routines[id.index()] = Routine {
            code: Run::new(start..self.plan.code.len()),
            registers: self.frame.registers,
            value_registers: self.frame.value_registers,
        };
    }

    /// Lowers a function's code in place, leaving its result on the stack.
    fn body(&mut self, id: FunctionId, args: SmallVec<[Slot; 4]>) {
        let caller = self.declare_locals(id, args);
        self.frame.inlining.push(id);
        let body = self.unit.body(id);
        let mut next = body.start;
        while next < body.end {
            self.op = next;
            next = match self.unit.code[next] {
                op @ (Op::If | Op::Else | Op::End | Op::Repeat | Op::Loop | Op::Try) => {
                    self.block_op(op)
                }
                op => {
                    self.plain_op(op);
                    next + 1
                }
            };
        }
        self.frame.inlining.pop();
        self.release_locals(id, caller);
    }

    fn plain_op(&mut self, op: Op) {
        match op {
            Op::Int(whole) => self.frame.stack.push(Slot::Const(whole.into())),
            Op::Number(number) => self.frame.stack.push(Slot::Const(number)),
            Op::Text(text) => self.frame.stack.push(Slot::Const(text.0.into())),
            Op::Drop => drop(self.pop()),
            Op::Get(local) => self.get(VarId(self.frame.locals + local.index())),
            Op::Set(local) => self.set(VarId(self.frame.locals + local.index())),
            Op::GetGlobal(global) => self.get_global(global),
            Op::SetGlobal(global) => self.set_global(global),
            Op::Unary(op) => {
                let a = self.pop();
                let folded = a.constant().and_then(|a| op.apply(a).ok());
                self.produce(folded, |dst| Instr::Unary { op, dst, a });
            }
            Op::Binary(op) => self.binary(op),
            Op::Compare(op) => {
                let (b, a) = (self.pop(), self.pop());
                let folded = a.constant().zip(b.constant()).map(|(a, b)| op.holds(a, b).into());
                self.produce(folded, |dst| Instr::Compare { op, dst, a, b });
            }
            Op::Roll(pool) => self.roll(pool),
            Op::Throw(pool) => self.throw(pool),
            Op::Tally(group) => self.tally(group),
            Op::Label(label) => {
                let src = self.arg(self.frame.stack[self.frame.stack.len() - 1]);
                self.emit(Instr::Label { label, src });
            }
            Op::LabelThrown(label) => self.emit(Instr::LabelThrown { label }),
            Op::Yield => {
                let src = self.pop();
                self.emit(Instr::Yield { src });
            }
            Op::Call(function) => self.call(function),
            Op::Break | Op::Continue => self.leave_loop(op),
            _ => self.value_op(op),
        }
    }

    fn binary(&mut self, op: Binary) {
        let (right, left) = (self.pop_slot(), self.pop_slot());
        if self.options.optimize {
            let sum = match (op, right) {
                (Binary::Add, _) => self.fuse(left, right).or_else(|| self.fuse(right, left)),
                (Binary::Subtract, Slot::Const(b)) => self.fuse(left, Slot::Const(0.0 - b)),
                _ => None,
            };
            if let Some(sum) = sum {
                return self.frame.stack.push(sum);
            }
        }
        let (b, a) = (self.consume(right), self.consume(left));
        // An operation that fails is left in the code, since it may never be reached.
        let folded = a.constant().zip(b.constant()).and_then(|(a, b)| op.apply(a, b).ok());
        self.produce(folded, |dst| Instr::Binary { op, dst, a, b });
    }

    /// The sum, if it needs no instruction: `other` is 0, or the last roll can add it.
    fn fuse(&mut self, slot: Slot, other: Slot) -> Option<Slot> {
        if other == Slot::Const(0.0) {
            return Some(slot);
        }
        let addend = self.arg(other);
        let Instr::Roll { plus: plus @ Arg::Const(0.0), .. } = self.producer(slot)? else {
            return None;
        };
        *plus = addend;
        self.consume(other);
        Some(slot)
    }

    fn roll(&mut self, id: PoolId) {
        let pool = &self.unit.pools[id.index()].dice;
        let args = self.pop_args(pool.numbers());
        let dice = Dice { pool: id, args };
        self.produce(None, |dst| Instr::Roll { dst, plus: Arg::ZERO, dice });
    }

    fn throw(&mut self, pool: PoolId) {
        self.settle();
        let slots = self.pop_slots(self.unit.pools[pool.index()].dice.numbers());
        let dice = Dice { pool, args: self.store_args(&slots) };
        self.emit(Instr::Throw { dice });
        self.frame.thrown.push((dice, slots));
    }

    fn tally(&mut self, id: GroupId) {
        let group = &self.unit.groups[id.index()].dice;
        let args = self.pop_args(group.numbers());
        let first = self.plan.thrown.len();
        for (dice, slots) in self.frame.thrown.split_off(self.frame.thrown.len() - group.pools()) {
            self.plan.thrown.push(dice);
            slots.into_iter().for_each(|slot| _ = self.consume(slot));
        }
        let thrown = Run::new(first..self.plan.thrown.len());
        let first = self.plan.dsts.len();
        for _ in &group.questions {
            let dst = self.allocate();
            self.plan.dsts.push(dst);
            self.frame.stack.push(Slot::Temp(dst));
        }
        let dsts = Run::new(first..self.plan.dsts.len());
        self.emit(Instr::Tally { group: id, args, thrown, dsts });
    }

    fn call(&mut self, function: FunctionId) {
        self.settle();
        let numbers = self.unit.functions[function.index()].numbers;
        let size = self.unit.body(function).len() + numbers.count as usize;
        let inlining = &self.frame.inlining;
        if self.options.optimize
            && self.unit.language == Language::Formula
            && size <= self.inline_budget
            && inlining.len() <= INLINE_DEPTH
            && !inlining.contains(&function)
        {
            self.inline_budget -= size;
            let args = self.pop_slots(numbers.params as usize);
            return self.body(function, args);
        }
        let depth = inlining.len() as u32;
        let args = self.pop_args(numbers.params as usize);
        self.wanted.push(function);
        self.frame.scopes.forget_globals();
        self.produce(None, |dst| Instr::Call { dst, function, args, depth });
    }

    fn emit(&mut self, instr: Instr) {
        self.plan.code.push(instr);
        self.plan.origins.push(Origin { op: self.op as u32, recovery: self.frame.recovery });
    }

    /// Pushes a result: the folded constant, or else a new register that `instr` writes.
    fn produce(&mut self, folded: Option<f64>, instr: impl FnOnce(Reg) -> Instr) {
        let slot = match folded.filter(|_| self.options.optimize) {
            Some(number) => Slot::Const(number),
            None => {
                let dst = self.allocate();
                self.emit(instr(dst));
                Slot::Temp(dst)
            }
        };
        self.frame.stack.push(slot);
    }

    /// The last instruction, if it may be rewritten: every path to here runs it.
    fn last(&mut self) -> Option<&mut Instr> {
        let free = self.options.optimize && self.plan.code.len() > self.frame.fence;
        self.plan.code.last_mut().filter(|_| free)
    }

    /// The [`last`](Self::last) instruction, if it made this slot.
    fn producer(&mut self, slot: Slot) -> Option<&mut Instr> {
        let last = self.last()?;
        (Slot::Temp(*last.dst_mut()?) == slot).then_some(last)
    }

    /// Puts a slot's number in a register. Returns whether that took a move of its own.
    fn send(&mut self, slot: Slot, dst: Reg) -> bool {
        let src = self.consume(slot);
        match self.producer(slot).and_then(Instr::dst_mut) {
            Some(made) => *made = dst,
            None if src == Arg::Reg(dst) => {}
            None => {
                self.emit(Instr::Move { dst, src });
                return true;
            }
        }
        false
    }

    fn allocate(&mut self) -> Reg {
        self.frame.free.pop().unwrap_or_else(|| {
            self.frame.registers += 1;
            Reg(self.frame.registers - 1)
        })
    }

    fn arg(&self, slot: Slot) -> Arg {
        match slot {
            Slot::Const(number) => Arg::Const(number),
            Slot::Temp(reg) => Arg::Reg(reg),
            Slot::Var(var) => Arg::Reg(self.frame.vars[var.0].reg),
        }
    }

    /// Uses a slot up.
    fn consume(&mut self, slot: Slot) -> Arg {
        if let Slot::Temp(reg) = slot {
            self.frame.free.push(reg);
        }
        self.arg(slot)
    }

    fn pop_slot(&mut self) -> Slot {
        let slot = self.frame.stack.pop().expect("verified code never underflows");
        self.frame.settled = self.frame.settled.min(self.frame.stack.len());
        slot
    }

    fn pop(&mut self) -> Arg {
        let slot = self.pop_slot();
        self.consume(slot)
    }

    fn pop_slots(&mut self, count: usize) -> SmallVec<[Slot; 4]> {
        let first = self.frame.stack.len() - count;
        self.frame.settled = self.frame.settled.min(first);
        let slots = SmallVec::from_slice(&self.frame.stack[first..]);
        self.frame.stack.truncate(first);
        slots
    }

    fn pop_args(&mut self, count: usize) -> Run {
        let slots = self.pop_slots(count);
        slots.iter().for_each(|&slot| _ = self.consume(slot));
        self.store_args(&slots)
    }

    fn store_args(&mut self, slots: &[Slot]) -> Run {
        let first = self.plan.args.len();
        for &slot in slots {
            let arg = self.arg(slot);
            self.plan.args.push(arg);
        }
        Run::new(first..self.plan.args.len())
    }
}
