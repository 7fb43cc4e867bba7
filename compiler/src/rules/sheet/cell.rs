//! A cell as a typed literal. Nothing here calculates, and nothing is rounded to make it fit.

use rollvm::internal::quoted;
use rollvm::rules::internal::{LIST_SEPARATOR, Misfit, Number, Scalar, Type, Value};

use crate::diagnostic::Diagnostic;
use crate::formula::fold;
use crate::rules::checked::Checked;
use crate::rules::types::Types;

/// From here on a spreadsheet shows `1.23E+11` unasked, and saves only the digits that it shows.
const SHOWN_IN_FULL: f64 = 1e11;

/// Whether a cell stands for no value. Spreadsheets turn a typed `-` into a dash.
pub(super) fn is_absent(text: &str) -> bool {
    matches!(text, "" | "-" | "–" | "—")
}

#[derive(Clone, Copy)]
pub(super) struct Column<'a> {
    pub name: &'a str,
    pub has_decimal_comma: bool,
}

/// Reads a cell. The caller says where an error is.
pub(super) fn literal(
    text: &str,
    column: Column<'_>,
    kind: Type,
    types: &Types<'_>,
) -> Checked<Value> {
    if !kind.is_list {
        return scalar(text, column, kind.scalar, types);
    }
    let items = text.split(LIST_SEPARATOR).map(str::trim).filter(|item| !item.is_empty());
    let items = items.map(|item| scalar(item, column, kind.scalar, types));
    items.collect::<Checked<Vec<_>>>().map(Value::list)
}

/// A number as a spreadsheet may have written it, in the plain form.
fn numeral(text: &str, column: Column<'_>, wanted: Scalar) -> String {
    let text = fold(text);
    let text = if column.has_decimal_comma { text.replacen(',', ".", 1) } else { text.into() };
    let has_exponent = wanted == Scalar::Float && text.contains(['e', 'E']);
    let number = text.parse::<f64>().ok().filter(|x| has_exponent && x.abs() < SHOWN_IN_FULL);
    number.map_or(text, |number| number.to_string())
}

fn scalar(text: &str, column: Column<'_>, wanted: Scalar, types: &Types<'_>) -> Checked<Value> {
    let name = column.name;
    let value = match wanted {
        Scalar::Bool => Value::new(&text.to_ascii_lowercase()),
        Scalar::Int | Scalar::Float => Value::new(&numeral(text, column, wanted)),
        _ => Value::new(text),
    };
    // Where a point groups thousands, `1.000` is not 1.
    let is_inexact = || {
        let has_fraction = value.number().ok().flatten().and_then(Number::whole).is_none();
        has_fraction || text.ends_with(".000") || text.ends_with(",000")
    };
    let fitted = Type::of(wanted).fit(value.clone(), &types.enums);
    match fitted {
        Ok((fitted, None)) if wanted != Scalar::Int || !is_inexact() => return Ok(fitted),
        Err(error) => {
            let message = format!("{}: {}", quoted(text), error.message());
            return Err(Diagnostic::error(error.code(), message));
        }
        Ok(_) => {}
    }
    let has_exponent = text.contains(['e', 'E']) && text.replace(',', ".").parse::<f64>().is_ok();
    if is_expression(text) && !has_exponent {
        let message =
            format!("{} is an expression, and a cell holds only a plain value", quoted(text));
        return Err(Diagnostic::error("expression-in-cell", message)
            .with_help("write its result, or declare a variant that works it out"));
    }
    let is_digits = |c: char| c.is_ascii_digit() || c.is_whitespace() || "-.,'’".contains(c);
    let help = match Type::of(wanted).is_numeric() {
        true if has_exponent => "write every digit, with no exponent",
        true if text.chars().all(is_digits) => {
            "write digits alone, with no thousands separators; only a `float` has decimals, after a point"
        }
        true => "write digits alone, with no unit or sign of currency",
        false if text.contains(',') => "separate the items of a list with `;`",
        false => return Err(types.explain(&Misfit { value: Value::new(text), wanted }, name)),
    };
    Err(types.explain(&Misfit { value: Value::new(text), wanted }, name).with_help(help))
}

fn is_expression(text: &str) -> bool {
    let after_sign = text.trim_start_matches(['-', '+']);
    let is_dice = after_sign.split_once(['d', 'D']).is_some_and(|(count, sides)| {
        count.bytes().all(|it| it.is_ascii_digit())
            && sides.starts_with(|c: char| c.is_ascii_digit())
    });
    let is_placeholder = text.starts_with('#') || text.eq_ignore_ascii_case("n/a");
    is_dice || !is_placeholder && after_sign.contains(['{', '=', '+', '-', '*', '/', '(', '<', '>'])
}
