//! Pools as values, conditions and joint odds. The language's reference has the simple examples.

use rollvm::{Distribution, Library, Limits, Sampler, Scripted, Value, Vm};
use rollvm_compiler::{Compiler, compile};

use crate::agreement::{Compared, check};
use crate::{outcome, repository_file, with_dice};

fn rolled(formula: &str, dice: &str) -> Result<String, &'static str> {
    let program = compile(formula).map_err(|error| error.code())?;
    with_dice(&program, &program.inputs(), dice)
}

fn odds(formula: &str) -> Distribution {
    let program = compile(formula).unwrap();
    program.odds(&program.inputs()).unwrap().first().clone()
}

#[test]
fn a_macro_gives_dice_to_one_user_and_a_total_to_another() {
    let cases = [
        ("p = 2d6 + 1d8, p + count(p)", "1, 2, 3, 4, 5, 6", "9"),
        ("p = 3d6, {p[0]}k1, {p[0] + 1}k2, count(p[0]), p[0]", "1, 5, 3", "5, 9, 3, 9"),
        ("p = 2d6, {p[0] + p[1]}k3", "1, 5, 3, 4", "12"),
        ("p = {2d6 + 1d8}k2, nth(p, 2), p", "1, 5, 3, 2, 2, 8", "3, 10"),
        ("g(n) = n > 0 -> 1d6 + g(n - 1), count(g(2)), count(g(0))", "1, 2", "2, 0"),
        ("r = 2d6, top({a}) = nth(a, 1), m = top(r{0}), m + r{0}", "2, 5", "12"),
        ("count(crit(2d6)), nth(maxed(2d6), 2)", "1, 2, 3, 4", "4, 6"),
        ("sum(i in 1..2: sum(j in 1..i: 10 * i + j))", "", "54"),
        ("i = 7, sum(i in 2..3: i) + i, sum(d in 2d6: d)", "1, 2", "12, 3"),
        ("max(i in 1..3: -i), min(i in 2..3: i), min(v in 0d6: 9)", "", "-1, 2, 0"),
        ("deck = d{1..2: 2}, draw(3, deck)", "1, 1, 2", "4"),
        (r#"has({p}, s) = count(p, s) > 0, has(2d{"a", "b"}, "a")"#, "b, b", "false"),
        (r#"p = d{"a", "b"}, p[0], count(p[0] + d{"2 a"}, "a")"#, "a, 2 a", "a, 3"),
    ];
    for (formula, dice, expected) in cases {
        assert_eq!(rolled(formula, dice).as_deref(), Ok(expected), "{formula}");
    }
}

#[test]
fn a_failed_attempt_leaves_nothing_behind() {
    let formula = "hp = 9, g = 1d4, x = 1d6, g{0}, ($hp -= x[0])[hurt] + g{0} + g{1} given x[0] < 3, hp + g{1}";
    let program = compile(formula).unwrap();
    assert_eq!(with_dice(&program, &program.inputs(), "1, 6, 4, 2, 3").unwrap(), "1, 11, 10");
    for seed in 0..20 {
        let mut vm = Vm::seeded(seed);
        let roll = vm.roll(&program, &program.inputs()).unwrap();
        assert_eq!(roll.results().nth(1).unwrap().pools().count(), 2);
    }
}

#[test]
fn decimal_faces_one_apart_are_a_run() {
    // As doubles, 2.3 - 1.3 is a little under 1.
    assert_eq!(rolled("straight(3d{0.3, 1.3, 2.3})", "1.3, 2.3, 0.3").as_deref(), Ok("3"));
    assert_eq!(odds("straight(2d{1.3, 2.3})").mean(), Some(1.5));
}

#[test]
fn the_total_of_a_pool_leaves_out_its_dropped_dice() {
    for (formula, dice, total) in [
        (r#"count(without(1d{"a", "b"}, 1d{"a", "b"}), "a")"#, &["a", "a"][..], 0.0),
        // The sum of the two that are kept is too large to be a result.
        ("{3d{8000000000000000, -5000000000000000}}kl2>0", &["8e15", "-5e15", "-5e15"], -1e16),
    ] {
        let (program, mut vm) = (compile(formula).unwrap(), Vm::new(Scripted::new(dice)));
        let roll = vm.roll(&program, &program.inputs()).unwrap();
        let last = roll.results().flat_map(|result| result.pools()).last().unwrap();
        assert_eq!(last.total(), Value::Number(total), "{formula}");
    }
}

#[test]
fn a_failed_attempt_takes_back_its_labels_and_those_of_attempts_within_it() {
    let file =
        "inner = 1d6[fire] + 1[cold] given 1d2 == 2\nouter = inner + 10[fire] given 1d2 == 2";
    let mut compiler = Compiler::new();
    compiler.add_text("a.roll", file).unwrap();
    let program = compiler.compile("100[fire] + outer").unwrap().output;
    // The inner one fails and then holds, the outer one fails, and then both hold.
    let mut vm = Vm::new(Scripted::new([6, 1, 5, 2, 1, 3, 2, 2]));
    let result = vm.roll(&program, &program.inputs()).unwrap().results().next().unwrap();
    assert_eq!(result.value(), Value::Number(114.0));
    assert_eq!(Vec::from_iter(result.labels()), [("fire", 113.0), ("cold", 1.0)]);
}

#[test]
fn a_question_that_is_not_reached_cannot_fail() {
    for number in ["1 / 0", "n", "1d4 - 9", "sqrt(n)", "m"] {
        let formula = format!("n = -1, m = 1 / 0, p = 2d6, p[0] + (0 -> {{p[0]}}k({number}))");
        assert_eq!(rolled(&formula, "2, 3").as_deref(), Ok("5"), "{formula}");
        assert_eq!(check(&formula, 100), Compared::AllOdds);
    }
}

#[test]
fn misuse_is_an_error() {
    let cases = [
        ("count(2d6 + 1)", "not-a-pool"),
        ("count(2d6 - 1d6)", "not-a-pool"),
        ("count(4d6>=5)", "not-a-pool"),
        ("count({1d6, 1d8}k1)", "not-a-pool"),
        ("f(p) = count(p), f(2d6)", "not-a-pool"),
        ("f({p}) = p, f(3)", "not-a-pool"),
        ("p = 2d6, $p += 1 ... count(p)", "not-a-pool"),
        ("f({p}) = p, f", "wrong-arguments"),
        ("draw(2, 2d6)", "bad-deck"),
        ("draw(2, d6!)", "bad-deck"),
        ("nth(2d6, 0)", "bad-rank"),
        (r#"nth(2d{"a", "b"}, 1)"#, "type-mismatch"),
        (r#"count(2d6, "a")"#, "type-mismatch"),
        (r#"count(2d{"a"} + 1d6)"#, "type-mismatch"),
        (r#"f(x) = x, f("a"), f(1)"#, "type-mismatch"),
        (r#"f(x) = x + 1, f("a")"#, "type-mismatch"),
        (r#"f(s) = count(2d{"a"}, s), f("b")"#, "unknown-symbol"),
        ("maxed(draw(1, d6))", "type-mismatch"),
        ("p = 4d6, crit({p[0]}k(1d2))", "type-mismatch"),
        ("sum(i in 1..2: $i := 1)", "syntax"),
        ("1d6 given 1 given 1", "syntax"),
        ("4d6k3@1", "syntax"),
        ("d{1..2.5}", "syntax"),
        ("d{1..3: (2)}", "syntax"),
        ("d{1..50000} + d{0..50000}", "program-too-large"),
        ("sum(i in 1..2^40: i)", "too-many-steps"),
    ];
    for (formula, code) in cases {
        assert_eq!(outcome(formula), Err(code), "{formula}");
    }
}

#[test]
fn a_rare_condition_and_an_endless_game_have_exact_odds() {
    let exact = |formula: &str| {
        let program = compile(formula).unwrap();
        let odds = program.exact_odds(&program.inputs(), &Limits::default()).unwrap();
        (odds.first().fractions().unwrap().collect::<Vec<_>>(), odds.first().given())
    };
    let (fractions, given) = exact("p = 20d6, p[0] given p[0] >= 119");
    assert_eq!(fractions, ["20/21", "1/21"]);
    assert!((given.unwrap() * 6f64.powi(20) - 21.0).abs() < 1e-9);
    // The first to roll a six wins, and the first player starts.
    assert_eq!(exact("w = 1d6 == 6 -> 1 ; 1d6 == 6 -> 0 ; w, w").0, ["5/11", "6/11"]);
    assert!((odds("x = 1d100 > 1 -> 1 + x ; 0, x").mean().unwrap() - 99.0).abs() < 1e-8);
}

#[test]
fn a_roll_that_fails_in_one_condition_is_not_counted_again_in_the_next() {
    // An attempt fails with 3/4 and is accepted with 1/6, so a result is reached with 2/11.
    let program = compile("2#(1d4 > 1 -> 1 / 0) given 1d3 > 1").unwrap();
    let inputs = program.inputs();
    let exact = program.exact_odds(&inputs, &Limits::default()).map(drop);
    for error in [program.odds(&inputs).map(drop), exact].map(Result::unwrap_err) {
        assert!((error.probability().unwrap() - 117.0 / 121.0).abs() < 1e-12, "{error}");
    }
}

#[test]
fn questions_about_a_pool_and_its_sets_share_one_walk() {
    // icepool gives this chance. Listing the hands would be far over the budget.
    let both = odds("p = 15d10, nth(sets(p[0]), 1) >= 3 && straight(p[0]) >= 5");
    assert!((both.mean().unwrap() - 0.6117925568).abs() < 1e-9);
    for asked in [
        "count(sets(p[0])) * nth(p[0], 2)",
        "straight(sets(p[0])) + {p[0]}kl1",
        "count(sets(sets(p[0]))) + p[0]",
    ] {
        for pool in ["4d4", "sets(5d3)", "without(3d4, 1d4)"] {
            assert_eq!(check(&format!("p = {pool}, {asked}"), 1000), Compared::AllOdds);
        }
    }
}

#[test]
fn groups_and_parameters_share_that_walk() {
    let mean = |asked: &str| {
        let formula = format!("p = 30d10, gap({{q}}) = nth(q, 1) - nth(q, 30), {asked}");
        odds(&formula).mean().unwrap()
    };
    for other in ["{p[0]}k3", "{p[0]}kl1", "({p[0]}>7)", "gap(p[0])"] {
        let apart = mean("nth(p[0], 2)") + mean(other);
        assert!((mean(&format!("nth(p[0], 2) + {other}")) - apart).abs() < 1e-9, "{other}");
    }
    for asked in [
        "nth(p[0], 2) > 2 -> {p[0]}k2 ; top(p[0])",
        "top(sets(p[0])) * top(p[0]) + p[0]",
        "3 #+ (top(p[0]) + {p[0]}kl1)",
        "top(1d2 == 1 -> p[0] ; p[1]) * {p[0]}dh1",
    ] {
        let formula = format!("p = 3d3, top({{q}}) = nth(q, 1) + count(q), {asked}");
        assert_eq!(check(&formula, 3000), Compared::AllOdds, "{asked}");
    }
}

#[test]
fn counting_a_face_of_an_instance_is_the_same_with_its_dice_held_or_not() {
    let pools = ["4d3", "4d3kh2", "3d3!o", "3d3ro1 [x]", "3d3min2", "(1d3 - 1)d{0.5, 1, 2}"];
    for (pool, asked) in pools.iter().flat_map(|pool| {
        [
            "count(p[0], 1) * 10 + count(p[0], n) + p[0] / 8",
            "count(p{0}, 2) > 1 -> -1 ; {p{0}}k1",
            "crit(count(p[0], 3))",
            "f(x) = count(p[0], x) * p[0], f(1d2)",
            "p[0] + (0 -> count(p[0], 1 / (n - 2)))",
            "count(p[0], 1d3) - count(p[0], 1)",
        ]
        .map(|asked| (pool, asked))
    }) {
        // Asking for a rank holds the dice of every `p`.
        let [asking, holding] =
            ["", ", 0 -> nth(p, 1)"].map(|it| format!("n = 2, p = {pool}, {asked}{it}"));
        assert_eq!(check(&asking, 50_000), Compared::AllOdds, "{asking}");
        let programs = [&asking, &holding].map(|formula| compile(formula).unwrap());
        for seed in 0..20 {
            let [a, b] =
                programs.each_ref().map(|it| Vm::seeded(seed).eval(it, &it.inputs()).unwrap());
            assert_eq!(a, b, "{asking}");
        }
    }
}

#[test]
fn cards_and_dice_with_the_same_faces_stay_apart() {
    let pools = [
        "draw(2, d3)",
        "draw(1, d1)",
        "draw(2, d{1..3: 2})",
        "2d3",
        "4d3",
        "2d1",
        "pool(i in 1..2: 1d3)",
    ];
    for (a, b) in pools.iter().flat_map(|a| pools.map(|b| (a, b))) {
        for asked in ["beats(A, B)", "count(without(A, B))", "nth(sets(pool(A + B)), 1)"] {
            let formula = asked.replace('A', a).replace('B', b);
            assert_eq!(check(&formula, 7000), Compared::AllOdds, "{formula}");
        }
    }
    assert!(
        (odds("count(without(draw(2, d6), 3d6))").mean().unwrap() - 125.0 / 108.0).abs() < 1e-12
    );
    assert!((odds("count(without(2d6u, 3d6))").mean().unwrap() - 125.0 / 108.0).abs() < 1e-12);
}

#[test]
fn a_loop_takes_dice_from_the_top_without_listing_hands() {
    // The highest set is of tens unless fewer than two dice show one.
    let height = odds("p = 14d10, max(v in p[0]: count(p[0], v) > 1 -> v)");
    assert!(
        (height.at_least(10.0) - (1.0 - 0.9f64.powi(14) - 1.4 * 0.9f64.powi(13))).abs() < 1e-12
    );
    let mean = |formula| odds(formula).mean().unwrap();
    assert!((mean("sum(v in 20d6: v == 6 -> 2 ; v >= 4)") - 20.0 * 4.0 / 6.0).abs() < 1e-12);
    assert!((mean("sum(v in 12d10: v >= 8 -> 1d6)") - 12.0 * 0.3 * 3.5).abs() < 1e-12);

    for pool in ["4d3", "pool(2d4 + 2d3)", "3d3!@2", "4d3kl3", "(1d3 - 1)d2", "draw(3, d{1..3: 2})"]
    {
        let looped = |face| format!("p = {pool}, sum(v in p[0]: count(p[0], {face}) * 10 + v)");
        assert_eq!(check(&looped("v"), 1000), Compared::AllOdds, "{pool}");
        let [known, counted] = ["v", "v + 0"].map(|face| odds(&looped(face)));
        assert_eq!(known.outcomes().count(), counted.outcomes().count());
        for (a, b) in known.outcomes().zip(counted.outcomes()) {
            assert!(a.0 == b.0 && (a.1 - b.1).abs() < 1e-12, "{pool}");
        }
    }
}

#[test]
fn joint_odds_and_samples_agree() {
    let program = compile("p = 2d3, nth(p[0], 1), nth(p[0], 2)").unwrap();
    let joint = program.joint_odds(&program.inputs()).unwrap();
    let sampled =
        Sampler::new(&program, &program.inputs(), 1).unwrap().joint(90_000, |_| true).unwrap();
    assert_eq!((joint.rows().len(), sampled.samples()), (6, Some(90_000)));
    for ((values, chance), (seen, share)) in joint.rows().zip(sampled.rows()) {
        let expected = if values[0] == values[1] { 1.0 / 9.0 } else { 2.0 / 9.0 };
        assert!(
            values == seen && (chance - expected).abs() < 1e-15 && (share - expected).abs() < 0.01
        );
    }
}

#[test]
fn a_library_leaves_out_the_macros_that_cannot_be_rolled_alone() {
    let mut compiler = Compiler::new();
    let file = r#"
top({p}) = nth(p, 1)
hits({p}) = count(p, "hit")
resists(kind) = kind == "fire"
runes = 2d{"hit", ""}
damage = 2d6
best = top(damage) + hits(runes) + resists("ice")
"#;
    compiler.add_text("it.roll", file).unwrap();
    let library = Library::from_bytes(&compiler.library().unwrap().output.to_bytes()).unwrap();
    assert!(library.names().eq(["best", "damage"]));
    let best = library.get("best").unwrap();
    assert_eq!(with_dice(&best, &best.inputs(), "2, 5, hit, hit").unwrap(), "7");
    // Another entry's use of its dice does not slow it down.
    let plan = library.get("damage").unwrap().disassemble().to_string();
    assert!(!plan.contains("holds pools"), "{plan}");
}

#[test]
fn the_page_of_questions_has_the_right_answers() {
    let (page, mut checked) = (repository_file("docs/odds.md"), 0);
    for answer in page.split("```text\n").skip(1) {
        let (formula, rest) = answer.split_once("\n```").unwrap();
        let (result, said) = (odds(formula), rest.split("**").nth(1).unwrap());
        let found = match said.strip_suffix('%') {
            Some(_) => format!("{:.2}%", 100.0 * result.probability(Value::Bool(true))),
            None => format!("{:.2}", result.mean().unwrap()),
        };
        assert_eq!(found, said, "{formula}");
        checked += 1;
    }
    assert!(checked >= 12);
}

#[test]
fn the_odds_of_a_pool_that_doubles_are_refused_for_their_memory() {
    let program = compile("g({p}, n) = n == 0 -> count(p) ; g(pool(p + p), n - 1), g(2d1, 60)");
    let program = program.unwrap();
    assert!(program.odds(&program.inputs()).unwrap_err().message().contains("400 MiB"));
}
