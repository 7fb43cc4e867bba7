//! Arrays: their elements and their methods.

use std::cmp::Ordering;

use super::big::words;
use super::heap::{CELL_BYTES, Handle, Heap, VAL_BYTES, Val};
use super::methods::{METHODS, Method};
use super::native::check_count;
use super::work::{Within, Work};
use crate::Result;
use crate::cost::dynamic as price;

impl Work<'_> {
    pub fn new_array(&mut self) -> Result<Val> {
        self.reserve(CELL_BYTES + self.args.len() * VAL_BYTES)?;
        Ok(self.heap.add_array(self.args.clone()))
    }

    /// The element that the first two arguments name.
    pub fn element(&mut self) -> Result<&mut Val> {
        let Val::Array(at) = self.args[0] else {
            return Err(self.wrong_type("`[ ]`", "an array", self.args[0]));
        };
        let index = self.index(at, 0)?;
        Ok(&mut self.heap.array_mut(at)[index])
    }

    /// The second argument, as a position in the array or up to `beyond` places after it.
    fn index(&self, at: Handle, beyond: usize) -> Result<usize> {
        let length = self.heap.array(at).len();
        self.position(self.args[1], length + beyond, Within::Array(length))
    }

    /// The element for a turn of `for v : array`, or unset after the last.
    pub fn each(&self, array: Val, index: Val) -> Result<Val> {
        let Val::Array(at) = array else { return Err(self.wrong_type("`for`", "an array", array)) };
        let item = self.heap.array(at).get(self.whole(index, "`for`")? as usize);
        Ok(item.map_or(Val::Unset, |item| item.or_null()))
    }

    /// Calls a method of the array, which is also the first argument.
    pub fn method(&mut self, method: Method, at: Handle) -> Result<Val> {
        let (name, (_, count)) = METHODS[method as usize];
        check_count(name, count..=count, self.args.len() - 1)?;
        let length = self.heap.array(at).len();
        match method {
            Method::Count => return Ok(Val::count(length)),
            Method::Contains => return Ok(self.search(at)?.is_some().into()),
            Method::IndexOf => return Ok(self.search(at)?.map_or(Val::Int(-1), Val::count)),
            Method::RemoveAt => {
                let index = self.index(at, 0)?;
                self.pay((length - index) / price::MOVES_PER_STEP)?;
                return Ok(self.heap.array_mut(at).remove(index));
            }
            Method::Add => self.insert(at, length, self.args[1])?,
            Method::Insert => self.insert(at, self.index(at, 1)?, self.args[2])?,
            Method::Emplace => *self.element()? = self.args[2],
            Method::Clear => *self.heap.array_mut(at) = Vec::new(),
            Method::Sort => self.sort(at)?,
        }
        Ok(Val::Null)
    }

    fn search(&mut self, at: Handle) -> Result<Option<usize>> {
        for index in 0..self.heap.array(at).len() {
            self.pay(1)?;
            if self.same(self.heap.array(at)[index], self.args[1])? {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn insert(&mut self, at: Handle, index: usize, item: Val) -> Result<()> {
        let (length, capacity) = (self.heap.array(at).len(), self.heap.array(at).capacity());
        self.pay((length - index) / price::MOVES_PER_STEP)?;
        if length == capacity {
            let more = (length / 2).max(4);
            self.reserve(more * VAL_BYTES)?;
            self.heap.array_mut(at).reserve_exact(more);
            self.heap.grew(more * VAL_BYTES);
        }
        self.heap.array_mut(at).insert(index, item);
        Ok(())
    }

    fn sort(&mut self, at: Handle) -> Result<()> {
        let weight = |item: &Val| match *item {
            Val::Text(text) => 2 + self.heap.text(text).len() / price::BYTES_SORTED_PER_STEP,
            Val::BigNumber(at) => 2 + words(self.heap.big(at)),
            _ => 1,
        };
        let items = self.heap.array(at);
        let rounds = items.len().max(2).ilog2() as usize;
        self.pay(items.iter().map(weight).fold(0, usize::saturating_add).saturating_mul(rounds))?;
        let mut items = std::mem::take(self.heap.array_mut(at));
        items.sort_by(|&a, &b| sort_order(a, b, self.heap));
        *self.heap.array_mut(at) = items;
        Ok(())
    }
}

/// Numbers ascending, then text alphabetically, then everything else as it was.
fn sort_order(a: Val, b: Val, heap: &Heap) -> Ordering {
    let rank = |value: Val| match value {
        Val::Int(_) | Val::Float(_) | Val::BigNumber(_) => 0,
        Val::Text(_) => 1,
        _ => 2,
    };
    // Digits decide between `BigNumber`s that are nearest to one double.
    let size = |value: Val| match value {
        Val::BigNumber(at) => Some((heap.big(at).to_f64().value(), Some(heap.big(at)))),
        _ => Some((value.number()?, None)),
    };
    match (a, b, size(a).zip(size(b))) {
        (_, _, Some((a, b))) => a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)),
        (Val::Text(a), Val::Text(b), _) => {
            let letters = |at| heap.text(at).bytes().map(|byte| byte.to_ascii_lowercase());
            letters(a).cmp(letters(b))
        }
        _ => rank(a).cmp(&rank(b)),
    }
}
