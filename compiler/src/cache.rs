//! A bounded cache of compiled formulas, shared between threads.

use std::fmt;
use std::hash::BuildHasher;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::fast::RandomState;
use quick_cache::sync::DefaultLifecycle;
use quick_cache::{Equivalent, OptionsBuilder, Weighter};
use rollvm::Program;

use crate::compiler::Compiler;
use crate::diagnostic::{CompileError, Compiled};
use crate::formula::Macros;

/// One formula in this many may be a favourite, up to [`MOST_FAVOURITES`].
const FAVOURITE_SHARE: usize = 8;
const MOST_FAVOURITES: usize = 1024;
/// How many hits a pair of places waits for before it takes a favourite. The formula that happens to
/// come then is most likely the one that comes most often.
const AUDITION: u32 = 16;

/// What an ordinary formula weighs. A larger one takes the room of several.
const ENTRY_BYTES: u64 = 4096;

/// Compiles each formula once, for a bot or a server that meets the same ones again and again.
///
/// It holds at most `capacity` formulas and 4 KiB for each, so a flood of distinct or huge ones
/// cannot exhaust memory. Errors are not cached.
///
/// ```
/// let cache = rollvm_compiler::Cache::new(10_000);
/// let program = cache.get("8d6")?;
/// let damage = rollvm::Vm::seeded(1).eval(&program, &program.inputs())?;
/// assert!((8.0..=48.0).contains(&damage));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Cache {
    compiler: Compiler,
    /// Much-used formulas, which are never evicted and so can be read without a lock. A locked lookup
    /// takes three times as long, which is more than a small roll does.
    favourites: Box<[Favourites]>,
    hasher: RandomState,
    /// The hasher is seeded from addresses, so strangers cannot aim formulas at one bucket.
    entries: quick_cache::sync::Cache<Key, Entry, Bytes, RandomState>,
}

#[derive(Default)]
struct Favourites {
    places: [OnceLock<Favourite>; 2],
    hits: AtomicU32,
}

struct Favourite {
    formula: Box<str>,
    program: Program,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    macros: Macros,
    formula: Box<str>,
}

/// A key that is only looked for. It hashes as that does.
#[derive(Hash)]
struct Sought<'a> {
    macros: &'a Macros,
    formula: &'a str,
}

impl Equivalent<Key> for Sought<'_> {
    fn equivalent(&self, key: &Key) -> bool {
        *self.formula == *key.formula && *self.macros == key.macros
    }
}

#[derive(Clone)]
struct Entry {
    program: Program,
    /// Warnings hold a copy of their source, so they are found again when wanted, not kept.
    has_warnings: bool,
}

#[derive(Clone)]
struct Bytes;

impl Weighter<Key, Entry> for Bytes {
    fn weight(&self, key: &Key, entry: &Entry) -> u64 {
        // Its user may since have changed their macros, and left it the last to hold these.
        weight(key.formula.len() + key.macros.memory(), &entry.program)
    }
}

fn weight(key: usize, program: &Program) -> u64 {
    ENTRY_BYTES.max((key + rollvm::internal::bytes_of(program)) as u64)
}

impl Cache {
    /// A cache of plain formulas, with the default limits.
    pub fn new(capacity: usize) -> Self {
        Self::with_compiler(capacity, Compiler::new())
    }

    /// A cache of formulas that may use this compiler's files, dialect and limits.
    pub fn with_compiler(capacity: usize, compiler: Compiler) -> Self {
        let pairs = (capacity / FAVOURITE_SHARE).min(MOST_FAVOURITES) / 2;
        let pairs = pairs.checked_ilog2().map_or(0, |bits| 1 << bits);
        let capacity = capacity - 2 * pairs;
        let options = OptionsBuilder::new()
            .estimated_items_capacity(capacity.min(1 << 20))
            .weight_capacity((capacity as u64).saturating_mul(ENTRY_BYTES))
            // By default a share is kept back, and the only formula of a tiny cache would not fit.
            .hot_allocation(if capacity < 64 { 1.0 } else { 0.97 })
            .shards(1 << (capacity / 512).clamp(1, 16).ilog2())
            .build()
            .expect("every option is set");
        let (hasher, lifecycle) = (RandomState::default(), DefaultLifecycle::default());
        let entries = quick_cache::sync::Cache::with_options(options, Bytes, hasher, lifecycle);
        let favourites = (0..pairs).map(|_| Favourites::default()).collect();
        Self { compiler, favourites, hasher: RandomState::default(), entries }
    }

    /// The program for a formula, compiled now if it is not held.
    #[inline]
    pub fn get(&self, formula: &str) -> Result<Program, CompileError> {
        let mask = self.favourites.len().wrapping_sub(1);
        let favourites = self.favourites.get(self.hasher.hash_one(formula) as usize & mask);
        let places = favourites.into_iter().flat_map(|favourites| &favourites.places);
        match places.filter_map(OnceLock::get).find(|held| *held.formula == *formula) {
            Some(held) => Ok(held.program.clone()),
            None => self.get_locked(formula, favourites),
        }
    }

    fn get_locked(
        &self,
        formula: &str,
        favourites: Option<&Favourites>,
    ) -> Result<Program, CompileError> {
        let macros = &Macros::new();
        let Some(Entry { program, .. }) = self.entries.get(&Sought { macros, formula }) else {
            return self.compile(macros, formula).map(|compiled| compiled.output);
        };
        if let Some(Favourites { places, hits }) = favourites
            && let Some(free) = places.iter().find(|place| place.get().is_none())
            && hits.fetch_add(1, Relaxed) % AUDITION == AUDITION - 1
            && weight(formula.len(), &program) == ENTRY_BYTES
        {
            _ = free.set(Favourite { formula: formula.into(), program: program.clone() });
        }
        Ok(program)
    }

    /// As [`get`](Self::get), with the formula's warnings.
    pub fn get_with_warnings(&self, formula: &str) -> Result<Compiled<Program>, CompileError> {
        self.get_with(&Macros::new(), formula)
    }

    /// As [`get_with_warnings`](Self::get_with_warnings), with a user's macros over its compiler's
    /// definitions. Users whose macros are the same share their programs.
    pub fn get_with(
        &self,
        macros: &Macros,
        formula: &str,
    ) -> Result<Compiled<Program>, CompileError> {
        match self.entries.get(&Sought { macros, formula }).filter(|entry| !entry.has_warnings) {
            Some(entry) => Ok(Compiled { output: entry.program, warnings: Vec::new() }),
            None => self.compile(macros, formula),
        }
    }

    #[cold]
    fn compile(&self, macros: &Macros, formula: &str) -> Result<Compiled<Program>, CompileError> {
        let compiled = self.compiler.compile_with(macros, formula)?;
        let entry =
            Entry { program: compiled.output.clone(), has_warnings: !compiled.warnings.is_empty() };
        self.entries.insert(Key { macros: macros.clone(), formula: formula.into() }, entry);
        Ok(compiled)
    }

    /// Its compiler, to be changed, after which nothing that it holds could be trusted.
    #[cfg(feature = "host")]
    pub(crate) fn compiler_mut(&mut self) -> &mut Compiler {
        if !self.entries.is_empty() {
            self.entries.clear();
            self.favourites.fill_with(Favourites::default);
        }
        &mut self.compiler
    }

    /// The compiler that it uses.
    pub fn compiler(&self) -> &Compiler {
        &self.compiler
    }

    /// How many formulas it holds, not counting the few that it has set aside for being much used.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }
}

impl fmt::Debug for Cache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cache").field("len", &self.len()).finish_non_exhaustive()
    }
}
