//! The limits on untrusted input, and the budget that one roll spends against them.

use crate::{Error, Result};

/// How much a formula, script or rule set may ask for. Every limit is on by default.
///
/// Give them once, to the compiler or to a [`Library`](crate::Library). What it makes is then rolled,
/// sampled and analysed within them.
///
/// ```
/// let mut limits = rollvm::Limits::for_strangers();
/// limits.dice = 100;
/// let program = rollvm_compiler::Compiler::new().with_limits(limits).compile("101d6")?.output;
/// let refusal = rollvm::Vm::seeded(1).eval(&program, &program.inputs()).unwrap_err();
/// assert_eq!(refusal.code(), "too-many-dice");
/// assert!(program.odds(&program.inputs()).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default, deny_unknown_fields))]
#[non_exhaustive]
pub struct Limits {
    /// Bytes in one formula or definition. Default: 256 KiB.
    pub formula_bytes: usize,
    /// Bytes in one source file. A file and all it imports may hold four times this. Default: 4 MiB.
    pub file_bytes: usize,
    /// Brackets or blocks inside one another. Parsers recurse on these, so anything above the
    /// default counts as the default. Default: 256.
    pub nesting: usize,
    /// Macros or functions in progress at once. Default: 1,024.
    pub call_depth: usize,
    /// Dice in one roll, extras and rerolls included. Default: 1,000,000.
    pub dice: u64,
    /// Sides of one die, or the total weight of its faces. Default: 2³² − 1.
    pub sides: u32,
    /// Instructions in one roll, frame or event. A modifier costs one for each die it looks at.
    /// Default: 10,000,000.
    pub steps: u64,
    /// Bytes of values that a script or rule set holds, or of all the texts that a roll or a
    /// histogram joins. Default: 64 MiB.
    pub memory_bytes: usize,
    /// Bytes in one text that is joined with `&`. Default: 64 KiB.
    pub text_bytes: usize,
    /// Work for exact odds, in steps of about a nanosecond. Default: 3,000,000,000.
    pub odds_steps: u64,
    /// Distinct outcomes in a histogram before it is binned. Default: 1,000,000.
    pub outcomes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Limits {
    pub(crate) const DEFAULT: Self = Self {
        formula_bytes: 256 << 10,
        file_bytes: 4 << 20,
        nesting: 256,
        call_depth: 1024,
        dice: 1_000_000,
        sides: u32::MAX,
        steps: 10_000_000,
        memory_bytes: 64 << 20,
        text_bytes: 64 << 10,
        odds_steps: 3_000_000_000,
        outcomes: 1_000_000,
    };

    /// Limits for formulas from anyone at all. They allow whatever is rolled at a table, and hold a
    /// roll to about a millisecond and odds to about a tenth of a second.
    pub const fn for_strangers() -> Self {
        Self {
            formula_bytes: 4 << 10,
            file_bytes: 256 << 10,
            nesting: 32,
            call_depth: 128,
            dice: 10_000,
            sides: u32::MAX,
            steps: 200_000,
            memory_bytes: 4 << 20,
            text_bytes: 4 << 10,
            odds_steps: 100_000_000,
            outcomes: 10_000,
        }
    }

    #[cold]
    pub(crate) fn too_many_dice(&self) -> Error {
        let message = format!("the roll needs more than the limit of {} dice", self.dice);
        Error::new("too-many-dice", message).with_help("roll fewer dice, or raise the dice limit")
    }

    #[cold]
    pub(crate) fn too_many_steps(&self) -> Error {
        let message = format!("this takes more than the limit of {} steps", self.steps);
        Error::new("too-many-steps", message)
            .with_help("look for a loop that runs too long, or raise the step limit")
    }

    #[cold]
    pub(crate) fn too_long(&self) -> Error {
        let message = format!("this text is over the limit of {} bytes", self.text_bytes);
        Error::new("text-too-long", message).with_help("join less, or raise the text limit")
    }

    #[cold]
    pub(crate) fn too_much_text(&self) -> Error {
        let message =
            format!("the joined texts are over the limit of {} bytes in all", self.memory_bytes);
        Error::new("text-too-long", message)
            .with_help("make fewer different texts, or raise the memory limit")
    }

    #[cold]
    pub(crate) fn too_deep(&self) -> Error {
        let message = format!("calls go deeper than the call depth limit of {}", self.call_depth);
        Error::new("too-deep", message).with_help("check that the recursion has a way to stop")
    }
}

/// What one roll has left to spend. Work is paid for before it is done.
pub(crate) struct Budget {
    pub dice: u64,
    pub steps: u64,
    pub limits: Limits,
}

impl Budget {
    #[inline]
    pub fn new(&limits: &Limits) -> Self {
        Self { dice: limits.dice, steps: limits.steps, limits }
    }

    #[inline]
    pub fn spend_dice(&mut self, dice: u64) -> Result<()> {
        self.dice = self.dice.checked_sub(dice).ok_or_else(|| self.limits.too_many_dice())?;
        Ok(())
    }

    #[inline]
    pub fn spend_steps(&mut self, steps: u64) -> Result<()> {
        self.steps = self.steps.checked_sub(steps).ok_or_else(|| self.limits.too_many_steps())?;
        Ok(())
    }
}
