//! The one place that chooses an engine, and builds what it needs.
//!
//! The choice depends only on the program, its inputs and the options, and never on the machine.

use std::fmt;

use super::lanes::LaneCode;
use super::table::{DrawTable, MOST_OUTCOMES};
use super::{Engine, SamplerOptions};
use crate::bytecode::{PoolId, Unit};
use crate::interp::roads::{Order, Roads, Rolled};
use crate::ir::graph::Goal;
use crate::ir::{Declined, Plan};
use crate::odds::{self, Meter, Table};
use crate::program::code::Code;
use crate::{Error, Limits, Program, Seeded};

/// The memory that working out a table may use.
const TABLE_BYTES: u64 = 8 << 20;
/// A block costs much the same however few of its lanes are used.
const FEWEST_FOR_LANES: u64 = 64;

/// All that is fixed about a sampler.
pub(crate) struct Recipe {
    pub(super) program: Program,
    pub(super) code: Code,
    /// The value that each global starts with.
    pub(super) globals: Vec<f64>,
    pub(super) limits: Limits,
    pub(super) method: Method,
    /// Each faster engine that was tried, and why it declined.
    refusals: Vec<(Engine, Refusal)>,
}

pub(super) enum Method {
    Table(DrawTable),
    Lanes(Box<LaneCode>),
    Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Refusal {
    SeveralResults,
    Columns,
    CostlyOdds,
    CanFail,
    MayReachLimit,
    ShortRun,
    NoGraph(Declined),
}

impl From<Declined> for Refusal {
    fn from(declined: Declined) -> Self {
        Self::NoGraph(declined)
    }
}

impl Recipe {
    /// `bound` has the value of each input, or `None` where that comes from a column.
    pub fn new(program: &Program, bound: &[Option<f64>], options: &SamplerOptions) -> Self {
        let (code, globals) = (program.specialize(bound), program.starting_globals(bound));
        let (program, limits) = (program.clone(), options.limits);
        let mut recipe =
            Self { program, code, globals, limits, method: Method::Scalar, refusals: Vec::new() };
        let (fastest, steps) =
            (options.engine.unwrap_or(Engine::Table), recipe.table_steps(options));
        for engine in [Engine::Table, Engine::Lanes]
            .into_iter()
            .filter(|&engine| engine as u8 >= fastest as u8)
        {
            let tables = TableMaker {
                unit: recipe.program.unit(),
                plan: &recipe.code.plan,
                limits: &limits,
                meter: Meter::new(steps).with_bytes(TABLE_BYTES),
            };
            let is_short =
                options.expected_samples.is_some_and(|samples| samples < FEWEST_FOR_LANES);
            let method = match engine {
                Engine::Table if bound.contains(&None) => Err(Refusal::Columns),
                Engine::Table => tables.of_program(&recipe.globals).map(Method::Table),
                _ if is_short && options.engine.is_none() => Err(Refusal::ShortRun),
                _ => LaneCode::new(tables.unit, tables.plan, bound, &limits, &tables)
                    .map(|code| Method::Lanes(code.into())),
            };
            match method {
                Ok(method) => return Self { method, ..recipe },
                Err(refusal) => recipe.refusals.push((engine, refusal)),
            }
        }
        recipe
    }

    pub(super) fn engine(&self) -> Engine {
        match self.method {
            Method::Table(_) => Engine::Table,
            Method::Lanes(_) => Engine::Lanes,
            Method::Scalar => Engine::Scalar,
        }
    }

    /// Whether a chunk might take long enough for someone to be kept waiting.
    pub(super) fn is_slow(&self) -> bool {
        match &self.method {
            Method::Table(_) => false,
            Method::Lanes(lanes) => lanes.cost().dice.saturating_add(lanes.cost().steps) > 1000,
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
        // One roll shows roughly what a roll costs.
        let rolled = self.roll(&mut Roads::new(self.limits), &self.globals, &mut Seeded::new(0));
        options
            .table_steps
            .min(rolled.map_or(u64::MAX, |rolled| samples.saturating_mul(rolled.work)))
    }

    /// One scalar roll. It returns the last result, leaving the others in the machine.
    #[inline]
    pub(super) fn roll(
        &self,
        roads: &mut Roads,
        globals: &[f64],
        source: &mut Seeded,
    ) -> Result<Rolled, Error> {
        let unit = self.program.unit();
        let goal = if unit.results.len() == 1 { Goal::FirstResult } else { Goal::Results };
        roads.core.machine.reserve(self.code.plan.routines[0].registers as usize);
        roads.core.machine.regs.iter_mut().zip(globals).for_each(|(reg, start)| *reg = *start);
        roads.roll::<false>(Order { unit, code: &self.code, goal }, source)
    }
}

/// Says which engine was chosen, and why not a faster one.
impl fmt::Display for Recipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.engine().name())?;
        if let Method::Lanes(lanes) = &self.method
            && lanes.slow_pools() > 0
        {
            let pools = crate::base::message::counted(lanes.slow_pools(), "pool", "pools");
            write!(f, ", with {pools} rolled a lane at a time")?;
        }
        for (engine, refusal) in &self.refusals {
            write!(f, "; not {}, as ", engine.name())?;
            match refusal {
                Refusal::SeveralResults => f.write_str("it has several results"),
                Refusal::Columns => f.write_str("each row has its own inputs"),
                Refusal::CostlyOdds => f.write_str("its odds cost too much"),
                Refusal::CanFail => f.write_str("a roll can fail"),
                Refusal::MayReachLimit => f.write_str("a roll might reach a limit"),
                Refusal::ShortRun => f.write_str("the run is too short to fill them"),
                Refusal::NoGraph(declined) => declined.fmt(f),
            }?;
        }
        Ok(())
    }
}

/// Makes one engine's tables, from a budget that they share.
pub(super) struct TableMaker<'a> {
    unit: &'a Unit,
    plan: &'a Plan,
    limits: &'a Limits,
    meter: Meter,
}

impl TableMaker<'_> {
    fn of_program(&self, globals: &[f64]) -> Result<DrawTable, Refusal> {
        if self.unit.results.len() > 1 {
            return Err(Refusal::SeveralResults);
        }
        match odds::of_safe_program(self.unit, self.plan, globals, self.limits, &self.meter) {
            Ok(odds) => self.draw_table(&odds).ok_or(Refusal::CostlyOdds),
            Err(error) if error.code() == odds::TOO_COSTLY => Err(Refusal::CostlyOdds),
            Err(_) => Err(Refusal::CanFail),
        }
    }

    pub fn of_pool(&self, pool: PoolId, numbers: &[f64]) -> Option<DrawTable> {
        self.draw_table(&odds::of_safe_pool(
            self.unit,
            self.plan,
            (pool, numbers),
            self.limits,
            &self.meter,
        )?)
    }

    fn draw_table(&self, odds: &Table<f64>) -> Option<DrawTable> {
        // The tables of one sampler share its memory, so each is charged for good.
        let bytes = 48 * odds.len() as u64 + 8 * (128 * odds.len() as u64).min(1 << 16);
        let fits = odds.len() <= MOST_OUTCOMES
            && self.meter.spend(odds.len() + 32, 60).is_ok()
            && self.meter.keep(bytes).is_ok();
        fits.then(|| DrawTable::new(odds))
    }
}
