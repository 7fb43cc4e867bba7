//! `rollvm roll`: one formula, or a stream of them.

use rollvm_compiler::host::{Job, Reply, Rolled, Roller};

use super::stream;
use crate::options::{Formula, Seed, joined, positive_count};
use crate::view::output::{Outcome, Output};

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
  rollvm roll --chat '/r 2d20kh1+5 stealth check'
  bot | rollvm roll - --json          # a formula on each line")]
pub struct Args {
    #[command(flatten)]
    formula: Formula,
    /// Roll this many times
    #[arg(short = 'n', value_name = "N", default_value = "1", value_parser = positive_count)]
    times: u64,
    /// Use these faces, in the order drawn, instead of random ones. Quote one that is blank or has a comma
    #[arg(long, value_name = "FACE,…", allow_hyphen_values = true, conflicts_with = "seed")]
    dice: Option<Vec<String>>,
    #[command(flatten)]
    seed: Seed,
    /// Read a chat message, such as "/r 1d20+5 stealth", and print the reply as Markdown
    #[arg(long)]
    chat: bool,
    /// Print one JSON object for each roll
    #[arg(long)]
    pub json: bool,
}

/// Splits at the commas that are not in quotes.
fn split_faces(list: &str) -> Vec<&str> {
    let mut is_quoted = false;
    let divides = |c| {
        is_quoted ^= c == '"';
        c == ',' && !is_quoted
    };
    list.split(divides).collect()
}

pub fn run(args: &Args, out: &mut Output) -> Outcome {
    let Formula { words, sweep, setup } = &args.formula;
    let (session, formula) = (setup.session(sweep.as_ref())?, joined(words));
    let session = if args.chat { session.with_chat() } else { session };
    let mut roller = match &args.dice {
        Some(faces) => Roller::with_faces(faces.iter().flat_map(|list| split_faces(list))),
        None => Roller::seeded(args.seed.get()?),
    };
    if formula != "-" {
        let job = session.with_unused_warnings().prepare(&formula, sweep.as_ref())?;
        if args.dice.is_some() {
            job.rehearse(roller.clone(), args.times)?;
        }
        return repeat(&job, &mut roller, args.times, out);
    }
    stream::each_job(&args.formula, session, out, |job, out| {
        repeat(job, &mut roller, args.times, out)
    })?;
    Ok(roller.finish()?)
}

fn repeat(job: &Job, roller: &mut Roller, times: u64, out: &mut Output) -> Outcome {
    let mut warned = 0;
    (0..times).try_for_each(|_| show(&mut job.roll(roller)?, &mut warned, out))
}

pub fn show(reply: &mut Reply<Rolled<'_>>, warned: &mut usize, out: &mut Output) -> Outcome {
    out.reply(reply, warned)?;
    if out.json { Ok(()) } else { write!(out, "{}", reply.output.text(out.color)) }
}
