//! Which pools `crit` and `maxed` reach.
//!
//! `maxed` reaches every one. `crit` reaches those whose totals flow into its result, and stops at a
//! number that only decides something: a condition, a count, a die's sides or a modifier's number. In
//! `hit(roll) = roll > 10 -> 1d8, crit(hit(1d20))`, the parameter only decides, so the d20 does too.

use std::collections::BTreeSet;

use rollvm::internal::Binary;

use super::{Checker, DICE, Findings, Instance};
use crate::emit::Map;
use crate::formula::ast::{Form, Kind, NodeId};
use crate::formula::lex::{Write, Yielding};
use crate::formula::resolve::{DefId, Param, Resolved, Target};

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
    Param(Param),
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

impl Checker<'_, '_> {
    pub(super) fn follow_criticals(&mut self) {
        let program = self.program;
        let changes_dice =
            |target| matches!(target, &Target::Function(Yielding::Crit | Yielding::Maxed));
        if !program.targets.iter().any(changes_dice) {
            return;
        }
        let reaches = reaches(program);
        let deciding = program.nodes().filter(|&(_, node)| reaches[node].is_cut);
        let deciding: BTreeSet<Param> =
            deciding.filter_map(|(def, at)| program.param(def, at)).collect();
        for (def, node) in program.nodes() {
            for (arg, how) in uses(program, node) {
                let decides = matches!(how, Use::Held(Holder::Param(it)) if deciding.contains(&it));
                if decides && reaches[arg].added.crits > 0 && self.out.nodes[arg].has(DICE) {
                    self.text = program.defs[def.0].text;
                    let message = "the critical doubles this, and the macro also tests it";
                    let help = "to say which is meant, put `crit` around just the dice to double";
                    if reaches[arg].added.crits == reaches[node].added.crits {
                        self.warn("crit-decides", self.span(arg), message, help.to_owned());
                    }
                }
            }
        }
        self.out.reaches = reaches;
    }
}

fn reaches(program: &Resolved<'_>) -> Vec<Reach> {
    let (flowing, mut reaches) =
        (flowing(program), vec![Reach::default(); program.ast.nodes.len()]);
    let mut mentions = Map::<Instance, Vec<(DefId, NodeId)>>::default();
    for (def, node) in program.nodes().rev() {
        let mut inner = reaches[node];
        match program.function(node) {
            Some(Yielding::Crit) => inner.added.crits = inner.added.crits.saturating_add(1),
            Some(Yielding::Maxed) => inner.added.is_maxed = true,
            _ => {}
        }
        for (operand, how) in uses(program, node) {
            reaches[operand] = match how {
                Use::Flows => inner,
                Use::Held(holder) if flowing.contains(&holder) => inner,
                Use::Held(_) | Use::Decides => inner.cut(),
            };
        }
        let instance = program.named(node).and_then(|(of, form)| Instance::new(of, form, def));
        instance.inspect(|&instance| mentions.entry(instance).or_default().push((def, node)));
    }
    // An instance is one roll, so if it decides anything it is rolled once for all that it does.
    let tested = tested(program, &reaches);
    for (instance, nodes) in &mentions {
        let decides = |&(def, node): &(DefId, NodeId)| {
            let is_cut = reaches[node].is_cut || instance.owner.is_none() && tested.contains(&def);
            is_cut && reaches[node].added.crits == 0
        };
        if nodes.iter().any(decides) {
            nodes.iter().for_each(|&(_, node)| reaches[node] = reaches[node].cut());
        }
    }
    reaches
}

/// The macros that are somewhere rolled only to decide something.
fn tested(program: &Resolved<'_>, reaches: &[Reach]) -> BTreeSet<DefId> {
    let named =
        |node: NodeId| Some(program.named(node).filter(|_| reaches[node].added.crits == 0)?.0);
    let deciding = program.nodes().map(|(_, node)| node).filter(|&node| reaches[node].is_cut);
    let (mut waiting, mut tested) = (Vec::from_iter(deciding.filter_map(named)), BTreeSet::new());
    while let Some(def) = waiting.pop() {
        if tested.insert(def) {
            waiting.extend(program.nodes_of(def).filter_map(named));
        }
    }
    tested
}

/// The holders whose numbers flow into the result of some clause, or out of the roll as an effect.
fn flowing(program: &Resolved<'_>) -> BTreeSet<Holder> {
    let read: BTreeSet<Holder> =
        program.nodes().filter_map(|(def, at)| holder(program, def, at)).collect();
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
    match program.named(node) {
        Some((_, Form::Write(Write::Set))) => None,
        Some((id, _)) => Some(Holder::Written(id.0)),
        None => program.param(def, node).map(Holder::Param),
    }
}

/// Whether a `:=` only puts a new number aside: its own value is dropped, and it adjusts no old one.
fn puts_aside(program: &Resolved<'_>, write: NodeId, name: DefId) -> bool {
    let nodes = &program.ast.nodes;
    let mut named = (nodes[write].first as usize..write).filter_map(|node| program.named(node));
    nodes.get(write + 1).is_some_and(|next| next.kind == Kind::Discard)
        && named.all(|it| it.0 != name)
}

fn uses(program: &Resolved<'_>, node: NodeId) -> impl Iterator<Item = (NodeId, Use)> {
    let ast = &program.ast;
    let decides_if = |holds: bool| if holds { Use::Decides } else { Use::Flows };
    let how = move |place: usize| match ast.nodes[node].kind {
        Kind::Pool(_) | Kind::Compare(_) | Kind::Range => Use::Decides,
        Kind::Given => decides_if(place == 1),
        _ if let Some(function) = program.function(node) => match function {
            Yielding::Count | Yielding::Nth => decides_if(place == 1),
            Yielding::Draw => decides_if(place == 0),
            _ => Use::Flows,
        },
        Kind::EndIf | Kind::EndFold(_) | Kind::Table(_) => decides_if(place == 0),
        Kind::EndShortcut(op) | Kind::Binary(op) => decides_if(op == Binary::And && place == 0),
        Kind::Group(dice) => {
            // The totals that a group counts are only compared.
            let group = &ast.dice[dice as usize];
            decides_if(place >= group.items || group.items > 1 && group.counts())
        }
        _ => match program.named(node) {
            Some((of, Form::Call(_))) => Use::Held(Holder::Param(Param { of, index: place })),
            Some((id, Form::Write(Write::Set))) if puts_aside(program, node, id) => {
                Use::Held(Holder::Written(id.0))
            }
            _ => Use::Flows,
        },
    };
    ast.operands_of(node).into_iter().zip((0..).map(how))
}
