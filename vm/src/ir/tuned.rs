//! Tuned code: a formula in whole numbers, for single rolls.
//!
//! It has no errors. At a fault, a limit or anything else unusual it *gives up*, and the general
//! interpreter makes the roll again with the same dice. So its checks may be too strict, but never
//! too lax, and it must never draw a die that the interpreter would not.

use std::fmt;

use super::kernel::{Form, Kernel};
use crate::base::number::{Binary, Compare, Unary};
use crate::bytecode::{Global, GroupId, PoolId, TextId};

/// With at most this many dice of up to 2^32 sides, a total stays below 2^53.
pub(crate) const MOST_DICE: u64 = 1 << 20;

/// A unit of fuel is one die and this many steps.
pub(crate) const FUEL_STEPS: u64 = 8;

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
pub(crate) struct Number {
    pub held: Operand,
    pub is_whole: bool,
}

impl Number {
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
pub(crate) struct Point {
    low: Operand,
    width: u64,
    /// `None` for the point that matches nothing.
    compare: Option<Compare>,
}

impl Point {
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

/// An instruction. Only those that say so can give up: the others' bounds have proved them safe.
#[derive(Debug)]
#[repr(u8)] // A plain tag byte dispatches faster than one packed into a field's spare values.
pub(crate) enum Op {
    /// `dst = a`
    Move {
        dst: u8,
        a: Operand,
    },
    /// `dst = a + b`
    Add {
        dst: u8,
        a: Operand,
        b: Operand,
    },
    /// `dst = plus + a - b`
    Subtract {
        dst: u8,
        plus: Operand,
        a: Operand,
        b: Operand,
    },
    /// `dst = plus + a * b`
    Multiply {
        dst: u8,
        plus: Operand,
        a: Operand,
        b: Operand,
    },
    /// `dst = plus + floor(a * times / 2^shift)`
    Scale {
        dst: u8,
        plus: Operand,
        a: Operand,
        times: i32,
        shift: u8,
    },
    /// `dst = plus + min(a, b)`
    Min {
        dst: u8,
        plus: Operand,
        a: Operand,
        b: Operand,
    },
    /// `dst = plus + max(a - r[less], b)`, as when armour leaves some least damage
    Max {
        dst: u8,
        plus: Operand,
        a: Operand,
        less: u8,
        b: Operand,
    },
    /// `dst = min(max(a - r[less], least), most)`
    Clamp {
        dst: u8,
        a: Operand,
        less: u8,
        least: Operand,
        most: Operand,
    },
    /// `dst = a op b`, for `+ - * %`, or give up
    Checked {
        op: Binary,
        dst: u8,
        a: Operand,
        b: Operand,
    },
    /// `dst = plus + (1 if test, else 0)`
    Count {
        dst: u8,
        plus: Operand,
        test: Test,
    },
    /// `dst = a if test, else b`, of either kind
    Select {
        dst: u8,
        test: Test,
        a: Operand,
        b: Operand,
    },

    /// `dst = a op b` in doubles, rounded down to a whole number if `floor`, or give up
    Real {
        op: Binary,
        dst: u8,
        floor: bool,
        a: Number,
        b: Number,
    },
    /// `dst = a * b / over`, likewise. Its product must be a valid number
    Product {
        dst: u8,
        floor: bool,
        a: Number,
        b: Number,
        over: f64,
    },
    /// `dst = op(a)` in doubles, or give up
    Function {
        op: Unary,
        dst: Number,
        a: Number,
    },
    /// `dst = 1 if a op b in doubles, else 0`
    Compare {
        op: Compare,
        dst: u8,
        a: Number,
        b: Number,
    },
    /// `dst = a` as the other kind, or give up if that would lose a fraction
    Convert {
        dst: Number,
        a: Number,
    },

    /// `dst = plus + one die with these sides`, or give up
    Die {
        dst: u8,
        plus: Operand,
        sides: Operand,
        pool: PoolId,
    },
    /// `dst = plus + the sum of count dice with these sides`, or give up
    Sum {
        dst: u8,
        plus: Operand,
        count: Operand,
        sides: Operand,
        pool: PoolId,
    },
    /// `dst = plus + the first answer of a kernel`, which writes any others itself, or give up
    Kernel {
        form: Form,
        dst: u8,
        plus: Operand,
        kernel: Box<Kernel>,
    },
    /// Has the general roller do something, or gives up
    General(Box<General>),

    /// `pc += by if test, else 1`, with `r[bonus]` added to the left of the test
    Branch {
        test: Test,
        bonus: u8,
        by: i32,
    },
    /// `dst = a`, and `pc += by`
    MoveJump {
        dst: u8,
        a: Operand,
        by: i32,
    },
    /// `pc += by`
    Jump {
        by: i32,
    },
    /// Pays `fuel` for each of a loop's turns, or gives up
    Pay {
        turns: Operand,
        fuel: u64,
    },
    /// `fuel >>= fuel_shift`, for dice of many steps, and gives up unless calls may go this deep
    Start {
        call_depth: usize,
        fuel_shift: u32,
    },
    /// Ends with the last result
    Return(Number),
    GiveUp,

    /// Adds a term to a label's sum
    Label(TextId, Number),
    /// Adds the last thrown pool to a label's sum
    LabelThrown(TextId),
    /// Reports a result
    Yield(Number),
    /// Reports the value that a global ends with
    Effect(Global, Number),
}

/// A pool or group that has no kernel.
#[derive(Debug)]
pub(crate) struct General {
    pub what: Task,
    pub args: Box<[Number]>,
    pub dsts: Box<[Number]>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Task {
    Roll(PoolId),
    Throw(PoolId),
    Tally(GroupId),
}

impl Op {
    /// The memory that it holds outside itself.
    pub fn boxed_bytes(&self) -> usize {
        match self {
            Self::Kernel { kernel, .. } => kernel.bytes(),
            Self::General(general) => {
                size_of::<General>() + size_of_val(&*general.args) + size_of_val(&*general.dsts)
            }
            _ => 0,
        }
    }

    /// Whether the next instruction only returns the whole number that this one writes.
    pub fn is_returned_by(&self, next: &Self) -> bool {
        let (Self::Add { dst, .. }
        | Self::Subtract { dst, .. }
        | Self::Multiply { dst, .. }
        | Self::Scale { dst, .. }
        | Self::Min { dst, .. }
        | Self::Max { dst, .. }
        | Self::Clamp { dst, .. }
        | Self::Count { dst, .. }
        | Self::Select { dst, .. }
        | Self::Real { dst, .. }
        | Self::Product { dst, .. }
        | Self::Die { dst, .. }
        | Self::Sum { dst, .. }
        | Self::Kernel { dst, .. }) = *self
        else {
            return false;
        };
        matches!(*next, Self::Return(Number { held, is_whole: true }) if held == Operand::reg(dst))
    }

    /// What it writes as `a - r[less]`, if it only subtracts.
    pub(super) fn as_difference(&self) -> Option<(Operand, u8)> {
        let Self::Subtract { plus, a, b, .. } = *self else { return None };
        Some((a.plus(plus.as_constant()?).plus(b.add.wrapping_neg()), b.reg))
    }

    /// The register that it writes and the operand that it adds, if it has both.
    pub(super) fn sum_mut(&mut self) -> Option<(&mut u8, &mut Operand)> {
        match self {
            Self::Subtract { dst, plus, .. }
            | Self::Multiply { dst, plus, .. }
            | Self::Scale { dst, plus, .. }
            | Self::Min { dst, plus, .. }
            | Self::Max { dst, plus, .. }
            | Self::Count { dst, plus, .. }
            | Self::Die { dst, plus, .. }
            | Self::Sum { dst, plus, .. }
            | Self::Kernel { dst, plus, .. } => Some((dst, plus)),
            _ => None,
        }
    }
}

pub(crate) struct Tuned {
    pub ops: Vec<Op>,
    /// The most steps that the interpreter would take, apart from those that fuel stands for.
    pub steps: u64,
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

impl fmt::Display for Number {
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
