//! From verified bytecode to the code that engines run.
//!
//! ```text
//! bytecode ─ lower ─ general code ─ build ─ passes ─ graph ─ emit ─ tuned
//!                          │                           │              │
//!                the interpreter, odds               lanes      single rolls
//! ```
//!
//! General code is the definition: it has every error, and counts every step. What follows it may decline
//! a program, but makes the same draws and gives the same numbers.

pub(crate) mod bounds;
mod build;
pub(crate) mod disasm;
mod emit;
pub(crate) mod extent;
pub(crate) mod forecast;
pub(crate) mod graph;
pub(crate) mod kernel;
pub(crate) mod live;
mod lower;
pub(crate) mod operand;
mod passes;
mod registers;
pub(crate) mod tuned;

use std::fmt;

pub(crate) use self::emit::emit;
use self::graph::{Assumptions, Graph};
pub(crate) use self::lower::{Options, lower};
pub(crate) use self::registers::*;
use crate::bytecode::Unit;

/// Why a program has no faster form.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Declined {
    TooLarge,
    Recursion,
    HeldPools,
    Given,
    JoinedText,
    /// A test asked for the general interpreter.
    TurnedOff,
}

impl fmt::Display for Declined {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooLarge => "it is too large",
            Self::Recursion => "it recurses too deeply",
            Self::HeldPools => "it holds pools as values",
            Self::Given => "it is rolled until a condition holds",
            Self::JoinedText => "it joins text",
            Self::TurnedOff => "the optimiser is off",
        })
    }
}

/// The optimised graph of a formula's general code.
pub(crate) fn optimize(
    unit: &Unit,
    lowered: &RegisterCode,
    assumed: Assumptions<'_>,
) -> Result<Graph, Declined> {
    let mut graph = build::build(unit, lowered, assumed)?;
    graph.tidy();
    Ok(graph)
}
