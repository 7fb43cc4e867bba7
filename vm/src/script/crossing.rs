//! Copying values to the host and from it.

use super::heap::{CALLBACK_BYTES, CELL_BYTES, Heap, VAL_BYTES, Val};
use super::host::Value;
use super::work::{DEEPEST_ARRAY, Work};
use crate::cost::dynamic as price;
use crate::{Error, Result};

/// Values on their way to the host.
struct Export {
    bytes: usize,
    /// Whether a function goes as a callback, and not as text.
    lends: bool,
}

impl Work<'_> {
    /// Copies of the arguments from this one on, for a host that takes callbacks or does not.
    pub fn export_args(&mut self, first: usize, lends: bool) -> Result<Vec<Value<'static>>> {
        let export = &mut Export { bytes: 0, lends };
        (first..self.args.len()).map(|index| self.export(self.args[index], 0, export)).collect()
    }

    /// A copy of the last argument.
    pub fn export_last(&mut self, lends: bool) -> Result<Value<'static>> {
        Ok(self.export_args(self.args.len() - 1, lends)?.pop().unwrap_or_default())
    }

    fn export(&mut self, value: Val, depth: usize, export: &mut Export) -> Result<Value<'static>> {
        export.bytes += price::EXPORT_BYTES;
        self.fits(export.bytes)?;
        self.pay(price::VALUE)?;
        Ok(match value {
            Val::Unset | Val::Null => Value::Null,
            Val::Bool(holds) => Value::Bool(holds.get()),
            Val::Int(whole) => Value::Int(whole),
            Val::Float(bits) => Value::Float(bits.get()),
            Val::Foreign(object) => Value::Object(object),
            Val::Array(_) if depth == DEEPEST_ARRAY => return Err(too_nested()),
            Val::Array(at) => Value::Array(
                (0..self.heap.array(at).len())
                    .map(|index| self.export(self.heap.array(at)[index], depth + 1, export))
                    .collect::<Result<_, _>>()?,
            ),
            Val::Text(_) | Val::Object(_) | Val::Function(_) | Val::BigNumber(_) => {
                let text = self.text(value)?;
                export.bytes += text.len();
                self.fits(export.bytes)?;
                let (Val::Function(at), true) = (value, export.lends) else {
                    return Ok(text.to_string().into());
                };
                self.reserve(CALLBACK_BYTES)?;
                Value::Function(self.heap.lend(at, None), (*text).into())
            }
        })
    }

    /// A copy of a value from the host.
    #[inline]
    pub fn import(&mut self, value: &Value<'_>) -> Result<Val> {
        if matches!(value, Value::Text(_) | Value::Array(_)) {
            self.reserve(imported_bytes(value, 0)?)?;
        }
        Ok(imported(value, self.heap))
    }
}

fn imported_bytes(value: &Value<'_>, depth: usize) -> Result<usize> {
    match value {
        Value::Text(text) => Ok(CELL_BYTES + text.len()),
        Value::Array(_) if depth == DEEPEST_ARRAY => Err(too_nested()),
        Value::Array(items) => items.iter().try_fold(CELL_BYTES, |bytes, item| {
            Ok(bytes + VAL_BYTES + imported_bytes(item, depth + 1)?)
        }),
        _ => Ok(0),
    }
}

#[inline]
fn imported(value: &Value<'_>, heap: &mut Heap) -> Val {
    match *value {
        Value::Null => Val::Null,
        Value::Bool(holds) => holds.into(),
        Value::Int(whole) => Val::Int(whole),
        Value::Float(number) => number.into(),
        Value::Object(object) => Val::Foreign(object),
        Value::Function(callback, _) => {
            heap.lent.functions.get(&callback).copied().unwrap_or(Val::Null)
        }
        Value::Text(ref text) => heap.add_text(text),
        Value::Array(ref items) => {
            let items = items.iter().map(|item| imported(item, heap)).collect();
            heap.add_array(items)
        }
    }
}

fn too_nested() -> Error {
    let message = format!("arrays for or from the host nest at most {DEEPEST_ARRAY} deep");
    Error::new("too-nested", message).with_help("check for an array that holds itself")
}
