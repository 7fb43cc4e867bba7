//! `rollvm odds` and `rollvm sim`: two ways to a distribution, and four ways to show it.

use clap::ValueEnum;
use rollvm::Engine;
use rollvm_compiler::host::{Job, Method, Simulation, TextOptions};

use crate::io::disk::write_atomically;
use crate::options::{Formula, Seed, positive_count};
use crate::view::output::{Outcome, Output};
use crate::view::progress::Progress;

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

pub fn odds(job: &Job, options: &OddsOptions, out: &mut Output) -> Outcome {
    let method = if options.exact { Method::Fractions } else { Method::Odds };
    present(job, method, None, &options.view, out)
}

pub fn sim(job: &Job, options: &SimOptions, out: &mut Output) -> Outcome {
    let mut simulation = Simulation::new(options.samples, options.seed.get()?);
    simulation.engine = match options.engine {
        EngineName::Auto => None,
        EngineName::Table => Some(Engine::Table),
        EngineName::Lanes => Some(Engine::Lanes),
        EngineName::Scalar => Some(Engine::Scalar),
    };
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    simulation.threads = options.threads.map_or_else(cores, usize::from);
    present(job, Method::Simulation(simulation), Some(&Progress::new()), &options.view, out)
}

fn present(
    job: &Job,
    how: Method,
    bar: Option<&Progress>,
    view: &View,
    out: &mut Output,
) -> Outcome {
    let mut warned = 0;
    let progress = |done, total| bar.is_none_or(|bar| bar.update(done, total));
    let found = job.analyse_with(how, progress, |mut reply| {
        bar.inspect(|bar| bar.clear());
        out.interrupted |= reply.output.is_partial();
        out.reply(&mut reply, &mut warned).and_then(|()| out.flush())
    });
    bar.inspect(|bar| bar.clear());
    let analysis = found?.output;
    // The chart is saved first, so that a closed pipe cannot lose it.
    view.svg.iter().try_for_each(|path| write_atomically(path, analysis.svg().as_bytes()))?;
    if view.csv {
        write!(out, "{}", analysis.csv()?)?;
        if analysis.answer().is_partial() {
            out.note(&(analysis.answer().footnote() + "\n"));
        }
    } else if !out.json {
        let mut options = TextOptions::default();
        options.width = out.width().unwrap_or(options.width);
        (options.color, options.all, options.json_name) = (out.color, view.all, "--json");
        write!(out, "{}", analysis.text(&options))?;
    }
    Ok(())
}
