//! The budget for odds, and the account of probability that does not reach an outcome.

use std::cell::Cell;
use std::rc::Rc;

use crate::{Error, Result};

/// The bytes that tables may hold at once. Growing one can briefly double it.
const MOST_BYTES: u64 = 400 << 20;

pub(crate) const TOO_COSTLY: &str = "odds-too-costly";
pub(super) const UNBOUNDED: &str = "unbounded-odds";

/// How many steps go by between reports of progress: about a millisecond's worth.
const REPORT_EVERY: u64 = 1 << 20;

pub(crate) struct Meter<'p> {
    steps: Cell<u64>,
    /// Is told the steps done, and says whether to go on.
    progress: &'p dyn Fn(u64) -> bool,
    /// It is next told when fewer steps than this are left.
    report_at: Cell<u64>,
    is_cancelled: Cell<bool>,
    limit: u64,
    bytes: u64,
    held: Rc<Cell<u64>>,
}

/// Memory that counts against the meter until this is dropped.
pub(super) struct Lease {
    bytes: u64,
    held: Rc<Cell<u64>>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.held.set(self.held.get() - self.bytes);
    }
}

impl<'p> Meter<'p> {
    pub fn new(steps: u64) -> Self {
        Self {
            steps: Cell::new(steps),
            progress: &|_| true,
            report_at: Cell::new(steps.saturating_sub(REPORT_EVERY)),
            is_cancelled: Cell::new(false),
            limit: steps,
            bytes: MOST_BYTES,
            held: Rc::default(),
        }
    }

    pub fn with_progress(self, progress: &'p dyn Fn(u64) -> bool) -> Self {
        Self { progress, ..self }
    }

    pub fn with_bytes(self, bytes: u64) -> Self {
        Self { bytes, ..self }
    }

    /// Pays for `count` pieces of work that cost `each`.
    #[inline]
    pub fn spend(&self, count: usize, each: u64) -> Result<()> {
        self.steps.set(self.left_after(count, each)?);
        if self.steps.get() < self.report_at.get() { self.report() } else { Ok(()) }
    }

    /// As [`spend`](Self::spend), for a caller that cannot pass on a refusal. If too little is left it
    /// takes all of that, so that the next work is refused in its place.
    pub(super) fn spend_or_drain(&self, count: usize, each: u64) {
        if self.spend(count, each).is_err() {
            self.steps.set(0);
        }
    }

    /// Does some work that may fail for lack of steps, with at most so many, and pays for those it used.
    pub(super) fn attempt<T>(
        &self,
        most: u64,
        work: impl FnOnce(&Meter) -> Result<T>,
    ) -> Option<T> {
        let own = Meter::new(most.min(self.steps.get()));
        let done = work(&own);
        self.spend(1, own.limit - own.steps.get()).and(done).ok()
    }

    #[cold]
    fn report(&self) -> Result<()> {
        self.report_at.set(self.steps.get().saturating_sub(REPORT_EVERY));
        if (self.progress)(self.limit - self.steps.get()) {
            return Ok(());
        }
        // Some callers pass over a refusal, so all later work must be refused too.
        self.steps.set(0);
        self.is_cancelled.set(true);
        Err(self.spent())
    }

    #[cold]
    fn spent(&self) -> Error {
        match self.is_cancelled.get() {
            true => Error::new("cancelled", "the odds were cancelled before they were finished"),
            false => too_costly(format!("the limit of {} steps", self.limit)),
        }
    }

    /// Refuses work that cannot be finished, without yet paying for it.
    #[inline]
    pub(super) fn left_after(&self, count: usize, each: u64) -> Result<u64> {
        let left = self.steps.get().checked_sub((count as u64).saturating_mul(each));
        left.ok_or_else(|| self.spent())
    }

    /// Checks that there is room for `count` more things of `each` bytes.
    #[inline]
    pub(super) fn fit(&self, count: usize, each: u64) -> Result<()> {
        let bytes = (count as u64).saturating_mul(each).saturating_add(self.held.get());
        if bytes > self.bytes {
            return Err(too_costly(format!("the limit of {} MiB", self.bytes >> 20)));
        }
        Ok(())
    }

    /// Counts memory against the meter for good.
    pub fn keep(&self, bytes: u64) -> Result<()> {
        self.fit(1, bytes).map(|()| self.held.set(self.held.get() + bytes))
    }

    pub(super) fn lease(&self, bytes: u64) -> Result<Lease> {
        self.keep(bytes)?;
        Ok(Lease { bytes, held: Rc::clone(&self.held) })
    }
}

#[cold]
fn too_costly(limit: String) -> Error {
    beyond_reach(format!("exact odds need more than {limit}"))
}

pub(super) fn beyond_reach(message: String) -> Error {
    Error::new(TOO_COSTLY, message)
        .with_help("estimate them by rolling many times, in a simulation")
}

pub(super) fn unbounded() -> Error {
    Error::new(
        UNBOUNDED,
        "this roll can draw dice without end, so its odds cannot be found as fractions",
    )
    .with_help("ask for decimals, or explode only once")
}

/// Probability that goes to no listed outcome.
#[derive(Clone, Default)]
pub(super) struct Losses {
    /// At the far end of chains that never end.
    pub tail: f64,
    /// In calls deeper than were followed.
    pub cut: f64,
    pub failed: f64,
    /// The first way to fail that was found.
    pub error: Option<Error>,
}

impl Losses {
    pub fn fail(&mut self, probability: f64, error: impl FnOnce() -> Error) {
        self.failed += probability;
        self.error.get_or_insert_with(error);
    }

    /// Adds the losses of something that happens with this probability.
    pub fn absorb(&mut self, other: &Self, probability: f64) {
        self.tail += other.tail * probability;
        self.cut += other.cut * probability;
        if let Some(error) = &other.error {
            self.fail(other.failed * probability, || error.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_attempt_uses_no_more_than_is_left_and_pays_even_if_it_fails() {
        let (meter, turns) = (Meter::new(100), Cell::new(0));
        let endless = |own: &Meter| {
            (0..).try_for_each(|_| own.spend(1, 1).map(|()| turns.set(turns.get() + 1)))
        };
        assert_eq!((meter.attempt(60, endless), turns.get()), (None, 60));
        assert_eq!((meter.attempt(60, endless), turns.get()), (None, 100));
    }
}
