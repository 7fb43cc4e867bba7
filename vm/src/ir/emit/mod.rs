//! From a graph to tuned code: giving values registers, and laying out the blocks.
//!
//! A dispatch costs more than most instructions do, so the aim throughout is to emit fewer.

mod fuse;
mod nodes;

use super::Declined;
use super::graph::{Block, BlockId, Condition, Exit, Goal, Graph};
use super::live::{Lifetimes, Registers};
use super::operand::{AnyOperand, Frame, Operand, Test};
use super::registers::{Arg, Reg, RegisterCode};
use super::tuned::{FUEL_STEPS, Tuned, TunedOp};
use crate::base::number::{self, Compare};
use crate::bytecode::Unit;

pub(crate) fn emit(
    unit: &Unit,
    lowered: &RegisterCode,
    graph: &Graph,
    goal: Goal,
) -> Result<Tuned, Declined> {
    let fuel_shift = graph.fuel.steps_for_each_die.div_ceil(FUEL_STEPS).next_power_of_two().ilog2();
    let mut emitter = Emitter {
        unit,
        lowered,
        graph,
        goal,
        fuel_steps: FUEL_STEPS << fuel_shift,
        lives: Lifetimes::of(graph),
        registers: Registers::default(),
        held: vec![None; graph.values.len()],
        place: 0,
        latest: None,
        ops: Vec::new(),
    };
    emitter.registers.take(0, usize::MAX);
    (0..unit.inputs.len()).for_each(|input| _ = emitter.home_of(Reg::new(input)));
    if graph.fuel.call_depth > 0 || fuel_shift > 0 {
        emitter.ops.push(TunedOp::Start { call_depth: graph.fuel.call_depth, fuel_shift });
    }
    emitter.blocks();
    if emitter.registers.count() > size_of::<Frame>() / size_of::<i64>() {
        return Err(Declined::TooLarge);
    }
    Ok(Tuned { ops: emitter.ops, steps: graph.fuel.steps })
}

struct Emitter<'a> {
    unit: &'a Unit,
    lowered: &'a RegisterCode,
    graph: &'a Graph,
    goal: Goal,
    /// The steps that a unit of fuel stands for.
    fuel_steps: u64,
    lives: Lifetimes,
    registers: Registers,
    /// Where each value is, once it has a place.
    held: Vec<Option<AnyOperand>>,
    /// The node or exit being emitted, as [`Lifetimes`] counts.
    place: usize,
    /// The value that the last instruction made, if nothing else has seen its register.
    latest: Option<Reg>,
    ops: Vec<TunedOp>,
}

impl Emitter<'_> {
    fn blocks(&mut self) {
        let graph = self.graph;
        let mut starts = vec![0; graph.blocks.len()];
        // Each jump to a block that only returns its parameter is itself made a return.
        let only_returns = |block: &Block| {
            matches!(block.exit, Exit::Return(_))
                && block.nodes.is_empty()
                && !block.params.is_empty()
        };
        let has_code = |&id: &BlockId| {
            id == graph.order[0] || self.landing(id) == id && !only_returns(graph.block(id))
        };
        let mut upcoming =
            graph.order.iter().copied().filter(has_code).collect::<Vec<_>>().into_iter().peekable();
        for &id in &graph.order {
            let block = graph.block(id);
            (starts[id.index()], self.latest) = (self.ops.len() as i32, None);
            block.params.iter().for_each(|&param| _ = self.home_of(param));
            for index in 0..block.nodes.len() {
                self.place += 1;
                self.node(block, index);
            }
            self.place += 1;
            if upcoming.next_if_eq(&id).is_some() {
                self.exit(block, upcoming.peek().copied());
            }
        }
        // Until now a jump has named its block.
        for (op, pc) in self.ops.iter_mut().zip(0..) {
            if let TunedOp::Branch { by, .. }
            | TunedOp::MoveJump { by, .. }
            | TunedOp::Jump { by } = op
            {
                *by = starts[*by as usize] - pc;
            }
        }
    }

    /// The first block that does something, from this one on.
    fn landing(&self, mut id: BlockId) -> BlockId {
        while let Block { params, nodes, exit: Exit::Jump { to, args }, .. } = self.graph.block(id)
            && params.is_empty()
            && nodes.is_empty()
            && args.is_empty()
        {
            id = *to;
        }
        id
    }

    fn exit(&mut self, block: &Block, next: Option<BlockId>) {
        match block.exit {
            Exit::Jump { to, ref args } => self.jump(to, args, next),
            Exit::Branch { test, yes, no } => {
                let [yes, no] = [yes, no].map(|arm| self.landing(arm));
                let (op, taken, other) = if next == Some(yes) {
                    (test.op.negated(), no, yes)
                } else {
                    (test.op, yes, no)
                };
                let right = self.number(test.args[1]);
                let (test, bonus) = match right.is_whole.then(|| self.absorb_sum(test.args[0])) {
                    Some(Some((left, bonus))) => (Test::new(op, left, right.held), bonus),
                    _ => (self.test(Condition { op, ..test }), 0),
                };
                self.ops.push(TunedOp::Branch { test, bonus, by: taken.0 as i32 });
                self.jump(other, &[], next);
            }
            Exit::Return(result) => self.ops.push(TunedOp::Return(self.number(result))),
            Exit::GiveUp => self.ops.push(TunedOp::GiveUp),
        }
    }

    fn jump(&mut self, to: BlockId, args: &[Arg], next: Option<BlockId>) {
        let (target, landing) = (self.graph.block(to), self.landing(to));
        if let (Exit::Return(result), []) = (&target.exit, &target.nodes[..]) {
            let given = target.params.iter().position(|&param| Arg::Reg(param) == *result);
            return self
                .ops
                .push(TunedOp::Return(self.number(given.map_or(*result, |at| args[at]))));
        }
        let first = self.ops.len();
        self.pass(&target.params, args);
        if next != Some(landing) {
            let moved = (self.ops.len() > first)
                .then(|| self.ops.pop_if(|op| matches!(op, TunedOp::Move { .. })));
            self.ops.push(match moved.flatten() {
                Some(TunedOp::Move { dst, a }) => {
                    TunedOp::MoveJump { dst, a, by: landing.0 as i32 }
                }
                _ => TunedOp::Jump { by: landing.0 as i32 },
            });
        }
    }

    /// Moves arguments into parameters, all as if at once.
    fn pass(&mut self, params: &[Reg], args: &[Arg]) {
        let mut moves: Vec<(u8, Operand)> = Vec::new();
        for (&param, &arg) in params.iter().zip(args) {
            let home = self.home_of(param);
            let (dst, mut a) = (home.held.reg, self.as_kind(arg, home.is_whole));
            // A loop's argument may be a parameter that an earlier move overwrites.
            if moves.iter().any(|&(written, _)| written == a.reg) {
                let spare = self.spare();
                self.ops.push(TunedOp::Move { dst: spare, a });
                a = Operand::reg(spare);
            }
            moves.extend((a != Operand::reg(dst)).then_some((dst, a)));
        }
        self.ops.extend(moves.into_iter().map(|(dst, a)| TunedOp::Move { dst, a }));
    }

    /// Whether a value's bounds say that it is whole. It may be held as whole without that.
    fn is_whole(&self, value: Reg) -> bool {
        self.graph.values[value.index()].whole
    }

    /// Where a value is held. If that is nowhere yet, it takes a free register, to hold this kind.
    fn place_for(&mut self, value: Reg, is_whole: bool) -> AnyOperand {
        let (registers, last) = (&mut self.registers, self.lives.last(value));
        // A program that needs more than a byte can number is declined at the end.
        let free =
            || AnyOperand { held: Operand::reg(registers.take(self.place, last) as u8), is_whole };
        *self.held[value.index()].get_or_insert_with(free)
    }

    /// Where a value is held, as the kind that its bounds allow.
    fn home_of(&mut self, value: Reg) -> AnyOperand {
        self.place_for(value, self.is_whole(value))
    }

    /// The register for the one result of a block's node, which is written as a whole number.
    fn destination(&mut self, block: &Block, index: usize) -> u8 {
        self.destination_as(block, index, true)
    }

    /// The same for either kind. The instruction decides which, and every reader follows it. A
    /// result that is only passed on to a parameter of its kind can go straight there.
    fn destination_as(&mut self, block: &Block, index: usize, is_whole: bool) -> u8 {
        let value = block.nodes[index].results[0];
        self.latest = Some(value);
        if let Exit::Jump { to, args } = &block.exit
            && let Some(at) = args.iter().position(|&arg| arg == Arg::Reg(value))
            && let param = self.graph.block(*to).params[at]
            && self.lives.reads(value) == 1
            && self.is_whole(param) == is_whole
        {
            let home = self.home_of(param);
            let later = block.nodes[index + 1..].iter().flat_map(|node| &node.args).chain(args);
            let mut read = later.filter_map(|arg| self.held[arg.reg()?.index()]);
            if read.all(|number| number.held.reg != home.held.reg) {
                self.held[value.index()] = Some(home);
            }
        }
        self.place_for(value, is_whole).held.reg
    }

    /// A register for the current place alone.
    fn spare(&mut self) -> u8 {
        self.latest = None;
        self.registers.take(self.place, self.place) as u8
    }

    fn number(&self, arg: Arg) -> AnyOperand {
        match arg {
            Arg::Reg(value) => self.held[value.index()].expect("a value is made before it is read"),
            Arg::Const(whole) if number::is_whole(whole) => {
                AnyOperand { held: Operand::constant(whole as i64), is_whole: true }
            }
            Arg::Const(real) => {
                AnyOperand { held: Operand::constant(real.to_bits() as i64), is_whole: false }
            }
        }
    }

    /// An operand that holds a number as a whole one, or as the bits of a double.
    fn as_kind(&mut self, arg: Arg, is_whole: bool) -> Operand {
        let a = self.number(arg);
        match arg {
            _ if a.is_whole == is_whole => a.held,
            Arg::Const(real) if !is_whole => Operand::constant(real.to_bits() as i64),
            _ => {
                let dst = AnyOperand { held: Operand::reg(self.spare()), is_whole };
                self.ops.push(TunedOp::Convert { dst, a });
                dst.held
            }
        }
    }

    fn test(&mut self, Condition { op, args }: Condition) -> Test {
        let [a, b] = args.map(|arg| self.number(arg));
        // No number is negative zero, so two doubles are equal only if their bits are.
        let by_bits = matches!(op, Compare::Equal | Compare::NotEqual) && args[1] == Arg::ZERO;
        if a.is_whole && b.is_whole || by_bits {
            return Test::new(op, a.held, b.held);
        }
        let dst = self.spare();
        self.ops.push(TunedOp::Compare { op, dst, a, b });
        Test::new(Compare::NotEqual, Operand::reg(dst), Operand::constant(0))
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::program;

    /// The instructions of tuned code, as the disassembly shows them.
    fn tuned(formula: &str) -> Vec<String> {
        let listing = program(&format!("it = {formula}")).disassemble();
        let lines = listing.lines().skip_while(|line| !line.starts_with("tuned")).skip(1);
        lines.take_while(|line| line.starts_with(' ')).map(|line| line[7..].to_owned()).collect()
    }

    #[test]
    fn common_lines_of_games_take_few_instructions() {
        for (formula, most) in [
            ("2d6 + a - 1", 2),
            ("1d20 + a >= b", 3),
            ("max(1, (a)d6 + b - c)", 3),
            ("min(max(1d6 - a, 0), b)", 3),
            ("1d20 > 10 -> a ; b", 3),
        ] {
            assert_eq!(tuned(formula).len(), most, "{:?}", tuned(formula));
        }
    }

    #[test]
    fn a_pool_with_no_kernel_says_why() {
        assert!(tuned("3d6u")[0].ends_with("as no kernel has these modifiers in this order"));
        assert!(
            tuned("3d{0.5, 2}")[0].ends_with("as its faces are too many, or not small and whole")
        );
    }
}
