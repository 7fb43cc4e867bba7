//! `rollvm run`: a stand-in for the game, fed one frame's state at a time.

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use rollvm::script::Runtime;
use rollvm_compiler::Diagnostic;
use rollvm_compiler::host::{Game, Reply, quoted};

use crate::io::destination::Destination;
use crate::io::{disk, scripts};
use crate::options::{Language, Root, Seed, count};
use crate::view::output::{DIM, Outcome, Output, outlast_reader};

/// The game runs thirty frames a second.
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 30);

#[derive(clap::Args)]
#[command(after_help = "\
Each line of --frames is one frame's state, such as {\"hp\":7,\"foe.distance\":12}.
A value lasts until a later line changes it.

Examples:
  rollvm run combat.txt --frames fight.jsonl
  rollvm run campfire.txt -n 300 --screen
  game | rollvm run combat.rbc --frames - --json")]
pub struct Args {
    /// A script (.txt, .stone) or its bytecode (.rbc)
    #[arg(value_hint = clap::ValueHint::FilePath)]
    script: String,
    /// Run a frame for each line of this file or item of its array, or of standard input for -
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    frames: Option<String>,
    /// Run this many frames, with no state
    #[arg(short = 'n', value_name = "N", default_value = "1", value_parser = count, conflicts_with = "frames")]
    times: u64,
    /// Draw prints and draw.* calls on a character grid
    #[arg(long, conflicts_with = "json")]
    screen: bool,
    /// Carry on from a save of the script's variables, whose dice replace any seed
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    load: Option<String>,
    /// Save its variables after the last frame. The file is replaced in one step, or not at all
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    save: Option<String>,
    #[command(flatten)]
    root: Root,
    #[command(flatten)]
    seed: Seed,
    #[command(flatten)]
    language: Language,
    /// Print one JSON object for each frame
    #[arg(long)]
    pub json: bool,
}

pub fn run(args: &Args, out: &mut Output) -> Outcome {
    let (compiler, limits) = (args.language.compiler(), args.language.limits.get());
    let file = disk::open(&args.script, &limits)?;
    let mut script = scripts::open(&file, args.root.root.as_deref(), &compiler, limits)?;
    if !out.json {
        out.show(&std::mem::take(&mut script.warnings));
    }
    let game = match &args.load {
        Some(path) => Game::resume(
            disk::load_save(path, &limits, |save| Runtime::load(&script.output, save))?,
            limits,
        ),
        None => Game::new(&script.output, args.seed.get()?, limits),
    };
    let save = args.save.as_ref().map(|path| Destination::new(path, "json")).transpose()?;
    let mut player = Player {
        game: if args.screen { game.with_screen() } else { game },
        warnings: script.warnings,
        due: (args.screen && out.color && io::stdout().is_terminal()).then(Instant::now),
        rows_drawn: 0,
    };
    let played = play_all(args, &mut player, out);
    // The frames that were played have happened, even if the stream then failed.
    let has_begun = played.is_ok() || player.game.frames_played() > 0;
    save.iter()
        .filter(|_| has_begun)
        .try_for_each(|save| save.write(&player.game.runtime().save()))?;
    played
}

fn play_all(args: &Args, player: &mut Player, out: &mut Output) -> Outcome {
    let is_saving = args.save.is_some();
    let Some(path) = &args.frames else {
        return (0..args.times).try_for_each(|_| outlast_reader(player.play(out), is_saving));
    };
    let name = if path == "-" { "the frames".to_owned() } else { quoted(path) };
    let mut lines =
        disk::objects(path, args.language.limits.get().file_bytes, args.language.encoding)?
            .peekable();
    if lines.peek().is_none() {
        out.show(disk::empty(path).as_slice());
    }
    for line in lines {
        let line = line?;
        let updated = line.text.and_then(|text| player.game.update(&text));
        let blame = |error| disk::blame(&format!("line {} of {name}", line.number), &error);
        let outcome = updated.map_err(|error| blame(error).into()).and_then(|doubts| {
            let warnings = doubts.into_iter().map(|it| Diagnostic::from(blame(it)).into_warning());
            player.warnings.extend(warnings);
            player.play(out)
        });
        outlast_reader(out.carry_on(outcome), is_saving)?;
    }
    Ok(())
}

/// A run in progress.
struct Player {
    game: Game,
    /// Warnings that the next frame is to carry.
    warnings: Vec<Diagnostic>,
    /// When the next frame is to be shown, if frames are animated on a terminal.
    due: Option<Instant>,
    /// How many rows the next picture is to replace.
    rows_drawn: usize,
}

impl Player {
    fn play(&mut self, out: &mut Output) -> Outcome {
        let frame = self.game.play();
        out.failed |= frame.has_failed();
        if out.json {
            return match std::mem::take(&mut self.warnings) {
                none if none.is_empty() => out.json_line(&frame),
                warnings => out.reply(&mut Reply::new(frame, warnings), &mut 0),
            };
        }
        out.show(&std::mem::take(&mut self.warnings));
        let log = frame.log(out.color);
        if let Some(rows) = frame.picture(out.color) {
            if let Some(due) = &mut self.due {
                std::thread::sleep(due.saturating_duration_since(Instant::now()));
                *due = Instant::now() + FRAME;
                if self.rows_drawn > 0 {
                    // Back to the top of the last picture, and erase from there down.
                    write!(out, "\x1b[{}F\x1b[J", self.rows_drawn)?;
                }
            }
            writeln!(out, "{}", out.paint(DIM, format_args!("frame {}", frame.number())))?;
            rows.iter().try_for_each(|row| writeln!(out, "{row}"))?;
            // A picture with commands or errors under it is left for them to be read.
            self.rows_drawn = if log.len() == 0 { rows.len() + 1 } else { 0 };
        }
        for entry in log {
            match entry {
                Ok(lines) => write!(out, "{lines}")?,
                Err(error) => {
                    out.note(&format!("frame {}: ", frame.number()));
                    out.show(std::slice::from_ref(error));
                }
            }
        }
        if self.due.is_some() { out.flush() } else { Ok(()) }
    }
}
