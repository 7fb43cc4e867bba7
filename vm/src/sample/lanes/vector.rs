//! Running a kernel in every lane at once, sixteen bits to a die.
//!
//! Each round draws one face for every lane. A lane ignores it if it has all its dice, or if the
//! draw must be rejected to keep the die fair. Rounds go on until no lane is owed a die, so a block
//! costs what its largest pool does, and no branch depends on a single lane.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16, i64x8, mask16x32};

use super::column::{Column, Mask};
use super::shorts::{Bands, FAR, LaneNumbers, MOST_RANKED, Shorts, TEAMS, flags};
use super::tally::Tally;
use crate::base::number::ROUNDER;
use crate::dice::{ExplodeMode, Retry};
use crate::ir::kernel::{Again, Kernel, Rounding};
use crate::ir::operand::{BandPoint, Operand};
use crate::sample::BLOCK;
use crate::sample::streams::StreamKey;

const MOST_SIDES: i16 = 1 << 13;
/// At most three faces in four explode, so a chain of these passes [`FAR`] once in 10^20.
const MOST_COMPOUNDED_SIDES: i16 = 100;

/// Scratch space.
#[derive(Default)]
pub(super) struct Vectors {
    dice: LaneDice,
    numbers: LaneNumbers,
    tallies: Vec<Tally>,
}

/// The dice being drawn.
#[derive(Default)]
struct LaneDice {
    sides: Shorts,
    most_sides: i16,
    /// Of the 2^16 draws, how many are left over once each face has its share.
    surplus: Shorts,
    /// How many dice each lane has still to finish.
    owed: Shorts,
    trigger: Bands,
    /// Set where the last face was rerolled or exploded.
    is_again: Shorts,
    /// What a compounded chain has come to so far.
    chain: Shorts,
    /// This round's die, and whether it counts.
    values: Shorts,
    counts: Shorts,
}

impl Vectors {
    /// Takes the number that a kernel reads from register `index + 1`.
    #[inline(always)]
    pub fn take_number<S: Simd>(
        &mut self,
        simd: S,
        index: usize,
        source: &Column,
        rounding: Rounding,
    ) {
        if self.numbers.0.len() <= index {
            self.numbers.0.resize(index + 1, Shorts::default());
        }
        for team in 0..TEAMS {
            let mut wholes = [i64x8::splat(simd, 0); 4];
            for (quarter, whole) in wholes.iter_mut().enumerate() {
                let number = source
                    .vector(simd, 4 * team + quarter)
                    .min(f64::from(FAR))
                    .max(f64::from(-FAR));
                let number = if rounding == Rounding::Up { number.ceil() } else { number.floor() };
                *whole = (number + ROUNDER).bitcast();
            }
            let halves: [i32x16<S>; 2] = [wholes[0].narrow(wholes[1]), wholes[2].narrow(wholes[3])];
            self.numbers.0[index].set(team, halves[0].saturating_narrow(halves[1]));
        }
    }

    #[inline(always)]
    pub fn give_answer(&self, index: usize, out: &mut Column) {
        self.tallies[index].write(out);
    }
}

/// What is fixed about a kernel that can run in vectors.
pub(super) struct VectorKernel {
    most_sides: i16,
}

impl VectorKernel {
    pub fn of(kernel: &Kernel) -> Option<Self> {
        let most_sides = if kernel.compounds() { MOST_COMPOUNDED_SIDES } else { MOST_SIDES };
        let within = |operand: Operand, most: i16| {
            operand.as_constant().is_none_or(|number| number <= most.into())
        };
        // How often a listed die is drawn again cannot be told from its size.
        let faces_fit = kernel.listed.as_ref().is_none_or(|listed| {
            listed.highest.max(-listed.lowest) <= MOST_SIDES.into()
                && kernel.again.endless_on().is_none()
        });
        let mut keeps = kernel.questions.iter().filter_map(|question| question.keep);
        let fits = faces_fit
            && keeps.all(|keep| within(keep.number, MOST_RANKED))
            && within(kernel.count, FAR - 1)
            && within(kernel.sides, most_sides);
        fits.then_some(Self { most_sides })
    }

    /// Rolls in those of the lanes whose numbers are fit for it, and returns them.
    #[inline(always)]
    pub fn roll<S: Simd>(
        &self,
        simd: S,
        kernel: &Kernel,
        vectors: &mut Vectors,
        lanes: Mask,
        most_sides: u32,
        key: StreamKey,
    ) -> Mask {
        let Vectors { dice, numbers, tallies } = vectors;
        let fits = self.admit(simd, kernel, numbers, lanes, most_sides);
        if tallies.len() < kernel.questions.len() {
            tallies.resize_with(kernel.questions.len(), Tally::new);
        }
        for (tally, question) in tallies.iter_mut().zip(&kernel.questions) {
            tally.start(simd, question, numbers, fits);
        }
        let (mut streams, mut bits) = (key.seeder().streams(), [0; BLOCK]);
        let mut is_owed = dice.start(simd, kernel, numbers, fits);
        // A plain sum takes as many rounds as sixteen bits can hold before it troubles its tally.
        while is_owed && kernel.is_plain() {
            dice.values = Shorts::default();
            for _ in 0..i16::MAX / dice.most_sides {
                streams.fill(simd, &mut bits);
                is_owed = dice.draw_and_add(&bits);
                if !is_owed {
                    break;
                }
            }
            for team in 0..TEAMS {
                tallies[0].add(team, dice.values.get(simd, team));
            }
        }
        while is_owed {
            streams.fill(simd, &mut bits);
            dice.draw(&bits);
            if let Some(listed) = &kernel.listed {
                let listed_face = |position: i16| {
                    listed
                        .faces
                        .get((position as usize).wrapping_sub(1))
                        .map_or(0, |&face| face as i16)
                };
                dice.values
                    .0
                    .as_flattened_mut()
                    .iter_mut()
                    .for_each(|value| *value = listed_face(*value));
            }
            is_owed = if let Again::Never = kernel.again {
                dice.settle(simd)
            } else {
                dice.draw_again(simd, kernel)
            };
            if let Some([least, most]) = kernel.clamp {
                for team in 0..TEAMS {
                    let raised = dice.values.get(simd, team).max(numbers.get(simd, least, team));
                    dice.values.set(team, raised.min(numbers.get(simd, most, team)));
                }
            }
            for (tally, question) in tallies.iter_mut().zip(&kernel.questions) {
                tally.take(simd, question, &dice.values, &dice.counts);
            }
        }
        for (tally, question) in tallies.iter_mut().zip(&kernel.questions) {
            tally.finish(simd, question, numbers);
        }
        fits
    }

    /// Leaves out the lanes that would fail, overflow or take too many rounds.
    #[inline(always)]
    fn admit<S: Simd>(
        &self,
        simd: S,
        kernel: &Kernel,
        numbers: &LaneNumbers,
        mut lanes: Mask,
        most_sides: u32,
    ) -> Mask {
        let most_sides = most_sides.min(self.most_sides as u32) as i16;
        for (team, bits) in lanes.0.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let sides = numbers.get(simd, kernel.sides, team);
            let mut fits = between(numbers.get(simd, kernel.count, team), 0, FAR - 1)
                & between(sides, 1, most_sides);
            if let Some([least, most]) = kernel.clamp {
                fits &= numbers.get(simd, least, team).simd_le(MOST_SIDES)
                    & numbers.get(simd, most, team).simd_ge(-MOST_SIDES);
            }
            for keep in kernel.questions.iter().filter_map(|question| question.keep) {
                fits &= between(numbers.get(simd, keep.number, team), 0, MOST_RANKED);
            }
            if let Some((compare, number)) = kernel.again.endless_on().and_then(BandPoint::parts) {
                // The faces that match are among those below the number, itself, and those above.
                let [below, at, above] =
                    [0.0, 1.0, 2.0].map(|face| -i16::from(compare.unmended(face, 1.0)));
                let number = numbers.get(simd, number, team);
                let (under, up_to) = ((number - 1).max(0).min(sides), number.max(0).min(sides));
                let matching = (under & below) + ((up_to - under) & at) + ((sides - up_to) & above);
                fits &= matching.simd_le((sides + sides + sides) >> 2);
            }
            *bits = (u32::from_le_bytes(*bits) & fits.to_bitmask() as u32).to_le_bytes();
        }
        lanes
    }
}

#[inline(always)]
fn between<S: Simd>(numbers: i16x32<S>, least: i16, most: i16) -> mask16x32<S> {
    numbers.simd_ge(least) & numbers.simd_le(most)
}

/// A face by the same method as a single roll's, and a flag if it counts. The vector types have no
/// word for the high half of a product, but the compiler finds it in a loop over this.
#[inline(always)]
fn face(bits: u16, sides: i16, surplus: i16, owed: i16) -> [i16; 2] {
    let position = ((u32::from(bits) * u32::from(sides as u16)) >> 16) as i16;
    let counts = (bits.wrapping_mul(sides as u16) >= surplus as u16) & (owed > 0);
    [position.wrapping_add(1), -i16::from(counts)]
}

impl LaneDice {
    /// Returns whether any lane is owed a die.
    #[inline(always)]
    fn start<S: Simd>(
        &mut self,
        simd: S,
        kernel: &Kernel,
        numbers: &LaneNumbers,
        lanes: Mask,
    ) -> bool {
        let zero = i16x32::splat(simd, 0);
        let (mut any, mut most) = (zero, zero);
        for team in 0..TEAMS {
            let fits = flags(simd, lanes, team);
            let owed = numbers.get(simd, kernel.count, team) & fits;
            let sides = (numbers.get(simd, kernel.sides, team) & fits).max(1);
            self.owed.set(team, owed);
            self.sides.set(team, sides);
            (any, most) = (any | owed, most.max(sides));
        }
        self.most_sides = most.reduce_max();
        match kernel.sides.as_constant() {
            Some(sides) => {
                self.surplus.0.as_flattened_mut().fill(((1 << 16) % sides.max(1)) as i16)
            }
            None => self.find_surplus(),
        }
        if let Again::Reroll(_, point) | Again::Explode(_, point) = kernel.again {
            self.trigger.set(simd, point, numbers);
            (self.is_again, self.chain) = Default::default();
        }
        any.simd_ne(zero).any_true()
    }

    #[inline(always)]
    fn find_surplus(&mut self) {
        for (surplus, &sides) in
            self.surplus.0.as_flattened_mut().iter_mut().zip(self.sides.0.as_flattened())
        {
            // The quotient is too small for rounding to carry it past a whole number.
            let share =
                ((65536.0 / f32::from(sides)).floor() + (3u32 << 22) as f32).to_bits() as i16;
            *surplus = share.wrapping_mul(sides).wrapping_neg();
        }
    }

    /// Gives each lane a face from 1 up, and says whether it counts.
    #[inline(always)]
    fn draw(&mut self, bits: &[u16; BLOCK]) {
        let [sides, surplus, owed] =
            [&self.sides, &self.surplus, &self.owed].map(|shorts| shorts.0.as_flattened());
        let (values, counts) = (self.values.0.as_flattened_mut(), self.counts.0.as_flattened_mut());
        for (lane, &bits) in bits.iter().enumerate() {
            [values[lane], counts[lane]] = face(bits, sides[lane], surplus[lane], owed[lane]);
        }
    }

    /// Draws a round and adds it to `values`, in one pass. Returns whether any lane is still owed a die.
    #[inline(always)]
    fn draw_and_add(&mut self, bits: &[u16; BLOCK]) -> bool {
        let [sides, surplus] = [&self.sides, &self.surplus].map(|shorts| shorts.0.as_flattened());
        let (owed, totals, mut any) =
            (self.owed.0.as_flattened_mut(), self.values.0.as_flattened_mut(), 0);
        for (lane, &bits) in bits.iter().enumerate() {
            let [value, counts] = face(bits, sides[lane], surplus[lane], owed[lane]);
            totals[lane] = totals[lane].wrapping_add(value & counts);
            owed[lane] = owed[lane].wrapping_add(counts);
            any |= owed[lane];
        }
        any != 0
    }

    /// Takes every face as a finished die. Returns whether any lane is still owed one.
    #[inline(always)]
    fn settle<S: Simd>(&mut self, simd: S) -> bool {
        let mut any = i16x32::splat(simd, 0);
        for team in 0..TEAMS {
            let owed = self.owed.get(simd, team) + self.counts.get(simd, team);
            self.owed.set(team, owed);
            any |= owed;
        }
        any.simd_ne(0).any_true()
    }

    /// As [`settle`](Self::settle), but a face that matches leaves its die unfinished.
    #[inline(always)]
    fn draw_again<S: Simd>(&mut self, simd: S, kernel: &Kernel) -> bool {
        let compounds = kernel.compounds();
        let (once, stays, penalty) = match kernel.again {
            Again::Explode(mode, _) => {
                (mode == ExplodeMode::Once, !compounds, mode.penalty() as i16)
            }
            again => (matches!(again, Again::Reroll(Retry::Once, _)), false, 0),
        };
        let (once, stays, mut any) = (-i16::from(once), -i16::from(stays), i16x32::splat(simd, 0));
        for team in 0..TEAMS {
            let (face, drawn, was_again) = (
                self.values.get(simd, team),
                self.counts.get(simd, team),
                self.is_again.get(simd, team),
            );
            let is_again = self.trigger.holds(team, face) & !(was_again & once);
            let mut value = face - (was_again & penalty);
            if compounds {
                let chain = self.chain.get(simd, team);
                value += chain;
                self.chain.set(team, value & is_again & drawn | chain & !drawn);
            }
            let owed = self.owed.get(simd, team) + (drawn & !is_again);
            self.owed.set(team, owed);
            self.is_again.set(team, is_again & drawn | was_again & !drawn);
            self.values.set(team, value);
            self.counts.set(team, drawn & (!is_again | stays));
            any |= owed;
        }
        any.simd_ne(0).any_true()
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    /// Dice with these sides, each in a lane that is owed one.
    fn dice(sides: impl Iterator<Item = i16>) -> LaneDice {
        let mut dice = LaneDice::default();
        dice.sides
            .0
            .as_flattened_mut()
            .iter_mut()
            .zip(sides)
            .for_each(|(lane, sides)| *lane = sides);
        dice.owed.0.as_flattened_mut().fill(1);
        dispatch!(Level::new(), _ => dice.find_surplus());
        dice
    }

    #[test]
    fn the_surplus_is_exact_for_every_size_of_die() {
        for first in (1..=MOST_SIDES).step_by(BLOCK) {
            for (&surplus, sides) in dice(first..).surplus.0.as_flattened().iter().zip(first..) {
                assert_eq!(i32::from(surplus), 65536 % i32::from(sides), "{sides}");
            }
        }
    }

    #[test]
    fn every_face_has_the_same_share_of_the_draws_that_count() {
        for sides in [1, 3, 6, 20, 100, 1000, 7282, MOST_SIDES] {
            let (mut dice, mut shares) = (dice(std::iter::repeat(sides)), vec![0; sides as usize]);
            for high in 0..=u8::MAX {
                dice.draw(&std::array::from_fn(|low| u16::from_le_bytes([low as u8, high])));
                for (&face, &counts) in
                    dice.values.0.as_flattened().iter().zip(dice.counts.0.as_flattened())
                {
                    shares[face as usize - 1] += i32::from(counts != 0);
                }
            }
            assert!(shares.iter().all(|&share| share == 65536 / i32::from(sides)), "{sides}");
        }
    }
}
