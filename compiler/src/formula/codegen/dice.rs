//! Code for pools, groups and the questions asked of an instance.

use std::ops::Range;
use std::sync::Arc;

use rollvm::internal::{Binary, Faces, Group, GroupId, Members, Op, Pool, PoolId, Site};
use smallvec::SmallVec;

use super::{Generator, MacroScope};
use crate::formula::ast::{Dice, Kind, NodeId, Sides};
use crate::formula::check::Instance;
use crate::formula::resolve::DefId;

impl<'g> Generator<'_, 'g> {
    fn site<T>(&mut self, dice: T, written: &Dice, def: DefId) -> Site<T> {
        let owner = &self.program.defs[def.0];
        let notation = self.emitter.unit.texts.push(owner.text.typed(written.span));
        Site {
            dice,
            notation,
            owner: (!self.program.is_formula(def)).then(|| self.emitter.intern(&owner.name)),
        }
    }

    pub(super) fn pool(&mut self, index: usize, def: DefId) -> PoolId {
        let written = &self.program.ast.dice[index];
        let faces = match &written.sides {
            Sides::Numbered => None,
            Sides::Listed(faces) => Some(Arc::clone(faces)),
            Sides::Named(names) => {
                let text = self.program.defs[def.0].text;
                let face =
                    |&(span, weight)| (self.emitter.intern(&text.inside(span)).0.into(), weight);
                Faces::new(&names.iter().map(face).collect::<Vec<_>>(), true).map(Arc::new)
            }
        };
        let site = self.site(Pool { faces, modifiers: written.modifiers.clone() }, written, def);
        self.emitter.unit.pools.push(site);
        PoolId::new(self.emitter.unit.pools.len() - 1)
    }

    /// Leaves on the table the dice of a pool, or of the macro that is that pool. The node's own
    /// operands are on the stack.
    pub(super) fn throw(&mut self, node: NodeId, scope: &MacroScope) {
        if let Kind::Pool(dice) = self.program.ast.nodes[node].kind {
            let pool = self.pool(dice as usize, scope.def);
            self.emitter.op(Op::Throw(pool));
        } else {
            self.throw_macro(node, scope);
        }
        self.labels(node, scope.def, Op::LabelThrown);
    }

    fn throw_macro(&mut self, node: NodeId, scope: &MacroScope) {
        self.expand(node, scope, |this, inner| {
            let clause = &this.program.defs[inner.def.0].results[0];
            this.nodes(clause.nodes.start..clause.root(), inner);
            this.point_at(inner, this.program.ast.nodes[clause.root()].span);
            this.throw(clause.root(), inner);
        });
    }

    pub(super) fn group(&mut self, node: NodeId, index: usize, scope: &mut MacroScope) {
        let written = &self.program.ast.dice[index];
        if written.modifiers.is_empty() && written.items == 1 {
            return;
        }
        if let Some(&(instance, question)) = self.findings.askers.get(&node) {
            self.recall(instance, Some(question), scope);
        } else {
            let members = match written.items {
                1 => Members::Pools(self.findings.thrown[&node]),
                items => Members::Totals(items as u32),
            };
            let questions = vec![written.modifiers.to_vec()];
            self.tally(Group { members, questions }, written, scope.def);
        }
        if written.items == 1 {
            // Under the answer lies the sum of the item's terms without dice.
            self.emitter.op(Op::Binary(Binary::Add));
        }
    }

    fn tally(&mut self, group: Group, written: &Dice, def: DefId) {
        let site = self.site(group, written, def);
        self.emitter.unit.groups.push(site);
        self.emitter.op(Op::Tally(GroupId::new(self.emitter.unit.groups.len() - 1)));
    }

    /// Rolls an instance's pool and leaves `count` answers: one for each question, then the sum.
    pub(super) fn answer(
        &mut self,
        node: NodeId,
        instance: Instance,
        count: usize,
        scope: &mut MacroScope,
    ) {
        let asked = &self.findings.questions[&instance].groups;
        self.throw_macro(node, scope);
        let mut questions = Vec::new();
        self.expansions += 1;
        for &(group, def) in asked {
            // A number is fixed for the whole roll, so a scope of its own gives the same value.
            let params = if def == scope.def { scope.params.clone() } else { SmallVec::new() };
            self.nodes(self.numbers_of(group), &mut MacroScope::new(def, params));
            questions.push(self.written_group(group).modifiers.to_vec());
        }
        self.expansions -= 1;
        questions.resize(count, Vec::new());
        let (first, def) = asked[0];
        self.point_at(scope, self.program.ast.nodes[node].span);
        self.tally(Group { members: Members::Pools(1), questions }, self.written_group(first), def);
    }

    fn written_group(&self, node: NodeId) -> &'g Dice {
        match self.program.ast.nodes[node].kind {
            Kind::Group(dice) => &self.program.ast.dice[dice as usize],
            _ => unreachable!("only groups ask questions"),
        }
    }

    /// The nodes of a group's modifiers.
    fn numbers_of(&self, group: NodeId) -> Range<NodeId> {
        let ast = &self.program.ast;
        let roots = ast.operands(group, self.written_group(group).numbers);
        roots.first().map_or(group, |&root| ast.nodes[root].first as usize)..group
    }

    /// The modifiers' nodes of every question among these nodes, in order.
    pub(super) fn question_numbers(&self, nodes: Range<NodeId>) -> Vec<Range<NodeId>> {
        if self.findings.askers.is_empty() {
            return Vec::new();
        }
        let askers = nodes.filter(|node| self.findings.askers.contains_key(node));
        askers.map(|group| self.numbers_of(group)).collect()
    }
}
