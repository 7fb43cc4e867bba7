//! The commands. Each turns its arguments into calls of the library, and prints what comes back.

mod fire;
mod repl;
mod roll;
mod run;
mod sources;
mod stats;
mod stream;

use clap::{CommandFactory, Parser, Subcommand};

use crate::view::output::{Outcome, Output};

/// Rolls dice formulas, simulates them, and works out their exact odds.
#[derive(Parser)]
#[command(
    name = "rollvm",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  rollvm roll '4d6kh3 + 2'
  rollvm odds '2d6, 1d12'
  rollvm compile dnd5e.roll -o dnd5e.rbc
  rollvm sim fireball -f dnd5e.rbc -n 100M

Exit status: 0 for success, 1 for a fault in the input, 2 for wrong usage."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Roll a formula and show every die
    Roll(roll::Args),
    /// Work out the exact chance of each outcome
    Odds(stats::OddsArgs),
    /// Roll a formula very many times and count the outcomes
    Sim(stats::SimArgs),
    /// Roll, define and ask for odds at a prompt
    Repl(repl::Args),
    /// Precompile a file to bytecode
    Compile(sources::CompileArgs),
    /// Check files, and list their entries and inputs
    Check(sources::CheckArgs),
    /// Show bytecode and register code side by side
    Disasm(sources::DisasmArgs),
    /// Run a player script, frame by frame
    Run(run::Args),
    /// Fire events at a rule set
    Fire(fire::Args),
    /// Print a completion script for a shell
    #[command(after_help = "\
Examples:
  source <(rollvm completions bash)
  rollvm completions fish > ~/.config/fish/completions/rollvm.fish")]
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
}

impl Command {
    pub fn wants_json(&self) -> bool {
        match self {
            Self::Roll(args) => args.json,
            Self::Odds(args) => args.options.view.json,
            Self::Sim(args) => args.options.view.json,
            Self::Compile(args) => args.json,
            Self::Check(args) => args.json,
            Self::Run(args) => args.json,
            Self::Fire(args) => args.json,
            Self::Repl(_) | Self::Disasm(_) | Self::Completions { .. } => false,
        }
    }

    pub fn run(self, out: &mut Output) -> Outcome {
        match self {
            Self::Roll(args) => roll::run(&args, out),
            Self::Odds(args) => {
                stats::run(&args.formula, args.options.method(), &args.options.view, out)
            }
            Self::Sim(args) => {
                stats::run(&args.formula, args.options.method()?, &args.options.view, out)
            }
            Self::Repl(args) => repl::run(&args, out),
            Self::Compile(args) => sources::compile(&args, out),
            Self::Check(args) => sources::check(&args, out),
            Self::Disasm(args) => sources::disasm(&args, out),
            Self::Run(args) => run::run(&args, out),
            Self::Fire(args) => fire::run(&args, out),
            Self::Completions { shell } => {
                // The generator panics if a write fails, so it writes to memory.
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "rollvm", &mut script);
                write!(out, "{}", String::from_utf8_lossy(&script))
            }
        }
    }
}
