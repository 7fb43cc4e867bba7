//! The running state of whichever engine was chosen. A thread has one.
//!
//! A table's samples come in chunks, each seeded from its own number and always run from its start.
//! Lanes seed each block, and the scalar engine each sample. That is why a sample does not depend on
//! threads or on how calls are split.

use std::ops::Range;

use fearless_simd::{Level, dispatch};

use super::lanes::{LaneCode, LaneEngine, Mask};
use super::strategy::{EngineCode, Strategy};
use super::streams::{Seeder, StreamKey};
use super::table::{CellCounts, TableEngine};
use super::texts::JoinedOutcomes;
use super::{BLOCK, CHUNK, WORK_BETWEEN_STOPS};
use crate::base::number;
use crate::interp::roads::Roads;
use crate::{Error, Result, Seeded};

pub(super) struct Worker {
    seed: u64,
    level: Level,
    /// The number of the next sample.
    position: u64,
    /// Where the samples just made start in their block.
    first: usize,
    state: EngineState,
}

enum EngineState {
    Table(Box<TableEngine>, Box<[f64; BLOCK]>),
    /// With a scalar roller for the rows that lanes leave out.
    Lanes(Box<LaneEngine>, Box<RowRoller>),
    Scalar(Box<ScalarEngine>),
}

struct ScalarEngine {
    roller: RowRoller,
    /// For each result in turn, room for `rows` samples.
    results: Vec<f64>,
    rows: usize,
}

/// Rolls one row at a time.
struct RowRoller {
    roads: Roads,
    globals: Vec<f64>,
    /// Absent if no one will read a result that is text.
    outcomes: Option<JoinedOutcomes>,
}

pub(super) struct Made {
    pub samples: usize,
    /// The error of the sample after them, if that stopped it.
    pub error: Option<Error>,
}

/// A value for each sample of some inputs, by their indices.
pub(super) type InputColumns<'a> = &'a [(usize, &'a [f64])];

impl Worker {
    pub fn new(strategy: &Strategy, seed: u64, level: Level) -> Self {
        let (seeder, results) =
            (&mut Seeder::new(seed, 0), strategy.subject.program.unit().results.len());
        let roller = || RowRoller {
            roads: Roads::new(strategy.subject.limits),
            globals: strategy.subject.globals.clone(),
            outcomes: None,
        };
        let state = match &strategy.method {
            EngineCode::Table(_) => {
                EngineState::Table(Box::new(TableEngine::new(seeder)), Box::new([0.0; BLOCK]))
            }
            EngineCode::Lanes(code) => {
                EngineState::Lanes(Box::new(LaneEngine::new(code, results)), Box::new(roller()))
            }
            EngineCode::Scalar => {
                let rows = (BLOCK * BLOCK / results).clamp(1, BLOCK);
                let results = vec![0.0; rows * results];
                EngineState::Scalar(Box::new(ScalarEngine { roller: roller(), results, rows }))
            }
        };
        Self { seed, level, position: 0, first: 0, state }
    }

    /// The worker, keeping here the texts that its results join. Only the scalar engine makes any.
    pub fn keeping(mut self, outcomes: &JoinedOutcomes) -> Self {
        if let EngineState::Scalar(engine) = &mut self.state {
            engine.roller.outcomes = Some(outcomes.clone());
        }
        self
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// Goes to the sample with this number. With a table, it must be the first of a chunk.
    pub fn seek(&mut self, position: u64) {
        self.position = position;
        if let EngineState::Table(engine, _) = &mut self.state {
            **engine = TableEngine::new(&mut Seeder::new(self.seed, position / CHUNK));
        }
    }

    fn advance(&mut self, samples: usize) {
        self.position = self.position.wrapping_add(samples as u64);
        if samples > 0 && self.position.is_multiple_of(CHUNK) {
            self.seek(self.position);
        }
    }

    fn left_in_chunk(&self) -> usize {
        (CHUNK - self.position % CHUNK) as usize
    }

    /// The samples just made, for one result.
    #[inline]
    pub fn column(&self, result: usize) -> &[f64] {
        match &self.state {
            EngineState::Table(_, block) => &block[..],
            EngineState::Lanes(engine, _) => &engine.results[result].0[self.first..],
            EngineState::Scalar(engine) => &engine.results[result * engine.rows..][..engine.rows],
        }
    }

    /// Makes up to `wanted` samples, and no more than the current block has room for. A table, which
    /// is never slow, always makes the whole block.
    pub fn produce(
        &mut self,
        strategy: &Strategy,
        wanted: usize,
        columns: InputColumns<'_>,
    ) -> Made {
        self.first = (self.position % BLOCK as u64) as usize;
        let lanes = self.first..BLOCK.min(self.first.saturating_add(wanted));
        let Made { samples: made, error } = match (&mut self.state, &strategy.method) {
            (EngineState::Table(engine, block), EngineCode::Table(table)) => {
                dispatch!(self.level, simd => engine.fill(simd, table, std::slice::from_mut(block)));
                Made { samples: BLOCK, error: None }
            }
            (EngineState::Lanes(engine, roller), EngineCode::Lanes(code)) => {
                // With columns, the worst case that set the batch is far from any real row's cost.
                let batch = if columns.is_empty() { code.batch } else { BLOCK };
                let lanes = lanes.start..lanes.end.min(lanes.start + batch);
                let key = StreamKey::new(self.seed).then(self.position / BLOCK as u64);
                LaneBatch { strategy, code, lanes, columns, key }.make(self.level, engine, roller)
            }
            (EngineState::Scalar(engine), _) => {
                let (key, first) = (StreamKey::new(self.seed), self.position);
                let source = |row| key.then(first.wrapping_add(row as u64)).seeder().scalar();
                engine.make(strategy, lanes.len(), columns, source)
            }
            _ => unreachable!("a worker is only used with the strategy that made it"),
        };
        let error = error.map(|error| error.in_sample(self.position.wrapping_add(made as u64)));
        self.advance(made + usize::from(error.is_some()));
        Made { samples: made, error }
    }

    /// Writes as many of these blocks as it can straight from a table. Returns how many that was.
    pub fn fill_blocks(&mut self, strategy: &Strategy, blocks: &mut [[f64; BLOCK]]) -> usize {
        let count = blocks.len().min(self.left_in_chunk() / BLOCK);
        let (EngineState::Table(engine, _), EngineCode::Table(table)) =
            (&mut self.state, &strategy.method)
        else {
            return 0;
        };
        dispatch!(self.level, simd => engine.fill(simd, table, &mut blocks[..count]));
        self.advance(count * BLOCK);
        count
    }

    /// As [`fill_blocks`](Self::fill_blocks), but only counting the samples.
    pub fn count_blocks(
        &mut self,
        strategy: &Strategy,
        blocks: usize,
        counts: &mut CellCounts,
        escaped: &mut Vec<f64>,
    ) -> usize {
        let count = blocks.min(self.left_in_chunk() / BLOCK);
        let (EngineState::Table(engine, _), EngineCode::Table(table)) =
            (&mut self.state, &strategy.method)
        else {
            return 0;
        };
        dispatch!(self.level, simd => engine.count(simd, table, count, counts, escaped));
        self.advance(count * BLOCK);
        count
    }
}

/// Some samples for lanes to make.
struct LaneBatch<'a> {
    strategy: &'a Strategy,
    code: &'a LaneCode,
    lanes: Range<usize>,
    columns: InputColumns<'a>,
    key: StreamKey,
}

impl LaneBatch<'_> {
    fn make(self, level: Level, engine: &mut LaneEngine, roller: &mut RowRoller) -> Made {
        let Self { strategy, code, lanes, columns, key } = self;
        let fits = dispatch!(level, simd => engine.load(simd, code, lanes.clone(), columns));
        let (made, error) = match dispatch!(level, simd => engine.run(simd, fits, &strategy.subject, code, key))
        {
            Ok(()) => (lanes.len(), None),
            Err((lane, error)) => (lane - lanes.start, Some(error)),
        };
        let misfits = Mask::of(lanes.start..lanes.start + made).without(fits);
        for lane in Some(misfits).filter(|misfits| misfits.any()).into_iter().flat_map(Mask::lanes)
        {
            let row = lane - lanes.start;
            let source = &mut key.then(u64::MAX).then(lane as u64).seeder().scalar();
            let write = |result: usize, number| engine.results[result].0[lane] = number;
            if let Err(error) = roller.roll(strategy, columns, row, source, write) {
                return Made { samples: row, error: Some(error) };
            }
        }
        Made { samples: made, error }
    }
}

impl RowRoller {
    /// Rolls a row, and writes each result with its index. Returns roughly the work that it took.
    #[inline]
    fn roll(
        &mut self,
        strategy: &Strategy,
        columns: InputColumns<'_>,
        row: usize,
        source: &mut Seeded,
        mut write: impl FnMut(usize, f64),
    ) -> Result<u64> {
        for &(input, values) in columns {
            self.globals[strategy.subject.program.unit().inputs[input].global.index()] =
                number::checked(values[row])?;
        }
        let last = strategy.subject.roll(&mut self.roads, &self.globals, source)?;
        let machine = &self.roads.core.machine;
        let outcomes = self.outcomes.as_ref().filter(|_| machine.joined.len() > 0);
        for (index, &result) in machine.results.iter().chain([&last.result]).enumerate() {
            let adopted =
                outcomes.map(|all| all.adopt(index, result, &machine.joined, &strategy.subject));
            write(index, adopted.unwrap_or(Ok(result))?);
        }
        Ok(last.work)
    }
}

impl ScalarEngine {
    fn make(
        &mut self,
        strategy: &Strategy,
        rows: usize,
        columns: InputColumns<'_>,
        source: impl Fn(usize) -> Seeded,
    ) -> Made {
        let mut work = 0u64;
        for row in 0..rows.min(self.rows) {
            if work > WORK_BETWEEN_STOPS {
                return Made { samples: row, error: None };
            }
            let write = |result: usize, number| self.results[result * self.rows + row] = number;
            match self.roller.roll(strategy, columns, row, &mut source(row), write) {
                Ok(spent) => work = work.saturating_add(spent),
                Err(error) => return Made { samples: row, error: Some(error) },
            }
        }
        Made { samples: rows.min(self.rows), error: None }
    }
}
