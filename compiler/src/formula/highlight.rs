//! What an editor needs to know of the language: which text is what, and the built-in functions.

use std::borrow::Cow;
use std::ops::Range;

use super::ast::{Ast, Statement};
use super::lex::{self, BuiltIn, FUNCTIONS, Letters, Token, Yielding};
use super::parse::Parser;
use super::platform::{self, Platform};
use super::settings::Settings;
use super::statements;
use super::store::Layers;
use super::text::{Placement, Text};
use crate::diagnostic::Report;
use crate::source::Span;

/// What a run of source is, for an editor to colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Syntax {
    /// Dice with their modifiers.
    Dice,
    /// A number.
    Number,
    /// Quoted text.
    Text,
    /// A label or an instance, in square brackets.
    Label,
    /// A comment.
    Comment,
    /// A built-in function or a word of the language.
    Keyword,
    /// A macro, an input or a parameter.
    Name,
    /// An operator or a bracket.
    Operator,
}

/// Each built-in function, with the names of its parameters.
pub fn functions() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
    let params = |function| -> &[&str] {
        match function {
            BuiltIn::One(_) => &["x"],
            BuiltIn::Two(_) | BuiltIn::TwoOrMore(_) => &["x", "y"],
        }
    };
    let others: [(_, &[_]); 2] = [("sum", &["v in dice: x"]), ("table", &["x", "1..3: row"])];
    let fixed = FUNCTIONS.map(|(name, function)| (name, params(function)));
    fixed.into_iter().chain(Yielding::ALL.map(|(_, name, params)| (name, params))).chain(others)
}

/// The runs of a formula or a `.roll` file, in order. Faults make no difference to the rest.
pub(crate) fn highlight(
    typed: &str,
    is_file: bool,
    settings: &Settings,
) -> Vec<(Range<usize>, Syntax)> {
    if typed.len()
        > if is_file { settings.limits.file_bytes } else { settings.limits.formula_bytes }
    {
        return Vec::new();
    }
    let text = Text::new(Cow::Borrowed(typed), None, Placement::From(0));
    if let Some(platform) = platform::of(settings.dialect) {
        return translated_runs(&text, is_file, platform, settings);
    }
    let (plain, is_dice) = (text.plain(), dice_bytes(&text, is_file, settings));
    let mut runs: Vec<(Range<usize>, Syntax)> = Vec::new();
    let (mut before, mut at) = (Token::End, 0);
    loop {
        let (token, span) = match before == Token::Number && lex::repeats(plain, at) {
            true => (Token::Stray, Span::new(at, at + 1)),
            false => lex::token_after(plain, at),
        };
        let syntax = match token {
            Token::End => return runs,
            Token::LineComment | Token::BlockComment => Syntax::Comment,
            Token::Quoted => Syntax::Text,
            Token::Label => Syntax::Label,
            _ if is_dice[span.start as usize] => Syntax::Dice,
            Token::Number => Syntax::Number,
            Token::Word if is_keyword(plain, span) => Syntax::Keyword,
            Token::Word => Syntax::Name,
            _ => Syntax::Operator,
        };
        match (runs.last_mut(), text.file_range(span)) {
            (Some((run, same)), range) if *same == syntax && run.end == range.start => {
                run.end = range.end
            }
            (_, range) => runs.push((range, syntax)),
        }
        (before, at) = (token, span.end as usize);
    }
}

/// The runs of a platform's formula. In a file, only the names are known: the rest may be any text.
fn translated_runs(
    text: &Text<'_>,
    is_file: bool,
    platform: &'static Platform,
    settings: &Settings,
) -> Vec<(Range<usize>, Syntax)> {
    let (mut ast, mut report, mut kinds) =
        (Ast::default(), Report::default(), vec![None; text.plain().len()]);
    let mut paint = |span: Span, syntax| kinds[span.range()].fill(Some(syntax));
    if is_file {
        statements::each(text, Letters::default(), settings, &mut report, |statement, _, _| {
            if let Statement::Definition(head, _) = statement {
                paint(head.span, Syntax::Name);
            }
        });
    } else {
        let body = platform.translate(text, Layers(&[]), settings, &mut ast, &mut report);
        paint(Span::new(body.results[0].span.end as usize, text.plain().len()), Syntax::Comment);
        ast.dice.iter().filter(|dice| dice.items == 0).for_each(|it| paint(it.span, Syntax::Dice));
        ast.names.iter().for_each(|name| paint(name.span, Syntax::Name));
        ast.labels.iter().for_each(|label| paint(label.span, Syntax::Label));
    }
    let mut at = 0;
    let runs = kinds.chunk_by(Option::eq).filter_map(|run| {
        at += run.len();
        Some((text.file_range(Span::new(at - run.len(), at)), run[0]?))
    });
    runs.collect()
}

/// Whether each byte is notation. Only the parser can tell, since tokens know nothing of dice.
fn dice_bytes(text: &Text<'_>, is_file: bool, settings: &Settings) -> Vec<bool> {
    let (mut ast, mut report) = (Ast::default(), Report::default());
    let mut parser = Parser::new(text, &mut ast, Letters::default(), settings, &mut report);
    if is_file {
        let mut at = 0;
        while let Some((_, next)) = parser.statement(at, true) {
            at = next;
        }
    } else {
        parser.formula();
    }
    let mut is_dice = vec![false; text.plain().len()];
    ast.dice
        .iter()
        .filter(|dice| dice.items == 0)
        .for_each(|it| is_dice[it.span.range()].fill(true));
    ast.names.iter().for_each(|name| is_dice[name.span.range()].fill(false));
    is_dice
}

fn is_keyword(plain: &str, span: Span) -> bool {
    let word = &plain[span.range()];
    let is_function = functions().any(|(name, _)| name.eq_ignore_ascii_case(word));
    matches!(word, "given" | "in" | "import")
        || is_function && plain[span.end as usize..].starts_with('(')
}
