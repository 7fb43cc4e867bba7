//! Fused forms of the commonest pools, in whole numbers and without the tray's scratch space.
//!
//! Each makes the same draws and leaves the same trace as [`Tray::roll`].

use super::tally::kept_ranks;
use super::tray::{Hand, Owner, Rolled, Tray};
use super::{Chain, Die, End, Point, Pool, Shape, Step};
use crate::bytecode::PoolId;
use crate::number::Compare;
use crate::source::draw;
use crate::{DiceSource, Error, Fate};

/// With at most this many dice of up to 2^32 sides, a total stays below 2^53.
pub(crate) const MOST_DICE: u64 = 1 << 20;
/// The most dice that a fused keep ranks.
const MOST_RANKED: usize = 16;
/// The most sides that leave room in a rank's key for the die's index.
const MOST_RANKED_SIDES: u32 = (i16::MAX as u32 + 1) / MOST_RANKED as u32 - 1;

/// The modifier of a fused pool of numbered dice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Sum,
    /// Keeps this many, at least one, from one end.
    Keep(End, u8),
    /// Explodes on the highest face.
    Explode,
    /// Counts the faces from this one up.
    CountFrom(u32),
}

impl Form {
    /// The form of a pool, and its sides, if one fits. `numbers` has those known before the roll.
    pub fn of(pool: &Pool, numbers: &[Option<f64>]) -> Option<(Self, u32)> {
        let sides = numbers.get(1).copied().flatten().filter(|_| pool.faces.is_none())?;
        let sides = u32::try_from(sides as i64).ok().filter(|&sides| sides > 0)?;
        let step = match pool.steps[..] {
            [] => return Some((Self::Sum, sides)),
            [step] if numbers[2..].iter().all(Option::is_some) => {
                step.fill(&mut || numbers[2].unwrap_or_default())
            }
            _ => return None,
        };
        let form = match step {
            Step::Explode(Chain::Separate, None) if (2..=1 << 16).contains(&sides) => Self::Explode,
            Step::Success(Point { compare: Compare::AtLeast, number }) => {
                Self::CountFrom(Shape::Numbered(sides).at_least(number)? as u32)
            }
            Step::Keep(_, n) | Step::Drop(_, n) if n >= 0.0 && sides <= MOST_RANKED_SIDES => {
                let count =
                    numbers[0].filter(|count| (1.0..=MOST_RANKED as f64).contains(count))?;
                let ranks =
                    Some(kept_ranks(step, count as usize)).filter(|kept| !kept.is_empty())?;
                let end = if ranks.start == 0 { End::Highest } else { End::Lowest };
                Self::Keep(end, ranks.len() as u8)
            }
            _ => return None,
        };
        Some((form, sides))
    }
}

impl Tray {
    /// Rolls a fused pool of at most [`MOST_DICE`] dice.
    #[inline(always)]
    pub fn roll_quick<const TRACE: bool>(
        &mut self,
        id: PoolId,
        (form, count, sides): (Form, usize, u32),
        hand: &mut Hand<'_, '_, impl DiceSource>,
    ) -> Result<f64, Error> {
        let die = Die { shape: Shape::Numbered(sides), texts: &hand.unit.texts };
        die.shape.check_size(hand.budget.limits)?;
        hand.budget.spend_dice(count as u64)?;
        let total = match form {
            Form::Sum => self.each::<TRACE>(count, die, hand.source, |face, _| face)?,
            _ => self.modified::<TRACE>(form, count, sides, hand)?,
        };
        if TRACE {
            self.records.push((Owner::Pool(id), self.dice.len()));
        }
        Ok(total as i64 as f64)
    }

    #[inline(never)]
    fn modified<const TRACE: bool>(
        &mut self,
        form: Form,
        count: usize,
        sides: u32,
        hand: &mut Hand<'_, '_, impl DiceSource>,
    ) -> Result<u64, Error> {
        let die = Die { shape: Shape::Numbered(sides), texts: &hand.unit.texts };
        hand.budget.spend_steps(1 + count as u64)?;
        match form {
            Form::Keep(end, kept) => self.keep::<TRACE>(count, end, kept.into(), die, hand.source),
            Form::CountFrom(least) => self.each::<TRACE>(count, die, hand.source, |face, shown| {
                shown.mark_if(Fate::Success, face >= least.into());
                u64::from(face >= least.into())
            }),
            _ if TRACE => self.explode_shown(count, die, hand),
            _ => explode(count, die, hand),
        }
    }

    /// Draws each die in turn and adds up what `score` makes of their faces.
    #[inline(always)]
    fn each<const TRACE: bool>(
        &mut self,
        count: usize,
        die: Die<'_>,
        source: &mut impl DiceSource,
        mut score: impl FnMut(u64, &mut Rolled) -> u64,
    ) -> Result<u64, Error> {
        let mut total = 0;
        let mut roll = |shown: &mut Rolled| {
            let face = draw(source, die)? + 1;
            *shown = Rolled::new(face.into());
            total += score(face.into(), shown);
            Ok(())
        };
        if TRACE {
            // Growing first keeps calls out of the loop, so the generator stays in registers.
            let start = self.dice.len();
            self.dice.resize(start + count, Rolled::new(0.0));
            self.dice[start..].iter_mut().try_for_each(roll)?;
        } else {
            (0..count).try_for_each(|_| roll(&mut Rolled::new(0.0)))?;
        }
        Ok(total)
    }

    #[inline(always)]
    fn keep<const TRACE: bool>(
        &mut self,
        count: usize,
        end: End,
        kept: usize,
        die: Die<'_>,
        source: &mut impl DiceSource,
    ) -> Result<u64, Error> {
        // A key is how good a die is, then how early: so keys are distinct and the best are kept.
        const SLOTS: u64 = MOST_RANKED as u64;
        let flip = u64::from(die.size()) + 1;
        let merit = |face: u64| if end == End::Highest { face } else { flip - face };
        let mut keys = [0i16; MOST_RANKED];
        let (mut index, mut best, mut worst) = (0, 0, u64::MAX);
        let sum = self.each::<TRACE>(count, die, source, |face, _| {
            let key = merit(face) * SLOTS + (SLOTS - 1 - index);
            keys[(index % SLOTS) as usize] = key as i16;
            (index, best, worst) = (index + 1, best.max(key), worst.min(key));
            face
        })?;
        let face_of = |key: u64| merit(key / SLOTS);
        let mut dropped = [false; MOST_RANKED];
        let total = if kept == 1 {
            dropped = keys.map(|key| key != best as i16);
            face_of(best)
        } else if kept + 1 == count {
            dropped = keys.map(|key| key == worst as i16);
            sum - face_of(worst)
        } else {
            // Counting the better keys for all dice at once vectorises, and never mispredicts.
            let mut ranks = [0i16; MOST_RANKED];
            for &other in &keys[..count] {
                ranks.iter_mut().zip(keys).for_each(|(rank, key)| *rank += i16::from(other > key));
            }
            let mut merits = 0;
            for ((dropped, rank), key) in dropped.iter_mut().zip(ranks).zip(keys) {
                *dropped = rank >= kept as i16;
                merits += if *dropped { 0 } else { key as u16 / SLOTS as u16 };
            }
            if end == End::Highest { merits.into() } else { flip * kept as u64 - u64::from(merits) }
        };
        if TRACE {
            let start = self.dice.len() - count;
            let shown = self.dice[start..].iter_mut().zip(dropped);
            shown.for_each(|(die, dropped)| die.mark_if(Fate::Dropped, dropped));
        }
        Ok(total)
    }

    #[inline(always)]
    fn explode_shown(
        &mut self,
        count: usize,
        die: Die<'_>,
        hand: &mut Hand<'_, '_, impl DiceSource>,
    ) -> Result<u64, Error> {
        let top = u64::from(die.size());
        let mut chains = 0;
        let start = self.dice.len();
        let mut total = self.each::<true>(count, die, hand.source, |face, shown| {
            shown.mark_if(Fate::Exploded, face == top);
            chains += usize::from(face == top);
            face
        })?;
        if chains == 0 {
            return Ok(total);
        }
        // The dice are laid out again after the base dice, with each chain behind its parent.
        for parent in start..start + count {
            let mut last = self.dice[parent];
            while last.is(Fate::Exploded) {
                self.dice.push(last);
                hand.budget.spend_dice(1)?;
                let face = draw(hand.source, die)? + 1;
                total += u64::from(face);
                last = Rolled::new(face.into());
                last.mark_if(Fate::Extra, true);
                last.mark_if(Fate::Exploded, face == die.size());
            }
            self.dice.push(last);
        }
        self.dice.drain(start..start + count);
        Ok(total)
    }
}

/// Only the total matters here, so it is enough to know how many chains are still open.
#[inline(always)]
fn explode(
    count: usize,
    die: Die<'_>,
    hand: &mut Hand<'_, '_, impl DiceSource>,
) -> Result<u64, Error> {
    let (mut total, mut open) = (0, 0u64);
    for _ in 0..count {
        let face = draw(hand.source, die)? + 1;
        total += u64::from(face);
        open += u64::from(face == die.size());
    }
    while open > 0 {
        hand.budget.spend_dice(1)?;
        let face = draw(hand.source, die)? + 1;
        total += u64::from(face);
        open -= u64::from(face != die.size());
    }
    Ok(total)
}
