//! Kinds of die, and what each modifier does to a mixture of hands.

use std::collections::BTreeMap;

use super::mixture::{Alike, Hands, KindCounts, KindId, Mixture};
use super::{Pass, Solver, Thrown};
use crate::base::number::{self, Binary};
use crate::cost::odds as price;
use crate::dice::{Action, Caps, ExplodeMode, Retry, Shape, Trigger};
use crate::odds::meter::{Meter, beyond_reach, unbounded};
use crate::odds::table::{Table, TableBuilder};
use crate::odds::weight::Weight;
use crate::{Error, Result};

/// The distribution of one die: normalised and ascending.
pub(super) struct DieKind<W> {
    table: Table<W>,
    /// Whether dice of this kind all differ, as if drawn from a bag. Its faces then weigh the same.
    pub distinct: bool,
}

/// A kind of die divided by whether it sets a modifier off. Each side has its weight, out of `total`.
#[derive(Clone)]
pub(super) struct Division<W> {
    pub matching: Option<(KindId, W)>,
    pub other: Option<(KindId, W)>,
    pub total: W,
}

/// What a kind of die becomes, with the probability that was cut from its end.
#[derive(Clone, Copy)]
pub(super) struct Changed {
    pub kind: KindId,
    pub lost: f64,
}

/// One modifier at work, remembering what it has made of each kind.
pub(super) struct PassOdds<'a, W> {
    pub trigger: Trigger<'a>,
    pub die: KindId,
    divided: BTreeMap<KindId, Division<W>>,
    changed: BTreeMap<KindId, Changed>,
}

impl<'a, W> PassOdds<'a, W> {
    pub fn new(pass: Pass<'a>, shape: Shape<'a>, die: KindId) -> Self {
        Self {
            trigger: Trigger { pass, shape },
            die,
            divided: BTreeMap::new(),
            changed: BTreeMap::new(),
        }
    }
}

pub(super) fn unordered() -> Error {
    beyond_reach("exact odds cannot follow a cap when the order of unlike dice matters".into())
}

impl<W: Weight> Solver<'_, W> {
    pub(super) fn table(&self, kind: KindId) -> &Table<W> {
        &self.kinds[kind.0].table
    }

    pub(super) fn is_distinct(&self, kind: KindId) -> bool {
        self.kinds[kind.0].distinct
    }

    pub(super) fn has_distinct(&self, hand: &KindCounts) -> bool {
        hand.parts().iter().any(|part| self.is_distinct(part.kind))
    }

    fn kind(&mut self, table: Table<W>) -> Result<KindId> {
        if let [value] = table.cells[..] {
            return self.point(value);
        }
        self.meter.spend(table.len(), table.row_bytes())?;
        self.meter
            .fit(table.len().saturating_mul(self.kinds.len() / 16 + 1), 4 * table.row_bytes())?;
        self.kinds.push(DieKind { table: table.sorted(self.meter)?.normalized(), distinct: false });
        Ok(KindId(self.kinds.len() - 1))
    }

    /// The kind for a table, which is an earlier one if they are alike.
    pub(super) fn kind_like(&mut self, table: Table<W>) -> Result<KindId> {
        let new = self.kind(table)?;
        self.meter.spend(new.0, price::TEST)?;
        let is_alike = |&old: &KindId| !self.is_distinct(old) && self.table(old) == self.table(new);
        Ok((0..new.0).map(KindId).find(is_alike).unwrap_or(new))
    }

    pub(super) fn point(&mut self, value: f64) -> Result<KindId> {
        self.meter.spend(1, price::SMALL_TABLE)?;
        self.meter.fit(self.points.len(), price::TABLE_BYTES)?;
        Ok(*self.points.entry(value.to_bits()).or_insert_with(|| {
            self.kinds.push(DieKind { table: Table::certain(&[value]), distinct: false });
            KindId(self.kinds.len() - 1)
        }))
    }

    pub(super) fn die(&mut self, shape: Shape<'_>) -> Result<KindId> {
        let total = W::whole(shape.size().into());
        let table = match shape {
            Shape::Numbered(sides) => {
                self.meter.fit(sides as usize, price::FACE_BYTES)?;
                self.meter.left_after(sides as usize, price::ROW)?;
                let cells = (1..=sides).map(f64::from).collect();
                Table { width: 1, cells, weights: vec![W::one(); sides as usize], total }
            }
            Shape::Listed(faces) => {
                let mut table = TableBuilder::new(1, total, self.meter);
                for (value, weight) in faces.listed() {
                    table.add([value], W::whole(weight.into()))?;
                }
                table.finish()
            }
        };
        self.kind_like(table)
    }

    /// The cards of a deck, as dice that all differ. Copies of a card are faces of their own.
    pub(super) fn deck(&mut self, shape: Shape<'_>) -> Result<KindId> {
        let cards = shape.size() as usize;
        self.meter.fit(cards, price::FACE_BYTES)?;
        self.meter.spend(cards, price::SLOW_NUMBER)?;
        let mut cells = Vec::from_iter((0..shape.size()).map(|position| shape.face(position)));
        cells.sort_unstable_by(f64::total_cmp);
        let table = Table { width: 1, cells, weights: vec![W::one(); cards], total: W::one() };
        self.kinds.push(DieKind { table: table.normalized(), distinct: true });
        Ok(KindId(self.kinds.len() - 1))
    }

    /// The hands that a pool can be after these passes.
    pub(super) fn hands(
        &mut self,
        pool: &Thrown<'_>,
        die: KindId,
        passes: &[Pass<'_>],
    ) -> Result<Hands<W>> {
        let last_unique = passes.iter().rposition(|pass| pass[0].traits().needs_order);
        let (first, rest) = passes.split_at(last_unique.map_or(0, |last| last + 1));
        let is_picked = |pass: Pass<'_>| matches!(pass[0].traits().action, Action::Picked(_));
        if first.iter().any(|pass| Caps::of(pass) != Caps::NONE || is_picked(pass)) {
            return Err(unordered());
        }
        let table = self.table(die);
        let start = match first {
            [] => Mixture::certain(KindCounts::of(die, pool.count)),
            // Rerolling every duplicate of a fair die makes each set of faces equally likely.
            [pass]
                if pass[0].traits().action == Action::Unique(Retry::UntilSettled)
                    && table.weights.iter().all(|weight| *weight == table.weights[0])
                    && table
                        .cells
                        .iter()
                        .all(|&face| Trigger { pass, shape: pool.shape }.matches(face)) =>
            {
                self.kinds.push(DieKind { table: table.clone(), distinct: true });
                Mixture::certain(KindCounts::of(KindId(self.kinds.len() - 1), pool.count))
            }
            _ => self.in_order(pool, die, first)?,
        };
        rest.iter().try_fold(start, |hands, pass| self.modify(&hands, pass, pool.shape, die))
    }

    /// Applies a pass that does not depend on the order of the dice.
    pub(super) fn modify(
        &mut self,
        hands: &Hands<W>,
        pass: Pass<'_>,
        shape: Shape<'_>,
        die: KindId,
    ) -> Result<Hands<W>> {
        let mut pass_odds = PassOdds::new(pass, shape, die);
        let (mut after, tail) = (Mixture::empty(), self.losses.tail);
        for (hand, weight) in hands.entries() {
            let before = std::mem::take(&mut self.losses.tail);
            let becomes = if let Action::Picked(verb) = pass[0].traits().action {
                self.picked(hand, verb, pass, die)?
            } else if !pass[0].traits().acts_alone {
                self.reveal(hand, pass)?
            } else if self.has_distinct(hand) {
                let revealed = self.reveal(hand, &[])?;
                self.modify(&revealed, pass, shape, die)?
            } else if Caps::of(pass) != Caps::NONE {
                self.capped(hand, &mut pass_odds)?
            } else {
                self.modify_each(hand, &mut pass_odds)?
            };
            self.losses.tail = before + self.losses.tail * weight.over(hands.total());
            let total = hands.total().times(becomes.total());
            for (hand, share) in becomes.entries() {
                after.add(hand.clone(), &weight.times(share), &total, self.meter)?;
            }
        }
        // Only what is endless already may lose its unlikeliest hands.
        if self.losses.tail > tail {
            self.losses.tail += after.prune(self.cutoff);
        }
        Ok(after)
    }

    fn modify_each(
        &mut self,
        hand: &KindCounts,
        pass_odds: &mut PassOdds<'_, W>,
    ) -> Result<Hands<W>> {
        let (mut hands, mut changed) = (Mixture::certain(KindCounts::new()), KindCounts::new());
        for &Alike { kind, count } in hand.parts() {
            match self.change(kind, pass_odds)? {
                Some(Changed { kind, lost }) => {
                    self.losses.tail += lost * count as f64;
                    changed.add(kind, count);
                }
                None => {
                    hands = hands.product(&self.recount(kind, count, pass_odds)?, self.meter)?
                }
            }
        }
        hands.product(&Mixture::certain(changed), self.meter)
    }

    pub(super) fn divide(
        &mut self,
        kind: KindId,
        pass_odds: &mut PassOdds<'_, W>,
    ) -> Result<Division<W>> {
        if let Some(known) = pass_odds.divided.get(&kind) {
            return Ok(known.clone());
        }
        let trigger = pass_odds.trigger;
        self.meter.spend(self.table(kind).len(), price::TEST * trigger.pass.len() as u64)?;
        let mut side = |wanted: bool| {
            let table = self.table(kind).filter(|row, _| trigger.matches(row[0]) == wanted);
            let weight = table.sum();
            (table.len() > 0).then(|| Ok((self.kind(table)?, weight))).transpose()
        };
        let (matching, other) = (side(true)?, side(false)?);
        let division = Division { matching, other, total: self.table(kind).total.clone() };
        Ok(pass_odds.divided.entry(kind).or_insert(division).clone())
    }

    /// What a pass makes of a kind of die, if it makes exactly one die of each, whatever the others show.
    pub(super) fn change(
        &mut self,
        kind: KindId,
        pass_odds: &mut PassOdds<'_, W>,
    ) -> Result<Option<Changed>> {
        let (traits, meter, mut lost) = (pass_odds.trigger.pass[0].traits(), self.meter, 0.0);
        if traits.adds_dice {
            return Ok(None);
        } else if let Some(&known) = pass_odds.changed.get(&kind) {
            return Ok(Some(known));
        }
        let table = match traits.action {
            Action::Clamp(op, bound) => self.table(kind).map(meter, |x| op.raw(x, bound))?,
            Action::Explode(mode) => self.compound(kind, mode, pass_odds, &mut lost)?,
            Action::Reroll(retry) => {
                let settled = match retry {
                    Retry::UntilSettled => self.divide(pass_odds.die, pass_odds)?.other,
                    Retry::Once => None,
                };
                let again = settled.map_or(pass_odds.die, |(settled, _)| settled);
                let Division { matching, other, total } = self.divide(kind, pass_odds)?;
                let mut table = TableBuilder::new(1, W::one(), meter);
                for (kind, weight) in
                    other.into_iter().chain(matching.map(|(_, weight)| (again, weight)))
                {
                    table.mix_in(self.table(kind), &weight, &total)?;
                }
                table.finish()
            }
            Action::Select(_) | Action::Unique(_) | Action::Picked(_) => return Ok(None),
            Action::Cap(..)
            | Action::Pick(_)
            | Action::Success
            | Action::Failure
            | Action::Mark(_)
            | Action::Sort(_) => {
                return Ok(Some(Changed { kind, lost }));
            }
        };
        let changed = Changed { kind: self.kind(table)?, lost };
        Ok(Some(*pass_odds.changed.entry(kind).or_insert(changed)))
    }

    /// One die with its chain added in, in the order rolled.
    fn compound(
        &self,
        kind: KindId,
        mode: ExplodeMode,
        pass_odds: &PassOdds<'_, W>,
        lost: &mut f64,
    ) -> Result<Table<W>> {
        let (trigger, die) = (pass_odds.trigger, self.table(pass_odds.die));
        let mut ended = TableBuilder::new(1, W::one(), self.meter);
        ended.mix_in(
            &self.table(kind).filter(|row, _| !trigger.matches(row[0])),
            &W::one(),
            &W::one(),
        )?;
        let mut open = self.table(kind).filter(|row, _| trigger.matches(row[0]));
        for round in 0.. {
            if open.len() == 0 {
                break;
            } else if round > 0 && W::EXACT {
                return Err(unbounded());
            } else if round > 0 && open.probability() < self.cutoff {
                *lost = open.probability().max(f64::MIN_POSITIVE);
                break;
            }
            self.meter.left_after(open.len().saturating_mul(die.len()), price::ROW)?;
            let total = open.total.times(&die.total);
            let factor = ended.align(&total)?;
            let mut still_open = TableBuilder::new(1, total, self.meter);
            for (&face, face_weight) in die.cells.iter().zip(&die.weights) {
                for (&sum, weight) in open.cells.iter().zip(&open.weights) {
                    let sum =
                        Binary::Add.apply(sum, Binary::Subtract.apply(face, mode.penalty())?)?;
                    match trigger.matches(face) {
                        true => still_open.add([sum], weight.times(face_weight))?,
                        false => ended.add([sum], weight.times(face_weight).times(&factor))?,
                    };
                }
            }
            open = still_open.finish();
        }
        Ok(ended.finish())
    }

    /// The kinds of the extra dice: the one that ends a chain, and those that carry it on, with the
    /// chance of that.
    pub(super) fn extras(
        &mut self,
        mode: ExplodeMode,
        pass_odds: &mut PassOdds<'_, W>,
    ) -> Result<(KindId, Option<(KindId, f64)>)> {
        let Division { matching, other, total } = self.divide(pass_odds.die, pass_odds)?;
        let Some((last, _)) = other.filter(|_| mode != ExplodeMode::Once) else {
            return Ok((pass_odds.die, None));
        };
        if matching.is_some() && W::EXACT {
            return Err(unbounded());
        }
        let mut penalised = |kind: KindId| {
            if mode.penalty() == 0.0 {
                return Ok(kind);
            }
            if let Some(known) = pass_odds.changed.get(&kind) {
                return Ok(known.kind);
            }
            number::checked(self.table(kind).cells[0] - mode.penalty())?;
            let lowered = self.kind(
                self.table(kind).map(self.meter, |x| Binary::Subtract.raw(x, mode.penalty()))?,
            )?;
            Ok::<_, Error>(
                pass_odds.changed.entry(kind).or_insert(Changed { kind: lowered, lost: 0.0 }).kind,
            )
        };
        let more =
            matching.map(|(kind, weight)| Ok::<_, Error>((penalised(kind)?, weight.over(&total))));
        let more = more.transpose()?;
        Ok((penalised(last)?, more))
    }

    fn pay_for_binomial(&self, dice: usize, total: &W) -> Result<()> {
        let words = if W::EXACT { dice as u64 / 8 + 1 } else { 1 };
        self.meter.spend(dice, price::BRANCH * W::product_cost(total, total).saturating_mul(words))
    }

    /// The hands of those dice that match.
    fn thin(&self, count: usize, division: Division<W>) -> Result<Hands<W>> {
        let Division { matching, other, total } = division;
        let Some((kind, chance)) = matching else { return Ok(Mixture::certain(KindCounts::new())) };
        let Some((_, otherwise)) = other else {
            return Ok(Mixture::certain(KindCounts::of(kind, count)));
        };
        self.pay_for_binomial(count, &total)?;
        let (mut hands, total) = (Mixture::empty(), W::rest(count, &total));
        for (kept, ways) in W::split(count, &chance, &otherwise).iter().enumerate() {
            let weight = ways.times(&W::rest(count - kept, &otherwise));
            hands.add(KindCounts::of(kind, kept), &weight, &total, self.meter)?;
        }
        Ok(hands)
    }

    /// A pass that changes how many dice there are. Some of them set it off. Each that explodes gains
    /// one die that ends its chain, and between them they gain a negative-binomial number that do not.
    fn recount(
        &mut self,
        kind: KindId,
        count: usize,
        pass_odds: &mut PassOdds<'_, W>,
    ) -> Result<Hands<W>> {
        let Division { matching, other, total } = self.divide(kind, pass_odds)?;
        let Action::Explode(mode) = pass_odds.trigger.pass[0].traits().action else {
            return self.thin(count, Division { matching, other, total });
        };
        let Some((exploding, chance)) = matching else {
            return Ok(Mixture::certain(KindCounts::of(kind, count)));
        };
        let (last, more) = self.extras(mode, pass_odds)?;
        let (quiet, otherwise) = other.unwrap_or((kind, W::zero()));
        self.pay_for_binomial(count, &total)?;
        let (mut hands, total) = (Mixture::empty(), W::rest(count, &total));
        for (chains, ways) in W::split(count, &chance, &otherwise).iter().enumerate() {
            let weight = ways.times(&W::rest(count - chains, &otherwise));
            let mut hand = KindCounts::of(quiet, count - chains);
            hand.add(exploding, chains);
            hand.add(last, chains);
            let Some((again, chance)) = more.filter(|_| chains > 0) else {
                hands.add(hand, &weight, &total, self.meter)?;
                continue;
            };
            let probability = weight.over(&total);
            let allowed = self.cutoff / count as f64;
            if probability <= allowed {
                self.losses.tail += probability;
                continue;
            }
            let (lengths, lost) =
                negative_binomial(chains, chance, allowed / probability, self.meter)?;
            self.losses.tail += (probability * lost).max(f64::MIN_POSITIVE);
            for (extras, share) in lengths.into_iter().enumerate() {
                let mut hand = hand.clone();
                hand.add(again, extras);
                hands.add(hand, &W::approximately(probability * share), &total, self.meter)?;
            }
        }
        Ok(hands)
    }
}

/// For `chains` that each go on with this chance: the probability of each number of continuations
/// among them all, and of the numbers left out, which is at most `cutoff`.
pub(super) fn negative_binomial(
    chains: usize,
    chance: f64,
    cutoff: f64,
    meter: &Meter,
) -> Result<(Vec<f64>, f64)> {
    let ratio = |count: usize| chance * (chains + count) as f64 / (count + 1) as f64;
    let peak = (chance * (chains - 1) as f64 / (1.0 - chance)) as usize;
    meter.spend(peak, price::TERM)?;
    meter.fit(peak, price::WEIGHT_BYTES)?;
    let mut weights = vec![1.0; peak + 1];
    for count in (0..peak).rev() {
        weights[count] = weights[count + 1] / ratio(count);
    }
    let mut total: f64 = weights.iter().sum();
    loop {
        // The ratios only fall, so a geometric series bounds all that follows.
        let (last, next) = (weights[weights.len() - 1], ratio(weights.len() - 1));
        let beyond = last * next / (1.0 - next);
        if next < 1.0 && beyond <= cutoff * total {
            total += beyond;
            return Ok((weights.iter().map(|weight| weight / total).collect(), beyond / total));
        }
        meter.spend(1, price::TERM)?;
        meter.fit(weights.len(), price::WEIGHT_BYTES)?;
        weights.push(last * next);
        total += last * next;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chains_have_negative_binomial_lengths_and_a_tail_that_is_counted() {
        let (lengths, lost) = negative_binomial(2, 0.25, 1e-12, &Meter::new(1 << 20)).unwrap();
        for (extras, share) in (0..).zip(&lengths) {
            assert!((share - f64::from(extras + 1) * 0.25f64.powi(extras) * 0.5625).abs() < 1e-12);
        }
        assert!(
            lost > 0.0 && lost <= 1e-12 && (lengths.iter().sum::<f64>() + lost - 1.0).abs() < 1e-15
        );
    }
}
