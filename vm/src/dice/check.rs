//! Which dice a modifier acts on, and whether its loop can end.

use super::{Chain, Point, Retry, Shape, Step};
use crate::base::limits::Budget;
use crate::base::number::Compare;
use crate::{Error, Limits};

/// The steps that act in written order, each with the neighbours that it absorbs.
///
/// Rerolls of one kind that are written side by side are one modifier matching any of them.
pub(crate) fn passes(steps: &[Step<f64>]) -> impl Iterator<Item = &[Step<f64>]> {
    let joined = |a: &Step<f64>, b: &Step<f64>| match (a, b) {
        (Step::Reroll(first, _), Step::Reroll(second, _)) => first == second,
        _ => false,
    };
    steps.chunk_by(joined).filter(|pass| !pass[0].comes_last())
}

/// The values that set off a pass.
#[derive(Clone, Copy)]
pub(crate) struct Trigger<'a> {
    pub pass: &'a [Step<f64>],
    pub shape: Shape<'a>,
}

impl Trigger<'_> {
    #[inline]
    fn point(self, step: &Step<f64>) -> Point<f64> {
        match *step {
            Step::Explode(_, at) | Step::Critical(at) => {
                at.unwrap_or_else(|| Point::equal_to(self.shape.highest()))
            }
            Step::Reroll(_, at) | Step::Fumble(at) => {
                at.unwrap_or_else(|| Point::equal_to(self.shape.lowest()))
            }
            Step::Unique(_, Some(at)) | Step::Success(at) | Step::Failure(at) => at,
            _ => Point { compare: Compare::AtMost, number: f64::INFINITY },
        }
    }

    #[inline]
    pub fn matches(self, value: f64) -> bool {
        self.pass.iter().any(|step| self.point(step).matches(value))
    }

    /// Whether every face matches. A die can have billions, so this leaps over each matching run.
    pub fn matches_all(self, budget: &mut Budget<'_>) -> Result<bool, Error> {
        let mut face = self.shape.lowest();
        loop {
            // One point has at most two runs, so only several together can take long.
            if self.pass.len() > 1 {
                budget.spend_steps(self.pass.len() as u64)?;
            }
            let before = face;
            for point in self.pass.iter().map(|step| self.point(step)) {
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
    let trigger = Trigger { pass: &[Step::Success(point)], shape };
    trigger.matches_all(&mut Budget::new(&Limits::default())) == Ok(true)
}

/// Refuses a pool with a loop that can never end, for a compiler that knows its numbers.
pub fn check_ends(count: u64, shape: Shape<'_>, steps: &[Step<f64>]) -> Result<(), Error> {
    // A check that takes longer than this is left to run time, which pays for it.
    let limits = Limits { steps: 16 * steps.len() as u64, ..Limits::default() };
    match Budget::new(&limits).check_ends(count, shape, steps) {
        Err(error) if error.code() == ENDLESS => Err(error),
        _ => Ok(()),
    }
}

const ENDLESS: &str = "endless-loop";

impl Budget<'_> {
    /// Refuses a pool with a loop that can never end, before any die is drawn.
    pub(crate) fn check_ends(
        &mut self,
        count: u64,
        shape: Shape<'_>,
        steps: &[Step<f64>],
    ) -> Result<(), Error> {
        // The fewest dice that are sure to show one of the die's own faces.
        let mut on_faces = count;
        for pass in passes(steps) {
            let trigger = Trigger { pass, shape };
            match pass[0] {
                Step::Keep(_, kept) => on_faces = on_faces.min(kept as u64),
                Step::Drop(_, dropped) => on_faces = on_faces.saturating_sub(dropped as u64),
                Step::Explode(chain, _) if chain != Chain::Once && trigger.matches_all(self)? => {
                    return Err(Error::new(ENDLESS, "every face explodes, so the roll never ends")
                        .with_help("explode on fewer faces, or only once"));
                }
                Step::Reroll(Retry::UntilSettled, _) if trigger.matches_all(self)? => {
                    return Err(Error::new(
                        ENDLESS,
                        "every face is rerolled, so the roll never ends",
                    )
                    .with_help("reroll fewer faces, or only once"));
                }
                Step::Unique(Retry::UntilSettled, _)
                    if on_faces > shape.distinct() && trigger.matches_all(self)? =>
                {
                    return Err(shape.out_of_faces());
                }
                _ => {}
            }
            if pass[0].leaves_the_faces() {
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
