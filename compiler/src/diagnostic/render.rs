//! Drawing a diagnostic with ariadne.
//!
//! Ariadne prints whole lines exactly as they are, so it is given only a short, escaped excerpt.

use std::ops::Range;

use anstyle::AnsiColor;
use ariadne::{Color, Config, Label, Report, ReportKind};
use rollvm::internal::printable;

use super::Diagnostic;
use crate::source::Location;
use crate::style::paint;

/// How many bytes of the line to show before, within and after the cause.
const BEFORE: usize = 48;
const WITHIN: usize = 72;
const AFTER: usize = 32;
/// Drawing costs ariadne a little for each line above, so a later line than this is only named.
const LAST_DRAWN: usize = 1 << 17;

impl Diagnostic {
    /// A report for a terminal or a code block, with an excerpt of the source. Control characters
    /// are escaped and long lines are cut, so it is safe and small whatever the source holds.
    pub fn render(&self, color: bool) -> String {
        let details = &self.0;
        let (severity, style, tint) = match details.is_warning {
            true => ("warning", AnsiColor::Yellow.on_default(), Color::Yellow),
            false => ("error", AnsiColor::Red.on_default(), Color::Red),
        };
        let title = paint(color, style.bold(), format_args!("{severity}[{}]", details.code));
        let mut out = format!("{title}: {}\n", printable(&details.message));
        let drawn = |at, note: &str, tint| excerpt(at, note, color.then_some(tint));
        if let Some(frame) = details.location.as_ref().and_then(|at| drawn(at, "here", tint)) {
            out += &frame;
        } else if let Some(line) = self.line() {
            out += &format!("  in {}, line {line}\n", printable(self.file().unwrap_or("formula")));
        }
        out.extend(
            details
                .related
                .iter()
                .filter_map(|(at, note)| drawn(at, &printable(note), Color::Blue)),
        );
        if let Some(help) = &details.help {
            let title = paint(color, AnsiColor::Cyan.on_default().bold(), "help");
            out += &format!("{title}: {}\n", printable(help));
        }
        out
    }
}

/// The framed line of source with the cause underlined.
fn excerpt(
    Location { source, range }: &Location,
    note: &str,
    tint: Option<Color>,
) -> Option<String> {
    let above = Some(source.line_of(range.start) - 1).filter(|&above| above < LAST_DRAWN)?;
    let line = source.line(above + 1);
    let column =
        source.text[line.start..range.start].trim_start_matches('\u{feff}').chars().count();
    let name = &*printable(source.name.as_deref().unwrap_or("formula"));
    let [before, cause, after] = shorten(&source.text, line, range);
    // Ariadne's own offset for lines does not reach its gutter. Blank lines above the excerpt give it
    // the true number, and spaces after it let the heading name the true column.
    let text = format!("{}{before}{cause}{after} {}", "\n".repeat(above), " ".repeat(column));
    let start = above + before.chars().count();
    // An empty cause, such as the end of the formula, still needs a character to point at.
    let label = Label::new((name, start..start + cause.chars().count().max(1))).with_message(note);
    let report = Report::build(ReportKind::Error, (name, above + column..above + column))
        .with_config(Config::default().with_color(tint.is_some()))
        .with_label(tint.into_iter().fold(label, Label::with_color));
    let mut drawn = Vec::new();
    report.finish().write((name, ariadne::Source::from(text)), &mut drawn).ok()?;
    // Its first line is a title, and the diagnostic has its own.
    let drawn = String::from_utf8(drawn).ok()?;
    Some(drawn.lines().skip(1).flat_map(|row| [row.trim_end(), "\n"]).collect())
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
