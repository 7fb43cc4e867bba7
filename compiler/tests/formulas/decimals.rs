//! Decimals against exact fractions, on every engine.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rollvm::internal::Effort;
use rollvm::{ColumnSampler, Engine, Scripted, Vm};
use rollvm_compiler::{Compiler, compile};

use crate::{inputs_of, outcome, with_dice};

/// A fraction in lowest terms.
#[derive(Clone, Copy, PartialEq)]
struct Fraction {
    top: i128,
    bottom: i128,
}

impl Fraction {
    fn new(top: i128, bottom: i128) -> Self {
        let (mut a, mut b) = (top.abs(), bottom.abs());
        while b != 0 {
            (a, b) = (b, a % b);
        }
        Self { top: top * bottom.signum() / a, bottom: bottom.abs() / a }
    }

    fn floor(self) -> i128 {
        self.top.div_euclid(self.bottom)
    }

    fn apply(self, op: char, other: Self) -> Option<Self> {
        let (a, b, both) =
            (self.top * other.bottom, other.top * self.bottom, self.bottom * other.bottom);
        Some(match op {
            '+' => Self::new(a + b, both),
            '-' => Self::new(a - b, both),
            '*' => Self::new(self.top * other.top, both),
            _ if b == 0 => return None,
            '/' => Self::new(a, b),
            _ => Self::new(a - Self::new(a, b).floor() * b, both),
        })
    }

    /// The nearest double, if it is a decimal of at most twelve digits.
    fn short(self) -> Option<f64> {
        let fits = |ten: i128| {
            ten % self.bottom == 0 && (self.top * (ten / self.bottom)).abs() < 10i128.pow(12)
        };
        (0..12).any(|places| fits(10i128.pow(places))).then(|| self.top as f64 / self.bottom as f64)
    }
}

/// A number as people write it, such as 90, 1.15 or 0.7.
fn written(rng: &mut impl Rng) -> Fraction {
    let [most, ten] = [[20, 1], [200, 1], [40, 10], [300, 100], [20, 100], [2000, 1000]]
        [rng.next_u32() as usize % 6];
    let step = [1, 5][rng.next_u32() as usize % 2];
    Fraction::new((1 + i128::from(rng.next_u32()) % most) / step * step, ten)
}

/// What an expression of `a`, `b`, `c` and `e` comes to, by each road, for each row.
fn on_every_road(formula: &str, rows: &[[f64; 4]]) -> [Vec<f64>; 3] {
    let rolled = |effort| {
        let program = Compiler::new().with_effort(effort).compile(formula).unwrap().output;
        let eval = |row: &[f64; 4]| {
            let inputs = inputs_of(&program, &Vec::from_iter(NAMES.into_iter().zip(*row)));
            Vm::seeded(1).eval(&program, &inputs).unwrap()
        };
        rows.iter().map(eval).collect()
    };
    let program = compile(formula).unwrap();
    let mut sampler = ColumnSampler::new(&program, &program.inputs(), &NAMES, 1).unwrap();
    let columns = [0, 1, 2, 3].map(|at| Vec::from_iter(rows.iter().map(|row| row[at])));
    let mut lanes = vec![0.0; rows.len()];
    sampler.fill(&columns.each_ref().map(Vec::as_slice), &mut lanes).unwrap();
    assert_eq!(sampler.engine(), Engine::Lanes);
    [rolled(Effort::None), rolled(Effort::Full), lanes]
}

const NAMES: [&str; 4] = ["a", "b", "c", "e"];

#[test]
fn every_decision_is_that_of_exact_fractions() {
    let (mut rng, mut checked, mut on_the_edge) = (Xoshiro256PlusPlus::seed_from_u64(1), 0, 0);
    let ops = ['+', '-', '*', '/', '%'];
    for (first, second, third) in
        ops.into_iter().flat_map(|a| ops.into_iter().flat_map(move |b| ops.map(|c| (a, b, c))))
    {
        let (mut rows, mut exact) = (Vec::new(), Vec::new());
        while rows.len() < 300 {
            let [a, b, c, e] = [(); 4].map(|()| written(&mut rng));
            let left = a.apply(first, b).and_then(|it| it.apply(second, c));
            let Some((left, whole)) = left.and_then(|left| Some((left, left.apply(third, e)?)))
            else {
                continue;
            };
            rows.push([a, b, c, e].map(|it| it.short().unwrap()));
            exact.push((left, e, whole));
        }
        let (left, whole) = (
            format!("((a {first} b) {second} c)"),
            format!("(((a {first} b) {second} c) {third} e)"),
        );
        type Decision<'a> = &'a dyn Fn(Fraction, Fraction, Fraction) -> Option<f64>;
        let decisions: [(String, Decision<'_>); 6] = [
            (whole.clone(), &|_, _, x| x.short()),
            (format!("floor{whole}"), &|_, _, x| Some(x.floor() as f64)),
            (format!("ceil{whole}"), &|_, _, x| Some(-(-x.top).div_euclid(x.bottom) as f64)),
            (format!("round{whole}"), &|_, _, x| {
                Some((x.top.signum() * ((2 * x.top.abs() + x.bottom) / (2 * x.bottom))) as f64)
            }),
            (format!("{left} >= e -> 7 ; 3"), &|x, e, _| {
                Some(if x.top * e.bottom >= e.top * x.bottom { 7.0 } else { 3.0 })
            }),
            (format!("{left} == e"), &|x, e, _| Some(f64::from(x == e))),
        ];
        for (formula, decide) in decisions {
            let [general, tuned, lanes] = on_every_road(&formula, &rows);
            assert!(general == tuned && general == lanes, "{formula}");
            for ((found, &(left, e, whole)), row) in general.into_iter().zip(&exact).zip(&rows) {
                let Some(expected) = decide(left, e, whole) else { continue };
                assert_eq!(found, expected, "{formula} with {row:?}");
                (checked, on_the_edge) =
                    (checked + 1, on_the_edge + usize::from(whole.bottom <= 2));
            }
        }
    }
    assert!(checked > 200_000 && on_the_edge > 10_000, "{checked} {on_the_edge}");
}

#[test]
fn designers_lines_come_out_as_on_paper() {
    for (formula, expected) in [
        ("floor(100 * 1.15)", 115.0),
        ("ceil(50 * 1.1)", 55.0),
        ("90 * 0.7 >= 63", 1.0),
        ("1.1 + 2.2", 3.3),
        ("round(1.005 * 100)", 101.0),
        ("5.5 % 1.1", 0.0),
        ("(1000.1 - 1000) * 10", 1.0),
        ("1.05 ^ 5", 1.2762815625),
        ("sqrt(1.21)", 1.1),
        ("floor(1 / 49 * 49)", 1.0),
        ("4 / 3 + 1 / 3 == 5 / 3", 1.0),
        ("300 #+ 1 / 3", 100.0),
        ("(45 * 1.4)d1", 63.0),
        ("10d{0.1}", 1.0),
        ("floor(10000000000000 * 1.15)", 11_500_000_000_000.0),
        ("floor(2.9999999)", 2.0),
        ("ceil(3.00000000001 + 1)", 5.0),
        ("floor((10^15 - 1) / 10^14)", 9.0),
        ("(2^52 + 1) + 2^51", 6_755_399_441_055_745.0),
        ("floor(sqrt(10^14 - 1))", 9_999_999.0),
    ] {
        assert_eq!(outcome(formula), Ok(expected), "{formula}");
    }
}

#[test]
fn odds_labels_and_text_show_the_decimals_that_were_meant() {
    let program = compile("1d3 * 0.1 + 1d3 * 0.1").unwrap();
    let odds = program.odds(&program.inputs()).unwrap();
    let outcomes = odds.first().outcomes().map(|(value, _)| value.to_string());
    assert_eq!(Vec::from_iter(outcomes), ["0.2", "0.3", "0.4", "0.5", "0.6"]);
    assert_eq!(with_dice(&program, &program.inputs(), "1,2").unwrap(), "0.3");

    let (program, mut vm) =
        (compile("1.1[cold] + 2.2[cold]").unwrap(), Vm::new(Scripted::new([0; 0])));
    let roll = vm.roll(&program, &program.inputs()).unwrap();
    assert!(roll.results().flat_map(|result| result.labels()).eq([("cold", 3.3)]));
}
