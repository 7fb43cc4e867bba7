//! Explosions and rerolls that may draw only so often. The dice take their turns one at a time, and a
//! state is the hand so far with the draws that the pool has left.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::Solver;
use super::hands::{Division, PassOdds, unordered};
use super::mixture::{Alike, Alternative, Hands, KindCounts, KindId, Mixture};
use crate::Result;
use crate::base::number::Binary;
use crate::cost::odds as price;
use crate::dice::{Action, Caps, End, Redraws};
use crate::odds::table::{Table, TableBuilder};
use crate::odds::weight::{Chance, Weight};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Turn {
    hand: KindCounts,
    left: u64,
}

impl Alternative for Turn {
    fn words(&self) -> usize {
        self.hand.words() + 1
    }
}

/// One way for a die's turn to go.
struct Chain<W> {
    becomes: KindCounts,
    draws: u64,
    chance: Chance<W>,
}

impl<W: Weight> Solver<'_, W> {
    pub(super) fn capped(
        &mut self,
        hand: &KindCounts,
        odds: &mut PassOdds<'_, W>,
    ) -> Result<Hands<W>> {
        let (pass, caps) = (odds.trigger.pass, Caps::of(odds.trigger.pass));
        let dice = |hand: &KindCounts| {
            Vec::from_iter(
                hand.parts().iter().flat_map(|it| std::iter::repeat_n(it.kind, it.count)),
            )
        };
        let may_run_out = caps.pool != u64::MAX && hand.parts().len() > 1;
        let end = match (pass[0].traits().action, Caps::first_end(pass)) {
            (Action::Reroll(_), Some(end)) => end,
            (Action::Explode(mode), _) if mode.compounds() && may_run_out => {
                return Err(unordered());
            }
            (Action::Reroll(_), None) if may_run_out => return Err(unordered()),
            _ => return self.take_turns(KindCounts::new(), &dice(hand), caps, odds),
        };
        // Rerolls go from one end, so the faces of the dice that match must be known.
        let (mut divided, mut after) = (Mixture::certain(KindCounts::new()), Mixture::empty());
        for &Alike { kind, count } in hand.parts() {
            let Division { matching, other, total } = self.divide(kind, odds)?;
            let [(hit, here), (miss, rest)] =
                [matching, other].map(|side| side.unwrap_or((kind, W::zero())));
            let mut ways = Mixture::empty();
            self.meter.spend(count, price::BRANCH * W::product_cost(&total, &total))?;
            let shares = match (here.is_zero(), rest.is_zero()) {
                (false, false) => W::split(count, &here, &rest),
                (none, _) => Vec::from_iter(
                    (0..=count).map(|hits| W::whole((hits == if none { 0 } else { count }).into())),
                ),
            };
            let is_mixed = !here.is_zero() && !rest.is_zero();
            for (hits, share) in shares.iter().enumerate().filter(|(_, share)| !share.is_zero()) {
                let (weight, total) = match is_mixed {
                    true => (share.times(&W::rest(count - hits, &rest)), W::rest(count, &total)),
                    false => (W::one(), W::one()),
                };
                let shown = self.reveal(&KindCounts::of(hit, hits), &[])?;
                for (faces, chance) in shown.entries() {
                    let mut hand = faces.clone();
                    hand.add(miss, count - hits);
                    ways.add(hand, &weight.times(chance), &total.times(shown.total()), self.meter)?;
                }
            }
            divided = divided.product(&ways, self.meter)?;
        }
        for (hand, weight) in divided.entries() {
            let face = |kind: &KindId| self.table(*kind).cells[0];
            let (mut hits, misses): (Vec<_>, Vec<_>) =
                dice(hand).into_iter().partition(|it| odds.trigger.matches(face(it)));
            hits.sort_by(|a, b| {
                if end == End::Lowest {
                    face(a).total_cmp(&face(b))
                } else {
                    face(b).total_cmp(&face(a))
                }
            });
            let (reached, mut settled) = (hits.len().min(caps.pool as usize), KindCounts::new());
            misses.iter().chain(&hits[reached..]).for_each(|&kind| settled.add(kind, 1));
            let hands = self.take_turns(settled, &hits[..reached], caps, odds)?;
            for (hand, share) in hands.entries() {
                after.add(
                    hand.clone(),
                    &weight.times(share),
                    &divided.total().times(hands.total()),
                    self.meter,
                )?;
            }
        }
        Ok(after)
    }

    fn take_turns(
        &mut self,
        settled: KindCounts,
        dice: &[KindId],
        caps: Caps,
        odds: &mut PassOdds<'_, W>,
    ) -> Result<Hands<W>> {
        let mut turns = Mixture::<Turn, W>::certain(Turn { hand: settled, left: caps.pool });
        let mut chains = BTreeMap::new();
        for &kind in dice {
            let mut after = Mixture::empty();
            for (turn, weight) in turns.entries() {
                let key = (kind, turn.left.min(caps.die));
                if let Entry::Vacant(unknown) = chains.entry(key) {
                    unknown.insert(self.chains(kind, key.1, odds)?);
                }
                for Chain { becomes, draws, chance } in &chains[&key] {
                    let mut next = turn.clone();
                    becomes.parts().iter().for_each(|part| next.hand.add(part.kind, part.count));
                    next.left -= if caps.pool == u64::MAX { 0 } else { *draws };
                    after.add(
                        next,
                        &weight.times(&chance.weight),
                        &turns.total().times(&chance.total),
                        self.meter,
                    )?;
                }
            }
            turns = after;
        }
        let mut hands = Mixture::empty();
        turns.entries().try_for_each(|(turn, weight)| {
            hands.add(turn.hand.clone(), weight, turns.total(), self.meter)
        })?;
        Ok(hands)
    }

    /// Every way that a die's turn can go, if it may draw this often.
    fn chains(
        &mut self,
        kind: KindId,
        mut most: u64,
        odds: &mut PassOdds<'_, W>,
    ) -> Result<Vec<Chain<W>>> {
        let traits = odds.trigger.pass[0].traits();
        most = most.min(if traits.redraws == Redraws::Once { 1 } else { most });
        let (mut chains, mut so_far, mut chance) =
            (Vec::new(), KindCounts::new(), Chance::<W>::certain());
        for draws in 0..=most {
            self.meter.spend(1, price::POOL + W::product_cost(&chance.total, &chance.total))?;
            self.meter.fit(chains.len(), price::TABLE_BYTES + 16 * chance.total.words())?;
            let drawn = if draws == 0 { kind } else { odds.die };
            let Division { matching, other, total } = match draws < most {
                true => self.divide(drawn, odds)?,
                false => {
                    Division { matching: None, other: Some((drawn, W::one())), total: W::one() }
                }
            };
            let share = |weight: &W| Chance {
                weight: chance.weight.times(weight),
                total: chance.total.times(&total),
            };
            if let Some((last, weight)) = other {
                let becomes = self.lengthen(&so_far, last, traits.action)?;
                chains.push(Chain { becomes, draws, chance: share(&weight) });
            }
            let Some((again, weight)) = matching else { break };
            (so_far, chance) = (self.lengthen(&so_far, again, traits.action)?, share(&weight));
        }
        Ok(chains)
    }

    /// What a die has become once one more face is drawn for it.
    fn lengthen(
        &mut self,
        so_far: &KindCounts,
        drawn: KindId,
        action: Action<f64>,
    ) -> Result<KindCounts> {
        let (Action::Explode(mode), Some(first)) = (action, so_far.parts().first()) else {
            return Ok(KindCounts::of(drawn, 1));
        };
        let (zero, extra) = (Table::certain(&[0.0]), self.table(drawn));
        let base = if mode.compounds() { self.table(first.kind) } else { &zero };
        let mut sums = TableBuilder::new(1, base.total.times(&extra.total), self.meter);
        for ((sum, weight), (face, share)) in
            base.rows().flat_map(|a| extra.rows().map(move |b| (a, b)))
        {
            let face = Binary::Subtract.apply(face[0], mode.penalty())?;
            sums.add([Binary::Add.apply(sum[0], face)?], weight.times(share))?;
        }
        let mut becomes = if mode.compounds() { KindCounts::new() } else { so_far.clone() };
        becomes.add(self.kind_like(sums.finish())?, 1);
        Ok(becomes)
    }
}
