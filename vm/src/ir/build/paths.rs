//! What is known on one path through the code, and how paths part and meet.

use smallvec::SmallVec;

use super::GraphBuilder;
use crate::base::number::Compare;
use crate::ir::bounds::Bounds;
use crate::ir::forecast::{Cost, Forecast};
use crate::ir::graph::{Args, Block, BlockId, Condition, Exit, NodeOp};
use crate::ir::registers::{Arg, Reg};

/// How many of its latest sums a path remembers.
const MOST_REMEMBERED: usize = 24;

/// A number, with its bounds on this path. They may be tighter than the value's own.
#[derive(Clone, Copy)]
pub(super) struct Known {
    pub arg: Arg,
    pub bounds: Bounds,
}

impl Known {
    pub const ZERO: Self = Self { arg: Arg::ZERO, bounds: Bounds::wholes(0.0, 0.0) };

    pub fn constant(number: f64) -> Self {
        Self { arg: Arg::Const(number), bounds: Bounds::only(number) }
    }

    pub fn value(value: Reg, bounds: Bounds) -> Self {
        Self { arg: Arg::Reg(value), bounds }
    }

    /// The number as a constant, if it can be only one. A register goes on holding the value, so
    /// that a path that has learnt what it is still agrees with the others.
    pub fn folded(self) -> Self {
        self.bounds.constant().map_or(self, Self::constant)
    }
}

/// Arithmetic that has been done on a path.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Computed {
    pub op: NodeOp,
    pub args: [Arg; 2],
    pub value: Reg,
}

/// The call whose code is being read.
#[derive(Clone, Copy, Default)]
pub(super) struct CallFrame {
    /// Where its registers start.
    pub base: usize,
    /// Its depth as the limit counts it.
    pub depth: usize,
    /// How many calls have been followed to reach it.
    pub level: usize,
}

#[derive(Clone)]
pub(super) struct Path {
    pub frame: CallFrame,
    /// The block that its code goes into.
    pub block: BlockId,
    /// Whether that block has its place in the order.
    is_placed: bool,
    /// The registers of every frame.
    pub regs: Vec<Known>,
    pub computed: Vec<Computed>,
    /// The pools that wait for a tally.
    pub thrown: Vec<Forecast>,
    /// The steps so far, apart from those that dice and loops pay for.
    pub steps: u64,
    pub cost: Cost,
}

impl Path {
    pub fn new(block: BlockId) -> Self {
        let (frame, regs, computed, thrown, cost) = Default::default();
        Self { frame, block, is_placed: false, regs, computed, thrown, steps: 0, cost }
    }

    /// How much there is to copy when it branches.
    pub fn size(&self) -> usize {
        self.regs.len() + self.thrown.len()
    }

    pub fn read(&self, arg: Arg) -> Known {
        match arg {
            Arg::Reg(reg) => self.regs[self.frame.base + reg.index()].folded(),
            Arg::Const(number) => Known::constant(number),
        }
    }

    pub fn write(&mut self, reg: Reg, known: Known) {
        self.regs[self.frame.base + reg.index()] = known;
    }

    pub fn pay(&mut self, steps: u64) {
        self.steps = self.steps.saturating_add(steps);
        self.cost = self.cost.then(Cost::steps(steps));
    }

    pub fn remember(&mut self, computed: Computed) {
        if self.computed.len() == MOST_REMEMBERED {
            self.computed.remove(0);
        }
        self.computed.push(computed);
    }

    /// Narrows every register that holds one of these numbers, given that the comparison holds.
    fn assume(&mut self, op: Compare, pair: [Known; 2]) {
        let Some(narrowed) = Bounds::assuming(op, pair[0].bounds, pair[1].bounds) else { return };
        for (known, bounds) in pair.into_iter().zip(narrowed) {
            let Arg::Reg(value) = known.arg else { continue };
            for reg in self.regs.iter_mut().filter(|reg| reg.arg == known.arg) {
                *reg = Known::value(value, bounds);
            }
        }
    }
}

impl GraphBuilder<'_> {
    pub(super) fn new_block(&mut self) -> BlockId {
        self.graph.blocks.push(Block { runs: self.runs, ..Block::default() });
        BlockId::new(self.graph.blocks.len() - 1)
    }

    /// The path's block, to add to. Blocks are placed as late as this, so each follows all that
    /// lead to it.
    pub(super) fn open(&mut self, path: &mut Path) -> &mut Block {
        if !std::mem::replace(&mut path.is_placed, true) {
            self.graph.order.push(path.block);
        }
        &mut self.graph.blocks[path.block.index()]
    }

    pub(super) fn close(&mut self, path: &mut Path, exit: Exit) {
        self.open(path).exit = exit;
    }

    /// Ends the path's block with a jump, and carries on in the block that it jumps to.
    pub(super) fn jump(&mut self, path: &mut Path, to: BlockId, args: Args) {
        self.close(path, Exit::Jump { to, args });
        (path.block, path.is_placed) = (to, false);
    }

    /// Parts a path into the one on which a comparison holds, and the one on which it does not.
    pub(super) fn branch(&mut self, mut path: Path, op: Compare, pair: [Known; 2]) -> [Path; 2] {
        // A test of a boolean is a test of the numbers that were compared to make it.
        let computed =
            path.computed.iter().find(|computed| Arg::Reg(computed.value) == pair[0].arg);
        let (inner, compared) = match (computed, op, pair[1].arg) {
            (
                Some(&Computed { op: NodeOp::Compare(inner), args, .. }),
                Compare::NotEqual,
                Arg::ZERO,
            ) => (inner, args.map(|arg| self.known(&path, arg))),
            _ => (op, pair),
        };
        let (yes, no) = (self.new_block(), self.new_block());
        let test = Condition { op: inner, args: compared.map(|known| known.arg) };
        self.close(&mut path, Exit::Branch { test, yes, no });
        let sides = [(path.clone(), yes, op, inner), (path, no, op.negated(), inner.negated())];
        sides.map(|(mut path, block, op, inner)| {
            (path.block, path.is_placed) = (block, false);
            path.assume(op, pair);
            path.assume(inner, compared);
            path
        })
    }

    /// What a path knows of a value, which may no longer be in a register.
    pub(super) fn known(&self, path: &Path, arg: Arg) -> Known {
        let held = path.regs.iter().find(|reg| reg.arg == arg);
        held.copied().unwrap_or(Known { arg, bounds: self.graph.bounds(arg) })
    }

    /// Makes paths into one. A register on which they differ becomes a parameter.
    pub(super) fn merge(&mut self, mut paths: Vec<Path>) -> Path {
        if paths.len() == 1 {
            return paths.swap_remove(0);
        }
        let (block, mut merged) = (self.new_block(), paths[0].clone());
        let mut given = vec![Args::new(); paths.len()];
        let mut params = Vec::new();
        for (index, reg) in merged.regs.iter_mut().enumerate() {
            let each = || paths.iter().map(|path| path.regs[index]);
            reg.bounds = each().map(|known| known.bounds).fold(reg.bounds, Bounds::join);
            if each().any(|known| known.arg != reg.arg) {
                let same = |param: &usize| {
                    given.iter().zip(each()).all(|(args, known)| args[*param] == known.folded().arg)
                };
                let param = (0..params.len())
                    .filter(|&param| self.graph.bounds(Arg::Reg(params[param])) == reg.bounds)
                    .find(same)
                    .unwrap_or(params.len());
                if param == params.len() {
                    params.push(self.graph.new_value(reg.bounds));
                    given
                        .iter_mut()
                        .zip(each())
                        .for_each(|(args, known)| args.push(known.folded().arg));
                }
                reg.arg = Arg::Reg(params[param]);
            }
        }
        self.work += params.len() * merged.regs.len() / 16;
        self.graph.blocks[block.index()].params = params;
        // The placed one goes first, since its code is the latest.
        let mut edges: SmallVec<[_; 2]> = paths.into_iter().zip(given).collect();
        edges.sort_by_key(|(path, _)| !path.is_placed);
        for (mut path, args) in edges {
            merged.computed.retain(|computed| path.computed.contains(computed));
            merged.steps = merged.steps.max(path.steps);
            merged.cost = merged.cost.or(path.cost);
            self.close(&mut path, Exit::Jump { to: block, args });
        }
        (merged.block, merged.is_placed) = (block, false);
        merged
    }
}
