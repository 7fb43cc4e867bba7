//! What a number can be, and what arithmetic makes of that.
//!
//! Rounding never reverses the order of two results, so an operation applied to the ends of its
//! operands' bounds gives true ends for its own. Mending a decimal may, but never past a whole number.

use crate::base::decimal::is_exact;
use crate::base::number::{self, Binary, Compare, Unary};

/// The largest valid number.
const MOST: f64 = number::LARGEST;

/// The valid numbers from `low` to `high`, or only the whole ones among them. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub(crate) low: f64,
    pub(crate) high: f64,
    pub(crate) whole: bool,
}

/// What comes of an operation.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    /// The bounds of its result, when it has one.
    pub bounds: Bounds,
    pub can_fail: bool,
}

impl Estimate {
    pub fn sure(bounds: Bounds) -> Self {
        Self { bounds, can_fail: false }
    }

    /// A result between these ends, which is an error where they pass the valid numbers.
    pub fn between(low: f64, high: f64, whole: bool) -> Self {
        let valid = |end: f64| end.clamp(-MOST, MOST) + 0.0;
        let can_fail = !(number::in_range(low) && number::in_range(high));
        Self { bounds: Bounds { low: valid(low), high: valid(high), whole }, can_fail }
    }

    /// The same for a result that may then be mended.
    fn mended(low: f64, high: f64) -> Self {
        Self::between(low.floor(), high.ceil(), false)
    }

    fn unsure(bounds: Bounds) -> Self {
        Self { bounds, can_fail: true }
    }
}

impl Bounds {
    pub(crate) const ANY: Self = Self { low: -MOST, high: MOST, whole: false };

    pub(crate) const fn wholes(low: f64, high: f64) -> Self {
        Self { low, high, whole: true }
    }

    pub(crate) fn only(number: f64) -> Self {
        Self { low: number, high: number, whole: number::is_whole(number) }
    }

    /// Whether the number lies within them.
    pub fn contains(self, number: f64) -> bool {
        (self.low..=self.high).contains(&number) && (!self.whole || number::is_whole(number))
    }

    pub(super) fn constant(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }

    /// The furthest that it can be from 0.
    pub(super) fn magnitude(self) -> f64 {
        self.high.max(-self.low)
    }

    pub(super) fn join(self, other: Self) -> Self {
        let whole = self.whole && other.whole;
        Self { low: self.low.min(other.low), high: self.high.max(other.high), whole }
    }

    /// As [`join`](Self::join), but a side that must grow loses its end, so that a loop settles.
    pub(super) fn widen(self, other: Self) -> Self {
        Self {
            low: if other.low < self.low { -MOST } else { self.low },
            high: if other.high > self.high { MOST } else { self.high },
            whole: self.whole && other.whole,
        }
    }

    /// The counts of dice or turns that it can give.
    pub(super) fn as_count(self) -> Self {
        Self::wholes(self.low.max(0.0).floor(), self.high.max(0.0).floor())
    }

    /// Those of its numbers that lie between these ends, if any do.
    pub(super) fn within(self, low: f64, high: f64) -> Option<Self> {
        let (low, high) = (self.low.max(low), self.high.min(high));
        let (low, high) = if self.whole { (low.ceil(), high.floor()) } else { (low, high) };
        (low <= high).then_some(Self { low: low + 0.0, high: high + 0.0, ..self })
    }

    fn without(self, other: Self) -> Option<Self> {
        match other.constant() {
            Some(end) if end == self.low => self.within(end.next_up(), MOST),
            Some(end) if end == self.high => self.within(-MOST, end.next_down()),
            _ => Some(self),
        }
    }

    /// What `a` and `b` can be if the comparison holds, or `None` if it cannot.
    pub(super) fn assuming(op: Compare, a: Self, b: Self) -> Option<[Self; 2]> {
        // Two numbers with errors may be equal though they differ.
        let is_sharp = |it: Self| it.whole || it.constant().is_some_and(is_exact);
        Some(match op {
            Compare::Equal | Compare::AtMost if !is_sharp(a) && !is_sharp(b) => [a, b],
            Compare::Equal => [a.within(b.low, b.high)?, b.within(a.low, a.high)?],
            Compare::NotEqual => [a.without(b)?, b.without(a)?],
            Compare::Less => {
                [a.within(-MOST, b.high.next_down())?, b.within(a.low.next_up(), MOST)?]
            }
            Compare::AtMost => [a.within(-MOST, b.high)?, b.within(a.low, MOST)?],
            Compare::Greater | Compare::AtLeast => {
                let [b, a] = Self::assuming(op.mirrored(), b, a)?;
                [a, b]
            }
        })
    }

    /// Whether the comparison holds, if the bounds decide that.
    pub(super) fn decide(op: Compare, a: Self, b: Self) -> Option<bool> {
        let can_hold = |op| Self::assuming(op, a, b).is_some();
        (can_hold(op) != can_hold(op.negated())).then(|| can_hold(op))
    }

    pub(super) fn unary(op: Unary, a: Self) -> Estimate {
        if let Some(Ok(result)) = a.constant().map(|a| op.apply(a)) {
            return Estimate::sure(Self::only(result));
        }
        match op {
            Unary::Negate => Estimate::between(-a.high, -a.low, a.whole),
            Unary::Floor | Unary::Ceil | Unary::Round | Unary::Sign => {
                Estimate::between(op.raw(a.low), op.raw(a.high), true)
            }
            Unary::Abs => Estimate::between(a.low.max(-a.high).max(0.0), a.magnitude(), a.whole),
            Unary::Sqrt if a.low >= 0.0 => Estimate::mended(a.low.sqrt(), a.high.sqrt()),
            Unary::Sin | Unary::Cos => Estimate::between(-1.0, 1.0, false),
            Unary::Sqrt | Unary::Exp => Estimate::unsure(Self { low: 0.0, ..Self::ANY }),
            Unary::Log | Unary::Tan => Estimate::unsure(Self::ANY),
            // It never has a value, so any bounds hold. Whole ones keep the other rows fast.
            Unary::NoRow => Estimate::unsure(Self::wholes(0.0, 1.0)),
        }
    }

    pub(super) fn binary(op: Binary, a: Self, b: Self) -> Estimate {
        if let Some(Ok(result)) = a.constant().zip(b.constant()).map(|(a, b)| op.apply(a, b)) {
            return Estimate::sure(Self::only(result));
        }
        let whole = a.whole && b.whole;
        let corners = |whole| {
            let ends = [(a.low, b.low), (a.low, b.high), (a.high, b.low), (a.high, b.high)];
            let [w, x, y, z] = ends.map(|(a, b)| op.unmended(a, b));
            let (low, high) = (w.min(x).min(y).min(z), w.max(x).max(y).max(z));
            match op.rounds() && !(a.whole && b.whole) {
                true => Estimate::mended(low, high),
                false => Estimate::between(low, high, whole),
            }
        };
        let by_zero = b.contains(0.0);
        match op {
            Binary::Add | Binary::Subtract | Binary::Multiply | Binary::Min | Binary::Max => {
                corners(whole)
            }
            Binary::Divide if !by_zero => corners(false),
            Binary::Divide if b.whole => {
                Estimate::unsure(Estimate::mended(-a.magnitude(), a.magnitude()).bounds)
            }
            Binary::Divide | Binary::Power => Estimate::unsure(Self::ANY),
            // A fractional remainder can round up to its divisor.
            Binary::Remainder => {
                let gap = f64::from(whole);
                let (low, high) = ((b.low + gap).min(0.0), (b.high - gap).max(0.0));
                Estimate { can_fail: by_zero, ..Estimate::between(low, high, whole) }
            }
            Binary::And => Estimate::sure(b.join(Self::only(0.0))),
            Binary::Or => Estimate::sure(a.join(b)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const NUMBERS: [f64; 11] = [-MOST, -1e9, -3.0, -1.0, -0.1, 0.0, 0.5, 1.0, 2.0, 1e9, MOST];

    /// Every bounds with its ends among the numbers, beside each of the numbers that it holds.
    fn members() -> Vec<(Bounds, f64)> {
        let mut members = Vec::new();
        for (first, &low) in NUMBERS.iter().enumerate() {
            for &high in &NUMBERS[first..] {
                let joined = Bounds::only(low).join(Bounds::only(high));
                for bounds in [joined, Bounds { whole: false, ..joined }] {
                    members.extend(
                        NUMBERS.iter().filter(|&&x| bounds.contains(x)).map(|&x| (bounds, x)),
                    );
                }
            }
        }
        members
    }

    fn allows(estimate: Estimate, result: Result<f64, crate::Error>) -> bool {
        result.map_or(estimate.can_fail, |result| estimate.bounds.contains(result))
    }

    #[test]
    fn every_result_lies_within_its_bounds() {
        let members = members();
        for &(a, x) in &members {
            for &op in Unary::ALL {
                assert!(allows(Bounds::unary(op, a), op.apply(x)), "{op:?} {x} in {a:?}");
            }
            for &(b, y) in members.iter().step_by(3) {
                for &op in Binary::ALL {
                    let estimate = Bounds::binary(op, a, b);
                    assert!(allows(estimate, op.apply(x, y)), "{op:?} {x} {y} in {a:?} {b:?}");
                }
                for &op in Compare::ALL.iter().filter(|op| op.holds(x, y)) {
                    let [a, b] = Bounds::assuming(op, a, b).unwrap();
                    assert!(a.contains(x) && b.contains(y), "{op:?} {x} {y}");
                }
            }
        }
    }

    #[test]
    fn a_comparison_narrows_whole_numbers_to_whole_ends() {
        let d20 = Bounds::wholes(1.0, 20.0);
        let narrowed = |op, number| Bounds::assuming(op, d20, Bounds::only(number)).map(|[a, _]| a);
        assert_eq!(narrowed(Compare::Greater, 10.5), Some(Bounds::wholes(11.0, 20.0)));
        assert_eq!(narrowed(Compare::NotEqual, 20.0), Some(Bounds::wholes(1.0, 19.0)));
        assert_eq!(narrowed(Compare::Equal, 1.5), None);
        assert_eq!(Bounds::decide(Compare::AtLeast, d20, Bounds::only(1.0)), Some(true));
    }
}
