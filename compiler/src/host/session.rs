//! The files and settings of one command, and a formula made ready against them.

use rollvm::internal::{did_you_mean, quoted};
use rollvm::{DEFAULT_SWEEP, Error, Inputs, Library, Limits, Program};
use rollvm_compiler::{Cache, CompileError, Compiler, Diagnostic, plain};

use crate::disk::Opened;
use crate::failure::Failure;
use crate::options::{Formula, Setup, Sweep};

/// How many formulas a stream of them may keep compiled.
const CACHED: usize = 4096;

pub struct Session {
    cache: Cache,
    /// If there are any, a formula is the name of an entry.
    libraries: Vec<(String, Library)>,
    pub sets: Vec<(String, f64)>,
    pub limits: Limits,
    /// From loading the files, until the first formula takes them.
    warnings: Vec<Diagnostic>,
    /// Whether to warn of a setting that a formula does not use. Of many formulas, few use them all.
    pub expects_all_used: bool,
}

/// A formula that is ready to run.
#[derive(Clone)]
pub struct Job {
    pub formula: String,
    pub program: Program,
    pub inputs: Inputs,
    pub sweep: Option<Sweep>,
    pub warnings: Vec<Diagnostic>,
}

impl Session {
    pub fn open(setup: &Setup, sweep: Option<&Sweep>) -> Result<Self, Failure> {
        let (mut compiler, limits) = (setup.language.compiler(), setup.language.limits.get());
        let names = setup.sets.iter().map(|set| &set.0).chain(sweep.map(|sweep| &sweep.name));
        names.for_each(|name| compiler.declare_input(name));
        let (cache, sets) = (Cache::with_compiler(CACHED, compiler), setup.sets.clone());
        let (libraries, warnings) = Default::default();
        let mut session = Self { cache, libraries, sets, limits, warnings, expects_all_used: true };
        for argument in &setup.files {
            let warnings = session.load(argument)?;
            session.warnings.extend(warnings);
        }
        Ok(session)
    }

    /// The session of a command that takes one formula, and that formula's job.
    pub fn with_job(formula: &Formula) -> Result<(Self, Job), Failure> {
        let mut session = Self::open(&formula.setup, formula.sweep.as_ref())?;
        let job = session.prepare(&formula.text(), formula.sweep.as_ref())?;
        Ok((session, job))
    }

    /// Adds a file, written as for `-f`.
    fn load(&mut self, argument: &str) -> Result<Vec<Diagnostic>, Failure> {
        let (collection, path) = split_collection(argument);
        let file = Opened::new(path, &self.limits)?;
        if !file.is_bytecode() {
            return self.edit(|compiler| match collection {
                Some(name) => compiler.add_collection(name, path, file.resolver()),
                None => compiler.add_file(path, file.resolver()),
            });
        }
        if collection.is_some() || self.compiler().names().next().is_some() {
            return Err(mixed_files().into());
        }
        let library = Library::from_bytes(&file.bytes).map_err(|error| file.blame(&error))?;
        self.libraries.push((path.to_owned(), library));
        Ok(Vec::new())
    }

    /// Adds or replaces a definition and returns its name, if the text is one.
    pub fn define(&mut self, typed: &str) -> Result<Option<String>, Failure> {
        if !typed.contains(['=', '＝']) {
            return Ok(None);
        }
        let name = self.edit(|compiler| compiler.define(typed))?;
        self.sets.retain(|set| Some(&set.0) != name.as_ref());
        Ok(name)
    }

    /// Gives an input a value for every later formula, or takes it away.
    pub fn set(&mut self, name: &str, value: Option<f64>) {
        let is_new = self.sets.iter().all(|set| set.0 != name);
        self.sets.retain(|set| set.0 != name);
        self.sets.extend(value.map(|value| (name.to_owned(), value)));
        if is_new && value.is_some() {
            let mut compiler = self.compiler().clone();
            compiler.declare_input(name);
            self.cache = Cache::with_compiler(CACHED, compiler);
        }
    }

    /// Changes the definitions, after which nothing cached can be trusted.
    fn edit<T>(
        &mut self,
        change: impl FnOnce(&mut Compiler) -> Result<T, CompileError>,
    ) -> Result<T, Failure> {
        if !self.libraries.is_empty() {
            return Err(mixed_files().into());
        }
        let mut compiler = self.compiler().clone();
        let changed = change(&mut compiler)?;
        self.cache = Cache::with_compiler(CACHED, compiler);
        Ok(changed)
    }

    pub fn compiler(&self) -> &Compiler {
        self.cache.compiler()
    }

    pub fn prepare(&mut self, formula: &str, sweep: Option<&Sweep>) -> Result<Job, Failure> {
        let mut warnings = std::mem::take(&mut self.warnings);
        let program = self
            .program(formula, &mut warnings)
            .map_err(|failure| failure.with_warnings(&warnings))?;
        let mut inputs = program.inputs();
        for (name, value) in &self.sets {
            match inputs.set(name, *value) {
                Err(unused) if unused.code() == "unknown-input" => {
                    warnings.extend(
                        self.expects_all_used.then(|| Diagnostic::from(unused).into_warning()),
                    );
                }
                Err(error) if error.code() != "not-an-input" => {
                    let message = format!("cannot set {}: {}", quoted(name), error.message());
                    return Err(Error::new(error.code(), message).into());
                }
                outcome => outcome?,
            }
        }
        let unknown = program.unknown().filter(|name| inputs.get(name).is_none());
        let sweep = match (sweep, unknown) {
            (Some(sweep), Some(unknown)) if sweep.name != unknown => {
                let (swept, unknown) = (quoted(&sweep.name), quoted(unknown));
                let message =
                    format!("a roll can have only one unknown, not {swept} and {unknown}");
                return Err(Error::new("several-unknowns", message)
                    .with_help("--set one of them")
                    .into());
            }
            (Some(sweep), _) => inputs.slot(&sweep.name).map(|_| Some(sweep.clone()))?,
            (None, unknown) => {
                unknown.map(|name| Sweep { name: name.to_owned(), range: DEFAULT_SWEEP })
            }
        };
        Ok(Job { formula: formula.to_owned(), program, inputs, sweep, warnings })
    }

    fn program(&self, formula: &str, warnings: &mut Vec<Diagnostic>) -> Result<Program, Failure> {
        if self.libraries.is_empty() {
            let compiled = self.cache.get_with_warnings(formula)?;
            warnings.extend(compiled.warnings);
            return Ok(compiled.output);
        }
        let name = plain(formula);
        let name = name.trim();
        let mut found = self
            .libraries
            .iter()
            .filter_map(|(path, library)| Some((path, library.get(name).ok()?)));
        let error = match (found.next(), found.next()) {
            (Some((_, program)), None) => return Ok(program),
            (Some((a, _)), Some((b, _))) => {
                Error::new("duplicate-name", format!("{} is in both {} and {}", quoted(name), quoted(a), quoted(b)))
            }
            (None, _) => Error::new("unknown-entry", format!("there is no entry named {}", quoted(name))).with_help(
                did_you_mean(name, self.names()).unwrap_or_else(|| {
                    let entries = rollvm::internal::listed(self.names());
                    format!("with an .rbc file, name an entry and --set its inputs. The entries are {entries}")
                }),
            ),
        };
        Err(error.into())
    }

    /// Every name that the files define.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.libraries
            .iter()
            .flat_map(|(_, library)| library.names())
            .chain(self.compiler().names())
    }

    /// A fault met while running a job, pointing at its source.
    pub fn explain(&self, error: Error, job: &Job) -> Failure {
        let explained = self.compiler().explain(&error, &job.formula);
        Failure::running(error, explained).with_warnings(&job.warnings)
    }
}

fn mixed_files() -> Error {
    Error::new("mixed-files", "an .rbc file cannot be a collection, or be mixed with source")
        .with_help("load its source instead")
}

/// Reads `Defender=goblin.roll` as a collection and a path, unless a file has that very name.
fn split_collection(argument: &str) -> (Option<&str>, &str) {
    let is_name = |name: &str| !name.is_empty() && !name.contains(['/', '\\']);
    match argument.split_once('=') {
        Some((name, path)) if is_name(name) && !std::path::Path::new(argument).exists() => {
            (Some(name), path)
        }
        _ => (None, argument),
    }
}
