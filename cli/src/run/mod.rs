//! `rollvm run`.

use crate::disk::Opened;
use crate::failure::Failure;
use crate::options::Language;
use crate::output::Output;
use crate::sources::Loaded;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

pub fn run(_: &Args, _: &mut Output) -> Result<(), Failure> {
    Err(rollvm::Error::new("unsupported", "this build cannot run a script").into())
}

/// Compiles or loads a script.
pub fn open(_: &Opened, _: &Language, _: &Options) -> Result<Loaded, Failure> {
    Err(rollvm::Error::new("unsupported", "this build cannot read a script").into())
}

/// What `compile`, `check` and `disasm` need to know about a script.
#[derive(clap::Args, Default)]
#[group(id = "run")]
pub struct Options {}
