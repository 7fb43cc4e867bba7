//! A formula's general code, and the tuned forms of it that have been asked for.

use std::sync::OnceLock;

use crate::base::number::ROUNDER;
use crate::bytecode::Unit;
use crate::interp::threaded::Threaded;
use crate::ir::bounds::Bounds;
use crate::ir::graph::{Assumptions, Goal};
use crate::ir::tuned::MOST_DICE;
use crate::ir::{self, Declined, RegisterCode};

/// What tuned code may assume of its inputs. They are tested once, on entry.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum InputKind {
    /// All are [`small`].
    Small,
    Any,
}

/// The bits of a small number, with its sign. The product of two, and of a die, is still valid.
const SMALL_BITS: u32 = 25;

/// The number, if it is whole and under about 16 million either way.
#[inline(always)]
pub(crate) fn small(number: f64) -> Option<i64> {
    let low = (number + ROUNDER).to_bits() as i64;
    let whole = low << (64 - SMALL_BITS) >> (64 - SMALL_BITS);
    (whole as f64 == number).then_some(whole)
}

impl InputKind {
    fn bounds(self) -> Bounds {
        const MOST: f64 = (1 << (SMALL_BITS - 1)) as f64;
        if self == Self::Small { Bounds::wholes(-MOST, MOST) } else { Bounds::ANY }
    }
}

/// The tuned code for one goal and one kind of input.
type TunedCell = OnceLock<Result<Box<Threaded>, Declined>>;

/// Tuning costs more than compiling does, so each form waits for the first roll that needs it.
pub(crate) struct Code {
    pub lowered: RegisterCode,
    tuned: [[TunedCell; 2]; 3],
}

impl Code {
    pub fn new(lowered: RegisterCode, tunes: bool) -> Self {
        let code = Self { lowered, tuned: Default::default() };
        if !tunes {
            code.tuned
                .as_flattened()
                .iter()
                .for_each(|form| drop(form.set(Err(Declined::TurnedOff))));
        }
        code
    }

    #[inline(always)]
    fn form(&self, goal: Goal, inputs: InputKind) -> &TunedCell {
        &self.tuned[goal as usize][inputs as usize]
    }

    /// The tuned code for small inputs, if it has been made.
    #[inline(always)]
    pub fn ready(&self, goal: Goal) -> Option<&Threaded> {
        self.form(goal, InputKind::Small).get()?.as_deref().ok()
    }

    #[inline]
    pub fn tuned(&self, unit: &Unit, goal: Goal, inputs: InputKind) -> Result<&Threaded, Declined> {
        let tuned = self.form(goal, inputs).get_or_init(|| self.tune(unit, goal, inputs));
        tuned.as_deref().map_err(|&declined| declined)
    }

    #[cold]
    fn tune(&self, unit: &Unit, goal: Goal, inputs: InputKind) -> Result<Box<Threaded>, Declined> {
        let inputs = &vec![inputs.bounds(); unit.inputs.len()];
        let graph =
            ir::optimize(unit, &self.lowered, Assumptions { goal, inputs, most_dice: MOST_DICE })?;
        Ok(Box::new(Threaded::new(ir::emit(unit, &self.lowered, &graph, goal)?, goal)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_numbers_within_the_assumed_bounds_are_small() {
        let edge = 16_777_216.0;
        for number in [0.0, -0.0, 1.0, -7.0, edge - 1.0, -edge] {
            assert_eq!(small(number), Some(number as i64));
            assert!(InputKind::Small.bounds().contains(number));
        }
        for number in
            [0.5, -1e-300, edge, -edge - 1.0, 4_294_967_297.0, 1e300, f64::NAN, f64::INFINITY]
        {
            assert_eq!(small(number), None, "{number}");
        }
    }
}
