//! Counting outcomes in bounded memory, with a result that does not depend on who counted what.
//!
//! Each thread counts into a small table, which it empties into the shared list when full. If that
//! list outgrows its limit, it turns into bins whose width is a power of two. Such bins nest, so
//! widening them late gives what widening them early would have.

use crate::base::number::TOO_LARGE;
use crate::stats::Weighted;

/// The most bins in a histogram that has too many outcomes to list.
const MOST_BINS: usize = 1000;

/// The counts of one result, shared by every thread.
pub(super) struct Counts {
    /// Each outcome or bin with its count, ascending. Counts stay below 2^53.
    pub outcomes: Vec<Weighted>,
    pub bin_width: Option<f64>,
    limit: usize,
}

/// The low edge of the bin that holds a number.
#[inline]
fn bin(value: f64, width: f64, per_width: f64) -> f64 {
    let bins = value * per_width;
    // So far out, every number is an edge, and the count of bins may be more than an integer holds.
    if bins.abs() >= TOO_LARGE {
        return value;
    }
    let toward_zero = bins as i64 as f64 * width;
    toward_zero - if toward_zero > value { width } else { 0.0 }
}

impl Counts {
    pub fn new(limit: usize) -> Self {
        Self { outcomes: Vec::new(), bin_width: None, limit: limit.max(2) }
    }

    /// Adds counts, which are ascending.
    fn merge(&mut self, batch: &mut Vec<Weighted>) {
        self.rebin(batch);
        let mut known = self.outcomes.iter_mut().peekable();
        batch.retain(|&Weighted { value, weight: count }| {
            while known.next_if(|outcome| outcome.value < value).is_some() {}
            known
                .next_if(|outcome| outcome.value == value)
                .map(|outcome| outcome.weight += count)
                .is_none()
        });
        // Merging from the back needs no second list.
        let (mut old, mut end) = (self.outcomes.len(), self.outcomes.len() + batch.len());
        self.outcomes.resize(end, Weighted::default());
        while let Some(&new) = batch.last() {
            end -= 1;
            if old > 0 && self.outcomes[old - 1].value > new.value {
                old -= 1;
                self.outcomes[end] = self.outcomes[old];
            } else {
                self.outcomes[end] = new;
                batch.pop();
            }
        }
        if self.bin_width.is_some() || self.outcomes.len() > self.limit {
            self.widen();
        }
    }

    /// Makes the bins the narrowest that cover the range in few enough.
    fn widen(&mut self) {
        let (Some(&Weighted { value: low, .. }), Some(&Weighted { value: high, .. })) =
            (self.outcomes.first(), self.outcomes.last())
        else {
            return;
        };
        let most = self.limit.min(MOST_BINS) as f64;
        let too_narrow = libm::scalbn(1.0, (libm::ilogb((high - low) / most) - 2).max(-1000));
        let mut width = self.bin_width.unwrap_or(too_narrow);
        while (high / width).floor() - (low / width).floor() >= most {
            width *= 2.0;
        }
        if self.bin_width.replace(width) != Some(width) {
            let mut outcomes = std::mem::take(&mut self.outcomes);
            self.rebin(&mut outcomes);
            outcomes.shrink_to_fit();
            self.outcomes = outcomes;
        }
    }

    fn rebin(&self, outcomes: &mut Vec<Weighted>) {
        if let Some(width) = self.bin_width {
            outcomes
                .iter_mut()
                .for_each(|outcome| outcome.value = bin(outcome.value, width, 1.0 / width));
        }
        outcomes.dedup_by(|next, first| {
            (next.value == first.value).then(|| first.weight += next.weight).is_some()
        });
    }
}

/// The bits of an outcome, and its count. A count of 0 marks a free cell.
#[derive(Clone, Copy, Default)]
struct Counted {
    bits: u64,
    count: u64,
}

/// One thread's counts of one result, in an open-addressed table.
pub(super) struct Counter {
    cells: Vec<Counted>,
    /// How many more outcomes fit before it is too crowded to be fast.
    room: usize,
    most_cells: usize,
    /// The width that the shared bins had when last seen.
    bin_width: Option<f64>,
}

impl Counter {
    pub fn new(most_cells: usize) -> Self {
        Self {
            cells: vec![Counted::default(); 16],
            room: 2,
            most_cells: most_cells.next_power_of_two().max(16),
            bin_width: None,
        }
    }

    /// Counts outcomes until they run out or it is full. Returns whether it took them all.
    #[inline]
    pub fn add(&mut self, outcomes: &mut impl Iterator<Item = (f64, u64)>) -> bool {
        let (mask, shift) = (self.cells.len() - 1, 64 - self.cells.len().ilog2());
        let (cells, bins) =
            (&mut self.cells[..=mask], self.bin_width.map(|width| (width, 1.0 / width)));
        while self.room > 0 {
            let Some((value, count)) = outcomes.next() else { return true };
            let bits =
                bins.map_or(value, |(width, per_width)| bin(value, width, per_width)).to_bits();
            // Small whole numbers differ only in their top bits, which folding brings down.
            let mut index =
                ((bits ^ bits >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift) as usize;
            while cells[index & mask].bits != bits && cells[index & mask].count != 0 {
                index += 1;
            }
            let cell = &mut cells[index & mask];
            self.room -= usize::from(cell.count == 0);
            *cell = Counted { bits, count: cell.count + count };
        }
        false
    }

    /// Takes its counts out, ascending, and grows if it was full.
    pub fn drain(&mut self) -> Vec<Weighted> {
        let used = self.cells.iter().filter(|cell| cell.count > 0);
        let mut batch: Vec<Weighted> = used
            .map(|cell| Weighted { value: f64::from_bits(cell.bits), weight: cell.count as f64 })
            .collect();
        batch.sort_unstable_by(|a, b| a.value.total_cmp(&b.value));
        let size = if self.room == 0 {
            self.most_cells.min(4 * self.cells.len())
        } else {
            self.cells.len()
        };
        self.cells.clear();
        self.cells.resize(size, Counted::default());
        self.room = if size == self.most_cells { size / 2 } else { size / 8 };
        batch
    }

    /// Adds what [`drain`](Self::drain) gave to the shared counts.
    pub fn deliver(&mut self, mut batch: Vec<Weighted>, shared: &mut Counts) {
        shared.merge(&mut batch);
        self.bin_width = shared.bin_width;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counted(
        values: impl Iterator<Item: Into<f64>>,
        limit: usize,
    ) -> (Vec<(f64, f64)>, Option<f64>) {
        let (mut shared, mut counter) = (Counts::new(limit), Counter::new(16));
        let mut values = values.map(|value| (value.into(), 1));
        loop {
            let is_done = counter.add(&mut values);
            let batch = counter.drain();
            counter.deliver(batch, &mut shared);
            if is_done {
                return (
                    shared.outcomes.iter().map(|it| (it.value, it.weight)).collect(),
                    shared.bin_width,
                );
            }
        }
    }

    #[test]
    fn bins_do_not_depend_on_the_order_of_counting() {
        let expected = (vec![(-64.0, 50.0), (0.0, 64.0), (64.0, 36.0)], Some(64.0));
        assert_eq!(counted(-50..100, 4), expected);
        assert_eq!(counted((-50..100).rev(), 4), expected);
        assert_eq!(counted([3, 1, 3].into_iter(), 4), (vec![(1.0, 1.0), (3.0, 2.0)], None));
    }

    #[test]
    fn a_number_far_beyond_narrow_bins_keeps_its_size() {
        let (tiny, far) = ((0..100).map(|n| f64::from(n) * 1e-12), 2f64.powi(50));
        let expected = (vec![(0.0, 100.0), (far, 1.0)], Some(far / 2.0));
        assert_eq!(counted(tiny.chain([far]), 4), expected);
    }
}
