//! Drawing a diagnostic, with one short, escaped line of its source.
//!
//! Crates such as ariadne print lines whole and raw, and number an excerpt from its own start.

use std::ops::Range;

use anstyle::{Ansi256Color, AnsiColor, Style};
use rollvm::internal::printable;
use unicode_width::UnicodeWidthChar;

use super::Diagnostic;
use crate::source::Location;
use crate::style::paint;

/// How many bytes of the line to show before, within and after the cause.
const BEFORE: usize = 48;
const WITHIN: usize = 72;
const AFTER: usize = 32;

impl Diagnostic {
    /// A report for a terminal or a code block, with an excerpt of the source. Control characters
    /// are escaped and long lines are cut, so it is safe and small whatever the source holds.
    pub fn render(&self, color: bool) -> String {
        let details = &self.0;
        let (severity, tint) = match details.is_warning {
            true => ("warning", AnsiColor::Yellow.on_default()),
            false => ("error", AnsiColor::Red.on_default()),
        };
        let title = paint(color, tint.bold(), format_args!("{severity}[{}]", details.code));
        let mut out = format!("{title}: {}\n", printable(&details.message));
        if let Some(location) = &details.location {
            out += &excerpt(location, "here", color, tint);
        } else if let Some((file, line)) = self.file().zip(self.line()) {
            out += &format!("  in {}, line {line}\n", printable(file));
        }
        if let Some((location, note)) = &details.related {
            out += &excerpt(location, &printable(note), color, AnsiColor::Blue.on_default());
        }
        if let Some(help) = &details.help {
            let title = paint(color, AnsiColor::Cyan.on_default().bold(), "help");
            out += &format!("{title}: {}\n", printable(help));
        }
        out
    }
}

/// The framed line of source with the cause underlined.
fn excerpt(Location { source, range }: &Location, note: &str, color: bool, tint: Style) -> String {
    let number = source.line_of(range.start);
    let column = source.text[source.line(number).start..range.start].chars().count() + 1;
    let name = printable(source.name.as_deref().unwrap_or("formula"));
    let [before, cause, after] = shorten(&source.text, source.line(number), range);

    let width = |text: &str| text.chars().filter_map(char::width).sum();
    let middle = cause.char_indices().nth(cause.chars().count() / 2).map_or(0, |(at, _)| at);
    let (left, right): (usize, usize) = (width(&cause[..middle]), width(&cause[middle..]));
    let (indent, rest) = (" ".repeat(width(&before)), "─".repeat(right.saturating_sub(1)));
    let underline = paint(color, tint, format_args!("{}┬{rest}", "─".repeat(left)));
    let past = "─".repeat(after.chars().chain([' '; 2]).take(2).filter_map(char::width).sum());
    let arrow = paint(color, tint, format_args!("{}╰{rest}{past}", " ".repeat(left)));
    let line = format!("{before}{}{after}", paint(color, tint, &cause));

    let frame = |text: String| paint(color, Ansi256Color(246).on_default(), text);
    let gutter = " ".repeat(number.ilog10() as usize + 3);
    let bar = frame(format!("{gutter}│"));
    let rows = [
        frame(format!("{gutter}╭─[ {name}:{number}:{column} ]")),
        bar.clone(),
        format!("{} {line}", frame(format!(" {number} │"))),
        format!("{bar} {indent}{underline}"),
        format!("{bar} {indent}{arrow} {note}"),
        frame(format!("{}╯", "─".repeat(gutter.len()))),
    ];
    rows.iter().flat_map(|row| [row.trim_end(), "\n"]).collect()
}

/// What a line holds before, within and after the cause, escaped and cut short.
fn shorten(text: &str, line: Range<usize>, cause: &Range<usize>) -> [String; 3] {
    let start = cause.start.min(line.end);
    let end = text.floor_char_boundary(cause.end.clamp(start, line.end).min(start + WITHIN));
    let first = text.ceil_char_boundary(start.saturating_sub(BEFORE).max(line.start));
    let last = text.floor_char_boundary((end + AFTER).min(line.end));
    let escaped = |part: Range<usize>| {
        let spaced = text[part].replace('\t', " ").replace('\u{feff}', "");
        printable(&spaced).replace(char::is_whitespace, " ")
    };
    let cut = |is_cut: bool| if is_cut { "…" } else { "" };
    let before = cut(first > line.start).to_owned() + &escaped(first..start);
    [before, escaped(start..end), escaped(end..last) + cut(last < line.end)]
}
