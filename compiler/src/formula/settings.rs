//! What the caller has chosen for every formula.

use rollvm::Limits;
use rollvm::internal::Effort;

use crate::diagnostic::Diagnostic;
use crate::dialect::Dialect;
use crate::source::{MOST_BYTES, deepest};

#[derive(Clone)]
pub(crate) struct Settings {
    pub dialect: Dialect,
    pub limits: Limits,
    pub effort: Effort,
    /// Whether an input that is not declared is an error.
    pub wants_declarations: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            dialect: Dialect::default(),
            limits: Limits::default(),
            effort: Effort::Full,
            wants_declarations: false,
        }
    }
}

impl Settings {
    /// Whether a formula is short enough.
    pub fn allows(&self, formula: &str) -> bool {
        formula.len() <= self.limits.formula_bytes.min(MOST_BYTES)
    }

    pub fn nesting(&self) -> usize {
        deepest(&self.limits)
    }

    pub fn formula_too_long(&self) -> Diagnostic {
        let message =
            format!("the formula is over the limit of {} bytes", self.limits.formula_bytes);
        Diagnostic::error("formula-too-long", message)
    }
}
