//! Finding a sheet's header, under anything that stands above it.

use std::sync::Arc;

use rollvm::internal::quoted;

use crate::diagnostic::Diagnostic;
use crate::files::sheet::{Record, Records, SEPARATORS};
use crate::rules::checked::Checked;
use crate::rules::reserved::folded;
use crate::source::Source;

/// The header and the records after it. The header is the first record to name two of `owner`,
/// `order` and `trigger`, whichever separator that takes.
pub(super) fn open(source: &Arc<Source>) -> Checked<(Record, Records<'_>)> {
    let is_header = |record: &Record| {
        let has = |wanted: &str| record.cells.iter().any(|cell| folded(&cell.text) == wanted);
        ["owner", "order", "trigger"].into_iter().filter(|&name| has(name)).count() >= 2
    };
    let with = |separator| {
        let mut records = Records::new(source, &source.text, separator);
        let header = records.by_ref().map_while(Result::ok).find(is_header)?;
        Some((header, records))
    };
    let found = SEPARATORS.into_iter().filter_map(with).min_by_key(|(header, _)| header.number);
    found.ok_or_else(|| {
        let name = source.name.as_deref().unwrap_or_default();
        let is = if source.is_blank() { "is empty, so it " } else { "" };
        let message =
            format!("{} {is}has no header with the columns `owner` and `trigger`", quoted(name));
        Diagnostic::error("no-header", message)
            .at(source.at(source.line(1)))
            .with_help("name the columns in one row, separated by commas, semicolons or tabs")
    })
}
