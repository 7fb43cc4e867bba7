//! Files as people save them, imports and collections.

use std::io;

use rollvm_compiler::{CompileError, Compiler};

use crate::with_dice;

fn load(files: &[(&str, &[u8])]) -> Result<(Compiler, Vec<&'static str>), CompileError> {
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
        let variants: [(Vec<u8>, bool); 11] = [
            (text.into(), false),
            (text.replace('\n', "\r\n").into(), false),
            (text.replace('\n', "\r").into(), false),
            (text.replace('\n', "  \n\n").into(), false),
            (text.trim_end().into(), false),
            (format!("\u{feff}{text}").into(), false),
            (text.replace('é', "e\u{301}").into(), false),
            (utf16("\u{feff}", u16::to_le_bytes), false),
            (utf16("\u{feff}", u16::to_be_bytes), false),
            (utf16("", u16::to_le_bytes), true),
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

#[test]
fn one_korean_name_is_enough_to_be_read_as_cp949() {
    assert_eq!(rolled(&load(&[("a.roll", b"\xc8\xfb = 3")]).unwrap().0, "힘"), "3");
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
        load(&[("a.json", br#"{"name": "Bob the Great", "two words": "1", "x": "2"}"#)]).unwrap();
    assert_eq!((rolled(&compiler, "x"), warnings), ("2".into(), vec!["bad-name"]));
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
