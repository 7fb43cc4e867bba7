//! Finding the name that a slip was meant for, without comparing it with every name.

use std::collections::BTreeSet;
use std::ops::Bound::{Excluded, Included, Unbounded};
use std::sync::Arc;

/// With this many names or fewer, every one is a candidate.
const FEW: usize = 256;
/// With more, this many on each side of a slip are, in each order.
const NEIGHBOURS: usize = 16;

/// Names in order of their spelling, forwards and backwards. A slip leaves either the start or the
/// end of a name as it was, and so lies near that name in one of the orders.
#[derive(Clone, Debug, Default)]
pub struct NearNames {
    orders: [BTreeSet<(String, Arc<str>)>; 2],
}

impl NearNames {
    /// Adds a name.
    pub fn insert(&mut self, name: Arc<str>) {
        for (order, key) in self.orders.iter_mut().zip(keys(&name)) {
            order.insert((key, Arc::clone(&name)));
        }
    }

    /// The names that this may be a slip for, with some that it is not.
    pub fn around(&self, typed: &str) -> Vec<&str> {
        if self.orders[0].len() <= FEW {
            return self.orders[0].iter().map(|(_, name)| &**name).collect();
        }
        let mut names = Vec::new();
        for (order, key) in self.orders.iter().zip(keys(typed)) {
            let place = (key, Arc::from(""));
            let before = order.range((Unbounded, Excluded(&place))).rev().take(NEIGHBOURS);
            let after = order.range((Included(&place), Unbounded)).take(NEIGHBOURS);
            names.extend(before.chain(after).map(|(_, name)| &**name));
        }
        names
    }
}

fn keys(name: &str) -> [String; 2] {
    let forwards = name.to_lowercase();
    [forwards.chars().rev().collect(), forwards]
}

impl<T: Into<Arc<str>>> FromIterator<T> for NearNames {
    fn from_iter<I: IntoIterator<Item = T>>(names: I) -> Self {
        let mut near = Self::default();
        names.into_iter().for_each(|name| near.insert(name.into()));
        near
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::message::nearest;

    #[test]
    fn a_slip_at_either_end_is_found_among_many() {
        let near: NearNames = (0..5000).map(|n| format!("spell_{n}_damage")).collect();
        for typed in ["spel_1234_damage", "spell_1234_damag", "Spell_1234_Damage"] {
            assert!(near.around(typed).len() <= 4 * NEIGHBOURS);
            assert_eq!(nearest(typed, near.around(typed)), Some("spell_1234_damage"));
        }
    }
}
