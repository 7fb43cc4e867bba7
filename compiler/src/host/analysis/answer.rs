//! The two ways to a distribution, exact odds and simulation, for one set of inputs.

use std::ops::Range;

use rollvm::{Distribution, Engine, Error, Histogram, Inputs, Odds, Sampler, SamplerOptions};
use serde::Serialize;

use super::rows::grouped;
use crate::diagnostic::Diagnostic;
use crate::host::job::Job;
use crate::host::reply::{Failure, Reply};

/// A long simulation may spend this much on tables, which is about a fifth of a second.
const TABLE_STEPS: u64 = 300_000_000;

/// How to find a distribution.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Exact odds, in floating point.
    Odds,
    /// Exact odds, with each probability as a fraction too.
    #[cfg(feature = "exact")]
    Fractions,
    /// Rolling many times. Each value of a sweep uses the same seed.
    Simulation(Simulation),
}

impl Method {
    /// What one answer counts for in reports of progress.
    pub(super) fn work(self) -> u64 {
        match self {
            Self::Odds => 1,
            #[cfg(feature = "exact")]
            Self::Fractions => 1,
            Self::Simulation(simulation) => simulation.samples,
        }
    }
}

/// The settings of a simulation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Simulation {
    pub(super) samples: u64,
    pub(super) seed: u64,
    /// How many threads to use, if the VM has its `threads` feature. It starts at 1.
    pub threads: usize,
    /// The first engine to try. One that declines falls back to the next, with a warning.
    pub engine: Option<Engine>,
}

impl Simulation {
    /// This many rolls, and at least one.
    pub fn new(samples: u64, seed: u64) -> Self {
        Self { samples: samples.max(1), seed, threads: 1, engine: None }
    }

    /// Adds a warning if its engine declines.
    pub(super) fn sampler(
        &self,
        job: &Job,
        inputs: &Inputs,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Sampler, Error> {
        let mut options = SamplerOptions::default();
        (options.limits, options.table_steps) = (*job.cache.compiler().limits(), TABLE_STEPS);
        (options.expected_samples, options.engine) = (Some(self.samples), self.engine);
        let sampler = Sampler::with_options(&job.program, inputs, self.seed, &options)?;
        let used = sampler.engine().name();
        if let Some(wanted) = self.engine.map(Engine::name).filter(|&wanted| wanted != used) {
            let said =
                format!("the {wanted} engine declined this formula, so the {used} engine ran it");
            warnings.push(Diagnostic::warning("engine-declined", said));
        }
        Ok(sampler)
    }
}

impl Job {
    /// Fills a slice with samples of its first result.
    pub fn sample(&self, seed: u64, out: &mut [f64]) -> Result<(), Failure> {
        let sampler =
            Simulation::new(out.len() as u64, seed).sampler(self, &self.inputs, &mut Vec::new());
        sampler.and_then(|mut it| it.fill(out)).map_err(|error| self.explain(error))
    }
}

/// The distributions for one set of inputs.
#[derive(Clone, Debug, Serialize)]
pub struct Answer {
    /// The value of the swept input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) inputs: Option<serde_json::Value>,
    #[serde(flatten)]
    found: Found,
    /// Whether it is the last of a sweep that was stopped early.
    #[serde(skip)]
    is_last_found: bool,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum Found {
    Odds(Odds),
    Sampled {
        seed: String,
        #[serde(flatten)]
        histogram: Histogram,
    },
}

impl Answer {
    /// `parts` runs from the number of answers already found to the number that are wanted.
    pub(super) fn find(
        job: &Job,
        inputs: &Inputs,
        method: Method,
        parts: Range<u64>,
        progress: &(impl Fn(u64, u64) -> bool + Sync),
    ) -> Result<Reply<Self>, Error> {
        let (limits, mut warnings) = (job.cache.compiler().limits(), job.warnings.clone());
        let goes_on = |_| progress(parts.start, parts.end);
        let found = match method {
            Method::Odds => Found::Odds(job.program.odds_with(inputs, limits, goes_on)?),
            #[cfg(feature = "exact")]
            Method::Fractions => Found::Odds(job.program.exact_odds_with(inputs, limits, goes_on)?),
            Method::Simulation(simulation @ Simulation { samples, seed, threads, .. }) => {
                let sampler = simulation.sampler(job, inputs, &mut warnings)?;
                let [before, all] = [parts.start, parts.end].map(|it| it.saturating_mul(samples));
                let progress = |done| progress(before.saturating_add(done), all);
                let histogram = sampler.histogram_with(samples, threads, progress)?;
                Found::Sampled { seed: seed.to_string(), histogram }
            }
        };
        if matches!(&found, Found::Odds(odds) if odds.results().iter().any(has_heavy_tail)) {
            let said = "rare outcomes that are not listed are so large that the mean and spread leave much out";
            warnings.push(
                Diagnostic::warning("heavy-tail", said)
                    .with_help("trust the chances and percentiles"),
            );
        }
        Ok(Reply::new(Self { inputs: None, found, is_last_found: false }, warnings))
    }

    pub(super) fn ending_early(self) -> Self {
        Self { is_last_found: true, ..self }
    }

    /// The distribution of each result.
    pub fn results(&self) -> &[Distribution] {
        match &self.found {
            Found::Odds(odds) => odds.results(),
            Found::Sampled { histogram, .. } => histogram.results(),
        }
    }

    /// Whether it is a simulation, or ends a sweep, that was stopped early.
    pub fn is_partial(&self) -> bool {
        self.is_last_found
            || matches!(&self.found, Found::Sampled { histogram, .. } if histogram.is_partial())
    }

    /// How it was found, as the foot of a table or chart says.
    pub fn footnote(&self) -> String {
        let stopped = if self.is_last_found { "PARTIAL: the sweep was stopped; " } else { "" };
        let method = match (&self.found, self.results()[0].tail()) {
            (Found::Odds(_), tail) => odds_note(tail),
            (Found::Sampled { seed, histogram }, _) => {
                let partial = if histogram.is_partial() { "PARTIAL: stopped after " } else { "" };
                let (rolls, engine) = (grouped(histogram.samples()), histogram.engine().name());
                format!("{partial}{rolls} rolls, seed {seed}, {engine} engine; ± is a 95% interval")
            }
        };
        format!("{stopped}{method}")
    }
}

pub(super) fn odds_note(tail: f64) -> String {
    match tail {
        0.0 => "exact odds".to_owned(),
        _ => format!("exact odds; outcomes with probability {tail:.1e} in all are not listed"),
    }
}

/// Whether the unlisted outcomes would show in the statistics, were they like the largest listed.
fn has_heavy_tail(result: &Distribution) -> bool {
    let [min, max, mean, spread] = [result.min(), result.max(), result.mean(), result.stddev()]
        .map(|it| it.unwrap_or(0.0).powi(2));
    result.tail() * min.max(max) > 1e-6 * (mean + spread).max(1.0)
}
