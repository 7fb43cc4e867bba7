//! `string.Format`, whose fields are those of .NET: `{0}`, `{0,4}`, `{0:D2}` or `{0,-8:N1}`.

use super::heap::Val;
use super::work::Work;
use crate::base::message::quoted;
use crate::{Error, Result};

struct Field<'a> {
    index: u32,
    /// Negative, to pad on the right.
    width: i16,
    style: Option<&'a str>,
}

impl<'a> Field<'a> {
    fn read(inside: &'a str) -> Option<Self> {
        let (place, style) = inside.split_once(':').unzip();
        let place = place.unwrap_or(inside);
        let (index, width) = place.split_once(',').unwrap_or((place, "0"));
        Some(Self { index: index.parse().ok()?, width: width.trim().parse().ok()?, style })
    }
}

impl Work<'_> {
    /// Replaces each field. Any other brace is text.
    pub fn format(&mut self, pattern: &str) -> Result<Val> {
        let (mut filled, mut pieces) = (String::new(), pattern.split('{'));
        self.append(pieces.next().unwrap_or_default(), &mut filled)?;
        for piece in pieces {
            let field =
                piece.split_once('}').and_then(|(inside, rest)| Some((Field::read(inside)?, rest)));
            let Some((field, rest)) = field else {
                self.append("{", &mut filled)?;
                self.append(piece, &mut filled)?;
                continue;
            };
            self.field(field, &mut filled)?;
            self.append(rest, &mut filled)?;
        }
        self.new_text(&filled)
    }

    fn field(&mut self, Field { index, width, style }: Field<'_>, out: &mut String) -> Result<()> {
        let value = *self.args[1..].get(index as usize).ok_or_else(|| {
            Error::new("out-of-range", format!("`string.Format` has no value for `{{{index}}}`"))
        })?;
        let text = match style.zip(value.number()).filter(|(_, number)| number.is_finite()) {
            Some((style, number)) => styled(number, style).map(Into::into).ok_or_else(|| {
                let message = format!(
                    "`string.Format` cannot show {} as {}",
                    self.describe(value),
                    quoted(style)
                );
                Error::new("wrong-type", message)
                    .with_help("use `F2`, `N0` or `0.00`, or for a whole number `D2` or `X2`")
            })?,
            None => self.text(value)?,
        };
        let padding =
            " ".repeat(usize::from(width.unsigned_abs()).saturating_sub(text.chars().count()));
        let parts = if width < 0 { [&*text, &padding] } else { [&padding, &*text] };
        parts.into_iter().try_for_each(|part| self.append(part, out))
    }
}

fn styled(number: f64, style: &str) -> Option<String> {
    let (letter, count) = style.split_at_checked(1)?;
    let count = |usual| {
        if count.is_empty() { Some(usual) } else { count.parse::<u8>().ok().map(usize::from) }
    };
    let whole = || Some(number as i32).filter(|&whole| f64::from(whole) == number);
    match letter {
        "D" | "d" => Some(fixed(whole()?.into(), count(1)?, 0, false)),
        "X" => Some(format!("{:01$X}", whole()?, count(1)?)),
        "x" => Some(format!("{:01$x}", whole()?, count(1)?)),
        "F" | "f" | "N" | "n" => Some(fixed(number, 1, count(2)?, matches!(letter, "N" | "n"))),
        _ => {
            let (before, after) = style.split_once('.').unwrap_or((style, ""));
            let is_zeros =
                style.len() < 40 && before.bytes().chain(after.bytes()).all(|byte| byte == b'0');
            is_zeros.then(|| fixed(number, before.len(), after.len(), false))
        }
    }
}

/// A number with at least so many digits before its point and just so many after. A half goes away from 0.
fn fixed(number: f64, before: usize, after: usize, has_commas: bool) -> String {
    // Rust takes a half to the even side. Only an odd number of 2^-(after + 1) lies half way.
    let is_half = libm::scalbn(number.abs(), after as i32 + 1) % 2.0 == 1.0;
    let size = if is_half { number.abs().next_up() } else { number.abs() };
    let width = before + after + usize::from(after > 0);
    let digits = format!("{size:0width$.after$}");
    let is_negative = number < 0.0 && digits.bytes().any(|digit| digit > b'0');
    let mut out = String::from(if is_negative { "-" } else { "" });
    let point = digits.find('.').unwrap_or(digits.len());
    for (at, digit) in digits.char_indices() {
        out.extend(
            (has_commas && (1..point).contains(&at) && (point - at) % 3 == 0).then_some(','),
        );
        out.push(digit);
    }
    out
}
