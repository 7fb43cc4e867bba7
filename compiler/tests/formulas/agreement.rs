//! One meaning on every engine. The fuzzer shares this.
//!
//! The reference is the unoptimised interpreter, walked through every sequence of dice.

use std::collections::BTreeMap;

use rollvm::internal::{
    Effort, LibraryBuilder, Unit, cpu_path_names, on_cpu_path, program, unit_of, verify,
};
use rollvm::{
    DiceSource, Die, Distribution, Engine, Error, Library, Limits, Program, Sampler,
    SamplerOptions, Vm,
};

/// How much of a formula could be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Compared {
    Nothing,
    Rolls,
    SomeOdds,
    AllOdds,
}

/// Panics unless every way of running the formula agrees.
pub fn check(formula: &str, walks: usize) -> Compared {
    match rollvm_compiler::compile(formula) {
        Ok(compiled) => check_unit(unit_of(&compiled), formula, walks),
        Err(_) => Compared::Nothing,
    }
}

/// The same for any bytecode. `formula` names it in messages.
pub fn check_unit(unit: &Unit, formula: &str, walks: usize) -> Compared {
    let [optimized, plain] = [Effort::Full, Effort::None]
        .map(|effort| program(verify(unit.clone()).unwrap(), effort).unwrap());
    let mut library = LibraryBuilder::default();
    library.add("it", unit_of(&optimized)).unwrap();
    let reloaded =
        Library::from_bytes(&library.finish().unwrap().to_bytes()).unwrap().get("it").unwrap();
    for seed in 0..4 {
        let expected = rolled(&plain, seed);
        for program in [&optimized, &reloaded] {
            let (trace, generator) = rolled(program, seed);
            assert_eq!(trace, expected.0, "{formula}");
            // An inlined call takes no depth, so the limit can be met a few dice later.
            assert!(generator == expected.1 || trace == Err("too-deep"), "{formula}");
        }
    }
    if plain.inputs().names().any(|name| plain.inputs().get(name).is_none()) {
        assert_eq!(plain.odds(&plain.inputs()).unwrap_err().code(), "missing-input");
        return Compared::Nothing;
    }
    let walk = Walk::of(&plain, walks);
    let mut compared = Compared::Rolls;
    for program in [&plain, &optimized] {
        let odds = program.odds_within(&program.inputs(), &limits());
        // Any other error says that a roll can fail, and so must say how often.
        if odds.as_ref().is_err_and(|error| error.code() == "odds-too-costly") {
            return compared;
        }
        match &odds {
            Ok(odds) => {
                walk.check_outcomes(odds.results(), formula);
                let (bounds, odds) = (program.bounds(&program.inputs()).unwrap(), odds.first());
                let holds = bounds.min() <= odds.min()
                    && bounds.max().is_none_or(|it| odds.max() <= Some(it));
                assert!(holds, "{formula} is not {bounds}");
            }
            Err(error) => walk.check_failure(error, formula),
        }
        match program.exact_odds(&program.inputs(), &limits()) {
            Ok(exact) => walk.check_outcomes(exact.results(), formula),
            Err(error) if error.code() == "odds-too-costly" => {}
            // Only a walk that could not end is any reason for that.
            Err(error) if error.code() == "unbounded-odds" => {
                assert!(walk.unseen > 0.0, "{formula}")
            }
            Err(error) => walk.check_failure(&error, formula),
        }
        if odds.as_ref().is_ok_and(|odds| odds.results().len() > 1) {
            walk.check_joint(program, formula);
        }
        check_samples(program, odds.as_ref().map(|odds| odds.results()), formula);
        compared = if walk.unseen == 0.0 { Compared::AllOdds } else { Compared::SomeOdds };
    }
    compared
}

fn limits() -> Limits {
    let mut limits = Limits::default();
    (limits.odds_steps, limits.call_depth) = (20_000_000, 64);
    limits
}

/// The trace and generator state after a roll, once `eval` and `eval_all` are seen to match it.
fn rolled(program: &Program, seed: u64) -> (Result<String, &'static str>, [u8; 32]) {
    let (inputs, [mut roller, mut all, mut one]) = (program.inputs(), [seed; 3].map(Vm::seeded));
    let totals = |roll: &rollvm::Roll<'_>| {
        let values: Vec<String> =
            roll.results().map(|result| format!("{:?}", result.value())).collect();
        format!("{values:?} {:?}", roll.effects().collect::<Vec<_>>())
    };
    let roll = roller.roll(program, &inputs).map_err(|error| error.code());
    assert_eq!(
        all.eval_all(program, &inputs).map(|roll| totals(&roll)).map_err(|error| error.code()),
        roll.map(|roll| totals(&roll))
    );
    assert_eq!(
        one.eval(program, &inputs).map_err(|error| error.code()),
        roll.map(|roll| roll.value().as_number().unwrap())
    );
    let trace = roll.map(|roll| format!("{roll:?}"));
    assert_eq!([all.state(), one.state()], [roller.state(); 2]);
    (trace, roller.state())
}

/// A source that counts through every sequence of dice, as an odometer does.
#[derive(Default)]
struct Odometer {
    /// Each die's position and size.
    dice: Vec<(u32, u32)>,
    next: usize,
    chance: f64,
}

impl DiceSource for Odometer {
    fn roll(&mut self, die: Die<'_>) -> Result<u32, Error> {
        if self.chance < 1e-7 || self.next > 60 {
            return Err(Error::new("unseen", "too unlikely to follow"));
        }
        if self.next == self.dice.len() {
            self.dice.push((0, die.size()));
        }
        (self.next, self.chance) = (self.next + 1, self.chance / f64::from(die.size()));
        Ok(self.dice[self.next - 1].0)
    }
}

/// What was found by brute force.
pub struct Walk {
    /// For each result, the probability of each outcome's bits.
    results: Vec<BTreeMap<u64, f64>>,
    /// The same for all the results together.
    rows: BTreeMap<Vec<u64>, f64>,
    failed: f64,
    /// The probability of the sequences that were not followed.
    pub unseen: f64,
}

impl Walk {
    pub fn of(program: &Program, most: usize) -> Self {
        let mut walk = Self {
            results: vec![BTreeMap::new(); program.clauses().len()],
            rows: BTreeMap::new(),
            failed: 0.0,
            unseen: 0.0,
        };
        let (mut vm, inputs) =
            (Vm::new(Odometer::default()).with_limits(limits()), program.inputs());
        let mut covered = 0.0;
        for _ in 0..most {
            (vm.source().next, vm.source().chance) = (0, 1.0);
            let values: Result<Vec<f64>, _> = vm
                .eval_all(program, &inputs)
                .map(|roll| roll.results().map(|r| r.value().as_number().unwrap()).collect());
            let odometer = vm.source();
            covered += odometer.chance;
            match values {
                Ok(values) => {
                    let row = values.iter().map(|x| x.to_bits()).collect();
                    *walk.rows.entry(row).or_default() += odometer.chance;
                    walk.results.iter_mut().zip(values).for_each(|(seen, x)| {
                        *seen.entry(x.to_bits()).or_default() += odometer.chance
                    })
                }
                Err(error) if error.code() == "unseen" => walk.unseen += odometer.chance,
                Err(_) => walk.failed += odometer.chance,
            }
            while odometer.dice.pop_if(|die| die.0 + 1 == die.1).is_some() {}
            let Some(turning) = odometer.dice.last_mut() else { return walk };
            turning.0 += 1;
        }
        walk.unseen += (1.0 - covered).max(1e-15);
        walk
    }

    fn allows(&self, seen: f64, claimed: f64) -> bool {
        (seen - 1e-11..=seen + self.unseen + 1e-11).contains(&claimed)
    }

    pub fn check_outcomes(&self, results: &[Distribution], formula: &str) {
        assert_eq!(self.failed, 0.0, "odds hid an error of {formula}");
        for (result, seen) in results.iter().zip(&self.results) {
            let claimed: BTreeMap<u64, f64> =
                result.outcomes().map(|(x, p)| (x.as_number().unwrap().to_bits(), p)).collect();
            assert!(
                (claimed.values().sum::<f64>() + result.tail() - 1.0).abs() < 1e-12
                    && result.tail() < 1e-13,
                "{formula}"
            );
            assert!(
                self.unseen > 0.0 || claimed.keys().eq(seen.keys()),
                "the outcomes of {formula} differ"
            );
            for bits in claimed.keys().chain(seen.keys()) {
                let [seen, claimed] =
                    [seen, &claimed].map(|odds| odds.get(bits).copied().unwrap_or(0.0));
                assert!(
                    self.allows(seen, claimed),
                    "{formula}: P({}) is {seen}, not {claimed}",
                    f64::from_bits(*bits)
                );
            }
        }
    }

    fn check_joint(&self, program: &Program, formula: &str) {
        let joint = match program.joint_odds_with(&program.inputs(), &limits(), |_| true) {
            Ok(joint) => joint,
            Err(error) => return assert_eq!(error.code(), "odds-too-costly", "{formula}"),
        };
        let bits = |x: &rollvm::Value<'_>| x.as_number().unwrap().to_bits();
        let claimed: BTreeMap<Vec<u64>, f64> =
            joint.rows().map(|(row, p)| (row.iter().map(bits).collect(), p)).collect();
        for row in claimed.keys().chain(self.rows.keys()) {
            let [seen, claimed] =
                [&self.rows, &claimed].map(|odds| odds.get(row).copied().unwrap_or(0.0));
            assert!(self.allows(seen, claimed), "{formula}: a row has {seen}, not {claimed}");
        }
    }

    fn check_failure(&self, error: &Error, formula: &str) {
        assert!(self.failed + self.unseen > 0.0, "{formula} cannot fail, but odds gave {error:?}");
        let probability = error.probability().unwrap_or_else(|| panic!("{formula}: {error:?}"));
        assert!(
            self.allows(self.failed, probability),
            "{formula} fails with {}, not as {error:?}",
            self.failed
        );
    }
}

fn check_samples(program: &Program, odds: Result<&[Distribution], &Error>, formula: &str) {
    const SAMPLES: u64 = 1500;
    // By the Dvoretzky-Kiefer-Wolfowitz inequality, a fair sampler strays this far once in 10^12.
    let slack = (2e12f64.ln() / (2.0 * SAMPLES as f64)).sqrt();
    for engine in [Engine::Table, Engine::Lanes, Engine::Scalar] {
        let mut options = SamplerOptions::default();
        (options.engine, options.limits) = (Some(engine), limits());
        let sampler = || Sampler::with_options(program, &program.inputs(), 7, &options).unwrap();
        let histogram = sampler().histogram(SAMPLES);
        let elsewhere = on_cpu_path(sampler(), cpu_path_names().len() - 1).histogram(SAMPLES);
        assert_eq!(format!("{histogram:?}"), format!("{elsewhere:?}"), "{formula}");
        match (odds, histogram) {
            (Ok(odds), Ok(histogram)) => {
                for (odds, counted) in odds.iter().zip(histogram.results()) {
                    for (value, _) in counted.outcomes().step_by(counted.outcomes().len() / 20 + 1)
                    {
                        let x = value.as_number().unwrap();
                        assert!(odds.probability(value) > 0.0, "{engine:?} gave {x} for {formula}");
                        assert!(
                            (odds.at_most(x) - counted.at_most(x)).abs() < slack,
                            "{engine:?} is unfair on {formula}"
                        );
                    }
                }
            }
            (Ok(_), Err(error)) => panic!("{engine:?} failed on {formula}: {error:?}"),
            (Err(error), Ok(_)) => {
                assert!(error.probability().unwrap() < 0.02, "{engine:?} hid an error of {formula}")
            }
            (Err(_), Err(_)) => {}
        }
    }
}
