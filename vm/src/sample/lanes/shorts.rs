//! Sixteen-bit numbers for every lane, in which kernels work.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, mask16x32, u16x32};

use super::column::Mask;
use crate::base::number::Compare;
use crate::ir::operand::{BandPoint, Operand};
use crate::sample::BLOCK;

/// Numbers are capped at this either way, so that the difference of two fits in sixteen bits.
pub(super) const FAR: i16 = (1 << 14) - 1;
/// The most dice at one end that a keep or drop may name.
pub(super) const MOST_RANKED: i16 = 32;

/// Lanes go through the vector unit in teams of 32.
pub(super) const TEAMS: usize = BLOCK / 32;

/// A small number for every lane. As a flag, it is all ones or 0.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Shorts(pub [[i16; 32]; TEAMS]);

impl Shorts {
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, team: usize) -> i16x32<S> {
        i16x32::load_array_ref(simd, &self.0[team])
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, team: usize, shorts: i16x32<S>) {
        shorts.store_array(&mut self.0[team]);
    }
}

/// A kernel's operands in every lane.
#[derive(Default)]
pub(super) struct LaneNumbers(pub Vec<Shorts>);

impl LaneNumbers {
    #[inline(always)]
    pub fn get<S: Simd>(&self, simd: S, operand: Operand, team: usize) -> i16x32<S> {
        match operand.as_constant() {
            Some(number) => i16x32::splat(simd, number.clamp((-FAR).into(), FAR.into()) as i16),
            None => self.0[usize::from(operand.reg) - 1].get(simd, team),
        }
    }
}

/// A compare point in each lane, as the band from `low` to `low + width`, wrapping round.
#[derive(Default)]
pub(super) struct Bands {
    low: Shorts,
    width: u16,
}

impl Bands {
    #[inline(always)]
    pub fn set<S: Simd>(&mut self, simd: S, point: BandPoint, numbers: &LaneNumbers) {
        const HALF: u16 = i16::MAX as u16;
        let (compare, number) = point.parts().unzip();
        let offset;
        (offset, self.width) = match compare {
            None => (i16::MIN, 0),
            Some(Compare::Equal) => (0, 0),
            Some(Compare::NotEqual) => (1, u16::MAX - 1),
            Some(Compare::Less) => (i16::MIN, HALF),
            Some(Compare::AtMost) => (-i16::MAX, HALF),
            Some(Compare::Greater) => (1, HALF - 1),
            Some(Compare::AtLeast) => (0, HALF),
        };
        for team in 0..TEAMS {
            self.low.set(team, numbers.get(simd, number.unwrap_or_default(), team) + offset);
        }
    }

    /// A flag for each lane whose value matches.
    #[inline(always)]
    pub fn holds<S: Simd>(&self, team: usize, values: i16x32<S>) -> i16x32<S> {
        let above = (values - self.low.get(values.simd, team)).bitcast::<u16x32<S>>();
        above.simd_le(self.width).to_vector()
    }
}

/// A flag for each of a team's lanes that is in the mask.
#[inline(always)]
pub(super) fn flags<S: Simd>(simd: S, lanes: Mask, team: usize) -> i16x32<S> {
    mask16x32::from_bitmask(simd, u32::from_le_bytes(lanes.0.as_chunks().0[team]).into())
        .to_vector()
}
