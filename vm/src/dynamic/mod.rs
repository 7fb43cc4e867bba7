//! Scripts and rules: the second bank of registers, and the languages that fill it.
//!
//! The interpreter, verifier and lowering are those of formulas. A language adds only its type of
//! value and its table of natives.

pub(crate) mod envelope;
// Only rules suspend a run, and only scripts read its registers.
#[cfg_attr(not(all(feature = "scripts", feature = "rules")), expect(dead_code))]
mod runner;

pub(crate) use self::runner::*;
use crate::bytecode::codec::{self, Entry};
use crate::bytecode::{Language, Verified};
use crate::ir::{Options, RegisterCode, lower};
use crate::program::library::expect_language;
use crate::{Error, Result};

/// A script or rule set that is ready to run.
pub(crate) struct Module {
    pub unit: Verified,
    pub lowered: RegisterCode,
}

impl Module {
    pub fn new(unit: Verified, language: Language) -> Result<Self> {
        expect_language(unit.language, language)?;
        Ok(Self { lowered: lower(&unit, Options { optimize: true, bound: &[] }), unit })
    }

    /// Loads an `.rbc` file, which holds a script or rule set as its only entry.
    pub fn from_bytes(bytes: &[u8], language: Language) -> Result<Self> {
        let entries = codec::decode(bytes)?;
        let first =
            entries.first().ok_or_else(|| Error::new("wrong-kind", "this bytecode is empty"))?;
        expect_language(first.language()?, language)?;
        let module = Self::new(first.load()?, language)?;
        if entries.len() > 1 { Err(Error::bad_bytecode("stray entries")) } else { Ok(module) }
    }

    pub fn to_bytes(&self, keep_positions: bool) -> Vec<u8> {
        codec::encode(&vec![Entry::new("", &self.unit)], keep_positions)
    }
}
