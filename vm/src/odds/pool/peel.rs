//! Rolling only the highest dice of a pool.
//!
//! Once it is known that two of 5d6 show 5 and none shows 6, the other three are plain d4. So a loop can
//! take a pool's dice from the top and forget them, and the many hands that differ only there become one.

use super::Solver;
use super::mixture::{Alike, Hands, KindCounts, Mixture};
use super::streams::Source;
use crate::Result;
use crate::cost::odds as price;
use crate::odds::table::{Table, TableBuilder};
use crate::odds::weight::Weight;

/// Gives a handle to each pool that a peeling leaves.
pub(in crate::odds) trait Peeled<W> {
    /// The index of a die with this distribution.
    fn die(&self, die: Table<W>) -> Result<usize>;
    /// The pool in which so many dice show a face, above so many of each of these dice.
    fn pool(&self, face: f64, shown: usize, below: &[(usize, usize)]) -> Result<f64>;
}

/// One way that some kinds of dice can stand to a face.
struct Way<W> {
    shown: usize,
    below: Vec<(usize, usize)>,
    weight: W,
}

impl<W: Weight> Solver<'_, W> {
    /// Each way that the highest dice of all these sources can fall. It is `None` for cards, and for other
    /// dice that depend on each other.
    pub fn peel(&self, sources: &[Source<W>], made: &impl Peeled<W>) -> Result<Option<Table<W>>> {
        let mut hands: Hands<W> = Mixture::certain(KindCounts::new());
        for source in sources {
            hands = hands.product(&source.0, self.meter)?;
        }
        let mut mixed = TableBuilder::new(1, W::one(), self.meter);
        for (hand, weight) in hands.entries() {
            if self.has_distinct(hand) {
                return Ok(None);
            }
            let tops = match hand.size() {
                0 => Table::certain(&[made.pool(0.0, 0, &[])?]),
                _ => self.peel_hand(hand.parts(), made)?,
            };
            mixed.mix_in(&tops, weight, hands.total())?;
        }
        Ok(Some(mixed.finish()))
    }

    fn peel_hand(&self, dice: &[Alike], made: &impl Peeled<W>) -> Result<Table<W>> {
        let mut walk = self.lay_out(dice, false)?;
        let cost = price::SMALL_TABLE + W::product_cost(&walk.total, &walk.total);
        let mut tops = TableBuilder::new(1, walk.total, self.meter);
        // The weight of no die showing any face so far.
        let mut none_yet = W::one();
        for (face, &value) in walk.values.iter().enumerate() {
            let mut ways = vec![Way { shown: 0, below: Vec::new(), weight: none_yet.clone() }];
            for (part, &Alike { kind, count }) in walk.parts.iter_mut().zip(dice) {
                let mut shares = vec![W::one()];
                if part.faces.get(part.passed).is_some_and(|side| side.face == face) {
                    self.meter.spend(count, cost)?;
                    shares = part.split(count);
                    part.passed += 1;
                }
                none_yet = none_yet.times(&shares[0]);
                self.meter.spend(self.table(kind).len(), price::TEST)?;
                let lower = self.table(kind).filter(|side, _| side[0] < value);
                let die = if lower.len() > 0 { made.die(lower.normalized())? } else { 0 };
                let before = std::mem::take(&mut ways);
                for (shown, share) in shares.iter().enumerate().filter(|(_, it)| !it.is_zero()) {
                    self.meter.spend(before.len(), cost)?;
                    self.meter.fit(ways.len() + before.len(), price::TABLE_BYTES)?;
                    let share = share.times(&part.rest(part.passed, count - shown));
                    let left = (shown < count).then_some((die, count - shown));
                    ways.extend(before.iter().map(|way| Way {
                        shown: way.shown + shown,
                        below: way.below.iter().copied().chain(left).collect(),
                        weight: way.weight.times(&share),
                    }));
                }
            }
            for way in ways.into_iter().filter(|way| way.shown > 0) {
                tops.add([made.pool(value, way.shown, &way.below)?], way.weight)?;
            }
            if none_yet.is_zero() {
                break;
            }
        }
        Ok(tops.finish())
    }
}
