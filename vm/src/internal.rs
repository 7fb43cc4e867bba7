//! What the compiler, the tests and the fuzzers need from this crate.
//!
//! This is not public API: anything here may change in any release.

pub use crate::base::map::Map;
pub use crate::base::markdown::Markdown;
pub use crate::base::message::{
    COMPOSER, LONGEST_MISTYPED, composed, counted, did_you_mean, find_unprintable, is_unprintable,
    listed, nearest, printable, quoted, shortened,
};
pub use crate::base::near::NearNames;
pub use crate::base::number::{Binary, Compare, Unary, checked, count};
pub use crate::base::value::Kind;
pub use crate::base::wire;
pub use crate::bytecode::codec::{MAX_BYTES, is_bytecode, language_of, seal};
pub use crate::bytecode::shared::{Contents, Formula, Shared};
pub use crate::bytecode::{
    Bytes, Constant, ConstantId, Effect, Function, FunctionId, Global, GroupId, Input, Language,
    Local, MAX_OPS, Op, Output, PoolId, Position, Site, TextId, Unit, ValueLocal, Variables,
    Verified, verify,
};
pub use crate::dice::{
    Action, End, ExplodeMode, Faces, Group, Keep, Members, Modifier, Per, Point, Pool,
    PoolFunction, Retry, Shape, Target, Verb, check_ends, check_symbol, every_face_matches,
};
pub use crate::ir::graph::Facts;
#[cfg(feature = "serde")]
pub use crate::json::ErrorJson;
pub use crate::program::Effort;
pub use crate::program::library::{LibraryBuilder, Signature};
pub use crate::sample::probes::{
    columns_on_cpu_path, cpu_path_names, fill_words, implied_odds, on_cpu_path,
};
pub use crate::single::show::inline;
use crate::{Inputs, Library, Program, Result, Vm};

/// Lowers a formula. Tests lessen the effort to compare.
pub fn program(unit: Verified, effort: Effort) -> Result<Program> {
    Program::new(unit, effort)
}

/// The bounds of a program's results and its worst case, unless it is too large to analyse.
pub fn facts_of(program: &Program, inputs: &Inputs) -> Result<Option<Facts>> {
    Ok(program.facts(&inputs.bind(program, &[])?))
}

/// How many of a VM's rolls the general interpreter has made, because tuned code could not.
pub fn general_rolls<S>(vm: &Vm<S>) -> u64 {
    vm.roads.general_rolls
}

/// A program's bytecode.
pub fn unit_of(program: &Program) -> &Verified {
    program.unit()
}

/// An upper estimate of the memory that a program holds.
pub fn bytes_of(program: &Program) -> usize {
    program.bytes()
}

/// Each entry of a library with its inputs, without making its program.
pub fn signatures(library: &Library) -> Result<Vec<Signature>> {
    library.signatures()
}

/// Whether a library has an entry, without the cost of an error if it has not.
pub fn has_entry(library: &Library, name: &str) -> bool {
    library.find(name).is_some()
}

/// The entries of a library that a name may be a slip for.
pub fn entries_around<'a>(library: &'a Library, typed: &str) -> Vec<&'a str> {
    library.names_around(typed)
}
