//! The arithmetic of formulas, for constant folding and every engine.
//!
//! A valid number is a double of magnitude below 2^53 that is not negative zero. Each operation has
//! a `raw` form, whose result is out of range exactly when the operation is an error. Its `unmended`
//! form is free of branches, so that lanes can vectorise it, and is the same on whole numbers.

use std::any::type_name;

pub(crate) use super::decimal::ROUNDER;
use super::decimal::{is_blurred, is_exact, mend};
use crate::base::wire::{Reader, Wire, wire_enum};
use crate::{Error, Result};

/// From here on, doubles skip whole numbers.
pub const TOO_LARGE: f64 = (1u64 << 53) as f64;

/// The largest valid number.
pub(crate) const LARGEST: f64 = TOO_LARGE - 1.0;

/// Whether a raw result is a valid number. NaN is not.
#[inline(always)]
pub fn in_range(x: f64) -> bool {
    x.abs() < TOO_LARGE
}

/// The number, if it is valid.
#[inline(always)]
pub fn checked(x: f64) -> Result<f64> {
    // Adding zero turns negative zero into zero, and changes nothing else.
    if in_range(x) { Ok(x + 0.0) } else { Err(out_of_range(x)) }
}

/// Whether a valid number has no fraction.
#[inline(always)]
pub fn is_whole(x: f64) -> bool {
    x as i64 as f64 == x
}

/// A valid number as the caller's type of integer, unless that would change it.
#[inline]
pub(crate) fn to_integer<T: TryFrom<i64>>(x: f64) -> Result<T> {
    T::try_from(x as i64).ok().filter(|_| is_whole(x)).ok_or_else(|| not_whole(x, type_name::<T>()))
}

#[cold]
fn not_whole(x: f64, kind: &str) -> Error {
    let error = Error::new("not-whole", format!("{x} is not a whole number that fits in {kind}"));
    if is_whole(x) { error } else { error.with_help("round it, with floor, ceil or round") }
}

/// A valid number as a count of dice, keeps, drops or repeats.
#[inline]
pub fn count(x: f64) -> Result<u64> {
    if x >= 0.0 { Ok(x as i64 as u64) } else { Err(negative_count(x)) }
}

#[cold]
fn negative_count(x: f64) -> Error {
    Error::new("negative-count", format!("a count cannot be negative, and this one is {x}"))
        .with_help("use max(0, …) to stop at none")
}

#[cold]
fn out_of_range(x: f64) -> Error {
    if x.is_nan() {
        return not_real();
    }
    Error::new("number-too-large", "the number is too large to be exact")
        .with_help("every value must stay below 2^53, which is about 9 quadrillion")
}

fn not_real() -> Error {
    Error::new("not-a-real-number", "the result is not a real number")
}

/// Eight little-endian bytes. Only valid numbers are read, so none other can reach a register.
impl Wire for f64 {
    fn write(&self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.to_le_bytes());
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        let mut word = [0; 8];
        word.copy_from_slice(bytes.take(8)?);
        checked(f64::from_le_bytes(word))
            .map_err(|_| Error::bad_bytecode("a number is out of range"))
    }
}

wire_enum! {
    /// An operation on one number.
    pub enum Unary {
        0 Negate, 1 Floor, 2 Ceil, 3 Round, 4 Abs, 5 Sign, 6 Sqrt, 7 Exp, 8 Log, 9 Sin, 10 Cos, 11 Tan,
        /// Fails, since a table has no row for the number.
        12 NoRow,
    }
}

impl Unary {
    #[inline(always)]
    pub(crate) fn raw(self, x: f64) -> f64 {
        let result = match self {
            Self::Negate => -x,
            Self::Floor => x.floor(),
            Self::Ceil => x.ceil(),
            Self::Round => x.round(),
            Self::Abs => x.abs(),
            Self::Sign => f64::from(x > 0.0) - f64::from(x < 0.0),
            Self::Sqrt if is_exact(x) => x.sqrt(),
            Self::Sqrt => mend(x.sqrt(), x.sqrt()),
            Self::Exp => libm::exp(x),
            Self::Log => libm::log(x),
            Self::Sin => libm::sin(x),
            Self::Cos => libm::cos(x),
            Self::Tan => libm::tan(x),
            Self::NoRow => f64::NAN,
        };
        result + 0.0
    }

    /// The result, or why there is none.
    #[inline]
    pub fn apply(self, x: f64) -> Result<f64> {
        match self.raw(x) {
            result if in_range(result) => Ok(result),
            _ if self == Self::Log => Err(not_real()),
            _ if self == Self::NoRow => Err(no_row(x)),
            result => Err(out_of_range(result)),
        }
    }
}

#[cold]
fn no_row(subject: f64) -> Error {
    Error::new("no-row", format!("the table has no row for {subject}"))
        .with_help("add one, or leave an end open, as in `..2` or `7..`")
}

wire_enum! {
    /// A comparison of two numbers.
    pub enum Compare {
        0 Equal, 1 NotEqual, 2 Less, 3 AtMost, 4 Greater, 5 AtLeast,
    }
}

impl Compare {
    /// Whether `a` compares with `b` this way.
    #[inline(always)]
    pub fn holds(self, a: f64, b: f64) -> bool {
        self.unmended(a, if a != b && is_blurred(a, b) { a } else { b })
    }

    #[inline(always)]
    pub(crate) fn unmended(self, a: f64, b: f64) -> bool {
        match self {
            Self::Equal => a == b,
            Self::NotEqual => a != b,
            Self::Less => a < b,
            Self::AtMost => a <= b,
            Self::Greater => a > b,
            Self::AtLeast => a >= b,
        }
    }

    /// The same comparison with its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Equal | Self::NotEqual => self,
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
        }
    }

    /// The comparison that holds exactly when this one does not.
    pub fn negated(self) -> Self {
        match self {
            Self::Equal => Self::NotEqual,
            Self::NotEqual => Self::Equal,
            Self::Less => Self::AtLeast,
            Self::AtMost => Self::Greater,
            Self::Greater => Self::AtMost,
            Self::AtLeast => Self::Less,
        }
    }
}

wire_enum! {
    /// An operation on two numbers. `And` and `Or` choose between operands already evaluated.
    pub enum Binary {
        0 Add, 1 Subtract, 2 Multiply, 3 Divide, 4 Remainder, 5 Power, 6 Min, 7 Max, 8 And, 9 Or,
    }
}

impl Binary {
    #[inline(always)]
    pub(crate) fn raw(self, a: f64, b: f64) -> f64 {
        let result = self.unmended(a, b);
        let is_right = match self {
            Self::Add | Self::Subtract | Self::Multiply | Self::Power => is_exact(result),
            // Whether a quotient comes out even cannot be predicted, but its operands can.
            Self::Divide | Self::Remainder => is_exact(a) & is_exact(b),
            Self::Min | Self::Max | Self::And | Self::Or => true,
        };
        if is_right {
            return result;
        }
        // Or else every caller would save its registers for a call that it may not make.
        std::hint::cold_path();
        self.mended(a, b, result)
    }

    /// Whether its result can have an error to mend.
    pub(crate) fn rounds(self) -> bool {
        !matches!(self, Self::Min | Self::Max | Self::And | Self::Or)
    }

    #[inline(never)]
    fn mended(self, a: f64, b: f64, result: f64) -> f64 {
        let larger = a.abs().max(b.abs());
        match self {
            // The optimiser drops an operation that leaves a number as it is, so this must too.
            Self::Add | Self::Subtract if a == 0.0 || b == 0.0 => result,
            Self::Multiply | Self::Divide if result == a || result == b => result,
            _ if result.is_nan() => result,
            Self::Power => mend(result, result.abs()),
            _ if is_exact(a) && is_exact(b) => result,
            // Just short of the divisor is just short of going evenly.
            Self::Remainder if mend(result - b, larger) == 0.0 => 0.0,
            Self::Remainder => {
                Some(mend(result, larger)).filter(|rest| rest.abs() < b.abs()).unwrap_or(0.0)
            }
            Self::Add | Self::Subtract => mend(result, larger.max(result.abs())),
            Self::Multiply | Self::Divide | Self::Min | Self::Max | Self::And | Self::Or => {
                mend(result, result.abs())
            }
        }
    }

    #[inline(always)]
    pub(crate) fn unmended(self, a: f64, b: f64) -> f64 {
        let pick = |first: bool| if first { a } else { b };
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b + 0.0,
            Self::Divide => a / b + 0.0,
            Self::Remainder => remainder(a, b),
            Self::Power => libm::pow(a, b) + 0.0,
            Self::Min => pick(a < b),
            Self::Max => pick(a > b),
            Self::And => pick(a == 0.0),
            Self::Or => pick(a != 0.0),
        }
    }

    /// The result, or why there is none.
    #[inline(always)]
    pub fn apply(self, a: f64, b: f64) -> Result<f64> {
        let result = self.raw(a, b);
        if in_range(result) { Ok(result) } else { Err(self.fault(a, b, result)) }
    }

    #[cold]
    fn fault(self, a: f64, b: f64, result: f64) -> Error {
        let by_zero = match self {
            Self::Divide | Self::Remainder => b == 0.0,
            Self::Power => a == 0.0,
            _ => false,
        };
        if !by_zero {
            return out_of_range(result);
        }
        Error::new("division-by-zero", "division by zero")
            .with_help("keep the divisor from reaching 0, for example with max(1, …)")
    }
}

/// The remainder with the divisor's sign.
fn remainder(a: f64, b: f64) -> f64 {
    let rest = libm::fmod(a, b);
    if rest != 0.0 && (rest < 0.0) != (b < 0.0) { rest + b } else { rest + 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_operation_gives_negative_zero() {
        let numbers = [0.0, 1.0, -1.0, -0.25, 3.0, -3.0, -1e-200, 1e-200];
        for a in numbers {
            let unary = Unary::ALL.iter().map(|op| op.raw(a));
            let binary = Binary::ALL.iter().flat_map(|op| numbers.map(|b| op.raw(a, b)));
            for result in unary.chain(binary) {
                assert_ne!(result.to_bits(), (-0.0f64).to_bits(), "from {a}");
            }
        }
    }

    #[test]
    fn whole_powers_are_exact() {
        for base in 2..200u64 {
            let powers = (0..).map_while(|n| Some((n, base.checked_pow(n)?)));
            for (n, power) in powers.take_while(|(_, power)| *power < 1 << 53) {
                assert_eq!(Binary::Power.apply(base as f64, f64::from(n)), Ok(power as f64));
            }
        }
    }
}
