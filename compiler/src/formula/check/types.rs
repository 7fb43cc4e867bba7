//! Where numbers are needed, and where text may stand.

use rollvm::internal::Compare;

use super::{Checker, Type};
use crate::formula::ast::{Kind, NodeId};
use crate::source::Span;

impl Checker<'_, '_> {
    /// The type of an operation that always evaluates these operands, and takes them as numbers.
    pub(super) fn strict(&mut self, operands: &[NodeId], ty: Type) -> Type {
        operands.iter().for_each(|&operand| self.expect_number(operand));
        self.unless_hanging(operands, ty)
    }

    pub(super) fn unless_hanging(&self, operands: &[NodeId], ty: Type) -> Type {
        let hangs = operands.iter().any(|&operand| self.out.nodes[operand].ty == Type::Never);
        if hangs { Type::Never } else { ty }
    }

    /// The type of one of two numbers or booleans.
    pub(super) fn either(&self, a: NodeId, b: NodeId) -> Type {
        let both_bool = [a, b].iter().all(|&node| self.out.nodes[node].ty <= Type::Bool);
        if both_bool { Type::Bool } else { Type::Number }
    }

    pub(super) fn expect_value(&mut self, node: NodeId) {
        if self.out.nodes[node].ty == Type::Symbols {
            let help = "count one of their symbols, as in `count(dice, \"hit\")`";
            self.mismatch(self.span(node), "dice with text faces have no total", help);
        }
    }

    pub(super) fn expect_number(&mut self, node: NodeId) {
        self.expect_value(node);
        if self.out.nodes[node].ty == Type::Text {
            let span = self.span(node);
            self.fail(|text| {
                let message = format!("{} is text, but a number is needed", text.quote(span));
                let help = "text can be a result or a branch, joined with `&`, or compared with `==` and `<>`";
                text.error("type-mismatch", span, message).with_help(help)
            });
        }
    }

    pub(super) fn mixes_text(&self, a: NodeId, b: NodeId) -> bool {
        let types = [a, b].map(|node| self.out.nodes[node].ty);
        types.iter().any(|ty| ty.is_text()) && types.iter().any(|ty| ty.is_number())
    }

    pub(super) fn mismatch(&mut self, span: Span, message: &str, help: &str) {
        self.fail(|text| text.error("type-mismatch", span, message).with_help(help));
    }

    pub(super) fn comparison(&mut self, node: NodeId, op: Compare, operands: &[NodeId]) -> Type {
        if !matches!(op, Compare::Equal | Compare::NotEqual) {
            return self.strict(operands, Type::Bool);
        }
        for (side, other) in [(operands[0], operands[1]), (operands[1], operands[0])] {
            self.expect_value(side);
            self.match_text(side, other);
        }
        if self.mixes_text(operands[0], operands[1]) {
            self.mismatch(
                self.span(node),
                "this compares text with a number",
                "text equals only text",
            );
        }
        self.unless_hanging(operands, Type::Bool)
    }

    pub(super) fn arms(&mut self, first: NodeId, second: NodeId) -> Type {
        let (a, b) = (self.out.nodes[first].ty, self.out.nodes[second].ty);
        let has_no_dice =
            a == Type::Symbols && self.is_zero(second) || b == Type::Symbols && self.is_zero(first);
        if self.mixes_text(first, second) && !has_no_dice {
            let (message, help) = match self.span(second).range().is_empty() {
                true => ("a branch that is text needs an else", "add one, such as `; \"miss\"`"),
                false => {
                    ("one branch is text and the other a number", "make both text, or both numbers")
                }
            };
            self.mismatch(self.span(first).to(self.span(second)), message, help);
        }
        a.or(b)
    }

    pub(super) fn join(&mut self, node: NodeId, is_last: bool, operands: &[NodeId]) -> Type {
        operands.iter().for_each(|&operand| self.expect_value(operand));
        let ast = &self.program.ast;
        let goes_on = |link: &NodeId| ast.nodes[*link].kind == Kind::Join { is_last: false };
        let links = std::iter::successors(Some(node), |&link| {
            Some(ast.operands_of(link)[0]).filter(goes_on)
        });
        let mut parts = links.flat_map(|link| ast.operands_of(link)).filter(|part| !goes_on(part));
        // Many rollers write "and" this way.
        if is_last && parts.all(|part| self.out.nodes[part].ty.is_number()) {
            let (span, message) = (self.span(node), "`&` joins text, and there is none here");
            let help = "for \"and\", write `&&`; to join numbers, start with `\"\" &`";
            self.fail(|text| text.error("syntax", span, message).with_help(help));
            return Type::Invalid;
        }
        self.unless_hanging(operands, Type::Text)
    }
}
