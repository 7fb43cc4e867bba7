//! The lines of a file or of standard input.

use std::fs::File;
use std::io::{self, BufRead, BufReader};

use rollvm::Error;
use rollvm_compiler::Encoding;
use rollvm_compiler::host::{Line, LineReader};

use super::disk::unreadable;

/// Opens a file, or standard input for `-`. A line of more than `limit` bytes has no text.
pub fn open(
    path: &str,
    limit: usize,
    encoding: Option<Encoding>,
) -> Result<impl Iterator<Item = Result<Line, Error>>, Error> {
    let blame = move |cause| unreadable(path, &cause);
    let reader: Box<dyn BufRead> = match path {
        "-" => Box::new(io::stdin().lock()),
        _ => Box::new(BufReader::new(File::open(path).map_err(blame)?)),
    };
    let mut lines = LineReader::new(reader, limit, encoding);
    Ok(std::iter::from_fn(move || lines.next_line().map_err(blame).transpose()))
}
