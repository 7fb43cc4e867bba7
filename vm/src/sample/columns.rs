//! Sampling where every row has inputs of its own.

use std::fmt;

use fearless_simd::Level;
use smallvec::SmallVec;

use super::strategy::Strategy;
use super::worker::{Made, Worker};
use super::{Engine, SamplerOptions};
use crate::base::message::{counted, quoted};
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
    /// For each column, the index of its input.
    inputs: Vec<usize>,
}

impl ColumnSampler {
    /// A sampler that takes these inputs from columns, and the others from `inputs`.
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
        let mut open = Vec::new();
        for name in columns {
            let index = inputs.index(inputs.slot(name)?)?;
            if open.contains(&index) {
                return Err(Error::new(
                    "wrong-columns",
                    format!("{} has two columns", quoted(name)),
                ));
            }
            open.push(index);
        }
        let engine =
            options.engine.filter(|&engine| engine != Engine::Table).or(Some(Engine::Lanes));
        let strategy = Strategy::new(
            program,
            &inputs.bind(program, &open)?,
            &SamplerOptions { engine, ..*options },
        );
        Ok(Self { worker: Worker::new(&strategy, seed, Level::new()), strategy, inputs: open })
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
        let mut done = 0;
        while done < out.len() {
            let rest =
                self.inputs.iter().zip(columns).map(|(&input, column)| (input, &column[done..]));
            let rest: SmallVec<[_; 16]> = rest.collect();
            let Made { samples: made, error } =
                self.worker.produce(&self.strategy, out.len() - done, &rest);
            out[done..done + made].copy_from_slice(&self.worker.column(0)[..made]);
            done += made;
            error.map_or(Ok(()), |error| Err(error.in_sample(done as u64)))?;
        }
        Ok(())
    }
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
