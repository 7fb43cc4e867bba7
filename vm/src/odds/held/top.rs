//! Plans whose highest dice are known, which is all that a turn of a loop needs.

use super::plans::Plan;
use super::question::Question;
use super::{Holder, bits};
use crate::Result;
use crate::dice::PoolFunction;
use crate::ir::Instr;
use crate::odds::pool::peel::Peeled;
use crate::odds::table::Table;
use crate::odds::weight::Weight;

impl<W: Weight> Peeled<W> for Holder<'_, '_, W> {
    fn die(&self, die: Table<W>) -> Result<usize> {
        self.plans.add_die(die, self.problem.meter)
    }

    fn pool(&self, face: f64, shown: usize, below: &[(usize, usize)]) -> Result<f64> {
        let mut below = below.to_vec();
        below.sort_unstable();
        // Dice of two kinds may be alike below this face.
        below.dedup_by(|next, first| {
            first.1 += if first.0 == next.0 { next.1 } else { 0 };
            first.0 == next.0
        });
        let size = shown + below.iter().map(|&(_, count)| count).sum::<usize>();
        let plan = match shown {
            _ if below.is_empty() => Plan::Known(bits(&vec![face; shown])),
            0 => Plan::Dice(0, below),
            _ => Plan::Topped { face: face.to_bits(), shown, below },
        };
        self.plans.add(plan, size as u64, self.problem.meter)
    }
}

impl<W: Weight> Holder<'_, '_, W> {
    /// The function of an instruction, if the size and highest dice of its pool are enough for it.
    pub(super) fn reads_top(&self, instr: &Instr) -> Option<PoolFunction> {
        let Instr::Tally { group, args, .. } = *instr else { return None };
        let number = self.problem.lowered.args[args.range()].get(1).and_then(|it| it.constant());
        let function = self.problem.unit.groups[group.index()].dice.function()?;
        let is_enough = function.steps_through()
            || function == PoolFunction::Count
            || function == PoolFunction::Nth && number == Some(1.0);
        is_enough.then_some(function)
    }

    pub(super) fn is_topped(&self, pool: f64) -> bool {
        matches!(*self.plans.get(pool), Plan::Topped { .. })
    }

    /// The result of a function, if the plan knows enough of its highest dice to give it.
    pub(super) fn of_top(&self, question: &Question, pool: f64) -> Option<Result<f64>> {
        let Plan::Topped { face, shown, below } = &*self.plans.get(pool) else { return None };
        let face = f64::from_bits(*face);
        match question.function {
            PoolFunction::Count => Some(Ok(self.plans.most_dice(pool) as f64)),
            PoolFunction::Nth if question.number() == 1.0 => Some(Ok(face)),
            PoolFunction::Leading => Some(Ok(*shown as f64)),
            PoolFunction::Rest => Some(self.pool(face, shown - 1, below)),
            _ => None,
        }
    }
}
