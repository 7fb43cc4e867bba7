//! The files, definitions and values that formulas are prepared against.

use std::collections::BTreeMap;
use std::sync::Arc;

use rollvm::internal::{did_you_mean, listed, quoted};
use rollvm::{DEFAULT_SWEEP, Error, Library, Program};

use super::file::File;
use super::job::{Job, Sweep};
use super::reply::{Failure, Reply};
use crate::cache::Cache;
use crate::compiler::Compiler;
use crate::diagnostic::{CompileError, Diagnostic};
use crate::files::{Resolver, starting_with};
use crate::formula::fold;

/// How many formulas a stream of them may keep compiled.
const CACHED: usize = 4096;

/// Files, definitions and values, which turn each formula into a [`Job`].
#[derive(Clone, Debug)]
pub struct Session {
    pub(super) cache: Arc<Cache>,
    /// If there are any, a formula is the name of an entry. Each is with its path.
    libraries: Vec<(String, Library)>,
    /// Each definition as it was typed, by its name.
    definitions: BTreeMap<String, String>,
    values: Vec<(String, f64)>,
    /// From loading the files, until the next formula takes them.
    warnings: Vec<Diagnostic>,
    warns_of_unused: bool,
}

impl Session {
    /// A session with this compiler's dialect, limits and files.
    pub fn new(compiler: Compiler) -> Self {
        let cache = Arc::new(Cache::with_compiler(CACHED, compiler));
        let (libraries, definitions, values, warnings) = Default::default();
        Self { cache, libraries, definitions, values, warnings, warns_of_unused: false }
    }

    /// The session, warning of each value that a formula does not use. That suits one formula, but
    /// not many.
    #[must_use]
    pub fn with_unused_warnings(self) -> Self {
        Self { warns_of_unused: true, ..self }
    }

    /// Adds a `.roll`, `.json` or `.rbc` file, perhaps as a collection. Its warnings come with the
    /// next job. Bytecode does not mix with source, and makes a formula the name of an entry.
    pub fn load(
        &mut self,
        file: &File,
        collection: Option<&str>,
        imports: impl Resolver,
    ) -> Result<(), Failure> {
        if !file.is_bytecode() {
            let files = starting_with(&file.bytes, imports);
            let warnings = self.edit(|compiler| compiler.add(collection, &file.path, files))?;
            self.warnings.extend(warnings);
        } else if collection.is_some() || self.cache.compiler().names().next().is_some() {
            return Err(mixed_files());
        } else {
            self.libraries.push((file.path.clone(), file.load(Library::from_bytes)?.output));
        }
        Ok(())
    }

    /// Adds or replaces a definition and returns its name, if the text is one.
    pub fn define(&mut self, typed: &str) -> Result<Option<String>, Failure> {
        if !typed.contains(['=', '＝']) {
            return Ok(None);
        }
        let name = self.edit(|compiler| compiler.define(typed))?;
        if let Some(name) = &name {
            self.unset(name);
            self.definitions.insert(name.clone(), typed.to_owned());
        }
        Ok(name)
    }

    /// Changes the definitions, after which nothing cached can be trusted.
    fn edit<T>(
        &mut self,
        change: impl FnOnce(&mut Compiler) -> Result<T, CompileError>,
    ) -> Result<T, Failure> {
        if !self.libraries.is_empty() {
            return Err(mixed_files());
        }
        let mut compiler = self.cache.compiler().clone();
        let changed = change(&mut compiler)?;
        self.cache = Arc::new(Cache::with_compiler(CACHED, compiler));
        Ok(changed)
    }

    /// Gives an input a value for every later formula.
    pub fn set(&mut self, name: &str, value: f64) {
        if self.values().all(|(known, _)| known != name) {
            let mut compiler = self.cache.compiler().clone();
            compiler.declare_input(name);
            self.cache = Arc::new(Cache::with_compiler(CACHED, compiler));
        }
        self.unset(name);
        self.values.push((name.to_owned(), value));
    }

    /// Takes an input's value away.
    pub fn unset(&mut self, name: &str) {
        self.values.retain(|(known, _)| known != name);
    }

    /// Makes a roll's effects last, for later formulas and for this job's next roll.
    pub fn apply(&mut self, effects: &[(String, f64)], job: &mut Job) {
        for (name, value) in effects {
            match job.inputs.set(name, *value) {
                Ok(()) => self.set(name, *value),
                // It was a macro, so the number takes its place.
                Err(_) => drop(self.define(&format!("{name} = {value}"))),
            }
        }
    }

    /// Takes over the definitions and values of a session whose files have been loaded afresh here.
    pub fn inherit(&mut self, earlier: &Self) -> Result<(), Failure> {
        earlier.definitions.values().try_for_each(|typed| self.define(typed).map(drop))?;
        earlier.values().for_each(|(name, value)| self.set(name, value));
        Ok(())
    }

    /// Every name that is defined.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let entries = self.libraries.iter().flat_map(|(_, library)| library.names());
        entries.chain(self.cache.compiler().names())
    }

    /// The inputs that have been given values.
    pub fn values(&self) -> impl Iterator<Item = (&str, f64)> {
        self.values.iter().map(|(name, value)| (name.as_str(), *value))
    }

    /// Compiles a formula and fills in its inputs. With no sweep, any unknown that it has is swept.
    pub fn prepare(&mut self, formula: &str, sweep: Option<&Sweep>) -> Result<Job, Failure> {
        let loaded = std::mem::take(&mut self.warnings);
        let found = self.program(formula).map_err(|failure| failure.after(&loaded))?;
        let (program, mut warnings) = (found.output, [loaded, found.warnings].concat());
        let mut inputs = program.inputs();
        for (name, value) in self.values() {
            match inputs.set(name, value) {
                Err(unused) if unused.code() == "unknown-input" => warnings
                    .extend(self.warns_of_unused.then(|| Diagnostic::from(unused).into_warning())),
                Err(error) if error.code() != "not-an-input" => {
                    let message = format!("cannot set {}: {}", quoted(name), error.message());
                    return Err(Error::new(error.code(), message).into());
                }
                outcome => outcome?,
            }
        }
        let sweep = match (sweep, program.unknown().filter(|name| inputs.get(name).is_none())) {
            (Some(sweep), Some(unknown)) if sweep.name != unknown => {
                let both = format!("{} and {}", quoted(&sweep.name), quoted(unknown));
                let message = format!("a roll can have only one unknown, not {both}");
                let error = Error::new("several-unknowns", message);
                return Err(error.with_help("set one of them").into());
            }
            (Some(sweep), _) => inputs.slot(&sweep.name).map(|_| Some(sweep.clone()))?,
            (None, unknown) => unknown.and_then(|name| Sweep::new(name, DEFAULT_SWEEP)),
        };
        let (cache, formula) = (Arc::clone(&self.cache), formula.to_owned());
        Ok(Job { cache, formula, program, inputs, sweep, warnings })
    }

    fn program(&self, formula: &str) -> Result<Reply<Program>, Failure> {
        if self.libraries.is_empty() {
            return Ok(self.cache.get_with_warnings(formula)?.into());
        }
        let name = fold(formula);
        let (name, shown) = (name.trim(), quoted(name.trim()));
        let mut found =
            self.libraries.iter().filter_map(|(path, it)| Some((quoted(path), it.get(name).ok()?)));
        let error = match (found.next(), found.next()) {
            (Some((_, program)), None) => return Ok(Reply::new(program, Vec::new())),
            (Some((a, _)), Some((b, _))) => {
                Error::new("duplicate-name", format!("{shown} is in both {a} and {b}"))
            }
            (None, _) => {
                const HOW: &str = "with an .rbc file, name an entry and set its inputs";
                let help = did_you_mean(name, self.names())
                    .unwrap_or_else(|| format!("{HOW}. The entries are {}", listed(self.names())));
                Error::new("unknown-entry", format!("there is no entry named {shown}"))
                    .with_help(help)
            }
        };
        Err(error.into())
    }
}

fn mixed_files() -> Failure {
    let message = "an .rbc file cannot be a collection, or be mixed with source";
    Error::new("mixed-files", message).with_help("load its source instead").into()
}
