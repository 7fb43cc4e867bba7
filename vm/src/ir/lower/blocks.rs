//! Lowering structured blocks to jumps.

use super::{Arg, Instr, Lowerer, Pc, Reg, Slot, ValueInstr};
use crate::base::number::Compare;
use crate::bytecode::Op;

/// An open block. A `usize` is the index of a jump that still needs its target.
pub(super) enum Block {
    /// An `If` whose condition is a constant, so only one arm has code.
    Decided,
    Then {
        skip: usize,
        height: usize,
    },
    Else {
        skip: usize,
        result: Option<Reg>,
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

const UNKNOWN: Pc = Pc(u32::MAX);

impl Lowerer<'_> {
    /// Lowers an instruction that opens, divides or closes a block. Returns the next one to read.
    pub(super) fn block_op(&mut self, op: Op) -> usize {
        match op {
            Op::If => return self.open_if(),
            Op::Else => return self.open_else(),
            Op::Repeat => {
                let count = self.pop_slot();
                self.settle();
                let count = self.consume(count);
                let counter = self.allocate();
                let skip = self.jump(Instr::Repeat { counter, count, to: UNKNOWN });
                self.here();
                self.open(Block::Repeat { skip, counter });
            }
            Op::Loop => {
                let top = self.here();
                self.frame.loops.push(self.frame.blocks.len());
                self.open(Block::Loop { top, breaks: Vec::new() });
            }
            Op::Try => {
                self.open(Block::Try { outer: self.frame.recovery });
                self.plan.recoveries.push(UNKNOWN);
                self.frame.recovery = self.plan.recoveries.len() as u32;
            }
            _ => self.close(),
        }
        self.op + 1
    }

    fn open_if(&mut self) -> usize {
        let condition = self.pop_slot();
        if let (Slot::Const(number), true) = (condition, self.options.optimize) {
            self.frame.blocks.push(Block::Decided);
            if number != 0.0 {
                return self.op + 1;
            }
            let end = self.end_of_arm();
            return end + usize::from(self.unit.code[end] == Op::Else);
        }
        self.settle();
        let a = self.consume(condition);
        let fused = match self.last().copied() {
            _ if !matches!(condition, Slot::Temp(_)) => None,
            Some(Instr::Compare { op, dst, a: left, b }) if a == Arg::Reg(dst) => {
                Some(Instr::Unless { op, a: left, b, to: UNKNOWN })
            }
            Some(Instr::Value(ValueInstr::Truth { dst, src })) if a == Arg::Reg(dst) => {
                Some(Instr::Value(ValueInstr::Unless { src, to: UNKNOWN }))
            }
            _ => None,
        };
        if fused.is_some() {
            self.plan.code.pop();
            self.plan.origins.pop();
        }
        let plain = Instr::Unless { op: Compare::NotEqual, a, b: Arg::ZERO, to: UNKNOWN };
        let skip = self.jump(fused.unwrap_or(plain));
        self.open(Block::Then { skip, height: self.frame.stack.len() });
        self.op + 1
    }

    fn open_else(&mut self) -> usize {
        let Some(&Block::Then { skip, height }) = self.frame.blocks.last() else {
            return self.end_of_arm();
        };
        let result = (self.frame.stack.len() > height).then(|| {
            let slot = self.pop_slot();
            let reg = if let Slot::Temp(reg) = slot { reg } else { self.allocate() };
            if slot != Slot::Temp(reg) {
                self.send(slot, reg);
            }
            reg
        });
        let over = self.jump(Instr::Jump { to: UNKNOWN });
        self.land(skip);
        self.frame.blocks.pop();
        self.frame.scopes.close();
        self.open(Block::Else { skip: over, result });
        self.op + 1
    }

    fn close(&mut self) {
        match self.frame.blocks.pop().expect("verified blocks nest") {
            Block::Decided => return,
            Block::Then { skip, .. } | Block::Else { skip, result: None } => self.land(skip),
            Block::Else { skip, result: Some(reg) } => {
                let slot = self.pop_slot();
                self.send(slot, reg);
                self.frame.stack.push(Slot::Temp(reg));
                self.land(skip);
            }
            Block::Repeat { skip, counter } => {
                self.emit(Instr::Again { counter, to: Pc::new(skip + 1) });
                self.frame.free.push(counter);
                self.land(skip);
            }
            Block::Loop { top, breaks } => {
                self.emit(Instr::Jump { to: top });
                self.frame.loops.pop();
                breaks.into_iter().for_each(|jump| self.land(jump));
            }
            Block::Try { outer } => {
                let inner = std::mem::replace(&mut self.frame.recovery, outer);
                self.plan.recoveries[inner as usize - 1] = self.here();
            }
        }
        self.frame.scopes.close();
    }

    pub(super) fn leave_loop(&mut self, op: Op) {
        let jump = self.plan.code.len();
        let innermost = self.frame.loops.last().map(|&index| &mut self.frame.blocks[index]);
        let Some(Block::Loop { top, breaks }) = innermost else {
            unreachable!("verified code leaves only loops")
        };
        if op == Op::Break {
            breaks.push(jump);
        }
        let to = *top;
        self.emit(Instr::Jump { to });
    }

    fn open(&mut self, block: Block) {
        self.frame.scopes.open(matches!(block, Block::Repeat { .. } | Block::Loop { .. }));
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
        self.plan.code.len() - 1
    }

    /// Makes a jump land on the next instruction.
    fn land(&mut self, jump: usize) {
        let here = self.here();
        if let Some(to) = self.plan.code[jump].target_mut() {
            *to = here;
        }
    }

    /// The next instruction, as the target of a jump.
    fn here(&mut self) -> Pc {
        self.frame.fence = self.plan.code.len();
        Pc::new(self.frame.fence)
    }
}
