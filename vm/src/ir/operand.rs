//! How tuned code and kernels name their numbers, and compare them.

use std::fmt;

use crate::base::number::Compare;

/// A byte indexes these with no check. The first is always 0, and the inputs follow it. A number
/// that may have a fraction is held as its bits.
pub(crate) type Frame = [i64; 256];

/// `r[reg] + add`. That makes constants, and adding them, free.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C, packed)]
pub(crate) struct Operand {
    pub add: i64,
    pub reg: u8,
}

impl Operand {
    pub const ZERO: Self = Self::constant(0);

    pub const fn constant(add: i64) -> Self {
        Self { add, reg: 0 }
    }

    pub const fn reg(reg: u8) -> Self {
        Self { add: 0, reg }
    }

    #[inline(always)]
    pub fn plus(self, add: i64) -> Self {
        Self { add: self.add.wrapping_add(add), ..self }
    }

    #[inline(always)]
    pub fn as_constant(self) -> Option<i64> {
        (self.reg == 0).then_some(self.add)
    }

    #[inline(always)]
    pub fn get(self, frame: &Frame) -> i64 {
        frame[usize::from(self.reg)].wrapping_add(self.add)
    }
}

/// An operand of either kind, read as a double.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct AnyOperand {
    pub held: Operand,
    pub is_whole: bool,
}

impl AnyOperand {
    #[inline(always)]
    pub fn get(self, frame: &Frame) -> f64 {
        let held = self.held.get(frame);
        if self.is_whole { held as f64 } else { f64::from_bits(held as u64) }
    }

    /// A double as its register would hold it.
    #[inline(always)]
    pub fn hold(self, number: f64) -> i64 {
        if self.is_whole { number as i64 } else { number.to_bits() as i64 }
    }
}

/// The whole numbers from `low` to `low + width`, wrapping round. Every comparison with a number is
/// such a band, so one test serves all six.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Band {
    low: i64,
    width: u64,
}

impl Band {
    /// It holds only the least `i64`, which is no valid number.
    pub const EMPTY: Self = Self { low: i64::MIN, width: 0 };

    /// The numbers that compare with this one in this way.
    #[inline(always)]
    fn of(compare: Compare, number: i64) -> Self {
        const FAR: i64 = 1 << 62;
        const BANDS: [(i64, i64); 6] =
            [(0, 0), (1, -2), (-1 - FAR, FAR), (-FAR, FAR), (1, FAR), (0, FAR)];
        let (offset, width) = BANDS[compare as usize];
        Self { low: number.wrapping_add(offset), width: width as u64 }
    }

    /// The least number in it and the least above it, unless it wraps round.
    #[inline(always)]
    pub fn ends(self) -> [i64; 2] {
        [self.low, self.low.wrapping_add(self.width as i64).wrapping_add(1)]
    }

    #[inline(always)]
    pub fn holds(self, number: i64) -> bool {
        number.wrapping_sub(self.low) as u64 <= self.width
    }
}

/// A compare point whose number is in a register, kept as the band that it gives.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BandPoint {
    low: Operand,
    width: u64,
    /// `None` for the point that matches nothing.
    compare: Option<Compare>,
}

impl BandPoint {
    pub const NONE: Self =
        Self { low: Operand::constant(Band::EMPTY.low), width: 0, compare: None };

    pub fn new(compare: Compare, number: Operand) -> Self {
        let Band { low, width } = Band::of(compare, 0);
        Self { low: number.plus(low), width, compare: Some(compare) }
    }

    /// The comparison and number that it was made from.
    #[inline(always)]
    pub fn parts(self) -> Option<(Compare, Operand)> {
        self.compare.map(|compare| (compare, self.low.plus(-Band::of(compare, 0).low)))
    }

    #[inline(always)]
    pub fn is_some(self) -> bool {
        self.compare.is_some()
    }

    #[inline(always)]
    pub fn band(self, frame: &Frame) -> Band {
        Band { low: self.low.get(frame), width: self.width }
    }
}

/// A comparison of two whole operands: whether `r[a] - r[b]` lies in a band.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, packed)]
pub(crate) struct Test {
    band: Band,
    a: u8,
    b: u8,
    /// Only for people to read.
    compare: Compare,
}

impl Test {
    pub fn new(compare: Compare, a: Operand, b: Operand) -> Self {
        Self { band: Band::of(compare, b.add.wrapping_sub(a.add)), a: a.reg, b: b.reg, compare }
    }

    #[inline(always)]
    pub fn holds(self, frame: &Frame) -> bool {
        self.holds_with(0, frame)
    }

    #[inline(always)]
    pub fn holds_with(self, bonus: i64, frame: &Frame) -> bool {
        let left = frame[usize::from(self.a)].wrapping_add(bonus);
        { self.band }.holds(left.wrapping_sub(frame[usize::from(self.b)]))
    }

    pub fn negated(self) -> Self {
        let (a, b) = self.operands();
        Self::new(self.compare.negated(), a, b)
    }

    fn operands(self) -> (Operand, Operand) {
        let add = self.band.low.wrapping_sub(Band::of(self.compare, 0).low);
        (Operand::reg(self.a), Operand { add, reg: self.b })
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.reg, self.add) {
            (0, add) => write!(f, "{add}"),
            (reg, 0) => write!(f, "r{reg}"),
            (reg, add) => write!(f, "r{reg}{add:+}"),
        }
    }
}

impl fmt::Display for AnyOperand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.held.as_constant() {
            _ if self.is_whole => self.held.fmt(f),
            Some(bits) => write!(f, "{:?}", f64::from_bits(bits as u64)),
            None => write!(f, "f{}", self.held.reg),
        }
    }
}

impl fmt::Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (a, b) = self.operands();
        write!(f, "{:?} {a}, {b}", self.compare)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_band_is_its_comparison_for_every_valid_number() {
        let numbers = [1 - (1 << 53), -2, -1, 0, 1, 2, (1 << 53) - 1];
        for &compare in Compare::ALL {
            for (a, b) in numbers.into_iter().flat_map(|a| numbers.map(|b| (a, b))) {
                let holds = compare.holds(a as f64, b as f64);
                assert_eq!(Band::of(compare, b).holds(a), holds, "{a} {compare:?} {b}");
                assert!(!Band::EMPTY.holds(a));
            }
        }
    }
}
