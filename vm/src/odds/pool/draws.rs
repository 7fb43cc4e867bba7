//! How many dice a pool can draw, so that odds and tables do not hide a limit's error.

use super::hands::negative_binomial;
use super::mixture::KindId;
use super::{Solver, Thrown};
use crate::cost::odds as price;
use crate::dice::{Caps, Redraws, Traits, Trigger, passes};
use crate::odds::meter::Meter;
use crate::odds::weight::Weight;

/// A count of repeats that takes longer than this to work out is far beyond any sensible limit.
const COUNTING_STEPS: u64 = 1 << 25;

impl<W: Weight> Solver<'_, W> {
    /// How many dice a pool draws at most, unless something less likely than the cutoff happens.
    pub(super) fn most_draws(&self, pool: &Thrown<'_>, die: KindId) -> u64 {
        let table = self.table(die);
        let (mut dice, mut draws) = (pool.count as u64, pool.count as u64);
        for (index, pass) in passes(&pool.modifiers).enumerate() {
            let trigger = Trigger { pass, shape: pool.shape };
            if self.meter.spend(table.len(), price::TEST * pass.len() as u64).is_err() {
                return u64::MAX;
            }
            let matching = || table.filter(|row, _| trigger.matches(row[0]));
            let Traits { redraws, needs_order, adds_dice, .. } = pass[0].traits();
            let more = match redraws {
                Redraws::Never => 0,
                Redraws::Once => dice,
                // Until some other pass has changed them, the first dice are links like any other.
                Redraws::Endless if !needs_order => {
                    let first = if index == 0 { 0 } else { dice };
                    first.saturating_add(self.most_repeats(dice, matching().probability()))
                }
                Redraws::Endless => {
                    let mut weights: Vec<f64> =
                        matching().weights.iter().map(|w| w.over(&table.total)).collect();
                    weights.sort_by(|a, b| b.total_cmp(a));
                    let taken = (dice as usize).min(table.len()).saturating_sub(1);
                    dice.saturating_add(self.most_repeats(dice, weights.iter().take(taken).sum()))
                }
            };
            let caps = Caps::of(pass);
            let more = more.min(caps.pool).min(caps.die.saturating_mul(dice));
            draws = draws.saturating_add(more);
            dice = pass[0].keep().map_or(dice, |keep| keep.kept(dice));
            dice = dice.saturating_add(if adds_dice { more } else { 0 });
        }
        draws
    }

    fn most_repeats(&self, dice: u64, chance: f64) -> u64 {
        if dice == 0 || chance == 0.0 {
            return 0;
        }
        if chance >= 1.0 {
            return u64::MAX;
        }
        let count = |meter: &Meter| negative_binomial(dice as usize, chance, self.cutoff, meter);
        self.meter
            .attempt(COUNTING_STEPS, count)
            .map_or(u64::MAX, |(lengths, _)| lengths.len() as u64)
    }
}
