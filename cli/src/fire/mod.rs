//! `rollvm fire`.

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
    Err(rollvm::Error::new("unsupported", "this build cannot run a rule set").into())
}

/// Compiles or loads a rule set.
pub fn open(_: &Opened, _: &Language, _: &Options) -> Result<Loaded, Failure> {
    Err(rollvm::Error::new("unsupported", "this build cannot read a rule set").into())
}

/// What `compile`, `check` and `disasm` need to know about a rule set.
#[derive(clap::Args, Default)]
#[group(id = "fire")]
pub struct Options {}
