//! The sums of a roll's labels.

use crate::bytecode::TextId;

/// Which pools and labels belong to which result.
#[derive(Clone, Debug, Default)]
pub(crate) struct LabelSums {
    /// For each result but the last, where its pools and its labels end.
    pub ends: Vec<(usize, usize)>,
    pub sums: Vec<(TextId, f64)>,
    /// For each text, where its sum was last. A stale entry points at some other label's.
    places: Vec<usize>,
}

impl LabelSums {
    #[inline]
    pub fn clear(&mut self) {
        self.ends.clear();
        self.sums.clear();
    }

    pub fn close_result(&mut self, pools: usize) {
        self.ends.push((pools, self.sums.len()));
    }

    pub fn label(&mut self, label: TextId, term: f64) {
        if self.places.len() <= label.index() {
            self.places.resize(label.index() + 1, 0);
        }
        let first = self.ends.last().map_or(0, |end| end.1);
        let place = &mut self.places[label.index()];
        match self.sums.get_mut(*place).filter(|sum| *place >= first && sum.0 == label) {
            Some(sum) => sum.1 += term,
            None => {
                *place = self.sums.len();
                self.sums.push((label, term));
            }
        }
    }
}
