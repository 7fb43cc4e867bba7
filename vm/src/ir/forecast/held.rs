//! What the functions of held pools can come to.

use super::{Cost, Forecast, reader, sum};
use crate::base::number::{Binary, LARGEST};
use crate::dice::{Modifier, PoolFunction};
use crate::ir::bounds::Bounds;

impl Forecast {
    /// Any number of dice, that may show anything.
    pub const ANY: Self = Self::holding(Bounds::wholes(0.0, LARGEST), Bounds::ANY);

    pub const fn holding(kept: Bounds, each: Bounds) -> Self {
        Self { kept, each, least_top: 0.0, cost: Cost::UNKNOWN, rate: 0 }
    }

    /// Dice that may be these or those.
    pub fn or(self, other: Self) -> Self {
        Self::holding(self.kept.join(other.kept), self.shown_with(other))
    }

    fn shown_with(self, other: Self) -> Bounds {
        match (self.kept.high, other.kept.high) {
            (0.0, _) => other.each,
            (_, 0.0) => self.each,
            _ => self.each.join(other.each),
        }
    }

    /// What a function makes of held pools: a pool, and a number. Only one of them means anything.
    pub fn of_function(
        function: PoolFunction,
        [a, b]: [Self; 2],
        question: &[Modifier],
        numbers: &[Bounds],
    ) -> (Self, Bounds) {
        let (mut next, zero) = (reader(numbers), Bounds::only(0.0));
        let count = |op, a, b| Bounds::binary(op, a, b).bounds.as_count();
        let join = |b: Self| Self::holding(count(Binary::Add, a.kept, b.kept), a.shown_with(b));
        let up_to = |most: f64| Bounds::wholes(a.kept.low.min(1.0), a.kept.high.min(most));
        let faces = if a.each.whole { a.each.high - a.each.low + 1.0 } else { LARGEST };
        match function {
            PoolFunction::Hold | PoolFunction::Join => (join(b), zero),
            PoolFunction::Push => (join(Self::holding(Bounds::only(1.0), next())), zero),
            PoolFunction::Without => {
                let kept = count(Binary::Subtract, a.kept, Bounds { low: 0.0, ..b.kept });
                (Self::holding(kept, a.each), zero)
            }
            PoolFunction::Sets => {
                (Self::holding(up_to(faces), Bounds::wholes(1.0, a.kept.high.max(1.0))), zero)
            }
            PoolFunction::Select | PoolFunction::Total => {
                let (modifiers, mut asked) =
                    (Vec::from_iter(question.iter().map(|it| it.fill(&mut next))), a);
                modifiers.iter().for_each(|&modifier| asked.modify(modifier, a.each, 0.0));
                (asked, asked.total(&modifiers))
            }
            PoolFunction::Rest => {
                (Self::holding(count(Binary::Subtract, a.kept, Bounds::only(1.0)), a.each), zero)
            }
            PoolFunction::Leading => (a, up_to(LARGEST)),
            PoolFunction::Count => (a, a.kept),
            PoolFunction::Nth => {
                (a, if next().high.floor() <= a.kept.low { a.each } else { a.each.join(zero) })
            }
            PoolFunction::Straight => (a, up_to(faces)),
            PoolFunction::Beats => (a, Bounds::wholes(0.0, a.kept.high.min(b.kept.high))),
            // The caller knows the faces, and gives the most of the symbol that one has.
            PoolFunction::Symbols => (a, sum(a.kept, Bounds { low: 0.0, ..next() })),
        }
    }
}
