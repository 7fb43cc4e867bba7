//! Fuzzing formulas.

pub fn compile(_: &[u8]) {}

pub fn bytecode(_: &[u8]) {}

pub fn engines(_: &[u8]) {}
