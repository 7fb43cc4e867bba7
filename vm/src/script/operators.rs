//! Truth, arithmetic and comparison, and the counting of `for` loops.

use std::cmp::Ordering;

use super::heap::{Heap, Val};
use super::native::Native;
use super::work::Work;
use crate::{Error, Result};

#[inline(always)]
pub(super) fn is_true(value: Val, heap: &Heap) -> bool {
    // Nearly every test is of a comparison, and one branch predicts better than a table.
    if let Val::Bool(holds) = value {
        return holds.get();
    }
    match value {
        Val::Unset | Val::Null => false,
        Val::Text(at) => !heap.text(at).is_empty(),
        _ => value.number() != Some(0.0),
    }
}

/// An arithmetic operator on two integers, or `None` for a division by zero.
#[inline(always)]
pub(super) fn on_integers(op: Native, a: i32, b: i32) -> Option<i32> {
    match op {
        Native::Add => Some(a.wrapping_add(b)),
        Native::Subtract => Some(a.wrapping_sub(b)),
        Native::Multiply => Some(a.wrapping_mul(b)),
        Native::Divide => (b != 0).then(|| a.wrapping_div(b)),
        _ => (b != 0).then(|| a.wrapping_rem(b)),
    }
}

pub(super) fn division_by_zero() -> Error {
    Error::new("division-by-zero", "division by zero")
}

/// Whether two values are numbers, in an order that passes the test, unless one is a `BigNumber`.
#[inline(always)]
pub(super) fn ordered(a: Val, b: Val, test: fn(Ordering) -> bool) -> Option<Val> {
    let order = match (a, b) {
        (Val::Int(a), Val::Int(b)) => Some(a.cmp(&b)),
        (Val::BigNumber(_), _) | (_, Val::BigNumber(_)) => return None,
        _ => a.number().zip(b.number()).and_then(|(a, b)| a.partial_cmp(&b)),
    };
    Some(order.is_some_and(test).into())
}

/// The value after `now` in a loop from `first` to `last`, or unset once that is outside them.
#[inline(always)]
pub(super) fn step(now: i32, first: i32, last: i32) -> Val {
    let next = now.checked_add(if first <= last { 1 } else { -1 });
    let within = |next: &i32| (first.min(last)..=first.max(last)).contains(next);
    next.filter(within).map_or(Val::Unset, Val::Int)
}

impl Work<'_> {
    pub fn arithmetic(&self, op: Native, a: Val, b: Val) -> Result<Val> {
        if let (Val::Int(a), Val::Int(b)) = (a, b) {
            return on_integers(op, a, b).map(Val::Int).ok_or_else(division_by_zero);
        }
        let (symbol, apply): (_, fn(f32, f32) -> f32) = match op {
            Native::Add => ("`+`", |a, b| a + b),
            Native::Subtract => ("`-`", |a, b| a - b),
            Native::Multiply => ("`*`", |a, b| a * b),
            Native::Divide => ("`/`", |a, b| a / b),
            _ => ("`%`", |a, b| a % b),
        };
        Ok(apply(self.number(a, symbol)? as f32, self.number(b, symbol)? as f32).into())
    }

    pub fn negate(&self, value: Val) -> Result<Val> {
        match value {
            Val::Int(whole) => Ok(Val::Int(whole.wrapping_neg())),
            _ => Ok((-self.number(value, "`-`")? as f32).into()),
        }
    }

    /// The operator `=`.
    pub fn matches(&mut self, a: Val, b: Val) -> Result<bool> {
        let is_plain =
            |value| matches!(value, Val::Bool(_) | Val::Int(_) | Val::Float(_) | Val::Text(_));
        match (a, b) {
            (Val::Text(a), Val::Text(b)) => {
                self.pay_to_read(self.heap.text(a).len() + self.heap.text(b).len())?;
                Ok(contains(self.heap.text(a), self.heap.text(b)))
            }
            (Val::Text(_), other) | (other, Val::Text(_)) if is_plain(other) => {
                Ok(self.text(a)?.eq_ignore_ascii_case(&self.text(b)?))
            }
            _ => self.same(a, b),
        }
    }

    /// Whether two values are the same one: as `=`, except that text equals only the very same text.
    pub fn same(&mut self, a: Val, b: Val) -> Result<bool> {
        Ok(match (a, b) {
            (Val::Text(a), Val::Text(b)) => {
                self.pay_to_read(self.heap.text(a).len().min(self.heap.text(b).len()) / 8)?;
                self.heap.text(a) == self.heap.text(b)
            }
            (Val::Function(a), Val::Function(b)) => self.heap.function(a) == self.heap.function(b),
            (Val::BigNumber(_), _) | (_, Val::BigNumber(_)) => {
                self.big_order(a, b, Ordering::is_eq)?
            }
            (Val::Int(_) | Val::Float(_), _) => a.number() == b.number(),
            _ => a.or_null() == b.or_null(),
        })
    }

    pub fn step(&self, now: Val, first: Val, last: Val) -> Result<Val> {
        let (first, last) = (self.whole(first, "`for`")?, self.whole(last, "`for`")?);
        Ok(if now.is_set() {
            step(self.whole(now, "`for`")?, first, last)
        } else {
            Val::Int(first)
        })
    }
}

/// Whether `part` is in `whole`, in any case.
fn contains(whole: &str, part: &str) -> bool {
    // Trying each place is quadratic in the part's length, but allocates nothing.
    const SHORT: usize = 32;
    let Some(first) = part.bytes().next() else { return true };
    if part.len() <= SHORT && part.is_ascii() && whole.is_ascii() {
        return whole.as_bytes().windows(part.len()).any(|window| {
            window[0] | 0x20 == first | 0x20 && window.eq_ignore_ascii_case(part.as_bytes())
        });
    }
    // Letter by letter, because a Greek word's last letter has a lower case of its own.
    let fold = |text: &str| -> String {
        text.chars().flat_map(char::to_lowercase).map(|c| if c == 'ς' { 'σ' } else { c }).collect()
    };
    fold(whole).contains(&fold(part))
}
