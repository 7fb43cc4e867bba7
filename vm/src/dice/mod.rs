//! Pools as data: a die and the steps that follow it. This module alone knows how to roll one.
//!
//! In bytecode a step's number is `()`, standing for a place on the stack. Rolling fills each in.

mod check;
pub(crate) mod cost;
mod die;
mod rolled;
pub(crate) mod tally;

use std::sync::Arc;

use smallvec::SmallVec;

pub(crate) use self::check::{Trigger, passes};
pub use self::check::{check_ends, every_face_matches};
pub use self::die::{Die, Faces, Shape};
pub use self::rolled::Fate;
pub(crate) use self::rolled::Rolled;
use crate::base::number::{self, Compare};
use crate::base::wire::{wire_enum, wire_fields, wire_variants};
use crate::{Error, Limits};

wire_enum! {
    /// One end of a pool sorted by value.
    pub enum End {
        0 Highest, 1 Lowest,
    }
}

wire_enum! {
    /// What an explosion does with its extra dice.
    pub enum ExplodeMode {
        /// They follow their parent as dice of their own.
        0 Separate,
        /// They are added into their parent.
        1 Compound,
        /// As `Separate`, but each counts one less.
        2 Penetrate,
        /// As `Compound`, but each counts one less.
        3 CompoundPenetrate,
        /// As `Separate`, but they do not explode in turn.
        4 Once,
    }
}

impl ExplodeMode {
    /// Whether the whole chain is one die.
    pub fn compounds(self) -> bool {
        matches!(self, Self::Compound | Self::CompoundPenetrate)
    }

    /// What each extra die loses.
    pub fn penalty(self) -> f64 {
        f64::from(matches!(self, Self::Penetrate | Self::CompoundPenetrate))
    }
}

wire_enum! {
    /// How often a die may be rolled again.
    pub enum Retry {
        0 UntilSettled, 1 Once,
    }
}

/// A compare point, such as "at least 8".
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point<N = ()> {
    pub compare: Compare,
    pub number: N,
}

wire_fields!(Point { compare, number });

impl Point<f64> {
    /// Whether a die with this value matches.
    #[inline]
    pub fn matches(self, value: f64) -> bool {
        self.compare.holds(value, self.number)
    }

    pub(crate) fn equal_to(number: f64) -> Self {
        Self { compare: Compare::Equal, number }
    }
}

/// A modifier. One without its compare point uses the default for its kind.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Modifier<N = ()> {
    Keep(End, N),
    Drop(End, N),
    Explode(ExplodeMode, Option<Point<N>>),
    Reroll(Retry, Option<Point<N>>),
    Unique(Retry, Option<Point<N>>),
    /// Raises each die to at least this.
    Min(N),
    /// Lowers each die to at most this.
    Max(N),
    Success(Point<N>),
    Failure(Point<N>),
    Critical(Option<Point<N>>),
    Fumble(Option<Point<N>>),
    /// Shows this end first.
    Sort(End),
}

wire_variants!(Modifier {
    0 Keep(end, count), 1 Drop(end, count), 2 Explode(mode, point), 3 Reroll(retry, point),
    4 Unique(retry, point), 5 Min(least), 6 Max(most), 7 Success(point), 8 Failure(point),
    9 Critical(point), 10 Fumble(point), 11 Sort(end),
});

impl Modifier {
    /// The step with its number, if it has one, taken from `next`.
    #[inline]
    pub fn fill<N>(self, next: &mut impl FnMut() -> N) -> Modifier<N> {
        let mut point = |point: Point| Point { compare: point.compare, number: next() };
        match self {
            Self::Explode(mode, at) => Modifier::Explode(mode, at.map(point)),
            Self::Reroll(retry, at) => Modifier::Reroll(retry, at.map(point)),
            Self::Unique(retry, at) => Modifier::Unique(retry, at.map(point)),
            Self::Success(at) => Modifier::Success(point(at)),
            Self::Failure(at) => Modifier::Failure(point(at)),
            Self::Critical(at) => Modifier::Critical(at.map(point)),
            Self::Fumble(at) => Modifier::Fumble(at.map(point)),
            Self::Keep(end, ()) => Modifier::Keep(end, next()),
            Self::Drop(end, ()) => Modifier::Drop(end, next()),
            Self::Min(()) => Modifier::Min(next()),
            Self::Max(()) => Modifier::Max(next()),
            Self::Sort(end) => Modifier::Sort(end),
        }
    }
}

impl<N: Copy> Modifier<N> {
    /// Whether it counts successes or failures.
    pub fn counts(&self) -> bool {
        matches!(self, Self::Success(_) | Self::Failure(_))
    }

    /// Whether it keeps or drops.
    pub fn selects(&self) -> bool {
        matches!(self, Self::Keep(..) | Self::Drop(..))
    }

    /// Whether it can draw more dice.
    pub(crate) fn draws_again(&self) -> bool {
        matches!(self, Self::Explode(..) | Self::Reroll(..) | Self::Unique(..))
    }

    /// Whether a group may have it: it changes no die and draws none.
    pub fn suits_groups(&self) -> bool {
        self.counts() || self.selects() || matches!(self, Self::Sort(_))
    }

    /// Whether it waits for all the others, wherever it is written.
    pub fn comes_last(&self) -> bool {
        self.counts() || matches!(self, Self::Critical(_) | Self::Fumble(_) | Self::Sort(_))
    }

    /// Whether it can give a die a value that is not one of its faces.
    pub fn leaves_the_faces(&self) -> bool {
        match self {
            Self::Explode(mode, _) => mode.compounds() || mode.penalty() != 0.0,
            modifier => matches!(modifier, Self::Min(_) | Self::Max(_)),
        }
    }
}

fn numbers_in(modifiers: &[Modifier]) -> usize {
    let mut count = 0;
    for modifier in modifiers {
        modifier.fill(&mut || count += 1);
    }
    count
}

/// At most one count of successes, and one of failures only beside it.
fn counts_once(modifiers: &[Modifier]) -> bool {
    let successes =
        modifiers.iter().filter(|modifier| matches!(modifier, Modifier::Success(_))).count();
    let failures =
        modifiers.iter().filter(|modifier| matches!(modifier, Modifier::Failure(_))).count();
    failures <= successes && successes <= 1
}

/// Some dice and their modifiers. Its numbers are the count, the sides unless faces are listed, and
/// then those of the steps.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    pub faces: Option<Arc<Faces>>,
    pub modifiers: SmallVec<[Modifier; 4]>,
}

wire_fields!(Pool { faces, modifiers });

impl Pool {
    /// How many numbers it takes from the stack.
    pub fn numbers(&self) -> usize {
        1 + usize::from(self.faces.is_none()) + numbers_in(&self.modifiers)
    }

    /// Whether its faces are named outcomes.
    pub fn is_text(&self) -> bool {
        self.faces.as_ref().is_some_and(|faces| faces.is_text())
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        counts_once(&self.modifiers)
    }

    /// Fills in the pool's numbers, giving its count and die and leaving its steps in `modifiers`.
    #[inline]
    pub fn resolve(
        &self,
        next: &mut impl FnMut() -> f64,
        limits: &Limits,
        modifiers: &mut Vec<Modifier<f64>>,
    ) -> Result<(u64, Shape<'_>), Error> {
        let count = number::count(next())?;
        let shape = match &self.faces {
            Some(faces) => Shape::Listed(faces),
            None => Shape::numbered(next(), limits)?,
        };
        shape.check_size(limits)?;
        fill_modifiers(&self.modifiers, next, modifiers)?;
        Ok((count, shape))
    }
}

/// Fills in the steps' numbers, refusing a negative keep or drop before any die is drawn.
pub(crate) fn fill_modifiers(
    written: &[Modifier],
    next: &mut impl FnMut() -> f64,
    filled: &mut Vec<Modifier<f64>>,
) -> Result<(), Error> {
    filled.clear();
    for modifier in written {
        let modifier = modifier.fill(next);
        if let Modifier::Keep(_, count) | Modifier::Drop(_, count) = modifier {
            number::count(count)?;
        }
        filled.push(modifier);
    }
    Ok(())
}

/// What a group ranks and counts.
#[derive(Clone, Copy, Debug)]
pub enum Members {
    /// The single dice of this many thrown pools.
    Pools(u32),
    /// This many numbers.
    Totals(u32),
}

wire_variants!(Members { 0 Pools(count), 1 Totals(count) });

/// Questions about one set of dice. Its numbers are its totals, then those of each question.
#[derive(Clone, Debug)]
pub struct Group {
    pub members: Members,
    /// A question is a list of keeps, drops, counts and sorts. An empty one asks for the sum.
    pub questions: Vec<Vec<Modifier>>,
}

wire_fields!(Group { members, questions });

impl Group {
    /// How many thrown pools it takes.
    pub fn pools(&self) -> usize {
        if let Members::Pools(count) = self.members { count as usize } else { 0 }
    }

    /// How many totals it takes from the stack.
    pub fn totals(&self) -> usize {
        if let Members::Totals(count) = self.members { count as usize } else { 0 }
    }

    /// How many numbers it takes from the stack.
    pub fn numbers(&self) -> usize {
        let asked: usize = self.questions.iter().map(|modifiers| numbers_in(modifiers)).sum();
        self.totals().saturating_add(asked)
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        let fits = |modifiers: &Vec<Modifier>| {
            modifiers.iter().all(Modifier::suits_groups) && counts_once(modifiers)
        };
        !self.questions.is_empty() && self.questions.iter().all(fits)
    }
}
