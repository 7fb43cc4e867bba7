//! Putting users' text into messages: escaping, shortening and near matches.

use std::borrow::Cow;
use std::sync::OnceLock;

use unicode_normalization::{UnicodeNormalization, is_nfc};

/// Whether a terminal would act on this character, or reorder text around it, instead of showing it.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The first unprintable character, with its offset.
pub fn find_unprintable(text: &str) -> Option<(usize, char)> {
    // Long texts are mostly plain, and a test with no early exit takes many bytes at once.
    let is_plain =
        |run: &&[u8]| run.iter().fold(true, |all, byte| all & (b' '..=b'~').contains(byte));
    let plain: usize = text.as_bytes().chunks(64).take_while(is_plain).map(<[u8]>::len).sum();
    text[plain..].char_indices().find(|&(_, c)| is_unprintable(c)).map(|(at, c)| (plain + at, c))
}

/// The text with every unprintable character spelt as an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    if find_unprintable(text).is_none() {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

/// At most `length` characters of the text, with an ellipsis if there was more.
pub fn shortened(text: &str, length: usize) -> Cow<'_, str> {
    match text.char_indices().nth(length) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// The text in backticks, short enough for a message.
pub fn quoted(text: &str) -> String {
    format!("`{}`", shortened(text, 80))
}

/// The text with composed accents, which is how names are stored and compared.
pub fn composed(text: &str) -> Cow<'_, str> {
    let changed = match COMPOSER.get() {
        _ if text.is_ascii() => None,
        Some(compose) => Some(compose(text)).filter(|composed| composed != text),
        None => (!cfg!(rollvm_small) && !is_nfc(text)).then(|| text.nfc().collect()),
    };
    changed.map_or(Cow::Borrowed(text), Cow::Owned)
}

/// A platform's own way to compose text. The page's engine uses the browser's, and is built without the
/// tables, which would be a tenth of its download.
pub static COMPOSER: OnceLock<fn(&str) -> String> = OnceLock::new();

/// Edit distance is quadratic, and nobody mistypes a name of more bytes than this.
pub const LONGEST_MISTYPED: usize = 64;

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if typed.len() > LONGEST_MISTYPED {
        return None;
    }
    let lower = typed.to_lowercase();
    let allowed = match lower.chars().count() {
        0..=2 => 0,
        length => (length / 3).min(3),
    };
    candidates
        .into_iter()
        .filter(|name| *name != typed && name.len().abs_diff(typed.len()) <= 3 * allowed)
        .map(|name| (strsim::osa_distance(&lower, &name.to_lowercase()), name))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, name)| name)
}

/// Help that offers the [`nearest`] candidate.
pub fn did_you_mean<'a>(
    typed: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    nearest(typed, candidates).map(|name| format!("did you mean {}?", quoted(name)))
}

/// Quoted names with commas between, as many as a message can hold.
pub fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    const MOST: usize = 50;
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(MOST).map(quoted).collect();
    // Counting a long list would cost as much as showing it.
    let known = Some(names.size_hint()).filter(|&(least, most)| Some(least) == most);
    match known.map_or_else(|| names.count(), |(least, _)| least) {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// A count with its noun: "1 die", "2 dice".
pub fn counted<N: std::fmt::Display + PartialEq + From<u8>>(
    count: N,
    one: &str,
    many: &str,
) -> String {
    format!("{count} {}", if count == N::from(1) { one } else { many })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_what_a_terminal_would_obey() {
        assert_eq!(printable("\u{200e}\u{200f}\u{61c}"), r"\u{200e}\u{200f}\u{61c}");
        assert_eq!(printable("a\x1b[2J\n\u{202e}é"), r"a\u{1b}[2J\n\u{202e}é");
    }

    #[test]
    fn finds_slips_but_not_strangers() {
        assert_eq!(nearest("hti", ["hit", "damage"]), Some("hit"));
        assert_eq!(nearest("AC", ["ac", "hp"]), Some("ac"));
        assert_eq!(nearest("xp", ["ac", "hp"]), None);
    }
}
