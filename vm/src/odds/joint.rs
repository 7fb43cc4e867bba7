//! The odds of several results together.

use super::meter::Meter;
use super::table::Table;
use super::weight::Weight;
use crate::cost::odds as price;
use crate::ir::{Instr, Reg, RegisterCode};
use crate::stats::{Fractions, Joint, Origin};
use crate::{Inputs, Limits, Program, Result};

/// Makes a formula keep each result in a register of its own, in place of yielding it.
pub(super) fn keep_results(lowered: &mut RegisterCode) -> Vec<Reg> {
    let (main, mut results) = (&mut lowered.routines[0], Vec::new());
    for instr in &mut lowered.code[main.code.range()] {
        if let Instr::Yield { src } = *instr {
            results.push(Reg(main.registers));
            (*instr, main.registers) =
                (Instr::Move { dst: Reg(main.registers), src }, main.registers + 1);
        }
    }
    results
}

impl Program {
    /// Works out how likely each combination of its results is. It fails as [`odds`](Self::odds) does.
    ///
    /// ```
    /// let program = rollvm_compiler::compile("r = 1d4, r[0] > 2, r[0] % 2")?;
    /// let joint = program.joint_odds(&program.inputs())?;
    /// assert!(joint.rows().map(|(_, chance)| chance).eq([0.25; 4]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn joint_odds(&self, inputs: &Inputs) -> Result<Joint> {
        self.joint_odds_with(inputs, self.limits(), |_| true)
    }

    /// As [`joint_odds`](Self::joint_odds), with the arguments of [`odds_with`](Self::odds_with).
    pub fn joint_odds_with(
        &self,
        inputs: &Inputs,
        limits: &Limits,
        progress: impl Fn(u64) -> bool,
    ) -> Result<Joint> {
        self.solve_jointly(inputs, limits, &progress, |_: Table<f64>, _| Ok(None))
    }

    /// As [`joint_odds_with`](Self::joint_odds_with), with [`Joint::fractions`] too.
    #[cfg(feature = "exact")]
    pub fn exact_joint_odds_with(
        &self,
        inputs: &Inputs,
        limits: &Limits,
        progress: impl Fn(u64) -> bool,
    ) -> Result<Joint> {
        self.solve_jointly(inputs, limits, &progress, super::fractions)
    }

    fn solve_jointly<W: Weight>(
        &self,
        inputs: &Inputs,
        limits: &Limits,
        progress: &dyn Fn(u64) -> bool,
        fractions: impl Fn(Table<W>, &Meter) -> Result<Option<Fractions>>,
    ) -> Result<Joint> {
        let (bound, meter) =
            (inputs.bind(self, &[])?, Meter::new(limits.odds_steps).with_progress(progress));
        let mut solution = self.solution::<W>(&bound, limits, &meter, true)?;
        let (table, tail) =
            (solution.results.remove(0), solution.losses.tail + solution.losses.cut);
        meter.spend(table.cells.len(), price::SLOW_NUMBER)?;
        let (cells, chances) = (table.cells.clone(), table.chances(tail).collect());
        Ok(Joint::worked_out(
            Origin::new(self, solution.joined),
            cells,
            chances,
            tail,
            fractions(table, &meter)?,
        ))
    }
}
