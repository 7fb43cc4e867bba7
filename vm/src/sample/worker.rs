//! The running state of whichever engine was chosen. A thread has one.
//!
//! Samples come in chunks, each seeded from its own number, and a chunk always runs block by block
//! from its start. That is why a sample does not depend on threads or on how calls are split.

use fearless_simd::{Level, dispatch};

use super::lanes::LaneEngine;
use super::recipe::{Method, Recipe};
use super::streams::Seeder;
use super::table::{CellCounts, TableEngine};
use super::{BLOCK, CHUNK};
use crate::base::limits::Budget;
use crate::interp::Machine;
use crate::{Error, Seeded};

pub(super) struct Worker {
    seed: u64,
    level: Level,
    /// The number of the next sample.
    position: u64,
    state: State,
}

enum State {
    Table(Box<TableEngine>, Box<[f64; BLOCK]>),
    Lanes(Box<LaneEngine>),
    Scalar(Box<ScalarEngine>),
}

struct ScalarEngine {
    source: Seeded,
    machine: Machine,
    globals: Vec<f64>,
    /// For each result in turn, room for `rows` samples.
    results: Vec<f64>,
    rows: usize,
}

/// How many samples were made, and the error of the one after them, if that stopped it.
pub(super) type Made = (usize, Option<Error>);

/// A value for each sample of some inputs, by the index of their globals.
pub(super) type Columns<'a> = &'a [(usize, &'a [f64])];

impl Worker {
    pub fn new(recipe: &Recipe, seed: u64, level: Level) -> Self {
        let seeder = &mut Seeder::new(seed, 0);
        let state = match recipe.method {
            Method::Table(_) => {
                State::Table(Box::new(TableEngine::new(seeder)), Box::new([0.0; BLOCK]))
            }
            Method::Lanes(_) => State::Lanes(Box::new(LaneEngine::new(recipe, seeder))),
            Method::Scalar => {
                let results = recipe.program.unit().results.len();
                let rows = (BLOCK * BLOCK / results).clamp(1, BLOCK);
                let (source, globals) = (seeder.scalar(), recipe.globals.clone());
                let results = vec![0.0; rows * results];
                State::Scalar(Box::new(ScalarEngine {
                    source,
                    machine: Machine::default(),
                    globals,
                    results,
                    rows,
                }))
            }
        };
        Self { seed, level, position: 0, state }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// Goes to the start of a chunk.
    pub fn seek(&mut self, chunk: u64) {
        let seeder = &mut Seeder::new(self.seed, chunk);
        self.position = chunk.wrapping_mul(CHUNK);
        match &mut self.state {
            State::Table(engine, _) => **engine = TableEngine::new(seeder),
            State::Lanes(engine) => engine.reseed(seeder),
            State::Scalar(engine) => engine.source = seeder.scalar(),
        }
    }

    fn advance(&mut self, samples: usize) {
        self.position = self.position.wrapping_add(samples as u64);
        if samples > 0 && self.position.is_multiple_of(CHUNK) {
            self.seek(self.position / CHUNK);
        }
    }

    fn left_in_chunk(&self) -> usize {
        (CHUNK - self.position % CHUNK) as usize
    }

    /// The samples just made, for one result.
    #[inline]
    pub fn column(&self, result: usize) -> &[f64] {
        match &self.state {
            State::Table(_, block) => &block[..],
            State::Lanes(engine) => &engine.results[result].0,
            State::Scalar(engine) => &engine.results[result * engine.rows..][..engine.rows],
        }
    }

    /// Makes a block of samples. The scalar engine, which can be slow, stops at `wanted`.
    pub fn produce(&mut self, recipe: &Recipe, wanted: usize) -> Made {
        let rows = if matches!(self.state, State::Scalar(_)) {
            wanted.min(self.left_in_chunk())
        } else {
            BLOCK
        };
        let (made, error) = self.make(recipe, 0, rows, &[]);
        let error = error.map(|error| error.in_sample(self.position + made as u64));
        self.advance(if matches!(self.state, State::Scalar(_)) {
            made + usize::from(error.is_some())
        } else {
            BLOCK
        });
        (made, error)
    }

    /// Makes samples for as many rows of the columns as the current block has room for. Returns the
    /// offset of the first in [`column`](Self::column) too.
    pub fn produce_rows(
        &mut self,
        recipe: &Recipe,
        rows: usize,
        columns: Columns<'_>,
    ) -> (usize, Made) {
        let offset = (self.position % BLOCK as u64) as usize;
        let first = if matches!(self.state, State::Lanes(_)) { offset } else { 0 };
        let (made, error) = self.make(recipe, first, rows.min(BLOCK - offset), columns);
        self.advance(made + usize::from(error.is_some()));
        (first, (made, error))
    }

    fn make(&mut self, recipe: &Recipe, first: usize, rows: usize, columns: Columns<'_>) -> Made {
        match (&mut self.state, &recipe.method) {
            (State::Table(engine, block), Method::Table(table)) => {
                dispatch!(self.level, simd => engine.fill(simd, table, std::slice::from_mut(block)));
                (BLOCK, None)
            }
            (State::Lanes(engine), Method::Lanes(lanes)) => {
                let outcome = dispatch!(self.level, simd => {
                    engine.start(recipe);
                    for &(global, values) in columns {
                        let reg = &mut engine.regs[global].0[first..first + rows];
                        reg.iter_mut().zip(values).for_each(|(reg, value)| *reg = value + 0.0);
                    }
                    engine.run(simd, recipe, lanes, first..first + rows)
                });
                outcome.map_or_else(|(lane, error)| (lane - first, Some(error)), |()| (rows, None))
            }
            (State::Scalar(engine), _) => engine.make(recipe, rows, columns),
            _ => unreachable!("a worker is only used with the recipe that made it"),
        }
    }

    /// Writes as many of these blocks as it can straight from a table. Returns how many that was.
    pub fn fill_blocks(&mut self, recipe: &Recipe, blocks: &mut [[f64; BLOCK]]) -> usize {
        let count = blocks.len().min(self.left_in_chunk() / BLOCK);
        let (State::Table(engine, _), Method::Table(table)) = (&mut self.state, &recipe.method)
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
        recipe: &Recipe,
        blocks: usize,
        counts: &mut CellCounts,
        escaped: &mut Vec<f64>,
    ) -> usize {
        let count = blocks.min(self.left_in_chunk() / BLOCK);
        let (State::Table(engine, _), Method::Table(table)) = (&mut self.state, &recipe.method)
        else {
            return 0;
        };
        dispatch!(self.level, simd => engine.count(simd, table, count, counts, escaped));
        self.advance(count * BLOCK);
        count
    }
}

impl ScalarEngine {
    fn make(&mut self, recipe: &Recipe, rows: usize, columns: Columns<'_>) -> Made {
        // Slow rolls come back a few at a time, so that a caller can stop between them.
        let mut work = 0;
        for row in 0..rows.min(self.rows) {
            if work > 1 << 22 {
                return (row, None);
            }
            columns.iter().for_each(|&(global, values)| self.globals[global] = values[row] + 0.0);
            let mut budget = Budget::new(&recipe.limits);
            let last = match recipe.roll(
                &mut self.machine,
                &self.globals,
                &mut self.source,
                &mut budget,
            ) {
                Ok(last) => last,
                Err(error) => return (row, Some(error)),
            };
            work += (recipe.limits.dice - budget.dice) + (recipe.limits.steps - budget.steps);
            for (index, &result) in self.machine.results.iter().chain([&last]).enumerate() {
                self.results[index * self.rows + row] = result;
            }
        }
        (rows.min(self.rows), None)
    }
}
