//! Loops: written out if they are short, and otherwise followed until their bounds settle.

use std::ops::Range;

use super::GraphBuilder;
use super::paths::{Known, Path};
use crate::base::number::Compare;
use crate::ir::Declined;
use crate::ir::bounds::Bounds;
use crate::ir::forecast::Cost;
use crate::ir::graph::{Args, NodeOp};
use crate::ir::registers::{Arg, Instr};

/// The most turns that are written out.
const MOST_UNROLLED: f64 = 8.0;

/// A register that a loop writes, with what it can hold at the start of any turn.
struct Carried {
    reg: usize,
    bounds: Bounds,
}

impl GraphBuilder<'_> {
    /// Follows the loop whose `Repeat` starts this code and whose `Again` ends it.
    pub(super) fn repeat(
        &mut self,
        code: Range<usize>,
        count: Known,
        path: Path,
    ) -> Result<Option<Path>, Declined> {
        let short = count.arg.constant().filter(|turns| (0.0..=MOST_UNROLLED).contains(turns));
        if let Some(turns) = short.filter(|&turns| self.may_copy(turns as usize * code.len())) {
            let mut path = Some(path);
            for _ in 0..turns as usize {
                let Some(next) = path else { break };
                path = self.follow(code.start + 1, code.end - 1, next)?;
            }
            return Ok(path);
        }
        let mut carried = self.carried(code.clone(), &path)?;
        loop {
            let graph = &self.graph;
            let (blocks, order, values) =
                (graph.blocks.len(), graph.order.len(), graph.values.len());
            let (entry, copied) = (graph.block(path.block).clone(), self.copied);
            if let Some(after) = self.try_loop(code.clone(), count, path.clone(), &mut carried)? {
                return Ok(Some(after));
            }
            self.spend(entry.nodes.len() + path.size() / 8)?;
            self.graph.blocks.truncate(blocks);
            self.graph.order.truncate(order);
            self.graph.values.truncate(values);
            (self.graph.blocks[path.block.index()], self.copied) = (entry, copied);
        }
    }

    fn carried(&mut self, code: Range<usize>, path: &Path) -> Result<Vec<Carried>, Declined> {
        self.spend(code.len() + path.size())?;
        let mut is_written = vec![false; path.regs.len()];
        for instr in &self.lowered.code[code] {
            match *instr {
                Instr::SetGlobal { global, .. } => is_written[global.index()] = true,
                Instr::Call { .. } => is_written[..self.unit.globals as usize].fill(true),
                _ => {}
            }
            self.lowered
                .writes(instr)
                .iter()
                .for_each(|reg| is_written[path.frame.base + reg.index()] = true);
        }
        let written = (0..path.regs.len()).filter(|&reg| is_written[reg]);
        Ok(written.map(|reg| Carried { reg, bounds: path.regs[reg].bounds }).collect())
    }

    /// Builds the loop, and returns the path that leaves it. If a turn ends outside the bounds that
    /// it started with, this widens them and returns `None`, and what it built must be undone.
    fn try_loop(
        &mut self,
        code: Range<usize>,
        count: Known,
        mut path: Path,
        carried: &mut [Carried],
    ) -> Result<Option<Path>, Declined> {
        let args = |counter: Known, path: &Path, carried: &[Carried]| -> Args {
            carried.iter().map(|each| path.regs[each.reg].arg).chain([counter.arg]).collect()
        };
        let (most, entry) = (count.bounds.as_count().high, path.block);
        let bounds = [count.bounds.as_count()];
        let turns =
            self.push(&mut path, NodeOp::Turns { steps: 0 }, &[count.arg], &bounds, code.start)[0];

        let inside = self.runs.saturating_mul(most as u64);
        let outside = std::mem::replace(&mut self.runs, inside);
        let (head, first) = (self.new_block(), args(turns, &path, carried));
        self.jump(&mut path, head, first);
        for each in carried.iter() {
            let param = self.graph.new_value(each.bounds);
            self.open(&mut path).params.push(param);
            path.regs[each.reg] = Known::value(param, each.bounds);
        }
        let counter = self.graph.new_value(Bounds::wholes(0.0, most.max(1.0)));
        self.open(&mut path).params.push(counter);
        let counter = self.known(&path, Arg::Reg(counter));
        let [mut turn, mut after] = self.branch(path, Compare::Greater, [counter, Known::ZERO]);
        self.graph.blocks[after.block.index()].runs = outside;

        (turn.steps, turn.cost) = (0, Cost::default());
        let abandoned = self.abandoned.take();
        let turned = self.follow(code.start + 1, code.end - 1, turn)?;
        let mut steps = self.abandoned.unwrap_or(0);
        (self.runs, self.abandoned) = (outside, abandoned.max(self.abandoned.map(|_| after.steps)));
        if let Some(mut turned) = turned {
            let mut has_settled = true;
            for each in carried.iter_mut() {
                let widened = each.bounds.widen(turned.regs[each.reg].bounds);
                has_settled &= std::mem::replace(&mut each.bounds, widened) == widened;
            }
            if !has_settled {
                return Ok(None);
            }
            let left = self.count_down(counter, &mut turned, code.end - 1);
            let next = args(left, &turned, carried);
            self.jump(&mut turned, head, next);
            steps = steps.max(turned.steps);
            after.cost = after.cost.then(turned.cost.times(most as u64));
        }
        if let Some(node) = self.graph.blocks[entry.index()].nodes.last_mut() {
            node.op = NodeOp::Turns { steps };
        }
        Ok(Some(after))
    }
}
