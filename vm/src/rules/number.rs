//! The numbers of rules: exact fractions while a template is calculated, thousandths once it is done.
//!
//! Doubles would round `1.0005` down and make `0.3 % 0.1` a tenth, which a designer who works the sum
//! out on paper would call wrong.

use std::cmp::Ordering;
use std::fmt;

use crate::Result;
use crate::base::number::TOO_LARGE;
use crate::base::wire::wire_enum;

/// The factor that [`Number::scaled`] reads as ×1.
const UNIT_SCALE: i128 = 10_000;
/// Decimals past these are too small to change a thousandth.
const MOST_DECIMALS: usize = 18;

/// A fraction in lowest terms, with a positive denominator and a magnitude below 2^53.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    top: i64,
    bottom: i64,
}

wire_enum! {
    /// What a template can do with two numbers.
    pub enum Arithmetic {
        0 Add, 1 Subtract, 2 Multiply, 3 Divide, 4 Remainder,
    }
}

impl Number {
    pub const ZERO: Self = Self { top: 0, bottom: 1 };
    pub const ONE: Self = Self { top: 1, bottom: 1 };

    /// The quotient, or 0 if the divisor is.
    pub(super) fn ratio(top: i128, bottom: i128) -> Result<Self> {
        if bottom == 0 {
            return Ok(Self::ZERO);
        }
        let whole = if bottom == 1 { top } else { top / bottom };
        crate::base::number::checked(whole.clamp(-1 << 60, 1 << 60) as i64 as f64)?;
        if bottom == 1 {
            return Ok(Self { top: top as i64, bottom: 1 });
        }
        let common = gcd(top.abs(), bottom.abs()) * bottom.signum();
        let (top, bottom) = (top / common, bottom / common);
        if let (Ok(top), Ok(bottom)) = (i64::try_from(top), i64::try_from(bottom)) {
            return Ok(Self { top, bottom });
        }
        // A long chain of divisions has outgrown 64 bits. The finest fraction that fits is always
        // closer than a thousandth, and for everyday sizes closer by a dozen more digits.
        let finest = i128::from(i64::MAX) / (whole.abs() + 1);
        let rest = ((top % bottom) as f64 / bottom as f64 * finest as f64).round() as i128;
        Self::ratio(whole * finest + rest.clamp(-finest, finest), finest)
    }

    /// Reads digits with an optional sign and point. The inner error is for a numeral too large.
    pub fn parse(text: &str) -> Option<Result<Self>> {
        let text = text.trim();
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (whole, decimals) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let is_numeral = whole.bytes().chain(decimals.bytes()).all(|byte| byte.is_ascii_digit());
        if !is_numeral || whole.is_empty() && decimals.is_empty() {
            return None;
        }
        let decimals = &decimals[..decimals.len().min(MOST_DECIMALS)];
        let digits = whole.bytes().chain(decimals.bytes());
        let top = digits
            .fold(0i128, |top, digit| top.saturating_mul(10).saturating_add((digit - b'0').into()));
        let top = if text.starts_with('-') { -top } else { top };
        Some(Self::ratio(top, 10i128.pow(decimals.len() as u32)))
    }

    /// A double as people would write it, to three decimals.
    pub fn from_f64(number: f64) -> Result<Self> {
        let number = crate::base::number::checked(number)?;
        if crate::base::number::is_whole(number) {
            return Ok(Self { top: number as i64, bottom: 1 });
        }
        Self::parse(&number.to_string()).unwrap_or(Ok(Self::ZERO))?.rounded()
    }

    pub(super) fn to_f64(self) -> f64 {
        self.top as f64 / self.bottom as f64
    }

    /// The number, if it has no fraction.
    pub fn whole(self) -> Option<i64> {
        (self.bottom == 1).then_some(self.top)
    }

    /// The number without its fraction.
    pub(super) fn truncated(self) -> i64 {
        self.top / self.bottom
    }

    pub(super) fn without_fraction(self) -> Self {
        Self { top: self.truncated(), bottom: 1 }
    }

    /// Rounded half away from zero.
    fn thousandths(self) -> i128 {
        let (top, bottom) = self.wide();
        (2000 * top.abs() + bottom) / (2 * bottom) * top.signum()
    }

    /// The number to three decimals, which is how every value is kept.
    pub fn rounded(self) -> Result<Self> {
        if 1000 % self.bottom == 0 { Ok(self) } else { Self::ratio(self.thousandths(), 1000) }
    }

    fn wide(self) -> (i128, i128) {
        (self.top.into(), self.bottom.into())
    }

    /// The exact result. Dividing by zero gives 0, and a remainder has the sign of `self`.
    pub fn apply(self, arithmetic: Arithmetic, other: Self) -> Result<Self> {
        let ((a, b), (c, d)) = (self.wide(), other.wide());
        match arithmetic {
            Arithmetic::Add => Self::ratio(a * d + c * b, b * d),
            Arithmetic::Subtract => Self::ratio(a * d - c * b, b * d),
            Arithmetic::Multiply => Self::ratio(a * c, b * d),
            Arithmetic::Divide => Self::ratio(a * d, b * c),
            Arithmetic::Remainder => Self::ratio((a * d).checked_rem(c * b).unwrap_or(0), b * d),
        }
    }

    /// Fixed-point multiplication, rounded toward negative infinity.
    pub(super) fn scaled(self, factor: Self) -> Result<Self> {
        let ((a, b), (c, d)) = (self.wide(), factor.wide());
        Self::ratio((a * c).div_euclid(b * d).div_euclid(UNIT_SCALE), 1)
    }
}

// Thousandths of the largest number must fit, or rounding could not be exact.
const _: () = assert!(TOO_LARGE * 1000.0 < i64::MAX as f64);

fn gcd(mut a: i128, mut b: i128) -> i128 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}

impl From<i32> for Number {
    fn from(whole: i32) -> Self {
        Self { top: whole.into(), bottom: 1 }
    }
}

impl From<u32> for Number {
    fn from(whole: u32) -> Self {
        Self { top: whole.into(), bottom: 1 }
    }
}

impl Default for Number {
    fn default() -> Self {
        Self::ZERO
    }
}

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        let ((a, b), (c, d)) = (self.wide(), other.wide());
        (a * d).cmp(&(c * b))
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Up to three decimals, without trailing zeros.
impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(whole) = self.whole() {
            return write!(f, "{whole}");
        }
        let thousandths = self.thousandths();
        let (sign, size) = (if thousandths < 0 { "-" } else { "" }, thousandths.abs());
        let text = format!("{sign}{}.{:03}", size / 1000, size % 1000);
        f.write_str(text.trim_end_matches('0').trim_end_matches('.'))
    }
}
