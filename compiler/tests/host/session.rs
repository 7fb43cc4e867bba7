//! Sessions, rolls and failures.

use rollvm::{Limits, Vm};
use rollvm_compiler::host::{File, Method, Roller, Session, Sweep, write_json};
use rollvm_compiler::{Compiler, compile};
use serde_json::{Value, json};

use crate::{code, job, json, no_imports};

fn session_with(text: &str) -> Session {
    let mut session = Session::new(Compiler::new());
    session.load(&File::new("a.roll", text.into()), None, no_imports).unwrap();
    session
}

/// Rolls with these faces, keeps the effects, and gives the first result.
fn play(session: &mut Session, formula: &str, faces: &[&str]) -> Value {
    let job = session.prepare(formula, None).unwrap();
    let mut roller = Roller::with_faces(faces);
    let reply = job.roll(&mut roller).unwrap();
    let (value, effects) = (json(&reply)["results"][0]["value"].clone(), reply.output.effects());
    session.apply(&effects, job).unwrap();
    value
}

#[test]
fn a_seed_gives_the_rolls_of_the_vm() {
    let program = compile("4d6kh3!").unwrap();
    let (job, mut roller, mut vm) = (job("4d6kh3!"), Roller::seeded(7), Vm::seeded(7));
    for _ in 0..20 {
        let reply = job.roll(&mut roller).unwrap();
        let expected = vm.roll(&program, &program.inputs()).unwrap();
        assert_eq!(reply.output.roll().unwrap().to_string(), expected.to_string());
        assert_eq!(json(&reply)["seed"], "7");
    }
}

#[test]
fn a_roll_is_shown_with_its_dice() {
    let job = job("3d6kh2");
    let mut roller = Roller::with_faces(["３", " 5", "", "6"]);
    let rolled = job.roll(&mut roller).unwrap().output;
    assert_eq!(rolled.text(false), "11 ← 3d6kh2\n     3d6kh2: (3) 5 6\n");
    assert!(rolled.text(true).contains('\x1b'));
}

#[test]
fn given_faces_must_all_be_used() {
    let roller = Roller::with_faces(["1", "2"]);
    let outcomes = [1, 2, 3].map(|times| job("1d6").rehearse(roller.clone(), times).is_ok());
    assert_eq!(outcomes, [false, true, false]);
}

#[test]
fn effects_last_and_outlive_a_reload() {
    let mut session = session_with("hp = 10\nbite = 1d4");
    session.define("hurt = $hp -= bite").unwrap();
    play(&mut session, "hurt", &["3"]);
    assert_eq!(play(&mut session, "hp", &[]), 7);

    let mut reloaded = session_with("hp = 10\nbite = 2");
    reloaded.inherit(&session).unwrap();
    play(&mut reloaded, "hurt", &[]);
    assert!(reloaded.values().eq([("hp", 5.0)]));
    reloaded.unset("hp");
    assert_eq!(play(&mut reloaded, "hp", &[]), 10);
}

#[test]
fn an_unused_value_is_a_warning_only_on_request() {
    let mut session = Session::new(Compiler::new());
    session.set("bonus", 1.0);
    assert!(session.prepare("1d6", None).unwrap().warnings().is_empty());
    let job = session.with_unused_warnings().prepare("1d6", None).unwrap();
    assert_eq!(job.warnings()[0].code(), "unknown-input");
}

#[test]
fn a_job_keeps_its_sessions_limits_and_sources() {
    let mut limits = Limits::default();
    limits.dice = 3;
    let mut session = Session::new(Compiler::new().with_limits(limits));
    session.define("many = 4d6").unwrap();
    let job = session.prepare("many", None).unwrap();
    session.define("many = 1").unwrap();
    let failure = job.roll(&mut Roller::seeded(1)).unwrap_err();
    assert_eq!(failure.errors()[0].code(), "too-many-dice");
    assert!(failure.errors()[0].render(false).contains("many = 4d6"));
}

#[test]
fn a_failure_says_how_likely_it_is() {
    let reply = json(&job("1 / (1d2 - 1)").analyse(Method::Odds).unwrap_err());
    assert_eq!(reply["error"]["probability"], 0.5);
    assert_eq!(reply["errors"][0]["span"], json!([0, 13]));
}

#[test]
fn json_escapes_what_a_terminal_would_obey() {
    let mut written = Vec::new();
    write_json(&mut written, &"é\u{9b}\u{202e}x").unwrap();
    assert_eq!(written, r#""é\u009b\u202ex""#.as_bytes());
}

#[test]
fn no_help_names_a_flag_or_a_command() {
    let (mut source, mut stored) = (session_with("x = 1d6"), Session::new(Compiler::new()));
    let mut compiler = Compiler::new();
    compiler.add_text("a.roll", "x = 1d6").unwrap();
    let bytecode = File::new("a.rbc", compiler.library().unwrap().output.to_bytes());
    stored.load(&bytecode, None, no_imports).unwrap();
    assert_eq!(code(source.load(&bytecode, None, no_imports)), "mixed-files");
    let failures = [
        job("1d6!").analyse(Method::Fractions).unwrap_err(),
        job("1d4000000000").analyse(Method::Odds).unwrap_err(),
        source.prepare("a = ?, a + b", Sweep::new("b", 1..=2).as_ref()).unwrap_err(),
        stored.prepare("nothing", None).unwrap_err(),
        stored.load(&File::new("b.rbc", "text".into()), None, no_imports).unwrap_err(),
        source.load(&File::new("b.roll", vec![0]), None, no_imports).unwrap_err(),
    ];
    for failure in failures {
        let help = failure.errors()[0].help().unwrap();
        assert!(!["--", "`sim`", "rollvm "].iter().any(|flag| help.contains(flag)), "{help}");
    }
}
