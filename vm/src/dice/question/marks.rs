//! Reading dice where they lie, in the order rolled, and marking them for the trace.

use super::{Scoring, Total, descending, fold};
use crate::Result;
use crate::base::number;
use crate::dice::{Action, End, Fate, Keep, Modifier, Rolled, Selection, Verb};

/// Applies a pass to the dice not yet dropped, if it keeps or drops.
pub(crate) fn select(pass: &[Modifier<f64>], dice: &mut [Rolled], values: &mut Vec<f64>) {
    if let Some(selection) = pass[0].selection() {
        selection.apply(dice, values);
    } else if let Action::Picked(verb @ (Verb::Keep | Verb::Drop)) = pass[0].traits().action {
        pick(pass, dice, values);
        for die in dice {
            let goes = die.take_pick() == (verb == Verb::Drop);
            die.mark_if(Fate::Dropped, goes);
        }
    }
}

/// Marks as picked each kept die that one of a pass's picks names.
pub(crate) fn pick(pass: &[Modifier<f64>], dice: &mut [Rolled], values: &mut Vec<f64>) {
    for named in pass.iter().filter_map(Modifier::pick) {
        match named {
            Selection::Ranks(end) => by_rank(end, dice, values, Rolled::pick_if),
            Selection::Values(at) => {
                dice.iter_mut().for_each(|die| die.pick_if(die.is_kept() && at.matches(die.value)))
            }
        }
    }
}

/// Tells `mark` whether each die not yet dropped is among these ranks. Among equals, the earlier is.
#[inline]
pub(super) fn by_rank(
    keep: Keep<f64>,
    dice: &mut [Rolled],
    values: &mut Vec<f64>,
    mark: impl Fn(&mut Rolled, bool),
) {
    // Negating the values turns keeping the lowest into keeping the highest.
    let sign = if keep.end == End::Lowest { -1.0 } else { 1.0 };
    values.clear();
    values.extend(dice.iter().filter(|die| die.is_kept()).map(|die| die.value * sign));
    let (threshold, mut ties) = match (keep.kept(values.len() as u64) as usize).checked_sub(1) {
        Some(last) => {
            let (better, &mut worst, _) = values.select_nth_unstable_by(last, descending);
            (worst, 1 + better.iter().filter(|&&value| value == worst).count())
        }
        None => (f64::INFINITY, 0),
    };
    for die in dice.iter_mut().filter(|die| die.is_kept()) {
        let value = die.value * sign;
        let tied = (value == threshold) & (ties > 0);
        ties -= usize::from(tied);
        mark(die, (value > threshold) | tied);
    }
}

/// The total of the kept dice, which are marked as successes and failures on the way.
pub(crate) fn total(scoring: Scoring, dice: &mut [Rolled], values: &mut Vec<f64>) -> Result<f64> {
    let (mut total, mut magnitude, mut whole) = (0.0, 0.0, true);
    for die in dice.iter_mut().filter(|die| die.is_kept()) {
        let score = scoring.score(die.value);
        die.mark_if(Fate::Success, scoring.counts() & (score > 0.0));
        die.mark_if(Fate::Failure, scoring.counts() & (score < 0.0));
        total += score;
        magnitude += score.abs();
        whole &= number::is_whole(score);
    }
    // Such a sum is the same in any order, so the dice need not be sorted for the fold.
    if whole && number::in_range(magnitude) {
        return Ok(total);
    }
    values.clear();
    values.extend(dice.iter().filter(|die| die.is_kept()).map(|die| die.value));
    values.sort_unstable_by(descending);
    fold(&Total::of(&[], values.len()), values)
}

/// Orders the display by the last sort among the modifiers. Equal dice stay in the order rolled.
pub(crate) fn sort(
    modifiers: &[Modifier<f64>],
    dice: &mut [Rolled],
    spare: &mut Vec<(u32, Rolled)>,
) {
    let sorts = |modifier: &Modifier<f64>| {
        if let Action::Sort(end) = modifier.traits().action { Some(end) } else { None }
    };
    let Some(first) = modifiers.iter().rev().find_map(sorts) else { return };
    spare.clear();
    spare.extend((0..).zip(dice.iter().copied()));
    sort_from(first, spare);
    dice.iter_mut().zip(spare.iter()).for_each(|(die, &(_, sorted))| *die = sorted);
}

/// Sorts dice from one end, each with its place in the order rolled. A stable sort would allocate, so
/// the places break ties.
pub(crate) fn sort_from(first: End, dice: &mut [(u32, Rolled)]) {
    dice.sort_unstable_by(|(i, a), (j, b)| {
        let order = descending(&a.value, &b.value);
        if first == End::Highest { order } else { order.reverse() }.then(i.cmp(j))
    });
}
