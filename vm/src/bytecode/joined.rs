//! Texts that are made while a roll runs. A register holds one as an index that follows the unit's own.
//!
//! Each text has one index, and that is the unit's if the unit has it. So texts compare as numbers, and
//! equal outcomes merge.

use std::fmt::Write;
use std::hash::BuildHasher;
use std::sync::OnceLock;

use hashbrown::HashTable;

use super::{Op, TextId, Texts, Unit};
use crate::base::map::Hasher;
use crate::base::value::Kind;
use crate::{Limits, Result, Value};

fn hash(text: &str) -> u64 {
    Hasher::default().hash_one(text)
}

/// Finds some texts by their contents.
#[derive(Clone, Debug, Default)]
struct TextIndex(HashTable<TextId>);

impl TextIndex {
    fn find(&self, text: &str, hash: u64, texts: &Texts) -> Option<TextId> {
        self.0.find(hash, |&id| texts[id] == *text).copied()
    }

    fn add(&mut self, id: TextId, its_hash: u64, texts: &Texts) {
        self.0.insert_unique(its_hash, id, |&id| hash(&texts[id]));
    }
}

/// The texts that a unit's code and dice can give as values. They are indexed at the first join.
#[derive(Clone, Debug, Default)]
pub struct Literals(OnceLock<TextIndex>);

impl Unit {
    fn literals(&self) -> &TextIndex {
        self.literals.0.get_or_init(|| {
            let pushed = self.code.iter().filter_map(|op| match *op {
                Op::Text(id) => Some(id),
                _ => None,
            });
            let (mut index, mut is_seen) = (TextIndex::default(), vec![false; self.texts.len()]);
            for id in pushed.chain(self.text_faces().map(|face| TextId(face as u32))) {
                if is_seen.get_mut(id.index()).is_some_and(|seen| !std::mem::replace(seen, true)) {
                    let (text, hash) = (&self.texts[id], hash(&self.texts[id]));
                    if index.find(text, hash, &self.texts).is_none() {
                        index.add(id, hash, &self.texts);
                    }
                }
            }
            index
        })
    }
}

/// The texts that one unit has made.
#[derive(Clone, Debug, Default)]
pub(crate) struct Joined {
    texts: Texts,
    index: TextIndex,
    draft: String,
}

impl Joined {
    #[inline]
    pub fn clear(&mut self) {
        if self.texts.len() > 0 {
            self.texts.clear();
            self.index.0.clear();
        }
    }

    pub fn len(&self) -> usize {
        self.texts.len()
    }

    /// Roughly the memory that it holds.
    pub fn bytes(&self) -> usize {
        self.texts.bytes() + 16 * self.len()
    }

    /// Reads a register, which may hold one of these texts or one of the unit's.
    #[inline]
    pub fn read<'a>(&'a self, kind: Kind, register: f64, unit: &'a Unit) -> Value<'a> {
        match kind.read(register, &unit.texts) {
            Value::Number(_) if kind == Kind::Text => {
                let own = kind.read(register - unit.texts.len() as f64, &self.texts);
                own.as_text().map_or(Value::Number(register), Value::Text)
            }
            value => value,
        }
    }

    /// Reads a register as an outcome of a distribution, which lists booleans as 0 and 1.
    pub fn outcome<'a>(&'a self, kind: Kind, register: f64, unit: &'a Unit) -> Value<'a> {
        self.read(if kind == Kind::Bool { Kind::Number } else { kind }, register, unit)
    }

    /// The text of two registers, one after the other. Returns it with its length.
    pub fn join(
        &mut self,
        parts: [(Kind, f64); 2],
        unit: &Unit,
        limits: &Limits,
    ) -> Result<(f64, usize)> {
        let mut draft = std::mem::take(&mut self.draft);
        draft.clear();
        for (kind, register) in parts {
            match self.read(kind, register, unit) {
                Value::Text(text) if text.len() > limits.text_bytes => {
                    return Err(limits.too_long());
                }
                value => write!(draft, "{value}").expect("a string takes any text"),
            }
        }
        let joined = match draft.len() {
            length if length > limits.text_bytes => Err(limits.too_long()),
            length => self.add(&draft, unit, limits).map(|register| (register, length)),
        };
        self.draft = draft;
        joined
    }

    /// The text of a result, if it is one of these and not the unit's own.
    pub fn made<'a>(&'a self, (kind, register): (Kind, f64), unit: &'a Unit) -> Option<&'a str> {
        match self.read(kind, register, unit) {
            Value::Text(text) if register >= unit.texts.len() as f64 => Some(text),
            _ => None,
        }
    }

    /// A result of a roll that made `others`, as it stands among these.
    pub fn adopt(
        &mut self,
        (kind, register): (Kind, f64),
        others: &Self,
        unit: &Unit,
        limits: &Limits,
    ) -> Result<f64> {
        others
            .made((kind, register), unit)
            .map_or(Ok(register), |text| self.add(text, unit, limits))
    }

    fn add(&mut self, text: &str, unit: &Unit, limits: &Limits) -> Result<f64> {
        let hash = hash(text);
        if let Some(literal) = unit.literals().find(text, hash, &unit.texts) {
            return Ok(literal.0.into());
        }
        let id = match self.index.find(text, hash, &self.texts) {
            Some(known) => known,
            None if self.bytes() + text.len() > limits.memory_bytes.min(u32::MAX as usize / 2) => {
                return Err(limits.too_much_text());
            }
            None => {
                let id = self.texts.push(text);
                self.index.add(id, hash, &self.texts);
                id
            }
        };
        Ok((unit.texts.len() + id.index()) as f64)
    }
}
