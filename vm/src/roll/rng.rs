//! Where dice come from: the frozen seed stream, any other generator, or real dice on a table.

use std::collections::VecDeque;

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::base::message::{counted, quoted};
use crate::{Die, Error, Result};

/// Something that rolls single dice.
pub trait DiceSource {
    /// Rolls the die, giving a position below [`Die::size`]. A fair source makes all equally likely.
    fn roll(&mut self, die: Die<'_>) -> Result<u32>;

    /// The generator, if rolling this source is nothing but rolling that. Not public API.
    #[doc(hidden)]
    #[inline(always)]
    fn as_seeded(&mut self) -> Option<&mut Seeded> {
        None
    }
}

impl<S: DiceSource + ?Sized> DiceSource for &mut S {
    #[inline]
    fn roll(&mut self, die: Die<'_>) -> Result<u32> {
        (**self).roll(die)
    }

    #[inline(always)]
    fn as_seeded(&mut self) -> Option<&mut Seeded> {
        (**self).as_seeded()
    }
}

impl<S: DiceSource + ?Sized> DiceSource for Box<S> {
    #[inline]
    fn roll(&mut self, die: Die<'_>) -> Result<u32> {
        (**self).roll(die)
    }

    #[inline(always)]
    fn as_seeded(&mut self) -> Option<&mut Seeded> {
        (**self).as_seeded()
    }
}

/// Rolls a die, without trusting the source to stay on it.
#[inline(always)]
pub(crate) fn draw(source: &mut impl DiceSource, die: Die<'_>) -> Result<u32> {
    let position = source.roll(die)?;
    if position < die.size() { Ok(position) } else { Err(off_the_die(position, die.size())) }
}

#[cold]
fn off_the_die(position: u32, size: u32) -> Error {
    let message = format!("the dice source gave position {position} of a die with {size}");
    Error::new("impossible-face", message)
}

/// Maps a random word to a position, or `None` if it must be redrawn. This is frozen for ever.
#[inline(always)]
fn position(word: u64, size: u32) -> Option<u32> {
    let size = u64::from(size);
    let wide = u128::from(word) * u128::from(size);
    // 2^64 words rarely divide evenly among the faces, and discarding the surplus leaves them
    // equally likely. The surplus is less than the size, so the division is almost never needed.
    if (wide as u64) < size {
        std::hint::cold_path();
        if (wide as u64) < size.wrapping_neg() % size.max(1) {
            return None;
        }
    }
    Some((wide >> 64) as u32)
}

/// The default source: xoshiro256++, whose rolls for a given seed never change between releases.
///
/// It is fast and fair, but predictable from its output. For stakes, use [`Words`] with a
/// cryptographic generator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seeded([u64; 4]);

impl Seeded {
    /// The stream for this seed.
    pub fn new(seed: u64) -> Self {
        let mut seeder = SplitMix64::seed_from_u64(seed);
        Self(std::array::from_fn(|_| seeder.next_u64()))
    }

    /// The generator's state, as four little-endian words.
    pub fn state(&self) -> [u8; 32] {
        std::array::from_fn(|byte| self.0[byte / 8].to_le_bytes()[byte % 8])
    }

    /// Carries on from a saved [`state`](Self::state).
    ///
    /// # Errors
    /// No generator is ever all zeros, so that state is refused as a damaged save.
    pub fn from_state(state: [u8; 32]) -> Result<Self> {
        if state == [0; 32] {
            return Err(Error::new("bad-state", "a generator's state cannot be all zeros"));
        }
        Ok(Self(std::array::from_fn(|word| u64::from_le_bytes(state.as_chunks().0[word]))))
    }

    /// The generator with this state, which comes from another generator and so is not all zeros.
    #[inline(always)]
    pub(crate) fn from_words(words: [u64; 4]) -> Self {
        Self(words)
    }

    #[inline(always)]
    pub(crate) fn words(&self) -> [u64; 4] {
        self.0
    }

    /// The step is written out because tuned code reads the state before every roll, and
    /// `rand_xoshiro` gives it only through a call that takes as long as a small roll does.
    #[inline(always)]
    pub(crate) fn word(&mut self) -> u64 {
        let [a, b, c, d] = &mut self.0;
        let (word, shifted) = (a.wrapping_add(*d).rotate_left(23).wrapping_add(*a), *b << 17);
        *c ^= *a;
        *d ^= *b;
        *b ^= *c;
        *a ^= *d;
        *c ^= shifted;
        *d = d.rotate_left(45);
        word
    }

    /// As [`below`](Self::below), or `None` in the rare case that it might have to draw again.
    #[inline(always)]
    pub(crate) fn below_at_once(&mut self, size: u32) -> Option<u32> {
        let wide = u128::from(self.word()) * u128::from(size);
        (wide as u64 >= size.into()).then_some((wide >> 64) as u32)
    }

    /// A fair choice among `size` things, made as a die is rolled.
    #[inline(always)]
    pub(crate) fn below(&mut self, size: u32) -> u32 {
        loop {
            if let Some(position) = position(self.word(), size) {
                return position;
            }
        }
    }
}

impl DiceSource for Seeded {
    #[inline(always)]
    fn roll(&mut self, die: Die<'_>) -> Result<u32> {
        Ok(self.below(die.size()))
    }

    #[inline(always)]
    fn as_seeded(&mut self) -> Option<&mut Seeded> {
        Some(self)
    }
}

/// Any generator of random 64-bit words, as a source of dice.
///
/// ```
/// # let mut state = 1u64;
/// # let mut next_secure_word = move || { state = state.wrapping_mul(0xd1342543de82ef95) + 1; state };
/// let vm = rollvm::Vm::new(rollvm::Words::new(move || next_secure_word()));
/// ```
#[derive(Clone, Debug)]
pub struct Words<F>(F);

impl<F: FnMut() -> u64> Words<F> {
    /// Wraps a function that gives a uniformly random word at each call.
    pub fn new(next: F) -> Self {
        Self(next)
    }
}

impl<F: FnMut() -> u64> DiceSource for Words<F> {
    #[inline]
    fn roll(&mut self, die: Die<'_>) -> Result<u32> {
        from_words(die, || Ok((self.0)()))
    }
}

/// Any generator of the `rand` family, as a source of dice.
///
/// ```
/// use rand_xoshiro::{Xoshiro256StarStar, rand_core::SeedableRng};
///
/// let mut generator = Xoshiro256StarStar::seed_from_u64(7);
/// let vm = rollvm::Vm::new(rollvm::Generator(&mut generator));
/// ```
#[cfg(feature = "rand_core")]
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Generator<R>(pub R);

/// One that can fail, as the system's can, fails the roll with `no-randomness`.
#[cfg(feature = "rand_core")]
impl<R: rand_core::TryRng> DiceSource for Generator<R> {
    #[inline]
    fn roll(&mut self, die: Die<'_>) -> Result<u32> {
        let failed = |cause| Error::new("no-randomness", format!("the generator failed: {cause}"));
        from_words(die, || self.0.try_next_u64().map_err(failed))
    }
}

#[inline]
fn from_words(die: Die<'_>, mut next: impl FnMut() -> Result<u64>) -> Result<u32> {
    // A working generator is redrawn less than once in 2^32 words.
    for _ in 0..64 {
        if let Some(position) = position(next()?, die.size()) {
            return Ok(position);
        }
    }
    Err(Error::new("stuck-generator", "the generator keeps giving words that cannot be used"))
}

/// Faces chosen in advance: real dice from a table, or a test's.
///
/// ```
/// use rollvm::{Scripted, Vm};
///
/// let program = rollvm_compiler::compile("3d6kh2")?;
/// let mut vm = Vm::new(Scripted::new([3, 5, 6]));
/// assert_eq!(vm.eval(&program, &program.inputs())?, 11.0);
/// vm.source().finish()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Scripted {
    faces: VecDeque<String>,
    used: usize,
}

impl Scripted {
    /// The faces in the order they are drawn: numbers, or the texts of text faces.
    pub fn new(faces: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { faces: faces.into_iter().map(|face| face.to_string()).collect(), used: 0 }
    }

    /// Checks that every face was used.
    pub fn finish(&self) -> Result<()> {
        if self.faces.is_empty() {
            return Ok(());
        }
        let (used, given) = (counted(self.used, "die", "dice"), self.used + self.faces.len());
        Err(Error::new("unused-faces", format!("the roll used {used} of the {given} given")))
    }
}

impl DiceSource for Scripted {
    fn roll(&mut self, die: Die<'_>) -> Result<u32> {
        let Some(face) = self.faces.front() else {
            let given = counted(self.used, "die", "dice");
            let message = format!("the roll needs more than the {given} given");
            return Err(
                Error::new("too-few-faces", message).with_help(format!("the next die shows {die}"))
            );
        };
        let position = die.position_of(face).ok_or_else(|| {
            let message = format!("die number {} cannot show {}", self.used + 1, quoted(face));
            Error::new("impossible-face", message).with_help(format!("its faces are {die}"))
        })?;
        self.faces.pop_front();
        self.used += 1;
        Ok(position)
    }
}

#[cfg(test)]
mod tests {
    use rand_xoshiro::Xoshiro256PlusPlus;

    use super::*;

    #[test]
    fn the_generator_is_xoshiro256_plus_plus() {
        for seed in [0, 42, u64::MAX] {
            let (mut ours, mut theirs) =
                (Seeded::new(seed), Xoshiro256PlusPlus::seed_from_u64(seed));
            assert!((0..100).all(|_| ours.word() == theirs.next_u64()));
            assert_eq!(ours.state(), theirs.state());
            assert_eq!(Seeded::from_state(theirs.state()), Ok(ours));
        }
    }

    #[test]
    fn a_draw_that_might_be_rejected_is_left_to_the_careful_way() {
        // This state gives the word 0, which a d6 rejects.
        let rejected = Seeded::from_words([0, 1, 0, 0]);
        assert_eq!(rejected.clone().below_at_once(6), None);
        assert_eq!(Seeded::new(1).below_at_once(6), Some(Seeded::new(1).below(6)));
    }

    #[test]
    fn only_the_surplus_is_redrawn() {
        // 2^64 mod 6 is 4, and these words times 6 leave 0, 2 and 4 in the low half.
        assert_eq!(position(0, 6), None);
        assert_eq!(position(u64::MAX / 6 + 1, 6), None);
        assert_eq!(position(u64::MAX / 3 + 1, 6), Some(2));
        assert_eq!(position(0, 8), Some(0));
        assert_eq!(position(u64::MAX, u32::MAX), Some(u32::MAX - 1));
    }
}
