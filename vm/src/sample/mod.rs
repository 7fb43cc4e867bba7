//! Millions of rolls: the same distribution as single rolls, by the fastest means that fits.

mod columns;
mod counter;
mod histogram;
mod joint;
mod lanes;
pub(crate) mod probes;
mod strategy;
mod streams;
mod subject;
mod table;
mod texts;
mod worker;

use std::fmt;

use fearless_simd::Level;

pub use self::columns::ColumnSampler;
pub use self::histogram::Histogram;
pub(crate) use self::strategy::Strategy;
use self::worker::{Made, Worker};
use crate::{Error, Inputs, Limits, Program, Result};

/// How many samples are made together.
const BLOCK: usize = 256;
/// How many samples follow from one seeding. Threads take whole chunks.
const CHUNK: u64 = 1 << 16;

/// Slow samples come back after about this many dice and steps, so that a caller can stop.
const WORK_BETWEEN_STOPS: u64 = 1 << 22;

/// A way of sampling. Each may decline a program, which then goes to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// One draw from the program's exact odds. It declines a program that has several results, that
    /// can fail, or whose odds cost too much.
    Table,
    /// Optimised code over blocks of SIMD lanes. It declines deep recursion, very large programs, and
    /// those that might reach a limit.
    Lanes,
    /// One roll at a time, as a [`Vm`](crate::Vm) makes them. It runs everything.
    Scalar,
}

impl Engine {
    /// Its name in JSON and on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Table => "table",
            Self::Lanes => "lanes",
            Self::Scalar => "scalar",
        }
    }
}

/// How a [`Sampler`] is built. Samples depend on these, but their distribution does not.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SamplerOptions {
    /// The first engine to try. Default: the fastest.
    pub engine: Option<Engine>,
    /// The limits on each sample. Left at the default, they are the program's own.
    pub limits: Limits,
    /// The work allowed for building tables, in steps of about a nanosecond. Default: 8,000,000.
    pub table_steps: u64,
    /// How many samples will be drawn, if that is known, so that a short run builds no table that
    /// costs more than it saves.
    pub expected_samples: Option<u64>,
}

impl Default for SamplerOptions {
    fn default() -> Self {
        Self {
            engine: None,
            limits: Limits::default(),
            table_steps: 8_000_000,
            expected_samples: None,
        }
    }
}

/// Draws a program's first result many times, with its inputs fixed.
///
/// The samples for a seed are the same on any CPU, however the calls are split. Unlike the rolls of
/// a [`Vm`](crate::Vm), they may change between releases.
///
/// ```
/// let program = rollvm_compiler::compile("100d6")?;
/// let mut sampler = rollvm::Sampler::new(&program, &program.inputs(), 42)?;
/// let one = sampler.sample()?;
/// let mut totals = vec![0.0; 10_000];
/// sampler.fill(&mut totals)?;
/// assert!(totals.iter().chain([&one]).all(|total| (100.0..=600.0).contains(total)));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Sampler {
    /// Samples made but not yet given, which are those from `next` on.
    buffer: Box<[f64; BLOCK]>,
    next: usize,
    /// The error of the sample after those in the buffer.
    error: Option<Error>,
    strategy: Strategy,
    worker: Worker,
    seed: u64,
    level: Level,
}

impl Sampler {
    /// A sampler with the default options. Building it takes up to a few milliseconds.
    pub fn new(program: &Program, inputs: &Inputs, seed: u64) -> Result<Self> {
        Self::with_options(program, inputs, seed, &SamplerOptions::default())
    }

    /// A sampler with other options.
    pub fn with_options(
        program: &Program,
        inputs: &Inputs,
        seed: u64,
        options: &SamplerOptions,
    ) -> Result<Self> {
        let (strategy, level) =
            (Strategy::new(program, &inputs.bind(program, &[])?, options), Level::new());
        let worker = Worker::new(&strategy, seed, level);
        Ok(Self {
            buffer: Box::new([0.0; BLOCK]),
            next: BLOCK,
            error: None,
            strategy,
            worker,
            seed,
            level,
        })
    }

    /// The engine that took the program.
    pub fn engine(&self) -> Engine {
        self.strategy.engine()
    }

    /// The next sample, with booleans as 1 and 0.
    ///
    /// # Errors
    /// `text-result`, or the fault of a roll, with [`Error::sample`]. The sampler then goes on.
    #[inline]
    pub fn sample(&mut self) -> Result<f64> {
        if self.next >= BLOCK {
            self.refill(1)?;
        }
        self.next += 1;
        Ok(self.buffer[(self.next - 1) % BLOCK])
    }

    /// Fills a slice with the next samples.
    ///
    /// # Errors
    /// As [`sample`](Self::sample). The samples before the failing one have been written.
    pub fn fill(&mut self, mut out: &mut [f64]) -> Result<()> {
        while !out.is_empty() {
            let mut written = (BLOCK - self.next).min(out.len());
            out[..written].copy_from_slice(&self.buffer[self.next..][..written]);
            self.next += written;
            if written == 0 {
                self.strategy.subject.program.expect_number()?;
                written = BLOCK * self.worker.fill_blocks(&self.strategy, out.as_chunks_mut().0);
            }
            if written == 0 {
                self.refill(out.len())?;
            }
            out = &mut out[written..];
        }
        Ok(())
    }

    /// Puts at least one sample in the buffer, flush with its end.
    #[inline(never)]
    fn refill(&mut self, wanted: usize) -> Result<()> {
        self.strategy.subject.program.expect_number()?;
        if self.worker.fill_blocks(&self.strategy, std::slice::from_mut(&mut self.buffer)) == 1 {
            self.next = 0;
        }
        while self.next == BLOCK {
            self.error.take().map_or(Ok(()), Err)?;
            // Making as many again as have been used wastes at most half, however slow they are.
            let ahead = self.worker.position().min(BLOCK as u64) as usize;
            let Made { samples: made, error } =
                self.worker.produce(&self.strategy, wanted.max(ahead), &[]);
            (self.next, self.error) = (BLOCK - made, error);
            self.buffer[self.next..].copy_from_slice(&self.worker.column(0)[..made]);
        }
        Ok(())
    }
}

impl fmt::Debug for Sampler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sampler = f.debug_struct("Sampler");
        sampler
            .field("program", &self.strategy.subject.program)
            .field("engine", &self.engine())
            .finish_non_exhaustive()
    }
}

/// Every instruction set that this CPU can run, best first.
fn cpu_paths() -> Vec<Level> {
    let best = Level::new();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let lesser = [
        best.as_avx512().and(best.as_avx2()).map(Level::Avx2),
        best.as_avx2().and(best.as_sse4_2()).map(Level::Sse4_2),
        best.as_sse4_2().and(best.as_sse2()).map(Level::Sse2),
    ];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let lesser = [None];
    std::iter::once(best).chain(lesser.into_iter().flatten()).collect()
}
