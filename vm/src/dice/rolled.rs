//! A die that has been rolled, and what has happened to it.

/// A die on the table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rolled {
    pub value: f64,
    /// The last thing in its past: an index into the roller's past faces, from 1, or 0 for none.
    pub past: u32,
    fates: u32,
}

/// Marks a past face that was added into its die, and not replaced.
const IN_CHAIN: u32 = 1 << 31;

/// Marks a die that a pick has named, until its pass has acted.
const PICKED: u32 = 1 << 30;

impl Rolled {
    pub fn pick_if(&mut self, holds: bool) {
        self.fates |= if holds { PICKED } else { 0 };
    }

    /// Whether it was picked, which it then no longer is.
    pub fn take_pick(&mut self) -> bool {
        let was_picked = self.fates & PICKED != 0;
        self.fates &= !PICKED;
        was_picked
    }

    /// One face of a compounded chain, which comes after this past.
    pub fn link(face: f64, past: u32) -> Self {
        Self { value: face, past, fates: IN_CHAIN }
    }

    pub fn is_link(&self) -> bool {
        self.fates & IN_CHAIN != 0
    }

    #[inline]
    pub fn new(value: f64) -> Self {
        Self { value, past: 0, fates: 0 }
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
    /// An equal die of another pool removed it. It is also dropped.
    Cancelled,
    /// It stands for a set of equal dice, and its value is how many they are.
    Set,
}

impl Fate {
    pub(crate) const NAMES: [(Self, &str); 11] = [
        (Self::Dropped, "dropped"),
        (Self::Exploded, "exploded"),
        (Self::Extra, "extra"),
        (Self::Rerolled, "rerolled"),
        (Self::Clamped, "clamped"),
        (Self::Success, "success"),
        (Self::Failure, "failure"),
        (Self::Critical, "critical"),
        (Self::Fumble, "fumble"),
        (Self::Cancelled, "cancelled"),
        (Self::Set, "set"),
    ];

    /// Every fate, in the order declared.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::NAMES.iter().map(|&(fate, _)| fate)
    }

    /// Its name in JSON, such as `dropped`.
    pub fn name(self) -> &'static str {
        let (_, name) = Self::NAMES[self as usize];
        name
    }
}
