//! A game that fires events at its rules.

fn main() {}
