//! The `rollvm` command: arguments, files and rendering. No rule of any language lives here.

#[path = "commands/mod.rs"]
mod args;
#[path = "io/disk.rs"]
mod disk;
#[path = "../../compiler/src/host/reply.rs"]
mod failure;
#[path = "commands/fire.rs"]
mod fire;
#[path = "../../compiler/src/files/lines.rs"]
mod lines;
mod options;
#[path = "view/output.rs"]
mod output;
#[path = "commands/repl.rs"]
mod repl;
#[path = "commands/roll.rs"]
mod roll;
#[path = "commands/run.rs"]
mod run;
#[path = "../../compiler/src/host/session.rs"]
mod session;
#[path = "commands/sources.rs"]
mod sources;
#[path = "commands/stats.rs"]
mod stats;

use std::process::ExitCode;

use clap::CommandFactory;

use self::args::{Cli, Command};
use self::failure::Failure;
use self::output::Output;
use self::session::Session;

fn main() -> ExitCode {
    let cli = match args::parse() {
        Ok(cli) => cli,
        Err(status) => return status,
    };
    let mut out = Output::new(cli.command.wants_json());
    let outcome = run(cli.command, &mut out).and_then(|()| out.flush());
    out.finish(outcome)
}

fn run(command: Command, out: &mut Output) -> Result<(), Failure> {
    match command {
        Command::Roll(args) => roll::run(&args, out),
        Command::Sim(args) => {
            let (session, job) = Session::with_job(&args.formula)?;
            stats::sim(&job, &args.options, &session, out)
        }
        Command::Odds(args) => {
            let (session, job) = Session::with_job(&args.formula)?;
            stats::odds(&job, &args.options, &session, out)
        }
        Command::Repl(args) => repl::run(&args, out),
        Command::Compile(args) => sources::compile(&args, out),
        Command::Check(args) => sources::check(&args, out),
        Command::Disasm(args) => sources::disasm(&args, out),
        Command::Run(args) => run::run(&args, out),
        Command::Fire(args) => fire::run(&args, out),
        Command::Completions { shell } => {
            // The generator panics if a write fails, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "rollvm", &mut script);
            write!(out, "{}", String::from_utf8_lossy(&script))
        }
    }
}
