//! Pools, and groups that ask questions of them, as bytecode stores them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Action, Faces, Keep, Modifier, PoolFunction, Redraws, Selection, Shape, SpareDie};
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

/// Whether each pick has something before it to act on its dice.
fn picks_are_used(modifiers: &[Modifier]) -> bool {
    let mut last = None;
    modifiers.iter().all(|modifier| match (modifier.pick(), last) {
        (Some(_), Some(Modifier::Picked(_))) => true,
        (Some(Selection::Values(_)), Some(Modifier::Explode(_, Some(_)))) => true,
        (Some(_), _) => false,
        (None, _) => {
            last = if modifier.caps() { last } else { Some(*modifier) };
            true
        }
    })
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
    /// Whether its die is a deck, from which each card is drawn for good. It can only be held.
    pub is_deck: bool,
    pub modifiers: SmallVec<[Modifier; 4]>,
}

/// Four flags in one byte, any faces, and the modifiers.
impl Wire for Pool {
    fn write(&self, out: &mut Vec<u8>) {
        let flags = [self.faces.is_some(), self.is_weighed, self.is_maxed, self.is_deck];
        out.push(flags.iter().rev().fold(0, |byte, &flag| byte << 1 | u8::from(flag)));
        self.faces.iter().for_each(|faces| faces.write(out));
        self.modifiers.write(out);
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        let flags @ 0..16 = bytes.read::<u8>()? else {
            return Err(Error::bad_bytecode("a pool has an unknown flag"));
        };
        let [is_listed, is_weighed, is_maxed, is_deck] = [1, 2, 4, 8].map(|flag| flags & flag != 0);
        let faces = is_listed.then(|| bytes.read()).transpose()?;
        Ok(Self { faces, is_weighed, is_maxed, is_deck, modifiers: bytes.read()? })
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
        !self.is_weighed && !self.is_maxed && !self.is_deck
    }

    /// Whether a modifier acts on it. A maxed die is never drawn again.
    pub(crate) fn heeds<N: Copy>(&self, modifier: &Modifier<N>) -> bool {
        !self.is_maxed || modifier.traits().redraws == Redraws::Never && !modifier.caps()
    }

    /// Whether its faces are named outcomes.
    pub fn is_text(&self) -> bool {
        self.faces.as_ref().is_some_and(|faces| faces.is_text())
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        let follows = |(at, cap): (usize, &Modifier)| {
            !cap.caps() || self.modifiers[..at].last().is_some_and(Modifier::takes_cap)
        };
        counts_once(&self.modifiers)
            && picks_are_used(&self.modifiers)
            && !(self.is_maxed && self.modifiers.iter().any(|it| it.pick().is_some()))
            && self.modifiers.iter().enumerate().all(follows)
            && (self.faces.is_some() || !self.is_weighed)
            && (!self.is_deck || self.modifiers.is_empty() && !self.is_maxed)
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
        if self.is_deck && count > shape.size().into() {
            let message = format!("{count} cards cannot be drawn from a deck of {}", shape.size());
            return Err(Error::new("too-few-cards", message)
                .with_help("a face's weight is its number of copies, as in `d{1..13: 4}`"));
        }
        fill_modifiers(&self.modifiers, next, modifiers)?;
        if self.is_maxed {
            modifiers.retain(|modifier| self.heeds(modifier));
        }
        Ok((count, shape))
    }
}

/// Fills in the modifiers' numbers, refusing a negative keep, drop or cap before any die is drawn.
pub(crate) fn fill_modifiers(
    written: &[Modifier],
    next: &mut impl FnMut() -> f64,
    filled: &mut Vec<Modifier<f64>>,
) -> Result<()> {
    filled.clear();
    for modifier in written {
        let modifier = modifier.fill(next);
        if let Action::Select(Selection::Ranks(Keep { number, .. }))
        | Action::Pick(Selection::Ranks(Keep { number, .. }))
        | Action::Cap(_, number) = modifier.traits().action
        {
            number::count(number)?;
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
    /// Pools that are held as values, to which this is done.
    Held(PoolFunction),
}

wire_variants!(Members { 0 Pools(count), 1 Totals(count), 2 Held(function) });

/// Questions about one set of dice. Its numbers are its totals or operands, then those of each question.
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
        match self.members {
            Members::Pools(count) => count as usize,
            Members::Held(function) => usize::from(function == PoolFunction::Hold),
            Members::Totals(_) => 0,
        }
    }

    /// What it does to held pools, if it takes or makes any.
    pub fn function(&self) -> Option<PoolFunction> {
        if let Members::Held(function) = self.members { Some(function) } else { None }
    }

    /// How many totals it takes from the stack.
    pub fn totals(&self) -> usize {
        if let Members::Totals(count) = self.members { count as usize } else { 0 }
    }

    /// How many numbers it takes from the stack.
    pub fn numbers(&self) -> usize {
        let asked: usize = self.questions.iter().map(|it| Modifier::numbers_in(it)).sum();
        self.totals().saturating_add(asked + self.function().map_or(0, PoolFunction::operands))
    }

    /// How many questions and modifiers it has.
    pub(crate) fn breadth(&self) -> usize {
        self.questions.iter().map(|modifiers| 1 + modifiers.len()).sum()
    }

    pub(crate) fn is_well_formed(&self) -> bool {
        let fits = |modifiers: &Vec<Modifier>| {
            modifiers.iter().all(Modifier::suits_groups)
                && counts_once(modifiers)
                && picks_are_used(modifiers)
        };
        let suits = |function: PoolFunction| match &self.questions[..] {
            [only] => only.iter().all(|modifier| function.takes(modifier)),
            _ => false,
        };
        !self.questions.is_empty()
            && self.questions.iter().all(fits)
            && self.function().is_none_or(suits)
    }
}
