//! Formulas from standard input, for the commands that take `-` in place of one.

use rollvm_compiler::host::{Failure, Job, Session};

use crate::options::Formula;
use crate::view::output::{Outcome, Output, Stop};

/// Answers each line at once. A fault in one is reported, and the next is read.
pub fn each_job(
    Formula { sweep, setup, .. }: &Formula,
    mut session: Session,
    out: &mut Output,
    mut answer: impl FnMut(&Job, &mut Output) -> Outcome,
) -> Outcome {
    for line in setup.language.typed_lines()? {
        let text = line?.text.map_err(Failure::from);
        let job = text.and_then(|formula| session.prepare(&formula, sweep.as_ref()));
        let outcome = job.map_err(Stop::from).and_then(|job| answer(&job, out));
        out.carry_on(outcome)?;
        if out.interrupted {
            break;
        }
    }
    Ok(())
}
