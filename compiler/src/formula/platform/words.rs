//! A whole formula, and the words that may follow it.

use rollvm::internal::quoted;

use super::code::Code;
use super::reader::{Read, Reader};
use crate::formula::ast::Kind;
use crate::formula::comment::doubt_comment;
use crate::source::Span;

impl Reader<'_, '_> {
    /// Reads all of the text. Returns its roll, and the offset after which nothing bears on that.
    pub(super) fn formula(&mut self) -> Read<(Code, usize)> {
        let total = self.expression()?.total();
        let result = (self.platform.result)(self, total);
        let end = self.aside.map_or(self.at, |(word, _)| self.at.max(word.end as usize));
        self.comment()?;
        let inline = std::mem::take(&mut self.inline);
        let count = inline.len();
        let rolls = inline.into_iter().map(|roll| roll.node(Kind::Discard));
        let whole = rolls.chain([result]).reduce(Code::and).expect("there is a result");
        Ok(((0..count).fold(whole, |code, _| code.node(Kind::EndSequence)), end))
    }

    /// Whether words between asterisks come next, and not a product.
    pub(super) fn sees_emphasis(&self) -> bool {
        let inside = self.rest().strip_prefix('*').filter(|_| self.platform.has_emphasis);
        inside.map(|it| it.strip_prefix('*').unwrap_or(it)).is_some_and(|inside| {
            inside.starts_with(char::is_alphabetic)
                && !inside
                    .strip_prefix('d')
                    .is_some_and(|it| it.starts_with(|c: char| c.is_ascii_digit() || c == '%'))
                && inside.split_once('*').is_some_and(|(words, _)| !words.ends_with(' '))
        })
    }

    fn comment(&mut self) -> Read<()> {
        let end = self.at;
        self.skip();
        let (start, is_apart) = (self.at, self.at > end || self.text.plain()[..end].ends_with(']'));
        let is_comment = match self.platform.marks_comments {
            true => self.takes("#"),
            false => is_apart && !self.rest().starts_with(['<', '>', '=', '!', ',', ')', '}', ']']),
        };
        if !is_comment && !self.rest().is_empty() {
            return Err(self.expected("an operator").maybe_help(self.misplaced()));
        }
        let (span, mut words) = (Span::new(start, self.text.plain().len()), self.rest().to_owned());
        if let Some((aside, _)) = self.aside.filter(|(word, _)| word.start as usize >= self.at) {
            words.replace_range(aside.start as usize - self.at..aside.end as usize - self.at, "");
        }
        let first = words.split_whitespace().next().filter(|_| !self.platform.marks_comments);
        let is_notation = |word: &&str| {
            word.contains(|c: char| c.is_ascii_digit()) && word.len() <= 5
                || word.contains(['<', '>', '=', '{'])
                || word.starts_with('#') && word.len() > 1 && self.platform.has_markup
                || ["kh", "kl", "dh", "dl"].contains(word)
        };
        let is_added = |&at: &usize| {
            words[..at].trim_end().ends_with(['+', '-', '*', '/'])
                && self.platform.references.at(&words, at).is_some()
        };
        let added = words.match_indices(['@', '?', '%']).map(|(at, _)| at).find(is_added);
        if start == end && first.filter(is_notation).is_some() {
            return Err(self.expected("an operator").with_help("put a label after the modifiers"));
        } else if let Some(word) =
            first.filter(is_notation).or(added.and_then(|at| words[at..].split_whitespace().next()))
        {
            let message =
                format!("{} is in the comment, so it is no part of the roll", quoted(word));
            self.warn(
                "comment-not-rolled",
                span,
                message,
                "a modifier must touch its dice, and a term needs an operator",
            );
        } else {
            self.warnings
                .extend(doubt_comment(&words).map(|doubt| doubt.at(self.text.locate(span))));
        }
        Ok(())
    }

    /// Help for what stands where an operator should.
    fn misplaced(&self) -> Option<&'static str> {
        match self.rest().chars().next()? {
            '<' | '>' | '=' if self.platform.has_markup => {
                Some("a compare point touches what it tests, as in `1d20>15`")
            }
            '<' | '>' | '=' if self.platform.marks_comments => {
                Some("to count dice, write `5d10cs>=8`; to test a total, `{1d20 + 5}cs>=15`")
            }
            c if c.is_alphabetic() && self.platform.marks_comments => {
                Some("a comment starts with `#`")
            }
            _ => None,
        }
    }
}
