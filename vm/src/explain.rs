//! A program's disassembly, with what each engine makes of it.

use std::fmt::{self, Write};

use crate::base::message::counted;
use crate::base::number;
use crate::base::value::Kind;
use crate::cost::Spending;
use crate::interp::code::InputKind;
use crate::ir::bounds::Bounds;
use crate::ir::graph::{Assumptions, Facts, Goal};
use crate::ir::{self, disasm};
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

    /// The bounds of its results and its worst case, for these values of its inputs. An input with
    /// none may be any number.
    pub(crate) fn facts(&self, bound: &[Option<f64>]) -> Option<Facts> {
        let inputs: Vec<_> =
            bound.iter().map(|value| value.map_or(Bounds::ANY, Bounds::only)).collect();
        let assumed = Assumptions {
            goal: Goal::FirstResult,
            inputs: &inputs,
            most_dice: number::LARGEST as u64,
        };
        ir::optimize(self.unit(), self.lowered(), assumed).ok().map(|graph| graph.facts)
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
        let Some(facts) = self.facts(&defaults) else { return Ok(()) };
        let numbers = unit.results.iter().zip(&facts.results).enumerate();
        for (index, (_, bounds)) in
            numbers.filter(|(_, (result, _))| result.kind != Kind::Text).take(8)
        {
            writeln!(out, "result {}: {bounds}", index + 1)?;
        }
        match facts.cost.worst() {
            Some(Spending { dice, steps }) => {
                let (dice, steps) = (
                    counted(dice as usize, "die", "dice"),
                    counted(steps as usize, "step", "steps"),
                );
                writeln!(out, "worst case: {dice} and {steps}")
            }
            None => writeln!(out, "worst case: only the limits bound it"),
        }
    }
}
