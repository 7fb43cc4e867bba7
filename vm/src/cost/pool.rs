//! What pools and groups cost. The general roller pays as it goes, and the optimiser and the odds add
//! up the most that it can pay.

use super::Spending;
use crate::dice::{Action, Group, Modifier, Pool, PoolFunction};

/// Totals take room in the trace as dice do, so they cost more than a step.
pub(crate) const TOTAL_IN_GROUP: u64 = 4;
/// Hashing a die takes several times as long as comparing it.
const UNIQUE_DIE: u64 = 4;

/// A face with a computed weight is checked, copied and sorted.
const WEIGHT: u64 = 4;

/// The steps that it costs to make a pool's die.
pub(crate) fn of_weights(pool: &Pool) -> u64 {
    WEIGHT * pool.weights() as u64
}

/// The steps that it costs to fill in a pool's modifiers, of which it heeds so many. A maxed pool must
/// still go through those that it skips.
pub(crate) fn of_filling(pool: &Pool, heeded: usize) -> u64 {
    (heeded as u64).max(pool.modifiers.len() as u64 / super::WORDS_PER_STEP)
}

/// Each die of a held pool takes room until the roll ends, so it costs more than a step to make.
pub(crate) const HELD_DIE: u64 = 4;

/// The steps that it costs to draw so many cards from a deck with so many faces.
pub(crate) fn of_cards(cards: u64, faces: u64) -> u64 {
    cards.saturating_add(WEIGHT).saturating_mul(faces)
}

/// The steps that a pool function costs, if it reads so many dice and bytes of their faces.
pub(crate) fn of_function(function: PoolFunction, modifiers: usize, dice: u64, bytes: u64) -> u64 {
    let each = match function {
        PoolFunction::Count | PoolFunction::Nth => 0,
        PoolFunction::Rest | PoolFunction::Leading => return 2 * HELD_DIE,
        PoolFunction::Total if modifiers == 0 => 1,
        PoolFunction::Straight | PoolFunction::Beats | PoolFunction::Symbols => 1,
        PoolFunction::Hold | PoolFunction::Join | PoolFunction::Push | PoolFunction::Without => {
            HELD_DIE
        }
        PoolFunction::Sets | PoolFunction::Select | PoolFunction::Total => {
            2 * HELD_DIE + modifiers as u64
        }
    };
    (dice.saturating_add(1).saturating_mul(each)).saturating_add(bytes / super::WORDS_PER_STEP)
}

/// The steps that a pass costs for each die.
pub(crate) fn of_pass<N: Copy>(pass: &[Modifier<N>]) -> u64 {
    if pass[0].traits().needs_order { UNIQUE_DIE } else { pass.len() as u64 }
}

/// The steps that a question costs for each die, total or pool that it is asked of.
pub(crate) fn of_question<N>(modifiers: &[Modifier<N>]) -> u64 {
    1 + modifiers.len() as u64
}

/// How many tests a face that is drawn again may have to pass. A pick brings that of its explosion.
fn rerolls<N: Copy>(modifiers: &[Modifier<N>]) -> u64 {
    let tests = |it: &Modifier<N>| {
        u64::from(it.caps() || matches!(it.traits().action, Action::Reroll(_)))
            + 2 * u64::from(it.pick().is_some())
    };
    modifiers.iter().map(tests).sum()
}

/// The most steps that a pool costs for each die that it draws. A reroll tests its new face again.
pub(crate) fn of_each_die<N: Copy>(modifiers: &[Modifier<N>]) -> u64 {
    modifiers.chunks(1).map(of_pass).sum::<u64>() + rerolls(modifiers)
}

/// The most steps that a pool costs apart from its dice.
pub(crate) fn of_setup<N: Copy>(modifiers: &[Modifier<N>]) -> u64 {
    // Checking that joined rerolls can end may leap over two runs of faces for each of them.
    let joined = rerolls(modifiers);
    modifiers.len() as u64 + if joined > 1 { joined * (2 * joined + 2) } else { 0 }
}

/// The most that a pool spends if it starts with at most `count` dice, and draws at most `draws`.
pub(crate) fn of_pool<N: Copy>(modifiers: &[Modifier<N>], count: u64, draws: u64) -> Spending {
    let (mut dice, mut steps) = (count, of_setup(modifiers));
    let waiting =
        |last: bool| modifiers.chunks(1).filter(move |it| it[0].traits().comes_last == last);
    for modifier in waiting(false).chain(waiting(true)) {
        steps = steps.saturating_add(of_pass(modifier).saturating_mul(dice));
        dice = if modifier[0].traits().adds_dice { draws } else { dice };
    }
    let again = rerolls(modifiers).saturating_mul(draws.saturating_sub(count));
    Spending { dice: draws, steps: steps.saturating_add(again) }
}

/// The steps that a group's questions cost for each die or total.
pub(crate) fn of_each_member(group: &Group) -> u64 {
    group.questions.iter().map(|modifiers| of_question(modifiers)).sum()
}

/// The steps that a group costs, if its pools have this many dice.
pub(crate) fn of_group(group: &Group, dice: u64) -> u64 {
    let totals = group.totals() as u64;
    let members = dice.saturating_add(totals + group.pools().max(1) as u64);
    members.saturating_mul(of_each_member(group)).saturating_add(TOTAL_IN_GROUP * totals)
}
