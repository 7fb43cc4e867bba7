//! Help that rewrites what was typed. A fault is matched against a table of people's habits, and a
//! rewrite is offered only if it compiles with no error and no warning.
//!
//! All this comes after the passes, and costs nothing for a formula without a fault.

mod fill;
mod names;
mod table;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::OnceLock;

use regex_lite::{Captures, Regex};
use rollvm::internal::quoted;

use self::fill::fill;
pub(super) use self::names::offer_backticks;
use self::table::{HABITS, Habit, PARTS};
use super::settings::Settings;
use super::store::Layers;
use super::text::{Placement, Text, fold};
use super::{check, platform, resolve};
use crate::diagnostic::{Diagnostic, Help, Report, Rewrite};
use crate::files::{is_markdown, is_sheet};
use crate::source::{Location, Span};

/// How many bytes on each side of a fault are searched.
const REACH: usize = 100;
/// The longest rewrite that a message shows whole.
const LONGEST_SHOWN: usize = 80;
/// How many rewrites may be tried for all of one report.
const MOST_TRIES: usize = 60;

/// Improves the help of everything reported.
#[inline]
pub(crate) fn advise(report: &mut Report, settings: &Settings) {
    let mut adviser = Adviser { settings, tries: MOST_TRIES };
    // One habit can cause several errors, and the first one's rewrite mends them all.
    let mut mended: Option<Location> = None;
    report.retain(|found| {
        let place = found.0.location.as_ref().filter(|_| !found.is_warning());
        if mended.as_ref().zip(place).is_some_and(|(line, place)| line.contains(place)) {
            return false;
        }
        mended = adviser.improve(found).or(mended.take());
        true
    });
}

/// Improves the help of a roll's error, such as an input that is really another roller's notation.
pub(crate) fn advise_one(found: &mut Diagnostic, settings: &Settings) {
    Adviser { settings, tries: MOST_TRIES }.improve(found);
}

struct Adviser<'s> {
    settings: &'s Settings,
    tries: usize,
}

/// The plain text around a fault.
struct Excerpt {
    text: String,
    fault: Range<usize>,
    /// The same as it lies in its source, unless it is quoted there.
    typed: Option<Range<usize>>,
}

/// A habit that an excerpt shows.
struct Sighting<'t> {
    habit: &'static Habit,
    groups: Captures<'t>,
    replaced: Range<usize>,
}

impl Adviser<'_> {
    /// Returns the line that the new help rewrites, if it mends all of that.
    #[cold]
    fn improve(&mut self, found: &mut Diagnostic) -> Option<Location> {
        // The habits are those of people who do not know our own language.
        let place =
            found.0.location.as_ref().filter(|_| platform::of(self.settings.dialect).is_none())?;
        let line = place.source.at(place.source.line(place.source.line_of(place.range.start)));
        let before = place.source.text.get(line.range.start..place.range.start).unwrap_or_default();
        // Such a fault is about where a definition begins, which the parser knows best.
        if place.source.name.is_some() && found.code() == "syntax" && before.trim().is_empty() {
            return None;
        }
        let excerpt = Excerpt::new(place, &line.range);
        // A table's line is no formula, whatever it looks like.
        let is_table = |name: &str| is_markdown(name) || is_sheet(name);
        let shows_line = !found.is_warning()
            && !found.file().is_some_and(is_table)
            && line.range.len() <= LONGEST_SHOWN;
        for sighting in excerpt.sightings(found.code()) {
            let (mut offers, mut mends_line) = (Help::default(), false);
            for (lead, spelling) in sighting.habit.offers {
                let part = fill(spelling, &sighting.groups);
                let whole = shows_line.then(|| self.mend(excerpt.with(&sighting, &part))).flatten();
                mends_line |= whole.is_some();
                let replaced =
                    whole.as_ref().map_or(sighting.replaced.clone(), |_| 0..excerpt.text.len());
                let Some(new) = whole.or_else(|| self.mend(part)) else { continue };
                offers = offers.or(format!("{lead} {}", quoted(new.trim())));
                offers.rewrites.extend(excerpt.rewrite(place, replaced, new));
            }
            let why = fill(sighting.habit.why, &sighting.groups);
            // If no offer works, this may not be the habit at all.
            if !offers.text.is_empty() {
                let is_name = found.code() == "missing-input";
                let offers = offers.or(if is_name { "for an input, set or define it" } else { "" });
                found.advise(Help { text: format!("{why}: {}", offers.text), ..offers });
                return mends_line.then_some(line);
            } else if sighting.habit.offers.is_empty() || found.help().is_none() {
                found.advise(why.into());
                return None;
            }
        }
        None
    }

    /// The text with any further habits rewritten, if nothing is then wrong with it.
    fn mend(&mut self, mut text: String) -> Option<String> {
        loop {
            self.tries = self.tries.checked_sub(1)?;
            let Some(fault) = self.first_fault(&text) else {
                return (text.chars().count() <= LONGEST_SHOWN).then_some(text);
            };
            let excerpt = Excerpt { text, fault: fault.span()?, typed: None };
            let sighting = excerpt.sightings(fault.code()).next()?;
            // Among several meanings, only the user can choose.
            let [(_, spelling)] = sighting.habit.offers else { return None };
            text = excerpt.with(&sighting, &fill(spelling, &sighting.groups));
        }
    }

    fn first_fault(&self, formula: &str) -> Option<Diagnostic> {
        let text = Text::new(Cow::Borrowed(formula), None, Placement::From(0));
        let (store, mut report) = (Layers(&[]), Report::default());
        let program =
            resolve::resolve(std::slice::from_ref(&text), store, self.settings, &mut report);
        check::check(&program, store, check::Asking::IfReached, &mut report);
        // These come of reading a file's line alone, and without the other definitions.
        report.into_all().find(|found| !matches!(found.code(), "no-result" | "unknown-function"))
    }
}

impl Excerpt {
    fn new(place: &Location, line: &Range<usize>) -> Self {
        let (typed, at) = (&place.source.text, place.range.start.min(line.end));
        let start = typed.ceil_char_boundary(at.saturating_sub(REACH).max(line.start));
        let end = typed.floor_char_boundary((at + REACH).min(line.end));
        let (before, after) = (fold(&typed[start..at]), fold(&typed[at..end]));
        // In JSON, rules and scripts, the formula is the quoted text that the fault lies in.
        let is_quoted = place.source.name.is_some() && before.matches('"').count() % 2 == 1;
        let (before, after) = match before.rsplit_once('"').zip(after.split_once('"')) {
            Some(((_, before), (after, _))) if is_quoted => (before, after),
            _ => (&*before, &*after),
        };
        let length = fold(&typed[at..place.range.end.clamp(at, end)]).len();
        let (fault, typed) =
            (before.len()..before.len() + length, (!is_quoted).then_some(start..end));
        Self { text: [before, after].concat(), fault, typed }
    }

    /// The edit to its source that puts new text in place of a part of it.
    fn rewrite(&self, place: &Location, part: Range<usize>, new: String) -> Option<Rewrite> {
        let range = self.typed.clone()?;
        let typed = Text::new(
            Cow::Borrowed(&place.source.text[range.clone()]),
            None,
            Placement::From(range.start),
        );
        let span = (typed.plain() == self.text)
            .then(|| typed.file_range(Span::new(part.start, part.end)))?;
        Some(Rewrite { span, shown: new.trim().to_owned(), text: new })
    }

    fn sightings(&self, code: &'static str) -> impl Iterator<Item = Sighting<'_>> {
        let Range { start, end } = self.fault;
        // Something missing at the end has a span with nothing in it.
        let touches = move |groups: &Captures<'_>| {
            let all = groups.get(0).map_or(0..0, |all| all.range());
            all.start < end && start < all.end
                || start == end && all.end >= start && all.start <= start
        };
        let causes =
            HABITS.iter().enumerate().filter(move |(_, habit)| habit.codes.contains(&code));
        causes.filter_map(move |(row, habit)| {
            let groups = pattern(row).captures_iter(&self.text).find(touches)?;
            let replaced = groups.name("it").or(groups.get(0))?.range();
            Some(Sighting { habit, groups, replaced })
        })
    }

    fn with(&self, sighting: &Sighting<'_>, part: &str) -> String {
        let Range { start, end } = sighting.replaced;
        [&self.text[..start], part, &self.text[end..]].concat()
    }
}

/// A row's pattern, which is built when it is first needed.
fn pattern(row: usize) -> &'static Regex {
    static BUILT: [OnceLock<Regex>; HABITS.len()] = [const { OnceLock::new() }; _];
    BUILT[row].get_or_init(|| {
        let spell = |typed: String, (part, shape): &(&str, &str)| typed.replace(part, shape);
        let typed = PARTS.iter().fold(format!("(?i){}", HABITS[row].typed), spell);
        Regex::new(&typed).expect("a test builds every row")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Formulas, each followed by the rewrites that it is offered.
    const EXAMPLES: &str = include_str!("examples.txt");

    #[test]
    fn every_habit_has_an_example_and_every_rewrite_compiles_quietly() {
        let (compiler, mut seen, mut wrong) = (crate::Compiler::new(), Vec::new(), Vec::new());
        for line in EXAMPLES.lines().filter(|line| !line.is_empty()) {
            let mut columns = line.split("  ⇒  ");
            let (typed, expected) = (columns.next().unwrap(), columns.collect::<Vec<_>>());
            let found = match compiler.compile(typed) {
                Err(error) => error.errors()[0].clone(),
                Ok(compiled) => compiled.warnings.first().cloned().unwrap_or_else(|| {
                    let rolled =
                        rollvm::Vm::seeded(1).eval(&compiled.output, &compiled.output.inputs());
                    compiler.explain(&rolled.expect_err(typed), typed)
                }),
            };
            let help = found.help().unwrap_or_default();
            let offered: Vec<&str> =
                help.split("write `").skip(1).filter_map(|rest| rest.split('`').next()).collect();
            let is_quiet =
                |rewrite| compiler.compile(rewrite).is_ok_and(|it| it.warnings.is_empty());
            if offered != expected || !offered.iter().copied().all(is_quiet) {
                wrong.push(format!("{typed}: {}: {help}", found.code()));
            }
            let edited = found.rewrites().iter().map(|rewrite| {
                [&typed[..rewrite.span.start], &rewrite.text, &typed[rewrite.span.end..]].concat()
            });
            wrong.extend(
                edited
                    .filter(|it| compiler.compile(it).is_err())
                    .map(|it| format!("{typed} became {it}")),
            );
            if found.rewrites().len() != offered.len() {
                wrong.push(format!("{typed} has an offer that is no rewrite"));
            }
            let place = found.0.location.as_ref().unwrap();
            let excerpt = Excerpt::new(place, &(0..typed.len()));
            seen.extend(
                excerpt.sightings(found.code()).next().map(|sighting| sighting.habit.typed),
            );
        }
        let unseen = HABITS.iter().filter(|habit| !seen.contains(&habit.typed));
        wrong.extend(unseen.map(|habit| format!("no example shows {}", habit.typed)));
        assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    }
}
