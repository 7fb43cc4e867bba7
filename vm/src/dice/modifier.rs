//! Modifiers, and the one table of what each does.
//!
//! Engines never match on a [`Modifier`]. They read its [`Traits`], and match on its [`Action`] with
//! no wildcard, so the compiler lists the places that a new action must touch.

use super::Fate;
use crate::base::number::{Binary, Compare};
use crate::base::wire::{wire_enum, wire_fields, wire_variants};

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

wire_enum! {
    /// What a cap on rerolls or extra dice counts over.
    pub enum Per {
        0 Pool, 1 Die,
        /// The pool, whose dice take their turns in the order rolled.
        2 Turns,
    }
}

wire_enum! {
    /// What is done, once, to the dice that some picks name.
    pub enum Verb {
        0 Keep, 1 Drop, 2 Reroll,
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
        self.compare.unmended(value, self.number)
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
    /// Keeps only the dice that match.
    KeepIf(Point<N>),
    /// Drops the dice that match.
    DropIf(Point<N>),
    /// Limits how often the explosion or reroll before it draws again.
    Cap(Per, N),
    /// Acts on each die that any of the picks after it names.
    Picked(Verb),
    /// Names the dice that match, for the `Picked` or the explosion before it.
    Pick(Point<N>),
    /// Names so many dice at one end, for the `Picked` before it. Among equals, it names the earlier.
    PickEnd(End, N),
}

wire_variants!(Modifier {
    0 Keep(end, count), 1 Drop(end, count), 2 Explode(mode, point), 3 Reroll(retry, point),
    4 Unique(retry, point), 5 Min(least), 6 Max(most), 7 Success(point), 8 Failure(point),
    9 Critical(point), 10 Fumble(point), 11 Sort(end), 12 KeepIf(point), 13 DropIf(point),
    14 Cap(per, most), 15 Picked(verb), 16 Pick(point), 17 PickEnd(end, count),
});

impl Modifier {
    /// The modifier with this compare point, if it is of a kind that may have one or not.
    pub fn with_point(self, point: Option<Point>) -> Self {
        match self {
            Self::Explode(mode, _) => Self::Explode(mode, point),
            Self::Reroll(retry, _) => Self::Reroll(retry, point),
            Self::Unique(retry, _) => Self::Unique(retry, point),
            Self::Critical(_) => Self::Critical(point),
            Self::Fumble(_) => Self::Fumble(point),
            other => other,
        }
    }

    /// The modifier with its number, if it has one, taken from `next`.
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
            Self::KeepIf(at) => Modifier::KeepIf(point(at)),
            Self::DropIf(at) => Modifier::DropIf(point(at)),
            Self::Cap(per, ()) => Modifier::Cap(per, next()),
            Self::Picked(verb) => Modifier::Picked(verb),
            Self::Pick(at) => Modifier::Pick(point(at)),
            Self::PickEnd(end, ()) => Modifier::PickEnd(end, next()),
        }
    }
}

/// What engines know about a modifier.
#[derive(Clone, Copy)]
pub struct Traits<N> {
    pub action: Action<N>,
    /// The dice that it acts on.
    pub target: Target<N>,
    pub redraws: Redraws,
    /// Whether what it does to a die depends on no other die.
    pub acts_alone: bool,
    /// Whether the pool can end with more dice than it had.
    pub adds_dice: bool,
    /// Whether what it does depends on the order in which dice were rolled.
    pub needs_order: bool,
    /// Whether it can give a die a value that is not one of its faces.
    pub leaves_the_faces: bool,
    /// Whether it only reads the dice, and so waits for the others wherever it is written.
    pub comes_last: bool,
}

/// One of the few things that engines know how to do to dice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action<N> {
    Select(Selection<N>),
    /// Combines each die with a number, by `Max` or `Min`.
    Clamp(Binary, N),
    Explode(ExplodeMode),
    Reroll(Retry),
    Unique(Retry),
    /// Does nothing alone, but is part of the pass before it.
    Cap(Per, N),
    Picked(Verb),
    /// Also part of the pass before it, to whose dice it adds these.
    Pick(Selection<N>),
    Success,
    Failure,
    /// Only shows in the trace.
    Mark(Fate),
    /// Only orders the trace, with this end first.
    Sort(End),
}

/// Which dice stay. The others are dropped.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Selection<N> {
    Ranks(Keep<N>),
    Values(Point<N>),
}

/// The dice at one end of a pool.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Keep<N> {
    /// The end whose dice stay.
    pub end: End,
    /// Whether the number says how many go, and not how many stay.
    pub drops: bool,
    pub number: N,
}

/// The dice that set a modifier off.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target<N> {
    Every,
    None,
    /// Those that show the die's face at this end.
    Face(End),
    Point(Point<N>),
}

/// How often a modifier can draw again for one die.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Redraws {
    Never,
    Once,
    Endless,
}

impl<N: Copy> Modifier<N> {
    /// Its row of the table.
    #[inline(always)]
    pub fn traits(self) -> Traits<N> {
        use End::{Highest, Lowest};
        let alone = |action, target| Traits {
            action,
            target,
            redraws: Redraws::Never,
            acts_alone: true,
            adds_dice: false,
            needs_order: false,
            leaves_the_faces: false,
            comes_last: false,
        };
        let jointly = |action, target| Traits { acts_alone: false, ..alone(action, target) };
        let last = |action, target| Traits { comes_last: true, ..alone(action, target) };
        let ranks = |end, drops, number| {
            jointly(Action::Select(Selection::Ranks(Keep { end, drops, number })), Target::Every)
        };
        let values = |stay| alone(Action::Select(Selection::Values(stay)), Target::Point(stay));
        let clamp = |op, bound| Traits {
            leaves_the_faces: true,
            ..alone(Action::Clamp(op, bound), Target::Every)
        };
        let or = |at: Option<Point<N>>, default| at.map_or(default, Target::Point);
        let redraws = |once| if once { Redraws::Once } else { Redraws::Endless };
        match self {
            Self::Keep(end, count) => ranks(end, false, count),
            Self::Drop(end, count) => {
                ranks(if end == Lowest { Highest } else { Lowest }, true, count)
            }
            Self::KeepIf(at) => values(at),
            Self::DropIf(at) => values(Point { compare: at.compare.negated(), ..at }),
            Self::Explode(mode, at) => Traits {
                redraws: redraws(mode == ExplodeMode::Once),
                adds_dice: !mode.compounds(),
                leaves_the_faces: mode.compounds() || mode.penalty() != 0.0,
                ..alone(Action::Explode(mode), or(at, Target::Face(Highest)))
            },
            Self::Reroll(retry, at) => Traits {
                redraws: redraws(retry == Retry::Once),
                ..alone(Action::Reroll(retry), or(at, Target::Face(Lowest)))
            },
            Self::Unique(retry, at) => Traits {
                redraws: redraws(retry == Retry::Once),
                needs_order: true,
                ..jointly(Action::Unique(retry), or(at, Target::Every))
            },
            Self::Cap(per, most) => Traits {
                acts_alone: per == Per::Die,
                ..alone(Action::Cap(per, most), Target::None)
            },
            Self::Picked(verb) => Traits {
                redraws: if verb == Verb::Reroll { Redraws::Once } else { Redraws::Never },
                ..jointly(Action::Picked(verb), Target::None)
            },
            Self::Pick(at) => alone(Action::Pick(Selection::Values(at)), Target::Point(at)),
            Self::PickEnd(end, number) => {
                let ranks = Selection::Ranks(Keep { end, drops: false, number });
                jointly(Action::Pick(ranks), Target::None)
            }
            Self::Min(least) => clamp(Binary::Max, least),
            Self::Max(most) => clamp(Binary::Min, most),
            Self::Success(at) => last(Action::Success, Target::Point(at)),
            Self::Failure(at) => last(Action::Failure, Target::Point(at)),
            Self::Critical(at) => last(Action::Mark(Fate::Critical), or(at, Target::Face(Highest))),
            Self::Fumble(at) => last(Action::Mark(Fate::Fumble), or(at, Target::Face(Lowest))),
            Self::Sort(end) => last(Action::Sort(end), Target::Every),
        }
    }

    /// Which dice it leaves, if it keeps or drops.
    #[inline]
    pub fn selection(&self) -> Option<Selection<N>> {
        if let Action::Select(selection) = self.traits().action { Some(selection) } else { None }
    }

    /// The ranks that it leaves, if it keeps or drops by rank.
    #[inline]
    pub fn keep(&self) -> Option<Keep<N>> {
        match self.selection()? {
            Selection::Ranks(keep) => Some(keep),
            Selection::Values(_) => None,
        }
    }

    /// Whether it is a cap.
    pub fn caps(&self) -> bool {
        matches!(self.traits().action, Action::Cap(..))
    }

    /// The dice that it names, if it is a pick.
    pub fn pick(&self) -> Option<Selection<N>> {
        if let Action::Pick(named) = self.traits().action { Some(named) } else { None }
    }

    /// Whether a cap may follow it.
    pub fn takes_cap(&self) -> bool {
        matches!(self.traits().action, Action::Explode(_) | Action::Reroll(_) | Action::Cap(..))
    }

    /// Whether it keeps or drops.
    pub fn selects(&self) -> bool {
        self.selection().is_some()
    }

    /// Whether it counts successes or failures.
    pub fn counts(&self) -> bool {
        matches!(self.traits().action, Action::Success | Action::Failure)
    }

    /// Whether a group may have it: it changes no die and draws none.
    pub fn suits_groups(&self) -> bool {
        use Action::{Pick, Picked, Sort};
        self.counts()
            || self.selects()
            || matches!(self.traits().action, Sort(_) | Pick(_) | Picked(Verb::Keep | Verb::Drop))
    }
}

impl Keep<f64> {
    /// How many of so many dice it leaves.
    pub fn kept(self, dice: u64) -> u64 {
        let named = (self.number as u64).min(dice);
        if self.drops { dice - named } else { named }
    }
}
