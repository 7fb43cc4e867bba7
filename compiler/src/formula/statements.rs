//! Finding the definitions in a text, whichever grammar their formulas have.

use std::collections::BTreeSet;

use super::ast::{Ast, Statement};
use super::lex::Letters;
use super::parse::Parser;
use super::platform;
use super::settings::Settings;
use super::store::{Store, Stored};
use super::text::{Placement, Text};
use crate::diagnostic::Report;

/// Calls `take` with each statement of a file and the offset of its end, until too much is wrong.
pub(super) fn each<'a>(
    text: &'a Text<'a>,
    letters: Letters,
    settings: &Settings,
    report: &mut Report,
    mut take: impl FnMut(Statement<'a>, usize, &mut Report),
) {
    let (mut at, mut gave_up) = (0, false);
    while !gave_up && !report.is_full() {
        let line = platform::of(settings.dialect)
            .and_then(|_| platform::definition_line(text.plain(), at));
        let found = line.or_else(|| {
            let mut ast = Ast::default();
            let mut parser = Parser::new(text, &mut ast, letters, settings, report).skimming();
            let found = parser.statement(at, true);
            gave_up = parser.gave_up();
            found
        });
        let Some((statement, next)) = found else { break };
        take(statement, next, report);
        at = next;
    }
}

impl Store {
    /// Adds or replaces a definition, if the text is one and nothing else.
    pub fn define(
        &mut self,
        typed: &str,
        settings: &Settings,
        report: &mut Report,
    ) -> Option<String> {
        let text = Text::new(typed.into(), None, Placement::From(0));
        let (mut ast, mut found) = (Ast::default(), Report::default());
        let head = if platform::of(settings.dialect).is_some() {
            platform::head(text.plain(), 0)?
        } else {
            let body = Parser::new(&text, &mut ast, self.letters, settings, &mut found).formula();
            let ((head, _), helpers) =
                body.helpers.split_first().filter(|_| body.results.is_empty())?;
            // A later definition that nothing uses was not meant as a helper.
            let used: BTreeSet<&str> = ast.names.iter().map(|used| &*used.name).collect();
            helpers.iter().all(|(helper, _)| used.contains(&*helper.name)).then(|| head.clone())?
        };
        report.absorb_errors(found);
        if report.has_errors() {
            return None;
        }
        self.put(Stored::typed(&head.name, typed, head.span));
        Some(head.name.to_string())
    }
}
