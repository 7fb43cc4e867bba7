//! A set of named programs, as an `.rbc` file stores them.

use std::fmt;
use std::sync::{Arc, OnceLock};

use crate::base::message::{self, quoted};
use crate::base::near::NearNames;
use crate::bytecode::codec::{self, Entry};
use crate::bytecode::shared::Shared;
use crate::bytecode::{Input, Language, Unit, Verified};
use crate::program::Effort;
use crate::{Error, Limits, Program, Result};

/// How many functions may be visited in listing the inputs of every entry.
const MOST_VISITS: usize = 1 << 22;

/// Precompiled formulas, by name. Loading one needs no compiler.
///
/// ```
/// # let mut compiler = rollvm_compiler::Compiler::new();
/// # compiler.add_text("game.roll", "attack = 1d20 + 5")?;
/// # let bytes = compiler.library()?.output.to_bytes();
/// let library = rollvm::Library::from_bytes(&bytes)?;
/// let attack = library.get("attack")?;
/// let total = rollvm::Vm::seeded(1).eval(&attack, &attack.inputs())?;
/// assert!((6.0..=25.0).contains(&total));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Default)]
pub struct Library {
    units: Vec<Entry>,
    /// A shared unit is decoded when one of its formulas is first asked for.
    shared: Vec<OnceLock<Arc<Shared>>>,
    /// In order of name.
    entries: Vec<Named>,
    near: OnceLock<Box<NearNames>>,
    limits: Limits,
}

#[derive(Clone)]
struct Named {
    name: String,
    unit: usize,
    /// Its place among the unit's formulas.
    formula: usize,
    /// It is lowered when first asked for.
    program: OnceLock<Program>,
}

/// What an entry takes.
pub struct Signature {
    /// The entry's name.
    pub name: String,
    /// Each input's name and default.
    pub inputs: Vec<(String, Option<f64>)>,
}

impl Library {
    /// Loads an `.rbc` file from this or any earlier release, verifying every entry.
    ///
    /// # Errors
    /// `not-bytecode`, `newer-version`, `damaged-file`, `bad-bytecode` or `bytecode-too-large`; and
    /// `wrong-kind` for a compiled script or rule set.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let units = codec::decode(bytes)?;
        for unit in &units {
            if unit.load_shared()?.is_none() {
                expect_language(unit.load()?.language, Language::Formula)?;
            }
        }
        Self::new(units)
    }

    fn new(units: Vec<Entry>) -> Result<Self> {
        let mut entries = Vec::new();
        for (unit, stored) in units.iter().enumerate() {
            let names = match stored.contents()? {
                Some(contents) => contents.formulas.into_iter().map(|it| it.name).collect(),
                None => vec![stored.name.clone()],
            };
            let named = |(formula, name)| Named { name, unit, formula, program: OnceLock::new() };
            entries.extend(names.into_iter().enumerate().map(named));
        }
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        if !entries.is_sorted_by(|a, b| a.name < b.name) {
            return Err(Error::bad_bytecode("two entries have the same name"));
        }
        Ok(Self {
            shared: vec![OnceLock::new(); units.len()],
            units,
            entries,
            near: OnceLock::new(),
            limits: Limits::default(),
        })
    }

    /// The library with other limits for its programs. An `.rbc` file does not store them.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.entries.iter_mut().for_each(|entry| entry.program = OnceLock::new());
        Self { limits, ..self }
    }

    /// The bytes of an `.rbc` file. One release always gives the same bytes for the same source.
    pub fn to_bytes(&self) -> Vec<u8> {
        codec::encode(&self.units, true)
    }

    /// As [`to_bytes`](Self::to_bytes), without source positions. Errors then name no file or line.
    pub fn to_stripped_bytes(&self) -> Vec<u8> {
        codec::encode(&self.units, false)
    }

    /// The names of its entries, in alphabetical order.
    pub fn names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.entries.iter().map(|entry| entry.name.as_str())
    }

    /// The entry with this name. Its parameters are inputs.
    ///
    /// # Errors
    /// `unknown-entry`, with a near match if there is one.
    pub fn get(&self, name: &str) -> Result<Program> {
        let Some(index) = self.find(name) else {
            let help = message::did_you_mean(name, self.names_around(name))
                .unwrap_or_else(|| format!("the entries are {}", message::listed(self.names())));
            let message = format!("there is no entry named {}", quoted(name));
            return Err(Error::new("unknown-entry", message).with_help(help));
        };
        let entry = &self.entries[index];
        if let Some(program) = entry.program.get() {
            return Ok(program.clone());
        }
        let unit = match self.shared(entry.unit)? {
            Some(shared) => shared.take(entry.formula)?,
            None => self.units[entry.unit].load()?,
        };
        let program = Program::new(unit.with_limits(self.limits), Effort::Full)?;
        Ok(entry.program.get_or_init(|| program).clone())
    }

    pub(crate) fn find(&self, name: &str) -> Option<usize> {
        let wanted = message::composed(name);
        self.entries.binary_search_by(|entry| entry.name.as_str().cmp(&wanted)).ok()
    }

    pub(crate) fn names_around(&self, typed: &str) -> Vec<&str> {
        self.near.get_or_init(|| Box::new(self.names().collect())).around(typed)
    }

    fn shared(&self, unit: usize) -> Result<Option<&Shared>> {
        let held = &self.shared[unit];
        if held.get().is_none()
            && let Some(shared) = self.units[unit].load_shared()?
        {
            _ = held.set(Arc::new(shared));
        }
        Ok(held.get().map(Arc::as_ref))
    }

    pub(crate) fn signatures(&self) -> Result<Vec<Signature>> {
        let (mut all, mut visits) = (Vec::new(), MOST_VISITS);
        let mut add = |name: &str, unit: &Unit, inputs: Vec<&Input>| {
            let named = |input: &Input| (unit.texts[input.name].to_owned(), input.default);
            all.push(Signature {
                name: name.to_owned(),
                inputs: inputs.into_iter().map(named).collect(),
            });
        };
        for stored in &self.units {
            let Some(shared) = stored.load_shared()? else {
                let unit = stored.load()?;
                add(&stored.name, &unit, unit.inputs.iter().collect());
                continue;
            };
            let each = shared.inputs_of_each(&mut visits).ok_or_else(|| {
                Error::new("bytecode-too-large", "the entries have too many inputs in all to list")
            })?;
            for (formula, inputs) in shared.contents.formulas.iter().zip(each) {
                add(&formula.name, &shared.unit, inputs);
            }
        }
        all.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(all)
    }
}

pub(crate) fn expect_language(found: Language, wanted: Language) -> Result<()> {
    let name = |language| match language {
        Language::Formula => "formulas",
        Language::Script => "a script",
        Language::Rules => "a rule set",
    };
    if found == wanted {
        return Ok(());
    }
    let message = format!("this bytecode holds {}, not {}", name(found), name(wanted));
    Err(Error::new("wrong-kind", message))
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Library")?;
        f.debug_list().entries(self.names()).finish()
    }
}

/// Collects entries for a compiler.
#[derive(Default)]
pub struct LibraryBuilder {
    units: Vec<Entry>,
    bytes: usize,
}

impl LibraryBuilder {
    /// Adds an entry.
    pub fn add(&mut self, name: &str, unit: &Verified) -> Result<()> {
        self.push(Entry::new(name, unit))
    }

    /// Adds several entries that share a unit.
    pub fn share(&mut self, shared: &Shared) -> Result<()> {
        self.push(Entry::shared(shared))
    }

    fn push(&mut self, unit: Entry) -> Result<()> {
        self.bytes += unit.size();
        self.units.push(unit);
        if self.bytes + 64 > codec::MAX_BYTES { Err(codec::too_large()) } else { Ok(()) }
    }

    /// The library of all that was added, unless two entries have the same name.
    pub fn finish(mut self) -> Result<Library> {
        self.units.sort_by(|a, b| a.name.cmp(&b.name));
        Library::new(self.units)
    }
}
