//! Each of rollvm's paths as something to time. No time is trusted until its mean has been checked.

use std::hint::black_box;

use rand_xoshiro::rand_core::SeedableRng;
use rollvm::{Limits, Program, Sampler, Vm};
use rollvm_compiler::{Cache, compile};

use crate::timing::{Work, repeating};
use crate::workloads::{Generator, Workload};

/// How many samples a batch holds. Its output stays in the first-level cache.
pub const BATCH: usize = 2048;

/// A program, for a formula that is known to be good.
pub fn program(formula: &str) -> Program {
    compile(formula).expect("workloads compile")
}

/// The mean and deviation that every contender must reproduce.
#[derive(Clone, Copy)]
pub struct Truth {
    mean: f64,
    deviation: f64,
}

impl Truth {
    const ROLLS: usize = 10 * BATCH;

    /// Taken from the plain loop, which shares no code with any engine.
    pub fn of(mut plain: impl FnMut(&mut [f64])) -> Self {
        let mut rolls = vec![0.0; 20 * Self::ROLLS];
        rolls.chunks_mut(BATCH).for_each(&mut plain);
        let mean = rolls.iter().sum::<f64>() / rolls.len() as f64;
        let variance =
            rolls.iter().map(|roll| (roll - mean).powi(2)).sum::<f64>() / rolls.len() as f64;
        Self { mean, deviation: variance.sqrt() }
    }

    /// Stops the benchmark unless this is a plausible mean for the workload.
    pub fn check(self, mean: f64) {
        let allowed = 5.0 * self.deviation / (Self::ROLLS as f64).sqrt();
        assert!((mean - self.mean).abs() < allowed, "a mean of {mean} should be {}", self.mean);
    }

    /// Single rolls as work.
    pub fn rolling<'a>(self, mut roll: impl FnMut() -> f64 + 'a) -> Work<'a> {
        self.check((0..Self::ROLLS).map(|_| roll()).sum::<f64>() / Self::ROLLS as f64);
        repeating(roll)
    }

    /// Batches as work, whose unit is still one roll.
    pub fn filling<'a>(self, mut fill: impl FnMut(&mut [f64]) + 'a) -> Work<'a> {
        let mut rolls = vec![0.0; Self::ROLLS];
        rolls.chunks_mut(BATCH).for_each(&mut fill);
        self.check(rolls.iter().sum::<f64>() / Self::ROLLS as f64);
        in_batches(move || fill(black_box(&mut rolls[..BATCH])))
    }
}

fn in_batches<'a>(mut batch: impl FnMut() + 'a) -> Work<'a> {
    Box::new(move |count| (0..count.div_ceil(BATCH as u64)).for_each(|_| batch()))
}

/// The truth about a workload.
pub fn truth(workload: &Workload) -> Truth {
    let mut rng = Generator::seed_from_u64(99);
    Truth::of(|out| (workload.plain)(&mut rng, out))
}

/// Every way to roll a workload, by name.
pub fn rolls(workload: &Workload) -> Vec<(&'static str, Work<'static>)> {
    let (truth, Workload { formula, plain, .. }) = (truth(workload), *workload);
    let ready = || {
        let program = program(formula);
        (Vm::seeded(1), program.inputs(), program)
    };
    let sampler = || Sampler::new(&program(formula), &program(formula).inputs(), 1).unwrap();

    let (mut vm, inputs, program) = ready();
    let roll = move || {
        black_box(vm.roll(black_box(&program), &inputs).unwrap()).value().as_number().unwrap()
    };
    let (mut vm, inputs, program) = ready();
    let eval = move || vm.eval(black_box(&program), &inputs).unwrap();
    let (mut vm, cache) = (Vm::seeded(1), Cache::new(10_000));
    let cached = move || {
        let program = cache.get(black_box(formula)).unwrap();
        vm.eval(&program, &program.inputs()).unwrap()
    };
    let (mut one, mut many, mut rng) = (sampler(), sampler(), Generator::seed_from_u64(1));
    vec![
        ("roll", truth.rolling(roll)),
        ("eval", truth.rolling(eval)),
        ("cache", truth.rolling(cached)),
        ("sample", truth.rolling(move || one.sample().unwrap())),
        ("fill", truth.filling(move |out| many.fill(out).unwrap())),
        ("plain", truth.filling(move |out| plain(&mut rng, out))),
    ]
}

/// The work that comes before or instead of rolling, by name.
pub fn preparations(workload: &Workload) -> Vec<(&'static str, Work<'static>)> {
    let formula = workload.formula;
    let [first, second, third] = [(); 3].map(|()| program(formula));
    let mut work = vec![
        ("compile", repeating(move || compile(black_box(formula)).unwrap())),
        ("sampler", repeating(move || Sampler::new(&first, &first.inputs(), 1).unwrap())),
    ];
    if let Ok(odds) = second.odds(&second.inputs()) {
        truth(workload).check(odds.first().mean().unwrap());
        work.push(("odds", repeating(move || second.odds(&second.inputs()).unwrap())));
    }
    if third.exact_odds(&third.inputs(), &Limits::default()).is_ok() {
        work.push((
            "exact",
            repeating(move || third.exact_odds(&third.inputs(), &Limits::default()).unwrap()),
        ));
    }
    work
}

/// `Sampler::fill` on the instruction set with this index.
pub fn fill_on(workload: &Workload, path: usize) -> Work<'static> {
    let program = program(workload.formula);
    let mut sampler =
        rollvm::internal::on_cpu_path(Sampler::new(&program, &program.inputs(), 1).unwrap(), path);
    truth(workload).filling(move |out| sampler.fill(out).unwrap())
}

/// One word of the vector generator for each sample, and nothing else.
pub fn floor() -> Work<'static> {
    let mut words = vec![0; BATCH];
    in_batches(move || rollvm::internal::fill_words(1, black_box(&mut words)))
}
