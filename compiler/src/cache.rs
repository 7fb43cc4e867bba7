//! A bounded cache of compiled formulas, shared between threads.

use std::fmt;

use foldhash::fast::RandomState;
use quick_cache::sync::DefaultLifecycle;
use quick_cache::{OptionsBuilder, Weighter};
use rollvm::Program;

use crate::{CompileError, Compiled, Compiler, Diagnostic};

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
    /// The hasher is seeded from addresses, so strangers cannot aim formulas at one bucket.
    entries: quick_cache::sync::Cache<Box<str>, Entry, Bytes, RandomState>,
}

#[derive(Clone)]
struct Entry {
    program: Program,
    /// Warnings hold a copy of their source, so they are found again when wanted, not kept.
    has_warnings: bool,
}

#[derive(Clone)]
struct Bytes;

impl Weighter<Box<str>, Entry> for Bytes {
    fn weight(&self, formula: &Box<str>, entry: &Entry) -> u64 {
        ENTRY_BYTES.max((formula.len() + rollvm::internal::bytes_of(&entry.program)) as u64)
    }
}

impl Cache {
    /// A cache of plain formulas, with the default limits.
    pub fn new(capacity: usize) -> Self {
        Self::with_compiler(capacity, Compiler::new())
    }

    /// A cache of formulas that may use this compiler's files, dialect and limits.
    pub fn with_compiler(capacity: usize, compiler: Compiler) -> Self {
        let options = OptionsBuilder::new()
            .estimated_items_capacity(capacity.min(1 << 20))
            .weight_capacity((capacity as u64).saturating_mul(ENTRY_BYTES))
            .shards(1 << (capacity / 512).clamp(1, 16).ilog2())
            .build()
            .expect("every option is set");
        let (hasher, lifecycle) = (RandomState::default(), DefaultLifecycle::default());
        let entries = quick_cache::sync::Cache::with_options(options, Bytes, hasher, lifecycle);
        Self { compiler, entries }
    }

    /// The program for a formula, compiled now if it is not held.
    #[inline]
    pub fn get(&self, formula: &str) -> Result<Program, CompileError> {
        match self.entries.get(formula) {
            Some(entry) => Ok(entry.program),
            None => self.compile(formula).map(|compiled| compiled.output),
        }
    }

    /// As [`get`](Self::get), with the formula's warnings.
    pub fn get_with_warnings(&self, formula: &str) -> Result<Compiled<Program>, CompileError> {
        match self.entries.get(formula).filter(|entry| !entry.has_warnings) {
            Some(entry) => {
                Ok(Compiled { output: entry.program, warnings: Vec::<Diagnostic>::new() })
            }
            None => self.compile(formula),
        }
    }

    #[cold]
    fn compile(&self, formula: &str) -> Result<Compiled<Program>, CompileError> {
        let compiled = self.compiler.compile(formula)?;
        let has_warnings = !compiled.warnings.is_empty();
        self.entries
            .insert(formula.into(), Entry { program: compiled.output.clone(), has_warnings });
        Ok(compiled)
    }

    /// The compiler that it uses.
    pub fn compiler(&self) -> &Compiler {
        &self.compiler
    }

    /// How many formulas it holds.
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
