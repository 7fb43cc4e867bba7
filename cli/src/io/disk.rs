//! Reading files and streams within a limit, and writing files so that a failure leaves the old one whole.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use rollvm::{Error, Limits};
use rollvm_compiler::host::{self, Line, LineReader, quoted};
use rollvm_compiler::{Encoding, Resolver};

/// A file's bytes. One past the limit is read, so that whoever enforces it can tell.
pub fn read_at_most(path: &str, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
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
    let bytes = read_at_most(path, host::File::most_bytes(limits));
    Ok(host::File::new(path, bytes.map_err(|cause| unreadable(path, &cause))?))
}

/// Reads the files that another refers to.
pub fn resolver(limits: Limits) -> impl Resolver {
    move |path: &str| match fs::metadata(path)?.is_file() {
        true => read_at_most(path, limits.file_bytes),
        // Opening a pipe or a device could wait for ever.
        false => Err(io::Error::other("it is not a file")),
    }
}

/// Opens a file, or standard input for `-`. A line of more than `limit` bytes has no text.
pub fn lines(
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

/// Replaces a file in one step, once all of the new bytes are safely on the disk.
pub fn write_atomically(path: &str, bytes: &[u8]) -> Result<(), Error> {
    replace(Path::new(path), bytes).map_err(|cause| {
        // The cause names the temporary file, which the user never asked for.
        let cause = cause.to_string();
        let cause = cause.split(" at path ").next().unwrap_or_default();
        Error::new("unwritable-file", format!("cannot write {}: {cause}", quoted(path)))
    })
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // Renaming over a device or a pipe would destroy it.
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        return File::options().write(true).open(path)?.write_all(bytes);
    }
    // A link stays a link, to the new contents.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let mut builder = tempfile::Builder::new();
    builder.prefix(".rollvm-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(folder)?;
    if let Some(existing) = existing {
        if existing.permissions().readonly() {
            return Err(io::Error::other("it is read-only"));
        }
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path).map(drop).map_err(|failed| failed.error)
}

/// Whether writing here would replace one of the inputs, or any file with one of these extensions.
pub fn would_destroy(path: &str, inputs: &[&str], extensions: &[&str]) -> bool {
    let Ok(real) = fs::canonicalize(path) else { return false };
    has_extension(path, extensions)
        || inputs.iter().any(|input| fs::canonicalize(input).is_ok_and(|input| input == real))
}
