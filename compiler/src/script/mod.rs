//! The front end for player scripts: clean the lines, parse, follow imports, and generate code.

mod ast;
mod codegen;
mod lex;
mod lines;
mod load;
mod parse;

use rollvm::internal::MAX_BYTES;
use rollvm::script::{Script, internal};

use crate::diagnostic::Report;
use crate::files::Files;
use crate::formula::Environment;

pub(crate) fn compile(
    path: &str,
    root: &str,
    files: Files<'_>,
    environment: &Environment,
    report: &mut Report,
) -> Option<Script> {
    let files = load::load(path, root, files, &environment.settings.limits, report)?;
    let unit = codegen::generate(&files, environment, report)?;
    let script = internal::script(unit).map_err(|error| report.push(error.into())).ok()?;
    // What compiles must be able to load again from its file.
    if script.to_bytes().len() > MAX_BYTES {
        report.push(load::too_large(path));
    }
    Some(script)
}
