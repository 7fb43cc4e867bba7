//! The built-ins, and those of `string` and `int` in particular.
//!
//! Positions and sizes count characters. Wherever text is wanted, any other value is taken as it
//! would print.

use std::sync::Arc;

use super::heap::Val;
use super::native::Native;
use super::work::{Within, Work};
use crate::base::message::quoted;
use crate::{Error, Result};

impl Work<'_> {
    /// Runs a built-in, whose count of arguments has been checked.
    pub fn built_in(&mut self, native: Native) -> Result<Val> {
        let run: fn(&mut Self, &str) -> Result<Val> = match native {
            Native::Type => return self.new_text(self.args[0].type_name()),
            Native::Parse => |_, text| parse(text),
            Native::Size => |_, text| Ok(Val::count(text.chars().count())),
            Native::IndexOf => Self::index_of,
            Native::Sub => Self::sub,
            Native::Split => Self::split,
            Native::Join => Self::join,
            Native::Format => Self::format,
            Native::Equals => |work, text| Ok((*work.text(work.args[1])? == *text).into()),
            Native::ToLower => |work, text| work.new_text(&text.to_lowercase()),
            Native::ToUpper => |work, text| work.new_text(&text.to_uppercase()),
            Native::Capitalize => Self::capitalize,
            Native::Break => Self::wrap,
            _ => return self.math(native),
        };
        let text = self.text(self.args[0])?;
        run(self, &text)
    }

    fn index_of(&mut self, text: &str) -> Result<Val> {
        let (part, length) = (self.text(self.args[1])?, text.chars().count());
        let start = match self.args.get(2) {
            // Nothing lies past the end, which is an answer and not a fault.
            Some(&start) if self.whole(start, "a position")? > length as i32 => {
                return Ok(Val::Int(-1));
            }
            Some(&start) => self.position(start, length + 1, Within::Text(length))?,
            None => 0,
        };
        let rest = &text[offset(text, start)..];
        let found = rest.find(&*part).map(|at| start + rest[..at].chars().count());
        Ok(found.map_or(Val::Int(-1), Val::count))
    }

    fn sub(&mut self, text: &str) -> Result<Val> {
        let length = text.chars().count();
        let start = self.position(self.args[1], length + 1, Within::Text(length))?;
        let count = self.count_from(start, self.args.get(2), length, Within::Text(length))?;
        let rest = &text[offset(text, start)..];
        self.new_text(&rest[..offset(rest, count)])
    }

    /// How many to take from `start`: all that are left, unless the script says.
    fn count_from(
        &self,
        start: usize,
        count: Option<&Val>,
        length: usize,
        within: Within,
    ) -> Result<usize> {
        let Some(&count) = count else { return Ok(length - start) };
        let count = self.whole(count, "a length")?;
        usize::try_from(count).ok().filter(|&count| count <= length - start).ok_or_else(|| {
            let message = format!("a length of {count} from position {start} is outside {within}");
            Error::new("out-of-range", message)
        })
    }

    fn split(&mut self, text: &str) -> Result<Val> {
        let (mut separators, mut drops_empty) = (Vec::<Arc<str>>::new(), false);
        for index in 1..self.args.len() {
            match self.args[index] {
                Val::Bool(drops) => drops_empty = drops.get(),
                separator => separators.push(self.text(separator)?),
            }
        }
        if separators.is_empty() {
            separators.push(" ".into());
        }
        separators.retain(|separator| !separator.is_empty());
        // Every separator is tried at every character.
        let tries = separators.iter().map(|separator| 4 + separator.len() / 16).sum();
        self.pay_to_read(text.len().saturating_mul(tries))?;
        let pieces = Pieces { unread: Some(text), separators: &separators };
        self.new_texts(pieces.filter(|piece| !(drops_empty && piece.is_empty())))
    }

    fn join(&mut self, separator: &str) -> Result<Val> {
        let (array, items) = match self.args[1] {
            Val::Array(at) if self.args.len() <= 4 => {
                let length = self.heap.array(at).len();
                let within = Within::Array(length);
                let start = self.args.get(2).map(|&start| self.position(start, length + 1, within));
                let start = start.transpose()?.unwrap_or(0);
                (Some(at), start..start + self.count_from(start, self.args.get(3), length, within)?)
            }
            _ => (None, 1..self.args.len()),
        };
        let mut joined = String::new();
        for index in items.clone() {
            self.append(if index == items.start { "" } else { separator }, &mut joined)?;
            let item = array.map_or(&*self.args, |at| self.heap.array(at))[index];
            self.spell(item, &mut joined)?;
        }
        self.new_text(&joined)
    }

    fn capitalize(&mut self, text: &str) -> Result<Val> {
        let (first, rest) = text.split_at(offset(text, 1));
        self.new_text(&(first.to_uppercase() + rest))
    }

    /// Breaks text into rows of at most a width, at spaces where it can.
    fn wrap(&mut self, text: &str) -> Result<Val> {
        let width = self.whole(self.args[1], "a width")?;
        if width < 1 {
            return Err(Error::new("out-of-range", format!("rows cannot be {width} wide")));
        }
        self.pay(text.len())?;
        let rows = text.split('\n').flat_map(|line| {
            let first = Some(first_row(line, width as usize));
            std::iter::successors(first, move |&(_, rest)| {
                (!rest.is_empty()).then(|| first_row(rest, width as usize))
            })
        });
        self.new_texts(rows.map(|(row, _)| row))
    }
}

/// The pieces of a text between any of some separators.
#[derive(Clone)]
struct Pieces<'a> {
    unread: Option<&'a str>,
    separators: &'a [Arc<str>],
}

impl<'a> Iterator for Pieces<'a> {
    type Item = &'a str;

    fn next(&mut self) -> Option<&'a str> {
        let text = self.unread.take()?;
        for (at, _) in text.char_indices() {
            self.unread = self.separators.iter().find_map(|mark| text[at..].strip_prefix(&**mark));
            if self.unread.is_some() {
                return Some(&text[..at]);
            }
        }
        Some(text)
    }
}

/// The first row of a line, and the rest of it.
fn first_row(line: &str, width: usize) -> (&str, &str) {
    let full = offset(line, width);
    let ends_word = full == line.len() || line[full..].starts_with(' ');
    let end = line[..full].rfind(' ').filter(|&space| space > 0 && !ends_word).unwrap_or(full);
    (line[..end].trim_end_matches(' '), line[end..].trim_start_matches(' '))
}

/// Where a character starts, or the end of the text.
fn offset(text: &str, position: usize) -> usize {
    text.char_indices().nth(position).map_or(text.len(), |(at, _)| at)
}

fn parse(text: &str) -> Result<Val> {
    text.trim().parse().map(Val::Int).map_err(|_| {
        Error::new("not-a-number", format!("{} is not a whole number of 32 bits", quoted(text)))
    })
}
