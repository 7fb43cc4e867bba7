//! A platform's definitions: a name, `=`, and any text up to the end of the line.

use crate::formula::ast::{Body, Head, Statement};
use crate::formula::lex;
use crate::formula::store::{Origin, Stored};
use crate::source::Span;

fn line(text: &str) -> &str {
    text.split(['\r', '\n']).next().unwrap_or(text)
}

/// Text up to the first such mark that is in no label.
pub(super) fn before<'t>(text: &'t str, mark: &str) -> &'t str {
    let mut in_label = false;
    let is_mark = |&(at, c): &(usize, char)| {
        in_label = c == '[' || in_label && c != ']';
        !in_label && text[at..].starts_with(mark)
    };
    &text[..text.char_indices().find(is_mark).map_or(text.len(), |(at, _)| at)]
}

/// The name that is defined at or after an offset. As on the platforms, it may hold spaces and hyphens.
pub(in crate::formula) fn head(plain: &str, at: usize) -> Option<Head<'_>> {
    let (token, first) = lex::peek(plain, at);
    let (start, rest) = (first.start as usize, &plain[first.end as usize..]);
    let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "._-|$ \t".contains(c));
    let written = plain[start..plain.len() - after.len()].trim_end();
    let is_head = token == lex::Token::Word
        && after.starts_with('=')
        && !after.starts_with("==")
        && !lex::spells_dice(written);
    let span = Span::new(start, start + written.len());
    is_head.then(|| Head { name: lex::name(written), span, ..Head::default() })
}

/// The definition at or after an offset of a file, and its end. Its text is read only when it is used.
pub(in crate::formula) fn definition_line(
    plain: &str,
    at: usize,
) -> Option<(Statement<'_>, usize)> {
    let head = head(plain, at)?;
    let end = head.span.end as usize + line(&plain[head.span.end as usize..]).len();
    Some((Statement::Definition(head, Body::default()), end))
}

/// Where a definition's text lies, without any comment. A table has none.
pub(super) fn value(stored: &Stored) -> Option<Span> {
    *stored.value.get_or_init(|| find_value(stored))
}

fn find_value(stored: &Stored) -> Option<Span> {
    let (plain, name_end) = (stored.text.plain(), stored.span.end as usize);
    let start = name_end + plain[name_end..].find('=').filter(|_| !stored.is_table())? + 1;
    let whole = if stored.origin == Origin::Line { line(&plain[start..]) } else { &plain[start..] };
    let length = before(whole, " # ").len();
    Some(stored.text.trimmed(Span::new(start, start + length)))
}

/// That text itself.
pub(super) fn text(stored: &Stored) -> Option<&str> {
    value(stored).map(|span| &stored.text.plain()[span.range()])
}
