//! A game that hosts a player script.

fn main() {}
