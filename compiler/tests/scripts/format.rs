//! The stored format. `data/v1.rbc` is never made again: every release must run it as it is.

use rollvm::Limits;
use rollvm::internal::{Op, seal};
use rollvm::script::internal::{Native, unit_of};
use rollvm::script::{Runtime, Script};

use crate::{Recorder, compile, play};

const V1: &[u8] = include_bytes!("data/v1.rbc");

/// The numbers that version 1 gave out.
const V1_NATIVES: [std::ops::RangeInclusive<u8>; 4] =
    [0x01..=0x1e, 0x20..=0x2c, 0x40..=0x4c, 0x60..=0x73];

#[test]
fn version_1_still_gives_its_seeded_output() {
    let played = play(&Script::from_bytes(V1).unwrap(), Limits::default(), 2);
    let lines: Vec<&str> = played.split(" | ").flat_map(|frame| frame.split("; ")).collect();
    // The one result that has been corrected: floats print with seven digits.
    let expected = include_str!("data/v1.out").replace("3.1415927", "3.141593");
    assert_eq!(lines, expected.lines().collect::<Vec<_>>());
}

#[test]
fn version_1_uses_every_native_and_dynamic_instruction() {
    let script = Script::from_bytes(V1).unwrap();
    let code = &unit_of(&script).code;
    for number in V1_NATIVES.into_iter().flatten() {
        let is_used = code.iter().any(|op| matches!(*op, Op::Native(used, ..) if used == number));
        assert!(is_used, "{:?}", Native::numbered(number));
    }
    for (opcode, name) in Op::TABLE.iter().filter(|op| (0x30..=0x3c).contains(&op.0)) {
        assert!(code.iter().any(|op| op.opcode() == *opcode), "{name}");
    }
}

#[test]
fn the_manual_lists_every_native_by_its_number() {
    let manual =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/scripts.md"));
    let manual = manual.unwrap();
    for native in Native::ALL {
        let entry = format!("{:02x} `{native:?}`", *native as u8);
        assert!(manual.contains(&entry), "{entry}");
    }
}

#[test]
fn one_source_gives_one_file() {
    let source =
        format!("{}\n=== Part\n{}", include_str!("data/v1.txt"), include_str!("data/Part.txt"));
    let [first, second] = [(); 2].map(|()| compile(&source).unwrap().output.to_bytes());
    assert_eq!(first, second);
}

#[test]
fn stripped_bytecode_names_no_line() {
    let bytes = compile(">@1 / 0@").unwrap().output.to_stripped_bytes();
    let script = Script::from_bytes(&bytes).unwrap();
    assert_eq!(play(&script, Limits::default(), 1), "division-by-zero@0");
}

#[test]
fn altered_bytecode_is_refused_or_runs_within_its_limits() {
    let stripped = Script::from_bytes(V1).unwrap().to_stripped_bytes();
    let mut limits = Limits::default();
    limits.steps = 5_000;
    let (mut refused, mut ran) = (0, 0);
    for at in 0..stripped.len() - 4 {
        for change in [1, 0x10, 0xff] {
            let mut bytes = stripped[..stripped.len() - 4].to_vec();
            bytes[at] = bytes[at].wrapping_add(change);
            let Ok(script) = Script::from_bytes(&seal(bytes)) else {
                refused += 1;
                continue;
            };
            Recorder::default().frame(&mut Runtime::seeded(&script, 1).with_limits(limits));
            ran += 1;
        }
    }
    assert!(refused > 1000 && ran > 1000, "{refused} refused, {ran} ran");
}
