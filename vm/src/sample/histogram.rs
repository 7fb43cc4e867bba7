//! Counting many samples, on any number of threads, to the same histogram.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::counter::{Counter, Counts};
use super::strategy::EngineCode;
use super::table::CellCounts;
use super::texts::JoinedOutcomes;
use super::worker::{Made, Worker};
use super::{BLOCK, CHUNK, Engine, Sampler};
use crate::base::number;
use crate::base::value::Kind;
use crate::stats::Summary;
use crate::{Distribution, Error, Result};

/// The cells that one thread's counters may have between them: 2 MiB.
const THREAD_CELLS: usize = 1 << 17;
/// How many results may each list as many outcomes as the limit allows. More must share.
const FULL_RESULTS: usize = 8;

/// How often each outcome of each result came up.
#[derive(Clone, Debug)]
pub struct Histogram {
    results: Vec<Distribution>,
    samples: u64,
    engine: Engine,
    is_partial: bool,
}

impl Histogram {
    /// The distribution of the first result.
    pub fn first(&self) -> &Distribution {
        &self.results[0]
    }

    /// The distribution of each result, taken alone.
    pub fn results(&self) -> &[Distribution] {
        &self.results
    }

    /// How many rolls it counts.
    pub fn samples(&self) -> u64 {
        self.samples
    }

    /// The engine that made them.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// Whether it was stopped before it had all that were asked for.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }
}

impl Sampler {
    /// Counts every result of the first `samples` samples for its seed, in constant memory.
    ///
    /// ```
    /// let program = rollvm_compiler::compile("2d6")?;
    /// let histogram = rollvm::Sampler::new(&program, &program.inputs(), 1)?.histogram(100_000)?;
    /// assert!((histogram.first().mean().unwrap() - 7.0).abs() < 0.05);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The fault of the lowest failing sample.
    pub fn histogram(&self, samples: u64) -> Result<Histogram> {
        self.histogram_with(samples, 1, |_| true)
    }

    /// As [`histogram`](Self::histogram), on up to this many threads if the `threads` feature is on,
    /// but no more than there are cores. The result is the same on any number.
    ///
    /// `progress` is often told how many samples are done, and stops the run by returning false.
    pub fn histogram_with(
        &self,
        samples: u64,
        threads: usize,
        progress: impl Fn(u64) -> bool + Sync,
    ) -> Result<Histogram> {
        number::checked(samples as f64)?;
        let results = &self.strategy.subject.program.unit().results;
        let limit = self.strategy.subject.limits.outcomes;
        let limit = limit.min(limit.saturating_mul(FULL_RESULTS) / results.len());
        let counts = results
            .iter()
            .map(|result| Counts::new(if result.kind == Kind::Text { usize::MAX } else { limit }));
        let shared = SharedCounts {
            counts: counts.collect(),
            summaries: vec![Summary::default(); results.len()],
            ..SharedCounts::default()
        };
        let (next_chunk, done, stopped) = Default::default();
        let counting = Counting {
            sampler: self,
            samples,
            next_chunk,
            done,
            stopped,
            first_failure: AtomicU64::new(u64::MAX),
            shared: Mutex::new(shared),
            texts: JoinedOutcomes::new(&self.strategy.subject),
        };
        on_threads(threads.min(samples.div_ceil(CHUNK).min(1024) as usize), &|| {
            counting.work(&progress)
        });

        let (done, mut shared) = (
            counting.done.into_inner(),
            counting.shared.into_inner().unwrap_or_else(PoisonError::into_inner),
        );
        if let Some(error) = shared.error.take() {
            return Err(error);
        }
        while let Some(&stranded) = shared.early.keys().next() {
            shared.summarized = stranded;
            shared.catch_up();
        }
        let origin = counting.texts.finish(&self.strategy.subject);
        let distribution = |(index, (counts, summary)): (usize, (Counts, Summary))| {
            Distribution::sampled(&origin, index, counts.outcomes, counts.bin_width, summary)
        };
        let results =
            shared.counts.into_iter().zip(shared.summaries).enumerate().map(distribution).collect();
        Ok(Histogram { results, samples: done, engine: self.engine(), is_partial: done < samples })
    }
}

#[cfg(feature = "threads")]
fn on_threads(threads: usize, work: &(impl Fn() + Sync)) {
    // Each thread holds memory of its own, and one beyond the cores would gain nothing by it.
    let cores = || std::thread::available_parallelism().map_or(threads, usize::from);
    let threads = if threads > 1 { threads.min(cores()) } else { 1 };
    std::thread::scope(|scope| {
        // A thread that cannot be started only makes the run slower.
        (1..threads).for_each(|_| drop(std::thread::Builder::new().spawn_scoped(scope, work)));
        work();
    });
}

#[cfg(not(feature = "threads"))]
fn on_threads(_: usize, work: &(impl Fn() + Sync)) {
    work();
}

struct Counting<'a> {
    sampler: &'a Sampler,
    samples: u64,
    next_chunk: AtomicU64,
    done: AtomicU64,
    stopped: AtomicBool,
    /// No sample after this need be made, but every one before it must.
    first_failure: AtomicU64,
    shared: Mutex<SharedCounts>,
    texts: JoinedOutcomes,
}

#[derive(Default)]
struct SharedCounts {
    counts: Vec<Counts>,
    /// The statistics of the chunks before `summarized`. They are merged in order of chunk, since
    /// the rounding would otherwise depend on the threads.
    summaries: Vec<Summary>,
    summarized: u64,
    early: BTreeMap<u64, Vec<Summary>>,
    error: Option<Error>,
}

impl SharedCounts {
    fn catch_up(&mut self) {
        while let Some(chunk) = self.early.remove(&self.summarized) {
            self.summaries.iter_mut().zip(chunk).for_each(|(all, chunk)| *all = all.merge(chunk));
            self.summarized += 1;
        }
    }
}

impl Counting<'_> {
    fn shared(&self) -> MutexGuard<'_, SharedCounts> {
        self.shared.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Takes chunks until there are none left.
    fn work(&self, progress: &impl Fn(u64) -> bool) {
        let Sampler { strategy, seed, level, .. } = self.sampler;
        let results = strategy.subject.program.unit().results.len();
        let mut worker = Worker::new(strategy, *seed, *level).keeping(&self.texts);
        let mut counters: Vec<Counter> =
            (0..results).map(|_| Counter::new(THREAD_CELLS / results)).collect();
        let (mut cells, mut escaped) = (CellCounts::default(), Vec::new());
        // Counting cells is faster than counting outcomes, but tells nothing for bins.
        let counts_cells = matches!(&strategy.method, EngineCode::Table(table) if table.outcomes <= strategy.subject.limits.outcomes);
        let is_wanted = |sample: u64| {
            sample < self.samples.min(self.first_failure.load(Relaxed))
                && !self.stopped.load(Relaxed)
        };
        loop {
            let chunk = self.next_chunk.fetch_add(1, Relaxed);
            if !is_wanted(chunk * CHUNK) {
                break;
            }
            if worker.position() != chunk * CHUNK {
                worker.seek(chunk * CHUNK);
            }
            let (end, mut summaries) =
                (self.samples.min((chunk + 1) * CHUNK), vec![Summary::default(); results]);
            let mut unreported = 0;
            while worker.position() < end && is_wanted(worker.position()) {
                let wanted = (end - worker.position()) as usize;
                if counts_cells && wanted >= BLOCK {
                    unreported += BLOCK
                        * worker.count_blocks(strategy, wanted / BLOCK, &mut cells, &mut escaped);
                    self.count(0, &mut counters[0], escaped.drain(..).map(|value| (value, 1)));
                    continue;
                }
                let Made { samples: made, error } = worker.produce(strategy, wanted, &[]);
                if let Some(error) = error.filter(|_| made < wanted) {
                    self.fail(error);
                    break;
                }
                for (index, (counter, summary)) in
                    counters.iter_mut().zip(&mut summaries).enumerate()
                {
                    let samples = &worker.column(index)[..made.min(wanted)];
                    *summary = summary.merge(summarize(samples));
                    self.count(index, counter, samples.iter().map(|&value| (value, 1)));
                }
                unreported += made.min(wanted);
                if strategy.is_slow() {
                    self.report(std::mem::take(&mut unreported), progress);
                }
            }
            self.report(unreported, progress);
            if !counts_cells {
                let mut shared = self.shared();
                shared.early.insert(chunk, summaries);
                shared.catch_up();
            }
        }
        if let EngineCode::Table(table) = &strategy.method {
            self.count(0, &mut counters[0], cells.outcomes(table));
        }
        counters.iter_mut().enumerate().for_each(|(index, counter)| self.flush(index, counter));
    }

    #[inline]
    fn count(
        &self,
        result: usize,
        counter: &mut Counter,
        mut outcomes: impl Iterator<Item = (f64, u64)>,
    ) {
        while !counter.add(&mut outcomes) {
            self.flush(result, counter);
        }
    }

    fn flush(&self, result: usize, counter: &mut Counter) {
        let batch = counter.drain();
        counter.deliver(batch, &mut self.shared().counts[result]);
    }

    fn report(&self, samples: usize, progress: &impl Fn(u64) -> bool) {
        if samples > 0 && !progress(self.done.fetch_add(samples as u64, Relaxed) + samples as u64) {
            self.stopped.store(true, Relaxed);
        }
    }

    fn fail(&self, error: Error) {
        let (sample, mut shared) = (error.sample().unwrap_or(0), self.shared());
        if sample < self.first_failure.fetch_min(sample, Relaxed) {
            shared.error = Some(error);
        }
    }
}

/// The statistics of some samples, in one pass with several sums going at once.
fn summarize(samples: &[f64]) -> Summary {
    const WAYS: usize = 4;
    let Some(&origin) = samples.first() else { return Summary::default() };
    // Measuring from one of the samples keeps the squares from swamping their spread.
    let (mut sums, mut squares, mut lows, mut highs) =
        ([0.0; WAYS], [0.0; WAYS], [origin; WAYS], [origin; WAYS]);
    let (whole, rest) = samples.as_chunks::<WAYS>();
    let padded = std::array::from_fn(|way| rest.get(way).copied().unwrap_or(origin));
    let mut add = |group: &[f64; WAYS]| {
        for (way, &sample) in group.iter().enumerate() {
            sums[way] += sample - origin;
            squares[way] += (sample - origin) * (sample - origin);
            lows[way] = if sample < lows[way] { sample } else { lows[way] };
            highs[way] = if sample > highs[way] { sample } else { highs[way] };
        }
    };
    whole.iter().for_each(&mut add);
    add(&padded);
    let (weight, sum) = (samples.len() as f64, sums.iter().sum::<f64>());
    Summary {
        weight,
        mean: origin + sum / weight,
        scatter: (squares.iter().sum::<f64>() - sum * sum / weight).max(0.0),
        min: lows.into_iter().fold(origin, f64::min),
        max: highs.into_iter().fold(origin, f64::max),
    }
}
