//! Seeded properties over generated programs.

use std::cell::RefCell;
use std::collections::BTreeMap;

use proptest::prelude::any;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::agreement::{Compared, check};
use crate::generate;

/// How far each of so many generated programs could be compared.
fn agreement(cases: u32, formula: fn(&[u8]) -> String) -> BTreeMap<Compared, u32> {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 300,
        ..Config::default()
    };
    let reached = RefCell::new(BTreeMap::<Compared, u32>::new());
    let outcome =
        TestRunner::new(config).run(&proptest::collection::vec(any::<u8>(), 0..90), |bytes| {
            let compared = check(&formula(&bytes), 10_000);
            *reached.borrow_mut().entry(compared).or_default() += 1;
            Ok(())
        });
    outcome.unwrap();
    reached.into_inner()
}

#[test]
fn every_engine_agrees_on_pools_as_values() {
    let reached = agreement(500, generate::formula_with_pools);
    assert!(reached[&Compared::AllOdds] > 200 && reached[&Compared::SomeOdds] > 20, "{reached:?}");
}

#[test]
fn every_engine_agrees_on_macros_that_come_back() {
    let reached = agreement(100, generate::formula_with_returns);
    assert!(reached[&Compared::AllOdds] > 15 && reached[&Compared::SomeOdds] > 30, "{reached:?}");
}

#[test]
fn every_engine_agrees_on_generated_programs() {
    // The test means little unless most programs compile, and can be walked to the end.
    let reached = agreement(700, generate::formula);
    assert!(reached[&Compared::AllOdds] > 300 && reached[&Compared::SomeOdds] > 20, "{reached:?}");
    assert!(reached.get(&Compared::Rolls).is_none_or(|&refused| refused < 35), "{reached:?}");
}

#[test]
fn every_pair_of_modifiers_has_the_odds_that_rolling_gives() {
    let modifiers = [
        "", "kh2", "kl1", "dh1", "!o", "!", "!!", "!p", "ro1", "r1", "u", "uo", "u>1", "min2",
        "max2", "min1.5",
    ];
    let mut refused = Vec::new();
    for (first, second) in
        modifiers.iter().flat_map(|first| modifiers.map(|second| (first, second)))
    {
        for formula in
            [format!("3d4{first}sa{second}"), format!("2d{{1,2:2,5}}{first}sa{second}>=2")]
        {
            let compared = check(&formula, 4000);
            assert!(compared > Compared::Nothing, "{formula}");
            refused.extend((compared == Compared::Rolls).then_some(formula));
        }
    }
    // Only endless explosions may cost more than the tests allow, and few of those.
    assert!(
        refused.len() <= 24 && refused.iter().all(|formula| formula.contains('!')),
        "{refused:?}"
    );
}

#[test]
fn every_cap_has_the_odds_that_rolling_gives() {
    for drawn in ["!", "!!", "!p", "!!p", "!o", "!>2", "ro<3", "r<3", "ro>=3", "r1r4"] {
        for cap in ["@0", "@1", "@2", "@@1", "@@2", "@2@@1"] {
            for after in ["", "kh2", ">=3", "min2"] {
                let formula = format!("3d4{drawn}{cap}{after}");
                assert_eq!(check(&formula, 20_000), Compared::AllOdds, "{formula}");
            }
        }
    }
}

#[test]
fn every_sum_of_pools_rolls_as_the_interpreter_does() {
    let terms = [
        "2d6",
        "3",
        "0.5",
        "2d4kh1",
        "2d3!",
        "(1d4)d6",
        "(1d4 + 1)d6",
        "(1d2 - 1d2)d6",
        "(2d3kl1)d4!",
    ];
    for (a, b) in terms.iter().flat_map(|a| terms.map(|b| (a, b))) {
        for formula in [
            format!("{a} + {b} - 2"),
            format!("{a} - {b} + 1d8"),
            format!("{a} - ({b} + 1)"),
            format!("{a} ... {b}"),
            format!("({a})d2 - {b}"),
        ] {
            assert!(check(&formula, 1) >= Compared::SomeOdds, "{formula}");
        }
    }
}

#[test]
fn every_operator_counts_the_faces_that_it_says() {
    for (operator, count) in [("=", 1), ("<>", 5), ("<", 1), ("<=", 2), (">", 4), (">=", 5)] {
        let program =
            rollvm_compiler::compile(&format!("6d6{operator}2s, 6d6=9f{operator}2")).unwrap();
        let counted = crate::with_dice(&program, &program.inputs(), "1,2,3,4,5,6,1,2,3,4,5,6");
        assert_eq!(counted, Ok(format!("{count}, -{count}")), "{operator}");
    }
}

#[test]
fn every_constant_pool_rolls_as_the_general_roller_does() {
    for (count, sides) in
        [(1, 1), (2, 20), (4, 6), (10, 10), (255, 32), (256, 3), (9, 33), (3, u32::MAX)]
    {
        for modifier in [
            "", "kh1", "kl1", "dl1", "dh1", "kh3", "kl3", "k0", "k99", "dl5", "!", ">=2", ">=2.5",
            ">=0",
        ] {
            let formula = format!("{count}d{sides}{modifier} + 2");
            let least = match (count, sides) {
                (1, 1) if modifier == "!" => Compared::Nothing,
                // The odds of these may cost more than the tests allow.
                (255.., _) | (_, u32::MAX) => Compared::Rolls,
                _ => Compared::SomeOdds,
            };
            assert!(check(&formula, 1) >= least, "{formula}");
        }
    }
}
