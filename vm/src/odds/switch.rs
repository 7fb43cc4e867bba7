//! Chains of tests on one register, as in `r == 1 -> a ; r == 2 -> b ; …`.
//!
//! Taken one at a time, each test would look at every row that is left, and a long chain would cost the
//! square of its length. So the rows are dealt to all of its arms in one pass.

use std::collections::BTreeSet;

use super::meter::Meter;
use crate::Result;
use crate::base::number::Compare;
use crate::cost::odds as price;
use crate::ir::{Arg, Instr, Reg, RegisterCode};

/// A shorter chain costs little as it is.
const FEWEST_TESTS: usize = 8;

pub(super) struct Switch {
    pub reg: Reg,
    tests: Vec<(Compare, f64)>,
    /// Where each test leads if it is the first to hold, and then where the rest go.
    pub arms: Vec<usize>,
}

impl Switch {
    /// The chain that starts at an instruction, if it is a long one.
    pub fn at(mut pc: usize, lowered: &RegisterCode) -> Option<Self> {
        let test = |pc: usize| match lowered.code[pc] {
            Instr::Unless { op: Compare::NotEqual, .. } => None,
            Instr::Unless { op, a: Arg::Reg(reg), b: Arg::Const(number), to } => {
                Some((reg, (op, number), to.index()))
            }
            Instr::Unless { op, a: Arg::Const(number), b: Arg::Reg(reg), to } => {
                Some((reg, (op.mirrored(), number), to.index()))
            }
            _ => None,
        };
        let (reg, ..) = test(pc)?;
        let (mut tests, mut arms) = (Vec::new(), Vec::new());
        while let Some((_, test, next)) = test(pc).filter(|&(tested, ..)| tested == reg) {
            tests.push(test);
            arms.push(pc + 1);
            pc = next;
        }
        arms.push(pc);
        (tests.len() >= FEWEST_TESTS).then_some(Self { reg, tests, arms })
    }

    /// The index of the arm that each of these ascending values takes.
    pub fn choices(&self, values: &[f64], meter: &Meter) -> Result<Vec<usize>> {
        meter.spend(values.len() + self.tests.len(), price::LOOK_UP)?;
        let mut choices = vec![self.tests.len(); values.len()];
        let mut left = BTreeSet::from_iter(0..values.len());
        for (arm, &(op, number)) in self.tests.iter().enumerate() {
            let [below, up_to] = [Compare::Less, Compare::AtMost]
                .map(|edge| values.partition_point(|&value| edge.holds(value, number)));
            let passing = match op {
                Compare::Less => 0..below,
                Compare::AtMost => 0..up_to,
                Compare::Equal | Compare::NotEqual => below..up_to.max(below),
                Compare::AtLeast => below..values.len(),
                Compare::Greater => up_to..values.len(),
            };
            left.extract_if(passing, |_| true).for_each(|index| choices[index] = arm);
        }
        Ok(choices)
    }
}
