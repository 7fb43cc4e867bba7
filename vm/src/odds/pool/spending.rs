//! How much of its limits a pool can use, so that odds and tables do not hide a limit's error.

use super::hands::{KindId, negative_binomial};
use super::{Solver, Thrown};
use crate::dice::cost::{self, Spending};
use crate::dice::{ExplodeMode, Modifier, Retry, Trigger, passes};
use crate::odds::meter::Meter;
use crate::odds::weight::Weight;

impl Spending {
    /// The most that a pool spends if it draws at most this many dice.
    pub(super) fn of(pool: &Thrown<'_>, dice: u64) -> Self {
        let each: u64 =
            passes(&pool.modifiers).map(cost::of_pass).sum::<u64>() + pool.modifiers.len() as u64;
        Self {
            dice,
            steps: each.saturating_mul(dice.saturating_add(pool.modifiers.len().min(8) as u64)),
        }
    }
}

impl<W: Weight> Solver<'_, W> {
    /// How many dice a pool draws at most, unless something less likely than the cutoff happens.
    pub(super) fn most_draws(&self, pool: &Thrown<'_>, die: KindId) -> u64 {
        let table = self.table(die);
        let (mut dice, mut draws) = (pool.count as u64, pool.count as u64);
        for (index, pass) in passes(&pool.modifiers).enumerate() {
            let trigger = Trigger { pass, shape: pool.shape };
            if self.meter.spend(table.len(), 4 * pass.len() as u64).is_err() {
                return u64::MAX;
            }
            let matching = || table.filter(|row, _| trigger.matches(row[0]));
            let more = match pass[0] {
                Modifier::Explode(ExplodeMode::Once, _)
                | Modifier::Reroll(Retry::Once, _)
                | Modifier::Unique(Retry::Once, _) => dice,
                // Until some other pass has changed them, the first dice are links like any other.
                Modifier::Explode(..) | Modifier::Reroll(..) => {
                    let first = if index == 0 { 0 } else { dice };
                    first.saturating_add(self.most_repeats(dice, matching().probability()))
                }
                Modifier::Unique(..) => {
                    let mut weights: Vec<f64> =
                        matching().weights.iter().map(|w| w.over(&table.total)).collect();
                    weights.sort_by(|a, b| b.total_cmp(a));
                    let taken = (dice as usize).min(table.len()).saturating_sub(1);
                    dice.saturating_add(self.most_repeats(dice, weights.iter().take(taken).sum()))
                }
                _ => 0,
            };
            draws = draws.saturating_add(more);
            dice = match pass[0] {
                Modifier::Keep(_, kept) => dice.min(kept as u64),
                Modifier::Explode(mode, _) if !mode.compounds() => dice.saturating_add(more),
                _ => dice,
            };
        }
        draws
    }

    fn most_repeats(&self, dice: u64, chance: f64) -> u64 {
        if dice == 0 || chance == 0.0 {
            return 0;
        }
        // A count too long to work out here is far beyond any sensible limit.
        let repeats = (chance < 1.0)
            .then(|| negative_binomial(dice as usize, chance, self.cutoff, &Meter::new(1 << 25)));
        let repeats =
            repeats.and_then(Result::ok).map_or(u64::MAX, |(lengths, _)| lengths.len() as u64);
        self.meter.spend(repeats.min(1 << 22) as usize, 10).map_or(u64::MAX, |()| repeats)
    }
}
