//! The arithmetic of probabilities, in floating point or exactly.
//!
//! A probability is a weight over its table's total. Exact weights are whole numbers that share that
//! total, so nothing is reduced until the end. Floating weights always have a total of 1.
//!
//! In both, a weight is zero only if its outcome is impossible.

use crate::cost::odds as price;

pub(crate) trait Weight: Clone + PartialEq {
    const EXACT: bool;
    /// What one is taken to hold, apart from its [`words`](Self::words).
    const BYTES: u64 = if Self::EXACT { 24 } else { 8 };

    fn whole(n: u64) -> Self;
    /// A probability that only floating point can hold, from an endless chain.
    fn approximately(probability: f64) -> Self;
    fn is_zero(&self) -> bool;
    fn add(&mut self, other: &Self);
    /// Takes away a part, leaving something.
    fn remove(&mut self, part: &Self);
    fn times(&self, other: &Self) -> Self;
    fn over(&self, total: &Self) -> f64;
    /// The 64-bit words that it takes, beyond its own size.
    fn words(&self) -> u64;

    /// Makes weights probabilities of this total. Returns the total that they then have.
    fn normalize(weights: &mut [Self], total: Self) -> Self;
    /// What two totals must be multiplied by to become equal.
    fn common(a: &Self, b: &Self) -> (Self, Self);

    /// For each count from 0 to `dice`: the weight of so many showing a face of weight `here`, while
    /// the rest will show faces that weigh `later` together.
    fn split(dice: usize, here: &Self, later: &Self) -> Vec<Self>;
    /// What completes a [`split`](Self::split) if nothing more is asked about the remaining dice.
    fn rest(dice: usize, later: &Self) -> Self;

    /// The ways for fair dice to make each of their lowest `length` sums, if there is a shortcut.
    fn fair_sums(_dice: usize, _sides: usize, _length: usize) -> Option<Vec<Self>> {
        None
    }

    fn zero() -> Self {
        Self::whole(0)
    }

    fn one() -> Self {
        Self::whole(1)
    }

    /// The steps that one product of weights as large as these totals costs.
    fn product_cost(a: &Self, b: &Self) -> u64 {
        let (a, b) = (a.words(), b.words());
        if Self::EXACT { price::of_product(a, b) } else { 1 }
    }
}

/// A weight out of a total.
#[derive(Clone)]
pub(super) struct Chance<W> {
    pub weight: W,
    pub total: W,
}

impl<W: Weight> Chance<W> {
    pub fn certain() -> Self {
        Self { weight: W::one(), total: W::one() }
    }
}

/// What a product becomes instead of underflowing, so that the support is never lost.
const TINY: f64 = 1e-305;

/// Probabilities below this are made of [`TINY`] parts, and are reported as 0.
pub(super) const UNDERFLOW: f64 = 1e-280;

impl Weight for f64 {
    const EXACT: bool = false;

    fn whole(n: u64) -> Self {
        n as f64
    }

    fn approximately(probability: f64) -> Self {
        probability.max(TINY)
    }

    #[inline(always)]
    fn is_zero(&self) -> bool {
        *self == 0.0
    }

    #[inline(always)]
    fn add(&mut self, other: &Self) {
        *self += other;
    }

    #[inline(always)]
    fn remove(&mut self, part: &Self) {
        let left = *self - part;
        *self = if left > TINY { left } else { TINY };
    }

    #[inline(always)]
    fn times(&self, other: &Self) -> Self {
        let product = self * other;
        let least = if *self == 0.0 || *other == 0.0 { 0.0 } else { TINY };
        if product > least { product } else { least }
    }

    fn over(&self, total: &Self) -> f64 {
        self / total
    }

    fn words(&self) -> u64 {
        0
    }

    fn normalize(weights: &mut [Self], total: Self) -> Self {
        for weight in weights.iter_mut().filter(|weight| **weight != 0.0) {
            *weight = (*weight / total).max(TINY);
        }
        1.0
    }

    fn common(_: &Self, _: &Self) -> (Self, Self) {
        (1.0, 1.0)
    }

    /// The binomial distribution. Working outward from its peak avoids the huge coefficients and
    /// tiny powers that would each leave the range of a double.
    fn split(dice: usize, here: &Self, later: &Self) -> Vec<Self> {
        let peak = (((dice + 1) as f64 * (here / (here + later))) as usize).min(dice);
        let mut weights = vec![1.0; dice + 1];
        for count in peak..dice {
            let ratio = (dice - count) as f64 / (count + 1) as f64 * (here / later);
            weights[count + 1] = weights[count].times(&ratio);
        }
        for count in (0..peak).rev() {
            let ratio = (count + 1) as f64 / (dice - count) as f64 * (later / here);
            weights[count] = weights[count + 1].times(&ratio);
        }
        let total = weights.iter().sum();
        Self::normalize(&mut weights, total);
        weights
    }

    fn rest(_: usize, _: &Self) -> Self {
        1.0
    }
}

#[cfg(feature = "exact")]
mod exact {
    use dashu_base::{BitTest, Gcd};
    use dashu_int::UBig;

    use super::Weight;

    impl Weight for UBig {
        const EXACT: bool = true;

        fn whole(n: u64) -> Self {
            n.into()
        }

        fn approximately(_: f64) -> Self {
            unreachable!("exact odds refuse endless chains before following them")
        }

        fn is_zero(&self) -> bool {
            UBig::is_zero(self)
        }

        fn add(&mut self, other: &Self) {
            *self += other;
        }

        fn remove(&mut self, part: &Self) {
            *self -= part;
        }

        fn times(&self, other: &Self) -> Self {
            self * other
        }

        fn over(&self, total: &Self) -> f64 {
            if let (Ok(weight), Ok(total)) = (u64::try_from(self), u64::try_from(total)) {
                return weight as f64 / total as f64;
            }
            // Each is cut to its top bits, since either alone may be beyond any double.
            let [(a, a_shift), (b, b_shift)] = [self, total].map(|whole| {
                let (shift, words) = (whole.bit_len().saturating_sub(64), whole.as_words());
                let top = match u64::try_from(whole) {
                    Ok(small) => small,
                    Err(_) if size_of_val(&words[0]) < 8 => {
                        u64::try_from(whole >> shift).unwrap_or(0)
                    }
                    Err(_) => {
                        let word =
                            |index: usize| words.get(index).map_or(0, |&word| u128::from(word));
                        ((word(shift / 64 + 1) << 64 | word(shift / 64)) >> (shift % 64)) as u64
                    }
                };
                (top as f64, shift as i64)
            });
            libm::scalbn(a / b, (a_shift - b_shift).clamp(-4000, 4000) as i32)
        }

        fn words(&self) -> u64 {
            (self.bit_len() as u64).saturating_sub(65) / 64
        }

        fn normalize(_: &mut [Self], total: Self) -> Self {
            total
        }

        fn common(a: &Self, b: &Self) -> (Self, Self) {
            let shared = a.gcd(b);
            (b / &shared, a / &shared)
        }

        fn split(dice: usize, here: &Self, _: &Self) -> Vec<Self> {
            let mut weights = vec![UBig::ONE];
            for count in 0..dice {
                weights.push(&weights[count] * here * (dice - count) / (count + 1));
            }
            weights
        }

        fn rest(dice: usize, later: &Self) -> Self {
            later.pow(dice)
        }

        /// The sums are the coefficients of P = ((1 - x^s) / (1 - x))^n. Differentiating gives
        /// P'(1 - x)(1 - x^s) = nP(1 - s x^(s-1) + (s - 1) x^s), and so each coefficient from three
        /// earlier ones. In floating point its subtraction would cancel, but here it is exact.
        fn fair_sums(n: usize, s: usize, length: usize) -> Option<Vec<Self>> {
            let mut sums = vec![UBig::ONE];
            for k in 1..length {
                let mut next = &sums[k - 1] * (k - 1 + n);
                if k > s {
                    next += &sums[k - s - 1] * (n * (s - 1) + s + 1 - k);
                }
                if k >= s {
                    next -= &sums[k - s] * (n * s + s - k);
                }
                sums.push(next / k);
            }
            Some(sums)
        }
    }
}
