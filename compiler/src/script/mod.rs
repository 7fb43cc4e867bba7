//! The front end for player scripts: clean the lines, parse, follow imports, and generate code.

mod ast;
mod codegen;
mod lex;
mod lines;
mod load;
mod parse;

use std::io;

use rollvm::internal::MAX_BYTES;
use rollvm::script::{Script, internal};

use crate::diagnostic::Report;
use crate::files::Files;
use crate::{CompileError, Compiled, Compiler, Diagnostic, Resolver};

impl Compiler {
    /// Compiles a script that is already in memory. It cannot import. `name` is for messages.
    ///
    /// Its `roll("…")` formulas may use every definition added to this compiler.
    ///
    /// ```
    /// let source = "?hp < 8 & roll(\"1d6\") > 2\n  activate potion";
    /// let compiled = rollvm_compiler::Compiler::new().compile_script("main.txt", source)?;
    /// assert!(compiled.warnings.is_empty());
    /// let runtime = rollvm::script::Runtime::seeded(&compiled.output, 42);
    /// # Ok::<(), rollvm_compiler::CompileError>(())
    /// ```
    pub fn compile_script(&self, name: &str, text: &str) -> Result<Compiled<Script>, CompileError> {
        let mut unread = Some(text);
        self.compile_script_file(name, "", move |_: &str| match unread.take() {
            Some(text) => Ok(text.as_bytes().to_vec()),
            None => Err(io::Error::other("this script may not import others")),
        })
    }

    /// Compiles the script at `path` with all that it imports.
    ///
    /// The resolver is asked for `path` first, and then for `root/Dir/Name.txt` for each
    /// `import Dir/Name`. No import can name a path outside `root`, but a resolver that reads from a
    /// disk must see to links itself.
    ///
    /// ```
    /// let read = |path: &str| match path {
    ///     "mods/main.txt" => Ok(b"import Pets/Frog".to_vec()),
    ///     "mods/Pets/Frog.txt" => Ok(b">Ribbit".to_vec()),
    ///     _ => Err(std::io::ErrorKind::NotFound.into()),
    /// };
    /// let compiler = rollvm_compiler::Compiler::new();
    /// let script = compiler.compile_script_file("mods/main.txt", "mods", read)?.output;
    /// assert_eq!(script.files().collect::<Vec<_>>(), ["main", "Pets/Frog"]);
    /// # Ok::<(), rollvm_compiler::CompileError>(())
    /// ```
    pub fn compile_script_file(
        &self,
        path: &str,
        root: &str,
        mut resolver: impl Resolver,
    ) -> Result<Compiled<Script>, CompileError> {
        let (mut report, limits) = (Report::default(), &self.settings.limits);
        let files = load::load(path, root, Files::new(&mut resolver, limits), limits, &mut report);
        let unit = files.and_then(|files| codegen::generate(&files, self, &mut report));
        let script = unit.map(internal::script).transpose()?;
        // What compiles must be able to load again from its file.
        if script.as_ref().is_some_and(|script| script.to_bytes().len() > MAX_BYTES) {
            report.push(too_large(path));
        }
        report.finish(script)
    }
}

fn too_large(path: &str) -> Diagnostic {
    Diagnostic::error("program-too-large", "the script and its imports are too large to compile")
        .in_file(path)
}
