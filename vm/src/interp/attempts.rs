//! Rolling a function again until its condition holds, as if the failed attempts had never been.

use super::Machine;
use super::labels::OldSum;
use crate::base::limits::Budget;
use crate::{Error, Result, cost};

/// What each attempt in progress started from, innermost last.
#[derive(Clone, Debug, Default)]
pub(crate) struct Attempts {
    open: Vec<Attempt>,
    globals: Vec<f64>,
    /// The labels' sums that have changed since the outermost began. A copy of all the sums would be
    /// work that no step pays for, since a roll costs the same with a trace as without.
    old_sums: Vec<OldSum>,
}

/// Where an attempt's code starts, and how long each list was then.
#[derive(Clone, Copy, Debug)]
struct Attempt {
    pc: usize,
    globals: usize,
    sums: usize,
    old_sums: usize,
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
        self.old_sums.clear();
    }

    /// Remembers what a label's sum was, if an attempt may have to go back to that.
    #[inline]
    pub fn note(&mut self, old: Option<OldSum>) {
        self.old_sums.extend(old.filter(|_| !self.open.is_empty()));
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
    pub(super) fn attempt(&mut self, pc: usize, globals: usize, budget: &mut Budget) -> Result<()> {
        let Self { attempts, roller, labels, regs, .. } = self;
        budget.spend_steps(cost::of_attempt(globals))?;
        attempts.open.push(Attempt {
            pc,
            globals: attempts.globals.len(),
            sums: labels.sums.len(),
            old_sums: attempts.old_sums.len(),
            dice: roller.dice.len(),
            records: roller.records.len(),
            past: roller.past.len(),
            held: roller.held.len(),
            failures: 0,
        });
        attempts.globals.extend(&regs[..globals]);
        Ok(())
    }

    /// Ends the last attempt, or else undoes it and gives the place to start again from.
    pub(super) fn settle(&mut self, holds: bool, budget: &mut Budget) -> Result<Option<usize>> {
        let Self { attempts, roller, labels, regs, .. } = self;
        if let Some(done) = attempts.open.pop_if(|_| holds) {
            attempts.globals.truncate(done.globals);
            if attempts.open.is_empty() {
                attempts.old_sums.clear();
            }
        }
        let Some(failed) = attempts.open.last_mut().filter(|_| !holds) else { return Ok(None) };
        let globals = &attempts.globals[failed.globals..];
        failed.failures += 1;
        budget.spend_steps(cost::of_attempt(globals.len()))?;
        regs[..globals.len()].copy_from_slice(globals);
        attempts.old_sums.drain(failed.old_sums..).rev().for_each(|old| labels.restore(old));
        labels.sums.truncate(failed.sums);
        roller.dice.truncate(failed.dice);
        roller.records.truncate(failed.records);
        roller.past.truncate(failed.past);
        roller.held.truncate(failed.held);
        Ok(Some(failed.pc))
    }
}
