//! Where the formula in a chat message ends, and the words about it begin.
//!
//! Words that would change the roll are never taken for a comment, since its result would then be
//! wrong without a sign. They stay in the formula, to be refused with help.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex_lite::Regex;
use rollvm::internal::quoted;

use super::ast::Ast;
use super::lex::{self, Letters, Token};
use super::parse::Parser;
use super::settings::Settings;
use super::text::{Placement, Text, fold};
use crate::diagnostic::{Diagnostic, Report};

const ADVANTAGE: &str = r"\b(?:(?:dis)?adv(?:antage)?|dis)\b";

static GOES_ON: LazyLock<Regex> = LazyLock::new(|| {
    let starts = [
        r#"[\d!#-&(-/;-?\[-^{-~]"#,
        r"[a-z]{1,3}\d",
        &format!(r"(?:with\s+)?{ADVANTAGE}"),
        r"(?:keep|drop|take|re-?roll|explode|times|x|and|or|min|max)\s+(?:the\s+)?(?:d?\d|(?:(?:low|high)(?:est|er)?|best|worst|top|ones|sixes|tens)\b)",
        r"(?:best|worst|highest|lowest|top)\s+(?:of\s+)?\d",
        r"(?:plus|minus|(?:divided|multiplied)\s+by)\b|explod(?:e|es|ing)\s*$",
    ];
    pattern(&format!(r"^(?:{})|[+*/-]\s*\d*d\d", starts.join("|")))
});

/// What starts as notation does, but is plainly words: `2nd attack`, or `(stealth)`.
static LOOKS_LIKE_NOTATION: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:\d+(?:st|nd|rd|th)\b|\(([^\d()]{3,})\)\s*$)"));

static MAY_COUNT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"\b\d*d\d+\b|(?:(?:^|\s)[*/-]|\+)\s*\d+\b|\+\s*[a-z]+|{ADVANTAGE}"))
});

fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?i){source}")).expect("the tests build every pattern")
}

/// The formula and its comment, if there is one.
pub(super) fn split_comment(typed: &str) -> Option<(&str, &str)> {
    let Some(fault) = first_fault(typed) else { return split_at_hash(typed) };
    let (formula, words) = typed.split_at_checked(fault.span()?.start)?;
    let folded = fold(words);
    let plain = match LOOKS_LIKE_NOTATION.captures(&folded) {
        Some(found) => {
            found.get(1).map_or(&folded[found[0].len()..], |it| it.as_str()).trim_start()
        }
        None => &folded,
    };
    let first = &plain[..lex::word_length(plain)];
    let is_notation =
        first.len() <= 2 && [first, &format!("d6{first}")].into_iter().any(spells_dice);
    let is_comment = formula.ends_with(char::is_whitespace)
        && (first.is_empty() || !is_notation)
        && !GOES_ON.is_match(plain)
        && first_fault(formula).is_none();
    is_comment.then_some((formula, words))
}

fn spells_dice(word: &str) -> bool {
    lex::word_length(word) > 0 && lex::spells_dice(word)
}

fn first_fault(formula: &str) -> Option<Diagnostic> {
    let text = Text::new(Cow::Borrowed(formula), None, Placement::From(0));
    let (mut ast, mut report) = (Ast::default(), Report::default());
    Parser::new(&text, &mut ast, Letters::default(), &Settings::default(), &mut report).formula();
    report.into_all().find(|found| !found.is_warning())
}

/// Splits a formula that ends with a `#` comment.
fn split_at_hash(typed: &str) -> Option<(&str, &str)> {
    let text = Text::new(Cow::Borrowed(typed), None, Placement::From(0));
    let after =
        |at: u32| Some(lex::token_after(text.plain(), at as usize)).filter(|it| it.0 != Token::End);
    let (token, span) = std::iter::successors(after(0), |(_, span)| after(span.end)).last()?;
    let (formula, words) = typed.split_at(text.file_range(span).start);
    let is_comment = token == Token::LineComment && formula.ends_with(char::is_whitespace);
    Some((formula, words.strip_prefix(['#', '＃']).filter(|_| is_comment)?))
}

/// A warning, if a comment holds something that its writer may have expected to count.
pub(crate) fn doubt_comment(comment: &str) -> Option<Diagnostic> {
    let plain = fold(comment);
    let shown = quoted(MAY_COUNT.find(&plain)?.as_str().trim());
    let message = format!("{shown} is in the comment, so it is no part of the roll");
    Some(
        Diagnostic::warning("comment-not-rolled", message)
            .with_help("put the whole formula before the words"),
    )
}
