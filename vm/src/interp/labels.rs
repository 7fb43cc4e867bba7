//! The sums of a roll's labels.

use crate::base::number::Binary;
use crate::bytecode::TextId;

/// Which pools and labels belong to which result.
#[derive(Clone, Debug, Default)]
pub(crate) struct LabelSums {
    /// One for each result but the last.
    pub ends: Vec<ResultEnd>,
    pub sums: Vec<LabelSum>,
    /// For each text, where its sum was last. A stale entry points at some other label's.
    places: Vec<usize>,
}

/// Where a result's pools and its labels end.
#[derive(Clone, Debug)]
pub(crate) struct ResultEnd {
    pub pools: usize,
    pub labels: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct LabelSum {
    pub label: TextId,
    pub total: f64,
}

/// What a sum was before a term was added to it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OldSum {
    place: usize,
    total: f64,
}

impl LabelSums {
    #[inline]
    pub fn clear(&mut self) {
        self.ends.clear();
        self.sums.clear();
    }

    /// A copy of the sums, without the scratch space.
    pub fn trace(&self) -> Self {
        Self { ends: self.ends.clone(), sums: self.sums.clone(), places: Vec::new() }
    }

    pub fn close_result(&mut self, pools: usize) {
        self.ends.push(ResultEnd { pools, labels: self.sums.len() });
    }

    /// Adds a term to a label's sum. Returns what that was, unless the label is new.
    pub fn label(&mut self, label: TextId, term: f64) -> Option<OldSum> {
        if self.places.len() <= label.index() {
            self.places.resize(label.index() + 1, 0);
        }
        let first = self.ends.last().map_or(0, |end| end.labels);
        let place = &mut self.places[label.index()];
        match self.sums.get_mut(*place).filter(|sum| *place >= first && sum.label == label) {
            Some(sum) => {
                let old = OldSum { place: *place, total: sum.total };
                sum.total = Binary::Add.raw(sum.total, term);
                Some(old)
            }
            None => {
                *place = self.sums.len();
                self.sums.push(LabelSum { label, total: term });
                None
            }
        }
    }

    pub fn restore(&mut self, OldSum { place, total }: OldSum) {
        self.sums[place].total = total;
    }
}
