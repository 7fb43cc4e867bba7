//! A formula that is ready to roll or analyse, with all that it needs from its session.

use std::ops::RangeInclusive;
use std::sync::Arc;

use rollvm::internal::unit_of;
use rollvm::{Error, Inputs, Program, Slot};

use super::reply::Failure;
use crate::cache::Cache;
use crate::chat::Message;
use crate::diagnostic::Diagnostic;

/// An input that goes through each whole value of a range.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sweep {
    pub(super) name: String,
    pub(super) range: RangeInclusive<i64>,
}

impl Sweep {
    /// A sweep of the input with this name, or `None` if the range is empty.
    pub fn new(name: &str, range: RangeInclusive<i64>) -> Option<Self> {
        (!range.is_empty()).then(|| Self { name: name.to_owned(), range })
    }

    /// The input's name.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// A formula that is ready to run, from [`Session::prepare`](super::Session::prepare).
#[derive(Clone, Debug)]
pub struct Job {
    /// The compiler as it was then, which has the limits and the source of any error.
    pub(super) cache: Arc<Cache>,
    pub(super) formula: String,
    pub(super) program: Program,
    pub(super) inputs: Inputs,
    pub(super) sweep: Option<Sweep>,
    pub(super) warnings: Vec<Diagnostic>,
    /// What the formula came in, if that was a chat message.
    pub(super) message: Option<Message>,
}

impl Job {
    /// Its program.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// Its inputs, as the session had them.
    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// Sets one of its [`inputs`](Self::inputs) for its later runs.
    pub fn set(&mut self, slot: Slot, value: f64) -> Result<(), Failure> {
        Ok(self.inputs.set_slot(slot, value)?)
    }

    /// Roughly how many bytes it holds, for a host that keeps many.
    pub fn weight(&self) -> usize {
        let unit = unit_of(&self.program);
        4096 + 128 * unit.code.len() + 2 * unit.texts.bytes() + self.formula.len()
    }

    /// The input that it sweeps.
    pub fn unknown(&self) -> Option<&str> {
        self.sweep.as_ref().map(Sweep::name)
    }

    /// The warnings that each of its replies carries.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Points the error of a run at its source.
    pub(super) fn explain(&self, error: Error) -> Failure {
        let explained = self.cache.compiler().explain(&error, &self.formula);
        Failure::running(error, explained).after(&self.warnings)
    }
}
