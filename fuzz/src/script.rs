//! Fuzzing the script front end and its runtime.

use std::fmt::Write;

use rollvm::script::internal::{has_fallback, reseal};
use rollvm::script::{Call, Callback, Host, Object, Print, Runtime, Script, Value};
use rollvm::{Error, Limits};
use rollvm_compiler::Compiler;

/// In the fuzzer's bytes, this ends the main file and starts one that any import finds.
const NEXT_FILE: u8 = 0x0c;

/// Small enough to be reached, and for the heap to be collected often.
fn limits() -> Limits {
    let mut limits = Limits::default();
    (limits.steps, limits.dice, limits.memory_bytes) = (20_000, 1_000, 32 << 10);
    (limits.call_depth, limits.file_bytes) = (64, 8 << 10);
    limits
}

/// A host that has a value of every type, and writes down all that it is told.
#[derive(Default)]
struct Recorder(String, Option<Callback>);

impl Host for Recorder {
    fn state(&mut self, name: &str) -> Option<Value<'_>> {
        match name {
            "hp" => Some(7.into()),
            "foe" => Some("Big Ant boss".into()),
            "armor" => Some(f32::NAN.into()),
            "item.left" => Some(Value::Array(vec!["é".into(), Value::Null, true.into()])),
            "ui.root" => Some(Object(1).into()),
            _ => None,
        }
    }

    fn has_objects(&self) -> bool {
        true
    }

    fn member(&mut self, object: Object, name: &str) -> Option<Value<'_>> {
        if name == "parent" { Some(object.into()) } else { self.state(name) }
    }

    fn set_member(&mut self, _: Object, name: &str, value: Value<'static>) -> Result<bool, Error> {
        Ok(writeln!(self.0, "{name} = {value}").is_ok())
    }

    fn call_method(&mut self, _: Object, call: &Call<'_>) -> Result<Option<Value<'_>>, Error> {
        if let [Value::Function(callback, _)] = call.args {
            self.1 = Some(*callback);
        }
        Ok(call.args.first().cloned())
    }

    fn call(&mut self, call: &Call<'_>) -> Result<Option<Value<'_>>, Error> {
        _ = writeln!(self.0, "{call:?}");
        let is_known = call.name.matches('.').count() == 1 && !has_fallback(call.name);
        Ok(is_known.then(|| call.args.first().cloned().unwrap_or_default()))
    }

    fn command(&mut self, name: &str, args: &str) {
        _ = writeln!(self.0, "{name} {args}");
    }

    fn print(&mut self, print: &Print<'_>) {
        _ = writeln!(self.0, "{print:?}");
    }

    fn error(&mut self, error: Error) {
        _ = writeln!(self.0, "[{}] {}", error.code(), error.message());
    }
}

/// All that three frames do, with a callback and a save after each.
fn play(script: &Script) -> String {
    let mut runtime = Runtime::seeded(script, 1).with_limits(limits());
    let mut host = Recorder::default();
    for _ in 0..3 {
        if let Err(error) = runtime.frame(&mut host) {
            host.error(error);
        }
        if let Some(callback) = host.1 {
            let result = runtime.call_back(callback, &["text".into()], &mut host);
            _ = writeln!(host.0, "{:?}", result.map_err(|error| error.code()));
        }
        match Runtime::load(script, &runtime.save()) {
            Ok(loaded) => runtime = loaded.with_limits(limits()),
            Err(error) => _ = writeln!(host.0, "[not loaded] {}", error.code()),
        }
    }
    host.0
}

/// Compiles any bytes as source, and runs what compiles.
pub fn source(data: &[u8]) {
    if let Some(save) = reseal(data) {
        return altered_save(&save);
    }
    let mut files = data.splitn(2, |&byte| byte == NEXT_FILE);
    let (mut main, other) = (files.next(), files.next().unwrap_or_default());
    let read = |path: &str| {
        assert!(path.starts_with("root/") && !path.split('/').any(|part| part == ".."), "{path}");
        Ok(main.take().unwrap_or(other).to_vec())
    };
    match Compiler::new().with_limits(limits()).compile_script_file("root/main.txt", "root", read) {
        Ok(compiled) => {
            compiled.warnings.iter().for_each(|warning| drop(warning.render(false)));
            let played = play(&compiled.output);
            assert!(!played.contains("[bad-bytecode] invalid"), "{played}");
            assert!(
                !played.contains("\n[not loaded] d") && !played.contains("\n[not loaded] s"),
                "{played}"
            );
            let stored = Script::from_bytes(&compiled.output.to_stripped_bytes());
            assert_eq!(play(&stored.expect("what compiles must load")), played);
        }
        Err(error) => {
            assert!(error.errors().iter().all(|error| error.code() != "bad-bytecode"), "{error}");
            error.render(false);
        }
    }
}

/// Loads a save of the tests' script, and carries on from it.
fn altered_save(save: &[u8]) {
    static SCRIPT: std::sync::LazyLock<Script> = std::sync::LazyLock::new(|| {
        let (main, part) = include_str!("../../compiler/tests/scripts/data/saved.txt")
            .split_once("=== Part")
            .unwrap();
        let read = |path: &str| Ok(if path == "main.txt" { main } else { part }.into());
        Compiler::new().compile_script_file("main.txt", "", read).unwrap().output
    });
    if let Ok(runtime) = Runtime::load(&SCRIPT, save) {
        let mut runtime = runtime.with_limits(limits());
        _ = runtime.frame(&mut Recorder::default());
        Runtime::load(&SCRIPT, &runtime.save()).expect("a run's own save loads");
    }
}

/// Loads any `.rbc` file, and runs what loads.
pub fn bytecode(bytes: &[u8]) {
    if let Ok(script) = Script::from_bytes(bytes) {
        script.disassemble();
        play(&script);
    }
}
