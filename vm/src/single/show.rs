//! Traces as one line of plain text, short enough for a chat message whatever was rolled.

use std::fmt::{self, Display};

use crate::base::message::{printable, shortened};
use crate::{Fate, OwnedRoll, Roll, RollResult, RolledDie, RolledPool, Value};

const MOST_DICE: usize = 30;
const MOST_POOLS: usize = 10;
pub(super) const MOST_REROLLS: usize = 4;

/// What follows a die to which each of these has happened.
pub(super) const MARKS: [(Fate, &str); 6] = [
    (Fate::Clamped, "^"),
    (Fate::Exploded, "!"),
    (Fate::Success, "✓"),
    (Fate::Failure, "✗"),
    (Fate::Critical, "▲"),
    (Fate::Fumble, "▼"),
];

/// Users' text on one line, escaped and cut short.
pub fn inline(text: &str, length: usize) -> String {
    let words: Vec<&str> = text.split_ascii_whitespace().take(length).collect();
    printable(&shortened(&words.join(" "), length)).into_owned()
}

fn safely(value: Value<'_>) -> String {
    inline(&value.to_string(), 60)
}

/// Writes the first few items, and how many more there are.
fn abbreviate(
    f: &mut fmt::Formatter<'_>,
    items: impl ExactSizeIterator<Item = impl Display>,
    most: usize,
    separator: &str,
) -> fmt::Result {
    let more = items.len().saturating_sub(most);
    for (index, item) in items.take(most).enumerate() {
        write!(f, "{}{item}", if index == 0 { "" } else { separator })?;
    }
    if more > 0 { write!(f, "{separator}… {more} more") } else { Ok(()) }
}

/// The value with its fates: `(1)` dropped, `6!` exploded, `1→4` rerolled, `2^` clamped, `8✓`
/// success, `1✗` failure, `20▲` critical, `1▼` fumble and `3×5` a set of three fives.
impl Display for RolledDie<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (open, close) = if self.is(Fate::Dropped) { ("(", ")") } else { ("", "") };
        let replaced: Vec<f64> = self.replaced().take(MOST_REROLLS + 1).collect();
        write!(f, "{open}{}", if replaced.len() > MOST_REROLLS { "…→" } else { "" })?;
        replaced.iter().take(MOST_REROLLS).rev().try_for_each(|face| write!(f, "{face}→"))?;
        // A face that lists symbols would run into its neighbours.
        let shown = safely(self.value());
        let quote = if shown.is_empty() || shown.contains([',', ' ']) { "\"" } else { "" };
        write!(f, "{quote}{shown}{quote}")?;
        self.face_of_set().try_for_each(|face| write!(f, "×{face}"))?;
        MARKS.iter().filter(|mark| self.is(mark.0)).try_for_each(|mark| f.write_str(mark.1))?;
        f.write_str(close)
    }
}

impl RolledDie<'_> {
    pub(super) fn face_of_set(&self) -> impl Iterator<Item = f64> {
        self.is(Fate::Set).then(|| self.chain().next()).flatten().into_iter()
    }
}

/// The notation and its dice, such as `4d6kh3: 5 (1) 4 3`. A long pool is abbreviated.
impl Display for RolledPool<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", inline(self.notation(), 40))?;
        abbreviate(f, self.dice(), MOST_DICE, " ")
    }
}

/// The value, the clause and its pools, such as `14 ← 4d6kh3 + 2 [4d6kh3: 5 (1) 4 3]`.
impl Display for RollResult<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ← {}", safely(self.value()), inline(self.clause(), 120))?;
        if self.pools().len() == 0 {
            return Ok(());
        }
        f.write_str(" [")?;
        abbreviate(f, self.pools(), MOST_POOLS, "; ")?;
        f.write_str("]")
    }
}

/// Each result on a line of its own, up to twenty.
impl Display for Roll<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        abbreviate(f, self.results(), 20, "\n")
    }
}

impl Display for OwnedRoll {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_roll().fmt(f)
    }
}
