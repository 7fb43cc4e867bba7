//! Tidying a graph: dropping what nothing needs, and turning small branches into choices.

use smallvec::smallvec;

use super::graph::{Args, Block, BlockId, Exit, Graph, Node, NodeOp};
use super::registers::{Arg, Mention, Reg};
use crate::base::number::{Binary, Unary};

/// The most nodes that may replace a branch. They all run, but a branch on a die is mispredicted
/// so often that it costs about as much as this many.
const MOST_CHOSEN: usize = 5;

impl Graph {
    pub(super) fn tidy(&mut self) {
        self.drop_unused();
        self.choose_without_branching();
        self.drop_unused();
    }

    /// For each value, whether any of these depends on it.
    pub(crate) fn sources_of(&self, roots: impl Iterator<Item = Arg>) -> Vec<bool> {
        let mut made_from = vec![Args::new(); self.values.len()];
        for block in self.in_order() {
            for node in &block.nodes {
                node.results
                    .iter()
                    .for_each(|value| made_from[value.index()].clone_from(&node.args));
            }
            if let Exit::Jump { to, args } = &block.exit {
                for (param, &arg) in self.block(*to).params.iter().zip(args) {
                    made_from[param.index()].push(arg);
                }
            }
        }
        let (mut is_source, mut waiting) = (vec![false; self.values.len()], Vec::from_iter(roots));
        while let Some(arg) = waiting.pop() {
            if let Arg::Reg(value) = arg {
                is_source[value.index()] = true;
                waiting.extend(std::mem::take(&mut made_from[value.index()]));
            }
        }
        is_source
    }

    fn drop_unused(&mut self) {
        let must_run = |node: &Node| node.can_fail || !node.op.is_arithmetic();
        let roots = self.in_order().flat_map(|block| {
            let tested =
                if matches!(block.exit, Exit::Jump { .. }) { &[] } else { block.exit.args() };
            block
                .nodes
                .iter()
                .filter(|node| must_run(node))
                .flat_map(|node| &node.args)
                .chain(tested)
        });
        let is_used = self.sources_of(roots.copied());
        let is_used = |value: &Reg| is_used[value.index()];
        for &id in &self.order {
            let mut exit = std::mem::take(&mut self.blocks[id.index()].exit);
            if let Exit::Jump { to, args } = &mut exit {
                let mut params = self.block(*to).params.iter();
                args.retain(|_| params.next().is_some_and(is_used));
            }
            self.blocks[id.index()].exit = exit;
        }
        for block in &mut self.blocks {
            block.params.retain(is_used);
            block.nodes.retain(|node| must_run(node) || node.results.iter().any(is_used));
        }
    }

    /// Works from the last block up, so that a chain of else-ifs folds from its end.
    fn choose_without_branching(&mut self) {
        let mut entries = vec![0usize; self.blocks.len()];
        for block in self.in_order() {
            if let Exit::Jump { to, .. } = block.exit {
                entries[to.index()] += 1;
            }
        }
        let mut is_gone = vec![false; self.blocks.len()];
        let mut renamed: Vec<Option<Arg>> = vec![None; self.values.len()];
        for id in self.order.clone().into_iter().rev() {
            let Some((to, arms)) = self.join_arms(id) else { continue };
            arms.iter().for_each(|arm| is_gone[arm.index()] = true);
            entries[to.index()] -= 1;
            if entries[to.index()] == 1 {
                // Nothing else leads there now, so its code can follow on.
                let Block { params, nodes, exit, .. } =
                    std::mem::take(&mut self.blocks[to.index()]);
                let block = &mut self.blocks[id.index()];
                for (param, &arg) in params.iter().zip(block.exit.args()) {
                    renamed[param.index()] = Some(arg);
                }
                block.nodes.extend(nodes);
                (block.exit, is_gone[to.index()]) = (exit, true);
            }
        }
        self.order.retain(|id| !is_gone[id.index()]);
        for Block { nodes, exit, .. } in &mut self.blocks {
            for arg in nodes.iter_mut().flat_map(|node| &mut node.args).chain(exit.args_mut()) {
                while let Some(new) = arg.reg().and_then(|value| *renamed.get(value.index())?) {
                    *arg = new;
                }
            }
        }
    }

    /// If a block's two arms are cheap and meet again, moves them into it. Returns where they met,
    /// and the arms.
    fn join_arms(&mut self, id: BlockId) -> Option<(BlockId, [BlockId; 2])> {
        let Exit::Branch { test, yes, no } = self.block(id).exit else { return None };
        let (first, second) = (self.block(yes), self.block(no));
        let (&Exit::Jump { to, .. }, &Exit::Jump { to: other, .. }) = (&first.exit, &second.exit)
        else {
            return None;
        };
        let pairs: Vec<(Arg, Arg)> =
            first.exit.args().iter().zip(second.exit.args()).map(|(&a, &b)| (a, b)).collect();
        let arms = || first.nodes.iter().chain(&second.nodes);
        let size = arms().count() + pairs.iter().filter(|(a, b)| a != b).count();
        if to != other || size > MOST_CHOSEN || !arms().all(can_run_early) {
            return None;
        }
        let (mut nodes, mut args) = (Vec::from_iter(arms().cloned()), Args::new());
        for (a, b) in pairs {
            if a == b {
                args.push(a);
                continue;
            }
            let value = self.new_value(self.bounds(a).join(self.bounds(b)));
            let (op, operands) = match (a, b) {
                (Arg::Const(1.0), Arg::ZERO) => (NodeOp::Compare(test.op), test.args[..].into()),
                _ => (NodeOp::Select(test.op), smallvec![test.args[0], test.args[1], a, b]),
            };
            nodes.push(Node {
                op,
                args: operands,
                results: smallvec![value],
                can_fail: false,
                pc: 0,
                mention: Mention::CALLER,
            });
            args.push(Arg::Reg(value));
        }
        let block = &mut self.blocks[id.index()];
        block.nodes.extend(nodes);
        block.exit = Exit::Jump { to, args };
        Some((to, [yes, no]))
    }
}

/// Whether a node is cheap, and harmless on a path that did not ask for it. Its bounds do not hold
/// there, so it may give nonsense, which nothing reads.
fn can_run_early(node: &Node) -> bool {
    use Binary::{Add, Divide, Max, Min, Multiply, Subtract};
    !node.can_fail
        && match node.op {
            NodeOp::Compare(_)
            | NodeOp::Select(_)
            | NodeOp::Unary(Unary::Negate | Unary::Floor) => true,
            NodeOp::Binary(Add | Subtract | Multiply | Min | Max) => true,
            NodeOp::Binary(Divide) => node.args[1].constant().is_some(),
            _ => false,
        }
}
