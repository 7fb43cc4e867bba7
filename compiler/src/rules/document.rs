//! A TOML file as nodes that know their place, so that every complaint can point at its key.

use std::sync::Arc;

use rollvm::Limits;
use rollvm::internal::quoted;
use rollvm::rules::internal::{Number, Value};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use super::checked::Checked;
use super::names::{suggestion, unknown};
use crate::diagnostic::{Diagnostic, Report};
use crate::source::{Location, Source, Span, deepest};

/// The key that any table may have, for its author's own use.
const REMARK: &str = "description";

/// How deep the parser lets brackets go, and how many parts it lets a dotted key have.
const TOML_DEPTH: usize = 80;

/// The text as TOML allows it, at the same offsets: a lone CR ends a line too.
pub(super) fn plain(source: &Source) -> String {
    let (mark, body) = source.body();
    let lines: Vec<String> = body.split("\r\n").map(|line| line.replace('\r', "\n")).collect();
    " ".repeat(mark) + &lines.join("\r\n")
}

/// Refuses a file whose tree would be too deep or too large, before the parser builds it.
///
/// The parser limits brackets and dotted keys each alone, which still allows a tree whose drop
/// would overflow the stack. And it spends hundreds of bytes on each key or item, however short.
fn measure(text: &str, source: &Arc<Source>, limits: &Limits) -> Checked<()> {
    let (text, deepest) = (text.as_bytes(), deepest(limits));
    let most = limits.file_bytes.max(Limits::default().file_bytes) / 16;
    let (mut at, mut marks, mut depth, mut dots, mut outer) = (0, 0, 0, 0, Vec::new());
    while let Some(&byte) = text.get(at) {
        let mut length = Some(1);
        match byte {
            b'#' => length = text[at..].iter().position(|&it| it == b'\n'),
            b'"' | b'\'' => length = quoted_length(&text[at..]),
            b'.' => dots += 1,
            b',' => dots = 0,
            b'\n' if outer.is_empty() => dots = 0,
            b'[' | b'{' => {
                outer.push(depth);
                depth += 1 + std::mem::take(&mut dots);
            }
            b']' | b'}' => (depth, dots) = (outer.pop().unwrap_or(0), 0),
            _ => {}
        }
        marks += usize::from(b".,=[{\n".contains(&byte));
        let refuse =
            |code, message| Err(Diagnostic::error(code, message).at(source.at(at..at + 1)));
        if depth > deepest {
            return refuse("too-deep", format!("this nests deeper than the limit of {deepest}"));
        }
        if marks > most {
            let message = format!("the file has more than {most} lines, keys and items");
            return refuse("program-too-large", message);
        }
        at = length.map_or(text.len(), |length| at + length);
    }
    Ok(())
}

/// The length of the string at the start of some text. One that is left open ends with its line.
fn quoted_length(text: &[u8]) -> Option<usize> {
    let quote = text[0];
    let marks = if text.starts_with(&[quote; 3]) { 3 } else { 1 };
    let mut at = marks;
    while !text.get(at..)?.starts_with(&text[..marks]) && (marks == 3 || *text.get(at)? != b'\n') {
        at += if quote == b'"' && *text.get(at)? == b'\\' { 2 } else { 1 };
    }
    // A long string may end in quotes of its own.
    Some(at + if marks == 3 { text[at..].iter().take_while(|&&it| it == quote).count() } else { 1 })
}

pub(super) fn parse<'a>(
    text: &'a str,
    source: &Arc<Source>,
    limits: &Limits,
) -> Checked<DeValue<'a>> {
    measure(text, source, limits)?;
    let error = match DeTable::parse(text) {
        Ok(table) => return Ok(DeValue::Table(table.into_inner())),
        Err(error) => error,
    };
    let location = source.at(error.span().unwrap_or_default());
    let line = source.text[source.line(source.line_of(location.range.start))].trim();
    let cause = source.text[location.range.clone()].trim();
    if error.message().starts_with("duplicate key") {
        let message =
            format!("{} is declared twice, the second time in {}", quoted(cause), quoted(line));
        return Err(Diagnostic::error("duplicate-name", message)
            .at(location)
            .with_help("rename or remove one of them"));
    }
    if error.message().contains("recursion") {
        let message = format!("this nests deeper than TOML's limit of {TOML_DEPTH}");
        return Err(Diagnostic::error("too-deep", message)
            .at(location)
            .with_help("move the inner parts into functions or datatypes"));
    }
    let help = match line {
        _ if line.contains(['“', '”', '‘', '’']) => {
            "use straight quotes, not typographic ones"
        }
        _ if line.contains(|c: char| c.is_whitespace() && !c.is_ascii()) => {
            "this line has a non-breaking or wide space; use plain ones"
        }
        _ => "rules are written in TOML, where text needs quotes and a name does not",
    };
    let culprit = match cause {
        _ if line.is_empty() => String::new(),
        "" => format!(", in {}", quoted(line)),
        _ => format!(", at {} in {}", quoted(cause), quoted(line)),
    };
    Err(Diagnostic::error("syntax", format!("{}{culprit}", error.message()))
        .at(location)
        .with_help(help))
}

/// A value, with the key that it or its list is filed under.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    value: &'a DeValue<'a>,
    pub span: Span,
    pub key: &'a str,
    key_span: Span,
    pub source: &'a Arc<Source>,
}

fn span_of<T>(spanned: &Spanned<T>) -> Span {
    Span::new(spanned.span().start, spanned.span().end)
}

impl<'a> Node<'a> {
    pub fn root(value: &'a DeValue<'a>, source: &'a Arc<Source>) -> Self {
        Self { value, span: Span::default(), key: "", key_span: Span::default(), source }
    }

    fn child(self, (key, value): (&'a Spanned<DeString<'a>>, &'a Spanned<DeValue<'a>>)) -> Self {
        let (span, key_span) = (span_of(value), span_of(key));
        Self { value: value.get_ref(), span, key: key.get_ref(), key_span, ..self }
    }

    pub fn location(self) -> Location {
        self.source.at(self.span.range())
    }

    pub fn key_location(self) -> Location {
        self.source.at(self.key_span.range())
    }

    pub fn error(self, code: &'static str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, message).at(self.location())
    }

    pub fn key_error(self, code: &'static str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(code, message).at(self.key_location())
    }

    /// Fails at the value, with help.
    pub fn refuse<T>(self, code: &'static str, message: String, help: &str) -> Checked<T> {
        Err(self.error(code, message).with_help(help))
    }

    /// Fails at the key, with help.
    pub fn refuse_key<T>(self, code: &'static str, message: String, help: &str) -> Checked<T> {
        Err(self.key_error(code, message).with_help(help))
    }

    /// The value as it was typed, for a message.
    pub fn quote(self) -> String {
        quoted(self.as_str().unwrap_or(&self.source.text[self.location().range]))
    }

    /// An error for a value that is not what its key needs.
    pub fn needs(self, wanted: &str) -> Diagnostic {
        let message = format!("{} needs {wanted}, not {}", quoted(self.key), self.quote());
        self.error("wrong-type", message)
    }

    pub fn as_str(self) -> Option<&'a str> {
        self.value.as_str()
    }

    pub fn str(self) -> Checked<&'a str> {
        self.as_str().ok_or_else(|| self.needs("text in quotes"))
    }

    pub fn is_table(self) -> bool {
        self.value.is_table()
    }

    pub fn is_list(self) -> bool {
        self.value.is_array()
    }

    pub fn get(self, key: &str) -> Option<Self> {
        Some(self.child(self.value.as_table()?.get_key_value(key)?))
    }

    pub fn require(self, key: &str, whose: &str) -> Checked<Self> {
        self.get(key).ok_or_else(|| {
            self.error("missing-key", format!("{whose} has no {}", quoted(key)))
                .with_help(format!("add `{key} = …`"))
        })
    }

    /// A key that is `true` or `false`, and false if it is absent.
    pub fn switch(self, key: &str) -> Checked<bool> {
        let Some(node) = self.get(key) else { return Ok(false) };
        match node.literal()? {
            Value::Bool(on) => Ok(on),
            _ => Err(node.needs("`true` or `false`")),
        }
    }

    /// The entries of a table, in the order written.
    pub fn entries(self) -> Checked<Vec<Self>> {
        let table =
            self.value.as_table().ok_or_else(|| self.needs("a table, as in `{name = …}`"))?;
        Ok(table.iter().map(|entry| self.child(entry)).collect())
    }

    /// The entries of the table under a key, if there is one.
    pub fn entries_of(self, key: &str) -> Checked<Vec<Self>> {
        self.get(key).map_or(Ok(Vec::new()), Self::entries)
    }

    /// The items of a list. Anything else is a list of one.
    pub fn items(self) -> Vec<Self> {
        let item =
            |it: &'a Spanned<DeValue<'a>>| Self { value: it.get_ref(), span: span_of(it), ..self };
        self.value.as_array().map_or_else(|| vec![self], |list| list.iter().map(item).collect())
    }

    pub fn items_of(self, key: &str) -> Vec<Self> {
        self.get(key).map(Self::items).unwrap_or_default()
    }

    /// Names in a list, or in one text with commas between them.
    pub fn names(self) -> Checked<Vec<(&'a str, Self)>> {
        let mut names = Vec::new();
        for item in self.items() {
            let words = item.str()?.split(',').map(str::trim).filter(|word| !word.is_empty());
            names.extend(words.map(|word| (word, item)));
        }
        Ok(names)
    }

    /// Refuses a table with any other key, which is most likely a slip for one of these.
    pub fn allow(self, keys: &[&str], whose: &str) -> Checked<()> {
        let is_stray = |it: &Self| it.key != REMARK && !keys.contains(&it.key);
        let Some(stray) = self.entries()?.into_iter().find(is_stray) else { return Ok(()) };
        let message = format!("{whose} has no key {}", quoted(stray.key));
        stray.refuse_key("unknown-key", message, &suggestion(stray.key, keys.iter().copied()))
    }

    /// What a word stands for, among some spellings.
    pub fn choice<T: Copy>(self, word: &str, what: &str, choices: &[(&str, T)]) -> Checked<T> {
        let found = choices.iter().find(|(name, _)| *name == word).map(|&(_, choice)| choice);
        let known = || choices.iter().map(|&(name, _)| name);
        found.ok_or_else(|| unknown("unknown-name", what, word, known()).at(self.location()))
    }

    /// A text, number or switch, or a list of them, with nothing substituted or calculated.
    pub fn literal(self) -> Checked<Value> {
        if !self.is_list() {
            return self.scalar();
        }
        self.items().into_iter().map(Self::scalar).collect::<Checked<Vec<_>>>().map(Value::list)
    }

    fn scalar(self) -> Checked<Value> {
        let number = match self.value {
            DeValue::String(text) => return Ok(Value::new(text)),
            DeValue::Boolean(holds) => return Ok(Value::Bool(*holds)),
            DeValue::Integer(whole) => {
                i64::from_str_radix(whole.as_str(), whole.radix()).map_or(f64::MAX, |it| it as f64)
            }
            DeValue::Float(number) => number.as_str().parse().unwrap_or(f64::NAN),
            _ => return Err(self.needs("a text, a number, `true` or `false`")),
        };
        Number::from_f64(number).map(Value::Number).map_err(|error| self.blame(error))
    }

    /// Points one of the VM's errors at this value.
    pub fn blame(self, error: rollvm::Error) -> Diagnostic {
        let message = format!("{}: {}", self.quote(), error.message());
        self.error(error.code(), message).maybe_help(error.help().map(str::to_owned))
    }
}

impl Report {
    /// Checks each entry of the table under a key, if there is one.
    pub(super) fn entries<'a>(
        &mut self,
        table: Node<'a>,
        key: &str,
        check: impl FnMut(Node<'a>, &mut Self) -> Checked<()>,
    ) {
        let entries = self.keep(table.entries_of(key));
        self.each(entries.unwrap_or_default(), check);
    }
}
