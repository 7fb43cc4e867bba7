//! `rollvm fire`, and rule sets through `check` and `compile`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value as Json, json};
use tempfile::TempDir;

const EXAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/rules");

/// A scratch folder with the first example in it.
fn hero() -> TempDir {
    let folder = TempDir::new().unwrap();
    for name in ["hero.toml", "hero.csv", "hero.jsonl"] {
        fs::copy(Path::new(EXAMPLES).join(name), folder.path().join(name)).unwrap();
    }
    folder
}

/// The exit status and standard output of a command line.
fn rollvm(folder: impl AsRef<Path>, line: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rollvm"));
    let done = command.current_dir(folder).args(line.split(' ')).output().unwrap();
    (done.status.code().unwrap(), String::from_utf8(done.stdout).unwrap())
}

fn objects(lines: &str) -> Vec<Json> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_card_packs_page_matches_its_declarations() {
    let cards = Path::new(EXAMPLES).join("cards");
    let (status, said) = rollvm(&cards, "check cards.toml --docs README.md --json");
    let reply = &objects(&said)[0];
    assert_eq!(
        (status, &reply["warnings"], &reply["custom_rows"]),
        (0, &json!([]), &json!(1)),
        "{said}"
    );
    let (status, said) = rollvm(&cards, "check cards.toml --docs items.csv --json");
    assert_eq!((status, &objects(&said)[0]["error"]["code"]), (1, &json!("undocumented-name")));
}

#[test]
fn source_and_bytecode_log_the_same_lines() {
    let folder = hero();
    let expected = r#"{"line":1,"out":"var","name":"bonus","value":"3","by":"r1/0"}
{"line":1,"out":"miss","chance":[1,4],"by":"r1/1"}
{"line":1,"out":"var","name":"hero.hp","player":"Ana","value":"26","by":"rules/0"}
{"line":2,"out":"command","name":"title","player":"Ana","args":{"text":"Ana recovers"},"by":"cheer"}
"#;
    assert_eq!(rollvm(&folder, "compile hero.toml -o hero.rbc").0, 0);
    for rules in ["hero.toml", "hero.rbc"] {
        let line = format!("fire {rules} --events hero.jsonl --seed 1");
        assert_eq!(rollvm(&folder, &format!("{line} --json")), (0, expected.to_owned()));
        assert!(rollvm(&folder, &line).1.starts_with("bonus = 3\n"));
    }
}

#[test]
fn a_bad_line_is_reported_and_the_rest_are_played() {
    let folder = hero();
    let events = "nonsense\r\n\r\n{\"event\":\"Attack\",\"player\":\"\\u001b[2J\"}\r\n";
    fs::write(folder.path().join("bad.jsonl"), events).unwrap();
    let (status, said) = rollvm(&folder, "fire hero.toml --events bad.jsonl --json");
    let lines: Vec<_> = objects(&said).iter().map(|it| json!([it["line"], it["out"]])).collect();
    assert_eq!((status, lines), (1, vec![json!([1, "error"]), json!([3, "var"])]));
    assert!(!rollvm(&folder, "fire hero.toml --events bad.jsonl").1.contains('\x1b'));
}

#[test]
fn a_save_carries_a_wait_to_the_next_run() {
    let folder = hero();
    let file = |name: &str| folder.path().join(name);
    let events = fs::read_to_string(file("hero.jsonl")).unwrap();
    let mut log = String::new();
    for (event, start) in events.lines().zip(["--seed 1", "--load game.json"]) {
        fs::write(file("one.jsonl"), event).unwrap();
        log += &rollvm(
            &folder,
            &format!("fire hero.toml --events one.jsonl {start} --save game.json"),
        )
        .1;
    }
    assert_eq!(log, rollvm(&folder, "fire hero.toml --events hero.jsonl --seed 1").1);

    fs::write(file("game.json"), "{\"format\":\"rollvm-sa").unwrap();
    for (options, kept, code) in [
        ("--load game.json --save game.json", "game.json", "damaged-save"),
        ("--save hero.csv", "hero.csv", "unwritable-file"),
        ("--save one.jsonl", "one.jsonl", "unwritable-file"),
    ] {
        let before = fs::read(file(kept)).unwrap();
        let (status, said) =
            rollvm(&folder, &format!("fire hero.toml --events one.jsonl --json {options}"));
        assert_eq!((status, &objects(&said)[0]["error"]["code"]), (1, &json!(code)));
        assert_eq!(fs::read(file(kept)).unwrap(), before);
    }
}

#[test]
fn a_save_is_left_alone_if_no_event_can_be_read() {
    let folder = hero();
    let save = folder.path().join("game.json");
    fs::write(&save, "earlier").unwrap();
    let (status, _) = rollvm(&folder, "fire hero.toml --events . --save game.json");
    assert_eq!((status, &*fs::read_to_string(save).unwrap()), (1, "earlier"));
}

#[test]
fn a_save_holds_every_event_though_nobody_reads_the_log() {
    let folder = TempDir::new().unwrap();
    let rules =
        "triggers.Go = {}\nrules = [{on='Go', do=[{type='set_var', var='n', op='add', value=1}]}]";
    fs::write(folder.path().join("r.toml"), rules).unwrap();
    fs::write(folder.path().join("e.jsonl"), "{\"event\":\"Go\"}\n".repeat(20_000)).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_rollvm"));
    command.current_dir(&folder).args("fire r.toml --events e.jsonl --save s.json".split(' '));
    let mut child = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
    assert!(fs::read_to_string(folder.path().join("s.json")).unwrap().contains("20000"));
}

#[test]
fn events_in_one_array_are_those_of_their_lines() {
    let folder = hero();
    let play =
        |events| rollvm(&folder, &format!("fire hero.toml --seed 1 --json --events {events}"));
    let events = objects(&fs::read_to_string(folder.path().join("hero.jsonl")).unwrap());
    for array in [serde_json::to_string(&events), serde_json::to_string_pretty(&events)] {
        fs::write(folder.path().join("all.json"), array.unwrap()).unwrap();
        assert_eq!(play("all.json"), play("hero.jsonl"));
    }
    fs::write(folder.path().join("all.json"), "[\n{},\n\n{]").unwrap();
    assert!(
        play("all.json").1.contains("the array is not valid JSON: key must be a string at line 4")
    );
}
