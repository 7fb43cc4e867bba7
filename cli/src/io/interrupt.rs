//! Ctrl-C. It ends the program at once, unless some work has asked to hear of it.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Mutex, MutexGuard, Once, PoisonError};

/// What shells report for a command ended by Ctrl-C.
pub const STATUS: u8 = 130;

/// Whether some work will stop by itself if this becomes false.
static IS_AWAITED: AtomicBool = AtomicBool::new(false);
static DELAY: Mutex<()> = Mutex::new(());

/// A handler cannot be taken back, so the one handler serves every use.
fn install() {
    static ONCE: Once = Once::new();
    // Without it Ctrl-C simply ends the program.
    ONCE.call_once(|| {
        _ = ctrlc::set_handler(|| {
            if !IS_AWAITED.swap(false, SeqCst) {
                let _last = DELAY.lock();
                std::process::exit(STATUS.into());
            }
        });
    });
}

/// While this lasts, the first Ctrl-C is only noted. A second still ends the program.
pub struct Listener(());

impl Listener {
    pub fn new() -> Self {
        IS_AWAITED.store(true, SeqCst);
        install();
        Self(())
    }

    pub fn has_heard(&self) -> bool {
        !IS_AWAITED.load(SeqCst)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        IS_AWAITED.store(false, SeqCst);
    }
}

/// Keeps Ctrl-C from ending the program until the guard is dropped.
pub fn delay() -> MutexGuard<'static, ()> {
    install();
    DELAY.lock().unwrap_or_else(PoisonError::into_inner)
}
