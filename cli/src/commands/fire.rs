//! `rollvm fire`: events from a stream, fired at a rule set.

use rollvm::Error;
use rollvm::rules::{self, Event, World};
use rollvm_compiler::host::Line;
use serde::Serialize;

use crate::help::with_flags;
use crate::io::destination::Destination;
use crate::io::disk;
use crate::options::{Language, Seed};
use crate::view::output::{Outcome, Output, outlast_reader};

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
    /// The events, one on each line or all in an array; - reads standard input and answers each at once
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

pub fn run(args: &Args, out: &mut Output) -> Outcome {
    let (compiler, limits) = (args.language.compiler(), args.language.limits.get());
    let rules = disk::open(&args.rules, &limits)?.rules(&compiler, None, disk::resolver(limits))?;
    let world = match &args.load {
        Some(path) => disk::load_save(path, &limits, |save| World::load(&rules.output, save))?,
        None => World::new(&rules.output, args.seed.get()?),
    };
    let mut world = world.with_limits(limits);
    let mut lines =
        disk::objects(&args.events, limits.file_bytes, args.language.encoding)?.peekable();
    let save = args.save.as_ref().map(|path| Destination::new(path, "json")).transpose()?;
    // Every line of JSON answers an event, so what the compiler says goes beside them.
    out.show(&rules.warnings);
    match lines.peek() {
        None => out.show(disk::empty(&args.events).as_slice()),
        // Nothing has happened, so no save is to be replaced.
        Some(Err(unreadable)) => return Err(unreadable.clone().into()),
        Some(Ok(_)) => {}
    }
    let played =
        lines.try_for_each(|line| outlast_reader(fire(&mut world, line?, out), save.is_some()));
    // The events that were fired have happened, even if the stream then failed.
    save.iter().try_for_each(|save| save.write(&world.save()))?;
    played
}

#[derive(Serialize)]
struct Numbered<'a> {
    line: u64,
    #[serde(flatten)]
    output: &'a rules::Output,
}

fn fire(world: &mut World, Line { number, text, .. }: Line, out: &mut Output) -> Outcome {
    // The log holds errors as they are, so the flag is named here.
    let reword =
        |it: Error| with_flags(it.code(), it.help()).into_iter().fold(it, Error::with_help);
    let fired = text.map_err(reword).and_then(|json| world.fire(&Event::from_json(&json)?));
    let log = fired.unwrap_or_else(|invalid| vec![invalid.into()]);
    out.failed |= log.iter().any(|output| matches!(output, rules::Output::Error { .. }));
    for output in &log {
        match output {
            _ if out.json => out.json_line(&Numbered { line: number, output })?,
            rules::Output::Error { .. } | rules::Output::Warning { .. } => {
                writeln!(out, "line {number}: {output}")?;
            }
            _ => writeln!(out, "{output}")?,
        }
    }
    out.flush()
}
