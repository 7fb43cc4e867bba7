//! `rollvm odds` and `rollvm sim`: two ways to a distribution, and four ways to show it.

#[path = "../../../compiler/src/host/analysis/csv.rs"]
mod csv;
#[path = "../view/progress.rs"]
mod progress;
#[path = "../../../compiler/src/host/analysis/rows.rs"]
mod rows;
#[path = "../../../compiler/src/host/analysis/svg.rs"]
mod svg;
#[path = "../../../compiler/src/host/analysis/sweep.rs"]
mod sweep;
#[path = "../../../compiler/src/host/analysis/text.rs"]
mod terminal;

use clap::ValueEnum;
use rollvm::internal::inline;
use rollvm::{Distribution, Engine, Error, Histogram, Inputs, Odds, Sampler, SamplerOptions};
use rollvm_compiler::Diagnostic;
use serde::Serialize;

use self::progress::Progress;
use self::sweep::SweepTable;
use crate::disk::write_atomically;
use crate::failure::Failure;
use crate::options::{Formula, Seed, positive_count};
use crate::output::Output;
use crate::session::{Job, Session};

/// Each swept value is a whole calculation, and a row to read.
const MOST_SWEPT: u64 = 10_000;
/// A long simulation may spend this much on tables, which is about a fifth of a second.
const TABLE_STEPS: u64 = 300_000_000;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollvm odds 4d6kh3
  rollvm odds '2d6, 1d12' --svg weapons.svg
  rollvm odds 3d6 --exact
  rollvm odds attack -f dnd5e.roll --sweep ac=10..25 --csv > attack.csv")]
pub struct OddsArgs {
    #[command(flatten)]
    pub formula: Formula,
    #[command(flatten)]
    pub options: OddsOptions,
}

#[derive(clap::Args)]
pub struct OddsOptions {
    /// Give each probability as a fraction in lowest terms
    #[arg(long)]
    exact: bool,
    #[command(flatten)]
    pub view: View,
}

#[derive(clap::Args)]
#[command(after_help = "\
Ctrl-C stops a long run and prints the result so far, marked as partial.

Examples:
  rollvm sim '1d1000 * 1d1000 * 1d1000' -n 10M
  rollvm sim fireball -f dnd5e.rbc -n 1e9 --seed 1
  rollvm sim attack -f dnd5e.roll --sweep ac=10..25 --svg attack.svg")]
pub struct SimArgs {
    #[command(flatten)]
    pub formula: Formula,
    #[command(flatten)]
    pub options: SimOptions,
}

#[derive(clap::Args)]
pub struct SimOptions {
    /// How many rolls to make, such as 5000, 10M or 1e9
    #[arg(short = 'n', value_name = "N", default_value = "1M", value_parser = positive_count)]
    samples: u64,
    /// How many threads to use. The result is the same on any number [default: every core]
    #[arg(long, value_name = "T", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// The first engine to try. One that declines falls back to the next
    #[arg(long, value_enum, default_value = "auto")]
    engine: EngineName,
    #[command(flatten)]
    seed: Seed,
    #[command(flatten)]
    pub view: View,
}

#[derive(ValueEnum, Clone, Copy)]
enum EngineName {
    Auto,
    Table,
    Lanes,
    Scalar,
}

#[derive(clap::Args)]
pub struct View {
    /// List every outcome, however many rows that takes
    #[arg(long)]
    all: bool,
    /// Print a table for a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Also draw a chart in this file
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    svg: Option<String>,
    /// Print one JSON object, or one for each swept value
    #[arg(long)]
    pub json: bool,
}

/// The distributions for one set of inputs.
#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Odds(Odds),
    Sim {
        seed: String,
        #[serde(flatten)]
        histogram: Histogram,
    },
}

impl Answer {
    fn results(&self) -> &[Distribution] {
        match self {
            Self::Odds(odds) => odds.results(),
            Self::Sim { histogram, .. } => histogram.results(),
        }
    }

    fn is_partial(&self) -> bool {
        matches!(self, Self::Sim { histogram, .. } if histogram.is_partial())
    }

    /// How it was found, for the foot of a table or chart.
    fn method(&self) -> String {
        let Self::Sim { seed, histogram } = self else {
            let tail = self.results()[0].tail();
            return match tail > 0.0 {
                true => format!(
                    "exact odds; outcomes with probability {tail:.1e} in all are not listed"
                ),
                false => "exact odds".to_owned(),
            };
        };
        let partial = if histogram.is_partial() { "PARTIAL: stopped after " } else { "" };
        let (rolls, engine) = (rows::grouped(histogram.samples()), histogram.engine().name());
        format!("{partial}{rolls} rolls, seed {seed}, {engine} engine; ± is a 95% interval")
    }
}

pub fn odds(
    job: &Job,
    options: &OddsOptions,
    session: &Session,
    out: &mut Output,
) -> Result<(), Failure> {
    present(job, &options.view, session, out, |inputs, _| {
        let odds = match options.exact {
            true => job.program.exact_odds(inputs, &session.limits),
            false => job.program.odds_within(inputs, &session.limits),
        };
        odds.map(Answer::Odds)
    })
}

pub fn sim(
    job: &Job,
    options: &SimOptions,
    session: &Session,
    out: &mut Output,
) -> Result<(), Failure> {
    let mut sampling = SamplerOptions::default();
    (sampling.limits, sampling.table_steps) = (session.limits, TABLE_STEPS);
    sampling.expected_samples = Some(options.samples);
    sampling.engine = match options.engine {
        EngineName::Auto => None,
        EngineName::Table => Some(Engine::Table),
        EngineName::Lanes => Some(Engine::Lanes),
        EngineName::Scalar => Some(Engine::Scalar),
    };
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let (seed, threads) = (options.seed.get()?, options.threads.map_or_else(cores, usize::from));
    let mut progress = Progress::new(options.samples.saturating_mul(swept_values(job)));
    present(job, &options.view, session, out, |inputs, warnings| {
        let sampler = Sampler::with_options(&job.program, inputs, seed, &sampling)?;
        if let Some(wanted) = sampling.engine.filter(|&wanted| wanted != sampler.engine()) {
            let (wanted, used) = (wanted.name(), sampler.engine().name());
            let message =
                format!("the {wanted} engine declined this formula, so the {used} engine ran it");
            warnings.push(Diagnostic::from(Error::new("engine-declined", message)).into_warning());
        }
        let histogram =
            sampler.histogram_with(options.samples, threads, |done| progress.update(done));
        progress.finish_part(options.samples);
        Ok(Answer::Sim { seed: seed.to_string(), histogram: histogram? })
    })
}

fn swept_values(job: &Job) -> u64 {
    job.sweep
        .as_ref()
        .map_or(1, |sweep| sweep.range.end().abs_diff(*sweep.range.start()).saturating_add(1))
}

#[derive(Serialize)]
struct Reply<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    inputs: Option<serde_json::Value>,
    #[serde(flatten)]
    answer: &'a Answer,
    warnings: &'a [Diagnostic],
}

/// Answers a job, or each value of its sweep, and shows the answers.
fn present(
    job: &Job,
    view: &View,
    session: &Session,
    out: &mut Output,
    mut solve: impl FnMut(&Inputs, &mut Vec<Diagnostic>) -> Result<Answer, Error>,
) -> Result<(), Failure> {
    let mut warned = 0;
    let mut answer = |swept: Option<(&str, i64)>, out: &mut Output| {
        let (mut inputs, mut warnings) = (job.inputs.clone(), job.warnings.clone());
        swept.map_or(Ok(()), |(name, value)| inputs.set(name, value as f64))?;
        let answer = solve(&inputs, &mut warnings)
            .map_err(|error| session.explain(error, job).given(swept))?;
        out.show(warnings.get(warned..).unwrap_or_default());
        warned = warned.max(warnings.len());
        out.interrupted |= answer.is_partial();
        if out.json {
            let inputs = swept.map(|(name, value)| serde_json::json!({ name: value }));
            out.json_line(&Reply { inputs, answer: &answer, warnings: &warnings })?;
            out.flush()?;
        }
        Ok::<_, Failure>(answer)
    };
    // The chart is saved first, so that a closed pipe cannot lose it.
    let save = |chart: &dyn Fn() -> svg::Chart| {
        view.svg.iter().try_for_each(|path| write_atomically(path, chart().draw().as_bytes()))
    };
    let Some(sweep) = &job.sweep else {
        let answer = answer(None, out)?;
        save(&|| svg::Chart::of_distributions(answer.results(), answer.method()))?;
        return match view {
            _ if out.json => Ok(()),
            View { csv: true, .. } => csv::distributions(&answer, out),
            _ => terminal::distributions(answer.results(), view.all, &answer.method(), out),
        };
    };
    if swept_values(job) > MOST_SWEPT {
        let message = format!("the sweep is over the limit of {MOST_SWEPT} values");
        return Err(Error::new("sweep-too-long", message).into());
    }
    let mut table = SweepTable::new(inline(&sweep.name, 40));
    for value in sweep.range.clone() {
        let answer = answer(Some((&sweep.name, value)), out)?;
        table.add(value, answer.results(), answer.method());
        if answer.is_partial() {
            break;
        }
    }
    save(&|| svg::Chart::of_sweep(&table))?;
    match view {
        _ if out.json => Ok(()),
        View { csv: true, .. } => csv::sweep(&table, out),
        _ => terminal::sweep(&table, out),
    }
}
