//! Xoshiro256++ generators side by side, one in each lane of a vector.
//!
//! Vectors always have eight lanes, whatever the CPU's own width, so every CPU draws the same words.

use fearless_simd::prelude::*;
use fearless_simd::{u16x32, u64x8};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::Seeded;

pub(super) const WIDTH: usize = 8;

/// Names a stream of random numbers by the path that leads to it, so that any can be made alone.
#[derive(Clone, Copy)]
pub(super) struct StreamKey(u64);

impl StreamKey {
    #[inline(always)]
    pub fn new(seed: u64) -> Self {
        Self(Self(seed).word())
    }

    /// The key of one of its branches.
    #[inline(always)]
    pub fn then(self, branch: u64) -> Self {
        Self::new(self.0 ^ Self(branch).word())
    }

    #[inline(always)]
    pub fn word(self) -> u64 {
        self.seeder().0.next_u64()
    }

    #[inline(always)]
    pub fn seeder(self) -> Seeder {
        Seeder(SplitMix64::seed_from_u64(self.0))
    }
}

/// The source of generators' states.
pub(super) struct Seeder(SplitMix64);

impl Seeder {
    /// More words than any engine takes for a chunk.
    const SHARE: u64 = 1 << 12;
    /// What SplitMix64 adds to its state for each word.
    const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

    /// Chunks take consecutive shares of one sequence, so any can be seeded without the others.
    pub fn new(seed: u64, chunk: u64) -> Self {
        let start = SplitMix64::seed_from_u64(seed).next_u64();
        let offset = chunk.wrapping_mul(Self::SHARE).wrapping_mul(Self::GAMMA);
        Self(SplitMix64::seed_from_u64(start.wrapping_add(offset)))
    }

    #[inline]
    pub fn scalar(&mut self) -> Seeded {
        Seeded::from_words(std::array::from_fn(|_| self.0.next_u64()))
    }

    #[inline(always)]
    pub fn streams(&mut self) -> Streams {
        let mut streams = Streams::default();
        streams.0.as_flattened_mut().iter_mut().for_each(|word| *word = self.0.next_u64());
        streams
    }
}

/// Eight generators at rest: each word of the state, for each lane.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Streams([[u64; WIDTH]; 4]);

/// Eight generators in registers.
#[derive(Clone, Copy)]
pub(super) struct Running<S: Simd>([u64x8<S>; 4]);

impl Streams {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Running<S> {
        let [a, b, c, d] = &self.0;
        Running([
            u64x8::load_array_ref(simd, a),
            u64x8::load_array_ref(simd, b),
            u64x8::load_array_ref(simd, c),
            u64x8::load_array_ref(simd, d),
        ])
    }

    #[inline(always)]
    pub fn store<S: Simd>(&mut self, running: Running<S>) {
        for (word, vector) in self.0.iter_mut().zip(running.0) {
            vector.store_array(word);
        }
    }

    /// Fills a slice, a multiple of 32 long, with sixteen random bits at a time.
    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, bits: &mut [u16]) {
        let mut running = self.load(simd);
        for bits in bits.as_chunks_mut::<32>().0 {
            running.next().bitcast::<u16x32<S>>().store_array(bits);
        }
        self.store(running);
    }
}

impl<S: Simd> Running<S> {
    #[inline(always)]
    pub fn next(&mut self) -> u64x8<S> {
        let [a, b, c, d] = self.0;
        let (sum, mixed_c, mixed_d) = (a + d, c ^ a, d ^ b);
        self.0 = [a ^ mixed_d, b ^ mixed_c, mixed_c ^ (b << 17), (mixed_d << 45) | (mixed_d >> 19)];
        ((sum << 23) | (sum >> 41)) + a
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;

    #[test]
    fn each_lane_is_the_scalar_generator_on_every_cpu_path() {
        for level in crate::sample::cpu_paths() {
            let mut vector = Seeder::new(1, 2).streams();
            let mut scalar: [Seeded; WIDTH] =
                std::array::from_fn(|lane| Seeded::from_words(vector.0.map(|word| word[lane])));
            for _ in 0..20 {
                let words = dispatch!(level, simd => {
                    let mut running = vector.load(simd);
                    let words = running.next().to_array();
                    vector.store(running);
                    words
                });
                assert_eq!(words, std::array::from_fn(|lane| scalar[lane].word()));
            }
        }
    }
}
