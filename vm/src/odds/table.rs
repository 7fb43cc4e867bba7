//! Distributions over rows of numbers. Rows keep the order in which they first arose, so no result
//! depends on a hash.

use hashbrown::HashTable;

use super::meter::Meter;
use super::weight::{UNDERFLOW, Weight};
use crate::Result;
use crate::cost::odds as price;

/// Distinct rows, each of them possible. Their weights may add up to less than the total.
#[derive(Clone, PartialEq)]
pub(crate) struct Table<W> {
    pub width: usize,
    pub cells: Vec<f64>,
    pub weights: Vec<W>,
    pub total: W,
}

impl<W: Weight> Table<W> {
    pub(super) fn empty(width: usize) -> Self {
        Self { width, cells: Vec::new(), weights: Vec::new(), total: W::one() }
    }

    pub(super) fn certain(row: &[f64]) -> Self {
        Self { width: row.len(), cells: row.to_vec(), weights: vec![W::one()], total: W::one() }
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    #[inline]
    pub(super) fn row(&self, index: usize) -> &[f64] {
        &self.cells[index * self.width..][..self.width]
    }

    pub(super) fn rows(&self) -> impl Iterator<Item = (&[f64], &W)> {
        self.weights.iter().enumerate().map(|(index, weight)| (self.row(index), weight))
    }

    /// The sum of the weights, added in pairs so that rounding does not build up.
    pub(super) fn sum(&self) -> W {
        fn sum<W: Weight>(weights: &[W]) -> W {
            let (mut total, rest) = match weights.len() {
                0..=16 => (W::zero(), weights),
                length => (sum(&weights[..length / 2]), &[sum(&weights[length / 2..])][..]),
            };
            rest.iter().for_each(|weight| total.add(weight));
            total
        }
        sum(&self.weights)
    }

    pub(super) fn probability(&self) -> f64 {
        self.sum().over(&self.total)
    }

    /// The probability of each row as it is reported, when the table leaves out a tail of this chance.
    pub(super) fn chances(&self, tail: f64) -> impl Iterator<Item = f64> {
        let chances = self.weights.iter().map(move |it| it.over(&self.total) * (1.0 - tail));
        chances.map(|chance| if chance > UNDERFLOW { chance } else { 0.0 })
    }

    pub(super) fn row_bytes(&self) -> u64 {
        8 * (self.width as u64 + self.total.words()) + W::BYTES
    }

    /// The memory that it is taken to hold.
    pub(super) fn bytes(&self) -> u64 {
        price::TABLE_BYTES + self.len() as u64 * self.row_bytes()
    }

    /// The table given that one of its rows happens. It must have one.
    pub(super) fn normalized(mut self) -> Self {
        let sum = self.sum();
        self.total = W::normalize(&mut self.weights, sum);
        self
    }

    /// The rows that pass a test, with their weights as they were.
    pub(super) fn filter(&self, mut keep: impl FnMut(&[f64], &W) -> bool) -> Self {
        let mut kept = Self { total: self.total.clone(), ..Self::empty(self.width) };
        for (row, weight) in self.rows().filter(|(row, weight)| keep(row, weight)) {
            kept.cells.extend_from_slice(row);
            kept.weights.push(weight.clone());
        }
        kept
    }

    /// Drops the rows that are too unlikely to matter. Returns their probability.
    pub(super) fn prune(&mut self, cutoff: f64) -> f64 {
        let least = cutoff / self.len() as f64;
        let lost = self.filter(|_, weight| weight.over(&self.total) < least).probability();
        *self = self.filter(|_, weight| weight.over(&self.total) >= least);
        lost
    }

    /// The distribution of some of its columns.
    pub(super) fn project(&self, columns: &[usize], meter: &Meter) -> Result<Self> {
        let mut builder = TableBuilder::new(columns.len(), self.total.clone(), meter);
        for (row, weight) in self.rows() {
            builder.add(columns.iter().map(|&column| row[column]), weight.clone())?;
        }
        Ok(builder.finish())
    }

    /// The distribution of a function of its one column.
    pub(super) fn map(&self, meter: &Meter, f: impl Fn(f64) -> f64) -> Result<Self> {
        let mut builder = TableBuilder::new(1, self.total.clone(), meter);
        for (&value, weight) in self.cells.iter().zip(&self.weights) {
            builder.add([f(value)], weight.clone())?;
        }
        Ok(builder.finish())
    }

    /// A table of one column, ascending.
    pub(super) fn sorted(self, meter: &Meter) -> Result<Self> {
        if self.cells.is_sorted() {
            return Ok(self);
        }
        meter.spend(self.len(), price::SLIDE * u64::from(self.len().ilog2()))?;
        let mut rows: Vec<(f64, W)> = self.cells.into_iter().zip(self.weights).collect();
        rows.sort_unstable_by(|(a, _), (b, _)| a.total_cmp(b));
        let (cells, weights) = rows.into_iter().unzip();
        Ok(Self { width: 1, cells, weights, total: self.total })
    }
}

/// Collects rows, adding up the weights of equal ones.
pub(super) struct TableBuilder<'m, W> {
    table: Table<W>,
    index: HashTable<u32>,
    meter: &'m Meter<'m>,
    /// What the arithmetic on one weight costs.
    weight_cost: u64,
}

impl<'m, W: Weight> TableBuilder<'m, W> {
    pub fn new(width: usize, total: W, meter: &'m Meter<'m>) -> Self {
        let weight_cost = W::product_cost(&total, &total) / 2;
        Self {
            table: Table { total, ..Table::empty(width) },
            index: HashTable::new(),
            meter,
            weight_cost,
        }
    }

    pub fn table(&self) -> &Table<W> {
        &self.table
    }

    /// Adds a row whose weight is out of the builder's total. Returns its index.
    #[inline]
    pub fn add(&mut self, row: impl IntoIterator<Item = f64>, weight: W) -> Result<usize> {
        let table = &mut self.table;
        let (count, width) = (table.len(), table.width);
        let waiting = price::of_waiting(count * (width + 2));
        self.meter
            .spend(1, price::ROW + price::GLANCE * width as u64 + waiting + self.weight_cost)?;
        table.cells.extend(row);
        let (known, new) = table.cells.split_at(count * width);
        let row_at = |index: &u32| &known[*index as usize * width..][..width];
        let hashed = hash(new);
        let mut compared = 0;
        let found = self.index.find(hashed, |index| {
            compared += 1;
            row_at(index).iter().eq(new)
        });
        // Chance alone gives a few, and how many depends on the CPU.
        if compared > price::SETUP_TURNS {
            self.meter.spend(compared, price::TEST)?;
        }
        if let Some(&index) = found {
            table.weights[index as usize].add(&weight);
            table.cells.truncate(count * width);
            return Ok(index as usize);
        }
        self.meter.spend(1, 2 * (price::ROW + waiting))?;
        self.index.insert_unique(hashed, count as u32, |index| hash(row_at(index)));
        table.weights.push(weight);
        self.meter.fit(count, table.row_bytes() + price::INDEX_BYTES)?;
        Ok(count)
    }

    /// Prepares for weights out of another total. Returns what they must be multiplied by.
    pub fn align(&mut self, total: &W) -> Result<W> {
        let table = &mut self.table;
        let factor = align(&mut table.total, total, table.weights.iter_mut(), self.meter)?;
        self.weight_cost = W::product_cost(&table.total, &table.total) / 2;
        Ok(factor)
    }

    /// Adds all of another table, which happens with probability `weight` out of `total`.
    pub fn mix_in(&mut self, other: &Table<W>, weight: &W, total: &W) -> Result<()> {
        let factor = self.align(&other.total.times(total))?.times(weight);
        for (row, weight) in other.rows() {
            self.add(row.iter().copied(), weight.times(&factor))?;
        }
        Ok(())
    }

    pub fn finish(self) -> Table<W> {
        self.table
    }
}

/// Makes `own` a multiple of `other`, scaling its weights to match. Returns that multiple.
pub(super) fn align<'w, W: Weight + 'w>(
    own: &mut W,
    other: &W,
    weights: impl ExactSizeIterator<Item = &'w mut W>,
    meter: &Meter,
) -> Result<W> {
    if own == other {
        return Ok(W::one());
    }
    meter.spend(price::GCD_PRODUCTS, W::product_cost(own, other))?;
    let (grow, factor) = W::common(own, other);
    if grow != W::one() {
        meter.spend(weights.len(), W::product_cost(own, &grow))?;
        weights.for_each(|weight| *weight = weight.times(&grow));
        *own = own.times(&grow);
    }
    Ok(factor)
}

/// Each round can be undone, so no one number can make the others in its row count for nothing. Rows
/// can still be chosen to collide, so looking through them is paid for.
#[inline]
fn hash(row: &[f64]) -> u64 {
    let mix = |bits: u64| (bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    let mixed = mix(row.iter().fold(0, |hash, cell| mix(hash ^ cell.to_bits())));
    mixed ^ mixed >> 32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(rows: impl Iterator<Item = [f64; 2]>) -> Result<usize> {
        let meter = Meter::new(1_000_000);
        let mut table = TableBuilder::new(2, 1.0, &meter);
        rows.map(|row| table.add(row, 1.0)).try_fold(0, |_, index| index)
    }

    #[test]
    fn rows_that_collide_run_out_of_budget_where_others_do_not() {
        let first = |n: u32| {
            (f64::from(n).to_bits() ^ f64::from(n).to_bits() >> 32)
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
        };
        let colliding = (0..10_000).map(|n| [f64::from(n), f64::from_bits(first(n))]);
        assert_eq!(fill(colliding).unwrap_err().code(), "odds-too-costly");
        assert_eq!(fill((0..10_000).map(|n| [f64::from(n), -3604.8589590882025])), Ok(9999));
    }
}
