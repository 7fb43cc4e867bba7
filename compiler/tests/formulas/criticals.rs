//! `crit`, `maxed`, `clamp` and computed weights. The language's manual has more examples.

use rollvm::{Library, Scripted, Vm};
use rollvm_compiler::{Compiler, compile};

use crate::agreement::{Compared, check};
use crate::{inputs_of, outcome, with_dice};

fn check_rolls(cases: &[(&str, &str, &str)]) {
    for (formula, dice, expected) in cases {
        let program = compile(formula).unwrap();
        assert_eq!(
            with_dice(&program, &program.inputs(), dice).as_deref(),
            Ok(*expected),
            "{formula}"
        );
    }
}

#[test]
fn a_critical_doubles_the_pools_that_flow_into_it() {
    check_rolls(&[
        ("crit(crit(1d6) + 1)", "1, 2, 3, 4", "11"),
        ("crit(1d6!)", "6, 1, 2", "9"),
        ("crit(3d6>=5)", "5, 6, 1, 5, 2, 2", "3"),
        ("crit({2d6 + 1d8 + 1}k(1d2))", "1, 2, 3, 2, 4, 5, 6", "17"),
        ("p = 2d6, crit({p + 1d4}k1)", "1, 2, 3, 6, 5, 4", "9"),
        ("crit({1d6, 1d8}k1)", "1, 6, 2, 3", "7"),
        ("crit(1d2 #+ 1d6)", "2, 1, 2, 3, 4", "10"),
        ("hit = 1d8, hit + crit(hit) + hit", "1, 2, 3, 4", "10"),
        ("resist(d, a) = d > a -> d - a ; 0, crit(resist(1d6, 3))", "2, 4", "3"),
        ("r = 1d6, crit(r[0] + r[0])", "2, 3", "10"),
        ("r = 1d6, 1d20 == 20 -> crit(r[0]) ; r[0]", "20, 2, 3", "5"),
        ("p = 2d6, crit({p[0]}k1 + p[0])", "1, 2, 3, 4", "16"),
        ("hp = 2d1, crit($hp -= 1d6)", "2, 3, 1, 1", "-3"),
        ("g(n) = n > 0 -> 1d4 + g(n - 1), crit(g(2))", "1, 2, 3, 4", "10"),
    ]);
}

#[test]
fn a_critical_rolls_once_what_only_decides() {
    check_rolls(&[
        ("crit(1d(1d4))", "3, 1, 2", "3"),
        ("crit(2d6kh(1d2))", "1, 3, 4, 5, 6", "10"),
        ("crit((1d20 > 10) * 1d8)", "11, 2, 3", "5"),
        ("crit(1d2 - 1 && 1d8)", "2, 2, 3", "5"),
        ("hits = 1d20 - 10, crit(hits -> 1d8)", "11, 2, 3", "5"),
        ("hit(r) = r > 10 -> 1d8, via(r) = hit(r + 1), crit(via(1d20))", "10, 2, 3", "5"),
        ("many(n) = dice, dice = (n)d6, 1", "", "1"),
        ("many(n) = (n)d6, crit(many(1d2))", "1, 2, 3", "5"),
        ("r = 1d20, crit(r[0] >= 10 -> r[0] - 10 + 1d8)", "12, 2, 3", "7"),
        ("crit($r := 1d20 ... r >= 10 -> 1d8)", "12, 2, 3", "5"),
        ("crit(d{\"a\", \"b\"})", "b", "b"),
        ("crit(1d6) > 6 -> crit(1d4)", "3, 4, 1, 2", "3"),
    ]);
    assert_eq!(outcome("g(n) = n > 0 -> crit(g(n - 1)) ; 1d6, g(2)"), Err("too-nested"));
}

#[test]
fn maxed_dice_draw_nothing_and_keep_their_other_modifiers() {
    check_rolls(&[
        ("maxed(4d6kh3), maxed(3d6dl1 + 4dF), maxed(2d6!!r6u)", "", "18, 16, 12"),
        ("maxed(5d10>=8), maxed(3d6max4), maxed((1d4)d(1d6))", "", "5, 12, 24"),
        ("maxed({2d6 + 2d8}k3), maxed({2d6, 1d8}kl1), maxed(10 - 1d4)", "", "22, 8, 6"),
        ("maxed(1d20 > 19 -> 1d8), maxed(crit(1d6)), crit(maxed(1d6) + 1)", "", "8, 12, 13"),
        ("maxed(d{1, 9: (0), 5})", "", "5"),
        ("r = 1d6, maxed(r[0]) + r[0]", "2", "8"),
    ]);
    let refused =
        ["maxed(d{\"a\"})", "maxed((-1)d6)", "maxed(1d0)", "maxed(2000000d6)"].map(outcome);
    assert_eq!(refused, ["type-mismatch", "negative-count", "no-sides", "too-many-dice"].map(Err));
}

#[test]
fn a_users_own_name_wins() {
    check_rolls(&[
        ("clamp(x) = x + 1, maxed = 2, clamp(maxed)", "", "3"),
        ("g(crit) = crit * 2, g(3) + CRIT(1d4)", "1, 2", "9"),
    ]);
    let program = compile("crit -> crit(1d6) ; 1d6").unwrap();
    assert_eq!(with_dice(&program, &inputs_of(&program, &[("crit", 1.0)]), "1, 2").unwrap(), "3");
    let refused =
        ["crit = 19, crit(1d6)", "crit(1, 2)", "clamp(1)", "clamp(\"a\", 1, 2)"].map(outcome);
    assert_eq!(refused[..3], [Err("wrong-arguments"); 3]);
    assert_eq!(refused[3], Err("type-mismatch"));
}

#[test]
fn an_entry_means_the_same_in_a_library() {
    let mut compiler = Compiler::new();
    let file = "r = 1d6\ndouble = crit(r{0})\ntested = r{0} > 3\nown = inner, crit(x) = x * 10\ninner = crit(1d4)";
    compiler.add_text("a.roll", file).unwrap();
    let library = Library::from_bytes(&compiler.library().unwrap().output.to_bytes()).unwrap();
    for (entry, dice, expected) in
        [("double", "1, 2", "3"), ("own", "2", "20"), ("inner", "1, 2", "3")]
    {
        let program = library.get(entry).unwrap();
        assert_eq!(with_dice(&program, &program.inputs(), dice).unwrap(), expected, "{entry}");
    }
}

#[test]
fn computed_weights_draw_as_written_ones_do() {
    let [computed, written] =
        ["n = 3, 5d{1: (n), 2: (n - 3), 4, 9: (n + 1)}!", "5d{1: 3, 4, 9: 4}!"]
            .map(|it| compile(it).unwrap());
    for seed in 0..50 {
        let [a, b] = [&computed, &written].map(|it| Vm::seeded(seed).eval(it, &it.inputs()));
        assert_eq!(a, b);
    }
    let refused =
        ["d{1: (0.5)}", "d{1: (-1), 2}", "d{1: (0)}", "d{1: (2^32)}", "d{1: n}"].map(outcome);
    assert_eq!(
        refused,
        ["bad-weight", "bad-weight", "no-sides", "too-many-sides", "syntax"].map(Err)
    );
}

#[test]
fn a_sweep_keeps_apart_dice_with_other_weights() {
    let program = compile("d{1: (n), 2}").unwrap();
    let mut vm = Vm::new(Scripted::new([2, 1, 2]));
    assert_eq!(vm.sweep(&program, &program.inputs(), "n", 1..=3).unwrap().len(), 3);
    vm.source().finish().unwrap();
}

#[test]
fn every_engine_agrees() {
    for formula in [
        "crit(2d3kh1 + (1d2)d2)",
        "p = 2d3, crit({p[0]}k1 * p[0])",
        "maxed({(1d2)d3! + 1d4}k2) + 1d2",
        "clamp(1d6 - 2, 1d2, 3)",
        "2d{1: (1d3 - 1), 2, 5: (1d2)}kh1",
        "{1d{1: (1d2), 4} + 1d3}k1",
    ] {
        assert_eq!(check(formula, 10_000), Compared::AllOdds, "{formula}");
    }
}
