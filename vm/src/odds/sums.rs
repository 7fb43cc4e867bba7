//! Sums of independent whole numbers, by convolution.
//!
//! Only whole numbers come here, and only where no sum can reach 2^53: those are the sums whose
//! terms can be regrouped without changing how they round.

use super::meter::Meter;
use super::table::{Table, TableBuilder};
use super::weight::Weight;
use crate::Result;
use crate::base::number;
use crate::cost::odds as price;

/// The weights of neighbouring whole numbers, some of which may be zero.
#[derive(Clone)]
pub(super) struct Dense<W> {
    low: i64,
    weights: Vec<W>,
}

impl<W: Weight> Dense<W> {
    pub fn empty() -> Self {
        Self { low: 0, weights: Vec::new() }
    }

    pub fn certain(value: i64) -> Self {
        Self { low: value, weights: vec![W::one()] }
    }

    pub fn len(&self) -> usize {
        self.weights.len()
    }

    fn of(table: &Table<W>) -> Self {
        let (low, high) = range(table);
        let mut weights = vec![W::zero(); (high - low) as usize + 1];
        for (&value, weight) in table.cells.iter().zip(&table.weights) {
            weights[(value - low) as usize] = weight.clone();
        }
        Self { low: low as i64, weights }
    }

    /// How many weights [`add_shifted`](Self::add_shifted) would have to make or move first.
    pub fn growth(&self, other: &Self, shift: i64) -> usize {
        let (low, high) = (other.low + shift, other.low + shift + other.len() as i64);
        let above = (high - self.low - self.len() as i64).max(0) as usize;
        match self.len() {
            0 => other.len(),
            length if low < self.low => (self.low - low) as usize + length / 4 + above,
            _ => above,
        }
    }

    /// Adds another, moved along and scaled.
    pub fn add_shifted(&mut self, other: &Self, shift: i64, factor: &W) {
        let low = other.low + shift;
        if self.weights.is_empty() {
            self.low = low;
        } else if low < self.low {
            self.weights.splice(..0, std::iter::repeat_n(W::zero(), (self.low - low) as usize));
            self.low = low;
        }
        let start = (low - self.low) as usize;
        if self.len() < start + other.len() {
            self.weights.resize(start + other.len(), W::zero());
        }
        for (sum, weight) in self.weights[start..].iter_mut().zip(&other.weights) {
            sum.add(&weight.times(factor));
        }
    }

    pub fn into_table(mut self, total: W) -> Table<W> {
        let mut cells = Vec::with_capacity(self.len());
        let values = self.weights.iter().zip(self.low..).filter(|(weight, _)| !weight.is_zero());
        cells.extend(values.map(|(_, value)| value as f64));
        self.weights.retain(|weight| !weight.is_zero());
        Table { width: 1, cells, weights: self.weights, total }
    }
}

impl<W: Weight> Dense<W> {
    /// The sum of this and one more like `die`, which is `fair` if its faces are neighbours of one weight.
    fn with_die(&self, die: &Table<W>, fair: bool, meter: &Meter) -> Result<Self> {
        let (mut sums, low, sides) = (Self::empty(), range(die).0 as i64, die.len());
        let cost = self.weights.first().map_or(1, |weight| W::product_cost(weight, &die.total));
        meter.spend(
            self.len() + price::SETUP_TURNS,
            cost * if fair { price::SLIDE } else { sides as u64 },
        )?;
        meter.fit(
            self.len() + (range(die).1 - range(die).0) as usize,
            4 * price::WEIGHT_BYTES + cost,
        )?;
        if !fair {
            die.rows().for_each(|(face, weight)| sums.add_shifted(self, face[0] as i64, weight));
            return Ok(sums);
        }
        // Each window is the end of one block of weights and the start of the next. Sliding it along
        // would subtract, and lose the small weights beside the large.
        (sums.low, sums.weights) = (self.low + low, vec![W::zero(); self.len() + 2 * sides]);
        for (block, start) in self.weights.chunks(sides).zip((0..).step_by(sides)) {
            let (here, next) = sums.weights[start..start + 2 * sides].split_at_mut(sides);
            let (mut rising, mut falling) = (W::zero(), W::zero());
            for at in 0..sides {
                block.get(at).inspect(|weight| rising.add(weight));
                here[at].add(&rising);
                here[at] = here[at].times(&die.weights[0]);
                next[sides - 1 - at] = falling.clone();
                block.get(sides - 1 - at).inspect(|weight| falling.add(weight));
            }
        }
        sums.weights.truncate(self.len() + sides - 1);
        let scaled = self.len().next_multiple_of(sides).min(sums.len());
        sums.weights[scaled..]
            .iter_mut()
            .for_each(|weight| *weight = weight.times(&die.weights[0]));
        Ok(sums)
    }

    /// The mixture of sums of none, one, two and more like `die`. For each count of them, `terms` has a
    /// number to add and a weight. By Horner's rule, it takes as long as the longest sum does alone.
    pub fn of_counts(die: &Table<W>, terms: &[(i64, W)], meter: &Meter) -> Result<Self> {
        let (mut sums, fair) = (Self::empty(), is_fair(die));
        for (plus, weight) in terms.iter().rev() {
            if sums.len() > 0 {
                sums = sums.with_die(die, fair, meter)?;
            }
            if !weight.is_zero() {
                sums.add_checked(&Self::certain(*plus), weight, meter)?;
            }
        }
        Ok(sums)
    }

    /// As [`add_shifted`](Self::add_shifted) with no shift, once it is paid for.
    pub fn add_checked(&mut self, other: &Self, factor: &W, meter: &Meter) -> Result<()> {
        let growth = self.growth(other, 0);
        meter.spend(other.len() + growth, W::product_cost(factor, factor))?;
        meter.fit(growth, price::WEIGHT_BYTES)?;
        if other.len() > 0 {
            self.add_shifted(other, 0, factor);
        }
        Ok(())
    }
}

/// Whether a table has several whole numbers that are neighbours, and all of one weight.
fn is_fair<W: Weight>(die: &Table<W>) -> bool {
    let (low, high) = range(die);
    die.len() > 1
        && high - low + 1.0 == die.len() as f64
        && die.weights.iter().all(|it| *it == die.weights[0])
}

/// Whether most of the numbers between the ends of a table of whole ones are in it.
pub(super) fn is_compact<W: Weight>(die: &Table<W>) -> bool {
    let (low, high) = range(die);
    die.len() > 0 && high - low < 4.0 * die.len() as f64
}

/// The least and greatest value in a table of one column.
pub(super) fn range<W>(table: &Table<W>) -> (f64, f64) {
    let extremes = |(low, high): (f64, f64), &value: &f64| (low.min(value), high.max(value));
    table.cells.iter().fold((f64::INFINITY, f64::NEG_INFINITY), extremes)
}

/// The greatest magnitude in a table of one column, if all of its values are whole.
pub(super) fn whole_magnitude<W>(table: &Table<W>) -> Option<f64> {
    let (low, high) = range(table);
    table.cells.iter().all(|&value| number::is_whole(value)).then(|| high.max(-low))
}

/// The distribution of the sum of two.
pub(super) fn convolve<W: Weight>(a: &Table<W>, b: &Table<W>, meter: &Meter) -> Result<Table<W>> {
    let total = a.total.times(&b.total);
    if a.len() == 0 || b.len() == 0 {
        return Ok(Table::empty(1));
    }
    let span = |table: &Table<W>| {
        let (low, high) = range(table);
        high - low + 1.0
    };
    let (a_span, b_span) = (span(a), span(b));
    let passes = |outer: &Table<W>, inner_span: f64| {
        outer.len() as f64 * (inner_span + price::SETUP_TURNS as f64)
    };
    let (outer, inner, work) = match (passes(a, b_span), passes(b, a_span)) {
        (first, second) if first <= second => (a, b, first),
        (_, second) => (b, a, second),
    };
    let pairs = a.len().saturating_mul(b.len());
    if work + a_span + b_span > (pairs as f64 + price::SETUP_TURNS as f64) * price::ROW as f64 {
        meter.left_after(pairs, price::ROW)?;
        let mut sums = TableBuilder::new(1, total, meter);
        for (&x, x_weight) in a.cells.iter().zip(&a.weights) {
            for (&y, y_weight) in b.cells.iter().zip(&b.weights) {
                sums.add([x + y], x_weight.times(y_weight))?;
            }
        }
        return Ok(sums.finish());
    }
    let length = (a_span + b_span) as usize - 1;
    let (setup, cost) = (price::WEIGHT as usize * length, W::product_cost(&a.total, &b.total));
    // The passes are paid for one at a time, so that the work can be stopped between them.
    meter.left_after(work as usize + setup, cost)?;
    meter.spend(setup, cost)?;
    meter.fit(length, 2 * (a.row_bytes() + b.row_bytes()))?;
    let inner = Dense::of(inner);
    let (outer_low, _) = range(outer);
    let mut sums = Dense { low: inner.low + outer_low as i64, weights: vec![W::zero(); length] };
    for (&value, weight) in outer.cells.iter().zip(&outer.weights) {
        meter.spend(inner.len() + price::SETUP_TURNS, cost)?;
        sums.add_shifted(&inner, value as i64, weight);
    }
    Ok(sums.into_table(total))
}

/// The distribution of the sum of `count` like it.
pub(super) fn power<W: Weight>(one: &Table<W>, count: usize, meter: &Meter) -> Result<Table<W>> {
    if count == 0 {
        return Ok(Table::certain(&[0.0]));
    }
    if is_fair(one) {
        return fair_dice(count, one.len(), range(one).0 as i64, meter);
    }
    // Squaring multiplies two long lists of big numbers, which costs more than it saves.
    if W::EXACT && one.len() > 1 {
        return (1..count).try_fold(one.clone(), |sum, _| convolve(&sum, one, meter));
    }
    let mut sum = one.clone();
    for bit in (0..count.ilog2()).rev() {
        sum = convolve(&sum, &sum, meter)?;
        if count >> bit & 1 == 1 {
            sum = convolve(&sum, one, meter)?;
        }
    }
    Ok(sum)
}

/// The sum of fair dice whose faces run up from `low`.
///
/// Each die is a sliding window over the sums so far. The result is symmetric, so only its rising
/// half is computed, and there taking the oldest term out of the window cannot cancel much.
pub(super) fn fair_dice<W: Weight>(
    count: usize,
    sides: usize,
    low: i64,
    meter: &Meter,
) -> Result<Table<W>> {
    let length = count.saturating_mul(sides - 1).saturating_add(1);
    let words =
        if W::EXACT { (count as u64).saturating_mul(u64::from(sides.ilog2()) + 1) / 64 } else { 0 };
    meter.fit(length, price::WEIGHT_BYTES + 8 + 16 * words)?;
    meter.spend(
        length,
        price::TERM + if W::EXACT { price::SMALL_TABLE + price::WEIGHT * words } else { 0 },
    )?;
    let low = low * count as i64;
    if let Some(mut sums) = W::fair_sums(count, sides, length.div_ceil(2)) {
        mirror(&mut sums, length);
        return Ok(Dense { low, weights: sums }.into_table(W::rest(count, &W::whole(sides as u64))));
    }
    let slides = length / 4 + price::SETUP_TURNS / 2;
    meter.left_after(count.saturating_mul(slides), price::SLIDE)?;
    let (mut sums, mut next) = (Vec::with_capacity(length), Vec::with_capacity(length));
    sums.push(W::one());
    let mut total = W::one();
    for _ in 0..count {
        meter.spend(slides, price::SLIDE)?;
        let grown = sums.len() + sides - 1;
        let mut window = W::zero();
        next.clear();
        next.extend((0..grown.div_ceil(2)).map(|index| {
            sums.get(index).inspect(|&entering| window.add(entering));
            index.checked_sub(sides).inspect(|&leaving| window.remove(&sums[leaving]));
            window.clone()
        }));
        mirror(&mut next, grown);
        std::mem::swap(&mut sums, &mut next);
        total = total.times(&W::whole(sides as u64));
        // Counts are exact in floating point for as long as they are left as counts.
        if total.over(&W::one()) > 1e15 {
            total = W::normalize(&mut sums, total);
        }
    }
    total = W::normalize(&mut sums, total);
    Ok(Dense { low, weights: sums }.into_table(total))
}

/// Completes a symmetric list of this length from its first half.
fn mirror<W: Clone>(half: &mut Vec<W>, length: usize) {
    half.extend_from_within(..length / 2);
    half[length.div_ceil(2)..].reverse();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::every_roll;

    #[test]
    fn fair_dice_have_the_sums_that_listing_them_gives() {
        for (count, sides) in [(1, 1), (1, 6), (3, 2), (4, 5), (6, 3)] {
            let sums =
                fair_dice::<f64>(count as usize, sides as usize, 1, &Meter::new(1 << 20)).unwrap();
            assert_eq!(sums.len() as u32, count * (sides - 1) + 1);
            for (sum, weight) in sums.rows() {
                let ways =
                    every_roll(count, sides).filter(|faces| faces.iter().sum::<f64>() == sum[0]);
                assert!((weight - ways.count() as f64 / f64::from(sides.pow(count))).abs() < 1e-15);
            }
        }
    }

    #[test]
    fn faces_far_apart_leave_no_rows_between_their_sums() {
        let die = Table { width: 1, cells: vec![0.0, 1e12], weights: vec![0.75, 0.25], total: 1.0 };
        let meter = &Meter::new(1 << 20);
        let sums = power(&die, 2, meter).unwrap().sorted(meter).unwrap();
        assert_eq!(
            (sums.cells, sums.weights),
            (vec![0.0, 1e12, 2e12], vec![0.5625, 0.375, 0.0625])
        );
    }
}
