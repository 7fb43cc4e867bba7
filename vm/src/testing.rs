//! What the tests of several modules share.

use crate::base::number::Compare;
use crate::dice::Point;
use crate::{Library, Program};

/// The entry `it` of a file. The compiler is linked to another copy of this crate, so the program
/// comes over as bytes.
pub fn program(file: &str) -> Program {
    let mut compiler = rollvm_compiler::Compiler::new();
    compiler.add_text("test.roll", file).unwrap();
    Library::from_bytes(&compiler.library().unwrap().output.to_bytes()).unwrap().get("it").unwrap()
}

pub fn point(compare: Compare, number: f64) -> Point<f64> {
    Point { compare, number }
}

/// Every way that so many dice with these sides can fall.
pub fn every_roll(count: u32, sides: u32) -> impl Iterator<Item = Vec<f64>> {
    let face = move |index: u32, die: u32| f64::from(index / sides.pow(die) % sides + 1);
    (0..sides.pow(count)).map(move |index| (0..count).map(|die| face(index, die)).collect())
}
