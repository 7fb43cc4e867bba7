//! Plain sums of dice with too many sides for sixteen bits, in rounds as [`vector`](super::vector)
//! rolls them but with 32.

use fearless_simd::Simd;

use super::column::{self, Column, Mask};
use crate::base::number::ROUNDER;
use crate::sample::BLOCK;
use crate::sample::streams::StreamKey;

/// A lane with more dice than this would keep the whole block waiting.
const MOST_DICE: f64 = 16384.0;

/// Rolls in those of the lanes whose counts are fit for it, and returns them.
#[inline(always)]
pub(super) fn sum<S: Simd>(
    simd: S,
    counts: &Column,
    sides: u32,
    lanes: Mask,
    key: StreamKey,
    out: &mut Column,
) -> Mask {
    column::counts(out, counts);
    let fits = lanes.and(column::within(simd, out, MOST_DICE));
    let mut owed = [0u32; BLOCK];
    for (lane, (owed, count)) in owed.iter_mut().zip(&out.0).enumerate() {
        *owed = if fits.has(lane) { (count + ROUNDER).to_bits() as u32 } else { 0 };
    }
    let (surplus, mut totals) = (sides.wrapping_neg() % sides, [0u64; BLOCK]);
    let (mut streams, mut bits) = (key.seeder().streams(), [[0u16; 2]; BLOCK]);
    while owed.iter().fold(0, |any, owed| any | owed) != 0 {
        streams.fill(simd, bits.as_flattened_mut());
        for ((total, owed), [low, high]) in totals.iter_mut().zip(&mut owed).zip(bits) {
            let scaled = (u64::from(low) | u64::from(high) << 16) * u64::from(sides);
            let counts = (scaled as u32 >= surplus) & (*owed > 0);
            *total += if counts { (scaled >> 32) + 1 } else { 0 };
            *owed -= u32::from(counts);
        }
    }
    for (out, total) in out.0.iter_mut().zip(totals) {
        *out = f64::from_bits(ROUNDER.to_bits() + total) - ROUNDER;
    }
    fits
}
