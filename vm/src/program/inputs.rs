//! Values for inputs, as users set and read them. They belong to a list of names, not to one
//! compilation.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::base::message::{self, quoted};
use crate::base::number;
use crate::base::texts::Texts;
use crate::bytecode::Unit;
use crate::interp::code::small;
use crate::ir::operand::Frame;
use crate::{Error, Program, Result};

/// No valid number is NaN, so it can mark an input that is not set.
const UNSET: f64 = f64::NAN;
/// The most inputs that are kept ready for tuned code. More are tested at each roll.
pub(super) const MOST_READY: usize = 16;

/// The numbers that a roll is given, such as a character's stats.
///
/// Those from [`Inputs::declare`] fit every program. Those from [`Program::inputs`] fit any program
/// with the same input names. An input that is not set takes the default of the program being rolled.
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
    pub(super) names: Names,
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

/// Where the names come from. They are in order.
#[derive(Clone)]
pub(super) enum Names {
    /// Most formulas have none, and so skip the reference count.
    None,
    Of(Program),
    Declared(Arc<Texts>),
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

/// A way to say which input is meant: its name, or its [`Slot`].
pub trait InputKey: sealed::Key {}

impl<K: sealed::Key> InputKey for K {}

mod sealed {
    use super::{Inputs, Result, Slot};

    pub trait Key {
        fn slot(self, inputs: &Inputs) -> Result<Slot>;
    }

    impl Key for Slot {
        #[inline]
        fn slot(self, _: &Inputs) -> Result<Slot> {
            Ok(self)
        }
    }

    impl<S: AsRef<str> + ?Sized> Key for &S {
        fn slot(self, inputs: &Inputs) -> Result<Slot> {
            inputs.slot(self.as_ref())
        }
    }
}

impl Inputs {
    /// Inputs with these names, none of them set. They fit any program, which takes the ones that it
    /// uses. Clone them for each entity: the clones share their names and slots.
    ///
    /// ```
    /// let mut hero = rollvm::Inputs::declare(["Str", "Dex", "hp"]);
    /// hero.set_whole("Str", 3)?;
    /// let mut vm = rollvm::Vm::seeded(1);
    /// for (weapon, damage) in [("1d1 + Str", 4), ("2d1", 2)] {
    ///     assert_eq!(vm.eval_whole(&rollvm_compiler::compile(weapon)?, &hero), Ok(damage));
    /// }
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn declare(names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let composed = names.into_iter().map(|name| message::composed(name.as_ref()).into_owned());
        let mut texts = Texts::default();
        composed.collect::<BTreeSet<String>>().iter().for_each(|name| _ = texts.push(name));
        Self { misfits: u16::MAX, ..Self::named(Names::Declared(Arc::new(texts))) }
    }

    #[inline]
    pub(super) fn of(program: &Program) -> Self {
        let unit = program.unit();
        if unit.inputs.is_empty() && unit.macros.is_empty() {
            return Self::empty();
        }
        Self::with_defaults(program)
    }

    #[inline]
    fn empty() -> Self {
        Self {
            names: Names::None,
            values: SmallVec::new(),
            list: 0,
            wholes: Default::default(),
            misfits: 0,
            ready_for: 0,
        }
    }

    fn named(names: Names) -> Self {
        let mut inputs = Self { names, ..Self::empty() };
        let (mut checksum, mut values) = (crc32fast::Hasher::new(), SmallVec::new());
        for name in inputs.names() {
            checksum.update(name.as_bytes());
            checksum.update(&[0]);
            values.push(UNSET);
        }
        (inputs.values, inputs.list) = (values, checksum.finalize());
        inputs
    }

    fn with_defaults(program: &Program) -> Self {
        let mut inputs = Self::named(Names::Of(program.clone()));
        for (index, input) in program.unit().inputs.iter().enumerate() {
            inputs.note(index, input.default.unwrap_or(UNSET));
        }
        inputs
    }

    /// The program that they came from.
    pub(super) fn program(&self) -> Option<&Program> {
        if let Names::Of(program) = &self.names { Some(program) } else { None }
    }

    /// The names, in alphabetical order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let declared = if let Names::Declared(names) = &self.names { Some(names) } else { None };
        let own = self.program().into_iter().flat_map(|program| program.unit().input_names());
        own.chain(declared.into_iter().flat_map(|names| names.iter()))
    }

    /// Each name, with what it is set to.
    pub(crate) fn settings(&self) -> impl Iterator<Item = (&str, Option<f64>)> {
        self.names().enumerate().map(|(index, name)| (name, self.setting(index)))
    }

    /// An input's value, or else its default. `None` if it has neither, or is no input.
    pub fn get(&self, name: &str) -> Option<f64> {
        self.value(self.find(name)?)
    }

    fn value(&self, index: usize) -> Option<f64> {
        self.setting(index).or_else(|| self.program()?.unit().inputs[index].default)
    }

    /// As [`get`](Self::get), as any type of integer.
    ///
    /// # Errors
    /// `unknown-input` or `missing-input` if there is no value; `not-whole` if the type cannot hold it.
    pub fn get_whole<T: TryFrom<i64>>(&self, input: impl InputKey) -> Result<T> {
        let index = self.index(input.slot(self)?)?;
        number::to_integer(self.value(index).ok_or_else(|| {
            let name = quoted(self.names().nth(index).unwrap_or_default());
            Error::new("missing-input", format!("{name} has no value"))
        })?)
    }

    /// Sets an input to any type of integer. It fails as [`set`](Self::set) does.
    #[inline]
    pub fn set_whole(&mut self, input: impl InputKey, value: impl TryInto<i64>) -> Result<()> {
        self.set_slot(input.slot(self)?, value.try_into().map_or(f64::MAX, |whole| whole as f64))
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

    /// What the input with this index is set to, if there is one.
    #[inline]
    pub(super) fn setting(&self, index: usize) -> Option<f64> {
        let large = || self.values.get(index).copied().filter(|value| !value.is_nan());
        self.small_setting(index).map(|whole| whole as f64).or_else(large)
    }

    /// The same, if it is already known to be small.
    #[inline(always)]
    pub(super) fn small_setting(&self, index: usize) -> Option<i64> {
        let whole = self.wholes.get(index).filter(|whole| whole.setting == Setting::Set);
        whole.map(|whole| whole.number.into())
    }

    /// A bit for each input whose value is [`ready`](Self::ready).
    #[inline(always)]
    pub(super) fn ready_bits(&self) -> u16 {
        !self.misfits
    }

    #[inline(always)]
    pub(super) fn ready(&self, index: usize) -> i32 {
        self.wholes[index % MOST_READY].number
    }

    pub(crate) fn store(&mut self, index: usize, value: f64) {
        self.values[index] = value;
        self.note(index, value);
    }

    /// Keeps `wholes` true to what an input now gives.
    fn note(&mut self, index: usize, value: f64) {
        if index >= MOST_READY {
            return;
        }
        let whole = small(value);
        let setting = if whole.is_some() && !self.values[index].is_nan() {
            Setting::Set
        } else {
            Setting::Other
        };
        self.wholes[index] = Whole { number: whole.unwrap_or(0) as i32, setting };
        self.misfits = self.misfits & !(1 << index) | u16::from(whole.is_none()) << index;
        let is_ready = self.misfits == 0 && self.values.len() <= MOST_READY;
        self.ready_for = self.program().filter(|_| is_ready).map_or(0, Program::identity);
    }

    #[inline]
    pub(crate) fn index(&self, slot: Slot) -> Result<usize> {
        let fits = slot.list == self.list && (slot.index as usize) < self.values.len();
        if fits { Ok(slot.index as usize) } else { Err(wrong_inputs()) }
    }

    /// Writes the inputs of tuned code, if they fit the program and are all small.
    #[inline(always)]
    pub(crate) fn load_small(&self, program: &Program, frame: &mut Frame) -> bool {
        let count = program.unit().inputs.len();
        if self.ready_for != program.identity() {
            return count == 0 && self.values.is_empty() || self.gather_small(program, frame);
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
        match &self.names {
            Names::None => None,
            Names::Of(program) => program.unit().find_input(name),
            Names::Declared(names) => names.search(&message::composed(name)),
        }
    }

    #[cold]
    fn no_such_input(&self, name: &str) -> Error {
        let is_macro = self.program().map(Program::unit).is_some_and(|unit| {
            unit.macros.iter().any(|&id| unit.texts[id] == *message::composed(name))
        });
        if is_macro {
            let message = format!("{} is a macro, and only inputs can be set", quoted(name));
            let clause = quoted(&format!("{name} = 3, …"));
            return Error::new("not-an-input", message)
                .with_help(format!("replace it with a clause in the formula: {clause}"));
        }
        let error = Error::new(
            "unknown-input",
            match self.names {
                Names::Declared(_) => format!("{} is not declared", quoted(name)),
                Names::None | Names::Of(_) => format!("nothing uses {}", quoted(name)),
            },
        );
        match message::did_you_mean(name, self.names()) {
            Some(help) => error.with_help(help),
            None if self.values.is_empty() => error,
            None => error.with_help(format!("the inputs are {}", message::listed(self.names()))),
        }
    }
}

impl Unit {
    pub(crate) fn input_names(&self) -> impl Iterator<Item = &str> {
        self.inputs.iter().map(|input| &self.texts[input.name])
    }

    pub(crate) fn find_input(&self, name: &str) -> Option<usize> {
        let name = message::composed(name);
        self.inputs.binary_search_by(|input| self.texts[input.name].cmp(&name)).ok()
    }
}

#[cold]
pub(super) fn wrong_inputs() -> Error {
    Error::new("wrong-inputs", "these inputs belong to a program with other input names")
        .with_help("get them from this program's `inputs()`, or from `Inputs::declare`")
}

/// They are equal if they have the same names, and the same ones are set to the same numbers.
impl PartialEq for Inputs {
    fn eq(&self, other: &Self) -> bool {
        self.settings().eq(other.settings())
    }
}

impl fmt::Debug for Inputs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.names().map(|name| (name, self.get(name)))).finish()
    }
}
