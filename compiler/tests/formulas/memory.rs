//! What is allocated, counted by the allocator.

use allocation_counter::measure;
use rollvm::{ColumnSampler, Sampler, Vm};
use rollvm_compiler::{Cache, compile};

use crate::{outcome, with_example};

const MIB: u64 = 1 << 20;

#[test]
fn a_warm_vm_allocates_nothing() {
    let formulas = [
        "1d20 + ^x",
        "4d6kh3",
        "10d6!r1u>5cssd",
        "(1d4)d6[fire] + 3[cold]",
        "3#{2d6, 1d8}k1",
        "p = 600d6s, {p[0]}>=5, {p[0]}k1",
        "f(n) = n > 0 -> 1d6 + f(n - 1), f(9)",
        "turn",
        "nth(sets(10d10), 1) + straight(6d6) + beats(3d6, 2d6) + without(6d6, 4d6)",
        "p = draw(5, d{1..13: 4}), sum(v in p[0]: count(p[0], v)), {pool(i in 1..6: 4d6kh3)}k(1d4)",
        r#"count(6d{"hit, hit", "2 hit, surge", ""}, "hit") + 6d10ro<8@2 + 3d6!!@@2"#,
        "x = 1d6, x[0] given x[0] > 2",
        "crit(2d{1: (1d3), 2, 6: (1d4 - 1)}! + 1d6!!) + maxed(2d6)",
    ];
    let (compiler, mut vm) = (with_example("dnd5e"), Vm::seeded(1));
    for formula in formulas {
        let program = compiler.compile(formula).unwrap().output;
        let mut inputs = program.inputs();
        let mut roll = |times: u32| {
            for _ in 0..times {
                _ = vm.eval(&program, &inputs);
                _ = vm.roll(&program, &inputs).map(|roll| inputs.apply(&roll));
                _ = vm.eval_all(&program, &inputs);
            }
        };
        roll(2000);
        let counted = measure(|| roll(200));
        assert_eq!(counted.count_total, 0, "{formula}");
    }
}

#[test]
fn a_cache_hit_and_a_warm_sampler_allocate_nothing() {
    let (cache, mut vm, mut out) = (Cache::new(10), Vm::seeded(1), vec![0.0; 100_000]);
    let (tabled, wide) =
        (cache.get("8d6").unwrap(), compile("(^n)d6 + 1d1000 * 1d1000 * 1d1000").unwrap());
    let mut samplers =
        [&tabled, &wide].map(|program| Sampler::new(program, &program.inputs(), 1).unwrap());
    let (mut columns, counts) =
        (ColumnSampler::new(&wide, &wide.inputs(), &["n"], 1).unwrap(), vec![2.0; out.len()]);
    let mut run = || {
        let program = cache.get("8d6").unwrap();
        vm.eval(&program, &program.inputs()).unwrap();
        samplers.iter_mut().for_each(|sampler| sampler.fill(&mut out).unwrap());
        columns.fill(&[&counts], &mut out).unwrap();
    };
    run();
    assert_eq!(measure(run).count_total, 0);
}

#[test]
fn the_cache_stays_within_its_bytes_under_a_flood() {
    for terms in [1, 30, 3000] {
        let cache = Cache::new(500);
        let flood = measure(|| {
            (0..30_000 / terms).for_each(|n| {
                drop(cache.get(&format!("{}{n}", "d{1,2}!o[x]+".repeat(terms))).unwrap())
            })
        });
        assert!(flood.bytes_current < 500 * 4096 && cache.len() <= 500, "{terms} terms: {flood:?}");
        assert!(terms > 30 || !cache.is_empty());
    }
}

#[test]
fn input_past_a_limit_is_refused_in_little_memory() {
    let formulas = [
        "999999999d6",
        "1000000000 #+ 1000000000 #+ 1d6",
        "1d2!>1 + 1d4294967295!>1",
        "a = 100#1, b = 100#a, c = 100#b, 100#c",
        "f(n) = n -> f(n) + 1, f(1)",
    ];
    for formula in formulas {
        let peak = measure(|| assert!(outcome(formula).is_err(), "{formula}")).bytes_max;
        assert!(peak < 200 * MIB, "{formula} took {} MiB", peak / MIB);
    }
    let program = compile("1d100000 * 1d1000").unwrap();
    assert!(measure(|| assert!(program.odds(&program.inputs()).is_err())).bytes_max < 900 * MIB);
}

#[test]
fn a_histogram_takes_no_more_memory_for_more_samples() {
    let program = compile("1d6, 8d6").unwrap();
    let sampler = Sampler::new(&program, &program.inputs(), 1).unwrap();
    let [short, long] =
        [200_000, 4_000_000].map(|samples| measure(|| drop(sampler.histogram(samples))).bytes_max);
    assert!(long < short + 4096, "{short} grew to {long}");
}
