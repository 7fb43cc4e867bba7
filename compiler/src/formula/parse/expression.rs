//! Operators and their precedence, by the shunting-yard method, which writes postfix directly.

use rollvm::internal::{Binary, Unary};

use super::Parser;
use crate::formula::ast::{Form, Kind, Label, NodeId};
use crate::formula::lex::{self, Token};
use crate::source::Span;

/// How tightly an operator binds, loosest first.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Level {
    /// A `->` that has no `;` yet.
    Then,
    Else,
    Sequence,
    Write,
    Fold,
    Or,
    And,
    Compare,
    Join,
    Extreme,
    Sum,
    Product,
    Sign,
    Power,
}

/// An operator that waits for its right side.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pending {
    level: Level,
    /// The node that will close it.
    kind: Kind,
    /// The first node and first byte of the whole operation.
    first: NodeId,
    start: Span,
}

impl Parser<'_, '_> {
    /// Parses up to a comma, a closing bracket or the end.
    pub(super) fn expression(&mut self) {
        let outer = std::mem::replace(&mut self.floor, self.pending.len());
        loop {
            self.prefixes();
            self.operand();
            if !self.infix() {
                break;
            }
        }
        self.reduce(Level::Then);
        self.floor = outer;
    }

    fn prefixes(&mut self) {
        loop {
            let (first, start) = (self.ast.nodes.len(), self.span);
            let (level, kind) = match self.token {
                Token::Operator(Binary::Subtract) => (Level::Sign, Kind::Unary(Unary::Negate)),
                Token::Operator(Binary::Add) => (Level::Sign, Kind::Plus),
                Token::Dollar => match self.write() {
                    Some(kind) => (Level::Write, kind),
                    None => continue,
                },
                Token::Label => {
                    if self.label_is_a_value() {
                        return;
                    }
                    self.label();
                    continue;
                }
                _ => return,
            };
            self.pending.push(Pending { level, kind, first, start });
            self.advance();
        }
    }

    /// Takes `$name` up to its operator.
    #[inline(never)]
    fn write(&mut self) -> Option<Kind> {
        const HELP: &str =
            "write `$name := 1`, `$name += 1` or `$name -= 1`; to read it, drop the `$`";
        let dollar = self.span;
        self.advance();
        let mut after = self.span.end as usize;
        after += super::collection_at(self.plain, after).len();
        let (Token::Word, (Token::Write(write), _)) = (self.token, lex::peek(self.plain, after))
        else {
            self.fail(dollar.to(self.span), "`$` starts a side effect", HELP);
            return None;
        };
        let span = Span::new(self.span.start as usize, after);
        if self.loop_of(self.source(span)).is_some() {
            self.fail(span, "a loop's variable can only be read", "write to another name");
        }
        self.resume(after);
        Some(self.name_use(lex::name(self.source(span)), span, Form::Write(write), false))
    }

    fn label(&mut self) {
        if let Some(node) = self.last_operand {
            self.ast.labels.push(Label { node, span: self.span });
        }
        self.advance();
    }

    /// Takes the operator after an operand. Returns false at the end of the expression.
    fn infix(&mut self) -> bool {
        loop {
            let (level, marker, kind) = match self.token {
                Token::Operator(op @ (Binary::And | Binary::Or)) if self.dialect.short_circuits => {
                    let level = if op == Binary::And { Level::And } else { Level::Or };
                    (level, Some(Kind::Shortcut(op)), Kind::EndShortcut(op))
                }
                Token::Operator(op) => {
                    if op == Binary::Remainder {
                        self.inspect_percent();
                    }
                    (level_of(op), None, Kind::Binary(op))
                }
                Token::Caret => (Level::Power, None, Kind::Binary(Binary::Power)),
                Token::Compare(op) => (Level::Compare, None, Kind::Compare(op)),
                Token::Join => (Level::Join, None, Kind::Join { is_last: true }),
                Token::Fold(op) => (Level::Fold, Some(Kind::Fold(op)), Kind::EndFold(op)),
                Token::AndThen => (Level::Sequence, Some(Kind::Discard), Kind::EndSequence),
                Token::Then => (Level::Then, Some(Kind::Then), Kind::EndIf),
                Token::Else => {
                    self.second_arm();
                    return true;
                }
                Token::Label => {
                    self.label();
                    continue;
                }
                Token::Comma | Token::CloseParen | Token::CloseBrace | Token::End => return false,
                Token::Range | Token::Colon if self.loop_depth == Some(self.depth) => return false,
                Token::Word if self.is_at_given() => return false,
                _ => {
                    self.skip_to_operator();
                    continue;
                }
            };
            self.finish_left_side(level);
            let (first, start) = (self.last().first as usize, self.last().span);
            if let Some(marker) = marker {
                self.node(marker, first, start);
            }
            self.pending.push(Pending { level, kind, first, start });
            self.advance();
            return true;
        }
    }

    /// Closes the operators that bind tighter than a new one of this level.
    fn finish_left_side(&mut self, level: Level) {
        match level {
            // Nothing binds tighter, and powers group to the right.
            Level::Power => {}
            Level::Then => {
                self.reduce(Level::Fold);
                if let Some(write) = self.top().filter(|top| top.level == Level::Write) {
                    let (text, span) = (self.text, write.start.to(self.last().span));
                    self.report.error(|| {
                        let message = "a side effect is used as a condition";
                        let help =
                            "put parentheses around the effect, or around the value it is given";
                        text.error("effect-as-condition", span, message).with_help(help)
                    });
                }
                self.reduce(Level::Sequence);
            }
            Level::Compare => {
                self.reduce(Level::Join);
                self.refuse_chain(self.span);
                self.reduce(level);
            }
            Level::Join => {
                self.reduce(Level::Extreme);
                let open = self.pending[self.floor..].last_mut().filter(|it| it.level == level);
                open.into_iter().for_each(|open| open.kind = Kind::Join { is_last: false });
                self.reduce(level);
            }
            _ => self.reduce(level),
        }
    }

    /// Reports a comparison or a count whose left side is the right side of a comparison.
    pub(super) fn refuse_chain(&mut self, operator: Span) {
        let open = &self.pending[self.floor..];
        // Signs and powers can pile up without end, and so many are no chain that anyone wrote.
        let looser = open.iter().rev().take(64).find(|pending| pending.level <= Level::Compare);
        if looser.is_some_and(|pending| pending.level == Level::Compare) {
            let help = "join them with `&&`, as in `r = 1d20, 10 <= r[0] && r[0] <= 15`, or add parentheses";
            // In `a > 1 & b > 1`, the fault is the `&`.
            let is_slip = matches!(self.last().kind, Kind::Join { .. });
            let code = if is_slip { "syntax" } else { "chained-comparison" };
            let (text, said) = (self.text, "comparisons cannot be chained");
            self.report.error(|| text.error(code, operator, said).with_help(help));
        }
    }

    /// Takes a `;`, which belongs to the nearest open `->`.
    fn second_arm(&mut self) {
        self.reduce(Level::Else);
        let (first, start) = (self.last().first as usize, self.last().span);
        if self.top().is_some() {
            self.node(Kind::Else, first, start);
            let open = self.pending.len() - 1;
            self.pending[open].level = Level::Else;
        } else {
            let help = "write `condition -> then ; else`, or separate results with `,`";
            self.fail(self.span, "this `;` has no `->` before it", help);
            self.pending.push(Pending { level: Level::Else, kind: Kind::Invalid(2), first, start });
        }
        self.advance();
    }

    fn top(&self) -> Option<Pending> {
        self.pending[self.floor..].last().copied()
    }

    /// Closes every waiting operator of this level or tighter.
    fn reduce(&mut self, level: Level) {
        while let Some(top) = self.top().filter(|top| top.level >= level) {
            self.pending.pop();
            let span = top.start.to(self.last().span);
            if top.level == Level::Then {
                let nothing = Span { start: span.end, end: span.end };
                self.node(Kind::Else, top.first, span);
                self.atom(Kind::Number(0.0), nothing);
            }
            self.node(top.kind, top.first, span);
            if top.kind == Kind::Binary(Binary::Divide) && self.dialect.division_rounds_down {
                self.node(Kind::Unary(Unary::Floor), top.first, span);
            }
        }
    }
}

fn level_of(op: Binary) -> Level {
    match op {
        Binary::And | Binary::Or => Level::Or,
        Binary::Min | Binary::Max => Level::Extreme,
        Binary::Add | Binary::Subtract => Level::Sum,
        Binary::Multiply | Binary::Divide | Binary::Remainder => Level::Product,
        Binary::Power => Level::Power,
    }
}
