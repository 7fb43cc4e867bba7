//! Rolling once for every value of an unknown, with the same dice each time.

use std::ops::RangeInclusive;
use std::sync::LazyLock;

use crate::base::limits::Budget;
use crate::base::map::Map;
use crate::bytecode::{Joined, TextId, Unit};
use crate::cost;
use crate::dice::{Faces, Shape};
use crate::roll::rng::draw;
use crate::{DiceSource, Die, Error, Inputs, Program, Result, Value, Vm};

/// The values of an unknown, unless a range is given.
pub const DEFAULT_SWEEP: RangeInclusive<i64> = 0..=39;

/// Neighbouring values of an unknown for which a roll comes out the same.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SweepRange<'a> {
    /// The lowest such value.
    pub min: i64,
    /// The highest such value.
    pub max: i64,
    /// The roll's results.
    pub values: Vec<Value<'a>>,
    /// The final value of each name that the roll wrote.
    pub effects: Vec<(&'a str, f64)>,
}

/// A [`SweepRange`] whose results are still registers.
struct Swept<'a> {
    values: RangeInclusive<i64>,
    results: Vec<f64>,
    effects: Vec<(&'a str, f64)>,
}

impl<'a> Swept<'a> {
    fn read(self, unit: &'a Unit, joined: &'a Joined) -> SweepRange<'a> {
        let results = self.results.into_iter().zip(&unit.results);
        let values = results.map(|(register, of)| joined.read(of.kind, register, unit)).collect();
        let (min, max) = self.values.into_inner();
        SweepRange { min, max, values, effects: self.effects }
    }
}

impl<S: DiceSource> Vm<S> {
    /// Makes one roll for each value of an input, with the same dice, as when a player rolls before
    /// learning the armour class. Dice with the same faces share a queue, replayed from its start
    /// for each value. The step limit covers the whole range.
    ///
    /// ```
    /// use rollvm::{Scripted, Vm};
    ///
    /// let program = rollvm_compiler::compile("1d20 + 5 >= ac")?;
    /// let ranges = Vm::new(Scripted::new([10])).sweep(&program, &program.inputs(), "ac", 10..=20)?;
    /// assert_eq!((ranges[0].max, ranges[1].min), (15, 16));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// The fault of a roll, or `joined-text` for a result that only [`sweep_text`](Self::sweep_text) can hold.
    pub fn sweep<'a>(
        &mut self,
        program: &'a Program,
        inputs: &Inputs,
        name: &str,
        range: RangeInclusive<i64>,
    ) -> Result<Vec<SweepRange<'a>>> {
        static NONE: LazyLock<Joined> = LazyLock::new(Joined::default);
        let (ranges, joined) = self.roll_range(program, inputs, name, range)?;
        if joined.len() > 0 {
            let error = Error::new("joined-text", "a result of this sweep is joined text");
            return Err(error.with_help("use `Vm::sweep_text`"));
        }
        Ok(ranges.into_iter().map(|range| range.read(program.unit(), &NONE)).collect())
    }

    /// As [`sweep`](Self::sweep), for results that may be joined with `&`. The VM holds their text, as it
    /// does a roll's.
    pub fn sweep_text<'a>(
        &'a mut self,
        program: &'a Program,
        inputs: &Inputs,
        name: &str,
        range: RangeInclusive<i64>,
    ) -> Result<Vec<SweepRange<'a>>> {
        let (ranges, joined) = self.roll_range(program, inputs, name, range)?;
        let kept = &mut self.roads.core.machine.joined;
        *kept = joined;
        Ok(ranges.into_iter().map(|range| range.read(program.unit(), kept)).collect())
    }

    fn roll_range<'a>(
        &mut self,
        program: &'a Program,
        inputs: &Inputs,
        name: &str,
        range: RangeInclusive<i64>,
    ) -> Result<(Vec<Swept<'a>>, Joined)> {
        let mut inputs = inputs.clone();
        let slot = inputs.slot(name)?;
        let limits = *self.limits_for(program);
        let (unit, machine) = (program.unit(), &mut self.roads.core.machine);
        let mut replay = Replay::new(&mut self.source);
        let mut budget = Budget::new(&limits);
        let (mut ranges, mut joined) = (Vec::<Swept<'a>>::new(), Joined::default());
        for value in range {
            inputs.set_slot(slot, value as f64)?;
            replay.round += 1;
            machine.start(program, &inputs)?;
            let last =
                machine.run_formula::<false>(unit, program.lowered(), &mut replay, &mut budget)?;
            // Drawing again is work, though it is not more dice.
            let drawn = limits.dice - std::mem::replace(&mut budget.dice, limits.dice);
            budget.spend_steps(drawn + u64::from(unit.globals) / cost::WORDS_PER_STEP)?;

            let results = machine.results.iter().chain([&last]).zip(&unit.results);
            let results = results.map(|(&x, of)| {
                let made = machine.joined.made((of.kind, x), unit);
                budget.spend_steps(made.map_or(0, |text| cost::of_join(text.len())))?;
                joined.adopt((of.kind, x), &machine.joined, unit, &limits)
            });
            let results = results.collect::<Result<Vec<f64>>>()?;
            let effects: Vec<_> = machine.effects(unit).collect();
            match ranges.last_mut() {
                Some(last) if last.results == results && last.effects == effects => {
                    last.values = *last.values.start()..=value;
                }
                _ => {
                    budget.spend_steps(cost::of_sweep_range(results.len() + effects.len()))?;
                    ranges.push(Swept { values: value..=value, results, effects });
                }
            }
        }
        Ok((ranges, joined))
    }
}

/// A source that remembers each kind of die's draws.
struct Replay<'a, S> {
    source: &'a mut S,
    round: u64,
    queues: Vec<Queue>,
    by_faces: Map<DieKey, usize>,
    /// Listed dice by address, each with its edition, which spares comparing their faces at each draw.
    by_address: Map<usize, (u64, usize)>,
}

#[derive(Default)]
struct Queue {
    positions: Vec<u32>,
    next: usize,
    round: u64,
}

/// A die's faces, spelt one way however they were written.
#[derive(PartialEq, Eq, Hash)]
enum DieKey {
    Numbered(u32),
    Listed(Vec<(Face, u32)>),
}

#[derive(PartialEq, Eq, Hash)]
enum Face {
    Number(u64),
    Text(TextId),
}

impl<'a, S> Replay<'a, S> {
    fn new(source: &'a mut S) -> Self {
        let (by_faces, by_address) = Default::default();
        Self { source, round: 0, queues: Vec::new(), by_faces, by_address }
    }

    fn queue(&mut self, shape: Shape<'_>) -> usize {
        let fresh = self.by_faces.len();
        let listed = match shape {
            Shape::Numbered(sides) => {
                return *self.by_faces.entry(DieKey::Numbered(sides)).or_insert(fresh);
            }
            Shape::Listed(listed) => listed,
        };
        let address = std::ptr::from_ref(listed).addr();
        match self.by_address.get(&address) {
            Some(&(edition, queue)) if edition == listed.edition => queue,
            _ => {
                let queue = *self.by_faces.entry(DieKey::of(listed)).or_insert(fresh);
                self.by_address.insert(address, (listed.edition, queue));
                queue
            }
        }
    }
}

impl DieKey {
    fn of(listed: &Faces) -> Self {
        let mut faces: Vec<(f64, u32)> = Vec::new();
        for (value, weight) in listed.listed() {
            match faces.last_mut() {
                Some((last, total)) if *last == value => *total += weight,
                _ => faces.push((value, weight)),
            }
        }
        let numbered = faces.iter().zip(1..).all(|(&face, n)| face == (f64::from(n), 1));
        let face = |value: f64| match listed.is_text() {
            true => Face::Text(TextId(value as u32)),
            false => Face::Number(value.to_bits()),
        };
        match numbered && !listed.is_text() {
            true => Self::Numbered(faces.len() as u32),
            false => Self::Listed(faces.iter().map(|&(x, weight)| (face(x), weight)).collect()),
        }
    }
}

impl<S: DiceSource> DiceSource for Replay<'_, S> {
    fn roll(&mut self, die: Die<'_>) -> Result<u32> {
        // More kinds of die than this can only come from sides that follow the unknown.
        const MOST_KINDS: usize = 1 << 19;
        let index = self.queue(die.shape);
        if index >= MOST_KINDS {
            let message = format!("the sweep rolls more than {MOST_KINDS} kinds of die");
            return Err(Error::new("too-many-dice", message).with_help("sweep a shorter range"));
        }
        self.queues.resize_with(self.by_faces.len(), Queue::default);
        let queue = &mut self.queues[index];
        if queue.round != self.round {
            (queue.round, queue.next) = (self.round, 0);
        }
        if queue.next == queue.positions.len() {
            queue.positions.push(draw(self.source, die)?);
        }
        queue.next += 1;
        Ok(queue.positions[queue.next - 1])
    }
}
