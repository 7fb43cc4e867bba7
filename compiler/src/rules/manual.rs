//! Holding a Markdown page to the declarations, so that it cannot drift from them.
//!
//! The page may be laid out in any way. It must name every trigger, condition, operation and scope.
//! A capitalised name in backticks must be declared. A heading, or a line with nothing else on it,
//! that has one number beside one of those four words states a total.

use std::collections::BTreeSet;
use std::sync::Arc;

use rollvm::internal::{did_you_mean, quoted};

use super::checked::Checked;
use super::schema::{ALWAYS, RUN, Schema};
use super::sheet::{Row, operation_uses};
use crate::diagnostic::{Diagnostic, Report};
use crate::source::{Location, Source};

struct Page<'p> {
    source: &'p Arc<Source>,
    /// Those outside fenced code.
    lines: Vec<&'p str>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

pub(super) fn check(
    source: &Arc<Source>,
    schema: &Schema<'_>,
    rows: &[Row<'_>],
    report: &mut Report,
) {
    let mut is_fenced = false;
    let outside = |line: &&str| {
        let is_fence = line.trim_start().starts_with("```");
        is_fenced ^= is_fence;
        !is_fenced && !is_fence
    };
    let (_, body) = source.body();
    let page = Page { source, lines: body.split(['\r', '\n']).filter(outside).collect() };
    let named: BTreeSet<&str> = words(&source.text).collect();
    let kinds: [(&str, Vec<&str>); 4] = [
        (schema.triggers.what, schema.triggers.names().collect()),
        (schema.conditions.what, schema.conditions.names().collect()),
        (schema.operations.what, schema.operations.names().collect()),
        (schema.scopes.what, schema.scopes.names().collect()),
    ];
    let mut totals = Vec::new();
    for (what, names) in &kinds {
        // What is built in need not be described, and counts only if it is.
        let is_owed = |name: &&&str| named.contains(**name) || ![ALWAYS, RUN].contains(*name);
        totals.push((*what, names.iter().filter(is_owed).count()));
        let unnamed = names.iter().filter(is_owed).filter(|name| !named.contains(**name));
        report.each(unnamed, |name, _| {
            let message = format!("the page does not name the {what} {}", quoted(name));
            let error =
                Diagnostic::error("undocumented-name", message).with_help("add it to the page");
            Err(error.in_file(source.name.as_deref().unwrap_or_default()))
        });
    }
    let uses = operation_uses(schema, rows);
    let rows_of = |name: &str| Some(uses[schema.operations.place(name)?] as usize);
    report.each(&page.lines, |line, _| page.check_total(line, &totals, rows_of));

    let variables = schema.variables.iter().flat_map(|it| words(&it.field.name));
    let declared: BTreeSet<&str> = (kinds.iter().flat_map(|(_, names)| names.iter().copied()))
        .chain(schema.types.words())
        .chain(variables)
        .chain(
            schema.counters.names().chain(schema.commands.names()).chain(schema.functions.names()),
        )
        .chain(rows.iter().map(|row| row.owner.as_str()))
        .collect();
    let quoted_names = page.lines.iter().flat_map(|line| line.split('`').skip(1).step_by(2));
    report.each(quoted_names, |code, _| {
        let name = code.split('(').next().unwrap_or(code);
        let is_name = name.starts_with(|c: char| c.is_ascii_uppercase()) && words(name).eq([name]);
        if !is_name || declared.contains(name) {
            return Ok(());
        }
        let help = did_you_mean(name, declared.iter().copied());
        let message = format!("the page names {}, which is not declared", quoted(name));
        let error = Diagnostic::error("stale-name", message).at(page.locate(name));
        Err(error.with_help("remove it from the page, or declare it").maybe_help(help))
    });
}

impl Page<'_> {
    /// The place of a slice of the page.
    fn locate(&self, part: &str) -> Location {
        let start = part.as_ptr().addr() - self.source.text.as_ptr().addr();
        self.source.at(start..start + part.len())
    }

    /// Checks a line such as `## Scopes (16)`, `| Scopes | 16 |` or ``| `Custom` rows | 1 |``.
    fn check_total(
        &self,
        line: &str,
        totals: &[(&str, usize)],
        rows_of: impl Fn(&str) -> Option<usize>,
    ) -> Checked<()> {
        // The number of a section, as in `## 2. Scopes`, is no total.
        let title = line.trim_start().strip_prefix('#').map(|it| it.trim_start_matches(['#', ' ']));
        let text = title.map_or(line, |title| match title.split_once(". ") {
            Some((section, rest)) if !section.contains(char::is_alphabetic) => rest,
            _ => title,
        });
        let (numbers, others): (Vec<&str>, Vec<&str>) =
            words(text).partition(|it| it.parse::<usize>().is_ok());
        let total_of = |word: &&str| {
            let word = word.to_ascii_lowercase();
            totals.iter().find(|(what, _)| word.strip_suffix('s').unwrap_or(&word) == *what)
        };
        let (what, total) = match others[..] {
            [name, "row" | "rows"] if let Some(rows) = rows_of(name) => {
                (format!("{} row", quoted(name)), rows)
            }
            _ if others.len() > 1 && title.is_none() => return Ok(()),
            _ => match others.iter().filter_map(total_of).collect::<Vec<_>>()[..] {
                [&(what, total)] => (what.to_owned(), total),
                _ => return Ok(()),
            },
        };
        match numbers[..] {
            [stated] if stated.parse() != Ok(total) => {
                let message = format!("the page counts `{stated}` {what}s, but there are {total}");
                let error = Diagnostic::error("wrong-total", message).at(self.locate(stated));
                Err(error.with_help(format!("write {total}")))
            }
            _ => Ok(()),
        }
    }
}
