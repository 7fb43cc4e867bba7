//! What work costs: every price, by name. Work is paid for before it is done.
//!
//! An instruction of the general interpreter is one step, and so is each turn of a loop that does as
//! little. Work is counted and never timed, and memory is counted at fixed sizes, those of a
//! 64-bit machine. So a limit falls in the same place on every machine.

#[cfg(any(feature = "scripts", feature = "rules"))]
#[cfg_attr(not(all(feature = "scripts", feature = "rules")), expect(dead_code))]
pub(crate) mod dynamic;
pub(crate) mod odds;
mod pool;

pub(crate) use self::pool::*;
use crate::{Limits, Result};

pub(crate) const INSTRUCTION: u64 = 1;
/// How many of a call's arguments a step copies.
pub(crate) const ARGS_PER_STEP: u64 = 4;
/// How many words a step moves, clears or compares.
pub(crate) const WORDS_PER_STEP: u64 = 16;

/// An attempt at a condition keeps a copy of the globals, and goes back to it.
pub(crate) fn of_attempt(globals: usize) -> u64 {
    globals as u64
}

/// A joined text of this length is copied and hashed.
pub(crate) fn of_join(bytes: usize) -> u64 {
    8 + bytes as u64 / 4
}

/// A range of a sweep is kept in memory, so it costs what its bytes would.
pub(crate) fn of_sweep_range(numbers: usize) -> u64 {
    8 + 2 * numbers as u64
}

/// The most that a roll can spend of its limits, outside the tail.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spending {
    pub dice: u64,
    pub steps: u64,
}

impl Spending {
    pub(crate) const UNKNOWN: Self = Self { dice: u64::MAX, steps: u64::MAX };

    pub(crate) fn steps(steps: u64) -> Self {
        Self { dice: 0, steps }
    }

    pub(crate) fn times(self, count: u64) -> Self {
        Self { dice: self.dice.saturating_mul(count), steps: self.steps.saturating_mul(count) }
    }

    pub(crate) fn then(self, next: Self) -> Self {
        Self {
            dice: self.dice.saturating_add(next.dice),
            steps: self.steps.saturating_add(next.steps),
        }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        Self { dice: self.dice.max(other.dice), steps: self.steps.max(other.steps) }
    }

    pub(crate) fn check(self, limits: &Limits) -> Result<()> {
        match self {
            _ if self.dice > limits.dice => Err(limits.too_many_dice()),
            _ if self.steps > limits.steps => Err(limits.too_many_steps()),
            _ => Ok(()),
        }
    }
}
