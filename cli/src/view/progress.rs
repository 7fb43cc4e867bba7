//! A progress bar for long work.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};

/// Work that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

pub struct Progress {
    started: Instant,
    bar: Mutex<Option<ProgressBar>>,
}

impl Progress {
    pub fn new() -> Self {
        Self { started: Instant::now(), bar: Mutex::default() }
    }

    /// Shows how much is done.
    pub fn update(&self, done: u64, total: u64) {
        const LOOK: &str = "{wide_bar} {percent:>3}%  {msg}  (Ctrl-C stops)";
        let spent = self.started.elapsed();
        // A thread that finds another drawing has nothing to add.
        if let (true, Ok(mut bar)) = (spent > PATIENCE, self.bar.try_lock()) {
            // The bar draws nothing unless standard error is a terminal.
            let start = || {
                let style = ProgressStyle::with_template(LOOK).expect("the template is valid");
                ProgressBar::new(total).with_style(style)
            };
            let bar = bar.get_or_insert_with(start);
            bar.set_position(done);
            bar.set_message(time_left(spent, done, total));
        }
    }

    /// Clears the bar, so that a result can be printed.
    pub fn clear(&self) {
        self.bar.lock().ok().and_then(|mut bar| bar.take()).inspect(ProgressBar::finish_and_clear);
    }
}

/// The bar's own estimate takes all that was done before it appeared for the work of an instant.
fn time_left(spent: Duration, done: u64, total: u64) -> String {
    let left = spent.as_secs_f64() * total.saturating_sub(done) as f64 / done as f64;
    match Duration::try_from_secs_f64(left) {
        Ok(left) => format!("{:#} left", HumanDuration(left)),
        Err(_) => format!("{:#} so far", HumanDuration(spent)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_counts_all_the_time_spent() {
        assert_eq!(time_left(Duration::from_secs(8), 34, 100), "16s left");
        assert_eq!(time_left(Duration::from_secs(8), 0, 1), "8s so far");
    }
}
