//! The one place that chooses how a single roll is made: by tuned code if there is some and it does
//! not give up, and otherwise by the general interpreter.

use super::threaded::Threaded;
use super::tuned::Core;
use crate::base::limits::Budget;
use crate::bytecode::Unit;
use crate::interp::code::{Code, InputKind, small};
use crate::ir::graph::Goal;
use crate::roll::draws::Recorded;
use crate::{DiceSource, Limits, Result};

/// The scratch space of both roads.
#[derive(Clone)]
pub(crate) struct Roads {
    pub core: Core,
    /// The dice of the current roll, from a source that cannot be wound back.
    recorded: Vec<u32>,
    /// How many rolls the general interpreter has made.
    pub general_rolls: u64,
}

/// One roll to make. Its globals are in the machine's registers.
#[derive(Clone, Copy)]
pub(crate) struct Order<'a> {
    pub unit: &'a Unit,
    pub code: &'a Code,
    pub goal: Goal,
}

/// The result that a goal asks for, and roughly the dice and steps that it took.
pub(crate) struct Finished {
    pub result: f64,
    pub work: u64,
}

impl Roads {
    pub fn new(limits: Limits) -> Self {
        Self { core: Core::new(limits), recorded: Vec::new(), general_rolls: 0 }
    }

    #[inline]
    pub fn roll<const TRACE: bool>(
        &mut self,
        order: Order<'_>,
        source: &mut impl DiceSource,
    ) -> Result<Finished> {
        let Order { unit, code, goal } = order;
        let tuned = code.tuned(unit, goal, self.take_inputs(unit)).ok();
        let rolled =
            |core: &Core, tuned: &Threaded, result| Finished { result, work: tuned.work(core) };
        self.core.machine.clear::<TRACE>();
        if let Some(seeded) = source.as_seeded() {
            let result = tuned.and_then(|tuned| tuned.run_seeded(unit, &mut self.core, seeded));
            return match tuned.zip(result) {
                Some((tuned, result)) => Ok(rolled(&self.core, tuned, result)),
                None => self.general::<TRACE>(order, seeded),
            };
        }
        let mut recorded = std::mem::take(&mut self.recorded);
        let mut dice = Recorded::new(source, unit, &mut recorded);
        let result = tuned.and_then(|tuned| tuned.run::<TRACE>(unit, &mut self.core, &mut dice));
        dice.rewind();
        let outcome = match tuned.zip(result) {
            Some((tuned, result)) => Ok(rolled(&self.core, tuned, result)),
            None => self.general::<TRACE>(order, &mut dice),
        };
        self.recorded = recorded;
        outcome
    }

    /// Copies the inputs from the globals to the frame, as the best kind that holds them all.
    #[inline]
    fn take_inputs(&mut self, unit: &Unit) -> InputKind {
        let Core { frame, machine, .. } = &mut self.core;
        let values = || unit.inputs.iter().map(|input| machine.regs[input.global.index()]);
        if frame[1..]
            .iter_mut()
            .zip(values())
            .all(|(reg, value)| small(value).map(|whole| *reg = whole).is_some())
        {
            return InputKind::Small;
        }
        frame[1..].iter_mut().zip(values()).for_each(|(reg, value)| *reg = value.to_bits() as i64);
        InputKind::Any
    }

    #[inline(never)]
    pub fn general<const TRACE: bool>(
        &mut self,
        order: Order<'_>,
        source: &mut impl DiceSource,
    ) -> Result<Finished> {
        self.general_rolls += 1;
        let (mut budget, machine) = (Budget::new(self.core.limits()), &mut self.core.machine);
        let last =
            machine.run_formula::<TRACE>(order.unit, &order.code.lowered, source, &mut budget)?;
        let first = machine.results.first().filter(|_| order.goal == Goal::FirstResult);
        let Budget { dice, steps, limits } = budget;
        let work = (limits.dice - dice).saturating_add(limits.steps - steps);
        Ok(Finished { result: first.copied().unwrap_or(last), work })
    }
}
