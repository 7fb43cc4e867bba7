//! `BigNumber`: whole numbers of any size, which their methods change in place.
//!
//! Each operation is paid for as if it were done by long multiplication, before it is done.

use std::cmp::Ordering;

use dashu_base::BitTest;
use dashu_int::IBig;

use super::heap::{CELL_BYTES, Handle, Val};
use super::host::seven_digits;
use super::names::{find, no_function};
use super::native::check_count;
use super::operators::division_by_zero;
use super::work::Work;
use crate::cost::dynamic as price;
use crate::{Error, Result};

#[derive(Clone, Copy, PartialEq)]
enum Operation {
    Add,
    Subtract,
    Multiply,
    Divide,
}

#[derive(Clone, Copy)]
enum Method {
    Change(Operation),
    Test(fn(Ordering) -> bool),
    ToFloat,
    ToInt,
    ToText,
    Shorten,
}

const METHODS: [(&str, Method); 13] = [
    ("Add", Method::Change(Operation::Add)),
    ("Sub", Method::Change(Operation::Subtract)),
    ("Mul", Method::Change(Operation::Multiply)),
    ("Div", Method::Change(Operation::Divide)),
    ("Eq", Method::Test(Ordering::is_eq)),
    ("Gt", Method::Test(Ordering::is_gt)),
    ("Ge", Method::Test(Ordering::is_ge)),
    ("Lt", Method::Test(Ordering::is_lt)),
    ("Le", Method::Test(Ordering::is_le)),
    ("ToFloat", Method::ToFloat),
    ("ToInt", Method::ToInt),
    ("ToString", Method::ToText),
    ("ToUI", Method::Shorten),
];

/// The name of each power of a thousand, from the first.
const THOUSANDS: [&str; 11] = ["K", "M", "B", "T", "Qa", "Qi", "Sx", "Sp", "Oc", "No", "Dc"];
const DIGITS_IN_A_WORD: usize = 19;

pub(super) fn words(number: &IBig) -> usize {
    number.bit_len() / 64 + 1
}

/// A float as a numerator and a denominator. It is taken as it prints, so that `0.1` is a tenth.
fn ratio(number: f32) -> Option<(IBig, IBig)> {
    let spelt = seven_digits(number).replace('.', "");
    let (digits, exponent) = spelt.split_once('e')?;
    let (digits, exponent) = (digits.parse::<IBig>().ok()?, exponent.parse::<isize>().ok()? - 6);
    let scale = IBig::from(10).pow(exponent.unsigned_abs());
    Some(if exponent < 0 { (digits, scale) } else { (digits * scale, IBig::ONE) })
}

impl Work<'_> {
    fn pay_to_multiply(&mut self, a: usize, b: usize) -> Result<()> {
        self.pay(price::VALUE + a.saturating_mul(b) / price::WORDS_MULTIPLIED_PER_STEP)
    }

    /// A value as a numerator and a denominator.
    fn operand(&mut self, value: Val) -> Result<(IBig, IBig)> {
        let found = match value {
            Val::Int(whole) => Some((whole.into(), IBig::ONE)),
            Val::Float(bits) => ratio(bits.get()),
            Val::BigNumber(at) => {
                self.pay_to_multiply(words(self.heap.big(at)), 1)?;
                Some((self.heap.big(at).clone(), IBig::ONE))
            }
            Val::Text(at) => {
                let words = self.heap.text(at).len() / DIGITS_IN_A_WORD + 1;
                self.pay_to_multiply(words, words)?;
                self.heap.text(at).trim().parse().ok().map(|whole| (whole, IBig::ONE))
            }
            _ => None,
        };
        found.ok_or_else(|| self.wrong_type("a `BigNumber`", "a number, or its digits", value))
    }

    /// A new one, from a value that loses any fraction.
    pub fn new_big(&mut self, value: Val) -> Result<Val> {
        let (top, bottom) = self.operand(value)?;
        self.reserve(CELL_BYTES + 8 * words(&top))?;
        Ok(self.heap.add_big(top / bottom))
    }

    pub fn digits(&mut self, at: Handle) -> Result<String> {
        let words = words(self.heap.big(at));
        self.pay_to_multiply(words, words + DIGITS_IN_A_WORD)?;
        Ok(self.heap.big(at).to_string())
    }

    /// Calls a method of the number, which is also the first argument.
    pub fn big_method(&mut self, at: Handle, name: &str) -> Result<Val> {
        let method = find(&METHODS, name).ok_or_else(|| unknown_method(name))?;
        let count = matches!(method, Method::Change(_) | Method::Test(_)).into();
        check_count(name, count..=count, self.args.len() - 1)?;
        let too_large =
            |kind| Error::new("out-of-range", format!("this `BigNumber` does not fit in {kind}"));
        match method {
            Method::Change(operation) => self.change(at, operation).map(|()| self.args[0]),
            Method::Test(holds) => Ok(holds(self.compare(self.args[0], self.args[1])?).into()),
            Method::ToInt => {
                self.heap.big(at).try_into().map(Val::Int).map_err(|_| too_large("an integer"))
            }
            Method::ToFloat => {
                self.pay_to_multiply(words(self.heap.big(at)), 1)?;
                let nearest = Some(self.heap.big(at).to_f32().value()).filter(|it| it.is_finite());
                nearest.map(Val::from).ok_or_else(|| too_large("a float"))
            }
            Method::ToText => self.digits(at).and_then(|digits| self.new_text(&digits)),
            Method::Shorten => {
                self.digits(at).and_then(|digits| self.new_text(&shortened(&digits)))
            }
        }
    }

    fn compare(&mut self, a: Val, b: Val) -> Result<Ordering> {
        let ((a, under_a), (b, under_b)) = (self.operand(a)?, self.operand(b)?);
        self.pay_to_multiply(words(&a) + words(&b), words(&under_a) + words(&under_b))?;
        Ok((a * under_b).cmp(&(b * under_a)))
    }

    /// Whether a `BigNumber` and another value are numbers, in an order that passes the test.
    pub fn big_order(&mut self, a: Val, b: Val, test: fn(Ordering) -> bool) -> Result<bool> {
        let is_number = |it: Val| matches!(it, Val::BigNumber(_)) || it.number().is_some();
        Ok(is_number(a) && is_number(b) && test(self.compare(a, b)?))
    }

    fn change(&mut self, at: Handle, operation: Operation) -> Result<()> {
        let (top, bottom) = self.operand(self.args[1])?;
        let (own, other) = (words(self.heap.big(at)), words(&top) + words(&bottom));
        match operation {
            Operation::Divide if top.is_zero() => return Err(division_by_zero()),
            Operation::Add | Operation::Subtract => {
                self.pay_to_multiply(own + other, words(&bottom))?
            }
            Operation::Multiply | Operation::Divide => self.pay_to_multiply(own, other)?,
        }
        self.reserve(8 * (own + other))?;
        let number = self.heap.big_mut(at);
        *number = match operation {
            Operation::Add => (&*number * &bottom + top) / bottom,
            Operation::Subtract => (&*number * &bottom - top) / bottom,
            Operation::Multiply => &*number * top / bottom,
            Operation::Divide => &*number * bottom / top,
        };
        let grown = words(number).saturating_sub(own);
        self.heap.grew(8 * grown);
        Ok(())
    }
}

/// Digits as `123.5Qa`, or with an exponent once the names run out.
fn shortened(digits: &str) -> String {
    let (sign, digits) = digits.split_at(digits.starts_with('-').into());
    let (thousands, leading) = ((digits.len() - 1) / 3, (digits.len() - 1) % 3 + 1);
    if thousands == 0 {
        return format!("{sign}{digits}");
    }
    let tenths = (digits[..leading + 2].parse::<u32>().unwrap_or(0) + 5) / 10;
    let (tenths, thousands) =
        if tenths == 10_000 { (10, thousands + 1) } else { (tenths, thousands) };
    let name =
        THOUSANDS.get(thousands - 1).map_or(format!("e{}", 3 * thousands), |&name| name.to_owned());
    format!("{sign}{}{name}", f64::from(tenths) / 10.0)
}

#[cold]
fn unknown_method(name: &str) -> Error {
    no_function("a `BigNumber` has", name, METHODS.map(|(name, _)| name))
}
