//! Reading files and streams within a limit.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rollvm::{Error, Limits};
use rollvm_compiler::host::{self, JsonReader, Line, LineReader, quoted};
use rollvm_compiler::{Diagnostic, Encoding, Resolver};

pub const SOURCE_EXTENSIONS: [&str; 9] =
    ["roll", "json", "txt", "stone", "toml", "csv", "tsv", "md", "markdown"];

/// Every source that has been opened, so that no output replaces one.
static SOURCES: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

pub(super) fn is_source(real: &Path) -> bool {
    SOURCES.lock().is_ok_and(|sources| sources.contains(real))
}

fn open_source(path: &str) -> io::Result<File> {
    if let (Ok(mut sources), Ok(real)) = (SOURCES.lock(), fs::canonicalize(path)) {
        sources.insert(real);
    }
    File::open(path).map_err(|cause| not_found(path, cause))
}

/// An editor may have added `.txt` to a name, where a file manager hides it.
fn not_found(path: &str, cause: io::Error) -> io::Error {
    let renamed = format!("{path}.txt");
    if cause.kind() != io::ErrorKind::NotFound || !Path::new(&renamed).exists() {
        return cause;
    }
    io::Error::new(cause.kind(), format!("it was saved as {}, so rename that", quoted(&renamed)))
}

/// A file's bytes. One past the limit is read, so that whoever enforces it can tell.
pub fn read_at_most(file: File, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn unreadable(path: &str, cause: &io::Error) -> Error {
    Error::new("unreadable-file", format!("cannot read {}: {cause}", quoted(path)))
}

/// Says which file or line an error is about.
pub fn blame(place: &str, error: &Error) -> Error {
    let named = Error::new(error.code(), format!("{place}: {}", error.message()));
    error.help().into_iter().fold(named, Error::with_help)
}

/// Whether a path ends in one of these extensions, in any case.
pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    let found = Path::new(path).extension().unwrap_or_default();
    extensions.iter().any(|extension| found.eq_ignore_ascii_case(extension))
}

/// A file named on the command line. It is read once, so it may be a pipe.
pub fn open(path: &str, limits: &Limits) -> Result<host::File, Error> {
    let bytes =
        open_source(path).and_then(|file| read_at_most(file, host::File::most_bytes(limits)));
    Ok(host::File::new(path, bytes.map_err(|cause| unreadable(path, &cause))?))
}

/// Reads the files that another refers to.
pub fn resolver(limits: Limits) -> impl Resolver {
    move |path: &str| match fs::metadata(path).map_err(|cause| not_found(path, cause))?.is_file() {
        true => read_at_most(open_source(path)?, limits.file_bytes),
        // Opening a pipe or a device could wait for ever.
        false => Err(io::Error::other("it is not a file")),
    }
}

/// Opens a file, or standard input for `-`. A line of more than `limit` bytes has no text.
fn reader(
    path: &str,
    limit: usize,
    encoding: Option<Encoding>,
) -> Result<LineReader<Box<dyn BufRead>>, Error> {
    let reader: Box<dyn BufRead> = match path {
        "-" => Box::new(io::stdin().lock()),
        _ => Box::new(BufReader::new(open_source(path).map_err(|cause| unreadable(path, &cause))?)),
    };
    Ok(LineReader::new(reader, limit, encoding))
}

/// The lines of standard input.
pub fn typed_lines(
    limit: usize,
    encoding: Option<Encoding>,
) -> Result<impl Iterator<Item = Result<Line, Error>>, Error> {
    let mut lines = reader("-", limit, encoding)?;
    Ok(std::iter::from_fn(move || {
        lines.next_line().map_err(|cause| unreadable("-", &cause)).transpose()
    }))
}

/// The JSON objects of a file or of standard input: one on each line, or all in one array.
pub fn objects(
    path: &str,
    limit: usize,
    encoding: Option<Encoding>,
) -> Result<impl Iterator<Item = Result<Line, Error>>, Error> {
    let mut objects = JsonReader::new(reader(path, limit, encoding)?);
    Ok(std::iter::from_fn(move || {
        objects.next_object().map_err(|cause| unreadable(path, &cause)).transpose()
    }))
}

/// The warning for a file of events or frames that holds none.
pub fn empty(path: &str) -> Option<Diagnostic> {
    let error = Error::new("empty-file", format!("{} is empty", quoted(path)));
    (path != "-").then(|| Diagnostic::from(error).into_warning())
}

/// Reads a save with `load`.
pub fn load_save<T>(
    path: &str,
    limits: &Limits,
    load: impl FnOnce(&[u8]) -> Result<T, Error>,
) -> Result<T, Error> {
    // JSON spells a control character in six bytes.
    let most = limits.memory_bytes.saturating_mul(6).saturating_add(limits.file_bytes);
    // A save is no source: the next one may replace it.
    let bytes = std::fs::File::open(path).and_then(|file| read_at_most(file, most));
    let bytes = bytes.map_err(|cause| unreadable(path, &cause))?;
    let loaded = match bytes.len() > most {
        true => Err(Error::new("file-too-large", "it holds more than the memory limit allows")),
        false => load(&bytes),
    };
    loaded.map_err(|error| blame(&quoted(path), &error))
}
