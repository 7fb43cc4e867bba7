//! Files as people save them, imports and collections.

use std::io;

use rollvm_compiler::{CompileError, Compiler};

use crate::with_dice;

pub fn load(files: &[(&str, &[u8])]) -> Result<(Compiler, Vec<&'static str>), CompileError> {
    let mut compiler = Compiler::new();
    let find = |path: &str| {
        files
            .iter()
            .find(|file| file.0 == path)
            .map(|file| file.1.to_vec())
            .ok_or(io::ErrorKind::NotFound.into())
    };
    let warnings = compiler.add_file(files[0].0, find)?;
    Ok((compiler, warnings.iter().map(|warning| warning.code()).collect()))
}

fn rolled(compiler: &Compiler, formula: &str) -> String {
    let program = compiler.compile(formula).unwrap().output;
    with_dice(&program, &program.inputs(), "").unwrap()
}

#[test]
fn every_way_of_saving_a_file_reads_the_same() {
    let roll =
        "#** sheet **\né = 3 // a note\n\nx = (é\n+ 1)\n  // between\n\t* 2\n/* c */ y = x\n";
    for (name, text) in
        [("a.roll", roll), ("a.json", "{\n \"\\u00e9\": 3,\n \"y\": \"(é + 1)\\n* 2\"\n}\n")]
    {
        let utf16 = |mark: &str, bytes: fn(u16) -> [u8; 2]| {
            format!("{mark}{text}").encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
        };
        let variants: [(Vec<u8>, bool); 10] = [
            (text.into(), false),
            (text.replace('\n', "\r\n").into(), false),
            (text.replace('\n', "\r").into(), false),
            (text.replace('\n', "  \n\n").into(), false),
            (text.trim_end().into(), false),
            (format!("\u{feff}{text}").into(), false),
            (text.replace('é', "e\u{301}").into(), false),
            (utf16("\u{feff}", u16::to_le_bytes), false),
            (utf16("\u{feff}", u16::to_be_bytes), false),
            (text.chars().map(|c| c as u8).collect(), true),
        ];
        for (index, (bytes, is_guessed)) in variants.iter().enumerate() {
            let (compiler, warnings) = load(&[(name, bytes)]).unwrap();
            assert_eq!(
                (rolled(&compiler, "y + é"), warnings == ["guessed-encoding"]),
                ("11".into(), *is_guessed),
                "{name} {index}"
            );
        }
    }
}

/// The names that a file defines when its encoding is named, or the code of its error.
fn names_in(encoding: &str, bytes: &[u8]) -> Result<String, &'static str> {
    let mut compiler = Compiler::new().with_encoding(encoding.parse().unwrap());
    let warnings = compiler.add_file("a.roll", |_: &str| Ok(bytes.to_vec()));
    assert!(warnings.map_err(|error| error.code())?.is_empty());
    Ok(compiler.names().collect())
}

#[test]
fn a_named_encoding_takes_the_place_of_the_guess() {
    assert_eq!(names_in("CP949", b"\xc8\xfb = 3").unwrap(), "힘");
    assert_eq!(names_in("cp932", b"\x97\xcd = 3").unwrap(), "力");
    assert_eq!(names_in("cp1252", b"A\xc7\xc3O = 3").unwrap(), "AÇÃO");
    assert_eq!(names_in("utf-16le", b"x\0=\x003\0").unwrap(), "x");
    assert_eq!(names_in("utf-16be", b"\0x\0=\x003").unwrap(), "x");
    assert_eq!(names_in("utf-8", b"\xe9 = 3"), Err("bad-encoding"));
    assert!("klingon".parse::<rollvm_compiler::Encoding>().is_err());
}

#[test]
fn a_mark_and_utf8_come_before_a_named_encoding() {
    assert_eq!(names_in("cp949", b"\xff\xfex\0=\x003\0").unwrap(), "x");
    assert_eq!(names_in("cp1252", "é = 3".as_bytes()).unwrap(), "é");
}

#[test]
fn every_guess_and_refusal_says_how_to_name_the_encoding() {
    let add = |bytes: &[u8]| Compiler::new().add_file("a.roll", |_: &str| Ok(bytes.to_vec()));
    let (guess, refusal) = (add(b"caf\xe9 = 3").unwrap(), add(b"x\0=\x003\0").unwrap_err());
    for found in [&guess[0], &refusal.errors()[0]] {
        assert!(found.help().unwrap().contains("with_encoding"), "{found:?}");
    }
}

#[test]
fn what_is_not_text_is_named_as_such() {
    for bytes in [
        &b"\x7fELF\0\0\0\x01"[..],
        b"\xff\xfe\0\0x\0\0\0",
        b"\xff\xfex\0=",
        b"\xef\xbb\xbfx = \xff",
    ] {
        assert_eq!(load(&[("a.roll", bytes)]).unwrap_err().code(), "bad-encoding");
    }
}

#[test]
fn a_file_imported_twice_is_read_once_and_a_failed_load_adds_nothing() {
    let diamond: [(&str, &[u8]); 3] = [
        ("a.roll", b"import \"lib/b.roll\"\nimport \"c.json\""),
        ("lib/b.roll", b"import \"../c.json\"\nb = c + 1"),
        ("c.json", b"{\"c\": 1e2}"),
    ];
    let (mut compiler, _) = load(&diamond).unwrap();
    assert_eq!(rolled(&compiler, "b"), "101");
    assert_eq!(compiler.add_text("d.roll", "new = 1\nb = 2").unwrap_err().code(), "duplicate-name");
    assert_eq!(compiler.names().collect::<Vec<_>>(), ["b", "c"]);
}

#[test]
fn a_stored_object_may_hold_what_nothing_uses() {
    let (compiler, warnings) =
        load(&[("a.json", br#"{"name": "Bob the Great", "a`b": "1", "x y": "2"}"#)]).unwrap();
    assert_eq!((rolled(&compiler, "`x y`"), warnings), ("2".into(), vec!["bad-name"]));
    assert!(compiler.compile("name").is_err() && compiler.library().is_err());
}

#[test]
fn a_collection_comes_first_for_its_own_macros() {
    let mut compiler =
        load(&[("me.roll", b"Dex = 1\nStr = 2\nbite = edge = 5 + 0, edge")]).unwrap().0;
    let goblin =
        |_: &str| Ok(b"Dex = 10\nac = Dex + Str\nbite = edge = 7 + 0, 0\nhard = edge".to_vec());
    compiler.add_collection("Foe", "goblin.roll", goblin).unwrap();
    assert_eq!(
        rolled(&compiler, "ac@Foe, ac[0]@Foe + Dex, bite + bite@Foe + edge + hard@Foe"),
        "12, 13, 17"
    );
    assert_eq!(rolled(&compiler, "Str@Foe = 30, ac@Foe"), "40");
}

#[test]
fn adding_a_file_again_replaces_it_or_changes_nothing() {
    let mut compiler = Compiler::new();
    compiler.add_text("a.roll", "x = 1\ngone = 5").unwrap();
    compiler.add_text("b.roll", "y = x + 10").unwrap();
    compiler.define("z = y * 2").unwrap();
    compiler.add_text("a.roll", "x = 2").unwrap();
    assert!(compiler.names().eq(["x", "y", "z"]));
    for (text, code) in [("x = +", "syntax"), ("x = 3\ny = 4", "duplicate-name")] {
        assert_eq!(compiler.add_text("./a.roll", text).unwrap_err().code(), code);
        assert_eq!(rolled(&compiler, "x, z"), "2, 24");
    }
}

#[test]
fn adding_a_file_again_reads_its_imports_again() {
    let mut compiler = Compiler::new();
    let mut add = |path: &str, text: &str, lib: &str| {
        let read = |wanted: &str| Ok(if wanted == path { text } else { lib }.into());
        compiler.add_file(path, read).unwrap();
        let names = compiler.names().map(|name| format!("{name}={}", rolled(&compiler, name)));
        names.collect::<Vec<_>>().join(" ")
    };
    assert_eq!(add("a", "import \"lib\"\na = k", "k = 1"), "a=1 k=1");
    assert_eq!(add("a", "import \"lib\"\na = k", "k = 2"), "a=2 k=2");
    assert_eq!(add("b", "import \"lib\"\nb = k", "k = 3"), "a=2 k=2 b=2");
    assert_eq!(add("a", "a = 0", ""), "a=0 b=2 k=2");
    assert_eq!(add("b", "b = 0", ""), "a=0 b=0");
}

#[test]
fn a_json_number_is_read_exactly() {
    let (compiler, _) = load(&[("a.json", br#"{"x": 0.21291890726713458}"#)]).unwrap();
    assert_eq!(rolled(&compiler, "x"), "0.21291890726713458");
}
