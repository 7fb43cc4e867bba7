//! A number for every lane, and arithmetic on all of them at once.
//!
//! Everything here must inline into a dispatch, which is what compiles it for the CPU at hand.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask64x8};

use crate::base::number::Compare;
use crate::sample::BLOCK;

#[derive(Clone, Copy)]
#[repr(align(64))]
pub(in crate::sample) struct Column(pub [f64; BLOCK]);

impl Column {
    #[inline(always)]
    pub fn vector<S: Simd>(&self, simd: S, index: usize) -> f64x8<S> {
        f64x8::load_array_ref(simd, &self.0.as_chunks().0[index])
    }
}

/// A bit for each lane that takes part.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(align(32))]
pub(in crate::sample) struct Mask(pub [u8; BLOCK / 8]);

impl Mask {
    const ALL: Self = Self([u8::MAX; _]);

    pub fn of(lanes: Range<usize>) -> Self {
        if lanes == (0..BLOCK) {
            Self::ALL
        } else {
            Self::below(lanes.end).without(Self::below(lanes.start))
        }
    }

    #[inline(always)]
    pub fn below(lane: usize) -> Self {
        let mut mask = Self::default();
        for (word, first) in mask.0.as_chunks_mut::<8>().0.iter_mut().zip((0..).step_by(64)) {
            *word = (!u64::MAX.unbounded_shl(lane.saturating_sub(first) as u32)).to_le_bytes();
        }
        mask
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self != Self::default()
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|byte| self.0[byte] & other.0[byte]))
    }

    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|byte| self.0[byte] | other.0[byte]))
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|byte| self.0[byte] & !other.0[byte]))
    }

    #[inline(always)]
    pub fn has(self, lane: usize) -> bool {
        self.0[lane / 8] >> (lane % 8) & 1 == 1
    }

    pub fn matching(test: impl Fn(usize) -> bool) -> Self {
        Self(std::array::from_fn(|byte| {
            (0..8).map(|bit| u8::from(test(8 * byte + bit)) << bit).sum()
        }))
    }

    pub fn lanes(self) -> impl Iterator<Item = usize> {
        (0..BLOCK).filter(move |&lane| self.has(lane))
    }
}

/// Expands `$body` once for each listed variant, so that each gets a loop without a branch in it.
macro_rules! unswitch {
    ($op:ident: $type:ident { $($variant:ident)* } $(else $other:pat)? => $body:expr) => {
        match $op {
            $($type::$variant => {
                let $op = $type::$variant;
                $body
            })*
            $($other => $body,)?
        }
    };
}
pub(super) use unswitch;

/// Sets each lane to a function of its numbers.
#[inline(always)]
pub(super) fn map(out: &mut Column, [a, b]: [&Column; 2], f: impl Fn(f64, f64) -> f64) {
    for ((out, &a), &b) in out.0.iter_mut().zip(&a.0).zip(&b.0) {
        *out = f(a, b);
    }
}

/// Sets each lane to its number as a count of dice or turns, or to NaN if that is negative.
#[inline(always)]
pub(super) fn counts(out: &mut Column, numbers: &Column) {
    map(
        out,
        [numbers; 2],
        #[inline(always)]
        |number, _| if number < 0.0 { f64::NAN } else { number.floor() },
    );
}

/// The lanes in which a test of two vectors holds.
#[inline(always)]
fn test<S: Simd>(
    simd: S,
    [a, b]: [&Column; 2],
    holds: impl Fn(f64x8<S>, f64x8<S>) -> mask64x8<S>,
) -> Mask {
    let mut mask = Mask::default();
    for (index, byte) in mask.0.iter_mut().enumerate() {
        *byte = holds(a.vector(simd, index), b.vector(simd, index)).to_bitmask() as u8;
    }
    mask
}

/// The lanes in which a comparison holds.
#[inline(always)]
pub(super) fn compare<S: Simd>(simd: S, op: Compare, [a, b]: [&Column; 2]) -> Mask {
    macro_rules! by {
        ($($op:ident $method:ident),*) => {
            match op { $(Compare::$op => test(simd, [a, b], #[inline(always)] |a, b| a.$method(b)),)* }
        };
    }
    by!(Equal simd_eq, NotEqual simd_ne, Less simd_lt, AtMost simd_le, Greater simd_gt, AtLeast simd_ge)
}

/// The lanes whose numbers are at most this far from 0. NaN is not.
#[inline(always)]
pub(super) fn within<S: Simd>(simd: S, column: &Column, most: f64) -> Mask {
    // They nearly always all are, and that is quicker to find out than which.
    let mut all = mask64x8::splat(simd, true);
    for index in 0..BLOCK / 8 {
        all &= column.vector(simd, index).abs().simd_le(most);
    }
    if all.all_true() {
        return Mask::ALL;
    }
    test(
        simd,
        [column; 2],
        #[inline(always)]
        |a, _| a.abs().simd_le(most),
    )
}

/// Whether every lane is a multiple of one over `parts`.
#[inline(always)]
pub(super) fn are_multiples<S: Simd>(simd: S, column: &Column, parts: f64) -> bool {
    let mut all = mask64x8::splat(simd, true);
    for index in 0..BLOCK / 8 {
        let scaled = column.vector(simd, index) * parts;
        all &= scaled.floor().simd_eq(scaled);
    }
    all.all_true()
}

/// The lanes whose numbers have no fraction.
#[inline(always)]
pub(super) fn wholes<S: Simd>(simd: S, source: &Column) -> Mask {
    test(
        simd,
        [source; 2],
        #[inline(always)]
        |a, _| a.floor().simd_eq(a),
    )
}

/// Takes `chosen` in the lanes of the mask, and `other` in the rest.
#[inline(always)]
pub(super) fn blend<S: Simd>(simd: S, out: &mut Column, mask: Mask, [chosen, other]: [&Column; 2]) {
    for (index, (out, bits)) in out.0.as_chunks_mut().0.iter_mut().zip(mask.0).enumerate() {
        let lanes = mask64x8::from_bitmask(simd, bits.into());
        lanes.select(chosen.vector(simd, index), other.vector(simd, index)).store_array(out);
    }
}
