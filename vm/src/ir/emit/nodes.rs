//! Choosing the instruction for each node, or folding the node into a neighbour.

use super::Emitter;
use crate::base::decimal::{as_fraction, is_exact};
use crate::base::number::{self, Binary, Unary};
use crate::ir::graph::{Block, Condition, Node, NodeOp};
use crate::ir::kernel::{KernelSite, NoKernel, Rounding};
use crate::ir::operand::{AnyOperand, Operand, Test};
use crate::ir::registers::{Arg, Reg};
use crate::ir::tuned::{General, Task, TunedOp};

const ZERO: Operand = Operand::ZERO;

impl<'a> Emitter<'a> {
    pub(super) fn node(&mut self, block: &'a Block, index: usize) {
        let node = &block.nodes[index];
        let op = match node.op {
            NodeOp::Unary(op) => self.unary(op, block, index),
            NodeOp::Binary(op) => self.binary(op, block, index),
            NodeOp::Compare(op) => Some(match [0, 1].map(|at| self.number(node.args[at])) {
                [a, b] if a.is_whole && b.is_whole => {
                    let test = Test::new(op, a.held, b.held);
                    TunedOp::Count { dst: self.destination(block, index), plus: ZERO, test }
                }
                [a, b] => TunedOp::Compare { op, dst: self.destination(block, index), a, b },
            }),
            NodeOp::Select(op) => {
                let test = self.test(Condition { op, args: [node.args[0], node.args[1]] });
                let is_whole = self.is_whole(node.results[0]);
                let [a, b] = [2, 3].map(|at| self.as_kind(node.args[at], is_whole));
                Some(TunedOp::Select {
                    dst: self.destination_as(block, index, is_whole),
                    test,
                    a,
                    b,
                })
            }
            NodeOp::Turns { steps } => {
                let turns = self.whole(node.args[0], Rounding::Down);
                self.share(node.results[0], turns);
                Some(TunedOp::Pay { turns, fuel: steps.div_ceil(self.fuel_steps).max(1) })
            }
            NodeOp::Roll(_) | NodeOp::Throw(_) | NodeOp::Tally { .. } => self.dice(block, index),
            NodeOp::Label(label) => Some(TunedOp::Label(label, self.number(node.args[0]))),
            NodeOp::LabelThrown(label) => Some(TunedOp::LabelThrown(label)),
            NodeOp::Yield => Some(TunedOp::Yield(self.number(node.args[0]))),
            NodeOp::Effect(global) => Some(TunedOp::Effect(global, self.number(node.args[0]))),
        };
        if op.is_some() && node.results.first() != self.latest.as_ref() {
            self.latest = None;
        }
        self.ops.extend(op);
    }

    /// Lets a whole value be read from another's register.
    fn share(&mut self, value: Reg, operand: Operand) {
        self.registers.hold(operand.reg.into(), self.lives.last(value));
        self.held[value.index()] = Some(AnyOperand { held: operand, is_whole: true });
    }

    fn whole(&mut self, arg: Arg, rounding: Rounding) -> Operand {
        let (a, op) = match (self.number(arg), rounding) {
            (AnyOperand { is_whole: true, .. }, _) | (_, Rounding::Exact) => {
                return self.as_kind(arg, true);
            }
            (a, Rounding::Down) => (a, Unary::Floor),
            (a, Rounding::Up) => (a, Unary::Ceil),
        };
        let dst = AnyOperand { held: Operand::reg(self.spare()), is_whole: true };
        self.ops.push(TunedOp::Function { op, dst, a });
        dst.held
    }

    fn unary(&mut self, op: Unary, block: &Block, index: usize) -> Option<TunedOp> {
        let node = &block.nodes[index];
        let a = self.number(node.args[0]);
        let is_whole = self.is_whole(node.results[0])
            || op == Unary::Floor
            || op == Unary::Negate && a.is_whole;
        let (follows, most) =
            (self.is_latest(node.args[0]), self.graph.bounds(node.args[0]).magnitude());
        let dst = self.destination_as(block, index, is_whole);
        Some(match (op, self.ops.last_mut()) {
            (Unary::Negate, _) if a.is_whole => {
                TunedOp::Subtract { dst, plus: ZERO, a: ZERO, b: a.held }
            }
            (Unary::Floor, Some(last @ &mut TunedOp::Real { op, floor: false, a, b, .. }))
                if follows =>
            {
                // A product that is exact as a double can be made in whole numbers.
                let fraction = exact_factor(a, b).filter(|_| op == Binary::Multiply);
                *last = match fraction
                    .filter(|&(_, shift)| number::in_range(most * f64::from(1 << shift)))
                {
                    Some((times, shift)) => {
                        TunedOp::Scale { dst, plus: ZERO, a: a.held, times, shift }
                    }
                    None => TunedOp::Real { op, dst, floor: true, a, b },
                };
                return None;
            }
            (Unary::Floor, Some(TunedOp::Product { dst: made, floor: floor @ false, .. }))
                if follows =>
            {
                (*made, *floor) = (dst, true);
                return None;
            }
            (Unary::Floor, _) => {
                let b = AnyOperand { held: Operand::constant(1), is_whole: true };
                TunedOp::Real { op: Binary::Multiply, dst, floor: true, a, b }
            }
            _ => TunedOp::Function { op, dst: AnyOperand { held: Operand::reg(dst), is_whole }, a },
        })
    }

    fn binary(&mut self, op: Binary, block: &Block, index: usize) -> Option<TunedOp> {
        let node = &block.nodes[index];
        let [left, right] = [0, 1].map(|at| self.number(node.args[at]));
        let is_whole = self.is_whole(node.results[0]);
        if !(is_whole && left.is_whole && right.is_whole) {
            return self.real(op, [left, right], block, index);
        }
        let (plus, a, b) = (ZERO, left.held, right.held);
        match (op, b.as_constant()) {
            _ if node.can_fail => {}
            (Binary::Add, _) => return self.add([a, b], block, index),
            (Binary::Subtract, Some(b)) => {
                return self.add([a, Operand::constant(-b)], block, index);
            }
            _ => {}
        }
        let args = [node.args[0], node.args[1]];
        Some(match op {
            Binary::Subtract if !node.can_fail => {
                self.subtract(args)(self.destination(block, index))
            }
            Binary::Multiply if !node.can_fail => {
                TunedOp::Multiply { dst: self.destination(block, index), plus, a, b }
            }
            Binary::Min => self.min(args)(self.destination(block, index)),
            Binary::Max => self.max(args)(self.destination(block, index)),
            Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Remainder => {
                TunedOp::Checked { op, dst: self.destination(block, index), a, b }
            }
            Binary::Divide | Binary::Power | Binary::And | Binary::Or => TunedOp::Real {
                op,
                dst: self.destination(block, index),
                floor: true,
                a: left,
                b: right,
            },
        })
    }

    fn real(
        &mut self,
        op: Binary,
        [a, b]: [AnyOperand; 2],
        block: &Block,
        index: usize,
    ) -> Option<TunedOp> {
        let node = &block.nodes[index];
        let floor = self.is_whole(node.results[0]);
        // Percentages multiply and then divide by a constant, so one instruction does both.
        let follows = self.is_latest(node.args[0])
            && index > 0
            && !block.nodes[index - 1].can_fail
            && block.nodes[index - 1].results.first() == self.latest.as_ref();
        let over =
            node.args[1].constant().filter(|&it| op == Binary::Divide && follows && is_exact(it));
        let most = self.graph.bounds(node.args[0]).magnitude();
        let dst = self.destination_as(block, index, floor);
        match (over, self.ops.last_mut()) {
            (
                Some(over),
                Some(last @ &mut TunedOp::Real { op: Binary::Multiply, floor: false, a, b, .. }),
            ) => {
                // Halves and quarters move into the divisor, which leaves a product of whole numbers.
                let fits = |&(_, shift): &(i32, u8)| number::in_range(most * f64::from(1 << shift));
                *last = match exact_factor(a, b).filter(fits) {
                    Some((times, shift)) => {
                        let b =
                            AnyOperand { held: Operand::constant(times.into()), is_whole: true };
                        TunedOp::Product { dst, floor, a, b, over: over * f64::from(1 << shift) }
                    }
                    None => TunedOp::Product { dst, floor, a, b, over },
                };
            }
            (
                Some(over),
                Some(last @ &mut TunedOp::Multiply { plus: ZERO, a: first, b: second, .. }),
            ) if a.held.add == 0 => {
                let [a, b] = [first, second].map(|held| AnyOperand { held, is_whole: true });
                *last = TunedOp::Product { dst, floor, a, b, over };
            }
            _ => return Some(TunedOp::Real { op, dst, floor, a, b }),
        }
        None
    }

    /// A sum that cannot overflow. It is free if one side is a constant, or if the instruction that
    /// made one side can add the other.
    fn add(&mut self, terms: [Operand; 2], block: &Block, index: usize) -> Option<TunedOp> {
        let node = &block.nodes[index];
        let latest = (0..2).find(|&side| self.is_latest(node.args[side]));
        if let Some(side) = (0..2).find(|&side| terms[side].reg == 0) {
            let mut sum = terms[1 - side].plus(terms[side].add);
            if let Some((_, plus)) = latest.and(self.ops.last_mut()).and_then(TunedOp::sum_mut) {
                (*plus, sum) = (plus.plus(sum.add), Operand::reg(sum.reg));
            }
            self.share(node.results[0], sum);
            self.latest = if latest.is_some() { Some(node.results[0]) } else { self.latest };
            return None;
        }
        let dst = self.destination(block, index);
        match (latest, self.ops.last_mut().and_then(TunedOp::sum_mut)) {
            (Some(side), Some((made, plus))) if plus.reg == 0 => {
                (*made, *plus) = (dst, terms[1 - side].plus(terms[side].add).plus(plus.add));
                None
            }
            _ => Some(TunedOp::Add { dst, a: terms[0], b: terms[1] }),
        }
    }

    fn site(&self, node: &'a Node) -> KernelSite<'a> {
        KernelSite {
            unit: self.unit,
            lowered: self.lowered,
            graph: self.graph,
            goal: self.goal,
            node,
        }
    }

    fn dice(&mut self, block: &'a Block, index: usize) -> Option<TunedOp> {
        let node = &block.nodes[index];
        // A kernel can throw a pool and tally it at once, if nothing comes between the two.
        let acts = |node: &&'a Node| !node.op.is_arithmetic();
        let refusal = |first: Option<&Node>, second: Option<&'a Node>| match first.zip(second) {
            Some((
                Node { op: NodeOp::Throw(_), .. },
                tally @ Node { op: NodeOp::Tally { .. }, .. },
            )) => self.site(tally).refusal(),
            _ => Some(NoKernel::NotOnePool),
        };
        let (what, why) = match node.op {
            NodeOp::Roll(pool) => (Task::Roll(pool), self.site(node).refusal()),
            NodeOp::Throw(pool) => (
                Task::Throw(pool),
                Some(refusal(Some(node), block.nodes[index + 1..].iter().find(acts))?),
            ),
            NodeOp::Tally { group, .. } => {
                (Task::Tally(group), refusal(block.nodes[..index].iter().rfind(acts), Some(node)))
            }
            op => unreachable!("{op:?} rolls nothing"),
        };
        let Some(why) = why else { return self.kernel(block, index) };
        let args = node.args.iter().map(|&arg| self.number(arg)).collect();
        let dsts = node.results.iter().map(|&answer| self.home_of(answer)).collect();
        Some(TunedOp::General(Box::new(General { what, why, args, dsts, mention: node.mention })))
    }

    fn kernel(&mut self, block: &'a Block, index: usize) -> Option<TunedOp> {
        let node = &block.nodes[index];
        let mut kernel =
            self.site(node).kernel(&mut |arg, rounding| self.whole(arg, rounding)).ok()?;
        for (question, &answer) in kernel.questions.iter_mut().zip(&node.results).skip(1) {
            question.dst = self.place_for(answer, true).held.reg;
        }
        if let NodeOp::Tally { .. } = node.op {
            let throw = block.nodes[..index].iter().rfind(|node| !node.op.is_arithmetic())?;
            kernel.pool.mention = throw.mention;
        }
        let (dst, plus) = (self.destination(block, index), ZERO);
        let (pool, count, sides) = (kernel.pool, kernel.count, kernel.sides);
        Some(match count.as_constant() {
            Some(1) if kernel.is_plain() => TunedOp::Die { dst, plus, sides, pool },
            _ if kernel.is_plain() => TunedOp::Sum { dst, plus, count, sides, pool },
            _ => TunedOp::Kernel { form: kernel.form, dst, plus, kernel: Box::new(kernel) },
        })
    }
}

/// The second factor as `times / 2^shift`, if it is such a constant and the first is whole.
fn exact_factor(a: AnyOperand, b: AnyOperand) -> Option<(i32, u8)> {
    let bits = b.held.as_constant().filter(|_| a.is_whole && !b.is_whole)?;
    as_fraction(f64::from_bits(bits as u64))
}
