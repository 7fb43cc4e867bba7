//! `rollvm run`: a stand-in for the game, fed one frame's state at a time.

#[path = "../../../compiler/src/host/game/stage.rs"]
mod game;
#[path = "../io/scripts.rs"]
mod open;
#[path = "../../../compiler/src/host/game/screen.rs"]
mod screen;
#[path = "../../../compiler/src/host/game/state.rs"]
mod state;

use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use rollvm::Error;
use rollvm::internal::{printable, quoted};
use rollvm::script::Runtime;
use rollvm_compiler::Diagnostic;
use serde::Serialize;

use self::game::{Event, Game};
pub use self::open::{Options, open};
use self::screen::Screen;
use crate::disk::Opened;
use crate::failure::Failure;
use crate::lines::Lines;
use crate::options::{Language, Seed, count};
use crate::output::{DIM, Output};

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
    /// Run a frame for each line of this JSON Lines file, or of standard input for -
    #[arg(long, value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    frames: Option<String>,
    /// Run this many frames, with no state
    #[arg(short = 'n', value_name = "N", default_value = "1", value_parser = count, conflicts_with = "frames")]
    times: u64,
    /// Draw prints and draw.* calls on a character grid
    #[arg(long, conflicts_with = "json")]
    screen: bool,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    seed: Seed,
    #[command(flatten)]
    language: Language,
    /// Print one JSON object for each frame
    #[arg(long)]
    pub json: bool,
}

pub fn run(args: &Args, out: &mut Output) -> Result<(), Failure> {
    let limits = args.language.limits.get();
    let file = Opened::new(&args.script, &limits)?;
    let (script, warnings) = open::script(&file, &args.language, &args.options)?;
    out.show(&warnings);
    let seed = args.seed.get()?;
    let mut player = Player {
        runtime: Runtime::seeded(&script, seed).with_limits(limits),
        game: Game::new(args.screen.then(Screen::default), limits.memory_bytes),
        frame: 0,
        warnings,
        due: (args.screen && out.color && io::stdout().is_terminal()).then(Instant::now),
        rows_drawn: 0,
    };
    let Some(path) = &args.frames else {
        return (0..args.times).try_for_each(|_| player.play(out));
    };
    let mut lines = Lines::open(path, limits.file_bytes)?;
    while let Some(line) = lines.next()? {
        match line.text.and_then(|text| player.game.update(&text)) {
            Ok(()) => player.play(out)?,
            Err(error) => out.report(bad_line(&error, path, line.number).into())?,
        }
        // Whoever feeds a pipe may be waiting for the answer.
        out.flush()?;
    }
    Ok(())
}

fn bad_line(error: &Error, path: &str, number: u64) -> Error {
    let file = if path == "-" { "the frames".to_owned() } else { quoted(path) };
    let named = Error::new(error.code(), format!("line {number} of {file}: {}", error.message()));
    error.help().into_iter().fold(named, Error::with_help)
}

/// A run in progress.
struct Player {
    runtime: Runtime,
    game: Game,
    frame: u64,
    /// The compiler's warnings, until the first frame has carried them.
    warnings: Vec<Diagnostic>,
    /// When the next frame is to be shown, if frames are animated on a terminal.
    due: Option<Instant>,
    /// How many rows the next picture is to replace.
    rows_drawn: usize,
}

#[derive(Serialize)]
struct Reply<'a> {
    frame: u64,
    out: &'a [Event],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    warnings: &'a [Diagnostic],
}

impl Player {
    fn play(&mut self, out: &mut Output) -> Result<(), Failure> {
        self.game.begin_frame();
        if let Err(error) = self.runtime.frame(&mut self.game) {
            self.game.events.push(Event::Error(error.into()));
        }
        out.failed |= self.game.events.iter().any(|event| matches!(event, Event::Error(_)));
        if out.json {
            let warnings = &std::mem::take(&mut self.warnings);
            out.json_line(&Reply { frame: self.frame, out: &self.game.events, warnings })?;
        } else {
            self.show(out)?;
        }
        self.frame += 1;
        Ok(())
    }

    fn show(&mut self, out: &mut Output) -> Result<(), Failure> {
        let Game { screen, events, .. } = &self.game;
        if let Some(screen) = screen {
            let rows = screen.rows(out.color);
            if let Some(due) = &mut self.due {
                std::thread::sleep(due.saturating_duration_since(Instant::now()));
                *due = Instant::now() + FRAME;
                if self.rows_drawn > 0 {
                    // Back to the top of the last picture, and erase from there down.
                    write!(out, "\x1b[{}F\x1b[J", self.rows_drawn)?;
                }
            }
            writeln!(out, "{}", out.paint(DIM, format_args!("frame {}", self.frame)))?;
            rows.iter().try_for_each(|row| writeln!(out, "{row}"))?;
            // A picture with commands or errors under it is left for them to be read.
            self.rows_drawn = if events.is_empty() { rows.len() + 1 } else { 0 };
        }
        let frame = out.paint(DIM, format_args!("{:>4}", self.frame));
        for event in events {
            match event {
                Event::Print { text, place } => {
                    let place =
                        place.as_ref().map(|place| out.paint(DIM, format_args!("[{place}] ")));
                    for row in text.split('\n') {
                        writeln!(
                            out,
                            "{frame}  > {}{}",
                            place.as_deref().unwrap_or(""),
                            printable(row)
                        )?;
                    }
                }
                Event::Command { name, args } => {
                    writeln!(out, "{frame}  {}", printable(format!("{name} {args}").trim_end()))?;
                }
                Event::Error(error) => {
                    out.note(&format!("frame {}: ", self.frame));
                    out.show(std::slice::from_ref(error));
                }
            }
        }
        if self.due.is_some() { out.flush() } else { Ok(()) }
    }
}
