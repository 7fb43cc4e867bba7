//! Register code over a block of samples at once.
//!
//! Each register holds a number for every lane. A lane that takes a jump sleeps until the code
//! reaches its target, and the earliest sleeper always runs next, so branches and loops need no
//! stack of masks. Sleeping lanes are never written, draw nothing and raise no errors.
//!
//! The loops here are plain, and are vectorised for the CPU because they inline into a dispatch.

mod dice;

use std::ops::Range;

use fearless_simd::Simd;

use super::BLOCK;
use super::recipe::{LanePlan, Recipe};
use super::streams::{Seeder, Streams, WIDTH};
use crate::Error;
use crate::base::limits::Budget;
use crate::base::number::{self, Binary, Compare, Unary};
use crate::ir::{Arg, Instr, Reg};
use crate::roll::tray::Tray;

/// One number for each lane.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Column<T = f64>(pub [T; BLOCK]);

/// Where a lane that has failed, or has no sample, sleeps.
const NEVER: u32 = u32::MAX;

/// Expands `$body` once for each listed variant, so that each gets a loop without a branch in it.
macro_rules! unswitch {
    ($op:ident: $type:ident { $($variant:ident)* } $(else $other:pat)? => $body:expr) => {
        match $op {
            $($type::$variant => {
                let $op = $type::$variant;
                $body
            })*
            $($other => $body,)?
        }
    };
}

pub(super) struct LaneEngine {
    pub regs: Vec<Column>,
    /// A column for each result.
    pub results: Vec<Column>,
    streams: Box<[Streams; BLOCK / WIDTH]>,
    work: Box<Work>,
    /// The next instruction at which a sleeping lane wakes.
    next_wake: u32,
    /// The lowest lane that has failed. Those above it are abandoned.
    failure: Option<(usize, Error)>,
    /// One lane's registers and dice, for pools that have no vector form.
    row: Vec<f64>,
    tray: Tray,
}

struct Work {
    /// The instruction that each lane waits for.
    wake: Column<u32>,
    /// All ones for a lane that is awake.
    awake: Column<u64>,
    /// The result of the current instruction, before it is written to the lanes that are awake.
    out: Column,
    /// Constant operands.
    splats: [Column; 2],
    /// What each lane has left to spend, when that is metered. Going below zero fails.
    dice: Column<i64>,
    steps: Column<i64>,
}

/// An operand as a column.
#[inline(always)]
fn operand<'a>(arg: Arg, regs: &'a [Column], splat: &'a mut Column) -> &'a [f64; BLOCK] {
    match arg {
        Arg::Reg(reg) => &regs[reg.index()].0,
        Arg::Const(number) => {
            splat.0.fill(number);
            &splat.0
        }
    }
}

impl LaneEngine {
    pub fn new(recipe: &Recipe, seeder: &mut Seeder) -> Self {
        let (zeros, registers) = (Column([0.0; BLOCK]), recipe.plan.routines[0].registers as usize);
        let (dice, steps) = (Column([0; BLOCK]), Column([0; BLOCK]));
        let work = Work {
            wake: Column([0; BLOCK]),
            awake: Column([0; BLOCK]),
            out: zeros,
            splats: [zeros; 2],
            dice,
            steps,
        };
        Self {
            regs: vec![zeros; registers],
            results: vec![zeros; recipe.program.unit().results.len()],
            streams: Box::new(std::array::from_fn(|_| seeder.streams())),
            work: Box::new(work),
            next_wake: NEVER,
            failure: None,
            row: vec![0.0; registers],
            tray: Tray::default(),
        }
    }

    pub fn reseed(&mut self, seeder: &mut Seeder) {
        self.streams.fill_with(|| seeder.streams());
    }

    /// Gives every lane the globals that a roll starts with.
    #[inline(always)]
    pub fn start(&mut self, recipe: &Recipe) {
        self.regs.iter_mut().zip(&recipe.globals).for_each(|(reg, &start)| reg.0.fill(start));
    }

    /// Rolls a sample in each of these lanes. On an error, the lanes below its own have results.
    #[inline(always)]
    pub fn run<S: Simd>(
        &mut self,
        simd: S,
        recipe: &Recipe,
        lanes: &LanePlan,
        used: Range<usize>,
    ) -> Result<(), (usize, Error)> {
        self.work.wake.0.fill(NEVER);
        self.work.wake.0[used].fill(0);
        if lanes.metered {
            self.work.dice.0.fill(recipe.limits.dice.min(1 << 62) as i64);
            self.work.steps.0.fill(recipe.limits.steps.min(1 << 62) as i64);
        }
        let mut results = 0;
        while let Some(start) = self.wake_earliest() {
            let mut pc = start;
            // Straight code runs without looking at the sleepers.
            let next = loop {
                let jumps = self.step(simd, pc, recipe, lanes, &mut results);
                pc += 1;
                if jumps || pc as u32 == self.next_wake {
                    break (!jumps).then_some(pc as u32);
                }
            };
            if let Some(next) = next {
                self.sleep_until(|_| next);
            }
            if lanes.metered {
                self.charge(pc - 1, recipe, |_| 0, (pc - start) as i64);
            }
        }
        self.failure.take().map_or(Ok(()), Err)
    }

    /// Wakes the lanes that wait for the earliest instruction, and returns it.
    #[inline(always)]
    fn wake_earliest(&mut self) -> Option<usize> {
        let Work { wake, awake, .. } = &mut *self.work;
        let pc = wake.0.iter().fold(NEVER, |earliest, &wake| earliest.min(wake));
        if pc == NEVER {
            return None;
        }
        self.next_wake = wake
            .0
            .iter()
            .fold(NEVER, |next, &wake| next.min(if wake == pc { NEVER } else { wake }));
        for (awake, &wake) in awake.0.iter_mut().zip(&wake.0) {
            *awake = if wake == pc { u64::MAX } else { 0 };
        }
        Some(pc as usize)
    }

    /// Sends each lane that is awake to an instruction, chosen by its number in `out`.
    #[inline(always)]
    fn sleep_until(&mut self, target: impl Fn(f64) -> u32) {
        let Work { wake, awake, out, .. } = &mut *self.work;
        for ((wake, &awake), &test) in wake.0.iter_mut().zip(&awake.0).zip(&out.0) {
            *wake = target(test) & awake as u32 | *wake & !awake as u32;
        }
    }

    /// Runs one instruction. Returns whether it has put the lanes to sleep.
    #[inline(always)]
    fn step<S: Simd>(
        &mut self,
        simd: S,
        pc: usize,
        recipe: &Recipe,
        lanes: &LanePlan,
        results: &mut usize,
    ) -> bool {
        let next = pc as u32 + 1;
        match recipe.plan.code[pc] {
            Instr::Move { dst, src } => {
                self.compute(src, src, |x, _| x);
                self.commit(dst);
            }
            Instr::Unary { op, dst, a } => {
                unswitch!(op: Unary { Negate Floor Ceil Abs } else _ => self.compute(a, a, |x, _| op.raw(x)));
                self.check(pc, recipe, [a, a], &|x, _| op.apply(x));
                self.commit(dst);
            }
            Instr::Binary { op, dst, a, b } => {
                unswitch!(op: Binary { Add Subtract Multiply Divide Min Max } else _ => self.compute(a, b, |a, b| op.raw(a, b)));
                self.check(pc, recipe, [a, b], &|a, b| op.apply(a, b));
                self.commit(dst);
            }
            Instr::Compare { op, dst, a, b } => {
                self.compare(op, a, b);
                self.commit(dst);
            }
            Instr::Roll { dst, plus, dice, quick } => {
                self.roll(simd, pc, (dice, quick), recipe, lanes);
                if plus != Arg::ZERO {
                    let Work { out, splats: [splat, _], .. } = &mut *self.work;
                    out.0
                        .iter_mut()
                        .zip(operand(plus, &self.regs, splat))
                        .for_each(|(total, plus)| *total += plus);
                    self.check(pc, recipe, [plus, plus], &|_, _| {
                        number::checked(number::TOO_LARGE)
                    });
                }
                self.commit(dst);
            }
            Instr::Tally { group, args, thrown, dsts } => {
                self.tally(pc, group, (args, thrown, dsts), recipe)
            }
            Instr::Yield { src } | Instr::Return { src } => {
                self.results[*results].0 = *operand(src, &self.regs, &mut self.work.splats[0]);
                *results += 1;
                if *results == self.results.len() {
                    self.sleep_until(|_| NEVER);
                    return true;
                }
            }
            Instr::Jump { to } => {
                self.sleep_until(|_| to.0);
                return true;
            }
            Instr::Unless { op, a, b, to } => {
                self.compare(op, a, b);
                self.sleep_until(|holds| if holds != 0.0 { next } else { to.0 });
                return true;
            }
            Instr::Repeat { counter, count, to } => {
                let (budget, most) = (Budget::new(&recipe.limits), recipe.limits.steps as f64);
                self.compute(count, count, |n, _| {
                    if n >= 0.0 && n.floor() <= most { n.floor() } else { f64::NAN }
                });
                self.check(pc, recipe, [count, count], &|n, _| budget.repeats(n).map(|_| n));
                self.commit(counter);
                self.sleep_until(|left| if left > 0.0 { next } else { to.0 });
                return true;
            }
            Instr::Again { counter, to } => {
                self.compute(Arg::Reg(counter), Arg::Reg(counter), |left, _| left - 1.0);
                self.commit(counter);
                self.sleep_until(|left| if left > 0.0 { to.0 } else { next });
                return true;
            }
            // A thrown pool is rolled by its tally, and labels are only for traces.
            Instr::Throw { .. } | Instr::Label { .. } | Instr::LabelThrown { .. } => {}
            Instr::Call { .. }
            | Instr::GetGlobal { .. }
            | Instr::SetGlobal { .. }
            | Instr::Value(_) => {
                unreachable!("lanes decline a program with calls")
            }
        }
        false
    }

    #[inline(always)]
    fn compute(&mut self, a: Arg, b: Arg, f: impl Fn(f64, f64) -> f64) {
        let Work { out, splats: [first, second], .. } = &mut *self.work;
        let (a, b) = (operand(a, &self.regs, first), operand(b, &self.regs, second));
        for ((out, &a), &b) in out.0.iter_mut().zip(a).zip(b) {
            *out = f(a, b);
        }
    }

    #[inline(always)]
    fn compare(&mut self, op: Compare, a: Arg, b: Arg) {
        unswitch!(op: Compare { Equal NotEqual Less AtMost Greater AtLeast } => self.compute(a, b, |a, b| op.holds(a, b).into()));
    }

    /// Fails the first lane that is awake and out of range, with the error that `checked` gives.
    #[inline(always)]
    fn check(
        &mut self,
        pc: usize,
        recipe: &Recipe,
        args: [Arg; 2],
        checked: &dyn Fn(f64, f64) -> Result<f64, Error>,
    ) {
        let Work { out, awake, .. } = &*self.work;
        let faults = || {
            out.0
                .iter()
                .zip(&awake.0)
                .map(|(&x, &awake)| if number::in_range(x) { 0 } else { awake })
        };
        if faults().fold(0, |any, fault| any | fault) == 0 {
            return;
        }
        let lane = faults().position(|fault| fault != 0).unwrap_or(0);
        let [a, b] = args.map(|arg| self.number(arg, lane));
        if let Err(error) = checked(a, b) {
            self.fail(lane, pc, recipe, error);
        }
    }

    #[inline(always)]
    fn commit(&mut self, dst: Reg) {
        let Work { out, awake, .. } = &*self.work;
        for ((reg, out), &awake) in self.regs[dst.index()].0.iter_mut().zip(&out.0).zip(&awake.0) {
            *reg = f64::from_bits(out.to_bits() & awake | reg.to_bits() & !awake);
        }
    }

    /// Takes dice, chosen by its number in `out`, and steps from each lane that is awake.
    #[inline(always)]
    fn charge(&mut self, pc: usize, recipe: &Recipe, dice_for: impl Fn(f64) -> i64, spent: i64) {
        let Work { dice, steps, awake, out, .. } = &mut *self.work;
        let mut any = 0;
        for (((dice, steps), &awake), &out) in
            dice.0.iter_mut().zip(&mut steps.0).zip(&awake.0).zip(&out.0)
        {
            *dice = dice.wrapping_sub(dice_for(out) & awake as i64);
            *steps = steps.wrapping_sub(spent & awake as i64);
            any |= (*dice | *steps) & awake as i64;
        }
        if any < 0 {
            let lane = (0..BLOCK)
                .find(|&lane| (dice.0[lane] | steps.0[lane]) & (awake.0[lane] as i64) < 0)
                .unwrap_or(0);
            let error = if dice.0[lane] < 0 {
                recipe.limits.too_many_dice()
            } else {
                recipe.limits.too_many_steps()
            };
            self.fail(lane, pc, recipe, error);
        }
    }

    fn number(&self, arg: Arg, lane: usize) -> f64 {
        arg.reg().map_or_else(|| arg.get(&[]), |reg| self.regs[reg.index()].0[lane])
    }

    /// Only the lowest failure is reported, so no lane above it need go on.
    #[cold]
    fn fail(&mut self, lane: usize, pc: usize, recipe: &Recipe, error: Error) {
        self.work.wake.0[lane..].fill(NEVER);
        self.work.awake.0[lane..].fill(0);
        self.failure = Some((lane, error.at(recipe.program.unit().place(recipe.plan.op_of(pc)))));
    }
}
