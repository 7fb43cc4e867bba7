//! `compile`, `check` and `disasm`: the commands that take a file of any kind.

use rollvm::internal::{Language as Kind, counted, inline, language_of, quoted};
use rollvm::{Error, Library, Value};
use rollvm_compiler::Diagnostic;
use serde::Serialize;
use serde_json::json;

use crate::disk::{Opened, has_extension, same_file, write_atomically};
use crate::failure::Failure;
use crate::options::{Language, Setup};
use crate::output::{BOLD, DIM, Output};
use crate::session::Session;
use crate::{fire, run};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollvm compile dnd5e.roll -o dnd5e.rbc
  rollvm compile macros.json --dialect roll-a-d6 --strip -o macros.rbc")]
pub struct CompileArgs {
    /// A formula file (.roll, .json), a script (.txt, .stone) or a rule set (.toml)
    #[arg(value_hint = clap::ValueHint::FilePath)]
    file: String,
    /// Where to write the bytecode. The file is replaced in one step, or not at all
    #[arg(short, long, value_name = "OUT", value_hint = clap::ValueHint::FilePath)]
    output: String,
    /// Leave out source positions, so that errors name no file or line
    #[arg(long)]
    strip: bool,
    #[command(flatten)]
    language: Language,
    #[command(flatten)]
    options: KindOptions,
    /// Print one JSON object
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollvm check dnd5e.roll loot.roll
  rollvm check dnd5e.rbc --json")]
pub struct CheckArgs {
    /// Formula files, scripts, rule sets or bytecode
    #[arg(value_name = "FILE", required = true, value_hint = clap::ValueHint::FilePath)]
    files: Vec<String>,
    #[command(flatten)]
    language: Language,
    #[command(flatten)]
    options: KindOptions,
    /// Print one JSON object for each file
    #[arg(long)]
    pub json: bool,
}

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollvm disasm '4d6kh3 + 2'
  rollvm disasm attack -f dnd5e.roll
  rollvm disasm dnd5e.rbc")]
pub struct DisasmArgs {
    /// A formula, or the path of a file to show whole
    #[arg(value_name = "FORMULA|FILE", required = true)]
    formula: Vec<String>,
    #[command(flatten)]
    setup: Setup,
    #[command(flatten)]
    options: KindOptions,
}

/// The options that only one kind of file has a use for.
#[derive(clap::Args)]
struct KindOptions {
    #[command(flatten)]
    script: run::Options,
    #[command(flatten)]
    rules: fire::Options,
}

/// A file of any kind, compiled or loaded.
pub trait Built {
    /// Its `.rbc` file, with or without source positions.
    fn to_bytes(&self, strip: bool) -> Vec<u8>;

    /// What it holds, in a few words.
    fn summary(&self) -> String;

    fn disassemble(&self, out: &mut Output) -> Result<(), Failure>;

    /// What `check --json` says about it, beside `file` and `warnings`.
    fn facts(&self) -> Result<serde_json::Map<String, serde_json::Value>, Error>;

    /// What `check` says about it, below the summary.
    fn describe(&self, _: &mut Output) -> Result<(), Failure> {
        Ok(())
    }
}

/// A file, with the warnings from compiling it.
pub type Loaded = (Box<dyn Built>, Vec<Diagnostic>);

fn open(path: &str, language: &Language, options: &KindOptions) -> Result<Loaded, Failure> {
    let file = Opened::new(path, &language.limits.get())?;
    let kind = match file.is_bytecode() {
        true => language_of(&file.bytes).map_err(|error| file.blame(&error))?,
        false if has_extension(path, "txt") || has_extension(path, "stone") => Kind::Script,
        false if has_extension(path, "toml") => Kind::Rules,
        false => Kind::Formula,
    };
    match kind {
        Kind::Script => run::open(&file, language, &options.script),
        Kind::Rules => fire::open(&file, language, &options.rules),
        Kind::Formula if file.is_bytecode() => {
            let library = Library::from_bytes(&file.bytes).map_err(|error| file.blame(&error))?;
            Ok((Box::new(library), Vec::new()))
        }
        Kind::Formula => {
            let mut compiler = language.compiler();
            let mut warnings = compiler.add_file(path, file.resolver())?;
            let compiled = compiler
                .library()
                .map_err(|error| Failure::from(error).with_warnings(&warnings))?;
            warnings.extend(compiled.warnings);
            Ok((Box::new(compiled.output), warnings))
        }
    }
}

impl Built for Library {
    fn to_bytes(&self, strip: bool) -> Vec<u8> {
        if strip { self.to_stripped_bytes() } else { self.to_bytes() }
    }

    fn summary(&self) -> String {
        counted(self.names().len(), "entry", "entries")
    }

    fn disassemble(&self, out: &mut Output) -> Result<(), Failure> {
        for name in self.names() {
            writeln!(
                out,
                "{}\n{}",
                out.paint(BOLD, inline(name, 80)),
                self.get(name)?.disassemble()
            )?;
        }
        Ok(())
    }

    fn facts(&self) -> Result<serde_json::Map<String, serde_json::Value>, Error> {
        let entry = |name: &str| {
            let inputs = self.get(name)?.inputs();
            let input =
                |name| json!({ "name": name, "default": inputs.get(name).map(Value::Number) });
            Ok(json!({ "name": name, "inputs": inputs.names().map(input).collect::<Vec<_>>() }))
        };
        let entries = self.names().map(entry).collect::<Result<_, Error>>()?;
        Ok([("entries".to_owned(), entries)].into_iter().collect())
    }

    fn describe(&self, out: &mut Output) -> Result<(), Failure> {
        for name in self.names() {
            let inputs = self.get(name)?.inputs();
            let input = |name: &str| {
                inputs.get(name).map_or(name.to_owned(), |default| format!("{name}={default}"))
            };
            let inputs = inputs.names().map(input).collect::<Vec<_>>().join(", ");
            let inputs = if inputs.is_empty() {
                inputs
            } else {
                out.paint(DIM, format!("  ({})", inline(&inputs, 400)))
            };
            writeln!(out, "  {}{inputs}", inline(name, 80))?;
        }
        Ok(())
    }
}

pub fn compile(args: &CompileArgs, out: &mut Output) -> Result<(), Failure> {
    #[derive(Serialize)]
    struct Reply<'a> {
        output: &'a str,
        bytes: usize,
        warnings: &'a [Diagnostic],
    }

    let is_source =
        SOURCE_EXTENSIONS.iter().any(|extension| has_extension(&args.output, extension));
    if same_file(&args.file, &args.output)
        || is_source && std::path::Path::new(&args.output).exists()
    {
        let message = format!("writing {} would destroy a source file", quoted(&args.output));
        return Err(Error::new("unwritable-file", message)
            .with_help("name a new .rbc file")
            .into());
    }
    let (built, warnings) = open(&args.file, &args.language, &args.options)?;
    let summary = built.summary();
    let bytes = built.to_bytes(args.strip);
    write_atomically(&args.output, &bytes)?;
    out.show(&warnings);
    match out.json {
        true => {
            out.json_line(&Reply { output: &args.output, bytes: bytes.len(), warnings: &warnings })
        }
        false => writeln!(out, "{}: {summary}, {} bytes", inline(&args.output, 200), bytes.len()),
    }
}

pub fn check(args: &CheckArgs, out: &mut Output) -> Result<(), Failure> {
    for path in &args.files {
        check_one(path, args, out).or_else(|failure| out.report(failure))?;
    }
    Ok(())
}

fn check_one(path: &str, args: &CheckArgs, out: &mut Output) -> Result<(), Failure> {
    #[derive(Serialize)]
    struct Reply<'a> {
        file: &'a str,
        #[serde(flatten)]
        facts: serde_json::Map<String, serde_json::Value>,
        warnings: &'a [Diagnostic],
    }

    let (built, warnings) = open(path, &args.language, &args.options)?;
    out.show(&warnings);
    if out.json {
        return out.json_line(&Reply { file: path, facts: built.facts()?, warnings: &warnings });
    }
    writeln!(out, "{}: {}", out.paint(BOLD, inline(path, 200)), built.summary())?;
    built.describe(out)
}

const SOURCE_EXTENSIONS: [&str; 7] = ["roll", "json", "txt", "stone", "toml", "csv", "tsv"];

pub fn disasm(args: &DisasmArgs, out: &mut Output) -> Result<(), Failure> {
    let typed = args.formula.join(" ").replace(crate::args::SHIELD, "");
    if !SOURCE_EXTENSIONS.iter().chain(&["rbc"]).any(|extension| has_extension(&typed, extension)) {
        let job = Session::open(&args.setup, None)?.prepare(&typed, None)?;
        out.show(&job.warnings);
        return write!(out, "{}", job.program.disassemble());
    }
    let (built, warnings) = open(&typed, &args.setup.language, &args.options)?;
    out.show(&warnings);
    built.disassemble(out)
}
