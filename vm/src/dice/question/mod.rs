//! What can be asked of some dice. A question is a [`Fold`] over their faces from the highest down.
//!
//! The roller runs it on the faces that came up, and the odds on every way that they could, merging
//! equal states. So an answer depends only on which faces show, even where fractions round.

mod marks;
mod scoring;

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

pub(crate) use self::marks::{pick, select, sort, sort_from, total};
pub(crate) use self::scoring::Scoring;
use super::{Action, End, Fate, Keep, Modifier, Rolled, Selection, Verb, passes};
use crate::Result;
use crate::base::number::Binary;

/// All that a fold remembers. The fewer values it can take, the cheaper its odds.
pub(crate) type Memory = SmallVec<[f64; 4]>;

pub(crate) trait Fold {
    fn start(&self) -> Memory;

    /// Takes the dice at these ranks, which all show this face. Ranks count from 0, and the dice
    /// that show one face may come in several runs.
    fn next(&self, memory: &mut [f64], face: f64, ranks: Range<usize>) -> Result<()>;

    fn finish(&self, memory: &[f64]) -> f64;

    /// How many of the highest dice it needs. It may not be shown the rest.
    fn depth(&self) -> usize;

    /// How many additions or the like [`next`](Self::next) takes for these ranks.
    fn steps(&self, _ranks: &Range<usize>) -> u64 {
        1
    }
}

/// Runs a fold on faces that are sorted from the highest.
pub(crate) fn fold(question: &impl Fold, faces: &[f64]) -> Result<f64> {
    let (mut memory, mut above) = (question.start(), 0);
    for run in faces[..question.depth().min(faces.len())].chunk_by(f64::eq) {
        question.next(&mut memory, run[0], above..above + run.len())?;
        above += run.len();
    }
    Ok(question.finish(&memory))
}

pub(crate) fn descending(a: &f64, b: &f64) -> std::cmp::Ordering {
    b.total_cmp(a)
}

/// The sum or count of the dice that some keeps and drops leave.
pub(crate) struct Total<'a> {
    pub ranks: Range<usize>,
    modifiers: &'a [Modifier<f64>],
    scoring: Scoring,
}

impl<'a> Total<'a> {
    /// The question that these modifiers ask of so many dice. None may be [`early`].
    pub fn of(modifiers: &'a [Modifier<f64>], dice: usize) -> Self {
        let ranks = modifiers.iter().filter_map(Modifier::keep).fold(0..dice, narrowed);
        Self { ranks, modifiers, scoring: Scoring::of(modifiers) }
    }

    pub fn counts(&self) -> bool {
        self.scoring.counts()
    }

    /// What a die at one of its ranks adds.
    pub fn score(&self, face: f64) -> f64 {
        let stays = |selection| match selection {
            Selection::Ranks(_) => true,
            Selection::Values(stay) => stay.matches(face),
        };
        let is_kept = self.modifiers.iter().filter_map(Modifier::selection).all(stays);
        if is_kept { self.scoring.score(face) } else { 0.0 }
    }
}

impl Fold for Total<'_> {
    fn start(&self) -> Memory {
        smallvec![0.0]
    }

    #[inline]
    fn next(&self, total: &mut [f64], face: f64, ranks: Range<usize>) -> Result<()> {
        let (score, dice) = (self.score(face), overlap(&ranks, &self.ranks));
        total[0] = match self.counts() {
            true => total[0] + score * dice as f64,
            // Each addition of a fraction may round, so they cannot be one product.
            false => (0..dice).try_fold(total[0], |total, _| Binary::Add.apply(total, score))?,
        };
        Ok(())
    }

    fn finish(&self, total: &[f64]) -> f64 {
        total[0]
    }

    fn depth(&self) -> usize {
        if self.ranks.is_empty() { 0 } else { self.ranks.end }
    }

    fn steps(&self, ranks: &Range<usize>) -> u64 {
        if self.counts() { 1 } else { overlap(ranks, &self.ranks) as u64 }
    }
}

/// How many ranks two runs share.
pub(crate) fn overlap(a: &Range<usize>, b: &Range<usize>) -> usize {
    a.end.min(b.end).saturating_sub(a.start.max(b.start))
}

/// How many of a question's modifiers must act before it can be a fold. Once dice have been dropped
/// for their values, a rank among the rest cannot be told until every face has been seen.
pub(crate) fn early(modifiers: &[Modifier<f64>]) -> usize {
    let by_rank = modifiers.iter().rposition(|it| it.keep().is_some()).unwrap_or(0);
    let by_value = modifiers[..by_rank].iter().rposition(|it| it.selects() && it.keep().is_none());
    let is_picking =
        |it: &Modifier<f64>| matches!(it.traits().action, Action::Picked(_) | Action::Pick(_));
    by_value.max(modifiers.iter().rposition(is_picking)).map_or(0, |last| last + 1)
}

/// How many of the equal dice at these ranks, among so many in all, a pass's picks name. Each pick
/// takes the earliest of them, so their union is the longest.
pub(crate) fn picked(pass: &[Modifier<f64>], face: f64, run: &Range<usize>, dice: usize) -> usize {
    let named = |pick| match pick {
        Selection::Ranks(keep) => overlap(run, &narrowed(0..dice, keep)),
        Selection::Values(at) => usize::from(at.matches(face)) * run.len(),
    };
    pass.iter().filter_map(Modifier::pick).map(named).max().unwrap_or(0)
}

/// The ranks that a keep or drop leaves of these.
fn narrowed(ranks: Range<usize>, keep: Keep<f64>) -> Range<usize> {
    let kept = keep.kept(ranks.len() as u64) as usize;
    if keep.end == End::Highest {
        ranks.start..ranks.start + kept
    } else {
        ranks.end - kept..ranks.end
    }
}

/// The answer to a group's question about faces that are sorted from the highest.
pub(crate) fn answer(modifiers: &[Modifier<f64>], faces: &[f64]) -> Result<f64> {
    let (first, rest) = modifiers.split_at(early(modifiers));
    if first.is_empty() {
        return fold(&Total::of(rest, faces.len()), faces);
    }
    let mut left = SmallVec::<[f64; 64]>::from_slice(faces);
    for pass in passes(first) {
        let (before, mut above) = (std::mem::take(&mut left), 0);
        for equals in before.chunk_by(f64::eq) {
            let (face, run) = (equals[0], above..above + equals.len());
            let stay = match (pass[0].selection(), pass[0].traits().action) {
                (Some(Selection::Ranks(keep)), _) => {
                    overlap(&run, &narrowed(0..before.len(), keep))
                }
                (Some(Selection::Values(at)), _) => usize::from(at.matches(face)) * run.len(),
                (None, Action::Picked(Verb::Keep)) => picked(pass, face, &run, before.len()),
                (None, _) => run.len() - picked(pass, face, &run, before.len()),
            };
            left.extend_from_slice(&equals[..stay]);
            above = run.end;
        }
    }
    fold(&Total::of(rest, left.len()), &left)
}

impl Selection<f64> {
    /// Marks as dropped the dice that it does not leave.
    pub(crate) fn apply(self, dice: &mut [Rolled], values: &mut Vec<f64>) {
        match self {
            Self::Ranks(keep) => {
                marks::by_rank(keep, dice, values, |die, stays| die.mark_if(Fate::Dropped, !stays))
            }
            Self::Values(stay) => {
                dice.iter_mut().for_each(|die| die.mark_if(Fate::Dropped, !stay.matches(die.value)))
            }
        }
    }

    /// The fewest of so many dice that it can leave.
    pub fn fewest(self, dice: u64) -> u64 {
        match self {
            Self::Ranks(keep) => keep.kept(dice),
            Self::Values(_) => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::number::Compare;
    use crate::testing::{every_roll, point};

    #[test]
    fn the_fold_gives_what_marking_the_dice_does() {
        let selections = [
            Modifier::Keep(End::Highest, 3.0),
            Modifier::Keep(End::Lowest, 2.0),
            Modifier::Drop(End::Highest, 1.0),
            Modifier::Drop(End::Lowest, 9.0),
            Modifier::KeepIf(point(Compare::Greater, 1.0)),
            Modifier::DropIf(point(Compare::Equal, 2.0)),
        ];
        let endings =
            [Modifier::Sort(End::Lowest), Modifier::Success(point(Compare::AtLeast, 2.0))];
        for (first, second) in selections.iter().flat_map(|&a| selections.map(|b| (a, b))) {
            for (mut faces, last) in
                every_roll(4, 3).flat_map(|faces| endings.map(|last| (faces.clone(), last)))
            {
                let (asked, spare) = ([first, second, last], &mut Vec::new());
                let mut dice = Vec::from_iter(faces.iter().copied().map(Rolled::new));
                asked
                    .iter()
                    .filter_map(Modifier::selection)
                    .for_each(|it| it.apply(&mut dice, spare));
                faces.sort_by(descending);
                assert_eq!(
                    answer(&asked, &faces),
                    total(Scoring::of(&asked), &mut dice, spare),
                    "{asked:?}"
                );
            }
        }
    }

    #[test]
    fn fractions_are_added_from_the_highest_down() {
        let mut dice = [0.1, 0.2, 0.3].map(Rolled::new);
        assert_eq!(total(Scoring::default(), &mut dice, &mut Vec::new()), Ok(0.3 + 0.2 + 0.1));
    }
}
