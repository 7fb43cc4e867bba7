//! Formulas as people type them, and the plain text that the lexer reads instead.
//!
//! Spans in this front end count the plain text. They are mapped back only to be shown or stored.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use rollvm::internal::{composed, quoted};

use crate::diagnostic::{Diagnostic, Help, Rewrite};
use crate::source::{Location, Source, Span, narrowed};

/// A formula, or a file of them.
#[derive(Debug)]
pub(crate) struct Text<'a> {
    typed: Cow<'a, str>,
    /// Absent if it was typed plainly.
    folded: Option<Folded>,
    pub(super) file: Option<Arc<Source>>,
    placement: Placement,
}

#[derive(Debug)]
struct Folded {
    plain: String,
    /// Where each of its bytes was typed.
    origins: Vec<u32>,
}

/// Where typed text lies in its file.
#[derive(Debug)]
pub(crate) enum Placement {
    /// Byte for byte, from this offset.
    From(usize),
    /// At these offsets, one for each byte and one for the end, because it was unescaped.
    #[cfg_attr(not(feature = "json"), expect(dead_code))]
    Mapped(Vec<u32>),
    /// Somewhere in this range, which all of its spans then point at.
    Within(Range<usize>),
    /// Piece by piece: from each of these offsets on, somewhere in its range.
    #[cfg_attr(not(feature = "tables"), expect(dead_code))]
    Pieces(Vec<(usize, Range<usize>)>),
}

impl<'a> Text<'a> {
    pub fn new(typed: Cow<'a, str>, file: Option<Arc<Source>>, placement: Placement) -> Self {
        let folded = (!typed.is_ascii()).then(|| fold_with_map(&typed));
        Self { typed, folded, file, placement }
    }

    /// A text that is plain already, apart from what it quotes.
    #[cfg(feature = "tables")]
    pub(super) fn generated(plain: String, file: &Arc<Source>, placement: Placement) -> Self {
        Self { typed: plain.into(), folded: None, file: Some(Arc::clone(file)), placement }
    }

    #[inline]
    pub(super) fn plain(&self) -> &str {
        self.folded.as_ref().map_or(&self.typed, |folded| &folded.plain)
    }

    #[inline]
    fn typed_range(&self, span: Span) -> Range<usize> {
        match &self.folded {
            Some(Folded { origins, .. }) => {
                origins[span.start as usize] as usize..origins[span.end as usize] as usize
            }
            None => span.range(),
        }
    }

    /// A span as it was typed.
    pub(super) fn typed(&self, span: Span) -> &str {
        &self.typed[self.typed_range(span)]
    }

    /// A span as a text of its own, which keeps its place in the file.
    pub(super) fn part(&self, span: Span) -> Text<'static> {
        let typed = self.typed_range(span);
        let placement = match &self.placement {
            Placement::From(offset) => Placement::From(offset + typed.start),
            Placement::Mapped(offsets) => {
                Placement::Mapped(offsets[typed.start..=typed.end].to_vec())
            }
            Placement::Within(_) | Placement::Pieces(_) => Placement::Within(self.file_range(span)),
        };
        Text::new(self.typed[typed].to_owned().into(), self.file.clone(), placement)
    }

    /// A span without the spaces at its ends.
    pub(super) fn trimmed(&self, span: Span) -> Span {
        let text = self.plain()[span.range()].trim_end();
        let end = span.start as usize + text.len();
        Span::new(end - text.trim_start().len(), end)
    }

    /// A span as it was typed, for a message.
    pub(super) fn quote(&self, span: Span) -> String {
        quoted(self.typed(span))
    }

    /// What was typed between a span's first and last characters, such as quotes.
    pub(super) fn inside(&self, span: Span) -> Cow<'_, str> {
        composed(self.typed(Span { start: span.start + 1, end: span.end - 1 }))
    }

    /// The text between the quotes at the ends of a span, in which two quotes stand for one.
    pub(super) fn unquoted(&self, span: Span) -> Cow<'_, str> {
        let inside = self.inside(span);
        if inside.contains("\"\"") { inside.replace("\"\"", "\"").into() } else { inside }
    }

    /// A span's place in the file.
    #[inline]
    pub(super) fn file_range(&self, span: Span) -> Range<usize> {
        let Range { start, end } = self.typed_range(span);
        match &self.placement {
            Placement::From(offset) => offset + start..offset + end,
            Placement::Mapped(offsets) => offsets[start] as usize..offsets[end] as usize,
            Placement::Within(range) => range.clone(),
            Placement::Pieces(pieces) => {
                let piece =
                    |at| &pieces[pieces.partition_point(|&(from, _)| from <= at).max(1) - 1].1;
                let (first, last) = (piece(start), piece(end.saturating_sub(1).max(start)));
                first.start..first.end.max(last.end)
            }
        }
    }

    /// Suggests writing something else in place of a span.
    pub(super) fn offer(&self, purpose: &str, span: Span, new: &str) -> Help {
        self.suggest(format!("{purpose}, write {}", quoted(new)), span, new, new)
    }

    /// Help in any words, for an edit that is shown with some of what is around it.
    pub(super) fn suggest(&self, words: String, span: Span, new: &str, shown: &str) -> Help {
        // Text that was unescaped or generated cannot be edited where it lies.
        let rewrite = matches!(self.placement, Placement::From(_)).then(|| Rewrite {
            span: self.file_range(span),
            text: new.to_owned(),
            shown: shown.to_owned(),
        });
        Help { text: words, rewrites: rewrite.into_iter().collect() }
    }

    pub(super) fn locate(&self, span: Span) -> Location {
        let source = self.file.clone().unwrap_or_else(|| Source::new(None, self.typed.to_string()));
        source.at(self.file_range(span))
    }

    pub(super) fn error(
        &self,
        code: &'static str,
        span: Span,
        said: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::error(code, said).at(self.locate(span))
    }

    pub(super) fn warning(&self, code: &'static str, span: Span, said: String) -> Diagnostic {
        self.error(code, span, said).into_warning()
    }
}

/// The plain form of some text.
pub(crate) fn fold(typed: &str) -> Cow<'_, str> {
    if typed.is_ascii() { Cow::Borrowed(typed) } else { Cow::Owned(fold_with_map(typed).plain) }
}

/// The plain spelling of a character that has one.
fn plain_form(c: char, buffer: &mut [u8; 4]) -> Option<&str> {
    Some(match c {
        _ if let Some(narrow) = narrowed(c) => narrow.encode_utf8(buffer),
        '−' | '–' | '—' | '‐' | '‑' => "-",
        '×' => "*",
        '÷' => "/",
        '≥' => ">=",
        '≤' => "<=",
        // Not `!=`, which after dice would explode them.
        '≠' => "<>",
        '…' => "...",
        '→' => "->",
        '“' | '”' | '„' => "\"",
        // What cannot be seen is not there: digits on either side of one read as one number.
        '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{ad}' => "",
        '\u{85}' | '\u{2028}' | '\u{2029}' => "\n",
        _ if c.is_whitespace() && !c.is_ascii() => " ",
        _ => return None,
    })
}

/// Where the folding stands among the quotes of a line.
#[derive(Clone, Copy)]
enum Quoting {
    Outside,
    /// In text that a curly quote opened, or that no straight one closes. Any quote ends it.
    Loose,
    /// Between straight quotes, with a curly one open or not.
    Straight {
        is_nested: bool,
    },
}

impl Quoting {
    /// Takes a character, given what follows it. Returns whether it is a curly quote within text.
    fn keeps(&mut self, c: char, rest: &str) -> bool {
        let is_curly = matches!(c, '“' | '”' | '„');
        *self = match *self {
            _ if matches!(c, '\r' | '\n') => Self::Outside,
            _ if !is_curly && !matches!(c, '"' | '＂') => return false,
            Self::Outside
                if c == '"' && rest.chars().find(|it| "\"\r\n".contains(*it)) == Some('"') =>
            {
                Self::Straight { is_nested: false }
            }
            Self::Outside => Self::Loose,
            // Keyboards also mix them, as in `"hit” ; "miss”`, so a lone one may be the end.
            Self::Straight { is_nested } if is_curly && (is_nested || !may_follow_text(rest)) => {
                Self::Straight { is_nested: !is_nested && c != '”' }
            }
            Self::Straight { .. } | Self::Loose => Self::Outside,
        };
        is_curly && matches!(self, Self::Straight { .. })
    }
}

fn may_follow_text(rest: &str) -> bool {
    let next = rest.trim_start();
    next.starts_with([';', ',', ':', ')', '}', '=', '<', '!', '&', '|', '[', '#', '/'])
        || next.starts_with("->")
}

fn fold_with_map(typed: &str) -> Folded {
    let (mut plain, mut origins) = (String::with_capacity(typed.len()), Vec::new());
    let mut chars = typed.char_indices().peekable();
    let mut quoting = Quoting::Outside;
    while let Some((start, c)) = chars.next() {
        let (mut buffer, is_kept) = ([0; 4], quoting.keeps(c, &typed[start + c.len_utf8()..]));
        if let Some(form) = plain_form(c, &mut buffer).filter(|_| !is_kept) {
            plain += form;
            origins.resize(plain.len(), start as u32);
            continue;
        }
        // A letter composes with the accents after it, so they are taken together.
        let mut end = start + c.len_utf8();
        let joins = |&(_, next): &(usize, char)| {
            c.is_alphanumeric()
                && !next.is_ascii()
                && unicode_ident::is_xid_continue(next)
                && plain_form(next, &mut [0; 4]).is_none()
        };
        while let Some((at, next)) = chars.next_if(joins) {
            end = at + next.len_utf8();
        }
        let run = composed(&typed[start..end]);
        plain += &run;
        match run {
            Cow::Borrowed(_) => origins.extend(start as u32..end as u32),
            Cow::Owned(_) => origins.resize(plain.len(), start as u32),
        }
    }
    origins.push(typed.len() as u32);
    Folded { plain, origins }
}
