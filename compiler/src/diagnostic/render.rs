//! Drawing a diagnostic with ariadne.
//!
//! Ariadne prints whole lines exactly as they are, so it is given only a short, escaped excerpt.

use std::fmt::Write;
use std::ops::Range;

use ariadne::{Color, Config, IndexType, Label, Report, ReportKind};
use rollvm::internal::{is_unprintable, printable};

use super::Diagnostic;
use crate::source::Location;

/// How many bytes of the line to show before, within and after the cause.
const BEFORE: usize = 48;
const WITHIN: usize = 72;
const AFTER: usize = 32;

impl Diagnostic {
    /// A report for a terminal or a code block, with an excerpt of the source. Control characters
    /// are escaped and long lines are cut, so it is safe and small whatever the source holds.
    pub fn render(&self, color: bool) -> String {
        let details = &self.0;
        let (severity, tint, escape) = match details.is_warning {
            true => ("warning", Color::Yellow, "\x1b[1;33m"),
            false => ("error", Color::Red, "\x1b[1;31m"),
        };
        let (on, cyan, off) = if color { (escape, "\x1b[1;36m", "\x1b[0m") } else { ("", "", "") };
        let mut out =
            format!("{on}{severity}[{}]{off}: {}\n", details.code, printable(&details.message));
        match (&details.location, self.file().zip(self.line())) {
            (Some(location), _) => out += &excerpt(location, "here", color.then_some(tint)),
            (None, Some((file, line))) => {
                _ = writeln!(out, "  in {}, line {line}", printable(file))
            }
            (None, None) => {}
        }
        if let Some((location, note)) = &details.related {
            out += &excerpt(location, &printable(note), color.then_some(Color::Blue));
        }
        if let Some(help) = &details.help {
            _ = writeln!(out, "{cyan}help{off}: {}", printable(help));
        }
        out
    }
}

/// The framed line of source with the place underlined.
fn excerpt(location: &Location, note: &str, tint: Option<Color>) -> String {
    let (source, cause) = (&location.source, &location.range);
    let number = source.line_of(cause.start);
    let (line, span) = shorten(&source.text, source.line(number), cause);
    let name = printable(source.name.as_deref().unwrap_or("formula")).into_owned();

    let config = Config::default().with_color(tint.is_some()).with_index_type(IndexType::Byte);
    let mut label = Label::new((name.as_str(), span.clone())).with_message(note);
    if let Some(tint) = tint {
        label = label.with_color(tint);
    }
    let report = Report::build(ReportKind::Error, (name.as_str(), span))
        .with_config(config)
        .with_label(label)
        .finish();
    let mut drawn = Vec::new();
    let shown = ariadne::Source::from(line);
    if report.write((name.as_str(), shown), &mut drawn).is_err() {
        return String::new();
    }
    // Ariadne saw only the excerpt, so its title goes and its line and column are put right.
    let column = source.text[source.line(number).start..cause.start].chars().count() + 1;
    let (place, gutter) = (format!("{name}:1:"), " ".repeat(number.ilog10() as usize));
    let correct = |(index, drawn): (usize, &str)| match (index, drawn.split_once(&place)) {
        (0, Some((before, after))) => {
            let after = after.trim_start_matches(|c: char| c.is_ascii_digit());
            format!("{gutter}{before}{name}:{number}:{column}{after}\n")
        }
        (2, _) => drawn.trim_end().replacen("1 │", &format!("{number} │"), 1) + "\n",
        _ => format!("{gutter}{}\n", drawn.trim_end()),
    };
    String::from_utf8_lossy(&drawn).lines().skip(1).enumerate().map(correct).collect()
}

/// The part of a line around the cause, escaped, with the cause's place in it.
fn shorten(text: &str, line: Range<usize>, cause: &Range<usize>) -> (String, Range<usize>) {
    let start = cause.start.min(line.end);
    let end = text.floor_char_boundary(cause.end.clamp(start, line.end).min(start + WITHIN));
    let first = text.ceil_char_boundary(start.saturating_sub(BEFORE).max(line.start));
    let last = text.floor_char_boundary((end + AFTER).min(line.end));
    let escaped = |part: Range<usize>| -> String {
        let spaced = text[part].replace('\t', " ").replace('\u{feff}', "");
        if spaced.contains(is_unprintable) { printable(&spaced).into_owned() } else { spaced }
    };
    let mut shown = if first > line.start { "…".to_owned() } else { String::new() };
    shown += &escaped(first..start);
    let from = shown.len();
    shown += &escaped(start..end);
    shown += &escaped(end..last);
    shown += if last < line.end { "…" } else { " " };
    // An empty cause, such as the end of the formula, still needs a character to point at.
    let to = shown.ceil_char_boundary(from + escaped(start..end).len().max(1));
    (shown, from..to)
}
