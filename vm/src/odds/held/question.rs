//! What is asked of a held pool.

use std::hash::{Hash, Hasher};

use super::bits;
use crate::Result;
use crate::bytecode::{GroupId, Unit};
use crate::dice::question::Scoring;
use crate::dice::{End, Modifier, PoolFunction, fill_modifiers, held};
use crate::odds::dice::reader;

/// A pool function with all but its pools filled in, and seen to be valid.
#[derive(Clone, PartialEq)]
pub(super) struct Question {
    pub function: PoolFunction,
    number: f64,
    modifiers: Vec<Modifier<f64>>,
    /// Whether it is put to the sets of the pool, in place of its dice.
    pub of_sets: bool,
}

/// No valid number is NaN.
impl Eq for Question {}

impl Hash for Question {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        let keeps = self.modifiers.iter().filter_map(|it| Some(it.keep()?.number));
        (self.function, self.number.to_bits(), bits(&Vec::from_iter(keeps))).hash(hasher);
    }
}

impl Question {
    pub fn new(unit: &Unit, group: GroupId, numbers: &[f64]) -> Result<Self> {
        let (group, mut next) = (&unit.groups[group.index()].dice, reader(numbers));
        let (function, mut modifiers) =
            (group.function().unwrap_or(PoolFunction::Total), Vec::new());
        let number = if function.operands() > function.pools() { next() } else { 0.0 };
        fill_modifiers(&group.questions[0], &mut next, &mut modifiers)?;
        match function {
            PoolFunction::Nth => _ = held::rank(number)?,
            PoolFunction::Symbols => unit.check_symbol(number)?,
            _ => {}
        }
        Ok(Self { function, number, modifiers, of_sets: false })
    }

    pub fn number(&self) -> f64 {
        self.number
    }

    pub fn modifiers(&self) -> &[Modifier<f64>] {
        &self.modifiers
    }

    /// The keeps that choose the dice that it looks at.
    pub fn keeps(&self) -> Vec<Modifier<f64>> {
        match self.function {
            PoolFunction::Nth => vec![
                Modifier::Drop(End::Highest, self.number - 1.0),
                Modifier::Keep(End::Highest, 1.0),
            ],
            _ => self.modifiers.iter().copied().filter(Modifier::selects).collect(),
        }
    }

    /// What each of those adds to its answer, if that is a sum.
    pub fn score<'a>(&self, unit: &'a Unit) -> Option<Box<dyn Fn(f64) -> f64 + 'a>> {
        let (scoring, symbol) = (Scoring::of(&self.modifiers), self.number);
        match self.function {
            PoolFunction::Total | PoolFunction::Nth => {
                Some(Box::new(move |face| scoring.score(face)))
            }
            PoolFunction::Count => Some(Box::new(|_| 1.0)),
            PoolFunction::Symbols => {
                Some(Box::new(move |face| held::symbols_on(face, symbol, &unit.texts)))
            }
            _ => None,
        }
    }
}
