//! Sampling where every row has inputs of its own.

use std::fmt;

use fearless_simd::Level;
use smallvec::SmallVec;

use super::strategy::Strategy;
use super::worker::{Made, Worker};
use super::{BLOCK, Engine, SamplerOptions};
use crate::base::message::{counted, quoted};
use crate::ir::operand::Frame;
use crate::{Error, Inputs, Program, Result};

/// Rolls once for each of many entities, whose stats come as a column for each input.
///
/// ```
/// use rollvm::ColumnSampler;
///
/// let program = rollvm_compiler::compile("(n)d6 + bonus")?;
/// let mut sampler = ColumnSampler::new(&program, &program.inputs(), &["n", "bonus"], 42)?;
/// let (dice, bonus, mut damage) = ([1.0, 8.0, 0.0], [0.0, 2.0, 5.0], [0.0; 3]);
/// sampler.fill(&[&dice, &bonus], &mut damage)?;
/// assert!(damage[0] <= 6.0 && damage[1] >= 10.0 && damage[2] == 5.0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ColumnSampler {
    pub(super) strategy: Strategy,
    pub(super) worker: Worker,
    /// For each column, the index of its input, unless the program has no use for it.
    inputs: Vec<Option<usize>>,
    /// Room for a block of each column that is used.
    gathered: Vec<[f64; BLOCK]>,
}

impl ColumnSampler {
    /// A sampler that takes these inputs from columns, and the others from `inputs`. If those are
    /// [declared](Inputs::declare), any of them may be a column, whether the program uses it or not.
    pub fn new(program: &Program, inputs: &Inputs, columns: &[&str], seed: u64) -> Result<Self> {
        Self::with_options(program, inputs, columns, seed, &SamplerOptions::default())
    }

    /// A sampler with other options. No one table fits every row, so it starts with lanes.
    pub fn with_options(
        program: &Program,
        inputs: &Inputs,
        columns: &[&str],
        seed: u64,
        options: &SamplerOptions,
    ) -> Result<Self> {
        program.expect_number()?;
        let mut slots = Vec::new();
        for name in columns {
            let slot = inputs.slot(name)?;
            if slots.contains(&slot) {
                let message = format!("{} has two columns", quoted(name));
                return Err(Error::new("wrong-columns", message));
            }
            slots.push(slot);
        }
        let places: Vec<_> = columns.iter().map(|name| program.unit().find_input(name)).collect();
        let open: Vec<usize> = places.iter().flatten().copied().collect();
        let engine =
            options.engine.filter(|&engine| engine != Engine::Table).or(Some(Engine::Lanes));
        let strategy = Strategy::new(
            program,
            &inputs.bind(program, &open)?,
            &SamplerOptions { engine, ..*options },
        );
        let worker = Worker::new(&strategy, seed, Level::new());
        Ok(Self { worker, strategy, inputs: places, gathered: Vec::new() })
    }

    /// How many rows it has rolled, to store in a saved game.
    pub fn position(&self) -> u64 {
        self.worker.position()
    }

    /// Goes to a saved [`position`](Self::position), at once. With the same seed and the same program,
    /// it then carries on as the saved sampler would have.
    pub fn seek(&mut self, position: u64) {
        self.worker.seek(position);
    }

    /// The engine that took the program.
    pub fn engine(&self) -> Engine {
        self.strategy.engine()
    }

    /// Rolls once for each row. `columns` are in the order named, and each as long as `out`.
    ///
    /// # Errors
    /// `wrong-columns` if they do not fit. For a row whose input is no valid number or whose roll
    /// fails, [`Error::sample`] is its index, and the rows before it have been written.
    pub fn fill(&mut self, columns: &[&[f64]], out: &mut [f64]) -> Result<()> {
        if columns.len() != self.inputs.len()
            || columns.iter().any(|column| column.len() != out.len())
        {
            let (columns, rows) = (
                counted(self.inputs.len(), "column", "columns"),
                counted(out.len(), "row", "rows"),
            );
            return Err(Error::new("wrong-columns", format!("expected {columns} of {rows}")));
        }
        let used = self.inputs.iter().zip(columns).filter_map(|(&input, &it)| Some((input?, it)));
        roll_rows(&mut self.worker, &self.strategy, used.collect(), out, 0)
    }

    /// Rolls once for each entity, taking the columns from their own inputs. It gives what
    /// [`fill`](Self::fill) would, but spends some time in gathering them.
    ///
    /// # Errors
    /// `wrong-columns` unless there is an entity for each of `out`. For an entity that lacks a value or
    /// whose roll fails, [`Error::sample`] is its index.
    pub fn fill_from<'a>(
        &mut self,
        entities: impl IntoIterator<Item = &'a Inputs, IntoIter: ExactSizeIterator>,
        out: &mut [f64],
    ) -> Result<()> {
        let (mut entities, program) = (entities.into_iter(), &self.strategy.subject.program);
        if entities.len() != out.len() {
            let message = format!("expected {}", counted(out.len(), "entity", "entities"));
            return Err(Error::new("wrong-columns", message));
        }
        let used: SmallVec<[usize; 16]> = self.inputs.iter().flatten().copied().collect();
        let frame: &mut Frame = &mut [0; _];
        let fits_frame = program.unit().inputs.len() < frame.len();
        self.gathered.resize(used.len(), [0.0; BLOCK]);
        for (out, first) in out.chunks_mut(BLOCK).zip((0..).step_by(BLOCK)) {
            for (row, entity) in (0..out.len()).zip(&mut entities) {
                if fits_frame && entity.load_small(program, frame) {
                    let columns = self.gathered.iter_mut().zip(&used);
                    columns.for_each(|(column, &input)| column[row] = frame[1 + input] as f64);
                    continue;
                }
                let blame = |error: Error| error.in_sample(first + row as u64);
                let fitted = entity.fit(program).map_err(blame)?;
                for (column, &input) in self.gathered.iter_mut().zip(&used) {
                    let missing = || blame(fitted.missing(used.iter().copied()));
                    column[row] = fitted.get(input).ok_or_else(missing)?;
                }
            }
            let columns =
                used.iter().zip(&self.gathered).map(|(&input, it)| (input, &it[..out.len()]));
            roll_rows(&mut self.worker, &self.strategy, columns.collect(), out, first)?;
        }
        Ok(())
    }
}

/// Rolls a row for each of `out`. Errors count the rows from `first`.
fn roll_rows(
    worker: &mut Worker,
    strategy: &Strategy,
    mut columns: SmallVec<[(usize, &[f64]); 16]>,
    out: &mut [f64],
    first: u64,
) -> Result<()> {
    let mut done = 0;
    while done < out.len() {
        let Made { samples: made, error } = worker.produce(strategy, out.len() - done, &columns);
        out[done..done + made].copy_from_slice(&worker.column(0)[..made]);
        columns.iter_mut().for_each(|(_, column)| *column = &column[made..]);
        done += made;
        error.map_or(Ok(()), |error| Err(error.in_sample(first + done as u64)))?;
    }
    Ok(())
}

impl fmt::Debug for ColumnSampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sampler = f.debug_struct("ColumnSampler");
        sampler
            .field("program", &self.strategy.subject.program)
            .field("engine", &self.engine())
            .finish_non_exhaustive()
    }
}
