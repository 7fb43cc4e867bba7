//! What a roll looked like. Every type here borrows the VM's own buffers, so tracing copies nothing.

use std::fmt;
use std::ops::Range;

use smallvec::SmallVec;

use crate::base::value::Kind;
use crate::bytecode::{Site, Unit};
use crate::dice::question::{self, Scoring};
use crate::dice::{Modifier, Rolled};
use crate::interp::Machine;
use crate::interp::labels::ResultEnd;
use crate::roll::roller::{Owner, Record};
use crate::{Fate, Inputs, Program, Value};

impl Machine {
    pub fn effects<'u>(&self, unit: &'u Unit) -> impl Iterator<Item = (&'u str, f64)> {
        let written = unit.effects.iter().filter(|effect| self.regs[effect.written.index()] != 0.0);
        written.map(|effect| (&unit.texts[effect.name], self.regs[effect.value.index()]))
    }
}

/// One roll: its results, their dice and labels, and its effects.
///
/// ```
/// use rollvm::{Fate, Scripted, Value, Vm};
///
/// let program = rollvm_compiler::compile("3d6kh2")?;
/// let mut vm = Vm::new(Scripted::new([5, 1, 4]));
/// let roll = vm.roll(&program, &program.inputs())?;
/// assert_eq!(roll.value(), Value::Number(9.0));
/// let dice = roll.results().flat_map(|result| result.pools()).flat_map(|pool| pool.dice());
/// assert_eq!(dice.filter(|die| die.is(Fate::Dropped)).count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct Roll<'a> {
    pub(crate) program: &'a Program,
    pub(crate) machine: &'a Machine,
}

impl<'a> Roll<'a> {
    /// The first result.
    #[inline]
    pub fn value(&self) -> Value<'a> {
        RollResult { roll: *self, index: 0 }.value()
    }

    /// Each result, in the order written.
    pub fn results(&self) -> impl ExactSizeIterator<Item = RollResult<'a>> + use<'a> {
        let roll = *self;
        (0..roll.machine.results.len()).map(move |index| RollResult { roll, index })
    }

    /// The final value of each name that the roll wrote.
    pub fn effects(&self) -> impl Iterator<Item = (&'a str, f64)> + use<'a> {
        self.machine.effects(self.unit())
    }

    #[inline]
    fn unit(&self) -> &'a Unit {
        self.program.unit()
    }
}

impl Inputs {
    /// Carries a roll's effects over to the next. An effect on a name that is not one of these
    /// inputs, such as a macro that rolls dice, has nowhere to go and is skipped.
    pub fn apply(&mut self, roll: &Roll<'_>) {
        for (name, value) in roll.effects() {
            if let Some(index) = self.find(name) {
                self.store(index, value);
            }
        }
    }
}

/// One result of a [`Roll`].
#[derive(Clone, Copy)]
pub struct RollResult<'a> {
    roll: Roll<'a>,
    index: usize,
}

impl<'a> RollResult<'a> {
    /// Its value.
    #[inline]
    pub fn value(&self) -> Value<'a> {
        let (unit, machine) = (self.roll.unit(), self.roll.machine);
        machine.joined.read(unit.results[self.index].kind, machine.results[self.index], unit)
    }

    /// The clause that gave it, as written, with its comments.
    pub fn clause(&self) -> &'a str {
        let unit = self.roll.unit();
        &unit.texts[unit.results[self.index].clause]
    }

    /// Each label, with the sum of its terms before any arithmetic around them.
    pub fn labels(&self) -> impl ExactSizeIterator<Item = (&'a str, f64)> + use<'a> {
        let (texts, sums) = (&self.roll.unit().texts, &self.roll.machine.labels.sums);
        sums[self.share(sums.len(), |end| end.labels)]
            .iter()
            .map(|sum| (&texts[sum.label], sum.total))
    }

    /// The pools that were rolled for it, in order. A branch not taken has none.
    pub fn pools(&self) -> impl ExactSizeIterator<Item = RolledPool<'a>> + use<'a> {
        let (roll, result) = (self.roll, self.index);
        let pools = self.share(roll.machine.roller.records.len(), |end| end.pools);
        pools.map(move |index| RolledPool { roll, result, index })
    }

    fn share(&self, total: usize, end: fn(&ResultEnd) -> usize) -> Range<usize> {
        let ends = &self.roll.machine.labels.ends;
        let start = self.index.checked_sub(1).and_then(|before| ends.get(before)).map_or(0, end);
        start..ends.get(self.index).map_or(total, end)
    }
}

/// A pool of dice, or a group of totals, in a [`RollResult`].
#[derive(Clone, Copy)]
pub struct RolledPool<'a> {
    roll: Roll<'a>,
    result: usize,
    index: usize,
}

impl<'a> RolledPool<'a> {
    fn record(&self) -> &'a Record {
        &self.roll.machine.roller.records[self.index]
    }

    /// Its modifiers, or those of a group's first question.
    pub(super) fn modifiers(&self) -> &'a [Modifier] {
        match self.record().owner {
            Owner::Pool(id) => &self.roll.unit().pools[id.index()].dice.modifiers,
            Owner::Group(id) | Owner::Symbols(id) => {
                &self.roll.unit().groups[id.index()].dice.questions[0]
            }
        }
    }

    fn site(&self) -> Site<Kind> {
        let unit = self.roll.unit();
        match self.record().owner {
            Owner::Pool(id) => {
                let site = &unit.pools[id.index()];
                let kind = if site.dice.is_text() { Kind::Text } else { Kind::Number };
                Site { dice: kind, notation: site.notation, owner: site.owner }
            }
            owner @ (Owner::Group(id) | Owner::Symbols(id)) => {
                let site = &unit.groups[id.index()];
                let kind = if owner == Owner::Group(id) { Kind::Number } else { Kind::Text };
                Site { dice: kind, notation: site.notation, owner: site.owner }
            }
        }
    }

    /// The pool as written, such as `4d6kh3`.
    pub fn notation(&self) -> &'a str {
        &self.roll.unit().texts[self.site().notation]
    }

    /// The macro that it is written in, unless it is in the formula itself.
    pub fn in_macro(&self) -> Option<&'a str> {
        self.site().owner.map(|name| &self.roll.unit().texts[name])
    }

    /// Whether its "dice" come from pools before it: the totals of a group's items, the sets that were
    /// found, or a held pool with what was kept or cancelled.
    pub fn is_group(&self) -> bool {
        !matches!(self.record().owner, Owner::Pool(_))
    }

    /// The bytes of its result's [clause](RollResult::clause) that it was rolled for: its notation, or
    /// else the name of the macro that led to it. Stripped bytecode has none.
    pub fn span(&self) -> Option<Range<usize>> {
        let span = self.roll.program.span_of(self.record().mention, self.result)?;
        let written = &RollResult { roll: self.roll, index: self.result }.clause()[span.clone()];
        let bare = written.trim_end_matches([')', ' ']).len();
        // A term's position takes in any parentheses around it.
        let start =
            (0..=written.len() - written.trim_start_matches(['(', ' ']).len()).find(|&start| {
                written[start..].starts_with(self.notation())
                    && start + self.notation().len() >= bare
            });
        Some(
            start.map_or(span.clone(), |it| {
                span.start + it..span.start + it + self.notation().len()
            }),
        )
    }

    /// The nearest label around it, or else around the name that led to it. Stripped bytecode has none.
    pub fn label(&self) -> Option<&'a str> {
        self.roll.program.label_of(self.record())
    }

    /// What its kept dice add up to, or its successes less its failures if it counts them. One die with
    /// text faces gives its text, and any other number of them how many they are.
    pub fn total(&self) -> Value<'a> {
        let kept = || self.rolled().iter().filter(|die| die.is_kept());
        if self.site().dice == Kind::Text {
            return match self.rolled() {
                [only] if only.is_kept() => Kind::Text.read(only.value, &self.roll.unit().texts),
                _ => Value::Number(kept().count() as f64),
            };
        }
        let count = |fate| kept().filter(|die| die.is(fate)).count();
        Value::Number(match self.modifiers().iter().any(Modifier::counts) {
            true => count(Fate::Success) as f64 - count(Fate::Failure) as f64,
            // A group may have counted dice whose sum is too large to be exact.
            false => {
                let mut dice = SmallVec::<[Rolled; 16]>::from_slice(self.rolled());
                question::total(Scoring::default(), &mut dice, &mut Vec::new())
                    .unwrap_or_else(|_| kept().map(|die| die.value).sum())
            }
        })
    }

    /// Whether its faces are 1 up to its sides.
    pub(super) fn is_numbered(&self) -> bool {
        let pools = &self.roll.unit().pools;
        matches!(self.record().owner, Owner::Pool(id) if pools[id.index()].dice.faces.is_none())
    }

    fn rolled(&self) -> &'a [Rolled] {
        let roller = &self.roll.machine.roller;
        let start = self.index.checked_sub(1).map_or(0, |before| roller.records[before].end);
        &roller.dice[start..self.record().end]
    }

    /// Its dice in display order, dropped ones included.
    pub fn dice(&self) -> impl ExactSizeIterator<Item = RolledDie<'a>> + use<'a> {
        let (roll, kind, size) = (self.roll, self.site().dice, self.record().size);
        self.rolled().iter().map(move |&die| RolledDie { roll, die, kind, size })
    }
}

/// One die of a [`RolledPool`].
#[derive(Clone, Copy)]
pub struct RolledDie<'a> {
    roll: Roll<'a>,
    die: Rolled,
    kind: Kind,
    size: u32,
}

impl<'a> RolledDie<'a> {
    /// What it shows, after every modifier.
    pub fn value(&self) -> Value<'a> {
        self.kind.read(self.die.value, &self.roll.unit().texts)
    }

    /// Whether this happened to it.
    pub fn is(&self, fate: Fate) -> bool {
        self.die.is(fate)
    }

    /// Everything that happened to it.
    pub fn fates(&self) -> impl Iterator<Item = Fate> + use<> {
        let die = self.die;
        Fate::all().filter(move |&fate| die.is(fate))
    }

    /// Its sides, or the total weight of its listed faces. A group's total has none.
    pub fn sides(&self) -> Option<u32> {
        Some(self.size).filter(|&size| size > 0)
    }

    /// What it showed before each reroll, latest first.
    pub fn replaced(&self) -> impl Iterator<Item = f64> + use<'a> {
        self.past().filter(|die| !die.is_link()).map(|die| die.value)
    }

    /// The faces that compounding added into it, in the order drawn and before any penalty; or the
    /// faces in a [set](Fate::Set). Any other die has none.
    pub fn chain(&self) -> impl ExactSizeIterator<Item = f64> + use<> {
        let faces = self.past().take_while(Rolled::is_link).map(|link| link.value);
        faces.collect::<SmallVec<[f64; 8]>>().into_iter().rev()
    }

    fn past(&self) -> impl Iterator<Item = Rolled> + use<'a> {
        let past = &self.roll.machine.roller.past;
        let before = move |die: &Rolled| Some(past[die.past.checked_sub(1)? as usize]);
        std::iter::successors(before(&self.die), before)
    }
}

/// A [`Roll`] that borrows nothing, to keep in a log or send to another thread.
///
/// ```
/// let (program, mut vm) = (rollvm_compiler::compile("2d6")?, rollvm::Vm::seeded(1));
/// let first = rollvm::OwnedRoll::from(vm.roll(&program, &program.inputs())?);
/// let second = vm.roll(&program, &program.inputs())?;
/// assert_ne!(first.as_roll().value(), second.value());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct OwnedRoll {
    program: Program,
    machine: Box<Machine>,
}

impl OwnedRoll {
    /// The roll, to be read.
    pub fn as_roll(&self) -> Roll<'_> {
        Roll { program: &self.program, machine: &self.machine }
    }
}

impl From<Roll<'_>> for OwnedRoll {
    fn from(roll: Roll<'_>) -> Self {
        Self { program: roll.program.clone(), machine: Box::new(roll.machine.outcome(roll.unit())) }
    }
}

impl fmt::Debug for OwnedRoll {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_roll().fmt(f)
    }
}

impl fmt::Debug for Roll<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.results()).entries(self.effects()).finish()
    }
}

impl fmt::Debug for RollResult<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {} ", self.clause(), self.value())?;
        f.debug_list().entries(self.pools()).entries(self.labels()).finish()
    }
}

impl fmt::Debug for RolledPool<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.notation())?;
        f.debug_list().entries(self.dice()).finish()
    }
}

impl fmt::Debug for RolledDie<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.value())?;
        self.fates().try_for_each(|fate| write!(f, " {}", fate.name()))?;
        self.chain().try_for_each(|face| write!(f, " with {face}"))?;
        self.replaced().try_for_each(|face| write!(f, " was {face}"))
    }
}
