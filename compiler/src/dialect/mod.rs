//! The ways to read a formula. Each has a file that lists its choices, and the front end asks about a
//! choice, never about which dialect it is reading. Those with grammars of their own are in
//! `formula/platform`.

mod roll_a_d6;
mod standard;

use std::str::FromStr;

use rollvm::Error;
use rollvm::internal::{listed, quoted};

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
    /// For formulas stored for the Avrae bot, or its `d20` library.
    Avrae,
    /// For formulas stored for Foundry Virtual Tabletop. Its `@references` are inputs.
    Foundry,
    /// For formulas stored for Roll20. Its `@{attributes}` and `?{prompts}` are inputs.
    Roll20,
}

impl Dialect {
    /// Every dialect.
    pub const ALL: &[Self] =
        &[Self::Standard, Self::RollAD6, Self::Avrae, Self::Foundry, Self::Roll20];

    /// Its name in an option, such as `roll-a-d6`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::RollAD6 => "roll-a-d6",
            Self::Avrae => "avrae",
            Self::Foundry => "foundry",
            Self::Roll20 => "roll20",
        }
    }

    /// How it reads our own language, in which tables are written whatever the dialect.
    pub(crate) fn choices(self) -> &'static Choices {
        match self {
            Self::Standard | Self::Avrae | Self::Foundry | Self::Roll20 => &standard::CHOICES,
            Self::RollAD6 => &roll_a_d6::CHOICES,
        }
    }
}

impl FromStr for Dialect {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        Self::ALL.iter().copied().find(|it| it.name().eq_ignore_ascii_case(name)).ok_or_else(|| {
            let known = listed(Self::ALL.iter().map(|it| it.name()));
            Error::new("unknown-dialect", format!("there is no dialect named {}", quoted(name)))
                .with_help(format!("the dialects are {known}"))
        })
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
