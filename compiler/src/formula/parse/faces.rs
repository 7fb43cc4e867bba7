//! A die's listed faces, and their weights.

use std::sync::Arc;

use rollvm::internal::{Binary, Faces};

use super::Parser;
use crate::formula::ast::{Dice, Kind, Sides};
use crate::formula::lex::Token;
use crate::source::Span;

impl Parser<'_, '_> {
    /// Parses the braces at this offset. Returns their end.
    #[inline(never)]
    pub(super) fn listed_faces(&mut self, dice: &mut Dice, at: usize) -> usize {
        const HELP: &str =
            "list numbers or quoted texts, as in `d{0,0,1,3}` or `d{\"gold\":5,\"gem\"}`";
        let (mut numbers, mut texts) = (Vec::new(), Vec::new());
        let (open, first, mut is_weighed) = (Span::new(at, at + 1), self.ast.nodes.len(), false);
        self.depth += 1;
        self.resume(at + 1);
        let problem = loop {
            let sign = self.token;
            if matches!(sign, Token::Operator(Binary::Add | Binary::Subtract)) {
                self.advance();
            }
            let (token, span) = (self.token, self.span);
            if token != Token::Number && (token, sign) != (Token::Quoted, Token::Quoted) {
                break Some("expected a face");
            }
            self.advance();
            let Some(weight) = self.weight(&mut is_weighed) else {
                break Some("a weight is a whole number, or is in parentheses");
            };
            match token {
                _ if weight == 0 => {}
                Token::Quoted => texts.push((span, weight)),
                _ if sign == Token::Operator(Binary::Subtract) => {
                    numbers.push((-self.number(span), weight))
                }
                _ => numbers.push((self.number(span), weight)),
            }
            match self.token {
                Token::Comma => self.advance(),
                Token::CloseBrace => break None,
                _ => break Some("expected `,` or `}` after a face"),
            }
        };
        if let Some(problem) = problem {
            self.fail(self.span, problem, HELP);
            while !matches!(self.token, Token::CloseBrace | Token::End) {
                self.advance();
            }
        }
        self.depth -= 1;
        match is_weighed {
            true => dice.weights = numbers.len() + texts.len(),
            false => self.ast.nodes.truncate(first),
        }
        let weights = numbers.iter().map(|&(_, it)| it).chain(texts.iter().map(|&(_, it)| it));
        let total = weights.fold(0, u64::saturating_add);
        let whole = open.to(self.span);
        if total > u64::from(u32::MAX) {
            let message =
                format!("the weights add up to more than the limit of {} sides", u32::MAX);
            self.report.error(|| self.text.error("too-many-sides", whole, message));
        } else if problem.is_none() && numbers.is_empty() == texts.is_empty() {
            self.fail(whole, "a die needs faces that are all numbers or all text", HELP);
        }
        let numbers: Vec<_> = numbers.iter().map(|&(face, weight)| (face, weight as u32)).collect();
        dice.sides = match Faces::new(&numbers, false) {
            Some(faces) => Sides::Listed(Arc::new(faces)),
            None => {
                Sides::Named(texts.iter().map(|&(span, weight)| (span, weight as u32)).collect())
            }
        };
        self.span.end as usize
    }

    /// Takes a face's `:weight`, which is 1 if there is none, and leaves an expression for it unless it
    /// is 0. One in parentheses is not known yet, and counts as 1 here.
    fn weight(&mut self, is_weighed: &mut bool) -> Option<u64> {
        let mut weight = 1.0;
        if self.token == Token::Colon {
            self.advance();
            if self.token == Token::OpenParen {
                let end = self.amount();
                self.resume(end);
                *is_weighed = true;
                return Some(1);
            }
            let written = (self.token == Token::Number).then(|| self.number(self.span));
            weight = written.filter(|weight| weight.fract() == 0.0)?;
            self.advance();
        }
        if weight > 0.0 {
            self.atom(Kind::Number(weight), self.span);
        }
        Some(weight as u64)
    }
}
