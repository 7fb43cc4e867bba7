//! The front end for world rules and effect sheets.
//!
//! `document` reads the TOML, `types` and `schema` its declarations, and `sheet` the rows that use
//! them. `generate` then checks and emits the actions. `manual` holds a page to the declarations.

mod checked;
mod document;
mod generate;
mod manual;
mod names;
mod reserved;
mod schema;
mod sheet;
mod template;
mod types;

use rollvm::rules::{RuleSet, internal};

use self::document::Node;
use self::schema::Schema;
use crate::diagnostic::{Diagnostic, Report};
use crate::files::Files;
use crate::formula::Environment;

pub(crate) fn compile(
    environment: &Environment,
    path: &str,
    docs: Option<&str>,
    files: &mut Files<'_>,
    report: &mut Report,
) -> Option<RuleSet> {
    let source = files.open(path, None, report)?;
    let (text, limits) = (document::plain(&source), &environment.settings.limits);
    let document = report.keep(document::parse(&text, &source, limits))?;
    let schema = Schema::read(Node::root(&document, &source), limits, report);
    // Whatever uses a faulty declaration would only repeat its fault in other words.
    if report.has_errors() {
        return None;
    }
    let rows = sheet::read_all(path, &schema, files, report);
    let unit = generate::generate(&schema, &rows, environment, report)?;
    if let Some(page) = docs.and_then(|docs| files.open(docs, None, report)) {
        manual::check(&page, &schema, &rows, report);
    }
    report.keep(internal::rule_set(unit).map_err(Diagnostic::from))
}
