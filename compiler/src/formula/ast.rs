//! Parsed formulas, stored flat and in postfix order.
//!
//! A node follows its operands, and markers stand where control flow divides. Later passes are loops
//! over this list, so a chain of any length costs no stack.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rollvm::internal::{Binary, Compare, Faces, Modifier, Unary};
use smallvec::SmallVec;

use super::lex::{Gather, Letters, Write};
use crate::source::Span;

/// The index of a node, which stands for the expression that ends there.
pub(super) type NodeId = usize;

/// Every formula that one compilation has read.
#[derive(Default)]
pub(super) struct Ast<'a> {
    pub nodes: Vec<Node>,
    pub names: Vec<NameUse<'a>>,
    pub dice: Vec<Dice>,
    pub tables: Vec<Table>,
    /// In order of node.
    pub labels: Vec<Label>,
    /// The lone letters that were read as dice.
    pub dice_letters: Letters,
    /// The lone letters that were defined, written or marked optional.
    pub named_letters: Letters,
    /// How many faces were listed as ranges.
    pub ranged_faces: usize,
}

pub(super) struct Label {
    pub node: NodeId,
    pub span: Span,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub kind: Kind,
    pub span: Span,
    /// The first node of this expression.
    pub first: u32,
    pub bracketed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    /// Stands for this many operands that made no sense, and has been reported.
    Invalid(u32),
    Number(f64),
    /// Quoted text, which is at this span.
    Text(Span),
    Unknown,
    /// An index into [`Ast::names`]. Its arguments, or the value that it is given, come before.
    Name(u32),
    Plus,
    Unary(Unary),
    Binary(Binary),
    Compare(Compare),
    /// An index into [`Ast::dice`]. Its count, sides or weights, and other numbers come before.
    Pool(u32),
    /// An index into [`Ast::dice`]. Its items and then its numbers come before.
    Group(u32),
    /// The two ends that a loop runs between.
    Range,
    /// Gives its operand's value, and keeps that for later.
    Save,
    /// What this node saved, or the variable of the loop whose [`Each`](Self::Each) it is.
    Bound(u32),
    /// Follows a whole clause's value and its condition.
    Given,
    /// An `&`, which is the last of its chain or not.
    Join {
        is_last: bool,
    },
    /// An index into [`Ast::tables`]. Its subject and then the value of each row come before.
    Table(u32),

    /// Comes before all that belongs to the table with this index.
    Rows(u32),
    /// Follows a condition.
    Then,
    /// Follows the first arm of a conditional.
    Else,
    /// Follows the second arm, which is a 0 if none was written.
    EndIf,
    /// Follows the left side of a short-circuiting `And` or `Or`.
    Shortcut(Binary),
    EndShortcut(Binary),
    /// Follows the count of a fold.
    Fold(Binary),
    EndFold(Binary),
    /// Follows the left side of `...`.
    Discard,
    EndSequence,
    /// Follows the pool or range of a loop.
    Each,
    EndEach(Gather),
}

impl Kind {
    /// Whether it only stands between two operands.
    fn is_marker(self) -> bool {
        self.opens_branch() || matches!(self, Self::Else | Self::Discard)
    }

    /// Whether what follows it may not be reached.
    pub fn opens_branch(self) -> bool {
        matches!(self, Self::Then | Self::Shortcut(_) | Self::Fold(_) | Self::Each | Self::Rows(_))
    }

    pub fn closes_branch(self) -> bool {
        matches!(
            self,
            Self::EndIf
                | Self::EndShortcut(_)
                | Self::EndFold(_)
                | Self::EndEach(_)
                | Self::Table(_)
        )
    }
}

#[derive(Debug)]
pub(super) struct NameUse<'a> {
    /// With its `@collection`, if it has one.
    pub name: Cow<'a, str>,
    pub span: Span,
    pub form: Form,
    pub optional: bool,
    /// Whether a table file names another table by it. If there is none, it stays as text.
    pub is_link: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Form {
    /// With this many arguments, or `None` without brackets.
    Call(Option<u32>),
    Local(u64),
    Global(u64),
    Write(Write),
}

impl Form {
    pub fn operands(self) -> usize {
        match self {
            Self::Call(args) => args.unwrap_or(0) as usize,
            Self::Write(_) => 1,
            Self::Local(_) | Self::Global(_) => 0,
        }
    }
}

/// A pool or a group.
#[derive(Clone, Debug, Default)]
pub(super) struct Dice {
    pub sides: Sides,
    /// How many weights come before the node. If any face's is computed, all do.
    pub weights: usize,
    /// How many items a group has.
    pub items: usize,
    /// Whether a group's modifiers act on the single dice of its one item, and not on totals.
    pub reaches_dice: bool,
    pub modifiers: SmallVec<[Modifier; 4]>,
    /// How many numbers the modifiers take.
    pub numbers: usize,
    /// Without any brackets around it.
    pub span: Span,
    /// The operator of its count of successes.
    pub count_operator: Option<Span>,
    /// The operator of an explosion written `!=`.
    pub explode_operator: Option<Span>,
}

#[derive(Clone, Debug, Default)]
pub(super) enum Sides {
    /// A number that comes before the node.
    #[default]
    Numbered,
    Listed(Arc<Faces>),
    /// Quoted texts with their weights. They become faces once the texts have ids.
    Named(Vec<(Span, u32)>),
}

impl Dice {
    pub fn counts(&self) -> bool {
        self.count_operator.is_some()
    }
}

#[derive(Debug, Default)]
pub(super) struct Table {
    pub subject: NodeId,
    /// In ascending order.
    pub rows: Vec<Row>,
    /// Its own node.
    pub end: NodeId,
    /// If so, a number that has no row is rolled again.
    pub is_from_file: bool,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    /// Infinite if that end is open.
    pub low: f64,
    pub high: f64,
    /// Of its numbers.
    pub span: Span,
    pub value: NodeId,
}

/// One result, perhaps repeated.
#[derive(Clone, Debug)]
pub(super) struct Clause {
    pub nodes: Range<NodeId>,
    pub repeat: usize,
    /// From after any `N#` to the next clause, so with its comments.
    pub span: Span,
}

impl Clause {
    pub fn root(&self) -> NodeId {
        self.nodes.end - 1
    }
}

/// The left side of a definition.
#[derive(Clone, Debug, Default)]
pub(super) struct Head<'a> {
    pub name: Cow<'a, str>,
    pub span: Span,
    pub params: Vec<&'a str>,
    /// A bit for each parameter that is in braces, and so receives dice.
    pub pool_params: u128,
}

/// A line of a `.roll` file, with the lines that continue it.
pub(super) enum Statement<'a> {
    /// The quoted path.
    Import(Span),
    Definition(Head<'a>, Body<'a>),
    /// It has been reported.
    Invalid,
}

/// A formula, or the right side of a stored definition.
#[derive(Default)]
pub(super) struct Body<'a> {
    pub results: SmallVec<[Clause; 1]>,
    pub helpers: Vec<(Head<'a>, Clause)>,
}

impl Ast<'_> {
    /// The last nodes of the `count` expressions that end just before `end`, in the order written.
    pub fn operands(&self, mut end: NodeId, count: usize) -> SmallVec<[NodeId; 4]> {
        let mut roots = SmallVec::from_elem(0, count);
        for root in roots.iter_mut().rev() {
            *root = end - 1 - usize::from(self.nodes[end - 1].kind.is_marker());
            end = self.nodes[*root].first as usize;
        }
        roots
    }

    /// How many expressions a node combines. A marker is no expression of its own.
    pub fn arity(&self, node: NodeId) -> Option<usize> {
        Some(match self.nodes[node].kind {
            Kind::Then | Kind::Else | Kind::Shortcut(_) | Kind::Fold(_) => return None,
            Kind::Discard | Kind::Each | Kind::Rows(_) => return None,
            Kind::Number(_) | Kind::Text(_) | Kind::Unknown | Kind::Bound(_) => 0,
            Kind::Range | Kind::Given | Kind::EndEach(_) => 2,
            Kind::Plus | Kind::Unary(_) | Kind::Save => 1,
            Kind::Binary(_) | Kind::Compare(_) | Kind::Join { .. } => 2,
            Kind::Table(table) => 1 + self.tables[table as usize].rows.len(),
            Kind::EndShortcut(_) | Kind::EndFold(_) | Kind::EndSequence => 2,
            Kind::EndIf => 3,
            Kind::Invalid(operands) => operands as usize,
            Kind::Name(name) => self.names[name as usize].form.operands(),
            Kind::Pool(dice) => {
                let dice = &self.dice[dice as usize];
                1 + usize::from(matches!(dice.sides, Sides::Numbered)) + dice.weights + dice.numbers
            }
            Kind::Group(dice) => self.dice[dice as usize].items + self.dice[dice as usize].numbers,
        })
    }

    /// The last nodes of all that a node combines.
    pub fn operands_of(&self, node: NodeId) -> SmallVec<[NodeId; 4]> {
        self.operands(node, self.arity(node).unwrap_or(0))
    }

    /// Whether a pool's count is written as 1, or left out.
    pub fn is_one_die(&self, pool: NodeId) -> bool {
        self.nodes[self.operands_of(pool)[0]].kind == Kind::Number(1.0)
    }

    /// The quoted faces of a die.
    pub fn named_faces(&self, node: NodeId) -> Option<&[(Span, u32)]> {
        let Kind::Pool(dice) = self.nodes[node].kind else { return None };
        if let Sides::Named(faces) = &self.dice[dice as usize].sides { Some(faces) } else { None }
    }

    /// Whether anything here is quoted.
    pub fn has_text(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node.kind, Kind::Text(_)))
            || self.dice.iter().any(|dice| matches!(dice.sides, Sides::Named(_)))
    }

    /// The labels of a node.
    pub fn labels_of(&self, node: NodeId) -> impl Iterator<Item = Span> {
        let first = self.labels.partition_point(|label| label.node < node);
        self.labels[first..].iter().take_while(move |it| it.node == node).map(|it| it.span)
    }
}
