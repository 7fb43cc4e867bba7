//! `rollvm fire`, and rule sets as `compile`, `check` and `disasm` see them.

use rollvm::internal::{counted, quoted};
use rollvm::rules::{self, Event, RuleSet, World};
use rollvm::{Error, Limits};
use rollvm_compiler::{Compiled, Diagnostic};
use serde::Serialize;

use crate::disk::{
    Opened, blame, has_extension, read_at_most, same_file, unreadable, write_atomically,
};
use crate::failure::Failure;
use crate::lines::Lines;
use crate::options::{Language, Seed};
use crate::output::Output;
use crate::sources::{Built, Loaded};

/// By convention, the operation that hands a row over to a handler in the host's own code. `check`
/// counts its rows, as a measure of how much of a game is not yet data.
const CUSTOM: &str = "Custom";

#[derive(clap::Args)]
#[command(after_help = r#"Each line of events is one JSON object:
  {"event":"Attack","player":"Ana","subjects":[{"face":6}]}
  {"time":1.5}

Examples:
  rollvm fire rules.toml --events events.jsonl --seed 7
  rollvm fire rules.rbc --events today.jsonl --load game.json --save game.json
  game | rollvm fire rules.toml --events - --json"#)]
pub struct Args {
    /// A rules file (.toml), or its bytecode (.rbc)
    #[arg(value_name = "RULES", value_hint = clap::ValueHint::FilePath)]
    rules: String,
    /// The events, one on each line; - reads standard input and answers each at once
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    events: String,
    #[command(flatten)]
    seed: Seed,
    /// Carry on from a save, whose dice replace any seed
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    load: Option<String>,
    /// Save the world after the last event. The file is replaced in one step, or not at all
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    save: Option<String>,
    #[command(flatten)]
    language: Language,
    /// Print one JSON object for each thing that happens
    #[arg(long)]
    pub json: bool,
}

/// What `compile`, `check` and `disasm` need to know about a rule set.
#[derive(clap::Args, Default)]
#[group(id = "fire")]
pub struct Options {
    /// For a rule set: require this page to name all that it declares, with the right totals
    #[arg(long, value_name = "PAGE", value_hint = clap::ValueHint::FilePath)]
    docs: Option<String>,
}

pub fn run(args: &Args, out: &mut Output) -> Result<(), Failure> {
    let limits = args.language.limits.get();
    let (rules, warnings) = build(&Opened::new(&args.rules, &limits)?, &args.language, None)?;
    args.save.as_ref().map(|save| refuse_to_overwrite(save, args)).transpose()?;
    let world = match &args.load {
        Some(path) => load(&rules, path, &limits)?,
        None => World::new(&rules, args.seed.get()?),
    };
    let mut world = world.with_limits(limits);
    let mut lines = Lines::open(&args.events, limits.file_bytes)?;
    // Every line of JSON answers an event, so what the compiler says goes beside them.
    match out.json {
        true => out.note(&warnings.iter().map(|warning| warning.render(false)).collect::<String>()),
        false => out.show(&warnings),
    }
    let played = play(&mut world, &mut lines, out);
    // The events that were fired have happened, even if the stream or its reader then failed.
    args.save.as_ref().map(|save| write_atomically(save, &world.save())).transpose()?;
    played
}

fn play(world: &mut World, lines: &mut Lines, out: &mut Output) -> Result<(), Failure> {
    #[derive(Serialize)]
    struct Reply<'a> {
        line: u64,
        #[serde(flatten)]
        output: &'a rules::Output,
    }

    while let Some(line) = lines.next()? {
        let fired = line.text.and_then(|json| world.fire(&Event::from_json(&json)?));
        for output in &fired.unwrap_or_else(|invalid| vec![invalid.into()]) {
            let is_error = matches!(output, rules::Output::Error { .. });
            out.failed |= is_error;
            match output {
                _ if out.json => out.json_line(&Reply { line: line.number, output })?,
                rules::Output::Error { .. } | rules::Output::Warning { .. } => {
                    writeln!(out, "line {}: {output}", line.number)?;
                }
                _ => writeln!(out, "{output}")?,
            }
        }
        out.flush()?;
    }
    Ok(())
}

fn refuse_to_overwrite(save: &str, args: &Args) -> Result<(), Error> {
    let is_source = ["toml", "csv", "tsv", "rbc"].iter().any(|it| has_extension(save, it));
    let is_input = same_file(save, &args.rules) || same_file(save, &args.events);
    if is_input || is_source && std::path::Path::new(save).exists() {
        let message = format!("saving to {} would destroy rules or events", quoted(save));
        return Err(Error::new("unwritable-file", message).with_help("name a new .json file"));
    }
    Ok(())
}

fn load(rules: &RuleSet, path: &str, limits: &Limits) -> Result<World, Error> {
    // JSON spells a control character in six bytes.
    let most = limits.memory_bytes.saturating_mul(6).saturating_add(limits.file_bytes);
    let bytes = read_at_most(path, most).map_err(|cause| unreadable(path, &cause))?;
    let loaded = match bytes.len() > most {
        true => Err(Error::new("file-too-large", "it holds more than the memory limit allows")),
        false => World::load(rules, &bytes),
    };
    loaded.map_err(|error| blame(path, &error))
}

fn build(
    file: &Opened,
    language: &Language,
    docs: Option<&str>,
) -> Result<(RuleSet, Vec<Diagnostic>), Failure> {
    let compiler = language.compiler();
    let Compiled { output, warnings, .. } = match (file.is_bytecode(), docs) {
        (false, None) => compiler.compile_rules(&file.path, file.resolver())?,
        (false, Some(docs)) => {
            compiler.compile_rules_with_docs(&file.path, docs, file.resolver())?
        }
        (true, None) => {
            return Ok((
                RuleSet::from_bytes(&file.bytes).map_err(|it| file.blame(&it))?,
                Vec::new(),
            ));
        }
        (true, Some(_)) => {
            let error = Error::new("wrong-kind", "bytecode has no names to hold a page to");
            return Err(file.blame(&error.with_help("check its .toml file instead")).into());
        }
    };
    Ok((output, warnings))
}

/// Compiles or loads a rule set.
pub fn open(file: &Opened, language: &Language, options: &Options) -> Result<Loaded, Failure> {
    let (rules, warnings) = build(file, language, options.docs.as_deref())?;
    Ok((Box::new(rules), warnings))
}

/// All its rows, and the custom ones.
fn rows(rules: &RuleSet) -> (usize, usize) {
    let custom = rules.operations().find(|(name, _)| *name == CUSTOM);
    (rules.operations().map(|(_, rows)| rows).sum(), custom.map_or(0, |(_, rows)| rows))
}

impl Built for RuleSet {
    fn to_bytes(&self, strip: bool) -> Vec<u8> {
        if strip { self.to_stripped_bytes() } else { self.to_bytes() }
    }

    fn summary(&self) -> String {
        let (all, custom) = rows(self);
        let triggers = counted(self.triggers().len(), "trigger", "triggers");
        let custom = counted(custom, &format!("{CUSTOM} row"), &format!("{CUSTOM} rows"));
        format!("{triggers}, {}, {custom}", counted(all, "row", "rows"))
    }

    fn disassemble(&self, out: &mut Output) -> Result<(), Failure> {
        write!(out, "{}", self.disassemble())
    }

    fn facts(&self) -> Result<serde_json::Map<String, serde_json::Value>, Error> {
        let (all, custom) = rows(self);
        let facts = [
            ("triggers", self.triggers().collect()),
            ("rows", all.into()),
            ("custom_rows", custom.into()),
        ];
        Ok(facts.into_iter().map(|(key, fact)| (key.to_owned(), fact)).collect())
    }
}
