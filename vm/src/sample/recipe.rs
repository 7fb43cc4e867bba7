//! The one place that chooses an engine, and builds what it needs.
//!
//! The choice depends only on the program, its inputs and the options, and never on the machine.

use super::table::{DrawTable, MOST_OUTCOMES};
use super::{Engine, SamplerOptions};
use crate::base::limits::Budget;
use crate::dice::Step;
use crate::interp::{self, Machine};
use crate::ir::{Arg, Dice, Instr, Plan};
use crate::odds::{self, Meter, Spending, Table};
use crate::roll::quick::Form;
use crate::roll::tray::{Hand, Tray};
use crate::{Limits, Program, Seeded};

/// The memory that working out a table may use.
const TABLE_BYTES: u64 = 8 << 20;
/// The most registers and results that lanes will hold, at 2 KiB each.
const MOST_LANE_REGISTERS: usize = 1024;
/// Each draw from a table is off by a few parts in 10^16, and one sample must stay within 10^-12.
const MOST_TABLE_DRAWS: u64 = 256;

/// All that is fixed about a sampler.
pub(super) struct Recipe {
    pub program: Program,
    pub plan: Plan,
    /// The value that each global starts with.
    pub globals: Vec<f64>,
    pub limits: Limits,
    pub method: Method,
}

pub(super) enum Method {
    Table(DrawTable),
    Lanes(LanePlan),
    Scalar,
}

pub(super) struct LanePlan {
    /// For each instruction that has one: its table, and what a roll of its pool would spend.
    pub tables: Vec<Option<(DrawTable, Spending)>>,
    /// Whether a sample might reach a limit, so that each lane must keep its own budget.
    pub metered: bool,
    worst: Spending,
}

impl Recipe {
    /// `bound` has the value of each input, or `None` where that comes from a column.
    pub fn new(program: &Program, bound: &[Option<f64>], options: &SamplerOptions) -> Self {
        let (plan, globals) = (program.specialize(bound), program.starting_globals(bound));
        let mut recipe = Self {
            program: program.clone(),
            plan,
            globals,
            limits: options.limits,
            method: Method::Scalar,
        };
        let (fastest, steps) =
            (options.engine.unwrap_or(Engine::Table), recipe.table_steps(options));
        let is_whole = program.unit().results.len() == 1 && bound.iter().all(Option::is_some);
        let table =
            (fastest == Engine::Table && is_whole).then(|| recipe.whole_table(steps)).flatten();
        let lanes = || (fastest != Engine::Scalar).then(|| recipe.lanes(steps)).flatten();
        recipe.method = table.or_else(lanes).unwrap_or(Method::Scalar);
        recipe
    }

    pub fn engine(&self) -> Engine {
        match self.method {
            Method::Table(_) => Engine::Table,
            Method::Lanes(_) => Engine::Lanes,
            Method::Scalar => Engine::Scalar,
        }
    }

    /// Whether a chunk might take long enough for someone to be kept waiting.
    pub fn is_slow(&self) -> bool {
        match &self.method {
            Method::Table(_) => false,
            Method::Lanes(lanes) => lanes.worst.dice.saturating_add(lanes.worst.steps) > 1000,
            Method::Scalar => true,
        }
    }

    /// Tables are worth no more than the rolls that they would save.
    fn table_steps(&self, options: &SamplerOptions) -> u64 {
        let Some(samples) =
            options.expected_samples.filter(|_| options.engine != Some(Engine::Table))
        else {
            return options.table_steps;
        };
        // One roll, failing or not, shows roughly what a roll costs.
        let mut budget = Budget::new(&self.limits);
        _ = self.roll(&mut Machine::default(), &self.globals, &mut Seeded::new(0), &mut budget);
        let cost =
            (self.limits.dice - budget.dice).saturating_add(self.limits.steps - budget.steps);
        options.table_steps.min(samples.saturating_mul(cost))
    }

    /// One roll on the interpreter. Returns the last result, leaving the others in the machine.
    #[inline]
    pub fn roll(
        &self,
        machine: &mut Machine,
        globals: &[f64],
        source: &mut Seeded,
        budget: &mut Budget<'_>,
    ) -> Result<f64, crate::Error> {
        machine.reserve(self.plan.routines[0].registers as usize);
        machine.regs.iter_mut().zip(globals).for_each(|(reg, start)| *reg = *start);
        machine.run_formula::<false>(self.program.unit(), &self.plan, source, budget)
    }

    fn whole_table(&self, steps: u64) -> Option<Method> {
        let meter = Meter::new(steps).with_bytes(TABLE_BYTES);
        let odds = odds::of_safe_program(
            self.program.unit(),
            &self.plan,
            &self.globals,
            &self.limits,
            &meter,
        )?;
        draw_table(&odds, &meter).map(Method::Table)
    }

    fn lanes(&self, steps: u64) -> Option<Method> {
        let (plan, unit) = (&self.plan, self.program.unit());
        // Lanes have no frames, so they take only what inlining has left without calls.
        if plan.code.iter().any(|instr| matches!(instr, Instr::Call { .. }))
            || plan.routines[0].registers as usize + unit.results.len() > MOST_LANE_REGISTERS
        {
            return None;
        }
        let meter = Meter::new(steps).with_bytes(TABLE_BYTES);
        // How often the current instruction can run in a sample, for each loop that is open.
        let mut runs = vec![1u64];
        let (mut tables, mut draws, mut worst) = (Vec::new(), 0u64, Spending::default());
        for instr in &plan.code {
            let times = runs[runs.len() - 1];
            let (mut table, mut spending) = (None, Spending::default());
            match *instr {
                Instr::Repeat { count, .. } => {
                    runs.push(times.saturating_mul(count.constant().map_or(u64::MAX, |n| n as u64)))
                }
                Instr::Again { .. } => drop(runs.pop()),
                Instr::Roll { dice, quick, .. } => {
                    let summed = quick
                        .filter(|quick| quick.form == Form::Sum && quick.sides <= self.limits.sides)
                        .and_then(|quick| quick.count);
                    if summed.is_none_or(|count| count > 4)
                        && draws.saturating_add(times) <= MOST_TABLE_DRAWS
                    {
                        table = self.pool_table(dice, &meter);
                        draws += if table.is_some() { times } else { 0 };
                    }
                    let summed = summed.map(|count| Spending { dice: count.into(), steps: 0 });
                    spending =
                        summed.or(table.as_ref().map(|table| table.1)).unwrap_or(Spending::UNKNOWN);
                }
                Instr::Tally { .. } => spending = Spending::UNKNOWN,
                _ => {}
            }
            worst = worst.then(spending.then(Spending { dice: 0, steps: 1 }).times(times));
            tables.push(table);
        }
        let metered = worst.dice == u64::MAX || worst.check(&self.limits).is_err();
        if metered {
            // A table cannot tell how many dice its draw stands for, unless that never varies.
            for (table, instr) in tables.iter_mut().zip(&plan.code) {
                *table =
                    table.take().and_then(|(table, _)| Some((table, self.fixed_spending(instr)?)));
            }
        }
        Some(Method::Lanes(LanePlan { tables, metered, worst }))
    }

    fn pool_table(&self, dice: Dice, meter: &Meter) -> Option<(DrawTable, Spending)> {
        let numbers: Option<Vec<f64>> =
            self.plan.args[dice.args.range()].iter().copied().map(Arg::constant).collect();
        let (odds, spending) = odds::of_safe_pool(
            self.program.unit(),
            &self.plan,
            (dice.pool, &numbers?),
            &self.limits,
            meter,
        )?;
        Some((draw_table(&odds, meter)?, spending))
    }

    /// What a pool of constants spends, if every roll of it spends the same.
    fn fixed_spending(&self, instr: &Instr) -> Option<Spending> {
        let (Instr::Roll { dice, quick, .. }, unit) = (instr, self.program.unit()) else {
            return None;
        };
        let draws_more =
            |step: &Step| matches!(step, Step::Explode(..) | Step::Reroll(..) | Step::Unique(..));
        if unit.pools[dice.pool.index()].dice.steps.iter().any(draws_more) {
            return None;
        }
        let mut budget = Budget::new(&self.limits);
        let hand = &mut Hand { unit, source: &mut Seeded::new(0), budget: &mut budget };
        interp::roll::<false>(&mut Tray::default(), &self.plan, *dice, quick, &[], hand).ok()?;
        Some(Spending {
            dice: self.limits.dice - budget.dice,
            steps: self.limits.steps - budget.steps,
        })
    }
}

fn draw_table(odds: &Table<f64>, meter: &Meter) -> Option<DrawTable> {
    // The tables of one sampler share its memory, so each is charged for good.
    let bytes = 48 * odds.len() as u64 + 8 * (128 * odds.len() as u64).min(1 << 16);
    let fits = odds.len() <= MOST_OUTCOMES
        && meter.spend(odds.len() + 32, 60).is_ok()
        && meter.keep(bytes).is_ok();
    fits.then(|| DrawTable::new(odds))
}
