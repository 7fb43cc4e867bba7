//! Which pools `crit` and `maxed` reach.
//!
//! `maxed` reaches every one. `crit` reaches those whose totals flow into its result, and stops at a
//! number that only decides something: a condition, a count, a die's sides or a modifier's number. In
//! `hit(roll) = roll > 10 -> 1d8, crit(hit(1d20))`, the parameter only decides, so the d20 does too.

use std::collections::BTreeSet;

use rollvm::internal::Binary;

use super::{Findings, Instance};
use crate::emit::Map;
use crate::formula::ast::{Form, Kind, NodeId};
use crate::formula::lex::{Write, Yielding};
use crate::formula::resolve::{DefId, Resolved, Target};

/// How some code rolls its pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(in crate::formula) struct Manner {
    /// How many criticals reach it. Each doubles the rolls.
    pub crits: u8,
    pub is_maxed: bool,
}

/// What lies between a node and the top of its clause.
#[derive(Clone, Copy, Default)]
pub(super) struct Reach {
    /// Whether criticals from outside the clause stop on the way.
    is_cut: bool,
    added: Manner,
}

impl Reach {
    fn cut(self) -> Self {
        Self { is_cut: true, added: Manner { crits: 0, ..self.added } }
    }
}

impl Findings {
    /// The manner of a node, in a clause that is rolled in this manner.
    pub fn manner(&self, node: NodeId, clause: Manner) -> Manner {
        let Some(&Reach { is_cut, added }) = self.reaches.get(node) else { return clause };
        let crits = added.crits.saturating_add(if is_cut { 0 } else { clause.crits });
        Manner { crits, is_maxed: added.is_maxed | clause.is_maxed }
    }
}

/// Where a number is kept for later.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Holder {
    /// By its definition, and its place after any of the family's.
    Param(usize, usize),
    Written(usize),
}

/// What a node does with one of its operands.
#[derive(Clone, Copy)]
enum Use {
    Flows,
    Decides,
    /// Whatever is done with its holder.
    Held(Holder),
}

pub(super) fn reaches(program: &Resolved<'_>) -> Vec<Reach> {
    let changes_dice =
        |target| matches!(target, &Target::Function(Yielding::Crit | Yielding::Maxed));
    if !program.targets.iter().any(changes_dice) {
        return Vec::new();
    }
    let (flowing, mut reaches) =
        (flowing(program), vec![Reach::default(); program.ast.nodes.len()]);
    let mut mentions = Map::<Instance, Vec<NodeId>>::default();
    for (def, node) in nodes(program).rev() {
        let mut inner = reaches[node];
        match program.function(node) {
            Some(Yielding::Crit) => inner.added.crits = inner.added.crits.saturating_add(1),
            Some(Yielding::Maxed) => inner.added.is_maxed = true,
            Some(Yielding::Clamp) | None => {}
        }
        for (operand, how) in uses(program, node) {
            reaches[operand] = match how {
                Use::Flows => inner,
                Use::Held(holder) if flowing.contains(&holder) => inner,
                Use::Held(_) | Use::Decides => inner.cut(),
            };
        }
        let instance = program.named(node).and_then(|(of, form)| Instance::new(of, form, def));
        instance.inspect(|&instance| mentions.entry(instance).or_default().push(node));
    }
    // An instance is one roll, so if it decides anything it is rolled once for all that it does.
    for nodes in mentions.values() {
        if nodes.iter().any(|&node| reaches[node].is_cut && reaches[node].added.crits == 0) {
            nodes.iter().for_each(|&node| reaches[node] = reaches[node].cut());
        }
    }
    reaches
}

/// Every node in use, after its operands, with the definition that it is in.
fn nodes(program: &Resolved<'_>) -> impl DoubleEndedIterator<Item = (DefId, NodeId)> {
    program.reached.iter().flat_map(|&def| {
        let nodes = program.defs[def.0].results.iter().flat_map(|clause| clause.nodes.clone());
        nodes.map(move |node| (def, node))
    })
}

/// The holders whose numbers flow into the result of some clause, or out of the roll as an effect.
fn flowing(program: &Resolved<'_>) -> BTreeSet<Holder> {
    let read: BTreeSet<Holder> =
        nodes(program).filter_map(|(def, at)| holder(program, def, at)).collect();
    let written = program.reached.iter().map(|def| Holder::Written(def.0));
    let mut flowing: BTreeSet<Holder> = written.filter(|name| !read.contains(name)).collect();
    let roots = |&def: &DefId| program.defs[def.0].results.iter().map(move |it| (def, it.root()));
    let mut reached: Vec<(DefId, NodeId)> = program.reached.iter().flat_map(roots).collect();
    let mut waiting = Map::<Holder, Vec<_>>::default();
    while let Some((def, node)) = reached.pop() {
        if let Some(holder) = holder(program, def, node).filter(|&it| flowing.insert(it)) {
            reached.extend(waiting.remove(&holder).into_iter().flatten());
        }
        for (operand, how) in uses(program, node) {
            match how {
                Use::Held(holder) if !flowing.contains(&holder) => {
                    waiting.entry(holder).or_default().push((def, operand));
                }
                Use::Held(_) | Use::Flows => reached.push((def, operand)),
                Use::Decides => {}
            }
        }
    }
    flowing
}

/// The holder that a node reads.
fn holder(program: &Resolved<'_>, def: DefId, node: NodeId) -> Option<Holder> {
    let Kind::Name(name) = program.ast.nodes[node].kind else { return None };
    match (program.targets[name as usize], program.ast.names[name as usize].form) {
        (Target::Param(place), _) if place < program.inherited(def) => {
            Some(Holder::Param(program.defs[def.0].family.0, place))
        }
        (Target::Param(place), _) => Some(Holder::Param(def.0, place)),
        (Target::Def(_), Form::Write(Write::Set)) | (Target::Function(_), _) => None,
        (Target::Def(id), _) => Some(Holder::Written(id.0)),
    }
}

fn uses(program: &Resolved<'_>, node: NodeId) -> impl Iterator<Item = (NodeId, Use)> {
    let ast = &program.ast;
    let decides_if = |holds: bool| if holds { Use::Decides } else { Use::Flows };
    let how = move |place: usize| match ast.nodes[node].kind {
        Kind::Pool(_) | Kind::Compare(_) => Use::Decides,
        Kind::EndIf | Kind::EndFold(_) => decides_if(place == 0),
        Kind::EndShortcut(op) | Kind::Binary(op) => decides_if(op == Binary::And && place == 0),
        Kind::Group(dice) => {
            // The totals that a group counts are only compared.
            let group = &ast.dice[dice as usize];
            decides_if(place >= group.items || group.items > 1 && group.counts())
        }
        _ => match program.named(node) {
            Some((id, Form::Call(_))) => {
                Use::Held(Holder::Param(id.0, program.inherited(id) + place))
            }
            Some((id, Form::Write(Write::Set))) => Use::Held(Holder::Written(id.0)),
            _ => Use::Flows,
        },
    };
    ast.operands(node, ast.arity(node).unwrap_or(0)).into_iter().zip((0..).map(how))
}
