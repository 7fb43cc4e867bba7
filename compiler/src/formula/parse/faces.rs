//! A die's listed faces, and their weights.

use std::sync::Arc;

use rollvm::internal::{Binary, Faces};

use super::Parser;
use crate::formula::ast::{Dice, Kind, Sides};
use crate::formula::lex::Token;
use crate::source::Span;

/// How many faces ranges may list in all, since a few bytes could otherwise ask for any number.
const MOST_RANGED: usize = 100_000;

impl Parser<'_, '_> {
    /// Parses the braces at this offset. Returns their end.
    #[inline(never)]
    pub(super) fn listed_faces(&mut self, dice: &mut Dice, at: usize) -> usize {
        const HELP: &str =
            "list numbers or quoted texts, as in `d{0,0,1,3}` or `d{\"gold\":5,\"gem\"}`";
        let (mut numbers, mut texts, mut total) = (Vec::new(), Vec::new(), 0u64);
        let (open, first, mut is_weighed) = (Span::new(at, at + 1), self.ast.nodes.len(), false);
        self.depth += 1;
        self.resume(at + 1);
        let problem = loop {
            let span = self.span;
            let faces = match self.token {
                Token::Quoted => {
                    self.advance();
                    None
                }
                _ => match self.numbered_faces() {
                    Ok(faces) => Some(faces),
                    Err(problem) => break Some(problem),
                },
            };
            let (low, count) = faces.unwrap_or((0.0, 1));
            let listed = if self.is_skimming { count.min(2) } else { count };
            let Some(weight) = self.weight(listed, &mut is_weighed) else {
                break Some("a weight is a whole number, or for one face may be in parentheses");
            };
            total = total.saturating_add(weight.saturating_mul(count as u64));
            match faces {
                _ if weight == 0 => {}
                None => texts.push((span, weight)),
                Some(_) => numbers.extend((0..listed).map(|step| (low + step as f64, weight))),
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

    /// Takes a number or a range. Returns its first face, and how many it has.
    fn numbered_faces(&mut self) -> Result<(f64, usize), &'static str> {
        let (start, low) = (self.span, self.signed_number().ok_or("expected a face")?);
        if self.token != Token::Range {
            return Ok((low, 1));
        }
        self.advance();
        let high = self.signed_number().ok_or("expected a face")?;
        if low > high || low.fract() != 0.0 || high.fract() != 0.0 {
            return Err("a range of faces goes up, from one whole number to another");
        }
        let count = (high - low + 1.0).min(MOST_RANGED as f64 + 1.0) as usize;
        self.ast.ranged_faces += count;
        if self.ast.ranged_faces <= MOST_RANGED {
            return Ok((low, count));
        }
        let message = format!("ranges list more than the limit of {MOST_RANGED} faces");
        let error = self.text.error("program-too-large", start, message);
        self.give_up(error.with_help("use a numbered die, such as `d1000000`"));
        Err("the range is too long")
    }

    pub(super) fn signed_number(&mut self) -> Option<f64> {
        let sign = self.token;
        if matches!(sign, Token::Operator(Binary::Add | Binary::Subtract)) {
            self.advance();
        }
        if self.token != Token::Number {
            return None;
        }
        let number = self.number(self.span);
        self.advance();
        Some(if sign == Token::Operator(Binary::Subtract) { 0.0 - number } else { number })
    }

    /// Takes the `:weight` of so many faces, which is 1 if there is none, and leaves an expression for
    /// each unless it is 0. One in parentheses is not known yet, and counts as 1 here.
    fn weight(&mut self, faces: usize, is_weighed: &mut bool) -> Option<u64> {
        let mut weight = 1.0;
        if self.token == Token::Colon {
            self.advance();
            if self.token == Token::OpenParen && faces == 1 {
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
            (0..faces).for_each(|_| self.atom(Kind::Number(weight), self.span));
        }
        Some(weight as u64)
    }
}
