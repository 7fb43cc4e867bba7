//! From a file's text to its statements' lines: ASCII blocks, comments, continuations, indentation.
//!
//! Spans in this front end count the cleaned text, and are mapped back only to be shown or stored.
//! An ASCII block stays in that text between two [`FENCE`](super::lex::FENCE)s.

use std::ops::Range;
use std::sync::Arc;

use rollvm::script::internal::command;

use super::lex::{QUOTES, closing_quote, is_invisible, is_word_char};
use crate::diagnostic::{Diagnostic, Report};
use crate::source::{Location, Source, Span};

/// One statement, trimmed.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub indent: usize,
    pub span: Span,
}

pub(super) struct Lines {
    pub source: Arc<Source>,
    pub lines: Vec<Line>,
    pub text: String,
    runs: Vec<Run>,
}

/// A stretch of the text that was copied whole from the source.
struct Run {
    start: u32,
    origin: u32,
}

impl Lines {
    pub fn new(source: &Arc<Source>, report: &mut Report) -> Self {
        let (lines, text, runs) = Default::default();
        let out = Self { source: Arc::clone(source), lines, text, runs };
        let (at, _) = source.body();
        let mut cleaner = Cleaner { text: &source.text, at, out, report, open: Open::default() };
        while cleaner.at < source.text.len() {
            cleaner.line();
        }
        cleaner.finish()
    }

    pub fn get(&self, span: Span) -> &str {
        &self.text[span.range()]
    }

    /// A span's place in the source.
    pub fn range(&self, span: Span) -> Range<usize> {
        let origin = |at: u32| {
            let run = self.runs[..self.runs.partition_point(|run| run.start <= at)].last();
            run.map_or(0, |run| (run.origin + (at - run.start)) as usize)
        };
        let start = origin(span.start);
        start..if span.end > span.start { (origin(span.end - 1) + 1).max(start) } else { start }
    }

    pub fn locate(&self, span: Span) -> Location {
        self.source.at(self.range(span))
    }

    pub fn error(&self, code: &'static str, span: Span, said: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, said).at(self.locate(span))
    }

    pub fn warning(&self, code: &'static str, span: Span, said: impl Into<String>) -> Diagnostic {
        self.error(code, span, said).into_warning()
    }

    /// A span without the spaces at its ends.
    pub fn trim(&self, span: Span) -> Span {
        let rest = self.get(span).trim_start();
        let start = span.end as usize - rest.len();
        Span::new(start, start + rest.trim_end().len())
    }

    fn push(&mut self, text: &str, origin: usize) {
        if !text.is_empty() {
            self.runs.push(Run { start: self.text.len() as u32, origin: origin as u32 });
            self.text.push_str(text);
        }
    }
}

/// What the statement so far has left open.
#[derive(Default)]
struct Open {
    /// Whether it is a print or a command, in which a bracket or a lone quote is only text.
    is_raw: bool,
    quote: Option<char>,
    /// Where each `[` is in the source.
    brackets: Vec<usize>,
}

struct Cleaner<'a> {
    text: &'a str,
    at: usize,
    out: Lines,
    report: &'a mut Report,
    open: Open,
}

impl<'a> Cleaner<'a> {
    /// Reads one line, with any further ones that a comment or an ASCII block draws in.
    fn line(&mut self) {
        let Some(indent) = self.indentation() else { return };
        let rest = row(&self.text[self.at..]);
        if rest.starts_with('^') && !self.out.lines.is_empty() {
            self.at += 1;
            if self.ends_with_keyword() {
                self.out.push(" ", self.at - 1);
            }
        } else if self.open.brackets.is_empty() {
            let start = self.out.text.len();
            self.out.lines.push(Line { indent, span: Span::new(start, start) });
            self.open = Open { is_raw: is_raw(rest), ..Open::default() };
        }
        while self.rest_of_row() {}
        if let Some(line) = self.out.lines.last_mut() {
            line.span.end = self.out.text.len() as u32;
        }
    }

    /// Whether the statement so far ends with a word that the next row must not run into.
    fn ends_with_keyword(&self) -> bool {
        let so_far = self.out.lines.last().map_or("", |line| self.out.get(line.span));
        // A row may be one of very many, so only the end is looked at.
        let end = &so_far[so_far.floor_char_boundary(so_far.len().saturating_sub(12))..];
        let word = &end[end.trim_end_matches(is_word_char).len()..];
        let is_keyword = ["return", "var", "const", "func", "for", "import", "new"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(word));
        command(so_far).is_some() || is_keyword && !self.open.is_raw && self.open.quote.is_none()
    }

    /// Passes the spaces and comments before a statement. Gives `None` if the line holds no more.
    fn indentation(&mut self) -> Option<usize> {
        let mut indent = 0;
        loop {
            let rest = &self.text[self.at..];
            match rest.chars().next()? {
                '/' if rest.starts_with("/*") => self.block_comment(),
                c if matches!(c, '\r' | '\n') || rest.starts_with("//") => {
                    self.skip_row();
                    return None;
                }
                c if c.is_whitespace() || is_invisible(c) => {
                    // A tab and an ideographic space are two columns wide.
                    indent += usize::from(c.is_whitespace())
                        + usize::from(matches!(c, '\t' | '\u{3000}'));
                    self.at += c.len_utf8();
                }
                _ => return Some(indent),
            }
        }
    }

    /// Copies up to the end of the row. Returns whether the line goes on in a later one.
    fn rest_of_row(&mut self) -> bool {
        let end = self.at + row(&self.text[self.at..]).len();
        let block = ascii_marker(&self.text[self.at..end]).map(|marker| self.at + marker);
        let stop = block.unwrap_or(end);
        let mut scanned = self.at;
        if let Some(quote) = self.open.quote.take() {
            scanned = self.pass_quoted(quote, scanned, stop);
        }
        while let Some(c) = self.text[scanned..stop].chars().next() {
            let rest = &self.text[scanned..stop];
            if rest.starts_with("//") {
                self.copy_to(scanned);
                self.skip_row();
                return false;
            }
            if rest.starts_with("/*") {
                self.copy_to(scanned);
                self.block_comment();
                if self.at > stop {
                    return true;
                }
                scanned = self.at;
                continue;
            }
            scanned += c.len_utf8();
            match c {
                '\\' => {
                    let escaped = rest[1..].chars().next().filter(|c| QUOTES.contains(c));
                    scanned += escaped.map_or(0, char::len_utf8)
                }
                '"' | '＂' => scanned = self.pass_quoted(c, scanned, stop),
                '[' | '［' if !self.open.is_raw => self.open.brackets.push(scanned - c.len_utf8()),
                ']' | '］' => drop(self.open.brackets.pop()),
                _ => {}
            }
        }
        self.copy_to(stop);
        match block {
            Some(marker) => self.ascii_block(marker),
            None => self.at = next_row(self.text, end),
        }
        block.is_some()
    }

    /// Where scanning goes on after an opening quote. One that nothing can close is only a character.
    fn pass_quoted(&mut self, quote: char, from: usize, stop: usize) -> usize {
        let closing = closing_quote(quote, &self.text[from..stop]);
        if let Some(at) =
            final_backslash(&self.text[from..stop], closing).filter(|_| !self.open.is_raw)
        {
            // An empty block parts it from the quote, so that the lexer takes that for the end.
            self.copy_to(from + at);
            self.out.push("\0\0", from + at);
            return from + at + self.text[from + at..].chars().next().map_or(0, char::len_utf8);
        } else if let Some(length) = closing {
            return from + length;
        }
        let is_continued = || self.text[stop..].trim_start().starts_with('^');
        if !self.open.is_raw && is_continued() {
            self.open.quote = Some(quote);
            return stop;
        }
        from
    }

    fn copy_to(&mut self, end: usize) {
        self.out.push(&self.text[self.at..end], self.at);
        self.at = end;
    }

    /// Drops the rest of a row, with the ASCII block that it may open.
    fn skip_row(&mut self) {
        let (row, next) = (row(&self.text[self.at..]), next_row(self.text, self.at));
        // A comment may end in the word by chance, so it takes a block only if that is plainly its own.
        let is_marker =
            |&(_, row): &(usize, &str)| ascii_end(row).is_some() || ascii_marker(row).is_some();
        let marker = ascii_marker(row).and_then(|_| self.rows(next).find(is_marker));
        self.at = match marker {
            Some((start, row)) if ascii_end(row).is_some() => next_row(self.text, start),
            _ => next,
        };
    }

    fn block_comment(&mut self) {
        let (start, length) = (self.at, self.text[self.at + 2..].find("*/"));
        self.at = length.map_or(self.text.len(), |length| start + 2 + length + 2);
        if length.is_none() {
            let said = "this comment has no `*/`, so it runs to the end of the file";
            let place = self.out.source.at(start..start + 2);
            self.report.push(Diagnostic::warning("unclosed-comment", said).at(place));
        }
    }

    fn ascii_block(&mut self, marker: usize) {
        self.out.push("\0", marker);
        for (index, (start, row)) in self.rows(next_row(self.text, marker)).enumerate() {
            if let Some(length) = ascii_end(row) {
                self.at = start + length;
                return self.out.push("\0", self.at - 1);
            }
            self.out.push(if index == 0 { "" } else { "\n" }, start);
            self.out.push(row, start);
        }
        self.out.push("\0", marker);
        self.at = self.text.len();
        let help = "end it with a line that starts with `asciiend`";
        self.unclosed(marker..marker + "ascii".len(), "this block has no `asciiend`", help);
    }

    fn unclosed(&mut self, range: Range<usize>, said: &str, help: &str) {
        self.report
            .push(Diagnostic::error("syntax", said).at(self.out.source.at(range)).with_help(help));
    }

    fn finish(mut self) -> Lines {
        if let Some(&bracket) = self.open.brackets.first() {
            self.out.lines.pop();
            let help = "add `]`, or put the text in quotes";
            self.unclosed(bracket..bracket + 1, "this `[` is never closed", help);
        }
        for index in 0..self.out.lines.len() {
            self.out.lines[index].span = self.out.trim(self.out.lines[index].span);
        }
        self.out
    }

    /// Each row from here on, with its offset.
    fn rows(&self, from: usize) -> impl Iterator<Item = (usize, &'a str)> + use<'a> {
        let text = self.text;
        std::iter::successors(Some(from), move |&start| Some(next_row(text, start)))
            .take_while(move |&start| start < text.len())
            .map(move |start| (start, row(&text[start..])))
    }
}

/// Where a string ends, if its last character is a backslash. Such a quote is otherwise part of the string,
/// so it takes a sign: there is no better end, or the backslash is one of two.
fn final_backslash(rest: &str, closing: Option<usize>) -> Option<usize> {
    let may_end = |after: &str| {
        let next = after.trim_start();
        next.is_empty()
            || next.starts_with([',', ')', ']', '］', '+', '&', '|', '=', '!'])
            || next.starts_with("//")
    };
    // The quotes after a true end come in pairs. Only a row of ordinary length is counted.
    let is_paired = |after: &str| {
        let pairs =
            |code: &str| code.matches(QUOTES).count().is_multiple_of(2) || code.contains('\\');
        after.len() > 1000 || after.split("//").next().is_some_and(pairs)
    };
    let has_end = |length: usize| may_end(&rest[length..]) && is_paired(&rest[length..]);
    let sign = if closing.is_some_and(has_end) { "\\\\" } else { "\\" };
    let mut quotes = rest[..closing.unwrap_or(rest.len())].match_indices(QUOTES);
    let is_last = |&(at, quote): &(usize, &str)| {
        rest[..at].ends_with(sign) && may_end(&rest[at + quote.len()..])
    };
    quotes.find(is_last).map(|(at, _)| at)
}

fn row(text: &str) -> &str {
    &text[..text.find(['\r', '\n']).unwrap_or(text.len())]
}

fn next_row(text: &str, from: usize) -> usize {
    let end = from + row(&text[from..]).len();
    (end + 1 + usize::from(text[end..].starts_with("\r\n"))).min(text.len())
}

fn is_raw(line: &str) -> bool {
    let (word, rest) = line.split_at(line.find(|c| !is_word_char(c)).unwrap_or(line.len()));
    line.starts_with('>') || command(word).is_some() && !is_variable_use(rest)
}

/// Whether what follows a command's word shows it to be a name of the script's own.
pub(super) fn is_variable_use(rest: &str) -> bool {
    let operators = ["=", "+=", "-=", "*=", "/=", "++", "--"];
    rest.starts_with(['(', '.', '[', '［'])
        || operators.iter().any(|operator| rest.trim_start().starts_with(operator))
}

/// Where the word `ascii` starts, in a row that ends with it.
fn ascii_marker(row: &str) -> Option<usize> {
    let row = row.trim_end();
    let (before, word) = row.split_at_checked(row.len().checked_sub("ascii".len())?)?;
    (word.eq_ignore_ascii_case("ascii") && !before.ends_with(is_word_char)).then_some(before.len())
}

/// Where the word `asciiend` ends, in a row that starts with it.
fn ascii_end(row: &str) -> Option<usize> {
    let (word, rest) = row.trim_start().split_at_checked("asciiend".len())?;
    word.eq_ignore_ascii_case("asciiend").then_some(row.len() - rest.len())
}
