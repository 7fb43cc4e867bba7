//! Player scripts, from source to what a host is told. Every script also runs from its `.rbc`, and is
//! saved and loaded between its frames.
#![cfg(feature = "scripts")]

mod built_ins;
mod diagnostics;
mod format;
mod language;
mod limits;
mod objects;
mod players;
mod saves;

use std::io;

use rollvm::script::internal::has_fallback;
use rollvm::script::{Call, Host, Print, Runtime, Script, Value};
use rollvm::{Error, Limits};
use rollvm_compiler::{CompileError, Compiled, Compiler};
use serde_json::{Map, Value as Json};

/// A host that answers from JSON and writes down what it is told, a line for each thing.
#[derive(Default)]
struct Recorder {
    state: Map<String, Json>,
    told: Vec<String>,
}

impl Host for Recorder {
    fn state(&mut self, name: &str) -> Option<Value<'_>> {
        Some(match self.state.get(name)? {
            Json::Bool(holds) => (*holds).into(),
            Json::String(text) => text.as_str().into(),
            number => (number.as_i64()? as i32).into(),
        })
    }

    /// Any dotted function that the language lacks exists, and gives back its first argument.
    fn call(&mut self, call: &Call<'_>) -> Result<Option<Value<'_>>, Error> {
        if !call.name.contains('.') || has_fallback(call.name) {
            return Ok(None);
        }
        self.told.push(format!("{}{}", call.spelling, Value::Array(call.args.to_vec())));
        Ok(Some(call.args.first().cloned().unwrap_or_default()))
    }

    fn command(&mut self, name: &str, args: &str) {
        self.told.push(format!("{name} {args}"));
    }

    fn print(&mut self, print: &Print<'_>) {
        let place = print.place.map(|at| format!("({} {},{} {})", at.origin, at.x, at.y, at.color));
        self.told.push(format!(">{}{}", place.unwrap_or_default(), print.text));
    }

    fn error(&mut self, error: Error) {
        self.told.push(format!("{}@{}", error.code(), error.line().unwrap_or(0)));
    }
}

impl Recorder {
    fn frame(&mut self, runtime: &mut Runtime) -> Vec<String> {
        if let Err(error) = runtime.frame(self) {
            self.error(error);
        }
        std::mem::take(&mut self.told)
    }
}

/// Compiles a main file. A line `=== Name` ends it and starts `Name.txt`.
fn compile(source: &str) -> Result<Compiled<Script>, CompileError> {
    let source = format!("main\n{source}");
    let read = |path: &str| {
        let mut files = source.split("\n=== ").filter_map(|file| file.split_once('\n'));
        let file = files.find(|(name, _)| path.strip_suffix(".txt") == Some(name));
        file.map(|(_, text)| text.as_bytes().to_vec()).ok_or(io::ErrorKind::NotFound.into())
    };
    Compiler::new().compile_script_file("main.txt", "", read)
}

/// What each frame does, with `; ` between things and ` | ` between frames.
fn play(script: &Script, limits: Limits, frames: usize) -> String {
    play_saving(script, limits, frames, false)
}

/// The same, perhaps saving and loading between the frames.
fn play_saving(script: &Script, limits: Limits, frames: usize, saves: bool) -> String {
    let state = serde_json::json!({ "hp": 7, "foe": "Big Ant boss", "item.left": "wand" });
    let mut host = Recorder { state: state.as_object().unwrap().clone(), told: Vec::new() };
    let mut runtime = Runtime::seeded(script, 42).with_limits(limits);
    let frame = |index| {
        // What is freed when depends on the garbage, which a save leaves out.
        if saves && index > 0 && limits == Limits::default() {
            runtime = Runtime::load(script, &runtime.save()).unwrap();
        }
        host.frame(&mut runtime).join("; ")
    };
    (0..frames).map(frame).collect::<Vec<_>>().join(" | ")
}

/// Runs each script for as many frames as its expectation has. An error reads `code@line`.
#[track_caller]
fn check_within(limits: Limits, cases: &[(&str, &str)]) {
    let mut wrong = Vec::new();
    for &(source, expected) in cases {
        let frames = expected.split(" | ").count();
        let got = match compile(source) {
            Ok(Compiled { output, .. }) => {
                let played = play(&output, limits, frames);
                let stored = Script::from_bytes(&output.to_bytes()).unwrap();
                assert_eq!(play_saving(&stored, limits, frames, true), played);
                played
            }
            Err(error) => {
                format!("refused {}@{}", error.code(), error.errors()[0].line().unwrap_or(0))
            }
        };
        if got != expected {
            wrong.push(format!("{source:.300}\n    got {got:.300}\n   want {expected}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n\n"));
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    check_within(Limits::default(), cases);
}

/// Checks how each right-hand side prints, or the code of its error.
#[track_caller]
fn check_values(cases: &[(&str, &str)]) {
    let expand = |&(value, expected): &(&str, &str)| match expected.strip_prefix('!') {
        Some(code) => (format!("var v = {value}"), format!("{code}@1")),
        None => (format!("var v = {value}\n>@v@"), format!(">{expected}")),
    };
    let cases: Vec<_> = cases.iter().map(expand).collect();
    check(&cases.iter().map(|case| (&*case.0, &*case.1)).collect::<Vec<_>>());
}

#[test]
fn acceptance_cases_pass() {
    for line in include_str!("data/cases.jsonl").lines() {
        let case: Json = serde_json::from_str(line).unwrap();
        let read = |path: &str| Ok(case["files"][path].as_str().unwrap().as_bytes().to_vec());
        let script = Compiler::new().compile_script_file("main.txt", "", read).unwrap().output;
        let (mut runtime, mut host) = (Runtime::seeded(&script, 1), Recorder::default());
        for (index, frame) in case["frames"].as_array().unwrap().iter().enumerate() {
            host.state.extend(frame.as_object().unwrap().clone());
            let told = host.frame(&mut runtime).into_iter().map(|line| line.replacen('>', "> ", 1));
            assert_eq!(told.collect::<Json>(), case["expect"][index], "{}", case["id"]);
        }
    }
}

#[test]
fn scripts_and_runs_cross_threads() {
    let script = compile("var n = 0\nn++\n>@n@").unwrap().output;
    let mut runtime = Runtime::seeded(&script, 1);
    Recorder::default().frame(&mut runtime);
    let (carried_on, fresh) = std::thread::scope(|scope| {
        let carried_on = scope.spawn(move || Recorder::default().frame(&mut runtime));
        let fresh = scope.spawn(|| play(&script, Limits::default(), 1));
        (carried_on.join().unwrap(), fresh.join().unwrap())
    });
    assert_eq!((&*carried_on[0], &*fresh), (">2", ">1"));
}
