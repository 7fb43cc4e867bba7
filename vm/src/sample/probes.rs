//! What tests and benchmarks need to see inside a sampler.

use fearless_simd::dispatch;

use super::strategy::EngineCode;
use super::streams::{Seeder, WIDTH};
use super::worker::Worker;
use super::{ColumnSampler, Sampler, cpu_paths};

/// The name of each instruction set that this CPU can run, best first.
pub fn cpu_path_names() -> Vec<String> {
    let name = |level| format!("{level:?}").split('(').next().unwrap_or_default().to_owned();
    cpu_paths().into_iter().map(name).collect()
}

/// A new sampler on the instruction set with this index in [`cpu_path_names`].
pub fn on_cpu_path(mut sampler: Sampler, path: usize) -> Sampler {
    sampler.level = cpu_paths()[path];
    sampler.worker = Worker::new(&sampler.strategy, sampler.seed, sampler.level);
    sampler
}

/// As [`on_cpu_path`], for columns.
pub fn columns_on_cpu_path(mut sampler: ColumnSampler, seed: u64, path: usize) -> ColumnSampler {
    sampler.worker = Worker::new(&sampler.strategy, seed, cpu_paths()[path]);
    sampler
}

/// For each of a sampler's tables, shares of probability that add up to how it draws each outcome.
pub fn implied_odds(sampler: &Sampler) -> Vec<Vec<(f64, f64)>> {
    match &sampler.strategy.method {
        EngineCode::Table(table) => vec![table.implied().collect()],
        EngineCode::Lanes(lanes) => lanes.tables().map(|table| table.implied().collect()).collect(),
        EngineCode::Scalar => Vec::new(),
    }
}

/// Fills a slice with words from the vector generator and nothing else: the floor for any sampler.
pub fn fill_words(seed: u64, out: &mut [u64]) {
    let streams = Seeder::new(seed, 0).streams();
    dispatch!(fearless_simd::Level::new(), simd => {
        let mut running = streams.load(simd);
        for words in out.as_chunks_mut::<WIDTH>().0 {
            fearless_simd::SimdBase::store_array(running.next(), words);
        }
    });
}
