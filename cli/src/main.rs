//! The `rollvm` command: arguments, files and the terminal. No rule of any language lives here.

mod commands;
mod help;
mod io;
mod options;
mod view;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::Parser;
use rollvm_compiler::host::printable;

use self::commands::Cli;
use self::view::output::Output;

fn main() -> ExitCode {
    let args: Vec<_> = std::env::args_os().collect();
    match Cli::try_parse_from(options::shield_formulas::<Cli>(args.clone())) {
        Ok(cli) => {
            let mut out = Output::new(cli.command.wants_json());
            let outcome = cli.command.run(&mut out).and_then(|()| out.flush());
            out.finish(outcome)
        }
        Err(error) => usage(&error, &args),
    }
}

/// Prints the help that was asked for, or what is wrong with the command line.
fn usage(error: &clap::Error, args: &[OsString]) -> ExitCode {
    if !error.use_stderr() {
        _ = error.print();
        return ExitCode::SUCCESS;
    }
    let said = error.render().to_string();
    if args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json") {
        let message = said.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        Output::new(true).finish(Err(rollvm::Error::new("usage", message).into()));
    }
    // The message quotes arguments, which may hold anything.
    if args.iter().map(|arg| arg.to_string_lossy()).all(|arg| printable(&arg) == arg) {
        _ = error.print();
    } else {
        said.lines().for_each(|line| Output::new(false).note(&format!("{}\n", printable(line))));
    }
    ExitCode::from(2)
}
