//! What a pool or group can come to, and what it can cost, given the bounds of its numbers.

mod held;

use smallvec::SmallVec;

use super::bounds::Bounds;
use crate::base::number::{Binary, Compare, LARGEST};
use crate::cost::{self, Spending};
use crate::dice::{
    Action, End, ExplodeMode, Group, Keep, Modifier, Per, Point, Pool, Redraws, Retry, Selection,
    Target, Traits, Verb,
};

/// The most that some code spends.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    pub(crate) most: Spending,
    /// Whether it can explode or reroll without end. It then passes `most` less than once in 10^18.
    pub(crate) is_endless: bool,
}

impl Cost {
    pub(super) const UNKNOWN: Self = Self { most: Spending::UNKNOWN, is_endless: true };

    pub(super) fn steps(steps: u64) -> Self {
        Self { most: Spending::steps(steps), is_endless: false }
    }

    pub(super) fn then(self, next: Self) -> Self {
        Self { most: self.most.then(next.most), is_endless: self.is_endless | next.is_endless }
    }

    pub(super) fn or(self, other: Self) -> Self {
        Self { most: self.most.or(other.most), is_endless: self.is_endless | other.is_endless }
    }

    pub(super) fn times(self, count: u64) -> Self {
        Self { most: self.most.times(count), ..self }
    }

    /// The most dice and steps of any roll, unless they have no end.
    pub fn worst(self) -> Option<Spending> {
        self.likely_worst().filter(|_| !self.is_endless)
    }

    /// The same, leaving aside the rarest of endless chains.
    pub(crate) fn likely_worst(self) -> Option<Spending> {
        // A count that may be any number gives a sum of this size, which is no bound at all.
        (self.most.dice.max(self.most.steps) < 1 << 52).then_some(self.most)
    }
}

/// Dice on the table.
#[derive(Clone, Copy)]
pub(crate) struct Forecast {
    /// How many count toward a total.
    kept: Bounds,
    /// What each shows.
    each: Bounds,
    /// The least that their highest face can be.
    least_top: f64,
    /// What it took to roll them.
    pub cost: Cost,
    /// The steps that each die drawn can cost.
    pub rate: u64,
}

impl Forecast {
    /// The dice of a pool, and its total. No roll that succeeds draws more than `most_dice`.
    pub fn of_pool(pool: &Pool, numbers: &[Bounds], most_dice: f64) -> (Self, Bounds) {
        let mut next = reader(numbers);
        let count = next().as_count();
        let count = Bounds::wholes(count.low.min(most_dice), count.high.min(most_dice));
        let (face, size) = Self::die(pool, &mut next);
        let least_top = if pool.faces.is_none() {
            numbers[1].low.floor().clamp(1.0, face.high)
        } else {
            face.high
        };
        let mut modifiers: SmallVec<[_; 4]> =
            pool.modifiers.iter().map(|modifier| modifier.fill(&mut next)).collect();
        modifiers.retain(|modifier| pool.heeds(modifier));
        let rate = cost::of_each_die(&pool.modifiers);
        let mut dice = Self { kept: count, each: face, least_top, cost: Cost::default(), rate };
        let has_caps = modifiers.iter().any(Modifier::caps);
        let (mut draws, mut chains) = (count.high, None);
        for (index, &modifier) in modifiers.iter().enumerate() {
            let Traits { action, target, redraws, .. } = modifier.traits();
            // The share of draws that end a chain is at least one in this many.
            let is_plain = matches!((action, target), (Action::Explode(_), Target::Face(_)));
            let odds = if is_plain && pool.faces.is_none() { 2.0 } else { size };
            let cap = |per| {
                let later = modifiers[index + 1..].iter().take(16);
                let later = later.skip_while(|it| {
                    matches!(action, Action::Reroll(_)) && it.traits().action == action
                });
                let most = later.take(2).map_while(|it| match it.traits().action {
                    Action::Cap(of, most) => Some(if (of == Per::Die) == (per == Per::Die) {
                        most.as_count().high
                    } else {
                        f64::INFINITY
                    }),
                    _ => None,
                });
                most.fold(f64::INFINITY, f64::min)
            };
            let most = if has_caps {
                cap(Per::Pool).min(cap(Per::Die) * draws.max(1.0))
            } else {
                f64::INFINITY
            };
            let before = dice;
            draws += match redraws {
                Redraws::Never => 0.0,
                Redraws::Once => draws.min(most),
                Redraws::Endless if most.is_finite() => most,
                // By Chernoff's bound, this many draws fail to end n chains once in e^45.
                Redraws::Endless => (2.0 * draws + 90.0) * odds,
            };
            dice.cost.is_endless |= redraws == Redraws::Endless && !most.is_finite();
            // Rerolls side by side are one, so what the last has ruled out stays out.
            let is_joined = matches!(action, Action::Reroll(_))
                && modifiers[..index].last().is_some_and(|last| last.traits().action == action);
            dice.modify(modifier, if is_joined { dice.each } else { face }, most_dice);
            if let Action::Explode(mode) = action {
                let is_last = modifiers[index + 1..].iter().all(|it| it.traits().comes_last);
                chains = (is_last && !pool.is_weighed)
                    .then(|| before.chains(modifier, face, &modifiers))
                    .flatten();
                let extras =
                    if has_caps { cap(Per::Pool).min(cap(Per::Die)) } else { f64::INFINITY };
                dice.cap(before, mode, face, [most, extras]);
            }
            if action == Action::Reroll(Retry::UntilSettled) && !pool.is_weighed && !has_caps {
                dice.rule_out(target, face);
            }
        }
        dice.cost.most = cost::of_pool(&pool.modifiers, count.high as u64, draws as u64);
        dice.cost = dice.cost.then(Cost::steps(cost::of_weights(pool)));
        let total = dice.total(&modifiers);
        (dice, chains.and_then(|it: Bounds| total.within(it.low, it.high)).unwrap_or(total))
    }

    /// The total of these dice once they have exploded, if nothing acts after that. Each chain is some
    /// faces that explode and then one that does not, which says more than the number of dice does.
    fn chains(
        self,
        explosion: Modifier<Bounds>,
        face: Bounds,
        all: &[Modifier<Bounds>],
    ) -> Option<Bounds> {
        let Traits { action: Action::Explode(mode), target, redraws: Redraws::Endless, .. } =
            explosion.traits()
        else {
            return None;
        };
        let Point { compare, number } = match target {
            Target::Point(point) => point,
            // The highest face is not known if the sides are not, but it is one of them.
            _ => {
                Point { compare: Compare::AtLeast, number: Bounds { low: self.least_top, ..face } }
            }
        };
        let counts = all.iter().any(Modifier::counts);
        (face.whole && self.each == face && !(counts && mode.compounds())).then_some(())?;
        let add = |a, b| Bounds::binary(Binary::Add, a, b).bounds;
        let score = |op, less: f64| {
            let [shown, _] = Bounds::assuming(op, face, number)?;
            Some(
                Self {
                    kept: Bounds::only(1.0),
                    each: add(shown, Bounds::only(0.0 - less)),
                    ..self
                }
                .total(all),
            )
        };
        let middle = sum(Bounds::wholes(0.0, LARGEST), score(compare, mode.penalty())?);
        let chain =
            add(add(score(compare, 0.0)?, middle), score(compare.negated(), mode.penalty())?);
        Some(sum(self.kept, chain.join(score(compare.negated(), 0.0)?)))
    }

    /// Narrows what an explosion made of some dice, if it adds at most so many in all and to each.
    fn cap(&mut self, before: Self, mode: ExplodeMode, face: Bounds, [in_all, to_each]: [f64; 2]) {
        if !mode.compounds() {
            self.kept.high = self.kept.high.min(before.kept.high + in_all);
        } else if to_each.is_finite() && self.each.whole {
            let extra = Bounds::binary(Binary::Subtract, face, Bounds::only(mode.penalty())).bounds;
            let chained = sum(Bounds::wholes(0.0, to_each), extra);
            self.each = Bounds::binary(Binary::Add, before.each, chained).bounds;
        }
    }

    /// What a die of the pool can show, and the most positions that it can have.
    fn die(pool: &Pool, next: &mut impl FnMut() -> Bounds) -> (Bounds, f64) {
        let whole = |number: f64| number.floor().clamp(1.0, u32::MAX.into());
        let Some(faces) = pool.faces.as_deref() else {
            let sides = next();
            let lowest = if pool.is_maxed { whole(sides.low) } else { 1.0 };
            return (Bounds::wholes(lowest, whole(sides.high)), whole(sides.high));
        };
        let weigh = |(face, weight): (f64, u32)| {
            (face, if pool.is_weighed { next().high } else { weight.into() })
        };
        let (mut each, mut size) = (None, 0.0);
        for (face, weight) in faces.listed().map(weigh).filter(|&(_, weight)| weight > 0.0) {
            each = Some(Bounds::only(face).join(each.unwrap_or(Bounds::only(face))));
            size += weight;
        }
        let each = each.unwrap_or(Bounds::ANY);
        let is_known = pool.is_maxed && !pool.is_weighed;
        (if is_known { Bounds::only(each.high) } else { each }, whole(size))
    }

    /// Notes that no die ends as one that this would reroll.
    fn rule_out(&mut self, target: Target<Bounds>, face: Bounds) {
        let (compare, number) = match target {
            Target::Point(Point { compare, number }) => (compare, number),
            Target::Face(End::Lowest) => (Compare::Equal, Bounds::only(face.low)),
            Target::Face(End::Highest) | Target::Every | Target::None => return,
        };
        if let Some([each, _]) = Bounds::assuming(compare.negated(), self.each, number) {
            self.each = each;
        }
    }

    /// What each kept die can show, if there is a small and fixed number of them.
    pub fn each_kept(self) -> Option<impl Iterator<Item = Bounds>> {
        let count = self.kept.constant().filter(|&count| count <= 256.0)?;
        Some(std::iter::repeat_n(self.each, count as usize))
    }

    /// The answer to each of a group's questions, and the steps that its dice cost to go through.
    pub fn of_group(
        group: &Group,
        thrown: &[Self],
        numbers: &[Bounds],
    ) -> (SmallVec<[Bounds; 2]>, u64) {
        let (totals, numbers) = numbers.split_at(group.totals());
        let each = totals.iter().copied().chain(thrown.iter().map(|dice| dice.each));
        let mut all = Self {
            kept: Bounds::only(totals.len() as f64),
            each: each.reduce(Bounds::join).unwrap_or(Bounds::only(0.0)),
            least_top: 0.0,
            cost: Cost::default(),
            rate: 0,
        };
        for dice in thrown {
            all.kept = Bounds::binary(Binary::Add, all.kept, dice.kept).bounds;
            all.cost = all.cost.then(dice.cost);
        }
        let mut next = reader(numbers);
        let answer = |question: &Vec<Modifier>| {
            let modifiers: SmallVec<[_; 4]> =
                question.iter().map(|modifier| modifier.fill(&mut next)).collect();
            let mut asked = all;
            modifiers.iter().for_each(|&modifier| asked.modify(modifier, all.each, 0.0));
            asked.total(&modifiers)
        };
        let answers = group.questions.iter().map(answer).collect();
        (answers, all.cost.most.dice.saturating_mul(cost::of_each_member(group)))
    }

    fn modify(&mut self, modifier: Modifier<Bounds>, face: Bounds, most_dice: f64) {
        let apply = |op, a, b| Bounds::binary(op, a, b).bounds;
        match modifier.traits().action {
            Action::Select(Selection::Ranks(Keep { drops, number, .. })) => {
                let op = if drops { Binary::Subtract } else { Binary::Min };
                self.kept = apply(op, self.kept, number.as_count()).as_count();
            }
            Action::Select(Selection::Values(_)) | Action::Picked(Verb::Keep | Verb::Drop) => {
                self.kept.low = 0.0
            }
            Action::Explode(mode) => {
                let extra = apply(Binary::Subtract, face, Bounds::only(mode.penalty()));
                if mode.compounds() {
                    let chained = sum(Bounds::wholes(0.0, most_dice), extra);
                    self.each = apply(Binary::Add, self.each, chained);
                    // Fractions are added to the die one at a time, and round differently.
                    self.each = if self.each.whole { self.each } else { Bounds::ANY };
                } else {
                    let most =
                        if mode == ExplodeMode::Once { 2.0 * self.kept.high } else { most_dice };
                    self.kept.high = most.min(most_dice);
                    self.each = self.each.join(extra);
                }
            }
            Action::Reroll(_) | Action::Unique(_) | Action::Picked(Verb::Reroll) => {
                self.each = self.each.join(face)
            }
            Action::Clamp(op, bound) => self.each = apply(op, self.each, bound),
            Action::Cap(..) | Action::Pick(_) | Action::Success | Action::Failure => {}
            Action::Mark(_) | Action::Sort(_) => {}
        }
    }

    fn total(self, modifiers: &[Modifier<Bounds>]) -> Bounds {
        // Whether a die is sure to match the count of this kind, or sure not to.
        let sure = |kind: Action<Bounds>| {
            let mut counts = modifiers.iter().map(|it| it.traits()).filter(|it| it.action == kind);
            match counts.next().map(|count| count.target) {
                Some(Target::Point(at)) => Bounds::decide(at.compare, self.each, at.number),
                _ => Some(false),
            }
        };
        let each = match (sure(Action::Success), sure(Action::Failure) == Some(false)) {
            _ if !modifiers.iter().any(Modifier::counts) => self.each,
            (Some(true), _) => Bounds::only(1.0),
            (succeeds, never_fails) => {
                Bounds::wholes(f64::from(never_fails) - 1.0, succeeds.is_none().into())
            }
        };
        sum(self.kept, each)
    }
}

fn sum(count: Bounds, each: Bounds) -> Bounds {
    let product = Bounds::binary(Binary::Multiply, count, each).bounds;
    if each.whole || count.high <= 1.0 {
        return product;
    }
    // No sum of fractions, rounded or mended, can pass a sum of the whole numbers around them.
    let each = Bounds::wholes(each.low.floor(), each.high.ceil());
    Bounds { whole: false, ..Bounds::binary(Binary::Multiply, count, each).bounds }
}

fn reader(numbers: &[Bounds]) -> impl FnMut() -> Bounds {
    let mut numbers = numbers.iter();
    move || numbers.next().copied().unwrap_or(Bounds::ANY)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn forecast(modifiers: &[Modifier], numbers: &[f64]) -> (Forecast, Bounds) {
        let numbers = Vec::from_iter(numbers.iter().copied().map(Bounds::only));
        Forecast::of_pool(&Pool { modifiers: modifiers.into(), ..Pool::default() }, &numbers, 1e6)
    }

    #[test]
    fn a_keep_narrows_the_total_but_not_the_dice_drawn() {
        let (dice, total) = forecast(&[Modifier::Keep(End::Highest, ())], &[4.0, 6.0, 3.0]);
        assert_eq!(total, Bounds::wholes(3.0, 18.0));
        assert_eq!(dice.cost.worst(), Some(Spending { dice: 4, steps: 5 }));
    }

    #[test]
    fn only_an_explosion_that_can_go_on_has_no_worst_case() {
        let worst = |mode| {
            let (dice, _) = forecast(&[Modifier::Explode(mode, None)], &[2.0, 6.0]);
            dice.cost.worst()
        };
        assert_eq!(
            (worst(ExplodeMode::Once).map(|most| most.dice), worst(ExplodeMode::Separate)),
            (Some(4), None)
        );
    }

    #[test]
    fn fractions_that_multiply_to_a_whole_number_need_not_add_up_to_it() {
        let (_, total) = forecast(&[Modifier::Max(())], &[20.0, 6.0, 0.1]);
        assert!(total.contains((0..20).fold(0.0, |sum, _| sum + 0.1)));
    }
}
