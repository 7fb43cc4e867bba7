//! A set of named programs, as an `.rbc` file stores them.

use std::fmt;
use std::sync::OnceLock;

use crate::base::message::{self, quoted};
use crate::bytecode::codec::{self, Entry};
use crate::bytecode::{Language, Verified};
use crate::program::Effort;
use crate::{Error, Program, Result};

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
    /// In order of name.
    entries: Vec<Entry>,
    /// Each entry is lowered when first asked for.
    programs: Vec<OnceLock<Program>>,
}

impl Library {
    /// Loads an `.rbc` file from this or any earlier release, verifying every entry.
    ///
    /// # Errors
    /// `not-bytecode`, `newer-version`, `damaged-file`, `bad-bytecode` or `bytecode-too-large`; and
    /// `wrong-kind` for a compiled script or rule set.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let entries = codec::decode(bytes)?;
        for entry in &entries {
            expect_language(&entry.load()?, Language::Formula)?;
        }
        if !entries.is_sorted_by(|a, b| a.name < b.name) {
            return Err(Error::bad_bytecode("the entries are out of order"));
        }
        Ok(Self::new(entries))
    }

    fn new(entries: Vec<Entry>) -> Self {
        Self { programs: vec![OnceLock::new(); entries.len()], entries }
    }

    /// The bytes of an `.rbc` file. One release always gives the same bytes for the same source.
    pub fn to_bytes(&self) -> Vec<u8> {
        codec::encode(&self.entries, true)
    }

    /// As [`to_bytes`](Self::to_bytes), without source positions. Errors then name no file or line.
    pub fn to_stripped_bytes(&self) -> Vec<u8> {
        codec::encode(&self.entries, false)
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
        let wanted = message::composed(name);
        let Ok(index) = self.entries.binary_search_by(|entry| entry.name.as_str().cmp(&wanted))
        else {
            let help = message::did_you_mean(name, self.names())
                .unwrap_or_else(|| format!("the entries are {}", message::listed(self.names())));
            let message = format!("there is no entry named {}", quoted(name));
            return Err(Error::new("unknown-entry", message).with_help(help));
        };
        if let Some(program) = self.programs[index].get() {
            return Ok(program.clone());
        }
        let program = Program::new(self.entries[index].load()?, Effort::Full)?;
        Ok(self.programs[index].get_or_init(|| program).clone())
    }
}

pub(crate) fn expect_language(unit: &Verified, wanted: Language) -> Result<()> {
    let name = |language| match language {
        Language::Formula => "formulas",
        Language::Script => "a script",
        Language::Rules => "a rule set",
    };
    if unit.language == wanted {
        return Ok(());
    }
    let message = format!("this bytecode holds {}, not {}", name(unit.language), name(wanted));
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
    entries: Vec<Entry>,
    bytes: usize,
}

impl LibraryBuilder {
    /// Adds an entry whose name is not yet taken.
    pub fn add(&mut self, name: &str, unit: &Verified) -> Result<()> {
        let entry = Entry::new(name, unit);
        self.bytes += entry.size();
        self.entries.push(entry);
        if self.bytes + 64 > codec::MAX_BYTES { Err(codec::too_large()) } else { Ok(()) }
    }

    /// The library of all that was added.
    pub fn finish(mut self) -> Library {
        self.entries.sort_by(|a, b| a.name.cmp(&b.name));
        Library::new(self.entries)
    }
}
