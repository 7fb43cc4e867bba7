//! Applying functions to held pools, and what a trace shows of that.

use super::held::Held;
use super::roller::{Owner, Roller};
use crate::base::limits::Budget;
use crate::bytecode::{GroupId, Unit};
use crate::cost;
use crate::dice::held::{self, Operands};
use crate::dice::question::{self, Scoring};
use crate::dice::{End, Modifier, PoolFunction, Rolled, fill_modifiers};
use crate::{Fate, Result};

impl Roller {
    /// Applies a function to held pools, leaving its one result in `answers`.
    pub(super) fn apply<const TRACE: bool>(
        &mut self,
        function: PoolFunction,
        id: GroupId,
        mut next: impl FnMut() -> f64,
        unit: &Unit,
        budget: &mut Budget,
    ) -> Result<()> {
        let mut operand = |place: usize| {
            if place < function.pools() { self.held.get(next()) } else { Held::default() }
        };
        let [a, b] = [operand(0), operand(1)];
        let number = if function.operands() > function.pools() { next() } else { 0.0 };
        fill_modifiers(&unit.groups[id.index()].dice.questions[0], &mut next, &mut self.modifiers)?;
        let (mut pools, mut is_text) =
            ([&a, &b].map(|it| &self.held.faces[it.faces.clone()]), a.is_text | b.is_text);
        if let Some(thrown) = self.thrown.pop_if(|_| function == PoolFunction::Hold) {
            self.values.clear();
            self.values.extend(
                self.dice[thrown.dice.clone()].iter().filter(|it| it.is_kept()).map(|it| it.value),
            );
            (pools[0], is_text) = (&self.values, thrown.is_text);
            self.dice.truncate(if TRACE { usize::MAX } else { thrown.dice.start });
        }
        let (dice, mut bytes) = (pools[0].len() + pools[1].len(), 0);
        if function == PoolFunction::Symbols {
            bytes = pools[0].iter().map(|&face| held::text(face, &unit.texts).len()).sum();
            if !self.held.known_symbols.contains(&number) {
                unit.check_symbol(number)?;
                self.held
                    .known_symbols
                    .extend((self.held.known_symbols.len() < 16).then_some(number));
                bytes += unit.texts.bytes();
            }
        }
        budget.spend_steps(cost::of_function(
            function,
            self.modifiers.len(),
            dice as u64,
            bytes as u64,
        ))?;

        self.answers.clear();
        if function == PoolFunction::Rest {
            self.answers.push(self.held.add_rest(a));
            return Ok(());
        }
        self.held.made.clear();
        let operands = Operands { pools, number, question: &self.modifiers, texts: &unit.texts };
        let mut result = function.apply(operands, &mut self.held.made)?;
        if function.gives_pool() {
            result = self.held.add(is_text && function != PoolFunction::Sets);
        }
        if TRACE {
            self.show(function, id, [a, b])?;
        }
        self.answers.push(result);
        Ok(())
    }

    /// Lays out in the trace the sets that a function found, or the dice that it chose among.
    fn show(&mut self, function: PoolFunction, id: GroupId, [a, b]: [Held; 2]) -> Result<()> {
        let ([faces, others], start) =
            ([&a, &b].map(|it| &self.held.faces[it.faces.clone()]), self.dice.len());
        match function {
            PoolFunction::Sets => {
                for set in faces.chunk_by(f64::eq) {
                    let mut die = Rolled::new(set.len() as f64);
                    die.mark_if(Fate::Set, true);
                    for &face in set.iter().filter(|_| !a.is_text) {
                        self.past.push(Rolled::link(face, die.past));
                        die.past = self.past.len() as u32;
                    }
                    self.dice.push(die);
                }
                let largest_first = [Modifier::Sort(End::Highest)];
                question::sort(&largest_first, &mut self.dice[start..], &mut self.sorting);
            }
            PoolFunction::Without => {
                self.dice.extend(held::cancelled(faces, others).map(|(face, is_gone)| {
                    let mut die = Rolled::new(face);
                    [Fate::Dropped, Fate::Cancelled]
                        .into_iter()
                        .for_each(|fate| die.mark_if(fate, is_gone));
                    die
                }))
            }
            PoolFunction::Select | PoolFunction::Total if !self.modifiers.is_empty() => {
                self.dice.extend(faces.iter().copied().map(Rolled::new));
                let dice = &mut self.dice[start..];
                self.modifiers
                    .iter()
                    .filter_map(Modifier::selection)
                    .for_each(|it| it.apply(dice, &mut self.values));
                if self.modifiers.iter().any(Modifier::counts) {
                    question::total(Scoring::of(&self.modifiers), dice, &mut self.values)?;
                }
                question::sort(&self.modifiers, dice, &mut self.sorting);
            }
            _ => return Ok(()),
        }
        let is_text = a.is_text && function != PoolFunction::Sets;
        self.record(if is_text { Owner::Symbols(id) } else { Owner::Group(id) }, self.mention, 0);
        Ok(())
    }
}
