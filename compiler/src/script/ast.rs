//! The syntax of one file. A name is its span.
//!
//! Chains of operators, suffixes and else-ifs are lists, so the tree is only as deep as the source
//! is nested, and walking or dropping it cannot overflow the stack.

use rollvm::script::internal::Native;

use crate::source::Span;

#[derive(Default)]
pub(super) struct Tree {
    /// The file's top level, and then each function wherever it is written.
    pub functions: Vec<Function>,
    /// The path after each `import` and `new`.
    pub imports: Vec<Span>,
    /// Every member that is assigned to.
    pub members: Vec<Span>,
}

#[derive(Default)]
pub(super) struct Function {
    pub name: Option<Span>,
    pub span: Span,
    pub params: Vec<Span>,
    pub body: Vec<Statement>,
    /// The names that it declares or assigns to, other than loop variables.
    pub variables: Vec<(Span, Origin)>,
}

/// How a variable comes to be. Where there are several ways, the last listed counts.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Origin {
    Assigned,
    Var,
    Const,
}

pub(super) enum Statement {
    If {
        arms: Vec<(Expr, Vec<Statement>)>,
        otherwise: Option<Vec<Statement>>,
    },
    /// Each name, with any value.
    Var(Vec<(Span, Option<Expr>)>),
    /// `op` is the operator of `+=` or `++`.
    Assign {
        target: Expr,
        op: Option<Native>,
        value: Expr,
    },
    For {
        name: Span,
        over: Box<Over>,
        body: Vec<Statement>,
    },
    Break(Span),
    Continue(Span),
    Return(Span, Option<Expr>),
    /// A call or an import.
    Do(Expr),
    Print(Span, Vec<Expr>),
    Command(Span, &'static str, Vec<Expr>),
}

pub(super) enum Over {
    Range(Expr, Expr),
    Array(Expr),
}

pub(super) struct Expr {
    pub kind: Kind,
    pub span: Span,
}

pub(super) enum Kind {
    Int(i32),
    Float(f32),
    Text(Box<str>),
    /// Text that is its own source.
    Spelling,
    Name,
    /// A pair of `@` in an ASCII block, around what may be a value or just part of the picture.
    InPicture(Box<Expr>),
    Array(Vec<Expr>),
    /// An anonymous function, as an index into the tree's.
    Function(usize),
    /// `import` or `new`, with the path.
    Load(Native, Span),
    /// Prefix operators, outermost first.
    Prefixed(Box<[Native]>, Box<Expr>),
    Suffixed(Box<Expr>, Box<[Suffix]>),
    /// Operators of one level, applied from the left.
    Chain(Box<Expr>, Box<[(Native, Expr)]>),
    All(Vec<Expr>),
    Any(Vec<Expr>),
}

pub(super) enum Suffix {
    Member(Span),
    Index(Expr),
    /// The arguments, and the span of their brackets.
    Call(Vec<Expr>, Span),
}

impl Suffix {
    pub fn span(&self) -> Span {
        match self {
            Self::Member(span) | Self::Call(_, span) | Self::Index(Expr { span, .. }) => *span,
        }
    }
}
