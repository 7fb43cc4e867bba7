//! A stream of JSON objects, whether it has one on each line or is one array of them.

use std::io::{self, BufRead};

use rollvm::Error;
use serde_json::value::RawValue;

use super::lines::{Line, LineReader};

/// Gives each object of a stream as a [`Line`]. The items of an array are numbered from 1, as they
/// would be on lines of their own, and the whole array is held to the limit of one line.
#[derive(Debug)]
pub struct JsonReader<R> {
    lines: LineReader<R>,
    /// What is left of the array, once it is known whether there is one.
    items: Option<std::vec::IntoIter<Line>>,
}

impl<R: BufRead> JsonReader<R> {
    /// Reads from these lines.
    pub fn new(lines: LineReader<R>) -> Self {
        Self { lines, items: None }
    }

    /// The next object, or `None` at the end.
    pub fn next_object(&mut self) -> io::Result<Option<Line>> {
        if self.items.is_none() {
            let items = match self.lines.next_line()? {
                Some(Line { number, text: Ok(text) }) if opens_array(&text) => self
                    .array(text)?
                    .unwrap_or_else(|error| vec![Line { number, text: Err(error) }]),
                first => Vec::from_iter(first),
            };
            self.items = Some(items.into_iter());
        }
        self.items
            .iter_mut()
            .flatten()
            .next()
            .map_or_else(|| self.lines.next_line(), |it| Ok(Some(it)))
    }

    fn array(&mut self, mut text: String) -> io::Result<Result<Vec<Line>, Error>> {
        // Whoever sent a whole array on one line may be waiting for its answers.
        if let Ok(items) = items(&text) {
            return Ok(Ok(items));
        }
        let (mut number, mut fault) = (1, None);
        while let Some(line) = self.lines.next_line()? {
            match line.text {
                Ok(_) if text.len() > self.lines.limit => {
                    let message =
                        format!("the array is over the limit of {} bytes", self.lines.limit);
                    let help = "write one object on each line, with no array around them";
                    fault.get_or_insert(Error::new("file-too-large", message).with_help(help));
                }
                // Blank lines are put back, so that an error names the right line.
                Ok(more) => {
                    text += &("\n".repeat((line.number - number).min(1 << 10) as usize) + &more)
                }
                Err(error) => _ = fault.get_or_insert(error),
            }
            number = line.number;
        }
        Ok(fault.map_or_else(|| items(&text), Err))
    }
}

fn opens_array(line: &str) -> bool {
    let inside = line.trim_start().strip_prefix('[').map(str::trim_start);
    inside.is_some_and(|inside| inside.is_empty() || inside.starts_with(['{', ']']))
}

fn items(array: &str) -> Result<Vec<Line>, Error> {
    let items: Vec<&RawValue> = serde_json::from_str(array)
        .map_err(|cause| Error::new("bad-json", format!("the array is not valid JSON: {cause}")))?;
    let line = |(item, number): (&RawValue, u64)| Line { number, text: Ok(item.get().to_owned()) };
    Ok(items.into_iter().zip(1..).map(line).collect())
}
