//! Lowering structured blocks to jumps.

use super::{Arg, Instr, Lowerer, Pc, Reg, StackItem, ValueInstr};
use crate::base::number::Compare;
use crate::bytecode::Op;

/// An open block. A `usize` is the index of a jump that still needs its target.
pub(super) enum Nest {
    /// An `If` whose condition is a constant, so only one arm has code.
    Decided,
    Then {
        skip: usize,
        height: usize,
    },
    Else {
        skip: usize,
        result: Option<FirstArm>,
    },
    Repeat {
        skip: usize,
        counter: Reg,
    },
    Loop {
        top: Pc,
        breaks: Vec<usize>,
    },
    Try {
        outer: u32,
    },
}

/// Where the first arm of an `If` leaves its number.
#[derive(Clone, Copy)]
pub(super) enum FirstArm {
    /// In this register, which the second arm must then write too.
    In(Reg),
    /// Its last instruction will write wherever the second arm does. So every arm of a long chain shares
    /// one register, with no moves between them.
    Follows,
}

const UNKNOWN: Pc = Pc(u32::MAX);

impl Lowerer<'_> {
    /// Lowers an instruction that opens, divides or closes a block. Returns the next one to read.
    pub(super) fn block_op(&mut self, op: Op) -> usize {
        match op {
            Op::If => return self.open_if(),
            Op::Else => return self.open_else(),
            Op::Repeat => {
                let count = self.pop_item();
                self.settle();
                let count = self.consume(count);
                let counter = self.allocate();
                let skip = self.jump(Instr::Repeat { counter, count, to: UNKNOWN });
                self.here();
                self.open(Nest::Repeat { skip, counter });
            }
            Op::Loop => {
                let top = self.here();
                self.frame.loops.push(self.frame.blocks.len());
                self.open(Nest::Loop { top, breaks: Vec::new() });
            }
            Op::Try => {
                self.open(Nest::Try { outer: self.frame.recovery });
                self.lowered.recoveries.push(UNKNOWN);
                self.frame.recovery = self.lowered.recoveries.len() as u32;
            }
            _ => self.close(),
        }
        self.op + 1
    }

    fn open_if(&mut self) -> usize {
        let condition = self.pop_item();
        if let (StackItem::Const(number), true) = (condition, self.options.optimize) {
            self.frame.blocks.push(Nest::Decided);
            if number != 0.0 {
                return self.op + 1;
            }
            let end = self.end_of_arm();
            return end + usize::from(self.unit.code[end] == Op::Else);
        }
        self.settle();
        let a = self.consume(condition);
        let fused = match self.last().copied() {
            _ if !matches!(condition, StackItem::Temp(_)) => None,
            Some(Instr::Compare { op, dst, a: left, b }) if a == Arg::Reg(dst) => {
                Some(Instr::Unless { op, a: left, b, to: UNKNOWN })
            }
            Some(Instr::Value(ValueInstr::Truth { dst, src })) if a == Arg::Reg(dst) => {
                Some(Instr::Value(ValueInstr::Unless { src, to: UNKNOWN }))
            }
            _ => None,
        };
        if fused.is_some() {
            self.lowered.code.pop();
            self.lowered.origins.pop();
        }
        let plain = Instr::Unless { op: Compare::NotEqual, a, b: Arg::ZERO, to: UNKNOWN };
        let skip = self.jump(fused.unwrap_or(plain));
        self.open(Nest::Then { skip, height: self.frame.stack.len() });
        self.op + 1
    }

    fn open_else(&mut self) -> usize {
        let Some(&Nest::Then { skip, height }) = self.frame.blocks.last() else {
            return self.end_of_arm();
        };
        let result = (self.frame.stack.len() > height).then(|| {
            let reg = self.pop_into_register();
            if self.producer(StackItem::Temp(reg)).is_none() {
                return FirstArm::In(reg);
            }
            self.frame.free.push(reg);
            FirstArm::Follows
        });
        let over = self.jump(Instr::Jump { to: UNKNOWN });
        self.land(skip);
        self.frame.blocks.pop();
        self.frame.scopes.close();
        self.open(Nest::Else { skip: over, result });
        self.op + 1
    }

    /// Pops a number, and gives a register that holds it and is no variable's.
    fn pop_into_register(&mut self) -> Reg {
        let item = self.pop_item();
        if let StackItem::Temp(reg) = item {
            return reg;
        }
        let reg = self.allocate();
        self.send(item, reg);
        reg
    }

    fn close(&mut self) {
        match self.frame.blocks.pop().expect("verified blocks nest") {
            Nest::Decided => return,
            Nest::Then { skip, .. } | Nest::Else { skip, result: None } => self.land(skip),
            Nest::Else { skip, result: Some(FirstArm::Follows) } => {
                let reg = self.pop_into_register();
                self.lowered.code[skip - 1].dst_mut().into_iter().for_each(|dst| *dst = reg);
                self.frame.stack.push(StackItem::Temp(reg));
                self.land(skip);
            }
            Nest::Else { skip, result: Some(FirstArm::In(reg)) } => {
                let item = self.pop_item();
                self.send(item, reg);
                self.frame.stack.push(StackItem::Temp(reg));
                self.land(skip);
            }
            Nest::Repeat { skip, counter } => {
                self.emit(Instr::Again { counter, to: Pc::new(skip + 1) });
                self.frame.free.push(counter);
                self.land(skip);
            }
            Nest::Loop { top, breaks } => {
                self.emit(Instr::Jump { to: top });
                self.frame.loops.pop();
                breaks.into_iter().for_each(|jump| self.land(jump));
            }
            Nest::Try { outer } => {
                let inner = std::mem::replace(&mut self.frame.recovery, outer);
                self.lowered.recoveries[inner as usize - 1] = self.here();
            }
        }
        self.frame.scopes.close();
    }

    pub(super) fn leave_loop(&mut self, op: Op) {
        let jump = self.lowered.code.len();
        let innermost = self.frame.loops.last().map(|&index| &mut self.frame.blocks[index]);
        let Some(Nest::Loop { top, breaks }) = innermost else {
            unreachable!("verified code leaves only loops")
        };
        if op == Op::Break {
            breaks.push(jump);
        }
        let to = *top;
        self.emit(Instr::Jump { to });
    }

    fn open(&mut self, block: Nest) {
        self.frame.scopes.open(matches!(block, Nest::Repeat { .. } | Nest::Loop { .. }));
        self.frame.blocks.push(block);
    }

    /// The index of the `Else` or `End` that ends the arm after the current instruction.
    fn end_of_arm(&self) -> usize {
        let mut depth = 0usize;
        let ends = |op: &Op| {
            let ends = depth == 0 && matches!(op, Op::Else | Op::End);
            depth = (depth + usize::from(op.opens_block())).saturating_sub((*op == Op::End).into());
            ends
        };
        let after = self.op + 1;
        after + self.unit.code[after..].iter().position(ends).expect("verified blocks end")
    }

    fn jump(&mut self, instr: Instr) -> usize {
        self.emit(instr);
        self.lowered.code.len() - 1
    }

    /// Makes a jump land on the next instruction.
    fn land(&mut self, jump: usize) {
        let here = self.here();
        if let Some(to) = self.lowered.code[jump].target_mut() {
            *to = here;
        }
    }

    /// The next instruction, as the target of a jump.
    fn here(&mut self) -> Pc {
        self.frame.fence = self.lowered.code.len();
        Pc::new(self.frame.fence)
    }
}
