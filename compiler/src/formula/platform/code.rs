//! Pieces of postfix that can be put together in any order. A platform's order is seldom ours, and a
//! piece knows its place in the [`Ast`] only once the whole formula is written there.

use std::ops::Range;
use std::sync::Arc;

use rollvm::internal::{Action, Binary, Compare, Faces, Modifier, Point, Unary};

use crate::emit::Map;
use crate::formula::ast::{self, Ast, Kind, Label, Node, NodeId, Sides};
use crate::formula::lex::Gather;
use crate::source::Span;

/// A value that is used again: one that was saved, or a loop's variable.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Slot(pub u32);

#[derive(Clone)]
enum Step {
    Node(Kind),
    /// A list, or a pool whose count is written as 1 or is not.
    Dice {
        dice: Box<ast::Dice>,
        is_one: bool,
    },
    /// A node that fills a slot.
    Fills(Kind, Slot),
    Read(Slot),
    Label,
}

/// What a value is made of, at most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Sort {
    Number,
    Sum,
    Count,
}

/// An expression, or several in a row.
#[derive(Clone)]
pub(super) struct Code {
    steps: Vec<(Step, Span)>,
    pub span: Span,
    pub sort: Sort,
}

impl Code {
    fn of(step: Step, span: Span) -> Self {
        Self { steps: vec![(step, span)], span, sort: Sort::Number }
    }

    pub fn leaf(kind: Kind, span: Span) -> Self {
        Self::of(Step::Node(kind), span)
    }

    pub fn number(number: f64, span: Span) -> Self {
        Self::leaf(Kind::Number(number), span)
    }

    pub fn read(slot: Slot, span: Span) -> Self {
        Self::of(Step::Read(slot), span)
    }

    /// A number that stands where this does, for want of a place of its own.
    pub fn beside(&self, number: f64) -> Self {
        Self::number(number, self.span)
    }

    /// Its number, if it is nothing more.
    pub fn literal(&self) -> Option<f64> {
        if let [(Step::Node(Kind::Number(number)), _)] = self.steps[..] {
            Some(number)
        } else {
            None
        }
    }

    /// The same with more of the text to its name, such as its brackets.
    pub fn over(mut self, span: Span) -> Self {
        self.span =
            Span { start: self.span.start.min(span.start), end: self.span.end.max(span.end) };
        self
    }

    pub fn and(mut self, next: Self) -> Self {
        self.steps.extend(next.steps);
        self.sort = self.sort.max(next.sort);
        self.over(next.span)
    }

    fn step(mut self, step: Step) -> Self {
        self.steps.push((step, self.span));
        self
    }

    pub fn node(self, kind: Kind) -> Self {
        self.step(Step::Node(kind))
    }

    pub fn label(mut self, span: Span) -> Self {
        self.steps.push((Step::Label, span));
        self.over(span)
    }

    pub fn unary(self, op: Unary) -> Self {
        match self.literal().map(|number| op.apply(number)) {
            Some(Ok(number)) => Self { sort: self.sort, ..self.beside(number) },
            _ => self.node(Kind::Unary(op)),
        }
    }

    pub fn binary(self, op: Binary, right: Self) -> Self {
        self.and(right).node(Kind::Binary(op))
    }

    /// 1 if the comparison holds, or else 0.
    pub fn compare(self, op: Compare, right: Self) -> Self {
        self.and(right).node(Kind::Compare(op)).node(Kind::Plus)
    }

    pub fn choose(self, yes: Self, no: Self) -> Self {
        self.node(Kind::Then).and(yes).node(Kind::Else).and(no).node(Kind::EndIf)
    }

    /// The same value, which can then also be read from a slot.
    pub fn saved(self, slot: Slot) -> Self {
        self.step(Step::Fills(Kind::Save, slot))
    }

    /// The sum of a value for each of these dice, whose face is in a slot.
    pub fn sum_of_each(self, face: Slot, value: Self) -> Self {
        self.step(Step::Fills(Kind::Each, face)).and(value).node(Kind::EndEach(Gather::Sum))
    }

    /// What `make` gives for its magnitude, with its sign.
    pub fn signed(self, slot: Slot, make: impl FnOnce(Self) -> Self) -> Self {
        let magnitude = Self::read(slot, self.span).unary(Unary::Abs);
        self.saved(slot).unary(Unary::Sign).binary(Binary::Multiply, make(magnitude))
    }

    /// The nearest whole number, where a half goes up.
    pub fn nearest(self) -> Self {
        let half = self.beside(0.5);
        self.binary(Binary::Add, half).unary(Unary::Floor)
    }

    /// Whether it has a pool, apart from any inline roll.
    pub fn has_dice(&self) -> bool {
        self.steps
            .iter()
            .any(|(step, _)| matches!(step, Step::Dice { dice, .. } if dice.items == 0))
    }

    /// Whether it is one pool, whose dice are added up.
    pub fn is_pool(&self) -> bool {
        let last =
            self.steps.iter().map(|(step, _)| step).rfind(|step| !matches!(step, Step::Label));
        matches!(last, Some(Step::Dice { dice, .. }) if dice.items == 0 && !dice.counts())
    }

    /// Whether it has a compare point and is one die, or keeps some, as a roll against a target does.
    pub fn looks_like_a_check(&self) -> bool {
        matches!(self.steps.last(), Some((Step::Dice { dice, is_one }, _))
            if dice.counts() && (*is_one || dice.modifiers.iter().any(|it| it.selects())))
    }

    /// Whether it has at most one die, which adds no others.
    pub fn has_one_die(&self) -> bool {
        let mut pools = self.steps.iter().filter_map(|(step, _)| match step {
            Step::Dice { dice, is_one } if dice.items == 0 => Some((&**dice, *is_one)),
            _ => None,
        });
        let is_single = |(dice, is_one): (&ast::Dice, bool)| {
            is_one && !dice.counts() && !dice.modifiers.iter().any(|it| it.traits().adds_dice)
        };
        pools.next().is_none_or(is_single) && pools.next().is_none()
    }

    /// The pool or list that it is, open to further modifiers.
    pub fn reopen(mut self) -> Result<Members, Self> {
        let labels =
            self.steps.iter().rev().take_while(|(step, _)| matches!(step, Step::Label)).count();
        let last = self.steps.len() - labels - 1;
        let Step::Dice { dice, is_one } = self.steps[last].0.clone() else { return Err(self) };
        let labels = self.steps.drain(last..).skip(1).map(|(_, span)| span).collect();
        Ok(Members { operands: self, dice: *dice, is_one, labels })
    }

    /// Adds its nodes to a tree, in which its first input is the name with this index.
    pub fn write(self, ast: &mut Ast<'_>, first_name: u32) -> Range<NodeId> {
        let (start, mut filled, mut firsts) = (ast.nodes.len(), Map::default(), Vec::new());
        for (step, span) in self.steps {
            let node = ast.nodes.len();
            let kind = match step {
                Step::Node(Kind::Name(name)) => Kind::Name(first_name + name),
                Step::Node(kind) => kind,
                Step::Read(slot) => Kind::Bound(filled[&slot]),
                Step::Fills(kind, slot) => {
                    filled.insert(slot, node as u32);
                    kind
                }
                Step::Dice { dice, .. } => {
                    let kind = if dice.items == 0 { Kind::Pool } else { Kind::Group };
                    ast.dice.push(*dice);
                    kind(ast.dice.len() as u32 - 1)
                }
                Step::Label => {
                    ast.labels.push(Label { node: node - 1, span });
                    continue;
                }
            };
            ast.nodes.push(Node { kind, span, first: node as u32, bracketed: false });
            match ast.arity(node) {
                Some(0) => firsts.push(node as u32),
                Some(operands) => firsts.truncate(firsts.len() + 1 - operands),
                None => {}
            }
            ast.nodes[node].first = firsts[firsts.len() - 1];
        }
        start..ast.nodes.len()
    }
}

/// A compare point with its number.
#[derive(Clone)]
pub(super) struct Test {
    pub compare: Compare,
    pub number: Code,
}

impl Test {
    pub fn of(&self, value: Code) -> Code {
        value.compare(self.compare, self.number.clone())
    }
}

/// A pool or a list that is being given its modifiers.
pub(super) struct Members {
    operands: Code,
    pub dice: ast::Dice,
    is_one: bool,
    labels: Vec<Span>,
}

impl Members {
    fn new(operands: Code, dice: ast::Dice) -> Self {
        Self { operands, dice, is_one: false, labels: Vec::new() }
    }

    fn pool(count: Code, sides: Sides) -> Self {
        let (is_one, dice) =
            (count.literal() == Some(1.0), ast::Dice { sides, ..ast::Dice::default() });
        Self { is_one, ..Self::new(Code { sort: Sort::Sum, ..count }, dice) }
    }

    pub fn numbered(count: Code, sides: Code) -> Self {
        let pool = Self::pool(count, Sides::Numbered);
        Self { operands: pool.operands.and(sides), ..pool }
    }

    /// Dice with these faces, which are equally likely.
    pub fn listed(count: Code, faces: impl Iterator<Item = i8>) -> Self {
        let faces = Faces::new(&Vec::from_iter(faces.map(|face| (face.into(), 1))), false);
        Self::pool(count, Sides::Listed(Arc::new(faces.expect("a platform's die has a few faces"))))
    }

    /// The totals of some items, or 0 if there are none.
    pub fn totals(items: Vec<Code>, span: Span) -> Self {
        let dice = ast::Dice { items: items.len().max(1), ..ast::Dice::default() };
        Self::new(items.into_iter().reduce(Code::and).unwrap_or(Code::number(0.0, span)), dice)
    }

    /// The single dice of a sum of pools.
    pub fn dice_of(pools: Code) -> Self {
        Self::new(pools, ast::Dice { items: 1, reaches_dice: true, ..ast::Dice::default() })
    }

    /// Adds a modifier, with its number if it takes one.
    pub fn add(mut self, modifier: Modifier, number: Option<Code>) -> Self {
        if modifier.traits().action == Action::Success {
            self.dice.count_operator = Some(self.operands.span);
            self.operands.sort =
                if self.operands.sort == Sort::Number { Sort::Number } else { Sort::Count };
        }
        self.dice.modifiers.push(modifier);
        self.dice.numbers += usize::from(number.is_some());
        Self { operands: number.into_iter().fold(self.operands, Code::and), ..self }
    }

    /// Adds a modifier that has a compare point.
    pub fn add_test(self, modifier: impl FnOnce(Point) -> Modifier, test: Test) -> Self {
        self.add(modifier(Point { compare: test.compare, number: () }), Some(test.number))
    }

    /// Their total, which is written at this span.
    pub fn close(self, span: Span) -> Code {
        let dice = ast::Dice { span, ..self.dice };
        let total = Code { span, ..self.operands }
            .step(Step::Dice { dice: Box::new(dice), is_one: self.is_one });
        self.labels.into_iter().fold(total, Code::label)
    }
}
