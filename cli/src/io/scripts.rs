//! Opening a script for any command, with its imports kept inside their root folder.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use rollvm::Error;
use rollvm::internal::{counted, inline, quoted};
use rollvm::script::Script;
use rollvm_compiler::{Diagnostic, Resolver};

use crate::disk::Opened;
use crate::failure::Failure;
use crate::options::Language;
use crate::output::Output;
use crate::sources::{Built, Loaded};

/// What `compile`, `check` and `disasm` need to know about a script.
#[derive(clap::Args, Default)]
#[group(id = "run")]
pub struct Options {
    /// The folder that a script's imports start from and stay inside [default: the script's own]
    #[arg(long, value_name = "FOLDER", value_hint = clap::ValueHint::DirPath)]
    root: Option<String>,
}

/// Compiles or loads a script.
pub fn open(file: &Opened, language: &Language, options: &Options) -> Result<Loaded, Failure> {
    let (script, warnings) = script(file, language, options)?;
    Ok((Box::new(script), warnings))
}

pub fn script(
    file: &Opened,
    language: &Language,
    options: &Options,
) -> Result<(Script, Vec<Diagnostic>), Failure> {
    if file.is_bytecode() {
        let script = Script::from_bytes(&file.bytes).map_err(|error| file.blame(&error))?;
        return Ok((script, Vec::new()));
    }
    let folder = Path::new(&file.path).parent().and_then(Path::to_str).unwrap_or_default();
    let root = match options.root.as_deref() {
        // Spelt as the script's path is, so that an import of the script is known for what it is.
        Some(root) => spelt_like(root, &file.path)?,
        None => folder,
    };
    let (mut disk, mut is_first) = (file.resolver(), true);
    let resolver = |path: &str| match std::mem::take(&mut is_first) {
        true => disk.read(path),
        false => disk.read(&find(root, path)?.to_string_lossy()),
    };
    let compiled = language.compiler().compile_script_file(&file.path, root, resolver)?;
    Ok((compiled.output, compiled.warnings))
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

impl Built for Script {
    fn to_bytes(&self, strip: bool) -> Vec<u8> {
        if strip { self.to_stripped_bytes() } else { self.to_bytes() }
    }

    fn summary(&self) -> String {
        format!("a script of {}", counted(self.files().len(), "file", "files"))
    }

    fn disassemble(&self, out: &mut Output) -> Result<(), Failure> {
        write!(out, "{}", self.disassemble())
    }

    fn facts(&self) -> Result<serde_json::Map<String, serde_json::Value>, Error> {
        Ok([("imports".to_owned(), self.files().skip(1).collect())].into_iter().collect())
    }

    fn describe(&self, out: &mut Output) -> Result<(), Failure> {
        self.files().skip(1).try_for_each(|path| writeln!(out, "  {}", inline(path, 200)))
    }
}
