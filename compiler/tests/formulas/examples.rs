//! The example files, checked against their games' rules with chosen dice.

use rollvm::Library;

use crate::{inputs_of, with_dice, with_example};

/// A file's entry, its inputs, the dice, and the results.
type Case = (&'static str, &'static [(&'static str, f64)], &'static str, &'static str);

fn check(file: &str, cases: &[Case]) {
    let compiler = with_example(file);
    let compiled = compiler.library().unwrap();
    assert!(compiled.warnings.is_empty(), "{:?}", compiled.warnings);
    let library = Library::from_bytes(&compiled.output.to_bytes()).unwrap();
    for (entry, values, dice, expected) in cases {
        for program in [compiler.compile(entry).unwrap().output, library.get(entry).unwrap()] {
            assert_eq!(
                with_dice(&program, &inputs_of(&program, values), dice).as_deref(),
                Ok(*expected),
                "{entry} with {dice}"
            );
        }
    }
    for program in library.names().map(|name| library.get(name).unwrap()) {
        let defaults = program.inputs();
        let parameters: Vec<_> = defaults
            .names()
            .filter(|name| defaults.get(name).is_none())
            .map(|name| (name, 2.0))
            .collect();
        let odds = program.odds(&inputs_of(&program, &parameters)).unwrap();
        assert!(
            (odds.first().outcomes().map(|outcome| outcome.1).sum::<f64>() - 1.0).abs() < 1e-12
        );
    }
}

#[test]
fn dnd5e() {
    check(
        "dnd5e",
        &[
            ("attack", &[], "8, 3, 4", "11"),
            ("attack", &[], "7", "0"),
            ("attack", &[("ac", 2.0)], "1", "0"),
            ("attack", &[("ac", 99.0), ("advantage", 1.0)], "3, 20, 1, 2, 3, 4", "14"),
            ("attack", &[("disadvantage", 1.0)], "20, 3", "0"),
            ("attack", &[("advantage", 1.0), ("disadvantage", 1.0)], "2", "0"),
            ("turn", &[("sneak_dice", 1.0)], "20, 1, 1, 1, 1, 6, 6, 10, 2, 2", "28"),
            ("turn", &[("sneak_dice", 1.0), ("sneak_used", 1.0)], "2, 10, 2, 2, 5", "13"),
            ("fireball_against", &[("save", 2.0), ("dc", 15.0)], "1, 1, 1, 1, 1, 1, 1, 2, 13", "4"),
        ],
    );
}

#[test]
fn pathfinder2e() {
    check(
        "pathfinder2e",
        &[
            ("check", &[], "11", "success"),
            ("check", &[], "10", "failure"),
            ("check", &[("dc", 19.0)], "2", "critical failure"),
            ("check", &[("dc", 12.0)], "15", "critical success"),
            ("check", &[("dc", 30.0)], "20", "success"),
            ("check", &[("dc", 5.0)], "1", "failure"),
            ("strike", &[], "20, 5", "18"),
        ],
    );
}

#[test]
fn savage_worlds() {
    check(
        "savage-worlds",
        &[
            ("test", &[("modifier", 9.0)], "1, 1", "critical failure"),
            ("test", &[], "3, 1", "failure"),
            ("test", &[], "2, 6, 2", "raise"),
            ("raises", &[], "8, 8, 1, 4", "3"),
        ],
    );
}

#[test]
fn shadowrun() {
    check(
        "shadowrun",
        &[
            ("test", &[("dice", 4.0)], "1, 1, 5, 6", "2, no glitch"),
            ("test", &[("dice", 4.0)], "1, 1, 1, 6", "1, glitch"),
            ("test", &[("dice", 3.0)], "1, 4, 1", "0, critical glitch"),
            ("with_edge", &[("dice", 1.0), ("edge", 1.0)], "6, 2, 5", "2"),
        ],
    );
}

#[test]
fn vampire5() {
    check(
        "vampire5",
        &[
            ("test", &[], "10, 10, 10, 2, 6, 1", "6, critical"),
            ("test", &[], "10, 2, 2, 2, 10, 3", "4, messy critical"),
            ("test", &[], "6, 7, 10, 2, 1, 1", "3, success"),
            ("test", &[], "6, 2, 2, 2, 1, 5", "1, bestial failure"),
            ("test", &[("dice", 1.0)], "7", "1, failure"),
        ],
    );
}

#[test]
fn blades() {
    check(
        "blades",
        &[
            ("action", &[], "6, 6", "critical"),
            ("action", &[], "6, 1", "success"),
            ("action", &[], "3, 5", "partial success"),
            ("action", &[("dice", 0.0)], "6, 6", "success"),
            ("action", &[("dice", 0.0)], "6, 3", "bad outcome"),
            ("resist", &[], "2, 4", "2"),
            ("resist", &[], "6, 6", "-1"),
        ],
    );
}

#[test]
fn cthulhu() {
    // A d10 shows one more than the digit that it stands for. The first tens die comes first.
    check(
        "cthulhu",
        &[
            ("check", &[], "1, 1", "100, fumble"),
            ("check", &[], "1, 2", "1, critical"),
            ("check", &[("bonus", 1.0)], "1, 1, 5", "40, success"),
            ("check", &[("bonus", 2.0)], "9, 5, 3, 7", "24, hard success"),
            ("check", &[("bonus", -1.0), ("skill", 40.0)], "2, 8, 10", "97, fumble"),
        ],
    );
}

#[test]
fn fate() {
    check(
        "fate",
        &[
            ("overcome", &[], "1, 1, 1, 0", "success with style"),
            ("overcome", &[], "1, -1, 0, 0", "tie"),
            ("attack", &[("defence", 1.0)], "1, 0, 0, 0, -1, 0, 0, 0", "3"),
        ],
    );
}

#[test]
fn ironsworn() {
    check(
        "ironsworn",
        &[
            ("action", &[], "4, 5, 5", "strong hit, true"),
            ("action", &[], "4, 6, 5", "weak hit, false"),
            ("action", &[("adds", 9.0)], "6, 10, 10", "miss, true"),
        ],
    );
}

#[test]
fn loot() {
    check(
        "loot",
        &[
            ("find", &[], "rare, gem, 3", "gem, 150"),
            ("find", &[], "legendary", "dragon egg, 5000"),
            ("chest", &[], "common, torch, legendary, rare, potion", "torch, dragon egg, potion"),
        ],
    );
}

#[test]
fn one_roll_engine() {
    check(
        "one-roll-engine",
        &[
            ("test", &[], "3, 3, 9, 9, 1, 2", "2, 9"),
            ("test", &[], "3, 3, 9, 9, 3, 2", "3, 3"),
            ("test", &[], "1, 2, 3, 4, 5, 6", "0, 0"),
            ("against", &[("dice", 3.0), ("difficulty", 5.0)], "3, 3, 3", "false"),
            ("against", &[("dice", 3.0), ("difficulty", 5.0)], "5, 3, 5", "true"),
        ],
    );
}

#[test]
fn risk() {
    check(
        "risk",
        &[
            ("clash", &[], "4, 6, 1, 5, 4", "1"),
            ("survivors", &[("attackers", 2.0), ("defenders", 1.0)], "3, 2, 3, 6, 5", "1"),
            ("conquers", &[("attackers", 1.0), ("defenders", 1.0)], "3, 3", "false"),
        ],
    );
}

#[test]
fn omens() {
    let one = &[("skill", 1.0), ("peril", 1.0)];
    check(
        "omens",
        &[("venture", one, "2 sun, cloud", "1, 0"), ("venture", one, "star, storm", "0, 0")],
    );
}

#[test]
fn poker() {
    check(
        "poker",
        &[
            ("rank", &[], "2, 9, 2, 9, 2", "full house"),
            ("rank", &[], "2, 9, 2, 9, 3", "two pairs"),
            ("rank", &[], "14, 2, 3, 4, 5", "straight"),
            ("rank", &[], "14, 13, 12, 11, 10", "straight"),
            ("rank", &[], "14, 13, 2, 3, 4", "high card"),
        ],
    );
}
