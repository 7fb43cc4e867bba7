//! A session with its files.

use std::collections::BTreeMap;
use std::io;

use rollvm::Limits;
use rollvm_compiler::host::{File, Session, Sweep, as_typed, functions};
use rollvm_compiler::{Compiler, Diagnostic, Dialect, Message};
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::prelude::wasm_bindgen;

use crate::fault::{Thrown, bad_option, diagnostics, options, thrown, thrown_at, units};
use crate::job::Job;

#[derive(Deserialize)]
struct Settings {
    dialect: Option<String>,
    encoding: Option<String>,
    limits: Limits,
    chat: bool,
}

#[derive(Deserialize)]
struct Shape {
    inputs: Vec<String>,
    sweep: Option<Swept>,
}

#[derive(Deserialize)]
struct Swept {
    name: String,
    from: i64,
    to: i64,
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = ["String", "prototype", "normalize"], js_name = call)]
    fn normalize(text: &str) -> String;
}

#[wasm_bindgen]
pub struct Engine {
    session: Session,
    is_chat: bool,
    /// All that a file may import.
    files: BTreeMap<String, Vec<u8>>,
}

#[wasm_bindgen]
impl Engine {
    #[wasm_bindgen(constructor)]
    pub fn new(settings: &str) -> Result<Self, Thrown> {
        rollvm::internal::COMPOSER.get_or_init(|| normalize);
        let Settings { dialect, encoding, limits, chat } = options(settings)?;
        let dialect = dialect.map_or(Ok(Dialect::default()), |it| it.parse()).map_err(thrown)?;
        let encoding = encoding.map(|it| it.parse()).transpose().map_err(thrown)?;
        let compiler = Compiler::new().with_dialect(dialect).with_limits(limits);
        let session = Session::new(encoding.into_iter().fold(compiler, Compiler::with_encoding))
            .without_cache();
        let session = if chat { session.with_chat() } else { session };
        Ok(Self { session, is_chat: chat, files: BTreeMap::new() })
    }

    /// Makes a file known, to be loaded or imported.
    pub fn offer(&mut self, path: String, bytes: Vec<u8>) {
        self.files.insert(path, bytes);
    }

    /// Loads a file that has been offered, and returns its warnings.
    pub fn load(&mut self, path: &str, collection: Option<String>) -> Result<String, Thrown> {
        let read = |path: &str| {
            self.files
                .get(path)
                .cloned()
                .ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, "it is not among the files"))
        };
        let file = File::new(path, read(path).unwrap_or_default());
        self.session.load(&file, collection.as_deref(), read).map_err(thrown)?;
        Ok(listed(&self.session.take_warnings()))
    }

    /// Puts a number in place of a macro.
    pub fn replace(&mut self, name: &str, value: f64) {
        self.session.replace(name, value);
    }

    /// Compiles a formula for callers who will set these inputs.
    pub fn prepare(&mut self, formula: &str, shape: Option<String>) -> Result<Job, Thrown> {
        let start = if self.is_chat { units(formula, Message::new(formula).start()) } else { 0 };
        let (job, names) = match shape {
            None => (self.session.prepare(formula, None), Vec::new()),
            Some(shape) => {
                let Shape { inputs, sweep } = options(&shape)?;
                let empty = || bad_option("a sweep's `from` is above its `to`");
                let sweep = sweep
                    .map(|it| Sweep::new(&it.name, it.from..=it.to).ok_or_else(empty))
                    .transpose()?;
                // Setting `d` changes how formulas are read, and that must not outlast this one.
                let mut session = self.session.clone();
                let swept = sweep.as_ref().map(Sweep::name);
                inputs
                    .iter()
                    .map(String::as_str)
                    .chain(swept)
                    .for_each(|name| session.set(name, 0.0));
                (session.prepare(formula, sweep.as_ref()), inputs)
            }
        };
        job.map(|job| Job::new(job, &names, start)).map_err(|failure| thrown_at(&failure, start))
    }

    /// Roughly how many bytes it holds.
    pub fn weight(&self) -> usize {
        self.files
            .values()
            .fold(64 << 10, |sum, bytes| bytes.len().saturating_mul(8).saturating_add(sum))
    }

    pub fn names(&self) -> Vec<String> {
        self.session.names().map(str::to_owned).collect()
    }

    /// The warnings of every definition.
    pub fn check(&self) -> Result<String, Thrown> {
        Ok(listed(&self.session.library().map_err(thrown)?.warnings))
    }

    pub fn bytecode(&self) -> Result<Vec<u8>, Thrown> {
        Ok(self.session.library().map_err(thrown)?.output.to_bytes())
    }

    pub fn highlight(&self, text: &str, is_file: bool) -> String {
        let (mut byte, mut unit) = (0, 0);
        let mut advance = |to: usize| {
            (unit, byte) = (unit + units(&text[byte..], to - byte), to);
            unit
        };
        let runs = self.session.highlight(text, is_file).into_iter();
        let runs = runs.map(|(run, syntax)| json!({ "span": [advance(run.start), advance(run.end)], "syntax": syntax }));
        Value::from_iter(runs).to_string()
    }

    pub fn completions(&self) -> String {
        let own = self.session.names().map(|name| json!({ "name": name, "text": as_typed(name) }));
        let built_in = functions()
            .map(|(name, params)| json!({ "name": name, "text": name, "params": params }));
        Value::from_iter(own.chain(built_in)).to_string()
    }
}

fn listed(warnings: &[Diagnostic]) -> String {
    diagnostics(warnings, 0).to_string()
}

#[wasm_bindgen(js_name = limitsForStrangers)]
pub fn limits_for_strangers() -> String {
    json!(Limits::for_strangers()).to_string()
}
