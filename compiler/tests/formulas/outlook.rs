//! Bounds and worst cases, which come without a roll or the odds.

use rollvm::{Limits, Vm};
use rollvm_compiler::compile;

#[test]
fn bounds_are_tight_on_what_games_roll() {
    for (formula, expected) in [
        ("1d8 + 3", "4 to 11"),
        ("1d8! + 3", "4 or more"),
        ("floor((1d8!! - 3) / 2)", "-1 or more"),
        ("10 - 1d6!", "9 or less"),
        ("1d6! - 1d6!", "any number"),
        ("min(1d6!, 20)", "1 to 20"),
        ("2d6!kh1", "1 to 6"),
        ("6 / 1d6!", "0 to 6"),
        ("ceil(0.5^(400 + 1d2))", "1"),
        ("2d6r1r2", "6 to 12"),
        ("2d6ro<3", "2 to 12"),
        ("1d6 * 1.5 + 0.25", "1.75 to 9.25"),
        ("1d6^2", "1 to 36"),
        ("5d10>=8f=1", "-5 to 5"),
        ("{2d6, 1d8}kh1", "2 to 12"),
        ("{2d6 + 1d8}k2", "2 to 14"),
        ("{1d6!, 1d8!}kh1", "1 or more"),
        ("1d20 >= 10 -> 1d8 + 3 ; 0", "0 to 11"),
        ("r = 1d6, r[0] > 3 -> r[0] ; 5", "4 to 6"),
        ("100 #+ 1d6", "100 to 600"),
        ("1d4 #+ 1d6", "1 to 24"),
        ("1d4! #+ 1d6", "1 or more"),
        ("g(n) = n > 0 -> 1d6 + g(n - 1), g(20)", "20 to 120"),
        ("go = 1d6 == 6 -> 6 + go ; 1, go", "1 or more"),
        ("again = 1d6 == 1 -> again ; 1d4, again", "1 to 4"),
        ("crit(1d8 + 3), 1d20", "5 to 19"),
        ("maxed(2d6! + 3d6>=4)", "15"),
        ("d{1, 5: (0), 3}", "1 to 3"),
    ] {
        let program = compile(formula).unwrap();
        assert_eq!(program.bounds(&program.inputs()).unwrap().to_string(), expected, "{formula}");
    }
}

#[test]
fn bounds_come_quickly_for_what_is_too_long_to_follow() {
    for formula in [
        "1000000 #+ 1000000 #+ 1d6",
        "g(n) = n > 0 -> g(n - 1) + g(n - 2) ; 1d2, g(900)",
        "a(n) = 1d2 > 1 -> b(n + 1) + a(n * 2) ; 1, b(n) = 9 #+ a(n - 1), a(1)",
    ] {
        let program = compile(formula).unwrap();
        assert_eq!(program.bounds(&program.inputs()).unwrap().max(), None, "{formula}");
    }
}

#[test]
fn odds_give_the_true_bounds_beside_those_listed() {
    let program = compile("1d8! + 3, 1d6").unwrap();
    let odds = program.odds(&program.inputs()).unwrap();
    let bounds = Vec::from_iter(odds.results().iter().map(|it| it.bounds().unwrap().to_string()));
    assert_eq!(bounds, ["4 or more", "1 to 6"]);
    assert_eq!(serde_json::to_value(odds.first()).unwrap()["bounds"], serde_json::json!([4, null]));
}

#[test]
fn the_worst_case_is_enough_and_says_when_it_is_not_sure() {
    let worst = |formula| {
        let program = compile(formula).unwrap();
        program.worst_case(&program.inputs()).unwrap()
    };
    let (formula, mut limits) = ("1d2 > 1 -> (1d3)d6kh1 ; 1d4", Limits::default());
    let bounded = worst(formula).unwrap();
    assert_eq!((bounded.dice, bounded.is_endless), (5, false));
    (limits.dice, limits.steps) = (bounded.dice, bounded.steps);
    let (program, mut vm) = (compile(formula).unwrap(), Vm::seeded(1).with_limits(limits));
    assert!((0..100).all(|_| vm.eval(&program, &program.inputs()).is_ok()));

    assert!(worst("3d6!").is_some_and(|it| it.is_endless && it.dice < 1000));
    assert_eq!(worst("1000 #+ 1000000d6").unwrap().dice, 1_000_000_000);
    assert_eq!(worst("go = 1d6 == 6 -> go ; 1, go"), None);
}
