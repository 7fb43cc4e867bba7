//! Files of each kind, as source and as bytecode.

use rollvm::Limits;
use rollvm_compiler::Compiler;
use rollvm_compiler::host::{Built, File, Game, Language};
use serde_json::json;

use crate::{code, json, no_imports};

fn build(file: &File) -> Built {
    let compiler = Compiler::new();
    match file.language().unwrap() {
        Language::Script => Built::Script(file.script(&compiler, "", no_imports).unwrap().output),
        Language::Rules => Built::Rules(file.rules(&compiler, None, no_imports).unwrap().output),
        _ => Built::Library(file.library(&compiler, no_imports).unwrap().output),
    }
}

#[test]
fn bytecode_is_known_by_its_contents_and_says_what_its_source_did() {
    for (path, text, summary) in [
        ("a.roll", "hit = 1d20 + bonus", "1 entry"),
        ("A.TXT", ">hello", "a script of 1 file"),
        ("a.toml", "triggers.Go = {}", "1 trigger, 0 rows, 0 Custom rows"),
    ] {
        let source = build(&File::new(path, text.into()));
        let stored = build(&File::new("misnamed.roll", source.to_bytes(true)));
        assert_eq!([source.summary(), stored.summary()], [summary; 2]);
        assert_eq!(json(&source.facts().unwrap()), json(&stored.facts().unwrap()));
    }
}

#[test]
fn a_library_lists_its_entries_and_their_inputs() {
    let built = build(&File::new("a.roll", "Str = 3\nhit = 1d20 + Str + bonus".into()));
    assert_eq!(built.contents(false).unwrap(), "  Str  (Str=3)\n  hit  (Str=3, bonus)\n");
    assert!(built.disassemble(false).unwrap().contains("\nhit\n"));
}

#[test]
fn bad_bytecode_is_blamed_on_its_file() {
    let file = File::new("a.rbc", "text".into());
    assert!(file.language().unwrap_err().to_string().starts_with("`a.rbc`: "));
    assert_eq!(code(file.library(&Compiler::new(), no_imports)), "not-bytecode");
}

#[test]
fn a_game_plays_a_script_frame_by_frame() {
    let script = Compiler::new().compile_script("a.txt", "?hp < 8\n  >low").unwrap().output;
    let mut game = Game::new(&script, 1, Limits::default());
    game.update(r#"{"hp": 9}"#).unwrap();
    assert_eq!(json(&game.play()), json!({"frame": 0, "out": []}));
    assert_eq!(game.update(r#"{"hp": "7"}"#).unwrap_err().code(), "bad-frame");
    game.update(r#"{"hp": 7}"#).unwrap();
    assert_eq!(json(&game.play())["out"], json!([{"kind": "print", "text": "low"}]));
    assert_eq!(game.with_screen().play().picture(false).unwrap(), ["low"]);
}
