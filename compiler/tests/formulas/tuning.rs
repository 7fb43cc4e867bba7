//! Seeded properties of the optimiser: tuned code and lanes against the general interpreter.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rollvm::internal::{Effort, general_rolls};
use rollvm::{ColumnSampler, Engine, Limits, Vm};
use rollvm_compiler::{Compiler, compile};

use crate::roads::{Pair, Share};
use crate::{generate, inputs_of, with_example};

/// Pools of every kernel, and some of none, with their numbers in inputs.
fn pools() -> Vec<String> {
    let dice = ["(a)d(b)", "4d6", "(a)dF", "3d{1:2,5,9}"];
    let changes = [
        "",
        "r",
        "ro<(c)",
        "r1r2",
        "r<>(c)",
        "!",
        "!>(c)",
        "!o",
        "!!",
        "!p",
        "!!p",
        "min(c)",
        "max(c)",
        "min2max(c)",
        "ro1min(c)",
        "!!max(c)",
        "u",
    ];
    let readings = [
        "",
        "kh1",
        "kl1",
        "dl1",
        "dh1",
        "kh3",
        "kl(c)",
        "dl(c)",
        "dh2",
        ">=(c)",
        "<(c)f=(b)",
        "<>(c)",
        "=2.5",
        "kh(c)>2",
        "dl1>3f<=(c)",
        "cs",
    ];
    let mut pools = Vec::new();
    for (dice, change) in dice.iter().flat_map(|dice| changes.map(|change| (dice, change))) {
        // A count goes first, so that it is not read as the point of a bare `r` or `!`.
        pools.extend(readings.map(|reading| match reading.starts_with(['<', '>', '=']) {
            true => format!("{dice}{reading}{change}"),
            false if change.is_empty() || change.ends_with(|last: char| !last.is_alphabetic()) => {
                format!("{dice}{change}{reading}")
            }
            false => format!("{dice}{change}sa{reading}"),
        }));
        for questions in [
            "({p[0]}>=(c)) + 100 * ({p[0]}=1)",
            "({p[0]}k(c)) + 100 * ({p[0]}<=2) + p[0] / 8",
            "({p[0]}kl1) + 100 * ({p[0]}<>(c)) + p[0] / 8",
            "({p[0]}=(b)) + {p[0]}k1 / 8",
            "{p[0]}dl1",
        ] {
            pools.push(format!("p = {dice}{change}, {questions}"));
        }
    }
    pools
}

#[test]
fn tuned_code_matches_the_interpreter_on_generated_programs() {
    let (mut rng, mut share, mut compiled) =
        (Xoshiro256PlusPlus::seed_from_u64(1), Share::default(), 0);
    for _ in 0..4000 {
        let mut bytes = [0; 120];
        rng.fill_bytes(&mut bytes);
        let Some(pair) = Pair::new(&generate::formula_with_inputs(&bytes)) else { continue };
        (0..6).for_each(|_| pair.check(rng.next_u64().to_le_bytes(), &mut share));
        compiled += 1;
    }
    // Under tight limits tuned code often stands aside, but the test means little if it always does.
    assert!(compiled > 3000 && share.succeeded > 40_000, "{compiled} {share:?}");
    assert!(share.tuned > share.succeeded * 8 / 10, "{share:?}");
}

#[test]
fn every_kernel_rolls_as_the_general_roller_does() {
    let (mut rng, mut share, mut compiled) =
        (Xoshiro256PlusPlus::seed_from_u64(2), Share::default(), 0);
    for pair in pools().iter().filter_map(|formula| Pair::new(formula)) {
        (0..16).for_each(|_| pair.check(rng.next_u64().to_le_bytes(), &mut share));
        compiled += 1;
    }
    assert!(compiled > pools().len() * 9 / 10, "{compiled}");
    assert!(share.tuned > share.succeeded * 8 / 10, "{share:?}");
}

#[test]
fn kernels_hold_at_the_edges_of_their_storage() {
    let mut share = Share::default();
    for formula in [
        "(a)d(b)kh(c)",
        "(a)d(b)kl(c)>=32",
        "(a)d(b)dl1",
        "(a)d(b)",
        "p = (a)d(b), {p[0]}dh(c), {p[0]}>=(b)",
    ] {
        let pair = Pair::new(formula).unwrap();
        for (a, b) in [
            (255.0, 32.0),
            (256.0, 32.0),
            (255.0, 33.0),
            (255.0, 1.0),
            (3.0, 4_294_967_295.0),
            (0.0, 6.0),
        ] {
            for c in [0.0, 1.0, 254.0, 255.0, 256.0, 1e15] {
                pair.check_with(&[("a", a), ("b", b), ("c", c)], Limits::default(), 2, &mut share);
            }
        }
    }
    assert_eq!((share.succeeded, share.tuned), (900, 900));
}

#[test]
fn every_instruction_can_do_the_work_of_the_one_before() {
    let shapes =
        ["X + b", "X + 3", "X - c", "c - X", "max(X, c)", "max(1, X)", "min(X, 4)", "(X > c)"];
    let wrap = |outer: &str, inner: &str| outer.replace('X', &format!("({inner})"));
    let (mut rng, mut share) = (Xoshiro256PlusPlus::seed_from_u64(3), Share::default());
    for (first, second) in shapes.iter().flat_map(|first| shapes.map(|second| (first, second))) {
        for last in shapes.iter().chain(&["X >= c -> 1d4 ; 2d6"]) {
            let pair = Pair::new(&wrap(last, &wrap(second, &wrap(first, "1d6 + a")))).unwrap();
            (0..4).for_each(|_| pair.check(rng.next_u64().to_le_bytes(), &mut share));
        }
    }
    assert!(share.tuned > share.succeeded * 8 / 10 && share.succeeded > 5000, "{share:?}");
}

#[test]
fn awkward_programs_match_the_interpreter() {
    let long =
        (0..400).map(|n| format!("(1d6 > a -> 1d{} ; b)", n + 1)).collect::<Vec<_>>().join(" + ");
    let formulas = [
        "a #+ (b #+ 1d6)",
        "x = 1, y = 2, t = 0, (a #+ ($t := x ... $x := y ... $y := t + 1d4 ... 0)) ... x * 1000 + y",
        "x = 1, (a #+ ($x := x / 2 + 1d4)) + x",
        "a #* (1d6 + b)",
        "g(n) = n <= 1 -> 1d4 ; g(n - 1) + g(n - 2), g(a)",
        "laps = 0, go = 1d6 > 1 -> $laps += 1 ... 1 + go ; 0, a #+ go",
        "floor((1d20 + a) * 1.5) + floor(a * b / 3) + floor((a - 1d8) / 4) + (a - 1d8) % b",
        // A value that its bounds call fractional can still be made in whole numbers.
        "3d6min(a / 2) + {4d6max(b / 2)}k3 + 2d6min(1d2 * 4 / 2)",
        "$g := 1d4 / 2 ... (g < 2 -> ($g := 1) ; 0) ... 1d6 ... -g",
        &long,
    ];
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(3);
    for formula in formulas {
        let (pair, mut share) = (Pair::new(formula).unwrap(), Share::default());
        (0..150).for_each(|_| pair.check(rng.next_u64().to_le_bytes(), &mut share));
        assert!(share.tuned > share.succeeded / 10, "{formula}: {share:?}");
    }
}

#[test]
fn the_example_games_never_need_the_general_interpreter() {
    let games = [
        "blades",
        "cthulhu",
        "dnd5e",
        "fate",
        "ironsworn",
        "loot",
        "pathfinder2e",
        "savage-worlds",
        "shadowrun",
        "vampire5",
    ];
    for game in games {
        let library = with_example(game).library().unwrap().output;
        for name in library.names() {
            let (program, mut vm) = (library.get(name).unwrap(), Vm::seeded(1));
            let mut inputs = program.inputs();
            let unset: Vec<String> = inputs
                .names()
                .filter(|name| inputs.get(name).is_none())
                .map(str::to_owned)
                .collect();
            unset.iter().for_each(|name| inputs.set(name, 2.0).unwrap());
            (0..200).for_each(|_| _ = vm.roll(&program, &inputs).unwrap());
            assert_eq!(general_rolls(&vm), 0, "{game}: {name}");
        }
    }
}

#[test]
fn a_roll_that_gives_up_is_made_again_with_the_same_dice() {
    let formula = "down(n) = n <= 0 -> 0 ; 1d6 + down(n - 1), down(a)";
    let [tuned, general] = [Effort::Full, Effort::General]
        .map(|effort| Compiler::new().with_effort(effort).compile(formula).unwrap().output);
    let [mut fast, mut slow] = [7; 2].map(Vm::seeded);
    for (depth, given_up) in [(3.0, 0), (30.0, 1), (3.0, 1)] {
        let expected = slow.eval(&general, &inputs_of(&general, &[("a", depth)]));
        assert_eq!(fast.eval(&tuned, &inputs_of(&tuned, &[("a", depth)])), expected);
        assert_eq!((fast.state(), general_rolls(&fast)), (slow.state(), given_up));
    }
}

#[test]
fn an_input_may_go_from_whole_to_fractional_and_back() {
    let program = compile("k = 7, 1d1 + a * 2 + k").unwrap();
    let (mut vm, mut inputs) = (Vm::seeded(1), program.inputs());
    let (slot, other) = (inputs.slot("a").unwrap(), compile("k = 100, a + k").unwrap());
    for value in [3.0, 4.0, 0.25, 5.0, 1e15, -2.0, -0.0] {
        inputs.set_slot(slot, value).unwrap();
        assert!(inputs.set_slot(slot, f64::NAN).is_err());
        assert_eq!(inputs.get("a").map(f64::to_bits), Some((value + 0.0).to_bits()));
        assert_eq!(vm.eval(&program, &inputs), Ok(8.0 + 2.0 * value));
        assert_eq!(vm.eval(&other, &inputs), Ok(100.0 + value));
    }
    assert_eq!(general_rolls(&vm), 0);
}

#[test]
fn any_number_of_inputs_reach_tuned_code() {
    for count in [1, 2, 3, 5, 6, 10, 11, 16, 17, 200, 300] {
        let names = Vec::from_iter((0..count).map(|index| format!("x{index:03}")));
        let terms = names.iter().zip(1..).map(|(name, weight)| format!("{weight} * {name}"));
        let program = compile(&terms.collect::<Vec<_>>().join(" + ")).unwrap();
        let (mut vm, mut inputs) = (Vm::seeded(1), program.inputs());
        for turn in 1..4 {
            names
                .iter()
                .zip(1..)
                .for_each(|(name, at)| inputs.set(name, f64::from(at * turn)).unwrap());
            let expected: u32 = (1..=count).map(|at| at * at * turn).sum();
            assert_eq!(vm.eval(&program, &inputs), Ok(expected.into()), "{count}");
        }
        assert_eq!(general_rolls(&vm) == 0, count < 255, "{count}");
    }
}

/// Rows take turns among these inputs. Returns whether lanes took the program and were compared.
fn columns_match_the_odds(formula: &str, kinds: &[[f64; 3]]) -> bool {
    const EACH: usize = 2000;
    let Ok(program) = compile(formula) else { return false };
    let mut limits = Limits::default();
    limits.odds_steps = 3_000_000;
    let names: Vec<(usize, &str)> = ["a", "b", "c"]
        .into_iter()
        .enumerate()
        .filter(|(_, name)| program.inputs().slot(name).is_ok())
        .collect();
    let odds_of = |kind: &[f64; 3]| {
        let values: Vec<_> = names.iter().map(|&(at, name)| (name, kind[at])).collect();
        program.odds_within(&inputs_of(&program, &values), &limits).ok().map(|odds| (*kind, odds))
    };
    let kinds: Vec<_> = kinds.iter().filter_map(odds_of).collect();
    if kinds.is_empty() {
        return false;
    }
    let column = |at: usize| {
        Vec::from_iter(kinds.iter().map(|(kind, _)| kind[at]).cycle().take(EACH * kinds.len()))
    };
    let columns: Vec<Vec<f64>> = names.iter().map(|&(at, _)| column(at)).collect();
    let names: Vec<&str> = names.iter().map(|&(_, name)| name).collect();
    let (mut sampler, mut out) = (
        ColumnSampler::new(&program, &program.inputs(), &names, 3).unwrap(),
        vec![0.0; EACH * kinds.len()],
    );
    sampler
        .fill(&Vec::from_iter(columns.iter().map(Vec::as_slice)), &mut out)
        .unwrap_or_else(|error| panic!("{formula}: {error:?}"));

    // By the Dvoretzky-Kiefer-Wolfowitz inequality, a fair sampler strays this far once in 10^7.
    let slack = (2e7f64.ln() / (2.0 * EACH as f64)).sqrt();
    for (first, (kind, odds)) in kinds.iter().enumerate() {
        let mut samples: Vec<f64> = out.iter().copied().skip(first).step_by(kinds.len()).collect();
        samples.sort_by(f64::total_cmp);
        for &sample in samples.iter().step_by(EACH / 20).chain(samples.last()) {
            let share = samples.partition_point(|&other| other <= sample) as f64 / EACH as f64;
            assert!(
                odds.first().probability(rollvm::Value::Number(sample)) > 0.0,
                "{formula} gave {sample} for {kind:?}"
            );
            assert!(
                (odds.first().at_most(sample) - share).abs() < slack,
                "{formula} is unfair for {kind:?}"
            );
        }
    }
    sampler.engine() == Engine::Lanes
}

#[test]
fn every_kernel_has_its_odds_in_columns() {
    let kinds =
        [[3.0, 6.0, 2.0], [1.0, 4.0, 3.0], [4.5, 10.0, 2.5], [0.0, 3.0, 0.0], [2.0, 5.0, 40.0]];
    let compared = pools().iter().filter(|formula| columns_match_the_odds(formula, &kinds)).count();
    assert!(compared > pools().len() * 8 / 10, "{compared}");
}

#[test]
fn generated_programs_have_their_odds_in_columns() {
    let (mut rng, mut compared) = (Xoshiro256PlusPlus::seed_from_u64(4), 0);
    for _ in 0..700 {
        let mut bytes = [0; 120];
        rng.fill_bytes(&mut bytes);
        let kinds = [[2.0, 3.0, 1.0], [1.0, 4.0, 2.0], [0.0, 2.5, -1.0], [6.0, 2.0, 1e13]];
        compared +=
            usize::from(columns_match_the_odds(&generate::formula_with_inputs(&bytes), &kinds));
    }
    assert!(compared > 300, "{compared}");
}

#[test]
fn vectors_are_fair_where_most_draws_are_rejected_or_sums_are_large() {
    let kinds = [
        [1.0, 8191.0, 0.0],
        [1.0, 7282.0, 0.0],
        [1.0, 8193.0, 0.0],
        [200.0, 2.0, 0.0],
        [3.0, 100.0, 0.0],
    ];
    assert!(columns_match_the_odds("(a)d(b)", &kinds));
    assert!(columns_match_the_odds("(a)d9000", &[[1.0, 0.0, 0.0], [2.5, 0.0, 0.0], [0.0; 3]]));

    // A quarter of the draws for this die are rejected. Keeping them would favour every third face.
    let program = compile("(a)d3221225472 % 3").unwrap();
    let (mut sampler, mut out) =
        (ColumnSampler::new(&program, &program.inputs(), &["a"], 1).unwrap(), [0.0; 9000]);
    sampler.fill(&[&[1.0; 9000]], &mut out).unwrap();
    let shares = [0.0, 1.0, 2.0].map(|rest| out.iter().filter(|&&rolled| rolled == rest).count());
    assert!(shares.iter().all(|share| (2800..3200).contains(share)), "{shares:?}");
    let error = sampler.fill(&[&[1.0, -0.5]], &mut [0.0; 2]).unwrap_err();
    assert_eq!((error.code(), error.sample()), ("negative-count", Some(1)));

    let program = compile("(a)d8000 / a").unwrap();
    let (mut sampler, mut out) =
        (ColumnSampler::new(&program, &program.inputs(), &["a"], 1).unwrap(), [0.0; 8]);
    sampler.fill(&[&[16_000.0; 8]], &mut out).unwrap();
    assert!(out.iter().all(|mean| (3900.0..4100.0).contains(mean)), "{out:?}");

    let program = compile("(a)d1min(b)").unwrap();
    let mut sampler = ColumnSampler::new(&program, &program.inputs(), &["a", "b"], 1).unwrap();
    let (counts, least, mut out) =
        ([16_382.0, 16_383.0, 20_000.0, 5.0], [8192.0, 2.0, 3.0, 8193.0], [0.0; 4]);
    sampler.fill(&[&counts, &least], &mut out).unwrap();
    assert_eq!(out, [0, 1, 2, 3].map(|row| counts[row] * least[row]));
}

#[test]
fn rerolls_that_are_parted_stay_two_passes() {
    for formula in ["1d4ro1sro2", "1d4ro1cs4ro2", "1d4ro1>2ro2"] {
        let program = rollvm_compiler::compile(formula).unwrap();
        let mut vm = rollvm::Vm::new(rollvm::Scripted::new([1, 2, 3]));
        vm.eval(&program, &program.inputs()).unwrap();
        assert_eq!(vm.source().finish(), Ok(()), "{formula}");
    }
}
