//! What lowering knows about variables: which hold constants, and which writes are never read.
//!
//! A constant is known only while the block that wrote it is open. That forgets more than a
//! data-flow analysis would, but needs no merging at joins, so long else-if chains stay linear.

use smallvec::SmallVec;

use super::{Arg, Instr, Lowerer, Options, Pc, Reg, StackItem};
use crate::bytecode::{FunctionId, Global, Op, Unit};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct VarId(pub usize);

pub(super) struct Var {
    pub reg: Reg,
    known: Option<f64>,
    /// When it was last written.
    written: Moment,
    /// Whether the last write is only the zero that every variable starts at.
    fresh: bool,
    /// Whether code later than a read can run before it and write the variable.
    loops_back: bool,
    /// Whether nothing writes it after it is declared.
    frozen: bool,
    is_read: bool,
    needs_zero: bool,
}

/// A move into a variable.
pub(super) struct VarWrite {
    pc: usize,
    var: VarId,
    is_zeroing: bool,
}

/// What is true of a global throughout a roll.
#[derive(Clone, Copy)]
pub(super) struct Fixed {
    start: Option<f64>,
    frozen: bool,
}

pub(super) fn fixed_globals(unit: &Unit, options: Options<'_>) -> Vec<Fixed> {
    let mut globals = vec![Fixed { start: Some(0.0), frozen: true }; unit.globals as usize];
    if globals.is_empty() {
        return globals;
    }
    for (index, input) in unit.inputs.iter().enumerate() {
        globals[input.global.index()].start = options.bound.get(index).copied().flatten();
    }
    for op in &unit.code {
        if let Op::SetGlobal(global) = op {
            globals[global.index()].frozen = false;
        }
    }
    globals
}

#[derive(Clone, Copy, Default)]
struct Moment {
    /// Blocks are numbered as they open. The function's own body is 0.
    block: usize,
    /// How many calls were made before.
    calls: u32,
}

#[derive(Clone, Copy, Default)]
struct Opened {
    block: usize,
    /// The innermost loop that holds or is it.
    in_loop: usize,
}

/// Which blocks are open.
#[derive(Default)]
pub(super) struct Scopes {
    /// Ascending.
    open: Vec<Opened>,
    opened: usize,
    calls: u32,
}

impl Scopes {
    pub fn open(&mut self, is_loop: bool) {
        self.opened += 1;
        let in_loop = if is_loop { self.opened } else { self.innermost().in_loop };
        self.open.push(Opened { block: self.opened, in_loop });
    }

    pub fn close(&mut self) {
        self.open.pop();
    }

    pub fn forget_globals(&mut self) {
        self.calls += 1;
    }

    fn innermost(&self) -> Opened {
        self.open.last().copied().unwrap_or_default()
    }

    fn now(&self) -> Moment {
        Moment { block: self.innermost().block, calls: self.calls }
    }

    fn is_open(&self, block: usize) -> bool {
        block == 0 || self.open.binary_search_by_key(&block, |open| open.block).is_ok()
    }
}

impl Lowerer<'_> {
    fn declare(&mut self, reg: Reg, known: Option<f64>) -> VarId {
        self.frame.vars.push(Var {
            reg,
            known,
            written: self.frame.scopes.now(),
            fresh: false,
            loops_back: false,
            frozen: true,
            is_read: false,
            needs_zero: false,
        });
        VarId(self.frame.vars.len() - 1)
    }

    pub(super) fn declare_globals(&mut self) {
        self.frame.holds_globals = true;
        for index in 0..self.fixed_globals.len() {
            let Fixed { start, frozen } = self.fixed_globals[index];
            let reg = self.allocate();
            let id = self.declare(reg, start);
            let var = &mut self.frame.vars[id.0];
            (var.frozen, var.loops_back) = (frozen, !frozen);
        }
        for effect in &self.unit.effects {
            self.frame.vars[effect.value.index()].is_read = true;
            self.frame.vars[effect.written.index()].is_read = true;
        }
    }

    /// Gives a function's variables their registers. Returns the caller's first variable.
    pub(super) fn declare_locals(
        &mut self,
        id: FunctionId,
        args: SmallVec<[StackItem; 4]>,
    ) -> usize {
        let caller = std::mem::replace(&mut self.frame.locals, self.frame.vars.len());
        let count = self.unit.functions[id.index()].numbers.count as usize;
        if count == 0 {
            return caller;
        }
        for index in 0..count {
            let arg = args.get(index).copied();
            if let Some(StackItem::Temp(reg)) = arg {
                self.declare(reg, None);
                // The argument's register now has a reader that `producer` cannot see.
                self.frame.fence = self.lowered.code.len();
                continue;
            }
            let (dst, src) = (self.allocate(), arg.map_or(Arg::ZERO, |arg| self.arg(arg)));
            let var = self.declare(dst, src.constant());
            self.frame.vars[var.0].fresh = arg.is_none();
            self.emit(Instr::Move { dst, src });
            self.record_store(var, arg.is_none());
        }
        // For each open block, whether it is or lies in a loop.
        let mut looping: Vec<bool> = Vec::new();
        for op in &self.unit.code[self.unit.body(id)] {
            let in_loop = looping.last() == Some(&true);
            match op {
                Op::Set(local) => {
                    let var = &mut self.frame.vars[self.frame.locals + local.index()];
                    (var.frozen, var.loops_back) = (false, var.loops_back || in_loop);
                }
                Op::End => drop(looping.pop()),
                op if op.opens_block() => {
                    looping.push(in_loop || matches!(op, Op::Repeat | Op::Loop))
                }
                _ => {}
            }
        }
        caller
    }

    /// Frees a function's variables, passing on the one that holds its result.
    pub(super) fn release_locals(&mut self, id: FunctionId, caller: usize) {
        let first = std::mem::replace(&mut self.frame.locals, caller);
        let count = self.unit.functions[id.index()].numbers.count as usize;
        for var in first..first + count {
            let reg = self.frame.vars[var].reg;
            match self.frame.stack.last_mut() {
                Some(result) if *result == StackItem::Var(VarId(var)) => {
                    *result = StackItem::Temp(reg);
                    // The variable's last store must not be taken for a temporary's.
                    self.frame.fence = self.lowered.code.len();
                }
                _ => self.frame.free.push(reg),
            }
        }
    }

    pub(super) fn get(&mut self, id: VarId) {
        let is_global = self.is_global(id);
        let (var, scopes) = (&mut self.frame.vars[id.0], &self.frame.scopes);
        let on_every_path = scopes.is_open(var.written.block);
        let current = var.frozen
            || on_every_path
                && (!var.loops_back || var.written.block >= scopes.innermost().in_loop)
                && (!is_global || var.written.calls == scopes.calls);
        let item = match var.known.filter(|_| current && self.options.optimize) {
            Some(number) => StackItem::Const(number),
            None => {
                var.is_read = true;
                var.needs_zero |= var.fresh || !on_every_path;
                StackItem::Var(id)
            }
        };
        self.frame.stack.push(item);
    }

    pub(super) fn set(&mut self, id: VarId) {
        let item = self.pop_item();
        self.settle();
        if self.send(item, self.frame.vars[id.0].reg) {
            self.record_store(id, false);
        }
        let known = self.arg(item).constant();
        let var = &mut self.frame.vars[id.0];
        (var.known, var.written, var.fresh) = (known, self.frame.scopes.now(), false);
    }

    pub(super) fn get_global(&mut self, global: Global) {
        if self.frame.holds_globals {
            return self.get(VarId(global.index()));
        }
        let Fixed { start, frozen } = self.fixed_globals[global.index()];
        self.produce(start.filter(|_| frozen), |dst| Instr::GetGlobal { dst, global });
    }

    pub(super) fn set_global(&mut self, global: Global) {
        if self.frame.holds_globals {
            return self.set(VarId(global.index()));
        }
        let src = self.pop();
        self.emit(Instr::SetGlobal { global, src });
    }

    fn is_global(&self, id: VarId) -> bool {
        self.frame.holds_globals && id.0 < self.fixed_globals.len()
    }

    /// Copies every variable on the stack that could be written before it is used.
    pub(super) fn settle(&mut self) {
        for index in self.frame.settled..self.frame.stack.len() {
            let item = self.frame.stack[index];
            if matches!(item, StackItem::Var(var) if !self.frame.vars[var.0].frozen) {
                let (dst, src) = (self.allocate(), self.arg(item));
                self.emit(Instr::Move { dst, src });
                self.frame.stack[index] = StackItem::Temp(dst);
            }
        }
        self.frame.settled = self.frame.stack.len();
    }

    fn record_store(&mut self, var: VarId, is_zeroing: bool) {
        self.frame.stores.push(VarWrite { pc: self.lowered.code.len() - 1, var, is_zeroing });
    }

    /// Removes the moves into variables that nothing reads, in the routine that starts here.
    pub(super) fn drop_dead_stores(&mut self, start: usize) {
        let is_dead = |store: &&VarWrite| {
            let var = &self.frame.vars[store.var.0];
            let shared = self.is_global(store.var) && self.frame.scopes.calls > 0;
            !shared && !if store.is_zeroing { var.needs_zero } else { var.is_read }
        };
        let dead: Vec<usize> = self.frame.stores.iter().filter(is_dead).map(|s| s.pc).collect();
        if dead.is_empty() {
            return;
        }
        let (mut kept, mut removed) = (start, 0);
        for pc in start..self.lowered.code.len() {
            if dead.get(removed) == Some(&pc) {
                removed += 1;
                continue;
            }
            let mut instr = self.lowered.code[pc];
            if let Some(to) = instr.target_mut() {
                *to = Pc::new(to.index() - dead.partition_point(|&gone| gone < to.index()));
            }
            self.lowered.code[kept] = instr;
            self.lowered.origins[kept] = self.lowered.origins[pc];
            kept += 1;
        }
        self.lowered.code.truncate(kept);
        self.lowered.origins.truncate(kept);
    }
}
