//! Pools, and groups that ask questions of them, as bytecode stores them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Action, Faces, Modifier, Redraws, Shape, SpareDie};
use crate::base::number;
use crate::base::wire::{Reader, Wire, wire_fields, wire_variants};
use crate::{Error, Limits, Result};

impl Modifier {
    /// How many numbers these take from the stack.
    pub(crate) fn numbers_in(modifiers: &[Self]) -> usize {
        let mut count = 0;
        for modifier in modifiers {
            modifier.fill(&mut || count += 1);
        }
        count
    }
}

/// At most one count of successes, and one of failures only beside it.
fn counts_once(modifiers: &[Modifier]) -> bool {
    let count = |action| modifiers.iter().filter(|it| it.traits().action == action).count();
    let (successes, failures) = (count(Action::Success), count(Action::Failure));
    failures <= successes && successes <= 1
}

/// Some dice and their modifiers. Its numbers are the count, the sides unless faces are listed, any
/// weights, and then those of the modifiers.
#[derive(Clone, Debug, Default)]
pub struct Pool {
    pub faces: Option<Arc<Faces>>,
    /// Whether each listed face takes its weight from the stack.
    pub is_weighed: bool,
    /// Whether every die is laid on its highest face, and none is drawn.
    pub is_maxed: bool,
    pub modifiers: SmallVec<[Modifier; 4]>,
}

/// Three flags in one byte, any faces, and the modifiers.
impl Wire for Pool {
    fn write(&self, out: &mut Vec<u8>) {
        let flags = [self.faces.is_some(), self.is_weighed, self.is_maxed];
        out.push(flags.iter().rev().fold(0, |byte, &flag| byte << 1 | u8::from(flag)));
        self.faces.iter().for_each(|faces| faces.write(out));
        self.modifiers.write(out);
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        let flags @ 0..8 = bytes.read::<u8>()? else {
            return Err(Error::bad_bytecode("a pool has an unknown flag"));
        };
        let [is_listed, is_weighed, is_maxed] = [1, 2, 4].map(|flag| flags & flag != 0);
        let faces = is_listed.then(|| bytes.read()).transpose()?;
        Ok(Self { faces, is_weighed, is_maxed, modifiers: bytes.read()? })
    }
}

impl Pool {
    /// How many numbers it takes from the stack.
    pub fn numbers(&self) -> usize {
        1 + usize::from(self.faces.is_none())
            + self.weights()
            + Modifier::numbers_in(&self.modifiers)
    }

    /// How many of those are weights.
    pub(crate) fn weights(&self) -> usize {
        self.faces.as_ref().filter(|_| self.is_weighed).map_or(0, |faces| faces.len())
    }

    /// Whether its dice are drawn from its sides or faces just as they stand.
    pub(crate) fn is_ordinary(&self) -> bool {
        !self.is_weighed && !self.is_maxed
    }

    /// Whether a modifier acts on it. A maxed die is never drawn again.
    pub(crate) fn heeds<N: Copy>(&self, modifier: &Modifier<N>) -> bool {
        !self.is_maxed || modifier.traits().redraws == Redraws::Never
    }

    /// Whether its faces are named outcomes.
    pub fn is_text(&self) -> bool {
        self.faces.as_ref().is_some_and(|faces| faces.is_text())
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        counts_once(&self.modifiers) && (self.faces.is_some() || !self.is_weighed)
    }

    /// Fills in the pool's numbers, giving its count and die and leaving its modifiers in `modifiers`.
    #[inline]
    pub(crate) fn resolve<'a>(
        &'a self,
        next: &mut impl FnMut() -> f64,
        limits: &Limits,
        modifiers: &mut Vec<Modifier<f64>>,
        spare: &'a mut SpareDie,
    ) -> Result<(u64, Shape<'a>)> {
        let count = number::count(next())?;
        let shape = match &self.faces {
            Some(faces) if self.is_weighed => spare.weighed(faces, next, limits)?,
            Some(faces) => Shape::Listed(faces),
            None => Shape::numbered(next(), limits)?,
        };
        shape.check_size(limits)?;
        fill_modifiers(&self.modifiers, next, modifiers)?;
        if self.is_maxed {
            modifiers.retain(|modifier| self.heeds(modifier));
        }
        Ok((count, shape))
    }
}

/// Fills in the modifiers' numbers, refusing a negative keep or drop before any die is drawn.
pub(crate) fn fill_modifiers(
    written: &[Modifier],
    next: &mut impl FnMut() -> f64,
    filled: &mut Vec<Modifier<f64>>,
) -> Result<()> {
    filled.clear();
    for modifier in written {
        let modifier = modifier.fill(next);
        if let Some(keep) = modifier.keep() {
            number::count(keep.number)?;
        }
        filled.push(modifier);
    }
    Ok(())
}

/// What a group ranks and counts.
#[derive(Clone, Copy, Debug)]
pub enum Members {
    /// The single dice of this many thrown pools.
    Pools(u32),
    /// This many numbers.
    Totals(u32),
}

wire_variants!(Members { 0 Pools(count), 1 Totals(count) });

/// Questions about one set of dice. Its numbers are its totals, then those of each question.
#[derive(Clone, Debug)]
pub struct Group {
    pub members: Members,
    /// A question is a list of keeps, drops, counts and sorts. An empty one asks for the sum.
    pub questions: Vec<Vec<Modifier>>,
}

wire_fields!(Group { members, questions });

impl Group {
    /// How many thrown pools it takes.
    pub fn pools(&self) -> usize {
        if let Members::Pools(count) = self.members { count as usize } else { 0 }
    }

    /// How many totals it takes from the stack.
    pub fn totals(&self) -> usize {
        if let Members::Totals(count) = self.members { count as usize } else { 0 }
    }

    /// How many numbers it takes from the stack.
    pub fn numbers(&self) -> usize {
        let asked: usize = self.questions.iter().map(|it| Modifier::numbers_in(it)).sum();
        self.totals().saturating_add(asked)
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        let fits = |modifiers: &Vec<Modifier>| {
            modifiers.iter().all(Modifier::suits_groups) && counts_once(modifiers)
        };
        !self.questions.is_empty() && self.questions.iter().all(fits)
    }
}
