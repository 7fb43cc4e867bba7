//! Diagnostics as JavaScript wants them, with spans in UTF-16 units.

use std::ops::Range;

use rollvm::Error;
use rollvm_compiler::Diagnostic;
use rollvm_compiler::host::Failure;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

/// A failure, as the JSON that is thrown.
pub type Thrown = String;

/// `start` is where a chat message's formula starts, in UTF-16 units.
pub fn diagnostics(found: &[Diagnostic], start: usize) -> Value {
    let one = |found: &Diagnostic| {
        let start = if found.file().is_none() { start } else { 0 };
        let source = found.source_text().unwrap_or_default();
        let span = |span: Range<usize>| [span.start, span.end].map(|at| start + units(source, at));
        let rewrites = found.rewrites().iter();
        let rewrites = rewrites
            .map(|it| json!({ "span": span(it.span.clone()), "text": it.text, "shown": it.shown }));
        let mut all = json!({
            "code": found.code(),
            "message": found.message(),
            "help": found.help(),
            "file": found.file(),
            "line": found.file().and(found.line()),
            "span": found.span().map(span),
            "rewrites": Value::from_iter(rewrites),
        });
        all.as_object_mut().into_iter().for_each(|all| all.retain(|_, value| !value.is_null()));
        all
    };
    found.iter().map(one).collect()
}

/// How many UTF-16 units come before a byte.
pub fn units(text: &str, at: usize) -> usize {
    text[..text.floor_char_boundary(at)].encode_utf16().count()
}

pub fn thrown_at(failure: &Failure, start: usize) -> Thrown {
    let [errors, warnings] =
        [failure.errors(), failure.warnings()].map(|it| diagnostics(it, start));
    json!({ "errors": errors, "warnings": warnings }).to_string()
}

pub fn thrown(failure: impl Into<Failure>) -> Thrown {
    thrown_at(&failure.into(), 0)
}

/// Reads options that a caller gave.
pub fn options<T: DeserializeOwned>(json: &str) -> Result<T, Thrown> {
    serde_json::from_str(json).map_err(|cause| {
        // The position is in our JSON, which the caller never saw.
        let said = cause.to_string();
        bad_option(said.rsplit_once(" at line ").map_or(&*said, |(said, _)| said))
    })
}

pub fn bad_option(said: &str) -> Thrown {
    thrown(Error::new("bad-option", format!("an option is wrong: {said}")))
}
