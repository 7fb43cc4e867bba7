//! Statistical tests of every engine on every CPU path. They are seeded, so they cannot flake.

use rollvm::internal::{columns_on_cpu_path, cpu_path_names, implied_odds, on_cpu_path};
use rollvm::{ColumnSampler, Engine, Sampler, SamplerOptions, Vm};
use rollvm_compiler::compile;

const SAMPLES: usize = 200_000;
/// A fair test statistic is further than this many deviations out once in two million.
const LIMIT: f64 = 5.0;

/// Samples of a formula from the interpreter, and from each engine on each CPU path.
fn every_way(formula: &str) -> Vec<(String, Vec<f64>)> {
    let (program, mut vm) = (compile(formula).unwrap(), Vm::seeded(3));
    let inputs = program.inputs();
    let mut ways = vec![(
        "eval".to_owned(),
        (0..SAMPLES).map(|_| vm.eval(&program, &inputs).unwrap()).collect(),
    )];
    for (path, cpu) in cpu_path_names().into_iter().enumerate() {
        // Each path has its own seed, or they would only repeat one another's samples.
        let (seed, mut samples) = (path as u64, vec![0.0; SAMPLES]);
        for (engine, tables) in [
            (Engine::Table, true),
            (Engine::Lanes, true),
            (Engine::Lanes, false),
            (Engine::Scalar, false),
        ] {
            let mut options = SamplerOptions::default();
            (options.engine, options.table_steps) =
                (Some(engine), if tables { 50_000_000 } else { 0 });
            on_cpu_path(Sampler::with_options(&program, &inputs, seed, &options).unwrap(), path)
                .fill(&mut samples)
                .unwrap();
            ways.push((format!("{engine:?} on {cpu}, tables: {tables}"), samples.clone()));
        }
        let columns = ColumnSampler::new(&program, &inputs, &[], 0).unwrap();
        columns_on_cpu_path(columns, seed + 100, path).fill(&[], &mut samples).unwrap();
        ways.push((format!("columns on {cpu}"), samples));
    }
    ways
}

/// Pearson's chi-squared as a normal deviate, by Wilson and Hilferty's cube root.
fn misfit(samples: &[f64], odds: &[(f64, f64)]) -> f64 {
    let mut seen = vec![0.0; odds.len()];
    for sample in samples {
        let Ok(index) = odds.binary_search_by(|outcome| outcome.0.total_cmp(sample)) else {
            return f64::INFINITY;
        };
        seen[index] += 1.0;
    }
    // Neighbours are pooled until each cell expects enough.
    let mut cells = vec![(0.0, 0.0)];
    for (seen, outcome) in seen.into_iter().zip(odds) {
        let cell = cells.last_mut().unwrap();
        *cell = (cell.0 + seen, cell.1 + outcome.1 * samples.len() as f64);
        if cell.1 >= 20.0 {
            cells.push((0.0, 0.0));
        }
    }
    let (rest, last) = (cells.pop().unwrap(), cells.last_mut().unwrap());
    *last = (last.0 + rest.0, last.1 + rest.1);
    let chi_squared: f64 =
        cells.iter().map(|(seen, expected)| (seen - expected).powi(2) / expected).sum();
    let freedom = (cells.len() - 1) as f64;
    let variance = 2.0 / (9.0 * freedom);
    (((chi_squared / freedom).cbrt() - 1.0 + variance) / variance.sqrt()).abs()
}

/// The correlation of samples this far apart, as a normal deviate.
fn correlation(samples: &[f64], lag: usize) -> f64 {
    let mean = samples.iter().sum::<f64>() / samples.len() as f64;
    let variance = samples.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / samples.len() as f64;
    let products: f64 =
        samples.iter().zip(&samples[lag..]).map(|(a, b)| (a - mean) * (b - mean)).sum();
    (products / variance / ((samples.len() - lag) as f64).sqrt()).abs()
}

/// Neighbouring samples and lanes; the next word of a table's stream; the same lane of the next
/// vector, half block and block; and the next chunk.
const LAGS: [usize; 9] = [1, 2, 4, 8, 32, 128, 256, 65_536, 131_072];

fn odds_of(formula: &str) -> Vec<(f64, f64)> {
    let program = compile(formula).unwrap();
    program
        .odds(&program.inputs())
        .unwrap()
        .first()
        .outcomes()
        .map(|(x, p)| (x.as_number().unwrap(), p))
        .collect()
}

#[test]
fn samples_fit_the_odds_and_are_independent() {
    let attack = "r = 1d20, r[0] == 20 -> 4d6 + 4 ; r[0] >= 8 -> 2d6 + 4 ; 0";
    for formula in
        ["1d20", "7d6", "4d6kh3", "3d6!", "(1d4)d6", "1d3000", "1d3 #+ 1d4 * 1d2", attack]
    {
        let odds = odds_of(formula);
        for (way, samples) in every_way(formula) {
            assert!(misfit(&samples, &odds) < LIMIT, "{formula} by {way}");
            LAGS.iter().for_each(|&lag| {
                assert!(correlation(&samples, lag) < LIMIT, "{formula} by {way}, {lag} apart")
            });
        }
    }
}

/// How unevenly a huge die's faces fall, both by remainder and by range.
fn huge_misfit(faces: &[f64], sides: f64) -> f64 {
    let even = |cells: u8| {
        (0..cells).map(|cell| (f64::from(cell), 1.0 / f64::from(cells))).collect::<Vec<_>>()
    };
    let remainders: Vec<f64> = faces.iter().map(|face| face % 15.0).collect();
    let ranges: Vec<f64> = faces.iter().map(|face| ((face - 1.0) / sides * 64.0).floor()).collect();
    misfit(&remainders, &even(15)).max(misfit(&ranges, &even(64)))
}

#[test]
fn a_die_near_two_to_the_32_sides_is_fair() {
    // With three quarters of 2^32 sides, a sampler that never redraws favours every third face.
    for sides in [3_221_225_472.0, 4_294_967_295.0] {
        for (way, faces) in every_way(&format!("1d{sides}")) {
            assert!(huge_misfit(&faces, sides) < LIMIT, "d{sides} by {way}");
        }
    }
}

#[test]
fn the_tests_catch_biased_samplers() {
    let draw = |formula: &str| every_way(formula).swap_remove(0).1;
    // One roll in a hundred is made with advantage; and a d20 is taken from one byte by remainder.
    assert!(misfit(&draw("1d100 <= 8 -> 2d20kh1 ; 1d20"), &odds_of("1d20")) > LIMIT);
    assert!(misfit(&draw("(1d256 - 1) % 20 + 1"), &odds_of("1d20")) > LIMIT);
    assert!(huge_misfit(&draw("floor((1d4294967295 - 1) * 0.75) + 1"), 3_221_225_472.0) > LIMIT);
    for lag in LAGS {
        // One lane in thirty-one repeats an earlier sample.
        let mut echoing = draw("1d20");
        (lag..SAMPLES).step_by(31).for_each(|index| echoing[index] = echoing[index - lag]);
        assert!(correlation(&echoing, lag) > LIMIT, "{lag} apart");
    }
}

#[test]
fn tables_imply_the_odds_to_within_a_trillionth() {
    let formulas = [
        "1d1",
        "1d2",
        "1d20 + 5",
        "100d6",
        "1000d6",
        "10d10!!k5",
        "3d6!",
        "1d65536",
        "1d50000",
        "1d200 * 1d200",
        "d{1:4000000000, 2}",
    ];
    let mut options = SamplerOptions::default();
    options.table_steps = 100_000_000;
    for formula in formulas {
        let (program, odds) = (compile(formula).unwrap(), odds_of(formula));
        let sampler = Sampler::with_options(&program, &program.inputs(), 1, &options).unwrap();
        assert_eq!(sampler.engine(), Engine::Table, "{formula}");
        let mut gaps: Vec<f64> = odds.iter().map(|outcome| outcome.1).collect();
        for (value, share) in implied_odds(&sampler).concat() {
            gaps[odds.binary_search_by(|outcome| outcome.0.total_cmp(&value)).unwrap()] -= share;
        }
        let distance = gaps.iter().map(|gap| gap.abs()).sum::<f64>() / 2.0;
        assert!(distance < 1e-14, "{formula} is off by {distance}");
    }
}

#[test]
fn the_odds_that_tables_come_from_match_exact_fractions() {
    for formula in ["100d6", "30d20kh10", "12d6r1kl4 * 1d4", "p = 20d10, ({p[0]}>=6) + ({p[0]}=10)"]
    {
        let program = compile(formula).unwrap();
        let exact = program.exact_odds(&program.inputs(), &Default::default()).unwrap();
        let distance: f64 = exact
            .first()
            .outcomes()
            .zip(odds_of(formula))
            .map(|(exact, float)| (exact.1 - float.1).abs())
            .sum();
        assert!(distance < 1e-14, "{formula} is off by {distance}");
    }
}
