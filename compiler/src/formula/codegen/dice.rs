//! Code for pools, groups and the questions asked of an instance.

use std::ops::Range;
use std::sync::Arc;

use rollvm::internal::{
    Binary, Compare, Faces, Group, GroupId, Members, Modifier, Op, Point, Pool, PoolId, Position,
    Site,
};
use smallvec::SmallVec;

use super::{Generator, MacroScope};
use crate::formula::ast::{Kind, NodeId, Sides};
use crate::formula::check::{Instance, Manner, Role};
use crate::formula::resolve::DefId;
use crate::source::Span;

/// How many criticals may reach one pool.
const MOST_CRITS: u8 = 4;

/// What `count(p, face)` asks.
pub(super) const SHOWS: &[Modifier] =
    &[Modifier::Success(Point { compare: Compare::Equal, number: () })];

/// What a group or a `count` asks of an instance.
struct Question<'g> {
    modifiers: &'g [Modifier],
    numbers: usize,
    span: Span,
}

/// Code that rolls, throws or tallies once more with the same numbers. Only a critical needs any.
#[derive(Default)]
pub(super) struct Again {
    at: Position,
    pub ops: Vec<Op>,
}

impl<'g> Generator<'_, 'g> {
    pub(super) fn site<T>(&mut self, dice: T, written: Span, def: DefId) -> Site<T> {
        let owner = &self.program.defs[def.0];
        let notation = self.emitter.unit.texts.push(owner.text.typed(written));
        Site {
            dice,
            notation,
            owner: (!self.program.is_formula(def)).then(|| self.emitter.intern(&owner.name)),
        }
    }

    /// Takes so many numbers off the stack. Returns the code that puts them back.
    pub(super) fn put_aside(&mut self, numbers: usize) -> Vec<Op> {
        let kept: Vec<_> = (0..numbers).map(|_| self.emitter.local()).collect();
        self.emitter.ops(kept.iter().rev().map(|&number| Op::Set(number)));
        kept.into_iter().map(Op::Get).collect()
    }

    /// Emits an instruction that takes so many numbers, and keeps those if a critical will want them.
    pub(super) fn repeatable(&mut self, op: Op, numbers: usize, manner: Manner) -> Again {
        if manner.crits == 0 {
            self.emitter.op(op);
            return Again::default();
        }
        let mut ops = self.put_aside(numbers);
        ops.push(op);
        self.emitter.ops(ops.iter().copied());
        Again { at: self.emitter.at, ops }
    }

    /// Emits some code for each further roll that criticals ask for, and then code that adds it.
    pub(super) fn again(&mut self, code: &[Again], add: &[Op], manner: Manner) {
        for _ in 1..1 << manner.crits.min(MOST_CRITS) {
            for Again { at, ops } in code {
                self.emitter.at = *at;
                self.emitter.ops(ops.iter().copied());
            }
            self.emitter.ops(add.iter().copied());
        }
    }

    /// The manner in which a node's dice are rolled, unless that is too many times.
    pub(super) fn manner(&mut self, node: NodeId, scope: &MacroScope) -> Manner {
        let manner = self.findings.manner(node, scope.manner);
        if manner.crits > MOST_CRITS {
            let message = format!("this is inside more than {MOST_CRITS} criticals");
            let help = "each one doubles the dice, so a macro cannot recurse through `crit`";
            self.refuse("too-nested", node, scope, &message, help);
        }
        manner
    }

    /// Leaves a pool's total. Its numbers are on the stack.
    pub(super) fn roll(&mut self, node: NodeId, index: usize, scope: &MacroScope) {
        let mut manner = self.manner(node, scope);
        if self.findings.nodes[node].ty.is_text() {
            manner.crits = 0;
        }
        let pool = self.pool(index, scope.def, manner, false);
        let again = self.repeatable(Op::Roll(pool), self.numbers(node), manner);
        self.again(&[again], &[Op::Binary(Binary::Add)], manner);
    }

    pub(super) fn numbers(&self, pool: NodeId) -> usize {
        self.program.ast.arity(pool).unwrap_or(0)
    }

    pub(super) fn pool(
        &mut self,
        index: usize,
        def: DefId,
        manner: Manner,
        is_deck: bool,
    ) -> PoolId {
        let written = &self.program.ast.dice[index];
        let faces = match &written.sides {
            Sides::Numbered => None,
            Sides::Listed(faces) => Some(Arc::clone(faces)),
            Sides::Named(names) => {
                let text = self.program.defs[def.0].text;
                if manner.is_maxed {
                    let message = "`maxed` reaches this die, but text has no highest face";
                    let error = text.error("type-mismatch", written.span, message);
                    self.report.push(error.with_help("roll it outside `maxed`"));
                }
                let face =
                    |&(span, weight)| (self.emitter.intern(&text.unquoted(span)).0.into(), weight);
                Faces::new(&names.iter().map(face).collect::<Vec<_>>(), true).map(Arc::new)
            }
        };
        let (is_weighed, modifiers) =
            (written.weights > 0, SmallVec::from_slice(&written.modifiers));
        let pool = Pool { faces, is_weighed, is_maxed: manner.is_maxed, is_deck, modifiers };
        let site = self.site(pool, written.span, def);
        self.emitter.unit.pools.push(site);
        PoolId::new(self.emitter.unit.pools.len() - 1)
    }

    /// Leaves on the table the dice of a pool, or of the macro that is that pool. The node's own
    /// operands are on the stack.
    pub(super) fn throw(&mut self, node: NodeId, scope: &MacroScope) {
        if let Kind::Pool(dice) = self.program.ast.nodes[node].kind {
            let manner = self.manner(node, scope);
            let pool = self.pool(dice as usize, scope.def, manner, false);
            let again = self.repeatable(Op::Throw(pool), self.numbers(node), manner);
            self.thrown.push(again);
        } else {
            self.within_macro(node, scope, Self::throw);
        }
        let labels = self.labels(node, scope.def, Op::LabelThrown);
        self.thrown.last_mut().into_iter().for_each(|again| again.ops.extend(&labels));
    }

    /// Writes out the operands of the macro that a node names, and then does this with its last node.
    pub(super) fn within_macro(
        &mut self,
        node: NodeId,
        scope: &MacroScope,
        last: fn(&mut Self, NodeId, &MacroScope),
    ) {
        self.expand(node, scope, |this, inner| {
            let clause = &this.program.defs[inner.def.0].results[0];
            this.nodes(clause.nodes.start..clause.root(), inner);
            this.point_at(inner, this.program.ast.nodes[clause.root()].span);
            last(this, clause.root(), inner);
        });
    }

    pub(super) fn group(&mut self, node: NodeId, index: usize, scope: &mut MacroScope) {
        let written = &self.program.ast.dice[index];
        if written.modifiers.is_empty() && written.reaches_dice {
            return;
        }
        let pools = self.findings.members.get(&node).map_or(&[][..], Vec::as_slice);
        if pools.first().is_some_and(|&pool| self.findings.nodes[pool].role == Role::Held) {
            return self.ask_held(node, written, pools.len(), scope);
        }
        if let Some(&(instance, question)) = self.findings.askers.get(&node) {
            self.recall(instance, Some(question), scope);
        } else {
            let members = match written.reaches_dice {
                true => Members::Pools(pools.len() as u32),
                false => Members::Totals(written.items as u32),
            };
            let group = Group { members, questions: vec![written.modifiers.to_vec()] };
            // A critical reaches the items of a list, and so leaves the list itself alone.
            let manner =
                if written.reaches_dice { self.manner(node, scope) } else { Manner::default() };
            let again = self.tally(group, written.span, scope.def, manner);
            self.again(&again, &[Op::Binary(Binary::Add)], manner);
        }
        if written.reaches_dice {
            // Under the answer lies the sum of the item's terms without dice.
            self.emitter.op(Op::Binary(Binary::Add));
        }
    }

    /// The instruction that tallies a group, which a trace shows as this text.
    pub(super) fn add_group(&mut self, group: Group, text: Span, def: DefId) -> Op {
        let site = self.site(group, text, def);
        self.emitter.unit.groups.push(site);
        Op::Tally(GroupId::new(self.emitter.unit.groups.len() - 1))
    }

    /// Emits a tally. Returns the code that throws its pools and tallies them again.
    fn tally(&mut self, group: Group, text: Span, def: DefId, manner: Manner) -> Vec<Again> {
        let (numbers, others) = (group.numbers(), self.thrown.len().saturating_sub(group.pools()));
        let (tally, mut again) = (self.add_group(group, text, def), self.thrown.split_off(others));
        again.push(self.repeatable(tally, numbers, manner));
        again
    }

    /// Rolls an instance's pool and leaves `count` answers: one for each question, then the sum.
    pub(super) fn answer(
        &mut self,
        node: NodeId,
        instance: Instance,
        count: usize,
        scope: &mut MacroScope,
    ) -> Vec<Again> {
        let asked = &self.findings.questions[&instance].askers;
        self.within_macro(node, scope, Self::throw);
        let mut questions = Vec::new();
        self.expansions += 1;
        for &(asker, def) in asked {
            // A number is fixed for the whole roll, so a scope of its own gives the same value.
            let params = if def == scope.def { scope.params.clone() } else { SmallVec::new() };
            self.nodes(
                self.numbers_of(asker),
                &mut MacroScope::new(def, params, Manner::default()),
            );
            questions.push(self.question(asker).modifiers.to_vec());
        }
        self.expansions -= 1;
        questions.resize(count, Vec::new());
        let (first, def) = asked[0];
        self.point_at(scope, self.program.ast.nodes[node].span);
        let (group, manner) =
            (Group { members: Members::Pools(1), questions }, self.manner(node, scope));
        self.tally(group, self.question(first).span, def, manner)
    }

    fn question(&self, asker: NodeId) -> Question<'g> {
        let ast = &self.program.ast;
        let Kind::Group(dice) = ast.nodes[asker].kind else {
            return Question { modifiers: SHOWS, numbers: 1, span: ast.nodes[asker].span };
        };
        let group = &ast.dice[dice as usize];
        Question { modifiers: &group.modifiers, numbers: group.numbers, span: group.span }
    }

    /// The nodes of a question's numbers.
    fn numbers_of(&self, asker: NodeId) -> Range<NodeId> {
        let ast = &self.program.ast;
        let roots = ast.operands(asker, self.question(asker).numbers);
        roots.first().map_or(asker, |&root| ast.nodes[root].first as usize)..asker
    }

    /// The numbers of every question among these nodes, in order.
    pub(super) fn question_numbers(&self, nodes: Range<NodeId>) -> Vec<Range<NodeId>> {
        if self.findings.askers.is_empty() {
            return Vec::new();
        }
        let askers = nodes.filter(|node| self.findings.askers.contains_key(node));
        askers.map(|asker| self.numbers_of(asker)).collect()
    }
}
