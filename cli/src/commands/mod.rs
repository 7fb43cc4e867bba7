//! The commands, and the parsing of the command line as a whole.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use rollvm::internal::{is_unprintable, printable};

use crate::output::Output;
use crate::{fire, repl, roll, run, sources, stats};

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
}

/// Hides a formula's leading `-` from the option parser. No real argument can hold a NUL.
pub const SHIELD: char = '\0';

/// The command line, or the status to exit with once its help or fault has been printed.
pub fn parse() -> Result<Cli, ExitCode> {
    let args = shield_formulas(std::env::args_os().collect());
    let json = args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json");
    let is_hostile = args.iter().any(|arg| arg.to_string_lossy().contains(is_unprintable));
    Cli::try_parse_from(args).map_err(|error| {
        if json && error.use_stderr() {
            let said = error.render().to_string();
            let message =
                said.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
            Output::new(true).finish(Err(rollvm::Error::new("usage", message).into()));
        }
        // The message quotes arguments, which may hold anything.
        let said = error.render().to_string();
        match is_hostile && error.use_stderr() {
            true => Output::new(false).note(
                &said.lines().map(|line| format!("{}\n", printable(line))).collect::<String>(),
            ),
            false => _ = error.print(),
        }
        ExitCode::from(if error.use_stderr() { 2 } else { 0 })
    })
}

/// Shields each argument such as `-1d6`, which starts like an option but has no letter to name one.
pub fn shield_formulas(mut args: Vec<OsString>) -> Vec<OsString> {
    let cli = Cli::command();
    let command = args.get(1).and_then(|name| cli.find_subcommand(name));
    let Some(command) =
        command.filter(|c| c.get_positionals().any(|arg| arg.get_id() == "formula"))
    else {
        return args;
    };
    let takes_value = |typed: &str| {
        command.get_opts().any(|option| {
            option.get_long().is_some_and(|long| typed.strip_prefix("--") == Some(long))
                || option.get_short().is_some_and(|short| typed == format!("-{short}"))
        })
    };
    let mut is_value = false;
    for arg in args.iter_mut().skip(2).take_while(|arg| *arg != "--") {
        let typed = arg.to_string_lossy().into_owned();
        let after_dashes = typed.trim_start_matches('-');
        let is_option = after_dashes.starts_with(|c: char| c.is_ascii_alphabetic());
        if typed.starts_with('-') && !is_option && !is_value {
            *arg = format!("{SHIELD}{typed}").into();
        }
        is_value = !is_value && takes_value(&typed);
    }
    args
}
