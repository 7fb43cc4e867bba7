//! Opening a script for any command, with its imports kept inside their root folder.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rollvm::script::Script;
use rollvm::{Error, Limits};
use rollvm_compiler::host::{Failure, File, Reply, quoted};
use rollvm_compiler::{Compiler, Resolver};

use super::disk;

/// Compiles or loads a script. Its root is its own folder, unless another is given.
pub fn open(
    file: &File,
    root: Option<&str>,
    compiler: &Compiler,
    limits: Limits,
) -> Result<Reply<Script>, Failure> {
    let root = match root.filter(|_| !file.is_bytecode()) {
        // Spelt as the script's path is, so that an import of the script is known for what it is.
        Some(root) => spelt_like(root, file.path())?,
        None => Path::new(file.path()).parent().and_then(Path::to_str).unwrap_or_default(),
    };
    let mut disk = disk::resolver(limits);
    file.script(compiler, root, |path: &str| disk.read(&find(root, path)?.to_string_lossy()))
}

fn real(folder: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(Path::new(".").join(folder))
}

/// The start of `path` that leads to the folder `root`, or else `root` itself.
fn spelt_like<'a>(root: &'a str, path: &'a str) -> Result<&'a str, Error> {
    let wanted = real(Path::new(root)).ok().filter(|found| found.is_dir()).ok_or_else(|| {
        Error::new("unreadable-file", format!("the root {} is not a folder", quoted(root)))
    })?;
    let mut folders = Path::new(path).ancestors().skip(1);
    let same = folders.find(|folder| real(folder).is_ok_and(|found| found == wanted));
    Ok(same.and_then(Path::to_str).unwrap_or(root))
}

/// Where an import really is. Players' file systems ignore case, so this does too if it must.
fn find(root: &str, path: &str) -> io::Result<PathBuf> {
    let inside = Path::new(path).strip_prefix(root).map_err(io::Error::other)?;
    let root = real(Path::new(root))?;
    let mut found = root.clone();
    for part in inside {
        let mut next = found.join(part);
        if !next.exists() {
            let wanted = part.to_string_lossy().to_lowercase();
            let names = fs::read_dir(&found)?.filter_map(|entry| Some(entry.ok()?.file_name()));
            let alike = names.filter(|name| name.to_string_lossy().to_lowercase() == wanted).min();
            next = alike.map_or(next, |name| found.join(name));
        }
        found = fs::canonicalize(next)?;
        if !found.starts_with(&root) {
            return Err(io::Error::other("it is a link to somewhere outside the root folder"));
        }
    }
    Ok(found)
}
