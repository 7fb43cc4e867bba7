//! Dice that are worth something other than their faces, though every test still reads the face.

use rollvm::internal::{Binary, Compare, Modifier, Unary};

use super::code::{Code, Members, Slot, Test};
use crate::source::Span;

/// A change to what dice are worth.
#[derive(Clone)]
pub(super) enum Worth {
    /// A face that passes the test is worth the test's number.
    Clamp(Test),
    /// A die is worth 1 if it passes, and otherwise it is worth 0 and has failed.
    Successes(Test),
    /// The same, for a face that leaves this remainder when it is halved.
    Parity(f64),
    /// A die that passes is worth 1 and has failed, and any other is worth 0.
    Failures(Test),
    /// A die that passes, or with no test one that has failed, is worth minus 1 or minus its face.
    Deduct { test: Option<Test>, by_face: bool },
}

impl Worth {
    /// Whether it gives every die a new worth, whatever came before.
    pub fn counts(&self) -> bool {
        matches!(self, Self::Successes(_) | Self::Parity(_) | Self::Failures(_))
    }
}

/// What one face is worth after these changes.
pub(super) fn of_face(changes: &[Worth], face: &Code) -> Code {
    let (mut worth, mut missed, mut failed) = (face.clone(), None, None);
    for change in changes {
        worth = match change {
            Worth::Clamp(test) => test.of(face.clone()).choose(test.number.clone(), worth),
            Worth::Successes(test) => succeed(test.of(face.clone()), &mut missed, &mut failed),
            Worth::Parity(rest) => {
                let halved = face.clone().binary(Binary::Remainder, face.beside(2.0));
                succeed(
                    halved.compare(Compare::Equal, face.beside(*rest)),
                    &mut missed,
                    &mut failed,
                )
            }
            Worth::Failures(test) => failed.insert(test.of(face.clone())).clone(),
            Worth::Deduct { test, by_face } => {
                let own = test.as_ref().map(|test| test.of(face.clone())).or(missed.clone());
                let any =
                    own.into_iter().chain(failed.clone()).reduce(|a, b| a.binary(Binary::Or, b));
                let loss = if *by_face { face.clone() } else { face.beside(1.0) };
                any.unwrap_or(face.beside(0.0)).choose(loss.unary(Unary::Negate), worth)
            }
        };
    }
    worth
}

fn succeed(passes: Code, missed: &mut Option<Code>, failed: &mut Option<Code>) -> Code {
    (*missed, *failed) = (Some(passes.clone().compare(Compare::Equal, passes.beside(0.0))), None);
    passes
}

/// What a pool is worth after these changes. Where our own modifiers mean the same, it has those.
pub(super) fn of_pool(pool: Members, changes: &[Worth], face: Slot, span: Span) -> Code {
    let clamp = |pool: Members, test: &Test| {
        let modifier =
            if test.compare == Compare::Less { Modifier::Min(()) } else { Modifier::Max(()) };
        pool.add(modifier, Some(test.number.clone()))
    };
    let first_count = changes.iter().position(Worth::counts).unwrap_or(0);
    let pool = match &changes[first_count..] {
        [] => pool,
        [Worth::Clamp(test)] => clamp(pool, test),
        [Worth::Clamp(a), Worth::Clamp(b)] if are_apart(a, b) => clamp(clamp(pool, a), b),
        [.., Worth::Successes(test) | Worth::Failures(test)] => {
            pool.add_test(Modifier::Success, test.clone())
        }
        [Worth::Successes(hit), Worth::Deduct { test, by_face: false }]
            if test.as_ref().is_none_or(|miss| are_apart(hit, miss)) =>
        {
            let miss =
                test.clone().unwrap_or(Test { compare: hit.compare.negated(), ..hit.clone() });
            pool.add_test(Modifier::Success, hit.clone()).add_test(Modifier::Failure, miss)
        }
        _ => return pool.close(span).sum_of_each(face, of_face(changes, &Code::read(face, span))),
    };
    pool.close(span)
}

/// Whether it is plain that no face passes both tests.
fn are_apart(a: &Test, b: &Test) -> bool {
    let is_above = |high: &Test, low: &Test| {
        !matches!(high.compare, Compare::Less | Compare::AtMost)
            && !matches!(low.compare, Compare::Greater | Compare::AtLeast)
            && high.number.literal().zip(low.number.literal()).is_some_and(|(high, low)| high > low)
    };
    is_above(a, b) || is_above(b, a)
}
