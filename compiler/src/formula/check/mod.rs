//! Types and other facts about each expression, and the errors that follow from them.
//!
//! Macros may recurse, so their facts are found by iteration, starting from "never returns". One
//! last pass then reports.

mod criticals;
mod foreign;
mod functions;
mod groups;
mod held;
mod lints;
mod names;
mod params;
mod tables;
mod types;

use std::collections::VecDeque;

use rollvm::internal::{Binary, quoted};
use smallvec::SmallVec;

pub(super) use self::criticals::Manner;
use self::criticals::Reach;
pub(super) use self::groups::{Instance, Questions, Role};
pub(super) use self::params::not_rollable;
use super::ast::{Kind, NodeId};
use super::lex::Gather;
use super::resolve::{DefId, FORMULA, Meaning, Param, Resolved};
use super::store::Layers;
use super::text::Text;
use crate::diagnostic::{Diagnostic, Report};
use crate::emit::Map;
use crate::source::Span;

/// How many nodes iteration may visit. Only a contrived web of recursion comes near it.
const MOST_VISITS: usize = 20_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub(super) enum Type {
    /// It never gives a value.
    #[default]
    Never,
    Bool,
    Number,
    Text,
    /// Dice with text faces, which have no total.
    Symbols,
    /// A fault has been reported, and nothing more should be said.
    Invalid,
}

impl Type {
    pub fn is_text(self) -> bool {
        matches!(self, Self::Text | Self::Symbols)
    }

    /// The type of one of two values. While a macro's type is rising, the larger stands, so that
    /// iteration only climbs.
    fn or(self, other: Self) -> Self {
        if self > other { self } else { other }
    }

    fn is_number(self) -> bool {
        matches!(self, Self::Bool | Self::Number)
    }
}

/// When a question's number is worked out, if it is fixed for the whole roll but could fail.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Asking {
    IfReached,
    /// With the pool. Saves identify rules by their code, so theirs must stay like this.
    AtOnce,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Facts {
    pub ty: Type,
    constant: Option<f64>,
    traits: u8,
    pub role: Role,
    /// Whether its dice are wanted, in place of its total.
    pub is_held: bool,
}

/// It rolls dice.
const DICE: u8 = 1;
/// Its value can change within a roll, or it changes another's.
const VARIES: u8 = 2;
/// It reads a parameter of its family's macro.
const SHARED_PARAM: u8 = 4;
/// It reads a parameter of the helper that it is in.
const OWN_PARAM: u8 = 8;
/// It is written with a pool that is summed rather than counted.
const SUMS_DICE: u8 = 16;
/// It has several results. Only a definition can.
const SEVERAL: u8 = 32;
/// It cannot stand for a pool.
const NO_POOL: u8 = 64;

impl Facts {
    fn has(&self, traits: u8) -> bool {
        self.traits & traits != 0
    }

    pub fn has_several_results(&self) -> bool {
        self.has(SEVERAL)
    }
}

/// What code generation needs to know.
#[derive(Default)]
pub(super) struct Findings {
    pub nodes: Vec<Facts>,
    pub defs: SmallVec<[Facts; 1]>,
    pub questions: Map<Instance, Questions>,
    /// For a group or `count` that asks about an instance: the instance's node, and the question's index.
    pub askers: Map<NodeId, (NodeId, usize)>,
    /// For each group of one item with modifiers: the pools whose dice it reaches.
    pub members: Map<NodeId, Vec<NodeId>>,
    /// For each node, unless nothing calls `crit` or `maxed`.
    reaches: Vec<Reach>,
}

struct Checker<'a, 'c> {
    program: &'c Resolved<'a>,
    store: Layers<'c>,
    out: Findings,
    /// The definition being checked.
    def: DefId,
    text: &'a Text<'a>,
    /// The most dice or items that each group keeps, where that is known.
    members_left: Map<NodeId, Option<u64>>,
    /// The parameters that are text or symbols. The rest are numbers.
    text_params: Map<Param, Type>,
    /// The definitions whose parameters have just become so.
    retyped: Vec<DefId>,
    /// The expressions whose dice are wanted, and the groups and counts that must hold theirs as values.
    wanted: Vec<NodeId>,
    holding: Vec<NodeId>,
    /// Whether each deck is one die. Finding out walks its weights, and it may be drawn from often.
    are_one_die: Map<NodeId, bool>,
    asking: Asking,
    /// How many branches or loops are open at the node being checked.
    branches: usize,
    /// Absent until the facts have settled.
    report: Option<&'c mut Report>,
}

pub(super) fn check(
    program: &Resolved<'_>,
    store: Layers<'_>,
    asking: Asking,
    report: &mut Report,
) -> Findings {
    let mut checker = Checker::new(program, store, asking);
    if program.reached.len() > program.formulas && !checker.settle() {
        let message = "the macros are too entangled to check";
        report.push(Diagnostic::error("program-too-large", message));
        return checker.out;
    }
    checker.report = Some(report);
    for &id in &program.reached {
        checker.definition(id);
    }
    checker.refuse_cycle();
    checker.refuse_second_unknown();
    if checker.report.as_ref().is_some_and(|report| !report.has_errors()) {
        checker.check_symbols();
        checker.hold_pools();
        checker.follow_criticals();
    }
    checker.out
}

impl<'a, 'c> Checker<'a, 'c> {
    fn new(program: &'c Resolved<'a>, store: Layers<'c>, asking: Asking) -> Self {
        let out = Findings {
            nodes: vec![Facts::default(); program.ast.nodes.len()],
            defs: SmallVec::from_elem(Facts::default(), program.defs.len()),
            ..Findings::default()
        };
        Self {
            program,
            store,
            out,
            def: FORMULA,
            text: program.defs[FORMULA.0].text,
            members_left: Map::default(),
            text_params: Map::default(),
            retyped: Vec::new(),
            wanted: Vec::new(),
            holding: Vec::new(),
            are_one_die: Map::default(),
            asking,
            branches: 0,
            report: None,
        }
    }

    fn settle(&mut self) -> bool {
        let program = self.program;
        // Nothing depends on a formula, unless it gives text to a parameter.
        let defs = &program.reached[if program.ast.has_text() { 0 } else { program.formulas }..];
        let mut users = vec![Vec::new(); program.defs.len()];
        for &user in defs {
            for (used, _) in program.nodes_of(user).filter_map(|node| program.named(node)) {
                users[used.0].push(user);
            }
        }
        let mut queue: VecDeque<DefId> = defs.iter().rev().copied().collect();
        let mut queued = vec![true; program.defs.len()];
        let mut visits = 0;
        while let Some(id) = queue.pop_front() {
            queued[id.0] = false;
            visits += 1 + program.nodes_of(id).count();
            if visits > MOST_VISITS {
                return false;
            }
            let facts = self.definition(id);
            let mut stale = |user: &&DefId| !std::mem::replace(&mut queued[user.0], true);
            if std::mem::replace(&mut self.out.defs[id.0], facts) != facts {
                queue.extend(users[id.0].iter().filter(&mut stale));
            }
            for id in self.retyped.drain(..) {
                queue.extend(program.defs[id.0].helpers.iter().chain([&id]).filter(&mut stale));
            }
        }
        true
    }

    fn definition(&mut self, id: DefId) -> Facts {
        let def = &self.program.defs[id.0];
        (self.def, self.text) = (id, def.text);
        if def.meaning != Meaning::Macro {
            return Facts { ty: Type::Number, traits: NO_POOL, ..Facts::default() };
        }
        if def.results.is_empty() {
            let last = self.program.reached.last().map(|id| &self.program.defs[id.0]);
            let (span, example) = match (id, last) {
                (FORMULA, Some(helper)) => (helper.span, &helper.name),
                _ => (def.span, &def.name),
            };
            let help = format!("add a clause that is no definition, such as {}", quoted(example));
            let message = "there are definitions here, but nothing to roll";
            self.fail(|text| text.error("no-result", span, message).with_help(help));
            return Facts { ty: Type::Invalid, ..Facts::default() };
        }
        if def.results.len() > 1 && self.report.is_some() {
            self.lint_attempts(&def.results);
        }
        let mut facts = Facts::default();
        for clause in &def.results {
            let mut stack = SmallVec::<[NodeId; 8]>::new();
            for node in clause.nodes.clone() {
                let kind = self.program.ast.nodes[node].kind;
                self.branches += usize::from(kind.opens_branch());
                self.branches -= usize::from(kind.closes_branch());
                let Some(arity) = self.program.ast.arity(node) else { continue };
                let operands = stack.len() - arity;
                self.out.nodes[node] = self.node(node, &stack[operands..], node == clause.root());
                stack.truncate(operands);
                stack.push(node);
            }
            let root = self.out.nodes[clause.root()];
            if self.program.is_formula(id) {
                self.expect_value(clause.root());
            }
            let several = def.results.len() > 1 || clause.repeat > 1;
            facts.ty = facts.ty.or(root.ty);
            facts.traits |= root.traits | if several { SEVERAL } else { 0 };
        }
        facts.traits &=
            DICE | VARIES | SEVERAL | NO_POOL | if def.family == id { 0 } else { SHARED_PARAM };
        facts
    }

    fn node(&mut self, node: NodeId, operands: &[NodeId], is_root: bool) -> Facts {
        let kind = self.program.ast.nodes[node].kind;
        let of = |index: usize| self.out.nodes[operands[index]];
        let mut traits = operands.iter().fold(0, |all, &at| all | self.out.nodes[at].traits);
        let constant = match kind {
            // Most nodes are these, and there is nothing more to find out.
            Kind::Number(number) => {
                return Facts {
                    ty: Type::Number,
                    constant: Some(number),
                    traits: NO_POOL,
                    ..Facts::default()
                };
            }
            Kind::Plus => of(0).constant,
            Kind::Unary(op) => of(0).constant.and_then(|x| op.apply(x).ok()),
            Kind::Binary(op) => {
                of(0).constant.zip(of(1).constant).and_then(|(a, b)| op.apply(a, b).ok())
            }
            _ => None,
        };
        let is_pool = self.is_pool(node, operands);
        let ty = match kind {
            Kind::Text(_) => Type::Text,
            Kind::Unknown => {
                let (span, message) = (self.span(node), "`?` can only be a whole definition");
                self.fail(|text| text.error("syntax", span, message).with_help("write `ac = ?`"));
                Type::Invalid
            }
            Kind::Name(_) if let Some(function) = self.program.function(node) => {
                self.function(node, function, operands)
            }
            Kind::Name(name) => {
                let named = self.name(node, name as usize, is_root);
                traits |= named.traits;
                self.arguments(node, operands, named.ty)
            }
            Kind::Binary(Binary::Add) if is_pool && of(0).ty.is_text() && of(1).ty.is_text() => {
                Type::Symbols
            }
            Kind::Bound(each) => {
                traits |= VARIES;
                if self.out.nodes[each as usize - 1].ty.is_text() {
                    Type::Text
                } else {
                    Type::Number
                }
            }
            Kind::EndEach(gather) => {
                let is_bool = matches!(gather, Gather::Extreme(_)) && of(1).ty == Type::Bool;
                if self.program.ast.nodes[operands[0]].kind != Kind::Range {
                    self.expect_pool(operands[0]);
                }
                self.expect_number(operands[1]);
                self.unless_hanging(&operands[..1], if is_bool { Type::Bool } else { Type::Number })
            }
            Kind::Join { is_last } => self.join(node, is_last, operands),
            Kind::Table(table) => self.table(&self.program.ast.tables[table as usize]),
            Kind::Given => self.strict(&operands[1..], of(0).ty),
            Kind::Compare(op) => self.comparison(node, op, operands),
            Kind::Binary(Binary::And | Binary::Or) => {
                let either = self.either(operands[0], operands[1]);
                self.strict(operands, either)
            }
            Kind::EndShortcut(_) => {
                self.expect_number(operands[1]);
                let either = self.either(operands[0], operands[1]);
                self.strict(&operands[..1], either)
            }
            Kind::EndFold(op) => {
                let is_logic = matches!(op, Binary::And | Binary::Or) && of(1).ty <= Type::Bool;
                self.expect_number(operands[1]);
                self.strict(&operands[..1], if is_logic { Type::Bool } else { Type::Number })
            }
            Kind::EndSequence => self.strict(&operands[..1], of(1).ty),
            Kind::EndIf => {
                let arms = self.arms(operands[1], operands[2]);
                self.strict(&operands[..1], arms)
            }
            Kind::Pool(dice) => {
                let dice = &self.program.ast.dice[dice as usize];
                traits |= DICE | VARIES | if dice.counts() { 0 } else { SUMS_DICE };
                let ty = match self.program.ast.named_faces(node) {
                    Some(_) if self.program.ast.is_one_die(node) => Type::Text,
                    Some(_) => Type::Symbols,
                    None => Type::Number,
                };
                self.strict(operands, ty)
            }
            Kind::Group(dice) => {
                if self.program.ast.dice[dice as usize].counts() {
                    traits &= !SUMS_DICE;
                }
                self.strict(operands, Type::Number)
            }
            Kind::Invalid(_) => Type::Invalid,
            _ => self.strict(operands, Type::Number),
        };
        traits = if is_pool { traits & !NO_POOL | DICE } else { traits | NO_POOL };
        if self.report.is_some() {
            if self.is_native() {
                self.lint(node, operands)
            } else {
                self.refuse_endless(node);
            }
            self.plan_groups(node, operands);
        }
        Facts { ty, constant, traits, role: Role::Plain, is_held: false }
    }

    /// Whether the definition being checked is in our own notation, which is what the lints are about.
    fn is_native(&self) -> bool {
        !self.program.is_translated || !self.program.is_formula(self.def)
    }

    fn span(&self, node: NodeId) -> Span {
        self.program.ast.nodes[node].span
    }

    /// Reports an error in the definition being checked, once the facts have settled.
    #[cold]
    fn fail(&mut self, build: impl FnOnce(&Text<'_>) -> Diagnostic) {
        if let Some(report) = &mut self.report {
            report.error(|| build(self.text));
        }
    }
}
