//! Markdown within a length budget, in which users' text stays text.

use std::fmt::{self, Write};

use super::message::is_unprintable;

/// Markdown so far. A write that would pass the budget fails, and adds nothing.
pub struct Markdown {
    /// What has been written.
    pub text: String,
    /// What is left, in UTF-16 units, which is the most that any chat service counts a character as.
    pub room: usize,
}

impl Write for Markdown {
    fn write_str(&mut self, markup: &str) -> fmt::Result {
        self.room = self.room.checked_sub(markup.encode_utf16().count()).ok_or(fmt::Error)?;
        self.text.push_str(markup);
        Ok(())
    }
}

impl Markdown {
    /// An empty text with this budget.
    pub fn new(room: usize) -> Self {
        Self { text: String::new(), room }
    }

    /// Adds users' text, on one line. It may fail part of the way through.
    pub fn plain(&mut self, text: &str) -> fmt::Result {
        for (at, c) in text.char_indices() {
            let (next, line) = (text[at + c.len_utf8()..].chars().next(), self.line_end());
            let is_markup = match c {
                '\\' | '*' | '_' | '~' | '`' | '|' | '[' | ']' => true,
                // Tags, and the mentions of channels, times and emoji.
                '<' => !matches!(next, Some(' ' | '=' | '<' | '>' | '(' | '0'..='9')),
                '&' => next.is_none_or(|next| next == '#' || next.is_alphanumeric()),
                // Links.
                ':' => next == Some('/'),
                '.' if line.get(line.len().saturating_sub(3)..).is_some_and(is_www) => true,
                // Lists, headings, quotes and rules.
                '.' | ')' => next == Some(' ') && line.bytes().all(|byte| byte.is_ascii_digit()),
                '#' | '>' | '-' | '+' | '=' => line.is_empty(),
                _ => false,
            };
            match c {
                _ if c.is_whitespace() && (line.is_empty() || line.ends_with(' ')) => {}
                _ if c.is_whitespace() => self.write_char(' ')?,
                // A backslash does not stop a mention, but a space of no width does.
                '@' => self.write_str("@\u{200b}")?,
                _ if is_unprintable(c) => self.write_str(&format!("\\{}", c.escape_default()))?,
                _ if is_markup => self.write_str(&format!("\\{c}"))?,
                _ => self.write_char(c)?,
            }
        }
        Ok(())
    }

    /// As [`plain`](Self::plain), but in no more than `most` of the room, and cut short if need be.
    pub fn plain_within(&mut self, text: &str, most: usize) {
        let (start, room, most) = (self.text.len(), self.room, most.min(self.room));
        for (share, ending) in [(most, ""), (most.saturating_sub(1), "…")] {
            self.text.truncate(start);
            self.room = share;
            let is_whole = self.plain(text).is_ok();
            self.room += room - share;
            if is_whole || most > 0 && !ending.is_empty() && self.write_str(ending).is_ok() {
                return;
            }
        }
    }

    /// The last few bytes of the current line, which are all that markup depends on.
    fn line_end(&self) -> &str {
        let end = &self.text[self.text.floor_char_boundary(self.text.len().saturating_sub(12))..];
        end.rsplit('\n').next().unwrap_or_default()
    }
}

fn is_www(text: &str) -> bool {
    text.eq_ignore_ascii_case("www")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn escaped(text: &str, budget: usize) -> String {
        let mut out = Markdown::new(budget);
        out.plain_within(text, usize::MAX);
        assert_eq!(out.text.encode_utf16().count() + out.room, budget);
        out.text
    }

    #[test]
    fn markup_is_escaped_and_arithmetic_is_not() {
        for (typed, shown) in [
            ("1d20 + 5 >= 15 && a < b -> 1", "1d20 + 5 >= 15 && a < b -> 1"),
            ("`a` **b** ||c|| [d](e)", r"\`a\` \*\*b\*\* \|\|c\|\| \[d\](e)"),
            ("@everyone <@1> <#2>", "@\u{200b}everyone \\<@\u{200b}1> \\<#2>"),
            ("  # a\n# b", r"\# a # b"),
            ("1. http://a WWW.b &lt;", r"1\. http\://a WWW\.b \&lt;"),
            ("\u{202e}\x1b", r"\\u{202e}\\u{1b}"),
        ] {
            assert_eq!(escaped(typed, 100), shown);
        }
    }

    #[test]
    fn a_cut_never_parts_an_escape_from_its_character() {
        let cuts = [0, 1, 2, 3, 4, 5, 6].map(|budget| escaped("a*🎲b", budget));
        assert_eq!(cuts, ["", "…", "a…", "a…", r"a\*…", r"a\*…", r"a\*🎲b"]);
    }
}
