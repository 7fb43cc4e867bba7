//! The totals of plain dice, which a table's rows can be held against before anything is rolled.

use rollvm::internal::{Binary, Unary};

use super::ast::{Ast, Dice, Kind, NodeId, Sides};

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
