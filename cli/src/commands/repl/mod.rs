//! `rollvm repl`: formulas one after another, with definitions and effects that last.

mod typing;

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Parser;
use rollvm::Error;
use rollvm_compiler::host::{Job, Roller, Session, Sweep, inline, quoted};
use rustyline::error::ReadlineError;
use rustyline::history::FileHistory;
use rustyline::{CompletionType, Config, Editor};

use self::typing::Names;
use super::roll;
use super::stats::{self, OddsOptions, SimOptions};
use crate::io::interrupt::Listener;
use crate::options::{self, Seed, Setup, joined, positive_count, shield_formulas};
use crate::view::output::{DIM, Outcome, Output};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  rollvm repl
  rollvm repl -f dnd5e.roll --set ac=15")]
pub struct Args {
    #[command(flatten)]
    setup: Setup,
    #[command(flatten)]
    seed: Seed,
}

const HELP: &str = "\
  4d6kh3 + 2           roll a formula
  hit = 1d20 + 5       define a name, or redefine it
  $hp -= 1d6           a side effect, which lasts
  odds [FORMULA]       exact odds, of the last formula if none is given
  sim [FORMULA] -n 1M  simulate. Both take --sweep ac=10..20, --svg FILE and more
  roll [FORMULA] -n 3  roll again
  set ac=15, unset ac  give an input a value, or take it away
  load FILE            add a file's definitions, or read it again
  list                 show the names and values so far
  quit                 or Ctrl-D
Tab completes names. If a name hides a command, start the command with a colon.";

/// A command that takes a formula, split into words.
#[derive(Parser)]
#[command(multicall = true)]
enum Question {
    Roll {
        #[command(flatten)]
        about: About,
        /// Roll this many times
        #[arg(short = 'n', value_name = "N", default_value = "1", value_parser = positive_count)]
        times: u64,
    },
    Odds {
        #[command(flatten)]
        about: About,
        #[command(flatten)]
        options: OddsOptions,
    },
    Sim {
        #[command(flatten)]
        about: About,
        #[command(flatten)]
        options: SimOptions,
    },
}

#[derive(clap::Args, Default)]
struct About {
    /// [default: the last one]
    formula: Vec<String>,
    /// Go through each whole value of an input
    #[arg(long, value_name = "NAME=LO..HI", value_parser = options::sweep)]
    sweep: Option<Sweep>,
}

struct Repl {
    session: Session,
    /// The files that make up the session, so that they can be read again.
    setup: Setup,
    roller: Roller,
    last: String,
    has_quit: bool,
}

pub fn run(Args { setup, seed }: &Args, out: &mut Output) -> Outcome {
    let session = setup.session(None)?;
    let roller = Roller::seeded(seed.get()?);
    let mut repl = Repl { session, setup: setup.clone(), roller, last: "".into(), has_quit: false };
    if std::io::stdin().is_terminal() {
        return repl.converse(out);
    }
    for line in setup.language.typed_lines()? {
        match line?.text {
            Ok(line) => repl.reply(&line, out)?,
            Err(error) => out.carry_on(Err(error.into()))?,
        }
        if repl.has_quit || out.interrupted {
            break;
        }
    }
    Ok(())
}

impl Repl {
    fn converse(&mut self, out: &mut Output) -> Outcome {
        let broken = |cause: ReadlineError| {
            Error::new("unreadable-file", format!("cannot read the terminal: {cause}"))
        };
        let config =
            Config::builder().completion_type(CompletionType::List).auto_add_history(true).build();
        let mut editor = Editor::<Names, FileHistory>::with_config(config).map_err(broken)?;
        // History is a convenience, so a home that cannot be written to is no fault.
        let history = history_file();
        history.iter().for_each(|path| _ = editor.load_history(path));
        writeln!(out, "{}", out.paint(DIM, "Type a formula, or `help`."))?;
        while !self.has_quit {
            out.flush()?;
            let names = self.session.names().chain(self.session.values().map(|(name, _)| name));
            editor.set_helper(Some(Names(names.map(str::to_owned).collect())));
            let typed = match editor.readline("roll> ") {
                Ok(typed) => typed,
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => break,
                Err(cause) => return Err(broken(cause).into()),
            };
            history.iter().for_each(|path| _ = editor.append_history(path));
            // A paste can hold several lines.
            for line in typed.lines().filter(|line| !line.trim().is_empty()) {
                self.reply(line, out)?;
                if std::mem::take(&mut out.interrupted) {
                    break;
                }
            }
        }
        // A slip at the prompt has been seen and dealt with.
        out.failed = false;
        Ok(())
    }

    /// Answers a line, or reports its fault in the form that it asked for.
    fn reply(&mut self, line: &str, out: &mut Output) -> Outcome {
        let outcome = self.answer(line, out);
        let outcome = out.carry_on(outcome);
        out.json = false;
        outcome
    }

    fn answer(&mut self, line: &str, out: &mut Output) -> Outcome {
        let line = line.trim();
        let bare = line.trim_start_matches(':');
        let (word, rest) =
            bare.split_once(' ').map_or((bare, ""), |(word, rest)| (word, rest.trim()));
        let is_name = rest.starts_with('=') || self.session.defines(word);
        match word {
            _ if bare == line && is_name => self.formula(line, out),
            "odds" | "sim" | "roll" => self.question(bare, out),
            "set" => options::setting(rest)
                .map(|(name, value)| self.session.set(&name, value))
                .map_err(|problem| Error::new("usage", problem).into()),
            "unset" => {
                self.session.unset(&rollvm_compiler::plain(rest));
                Ok(())
            }
            "load" => self.load(&typing::path(rest), out),
            "list" => self.list(out),
            "help" | "?" => writeln!(out, "{HELP}"),
            "quit" | "exit" => {
                self.has_quit = true;
                Ok(())
            }
            _ if bare == line => self.formula(line, out),
            _ => Err(Error::new("usage", format!("there is no command {}", quoted(word)))
                .with_help("try `help`")
                .into()),
        }
    }

    /// Starts again from the files as they now are, so that loading an edited one replaces it.
    fn load(&mut self, file: &str, out: &mut Output) -> Outcome {
        let sets = self.session.values().map(|(name, value)| (name.to_owned(), value)).collect();
        let mut setup = Setup { sets, ..self.setup.clone() };
        setup.files.retain(|loaded| loaded != file);
        setup.files.push(file.to_owned());
        let mut session = setup.session(None)?;
        session.inherit(&self.session)?;
        (self.session, self.setup) = (session, setup);
        self.list(out)
    }

    fn formula(&mut self, typed: &str, out: &mut Output) -> Outcome {
        if let Some(name) = self.session.define(typed)? {
            return writeln!(out, "{}", out.paint(DIM, format!("defined {}", inline(&name, 80))));
        }
        let job = self.session.prepare(typed, None)?;
        typed.clone_into(&mut self.last);
        self.roll(job, 1, out)
    }

    fn roll(&mut self, mut job: Job, times: u64, out: &mut Output) -> Outcome {
        let (ctrl_c, mut warned) = (Listener::new(), 0);
        for _ in (0..times).take_while(|_| !ctrl_c.has_heard()) {
            let mut reply = job.roll(&mut self.roller)?;
            roll::show(&mut reply, &mut warned, out)?;
            let effects = reply.output.effects();
            job = self.session.apply(&effects, job)?;
        }
        out.interrupted |= ctrl_c.has_heard();
        Ok(())
    }

    fn question(&mut self, line: &str, out: &mut Output) -> Outcome {
        let words = ["rollvm"].into_iter().chain(typing::words(line));
        let words = shield_formulas::<Question>(words.map(Into::into).collect());
        let mut question = match Question::try_parse_from(&words[1..]) {
            Ok(question) => question,
            Err(usage) => {
                out.failed |= usage.use_stderr();
                return write!(out, "{}", usage.render());
            }
        };
        let (about, view) = match &mut question {
            Question::Roll { about, .. } => (about, None),
            Question::Odds { about, options } => (about, Some(&mut options.view)),
            Question::Sim { about, options } => (about, Some(&mut options.view)),
        };
        if let Some(view) = view {
            (out.json, view.svg) = (view.json, view.svg.as_deref().map(typing::path));
        }
        if !about.formula.is_empty() {
            self.last = joined(&about.formula);
        }
        let job = self.session.prepare(&self.last, about.sweep.as_ref())?;
        match &question {
            Question::Roll { times, .. } => self.roll(job, *times, out),
            Question::Odds { options, .. } => {
                stats::present(&job, options.method(), &options.view, out)
            }
            Question::Sim { options, .. } => {
                stats::present(&job, options.method()?, &options.view, out)
            }
        }
    }

    fn list(&self, out: &mut Output) -> Outcome {
        let values = self.session.values().map(|(name, value)| format!("{name} is {value}"));
        let (names, values) = (Vec::from_iter(self.session.names()), Vec::from_iter(values));
        let mut lines =
            [names.join(", "), values.join(", ")].into_iter().filter(|it| !it.is_empty());
        lines.try_for_each(|line| writeln!(out, "{}", inline(&line, 4000)))
    }
}

fn history_file() -> Option<PathBuf> {
    let state =
        std::env::var_os("XDG_STATE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let folder = state.or_else(|| Some(std::env::home_dir()?.join(".local/state")))?.join("rollvm");
    std::fs::create_dir_all(&folder).ok().map(|()| folder.join("history"))
}
