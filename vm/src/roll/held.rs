//! The pools that a roll holds as values.

use std::ops::Range;

use crate::dice::held;

/// Every pool that has been held since the roll began.
#[derive(Clone, Debug, Default)]
pub(crate) struct HeldPools {
    pub(super) faces: Vec<f64>,
    /// Each pool, and how many faces were stored once it was.
    pools: Vec<(Held, usize)>,
    pub(super) made: Vec<f64>,
    /// The symbols that have been seen to be on some face.
    pub(super) known_symbols: Vec<f64>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Held {
    pub(super) faces: Range<usize>,
    pub(super) is_text: bool,
}

impl HeldPools {
    pub fn len(&self) -> usize {
        self.pools.len()
    }

    /// Forgets all but the first so many.
    pub fn truncate(&mut self, pools: usize) {
        self.pools.truncate(pools);
        self.faces.truncate(self.pools.last().map_or(0, |&(_, stored)| stored));
        self.known_symbols.clear();
    }

    pub(super) fn get(&self, handle: f64) -> Held {
        let found = held::index_of(handle).and_then(|index| self.pools.get(index));
        found.map(|(pool, _)| pool.clone()).unwrap_or_default()
    }

    /// Holds what has just been made.
    pub(super) fn add(&mut self, is_text: bool) -> f64 {
        let start = self.faces.len();
        self.faces.extend(&self.made);
        self.hold(Held { faces: start..self.faces.len(), is_text })
    }

    /// Holds all but the highest die of a pool. The two share their faces, so a loop takes linear time.
    pub(super) fn add_rest(&mut self, mut pool: Held) -> f64 {
        pool.faces.next();
        self.hold(pool)
    }

    fn hold(&mut self, pool: Held) -> f64 {
        self.pools.push((pool, self.faces.len()));
        held::handle(self.pools.len() - 1)
    }
}
