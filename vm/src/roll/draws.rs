//! Dice for tuned code, drawn so that the roll can be made again if that code gives up.
//!
//! The seeded generator is simply copied. Any other source may be a person or the system, and cannot
//! be wound back, so what it gives is written down.

use crate::bytecode::{PoolId, Unit};
use crate::dice::Shape;
use crate::{DiceSource, Die, Error, Seeded};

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
    fn record(&mut self, die: Die<'_>) -> Result<u32, Error> {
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
    fn roll(&mut self, die: Die<'_>) -> Result<u32, Error> {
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
