//! A die that has been rolled, and what has happened to it.

/// A die on the table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rolled {
    pub value: f64,
    /// The face before its last reroll: an index into the roller's replaced dice, from 1, or 0 for none.
    pub replaced: u32,
    fates: u32,
}

impl Rolled {
    #[inline]
    pub fn new(value: f64) -> Self {
        Self { value, replaced: 0, fates: 0 }
    }

    #[inline]
    pub fn is(&self, fate: Fate) -> bool {
        self.fates >> fate as u8 & 1 != 0
    }

    #[inline]
    pub fn is_kept(&self) -> bool {
        !self.is(Fate::Dropped)
    }

    #[inline]
    pub fn mark_if(&mut self, fate: Fate, holds: bool) {
        self.fates |= u32::from(holds) << fate as u8;
    }
}

/// Something that can happen to a die.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fate {
    /// It does not count toward the total.
    Dropped,
    /// It set off another die.
    Exploded,
    /// An explosion added it.
    Extra,
    /// It replaced an earlier face.
    Rerolled,
    /// A minimum or maximum changed it.
    Clamped,
    /// It counts as a success.
    Success,
    /// It counts as a failure.
    Failure,
    /// It is marked as a critical success.
    Critical,
    /// It is marked as a critical failure.
    Fumble,
}

impl Fate {
    pub(crate) const NAMES: [(Self, &str); 9] = [
        (Self::Dropped, "dropped"),
        (Self::Exploded, "exploded"),
        (Self::Extra, "extra"),
        (Self::Rerolled, "rerolled"),
        (Self::Clamped, "clamped"),
        (Self::Success, "success"),
        (Self::Failure, "failure"),
        (Self::Critical, "critical"),
        (Self::Fumble, "fumble"),
    ];

    /// Its name in JSON, such as `dropped`.
    pub fn name(self) -> &'static str {
        let (_, name) = Self::NAMES[self as usize];
        name
    }
}
