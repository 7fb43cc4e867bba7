//! The readings of the formula language.

/// Which reading of the formula language to use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Dialect {
    /// The language of the manual.
    #[default]
    Standard,
    /// For formulas stored by the roll-a-d6 library: `/` rounds down, an operator after dice compares
    /// their total, `&&` and `||` share a level and evaluate both sides, and each clause has its own
    /// local instances.
    RollAD6,
}
