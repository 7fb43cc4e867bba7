//! Loops over a pool or a range, as in `sum(v in 3d6: v * v)`.

use super::Parser;
use crate::formula::ast::{Kind, NodeId};
use crate::formula::lex::{self, Gather, Token};
use crate::source::Span;

const HELP: &str = "a loop is written `sum(v in 3d6: v * v)` or `sum(i in 1..n: i)`";

impl Parser<'_, '_> {
    /// The variable, if the bracket at the cursor opens a loop. Two words in a row mean nothing else.
    pub(super) fn loop_variable(&self) -> Option<(Span, Span)> {
        let (first, variable) = lex::peek(self.plain, self.span.end as usize);
        let (second, word) = lex::peek(self.plain, variable.end as usize);
        (first == Token::Word && self.is_word(second, word, "in")).then_some((variable, word))
    }

    /// Parses a loop whose name is `start`, from its bracket.
    #[inline(never)]
    pub(super) fn each(&mut self, gather: Gather, start: Span, (variable, word): (Span, Span)) {
        let (first, open) = (self.ast.nodes.len(), self.span);
        if lex::spells_dice(self.source(variable)) {
            self.fail(variable, "this is dice, so it cannot be a loop's variable", HELP);
        }
        self.enter_bracket();
        self.resume(word.end as usize);
        self.part_of_loop();
        if self.token == Token::Range {
            let low = self.last().span;
            self.advance();
            self.part_of_loop();
            let span = low.to(self.last().span);
            self.node(Kind::Range, first, span);
        }
        self.bound.push((self.source(variable), self.ast.nodes.len()));
        self.node(Kind::Each, first, start);
        if self.token == Token::Colon {
            self.advance();
            self.expression();
        } else {
            self.fail(self.span, "expected `:` and a value for each turn", HELP);
            self.atom(Kind::Invalid(0), self.span);
        }
        self.bound.pop();
        self.depth -= 1;
        if self.token != Token::CloseParen {
            self.unclosed(open, Token::CloseParen);
        }
        self.node(Kind::EndEach(gather), first, start.to(self.span));
        self.advance();
    }

    /// Parses an expression that `..` or `:` may end.
    fn part_of_loop(&mut self) {
        let outer = self.loop_depth.replace(self.depth);
        match self.gave_up {
            true => self.atom(Kind::Invalid(0), self.span),
            false => self.expression(),
        }
        self.loop_depth = outer;
    }

    /// The loop whose variable has this name.
    pub(super) fn loop_of(&self, name: &str) -> Option<NodeId> {
        self.bound
            .iter()
            .rev()
            .find(|(bound, _)| lex::name(bound) == lex::name(name))
            .map(|&(_, each)| each)
    }
}
