//! The host layer through its public API, with no file or terminal behind it.

mod analysis;
mod files;
mod lines;
mod session;

use std::io;

use rollvm_compiler::Compiler;
use rollvm_compiler::host::{Failure, Job, Session, write_json};
use serde_json::Value;

fn no_imports(_: &str) -> io::Result<Vec<u8>> {
    Err(io::ErrorKind::NotFound.into())
}

fn job(formula: &str) -> Job {
    Session::new(Compiler::new()).prepare(formula, None).unwrap()
}

fn json(value: &impl serde::Serialize) -> Value {
    let mut written = Vec::new();
    write_json(&mut written, value).unwrap();
    serde_json::from_slice(&written).unwrap()
}

fn code<T: std::fmt::Debug>(outcome: Result<T, Failure>) -> &'static str {
    outcome.unwrap_err().errors()[0].code()
}
