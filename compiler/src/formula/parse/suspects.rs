//! Warnings for text that parses, but that was probably typed with something else in mind.
//!
//! One with no help here gets it from the table of habits.

use rollvm::internal::{Binary, Compare, Modifier, Point, Target, quoted};

use super::Parser;
use crate::formula::ast::{Dice, Kind};
use crate::formula::lex::{self, Token};
use crate::source::Span;

impl<'a> Parser<'a, '_> {
    fn suspect(&mut self, code: &'static str, span: Span, message: &str) {
        self.report.warn(|| self.text.warning(code, span, message.to_owned()));
    }

    /// Whether the label at the cursor stands where a value should, and so cannot be passed over.
    pub(super) fn label_is_a_value(&mut self) -> bool {
        let (label, (next, span)) = (self.span, lex::peek(self.plain, self.span.end as usize));
        let inside = &self.plain[label.start as usize + 1..label.end as usize - 1];
        let touches = span.start == label.end;
        let could_be_meant = match next {
            // A sign that leans on what follows may be that value's own.
            Token::Operator(Binary::Add | Binary::Subtract) => {
                !touches && !self.plain[span.end as usize..].starts_with(char::is_whitespace)
            }
            Token::Word if touches && lex::spells_dice(&self.plain[span.start as usize..]) => true,
            _ => return !next.starts_value(),
        };
        let is_value = !could_be_meant || is_arithmetic(inside, false);
        if !is_value {
            self.suspect("label-as-number", label, "this is a label, so it adds nothing");
        }
        is_value
    }

    /// Looks for a label that touches dice in the place of their sides or of a modifier's number.
    pub(super) fn inspect_label(&mut self, dice: &Dice) {
        let (Token::Label, label) = lex::token_at(self.plain, dice.span.end as usize) else {
            return;
        };
        let (written, inside) =
            (self.source(dice.span), self.source(label).trim_matches(['[', ']']));
        let number = inside.trim_start_matches(['<', '>', '=', ' ']);
        let is_number = number.starts_with(|c: char| c.is_ascii_digit())
            && number.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b',' | b' '));
        let lacks_number = written.ends_with(|c: char| c.is_ascii_alphabetic() || c == '!');
        let message = match dice.modifiers.is_empty() {
            true if written.ends_with(['d', 'D']) => "this is a label, so the dice have 20 sides",
            false if lacks_number && is_number => {
                "this is a label, so the modifier does not see it"
            }
            _ if is_number && inside.contains(['<', '>']) => {
                "this is a label, so it counts nothing"
            }
            _ => return,
        };
        self.suspect("label-as-number", label, message);
    }

    /// Looks at the `%` at the cursor for a percentage, which would take what follows as a divisor.
    pub(super) fn inspect_percent(&mut self) {
        let (last, sign) = (*self.last(), lex::peek(self.plain, self.span.end as usize).0);
        if matches!(last.kind, Kind::Number(_))
            && last.span.end == self.span.start
            && matches!(sign, Token::Operator(Binary::Add | Binary::Subtract))
        {
            let message = "this takes the remainder after dividing by what follows";
            self.suspect("percent-as-remainder", last.span.to(self.span), message);
        }
    }

    /// Looks for a comment that was meant as an operator.
    pub(super) fn inspect_comment(&mut self, span: Span) {
        let (text, comment) = (self.text, self.source(span));
        if lex::starts_line(self.plain, span.start as usize) || comment.starts_with("/*") {
            return;
        }
        let body = comment.trim_start_matches(['#', '/']);
        let is_hash = comment.starts_with('#');
        if is_hash && (dice_length(body).is_some() || body.starts_with(['(', '{'])) {
            let help = "to repeat a roll, start the clause with a plain number, as in `3#1d6`; to add \
                        repeats up, write `n #+ 1d6`; for a comment, put a space after the `#`";
            return self.fail(span, "this `#` would turn a roll into a comment", help);
        }
        let leans = !body.starts_with(char::is_whitespace);
        let (body, (first, number)) = (body.trim(), lex::token_at(body.trim(), 0));
        let is_number = first == Token::Number && number.end as usize == body.len();
        // A note such as `// 1-20` gives a range.
        let is_range = !leans && body.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'-'));
        let is_divisor = !is_hash && !is_range && is_arithmetic(body, leans);
        if !is_number && !is_divisor {
            return;
        }
        let last = self.ast.nodes.last().filter(|node| node.span.end == self.last_end);
        let whole = last.map(|node| node.span.to(span));
        let before = last.map_or_else(|| self.word_before(), |node| self.source(node.span));
        self.report.warn(|| {
            let help = match is_hash {
                true => "to repeat a roll, put the count first, as in `2#1d6`".into(),
                false => {
                    let (divisor, rest) = body.split_at(value_length(body, true).unwrap_or(0));
                    let new = format!("floor({before} / {divisor}){rest}");
                    match whole {
                        Some(whole) => text.offer("to divide and round down", whole, &new),
                        None => format!("to divide and round down, write {}", quoted(&new)).into(),
                    }
                }
            };
            let message = format!("{} is a comment, so it has no effect", text.quote(span));
            text.warning("number-comment", span, message).with_help(help)
        });
    }

    /// The last token, when it has no node yet.
    fn word_before(&self) -> &'a str {
        let before = &self.plain[..self.last_end as usize];
        let word = before.rsplit(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').next();
        word.filter(|word| !word.is_empty()).unwrap_or("x")
    }

    /// Looks at the comma at the cursor for one inside a number, or between a modifier's faces.
    /// `is_result` says whether the clause before it is a result of the formula.
    pub(super) fn inspect_comma(&mut self, is_result: bool) {
        let (before, comma) = (&self.plain[..self.span.start as usize], self.span);
        let whole_part = before.bytes().rev().take(4).take_while(u8::is_ascii_digit).count();
        let (token, digits) = lex::token_at(self.plain, comma.end as usize);
        if whole_part == 0
            || token != Token::Number
            || lex::repeats(self.plain, digits.end as usize)
        {
            return;
        }
        let (number, after) = (self.source(digits), &self.plain[digits.end as usize..]);
        let (next, next_span) = lex::peek(self.plain, digits.end as usize);
        let is_alone = matches!(next, Token::Comma | Token::End)
            || self.in_file && lex::starts_line(self.plain, next_span.start as usize);
        let is_group = number.len() == 3 && !number.contains('.') && whole_part <= 3;
        let last = self.last().kind;
        let is_odd = match last {
            // Within brackets, only a leading zero tells thousands from two values.
            _ if self.depth > 0 => is_group && number.starts_with('0'),
            _ if is_alone || is_group && (is_result || number.starts_with('0')) => true,
            _ if after.starts_with(['d', 'D']) => false,
            Kind::Pool(dice) => {
                self.ast.dice[dice as usize].modifiers.last().is_some_and(names_a_face)
            }
            Kind::Number(_) => is_result && next == Token::Operator(Binary::Multiply),
            Kind::Binary(Binary::Multiply | Binary::Divide) => {
                is_result
                    && matches!(self.ast.nodes[self.ast.nodes.len() - 2].kind, Kind::Number(_))
            }
            _ => false,
        };
        // The first comma of `1,000,000` speaks for the rest.
        let carries_on = self.odd_comma_end == comma.start;
        if is_odd || carries_on {
            self.odd_comma_end = digits.end;
        }
        if is_odd && !carries_on {
            let message =
                format!("this comma makes {} a value of its own", self.text.quote(digits));
            self.suspect("decimal-comma", comma.to(digits), &message);
        }
    }

    /// Looks for an operator that touches its dice but not its number.
    pub(super) fn inspect_spaced_count(&mut self, dice: Span, operator: Span) {
        let (token, number) = lex::token_after(self.plain, operator.end as usize);
        if token != Token::Number || self.source(operator) == "=" {
            return;
        }
        let (text, whole) = (self.text, dice.to(number));
        self.report.warn(|| {
            let [dice, op, n] = [dice, operator, number].map(|span| text.typed(span));
            let offer = |purpose, new: String| text.offer(purpose, whole, &new);
            let count = offer("to count dice", format!("{dice}{op}{n}"));
            text.warning("spaced-count", operator, "the space makes this compare the total".into())
                .with_help(count.or(offer("to compare", format!("{dice} {op} {n}"))))
        });
    }
}

fn names_a_face(modifier: &Modifier) -> bool {
    let is_one =
        matches!(modifier.traits().target, Target::Point(Point { compare: Compare::Equal, .. }));
    is_one && !modifier.counts()
}

/// The length of the dice that the text starts with, if it does.
fn dice_length(text: &str) -> Option<usize> {
    let dice = text.trim_start_matches(|c: char| c.is_ascii_digit());
    let word = lex::word_length(dice);
    let is_bare = dice.len() < text.len() && word == 1 && dice.starts_with(['d', 'D']);
    let signs = dice[word..].bytes().take_while(|byte| matches!(byte, b'!' | b'%')).count();
    (is_bare || lex::spells_dice(dice)).then_some(text.len() - dice.len() + word + signs)
}

/// The length of the dice, number, bracket or perhaps name that the text starts with.
fn value_length(text: &str, takes_names: bool) -> Option<usize> {
    dice_length(text).or_else(|| match lex::token_at(text, 0) {
        (Token::Number, span) => Some(span.end as usize),
        (Token::Word, span) if takes_names => Some(span.end as usize),
        (Token::OpenParen, _) => {
            let end = text.find(')')?;
            let inside = &text[1..end];
            (!inside.contains('(') && is_arithmetic(inside, true)).then_some(end + 1)
        }
        _ => None,
    })
}

/// Whether the text is values with operators between, as no note in words is. One must be no name.
fn is_arithmetic(text: &str, takes_names: bool) -> bool {
    let (mut rest, mut has_number) = (text.trim_start().trim_start_matches(['-', '+']), false);
    while let Some(length) = value_length(rest, takes_names) {
        has_number |= lex::word_length(rest) == 0 || lex::spells_dice(rest);
        match lex::token_after(rest, length) {
            (Token::End, _) => return has_number,
            (Token::Operator(_), operator) => rest = rest[operator.end as usize..].trim_start(),
            _ => break,
        }
    }
    false
}
