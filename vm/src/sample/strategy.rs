//! The one place that chooses an engine, and builds what it needs.
//!
//! The choice depends only on the program, its inputs and the options, and never on the machine.

use std::fmt;

use super::lanes::LaneCode;
use super::subject::{Refusal, Subject, TableMaker};
use super::table::DrawTable;
use super::{Engine, SamplerOptions};
use crate::interp::roads::Roads;
use crate::{Limits, Program, Seeded};

/// A block costs much the same however few of its lanes are used.
const FEWEST_FOR_LANES: u64 = 64;

/// All that is fixed about a sampler.
pub(crate) struct Strategy {
    pub(super) subject: Subject,
    pub(super) method: EngineCode,
    /// Each faster engine that was tried, and why it declined.
    refusals: Vec<(Engine, Refusal)>,
}

pub(super) enum EngineCode {
    Table(DrawTable),
    Lanes(Box<LaneCode>),
    Scalar,
}

impl Strategy {
    /// `bound` has the value of each input, or `None` where that comes from a column.
    pub fn new(program: &Program, bound: &[Option<f64>], options: &SamplerOptions) -> Self {
        let limits = Some(options.limits).filter(|limits| *limits != Limits::DEFAULT);
        let subject = Subject::new(program, bound, limits.unwrap_or(*program.limits()));
        let mut strategy = Self { subject, method: EngineCode::Scalar, refusals: Vec::new() };
        let (fastest, steps) =
            (options.engine.unwrap_or(Engine::Table), strategy.table_steps(options));
        for engine in [Engine::Table, Engine::Lanes]
            .into_iter()
            .filter(|&engine| engine as u8 >= fastest as u8)
        {
            let tables = TableMaker::new(&strategy.subject, steps);
            let is_short =
                options.expected_samples.is_some_and(|samples| samples < FEWEST_FOR_LANES);
            let method = match engine {
                Engine::Table if bound.contains(&None) => Err(Refusal::Columns),
                Engine::Table => tables.of_program().map(|(table, joined)| {
                    strategy.subject.joined = joined;
                    EngineCode::Table(table)
                }),
                _ if is_short && options.engine.is_none() => Err(Refusal::ShortRun),
                _ => LaneCode::new(&strategy.subject, bound, &tables)
                    .map(|code| EngineCode::Lanes(code.into())),
            };
            match method {
                Ok(method) => return Self { method, ..strategy },
                Err(refusal) => strategy.refusals.push((engine, refusal)),
            }
        }
        strategy
    }

    pub(super) fn engine(&self) -> Engine {
        match self.method {
            EngineCode::Table(_) => Engine::Table,
            EngineCode::Lanes(_) => Engine::Lanes,
            EngineCode::Scalar => Engine::Scalar,
        }
    }

    /// Whether a chunk might take long enough for someone to be kept waiting.
    pub(super) fn is_slow(&self) -> bool {
        match &self.method {
            EngineCode::Table(_) => false,
            EngineCode::Lanes(lanes) => lanes.cost().dice.saturating_add(lanes.cost().steps) > 1000,
            EngineCode::Scalar => true,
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
        let Subject { limits, globals, .. } = &self.subject;
        let rolled = self.subject.roll(&mut Roads::new(*limits), globals, &mut Seeded::new(0));
        options
            .table_steps
            .min(rolled.map_or(u64::MAX, |rolled| samples.saturating_mul(rolled.work)))
    }
}

/// Says which engine was chosen, and why not a faster one.
impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.engine().name())?;
        if let EngineCode::Lanes(lanes) = &self.method
            && lanes.slow_pools() > 0
        {
            let pools = crate::base::message::counted(lanes.slow_pools(), "pool", "pools");
            write!(f, ", with {pools} rolled a lane at a time")?;
        }
        for (engine, refusal) in &self.refusals {
            write!(f, "; not {}, as {refusal}", engine.name())?;
        }
        Ok(())
    }
}
