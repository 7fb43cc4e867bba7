//! Hands, and alternatives that each have a weight.

use std::collections::BTreeMap;

use smallvec::SmallVec;

use crate::Result;
use crate::cost::odds as price;
use crate::odds::meter::Meter;
use crate::odds::table::align;
use crate::odds::weight::Weight;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct KindId(pub usize);

/// Some dice of one kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Alike {
    pub kind: KindId,
    pub count: usize,
}

/// A hand: how many dice there are of each kind, in order of kind.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct KindCounts(SmallVec<[Alike; 4]>);

impl KindCounts {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn of(kind: KindId, count: usize) -> Self {
        let mut hand = Self::new();
        hand.add(kind, count);
        hand
    }

    pub fn add(&mut self, kind: KindId, count: usize) {
        match self.0.binary_search_by_key(&kind, |part| part.kind) {
            Ok(index) => self.0[index].count += count,
            Err(index) if count > 0 => self.0.insert(index, Alike { kind, count }),
            Err(_) => {}
        }
    }

    pub fn parts(&self) -> &[Alike] {
        &self.0
    }

    pub fn size(&self) -> usize {
        self.0.iter().map(|part| part.count).sum()
    }
}

/// Something that a mixture can be of.
pub(super) trait Alternative: Ord + Clone {
    /// Roughly how many words it takes.
    fn words(&self) -> usize;
}

impl Alternative for KindCounts {
    fn words(&self) -> usize {
        2 * self.0.len()
    }
}

/// Alternatives, each with its weight out of one total.
#[derive(Clone)]
pub(super) struct Mixture<K, W> {
    weights: BTreeMap<K, W>,
    total: W,
}

impl<K: Alternative, W: Weight> Mixture<K, W> {
    pub fn empty() -> Self {
        Self { weights: BTreeMap::new(), total: W::one() }
    }

    pub fn certain(key: K) -> Self {
        Self { weights: BTreeMap::from([(key, W::one())]), total: W::one() }
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = (&K, &W)> {
        self.weights.iter()
    }

    pub fn total(&self) -> &W {
        &self.total
    }

    /// The alternative, if it is certain.
    pub fn only(&self) -> Option<&K> {
        let (key, weight) = self.weights.first_key_value()?;
        (self.weights.len() == 1 && *weight == self.total).then_some(key)
    }

    pub fn add(&mut self, key: K, weight: &W, total: &W, meter: &Meter) -> Result<()> {
        let (count, words) = (self.weights.len(), key.words() as u64);
        let searching = u64::from((count + 2).ilog2()) * (price::BRANCH + price::GLANCE * words);
        meter.spend(1, price::ENTRY + searching + W::product_cost(weight, total))?;
        meter.fit(
            count,
            price::ALTERNATIVE_BYTES + price::WEIGHT_BYTES * (words + self.total.words()),
        )?;
        let weight =
            weight.times(&align(&mut self.total, total, self.weights.values_mut(), meter)?);
        if !weight.is_zero() {
            self.weights.entry(key).or_insert_with(W::zero).add(&weight);
        }
        Ok(())
    }

    /// Drops the alternatives that are too unlikely to matter. Returns their probability.
    pub fn prune(&mut self, cutoff: f64) -> f64 {
        let (mut lost, least) = (0.0, cutoff / self.weights.len() as f64);
        self.weights.retain(|_, weight| {
            let probability = weight.over(&self.total);
            lost += if probability < least { probability } else { 0.0 };
            probability >= least
        });
        lost
    }
}

pub(super) type Hands<W> = Mixture<KindCounts, W>;

impl<W: Weight> Hands<W> {
    /// The hands that hold one of these and one of those.
    pub fn product(&self, other: &Self, meter: &Meter) -> Result<Self> {
        meter.left_after(
            self.weights.len().saturating_mul(other.weights.len()),
            price::SMALL_TABLE,
        )?;
        let (mut both, total) = (Self::empty(), self.total.times(&other.total));
        for (first, first_weight) in self.entries() {
            for (second, second_weight) in other.entries() {
                let mut hand = first.clone();
                second.parts().iter().for_each(|&Alike { kind, count }| hand.add(kind, count));
                both.add(hand, &first_weight.times(second_weight), &total, meter)?;
            }
        }
        Ok(both)
    }
}
