//! Rolling any pool or group, one modifier at a time. This is the plain definition that the kernels,
//! lanes and odds are tested against.
//!
//! With `TRACE`, dice stay in the roller until the next roll, and are the trace. Without it they are
//! swept away once tallied. Both spend the same budget and make the same draws.

use std::ops::Range;

use crate::base::limits::Budget;
use crate::base::map::Set;
use crate::base::number::{self, Binary};
use crate::bytecode::{GroupId, PoolId, Unit};
use crate::cost;
use crate::dice::question::{self, Scoring, descending};
use crate::dice::{
    Action, Caps, Die, ExplodeMode, Modifier, Retry, Rolled, SpareDie, Trigger, Verb,
    fill_modifiers, passes,
};
use crate::ir::Mention;
use crate::roll::held::HeldPools;
use crate::roll::rng::draw;
use crate::{DiceSource, Fate, Result};

/// A run of dice in the trace.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Record {
    pub owner: Owner,
    pub mention: Mention,
    /// The positions of each die, or 0 for a group's totals.
    pub size: u32,
    /// The index just past its dice.
    pub end: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Owner {
    Pool(PoolId),
    /// The "dice" are the totals of this group's items.
    Group(GroupId),
    /// They are the text faces of a held pool, which this group has been through.
    Symbols(GroupId),
}

/// A pool that waits for a tally.
#[derive(Clone, Debug, Default)]
pub(super) struct Waiting {
    pub dice: Range<usize>,
    pub is_text: bool,
    total: f64,
}

/// The dice of one roll, and scratch space that is reused so that a warm roll allocates nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Roller {
    pub dice: Vec<Rolled>,
    pub records: Vec<Record>,
    /// Dice as they were before a reroll, and the faces of compounded chains.
    pub past: Vec<Rolled>,
    /// What the next record is for. Kernels know their own.
    pub mention: Mention,
    /// The answers of the last tally.
    pub answers: Vec<f64>,
    pub held: HeldPools,
    pub(super) thrown: Vec<Waiting>,
    pub(super) modifiers: Vec<Modifier<f64>>,
    /// The values of a kernel's dice, when it has to rank them one by one.
    pub(super) wholes: Vec<i64>,
    spare: Vec<Rolled>,
    pub(super) values: Vec<f64>,
    pub(super) sorting: Vec<(u32, Rolled)>,
    seen: Set<u64>,
    weighed: SpareDie,
    deck: SpareDie,
}

/// What rolling needs from the roll in progress.
pub(crate) struct RollContext<'a, S> {
    pub unit: &'a Unit,
    pub source: &'a mut S,
    pub budget: &'a mut Budget,
}

impl<S: DiceSource> RollContext<'_, S> {
    /// Pays for and draws one more die.
    #[inline]
    fn extra(&mut self, die: Die<'_>) -> Result<f64> {
        self.budget.spend_dice(1)?;
        Ok(die.shape.face(draw(self.source, die)?))
    }
}

impl Roller {
    #[inline]
    pub fn clear(&mut self) {
        self.dice.clear();
        self.records.clear();
        self.past.clear();
        self.thrown.clear();
    }

    /// A copy of the trace, without the scratch space.
    pub fn trace(&self) -> Self {
        let (dice, records, past) = (self.dice.clone(), self.records.clone(), self.past.clone());
        Self { dice, records, past, ..Self::default() }
    }

    /// Gives the trace the dice that have been laid since the last record.
    #[inline(always)]
    pub(super) fn record(&mut self, owner: Owner, mention: Mention, size: u32) {
        self.records.push(Record { owner, mention, size, end: self.dice.len() });
    }

    /// The total of the last pool that was thrown and not yet tallied.
    #[inline]
    pub fn last_thrown(&self) -> f64 {
        self.thrown.last().map_or(0.0, |pool| pool.total)
    }

    /// Rolls a pool with the numbers that `next` gives, and returns its total.
    #[inline(never)]
    pub fn roll<const TRACE: bool>(
        &mut self,
        id: PoolId,
        mut next: impl FnMut() -> f64,
        rolling: &mut RollContext<'_, impl DiceSource>,
    ) -> Result<f64> {
        // Numbered dice that are only added up need not be stored, unless they are shown. That halves
        // the time of a deep recursion, which tuned code cannot take.
        let (pool, texts) = (&rolling.unit.pools[id.index()].dice, &rolling.unit.texts);
        if !TRACE && pool.faces.is_none() && pool.modifiers.is_empty() && !pool.is_maxed {
            let (limits, spare) = (&rolling.budget.limits, &mut self.weighed);
            let (count, shape) = pool.resolve(&mut next, limits, &mut self.modifiers, spare)?;
            rolling.budget.spend_dice(count)?;
            let add = |total: f64, _| {
                Ok(total + f64::from(draw(rolling.source, Die { shape, texts })?) + 1.0)
            };
            return number::checked((0..count).try_fold(0.0, add)?);
        }
        self.throw::<TRACE>(id, next, rolling)?;
        let Waiting { dice, total, .. } = self.thrown.pop().unwrap_or_default();
        if !TRACE {
            self.dice.truncate(dice.start);
        }
        Ok(total)
    }

    /// Rolls a pool and leaves it for [`tally`](Self::tally).
    #[inline(never)]
    pub fn throw<const TRACE: bool>(
        &mut self,
        id: PoolId,
        next: impl FnMut() -> f64,
        rolling: &mut RollContext<'_, impl DiceSource>,
    ) -> Result<()> {
        let mut spare = std::mem::take(&mut self.weighed);
        let thrown = self.throw_with::<TRACE>(id, next, rolling, &mut spare);
        self.weighed = spare;
        thrown
    }

    #[inline(always)]
    fn throw_with<const TRACE: bool>(
        &mut self,
        id: PoolId,
        mut next: impl FnMut() -> f64,
        rolling: &mut RollContext<'_, impl DiceSource>,
        spare: &mut SpareDie,
    ) -> Result<()> {
        let unit = rolling.unit;
        let pool = &unit.pools[id.index()].dice;
        rolling.budget.spend_steps(cost::of_weights(pool))?;
        let (count, shape) =
            pool.resolve(&mut next, &rolling.budget.limits, &mut self.modifiers, spare)?;
        rolling.budget.spend_dice(count)?;
        rolling.budget.spend_steps(cost::of_filling(pool, self.modifiers.len()))?;
        rolling.budget.check_ends(count, shape, &self.modifiers)?;

        let die = Die { shape, texts: &unit.texts };
        let start = self.dice.len();
        if pool.is_deck {
            rolling.budget.spend_steps(cost::of_cards(count, shape.faces()))?;
            self.deck.shuffle(shape);
        }
        for _ in 0..count {
            let face = match (pool.is_maxed, pool.is_deck) {
                (true, _) => shape.highest(),
                (_, true) => {
                    let position = draw(rolling.source, Die { shape: self.deck.deck(), ..die })?;
                    self.deck.deal(position)
                }
                _ => shape.face(draw(rolling.source, die)?),
            };
            self.dice.push(Rolled::new(face));
        }
        let modifiers = std::mem::take(&mut self.modifiers);
        let total = self.modify::<TRACE>(start, &modifiers, die, rolling);
        self.modifiers = modifiers;
        self.thrown.push(Waiting {
            dice: start..self.dice.len(),
            is_text: pool.is_text(),
            total: total?,
        });
        if TRACE {
            self.record(Owner::Pool(id), self.mention, shape.size());
        }
        Ok(())
    }

    fn modify<const TRACE: bool>(
        &mut self,
        start: usize,
        modifiers: &[Modifier<f64>],
        die: Die<'_>,
        rolling: &mut RollContext<'_, impl DiceSource>,
    ) -> Result<f64> {
        let shape = die.shape;
        for pass in passes(modifiers) {
            let dice = &mut self.dice[start..];
            rolling.budget.spend_steps(cost::of_pass(pass).saturating_mul(dice.len() as u64))?;
            let trigger = Trigger { pass, shape };
            let matches = |value| trigger.matches(value);
            match pass[0].traits().action {
                Action::Select(selection) => selection.apply(dice, &mut self.values),
                Action::Picked(Verb::Keep | Verb::Drop) => {
                    question::select(pass, dice, &mut self.values)
                }
                Action::Picked(Verb::Reroll) => {
                    question::pick(pass, dice, &mut self.values);
                    for rolled in dice.iter_mut().filter_map(|it| it.take_pick().then_some(it)) {
                        replace::<TRACE>(rolled, rolling.extra(die)?, &mut self.past);
                    }
                }
                Action::Clamp(op, bound) => clamp(dice, op, bound),
                Action::Explode(mode) => {
                    let picks = pass.iter().filter_map(Modifier::pick).count() as u64;
                    self.explode::<TRACE>(start, mode, Caps::of(pass), matches, || {
                        rolling.budget.spend_steps(picks)?;
                        rolling.extra(die)
                    })?
                }
                Action::Reroll(retry) => {
                    let extra = || {
                        rolling.budget.spend_steps(cost::of_pass(pass))?;
                        rolling.extra(die)
                    };
                    match Caps::of(pass) {
                        Caps::NONE => self.reroll::<TRACE>(start, retry, matches, extra)?,
                        _ => self.reroll_capped::<TRACE>(start, retry, trigger, extra)?,
                    }
                }
                Action::Unique(retry) => {
                    self.unique::<TRACE>(start, retry, trigger, die, rolling)?
                }
                Action::Cap(..) | Action::Pick(_) | Action::Success | Action::Failure => {}
                Action::Mark(_) | Action::Sort(_) => {}
            }
        }
        let dice = &mut self.dice[start..];
        for pass in modifiers.chunks(1).filter(|pass| pass[0].traits().comes_last) {
            rolling.budget.spend_steps(cost::of_pass(pass) * dice.len() as u64)?;
            if let (Action::Mark(fate), true) = (pass[0].traits().action, TRACE) {
                for die in dice.iter_mut().filter(|die| die.is_kept()) {
                    die.mark_if(fate, Trigger { pass, shape }.matches(die.value));
                }
            }
        }
        if TRACE {
            question::sort(modifiers, dice, &mut self.sorting);
        }
        question::total(Scoring::of(modifiers), dice, &mut self.values)
    }

    /// Explodes the dice from `start` on. `extra` pays for and draws one more face.
    #[inline(always)]
    pub(super) fn explode<const TRACE: bool>(
        &mut self,
        start: usize,
        mode: ExplodeMode,
        mut caps: Caps,
        matches: impl Fn(f64) -> bool,
        mut extra: impl FnMut() -> Result<f64>,
    ) -> Result<()> {
        self.spare.clear();
        self.spare.extend(self.dice.drain(start..));
        for &parent in &self.spare {
            let mut last = parent;
            let mut explodes = parent.is_kept() && matches(parent.value);
            let mut left = caps.die;
            while explodes && left.min(caps.pool) > 0 {
                (left, caps.pool) = (left - 1, caps.pool - 1);
                let face = extra()?;
                let value = Binary::Subtract.apply(face, mode.penalty())?;
                last.mark_if(Fate::Exploded, true);
                if mode.compounds() {
                    if TRACE {
                        lengthen_chain(&mut last, face, &mut self.past);
                    }
                    last.value = Binary::Add.apply(last.value, value)?;
                } else {
                    self.dice.push(std::mem::replace(&mut last, Rolled::new(value)));
                    last.mark_if(Fate::Extra, true);
                }
                explodes = mode != ExplodeMode::Once && matches(face);
            }
            self.dice.push(last);
        }
        Ok(())
    }

    /// Moves each extra die behind its parent, given `count` dice from `first` and then their chains.
    #[inline]
    pub(super) fn follow_parents(&mut self, first: usize, count: usize) {
        let dice = &mut self.dice[first..];
        self.spare.clear();
        self.spare.extend_from_slice(dice);
        let (mut parent, mut extra, mut in_chain) = (0, count, false);
        for die in dice {
            *die = self.spare[if in_chain { extra } else { parent }];
            (parent, extra) = (parent + usize::from(!in_chain), extra + usize::from(in_chain));
            in_chain = die.is(Fate::Exploded);
        }
    }

    #[inline(always)]
    pub(super) fn reroll<const TRACE: bool>(
        &mut self,
        start: usize,
        retry: Retry,
        matches: impl Fn(f64) -> bool,
        mut extra: impl FnMut() -> Result<f64>,
    ) -> Result<()> {
        for rolled in self.dice[start..].iter_mut().filter(|die| die.is_kept()) {
            while matches(rolled.value) {
                replace::<TRACE>(rolled, extra()?, &mut self.past);
                if retry == Retry::Once {
                    break;
                }
            }
        }
        Ok(())
    }

    fn reroll_capped<const TRACE: bool>(
        &mut self,
        start: usize,
        retry: Retry,
        trigger: Trigger<'_>,
        mut extra: impl FnMut() -> Result<f64>,
    ) -> Result<()> {
        let (Caps { pool: mut left, die: each }, dice) =
            (Caps::of(trigger.pass), &mut self.dice[start..]);
        self.sorting.clear();
        self.sorting.extend((0..).zip(dice.iter().copied()).filter(|(_, die)| die.is_kept()));
        if let Some(end) = Caps::first_end(trigger.pass) {
            question::sort_from(end, &mut self.sorting);
        }
        for &(index, _) in &self.sorting {
            let rolled = &mut dice[index as usize];
            for _ in 0..each.min(left).min(if retry == Retry::Once { 1 } else { u64::MAX }) {
                if !trigger.matches(rolled.value) {
                    break;
                }
                replace::<TRACE>(rolled, extra()?, &mut self.past);
                left -= 1;
            }
        }
        Ok(())
    }

    fn unique<const TRACE: bool>(
        &mut self,
        start: usize,
        retry: Retry,
        trigger: Trigger<'_>,
        die: Die<'_>,
        rolling: &mut RollContext<'_, impl DiceSource>,
    ) -> Result<()> {
        // The faces that would be rerolled. Once that is all of them, no reroll can succeed.
        let mut taken = 0;
        let dice = &mut self.dice[start..];
        // Clearing costs as much as the set's capacity, so a huge pool must not burden small ones.
        if self.seen.capacity() > 1024 + 16 * dice.len() {
            self.seen = Set::default();
        }
        self.seen.clear();
        for rolled in dice.iter_mut().filter(|die| die.is_kept()) {
            while trigger.matches(rolled.value) && self.seen.contains(&rolled.value.to_bits()) {
                if retry == Retry::UntilSettled && taken == die.shape.distinct() {
                    return Err(die.shape.out_of_faces());
                }
                replace::<TRACE>(rolled, rolling.extra(die)?, &mut self.past);
                if retry == Retry::Once {
                    break;
                }
            }
            let value = rolled.value;
            if trigger.matches(value) && self.seen.insert(value.to_bits()) {
                taken += u64::from(die.shape.at_least(value) == Some(value));
            }
        }
        Ok(())
    }

    /// Answers a group's questions, leaving one number for each in `answers`.
    #[inline(never)]
    pub fn tally<const TRACE: bool>(
        &mut self,
        id: GroupId,
        mut next: impl FnMut() -> f64,
        unit: &Unit,
        budget: &mut Budget,
    ) -> Result<()> {
        let group = &unit.groups[id.index()].dice;
        if let Some(function) = group.function() {
            return self.apply::<TRACE>(function, id, next, unit, budget);
        }
        if group.totals() > 0 {
            budget.spend_steps(cost::TOTAL_IN_GROUP * group.totals() as u64)?;
            let start = self.dice.len();
            self.dice.extend((0..group.totals()).map(|_| Rolled::new(next())));
            self.thrown.push(Waiting { dice: start..self.dice.len(), ..Waiting::default() });
            if TRACE {
                self.record(Owner::Group(id), self.mention, 0);
            }
        }
        let first = self.thrown.len() - group.pools().max(group.totals().min(1));
        let members = &self.thrown[first..];
        let dice = || members.iter().flat_map(|pool| &self.dice[pool.dice.clone()]);
        let count = members.iter().map(|pool| pool.dice.len() + 1).sum::<usize>().max(1);
        self.answers.clear();
        for modifiers in &group.questions {
            fill_modifiers(modifiers, &mut next, &mut self.modifiers)?;
            budget.spend_steps((count as u64).saturating_mul(cost::of_question(modifiers)))?;
            if self.answers.is_empty() {
                self.values.clear();
                self.values.extend(dice().filter(|die| die.is_kept()).map(|die| die.value));
                self.values.sort_unstable_by(descending);
            }
            self.answers.push(question::answer(&self.modifiers, &self.values)?);
        }
        // Several questions would contradict one another, so only a lone one marks the dice.
        if TRACE && group.questions.len() == 1 {
            self.spare.clear();
            self.spare.extend(dice());
            for pass in passes(&self.modifiers) {
                question::select(pass, &mut self.spare, &mut self.values);
            }
            question::total(Scoring::of(&self.modifiers), &mut self.spare, &mut self.values)?;
            let mut marked = self.spare.iter();
            for pool in members {
                let dice = &mut self.dice[pool.dice.clone()];
                dice.iter_mut().zip(&mut marked).for_each(|(die, marked)| *die = *marked);
                question::sort(&self.modifiers, dice, &mut self.sorting);
            }
        }
        if let Some(pool) = members.first().filter(|_| !TRACE) {
            self.dice.truncate(pool.dice.start);
        }
        self.thrown.truncate(first);
        Ok(())
    }
}

/// Notes a face that is about to be added into a die.
fn lengthen_chain(die: &mut Rolled, face: f64, past: &mut Vec<Rolled>) {
    let has_chain = die.past.checked_sub(1).is_some_and(|last| past[last as usize].is_link());
    for face in (!has_chain).then_some(die.value).into_iter().chain([face]) {
        past.push(Rolled::link(face, die.past));
        die.past = past.len() as u32;
    }
}

#[inline]
fn replace<const TRACE: bool>(die: &mut Rolled, face: f64, past: &mut Vec<Rolled>) {
    if TRACE {
        past.push(*die);
        die.past = past.len() as u32;
        die.mark_if(Fate::Rerolled, true);
    }
    die.value = face;
}

#[inline]
pub(super) fn clamp(dice: &mut [Rolled], op: Binary, bound: f64) {
    for die in dice.iter_mut().filter(|die| die.is_kept()) {
        let clamped = op.raw(die.value, bound);
        die.mark_if(Fate::Clamped, clamped != die.value);
        die.value = clamped;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::program;
    use crate::{Limits, Scripted, Seeded};

    /// The total of a formula's one pool, with the dice and steps that it spent.
    fn roll(formula: &str, numbers: &[f64], source: &mut impl DiceSource) -> (f64, cost::Spending) {
        let (program, limits) = (program(&format!("it = {formula}")), Limits::default());
        let count = numbers[0] as u64;
        let (budget, mut numbers) = (&mut Budget::new(&limits), numbers.iter().copied());
        let rolling = &mut RollContext { unit: program.unit(), source, budget };
        let total = Roller::default().roll::<true>(PoolId(0), || numbers.next().unwrap(), rolling);
        let spent =
            cost::Spending { dice: limits.dice - budget.dice, steps: limits.steps - budget.steps };
        let most = cost::of_pool(&program.unit().pools[0].dice.modifiers, count, spent.dice);
        assert!(spent.steps <= most.steps, "{formula} spent {spent:?}, and was priced at {most:?}");
        (total.unwrap(), spent)
    }

    #[test]
    fn modifiers_act_in_the_order_written() {
        let (exploded, _) = roll("2d6!kh1", &[2.0, 6.0, 1.0], &mut Scripted::new([6, 2, 3]));
        let (kept, spent) = roll("2d6kh1!", &[2.0, 6.0, 1.0], &mut Scripted::new([6, 2, 3]));
        assert_eq!((exploded, kept, spent.dice), (6.0, 9.0, 3));
    }

    #[test]
    fn a_plain_keep_costs_a_step_for_each_die_and_one_more() {
        let (_, spent) = roll("100d6kh3", &[100.0, 6.0, 3.0], &mut Seeded::new(1));
        assert_eq!(spent, cost::Spending { dice: 100, steps: 101 });
    }

    #[test]
    fn a_maxed_pool_pays_for_a_long_list_of_modifiers_that_it_skips() {
        let (formula, numbers) =
            (format!("maxed(1d6{})", "r1".repeat(160)), [&[1.0, 6.0][..], &[1.0; 160]].concat());
        let spent = cost::Spending { dice: 1, steps: 10 };
        assert_eq!(roll(&formula, &numbers, &mut Seeded::new(1)), (6.0, spent));
    }

    #[test]
    fn no_pool_spends_more_than_its_price() {
        let source = &mut Seeded::new(2);
        for formula in ["5d6r1r2r3", "5d6u", "5d6!ro1dl1", "5d6!!min2cs>3sa", "5d6r1!p>4"] {
            for _ in 0..20 {
                let (total, _) = roll(formula, &[5.0, 6.0, 1.0, 2.0, 3.0], source);
                assert!(total >= 4.0, "{formula}");
            }
        }
    }
}
