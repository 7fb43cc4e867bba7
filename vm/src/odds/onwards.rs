//! Calls that are the last thing that a macro does, apart from adding a number to their result.

use super::dice::Problem;
use super::state::State;
use super::table::Table;
use super::weight::Weight;
use crate::Result;
use crate::base::number::Binary;
use crate::bytecode::FunctionId;
use crate::ir::{Arg, Instr, RegisterCode};

/// The calls that an evaluation ends with.
pub(super) struct Onwards<W> {
    /// For each: its function, how many numbers make its key, and those with the numbers added to it.
    pub calls: Vec<(FunctionId, usize, Table<W>)>,
    /// Whether something else is done with the result of one.
    pub is_unfit: bool,
}

/// Whether a function makes any call that is not inlined.
pub(super) fn calls(lowered: &RegisterCode, function: FunctionId) -> bool {
    lowered.code[lowered.routines[function.index()].code.range()]
        .iter()
        .any(|it| matches!(it, Instr::Call { .. }))
}

/// The numbers that are added to the result of the call here, if it is then returned.
fn addends(lowered: &RegisterCode, mut pc: usize) -> Option<Vec<Arg>> {
    let (mut addends, mut carriers) = (Vec::new(), Vec::new());
    loop {
        let carrier = carriers.last().copied();
        let dst = match lowered.code[pc] {
            Instr::Call { dst, .. } if carrier.is_none() => Some(dst),
            Instr::Move { dst, src } if Some(src) == carrier => Some(dst),
            Instr::Binary { op, dst, a, b } => {
                addends.push(match op {
                    Binary::Add if Some(a) == carrier && !carriers.contains(&b) => b,
                    Binary::Add if Some(b) == carrier && !carriers.contains(&a) => a,
                    Binary::Subtract if Some(a) == carrier => Arg::Const(0.0 - b.constant()?),
                    _ => return None,
                });
                Some(dst)
            }
            Instr::Jump { to } => {
                pc = to.index();
                continue;
            }
            Instr::Label { .. } => None,
            Instr::Return { src } if Some(src) == carrier => return Some(addends),
            _ => return None,
        };
        carriers.extend(dst.map(Arg::Reg));
        pc += 1;
    }
}

impl<W: Weight> Onwards<W> {
    pub fn note(
        &mut self,
        pc: usize,
        state: State<W>,
        key: &[Arg],
        problem: Problem<'_>,
    ) -> Result<()> {
        match (problem.lowered.code[pc], addends(problem.lowered, pc)) {
            (Instr::Call { function, .. }, Some(addends)) => {
                self.calls.push((
                    function,
                    key.len(),
                    state.into_table(&[key, &addends].concat(), problem.meter)?,
                ));
            }
            _ => self.is_unfit = true,
        }
        Ok(())
    }
}
