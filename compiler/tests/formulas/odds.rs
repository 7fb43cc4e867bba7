//! Odds against answers worked out by hand.

use rollvm::{Distribution, Limits, Value};
use rollvm_compiler::compile;

use crate::{inputs_of, with_example};

fn odds(formula: &str) -> Distribution {
    let program = compile(formula).unwrap();
    program.odds(&program.inputs()).unwrap().first().clone()
}

fn refusal(formula: &str) -> rollvm::Error {
    let program = compile(formula).unwrap();
    program.odds(&program.inputs()).unwrap_err()
}

fn fraction(formula: &str, outcome: f64) -> Result<String, &'static str> {
    let program = compile(formula).unwrap();
    let odds =
        program.exact_odds(&program.inputs(), &Limits::default()).map_err(|error| error.code())?;
    let index =
        odds.first().outcomes().position(|(value, _)| value == Value::Number(outcome)).unwrap();
    Ok(odds.first().fractions().unwrap().nth(index).unwrap())
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-11 * expected.abs(), "{found} is not {expected}");
}

#[test]
fn fractions_are_in_lowest_terms() {
    // 400 ordered pairs; 39 contain a twenty.
    assert_eq!(fraction("2d20kh1", 20.0).unwrap(), "39/400");
    assert_eq!(fraction("2d6", 7.0).unwrap(), "1/6");
    assert_eq!(fraction("3", 3.0).unwrap(), "1/1");
    assert_eq!(fraction("1d6r<3", 3.0).unwrap(), "1/4");
    assert_eq!(fraction("10d100u", 55.0).unwrap(), "1/17310309456440");
    assert_eq!(
        fraction("f(n) = n > 0 && 1d2 == 2 -> 1 + f(n - 1), f(70)", 70.0).unwrap(),
        format!("1/{}", 1u128 << 70)
    );
    for endless in ["1d6!", "1d6!!", "x = 1d6 == 6 -> 1 + x ; 0, x"] {
        assert_eq!(fraction(endless, 1.0), Err("unbounded-odds"));
    }
}

#[test]
fn statistics_describe_the_outcomes() {
    let d6 = odds("1d6");
    assert_eq!((d6.mean(), d6.min(), d6.max(), d6.tail()), (Some(3.5), Some(1.0), Some(6.0), 0.0));
    assert_near(d6.stddev().unwrap(), (35.0f64 / 12.0).sqrt());
    assert_eq!(
        [0.0, 0.5, 0.51, 1.0, 1.1].map(|share| d6.quantile(share)),
        [Some(1.0), Some(3.0), Some(4.0), Some(6.0), None]
    );
    assert_near(d6.at_least(4.5), 1.0 / 3.0);
    assert_near(d6.at_most(4.0), 2.0 / 3.0);
    assert_near(odds("1d4 == 1").probability(Value::Bool(true)), 0.25);

    let loot = odds(r#"d{"gold": 3, "gem"}"#);
    assert_eq!(
        loot.outcomes().collect::<Vec<_>>(),
        [(Value::Text("gem"), 0.25), (Value::Text("gold"), 0.75)]
    );
    assert_eq!((loot.mean(), loot.quantile(0.5)), (None, None));
}

#[test]
fn the_range_survives_underflow_and_tails_keep_their_digits() {
    let huge = odds("1000d6");
    assert_eq!(
        (huge.min(), huge.max(), huge.mean(), huge.outcomes().len()),
        (Some(1000.0), Some(6000.0), Some(3500.0), 5001)
    );
    assert_eq!(huge.probability(Value::Number(1000.0)), 0.0);
    assert_near(odds("300d6").probability(Value::Number(301.0)), 300.0 * 6f64.powi(-300));
    assert_eq!(odds("2000d6kl3").max(), Some(18.0));
    assert_eq!(odds("1500d{0,2}").outcomes().len(), 1501);
}

#[test]
fn large_pools_and_long_rounds_fit_the_default_budget() {
    // The mean of the k highest is the sum, over each face, of how many of them reach it.
    let highest = |dice: i32, kept: i32, reach: &dyn Fn(i32) -> f64, faces: i32| -> f64 {
        let reaching = |p: f64| {
            let mut counts = vec![1.0];
            for _ in 0..dice {
                counts = (0..=counts.len())
                    .map(|n| {
                        counts.get(n).unwrap_or(&0.0) * (1.0 - p)
                            + n.checked_sub(1).map_or(0.0, |n| counts[n] * p)
                    })
                    .collect();
            }
            counts.iter().zip(0..).map(|(chance, n)| chance * f64::from(kept.min(n))).sum::<f64>()
        };
        (1..=faces).map(|face| reaching(reach(face))).sum()
    };
    assert_near(
        odds("100d20kh50").mean().unwrap(),
        highest(100, 50, &|face| f64::from(21 - face) / 20.0, 20),
    );
    let compounded =
        |total: i32| 0.1f64.powi((total - 1) / 10) * f64::from(10 - (total - 1) % 10) / 10.0;
    assert_near(odds("10d10!!k5").mean().unwrap(), highest(10, 5, &compounded, 200));
    assert_near(odds("200d6!").mean().unwrap(), 840.0);
    assert_near(odds("30d6kh30!").mean().unwrap(), 126.0);
    assert_near(
        odds(&format!("{}0{}", "1d6 + (".repeat(100), ")".repeat(100))).mean().unwrap(),
        350.0,
    );
    assert_near(odds(&format!("{{{}}}dh1dl1", ["2d6"; 40].join(","))).mean().unwrap(), 38.0 * 7.0);

    // Half of the dice succeed. Pairs of tens add the tens again, less one if their number is odd.
    let vampire = with_example("vampire5").compile("successes").unwrap().output;
    let mean = vampire
        .odds(&inputs_of(&vampire, &[("dice", 30.0), ("hunger", 5.0)]))
        .unwrap()
        .first()
        .mean();
    assert_near(mean.unwrap(), 15.0 + 3.0 - (1.0 - 0.8f64.powi(30)) / 2.0);

    // Each attack averages 7.5. The first hit, which is a critical one time in 13, adds 3d6.
    let round = with_example("dnd5e").compile("$sneak_used := 0 ... 20 #+ attack").unwrap().output;
    let mean = round.odds(&inputs_of(&round, &[("sneak_dice", 3.0)])).unwrap().first().mean();
    assert_near(mean.unwrap(), 150.0 + (1.0 - 0.35f64.powi(20)) * 10.5 * 14.0 / 13.0);
}

#[test]
fn two_attacks_average_what_the_tables_say() {
    let turn = with_example("dnd5e").compile("turn").unwrap().output;
    for (ac, mean) in [(10.0, 20.5), (15.0, 15.0), (25.0, 4.0)] {
        assert_near(
            turn.odds(&inputs_of(&turn, &[("ac", ac)])).unwrap().first().mean().unwrap(),
            mean,
        );
    }
}

#[test]
fn endless_chains_state_their_tail() {
    let cases = [
        ("1d2!", 3.0),
        ("50 #+ 1d6!", 210.0),
        ("x = 1d2 == 2 -> 1 + x ; 0, x", 1.0),
        // It splits in two one time in six, so m = 5/6 + 2m/6.
        ("x = 1d6 == 6 -> x + x ; 1, x", 1.25),
        ("n = 0, x = 1d3 == 3 -> $n += 1 ... x ; n, x", 0.5),
    ];
    for (formula, mean) in cases {
        let found = odds(formula);
        assert!(found.tail() > 0.0 && found.tail() < 1e-13, "{formula}");
        assert!((found.mean().unwrap() - mean).abs() < 1e-9, "{formula}");
    }
}

#[test]
fn a_possible_error_is_reported_with_its_probability() {
    let cases = [
        ("1 / (1d6 - 1)", "division-by-zero", 1.0 / 6.0),
        ("1d2 == 1 -> (1d4 - 2)d6 ; 1", "negative-count", 0.125),
        ("1d6, sqrt(1d4 - 3)", "not-a-real-number", 0.5),
        ("(1d2 * 600000)d1", "too-many-dice", 0.5),
    ];
    for (formula, code, probability) in cases {
        let error = refusal(formula);
        assert_eq!(error.code(), code, "{formula}");
        assert_near(error.probability().unwrap(), probability);
    }
    assert_eq!(refusal("600000d1 + 600000d1").code(), "too-many-dice");
}

#[test]
fn work_past_the_budget_suggests_sim() {
    for formula in ["1d100000 * 1d100000", "1d4000000000", "1000000d1000", "1000000d6kh3000"] {
        let error = refusal(formula);
        assert!(
            error.code() == "odds-too-costly" && error.help().unwrap().contains("sim"),
            "{formula}"
        );
    }
}

#[test]
fn odds_meet_a_limit_only_where_some_roll_does() {
    let meets = |formula: &str, dice: u64, steps: u64| {
        let (program, mut limits) =
            (rollvm_compiler::compile(formula).unwrap(), rollvm::Limits::default());
        (limits.dice, limits.steps) = (dice, steps);
        let odds = program.odds_within(&program.inputs(), &limits).err().map(|error| error.code());
        let roll = |seed| {
            rollvm::Vm::seeded(seed).with_limits(limits).eval(&program, &program.inputs()).err()
        };
        assert_eq!(
            odds,
            (0..300).find_map(roll).map(|error| error.code()),
            "{formula} {dice} {steps}"
        );
        odds.is_some()
    };
    for (formula, most) in [
        ("x = 1d2, (x[0] == 1 -> 60d1 ; 0) + (x[0] == 2 -> 60d1 ; 0)", 61),
        ("x = 1d2, (60 * (x[0] - 1))d1 + (70 * (2 - x[0]))d1", 71),
        ("x = 1d3, (x[0] #+ 10d2) + ((4 - x[0]) #+ 10d2)", 41),
        ("x = 1d2, (x[0] == 1 -> 60d1 ; 0), (x[0] == 2 -> {50d2}k1 ; 0)", 61),
        ("(1d2 == 1 -> 60d1 ; 0) + (1d2 == 2 -> 60d1 ; 0)", 122),
    ] {
        assert!(meets(formula, most - 1, 10_000) && !meets(formula, most, 10_000), "{formula}");
    }
    for formula in [
        "100d6kh3",
        "3d2ro1",
        "2d2!odl1",
        "x = 1d2, (x[0] == 1 -> 40d6kh3 ; 0) + (x[0] == 2 -> 40d6kl3 ; 0)",
    ] {
        let refused = (1..120).filter(|&steps| meets(formula, 1000, steps)).count();
        assert!((5..110).contains(&refused), "{formula}");
    }
}

#[test]
fn any_long_work_on_odds_reports_often_and_can_be_cancelled() {
    for formula in ["3000d20", "1d9000 + 1d9000 * 1", "1d700 * 1d700", "100d20kh50", "(1d6!)d6!"] {
        let (program, last) = (rollvm_compiler::compile(formula).unwrap(), std::cell::Cell::new(0));
        let progress = |done: u64| {
            last.set(done);
            done < 3_000_000
        };
        let odds = program.odds_with(&program.inputs(), &rollvm::Limits::default(), progress);
        assert_eq!(odds.unwrap_err().code(), "cancelled", "{formula}");
        assert!(last.get() < 20_000_000, "{formula}");
    }
}
