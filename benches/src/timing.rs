//! Timing for ratios. A shared machine drifts, so the contenders take turns in short rounds.

use std::time::{Duration, Instant};

const ROUNDS: usize = 15;
const ROUND: Duration = Duration::from_millis(4);

/// Something to time. It is given a count, and does its work that many times.
pub type Work<'a> = Box<dyn FnMut(u64) + 'a>;

/// Work that repeats one call, whose result is kept from the optimiser.
pub fn repeating<'a, T>(mut call: impl FnMut() -> T + 'a) -> Work<'a> {
    Box::new(move |count| (0..count).for_each(|_| drop(std::hint::black_box(call()))))
}

/// The time for one unit of work.
#[derive(Clone, Copy, Debug)]
pub struct Time {
    /// The median over the rounds, in nanoseconds.
    pub nanos: f64,
    /// The distance between the quartiles, as a share of the median.
    pub spread: f64,
}

/// Times each contender.
pub fn race(contenders: &mut [Work<'_>]) -> Vec<Time> {
    let time = |work: &mut Work<'_>, count: u64| {
        let start = Instant::now();
        work(count);
        start.elapsed()
    };
    let calibrate = |work: &mut Work<'_>| {
        work(1);
        (0..40).map(|power| 1 << power).find(|&count| time(work, count) >= ROUND).unwrap_or(1)
    };
    let counts: Vec<u64> = contenders.iter_mut().map(calibrate).collect();
    let mut samples = vec![Vec::new(); contenders.len()];
    for _ in 0..ROUNDS {
        for ((work, &count), samples) in contenders.iter_mut().zip(&counts).zip(&mut samples) {
            samples.push(time(work, count).as_nanos() as f64 / count as f64);
        }
    }
    let summarise = |mut samples: Vec<f64>| {
        samples.sort_by(f64::total_cmp);
        let nanos = samples[ROUNDS / 2];
        Time { nanos, spread: (samples[ROUNDS * 3 / 4] - samples[ROUNDS / 4]) / nanos }
    };
    samples.into_iter().map(summarise).collect()
}
