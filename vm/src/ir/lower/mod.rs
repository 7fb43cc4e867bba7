//! Lowering: from stack code to three-address register code, in one linear pass.
//!
//! The pass runs the stack code on symbols. Constants fold and small calls are inlined, but a die is
//! never dropped or moved: optimised code makes the same draws.

mod blocks;
mod values;
mod variables;

use smallvec::SmallVec;

use self::blocks::Nest;
use self::variables::{Var, VarId};
use super::registers::*;
use crate::base::number::Binary;
use crate::bytecode::{FunctionId, GroupId, Language, Op, PoolId, Verified};

/// How much bytecode inlining may copy, beyond twice the unit's own size.
const INLINE_BUDGET: usize = 4096;
/// An instruction counts as one in that budget if it has at most this many modifiers and questions.
const ORDINARY_BREADTH: usize = 16;
/// Inlining recurses on the Rust stack, so it stops at this depth.
const INLINE_DEPTH: usize = 24;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Options<'a> {
    pub optimize: bool,
    /// For each of the unit's first inputs, a value to build into the code.
    pub bound: &'a [Option<f64>],
}

pub(crate) fn lower(unit: &Verified, options: Options<'_>) -> RegisterCode {
    let mut lowerer = Lowerer {
        unit,
        options,
        lowered: RegisterCode::default(),
        inline_budget: INLINE_BUDGET + 2 * unit.code.len(),
        wanted: SmallVec::new(),
        fixed_globals: variables::fixed_globals(unit, options),
        op: 0,
        mention: Mention::CALLER,
        frame: RoutineState::default(),
    };
    let guess = unit.code.len() / 2 + 1;
    lowerer.lowered.code.reserve(guess);
    lowerer.lowered.origins.reserve(guess);
    lowerer.lowered.routines.resize(unit.functions.len(), Routine::default());
    match unit.language {
        Language::Formula => lowerer.wanted.push(FunctionId(0)),
        _ => lowerer.wanted.extend((0..unit.functions.len()).rev().map(FunctionId::new)),
    }
    while let Some(function) = lowerer.wanted.pop() {
        if lowerer.lowered.routines[function.index()].code == Items::default() {
            lowerer.routine(function);
        }
    }
    lowerer.lowered
}

/// A number on the symbolic stack.
#[derive(Clone, Copy, Debug, PartialEq)]
enum StackItem {
    Const(f64),
    /// A register that is free again once the number is used.
    Temp(Reg),
    /// A variable that has not been copied, and must be before anything can write it.
    Var(VarId),
}

struct Lowerer<'a> {
    unit: &'a Verified,
    options: Options<'a>,
    lowered: RegisterCode,
    inline_budget: usize,
    /// Functions that need code of their own.
    wanted: SmallVec<[FunctionId; 4]>,
    fixed_globals: Vec<variables::Fixed>,
    /// The instruction being lowered.
    op: usize,
    mention: Mention,
    frame: RoutineState,
}

/// The state of the routine being lowered.
#[derive(Default)]
struct RoutineState {
    stack: SmallVec<[StackItem; 8]>,
    /// No item below this is a variable that can still change.
    settled: usize,
    values: Vec<ValueArg>,
    value_locals: u32,
    value_registers: u32,
    thrown: Vec<(PoolArgs, SmallVec<[StackItem; 4]>)>,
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
    stores: Vec<variables::VarWrite>,
    blocks: Vec<Nest>,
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
        let start = self.lowered.code.len();
        self.frame = RoutineState { fence: start, ..RoutineState::default() };
        (self.op, self.mention) = (self.unit.body(id).start, Mention::CALLER);
        if id.0 == 0 && self.unit.language == Language::Formula {
            self.declare_globals();
        }
        if let Some(values) = function.values {
            (self.frame.value_locals, self.frame.value_registers) = (values.count, values.count);
        }
        if self.unit.is_given(id) {
            self.emit(Instr::Attempt);
        }
        let args = (0..function.numbers.params).map(|_| StackItem::Temp(self.allocate())).collect();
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
        self.lowered.routines[id.index()] = Routine {
            code: Items::new(start..self.lowered.code.len()),
            registers: self.frame.registers,
            value_registers: self.frame.value_registers,
        };
    }

    /// Lowers a function's code in place, leaving its result on the stack.
    fn body(&mut self, id: FunctionId, args: SmallVec<[StackItem; 4]>) {
        let caller = self.declare_locals(id, args);
        self.frame.inlining.push(id);
        let body = self.unit.body(id);
        // Only the functions that hold results' clauses have no name.
        let (mut next, is_clause) = (body.start, self.unit.functions[id.index()].name.is_none());
        while next < body.end {
            self.op = next;
            if is_clause {
                self.mention = Mention(next as u32);
            }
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
        if self.frame.inlining.len() > 1 {
            let extra = self.unit.breadth(op).saturating_sub(ORDINARY_BREADTH);
            self.inline_budget = self.inline_budget.saturating_sub(extra);
        }
        match op {
            Op::Int(whole) => self.frame.stack.push(StackItem::Const(whole.into())),
            Op::Number(number) => self.frame.stack.push(StackItem::Const(number)),
            Op::Text(text) => self.frame.stack.push(StackItem::Const(text.0.into())),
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
            Op::Join(left, right) => {
                let (b, a) = (self.pop(), self.pop());
                self.produce(None, |dst| Instr::Join { kinds: [left, right], dst, a, b });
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
            Op::Given => {
                let holds = self.pop();
                self.emit(Instr::Given { holds });
            }
            Op::Break | Op::Continue => self.leave_loop(op),
            _ => self.value_op(op),
        }
    }

    fn binary(&mut self, op: Binary) {
        let (right, left) = (self.pop_item(), self.pop_item());
        if self.options.optimize {
            let sum = match (op, right) {
                (Binary::Add, _) => self.fuse(left, right).or_else(|| self.fuse(right, left)),
                (Binary::Subtract, StackItem::Const(b)) => {
                    self.fuse(left, StackItem::Const(0.0 - b))
                }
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
    fn fuse(&mut self, item: StackItem, other: StackItem) -> Option<StackItem> {
        if other == StackItem::Const(0.0) {
            return Some(item);
        }
        let addend = self.arg(other);
        let Instr::Roll { plus: plus @ Arg::Const(0.0), .. } = self.producer(item)? else {
            return None;
        };
        *plus = addend;
        self.consume(other);
        Some(item)
    }

    fn roll(&mut self, id: PoolId) {
        let pool = &self.unit.pools[id.index()].dice;
        let args = self.pop_args(pool.numbers());
        let dice = PoolArgs { pool: id, args };
        self.produce(None, |dst| Instr::Roll { dst, plus: Arg::ZERO, dice });
    }

    fn throw(&mut self, pool: PoolId) {
        self.settle();
        let items = self.pop_items(self.unit.pools[pool.index()].dice.numbers());
        let dice = PoolArgs { pool, args: self.store_args(&items) };
        self.emit(Instr::Throw { dice });
        self.frame.thrown.push((dice, items));
    }

    fn tally(&mut self, id: GroupId) {
        let group = &self.unit.groups[id.index()].dice;
        let args = self.pop_args(group.numbers());
        let first = self.lowered.thrown.len();
        for (dice, items) in self.frame.thrown.split_off(self.frame.thrown.len() - group.pools()) {
            self.lowered.thrown.push(dice);
            items.into_iter().for_each(|item| _ = self.consume(item));
        }
        let thrown = Items::new(first..self.lowered.thrown.len());
        let first = self.lowered.dsts.len();
        for _ in &group.questions {
            let dst = self.allocate();
            self.lowered.dsts.push(dst);
            self.frame.stack.push(StackItem::Temp(dst));
        }
        let dsts = Items::new(first..self.lowered.dsts.len());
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
            && !self.unit.is_given(function)
        {
            self.inline_budget -= size;
            let args = self.pop_items(numbers.params as usize);
            return self.body(function, args);
        }
        let depth = inlining.len() as u32;
        let args = self.pop_args(numbers.params as usize);
        self.wanted.push(function);
        self.frame.scopes.forget_globals();
        self.produce(None, |dst| Instr::Call { dst, function, args, depth });
    }

    fn emit(&mut self, instr: Instr) {
        self.lowered.code.push(instr);
        let (op, mention, recovery) = (self.op as u32, self.mention, self.frame.recovery);
        self.lowered.origins.push(InstrOrigin { op, mention, recovery });
    }

    /// Pushes a result: the folded constant, or else a new register that `instr` writes.
    fn produce(&mut self, folded: Option<f64>, instr: impl FnOnce(Reg) -> Instr) {
        let item = match folded.filter(|_| self.options.optimize) {
            Some(number) => StackItem::Const(number),
            None => {
                let dst = self.allocate();
                self.emit(instr(dst));
                StackItem::Temp(dst)
            }
        };
        self.frame.stack.push(item);
    }

    /// The last instruction, if it may be rewritten: every path to here runs it.
    fn last(&mut self) -> Option<&mut Instr> {
        let free = self.options.optimize && self.lowered.code.len() > self.frame.fence;
        self.lowered.code.last_mut().filter(|_| free)
    }

    /// The [`last`](Self::last) instruction, if it made this item.
    fn producer(&mut self, item: StackItem) -> Option<&mut Instr> {
        let last = self.last()?;
        (StackItem::Temp(*last.dst_mut()?) == item).then_some(last)
    }

    /// Puts an item's number in a register. Returns whether that took a move of its own.
    fn send(&mut self, item: StackItem, dst: Reg) -> bool {
        let src = self.consume(item);
        match self.producer(item).and_then(Instr::dst_mut) {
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

    fn arg(&self, item: StackItem) -> Arg {
        match item {
            StackItem::Const(number) => Arg::Const(number),
            StackItem::Temp(reg) => Arg::Reg(reg),
            StackItem::Var(var) => Arg::Reg(self.frame.vars[var.0].reg),
        }
    }

    /// Uses an item up.
    fn consume(&mut self, item: StackItem) -> Arg {
        if let StackItem::Temp(reg) = item {
            self.frame.free.push(reg);
        }
        self.arg(item)
    }

    fn pop_item(&mut self) -> StackItem {
        let item = self.frame.stack.pop().expect("verified code never underflows");
        self.frame.settled = self.frame.settled.min(self.frame.stack.len());
        item
    }

    fn pop(&mut self) -> Arg {
        let item = self.pop_item();
        self.consume(item)
    }

    fn pop_items(&mut self, count: usize) -> SmallVec<[StackItem; 4]> {
        let first = self.frame.stack.len() - count;
        self.frame.settled = self.frame.settled.min(first);
        let items = SmallVec::from_slice(&self.frame.stack[first..]);
        self.frame.stack.truncate(first);
        items
    }

    fn pop_args(&mut self, count: usize) -> Items {
        let items = self.pop_items(count);
        items.iter().for_each(|&item| _ = self.consume(item));
        self.store_args(&items)
    }

    fn store_args(&mut self, items: &[StackItem]) -> Items {
        let first = self.lowered.args.len();
        for &item in items {
            let arg = self.arg(item);
            self.lowered.args.push(arg);
        }
        Items::new(first..self.lowered.args.len())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bytecode::{Unit, verify};
    use crate::dice::{End, Modifier};
    use crate::testing::program;

    #[test]
    fn a_huge_pool_is_not_copied_to_each_call() {
        let mut unit = Unit::clone(program("m = 1d6\nit = m + m + m + m").unit());
        unit.pools[0].dice.modifiers.resize(2 * INLINE_BUDGET, Modifier::Sort(End::Lowest));
        let code = lower(&verify(unit).unwrap(), Options { optimize: true, bound: &[] }).code;
        assert_eq!(code.iter().filter(|instr| matches!(instr, Instr::Roll { .. })).count(), 2);
    }

    #[test]
    fn constants_fold_and_calls_are_inlined_but_no_die_is_dropped() {
        let program = program("half(x) = x / 2\nit = 0 * 1d6 + (1d8 + half(2 * 3))");
        let code = &program.lowered().code;
        assert_eq!(code.iter().filter(|instr| matches!(instr, Instr::Roll { .. })).count(), 2);
        assert!(
            !code.iter().any(|instr| matches!(instr, Instr::Binary { op: Binary::Divide, .. }))
        );
        assert!(!code.iter().any(|instr| matches!(instr, Instr::Call { .. })));
    }
}
