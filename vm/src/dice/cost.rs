//! What pools spend of the limits. The general roller pays these prices as it goes, and the faster
//! engines add them up beforehand.

use super::{Group, Modifier};
use crate::{Error, Limits};

/// Totals take room in the trace as dice do, so they cost more than a step.
pub(crate) const TOTAL_IN_GROUP: u64 = 4;

/// The steps that a pass costs for each die.
pub(crate) fn of_pass<N>(pass: &[Modifier<N>]) -> u64 {
    // Hashing a die takes several times as long as comparing it.
    if matches!(pass[0], Modifier::Unique(..)) { 4 } else { pass.len() as u64 }
}

/// The most steps that a pool costs for each die that it draws.
pub(crate) fn of_each_die(modifiers: &[Modifier]) -> u64 {
    let rerolls =
        modifiers.iter().filter(|modifier| matches!(modifier, Modifier::Reroll(..))).count() as u64;
    modifiers.chunks(1).map(of_pass).sum::<u64>() + rerolls
}

/// The most steps that a pool costs apart from its dice.
pub(crate) fn of_pool(modifiers: &[Modifier]) -> u64 {
    // Checking that joined rerolls can end may leap over two runs of faces for each of them.
    let joined =
        modifiers.iter().filter(|modifier| matches!(modifier, Modifier::Reroll(..))).count() as u64;
    modifiers.len() as u64 + if joined > 1 { joined * (2 * joined + 2) } else { 0 }
}

/// The steps that a group's questions cost for each die or total.
pub(crate) fn of_each_member(group: &Group) -> u64 {
    group.questions.iter().map(|modifiers| 1 + modifiers.len() as u64).sum()
}

/// The steps that a group costs apart from the dice of its pools.
pub(crate) fn of_group(group: &Group) -> u64 {
    let totals = group.totals() as u64;
    let members = totals + group.pools().max(1) as u64;
    TOTAL_IN_GROUP * totals + members.saturating_mul(of_each_member(group))
}

/// The most that a roll can spend of its limits, outside the tail.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Spending {
    pub dice: u64,
    pub steps: u64,
}

impl Spending {
    pub(crate) const UNKNOWN: Self = Self { dice: u64::MAX, steps: u64::MAX };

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

    pub(crate) fn check(self, limits: &Limits) -> Result<(), Error> {
        match self {
            _ if self.dice > limits.dice => Err(limits.too_many_dice()),
            _ if self.steps > limits.steps => Err(limits.too_many_steps()),
            _ => Ok(()),
        }
    }
}
