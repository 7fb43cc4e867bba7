//! A roll for people to read.

use anstyle::{AnsiColor, Style};
use rollvm::internal::inline;
use rollvm::{Fate, Roll, RollResult, RolledDie, RolledPool, SweepRange, Value};
use unicode_width::UnicodeWidthStr;

use crate::style::{BOLD, DIM, paint};

const ACCENT: Style = AnsiColor::Cyan.on_default();
const MOST_DICE: usize = 50;
const MOST_ROWS: usize = 40;

pub fn roll(roll: &Roll<'_>, color: bool) -> String {
    let mut text = String::new();
    let width = roll.results().map(|result| value(result.value()).width()).max().unwrap_or(0);
    for result in roll.results() {
        let shown = value(result.value());
        let padding = " ".repeat(width - shown.width());
        let (shown, arrow) = (paint(color, BOLD, shown), paint(color, DIM, "←"));
        text += &format!("{padding}{shown} {arrow} {}\n", inline(result.clause(), 120));
        text += &details(&result, &" ".repeat(width.min(12) + 3), color);
    }
    match named(roll.effects(), " is now ") {
        effects if effects.is_empty() => text,
        effects => text + &paint(color, ACCENT, effects) + "\n",
    }
}

fn details(result: &RollResult<'_>, indent: &str, color: bool) -> String {
    let mut text = String::new();
    for pool in result.pools().take(MOST_ROWS) {
        let within =
            pool.in_macro().map_or(String::new(), |name| format!(" in {}", inline(name, 40)));
        let title = paint(color, DIM, format!("{}{within}:", inline(pool.notation(), 40)));
        text += &format!("{indent}{title} {}\n", dice(&pool, color));
    }
    if let more @ 1.. = result.pools().len().saturating_sub(MOST_ROWS) {
        text += &format!("{indent}… {more} more pools\n");
    }
    match named(result.labels(), " ") {
        labels if labels.is_empty() => text,
        labels => text + indent + &paint(color, ACCENT, labels) + "\n",
    }
}

fn dice(pool: &RolledPool<'_>, color: bool) -> String {
    let mut shown: Vec<String> =
        pool.dice().take(MOST_DICE).map(|die| paint(color, style(&die), die)).collect();
    match pool.dice().len() {
        0 => shown.push("no dice".to_owned()),
        count if count > MOST_DICE => shown.push(format!("… {} more", count - MOST_DICE)),
        _ => {}
    }
    shown.join(" ")
}

fn style(die: &RolledDie<'_>) -> Style {
    let styles = [
        (Fate::Dropped, DIM),
        (Fate::Critical, AnsiColor::Green.on_default().bold()),
        (Fate::Fumble, AnsiColor::Red.on_default().bold()),
        (Fate::Success, AnsiColor::Green.on_default()),
        (Fate::Failure, AnsiColor::Red.on_default()),
        (Fate::Exploded, AnsiColor::Yellow.on_default()),
        (Fate::Rerolled, AnsiColor::Magenta.on_default()),
    ];
    styles.iter().find(|(fate, _)| die.is(*fate)).map_or(Style::new(), |&(_, style)| style)
}

pub fn ranges(unknown: &str, ranges: &[SweepRange<'_>], color: bool) -> String {
    let mut text = String::new();
    let width = ranges.iter().map(|range| span(range).len()).max().unwrap_or(0);
    for range in ranges {
        let values: Vec<String> = range.values.iter().map(|&shown| value(shown)).collect();
        let effects = named(range.effects.iter().copied(), " is now ");
        let gap = if effects.is_empty() { "" } else { "  " };
        let effects = gap.to_owned() + &paint(color && !effects.is_empty(), ACCENT, effects);
        let values = paint(color, BOLD, values.join(", "));
        text += &format!("{} {:<width$}  {values}{effects}\n", inline(unknown, 40), span(range));
    }
    text
}

/// The same on one line, without the effects.
pub fn ranges_inline(unknown: &str, ranges: &[SweepRange<'_>]) -> String {
    let each = ranges.iter().map(|range| {
        let values: Vec<String> = range.values.iter().map(|&shown| value(shown)).collect();
        format!("{} {}: {}", inline(unknown, 40), span(range), values.join(", "))
    });
    each.collect::<Vec<_>>().join("; ")
}

fn span(range: &SweepRange<'_>) -> String {
    match range.min == range.max {
        true => range.min.to_string(),
        false => format!("{}..{}", range.min, range.max),
    }
}

fn value(value: Value<'_>) -> String {
    inline(&value.to_string(), 120)
}

fn named<'a>(mut pairs: impl Iterator<Item = (&'a str, f64)>, between: &str) -> String {
    let pair = |(name, number)| format!("{}{between}{number}", inline(name, 40));
    let mut shown: Vec<String> = pairs.by_ref().take(MOST_ROWS).map(pair).collect();
    shown.extend(pairs.next().map(|_| "…".to_owned()));
    shown.join(", ")
}
