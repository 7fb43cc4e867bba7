//! What a game stores through serde and reads back: the generator, and inputs.

use std::collections::BTreeMap;

use serde::de::{Deserialize, Deserializer, Error};
use serde::ser::{Serialize, Serializer};

use crate::base::message::quoted;
use crate::{Inputs, Seeded, Value};

/// The bytes of its [`state`](Seeded::state).
impl Serialize for Seeded {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.state().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Seeded {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_state(Deserialize::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

/// A map from each name to its number, or to nothing if it is not set.
impl Serialize for Inputs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Some formats must know the length first.
        let settings: BTreeMap<&str, Option<f64>> = self.settings().collect();
        match serializer.is_human_readable() {
            true => serializer
                .collect_map(settings.iter().map(|(name, x)| (name, x.map(Value::Number)))),
            false => settings.serialize(serializer),
        }
    }
}

/// They come back as if from [`Inputs::declare`], and so fit any program.
impl<'de> Deserialize<'de> for Inputs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let settings = BTreeMap::<String, Option<f64>>::deserialize(deserializer)?;
        let mut inputs = Self::declare(settings.keys());
        for (name, value) in settings.iter().filter_map(|(name, value)| Some((name, (*value)?))) {
            let refusal = |error| D::Error::custom(format_args!("{}: {error}", quoted(name)));
            inputs.set(name, value).map_err(refusal)?;
        }
        Ok(inputs)
    }
}
