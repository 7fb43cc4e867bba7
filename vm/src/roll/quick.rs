//! Fused forms of the commonest pools, in whole numbers and without the tray's scratch space.
//!
//! Each makes the same draws and leaves the same trace as [`Tray::roll`].

use super::tray::{Hand, Owner, Rolled, Tray};
use crate::base::limits::Budget;
use crate::base::number::Compare;
use crate::bytecode::{PoolId, Texts};
use crate::dice::tally::kept_ranks;
use crate::dice::{Chain, Die, End, Point, Pool, Shape, Step};
use crate::roll::rng::draw;
use crate::{DiceSource, Error, Fate};

/// With at most this many dice of up to 2^32 sides, a total stays below 2^53.
pub(crate) const MOST_DICE: u64 = 1 << 20;
/// The most sides for which a keep of any size is fused: one vector of counts, a byte for each.
const MOST_RANKED_SIDES: usize = 32;

/// The modifier of a fused pool of numbered dice.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Form {
    Sum,
    /// Keeps from this end.
    KeepOne(End),
    KeepAllButOne(End),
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
            Step::Keep(_, n) | Step::Drop(_, n) if n >= 0.0 => {
                let count = numbers[0].filter(|count| (1.0..256.0).contains(count))? as usize;
                let ranks = kept_ranks(step, count);
                let end = if ranks.start == 0 { End::Highest } else { End::Lowest };
                match ranks.len() {
                    1 => Self::KeepOne(end),
                    kept if kept + 1 == count && kept > 0 => Self::KeepAllButOne(end),
                    kept @ 2.. if sides as usize <= MOST_RANKED_SIDES => {
                        Self::Keep(end, kept as u8)
                    }
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some((form, sides))
    }
}

/// A fused pool whose count is known: at most [`MOST_DICE`], and under 256 for a keep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Fused {
    pub pool: PoolId,
    pub form: Form,
    pub count: u32,
    pub sides: u32,
}

impl Fused {
    /// The steps that it costs, beyond its instruction's own.
    #[inline(always)]
    pub fn steps(&self) -> u64 {
        if self.form == Form::Sum { 0 } else { 1 + u64::from(self.count) }
    }
}

/// Some dice with faces from 1 up.
#[derive(Clone, Copy)]
struct Numbered<'a> {
    count: usize,
    sides: u32,
    texts: &'a Texts,
}

impl Numbered<'_> {
    #[inline(always)]
    fn draw(self, source: &mut impl DiceSource) -> Result<u32, Error> {
        Ok(draw(source, Die { shape: Shape::Numbered(self.sides), texts: self.texts })? + 1)
    }
}

impl Tray {
    /// Rolls a fused pool. Its first dice and its steps must have been paid for.
    #[inline(always)]
    pub fn roll_fused<const TRACE: bool>(
        &mut self,
        pool: &Fused,
        hand: &mut Hand<'_, '_, impl DiceSource>,
    ) -> Result<u64, Error> {
        let (texts, count, sides) = (&hand.unit.texts, pool.count as usize, pool.sides);
        let (dice, source) = (Numbered { count, sides, texts }, &mut *hand.source);
        // Only the plain sum is inlined. In a function of its own, each of the others can keep the
        // generator in registers.
        let total = match pool.form {
            Form::Sum => self.each::<TRACE>(dice, source, |face, _| face)?,
            Form::KeepOne(end) => self.keep_or_drop_one::<TRACE, true>(dice, end, source)?,
            Form::KeepAllButOne(end) => self.keep_or_drop_one::<TRACE, false>(dice, end, source)?,
            Form::Keep(end, kept) => self.keep::<TRACE>(dice, end, kept, source)?,
            Form::CountFrom(least) => self.count_from::<TRACE>(dice, least.into(), source)?,
            Form::Explode => self.explode_highest::<TRACE>(dice, source, hand.budget)?,
        };
        if TRACE {
            self.records.push((Owner::Pool(pool.pool), self.dice.len()));
        }
        Ok(total)
    }

    /// Draws each die in turn and adds up what `score` makes of their faces.
    #[inline(always)]
    fn each<const TRACE: bool>(
        &mut self,
        dice: Numbered<'_>,
        source: &mut impl DiceSource,
        mut score: impl FnMut(u64, &mut Rolled) -> u64,
    ) -> Result<u64, Error> {
        let mut total = 0;
        for _ in 0..dice.count {
            let face = dice.draw(source)?;
            let mut die = Rolled::new(face.into());
            total += score(face.into(), &mut die);
            if TRACE {
                self.dice.push(die);
            }
        }
        Ok(total)
    }

    #[inline(never)]
    fn count_from<const TRACE: bool>(
        &mut self,
        dice: Numbered<'_>,
        least: u64,
        source: &mut impl DiceSource,
    ) -> Result<u64, Error> {
        self.each::<TRACE>(dice, source, |face, shown| {
            shown.mark_if(Fate::Success, face >= least);
            u64::from(face >= least)
        })
    }

    /// The last `count` dice, if they are being traced.
    #[inline(always)]
    fn last_dice<const TRACE: bool>(&mut self, count: usize) -> &mut [Rolled] {
        let start = self.dice.len().saturating_sub(count);
        if TRACE { &mut self.dice[start..] } else { &mut [] }
    }

    #[inline(never)]
    fn keep_or_drop_one<const TRACE: bool, const KEEPS: bool>(
        &mut self,
        dice: Numbered<'_>,
        end: End,
        source: &mut impl DiceSource,
    ) -> Result<u64, Error> {
        // A key ranks a die by its face, then by how early it is. Inverting the face's bits makes the
        // lowest rank first, and inverting the whole key finds the worst instead of the best.
        let by_face = if end == End::Highest { 0 } else { u64::MAX << 8 };
        let flip = if KEEPS { by_face } else { !by_face };
        let (mut earliness, mut chosen) = (256, 0);
        let sum = self.each::<TRACE>(dice, source, |face, _| {
            earliness -= 1;
            chosen = chosen.max((face << 8 | earliness) ^ flip);
            face
        })?;
        let (face, index) = ((chosen ^ flip) >> 8, usize::from(!((chosen ^ flip) as u8)));
        for (at, shown) in self.last_dice::<TRACE>(dice.count).iter_mut().enumerate() {
            shown.mark_if(Fate::Dropped, (at == index) != KEEPS);
        }
        Ok(if KEEPS { face } else { sum - face })
    }

    /// Counts, for every face at once, the dice that reach it. The kept dice's sum is then the sum of
    /// those counts, each capped at the number kept: no sorting, and no branch to mispredict.
    #[inline(never)]
    fn keep<const TRACE: bool>(
        &mut self,
        dice: Numbered<'_>,
        end: End,
        kept: u8,
        source: &mut impl DiceSource,
    ) -> Result<u64, Error> {
        const SIDES: usize = MOST_RANKED_SIDES;
        /// The row for a face has a 1 for each face that it reaches.
        const REACHES: [[u8; SIDES]; SIDES] = {
            let (mut rows, mut index) = ([[0; SIDES]; SIDES], 0);
            while index < SIDES * SIDES {
                rows[index / SIDES][index % SIDES] = (index % SIDES <= index / SIDES) as u8;
                index += 1;
            }
            rows
        };
        let mirror = u64::from(dice.sides) + 1;
        let merit = |face: u64| if end == End::Highest { face } else { mirror - face };
        let mut reaching = [0u8; SIDES];
        self.each::<TRACE>(dice, source, |face, _| {
            let row = &REACHES[(merit(face) - 1) as usize % SIDES];
            for at in 0..SIDES {
                reaching[at] = reaching[at].wrapping_add(row[at]);
            }
            face
        })?;
        if TRACE {
            let threshold = reaching.iter().map(|&dice| u8::from(dice >= kept)).sum::<u8>();
            let mut ties = kept - reaching.get(usize::from(threshold)).unwrap_or(&0);
            for shown in self.last_dice::<TRACE>(dice.count) {
                let merit = merit(shown.value as u32 as u64) as u8;
                let tied = (merit == threshold) & (ties > 0);
                ties -= u8::from(tied);
                shown.mark_if(Fate::Dropped, (merit <= threshold) & !tied);
            }
        }
        let merits = u64::from(reaching.iter().map(|&dice| u32::from(dice.min(kept))).sum::<u32>());
        Ok(if end == End::Highest { merits } else { mirror * u64::from(kept) - merits })
    }

    #[inline(never)]
    fn explode_highest<const TRACE: bool>(
        &mut self,
        dice: Numbered<'_>,
        source: &mut impl DiceSource,
        budget: &mut Budget<'_>,
    ) -> Result<u64, Error> {
        let (top, first) = (u64::from(dice.sides), self.dice.len());
        let mut open = 0u64;
        let mut total = self.each::<TRACE>(dice, source, |face, shown| {
            shown.mark_if(Fate::Exploded, face == top);
            open += u64::from(face == top);
            face
        })?;
        // The total needs only to know how many chains are still open.
        while open > 0 {
            budget.spend_dice(1)?;
            let face = dice.draw(source)?;
            total += u64::from(face);
            open -= u64::from(face != dice.sides);
            if TRACE {
                let mut extra = Rolled::new(face.into());
                extra.mark_if(Fate::Extra, true);
                extra.mark_if(Fate::Exploded, face == dice.sides);
                self.dice.push(extra);
            }
        }
        if TRACE && self.dice.len() > first + dice.count {
            self.follow_parents(first, dice.count);
        }
        Ok(total)
    }
}
