//! Groups of one item, whose modifiers reach the single dice of the pools inside.

use rollvm::internal::{Binary, Unary};

use super::{Asking, Checker, DICE, NO_POOL, OWN_PARAM, SHARED_PARAM, VARIES};
use crate::formula::ast::{Dice, Form, Kind, NodeId, Sides};
use crate::formula::resolve::{DefId, Meaning};
use crate::source::Span;

/// How many macros in a row may be nothing but another's name.
const MOST_ALIASES: usize = 32;

/// What a term does for the group around it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::formula) enum Role {
    /// It gives its value.
    #[default]
    Plain,
    /// It leaves its dice for the group, and adds nothing itself.
    Thrown,
    /// It is an instance whose dice the group or a `count` asks about, and adds nothing itself.
    Asked,
    /// It gives the group its dice as a value, and adds nothing itself.
    Held,
    /// It is the die that `draw` takes for a deck.
    Dealt,
}

/// One remembered roll of a definition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::formula) struct Instance {
    /// The definition that it is local to.
    pub owner: Option<DefId>,
    pub of: DefId,
    pub index: u64,
}

impl Instance {
    /// The instance that a name of this form stands for, within `user`.
    pub fn new(of: DefId, form: Form, user: DefId) -> Option<Self> {
        match form {
            Form::Local(index) => Some(Self { owner: Some(user), of, index }),
            Form::Global(index) => Some(Self { owner: None, of, index }),
            Form::Call(_) | Form::Write(_) => None,
        }
    }
}

/// All that is asked of one instance, to be answered when it is rolled.
#[derive(Default)]
pub(in crate::formula) struct Questions {
    /// Each group or `count`, with the definition that it is written in.
    pub askers: Vec<(NodeId, DefId)>,
    /// How many times the instance is named, in those or elsewhere.
    pub mentions: usize,
}

impl<'c> Checker<'_, 'c> {
    pub(super) fn plan_groups(&mut self, node: NodeId, operands: &[NodeId]) {
        let ast = &self.program.ast;
        match ast.nodes[node].kind {
            Kind::Name(_) => {
                if let Some(instance) = self.instance(node) {
                    self.out.questions.entry(instance).or_default().mentions += 1;
                }
            }
            Kind::Group(dice) => {
                let group = &ast.dice[dice as usize];
                if group.reaches_dice && !group.modifiers.is_empty() {
                    self.open_up(node, group, operands);
                } else {
                    self.lint_group(node, group, &[]);
                }
            }
            _ => {}
        }
    }

    pub(super) fn instance(&self, node: NodeId) -> Option<Instance> {
        let (of, form) = self.program.named(node)?;
        Instance::new(of, form, self.def)
    }

    fn open_up(&mut self, node: NodeId, group: &Dice, operands: &[NodeId]) {
        let ast = &self.program.ast;
        let (item, mut members, mut pools) = (operands[0], Vec::new(), Vec::new());
        let mut terms = vec![(item, false)];
        while let Some((term, subtracted)) = terms.pop() {
            let (kind, bracketed) = (ast.nodes[term].kind, ast.nodes[term].bracketed);
            let problem = match kind {
                _ if !self.out.nodes[term].has(DICE) => match group.counts() {
                    true => "a group that counts dice cannot also add a number",
                    false => continue,
                },
                Kind::Binary(op @ (Binary::Add | Binary::Subtract)) if !bracketed => {
                    let sides = ast.operands(term, 2);
                    terms.push((sides[1], subtracted != (op == Binary::Subtract)));
                    terms.push((sides[0], subtracted));
                    continue;
                }
                Kind::Unary(Unary::Negate) | Kind::Plus if !bracketed => {
                    let negates = !matches!(kind, Kind::Plus);
                    terms.push((ast.operands(term, 1)[0], subtracted != negates));
                    continue;
                }
                _ => match self.pool_of_numbers(term) {
                    None if !subtracted && !bracketed && !self.out.nodes[term].has(NO_POOL) => {
                        members.push(term);
                        continue;
                    }
                    None => "a group of one item reaches only the dice of pools that are added up",
                    Some((_, pool)) if pool.counts() => "this pool is already counted",
                    Some(_) if subtracted => "a pool in such a group cannot be subtracted",
                    Some(pool) => {
                        members.push(term);
                        pools.push(pool);
                        continue;
                    }
                },
            };
            return self.refuse(term, item, group, problem);
        }
        let is_written_out = pools.len() == members.len();
        if is_written_out {
            self.lint_group(node, group, &pools);
        }
        let keeps = group.modifiers.iter().any(|modifier| modifier.selects());
        if is_written_out && members.iter().all(|&member| self.instance(member).is_none()) {
            members.iter().for_each(|&member| self.out.nodes[member].role = Role::Thrown);
        } else {
            let is_question = is_written_out
                && matches!(members[..], [only] if self.ask(node, only, &operands[1..], keeps));
            self.holding.extend((!is_question).then_some(node));
        }
        self.out.members.insert(node, members);
    }

    /// Makes `count(p[0], 6)` the question `{p[0]}=6`, if it can be one, so that no dice are held.
    pub(super) fn ask_count(&mut self, node: NodeId, asked: NodeId, face: NodeId) -> bool {
        self.report.is_some()
            && self.pool_of_numbers(asked).is_some_and(|(_, pool)| !pool.counts())
            && self.ask(node, asked, &[face], false)
    }

    /// Whether a question's number can be worked out when its pool is rolled, with no one the wiser.
    /// Then the dice need not be held, which is much faster.
    fn is_early(&self, number: NodeId, keeps: bool, instance: Instance) -> bool {
        let (program, facts, is_local) =
            (self.program, self.out.nodes[number], instance.owner.is_some());
        if facts.has(VARIES | if is_local { 0 } else { SHARED_PARAM | OWN_PARAM }) {
            return false;
        }
        let is_safe = |node: NodeId| match program.ast.nodes[node].kind {
            Kind::Number(_) | Kind::Plus | Kind::Unary(Unary::Negate) => true,
            Kind::Binary(op) => !matches!(op, Binary::Divide | Binary::Remainder | Binary::Power),
            _ if let Some((id, _)) = program.named(node) => {
                program.defs[id.0].meaning != Meaning::Macro
            }
            _ => program.param(self.def, node).is_some(),
        };
        self.asking == Asking::AtOnce
            || is_local && self.branches == 0
            || facts.constant.is_some_and(|number| number >= 0.0)
            || !keeps && (program.ast.nodes[number].first as usize..=number).all(is_safe)
    }

    /// Has a question answered when its pool is rolled. Returns false if the dice must be held for it.
    fn ask(&mut self, asker: NodeId, asked: NodeId, numbers: &[NodeId], keeps: bool) -> bool {
        let Some(instance) = self.instance(asked) else { return false };
        if self.program.ast.labels_of(asked).next().is_some()
            || !numbers.iter().all(|&it| self.is_early(it, keeps, instance))
        {
            return false;
        }
        self.out.nodes[asked].role = Role::Asked;
        let askers = &mut self.out.questions.entry(instance).or_default().askers;
        self.out.askers.insert(asker, (asked, askers.len()));
        askers.push((asker, self.def));
        true
    }

    fn pool_of_numbers(&self, node: NodeId) -> Option<(NodeId, &'c Dice)> {
        self.single_pool(node).filter(|(_, pool)| !matches!(pool.sides, Sides::Named(_)))
    }

    /// The pool that a term is, or that it names.
    pub(super) fn single_pool(&self, mut node: NodeId) -> Option<(NodeId, &'c Dice)> {
        let program = self.program;
        for hop in 0..MOST_ALIASES {
            if let Kind::Pool(dice) = program.ast.nodes[node].kind {
                return Some((node, &program.ast.dice[dice as usize]));
            }
            let (id, form) = program.named(node)?;
            let def = &program.defs[id.0];
            let is_fresh = hop == 0 || matches!(form, Form::Call(_));
            match &def.results[..] {
                [only] if def.meaning == Meaning::Macro && !def.uses.written && is_fresh => {
                    node = only.root()
                }
                _ => return None,
            }
        }
        None
    }

    fn refuse(&mut self, term: NodeId, item: NodeId, group: &Dice, problem: &str) {
        let (term, item) = (self.span(term), self.span(item));
        self.fail(|text| {
            let end = group.count_operator.map_or(group.span.end, |operator| operator.start);
            let help = text.offer(
                "to use the total",
                Span { end, ..group.span },
                &format!("({})", text.typed(item)),
            );
            text.error("bad-group", term, problem).with_help(help)
        });
    }
}
