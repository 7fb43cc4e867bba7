//! The calculator for templates, which is the one piece of syntax in the VM.
//!
//! Whether `{a} + {b}` is a sum or a sentence can depend on what the variables hold, so it has to be
//! decided as the rule runs. The compiler uses the same parser on templates that are surely sums.

use super::number::{Arithmetic, Number};
use super::value::Value;
use crate::Result;

/// One step of a sum, in postfix order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Term<'a> {
    Numeral(&'a str),
    /// The next number that is not yet known.
    Hole,
    Apply(Arithmetic),
}

/// What waits on the parser's stack, from the loosest binding to the tightest.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Bracket,
    Sum,
    Product,
    Sign,
}

/// A shunting-yard parser, so that no depth of brackets can overflow the Rust stack.
#[derive(Default)]
struct Parser<'a> {
    terms: Vec<Term<'a>>,
    waiting: Vec<(Level, Arithmetic)>,
    after_operand: bool,
}

impl<'a> Parser<'a> {
    fn operand(&mut self, term: Term<'a>) -> Option<()> {
        self.terms.push(term);
        (!std::mem::replace(&mut self.after_operand, true)).then_some(())
    }

    fn release(&mut self, level: Level) {
        while let Some((_, arithmetic)) = self.waiting.pop_if(|(top, _)| *top >= level) {
            self.terms.push(Term::Apply(arithmetic));
        }
    }

    fn symbol(&mut self, symbol: char) -> Option<()> {
        let (level, arithmetic) = match (symbol, self.after_operand) {
            ('+', false) => return Some(()),
            ('-', false) => {
                self.terms.push(Term::Numeral("0"));
                (Level::Sign, Arithmetic::Subtract)
            }
            ('(', false) => (Level::Bracket, Arithmetic::Add),
            (')', true) => {
                self.release(Level::Sum);
                return self.waiting.pop().map(drop);
            }
            ('+', true) => (Level::Sum, Arithmetic::Add),
            ('-', true) => (Level::Sum, Arithmetic::Subtract),
            ('*', true) => (Level::Product, Arithmetic::Multiply),
            ('/', true) => (Level::Product, Arithmetic::Divide),
            ('%', true) => (Level::Product, Arithmetic::Remainder),
            _ => return None,
        };
        if std::mem::take(&mut self.after_operand) {
            self.release(level);
        }
        self.waiting.push((level, arithmetic));
        Some(())
    }

    fn text(&mut self, text: &'a str) -> Option<()> {
        let mut rest = text.trim_start();
        while let Some(first) = rest.chars().next() {
            let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
            let numeral = &rest[..rest.len() - after.len()];
            if numeral.is_empty() {
                self.symbol(first)?;
            } else {
                _ = Number::parse(numeral)?;
                self.operand(Term::Numeral(numeral))?;
            }
            rest = rest[numeral.len().max(first.len_utf8())..].trim_start();
        }
        Some(())
    }
}

/// The sum that these texts and holes spell, unless they are anything but well-formed arithmetic.
pub fn postfix<'a>(pieces: impl IntoIterator<Item = Option<&'a str>>) -> Option<Vec<Term<'a>>> {
    let mut parser = Parser::default();
    for piece in pieces {
        match piece {
            Some(text) => parser.text(text)?,
            None => parser.operand(Term::Hole)?,
        }
    }
    parser.release(Level::Sum);
    (parser.after_operand && parser.waiting.is_empty()).then_some(parser.terms)
}

/// The value of a template whose holes are filled. `pay` is told the length of any sum beforehand.
pub fn calculate(pieces: &[Value], pay: impl FnOnce(usize) -> Result<()>) -> Result<Value> {
    let joined = Value::join(pieces);
    let Value::Text(text) = &joined else { return Ok(joined) };
    let in_sum = |c: char| c.is_ascii_digit() || c.is_whitespace() || ".+-*/%()".contains(c);
    if !text.chars().all(in_sum) || pieces.iter().any(|piece| matches!(piece, Value::Position(_))) {
        return Ok(joined);
    }
    pay(text.len())?;
    let Some(terms) = postfix([Some(&**text)]) else { return Ok(joined) };
    match evaluate(&terms) {
        // A long run of digits on its own is more likely an id than a mistake.
        Err(_) if terms.len() == 1 => Ok(joined),
        result => result.map(Value::Number),
    }
}

fn evaluate(terms: &[Term<'_>]) -> Result<Number> {
    let mut stack: Vec<Number> = Vec::new();
    for term in terms {
        let number = match *term {
            Term::Numeral(numeral) => Number::parse(numeral).transpose()?.unwrap_or_default(),
            Term::Hole => Number::ZERO,
            Term::Apply(arithmetic) => {
                let (right, left) = (stack.pop(), stack.pop());
                left.unwrap_or_default().apply(arithmetic, right.unwrap_or_default())?
            }
        };
        stack.push(number);
    }
    stack.pop().unwrap_or_default().rounded()
}
