//! A compiled formula, and its single rolls.

use std::cell::RefCell;

use rollvm::{Seeded, Slot, Value};
use rollvm_compiler::host::{self, Failure, Roller};
use serde_json::json;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::fault::{Thrown, diagnostics, thrown, thrown_at};
use crate::tape::Tape;

/// What every roll uses, one at a time.
struct Desk {
    roller: Roller,
    tape: Tape,
    /// The state of a caller's generator, which JavaScript writes before a roll and reads after.
    state: [u8; 32],
    /// The faces that were given for the next roll.
    faces: Vec<String>,
}

thread_local! {
    static DESK: RefCell<Desk> = RefCell::new(Desk { roller: Roller::seeded(0), tape: Tape::default(), state: [0; 32], faces: Vec::new() });
}

/// Where a roll's dice come from.
#[wasm_bindgen]
#[derive(Clone, Copy)]
pub enum Source {
    /// The seed whose halves are passed beside it.
    Seed,
    /// The generator at [`state_address`].
    State,
    /// The faces last passed to [`give_faces`].
    Faces,
}

#[wasm_bindgen(js_name = stateAddress)]
pub fn state_address() -> usize {
    DESK.with_borrow(|desk| desk.state.as_ptr().expose_provenance())
}

#[wasm_bindgen(js_name = giveFaces)]
pub fn give_faces(faces: Vec<String>) {
    DESK.with_borrow_mut(|desk| desk.faces = faces);
}

/// The state of the generator that starts from a seed.
#[wasm_bindgen(js_name = stateOf)]
pub fn state_of(low: u32, high: u32) -> Vec<u8> {
    Seeded::new(seed(low, high)).state().to_vec()
}

#[wasm_bindgen(js_name = checkState)]
pub fn check_state(state: &[u8]) -> Result<(), Thrown> {
    let short = |_| {
        rollvm::Error::new(
            "bad-state",
            format!("a generator's state has 32 bytes, not {}", state.len()),
        )
    };
    state.try_into().map_err(short).and_then(Seeded::from_state).map(drop).map_err(thrown)
}

/// A seed crosses in halves, since making a `BigInt` takes longer than a roll.
pub fn seed(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

#[wasm_bindgen]
pub struct Job {
    pub(crate) job: host::Job,
    /// For each input that its callers set, where that goes, if the formula has a use for it.
    slots: Vec<Option<Slot>>,
    /// Where its formula starts in what was typed.
    pub(crate) start: usize,
}

impl Job {
    pub(crate) fn new(job: host::Job, names: &[String], start: usize) -> Self {
        let slots = names.iter().map(|name| job.inputs().slot(name).ok()).collect();
        Self { job, slots, start }
    }

    pub(crate) fn thrown(&self, failure: &Failure) -> Thrown {
        thrown_at(failure, self.start)
    }

    #[inline]
    fn with_dice<T>(
        &self,
        source: Source,
        seed: u64,
        roll: impl FnOnce(&mut Roller, &mut Tape) -> Result<T, Failure>,
    ) -> Result<T, Thrown> {
        let rolled = DESK.with_borrow_mut(|Desk { roller, tape, state, faces }| {
            match source {
                Source::Seed => roller.resume(Seeded::new(seed)),
                Source::State => roller.resume(Seeded::from_state(*state)?),
                Source::Faces => {
                    *roller = Roller::with_faces(&*faces);
                    self.job.rehearse(roller.clone(), 1)?;
                }
            }
            let rolled = roll(roller, tape);
            if let (Source::State, Some(generator)) = (source, roller.generator()) {
                *state = generator.state();
            }
            rolled
        });
        rolled.map_err(|failure| self.thrown(&failure))
    }
}

#[wasm_bindgen]
impl Job {
    /// Sets the input at this place in the list that it was prepared for.
    pub fn set(&mut self, index: usize, value: f64) -> Result<(), Thrown> {
        let slot = self.slots.get(index).copied().flatten();
        slot.map_or(Ok(()), |slot| self.job.set(slot, value)).map_err(thrown)
    }

    /// Its inputs with their defaults.
    pub fn inputs(&self) -> String {
        let inputs = self.job.program().inputs();
        let each = inputs
            .names()
            .map(|name| json!({ "name": name, "default": inputs.get(name).map(Value::Number) }));
        json!(each.collect::<Vec<_>>()).to_string()
    }

    pub fn weight(&self) -> usize {
        self.job.weight()
    }

    pub fn warnings(&self) -> Option<String> {
        let warnings = self.job.warnings();
        (!warnings.is_empty()).then(|| diagnostics(warnings, self.start).to_string())
    }

    /// The first result, or NaN if there is a fault. Throwing would slow every call.
    pub fn total(&self, source: Source, low: u32, high: u32) -> f64 {
        self.with_dice(source, seed(low, high), |roller, _| self.job.total(roller))
            .unwrap_or(f64::NAN)
    }

    /// Throws the fault that [`total`](Self::total) met with these dice.
    pub fn fault(&self, source: Source, low: u32, high: u32) -> Result<f64, Thrown> {
        self.with_dice(source, seed(low, high), |roller, _| self.job.total(roller))
    }

    /// Rolls, and returns the address of the tape.
    pub fn roll(&self, source: Source, low: u32, high: u32) -> Result<usize, Thrown> {
        self.with_dice(source, seed(low, high), |roller, tape| {
            Ok(tape.record(&self.job.roll(roller)?.output, self.job.unknown()))
        })
    }

    pub fn markdown(&self, source: Source, low: u32, high: u32) -> Result<String, Thrown> {
        self.with_dice(source, seed(low, high), |roller, _| {
            Ok(self.job.roll(roller)?.output.markdown())
        })
    }
}
