//! Code for loops over a pool or a range.

use rollvm::internal::{Binary, Compare, Local, Op, PoolFunction, Unary};

use super::{Generator, MacroScope};
use crate::formula::ast::{Form, Kind, NodeId};
use crate::formula::lex::{Gather, Yielding};

const ADD: Op = Op::Binary(Binary::Add);

#[derive(Clone, Copy)]
pub(super) struct Loop {
    /// How many dice of its pool show the value of its variable.
    set: Local,
    /// How many turns are done.
    turns: Local,
    gathered: Local,
}

impl Generator<'_, '_> {
    /// Starts a loop. Its pool, or the ends of its range, are on the stack.
    pub(super) fn open_loop(&mut self, each: NodeId, scope: &MacroScope) {
        let [value, set, turns, gathered, source] = [(); 5].map(|()| self.emitter.local());
        self.bound.insert(each, value);
        self.loops.insert(each, Loop { set, turns, gathered });
        self.emitter.ops([Op::Int(0), Op::Set(turns), Op::Int(0), Op::Set(gathered)]);
        if self.program.ast.nodes[each - 1].kind == Kind::Range {
            let high = self.put_aside(1)[0];
            self.emitter.ops([
                Op::Set(source),
                high,
                Op::Get(source),
                Op::Binary(Binary::Subtract),
            ]);
            self.emitter.ops([
                Op::Unary(Unary::Floor),
                Op::Int(1),
                ADD,
                Op::Int(0),
                Op::Binary(Binary::Max),
            ]);
            self.emitter.ops([Op::Repeat, Op::Get(source), Op::Get(turns), ADD]);
        } else {
            let nodes = &self.program.ast.nodes;
            let mut body = (each + 1..).take_while(|&it| nodes[it].first as usize > each);
            let wants_set = body.any(|node| self.counted_loop(node, scope) == Some(each));
            self.take_from_the_top(source, wants_set.then_some(set));
        }
        self.emitter.ops([Op::Set(value), Op::Get(gathered)]);
    }

    /// Opens a block for each die of the pool on the stack, and leaves its face. Each die is taken off the
    /// pool, so that the odds need not remember it.
    fn take_from_the_top(&mut self, source: Local, set: Option<Local>) {
        let [passed, ahead] = [(); 2].map(|()| self.emitter.local());
        self.emitter.ops([Op::Int(0), Op::Set(passed), Op::Set(source), Op::Get(source)]);
        self.apply(PoolFunction::Count);
        self.emitter.ops([Op::Repeat, Op::Get(source), Op::Int(1)]);
        self.apply(PoolFunction::Nth);
        if let Some(set) = set {
            self.emitter.op(Op::Get(source));
            self.apply(PoolFunction::Leading);
            self.emitter.ops([Op::Set(ahead), Op::Get(passed), Op::Get(ahead), ADD, Op::Set(set)]);
            // The count of the set's dice that have been passed starts again after its last.
            self.emitter.ops([Op::Get(passed), Op::Int(1), ADD, Op::Get(ahead), Op::Int(1)]);
            self.emitter.ops([Op::Compare(Compare::Greater), Op::Binary(Binary::Multiply)]);
            self.emitter.op(Op::Set(passed));
        }
        self.emitter.op(Op::Get(source));
        self.apply(PoolFunction::Rest);
        self.emitter.op(Op::Set(source));
    }

    /// The loop, if the nodes from this one are `count(p, v)` and it is `v in p`.
    fn counted_loop(&self, pool: NodeId, scope: &MacroScope) -> Option<NodeId> {
        let (program, ast, call) = (self.program, &self.program.ast, pool + 2);
        let Kind::Bound(each) = ast.nodes.get(pool + 1)?.kind else { return None };
        let same_dice = |node: NodeId| {
            let Kind::Name(name) = ast.nodes[node].kind else { return None };
            let (target, form) = (program.targets[name as usize], ast.names[name as usize].form);
            let is_kept = matches!(form, Form::Local(_) | Form::Global(_))
                || program.param(scope.def, node).is_some();
            is_kept.then(|| (target, form, self.findings.manner(node, scope.manner)))
        };
        let is_own = program.function(call) == Some(Yielding::Count)
            && ast.nodes[call].first as usize == pool
            && same_dice(pool)? == same_dice(each as usize - 1)?
            && !self.findings.nodes[pool + 1].ty.is_text()
            && ast.labels_of(pool).chain(ast.labels_of(pool + 1)).next().is_none();
        is_own.then_some(each as usize)
    }

    /// Emits the `count` that starts at a node, if a loop already knows it. Returns its last node.
    pub(super) fn known_count(&mut self, node: NodeId, scope: &MacroScope) -> Option<NodeId> {
        let each = self.counted_loop(node, scope)?;
        self.emitter.op(Op::Get(self.loops[&each].set));
        self.finish_value(node + 2, scope);
        Some(node + 2)
    }

    /// Ends a loop. What it has gathered, and this turn's value, are on the stack.
    pub(super) fn close_loop(&mut self, node: NodeId, gather: Gather) {
        let each = self.program.ast.nodes[node - 1].first as usize - 1;
        let Loop { turns, gathered, .. } = self.loops[&each];
        match gather {
            Gather::Sum => self.emitter.op(ADD),
            Gather::Pool => self.apply(PoolFunction::Push),
            Gather::Extreme(op) => {
                // The 0 that it starts with stands only if there are no turns.
                let latest = self.put_aside(1)[0];
                self.emitter.ops([
                    Op::Drop,
                    Op::Get(turns),
                    Op::Int(0),
                    Op::Compare(Compare::Greater),
                    Op::If,
                ]);
                self.emitter.ops([
                    Op::Get(gathered),
                    latest,
                    Op::Binary(op),
                    Op::Else,
                    latest,
                    Op::End,
                ]);
            }
        }
        self.emitter.ops([Op::Set(gathered), Op::Get(turns), Op::Int(1), ADD, Op::Set(turns)]);
        self.emitter.ops([Op::End, Op::Get(gathered)]);
    }
}
