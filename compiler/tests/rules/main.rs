//! World rules and effect sheets, from source to log.
#![cfg(feature = "rules")]

mod cards;
mod cases;
mod checks;
mod language;
mod limits;
mod sheets;
mod stored;

use rollvm::rules::{Data, Event, Output, RuleSet, World};
use rollvm_compiler::{CompileError, Compiled, Compiler};

/// What most tests declare. It comes first, so they may add keys or tables of their own.
const PRELUDE: &str = "triggers.Go = {}\ncommands.say = {text='string'}\n";

fn compile(rules: &str, sheet: impl AsRef<[u8]>) -> Result<Compiled<RuleSet>, CompileError> {
    Compiler::new().compile_rules("rules.toml", |path: &str| match path {
        "rules.toml" => Ok(rules.into()),
        "items.csv" => Ok(sheet.as_ref().to_vec()),
        _ => Err(std::io::ErrorKind::NotFound.into()),
    })
}

fn rules(rules: &str, sheet: &str) -> RuleSet {
    compile(&format!("{PRELUDE}{rules}"), sheet).unwrap().output
}

/// The log of one event, with ` | ` between lines. `say` is its text, and a fault is its code.
fn fire(world: &mut World, event: &str) -> String {
    let log = Event::from_json(event).and_then(|event| world.fire(&event));
    let line = |output: &Output| match output {
        Output::Command { name, args, .. } if name == "say" => match &args[0].1 {
            Data::Text(text) => text.clone(),
            other => panic!("{other:?} is not text"),
        },
        Output::Error { error, .. } => format!("error {}", error.code()),
        Output::Warning { warning, .. } => format!("warning {}", warning.code()),
        _ => output.to_string(),
    };
    match log {
        Ok(log) => log.iter().map(line).collect::<Vec<_>>().join(" | "),
        Err(error) => format!("refused {}", error.code()),
    }
}

/// Checks each event's log in a world that never stops, and in one that runs from stripped bytecode
/// and is saved and loaded after every event. A refused event must change nothing.
#[track_caller]
fn play(rules: &RuleSet, steps: &[(&str, &str)]) {
    let stored = RuleSet::from_bytes(&rules.to_stripped_bytes()).unwrap();
    let mut steady = World::new(rules, 1);
    for (event, expected) in steps {
        let before = steady.save();
        assert_eq!(fire(&mut steady, event), *expected, "for {event}");
        let mut restarted = World::load(&stored, &before).unwrap();
        assert_eq!(fire(&mut restarted, event), *expected, "for {event}, once loaded");
        assert_eq!(
            steady.save(),
            if expected.starts_with("refused") { before } else { restarted.save() }
        );
    }
}
