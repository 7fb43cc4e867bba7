//! Help for a defined name of several words that is typed bare within a formula.

use std::borrow::Cow;

use rollvm::internal::quoted;

use crate::diagnostic::{Diagnostic, Help, Rewrite};
use crate::formula::store::Layers;
use crate::formula::text::fold;

/// How many words on each side of a fault may belong to the name.
const MOST_WORDS: usize = 8;

/// Offers backticks for the longest such name that a fault lies in.
pub(in crate::formula) fn offer_backticks(error: &mut Diagnostic, typed: &str, store: Layers<'_>) {
    let is_ours = error.code() == "syntax" && error.file().is_none();
    let halves = error.span().filter(|_| is_ours).and_then(|it| typed.split_at_checked(it.start));
    let Some((before, after)) = halves else { return };
    let is_gap = |c: char| !c.is_alphanumeric();
    let starts = before.rmatch_indices(is_gap).map(|(at, gap)| at + gap.len()).chain([0]);
    let ends = || {
        let gaps = after.match_indices(is_gap).map(|(at, _)| before.len() + at);
        gaps.chain([typed.len()]).take(2 * MOST_WORDS)
    };
    let runs = starts.take(2 * MOST_WORDS).flat_map(|start| ends().map(move |end| start..end));
    let is_name = |name: Cow<'_, str>| name.contains(' ') && store.find(&name).is_some();
    let names = runs.filter(|run| is_name(fold(&typed[run.clone()])));
    let Some(span) = names.max_by_key(ExactSizeIterator::len) else { return };
    let text = format!("`{}`", &typed[span.clone()]);
    let help = format!("within a formula, put backticks around {}", quoted(&typed[span.clone()]));
    error.advise(Help { text: help, rewrites: vec![Rewrite { span, shown: text.clone(), text }] });
}
