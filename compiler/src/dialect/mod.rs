//! The readings of the formula language. Each has a file that lists its choices, and the front end
//! asks about a choice, never about which dialect it is reading.

mod roll_a_d6;
mod standard;

/// Which reading of the formula language to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// The language of the manual.
    #[default]
    Standard,
    /// For formulas stored by the roll-a-d6 library: `/` rounds down, an operator after dice compares
    /// their total, `&&` and `||` share a level and evaluate both sides, and each clause has its own
    /// local instances.
    RollAD6,
}

impl Dialect {
    pub(crate) fn choices(self) -> &'static Choices {
        match self {
            Self::Standard => &standard::CHOICES,
            Self::RollAD6 => &roll_a_d6::CHOICES,
        }
    }
}

/// Each point on which dialects differ.
pub(crate) struct Choices {
    pub division_rounds_down: bool,
    /// Whether an operator that touches dice, as in `4d6>3`, looks at each die, not at their total.
    pub compares_each_die: bool,
    /// Whether `&&` binds more tightly than `||`, and both skip a right side that cannot matter.
    pub short_circuits: bool,
    /// Whether `r[0]` is the same roll in every clause of a formula.
    pub clauses_share_instances: bool,
}
