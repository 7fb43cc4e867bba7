//! Code for pools that are held as values.

use rollvm::internal::{Binary, Group, Members, Modifier, Op, PoolFunction};

use super::dice::SHOWS;
use super::{Generator, MacroScope};
use crate::formula::ast::{Dice, Kind, NodeId};
use crate::formula::lex::Yielding;
use crate::formula::resolve::{DefId, FORMULA};
use crate::source::Span;

impl Generator<'_, '_> {
    /// The instruction for a function of held pools, which a trace shows as this text.
    fn tally_of(
        &mut self,
        function: PoolFunction,
        question: &[Modifier],
        text: Span,
        def: DefId,
    ) -> Op {
        let group = Group { members: Members::Held(function), questions: vec![question.to_vec()] };
        self.add_group(group, text, def)
    }

    fn unseen(&mut self, function: PoolFunction) -> Op {
        self.tally_of(function, &[], Span::default(), FORMULA)
    }

    /// Emits a function that no trace shows.
    pub(super) fn apply(&mut self, function: PoolFunction) {
        let tally = self.unseen(function);
        self.emitter.op(tally);
    }

    /// Leaves a pool's dice as a value. Its numbers are on the stack.
    pub(super) fn hold(&mut self, node: NodeId, index: usize, is_deck: bool, scope: &MacroScope) {
        let manner = self.manner(node, scope);
        let pool = self.pool(index, scope.def, manner, is_deck);
        let mut again = self.repeatable(Op::Throw(pool), self.numbers(node), manner);
        let hold = self.unseen(PoolFunction::Hold);
        self.emitter.op(hold);
        if manner.crits > 0 {
            again.ops.push(hold);
            let join = self.unseen(PoolFunction::Join);
            self.again(&[again], &[join], manner);
        }
    }

    /// Draws from the die that a node is or names. How many lies under the node's own operands.
    pub(super) fn deal(&mut self, node: NodeId, scope: &MacroScope) {
        let Kind::Pool(dice) = self.program.ast.nodes[node].kind else {
            return self.within_macro(node, scope, Self::deal);
        };
        if self.manner(node, scope).is_maxed {
            return self.refuse(
                "type-mismatch",
                node,
                scope,
                "`maxed` reaches this deck, but cards are not dice",
                "draw outside `maxed`",
            );
        }
        let sides = self.put_aside(self.numbers(node) - 1);
        self.emitter.ops([Op::Drop].into_iter().chain(sides));
        self.hold(node, dice as usize, true, scope);
    }

    pub(super) fn pool_function(&mut self, node: NodeId, function: Yielding, scope: &MacroScope) {
        let (function, question): (_, &[Modifier]) = match function {
            Yielding::Count if self.numbers(node) == 1 => (PoolFunction::Count, &[]),
            Yielding::Count if self.findings.nodes[node - 1].ty.is_text() => {
                (PoolFunction::Symbols, &[])
            }
            Yielding::Count => (PoolFunction::Total, SHOWS),
            Yielding::Nth => (PoolFunction::Nth, &[]),
            Yielding::Sets => (PoolFunction::Sets, &[]),
            Yielding::Straight => (PoolFunction::Straight, &[]),
            Yielding::Without => (PoolFunction::Without, &[]),
            Yielding::Beats => (PoolFunction::Beats, &[]),
            // Their arguments have done all the work.
            Yielding::Pool
            | Yielding::Draw
            | Yielding::Crit
            | Yielding::Maxed
            | Yielding::Clamp => return,
        };
        let tally = self.tally_of(function, question, self.program.ast.nodes[node].span, scope.def);
        self.emitter.op(tally);
    }

    /// Finishes a group of so many held pools. Under its numbers lies the sum of its other terms.
    pub(super) fn ask_held(
        &mut self,
        node: NodeId,
        group: &Dice,
        pools: usize,
        scope: &MacroScope,
    ) {
        if self.manner(node, scope).crits > 0 && group.modifiers.iter().any(Modifier::selects) {
            let message =
                "a critical cannot roll this group twice, since its dice are held as a pool";
            return self.refuse(
                "type-mismatch",
                node,
                scope,
                message,
                "put `crit` around the dice inside it",
            );
        }
        let (is_held, numbers) = (self.findings.nodes[node].is_held, self.put_aside(group.numbers));
        self.emitter.ops(is_held.then_some(Op::Drop));
        for (index, pool) in self.held.split_off(self.held.len() - pools).into_iter().enumerate() {
            self.emitter.op(Op::Get(pool));
            if index > 0 {
                self.apply(PoolFunction::Join);
            }
        }
        let function = if is_held { PoolFunction::Select } else { PoolFunction::Total };
        let tally = self.tally_of(function, &group.modifiers, group.span, scope.def);
        self.emitter.ops(numbers.into_iter().chain([tally]));
        self.emitter.ops((!is_held).then_some(Op::Binary(Binary::Add)));
    }

    /// Whether a node leaves dice even where its total is wanted.
    fn always_gives_dice(&self, node: NodeId, def: DefId) -> bool {
        match self.program.named(node) {
            Some((id, _)) => self.findings.defs[id.0].is_held,
            None => self.program.is_held_pool(def, node),
        }
    }

    /// Adds up a node's dice if its total is wanted, and gives that total its labels.
    pub(super) fn finish_value(&mut self, node: NodeId, scope: &MacroScope) {
        let (ast, is_held) = (&self.program.ast, self.findings.nodes[node].is_held);
        if !is_held && self.always_gives_dice(node, scope.def) {
            self.apply(PoolFunction::Total);
        }
        if ast.labels.is_empty() {
            return;
        }
        self.point_at(scope, ast.nodes[node].span);
        if is_held && ast.labels_of(node).next().is_some() {
            let pool = self.put_aside(1)[0];
            self.emitter.ops([pool, pool]);
            self.apply(PoolFunction::Total);
            self.labels(node, scope.def, Op::Label);
            self.emitter.op(Op::Drop);
        } else {
            self.labels(node, scope.def, Op::Label);
        }
    }
}
