//! Reading one thing after another, so that a fault in one does not hide those in the rest.

use crate::diagnostic::{Diagnostic, Report};

/// The result of reading one declaration, action or row. Its caller reports the error and goes on.
pub(super) type Checked<T> = Result<T, Diagnostic>;

impl Report {
    /// The value, or else nothing once its error is reported.
    pub(super) fn keep<T>(&mut self, checked: Checked<T>) -> Option<T> {
        checked.map_err(|error| self.push(error)).ok()
    }

    /// Checks each item, until there are as many errors as anyone would read.
    pub(super) fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut check: impl FnMut(T, &mut Self) -> Checked<()>,
    ) {
        for item in items {
            if self.is_full() {
                return;
            }
            let checked = check(item, self);
            self.keep(checked);
        }
    }
}
