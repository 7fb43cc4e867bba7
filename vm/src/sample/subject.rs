//! What every engine is given to sample, and the reasons for which one may decline it.

use std::fmt;

use super::table::{DrawTable, MOST_OUTCOMES};
use crate::bytecode::{Joined, PoolId};
use crate::cost::odds as price;
use crate::interp::code::Code;
use crate::interp::roads::{Finished, Order, Roads};
use crate::ir::Declined;
use crate::ir::graph::Goal;
use crate::odds::{self, Meter, Problem, Table};
use crate::{Limits, Program, Result, Seeded};

/// The memory that working out a table may use.
const TABLE_BYTES: u64 = 8 << 20;

/// A program with the values of its inputs built in.
pub(super) struct Subject {
    pub program: Program,
    pub code: Code,
    /// The value that each global starts with.
    pub globals: Vec<f64>,
    pub limits: Limits,
    /// The texts among the outcomes of its table, if it is drawn from one.
    pub joined: Joined,
}

impl Subject {
    pub fn new(program: &Program, bound: &[Option<f64>], limits: Limits) -> Self {
        let (code, globals) = (program.specialize(bound), program.starting_globals(bound));
        Self { program: program.clone(), code, globals, limits, joined: Joined::default() }
    }

    /// One scalar roll. It returns the last result, leaving the others in the machine.
    #[inline]
    pub fn roll(
        &self,
        roads: &mut Roads,
        globals: &[f64],
        source: &mut Seeded,
    ) -> Result<Finished> {
        let unit = self.program.unit();
        let goal = if unit.results.len() == 1 { Goal::FirstResult } else { Goal::Results };
        roads.core.machine.reserve(self.code.lowered.routines[0].registers as usize);
        roads.core.machine.regs.iter_mut().zip(globals).for_each(|(reg, start)| *reg = *start);
        roads.roll::<false>(Order { unit, code: &self.code, goal }, source)
    }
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

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SeveralResults => f.write_str("it has several results"),
            Self::Columns => f.write_str("each row has its own inputs"),
            Self::CostlyOdds => f.write_str("its odds cost too much"),
            Self::CanFail => f.write_str("a roll can fail"),
            Self::MayReachLimit => f.write_str("a roll might reach a limit"),
            Self::ShortRun => f.write_str("the run is too short to fill them"),
            Self::NoGraph(declined) => declined.fmt(f),
        }
    }
}

/// Makes one engine's tables, from a budget that they share.
pub(super) struct TableMaker<'a> {
    subject: &'a Subject,
    meter: Meter<'static>,
}

impl<'a> TableMaker<'a> {
    pub fn new(subject: &'a Subject, steps: u64) -> Self {
        Self { subject, meter: Meter::new(steps).with_bytes(TABLE_BYTES) }
    }

    fn problem(&self) -> Problem<'_> {
        let Subject { program, code, limits, .. } = self.subject;
        Problem::new(program.unit(), &code.lowered, limits, &self.meter)
    }

    pub fn of_program(&self) -> Result<(DrawTable, Joined), Refusal> {
        if self.subject.program.unit().results.len() > 1 {
            return Err(Refusal::SeveralResults);
        }
        match self.problem().of_safe_program(&self.subject.globals) {
            Ok((odds, joined)) => Ok((self.draw_table(&odds).ok_or(Refusal::CostlyOdds)?, joined)),
            Err(error) if error.code() == odds::TOO_COSTLY => Err(Refusal::CostlyOdds),
            Err(_) => Err(Refusal::CanFail),
        }
    }

    pub fn of_pool(&self, pool: PoolId, numbers: &[f64]) -> Option<DrawTable> {
        self.draw_table(&self.problem().of_safe_pool(pool, numbers)?)
    }

    fn draw_table(&self, odds: &Table<f64>) -> Option<DrawTable> {
        // The tables of one sampler share its memory, so each is charged for good.
        let bytes = 48 * odds.len() as u64 + 8 * (128 * odds.len() as u64).min(1 << 16);
        let fits = odds.len() <= MOST_OUTCOMES
            && self.meter.spend(odds.len() + 2 * price::SETUP_TURNS, price::ENTRY).is_ok()
            && self.meter.keep(bytes).is_ok();
        fits.then(|| DrawTable::new(odds))
    }
}
