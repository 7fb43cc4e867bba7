//! Xoshiro256++ generators side by side, one in each lane of a vector.
//!
//! Vectors always have eight lanes, whatever the CPU's own width, so every CPU draws the same words.

use fearless_simd::prelude::*;
use fearless_simd::{mask64x8, u64x8};
use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::Seeded;

pub(super) const WIDTH: usize = 8;

/// The source of every generator's state for one chunk of samples.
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

    pub fn scalar(&mut self) -> Seeded {
        Seeded::from_words(std::array::from_fn(|_| self.0.next_u64()))
    }

    pub fn streams(&mut self) -> Streams {
        Streams(std::array::from_fn(|_| std::array::from_fn(|_| self.0.next_u64())))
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

    /// Lends one lane's generator to scalar code.
    #[inline]
    pub fn with_lane<T>(&mut self, lane: usize, draw: impl FnOnce(&mut Seeded) -> T) -> T {
        let mut source = Seeded::from_words(std::array::from_fn(|word| self.0[word][lane]));
        let drawn = draw(&mut source);
        self.0.iter_mut().zip(source.words()).for_each(|(word, state)| word[lane] = state);
        drawn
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

    /// As [`next`](Self::next), but only these lanes move on. So what a lane draws never depends on
    /// its neighbours.
    #[inline(always)]
    pub fn next_where(&mut self, lanes: mask64x8<S>) -> u64x8<S> {
        let before = self.0;
        let words = self.next();
        for (state, before) in self.0.iter_mut().zip(before) {
            *state = lanes.select(*state, before);
        }
        words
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
            let mut scalar = vector;
            for _ in 0..20 {
                let words = dispatch!(level, simd => {
                    let mut running = vector.load(simd);
                    let words = running.next().to_array();
                    vector.store(running);
                    words
                });
                assert_eq!(words, std::array::from_fn(|lane| scalar.with_lane(lane, Seeded::word)));
            }
        }
    }
}
