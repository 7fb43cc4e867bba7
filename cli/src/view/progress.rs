//! A progress bar for long simulations, and the Ctrl-C that ends one early.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, Once};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use super::output::INTERRUPTED_STATUS;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// A run that ends sooner than this shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

pub struct Progress {
    started: Instant,
    bar: Mutex<Option<ProgressBar>>,
}

impl Progress {
    pub fn new() -> Self {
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
        Self { started: Instant::now(), bar: Mutex::default() }
    }

    /// Shows how many rolls are done. Returns whether to go on.
    pub fn update(&self, done: u64, total: u64) -> bool {
        const LOOK: &str = "{wide_bar} {percent:>3}%  {eta} left  (Ctrl-C stops)";
        // A thread that finds another drawing has nothing to add.
        if let (true, Ok(mut bar)) = (self.started.elapsed() > PATIENCE, self.bar.try_lock()) {
            // The bar draws nothing unless standard error is a terminal.
            let start = || {
                let style = ProgressStyle::with_template(LOOK).expect("the template is valid");
                ProgressBar::new(total).with_position(done).with_style(style)
            };
            bar.get_or_insert_with(start).set_position(done);
        }
        !INTERRUPTED.load(Relaxed)
    }

    /// Clears the bar, so that a result can be printed.
    pub fn clear(&self) {
        self.bar.lock().ok().and_then(|mut bar| bar.take()).inspect(ProgressBar::finish_and_clear);
    }
}
