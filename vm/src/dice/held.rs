//! Pools as values, and the functions of them. This is the definition that the odds must match.
//!
//! A held pool is its faces, from the highest down. A register holds it as a *handle*: an index into
//! the engine's own list of them, spelt as a number too large to be valid. The empty pool is 0.

use super::question::{self, Total, descending};
use super::{Action, Modifier};
use crate::base::message::{did_you_mean, listed, quoted};
use crate::base::number::{self, Binary, TOO_LARGE};
use crate::base::texts::Texts;
use crate::base::value::Kind;
use crate::base::wire::wire_enum;
use crate::{Error, Result};

/// The handle of the pool with this index. Doubles this large come in steps of two.
pub(crate) fn handle(index: usize) -> f64 {
    TOO_LARGE + 2.0 * index as f64
}

/// The index that a handle stands for, unless it is the empty pool or no handle at all.
pub(crate) fn index_of(handle: f64) -> Option<usize> {
    (handle >= TOO_LARGE).then(|| ((handle - TOO_LARGE) / 2.0) as usize)
}

wire_enum! {
    /// A function of held pools `a` and `b`, and of a number `x`.
    pub enum PoolFunction {
        /// The kept dice of a thrown pool.
        0 Hold,
        /// The dice of `a` and of `b`.
        1 Join,
        /// The dice of `a`, and one that shows `x`.
        2 Push,
        /// The dice of `a`, less one equal die for each of `b`.
        3 Without,
        /// The size of each group of equal faces in `a`.
        4 Sets,
        /// The dice of `a` that the question keeps.
        5 Select,
        /// The answer to the question about `a`.
        6 Total,
        /// How many dice `a` has.
        7 Count,
        /// The die of `a` at rank `x`, from 1 for the highest, or else 0.
        8 Nth,
        /// The longest run of faces in `a` that each differ from the next by 1.
        9 Straight,
        /// At how many ranks `a` has a higher die than `b` has.
        10 Beats,
        /// How many of the symbol `x` the faces of `a` list.
        11 Symbols,
        /// The dice of `a` but its highest.
        12 Rest,
        /// How many dice of `a` show its highest face.
        13 Leading,
    }
}

/// What a function is applied to. What it has no use for is empty or 0.
#[derive(Clone, Copy)]
pub(crate) struct Operands<'a> {
    pub pools: [&'a [f64]; 2],
    pub number: f64,
    pub question: &'a [Modifier<f64>],
    pub texts: &'a Texts,
}

impl PoolFunction {
    /// How many of its operands are pools. They come first.
    pub(crate) fn pools(self) -> usize {
        match self {
            Self::Hold => 0,
            Self::Join | Self::Without | Self::Beats => 2,
            Self::Push | Self::Sets | Self::Select | Self::Total | Self::Count => 1,
            Self::Nth | Self::Straight | Self::Symbols | Self::Rest | Self::Leading => 1,
        }
    }

    /// How many numbers it takes from the stack, before those of its question.
    pub fn operands(self) -> usize {
        self.pools() + usize::from(matches!(self, Self::Push | Self::Nth | Self::Symbols))
    }

    /// Whether its result is a pool.
    pub fn gives_pool(self) -> bool {
        matches!(
            self,
            Self::Hold
                | Self::Join
                | Self::Push
                | Self::Without
                | Self::Sets
                | Self::Select
                | Self::Rest
        )
    }

    /// Whether it is there for a loop to go through a pool from the top.
    pub(crate) fn steps_through(self) -> bool {
        matches!(self, Self::Rest | Self::Leading)
    }

    /// Whether its question may have this modifier.
    pub(crate) fn takes(self, modifier: &Modifier) -> bool {
        let ranks =
            modifier.keep().is_some() || matches!(modifier.traits().action, Action::Sort(_));
        ranks && matches!(self, Self::Select | Self::Total)
            || modifier.counts() && self == Self::Total
    }

    /// Gives its number, or else 0 and leaves its pool in `made`, which must be empty.
    pub(crate) fn apply(self, operands: Operands<'_>, made: &mut Vec<f64>) -> Result<f64> {
        let Operands { pools: [a, b], number: x, question, texts } = operands;
        match self {
            Self::Hold | Self::Join => made.extend(a.iter().chain(b)),
            Self::Push => made.extend(a.iter().chain([&number::checked(x)?])),
            Self::Without => made.extend(cancelled(a, b).filter(|it| !it.1).map(|(face, _)| face)),
            Self::Sets => made.extend(a.chunk_by(f64::eq).map(|set| set.len() as f64)),
            Self::Select => made.extend(&a[Total::of(question, a.len()).ranks]),
            Self::Rest => made.extend(a.iter().skip(1)),
            Self::Leading => return Ok(a.partition_point(|&face| face == a[0]) as f64),
            Self::Total => return question::answer(question, a),
            Self::Count => return Ok(a.len() as f64),
            Self::Nth => return Ok(a.get(rank(x)?).copied().unwrap_or(0.0)),
            Self::Straight => {
                let run = a.iter().fold(Run::default(), |run, &face| run.with(face));
                return Ok(run.longest);
            }
            Self::Beats => return Ok(a.iter().zip(b).filter(|(a, b)| a > b).count() as f64),
            Self::Symbols => {
                return number::checked(a.iter().map(|&face| symbols_on(face, x, texts)).sum());
            }
        }
        made.sort_unstable_by(descending);
        Ok(0.0)
    }
}

/// A rank that counts from 1, as an index.
pub(crate) fn rank(nth: f64) -> Result<usize> {
    if nth >= 1.0 {
        return Ok(nth as usize - 1);
    }
    Err(Error::new(
        "bad-rank",
        format!("ranks count from 1 for the highest die, and this one is {nth}"),
    ))
}

/// Each face of `a`, and whether one of `b` cancels it.
pub(crate) fn cancelled<'a>(a: &'a [f64], b: &'a [f64]) -> impl Iterator<Item = (f64, bool)> + 'a {
    let mut others = b.iter().peekable();
    a.iter().map(move |&face| {
        while others.next_if(|&&other| other > face).is_some() {}
        (face, others.next_if(|&&other| other == face).is_some())
    })
}

/// The runs among some faces, met from the highest down.
#[derive(Clone, Copy, Default)]
pub(crate) struct Run {
    pub last: f64,
    pub length: f64,
    pub longest: f64,
}

impl Run {
    pub fn with(self, face: f64) -> Self {
        let length = match Binary::Subtract.raw(self.last, face) {
            0.0 => self.length.max(1.0),
            1.0 => self.length + 1.0,
            _ => 1.0,
        };
        Self { last: face, length, longest: self.longest.max(length) }
    }
}

/// The symbols that a face lists between commas, each with how many it has of it.
fn symbols(face: &str) -> impl Iterator<Item = (&str, f64)> {
    let parts = face.split(',').map(str::trim).filter(|part| !part.is_empty());
    parts.map(|part| {
        let counted = part.split_once(char::is_whitespace);
        let counted =
            counted.and_then(|(count, name)| Some((name.trim_start(), count.parse::<u32>().ok()?)));
        counted.map_or((part, 1.0), |(name, count)| (name, count.into()))
    })
}

/// The text that a register stands for.
pub(crate) fn text(register: f64, texts: &Texts) -> &str {
    Kind::Text.read(register, texts).as_text().unwrap_or_default()
}

/// How many of a symbol are on a face. Both are texts.
pub(crate) fn symbols_on(face: f64, symbol: f64, texts: &Texts) -> f64 {
    let wanted = text(symbol, texts).trim();
    symbols(text(face, texts))
        .filter(|&(name, _)| name == wanted)
        .fold(0.0, |all, (_, count)| all + count)
}

/// Refuses a symbol that none of these faces lists.
pub fn check_symbol<'a>(symbol: &str, faces: impl Iterator<Item = &'a str> + Clone) -> Result<()> {
    let known = || faces.clone().flat_map(symbols).map(|(name, _)| name);
    if known().any(|name| name == symbol.trim()) {
        return Ok(());
    }
    let all: std::collections::BTreeSet<&str> = known().collect();
    let help = did_you_mean(symbol, all.iter().copied())
        .unwrap_or_else(|| format!("the symbols are {}", listed(all)));
    Err(Error::new("unknown-symbol", format!("no face has the symbol {}", quoted(symbol)))
        .with_help(help))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_face_lists_symbols_between_commas() {
        let listed = Vec::from_iter(symbols(" hit,2  big surge, ,3, 0 hit"));
        assert_eq!(listed, [("hit", 1.0), ("big surge", 2.0), ("3", 1.0), ("hit", 0.0)]);
    }

    #[test]
    fn a_run_skips_equal_faces_and_may_cross_zero() {
        let longest =
            |faces: &[f64]| faces.iter().fold(Run::default(), |run, &face| run.with(face)).longest;
        assert_eq!(
            [&[][..], &[0.0], &[-1.0], &[5.0, 4.0, 4.0, 3.0, 1.0], &[1.0, 0.0, -1.0]].map(longest),
            [0.0, 1.0, 1.0, 3.0, 3.0]
        );
    }
}
