//! What the compiler, the command line and the fuzzers need from this crate.
//!
//! This is not public API: anything here may change in any release.

pub use crate::base::message::*;
pub use crate::base::number::{Binary, Compare, Unary, checked, count};
pub use crate::base::value::Kind;
pub use crate::bytecode::codec::{MAX_BYTES, is_bytecode, language_of, seal};
pub use crate::bytecode::*;
pub use crate::dice::{
    Chain, End, Faces, Group, Members, Point, Pool, Retry, Shape, Step, check_ends,
    every_face_matches,
};
pub use crate::program::library::LibraryBuilder;
use crate::{Error, Program};

/// Lowers a formula. Tests turn the optimiser off to compare.
pub fn program(unit: Verified, optimize: bool) -> Result<Program, Error> {
    Program::new(unit, optimize)
}

/// A program's bytecode.
pub fn unit_of(program: &Program) -> &Verified {
    program.unit()
}

/// An upper estimate of the memory that a program holds.
pub fn bytes_of(program: &Program) -> usize {
    program.bytes()
}
pub use crate::interp::show::inline;

pub use crate::sample::probes::*;
