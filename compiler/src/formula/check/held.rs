//! Pools as values: what can stand for one, and whose dice are held in place of a total.
//!
//! A macro whose dice are wanted anywhere gives them everywhere, and its other users add them up. So
//! each macro is still one function, and a formula that wants no dice pays nothing.

use rollvm::internal::{Binary, check_symbol};

use super::{Checker, NO_POOL, Role, Type};
use crate::diagnostic::Diagnostic;
use crate::emit::Map;
use crate::formula::ast::{Kind, NodeId};
use crate::formula::lex::Yielding;
use crate::formula::resolve::{DefId, Target};

impl Checker<'_, '_> {
    pub(super) fn is_zero(&self, node: NodeId) -> bool {
        self.program.ast.nodes[node].kind == Kind::Number(0.0)
    }

    /// The operands whose dice are a node's own, if it only passes dice on.
    fn passed_on<'o>(&self, node: NodeId, operands: &'o [NodeId]) -> Option<&'o [NodeId]> {
        let ast = &self.program.ast;
        let function = self.program.function(node);
        Some(match ast.nodes[node].kind {
            Kind::Binary(Binary::Add) => operands,
            Kind::EndIf | Kind::Table(_) | Kind::EndSequence => &operands[1..],
            Kind::Given => &operands[..1],
            Kind::Group(dice) => {
                let group = &ast.dice[dice as usize];
                operands.get(..1).filter(|_| group.reaches_dice && !group.counts())?
            }
            _ if matches!(function, Some(Yielding::Crit | Yielding::Maxed)) => operands,
            _ => return None,
        })
    }

    pub(super) fn is_pool(&self, node: NodeId, operands: &[NodeId]) -> bool {
        let program = self.program;
        let kind = program.ast.nodes[node].kind;
        if let Some(parts) = self.passed_on(node, operands) {
            let is_pool = |&part: &NodeId| !self.out.nodes[part].has(NO_POOL);
            // A branch that is 0 is a pool with no dice.
            let fits = |part: &NodeId| {
                is_pool(part) || matches!(kind, Kind::EndIf | Kind::Table(_)) && self.is_zero(*part)
            };
            return parts.iter().all(fits) && parts.iter().any(is_pool);
        }
        match kind {
            Kind::Pool(dice) => !program.ast.dice[dice as usize].counts(),
            _ if let Some((id, _)) = program.named(node) => {
                !self.out.defs[id.0].has(NO_POOL) && !program.defs[id.0].uses.written
            }
            _ => program.is_held_pool(self.def, node),
        }
    }

    pub(super) fn expect_pool(&mut self, node: NodeId) {
        let (facts, span) = (self.out.nodes[node], self.span(node));
        self.wanted.extend(self.report.is_some().then_some(node));
        if !facts.has(NO_POOL) || facts.ty == Type::Invalid {
            return;
        }
        let help = match self.program.param(self.def, node) {
            Some(_) => "to receive dice, a parameter goes in braces, as in `best({p}) = …`",
            None => {
                "a pool is dice that are not yet counted, or a sum of pools with no plain number"
            }
        };
        self.fail(|text| {
            let message = format!("{} is one value, but a pool is needed", text.quote(span));
            text.error("not-a-pool", span, message).with_help(help)
        });
    }

    /// Marks all that gives the dice that are wanted.
    pub(super) fn hold_pools(&mut self) {
        if self.wanted.is_empty() && self.holding.is_empty() {
            return;
        }
        let (program, mut askers) = (self.program, Map::<DefId, Vec<NodeId>>::default());
        for (instance, questions) in &self.out.questions {
            askers.entry(instance.of).or_default().extend(questions.askers.iter().map(|it| it.0));
        }
        loop {
            for holder in self.holding.drain(..) {
                // A `count` takes its dice as any function does, and a group as its members.
                let asked = self.out.askers.remove(&holder).map(|(asked, _)| asked);
                let (pools, role) = match self.out.members.get(&holder) {
                    Some(members) => (&members[..], Role::Held),
                    None => (asked.as_slice(), Role::Plain),
                };
                pools.iter().for_each(|&pool| self.out.nodes[pool].role = role);
                self.wanted.extend(pools);
            }
            let Some(node) = self.wanted.pop() else { break };
            if std::mem::replace(&mut self.out.nodes[node].is_held, true) {
                continue;
            }
            if self.out.members.contains_key(&node) {
                self.holding.push(node);
            } else if let Some(parts) = self.passed_on(node, &program.ast.operands_of(node)) {
                self.wanted.extend(parts);
            } else if let Some((id, _)) = program.named(node) {
                self.out.defs[id.0].is_held = true;
                self.wanted.extend(program.nodes_of(id).next_back());
                self.holding.extend(askers.remove(&id).into_iter().flatten());
            }
        }
        for (instance, questions) in &mut self.out.questions {
            questions.askers.retain(|_| !self.out.defs[instance.of.0].is_held);
        }
    }

    /// Reports each symbol that is counted by name, and is on no face.
    pub(super) fn check_symbols(&mut self) {
        let program = self.program;
        if !program.targets.contains(&Target::Function(Yielding::Count)) {
            return;
        }
        let (mut faces, mut symbols) = (Vec::new(), std::collections::BTreeMap::new());
        for (def, node) in program.nodes() {
            let text = program.defs[def.0].text;
            let named = program.ast.named_faces(node).into_iter().flatten();
            faces.extend(named.map(|&(face, _)| text.unquoted(face)));
            if program.function(node) == Some(Yielding::Count)
                && let Kind::Text(symbol) = program.ast.nodes[node - 1].kind
            {
                symbols.entry(text.unquoted(symbol)).or_insert((text, symbol));
            }
        }
        // Each search may read every face. Any past these are checked when they are rolled.
        for (symbol, (text, span)) in symbols.into_iter().take(32) {
            if let Err(error) = check_symbol(&symbol, faces.iter().map(AsRef::as_ref)) {
                self.fail(|_| Diagnostic::from(error).at(text.locate(span)));
            }
        }
    }
}
