//! Formulas that were written for another platform. They become the same postfix as our own.
//!
//! [`paste`] fills in the references that hold notation, [`reader`] parses what the grammars share, and
//! each platform's file has all that is particular to it. There are no macros here: a definition is a
//! number, which is the default of an input, or else text to paste.

mod avrae;
mod code;
mod definitions;
mod foundry;
mod paste;
mod reader;
mod references;
mod roll20;
mod terms;
mod words;
mod worth;

use smallvec::SmallVec;

use self::code::Code;
pub(super) use self::definitions::{definition_line, head};
pub(super) use self::reader::Platform;
use self::reader::Reader;
use super::ast::{Ast, Body, Clause, Kind};
use super::settings::Settings;
use super::store::Layers;
use super::text::{Placement, Text};
use crate::diagnostic::{Diagnostic, Report};
use crate::dialect::Dialect;
use crate::source::Span;

/// The platform whose grammar a dialect has, unless it has ours.
pub(super) fn of(dialect: Dialect) -> Option<&'static Platform> {
    match dialect {
        Dialect::Standard | Dialect::RollAD6 => None,
        Dialect::Avrae => Some(&avrae::AVRAE),
        Dialect::Foundry => Some(&foundry::FOUNDRY),
        Dialect::Roll20 => Some(&roll20::ROLL20),
    }
}

/// What there is to compile in place of a formula, if it names a definition or has notation to paste.
pub(super) fn pasted(
    text: &Text<'_>,
    store: Layers<'_>,
    settings: &Settings,
) -> Result<Option<Text<'static>>, Diagnostic> {
    of(settings.dialect)
        .map_or(Ok(None), |platform| paste::paste(text, platform.references, store, settings))
}

impl Platform {
    /// Parses a whole text, whose notation has been pasted in.
    pub(super) fn translate<'a>(
        &'static self,
        text: &'a Text<'a>,
        store: Layers<'_>,
        settings: &Settings,
        ast: &mut Ast<'a>,
        report: &mut Report,
    ) -> Body<'a> {
        let mut reader = Reader::new(self, text, store, settings);
        let whole = Span::new(0, text.plain().len());
        let (code, end) = reader.formula().unwrap_or_else(|error| {
            report.push(error);
            (Code::leaf(Kind::Invalid(0), whole), whole.end as usize)
        });
        reader.warnings.into_iter().for_each(|warning| report.push(warning));
        let first_name = ast.names.len() as u32;
        ast.names.extend(reader.inputs.uses);
        let mut clause =
            |code: Code, span| Clause { nodes: code.write(ast, first_name), repeat: 1, span };
        let results = SmallVec::from_buf([clause(code, Span::new(0, end))]);
        let helpers = reader.inputs.defaults.into_iter().map(|(head, number)| {
            let span = head.span;
            (head, clause(Code::number(number, span), span))
        });
        Body { results, helpers: helpers.collect() }
    }

    /// A formula and the words after it, if it has any that change nothing.
    pub(super) fn split_comment<'t>(&'static self, typed: &'t str) -> Option<(&'t str, &'t str)> {
        let (text, settings) =
            (Text::new(typed.into(), None, Placement::From(0)), Settings::default());
        let mut reader = Reader::new(self, &text, Layers(&[]), &settings);
        let (_, end) = reader.formula().ok().filter(|_| reader.warnings.is_empty())?;
        let (formula, words) = typed.split_at(text.file_range(Span::new(end, end)).start);
        Some((formula, words.trim_start().trim_start_matches(['#', '＃'])))
    }
}

/// Adds to the help of a formula's error, if the formula is valid for some platform.
#[cold]
pub(crate) fn suggest(error: &mut Diagnostic, formula: &str, settings: &Settings) {
    let is_ours =
        of(settings.dialect).is_none() && error.file().is_none() && settings.allows(formula);
    let is_misread = matches!(
        error.code(),
        "syntax"
            | "missing-input"
            | "undeclared-name"
            | "unknown-function"
            | "wrong-arguments"
            | "bad-group"
            | "chained-comparison"
    );
    let Some(fault) = error.span().filter(|_| is_ours && is_misread) else { return };
    let text = Text::new(formula.into(), None, Placement::From(0));
    let is_valid = |dialect: &&Dialect| {
        let Some(platform) = of(**dialect) else { return false };
        let mut reader = Reader::new(platform, &text, Layers(&[]), settings);
        // Almost anything is valid if the faulty part is taken for a comment.
        let covers = |(_, end)| fault.start < text.file_range(Span::new(0, end)).end;
        reader.formula().is_ok_and(covers) && reader.warnings.is_empty()
    };
    let names =
        Vec::from_iter(Dialect::ALL.iter().filter(is_valid).map(|it| format!("`{}`", it.name())));
    if !names.is_empty() {
        let valid = format!("as it stands, it is valid in the dialect {}", names.join(" or "));
        error.set_help(error.help().map_or(valid.clone(), |help| format!("{help}; {valid}")));
    }
}
