//! Rolling a function again until its condition holds, as if the failed attempts had never been.

use super::Machine;
use super::labels::LabelSum;
use crate::base::limits::Budget;
use crate::{Error, Result, cost};

/// What each attempt in progress started from, innermost last.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attempts {
    open: Vec<Attempt>,
    globals: Vec<f64>,
    labels: Vec<LabelSum>,
}

/// Where an attempt's code starts, and how long each list was then.
#[derive(Clone, Copy, Debug)]
struct Attempt {
    pc: usize,
    globals: usize,
    labels: usize,
    dice: usize,
    records: usize,
    past: usize,
    held: usize,
    failures: u64,
}

impl Attempts {
    pub fn clear(&mut self) {
        self.open.clear();
        self.globals.clear();
        self.labels.clear();
    }

    /// Explains a limit that was reached by trying again and again.
    pub fn explain(&self, error: Error) -> Error {
        match self.open.iter().map(|attempt| attempt.failures).max() {
            Some(failures @ 1..) if matches!(error.code(), "too-many-dice" | "too-many-steps") => {
                error.with_help(format!(
                    "the condition failed {failures} times: its odds show whether it can hold"
                ))
            }
            _ => error,
        }
    }
}

impl Machine {
    pub(super) fn attempt<const TRACE: bool>(
        &mut self,
        pc: usize,
        globals: usize,
        budget: &mut Budget,
    ) -> Result<()> {
        let (sums, Self { attempts, roller, .. }) = (self.labels.sums.len(), &mut *self);
        budget.spend_steps(cost::of_attempt(globals))?;
        attempts.open.push(Attempt {
            pc,
            globals: attempts.globals.len(),
            labels: attempts.labels.len(),
            dice: roller.dice.len(),
            records: roller.records.len(),
            past: roller.past.len(),
            held: roller.held.len(),
            failures: 0,
        });
        self.attempts.globals.extend(&self.regs[..globals]);
        self.attempts.labels.extend_from_slice(&self.labels.sums[..if TRACE { sums } else { 0 }]);
        Ok(())
    }

    /// Ends the last attempt, or else undoes it and gives the place to start again from.
    pub(super) fn settle<const TRACE: bool>(
        &mut self,
        holds: bool,
        budget: &mut Budget,
    ) -> Result<Option<usize>> {
        let Self { attempts, roller, labels, regs, .. } = self;
        if let Some(done) = attempts.open.pop_if(|_| holds) {
            attempts.globals.truncate(done.globals);
            attempts.labels.truncate(done.labels);
        }
        let Some(failed) = attempts.open.last_mut().filter(|_| !holds) else { return Ok(None) };
        let globals = &attempts.globals[failed.globals..];
        failed.failures += 1;
        budget.spend_steps(cost::of_attempt(globals.len()))?;
        regs[..globals.len()].copy_from_slice(globals);
        if TRACE {
            labels.sums.clear();
            labels.sums.extend_from_slice(&attempts.labels[failed.labels..]);
        }
        roller.dice.truncate(failed.dice);
        roller.records.truncate(failed.records);
        roller.past.truncate(failed.past);
        roller.held.truncate(failed.held);
        Ok(Some(failed.pc))
    }
}
