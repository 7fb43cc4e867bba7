//! Reading a stream one line at a time, as Windows and Unix tools write it, in bounded memory.

use std::collections::VecDeque;
use std::io::{self, BufRead};

use encoding_rs::Decoder;
use rollvm::Error;

use super::decode::{Encoding, decode};

/// One line of a stream.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Line {
    /// From 1. Blank lines are passed over, but counted.
    pub number: u64,
    /// Its text, or why that cannot be read.
    pub text: Result<String, Error>,
}

/// The lines of a stream, each given as soon as it ends. They are decoded as files are, but one
/// line is too little to guess an encoding from.
#[derive(Debug)]
pub struct LineReader<R> {
    reader: R,
    pub(super) limit: usize,
    named: Option<Encoding>,
    /// UTF-16 is turned into UTF-8 first, since its line endings are not bytes of their own.
    utf16: Option<Decoder>,
    unread: VecDeque<u8>,
    has_begun: bool,
    after_cr: bool,
    number: u64,
}

impl<R: BufRead> LineReader<R> {
    /// A line of more than `limit` bytes is an error. `named` is for lines that are not UTF-8.
    pub fn new(reader: R, limit: usize, named: Option<Encoding>) -> Self {
        let (utf16, unread, has_begun, after_cr, number) = Default::default();
        Self { reader, limit, named, utf16, unread, has_begun, after_cr, number }
    }

    /// The next byte, or `None` at the end.
    fn byte(&mut self) -> io::Result<Option<u8>> {
        while self.unread.is_empty() {
            let chunk = self.reader.fill_buf()?;
            let length = chunk.len();
            if !std::mem::replace(&mut self.has_begun, true) {
                let wide = Encoding::of(chunk, self.named).filter(|it| !it.0.is_ascii_compatible());
                self.utf16 = wide.map(|it| it.0.new_decoder());
                self.named = self.named.filter(|it| wide.is_none() && it.0.is_ascii_compatible());
            }
            if let Some(decoder) = &mut self.utf16 {
                let room = decoder.max_utf8_buffer_length(length).unwrap_or(length);
                let mut text = String::with_capacity(room);
                let (.., is_damaged) = decoder.decode_to_string(chunk, &mut text, length == 0);
                // A NUL makes its line an error, as damage should.
                let text = if is_damaged { text.replace('\u{fffd}', "\0") } else { text };
                self.unread.extend(text.bytes());
            } else {
                self.unread.extend(chunk);
            }
            self.reader.consume(length);
            if length == 0 {
                self.utf16 = None;
                break;
            }
        }
        Ok(self.unread.pop_front())
    }

    /// The next line that is not blank, or `None` at the end.
    pub fn next_line(&mut self) -> io::Result<Option<Line>> {
        let mut bytes = Vec::new();
        loop {
            let byte = self.byte()?;
            match (byte, std::mem::replace(&mut self.after_cr, byte == Some(b'\r'))) {
                (None, _) if bytes.is_empty() => return Ok(None),
                (Some(b'\n'), true) => {}
                (None | Some(b'\n' | b'\r'), _) => {
                    self.number += 1;
                    match self.text(&bytes) {
                        Ok(text) if text.trim().is_empty() => bytes.clear(),
                        text => return Ok(Some(Line { number: self.number, text })),
                    }
                }
                (Some(byte), _) => bytes.extend((bytes.len() <= self.limit).then_some(byte)),
            }
        }
    }

    fn text(&self, bytes: &[u8]) -> Result<String, Error> {
        if bytes.len() > self.limit {
            let message = format!("the line is over the limit of {} bytes", self.limit);
            return Err(Error::new("line-too-long", message));
        }
        let text = decode(bytes, Encoding::of(bytes, self.named), "the line")?;
        Ok(text.trim_start_matches('\u{feff}').to_owned())
    }
}
