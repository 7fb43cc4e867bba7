//! The strings of a unit. Registers hold a text as its index.

use std::cmp::Ordering;
use std::ops::Index;

use smallvec::SmallVec;

use super::wire::{Reader, Wire, ids, write_bytes};
use crate::Result;

ids! {
    /// A text of a unit.
    TextId "t";
}

/// All of a unit's strings in one allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Texts {
    joined: String,
    ends: SmallVec<[u32; 4]>,
}

impl Texts {
    /// Adds a text, even if an equal one is there.
    pub fn push(&mut self, text: &str) -> TextId {
        self.joined.push_str(text);
        self.ends.push(self.joined.len() as u32);
        TextId::new(self.ends.len() - 1)
    }

    pub(crate) fn clear(&mut self) {
        self.joined.clear();
        self.ends.clear();
    }

    /// How many texts there are.
    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|id| &self[TextId::new(id)])
    }

    /// The index of a text, if all are in order.
    pub(crate) fn search(&self, text: &str) -> Option<usize> {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            match self[TextId::new(middle)].cmp(text) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Some(middle),
                Ordering::Greater => high = middle,
            }
        }
        None
    }

    /// The size of all the texts together.
    pub fn bytes(&self) -> usize {
        self.joined.len()
    }
}

impl Index<TextId> for Texts {
    type Output = str;

    fn index(&self, id: TextId) -> &str {
        let start = id.index().checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.joined[start as usize..self.ends[id.index()] as usize]
    }
}

impl Wire for Texts {
    fn write(&self, out: &mut Vec<u8>) {
        (self.len() as u32).write(out);
        self.iter().for_each(|text| write_bytes(text.as_bytes(), out));
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        let mut texts = Self::default();
        for _ in 0..bytes.read::<u32>()? {
            texts.push(&bytes.read::<String>()?);
        }
        Ok(texts)
    }
}
