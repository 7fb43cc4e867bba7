//! The totals of plain dice, which a table's rows can be held against before anything is rolled.

use rollvm::internal::{Binary, Unary};

use super::ast::{Ast, Dice, Kind, NodeId, Sides};

/// How many numbers are listed in all to find an expression's runs. It is enough for a d6666.
const MOST_LISTED: usize = 2048;

/// Every whole number from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Reach {
    pub low: f64,
    pub high: f64,
}

impl Reach {
    pub const ALL: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    fn new(low: f64, high: f64) -> Option<Self> {
        [low, high]
            .iter()
            .all(|end| end.fract() == 0.0 && end.abs() < 1e15)
            .then_some(Self { low, high })
    }

    fn number(self) -> Option<f64> {
        (self.low == self.high).then_some(self.low)
    }
}

impl Ast<'_> {
    /// All that an expression can give, if it only adds and subtracts whole numbers and plain dice.
    pub fn reach(&self, root: NodeId) -> Option<Reach> {
        let mut stack: Vec<Reach> = Vec::new();
        for node in self.nodes[root].first as usize..=root {
            let start = stack.len().checked_sub(self.arity(node)?)?;
            let reach = match (self.nodes[node].kind, &stack[start..]) {
                (Kind::Number(number), _) => Reach::new(number, number),
                (Kind::Plus, &[a]) => Some(a),
                (Kind::Unary(Unary::Negate), [a]) => Reach::new(0.0 - a.high, 0.0 - a.low),
                (Kind::Binary(Binary::Add), [a, b]) => Reach::new(a.low + b.low, a.high + b.high),
                (Kind::Binary(Binary::Subtract), [a, b]) => {
                    Reach::new(a.low - b.high, a.high - b.low)
                }
                (Kind::Pool(dice), numbers) => of_pool(&self.dice[dice as usize], numbers),
                _ => None,
            };
            stack.truncate(start);
            stack.push(reach?);
        }
        stack.pop()
    }

    /// The same as ascending runs, so that a few dice may also be multiplied, as in `1d6 * 10 + 1d6`.
    pub fn runs(&self, root: NodeId) -> Option<Vec<Reach>> {
        if let Some(reach) = self.reach(root) {
            return Some(vec![reach]);
        }
        let (mut stack, mut left) = (Vec::<Vec<i64>>::new(), MOST_LISTED);
        for node in self.nodes[root].first as usize..=root {
            let start = stack.len().checked_sub(self.arity(node)?)?;
            let apply = match self.nodes[node].kind {
                Kind::Binary(Binary::Add) => i64::checked_add,
                Kind::Binary(Binary::Subtract) => i64::checked_sub,
                Kind::Binary(Binary::Multiply) => i64::checked_mul,
                Kind::Plus => continue,
                _ => {
                    let Reach { low, high } = self.reach(node)?;
                    left = left.checked_sub((high - low + 1.0) as usize)?;
                    stack.splice(start.., [Vec::from_iter(low as i64..=high as i64)]);
                    continue;
                }
            };
            let (b, a) = (stack.pop()?, stack.pop()?);
            left = left.checked_sub(a.len() * b.len())?;
            let pairs = a.iter().flat_map(|&a| b.iter().map(move |&b| apply(a, b)));
            let mut numbers: Vec<i64> = pairs.collect::<Option<_>>()?;
            numbers.sort_unstable();
            numbers.dedup();
            stack.push(numbers);
        }
        let runs = stack.last()?.chunk_by(|a, b| a + 1 == *b);
        runs.map(|run| Reach::new(run[0] as f64, run[run.len() - 1] as f64)).collect()
    }
}

fn of_pool(dice: &Dice, numbers: &[Reach]) -> Option<Reach> {
    let mut numbers = numbers.iter().map(|it| it.number().filter(|&number| number >= 0.0));
    let mut count = numbers.next()??;
    let die = match &dice.sides {
        Sides::Numbered => Reach::new(1.0, numbers.next()??.max(1.0))?,
        Sides::Listed(faces) if dice.weights == 0 => {
            let mut faces = faces.values().to_vec();
            faces.sort_unstable_by(f64::total_cmp);
            let has_no_gap = faces.array_windows().all(|[a, b]| b == a || *b == a + 1.0);
            Reach::new(*faces.first()?, *faces.last()?).filter(|_| has_no_gap)?
        }
        Sides::Listed(_) | Sides::Named(_) => return None,
    };
    match &dice.modifiers[..] {
        [] => {}
        [only] => {
            let (drops, number) = (only.keep()?.drops, numbers.next()??.min(count));
            count = if drops { count - number } else { number };
        }
        _ => return None,
    }
    Reach::new(count * die.low, count * die.high)
}
