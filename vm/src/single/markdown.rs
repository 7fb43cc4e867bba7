//! A roll as a chat message: the formula, with its dice in their places.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use super::show::{MARKS, MOST_REROLLS};
use crate::base::markdown::Markdown;
use crate::dice::{Action, Modifier};
use crate::{Fate, Roll, RollResult, RolledDie, RolledPool, Value};

/// How much of a roll is shown.
#[derive(Clone, Copy)]
enum Detail {
    /// At most so many dice in each pool, and pools in each place.
    Dice(usize),
    /// No dice, and at most so much of each clause.
    Clause(usize),
}

/// Each is tried in turn, until the message fits.
const DETAILS: [Detail; 9] = {
    use Detail::{Clause, Dice};
    [
        Dice(usize::MAX),
        Dice(100),
        Dice(30),
        Dice(10),
        Dice(3),
        Dice(1),
        Clause(200),
        Clause(40),
        Clause(0),
    ]
};

impl Roll<'_> {
    /// The roll as Markdown, with a line for each result and each effect.
    ///
    /// It is no longer than `budget`, in characters or in UTF-16 units. To fit, it leaves out dice and
    /// then formulas, and results last. Nothing that a user wrote becomes markup, a link or a mention.
    ///
    /// ```
    /// use rollvm::{Scripted, Vm};
    ///
    /// let program = rollvm_compiler::compile("2d20kh1 + 5")?;
    /// let mut vm = Vm::new(Scripted::new([4, 20]));
    /// let roll = vm.roll(&program, &program.inputs())?;
    /// assert_eq!(roll.markdown(2000), "2d20kh1 (~~4~~, **20**) + 5 = 25");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn markdown(&self, budget: usize) -> String {
        let mut out = Markdown::new(budget);
        for detail in DETAILS {
            out = Markdown::new(budget);
            if self.lines(&mut out, detail).is_ok() {
                return out.text;
            }
        }
        // Part of a number would read as a whole one, so only whole lines stay.
        let kept = out
            .text
            .rfind('\n')
            .map_or(0, |end| end + usize::from(out.room > 0 || end + 1 < out.text.len()));
        out.text.truncate(kept);
        out.text + if budget > 0 { "…" } else { "" }
    }

    fn lines(&self, out: &mut Markdown, detail: Detail) -> fmt::Result {
        for (index, result) in self.results().enumerate() {
            out.write_str(if index == 0 { "" } else { "\n" })?;
            match detail {
                Detail::Dice(most) => with_dice(out, &result, most)?,
                Detail::Clause(most) => out.plain_within(result.clause(), most),
            }
            out.write_str(if matches!(detail, Detail::Clause(0)) { "" } else { " = " })?;
            value(out, result.value(), detail)?;
        }
        for (name, number) in self.effects() {
            out.write_char('\n')?;
            out.plain(name)?;
            write!(out, " is now {number}")?;
        }
        Ok(())
    }
}

fn value(out: &mut Markdown, value: Value<'_>, detail: Detail) -> fmt::Result {
    match (value, detail) {
        (Value::Text(text), Detail::Clause(most)) if out.room > 0 => {
            out.plain_within(text, if most > 40 { usize::MAX } else { 40 });
            Ok(())
        }
        (Value::Text(text), _) => out.plain(text),
        _ => write!(out, "{value}"),
    }
}

/// A result's clause, with each pool after the term that it was rolled for.
fn with_dice(out: &mut Markdown, result: &RollResult<'_>, most: usize) -> fmt::Result {
    let clause = result.clause();
    let mut places = BTreeMap::<usize, Vec<(RolledPool<'_>, bool)>>::new();
    for pool in result.pools() {
        let span = pool.span();
        let is_written = span.clone().is_some_and(|span| clause[span] == *pool.notation());
        let here = places.entry(span.map_or(clause.len(), |span| span.end)).or_default();
        here.extend((here.len() <= most.min(out.room)).then_some((pool, is_written)));
    }
    let mut shown = 0;
    for (end, pools) in places {
        spaced(out, clause, shown..end)?;
        out.write_str(" (")?;
        list(out, pools.into_iter(), most, "; ", |out, (pool, is_written)| {
            if !is_written {
                out.plain(pool.notation())?;
                out.write_str(": ")?;
            }
            // A group around it may have counted its dice.
            let judges =
                |it: &Modifier| matches!(it.traits().action, Action::Success | Action::Mark(_));
            let is_judged = pool.modifiers().iter().any(judges)
                || pool.dice().take(out.room).any(|it| it.is(Fate::Success));
            list(out, pool.dice(), most, ", ", |out, rolled| {
                die(out, &rolled, pool.is_numbered() && !is_judged)
            })
        })?;
        out.write_char(')')?;
        shown = end;
    }
    spaced(out, clause, shown..clause.len())
}

/// Part of a clause. People type `1d20+5`, but with dice in between that needs spaces to be read.
fn spaced(out: &mut Markdown, clause: &str, part: std::ops::Range<usize>) -> fmt::Result {
    let (bytes, mut shown) = (clause.as_bytes(), part.start);
    let mut closer = None;
    let mut is_sign = |at: usize| {
        match (closer, bytes[at]) {
            (None, b'"') => closer = Some(b'"'),
            (None, b'[') => closer = Some(b']'),
            (Some(wanted), byte) if byte == wanted => closer = None,
            _ => {}
        }
        at > 0 && closer.is_none() && matches!(bytes[at], b'+' | b'-' | b'*')
    };
    for at in part.clone().filter(|&at| is_sign(at)) {
        let ends_term = matches!(bytes[at - 1], b'0'..=b'9' | b')' | b']' | b'}' | b'!' | b'%')
            || bytes[at] != b'-' && bytes[at - 1].is_ascii_alphabetic();
        if ends_term
            && bytes.get(at + 1).is_some_and(|&it| it.is_ascii_alphanumeric() || it == b'(')
        {
            out.plain(&clause[shown..at])?;
            out.plain(&format!(" {} ", char::from(bytes[at])))?;
            shown = at + 1;
        }
    }
    out.plain(&clause[shown..part.end])
}

fn list<T>(
    out: &mut Markdown,
    items: impl Iterator<Item = T>,
    most: usize,
    separator: &str,
    mut write: impl FnMut(&mut Markdown, T) -> fmt::Result,
) -> fmt::Result {
    for (index, item) in items.enumerate() {
        out.write_str(if index == 0 { "" } else { separator })?;
        if index == most {
            return out.write_char('…');
        }
        write(out, item)?;
    }
    Ok(())
}

/// A face that does not count is struck out. One that stands out is bold: a success or a mark if the
/// pool has such things, and otherwise a 1 or the highest face.
fn die(out: &mut Markdown, die: &RolledDie<'_>, shows_ends: bool) -> fmt::Result {
    let Value::Number(number) = die.value() else {
        let (text, is_dropped) =
            (die.value().as_text().unwrap_or_default().trim(), die.is(Fate::Dropped));
        // Symbol dice have commas of their own, and blank faces.
        let quote = if text.is_empty() || text.contains(',') { "\"" } else { "" };
        out.write_str(if is_dropped { "~~" } else { "" })?;
        out.plain(&format!("{quote}{text}{quote}"))?;
        return out.write_str(if is_dropped { "~~" } else { "" });
    };
    let replaced: Vec<f64> = die.replaced().take(MOST_REROLLS + 1).collect();
    out.write_str(if replaced.len() > MOST_REROLLS { "…→" } else { "" })?;
    replaced.iter().take(MOST_REROLLS).rev().try_for_each(|face| write!(out, "~~{face}~~→"))?;
    let is_extreme =
        shows_ends && (number == 1.0 || die.sides().is_some_and(|sides| number >= sides.into()));
    let is_marked = [Fate::Success, Fate::Critical, Fate::Fumble].iter().any(|&fate| die.is(fate));
    match (die.is(Fate::Dropped), is_extreme || is_marked) {
        (true, _) => write!(out, "~~{number}~~")?,
        (false, true) => write!(out, "**{number}**")?,
        (false, false) => write!(out, "{number}")?,
    }
    die.face_of_set().try_for_each(|face| write!(out, "×{face}"))?;
    MARKS.iter().filter(|(fate, _)| die.is(*fate)).try_for_each(|(_, mark)| out.write_str(mark))
}
