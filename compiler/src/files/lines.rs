//! Reading a stream one line at a time, as Windows and Unix tools write it, in bounded memory.

use std::fs::File;
use std::io::{self, BufRead, BufReader};

use rollvm::Error;

use crate::disk::unreadable;

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    Utf16(fn([u8; 2]) -> u16),
}

/// One line, or why it cannot be read. Blank lines are passed over, but counted.
pub struct Line {
    /// From 1.
    pub number: u64,
    pub text: Result<String, Error>,
}

/// The lines of a file or of standard input. Each is given as soon as it ends.
pub struct Lines {
    path: String,
    reader: Box<dyn BufRead>,
    encoding: Option<Encoding>,
    limit: usize,
    number: u64,
    after_cr: bool,
}

impl Lines {
    /// Opens a file, or standard input for `-`. A line of more than `limit` bytes is an error.
    pub fn open(path: &str, limit: usize) -> Result<Self, Error> {
        let reader: Box<dyn BufRead> = match path {
            "-" => Box::new(io::stdin().lock()),
            _ => Box::new(BufReader::new(
                File::open(path).map_err(|cause| unreadable(path, &cause))?,
            )),
        };
        Ok(Self {
            path: path.to_owned(),
            reader,
            encoding: None,
            limit,
            number: 0,
            after_cr: false,
        })
    }

    /// The next line that is not blank. An error here ends the stream.
    pub fn next(&mut self) -> Result<Option<Line>, Error> {
        loop {
            let Some(text) = self.read().map_err(|cause| unreadable(&self.path, &cause))? else {
                return Ok(None);
            };
            self.number += 1;
            let text = text.map(|text| text.trim_start_matches('\u{feff}').to_owned());
            if !text.as_ref().is_ok_and(|text| text.trim().is_empty()) {
                return Ok(Some(Line { number: self.number, text }));
            }
        }
    }

    fn byte(&mut self) -> io::Result<Option<u8>> {
        let byte = self.reader.fill_buf()?.first().copied();
        self.reader.consume(byte.is_some().into());
        Ok(byte)
    }

    fn read(&mut self) -> io::Result<Option<Result<String, Error>>> {
        let encoding = match self.encoding {
            Some(known) => known,
            None => *self.encoding.insert(match self.reader.fill_buf()? {
                [0xff, 0xfe, ..] | [1..=255, 0, ..] => Encoding::Utf16(u16::from_le_bytes),
                [0xfe, 0xff, ..] | [0, 1..=255, ..] => Encoding::Utf16(u16::from_be_bytes),
                _ => Encoding::Utf8,
            }),
        };
        let (mut units, mut length) = (Vec::new(), 0);
        loop {
            let unit = match (self.byte()?, encoding) {
                (None, _) if length == 0 => return Ok(None),
                (None, _) => break,
                (Some(byte), Encoding::Utf8) => u16::from(byte),
                (Some(byte), Encoding::Utf16(join)) => {
                    self.byte()?.map_or(0xd800, |next| join([byte, next]))
                }
            };
            match (unit, std::mem::replace(&mut self.after_cr, unit == 0x0d)) {
                (0x0a, true) => continue,
                (0x0a | 0x0d, _) => break,
                _ => length += 1,
            }
            if length <= self.limit {
                units.push(unit);
            }
        }
        if length > self.limit {
            let message = format!("the line is over the limit of {} bytes", self.limit);
            return Ok(Some(Err(Error::new("line-too-long", message))));
        }
        let text = match encoding {
            Encoding::Utf8 => {
                String::from_utf8(units.iter().map(|&unit| unit as u8).collect()).ok()
            }
            Encoding::Utf16(_) => String::from_utf16(&units).ok(),
        };
        let unknown = || {
            Error::new("bad-encoding", "the line is not UTF-8 or UTF-16")
                .with_help("save it as UTF-8")
        };
        Ok(Some(text.ok_or_else(unknown)))
    }
}
