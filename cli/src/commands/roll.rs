//! `rollvm roll`: one formula, or a stream of them.

#[path = "../../../compiler/src/host/roll/text.rs"]
mod show;

use rollvm::{DiceSource, Die, Error, Roll, Scripted, Seeded, SweepRange, Vm};
use rollvm_compiler::{Diagnostic, plain};
use serde::Serialize;

use crate::failure::Failure;
use crate::lines::Lines;
use crate::options::{Formula, Seed, positive_count};
use crate::output::Output;
use crate::session::{Job, Session};

#[derive(clap::Args)]
#[command(after_help = "\
Marks on dice:
  (1) dropped   6! exploded   1→4 rerolled   2^ raised or lowered
  8✓ success    1✗ failure    20▲ critical   1▼ fumble

Examples:
  rollvm roll '4d6kh3 + 2'
  rollvm roll '6#4d6k3' --seed 7
  rollvm roll attack -f dnd5e.roll --set ac=15
  rollvm roll 3d6kh2 --dice 3,5,6
  rollvm roll '1d20 + 5 >= ac' --sweep ac=10..20
  bot | rollvm roll - --json          # a formula on each line")]
pub struct Args {
    #[command(flatten)]
    formula: Formula,
    /// Roll this many times
    #[arg(short = 'n', value_name = "N", default_value = "1", value_parser = positive_count)]
    times: u64,
    /// Use these faces, in the order drawn, instead of random ones
    #[arg(
        long,
        value_name = "FACE,…",
        value_delimiter = ',',
        allow_hyphen_values = true,
        conflicts_with = "seed"
    )]
    dice: Option<Vec<String>>,
    #[command(flatten)]
    seed: Seed,
    /// Print one JSON object for each roll
    #[arg(long)]
    pub json: bool,
}

/// Where a command's dice come from.
#[derive(Clone)]
pub enum Dice {
    Seeded(u64, Seeded),
    Given(Scripted),
}

impl Dice {
    pub fn seeded(seed: u64) -> Self {
        Self::Seeded(seed, Seeded::new(seed))
    }
}

impl DiceSource for Dice {
    fn roll(&mut self, die: Die<'_>) -> Result<u32, Error> {
        match self {
            Self::Seeded(_, source) => source.roll(die),
            Self::Given(source) => source.roll(die),
        }
    }
}

pub fn run(args: &Args, out: &mut Output) -> Result<(), Failure> {
    let sweep = args.formula.sweep.as_ref();
    let mut session = Session::open(&args.formula.setup, sweep)?;
    let dice = match &args.dice {
        Some(faces) => Dice::Given(Scripted::new(faces.iter().filter_map(|typed| face(typed)))),
        None => Dice::seeded(args.seed.get()?),
    };
    let mut vm = Vm::new(dice).with_limits(session.limits);
    let formula = args.formula.text();
    if formula != "-" {
        let job = session.prepare(&formula, sweep)?;
        let fault = |error| session.explain(error, &job);
        // Unused faces show only at the end, and by then a result must not have been printed.
        if matches!(vm.source(), Dice::Given(_)) {
            let mut rehearsal = vm.clone();
            (0..args.times)
                .try_for_each(|_| throw(&mut rehearsal, &job).map(drop))
                .map_err(fault)?;
            finish(&mut rehearsal).map_err(fault)?;
        }
        return repeat(&mut vm, &job, args.times, &session, out).map(drop);
    }
    session.expects_all_used = false;
    let mut lines = Lines::open("-", session.limits.formula_bytes)?;
    while let Some(line) = lines.next()? {
        let job =
            line.text.map_err(Failure::from).and_then(|formula| session.prepare(&formula, sweep));
        let outcome = job.and_then(|job| repeat(&mut vm, &job, args.times, &session, out));
        outcome.map(drop).or_else(|failure| out.report(failure))?;
        out.flush()?;
    }
    Ok(finish(&mut vm)?)
}

/// A face as typed: a number in its plain form, or a text without any quotes.
fn face(typed: &str) -> Option<String> {
    let (typed, plain) = (typed.trim(), plain(typed.trim()));
    let face = if plain.parse::<f64>().is_ok() { &plain } else { typed.trim_matches('"') };
    (!typed.is_empty()).then(|| face.to_owned())
}

fn finish(vm: &mut Vm<Dice>) -> Result<(), Error> {
    if let Dice::Given(faces) = vm.source() { faces.finish() } else { Ok(()) }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Thrown<'a> {
    Once(Roll<'a>),
    Swept { unknown: &'a str, ranges: Vec<SweepRange<'a>> },
}

fn throw<'a>(vm: &'a mut Vm<Dice>, job: &'a Job) -> Result<Thrown<'a>, Error> {
    let Some(sweep) = &job.sweep else {
        return vm.roll(&job.program, &job.inputs).map(Thrown::Once);
    };
    let ranges = vm.sweep(&job.program, &job.inputs, &sweep.name, sweep.range.clone())?;
    Ok(Thrown::Swept { unknown: &sweep.name, ranges })
}

#[derive(Serialize)]
struct Reply<'a> {
    /// As text, since not every reader of JSON can hold 64 bits.
    seed: Option<&'a str>,
    #[serde(flatten)]
    thrown: &'a Thrown<'a>,
    warnings: &'a [Diagnostic],
}

/// Rolls a job and prints each roll. Returns the effects of the last.
pub fn repeat(
    vm: &mut Vm<Dice>,
    job: &Job,
    times: u64,
    session: &Session,
    out: &mut Output,
) -> Result<Vec<(String, f64)>, Failure> {
    let seed = if let Dice::Seeded(seed, _) = vm.source() { Some(seed.to_string()) } else { None };
    let mut effects = Vec::new();
    for index in 0..times {
        let thrown = throw(vm, job).map_err(|error| session.explain(error, job))?;
        out.show(if index == 0 { &job.warnings } else { &[] });
        match &thrown {
            _ if out.json => out.json_line(&Reply {
                seed: seed.as_deref(),
                thrown: &thrown,
                warnings: &job.warnings,
            })?,
            Thrown::Once(roll) => show::roll(roll, out)?,
            Thrown::Swept { unknown, ranges } => show::ranges(unknown, ranges, out)?,
        }
        if let (Thrown::Once(roll), true) = (thrown, index + 1 == times) {
            effects.extend(roll.effects().map(|(name, value)| (name.to_owned(), value)));
        }
    }
    Ok(effects)
}
