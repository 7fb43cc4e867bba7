//! Giving a program the values of its inputs, from inputs that may have other names besides.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use super::inputs::{MOST_READY, Names, wrong_inputs};
use crate::base::message;
use crate::base::texts::Texts;
use crate::bytecode::{Input, Unit};
use crate::interp::code::small;
use crate::ir::operand::Frame;
use crate::{Error, Inputs, Program, Result};

/// How a program fits the first few lists of declared names that it has met. Most games have one.
#[derive(Default)]
pub(super) struct Fittings([OnceLock<Box<Fitting>>; 4]);

struct Fitting {
    names: Arc<Texts>,
    places: Vec<usize>,
    /// The same for the usual roll, in which every declared input that it uses is ready.
    sources: Vec<Source>,
    /// A bit for each input that must then be ready, or more bits than there are if that cannot be.
    needed: u32,
}

/// An input's value is `ready[place] & mask | default`, which takes no branch.
#[derive(Clone, Copy)]
struct Source {
    place: u8,
    mask: i32,
    default: i32,
}

impl Fitting {
    fn new(unit: &Unit, names: &Arc<Texts>) -> Self {
        let (places, mut needed) = (places(unit, names), 0);
        let source = |(&place, input): (&usize, &Input)| match input.default.and_then(small) {
            Some(default) if place == UNDECLARED => {
                Source { place: 0, mask: 0, default: default as i32 }
            }
            _ => {
                needed |= 1 << place.min(MOST_READY);
                Source { place: place as u8, mask: -1, default: 0 }
            }
        };
        let sources = places.iter().zip(&unit.inputs).map(source).collect();
        Self { names: names.clone(), places, sources, needed }
    }
}

const UNDECLARED: usize = usize::MAX;

/// For each of a unit's inputs, its index among the names.
fn places(unit: &Unit, names: &Texts) -> Vec<usize> {
    unit.input_names().map(|name| names.search(name).unwrap_or(UNDECLARED)).collect()
}

impl Program {
    /// How it fits these names, unless it has no room to keep that.
    #[inline(always)]
    fn fitting(&self, names: &Arc<Texts>) -> Option<&Fitting> {
        let first = self.0.fittings.0[0].get().filter(|first| Arc::ptr_eq(&first.names, names));
        first.map(Box::as_ref).or_else(|| self.find_fitting(names))
    }

    #[inline(never)]
    fn find_fitting(&self, names: &Arc<Texts>) -> Option<&Fitting> {
        let fit = || Box::new(Fitting::new(self.unit(), names));
        self.0.fittings.0.iter().map(|held| &**held.get_or_init(fit)).find(|it| it.names == *names)
    }
}

/// Inputs as one program sees them.
pub(crate) struct Fitted<'a> {
    inputs: &'a Inputs,
    unit: &'a Unit,
    /// Absent if the names are the program's own.
    places: Option<Cow<'a, [usize]>>,
}

impl Fitted<'_> {
    /// The value or default of the program's input with this index.
    #[inline]
    pub fn get(&self, index: usize) -> Option<f64> {
        let place = self.places.as_ref().map_or(index, |places| places[index]);
        self.inputs.setting(place).or(self.unit.inputs[index].default)
    }

    /// The error for those of these inputs that have no value.
    #[cold]
    pub fn missing(&self, wanted: impl Iterator<Item = usize>) -> Error {
        let unit = self.unit;
        let indices: Vec<usize> = wanted.filter(|&index| self.get(index).is_none()).collect();
        let missing = || indices.iter().map(|&index| &unit.inputs[index]);
        let list = message::listed(missing().map(|input| &unit.texts[input.name]));
        let (verb, them) = if indices.len() == 1 { ("has", "it") } else { ("have", "them") };
        let near = message::listed(missing().take(50).filter_map(|input| {
            let name = &unit.texts[input.name];
            let is_undeclared = self.inputs.find(name).is_none();
            let declared = is_undeclared.then(|| message::nearest(name, self.inputs.names()));
            declared.flatten().or(input.near.map(|near| &unit.texts[near]))
        }));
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

impl Inputs {
    #[inline]
    pub(crate) fn fit<'a>(&'a self, program: &'a Program) -> Result<Fitted<'a>> {
        let unit = program.unit();
        let places = match &self.names {
            Names::Declared(names) => Some(match program.fitting(names) {
                Some(fitting) => Cow::Borrowed(&*fitting.places),
                None => Cow::Owned(places(unit, names)),
            }),
            Names::Of(own) if own.identity() == program.identity() => None,
            Names::None | Names::Of(_) if self.names().eq(unit.input_names()) => None,
            Names::None | Names::Of(_) => return Err(wrong_inputs()),
        };
        Ok(Fitted { inputs: self, unit, places })
    }

    /// Writes the inputs of tuned code from declared ones, if all that it needs are small.
    #[inline]
    pub(super) fn gather_small(&self, program: &Program, frame: &mut Frame) -> bool {
        let Names::Declared(names) = &self.names else { return false };
        let Some(fitting) = program.fitting(names) else { return false };
        if fitting.needed & !u32::from(self.ready_bits()) != 0 {
            return self.gather_each(program, &fitting.places, frame);
        }
        for (reg, source) in frame[1..].iter_mut().zip(&fitting.sources) {
            *reg = (self.ready(source.place.into()) & source.mask | source.default).into();
        }
        true
    }

    #[inline(never)]
    fn gather_each(&self, program: &Program, places: &[usize], frame: &mut Frame) -> bool {
        frame[1..].iter_mut().zip(places).enumerate().all(|(index, (reg, &place))| {
            let other = || small(self.setting(place).or(program.unit().inputs[index].default)?);
            self.small_setting(place).or_else(other).map(|whole| *reg = whole).is_some()
        })
    }

    /// Writes the start of every global for a roll of this program.
    #[inline]
    pub(crate) fn load(&self, program: &Program, regs: &mut [f64]) -> Result<()> {
        let (unit, fitted) = (program.unit(), self.fit(program)?);
        if unit.globals as usize > unit.inputs.len() {
            regs[..unit.globals as usize].fill(0.0);
        }
        for (index, input) in unit.inputs.iter().enumerate() {
            let missing = || fitted.missing(0..unit.inputs.len());
            regs[input.global.index()] = fitted.get(index).ok_or_else(missing)?;
        }
        Ok(())
    }

    /// The value of each input but the `open` ones, whose values come later.
    pub(crate) fn bind(&self, program: &Program, open: &[usize]) -> Result<Vec<Option<f64>>> {
        let (fitted, all) = (self.fit(program)?, 0..program.unit().inputs.len());
        let bind = |index| match fitted.get(index) {
            _ if open.contains(&index) => Ok(None),
            None => Err(fitted.missing(all.clone().filter(|index| !open.contains(index)))),
            value => Ok(value),
        };
        all.clone().map(bind).collect()
    }
}
