//! What users store. The files in `fixtures` were written by each version of the format and must never
//! change: every later release has to load them and roll the same.

use std::collections::BTreeSet;

use rollvm::internal::wire::Wire;
use rollvm::internal::{Members, Op, PoolFunction, seal, unit_of, verify};
use rollvm::{Library, Program, Vm};
use rollvm_compiler::{Compiler, Dialect, compile};

const V1: &[u8] = include_bytes!("fixtures/v1.rbc");
/// From the same source.
const V2: &[u8] = include_bytes!("fixtures/v2.rbc");
/// What version 2 added, with the dialect and source of each file.
const ADDED: [(&[u8], Dialect, &str); 3] = [
    (
        include_bytes!("fixtures/v2-pools.rbc"),
        Dialect::Standard,
        include_str!("fixtures/v2-pools.roll"),
    ),
    (
        include_bytes!("fixtures/v2-avrae.rbc"),
        Dialect::Avrae,
        include_str!("fixtures/v2-avrae.roll"),
    ),
    (
        include_bytes!("fixtures/v2-foundry.rbc"),
        Dialect::Foundry,
        include_str!("fixtures/v2-foundry.roll"),
    ),
];

fn entries(library: &Library) -> impl Iterator<Item = (&str, Program)> {
    library.names().map(|name| (name, library.get(name).unwrap()))
}

/// Three seeded rolls of every entry.
fn seeded_results(library: &Library) -> String {
    let mut lines = String::new();
    for (name, program) in entries(library) {
        let (mut vm, mut inputs) = (Vm::seeded(2026), program.inputs());
        ["n", "ac"].iter().for_each(|name| _ = inputs.set(name, 3.0));
        for _ in 0..3 {
            let roll = vm.roll(&program, &inputs).unwrap();
            let values: Vec<String> =
                roll.results().map(|result| result.value().to_string()).collect();
            let named = roll.results().flat_map(|result| result.labels()).chain(roll.effects());
            lines += &format!(
                "{name}: {}{}\n",
                values.join(" "),
                named.map(|(name, x)| format!(" {name}={x}")).collect::<String>()
            );
        }
    }
    lines
}

fn library_of(dialect: Dialect, source: &str) -> Library {
    let mut compiler = Compiler::new().with_dialect(dialect);
    compiler.add_text("stored.roll", source).unwrap();
    compiler.library().unwrap().output
}

fn from_source() -> Library {
    library_of(Dialect::Standard, include_str!("fixtures/v1.roll"))
}

#[test]
fn stored_bytecode_and_its_source_roll_as_they_always_have() {
    let stored = [V1, V2].map(|bytes| Library::from_bytes(bytes).unwrap());
    let stripped =
        stored.each_ref().map(|it| Library::from_bytes(&it.to_stripped_bytes()).unwrap());
    for library in stored.iter().chain(&stripped).chain([&from_source()]) {
        assert_eq!(seeded_results(library), include_str!("fixtures/v1.results"));
    }
    assert_eq!([V1[6], V2[6]], [1, 2]);
}

#[test]
fn the_first_fixture_uses_every_opcode_that_formulas_then_had() {
    let library = Library::from_bytes(V1).unwrap();
    let used = library.names().flat_map(|name| unit_of(&library.get(name).unwrap()).code.clone());
    let expected = [1..=11, 16..=21, 32..=36].into_iter().flatten();
    assert_eq!(used.map(|op| op.opcode()).collect::<BTreeSet<_>>(), expected.collect());
}

#[test]
fn what_version_2_added_rolls_as_it_always_has() {
    let stored = ADDED.map(|(bytes, ..)| Library::from_bytes(bytes).unwrap());
    let compiled = ADDED.map(|(_, dialect, source)| library_of(dialect, source));
    for libraries in [stored, compiled] {
        let results: String = libraries.iter().map(seeded_results).collect();
        assert_eq!(results, include_str!("fixtures/v2.results"));
    }
    assert_eq!(ADDED.map(|(bytes, ..)| bytes[6]), [2; 3]);
}

#[test]
fn the_fixtures_use_all_that_version_2_added() {
    let (mut opcodes, mut modifiers, mut functions) =
        (BTreeSet::new(), BTreeSet::new(), Vec::new());
    for (bytes, ..) in ADDED {
        for (_, program) in entries(&Library::from_bytes(bytes).unwrap()) {
            let unit = unit_of(&program);
            opcodes.extend(unit.code.iter().map(|op| op.opcode()));
            let pools = unit.pools.iter().flat_map(|site| &site.dice.modifiers);
            let questions =
                unit.groups.iter().flat_map(|site| site.dice.questions.iter().flatten());
            modifiers.extend(pools.chain(questions).map(|modifier| modifier.to_wire()[0]));
            functions.extend(unit.groups.iter().filter_map(|site| match site.dice.members {
                Members::Held(function) => Some(function),
                _ => None,
            }));
        }
    }
    assert!([0x0c, 0x25].iter().all(|opcode| opcodes.contains(opcode)), "{opcodes:x?}");
    assert!((12..=17).all(|tag| modifiers.contains(&tag)), "{modifiers:?}");
    assert!(PoolFunction::ALL[..14].iter().all(|it| functions.contains(it)), "{functions:?}");
}

#[test]
fn the_manual_lists_every_opcode() {
    let page = crate::repository_file("docs/bytecode.md");
    for (opcode, name) in Op::TABLE {
        assert!(page.contains(&format!("| `{opcode:02x}` | `{name}")), "{name} is missing");
    }
}

#[test]
fn a_saved_generator_carries_on() {
    // The state 1, 2, 3, 4 is the reference vector of xoshiro256++. Its first words are 41943041,
    // 58720359, 3588806011781223 and 3591011842654386.
    let mut state = [0; 32];
    (0..4).for_each(|word| state[8 * word] = word as u8 + 1);
    let (program, mut vm) = (compile("1d4294967295").unwrap(), Vm::from_state(state).unwrap());
    let faces = [41943041u128, 58720359, 3588806011781223, 3591011842654386]
        .map(|word| ((word * 4294967295) >> 64) as f64 + 1.0);
    assert_eq!([(); 4].map(|()| vm.eval(&program, &program.inputs()).unwrap()), faces);

    let mut resumed = Vm::from_state(vm.state()).unwrap();
    assert_eq!(resumed.eval(&program, &program.inputs()), vm.eval(&program, &program.inputs()));
}

#[test]
fn the_same_source_gives_the_same_bytes() {
    assert!(from_source().to_bytes() == from_source().to_bytes());
    assert!([V1, V2].iter().all(|bytes| Library::from_bytes(bytes).unwrap().to_bytes() == *bytes));
}

#[test]
fn a_common_formula_takes_sixteen_bytes_with_its_pool() {
    let program = compile("4d6kh3+2").unwrap();
    let unit = unit_of(&program);
    assert_eq!(
        unit.code.iter().map(|op| op.to_wire().len()).sum::<usize>()
            + unit.pools[0].dice.to_wire().len(),
        16
    );
}

#[test]
fn any_truncation_or_flipped_bit_is_an_error() {
    for length in 0..V1.len() {
        assert!(Library::from_bytes(&V1[..length]).is_err(), "cut to {length}");
        let mut flipped = V1.to_vec();
        flipped[length] ^= 1 << (length % 8);
        assert!(Library::from_bytes(&flipped).is_err(), "flipped at {length}");
    }
    let mut newer = V1.to_vec();
    newer[6] = 3;
    assert_eq!(Library::from_bytes(&newer).unwrap_err().code(), "newer-version");
}

#[test]
fn bytecode_that_was_copied_as_text_says_so() {
    let blames_the_copy = |bytes: &[u8]| {
        Library::from_bytes(bytes).unwrap_err().to_string().contains("copied as text")
    };
    let unix = Vec::from_iter(V1.iter().copied().filter(|&byte| byte != b'\r'));
    assert!(blames_the_copy(&unix));
    assert!(blames_the_copy(String::from_utf8_lossy(V1).as_bytes()));
    assert!(blames_the_copy(&[b"\xef\xbb\xbf", V1].concat()));
    assert!(!blames_the_copy(b"RBC = 1d6"));
}

#[test]
fn altered_bytecode_with_a_good_checksum_is_refused_or_runs() {
    let (mut limits, mut loaded) = (rollvm::Limits::default(), 0);
    (limits.dice, limits.steps) = (1000, 10_000);
    for (file, at) in [V1, V2].into_iter().flat_map(|it| (8..it.len() - 4).map(move |at| (it, at)))
    {
        let mut altered = file[..file.len() - 4].to_vec();
        altered[at] = altered[at].wrapping_add(1 + (at % 3) as u8);
        let Ok(library) = Library::from_bytes(&seal(altered)) else { continue };
        _ = rollvm::internal::signatures(&library);
        for program in library.names().filter_map(|name| library.get(name).ok()) {
            _ = Vm::seeded(1)
                .with_limits(limits)
                .roll(&program, &program.inputs())
                .map(|roll| roll.to_string());
        }
        loaded += 1;
    }
    let tried = V1.len() + V2.len();
    assert!(loaded > 100 && loaded < tried - 100, "{loaded} of {tried} loaded");
}

#[test]
fn the_verifier_refuses_malformed_code() {
    use Op::*;
    use rollvm::internal::{FunctionId, Global, GroupId, Local, PoolId};

    let check = |code: &[Op]| {
        let mut unit = (**unit_of(&compile("{1d6}k1").unwrap())).clone();
        (unit.code, unit.functions[0].end) = (code.to_vec(), code.len() as u32);
        verify(unit).is_ok()
    };
    assert!(check(&[Int(1), If, Int(2), Else, Int(3), End]));
    let malformed: [&[Op]; 15] = [
        &[],
        &[Int(1), Int(2)],
        &[Drop, Int(1)],
        &[Number(f64::NAN)],
        &[Get(Local(0))],
        &[GetGlobal(Global(0))],
        &[Call(FunctionId(0))],
        &[Int(1), If, Int(2), End],
        &[Int(1), Int(1), If, Drop, Int(2), End],
        &[Int(1), Repeat, Else, End, Int(1)],
        &[Int(1), Int(1), If],
        &[Int(1), Yield, Int(1)],
        &[Loop, End, Int(1)],
        &[Int(1), Tally(GroupId(0))],
        &[Int(1), Int(6), Throw(PoolId(0)), Int(1)],
    ];
    malformed.iter().for_each(|code| assert!(!check(code), "{code:?}"));
}
