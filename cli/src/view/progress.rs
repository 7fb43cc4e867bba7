//! A progress bar for long simulations, and the Ctrl-C that ends one early.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Once, OnceLock};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::output::INTERRUPTED_STATUS;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// A run that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

pub struct Progress {
    total: u64,
    /// The samples of the parts already finished.
    before: u64,
    started: Instant,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    pub fn new(total: u64) -> Self {
        static HANDLER: Once = Once::new();
        INTERRUPTED.store(false, Relaxed);
        // Without the handler Ctrl-C simply ends the program, as it does when pressed twice.
        HANDLER.call_once(|| {
            _ = ctrlc::set_handler(|| {
                if INTERRUPTED.swap(true, Relaxed) {
                    std::process::exit(INTERRUPTED_STATUS.into());
                }
            });
        });
        Self { total, before: 0, started: Instant::now(), bar: OnceLock::new() }
    }

    /// Shows how many samples of the current part are done. Returns whether to go on.
    pub fn update(&self, done: u64) -> bool {
        if self.bar.get().is_some() || self.started.elapsed() > PATIENCE {
            // The bar draws nothing unless standard error is a terminal.
            let bar = self.bar.get_or_init(|| {
                let style = ProgressStyle::with_template(
                    "{wide_bar} {percent:>3}%  {eta} left  (Ctrl-C stops)",
                );
                let bar =
                    ProgressBar::new(self.total).with_position(self.before.saturating_add(done));
                bar.with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
            });
            bar.set_position(self.before.saturating_add(done));
        }
        !INTERRUPTED.load(Relaxed)
    }

    /// Clears the bar, so that a result can be printed.
    pub fn finish_part(&mut self, samples: u64) {
        self.before = self.before.saturating_add(samples);
        self.bar.take().inspect(ProgressBar::finish_and_clear);
    }
}
