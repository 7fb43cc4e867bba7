//! Drawing from a known distribution with one look-up.
//!
//! Sixteen random bits pick a cell, and each outcome owns as many whole cells as its probability
//! fills. The few cells left over *escape* to an alias table of the remainders, drawn with a full
//! word. So a draw is nearly always one load, and yet exact to about one part in 2^64 an outcome.

use fearless_simd::prelude::*;
use fearless_simd::u16x32;

use super::BLOCK;
use super::streams::{Seeder, Streams};
use crate::Seeded;
use crate::odds::Table;
use crate::stats::Weighted;

/// Beyond this a table misses the caches so often that lanes are faster.
pub(super) const MOST_OUTCOMES: usize = 1 << 17;

pub(super) struct DrawTable {
    pub outcomes: usize,
    /// A power of two of them. Those from `direct` on escape.
    cells: Box<[f64]>,
    direct: usize,
    /// A power of two of them.
    columns: Box<[AliasColumn]>,
}

/// One column of the alias table.
#[derive(Clone, Copy)]
struct AliasColumn {
    /// The share of the column, out of `2^64 / columns`, that gives the first outcome.
    threshold: u64,
    outcomes: [f64; 2],
}

impl DrawTable {
    /// The table for a distribution whose probabilities add up to 1.
    pub fn new(odds: &Table<f64>) -> Self {
        // About half a cell escapes for each outcome. More cells mean fewer escapes but more cache.
        let likely = odds.weights.iter().filter(|&&probability| probability > 1e-4).count();
        let size = match likely {
            0 => 1 << 16,
            1..=512 => (likely * 128).next_power_of_two().min(1 << 12),
            _ => (likely * 8).next_power_of_two().min(1 << 16),
        };
        let mut cells = Vec::with_capacity(size);
        let mut remainders = Vec::new();
        for (&outcome, probability) in odds.cells.iter().zip(&odds.weights) {
            // Scaling by a power of two is exact, so the two parts add up to the probability.
            let share = probability * size as f64;
            let whole = (share as usize).min(size - cells.len());
            cells.resize(cells.len() + whole, outcome);
            let rest = Weighted { value: outcome, weight: share - whole as f64 };
            remainders.extend((rest.weight > 1e-24).then_some(rest));
        }
        let direct = cells.len();
        cells.resize(size, 0.0);
        if remainders.is_empty() {
            remainders.push(Weighted { value: cells[0], weight: 1.0 });
        }
        Self { outcomes: odds.len(), cells: cells.into(), direct, columns: alias(&remainders) }
    }

    /// The outcome of the cell that these bits pick, unless it [escapes](Self::escapes).
    #[inline(always)]
    pub fn look_up<const N: usize>(&self, bits: &[u16; N], out: &mut [f64; N]) {
        // Slicing to the mask shows the compiler that no index can be out of bounds.
        let mask = self.cells.len() - 1;
        let cells = &self.cells[..=mask];
        // Loads come four at a time, ahead of their stores, so that they overlap.
        for (out, bits) in out.as_chunks_mut::<4>().0.iter_mut().zip(bits.as_chunks::<4>().0) {
            *out = bits.map(|bits| cells[usize::from(bits) & mask]);
        }
    }

    /// Calls `escape` with the index of each draw whose cell escapes, in order.
    #[inline(always)]
    pub fn escapes<S: Simd>(&self, simd: S, bits: &[u16; BLOCK], mut escape: impl FnMut(usize)) {
        let Ok(direct) = u16::try_from(self.direct) else { return };
        let mask = (self.cells.len() - 1) as u16;
        for (start, pair) in (0..).step_by(64).zip(bits.as_chunks::<32>().0.as_chunks::<2>().0) {
            let mut escaping = 0;
            for (half, bits) in pair.iter().enumerate() {
                escaping |=
                    (u16x32::load_array_ref(simd, bits) & mask).simd_ge(direct).to_bitmask()
                        << (32 * half);
            }
            while escaping != 0 {
                escape(start + escaping.trailing_zeros() as usize);
                escaping &= escaping - 1;
            }
        }
    }

    /// The outcome of a draw that escaped, given a fresh word.
    #[inline(always)]
    pub fn escaped(&self, word: u64) -> f64 {
        let bits = self.columns.len().trailing_zeros();
        let entry = &self.columns[word as usize & (self.columns.len() - 1)];
        entry.outcomes[usize::from(word >> bits >= entry.threshold)]
    }

    /// The probability with which the table gives each outcome, for checking it against the odds.
    pub fn implied(&self) -> impl Iterator<Item = (f64, f64)> {
        let (cell, columns) = (1.0 / self.cells.len() as f64, self.columns.len() as f64);
        let (escape, column) = (1.0 - self.direct as f64 * cell, 2f64.powi(64) / columns);
        let escaped = self.columns.iter().flat_map(move |entry| {
            let first = entry.threshold as f64 / column;
            [(entry.outcomes[0], first), (entry.outcomes[1], 1.0 - first)]
                .map(|(x, share)| (x, share * escape / columns))
        });
        self.cells[..self.direct].iter().map(move |&outcome| (outcome, cell)).chain(escaped)
    }
}

/// Walker's alias method in whole numbers, so that the columns add up to exactly 2^64.
fn alias(outcomes: &[Weighted]) -> Box<[AliasColumn]> {
    let count = outcomes.len().next_power_of_two().max(2);
    let column = (u128::from(u64::MAX) + 1) / count as u128;
    // Remainders are below 2 and there are under 2^18, so these fit with bits to spare.
    let fixed: Vec<u128> =
        outcomes.iter().map(|outcome| (outcome.weight * 2f64.powi(100)) as u128).collect();
    let total = fixed.iter().sum::<u128>() as f64;
    let mut shares: Vec<u128> =
        fixed.iter().map(|&part| (part as f64 / total * 2f64.powi(64)) as u128).collect();
    let largest = (0..shares.len()).max_by_key(|&index| shares[index]).unwrap_or(0);
    shares[largest] = shares[largest] + column * count as u128 - shares.iter().sum::<u128>();
    shares.resize(count, 0);

    let outcome = |index: usize| outcomes.get(index).unwrap_or(&outcomes[largest]).value;
    let mut columns: Box<[AliasColumn]> = (0..count)
        .map(|index| AliasColumn { threshold: column as u64, outcomes: [outcome(index); 2] })
        .collect();
    let (mut small, mut large): (Vec<usize>, Vec<usize>) =
        (0..count).partition(|&index| shares[index] < column);
    while let Some((short, &donor)) = small.pop().zip(large.last()) {
        (columns[short].threshold, columns[short].outcomes[1]) =
            (shares[short] as u64, outcome(donor));
        shares[donor] -= column - shares[short];
        if shares[donor] < column {
            small.extend(large.pop());
        }
    }
    columns
}

/// The generators of the engine that draws a whole program from one table.
pub(super) struct TableEngine {
    /// Two sets, so that one's additions fill the other's waits.
    streams: [Streams; 2],
    escapes: Seeded,
}

impl TableEngine {
    pub fn new(seeder: &mut Seeder) -> Self {
        Self { streams: [seeder.streams(), seeder.streams()], escapes: seeder.scalar() }
    }

    /// Sixteen random bits for each sample of a block.
    #[inline(always)]
    pub fn bits<S: Simd>(&mut self, simd: S, bits: &mut [u16; BLOCK]) {
        for (streams, half) in self.streams.iter_mut().zip(bits.as_chunks_mut::<{ BLOCK / 2 }>().0)
        {
            streams.fill(simd, half);
        }
    }

    #[inline(always)]
    pub fn fill<S: Simd>(&mut self, simd: S, table: &DrawTable, blocks: &mut [[f64; BLOCK]]) {
        let mut bits = [0; BLOCK];
        for block in blocks {
            self.bits(simd, &mut bits);
            table.look_up(&bits, block);
            table.escapes(simd, &bits, |index| block[index] = table.escaped(self.escapes.word()));
        }
    }

    /// Draws what [`fill`](Self::fill) would, but only counts each cell, and reports each escape.
    #[inline(always)]
    pub fn count<S: Simd>(
        &mut self,
        simd: S,
        table: &DrawTable,
        blocks: usize,
        counts: &mut CellCounts,
        escaped: &mut Vec<f64>,
    ) {
        counts.0.resize(table.cells.len(), 0);
        let mask = table.cells.len() - 1;
        let (counts, mut bits) = (&mut counts.0[..=mask], [0; BLOCK]);
        for _ in 0..blocks {
            self.bits(simd, &mut bits);
            // Where speculative store bypass is off, as on many cloud hosts, a load waits until the
            // address of every earlier store is known. Loading cells in batches shares that wait.
            for batch in bits.as_chunks::<8>().0 {
                batch
                    .map(|bits| usize::from(bits) & mask)
                    .into_iter()
                    .for_each(|cell| counts[cell] += 1);
            }
            table.escapes(simd, &bits, |_| escaped.push(table.escaped(self.escapes.word())));
        }
    }
}

/// How often each cell of a table was drawn.
#[derive(Default)]
pub(super) struct CellCounts(Vec<u64>);

impl CellCounts {
    /// The outcome and count of each cell that did not escape.
    pub fn outcomes(self, table: &DrawTable) -> impl Iterator<Item = (f64, u64)> {
        table.cells[..table.direct].iter().copied().zip(self.0).filter(|&(_, count)| count > 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_and_escapes_add_up_to_the_odds() {
        let weights = vec![1.0 / 3.0, 1e-9, 0.5 - 1e-9, 1.0 / 6.0];
        let odds = Table { width: 1, cells: vec![-1.0, 0.5, 2.0, 7.0], weights, total: 1.0 };
        let table = DrawTable::new(&odds);
        for (&outcome, probability) in odds.cells.iter().zip(&odds.weights) {
            let shares = table.implied().filter(|&(drawn, _)| drawn == outcome);
            assert!((shares.map(|(_, share)| share).sum::<f64>() - probability).abs() < 1e-15);
        }
    }
}
