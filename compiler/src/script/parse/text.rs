//! Source that is text: prints and commands, and values that turn out not to be expressions.

use rollvm::internal::did_you_mean;

use super::{Doubt, Fault, Parsed, Parser};
use crate::script::ast::{Expr, Kind};
use crate::script::lex::{FENCE, QUOTES, Token, is_word_char, literal};
use crate::source::Span;

impl Parser<'_> {
    /// An expression that must reach a certain token. If it is none, all trace of it is undone.
    fn attempt(&mut self, ends: impl Fn(&Self) -> bool) -> Parsed<Option<Expr>> {
        let (at, imports, functions, doubts) =
            (self.at, self.tree.imports.len(), self.tree.functions.len(), self.doubts.len());
        match self.expression() {
            Ok(expr) if ends(self) => return Ok(Some(expr)),
            Err(fault @ Fault::TooNested(_)) => return Err(fault),
            _ => {}
        }
        self.at = at;
        self.tree.imports.truncate(imports);
        self.tree.functions.truncate(functions);
        self.doubts.truncate(doubts);
        Ok(None)
    }

    /// The value of a `var`. A comma in it is text unless names follow, which after a bare word must
    /// lead to a value. So `0, y` is a number and a name, and `Hello, you` is text.
    pub(super) fn initial_value(&mut self) -> Parsed<Expr> {
        let (start, first) = (self.at, self.text(self.span()));
        let is_word = self.peek() == Token::Word && literal(first).is_none();
        let is_followed = |it: &Self| {
            let is_name = |&ahead: &usize| {
                [it.peek_at(ahead), it.peek_at(ahead + 1)] == [Token::Comma, Token::Word]
            };
            let names = (0..).step_by(2).take_while(is_name).count();
            let is_bare = is_word && it.at == start + 1;
            names > 0
                && matches!(
                    (it.peek_at(2 * names), is_bare),
                    (Token::Equal, _) | (Token::End, false)
                )
        };
        let first = self.attempt(|it| it.peek() == Token::End || is_followed(it))?;
        first.map_or_else(|| self.value(Token::End), Ok)
    }

    /// An expression, or else its source as text. It runs to `close`, or in a list to a comma.
    pub(super) fn value(&mut self, close: Token) -> Parsed<Expr> {
        let ends = |token| token == close || token == Token::Comma && close != Token::End;
        if let Some(expr) = self.attempt(|it| ends(it.peek()))? {
            return Ok(expr);
        }
        let start = self.span();
        while !ends(self.peek()) && self.peek() != Token::End {
            self.at += 1 + self.tokens[self.at].reach as usize;
        }
        let span = self.lines.trim(Span { end: self.span().start, ..start });
        // Only its start is looked at, since each enclosing list may look again.
        let text = self.text(span);
        let text = &text[..text.floor_char_boundary(256)];
        if text.starts_with(QUOTES) || looks_like_call(text) || foreign_operator(text).is_some() {
            self.doubts.push(Doubt::ReadAsText(span));
        }
        Ok(spelling(span))
    }

    /// Raw text, in parts, with an expression between each pair of `@`.
    pub(super) fn template(&mut self, span: Span) -> Parsed<Vec<Expr>> {
        let (mut parts, mut unsent) = (Vec::new(), span.start);
        let (mut opening, mut in_block) = (None, false);
        for (offset, mark) in self.text(span).match_indices(['@', '\n', FENCE]) {
            let at = span.start + offset as u32;
            if mark != "@" {
                (opening, in_block) = (None, in_block != (mark != "\n"));
                continue;
            }
            let Some(start) = opening.replace(at) else { continue };
            self.start(Span { start: start + 1, end: at });
            let inside = match in_block
                && !starts_like_value(self.text(Span { start: start + 1, end: at }))
            {
                true => None,
                false => self.attempt(|it| it.peek() == Token::End)?,
            };
            // Marks around nothing, or around bare text, are part of a picture or a sentence.
            if at == start + 1 {
                opening = None;
            } else if let Some(expr) = inside.filter(|expr| !matches!(expr.kind, Kind::Spelling)) {
                parts
                    .extend((unsent < start).then(|| spelling(Span { start: unsent, end: start })));
                let span = Span { start, end: at + 1 };
                parts.push(if in_block {
                    Expr { kind: Kind::InPicture(Box::new(expr)), span }
                } else {
                    expr
                });
                (opening, unsent) = (None, at + 1);
            }
        }
        parts.extend((unsent < span.end).then(|| spelling(Span { start: unsent, ..span })));
        Ok(parts)
    }
}

pub(super) fn spelling(span: Span) -> Expr {
    Expr { kind: Kind::Spelling, span }
}

/// Whether part of a picture could be a value. It must also load nothing and define nothing.
fn starts_like_value(text: &str) -> bool {
    let mut words = text.split(|c| !is_word_char(c));
    text.trim_start_matches(['(', '-']).starts_with(is_word_char)
        && !words.any(|word| {
            ["import", "new", "func", "roll"].iter().any(|it| it.eq_ignore_ascii_case(word))
        })
}

fn looks_like_call(text: &str) -> bool {
    text.split_once('(').is_some_and(|(before, _)| before.ends_with(is_word_char))
}

/// Help for an operator of other languages, if the text has one between two operands.
pub(super) fn foreign_operator(text: &str) -> Option<String> {
    let operators = [("==", "="), ("!=", "!"), ("&&", "&"), ("||", "|")];
    let is_infix = |typed: &str| {
        text.split_once(typed).is_some_and(|(left, right)| {
            left.contains(is_word_char) && right.contains(is_word_char)
        })
    };
    let (typed, meant) = operators.into_iter().find(|(typed, _)| is_infix(typed))?;
    Some(format!("write `{meant}` for `{typed}`"))
}

/// Help for a line that is no statement.
pub(super) fn statement_help(line: &str) -> String {
    const WORDS: &str = "equip equipL equipR activate loadout play enable disable brew \
                         var const func for return import break continue";
    let word = line.split(|c| !is_word_char(c)).next().unwrap_or_default();
    let help = match word {
        "if" => "start a condition with `?`",
        "else" => "write `:` for else, and `:?` for else-if",
        _ => "start it with `>` to print it, or with `//` to make it a comment",
    };
    did_you_mean(word, WORDS.split(' ')).unwrap_or_else(|| help.to_owned())
}
