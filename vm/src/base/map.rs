//! Hash maps for keys that users choose.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, DefaultHasher};

/// SipHash with fixed keys. It needs no system randomness, and unlike the fastest hashers with a
/// known seed, it has no number or name that makes all keys collide.
pub(crate) type Hasher = BuildHasherDefault<DefaultHasher>;

/// No output may depend on its order.
pub type Map<K, V> = HashMap<K, V, Hasher>;
pub(crate) type Set<T> = HashSet<T, Hasher>;
