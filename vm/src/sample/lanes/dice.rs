//! Pools on lanes: a draw from a table, plain dice in vectors, or the scalar roll one lane at a time.

use fearless_simd::prelude::*;
use fearless_simd::u64x8;

use super::{LaneEngine, Work};
use crate::base::limits::Budget;
use crate::bytecode::GroupId;
use crate::ir::{Dice, Quick, Run};
use crate::roll::quick::{Form, MOST_DICE};
use crate::roll::tray::{Hand, Tray};
use crate::sample::BLOCK;
use crate::sample::recipe::{LanePlan, Recipe};
use crate::sample::streams::WIDTH;
use crate::sample::table::DrawTable;
use crate::{Error, Seeded, interp};

/// Adding this to a whole number below it leaves that number in the low bits of the double. Vectors
/// before AVX-512 have no other quick way between the two.
const BIAS: f64 = (1u64 << 52) as f64;

#[inline(always)]
fn to_whole(x: f64) -> u64 {
    (x + BIAS).to_bits() ^ BIAS.to_bits()
}

#[inline(always)]
fn to_number(whole: u64) -> f64 {
    f64::from_bits(whole | BIAS.to_bits()) - BIAS
}

impl LaneEngine {
    /// Leaves a pool's total in `out`, for each lane that is awake.
    #[inline(always)]
    pub(super) fn roll<S: Simd>(
        &mut self,
        simd: S,
        pc: usize,
        (dice, quick): (Dice, Option<Quick>),
        recipe: &Recipe,
        lanes: &LanePlan,
    ) {
        let plan = &recipe.plan;
        if let Some((table, spending)) = &lanes.tables[pc] {
            if lanes.metered {
                self.charge(pc, recipe, |_| spending.dice as i64, spending.steps as i64);
            }
            return self.draw(simd, table);
        }
        if let Some(Quick { form: Form::Sum, sides, .. }) =
            quick.filter(|quick| quick.sides <= recipe.limits.sides)
        {
            let count = plan.args[dice.args.start as usize];
            self.compute(count, count, |count, _| count.floor());
            let Work { out, awake, .. } = &*self.work;
            let unfit = |(&count, &awake): (&f64, &u64)| {
                if (0.0..=MOST_DICE as f64).contains(&count) { 0 } else { awake }
            };
            // A count that is negative or enormous is left to the scalar roll to refuse.
            if out.0.iter().zip(&awake.0).map(unfit).fold(0, |any, unfit| any | unfit) == 0 {
                if lanes.metered {
                    self.charge(pc, recipe, |count| to_whole(count) as i64, 0);
                }
                return self.sum(simd, sides);
            }
            return self.roll_awkward(pc, dice, sides, recipe, &mut |engine| {
                simd.vectorize(|| engine.sum(simd, sides))
            });
        }
        self.each_lane(pc, recipe, 0..BLOCK, &mut |tray, row, hand| {
            interp::roll::<false>(tray, plan, dice, &quick, row, hand)
        });
    }

    /// A plain sum where some lane's count is unfit. The others must still draw as they would alone.
    #[cold]
    fn roll_awkward(
        &mut self,
        pc: usize,
        dice: Dice,
        sides: u32,
        recipe: &Recipe,
        sum: &mut dyn FnMut(&mut Self),
    ) {
        let quick = Some(Quick { form: Form::Sum, count: None, sides });
        let mut totals = Vec::new();
        for lane in 0..BLOCK {
            if !(0.0..=MOST_DICE as f64).contains(&self.work.out.0[lane]) {
                self.each_lane(pc, recipe, lane..lane + 1, &mut |tray, row, hand| {
                    interp::roll::<false>(tray, &recipe.plan, dice, &quick, row, hand)
                });
                totals.push((lane, std::mem::take(&mut self.work.out.0[lane])));
            }
        }
        self.charge(pc, recipe, |count| to_whole(count) as i64, 0);
        sum(self);
        totals.into_iter().for_each(|(lane, total)| self.work.out.0[lane] = total);
    }

    #[inline(always)]
    fn draw<S: Simd>(&mut self, simd: S, table: &DrawTable) {
        let Work { out, awake, .. } = &mut *self.work;
        let mut words = [0u64; BLOCK];
        for ((streams, awake), words) in
            self.streams.iter_mut().zip(awake.0.as_chunks().0).zip(words.as_chunks_mut().0)
        {
            let mut running = streams.load(simd);
            running.next_where(u64x8::load_array_ref(simd, awake).simd_ne(0)).store_array(words);
            streams.store(running);
        }
        let mut bits = [0u16; BLOCK];
        bits.iter_mut().zip(&words).for_each(|(bits, &word)| *bits = word as u16);
        table.look_up(&bits, &mut out.0);
        table.escapes(simd, &bits, |lane| {
            if awake.0[lane] != 0 {
                out.0[lane] =
                    table.escaped(self.streams[lane / WIDTH].with_lane(lane % WIDTH, Seeded::word));
            }
        });
    }

    /// Replaces the counts in `out` with the sums of that many dice.
    ///
    /// Each half of a word is one die, by the same method as a scalar roll but in 32 bits, which
    /// every vector unit can multiply. A rejected half simply leaves its lane a die still to roll.
    #[inline(always)]
    fn sum<S: Simd>(&mut self, simd: S, sides: u32) {
        const LOW: u64 = u32::MAX as u64;
        let Work { out, awake, .. } = &mut *self.work;
        let surplus = u64::from(sides.wrapping_neg() % sides);
        let (zero, sides) = (u64x8::splat(simd, 0), u64x8::splat(simd, sides.into()) & LOW);
        let (mut left, mut totals) = ([0u64; BLOCK], [0u64; BLOCK]);
        for ((left, &count), &awake) in left.iter_mut().zip(&out.0).zip(&awake.0) {
            *left = to_whole(count) & awake;
        }
        let counts = left;
        // Lanes go in teams, so that one with many dice holds up only its own.
        const TEAM: usize = 8;
        let teams = self.streams.as_chunks_mut::<TEAM>().0.iter_mut();
        let (lefts, sums) = (left.as_chunks_mut::<WIDTH>().0, totals.as_chunks_mut::<WIDTH>().0);
        for ((streams, lefts), sums) in
            teams.zip(lefts.chunks_exact_mut(TEAM)).zip(sums.chunks_exact_mut(TEAM))
        {
            loop {
                let mut unfinished = zero;
                for ((streams, lefts), sums) in streams.iter_mut().zip(&mut *lefts).zip(&mut *sums)
                {
                    let (mut left, mut sum) =
                        (u64x8::load_array_ref(simd, lefts), u64x8::load_array_ref(simd, sums));
                    let mut running = streams.load(simd);
                    let words = running.next_where(left.simd_ne(0));
                    streams.store(running);
                    for half in [words & LOW, words >> 32] {
                        let scaled = half * sides;
                        // Both differences wrap to set their top bit exactly when the die counts.
                        let counts = ((zero - left) & !((scaled & LOW) - surplus)) >> 63;
                        sum += (scaled >> 32) & (zero - counts);
                        left -= counts;
                    }
                    left.store_array(lefts);
                    sum.store_array(sums);
                    unfinished |= left;
                }
                if unfinished.simd_eq(0).all_true() {
                    break;
                }
            }
        }
        for ((out, &total), &count) in out.0.iter_mut().zip(&totals).zip(&counts) {
            *out = to_number(total + count);
        }
    }

    pub(super) fn tally(
        &mut self,
        pc: usize,
        group: GroupId,
        (args, thrown, dsts): (Run, Run, Run),
        recipe: &Recipe,
    ) {
        let plan = &recipe.plan;
        for lane in 0..BLOCK {
            self.each_lane(pc, recipe, lane..lane + 1, &mut |tray, row, hand| {
                for dice in &plan.thrown[thrown.range()] {
                    tray.throw::<false>(dice.pool, plan.reader(dice.args, row), hand)?;
                }
                tray.tally::<false>(group, plan.reader(args, row), hand.unit, hand.budget)
                    .map(|()| 0.0)
            });
            if self.work.awake.0[lane] != 0 {
                for (dst, &answer) in plan.dsts[dsts.range()].iter().zip(&self.tray.answers) {
                    self.regs[dst.index()].0[lane] = answer;
                }
            }
        }
    }

    /// Runs scalar code in each of these lanes that is awake, leaving its result in `out`. What
    /// such code spends is not known in advance, so a plan that needs it is always metered.
    #[inline(never)]
    fn each_lane(
        &mut self,
        pc: usize,
        recipe: &Recipe,
        lanes: std::ops::Range<usize>,
        roll: &mut ScalarRoll<'_>,
    ) {
        let reads = recipe.plan.reads(&recipe.plan.code[pc]);
        for lane in lanes {
            if self.work.awake.0[lane] == 0 {
                continue;
            }
            for reg in reads.iter().filter_map(|arg| arg.reg()) {
                self.row[reg.index()] = self.regs[reg.index()].0[lane];
            }
            let work = &mut *self.work;
            let (dice, steps) = (work.dice.0[lane] as u64, work.steps.0[lane] as u64);
            let mut budget = Budget { dice, steps, limits: &recipe.limits };
            let total = self.streams[lane / WIDTH].with_lane(lane % WIDTH, |source| {
                roll(
                    &mut self.tray,
                    &self.row,
                    &mut Hand { unit: recipe.program.unit(), source, budget: &mut budget },
                )
            });
            (work.dice.0[lane], work.steps.0[lane]) = (budget.dice as i64, budget.steps as i64);
            match total {
                Ok(total) => work.out.0[lane] = total,
                Err(error) => {
                    self.tray.clear();
                    self.fail(lane, pc, recipe, error);
                }
            }
        }
    }
}

type ScalarRoll<'a> =
    dyn FnMut(&mut Tray, &[f64], &mut Hand<'_, '_, Seeded>) -> Result<f64, Error> + 'a;
