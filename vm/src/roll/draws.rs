//! Dice for tuned code, drawn so that the roll can be made again if that code gives up.
//!
//! The seeded generator is simply copied. Any other source may be a person or the system, and cannot
//! be wound back, so what it gives is written down.

use super::roller::{Owner, Roller};
use crate::bytecode::{PoolId, Unit};
use crate::dice::Rolled;
use crate::dice::Shape;
use crate::ir::PoolUse;
use crate::{DiceSource, Die, Error, Result, Seeded};

pub(crate) trait Draws: DiceSource {
    /// A position on a pool's die, which has this many. `None` gives up.
    fn position(&mut self, size: u32, pool: PoolId) -> Option<u32>;
}

impl Draws for Seeded {
    #[inline(always)]
    fn position(&mut self, size: u32, _: PoolId) -> Option<u32> {
        self.below_at_once(size)
    }
}

/// The dice of a roll in tuned code, and how many more it may draw.
pub(crate) struct Supply<'a, D> {
    pub draws: &'a mut D,
    pub fuel: &'a mut u64,
    pub most_sides: u64,
}

/// Some numbered or listed dice that have been paid for.
#[derive(Clone, Copy)]
pub(crate) struct Paid {
    pub count: usize,
    pub size: u32,
    pool: PoolUse,
}

impl Paid {
    /// Gives the trace these dice, once they are laid.
    #[inline(always)]
    pub(super) fn record(self, roller: &mut Roller) {
        roller.record(Owner::Pool(self.pool.id), self.pool.mention, self.size);
    }
}

impl<D: Draws> Supply<'_, D> {
    /// Pays for dice, if their numbers are fit to roll.
    #[inline(always)]
    pub fn pay(&mut self, count: i64, sides: i64, pool: PoolUse) -> Option<Paid> {
        // A number that is too small wraps round to one that is too large.
        *self.fuel = self.fuel.checked_sub(count as u64)?;
        let fits = (sides as u64).wrapping_sub(1) < self.most_sides;
        fits.then_some(Paid { count: count as usize, size: sides as u32, pool })
    }

    /// The sum of numbered dice.
    #[inline(always)]
    pub fn sum<const TRACE: bool>(&mut self, dice: Paid, roller: &mut Roller) -> Option<i64> {
        let mut total = 0;
        for _ in 0..dice.count {
            let face = self.face(dice, &[])?;
            total += face;
            if TRACE {
                roller.dice.push(Rolled::new(face as f64));
            }
        }
        if TRACE {
            dice.record(roller);
        }
        Some(total)
    }

    /// `faces` is empty for a numbered die.
    #[inline(always)]
    pub(super) fn face(&mut self, dice: Paid, faces: &[i32]) -> Option<i64> {
        let position = self.draws.position(dice.size, dice.pool.id)?;
        Some(faces.get(position as usize).map_or(i64::from(position) + 1, |&face| face.into()))
    }

    #[inline(always)]
    pub(super) fn extra(&mut self, dice: Paid, faces: &[i32]) -> Option<i64> {
        *self.fuel = self.fuel.checked_sub(1)?;
        self.face(dice, faces)
    }
}

/// A source that can be wound back once, to give the same dice and then carry on.
pub(crate) struct Recorded<'a, S> {
    source: &'a mut S,
    unit: &'a Unit,
    given: &'a mut Vec<u32>,
    /// What came after the last of them, if the source failed.
    error: Option<Error>,
    /// Once it is wound back, how many have been given again.
    replayed: Option<usize>,
}

impl<'a, S> Recorded<'a, S> {
    pub fn new(source: &'a mut S, unit: &'a Unit, given: &'a mut Vec<u32>) -> Self {
        given.clear();
        Self { source, unit, given, error: None, replayed: None }
    }

    pub fn rewind(&mut self) {
        self.replayed = Some(0);
    }
}

impl<S: DiceSource> Recorded<'_, S> {
    #[inline(always)]
    fn record(&mut self, die: Die<'_>) -> Result<u32> {
        let drawn = super::rng::draw(self.source, die);
        match &drawn {
            Ok(position) => self.given.push(*position),
            Err(error) => self.error = Some(error.clone()),
        }
        drawn
    }
}

impl<S: DiceSource> DiceSource for Recorded<'_, S> {
    #[inline]
    fn roll(&mut self, die: Die<'_>) -> Result<u32> {
        let Some(replayed) = &mut self.replayed else { return self.record(die) };
        let Some(&position) = self.given.get(*replayed) else {
            return self.error.take().map_or_else(|| self.source.roll(die), Err);
        };
        *replayed += 1;
        Ok(position)
    }
}

impl<S: DiceSource> Draws for Recorded<'_, S> {
    #[inline(always)]
    fn position(&mut self, size: u32, pool: PoolId) -> Option<u32> {
        let unit = self.unit;
        let faces = unit.pools.get(pool.index()).and_then(|site| site.dice.faces.as_deref());
        let shape = faces.map_or(Shape::Numbered(size), Shape::Listed);
        self.record(Die { shape, texts: &unit.texts }).ok()
    }
}
