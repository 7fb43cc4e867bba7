//! What a sample may and may not depend on, and how samplers fail.

use std::sync::atomic::{AtomicU64, Ordering};

use rollvm::internal::{columns_on_cpu_path, cpu_path_names, implied_odds, on_cpu_path};
use rollvm::{ColumnSampler, Engine, Sampler, SamplerOptions};
use rollvm_compiler::compile;

const ENGINES: [Engine; 3] = [Engine::Table, Engine::Lanes, Engine::Scalar];

fn sampler(formula: &str, adjust: impl FnOnce(&mut SamplerOptions)) -> Sampler {
    let (program, mut options) = (compile(formula).unwrap(), SamplerOptions::default());
    adjust(&mut options);
    Sampler::with_options(&program, &program.inputs(), 5, &options).unwrap()
}

fn on(engine: Engine, formula: &str) -> Sampler {
    sampler(formula, |options| options.engine = Some(engine))
}

#[test]
fn samples_do_not_depend_on_the_cpu_or_on_how_calls_are_split() {
    for engine in ENGINES {
        let new = || on(engine, "1d4 > 1 -> (1d3)d6 + 6d6kh3 ; 2d7!");
        let mut whole = vec![0.0; 70_000];
        new().fill(&mut whole).unwrap();
        for path in 0..cpu_path_names().len() {
            let (mut sampler, mut pieces) = (on_cpu_path(new(), path), Vec::new());
            for length in [1, 255, 256, 700, 3, 30_000, 0, 38_778] {
                let mut piece = vec![0.0; length];
                sampler.fill(&mut piece).unwrap();
                pieces.extend(piece.into_iter().chain(sampler.sample()));
            }
            assert!(pieces[..70_000] == whole, "{engine:?}");
        }
        let histogram = new().histogram(70_000).unwrap();
        for ((value, _), count) in
            histogram.first().outcomes().zip(histogram.first().counts().unwrap())
        {
            assert_eq!(
                whole.iter().filter(|&&sample| Some(sample) == value.as_number()).count() as u64,
                count
            );
        }
    }
}

#[test]
fn histograms_are_the_same_on_any_number_of_threads() {
    for (formula, outcomes) in [
        ("3d6", 1000),
        ("1d20, 1d6 / 1d7", 1000),
        ("1d1000 * 1d1000 / 7 - 900", 5000),
        ("1d500", 100),
    ] {
        for engine in ENGINES {
            let sampler = sampler(formula, |options| {
                (options.engine, options.limits.outcomes) = (Some(engine), outcomes)
            });
            let [one, two, five] = [1, 2, 5].map(|threads| {
                serde_json::to_string(&sampler.histogram_with(300_001, threads, |_| true).unwrap())
                    .unwrap()
            });
            assert!(one == two && one == five, "{formula} on {engine:?}");
        }
    }
}

#[test]
fn a_histogram_is_binned_one_past_its_limit_and_keeps_its_true_statistics() {
    for engine in ENGINES {
        let [listed, binned] = [100, 99].map(|limit| {
            sampler("1d100", |options| {
                (options.engine, options.limits.outcomes) = (Some(engine), limit)
            })
            .histogram(50_000)
            .unwrap()
        });
        let (listed, binned) = (listed.first(), binned.first());
        assert_eq!((listed.outcomes().len(), listed.bin_width()), (100, None));
        assert_eq!((binned.outcomes().len(), binned.bin_width()), (51, Some(2.0)));
        assert_eq!(
            (binned.min(), binned.max(), binned.counts().unwrap().sum::<u64>()),
            (Some(1.0), Some(100.0), 50_000)
        );
        assert!((binned.mean().unwrap() - listed.mean().unwrap()).abs() < 1e-9);
        assert!((binned.stddev().unwrap() - listed.stddev().unwrap()).abs() < 1e-9);
    }
}

#[test]
fn each_engine_declines_what_it_cannot_run_faithfully() {
    let cases = [
        ("100d6", Engine::Table),
        ("x = 1d6 == 6 -> 6 + x ; 1, x", Engine::Table),
        ("1d6, 1d8", Engine::Lanes),
        ("1 / (20d6 - 20)", Engine::Lanes),
        ("1d1000 * 1d1000 * 1d1000", Engine::Lanes),
        ("f(n) = n > 0 -> 1d1000 * 1d1000 + f(n - 1), f(1d3)", Engine::Lanes),
        ("f(n) = n > 0 -> 1d1000 * 1d1000 + f(n - 1), f(1d30)", Engine::Scalar),
        ("(1d2 * 600000)d6kh5", Engine::Scalar),
    ];
    for (formula, engine) in cases {
        assert_eq!(sampler(formula, |_| {}).engine(), engine, "{formula}");
    }
}

#[test]
fn a_run_too_short_to_fill_the_lanes_is_rolled_one_by_one() {
    let engine = |samples| {
        sampler("1000000d6kh5", |options| options.expected_samples = Some(samples)).engine()
    };
    assert_eq!([engine(20), engine(1000)], [Engine::Scalar, Engine::Lanes]);
}

#[test]
fn a_row_does_not_depend_on_the_other_rows() {
    let program = compile("n #+ (1d4 > 2 -> (n)d6! ; (n)d20u) + (n)d(n + 1)kh2").unwrap();
    let roll = |others: f64| {
        let counts = Vec::from_iter((0..600).map(|row| if row % 7 == 0 { 3.0 } else { others }));
        let (mut sampler, mut out) =
            (ColumnSampler::new(&program, &program.inputs(), &["n"], 1).unwrap(), vec![0.0; 600]);
        sampler.fill(&[&counts], &mut out).unwrap();
        assert_eq!(sampler.engine(), Engine::Lanes);
        Vec::from_iter(out.into_iter().step_by(7))
    };
    assert!(roll(0.0) == roll(3.0) && roll(3.0) == roll(15.0));
}

#[test]
fn a_short_run_builds_no_tables() {
    let tables = |samples| {
        implied_odds(&sampler("30d20kh10", |options| options.expected_samples = Some(samples)))
            .len()
    };
    assert_eq!([tables(100), tables(1_000_000)], [0, 1]);
}

#[test]
fn the_lowest_failing_sample_is_reported_and_sleeping_lanes_raise_nothing() {
    for engine in ENGINES {
        let failing = || on(engine, "1d2 == 1 -> 1 / (1d100000 - 1) ; (min(1d100000 - 2, 1))d1");
        let mut one_by_one = failing();
        let first = (0..).find(|_| one_by_one.sample().is_err()).unwrap();
        assert!(one_by_one.sample().is_ok());
        for threads in [1, 3] {
            assert_eq!(
                failing().histogram_with(2_000_000, threads, |_| true).unwrap_err().sample(),
                Some(first)
            );
        }
        assert!(failing().histogram(first).is_ok());
        assert!(
            on(engine, "x = 1d6 - 1, x[0] -> 1 / x[0] + (x[0] - 1)d6 ; 0")
                .histogram(10_000)
                .is_ok()
        );
    }
}

#[test]
fn no_engine_hides_a_limit_or_invents_one() {
    let cases = [
        ("60d6 + 40d6", None),
        ("60d6 + 41d6", Some("too-many-dice")),
        ("(1d2 + 97)d6kh1", None),
        ("(1d2 + 98)d6kh1", Some("too-many-dice")),
        ("9 #+ 10d6kh3", None),
        ("1d3 * 5 #+ 10d6kh3", Some("too-many-dice")),
        ("97d6!", Some("too-many-dice")),
        ("1d2 * 400 #+ 1", Some("too-many-steps")),
        ("1d51", Some("too-many-sides")),
    ];
    for ((formula, code), engine) in
        cases.into_iter().flat_map(|case| ENGINES.map(|engine| (case, engine)))
    {
        let tight = sampler(formula, |options| {
            (options.engine, options.limits.dice, options.limits.steps, options.limits.sides) =
                (Some(engine), 100, 1000, 50);
        });
        assert_eq!(
            tight.histogram(2000).err().map(|error| error.code()),
            code,
            "{formula} on {engine:?}"
        );
    }
}

#[test]
fn progress_can_stop_a_run() {
    let told = AtomicU64::new(0);
    let histogram = on(Engine::Table, "3d6")
        .histogram_with(1 << 50, 2, |done| told.fetch_max(done, Ordering::Relaxed) < 100_000)
        .unwrap();
    assert!(histogram.is_partial());
    assert_eq!(
        [histogram.samples(), histogram.first().counts().unwrap().sum()],
        [told.into_inner(); 2]
    );
}

#[test]
fn text_has_a_histogram_but_is_no_number() {
    let mut loot = sampler(r#"d{"gold", "gem"}"#, |_| {});
    assert_eq!(
        loot.histogram(1000)
            .unwrap()
            .first()
            .outcomes()
            .filter_map(|outcome| outcome.0.as_text())
            .collect::<Vec<_>>(),
        ["gem", "gold"]
    );
    assert_eq!(loot.sample().unwrap_err().code(), "text-result");
    assert_eq!(loot.fill(&mut [0.0; 1000]).unwrap_err().code(), "text-result");
}

#[test]
fn columns_give_each_row_its_own_inputs() {
    let counts: Vec<f64> = (0..1000).map(|row| f64::from(row % 13)).collect();
    let bonuses: Vec<f64> = (0..1000).map(|row| f64::from(row * 1000)).collect();
    for formula in [
        "(n)d6 + bonus",
        "(n)d6k(n) + bonus + 0 * 8d6k3",
        "n #+ 1d6 + bonus / max(n, 1) * 0 ... $bonus += (n)d6",
        "f(k) = k > 0 -> 1d6 + f(k - 1), f(n) + bonus",
    ] {
        let program = compile(formula).unwrap();
        let new = || ColumnSampler::new(&program, &program.inputs(), &["n", "bonus"], 9).unwrap();
        let (mut whole, mut pieces) = (vec![0.0; 1000], vec![0.0; 1000]);
        new().fill(&[&counts, &bonuses], &mut whole).unwrap();
        assert!((0..1000).all(|row| (counts[row]..=6.0 * counts[row]).contains(&(whole[row] - bonuses[row]))), "{formula}");

        let mut split = columns_on_cpu_path(new(), 9, cpu_path_names().len() - 1);
        for rows in [0..1, 1..300, 300..301, 301..1000] {
            split
                .fill(&[&counts[rows.clone()], &bonuses[rows.clone()]], &mut pieces[rows])
                .unwrap();
        }
        assert!(whole == pieces, "{formula}");
    }
}

#[test]
fn a_bad_row_is_named_and_the_rows_before_it_stand() {
    let program = compile("(n)d1").unwrap();
    for (bad, code) in [
        (-1.0, "negative-count"),
        (f64::NAN, "not-a-real-number"),
        (1e300, "number-too-large"),
        (2e6, "too-many-dice"),
    ] {
        let (mut counts, mut out) = (vec![3.0; 600], vec![0.0; 600]);
        counts[400] = bad;
        let error = ColumnSampler::new(&program, &program.inputs(), &["n"], 1)
            .unwrap()
            .fill(&[&counts], &mut out)
            .unwrap_err();
        assert_eq!((error.code(), error.sample(), &out[..400]), (code, Some(400), &counts[..400]));
    }
    let mut sampler = ColumnSampler::new(&program, &program.inputs(), &["n"], 1).unwrap();
    assert_eq!(sampler.fill(&[&[1.0]], &mut [0.0; 2]).unwrap_err().code(), "wrong-columns");
}

#[test]
fn a_slow_run_can_be_stopped_after_a_few_samples() {
    for formula in ["1000000d6kh5", "(500000 + 1d6)d6kh5", "400000d6uo"] {
        let program = rollvm_compiler::compile(formula).unwrap();
        let sampler = rollvm::Sampler::new(&program, &program.inputs(), 1).unwrap();
        let histogram = sampler.histogram_with(1_000_000, 1, |_| false).unwrap();
        assert!(
            histogram.is_partial() && histogram.samples() <= 8,
            "{formula}: {}",
            histogram.samples()
        );
    }
}
