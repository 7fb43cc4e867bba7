//! `compile`, `check` and `disasm`: the commands that take a file of any kind.

use rollvm_compiler::host::{self, Built, Reply, inline};
use serde::Serialize;

use crate::io::destination::Destination;
use crate::io::disk::{self, SOURCE_EXTENSIONS, has_extension};
use crate::io::scripts;
use crate::options::{Language, Root, Setup, joined};
use crate::view::output::{BOLD, Outcome, Output};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollvm compile dnd5e.roll -o dnd5e.rbc
  rollvm compile macros.json --dialect roll-a-d6 --strip -o macros.rbc")]
pub struct CompileArgs {
    /// Formulas (.roll, .json), tables (.md, .csv, .tsv), a script (.txt, .stone) or a rule set (.toml)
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
    /// Formula files, tables, scripts, rule sets or bytecode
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
    script: Root,
    /// For a rule set: require this page to name all that it declares, with the right totals
    #[arg(long, value_name = "PAGE", value_hint = clap::ValueHint::FilePath)]
    docs: Option<String>,
}

fn open(path: &str, language: &Language, options: &KindOptions) -> Outcome<Reply<Built>> {
    let (compiler, limits) = (&language.compiler(), language.limits.get());
    let (file, others) = (disk::open(path, &limits)?, disk::resolver(limits));
    let (root, docs) = (options.script.root.as_deref(), options.docs.as_deref());
    Ok(match file.language()? {
        host::Language::Script => scripts::open(&file, root, compiler, limits)?.map(Built::Script),
        host::Language::Rules => file.rules(compiler, docs, others)?.map(Built::Rules),
        _ => file.library(compiler, others)?.map(Built::Library),
    })
}

#[derive(Serialize)]
struct Written<'a> {
    output: &'a str,
    bytes: usize,
}

pub fn compile(args: &CompileArgs, out: &mut Output) -> Outcome {
    let output = &args.output;
    let built = open(&args.file, &args.language, &args.options)?;
    let (summary, bytes) = (built.output.summary(), built.output.to_bytes(args.strip));
    Destination::new(output, "rbc")?.write(&bytes)?;
    let bytes = bytes.len();
    out.reply(&mut built.map(|_| Written { output, bytes }), &mut 0)?;
    if out.json {
        Ok(())
    } else {
        writeln!(out, "{}: {summary}, {bytes} bytes", inline(output, 200))
    }
}

#[derive(Serialize)]
struct Checked<'a, F> {
    file: &'a str,
    #[serde(flatten)]
    facts: F,
}

pub fn check(args: &CheckArgs, out: &mut Output) -> Outcome {
    for file in &args.files {
        let outcome = open(file, &args.language, &args.options).and_then(|built| {
            if out.json {
                let facts = built.output.facts()?;
                return out.reply(&mut built.map(|_| Checked { file, facts }), &mut 0);
            }
            out.show(&built.warnings);
            writeln!(out, "{}: {}", out.paint(BOLD, inline(file, 200)), built.output.summary())?;
            write!(out, "{}", built.output.contents(out.color)?)
        });
        out.carry_on(outcome)?;
    }
    Ok(())
}

pub fn disasm(args: &DisasmArgs, out: &mut Output) -> Outcome {
    let typed = joined(&args.formula);
    if !has_extension(&typed, &SOURCE_EXTENSIONS) && !has_extension(&typed, &["rbc"]) {
        let job = args.setup.job(&args.formula, None)?;
        out.show(job.warnings());
        return write!(out, "{}", job.program().disassemble());
    }
    let built = open(&typed, &args.setup.language, &args.options)?;
    out.show(&built.warnings);
    write!(out, "{}", built.output.disassemble(out.color)?)
}
