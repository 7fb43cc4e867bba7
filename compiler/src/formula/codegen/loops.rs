//! Code for loops over a pool or a range.

use rollvm::internal::{Binary, Compare, Local, Op, PoolFunction, Unary};

use super::Generator;
use crate::formula::ast::{Kind, NodeId};
use crate::formula::lex::Gather;

const ADD: Op = Op::Binary(Binary::Add);

#[derive(Clone, Copy)]
pub(super) struct Loop {
    /// Its variable.
    pub value: Local,
    /// How many turns are done.
    turns: Local,
    gathered: Local,
}

impl Generator<'_, '_> {
    /// Starts a loop. Its pool, or the ends of its range, are on the stack.
    pub(super) fn open_loop(&mut self, each: NodeId) {
        let [value, turns, gathered, source] = [(); 4].map(|()| self.emitter.local());
        self.loops.insert(each, Loop { value, turns, gathered });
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
            self.emitter.ops([Op::Set(source), Op::Get(source)]);
            self.apply(PoolFunction::Count);
            self.emitter.ops([Op::Repeat, Op::Get(source), Op::Get(turns), Op::Int(1), ADD]);
            self.apply(PoolFunction::Nth);
        }
        self.emitter.ops([Op::Set(value), Op::Get(gathered)]);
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
