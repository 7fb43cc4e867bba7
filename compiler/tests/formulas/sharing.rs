//! A library's entries share their macros, yet each must be what its name compiles to alone.

use rollvm::{Library, Program, Seeded, Vm};
use rollvm_compiler::Compiler;

use crate::repository_file;

/// All that a user can see of a program.
fn seen(program: &Program, names: &[&str]) -> String {
    let (mut vm, mut inputs) = (Vm::seeded(7), program.inputs());
    let mut shown = format!("{program:?} {inputs:?} {:?}", program.unknown());
    for is_set in [false, true] {
        for name in names.iter().filter(|_| is_set) {
            shown += &format!(" {:?}", inputs.set(name, 2.0).map_err(|error| error.code()));
        }
        for _ in 0..3 {
            let roll = vm.roll(program, &inputs).map(|roll| serde_json::to_string(&roll).unwrap());
            shown += &format!("\n{:?}", roll.map_err(|error| error.message().to_owned()));
        }
    }
    let mut limits = rollvm::Limits::default();
    limits.odds_steps = 200_000;
    for result in program.odds_within(&inputs, &limits).iter().flat_map(|odds| odds.results()) {
        shown.extend(result.outcomes().map(|(value, chance)| format!(" {value}:{chance:.9}")));
    }
    shown
}

/// Compares every entry. Returns whether the file compiles.
fn check(file: &str) -> bool {
    let mut compiler = Compiler::new();
    compiler.add_text("game.roll", file).unwrap();
    let is_sound = compiler.names().all(|name| compiler.compile(name).is_ok());
    assert_eq!(compiler.library().is_ok(), is_sound, "{file}");
    let Ok(library) = compiler.library() else { return false };
    let library = Library::from_bytes(&library.output.to_bytes()).unwrap();
    let names: Vec<&str> = compiler.names().chain(["x", "y", "h", "p", "d"]).collect();
    for entry in rollvm::internal::signatures(&library).unwrap() {
        let alone = compiler.compile(&entry.name).unwrap().output;
        let shared = library.get(&entry.name).unwrap();
        assert_eq!(seen(&shared, &names), seen(&alone, &names), "{} of\n{file}", entry.name);
        let inputs = alone.inputs();
        let expected: Vec<_> = inputs.names().map(|it| (it.to_owned(), inputs.get(it))).collect();
        assert_eq!(entry.inputs, expected, "{} of\n{file}", entry.name);
    }
    true
}

#[test]
fn the_examples_are_as_if_compiled_alone() {
    assert!(check(include_str!("fixtures/v1.roll")));
    assert!(
        ["dnd5e", "loot"].iter().all(|it| check(&repository_file(&format!("examples/{it}.roll"))))
    );
}

#[test]
fn files_whose_entries_change_each_others_meaning_are_too() {
    const TERMS: [&str; 23] = [
        "1d6",
        "x",
        "^x",
        "($x += 1)",
        "($y := 2)",
        "y",
        "h",
        "d",
        "p",
        "@",
        "@",
        "@",
        "@[0]",
        "@{0}",
        "($@ += 1)",
        "{r{0}}k1",
        "{r{0}}>=3",
        "r{0}",
        "count(r{0}, 3)",
        "count(r[0], 3)",
        "nth(r, 2)",
        "2[fire]",
        "(d{\"b\", \"a\"} == \"a\")",
    ];
    const WHOLES: [&str; 5] = ["3", "?", "2#1d4", "1d2 > 1", "1d2 > 1 -> \"b\" ; \"a\""];
    const HELPERS: [&str; 5] = [", h = 2", ", h = 1d4", ", d = 3", ", x = 1d8", ", m0 = 5"];
    let mut words = Seeded::new(1);
    let mut pick = |count: usize| {
        let mut vm = Vm::new(words.clone());
        let die = rollvm_compiler::compile(&format!("d{count}")).unwrap();
        let face = vm.eval(&die, &die.inputs()).unwrap();
        words = vm.source().clone();
        face as usize - 1
    };
    let mut file = || {
        let mut file = "r = 3d6\nm0 = 1d4\n".to_owned();
        for n in 1..6 {
            let [a, b] =
                [(); 2].map(|()| TERMS[pick(TERMS.len())].replace('@', &format!("m{}", pick(n))));
            let body = WHOLES.get(pick(30)).map_or(format!("{a} + {b}"), |it| it.to_string());
            let (params, helper) = (["(p)"].get(pick(12)), HELPERS.get(pick(20)));
            file += &format!("m{n}{} = {body}{}\n", params.unwrap_or(&""), helper.unwrap_or(&""));
        }
        file
    };
    let sound = (0..600).filter(|_| check(&file())).count();
    assert!(sound > 200, "only {sound} files compiled");
}

#[test]
fn a_chain_stores_each_macro_once() {
    let size = |length: usize, first: &str| {
        let chain: String = (1..length).map(|n| format!("m{n} = m{} + 1d6\n", n - 1)).collect();
        let mut compiler = Compiler::new();
        compiler.add_text("chain.roll", &format!("hp = 9\nm0 = {first}\n{chain}")).unwrap();
        compiler.library().unwrap().output.to_bytes().len()
    };
    for first in ["1d6", "bonus + ^luck", "$hp -= 1", "1d6 + k, k = 2"] {
        assert!(size(3000, first) < 12 * size(300, first), "{first}");
    }
}

#[test]
fn a_missing_input_is_placed_in_the_entry_that_was_rolled() {
    let mut compiler = Compiler::new();
    compiler.add_text("a.roll", "a = 1 + Str\n\nb = 2 + Str").unwrap();
    let b = compiler.library().unwrap().output.get("b").unwrap();
    assert_eq!(Vm::seeded(1).eval(&b, &b.inputs()).unwrap_err().line(), Some(3));
}
