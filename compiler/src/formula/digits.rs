//! Dice such as the d66, which many games read as one die for each digit.

#[derive(Clone, Copy)]
pub(super) struct DigitDie {
    /// Its highest roll.
    top: u64,
}

impl DigitDie {
    pub fn new(sides: u64) -> Option<Self> {
        matches!(sides, 44 | 66 | 88 | 444 | 666 | 888 | 6666).then_some(Self { top: sides })
    }

    /// The formula that rolls it, in brackets.
    pub fn formula(self) -> String {
        let term = |power: u32| match power {
            0 => format!("1d{}", self.top % 10),
            _ => format!("1d{} * {}", self.top % 10, 10u64.pow(power)),
        };
        let terms = Vec::from_iter((0..=self.top.ilog10()).rev().map(term));
        format!("({})", terms.join(" + "))
    }

    #[cfg(feature = "tables")]
    pub fn can_roll(self, number: u64) -> bool {
        let is_face = |power| (1..=self.top % 10).contains(&(number / 10u64.pow(power) % 10));
        number <= self.top && (0..=self.top.ilog10()).all(is_face)
    }
}
