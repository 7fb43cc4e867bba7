//! A program's disassembly, with what each engine makes of it.

use std::fmt::{self, Write};

use crate::base::message::counted;
use crate::base::value::Kind;
use crate::cost::Spending;
use crate::interp::code::InputKind;
use crate::ir::disasm;
use crate::ir::graph::Goal;
use crate::sample::Strategy;
use crate::{Program, SamplerOptions};

impl Program {
    /// Its bytecode, its general and tuned code, and which engines take it, for people to read. The
    /// layout may change.
    pub fn disassemble(&self) -> String {
        let mut out = disasm::disassemble(self.unit(), self.lowered(), |_| None);
        self.explain(&mut out).expect("writing to a string cannot fail");
        out
    }

    fn explain(&self, out: &mut String) -> fmt::Result {
        let unit = self.unit();
        let goal = if self.expect_number().is_ok() { Goal::FirstResult } else { Goal::Trace };
        match self.code().tuned(unit, goal, InputKind::Small) {
            Ok(tuned) => {
                disasm::write_tuned(unit, tuned.ops(), out)?;
                writeln!(out, "rolls: tuned code")?;
            }
            Err(declined) => writeln!(out, "rolls: general code; not tuned code, as {declined}")?,
        }
        let defaults: Vec<_> = unit.inputs.iter().map(|input| input.default).collect();
        let options = SamplerOptions::default();
        if !defaults.contains(&None) {
            writeln!(out, "samples: {}", Strategy::new(self, &defaults, &options))?;
        }
        if !defaults.is_empty() && goal == Goal::FirstResult {
            writeln!(
                out,
                "columns: {}",
                Strategy::new(self, &vec![None; defaults.len()], &options)
            )?;
        }
        let numbers = unit.results.iter().zip(self.extents(&defaults)).enumerate();
        for (index, (_, bounds)) in
            numbers.filter(|(_, (result, _))| result.kind != Kind::Text).take(8)
        {
            writeln!(out, "result {}: {bounds}", index + 1)?;
        }
        let Some(facts) = self.facts(&defaults) else { return Ok(()) };
        match facts.cost.worst() {
            Some(Spending { dice, steps }) => {
                let (dice, steps) = (counted(dice, "die", "dice"), counted(steps, "step", "steps"));
                writeln!(out, "worst case: {dice} and {steps}")
            }
            None => writeln!(out, "worst case: only the limits bound it"),
        }
    }
}
