//! The one way to write a file: never over a source, and so that a failure leaves the old one whole.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rollvm::Error;
use rollvm_compiler::host::quoted;

use super::disk::{SOURCE_EXTENSIONS, has_extension, is_source};
use super::interrupt;

/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;

/// A path that may be written.
pub struct Destination<'a>(&'a str);

impl<'a> Destination<'a> {
    /// Refuses a file that this run has read as a source, and one whose extension says that it is of
    /// another kind than `extension`. So this comes after all the sources have been opened.
    pub fn new(path: &'a str, extension: &str) -> Result<Self, Error> {
        let Ok(real) = fs::canonicalize(path) else { return Ok(Self(path)) };
        let kinds = SOURCE_EXTENSIONS.into_iter().chain(["jsonl", "rbc"]);
        let others: Vec<&str> = kinds.filter(|kind| *kind != extension).collect();
        let is_other = |path: &str| has_extension(path, &others);
        if real.is_file()
            && (is_source(&real) || is_other(path) || is_other(&real.to_string_lossy()))
        {
            let message = format!("writing {} would destroy a source file", quoted(path));
            let help = format!("name a new .{extension} file");
            return Err(Error::new("unwritable-file", message).with_help(help));
        }
        Ok(Self(path))
    }

    /// Replaces the file in one step, once all of the new bytes are safely on the disk.
    pub fn write(&self, bytes: &[u8]) -> Result<(), Error> {
        replace(Path::new(self.0), bytes).map_err(|cause| {
            // The cause names the temporary file, which the user never asked for.
            let cause = cause.to_string();
            let cause = cause.split(" at path ").next().unwrap_or_default();
            Error::new("unwritable-file", format!("cannot write {}: {cause}", quoted(self.0)))
        })
    }
}

fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    // Renaming over a device or a pipe would destroy it.
    if existing.as_ref().is_some_and(|found| !found.is_file()) {
        return File::options().write(true).open(path)?.write_all(bytes);
    }
    let path = behind_links(path)?;
    let mut builder = tempfile::Builder::new();
    builder.prefix(".rollvm-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    // Or else the temporary file would be left behind.
    let _delay = interrupt::delay();
    let mut file = builder.tempfile_in(folder_of(&path))?;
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

/// The file that a link leads to, which need not exist yet.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let Ok(target) = fs::read_link(&path) else { return Ok(path) };
        path = folder_of(&path).join(target);
    }
    Err(io::Error::other("its links go round in a circle"))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}
