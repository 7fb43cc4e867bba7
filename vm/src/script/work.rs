//! What every native works with: its arguments, the heap, and the budget that pays for both.
//!
//! Only [`Work::reserve`] collects garbage, and its roots are the registers and the arguments. So a
//! native reserves once, for all that it will make, before it makes any of it.

use std::fmt::Write;
use std::sync::Arc;

use super::heap::{CELL_BYTES, Heap, VAL_BYTES, Val};
use super::host::Value;
use super::layout::Layout;
use crate::base::limits::Budget;
use crate::base::message::quoted;
use crate::cost::dynamic as price;
use crate::dynamic::NativeCall;
use crate::{Error, Result};

/// Arrays inside one another are followed this deep when they are printed or pass to or from the host.
pub(super) const DEEPEST_ARRAY: usize = 16;

pub(super) struct Work<'a> {
    pub layout: &'a Layout,
    pub heap: &'a mut Heap,
    pub budget: &'a mut Budget,
    pub registers: &'a [Val],
    /// The instance whose code is running.
    pub this: Val,
    pub args: &'a mut Vec<Val>,
}

impl<'a> Work<'a> {
    #[inline(always)]
    pub fn of<S>(
        layout: &'a Layout,
        heap: &'a mut Heap,
        call: &'a mut NativeCall<'_, '_, Val, S>,
    ) -> Self {
        let this = call.registers.get(call.base).copied().unwrap_or_default();
        Self {
            layout,
            heap,
            budget: call.rolling.budget,
            registers: call.registers,
            this,
            args: call.args,
        }
    }

    /// The path of the file whose code is running.
    pub fn file(&self) -> &'a str {
        let file =
            if let Val::Object(at) = self.this { self.heap.object(at).file.index() } else { 0 };
        &self.layout.files[file].path
    }

    #[inline]
    pub fn pay(&mut self, steps: usize) -> Result<()> {
        self.budget.spend_steps(steps as u64)
    }

    #[inline]
    pub fn pay_to_read(&mut self, bytes: usize) -> Result<()> {
        self.pay(bytes / price::BYTES_READ_PER_STEP)
    }

    /// Makes room for this many more bytes, and pays for filling them.
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        let limit = self.budget.limits.memory_bytes;
        if self.heap.is_due(bytes, limit) {
            let looked_at = self.heap.collect([self.registers, self.args]);
            self.fits(self.heap.bytes().saturating_add(bytes))?;
            self.pay(looked_at / price::MARKS_PER_STEP)?;
        }
        self.pay(price::ALLOCATION + bytes / price::BYTES_COPIED_PER_STEP)
    }

    pub fn fits(&self, bytes: usize) -> Result<()> {
        let limit = self.budget.limits.memory_bytes;
        if bytes <= limit {
            return Ok(());
        }
        let message = format!("the script needs more than the memory limit of {limit} bytes");
        Err(Error::new("out-of-memory", message)
            .with_help("look for a string or an array that keeps growing, or raise the limit"))
    }

    pub fn new_text(&mut self, text: &str) -> Result<Val> {
        self.reserve(CELL_BYTES + text.len())?;
        Ok(self.heap.add_text(text))
    }

    /// A new array of texts. They are walked twice, to learn their size before any is made.
    pub fn new_texts<'t>(&mut self, texts: impl Iterator<Item = &'t str> + Clone) -> Result<Val> {
        let (mut bytes, mut count) = (CELL_BYTES, 0);
        for text in texts.clone() {
            self.pay(price::VALUE)?;
            (bytes, count) = (bytes + VAL_BYTES + CELL_BYTES + text.len(), count + 1);
        }
        self.reserve(bytes)?;
        let mut items = Vec::with_capacity(count);
        items.extend(texts.map(|text| self.heap.add_text(text)));
        Ok(self.heap.add_array(items))
    }

    /// Appends to text that is being built, which is held to the memory limit too.
    pub fn append(&mut self, text: &str, out: &mut String) -> Result<()> {
        self.pay_to_append(text.len(), out)?;
        out.push_str(text);
        Ok(())
    }

    fn pay_to_append(&mut self, bytes: usize, out: &str) -> Result<()> {
        self.fits(out.len() + bytes)?;
        self.pay(1 + bytes / price::BYTES_COPIED_PER_STEP)
    }

    /// Appends a value as it prints. An object's `ToString` has had its turn by now.
    pub fn spell(&mut self, value: Val, out: &mut String) -> Result<()> {
        self.spell_within(value, 0, out)
    }

    fn spell_within(&mut self, value: Val, depth: usize, out: &mut String) -> Result<()> {
        let layout = self.layout;
        match value {
            Val::Unset | Val::Null => self.spell_small(Value::Null, out),
            Val::Bool(holds) => self.spell_small(holds.get().into(), out),
            Val::Int(whole) => self.spell_small(whole.into(), out),
            Val::Float(bits) => self.spell_small(bits.get().into(), out),
            Val::Text(at) => {
                self.pay_to_append(self.heap.text(at).len(), out)?;
                out.push_str(self.heap.text(at));
                Ok(())
            }
            Val::Array(_) if depth == DEEPEST_ARRAY => self.append("[…]", out),
            Val::Array(at) => {
                self.append("[", out)?;
                for index in 0..self.heap.array(at).len() {
                    self.append(if index == 0 { "" } else { ", " }, out)?;
                    self.spell_within(self.heap.array(at)[index], depth + 1, out)?;
                }
                self.append("]", out)
            }
            Val::Object(at) => {
                self.append(&layout.files[self.heap.object(at).file.index()].path, out)
            }
            Val::BigNumber(at) => self.digits(at).and_then(|digits| self.append(&digits, out)),
            Val::Foreign(object) => self.spell_small(object.into(), out),
            Val::Function(at) => {
                let unit = &layout.module.unit;
                let name = unit.functions[self.heap.function(at).function.index()].name;
                self.append(name.map_or("func", |name| &unit.texts[name]), out)
            }
        }
    }

    fn spell_small(&mut self, value: Value<'_>, out: &mut String) -> Result<()> {
        self.fits(out.len())?;
        _ = write!(out, "{value}");
        self.pay(price::VALUE)
    }

    /// Replaces `out` with all the arguments as they print.
    pub fn spell_args(&mut self, out: &mut String) -> Result<()> {
        out.clear();
        (0..self.args.len()).try_for_each(|index| self.spell(self.args[index], out))
    }

    /// A value as it prints, with one pass over it paid for.
    pub fn text(&mut self, value: Val) -> Result<Arc<str>> {
        let text = if let Val::Text(at) = value {
            Arc::clone(self.heap.text(at))
        } else {
            let mut text = String::new();
            self.spell(value, &mut text)?;
            text.into()
        };
        self.pay_to_read(text.len())?;
        Ok(text)
    }

    /// A number, for `user`.
    pub fn number(&self, value: Val, user: &str) -> Result<f64> {
        value.number().ok_or_else(|| self.wrong_type(user, "a number", value))
    }

    /// A position or a count, for `user`. A float loses its fraction.
    #[inline]
    pub fn whole(&self, value: Val, user: &str) -> Result<i32> {
        match value {
            Val::Int(whole) => Ok(whole),
            _ => to_int(self.number(value, user)?),
        }
    }

    /// A position from 0 to just before `end`, in a text or an array.
    pub fn position(&self, value: Val, end: usize, within: Within) -> Result<usize> {
        let position = self.whole(value, "a position")?;
        usize::try_from(position).ok().filter(|&position| position < end).ok_or_else(|| {
            Error::new("out-of-range", format!("position {position} is outside {within}"))
                .with_help("positions count from 0")
        })
    }

    #[cold]
    pub fn wrong_type(&self, user: &str, wanted: &str, found: Val) -> Error {
        Error::new("wrong-type", format!("{user} needs {wanted}, not {}", self.describe(found)))
    }

    /// A value, for a message.
    pub fn describe(&self, value: Val) -> String {
        match value {
            Val::Unset | Val::Null => "null".to_owned(),
            Val::Bool(holds) => holds.get().to_string(),
            Val::Int(whole) => format!("the number {whole}"),
            Val::Float(bits) => format!("the number {}", bits.get()),
            Val::Text(at) => format!("the text {}", quoted(self.heap.text(at))),
            Val::Array(_) => "an array".to_owned(),
            Val::Object(_) | Val::Foreign(_) => "an object".to_owned(),
            Val::BigNumber(_) => "a `BigNumber`".to_owned(),
            Val::Function(_) => "a function".to_owned(),
        }
    }
}

/// A number without its fraction, if an integer can hold that.
pub(super) fn to_int(number: f64) -> Result<i32> {
    if f64::from(number as i32) == number.trunc() {
        return Ok(number as i32);
    }
    Err(Error::new("out-of-range", format!("{} does not fit in an integer", number as f32)))
}

/// What a position is in, with its length.
#[derive(Clone, Copy)]
pub(super) enum Within {
    Text(usize),
    Array(usize),
}

impl std::fmt::Display for Within {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        use crate::base::message::counted;
        match *self {
            Self::Text(length) => {
                write!(f, "text of {}", counted(length, "character", "characters"))
            }
            Self::Array(length) => write!(f, "an array of {}", counted(length, "item", "items")),
        }
    }
}
