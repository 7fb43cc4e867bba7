//! Making doubles give what decimal arithmetic gives.
//!
//! A double cannot hold 1.15, so `100 * 1.15` comes out a little under 115. But such an error is far
//! smaller than the gap between two short decimals, so the true result can be told from it. Every
//! operation *mends* its result in that way. A short decimal is therefore always held as the double
//! nearest to it, and `floor`, counts, equal rows of odds and printing need no care of their own.

/// Adding this to a number under 2^51 either way rounds it, and leaves it in the low bits of the sum.
/// That is faster than a cast, which must saturate, and vectors before AVX-512 have no other way.
pub(crate) const ROUNDER: f64 = (3u64 << 51) as f64;

/// The digits of a decimal that are sure to be exact. They count from the first digit of the result,
/// or of the larger term of a sum.
const DIGITS: i32 = 12;
/// The error that one operation on such decimals can leave, with room for a power's.
const SLIGHT: f64 = 1.0 / (1u64 << 49) as f64;
/// Thirds and the like cannot be mended, so their errors add up. A result this close to a decimal of
/// [`FEW_DIGITS`] is taken for it, but no other decimal of [`DIGITS`] is so close.
const NEAR: f64 = 1.0 / (1u64 << 42) as f64;
const FEW_DIGITS: i32 = 8;
/// From here on, a double has too few bits after its point to tell an error from a fraction.
const TOO_COARSE: f64 = (1u64 << 46) as f64;

/// Multiples of one over this are held exactly, and have few enough digits to be short decimals.
pub(crate) const EXACT_PARTS: f64 = 256.0;

/// The powers of ten that a double holds exactly.
const TENS: [f64; 23] = {
    let (mut tens, mut power) = ([1.0; 23], 1);
    while power < tens.len() {
        tens[power] = 10.0 * tens[power - 1];
        power += 1;
    }
    tens
};

/// Whether a number is whole, or in halves, quarters and so on. Arithmetic on two of those is rounded
/// only once, so it needs no mending, and neither does a result that is one.
#[inline(always)]
pub(crate) fn is_exact(x: f64) -> bool {
    // From here on a double holds nothing finer, so adding this rounds to such a multiple.
    const ALL_EXACT: f64 = (1u64 << 52) as f64 / EXACT_PARTS;
    let x = if x.abs() < ALL_EXACT { x.abs() } else { ALL_EXACT };
    x + ALL_EXACT - ALL_EXACT == x
}

/// An exact fraction as `times / 2^shift`, if both are small.
pub(crate) fn as_fraction(number: f64) -> Option<(i32, u8)> {
    let scaled = |shift: u8| (number * f64::from(1 << shift), shift);
    let mut shifts = (1..=(EXACT_PARTS as u32).ilog2() as u8).map(scaled);
    let (times, shift) = shifts.find(|(times, _)| times.fract() == 0.0)?;
    (times.abs() < f64::from(1 << 16)).then_some((times as i32, shift))
}

/// The short decimal that a result stands for, or else the result. Its error is in proportion to
/// `scale`. It never moves past a whole number.
pub(crate) fn mend(result: f64, scale: f64) -> f64 {
    if !(f64::MIN_POSITIVE..TOO_COARSE).contains(&scale) {
        return result;
    }
    // This may count one digit too few before the point, which only makes the decimals finer.
    let exponent = (scale.to_bits() >> 52) as i32 - 1023;
    let before_point = ((exponent * 78_913) >> 18) + 1;
    let nearest = |places: i32, error: f64| {
        let ten = TENS[places.clamp(0, TENS.len() as i32 - 1) as usize];
        let rounded = result * ten + ROUNDER - ROUNDER;
        ((result * ten - rounded).abs() <= error * scale * ten).then(|| rounded / ten + 0.0)
    };
    let short = (before_point <= FEW_DIGITS).then(|| nearest(FEW_DIGITS - before_point, NEAR));
    short.flatten().or_else(|| nearest(DIGITS - before_point, SLIGHT)).unwrap_or(result)
}

/// Whether two numbers differ only by their errors, as `4 / 3 + 1 / 3` and `5 / 3` do. An exact
/// number has none, and whatever should equal it has been mended to it.
#[inline(always)]
pub(crate) fn is_blurred(a: f64, b: f64) -> bool {
    (a - b).abs() <= NEAR * a.abs().max(b.abs()) && !is_exact(a) && !is_exact(b)
}
