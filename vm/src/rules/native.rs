//! The natives of rules, as one table. The numbers are stored in `.rbc` files, so they never change.

use std::ops::RangeInclusive;

use super::declarations::{Declarations, Pick};
use super::number::Arithmetic;
use super::value::Comparison;

/// The most times that `repeat` calls its function.
pub const MOST_REPEATS: i64 = 100;

const ANY: usize = usize::MAX;

macro_rules! natives {
    ($declared:ident, $operand:ident; $(
        $(#[$doc:meta])* $number:literal $name:ident $([$table:expr])? ($args:expr);
    )*) => {
        /// An operation of rules. In brackets is what its operand indexes, and in parentheses how
        /// many arguments it takes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Native { $($(#[$doc])* $name = $number),* }

        impl Native {
            /// Every native, in the order of its number.
            pub const ALL: &'static [Self] = &[$(Self::$name),*];

            /// How many arguments it may have, or `None` if the operand points at nothing.
            pub(super) fn arity(
                self,
                $operand: usize,
                $declared: &Declarations,
            ) -> Option<RangeInclusive<usize>> {
                match self {$(
                    Self::$name => {
                        $($table.get($operand)?;)?
                        Some($args)
                    }
                )*}
            }
        }
    };
}

fn exactly(count: usize) -> RangeInclusive<usize> {
    count..=count
}

natives! { declared, at;
    /// Looks a name up: local, player, global, then special.
    0 Get[declared.variables](0..=0);
    /// Changes a variable by a value, once or a given number of times.
    1 Write[declared.writes](1..=2);
    /// Joins the pieces of a template.
    2 Join(0..=ANY);
    /// Joins the pieces of a template, and calculates it if it is a sum.
    3 Calculate(0..=ANY);
    /// Combines two numbers exactly.
    4 Arithmetic[Arithmetic::ALL](2..=2);
    /// Rounds a number to three decimals.
    5 Round(1..=1);
    /// Compares two values.
    6 Compare[Comparison::ALL](2..=2);
    /// Makes a list.
    7 List(0..=ANY);
    /// Marks a text as a position.
    8 Position(1..=1);
    /// The first value, or the second if that is empty.
    9 Otherwise(2..=2);
    /// Counts the items of a list, or those that are also in a second.
    10 Count(1..=2);
    /// The item of a list at an index.
    11 Item(2..=2);
    /// The indices of a `repeat`, given its count.
    12 Indices(1..=1);
    /// The players that a `who` stands for.
    13 Players(1..=1);
    /// Calls a function, whose locals last until the next `Leave`.
    14 Call[declared.calls](exactly(
        declared.calls[at].locals.len() + usize::from(declared.calls[at].sets_player)
    ));
    /// Restores the caller's locals and player.
    15 Leave(0..=0);
    /// Suspends the run for some seconds.
    16 Wait(1..=1);
    /// Queues the receivers of a signal.
    17 Signal(1..=1);
    /// Sends a command to the host.
    18 Command[declared.commands](exactly(declared.commands[at].params.len()));
    /// Whether the player holds a permission.
    19 Permitted(1..=1);
    /// Whether a rule has never run or, given a cooldown, last ran that long ago.
    20 Ready[declared.filters](0..=1);
    /// Notes that a rule runs now.
    21 Ran[declared.filters](0..=0);
    /// Whether this row has yet to match for this instance in this event.
    22 Unmatched(0..=0);
    /// Notes that it has.
    23 Matched(0..=0);
    /// Draws against a numerator, a denominator and a scale, and logs a miss.
    24 Chance(3..=3);
    /// Picks up to a count of targets from a list.
    25 PickItems[Pick::ALL](2..=2);
    /// Picks up to a count of targets from a group, or without one from all instances.
    26 PickInstances[Pick::ALL](1..=2);
    /// The subject, as a list of targets.
    27 PickSubject(0..=0);
    /// Makes a list, or one id, the targets of what follows.
    28 Aim(1..=1);
    /// Asks for replays of the subject.
    29 Retrigger(1..=1);
}

impl Native {
    pub(super) fn numbered(number: u8) -> Option<Self> {
        Self::ALL.get(usize::from(number)).copied()
    }
}
