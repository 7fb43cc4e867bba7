//! Counting results that are joined text.

use std::sync::{Arc, Mutex, PoisonError};

use super::subject::Subject;
use crate::bytecode::Joined;
use crate::stats::Origin;
use crate::{Error, Result};

/// The joined texts that have been results. Threads share it, so that a text has one number for all.
#[derive(Clone)]
pub(super) struct JoinedOutcomes(Arc<Mutex<Joined>>);

impl JoinedOutcomes {
    pub fn new(subject: &Subject) -> Self {
        Self(Arc::new(Mutex::new(subject.joined.clone())))
    }

    /// A result of a roll that joined these texts, as all threads know it.
    pub fn adopt(
        &self,
        result: usize,
        register: f64,
        made: &Joined,
        subject: &Subject,
    ) -> Result<f64> {
        let (unit, limits) = (subject.program.unit(), &subject.limits);
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let register = all.adopt((unit.results[result].kind, register), made, unit, limits)?;
        if all.len() > limits.outcomes {
            let message =
                format!("more texts come up than the limit of {} outcomes", limits.outcomes);
            return Err(Error::new("too-many-outcomes", message).with_help("take fewer samples"));
        }
        Ok(register)
    }

    pub fn finish(self, subject: &Subject) -> Origin {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        Origin::new(&subject.program, std::mem::take(&mut all))
    }
}
