//! What the caller has chosen for every formula.

use rollvm::Limits;
use rollvm::internal::Effort;

use crate::diagnostic::Diagnostic;
use crate::dialect::Dialect;

#[derive(Clone)]
pub(crate) struct Settings {
    pub dialect: Dialect,
    pub limits: Limits,
    pub effort: Effort,
}

impl Default for Settings {
    fn default() -> Self {
        Self { dialect: Dialect::default(), limits: Limits::default(), effort: Effort::Full }
    }
}

impl Settings {
    pub fn formula_too_long(&self) -> Diagnostic {
        let message =
            format!("the formula is over the limit of {} bytes", self.limits.formula_bytes);
        Diagnostic::error("formula-too-long", message)
    }
}
