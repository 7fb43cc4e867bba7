//! The files, definitions and values that formulas are prepared against.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use rollvm::internal::{self, composed, did_you_mean, listed, quoted};
use rollvm::{DEFAULT_SWEEP, Error, Library, Program};

use super::file::File;
use super::job::{Job, Sweep};
use super::reply::{Failure, Reply};
use crate::cache::Cache;
use crate::chat::Message;
use crate::compiler::Compiler;
use crate::diagnostic::{CompileError, Diagnostic};
use crate::files::{Resolver, starting_with};
use crate::formula::{Syntax, fold, highlight, in_backticks};

/// How many formulas a stream of them may keep compiled.
const CACHED: usize = 4096;

/// Files, definitions and values, which turn each formula into a [`Job`].
#[derive(Clone, Debug)]
pub struct Session {
    pub(super) cache: Arc<Cache>,
    /// If there are any, a formula is the name of an entry. Each is with its path.
    libraries: Vec<(String, Arc<Library>)>,
    /// Each definition as it was typed, by its name.
    definitions: BTreeMap<String, String>,
    values: BTreeMap<String, f64>,
    /// From loading the files, until the next formula takes them.
    warnings: Vec<Diagnostic>,
    warns_of_unused: bool,
    is_chat: bool,
    uses_cache: bool,
}

impl Session {
    /// A session with this compiler's dialect, limits and files.
    pub fn new(compiler: Compiler) -> Self {
        let cache = Arc::new(Cache::with_compiler(CACHED, compiler));
        let (libraries, definitions, values, warnings) = Default::default();
        Self {
            cache,
            libraries,
            definitions,
            values,
            warnings,
            warns_of_unused: false,
            is_chat: false,
            uses_cache: true,
        }
    }

    /// The session, warning of each value that a formula does not use. That suits one formula, but
    /// not many.
    #[must_use]
    pub fn with_unused_warnings(self) -> Self {
        Self { warns_of_unused: true, ..self }
    }

    /// The session, reading each formula as a chat [`Message`] and showing its rolls as Markdown.
    #[must_use]
    pub fn with_chat(self) -> Self {
        Self { is_chat: true, ..self }
    }

    /// The session, compiling each formula afresh. That is quicker for a host that keeps its own jobs.
    #[must_use]
    pub fn without_cache(self) -> Self {
        Self { uses_cache: false, ..self }
    }

    /// Adds a file of formulas, tables or bytecode, perhaps as a collection. Its warnings come with the
    /// next job. Bytecode does not mix with source, and makes a formula the name of an entry.
    pub fn load(
        &mut self,
        file: &File,
        collection: Option<&str>,
        imports: impl Resolver,
    ) -> Result<(), Failure> {
        if !file.is_bytecode() {
            let files = starting_with(&file.bytes, imports);
            let cause =
                |error| file.misnamed(&["json"], "a .roll file").map_or(error, CompileError::from);
            let warnings =
                self.edit(|compiler| compiler.add(collection, &file.path, files).map_err(cause))?;
            self.warnings.extend(warnings);
        } else if collection.is_some() || self.cache.compiler().names().next().is_some() {
            return Err(mixed_files());
        } else {
            let limits = *self.cache.compiler().limits();
            let library = file.load(Library::from_bytes)?.output.with_limits(limits);
            self.libraries.push((file.path.clone(), Arc::new(library)));
        }
        Ok(())
    }

    /// The warnings from loading files, which the next job then goes without.
    pub fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings)
    }

    /// Compiles every definition as an entry, which finds the faults of those that nothing uses.
    pub fn library(&self) -> Result<Reply<Library>, Failure> {
        match &self.libraries[..] {
            [] => Ok(self.cache.compiler().library()?.into()),
            [(_, only)] => Ok(Reply::new(Library::clone(only), Vec::new())),
            _ => Err(mixed_files()),
        }
    }

    /// What each run of bytes is, in a formula or else in a `.roll` file.
    pub fn highlight(&self, text: &str, is_file: bool) -> Vec<(Range<usize>, Syntax)> {
        highlight(text, is_file, &self.cache.compiler().environment.settings)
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
        Ok(change(self.compiler_mut())?)
    }

    fn compiler_mut(&mut self) -> &mut Compiler {
        // A job keeps the compiler as it was, so while there is one the session needs a copy.
        if Arc::get_mut(&mut self.cache).is_none() {
            self.cache = Arc::new(Cache::with_compiler(CACHED, self.cache.compiler().clone()));
        }
        Arc::get_mut(&mut self.cache).expect("nothing else holds it").compiler_mut()
    }

    /// Gives an input a value for every later formula.
    pub fn set(&mut self, name: &str, value: f64) {
        let name = composed(name).into_owned();
        if Compiler::needs_declaring(&name) && !self.values.contains_key(&name) {
            self.compiler_mut().declare_input(&name);
        }
        self.values.insert(name, value);
    }

    /// Puts a number in place of a stored macro, as an effect on it does. Returns whether it could.
    pub fn replace(&mut self, name: &str, value: f64) -> bool {
        // A helper's value lasts only for its roll.
        in_backticks(name).filter(|_| !name.contains('/') || self.defines(name)).is_some_and(
            |name| self.define(&format!("{name} = {value}")).is_ok_and(|it| it.is_some()),
        )
    }

    /// Takes an input's value away.
    pub fn unset(&mut self, name: &str) {
        self.values.remove(&*composed(name));
    }

    /// Makes a roll's effects last, for later formulas and for this job's next roll, which is
    /// returned.
    pub fn apply(&mut self, effects: &[(String, f64)], job: Job) -> Result<Job, Failure> {
        let Job { cache, formula, sweep, warnings, mut inputs, program, message } = job;
        drop(cache);
        let mut is_stale = false;
        for (name, value) in effects {
            if inputs.set(name, *value).is_ok() {
                self.set(name, *value);
            } else {
                is_stale |= self.replace(name, *value);
            }
        }
        if is_stale {
            return Ok(Job { warnings, message, ..self.prepare(&formula, sweep.as_ref())? });
        }
        Ok(Job {
            cache: Arc::clone(&self.cache),
            formula,
            program,
            inputs,
            sweep,
            warnings,
            message,
        })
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

    /// Whether a name is defined.
    pub fn defines(&self, name: &str) -> bool {
        let is_entry = self.libraries.iter().any(|(_, library)| internal::has_entry(library, name));
        is_entry || self.cache.compiler().defines(name)
    }

    /// The inputs that have been given values, in order of name.
    pub fn values(&self) -> impl Iterator<Item = (&str, f64)> {
        self.values.iter().map(|(name, value)| (name.as_str(), *value))
    }

    /// Compiles a formula and fills in its inputs. With no sweep, any unknown that it has is swept.
    pub fn prepare(&mut self, formula: &str, sweep: Option<&Sweep>) -> Result<Job, Failure> {
        let mut loaded = std::mem::take(&mut self.warnings);
        let is_name = |text: &str| self.defines(&fold(text));
        let dialect = self.cache.compiler().environment.settings.dialect;
        let message = self.is_chat.then(|| Message::among_names(formula, dialect, is_name));
        let formula = message.as_ref().map_or(formula, Message::formula);
        loaded.extend(message.iter().filter_map(Message::warning).cloned());
        let found = self.program(formula).map_err(|failure| failure.after(&loaded))?;
        let (program, mut warnings) = (found.output, [loaded, found.warnings].concat());
        let mut inputs = program.inputs();
        // There may be far more values than any one formula has a use for.
        let unit = internal::unit_of(&program);
        let named = unit.inputs.iter().map(|input| input.name).chain(unit.macros.iter().copied());
        let values: Vec<(&String, &f64)> = match self.warns_of_unused {
            true => self.values.iter().collect(),
            false => {
                named.filter_map(|name| self.values.get_key_value(&unit.texts[name])).collect()
            }
        };
        for (name, &value) in values {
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
        Ok(Job { cache, formula, program, inputs, sweep, warnings, message })
    }

    fn program(&self, formula: &str) -> Result<Reply<Program>, Failure> {
        if self.libraries.is_empty() {
            let compiled = match self.uses_cache {
                true => self.cache.get_with_warnings(formula),
                false => self.cache.compiler().compile(formula),
            };
            return Ok(compiled?.into());
        }
        let name = fold(formula);
        let name = name.trim();
        let name = name.strip_prefix('`').and_then(|it| it.strip_suffix('`')).unwrap_or(name);
        let shown = quoted(name);
        let mut found = self.libraries.iter().filter(|(_, it)| internal::has_entry(it, name));
        let error = match (found.next(), found.next()) {
            (Some((_, library)), None) => return Ok(Reply::new(library.get(name)?, Vec::new())),
            (Some((a, _)), Some((b, _))) => {
                let message = format!("{shown} is in both {} and {}", quoted(a), quoted(b));
                Error::new("duplicate-name", message)
            }
            (None, _) => {
                const HOW: &str = "with an .rbc file, name an entry and set its inputs";
                let libraries = || self.libraries.iter().map(|(_, library)| library);
                let around = libraries().flat_map(|it| internal::entries_around(it, name));
                let help = did_you_mean(name, around).unwrap_or_else(|| {
                    let each = libraries().map(|library| listed(library.names()));
                    format!("{HOW}. The entries are {}", each.collect::<Vec<_>>().join(", "))
                });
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
