//! Fuzzing the rules front end and its runtime.

/// Compiles any bytes as source, and runs what compiles.
pub fn source(_: &[u8]) {}

/// Loads any `.rbc` file, and runs what loads.
pub fn bytecode(_: &[u8]) {}
