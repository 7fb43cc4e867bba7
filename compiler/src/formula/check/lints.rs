//! Notation that is legal but seldom what was meant, and loops that can never end.
//!
//! Most of these mistakes come from one rule: an operator that touches dice counts them.

use rollvm::Limits;
use rollvm::internal::{
    Binary, ExplodeMode, Modifier, Point, Shape, Target, Unary, check_ends, count,
    every_face_matches, quoted, shortened,
};
use smallvec::SmallVec;

use super::{Checker, DICE, Role, SUMS_DICE};
use crate::diagnostic::{Diagnostic, Help};
use crate::emit::Map;
use crate::formula::ast::{Clause, Dice, Kind, NodeId, Sides};
use crate::source::Span;

/// A lint may copy a pool's text for each modifier, and read its faces for each group that names it. So
/// larger dice than these go without.
const MOST_MODIFIERS: usize = 32;
const MOST_FACES: usize = 256;

/// A pool's numbers, with NaN for each that is not a constant.
pub(super) struct Known<'a> {
    pub count: Option<u64>,
    pub shape: Option<Shape<'a>>,
    pub modifiers: SmallVec<[Modifier<f64>; 4]>,
}

impl Known<'_> {
    pub fn most_left(&self) -> Option<u64> {
        self.modifiers.iter().fold(self.count, dice_after)
    }
}

impl<'c> Checker<'_, 'c> {
    pub(super) fn lint(&mut self, node: NodeId, operands: &[NodeId]) {
        match self.program.ast.nodes[node].kind {
            Kind::Pool(dice) => {
                self.lint_size(&self.program.ast.dice[dice as usize], operands);
                self.lint_pool(node);
            }
            Kind::EndIf => self.lint_condition(operands[0]),
            Kind::Given => {
                self.lint_condition(operands[1]);
                self.lint_fresh_condition(operands[0], operands[1]);
            }
            Kind::EndShortcut(_) => {
                self.lint_condition(operands[0]);
                // The last side may be the answer, so a count there is as good as any number.
                self.lint_explosion(operands[1]);
            }
            Kind::Unary(Unary::Negate) => self.lint_negation(node, operands[0]),
            Kind::Binary(op)
                if !matches!(op, Binary::Min | Binary::Max | Binary::And | Binary::Or) =>
            {
                self.lint_arithmetic(node, op, operands[0], operands[1]);
                self.lint_arithmetic(node, op, operands[1], operands[0]);
                let sign = self.program.ast.nodes[operands[1]].kind;
                if let (Binary::Add, Kind::Plus) | (Binary::Subtract, Kind::Unary(Unary::Negate)) =
                    (op, sign)
                {
                    self.lint_double_sign(op, operands[0], operands[1]);
                }
            }
            _ => {}
        }
    }

    /// Warns of `x given x > 3`, whose condition tests another roll of `x`.
    fn lint_fresh_condition(&mut self, value: NodeId, condition: NodeId) {
        let rolls_in = |root: NodeId| {
            let nodes = self.program.ast.nodes[root].first as usize..=root;
            let rolled = nodes
                .filter(|&node| self.out.nodes[node].has(DICE) || self.instance(node).is_some());
            rolled.filter_map(|node| {
                Some((self.program.named(node)?.0, self.instance(node).is_none(), node))
            })
        };
        let mut is_always_fresh = Map::default();
        for (def, is_fresh, _) in rolls_in(value) {
            *is_always_fresh.entry(def).or_insert(true) &= is_fresh;
        }
        let apart = rolls_in(condition).find(|(def, is_fresh, _)| {
            self.program.defs[def.0].params.is_empty()
                && is_always_fresh.get(def).is_some_and(|&there| there || *is_fresh)
        });
        if let Some((.., node)) = apart {
            let message = "this is a different roll from that before `given`";
            let help = "to mean one roll, write the same instance on both sides, as in `r[0] given r[0] > 3`";
            self.warn("given-apart", self.span(node), message, help);
        }
    }

    /// Looks for a local instance that a clause with a condition seems to share with another.
    pub(super) fn lint_attempts(&mut self, clauses: &[Clause]) {
        let program = self.program;
        let is_given = |clause: &Clause| program.ast.nodes[clause.root()].kind == Kind::Given;
        let mut first_seen = Map::default();
        for clause in clauses.iter().any(is_given).then_some(clauses).into_iter().flatten() {
            for node in clause.nodes.clone() {
                let Some(instance) = self.instance(node).filter(|it| it.owner.is_some()) else {
                    continue;
                };
                let first: &Clause = first_seen.entry(instance).or_insert(clause);
                if first.nodes != clause.nodes && (is_given(first) || is_given(clause)) {
                    let message = "this is a different roll from that in the other clause";
                    let help = "a clause with `given` has its own instances: to share one, put that clause first and use braces, as in `r{0}`";
                    return self.warn("given-apart", self.span(node), message, help);
                }
            }
        }
    }

    fn pool_or_group(&self, node: NodeId) -> Option<&'c Dice> {
        let (Kind::Pool(dice) | Kind::Group(dice)) = self.program.ast.nodes[node].kind else {
            return None;
        };
        Some(&self.program.ast.dice[dice as usize])
    }

    pub(super) fn known(&self, node: NodeId, dice: &'c Dice) -> Known<'c> {
        let operands = self.program.ast.operands_of(node);
        let mut numbers = operands.iter().map(|&at| self.out.nodes[at].constant);
        let mut next = || numbers.next().flatten();
        let count = next().and_then(|x| count(x).ok());
        let shape = match &dice.sides {
            Sides::Numbered => next().and_then(|x| Shape::numbered(x, &Limits::default()).ok()),
            Sides::Listed(faces) if dice.weights == 0 => Some(Shape::Listed(faces)),
            Sides::Listed(_) | Sides::Named(_) => None,
        };
        (0..dice.weights).for_each(|_| _ = next());
        let modifiers =
            dice.modifiers.iter().map(|modifier| modifier.fill(&mut || next().unwrap_or(f64::NAN)));
        Known { count, shape, modifiers: modifiers.collect() }
    }

    fn lint_pool(&mut self, node: NodeId) {
        let Some(dice) = self.pool_or_group(node).filter(|dice| !dice.modifiers.is_empty()) else {
            return;
        };
        if dice.modifiers.len() > MOST_MODIFIERS {
            self.refuse_endless(node);
            return;
        }
        let known = self.known(node, dice);
        self.lint_drop(dice, known.count, &known.modifiers);
        self.lint_spelling(node, dice, &known);
        let Some(shape) = known.shape.filter(|_| !self.refuse_endless(node)) else { return };
        let first_change = known.modifiers.iter().position(|it| it.traits().leaves_the_faces);
        for (index, modifier) in known.modifiers.iter().enumerate() {
            let on_faces =
                first_change.is_none_or(|change| change >= index && !modifier.traits().comes_last);
            if on_faces {
                self.lint_point(dice, modifier, &[shape]);
            }
        }
    }

    /// Reports a pool with a loop that can never end. Returns whether the node is one.
    pub(super) fn refuse_endless(&mut self, node: NodeId) -> bool {
        let Some(dice) = self.pool_or_group(node).filter(|dice| dice.items == 0) else {
            return false;
        };
        let Known { count, shape: Some(shape), modifiers } = self.known(node, dice) else {
            return false;
        };
        let constant = modifiers.iter().take_while(|modifier| !has_unknown(modifier)).count();
        let Err(error) = check_ends(count.unwrap_or(0), shape, &modifiers[..constant]) else {
            return false;
        };
        self.fail(|text| Diagnostic::from(error).at(text.locate(dice.span)));
        true
    }

    /// Looks at a group. `pools` are those whose single dice it reaches, if it has one item.
    pub(super) fn lint_group(&mut self, node: NodeId, group: &Dice, pools: &[(NodeId, &'c Dice)]) {
        let is_large = |dice: &Dice| {
            dice.modifiers.len() > MOST_MODIFIERS
                || matches!(&dice.sides, Sides::Listed(faces) if faces.values().len() > MOST_FACES)
        };
        if !self.is_native() || is_large(group) || pools.iter().any(|&(_, dice)| is_large(dice)) {
            return;
        }
        let numbers = self.program.ast.operands(node, group.numbers);
        let mut numbers = numbers.iter().map(|&at| self.out.nodes[at].constant.unwrap_or(f64::NAN));
        let modifiers: Vec<_> = group
            .modifiers
            .iter()
            .map(|modifier| modifier.fill(&mut || numbers.next().unwrap_or(f64::NAN)))
            .collect();
        let pools: Vec<Known<'_>> =
            pools.iter().map(|&(node, dice)| self.known(node, dice)).collect();
        let members = match group.items {
            1 => pools.iter().try_fold(0u64, |all, pool| all.checked_add(pool.most_left()?)),
            items => Some(items as u64),
        };
        if group.items == 1 && pools.is_empty() && !modifiers.is_empty() {
            let help = "an input is one number, and so is a parameter unless it is in braces: `best({p}) = …`";
            self.warn("group-without-dice", group.span, "no dice here to modify", help);
        }
        self.lint_drop(group, members, &modifiers);
        self.members_left.insert(node, modifiers.iter().fold(members, dice_after));
        let shape = |pool: &Known<'c>| {
            pool.shape.filter(|_| !pool.modifiers.iter().any(|it| it.traits().leaves_the_faces))
        };
        if let Some(shapes @ [_, ..]) =
            pools.iter().map(shape).collect::<Option<Vec<_>>>().as_deref()
        {
            // More than one of each kind of count has been reported as an error.
            modifiers
                .iter()
                .filter(|modifier| modifier.counts())
                .take(2)
                .for_each(|modifier| self.lint_point(group, modifier, shapes));
        }
    }

    fn lint_drop(&mut self, dice: &Dice, mut left: Option<u64>, modifiers: &[Modifier<f64>]) {
        for modifier in modifiers {
            let before = left;
            left = dice_after(left, modifier);
            if left == Some(0) && before != left {
                let help = match modifier {
                    Modifier::Keep(..) => "`k` keeps that many dice, so give it 1 or more",
                    _ => "`d` after dice drops that many; to add other dice, write `+`",
                };
                self.warn("drops-every-die", dice.span, "this drops every die", help);
            }
        }
    }

    /// Looks for a compare point that has the same answer for every face of these dice.
    fn lint_point(&mut self, dice: &Dice, modifier: &Modifier<f64>, shapes: &[Shape<'_>]) {
        let Some(point) = point_of(modifier).filter(|point| !point.number.is_nan()) else { return };
        let always = |compare| {
            shapes.iter().all(|&shape| every_face_matches(Point { compare, ..point }, shape))
        };
        let count = dice.count_operator.filter(|_| matches!(modifier, Modifier::Success(_)));
        let (code, message) = if always(point.compare.negated()) {
            ("never-matches", "no face matches this compare point")
        } else if count.is_some() && always(point.compare) {
            ("always-matches", "this counts dice, and every face matches")
        } else {
            return;
        };
        let help = count.map(|operator| self.compare_instead(dice.span, operator));
        let help = help.or_else(|| self.count_after_exploding(dice, modifier));
        let help = help.unwrap_or("check the number against the die's faces".into());
        self.warn(code, dice.span, message, help);
    }

    /// The rewrites for a last compare point that an explosion took, as in `4d6!!>=7`.
    fn count_after_exploding(&self, dice: &Dice, modifier: &Modifier<f64>) -> Option<Help> {
        let (Modifier::Explode(mode, _), Some(Modifier::Explode(..))) =
            (modifier, dice.modifiers.last())
        else {
            return None;
        };
        let written = &self.text.plain()[dice.span.range()];
        let (pool, point) = written.split_at(written.rfind('>')?);
        let (operator, number) = point.split_at(if point.starts_with(">=") { 2 } else { 1 });
        let offer = |purpose, new: String| self.text.offer(purpose, dice.span, &new);
        let total = offer("to compare the total", format!("{pool} {operator} {number}"));
        Some(match mode {
            ExplodeMode::Compound | ExplodeMode::CompoundPenetrate => {
                let count = format!("{{{pool}}}{point}");
                offer("to count the dice once they have exploded", count).or(total)
            }
            ExplodeMode::Separate | ExplodeMode::Penetrate | ExplodeMode::Once => total,
        })
    }

    fn is_one_die(&self, node: NodeId, dice: &'c Dice) -> bool {
        let members = self.members_left.get(&node).copied();
        members.unwrap_or_else(|| self.known(node, dice).most_left()) == Some(1)
    }

    fn lint_arithmetic(&mut self, node: NodeId, op: Binary, operand: NodeId, other: NodeId) {
        let Some((dice, operator)) =
            self.pool_or_group(operand).and_then(|dice| Some((dice, dice.count_operator?)))
        else {
            return;
        };
        if self.program.ast.nodes[operand].bracketed {
            return;
        }
        let adds = matches!(op, Binary::Add | Binary::Subtract);
        let (code, message) = if self.is_one_die(operand, dice) {
            ("count-in-arithmetic", "this counts one die as 0 or 1, and then does the arithmetic")
        } else if adds && self.out.nodes[other].has(SUMS_DICE) {
            ("count-beside-sum", "this counts these dice, and adds the count to the sum of others")
        } else {
            return;
        };
        let instead = self.compare_instead(self.span(node), operator);
        let help = instead.or("to keep the count, put it in parentheses");
        self.warn(code, dice.span, message, help);
    }

    fn lint_negation(&mut self, node: NodeId, operand: NodeId) {
        let Some(dice) = self.pool_or_group(operand) else { return };
        if let (Some(operator), false) =
            (dice.count_operator, self.program.ast.nodes[operand].bracketed)
        {
            let instead =
                self.compare_instead(Span { end: dice.span.end, ..self.span(node) }, operator);
            let help = instead.or("to keep the count, put it in parentheses");
            self.warn(
                "count-in-arithmetic",
                dice.span,
                "this counts dice, and then negates the count",
                help,
            );
        }
    }

    fn lint_condition(&mut self, mut node: NodeId) {
        // Here the last side of `&&` or `||` is a condition too.
        while let Kind::EndShortcut(_) = self.program.ast.nodes[node].kind {
            node -= 1;
        }
        self.lint_explosion(node);
        let Some(dice) = self.pool_or_group(node) else { return };
        let Some(operator) = dice.count_operator else { return };
        // A question, or a list of totals, is written in order to count.
        let mut members = self.out.members.get(&node).into_iter().flatten();
        let is_meant = dice.items > 1 || members.any(|&it| self.out.nodes[it].role != Role::Thrown);
        if !is_meant && !self.is_one_die(node, dice) {
            let instead = self.compare_instead(dice.span, operator);
            let any = format!("{} > 0", self.text.typed(dice.span));
            let message = "this counts dice, so the condition holds if any one matches";
            let help = instead.or(self.text.offer("to ask whether any matches", dice.span, &any));
            self.warn("count-as-condition", dice.span, message, help);
        }
    }

    fn lint_explosion(&mut self, node: NodeId) {
        let Some(dice) = self.pool_or_group(node).filter(|dice| !dice.counts()) else { return };
        if let Some(operator) = dice.explode_operator {
            let help = self.compare_instead(dice.span, operator);
            let message = "`!=` touching dice explodes them";
            self.warn("explosion-as-condition", dice.span, message, help);
        }
    }

    /// The rewrite that turns a count into a comparison.
    pub(super) fn compare_instead(&self, whole: Span, operator: Span) -> Help {
        let before = self.text.typed(Span { start: whole.start, end: operator.start });
        let after = self.text.typed(Span { start: operator.end, end: whole.end });
        let written = &self.text.plain()[operator.range()];
        let spaced = format!(" {} ", if written == "=" { "==" } else { written });
        let [before, after] = [before, after].map(|side| shortened(side, 80));
        let shown = format!("{before}{spaced}{after}");
        let words = format!("to compare the total, write {}", quoted(&shown));
        self.text.suggest(words, operator, &spaced, &shown)
    }

    pub(super) fn warn(
        &mut self,
        code: &'static str,
        span: Span,
        message: &str,
        help: impl Into<Help>,
    ) {
        if let Some(report) = &mut self.report {
            report.warn(|| self.text.warning(code, span, message.to_owned()).with_help(help));
        }
    }
}

/// The most dice that can be left after a modifier, where that is known.
fn dice_after(before: Option<u64>, modifier: &Modifier<f64>) -> Option<u64> {
    let Some(keep) = modifier.keep() else {
        return before.filter(|_| !modifier.traits().adds_dice);
    };
    let named = count(keep.number).ok()?;
    Some(keep.kept(before.or((!keep.drops).then_some(named))?))
}

fn point_of(modifier: &Modifier<f64>) -> Option<Point<f64>> {
    if let Target::Point(point) = modifier.traits().target { Some(point) } else { None }
}

/// Whether a modifier that acts in order has a number that is not a constant.
fn has_unknown(modifier: &Modifier<f64>) -> bool {
    let number = modifier.keep().map(|keep| keep.number).or(point_of(modifier).map(|at| at.number));
    !modifier.traits().comes_last && number.is_some_and(f64::is_nan)
}
