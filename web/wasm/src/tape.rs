//! A roll as a flat list of doubles, which `web/src/tape.ts` reads in the same order.
//!
//! A list is its length and then its items. A text is the address and length of its UTF-8, which
//! stays where it is until the next roll. A missing text has the length -1.

use rollvm::{Fate, RollResult, RolledDie, RolledPool, SweepRange, Value};
use rollvm_compiler::host::Rolled;
use wasm_bindgen::prelude::wasm_bindgen;

/// The name of each bit in a die's flags.
#[wasm_bindgen(js_name = flagNames)]
pub fn flag_names() -> Vec<String> {
    Fate::all().map(|fate| fate.name().to_owned()).collect()
}

#[derive(Default)]
pub struct Tape(Vec<f64>);

impl Tape {
    /// Returns the tape's address.
    pub fn record(&mut self, rolled: &Rolled<'_>, unknown: Option<&str>) -> usize {
        self.0.clear();
        self.text(unknown);
        match rolled.roll() {
            Some(roll) => {
                self.list(roll.results(), Self::result);
                self.list(roll.effects(), Self::named);
            }
            None => self.list(rolled.ranges().iter(), Self::range),
        }
        self.0.as_ptr().expose_provenance()
    }

    fn result(&mut self, result: RollResult<'_>) {
        self.value(result.value());
        self.text(Some(result.clause()));
        self.list(result.labels(), Self::named);
        self.list(result.pools(), Self::pool);
    }

    fn pool(&mut self, pool: RolledPool<'_>) {
        self.0.push(pool.is_group().into());
        self.text(Some(pool.notation()));
        self.value(pool.total());
        self.list(pool.dice(), Self::die);
        self.text(pool.in_macro());
        self.text(pool.label());
    }

    fn die(&mut self, die: RolledDie<'_>) {
        self.value(die.value());
        let flags = die.fates().fold(0, |flags, fate| flags | 1 << fate as u32);
        self.0.extend([flags, die.sides().unwrap_or(0)].map(f64::from));
        self.list(die.chain(), |tape, face| tape.0.push(face));
        self.list(die.replaced(), |tape, face| tape.0.push(face));
    }

    fn range(&mut self, range: &SweepRange<'_>) {
        self.0.extend([range.min as f64, range.max as f64]);
        self.list(range.values.iter().copied(), Self::value);
        self.list(range.effects.iter().copied(), Self::named);
    }

    fn named(&mut self, (name, number): (&str, f64)) {
        self.text(Some(name));
        self.0.push(number);
    }

    /// A tag, and then a number, a truth or a text.
    fn value(&mut self, value: Value<'_>) {
        match value {
            Value::Number(number) => self.0.extend([0.0, number]),
            Value::Bool(holds) => self.0.extend([1.0, holds.into()]),
            other => {
                self.0.push(2.0);
                self.text(Some(other.as_text().unwrap_or_default()));
            }
        }
    }

    fn text(&mut self, text: Option<&str>) {
        let place = |text: &str| [text.as_ptr().expose_provenance() as f64, text.len() as f64];
        self.0.extend(text.map_or([0.0, -1.0], place));
    }

    fn list<T>(&mut self, items: impl Iterator<Item = T>, write: impl Fn(&mut Self, T)) {
        let at = self.0.len();
        self.0.push(0.0);
        for item in items {
            write(self, item);
            self.0[at] += 1.0;
        }
    }
}
