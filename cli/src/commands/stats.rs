//! `rollvm odds` and `rollvm sim`: two ways to a distribution, and four ways to show it.

use std::fmt::Display;

use clap::ValueEnum;
use rollvm::{Engine, Error};
use rollvm_compiler::host::{Job, Method, Simulation, TextOptions};

use super::stream;
use crate::io::destination::Destination;
use crate::io::interrupt::Listener;
use crate::options::{Formula, Seed, joined, positive_count};
use crate::view::output::{Outcome, Output};
use crate::view::progress::Progress;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollvm odds 4d6kh3
  rollvm odds '2d6, 1d12' --svg weapons.svg
  rollvm odds 3d6 --exact
  rollvm odds 'p = 3d6, nth(p[0], 1), nth(p[0], 3)' --joint
  rollvm odds attack -f dnd5e.roll --sweep ac=10..25 --csv > attack.csv
  bot | rollvm odds - --json          # a formula on each line")]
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
    /// Show the results together: a grid for two, and rows for more
    #[arg(long, conflicts_with = "svg")]
    joint: bool,
    /// Print a table for a spreadsheet
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Also draw a chart in this file
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    pub svg: Option<String>,
    /// Print one JSON object, or one for each swept value
    #[arg(long)]
    pub json: bool,
}

impl OddsOptions {
    pub fn method(&self) -> Method {
        if self.exact { Method::Fractions } else { Method::Odds }
    }
}

impl SimOptions {
    pub fn method(&self) -> Result<Method, Error> {
        let mut simulation = Simulation::new(self.samples, self.seed.get()?);
        simulation.engine = match self.engine {
            EngineName::Auto => None,
            EngineName::Table => Some(Engine::Table),
            EngineName::Lanes => Some(Engine::Lanes),
            EngineName::Scalar => Some(Engine::Scalar),
        };
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        simulation.threads = self.threads.map_or_else(cores, usize::from);
        Ok(Method::Simulation(simulation))
    }
}

pub fn run(formula: &Formula, method: Method, view: &View, out: &mut Output) -> Outcome {
    let Formula { words, sweep, setup } = formula;
    if joined(words) != "-" {
        return present(&setup.job(words, sweep.as_ref())?, method, view, out);
    }
    if view.svg.is_some() {
        let error = Error::new("usage", "each formula's chart would replace the one before");
        return Err(error.with_help("leave out --svg, or give one formula").into());
    }
    let session = setup.session(sweep.as_ref())?;
    stream::each_job(formula, session, out, |job, out| present(job, method, view, out))
}

pub fn present(job: &Job, method: Method, view: &View, out: &mut Output) -> Outcome {
    let chart = view.svg.as_ref().map(|path| Destination::new(path, "svg")).transpose()?;
    let (bar, ctrl_c, mut warned) = (Progress::new(), Listener::new(), 0);
    let progress = |done, total| {
        bar.update(done, total);
        !ctrl_c.has_heard()
    };
    let end = |out: &mut Output| {
        bar.clear();
        out.interrupted |= ctrl_c.has_heard();
    };
    if view.joint {
        let found = job.joint(method, progress);
        end(out);
        let mut reply = found?;
        out.reply(&mut reply, &mut warned)?;
        let joint = &reply.output;
        let stopped = joint.is_partial().then(|| joint.footnote());
        return print_table(|| Ok(joint.csv()), |options| joint.text(options), stopped, view, out);
    }
    let found = job.analyse_with(method, progress, |mut reply| {
        if out.json || reply.warnings.len() > warned {
            bar.clear();
        }
        out.reply(&mut reply, &mut warned).and_then(|()| out.flush())
    });
    end(out);
    let analysis = found?.output;
    // The chart is saved first, so that a closed pipe cannot lose it.
    chart.iter().try_for_each(|chart| chart.write(analysis.svg().as_bytes()))?;
    let stopped = analysis.answer().is_partial().then(|| analysis.answer().footnote());
    print_table(|| analysis.csv(), |options| analysis.text(options), stopped, view, out)
}

/// Prints CSV or text, unless the answer was JSON. CSV has no footnote to say that the work was
/// stopped early, so that goes to standard error.
fn print_table<C: Display>(
    csv: impl FnOnce() -> Result<C, Error>,
    text: impl FnOnce(&TextOptions) -> String,
    stopped: Option<String>,
    view: &View,
    out: &mut Output,
) -> Outcome {
    if view.csv {
        write!(out, "{}", csv()?)?;
        stopped.into_iter().for_each(|footnote| out.note(&(footnote + "\n")));
    } else if !out.json {
        let mut options = TextOptions::default();
        options.width = out.width().unwrap_or(options.width);
        (options.color, options.all, options.json_name) = (out.color, view.all, "--json");
        write!(out, "{}", text(&options))?;
    }
    Ok(())
}
