//! Reading files within a limit, and writing them so that a failure leaves the old one whole.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use rollvm::internal::{MAX_BYTES, is_bytecode, quoted};
use rollvm::{Error, Limits};
use rollvm_compiler::Resolver;

/// A file's bytes. One past the limit is read, so that whoever enforces it can tell.
pub fn read_at_most(path: impl AsRef<Path>, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take((limit as u64).saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn unreadable(path: &str, cause: &io::Error) -> Error {
    Error::new("unreadable-file", format!("cannot read {}: {cause}", quoted(path)))
}

/// Puts a file's name in an error about its contents.
pub fn blame(path: &str, error: &Error) -> Error {
    let named = Error::new(error.code(), format!("{}: {}", quoted(path), error.message()));
    error.help().into_iter().fold(named, Error::with_help)
}

/// Whether a path ends in this lower-case extension, in any case.
pub fn has_extension(path: &str, extension: &str) -> bool {
    Path::new(path).extension().is_some_and(|found| found.eq_ignore_ascii_case(extension))
}

/// A file named on the command line. It is read once, so it may be a pipe.
pub struct Opened {
    pub path: String,
    pub bytes: Vec<u8>,
    limit: usize,
}

impl Opened {
    pub fn new(path: &str, limits: &Limits) -> Result<Self, Error> {
        let limit = limits.file_bytes;
        let bytes =
            read_at_most(path, limit.max(MAX_BYTES)).map_err(|cause| unreadable(path, &cause))?;
        Ok(Self { path: path.to_owned(), bytes, limit })
    }

    pub fn is_bytecode(&self) -> bool {
        is_bytecode(&self.bytes) || has_extension(&self.path, "rbc")
    }

    /// Puts the file's name in an error about its bytecode.
    pub fn blame(&self, error: &Error) -> Error {
        blame(&self.path, error)
    }

    /// A resolver that gives this file first, and then any that it refers to.
    pub fn resolver(&self) -> impl Resolver + '_ {
        let mut first = Some(&self.bytes);
        move |path: &str| match first.take() {
            Some(bytes) => Ok(bytes.clone()),
            // Opening a pipe or a device could wait for ever.
            None if !fs::metadata(path)?.is_file() => Err(io::Error::other("it is not a file")),
            None => read_at_most(path, self.limit),
        }
    }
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

/// Whether two paths lead to one file.
pub fn same_file(a: &str, b: &str) -> bool {
    fs::canonicalize(a).is_ok_and(|a| fs::canonicalize(b).is_ok_and(|b| a == b))
}
