//! Values for a program's inputs. They belong to a list of names, not to one compilation.

use std::fmt;

use smallvec::SmallVec;

use crate::base::message::{self, quoted};
use crate::base::number;
use crate::bytecode::{Input, Unit};
use crate::interp::code::small;
use crate::ir::operand::Frame;
use crate::{Error, Program, Result};

/// No valid number is NaN, so it can mark an input that is not set.
const UNSET: f64 = f64::NAN;
/// The most inputs that are kept ready for tuned code. More are tested at each roll.
const MOST_READY: usize = 16;

/// The numbers that a roll is given, such as a character's bonus.
///
/// Any program with the same input names accepts them. An input that is not set takes the default of
/// the program being rolled.
///
/// ```
/// let program = rollvm_compiler::compile("1d20 + bonus")?;
/// let mut inputs = program.inputs();
/// inputs.set("bonus", 5.0)?;
///
/// let bonus = inputs.slot("bonus")?; // Look the name up once for a hot loop.
/// inputs.set_slot(bonus, 7.0)?;
/// assert_eq!(inputs.get("bonus"), Some(7.0));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Inputs {
    /// Where the names come from. Most formulas have none, and so skip the reference count.
    program: Option<Program>,
    /// What each is set to, except those that are set in `wholes`.
    values: SmallVec<[f64; 4]>,
    /// A checksum of the names, so that a slot from another list is refused.
    list: u32,
    /// Each value or default as a whole number, which saves testing it at every roll.
    wholes: [Whole; MOST_READY],
    /// A bit for each input that has no small value.
    misfits: u16,
    /// The identity of the program that `wholes` is ready for, or 0.
    ready_for: usize,
}

#[derive(Clone, Copy, Default)]
struct Whole {
    number: i32,
    setting: Setting,
}

#[derive(Clone, Copy, Default, PartialEq)]
#[repr(u32)] // With no padding beside it, a new set of inputs is cleared in a few wide stores.
enum Setting {
    #[default]
    Other,
    /// The input is set to this number. Setting it to another then takes a single store.
    Set,
}

/// An input that has been looked up by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    index: u32,
    list: u32,
}

impl Inputs {
    #[inline]
    pub(crate) fn new(program: &Program) -> Self {
        let unit = program.unit();
        if unit.inputs.is_empty() && unit.macros.is_empty() {
            return Self::empty();
        }
        Self::named(program)
    }

    #[inline]
    fn empty() -> Self {
        Self {
            program: None,
            values: SmallVec::new(),
            list: 0,
            wholes: Default::default(),
            misfits: 0,
            ready_for: 0,
        }
    }

    fn named(program: &Program) -> Self {
        let mut checksum = crc32fast::Hasher::new();
        for name in names(program.unit()) {
            checksum.update(name.as_bytes());
            checksum.update(&[0]);
        }
        let values = SmallVec::from_elem(UNSET, program.unit().inputs.len());
        let mut inputs = Self {
            program: Some(program.clone()),
            values,
            list: checksum.finalize(),
            ..Self::empty()
        };
        for (index, input) in program.unit().inputs.iter().enumerate() {
            inputs.note(index, input.default.unwrap_or(UNSET));
        }
        inputs
    }

    /// The names, in alphabetical order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.program.iter().flat_map(|program| names(program.unit()))
    }

    /// An input's value, or else its default. `None` if it has neither, or is no input.
    pub fn get(&self, name: &str) -> Option<f64> {
        let index = self.find(name)?;
        value_or_default(self.value(index), &self.program.as_ref()?.unit().inputs[index])
    }

    /// Sets an input by name.
    ///
    /// # Errors
    /// `unknown-input` or `not-an-input` for the name, and `number-too-large` or `not-a-real-number`
    /// for the value.
    pub fn set(&mut self, name: &str, value: f64) -> Result<()> {
        self.set_slot(self.slot(name)?, value)
    }

    /// Looks a name up, for [`set_slot`](Self::set_slot) and for columns.
    pub fn slot(&self, name: &str) -> Result<Slot> {
        match self.find(name) {
            Some(index) => Ok(Slot { index: index as u32, list: self.list }),
            None => Err(self.no_such_input(name)),
        }
    }

    /// Sets an input that has been looked up.
    #[inline]
    pub fn set_slot(&mut self, slot: Slot, value: f64) -> Result<()> {
        match (small(value), self.wholes.get_mut(slot.index as usize)) {
            (Some(whole), Some(held)) if slot.list == self.list && held.setting == Setting::Set => {
                held.number = whole as i32;
                Ok(())
            }
            _ => self.set_any(slot, value),
        }
    }

    fn set_any(&mut self, slot: Slot, value: f64) -> Result<()> {
        self.store(self.index(slot)?, number::checked(value)?);
        Ok(())
    }

    /// What an input is set to, or [`UNSET`].
    #[inline]
    fn value(&self, index: usize) -> f64 {
        match self.wholes.get(index) {
            Some(whole) if whole.setting == Setting::Set => whole.number.into(),
            _ => self.values[index],
        }
    }

    pub(crate) fn store(&mut self, index: usize, value: f64) {
        self.values[index] = value;
        self.note(index, value);
    }

    /// Keeps `wholes` true to what an input now gives.
    fn note(&mut self, index: usize, value: f64) {
        let Some(program) = self.program.as_ref().filter(|_| self.values.len() <= MOST_READY)
        else {
            return;
        };
        let whole = small(value);
        let setting = if whole.is_some() && !self.values[index].is_nan() {
            Setting::Set
        } else {
            Setting::Other
        };
        self.wholes[index] = Whole { number: whole.unwrap_or(0) as i32, setting };
        self.misfits = self.misfits & !(1 << index) | u16::from(whole.is_none()) << index;
        self.ready_for = if self.misfits == 0 { program.identity() } else { 0 };
    }

    #[inline]
    pub(crate) fn index(&self, slot: Slot) -> Result<usize> {
        let fits = slot.list == self.list && (slot.index as usize) < self.values.len();
        if fits { Ok(slot.index as usize) } else { Err(wrong_inputs()) }
    }

    /// Writes the inputs of tuned code, if they are this program's own and all small.
    #[inline(always)]
    pub(crate) fn load_small(&self, program: &Program, frame: &mut Frame) -> bool {
        let count = program.unit().inputs.len();
        if self.ready_for != program.identity() {
            return count == 0 && self.values.is_empty();
        }
        // Copying a few too many costs less than counting them.
        let mut copy = |inputs: std::ops::Range<usize>| {
            inputs.for_each(|input| frame[1 + input] = self.wholes[input].number.into())
        };
        copy(0..2);
        if count > 2 {
            copy(2..5);
            if count > 5 {
                copy(5..10);
                if count > 10 {
                    copy(10..MOST_READY);
                }
            }
        }
        true
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        let unit = self.program.as_ref()?.unit();
        let name = message::composed(name);
        unit.inputs.binary_search_by(|input| unit.texts[input.name].cmp(&name)).ok()
    }

    #[cold]
    fn no_such_input(&self, name: &str) -> Error {
        let is_macro = self.program.as_ref().map(Program::unit).is_some_and(|unit| {
            unit.macros.iter().any(|&id| unit.texts[id] == *message::composed(name))
        });
        if is_macro {
            let message = format!("{} is a macro, and only inputs can be set", quoted(name));
            let clause = quoted(&format!("{name} = 3, …"));
            return Error::new("not-an-input", message)
                .with_help(format!("replace it with a clause in the formula: {clause}"));
        }
        let error = Error::new("unknown-input", format!("nothing uses {}", quoted(name)));
        match message::did_you_mean(name, self.names()) {
            Some(help) => error.with_help(help),
            None if self.values.is_empty() => error,
            None => error.with_help(format!("the inputs are {}", message::listed(self.names()))),
        }
    }

    /// Writes the start of every global for a roll of this program.
    #[inline]
    pub(crate) fn load(&self, program: &Program, regs: &mut [f64]) -> Result<()> {
        let unit = program.unit();
        if unit.globals == 0 && self.values.is_empty() {
            return Ok(());
        }
        self.check_list(program)?;
        if unit.globals as usize > unit.inputs.len() {
            regs[..unit.globals as usize].fill(0.0);
        }
        for (index, input) in unit.inputs.iter().enumerate() {
            let value = value_or_default(self.value(index), input);
            regs[input.global.index()] = value.ok_or_else(|| self.missing(unit, &[]))?;
        }
        Ok(())
    }

    /// The value of each input but the `open` ones, whose values come later.
    pub(crate) fn bind(&self, program: &Program, open: &[usize]) -> Result<Vec<Option<f64>>> {
        self.check_list(program)?;
        let unit = program.unit();
        let bind = |(index, input)| match value_or_default(self.value(index), input) {
            _ if open.contains(&index) => Ok(None),
            None => Err(self.missing(unit, open)),
            value => Ok(value),
        };
        unit.inputs.iter().enumerate().map(bind).collect()
    }

    #[inline]
    fn check_list(&self, program: &Program) -> Result<()> {
        let own = self.program.as_ref().is_some_and(|own| own.identity() == program.identity());
        if own || self.names().eq(names(program.unit())) { Ok(()) } else { Err(wrong_inputs()) }
    }

    #[cold]
    fn missing(&self, unit: &Unit, open: &[usize]) -> Error {
        let lacks = |&index: &usize| {
            !open.contains(&index)
                && value_or_default(self.value(index), &unit.inputs[index]).is_none()
        };
        let indices: Vec<usize> = (0..unit.inputs.len()).filter(lacks).collect();
        let missing = || indices.iter().map(|&index| &unit.inputs[index]);
        let list = message::listed(missing().map(|input| &unit.texts[input.name]));
        let (verb, them) = if indices.len() == 1 { ("has", "it") } else { ("have", "them") };
        let near = message::listed(missing().filter_map(|input| Some(&unit.texts[input.near?])));
        let help = if !near.is_empty() {
            format!("did you mean {near}? Otherwise set or define {them}")
        } else if missing().any(|input| input.unknown) {
            "an unknown needs a value, or a range to sweep".to_owned()
        } else {
            format!("set or define {them}, or write ^ before a name to let it be 0")
        };
        let position = indices.first().and_then(|&index| unit.positions.inputs.get(index));
        Error::new("missing-input", format!("{list} {verb} no value"))
            .with_help(help)
            .at(position.and_then(|&position| unit.positions.place(position)))
    }
}

fn names(unit: &Unit) -> impl Iterator<Item = &str> {
    unit.inputs.iter().map(|input| &unit.texts[input.name])
}

#[inline]
fn value_or_default(value: f64, input: &Input) -> Option<f64> {
    if value.is_nan() { input.default } else { Some(value) }
}

#[cold]
fn wrong_inputs() -> Error {
    Error::new("wrong-inputs", "these inputs belong to a program with other input names")
        .with_help("get them from this program's `inputs()`")
}

impl fmt::Debug for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.names().map(|name| (name, self.get(name)))).finish()
    }
}
