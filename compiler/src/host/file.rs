//! A file of any kind, as source or as bytecode, and what can be said about it once it is built.

use rollvm::internal::{self, MAX_BYTES, Signature, counted, inline, quoted};
#[cfg(feature = "rules")]
use rollvm::rules::RuleSet;
#[cfg(feature = "scripts")]
use rollvm::script::Script;
use rollvm::{Error, Library, Limits, Value};
use serde::Serialize;
use serde_json::json;

use super::reply::{Failure, Reply};
use crate::compiler::Compiler;
#[cfg(feature = "scripts")]
use crate::diagnostic::CompileError;
use crate::diagnostic::Diagnostic;
use crate::files::{Resolver, has_extension, starting_with};
use crate::style::{BOLD, DIM, paint};

/// Each entry's disassembly repeats its macros, so a library's can far outgrow its file.
const MOST_SHOWN: usize = 64 << 20;

/// A file that the host has read. Those that it refers to come from a [`Resolver`].
///
/// ```
/// use rollvm_compiler::{Compiler, host::{Built, File}};
///
/// let file = File::new("hero.roll", b"Str = 3\nhit = 1d20 + Str".to_vec());
/// let library = file.library(&Compiler::new(), |path: &str| std::fs::read(path))?.output;
/// assert_eq!(Built::Library(library).summary(), "2 entries");
/// # Ok::<(), rollvm_compiler::host::Failure>(())
/// ```
#[derive(Clone, Debug)]
pub struct File {
    pub(super) path: String,
    pub(super) bytes: Vec<u8>,
}

/// What a file is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// Definitions of formulas, or random tables.
    Formulas,
    /// A player script.
    Script,
    /// World rules.
    Rules,
}

impl File {
    /// The path is for messages, for imports, and to tell the file's kind.
    pub fn new(path: &str, bytes: Vec<u8>) -> Self {
        Self { path: path.to_owned(), bytes }
    }

    /// No larger file is accepted, so a host need read only one byte more than this.
    pub fn most_bytes(limits: &Limits) -> usize {
        limits.file_bytes.max(MAX_BYTES)
    }

    /// Its path.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Whether it is an `.rbc` file, by its contents or its name.
    pub fn is_bytecode(&self) -> bool {
        internal::is_bytecode(&self.bytes) || has_extension(&self.path, "rbc")
    }

    /// What its bytecode says that it is, or else its extension.
    pub fn language(&self) -> Result<Language, Failure> {
        let is = |extension| has_extension(&self.path, extension);
        Ok(match self.is_bytecode().then(|| self.load(internal::language_of)).transpose()? {
            Some(found) => match found.output {
                internal::Language::Formula => Language::Formulas,
                internal::Language::Script => Language::Script,
                internal::Language::Rules => Language::Rules,
            },
            None if is("txt") || is("stone") => Language::Script,
            None if is("toml") => Language::Rules,
            None => Language::Formulas,
        })
    }

    /// Compiles or loads it as a library of formulas.
    pub fn library(&self, compiler: &Compiler, imports: impl Resolver) -> Opened<Library> {
        if self.is_bytecode() {
            return self.load(Library::from_bytes);
        }
        let mut compiler = compiler.clone();
        let warnings = compiler.add_file(&self.path, starting_with(&self.bytes, imports))?;
        let compiled = compiler.library().map_err(|error| Failure::from(error).after(&warnings))?;
        Ok(Reply::new(compiled.output, [warnings, compiled.warnings].concat()))
    }

    /// Compiles or loads it as a script, whose imports start from the folder `root`.
    #[cfg(feature = "scripts")]
    pub fn script(
        &self,
        compiler: &Compiler,
        root: &str,
        imports: impl Resolver,
    ) -> Opened<Script> {
        if self.is_bytecode() {
            return self.load(Script::from_bytes);
        }
        let files = starting_with(&self.bytes, imports);
        let compiled = compiler.compile_script_file(&self.path, root, files);
        match (compiled, self.misnamed(&["roll", "json", "toml"], "a script")) {
            (Err(_), Some(cause)) => Err(CompileError::from(cause).into()),
            (compiled, cause) => {
                let mut reply = Reply::from(compiled?);
                reply.warnings.extend(cause.map(Diagnostic::into_warning));
                Ok(reply)
            }
        }
    }

    /// Compiles or loads it as rules, which the page at the path `docs` must describe.
    #[cfg(feature = "rules")]
    pub fn rules(
        &self,
        compiler: &Compiler,
        docs: Option<&str>,
        sheets: impl Resolver,
    ) -> Opened<RuleSet> {
        if !self.is_bytecode() {
            let files = starting_with(&self.bytes, sheets);
            return Ok(compiler.rules(&self.path, docs, files)?.into());
        }
        self.load(|bytes| match docs {
            None => RuleSet::from_bytes(bytes),
            Some(_) => Err(Error::new("wrong-kind", "bytecode has no names to hold a page to")
                .with_help("check its .toml file instead")),
        })
    }

    /// The likely cause of any fault, if an editor has added `.txt` to one of these extensions.
    pub(super) fn misnamed(&self, extensions: &[&str], read_as: &str) -> Option<Diagnostic> {
        let (meant, _) = self.path.rsplit_once('.').filter(|_| has_extension(&self.path, "txt"))?;
        extensions.iter().any(|extension| has_extension(meant, extension)).then(|| {
            let message =
                format!("{} ends in .txt, so it is read as {read_as}", quoted(&self.path));
            let help = format!("rename it to {}", quoted(meant));
            Diagnostic::error("double-extension", message).in_file(&self.path).with_help(help)
        })
    }

    /// Reads its bytecode, and puts its name in any error.
    pub(super) fn load<T>(&self, read: impl FnOnce(&[u8]) -> Result<T, Error>) -> Opened<T> {
        let output = read(&self.bytes).map_err(|error| {
            let message = format!("{}: {}", quoted(&self.path), error.message());
            error.help().into_iter().fold(Error::new(error.code(), message), Error::with_help)
        })?;
        Ok(Reply::new(output, Vec::new()))
    }
}

type Opened<T> = Result<Reply<T>, Failure>;

/// A file of any kind, compiled or loaded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Built {
    /// Formulas by name.
    Library(Library),
    /// A script with its imports.
    #[cfg(feature = "scripts")]
    Script(Script),
    /// Rules with their sheets.
    #[cfg(feature = "rules")]
    Rules(RuleSet),
}

impl Built {
    /// Its `.rbc` file, with or without source positions.
    pub fn to_bytes(&self, strip: bool) -> Vec<u8> {
        match self {
            Self::Library(it) if strip => it.to_stripped_bytes(),
            Self::Library(it) => it.to_bytes(),
            #[cfg(feature = "scripts")]
            Self::Script(it) if strip => it.to_stripped_bytes(),
            #[cfg(feature = "scripts")]
            Self::Script(it) => it.to_bytes(),
            #[cfg(feature = "rules")]
            Self::Rules(it) if strip => it.to_stripped_bytes(),
            #[cfg(feature = "rules")]
            Self::Rules(it) => it.to_bytes(),
        }
    }

    /// What it holds, in a few words.
    pub fn summary(&self) -> String {
        match self {
            Self::Library(library) => counted(library.names().len(), "entry", "entries"),
            #[cfg(feature = "scripts")]
            Self::Script(it) => {
                format!("a script of {}", counted(it.files().len(), "file", "files"))
            }
            #[cfg(feature = "rules")]
            Self::Rules(rules) => {
                let triggers = counted(rules.triggers().len(), "trigger", "triggers");
                let (all, custom) = rows(rules);
                let custom = counted(custom, "Custom row", "Custom rows");
                format!("{triggers}, {}, {custom}", counted(all, "row", "rows"))
            }
        }
    }

    /// An indented line for each entry with its inputs, or for each import.
    pub fn contents(&self, color: bool) -> Result<String, Error> {
        let entry = |Signature { name, inputs }| {
            let input = |(it, default): (String, Option<f64>)| {
                default.map_or(it.clone(), |x| format!("{it}={x}"))
            };
            let inputs = match inputs.into_iter().map(input).collect::<Vec<_>>().join(", ") {
                none if none.is_empty() => none,
                some => paint(color, DIM, format!("  ({})", inline(&some, 400))),
            };
            format!("  {}{inputs}\n", inline(&name, 80))
        };
        match self {
            Self::Library(library) => {
                Ok(internal::signatures(library)?.into_iter().map(entry).collect())
            }
            #[cfg(feature = "scripts")]
            Self::Script(script) => {
                Ok(script.files().skip(1).map(|it| format!("  {}\n", inline(it, 200))).collect())
            }
            #[cfg(feature = "rules")]
            Self::Rules(_) => Ok(String::new()),
        }
    }

    /// Its contents as a JSON object.
    pub fn facts(&self) -> Result<impl Serialize + use<>, Error> {
        let entry = |Signature { name, inputs }| {
            let input = |(it, default): (String, Option<f64>)| json!({ "name": it, "default": default.map(Value::Number) });
            json!({ "name": name, "inputs": inputs.into_iter().map(input).collect::<Vec<_>>() })
        };
        Ok(match self {
            Self::Library(library) => {
                let entries = internal::signatures(library)?.into_iter().map(entry);
                json!({ "entries": entries.collect::<Vec<_>>() })
            }
            #[cfg(feature = "scripts")]
            Self::Script(it) => json!({ "imports": it.files().skip(1).collect::<Vec<_>>() }),
            #[cfg(feature = "rules")]
            Self::Rules(rules) => {
                let (triggers, (all, custom)) = (Vec::from_iter(rules.triggers()), rows(rules));
                json!({ "custom_rows": custom, "rows": all, "triggers": triggers })
            }
        })
    }

    /// Its bytecode beside its register code.
    pub fn disassemble(&self, color: bool) -> Result<String, Error> {
        let mut shown = 0;
        let mut entry = |library: &Library, name: &str| {
            let (title, code) =
                (paint(color, BOLD, inline(name, 80)), library.get(name)?.disassemble());
            shown += code.len();
            if shown > MOST_SHOWN {
                let message = format!("the entries' code is over {} MiB of text", MOST_SHOWN >> 20);
                return Err(Error::new("bytecode-too-large", message).with_help("show one entry"));
            }
            Ok(format!("{title}\n{code}\n"))
        };
        match self {
            Self::Library(library) => library.names().map(|name| entry(library, name)).collect(),
            #[cfg(feature = "scripts")]
            Self::Script(script) => Ok(script.disassemble()),
            #[cfg(feature = "rules")]
            Self::Rules(rules) => Ok(rules.disassemble()),
        }
    }
}

/// All the rows, and those of `Custom`. By convention that operation hands a row to the game's own
/// code, so they measure how much of a game is not yet data.
#[cfg(feature = "rules")]
fn rows(rules: &RuleSet) -> (usize, usize) {
    let custom = rules.operations().find(|(name, _)| *name == "Custom");
    (rules.operations().map(|(_, rows)| rows).sum(), custom.map_or(0, |(_, rows)| rows))
}
