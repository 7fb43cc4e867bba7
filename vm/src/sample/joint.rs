//! Counting how often each combination of results comes up.

use smallvec::SmallVec;

use super::Sampler;
use super::texts::JoinedOutcomes;
use super::worker::{Made, Worker};
use crate::base::map::Map;
use crate::{Error, Joint, Result};

impl Sampler {
    /// Counts each combination of results in the first `samples` samples for its seed, on one thread.
    /// `progress` is often told how many are done, and ends the count there by returning false.
    ///
    /// # Errors
    /// The fault of the first failing sample, or `too-many-outcomes` past the limit on those.
    pub fn joint(&self, samples: u64, progress: impl Fn(u64) -> bool) -> Result<Joint> {
        let (strategy, subject) = (&self.strategy, &self.strategy.subject);
        let (results, most) = (subject.program.clauses().len(), subject.limits.outcomes);
        let texts = JoinedOutcomes::new(subject);
        let mut worker = Worker::new(strategy, self.seed, self.level).keeping(&texts);
        let (mut rows, mut cells, mut counts) = (Map::default(), Vec::new(), Vec::new());
        while let wanted @ 1.. = samples.saturating_sub(worker.position()).min(1 << 16) as usize {
            let Made { samples: made, error } = worker.produce(strategy, wanted, &[]);
            error.filter(|_| made < wanted).map_or(Ok(()), Err)?;
            for sample in 0..made.min(wanted) {
                let row = || (0..results).map(|result| worker.column(result)[sample]);
                let index = *rows
                    .entry(SmallVec::<[u64; 4]>::from_iter(row().map(f64::to_bits)))
                    .or_insert(counts.len());
                if index == counts.len() {
                    cells.extend(row());
                    counts.push(0.0);
                }
                counts[index] += 1.0;
            }
            if counts.len() > most || cells.len() / 8 > most {
                let message = format!(
                    "the results come up in too many combinations for the limit of {most} outcomes"
                );
                return Err(Error::new("too-many-outcomes", message)
                    .with_help("look at fewer results together"));
            }
            if !progress(worker.position().min(samples)) {
                break;
            }
        }
        Ok(Joint::sampled(texts.finish(subject), cells, counts))
    }
}
