//! What each instruction of tuned code does. It must make the same draws and trace as
//! [`Machine::run`], or give up.

use super::Machine;
use crate::base::limits::Budget;
use crate::base::number::{self, Binary, ROUNDER, Unary};
use crate::bytecode::Unit;
use crate::ir::operand::{AnyOperand, Frame, Operand};
use crate::ir::tuned::{FUEL_STEPS, General, MOST_DICE, Task, TunedOp};
use crate::roll::draws::{Draws, Supply};
use crate::roll::kernels;
use crate::roll::roller::RollContext;
use crate::{DiceSource, Limits};

/// All that a single roll writes, on either road, and the limits on it.
#[derive(Clone)]
#[repr(C)] // With the frame first, its address is the core's own.
pub(crate) struct Core {
    pub frame: Frame,
    /// What the run in progress has left.
    pub(super) fuel: u64,
    pub(super) allowance: Allowance,
    /// Where a threaded run has paused, unless it has given up.
    pub(super) paused_at: Option<u32>,
    pub machine: Machine,
    limits: Limits,
}

/// The limits, divided so that tuned code can keep within them by one test and one counter.
#[derive(Clone, Copy)]
pub(super) struct Allowance {
    pub fuel: u64,
    /// The steps that fuel does not stand for.
    pub steps: u64,
    sides: u64,
}

impl Allowance {
    fn of(limits: &Limits) -> Self {
        // This leaves at least a fifth of the steps, and the default limits all of their dice.
        let fuel = (limits.steps / (FUEL_STEPS + 2)).min(limits.dice).min(MOST_DICE);
        Self { fuel, steps: limits.steps - fuel * FUEL_STEPS, sides: limits.sides.into() }
    }
}

/// Where to go after an instruction.
pub(super) enum Next {
    On,
    /// On to the next, having written this to a register.
    Wrote(i64),
    /// This many instructions on.
    By(i32),
    Return(f64),
}

impl Core {
    pub fn new(limits: Limits) -> Self {
        let (allowance, machine) = (Allowance::of(&limits), Machine::default());
        Self { frame: [0; _], fuel: 0, allowance, paused_at: None, machine, limits }
    }

    pub fn set_limits(&mut self, limits: &Limits) {
        (self.allowance, self.limits) = (Allowance::of(limits), *limits);
    }

    #[inline]
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Runs any instruction. `None` gives up.
    #[inline(always)]
    pub(super) fn step<const TRACE: bool>(
        &mut self,
        op: &TunedOp,
        unit: &Unit,
        draws: &mut impl Draws,
    ) -> Option<Next> {
        match op {
            TunedOp::General(general) => {
                self.general::<TRACE>(general, unit, draws).map(|()| Next::On)
            }
            op => self.step_alone::<TRACE>(op, draws),
        }
    }

    /// Runs an instruction that needs nothing from the unit, which is any but a `General`.
    // Each threaded handler inlines this and keeps one arm. Without the optimiser it would keep all.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn step_alone<const TRACE: bool>(
        &mut self,
        op: &TunedOp,
        draws: &mut impl Draws,
    ) -> Option<Next> {
        let Self { frame, fuel, allowance, machine, limits, .. } = self;
        let mut supply = Supply { draws, fuel, most_sides: allowance.sides };
        let minus = |a: Operand, less: u8| a.get(frame).wrapping_sub(frame[usize::from(less)]);
        let (dst, plus, number) = match *op {
            TunedOp::Move { dst, a } => (dst, 0, a.get(frame)),
            TunedOp::Add { dst, a, b } => (dst, a.get(frame), b.get(frame)),
            TunedOp::Subtract { dst, plus, a, b } => {
                (dst, plus.get(frame), a.get(frame).wrapping_sub(b.get(frame)))
            }
            TunedOp::Multiply { dst, plus, a, b } => {
                (dst, plus.get(frame), a.get(frame).wrapping_mul(b.get(frame)))
            }
            TunedOp::Scale { dst, plus, a, times, shift } => {
                (dst, plus.get(frame), a.get(frame).wrapping_mul(times.into()) >> (shift % 64))
            }
            TunedOp::Min { dst, plus, a, b } => {
                (dst, plus.get(frame), a.get(frame).min(b.get(frame)))
            }
            TunedOp::Max { dst, plus, a, less, b } => {
                (dst, plus.get(frame), minus(a, less).max(b.get(frame)))
            }
            TunedOp::Clamp { dst, a, less, least, most } => {
                (dst, 0, minus(a, less).max(least.get(frame)).min(most.get(frame)))
            }
            TunedOp::Checked { op, dst, a, b } => {
                (dst, 0, checked(op, a.get(frame), b.get(frame))?)
            }
            TunedOp::Count { dst, plus, test } => (dst, plus.get(frame), test.holds(frame).into()),
            TunedOp::Select { dst, test, a, b } => (
                dst,
                0,
                std::hint::select_unpredictable(test.holds(frame), a.get(frame), b.get(frame)),
            ),

            TunedOp::Real { op, dst, floor, a, b } => {
                (dst, 0, held(op.raw(a.get(frame), b.get(frame)), floor)?)
            }
            // Whole numbers over an exact one have no error to mend.
            TunedOp::Product { dst, floor, a, b, over } if a.is_whole && b.is_whole => {
                (dst, 0, held(a.get(frame) * b.get(frame) / over + 0.0, floor)?)
            }
            TunedOp::Product { dst, floor, a, b, over } => (
                dst,
                0,
                held(
                    Binary::Divide.raw(Binary::Multiply.raw(a.get(frame), b.get(frame)), over),
                    floor,
                )?,
            ),
            TunedOp::Function { op, dst, a } => {
                (dst.held.reg, 0, dst.hold(function(op, a.get(frame))?))
            }
            TunedOp::Compare { op, dst, a, b } => {
                (dst, 0, op.holds(a.get(frame), b.get(frame)).into())
            }
            TunedOp::Convert { dst, a } => {
                let number =
                    Some(a.get(frame)).filter(|&a| !dst.is_whole || number::is_whole(a))?;
                (dst.held.reg, 0, dst.hold(number))
            }

            // What is needed only afterwards is read afterwards, to leave registers for the dice.
            TunedOp::Die { ref dst, ref plus, sides, pool } => {
                let die = supply.pay(1, sides.get(frame), pool)?;
                let face = supply.sum::<TRACE>(die, &mut machine.roller)?;
                (*dst, plus.get(frame), face)
            }
            TunedOp::Sum { ref dst, ref plus, count, sides, pool } => {
                let dice = supply.pay(count.get(frame), sides.get(frame), pool)?;
                let total = supply.sum::<TRACE>(dice, &mut machine.roller)?;
                (*dst, plus.get(frame), total)
            }
            TunedOp::Kernel { form, ref dst, ref plus, ref kernel } => {
                let answer =
                    kernels::run::<TRACE>(kernel, form, supply, frame, &mut machine.roller)?;
                (*dst, plus.get(frame), answer)
            }

            TunedOp::Branch { test, bonus, by } => {
                let holds = test.holds_with(frame[usize::from(bonus)], frame);
                return Some(if holds { Next::By(by) } else { Next::On });
            }
            TunedOp::MoveJump { dst, a, by } => {
                frame[usize::from(dst)] = a.get(frame);
                return Some(Next::By(by));
            }
            TunedOp::Jump { by } => return Some(Next::By(by)),
            TunedOp::Return(result) => return Some(Next::Return(result.get(frame))),
            TunedOp::GiveUp | TunedOp::General(_) => return None,
            TunedOp::Pay { turns, fuel } => {
                *supply.fuel =
                    supply.fuel.checked_sub((turns.get(frame) as u64).checked_mul(fuel)?)?;
                return Some(Next::On);
            }
            TunedOp::Start { call_depth, fuel_shift } => {
                *supply.fuel >>= fuel_shift % 64;
                return (call_depth <= limits.call_depth).then_some(Next::On);
            }

            TunedOp::Label(label, term) => {
                machine.labels.label(label, term.get(frame));
                return Some(Next::On);
            }
            TunedOp::LabelThrown(label) => {
                machine.labels.label(label, machine.roller.last_thrown());
                return Some(Next::On);
            }
            TunedOp::Yield(result) => {
                machine.report::<TRACE>(result.get(frame));
                return Some(Next::On);
            }
            TunedOp::Effect(global, value) => {
                *machine.regs.get_mut(global.index())? = value.get(frame);
                return Some(Next::On);
            }
        };
        // Arithmetic that was moved out of a branch may overflow, when nothing will read it.
        frame[usize::from(dst)] = plus.wrapping_add(number);
        Some(Next::Wrote(plus.wrapping_add(number)))
    }

    #[inline(never)]
    fn general<const TRACE: bool>(
        &mut self,
        general: &General,
        unit: &Unit,
        source: &mut impl DiceSource,
    ) -> Option<()> {
        // The fuel for its dice has paid for its steps.
        let budget = &mut Budget { dice: self.fuel, steps: u64::MAX, limits: self.limits };
        let (rolling, roller, frame) =
            (&mut RollContext { unit, source, budget }, &mut self.machine.roller, &mut self.frame);
        roller.mention = general.mention;
        let mut args = general.args.iter();
        let next = || args.next().map_or(0.0, |arg| arg.get(frame));
        let mut total = [0.0];
        let answers = match general.what {
            Task::Roll(pool) => {
                total[0] = roller.roll::<TRACE>(pool, next, rolling).ok()?;
                &total[..]
            }
            Task::Throw(pool) => {
                roller.throw::<TRACE>(pool, next, rolling).map(|()| &[][..]).ok()?
            }
            Task::Tally(group) => {
                roller.tally::<TRACE>(group, next, unit, rolling.budget).ok()?;
                &roller.answers
            }
        };
        let write = |(dst, &answer): (&AnyOperand, &f64)| {
            frame[usize::from(dst.held.reg)] = dst.hold(answer)
        };
        general.dsts.iter().zip(answers).for_each(write);
        self.fuel = rolling.budget.dice;
        Some(())
    }
}

/// A double as a register holds it, or else rounded down. Without SSE4, `floor` would be a call.
#[inline(always)]
fn held(real: f64, floor: bool) -> Option<i64> {
    let nearest = real + ROUNDER;
    let floored = || {
        (nearest.to_bits() as i64).wrapping_sub(ROUNDER.to_bits() as i64)
            - i64::from(nearest - ROUNDER > real)
    };
    (real.abs() < ROUNDER / 3.0).then(|| if floor { floored() } else { real.to_bits() as i64 })
}

/// Whole arithmetic gives what doubles give, for as long as its result is valid.
#[inline(always)]
fn checked(op: Binary, a: i64, b: i64) -> Option<i64> {
    let result = match op {
        Binary::Add => a + b,
        Binary::Subtract => a - b,
        Binary::Multiply => a.checked_mul(b)?,
        _ => a
            .checked_rem(b)
            .map(|rest| if rest != 0 && (rest < 0) != (b < 0) { rest + b } else { rest })?,
    };
    (result.unsigned_abs() < number::TOO_LARGE as u64).then_some(result)
}

#[inline(always)]
fn function(op: Unary, a: f64) -> Option<f64> {
    Some(op.raw(a)).filter(|&result| number::in_range(result))
}
