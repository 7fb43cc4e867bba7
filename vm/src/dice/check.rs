//! Which dice a modifier acts on, and whether its loop can end.

use super::{Action, End, Modifier, Per, Point, Redraws, Shape, Target, Traits, Verb};
use crate::base::limits::Budget;
use crate::base::number::Compare;
use crate::{Error, Limits, Result};

/// The modifiers that act in written order, each with the neighbours that it absorbs.
///
/// Rerolls of one kind that are written side by side are one modifier matching any of them, and
/// a cap or a pick belongs to what it follows.
pub(crate) fn passes(modifiers: &[Modifier<f64>]) -> impl Iterator<Item = &[Modifier<f64>]> {
    let joined = |a: &Modifier<f64>, b: &Modifier<f64>| {
        let action = a.traits().action;
        b.caps()
            || b.pick().is_some()
            || matches!(action, Action::Reroll(_)) && action == b.traits().action
    };
    modifiers.chunk_by(joined).filter(|pass| !pass[0].traits().comes_last)
}

/// How often a pass may draw again: for the whole pool, and for each die.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Caps {
    pub pool: u64,
    pub die: u64,
}

impl Caps {
    pub const NONE: Self = Self { pool: u64::MAX, die: u64::MAX };

    pub fn of(pass: &[Modifier<f64>]) -> Self {
        pass.iter().fold(Self::NONE, |caps, modifier| match modifier.traits().action {
            Action::Cap(Per::Pool | Per::Turns, most) => {
                Self { pool: caps.pool.min(most as u64), ..caps }
            }
            Action::Cap(Per::Die, most) => Self { die: caps.die.min(most as u64), ..caps },
            _ => caps,
        })
    }

    /// The end whose dice a reroll takes first, if it may not reach them all.
    pub fn first_end(pass: &[Modifier<f64>]) -> Option<End> {
        let is_high = |at: Point<f64>| matches!(at.compare, Compare::Greater | Compare::AtLeast);
        let is_high = matches!(pass[0].traits().target, Target::Point(at) if is_high(at));
        let is_ranked =
            pass.iter().any(|it| matches!(it.traits().action, Action::Cap(Per::Pool, _)));
        is_ranked.then_some(if is_high { End::Highest } else { End::Lowest })
    }
}

/// The values that set off a pass.
#[derive(Clone, Copy)]
pub(crate) struct Trigger<'a> {
    pub pass: &'a [Modifier<f64>],
    pub shape: Shape<'a>,
}

impl Trigger<'_> {
    #[inline]
    fn point(self, modifier: &Modifier<f64>) -> Point<f64> {
        match modifier.traits().target {
            Target::Every => Point { compare: Compare::AtMost, number: f64::INFINITY },
            Target::None => Point { compare: Compare::Greater, number: f64::INFINITY },
            Target::Face(End::Highest) => Point::equal_to(self.shape.highest()),
            Target::Face(End::Lowest) => Point::equal_to(self.shape.lowest()),
            Target::Point(point) => point,
        }
    }

    #[inline]
    pub fn matches(self, value: f64) -> bool {
        self.pass.iter().any(|modifier| self.point(modifier).matches(value))
    }

    /// Whether every face matches. A die can have billions, so this leaps over each matching run.
    pub fn matches_all(self, budget: &mut Budget) -> Result<bool> {
        let mut face = self.shape.lowest();
        loop {
            // One point has at most two runs, so only several together can take long.
            if self.pass.len() > 1 {
                budget.spend_steps(self.pass.len() as u64)?;
            }
            let before = face;
            for point in self.pass.iter().map(|modifier| self.point(modifier)) {
                if point.matches(face) {
                    match end_of_run(point, face, self.shape) {
                        Some(next) => face = next,
                        None => return Ok(true),
                    }
                }
            }
            if face == before {
                return Ok(false);
            }
        }
    }
}

/// The first face above a matching one that the point might not match.
fn end_of_run(point: Point<f64>, face: f64, shape: Shape<'_>) -> Option<f64> {
    match point.compare {
        Compare::Equal | Compare::AtMost => shape.at_least(point.number.next_up()),
        Compare::Less | Compare::NotEqual if face < point.number => shape.at_least(point.number),
        _ => None,
    }
}

/// Whether the point matches every face of the die.
pub fn every_face_matches(point: Point<f64>, shape: Shape<'_>) -> bool {
    let trigger = Trigger { pass: &[Modifier::Success(point)], shape };
    trigger.matches_all(&mut Budget::new(&Limits::default())) == Ok(true)
}

/// Refuses a pool with a loop that can never end, for a compiler that knows its numbers.
pub fn check_ends(count: u64, shape: Shape<'_>, modifiers: &[Modifier<f64>]) -> Result<()> {
    // A check that takes longer than this is left to run time, which pays for it.
    let limits = Limits { steps: 16 * modifiers.len() as u64, ..Limits::default() };
    match Budget::new(&limits).check_ends(count, shape, modifiers) {
        Err(error) if error.code() == ENDLESS => Err(error),
        _ => Ok(()),
    }
}

const ENDLESS: &str = "endless-loop";

impl Budget {
    /// Refuses a pool with a loop that can never end, before any die is drawn.
    pub(crate) fn check_ends(
        &mut self,
        count: u64,
        shape: Shape<'_>,
        modifiers: &[Modifier<f64>],
    ) -> Result<()> {
        // The fewest dice that are sure to show one of the die's own faces.
        let mut on_faces = count;
        for pass in passes(modifiers) {
            let trigger = Trigger { pass, shape };
            let Traits { action, redraws, leaves_the_faces, .. } = pass[0].traits();
            let may_go_on = redraws == Redraws::Endless && Caps::of(pass) == Caps::NONE;
            let mut is_endless = || Ok::<_, Error>(may_go_on && trigger.matches_all(self)?);
            match action {
                Action::Select(selection) => on_faces = selection.fewest(on_faces),
                Action::Picked(Verb::Keep | Verb::Drop) => on_faces = 0,
                Action::Explode(_) if is_endless()? => {
                    return Err(Error::new(ENDLESS, "every face explodes, so the roll never ends")
                        .with_help("explode on fewer faces, or only once"));
                }
                Action::Reroll(_) if is_endless()? => {
                    let message = "every face is rerolled, so the roll never ends";
                    return Err(
                        Error::new(ENDLESS, message).with_help("reroll fewer faces, or only once")
                    );
                }
                Action::Unique(_) if on_faces > shape.distinct() && is_endless()? => {
                    return Err(shape.out_of_faces());
                }
                Action::Explode(_) | Action::Reroll(_) | Action::Unique(_) | Action::Clamp(..) => {}
                Action::Cap(..) | Action::Success | Action::Failure => {}
                Action::Mark(_)
                | Action::Sort(_)
                | Action::Picked(Verb::Reroll)
                | Action::Pick(_) => {}
            }
            if leaves_the_faces {
                on_faces = 0;
            }
        }
        Ok(())
    }
}

impl Shape<'_> {
    #[cold]
    pub(crate) fn out_of_faces(self) -> Error {
        let faces = self.distinct();
        let message = format!("more than {faces} dice cannot all differ, so the roll never ends");
        Error::new(ENDLESS, message).with_help("roll fewer dice, or reroll duplicates only once")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dice::Retry;
    use crate::testing::point;

    #[test]
    fn leaping_over_faces_finds_what_testing_each_does() {
        let points =
            Compare::ALL.iter().flat_map(|&op| [0.0, 1.0, 2.5, 3.0, 4.0].map(|at| point(op, at)));
        let rerolls =
            Vec::from_iter(points.map(|at| Modifier::Reroll(Retry::UntilSettled, Some(at))));
        for pass in rerolls.iter().flat_map(|&a| rerolls.iter().map(move |&b| [a, b])) {
            let trigger = Trigger { pass: &pass, shape: Shape::Numbered(4) };
            let each = (1..=4).all(|face| trigger.matches(face.into()));
            assert_eq!(
                trigger.matches_all(&mut Budget::new(&Limits::default())),
                Ok(each),
                "{pass:?}"
            );
        }
    }

    #[test]
    fn only_the_dice_that_are_sure_to_stay_must_differ() {
        let unique = Modifier::Unique(Retry::UntilSettled, None);
        let ends = |first| check_ends(5, Shape::Numbered(3), &[first, unique]).is_ok();
        assert!(
            ends(Modifier::Keep(End::Highest, 3.0)) && !ends(Modifier::Keep(End::Highest, 4.0))
        );
        assert!(ends(Modifier::DropIf(point(Compare::Equal, 1.0))));
    }
}
