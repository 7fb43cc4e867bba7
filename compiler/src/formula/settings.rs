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
    /// Whether a formula is short enough. Folding may triple it, and its offsets must fit in 32 bits.
    pub fn allows(&self, formula: &str) -> bool {
        formula.len() <= self.limits.formula_bytes.min(u32::MAX as usize / 4)
    }

    pub fn formula_too_long(&self) -> Diagnostic {
        let message =
            format!("the formula is over the limit of {} bytes", self.limits.formula_bytes);
        Diagnostic::error("formula-too-long", message)
    }
}
