//! Tuned code against the general interpreter, on programs with inputs and under tight limits. The
//! fuzzer shares this.

use rollvm::internal::{Effort, Unit, facts_of, general_rolls, program, unit_of, verify};
use rollvm::{DiceSource, Die, Error, Inputs, Limits, Program, Seeded, Value, Vm};

/// Whole, fractional, huge and negative, with the edges of what tuned code takes as small.
const NUMBERS: [f64; 24] = [
    2.0,
    1.0,
    3.0,
    4.0,
    6.0,
    0.0,
    5.0,
    8.0,
    10.0,
    20.0,
    33.0,
    300.0,
    -1.0,
    -7.0,
    2.5,
    0.1,
    -0.5,
    16_777_215.0,
    16_777_216.0,
    -16_777_216.0,
    4_294_967_295.0,
    1e15,
    9_007_199_254_740_991.0,
    -9e15,
];

/// How many rolls succeeded, and how many of those tuned code made.
#[derive(Clone, Copy, Debug, Default)]
pub struct Share {
    pub succeeded: u64,
    pub tuned: u64,
}

/// One formula, for each road.
pub struct Pair {
    formula: String,
    tuned: Program,
    general: Program,
}

/// A source that cannot be wound back, notes what it is asked for, and may run out.
#[derive(Clone, Debug, PartialEq)]
struct Witness {
    dice: Seeded,
    asked: Vec<u32>,
    most: usize,
}

impl DiceSource for Witness {
    fn roll(&mut self, die: Die<'_>) -> Result<u32, Error> {
        // Whether it has a face of 1 tells most listed dice from numbered ones.
        self.asked.push(die.size() ^ die.position_of("1").map_or(0, |at| (at + 1) << 16));
        if self.asked.len() > self.most {
            Err(Error::new("no-more", ""))
        } else {
            self.dice.roll(die)
        }
    }
}

impl Pair {
    pub fn new(formula: &str) -> Option<Self> {
        Some(Self::of_unit(unit_of(&rollvm_compiler::compile(formula).ok()?), formula))
    }

    pub fn of_unit(unit: &Unit, formula: &str) -> Self {
        let [tuned, general] = [Effort::Full, Effort::General]
            .map(|effort| program(verify(unit.clone()).unwrap(), effort).unwrap());
        Self { formula: formula.to_owned(), tuned, general }
    }

    /// Panics unless the roads agree, on the inputs, limits and seed that these bytes choose.
    pub fn check(&self, choices: [u8; 8], share: &mut Share) {
        let [kind, a, b, c, tightness, dice, steps, seed] = choices.map(usize::from);
        // Half of the rolls have only small whole inputs, as games do.
        let numbers = &NUMBERS[..[6, 10, 17, 24][kind % 4]];
        let values = [a, b, c].map(|choice| numbers[choice % numbers.len()]);
        let mut limits = Limits::default();
        (limits.dice, limits.steps) = (400, 8000);
        match tightness % 8 {
            0 => limits.dice = dice as u64 % 16,
            1 => limits.steps = steps as u64,
            2 => (limits.dice, limits.steps) = (dice as u64 % 32, 4 * steps as u64),
            3 => (limits.sides, limits.call_depth) = (dice as u32 % 12, steps % 6),
            _ => {}
        }
        self.check_with(
            &[("a", values[0]), ("b", values[1]), ("c", values[2])],
            limits,
            seed as u64,
            share,
        );
    }

    pub fn check_with(&self, values: &[(&str, f64)], limits: Limits, seed: u64, share: &mut Share) {
        let inputs_of = |program: &Program| {
            let mut inputs = program.inputs();
            values.iter().for_each(|(name, value)| drop(inputs.set(name, *value)));
            inputs
        };
        let (own, general) = (inputs_of(&self.tuned), inputs_of(&self.general));
        let case = || format!("{} with {values:?}, seed {seed}, {limits:?}", self.formula);

        let [mut fast, mut slow] = [seed; 2].map(|seed| Vm::seeded(seed).with_limits(limits));
        let mut declared = Inputs::declare(own.names().chain(["a", "unused"]));
        values.iter().for_each(|(name, value)| drop(declared.set(name, *value)));
        // Another program's inputs, and declared ones, come in by other ways.
        for (way, inputs) in [(0, &own), (1, &own), (2, &own), (0, &general), (0, &declared)] {
            let before = general_rolls(&fast);
            let expected = outcome(&mut slow, &self.general, &general, way);
            assert_eq!(outcome(&mut fast, &self.tuned, inputs, way), expected, "{}", case());
            assert_eq!(fast.state(), slow.state(), "{}", case());
            share.succeeded += u64::from(expected.is_ok());
            share.tuned += u64::from(general_rolls(&fast) == before && expected.is_ok());
        }

        let witness = Witness {
            dice: Seeded::new(seed),
            asked: Vec::new(),
            most: [3, 9, 999, 999][seed as usize % 4],
        };
        let [mut fast, mut slow] =
            [witness.clone(), witness].map(|dice| Vm::new(dice).with_limits(limits));
        for way in [2, 0] {
            let expected = outcome(&mut slow, &self.general, &general, way);
            assert_eq!(outcome(&mut fast, &self.tuned, &own, way), expected, "{}", case());
            assert_eq!(fast.source(), slow.source(), "{}", case());
        }
        self.check_facts(&general, limits, seed, &case);
    }

    /// Every result lies within its bounds, and the worst case is enough for any roll.
    fn check_facts(
        &self,
        inputs: &Inputs,
        mut limits: Limits,
        seed: u64,
        case: &dyn Fn() -> String,
    ) {
        let rolled = Vm::seeded(seed).with_limits(limits).eval(&self.general, inputs);
        if let Ok(total) = rolled {
            let bounds = self.general.bounds(inputs).unwrap();
            let range = bounds.min().unwrap_or(f64::MIN)..=bounds.max().unwrap_or(f64::MAX);
            assert!(range.contains(&total), "{total} is not {bounds}: {}", case());
        }
        let Ok(Some(facts)) = facts_of(&self.general, inputs) else { return };
        let worst = facts.cost.worst().filter(|worst| worst.steps < 10_000 && worst.dice < 1000);
        if let Some(worst) = worst {
            (limits.dice, limits.steps) = (worst.dice, worst.steps);
        }
        match Vm::seeded(seed).with_limits(limits).eval_all(&self.general, inputs) {
            Ok(roll) => {
                for (result, bounds) in roll.results().zip(facts.results) {
                    let within =
                        result.value().as_number().is_none_or(|number| bounds.contains(number));
                    assert!(within, "{} is not {bounds:?}: {}", result.value(), case());
                }
            }
            Err(error) if ["too-many-dice", "too-many-steps"].contains(&error.code()) => {
                assert!(worst.is_none(), "{worst:?} is not enough: {}", case());
            }
            Err(_) => {}
        }
    }
}

/// All that a caller can see of `eval`, `eval_all` or `roll`.
fn outcome(
    vm: &mut Vm<impl DiceSource>,
    program: &Program,
    inputs: &Inputs,
    way: u8,
) -> Result<String, Error> {
    match way {
        0 => vm.eval(program, inputs).map(|total| format!("{:?}", Value::Number(total))),
        1 => vm.eval_all(program, inputs).map(|roll| format!("{roll:?}")),
        _ => vm.roll(program, inputs).map(|roll| {
            let pools = roll.results().flat_map(|result| result.pools());
            let places = pools.map(|pool| (pool.span(), pool.dice().next().map(|die| die.sides())));
            format!("{roll:?} {:?}", Vec::from_iter(places))
        }),
    }
}
