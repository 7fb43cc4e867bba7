//! The cursor that the platforms share, and the choices that each makes.
//!
//! Their formulas are one short line, so reading stops at the first fault.

use rollvm::internal::{Binary, Compare, Unary, checked, quoted};

use super::code::{Code, Slot};
use super::definitions;
use super::references::{self, Inputs, Reference, References};
use crate::diagnostic::{Diagnostic, Help};
use crate::formula::ast::Kind;
use crate::formula::settings::Settings;
use crate::formula::store::{Layers, Stored};
use crate::formula::text::Text;
use crate::source::Span;

pub(super) type Read<T> = Result<T, Diagnostic>;

/// The terms of a sum, each with the sign before it. The first is added.
pub(super) struct Sum(pub Vec<(Binary, Code)>);

impl Sum {
    pub fn of(term: Code) -> Self {
        Self(vec![(Binary::Add, term)])
    }

    pub fn total(self) -> Code {
        let mut terms = self.0.into_iter();
        let (_, first) = terms.next().expect("a sum has a term");
        terms.fold(first, |sum, (op, term)| sum.binary(op, term))
    }
}

/// An operator that binds as `*` does.
#[derive(Clone, Copy)]
pub(super) enum Product {
    Plain(Binary),
    RoundedDown,
    /// The remainder with the dividend's sign.
    Remainder,
}

#[derive(Clone, Copy)]
pub(super) enum Function {
    One(Unary),
    /// To the nearest whole number, where a half goes up.
    Round,
    /// Toward zero.
    Cut,
    Power,
    Clamp,
    /// Of one argument or more.
    Extreme(Binary),
}

/// Each point on which the platforms differ.
pub(in crate::formula) struct Platform {
    pub(super) name: &'static str,
    pub(super) references: References,
    pub(super) ignores_case: bool,
    /// The longest first.
    pub(super) products: &'static [(&'static str, Product)],
    pub(super) has_powers: bool,
    pub(super) functions: &'static [(&'static str, Function)],
    /// Whether a list is in braces. Otherwise it is in parentheses.
    pub(super) lists_in_braces: bool,
    /// Whether it has `[[inline rolls]]`, `&{options}`, and labels before terms.
    pub(super) has_markup: bool,
    /// Whether a comment starts with `#`. Otherwise it is whatever follows a roll and a space.
    pub(super) marks_comments: bool,
    /// Whether a comment may start with Discord's `*emphasis*`.
    pub(super) has_emphasis: bool,
    /// Words that are read apart from the formula, wherever they stand.
    pub(super) asides: &'static [&'static str],
    /// Reads dice from after their `d`, given their count and where they start.
    pub(super) dice: fn(&mut Reader<'_, '_>, Code, usize) -> Read<Code>,
    /// Reads what follows a list, given its items and where it starts.
    pub(super) list: fn(&mut Reader<'_, '_>, Vec<Sum>, usize) -> Read<Code>,
    /// Reads any comparison that follows a sum.
    pub(super) comparison: fn(&mut Reader<'_, '_>, Sum) -> Read<Sum>,
    /// Makes the result of the whole formula.
    pub(super) result: fn(&mut Reader<'_, '_>, Code) -> Code,
}

pub(super) struct Reader<'a, 'r> {
    pub platform: &'static Platform,
    pub text: &'a Text<'a>,
    store: Layers<'r>,
    settings: &'r Settings,
    pub at: usize,
    depth: usize,
    slots: u32,
    /// How many numbers and dice have been read.
    pub operands: usize,
    /// The first of the platform's asides, and whether it has had its effect.
    pub aside: Option<(Span, bool)>,
    /// The inline rolls, which are made before all else.
    pub inline: Vec<Code>,
    pub inputs: Inputs<'a>,
    pub warnings: Vec<Diagnostic>,
}

impl<'a, 'r> Reader<'a, 'r> {
    pub fn new(
        platform: &'static Platform,
        text: &'a Text<'a>,
        store: Layers<'r>,
        settings: &'r Settings,
    ) -> Self {
        let plain = text.plain();
        let word = plain.split_ascii_whitespace().find(|word| platform.asides.contains(word));
        let aside = word.map(|word| {
            let start = word.as_ptr().addr() - plain.as_ptr().addr();
            (Span::new(start, start + word.len()), false)
        });
        let (inline, inputs, warnings) = Default::default();
        Self {
            platform,
            text,
            store,
            settings,
            at: 0,
            depth: 0,
            slots: 0,
            operands: 0,
            aside,
            inline,
            inputs,
            warnings,
        }
    }

    pub fn rest(&self) -> &'a str {
        &self.text.plain()[self.at..]
    }

    pub fn written(&self, span: Span) -> &'a str {
        &self.text.plain()[span.range()]
    }

    /// From an offset up to the cursor.
    pub fn since(&self, start: usize) -> Span {
        Span::new(start, self.at)
    }

    pub fn sees(&self, word: &str) -> bool {
        let next = self.rest().get(..word.len());
        next.is_some_and(|next| {
            next == word || self.platform.ignores_case && next.eq_ignore_ascii_case(word)
        })
    }

    pub fn takes(&mut self, word: &str) -> bool {
        let is_next = self.sees(word);
        self.at += if is_next { word.len() } else { 0 };
        is_next
    }

    /// Takes the first of these words that comes next, and gives its meaning.
    pub fn one_of<T: Copy>(&mut self, words: &[(&str, T)]) -> Option<T> {
        words.iter().find(|(word, _)| self.takes(word)).map(|&(_, meaning)| meaning)
    }

    pub fn take_while(&mut self, fits: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.len() - rest.trim_start_matches(fits).len()];
        self.at += taken.len();
        taken
    }

    /// Passes spaces, and whatever else has no bearing on the value.
    pub fn skip(&mut self) {
        loop {
            self.take_while(char::is_whitespace);
            let is_option = self.platform.has_markup && self.sees("&{") && !self.sees("&{template");
            let option =
                is_option.then(|| self.rest().find('}')).flatten().map(|end| self.at + end + 1);
            let aside = self.aside.filter(|(word, _)| word.start as usize == self.at);
            let Some(end) = option.or(aside.map(|(word, _)| word.end as usize)) else { return };
            self.at = end;
        }
    }

    /// Reads something after any spaces, and stays before those if it is not there.
    pub fn after_spaces<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = self.at;
        self.skip();
        read(self).or_else(|| {
            self.at = before;
            None
        })
    }

    /// Reads the inside of the bracket that opens at an offset, and then its closing bracket.
    pub fn inside<T>(
        &mut self,
        open: usize,
        close: &str,
        read: impl FnOnce(&mut Self) -> Read<T>,
    ) -> Read<T> {
        let (opening, most) = (self.since(open), self.settings.nesting());
        if self.depth >= most {
            let message = format!("brackets nest deeper than the nesting limit of {most}");
            return Err(self.text.error("too-nested", opening, message));
        }
        self.depth += 1;
        let found = read(self)?;
        self.depth -= 1;
        self.skip();
        match self.takes(close) {
            true => Ok(found),
            false => Err(self
                .expected(&quoted(close))
                .related(self.text.locate(opening), "it opens here")),
        }
    }

    pub fn slot(&mut self) -> Slot {
        self.slots += 1;
        Slot(self.slots)
    }

    /// Reads digits, and perhaps a fraction.
    pub fn number(&mut self, allows_fraction: bool) -> Read<Option<Code>> {
        let start = self.at;
        let whole = self.take_while(|c| c.is_ascii_digit());
        if allows_fraction
            && self.takes(".")
            && self.take_while(|c| c.is_ascii_digit()).is_empty()
            && whole.is_empty()
        {
            self.at = start;
        }
        let span = self.since(start);
        let number = self.written(span).parse().ok().map(checked).transpose();
        let number = number.map_err(|error| Diagnostic::from(error).at(self.text.locate(span)))?;
        Ok(number.map(|number| Code::number(number, span)))
    }

    /// Reads a comparison from among these, if one comes next.
    pub fn comparison(&mut self, allowed: &[&str]) -> Option<Compare> {
        use Compare::{AtLeast, AtMost, Equal, Greater, Less, NotEqual};
        let all = [
            ("==", Equal),
            ("!=", NotEqual),
            ("<=", AtMost),
            (">=", AtLeast),
            ("=", Equal),
            ("<", Less),
            (">", Greater),
        ];
        all.into_iter()
            .find(|(word, _)| allowed.contains(word) && self.takes(word))
            .map(|(_, it)| it)
    }

    fn definition(&self, reference: Reference<'_>) -> Option<&'r Stored> {
        self.platform.references.definition(reference.name, self.store)
    }

    /// The reference at the cursor, with the number that it has unless it is set.
    pub fn reference(&self) -> Option<(Reference<'a>, Option<&str>)> {
        let reference = self.platform.references.at(self.text.plain(), self.at)?;
        Some((reference, self.definition(reference).map_or(reference.default, definitions::text)))
    }

    /// Whether the reference at the cursor brings a sign of its own, as `?{Bonus|+0}` does.
    pub fn sees_signed_reference(&self) -> bool {
        self.reference()
            .and_then(|(_, value)| value)
            .is_some_and(|value| value.starts_with(['+', '-']))
    }

    /// Reads a reference as an input.
    pub fn input(&mut self) -> Read<Option<Code>> {
        let Some((reference, value)) = self.reference() else { return Ok(None) };
        let (Reference { span, name, .. }, style) = (reference, self.platform.references);
        let default = value.and_then(references::number);
        if let Some(inner) =
            ["@{", "?{"].iter().find(|it| name.contains(**it)).filter(|_| !reference.is_prompt)
        {
            let message = format!(
                "this name depends on a reference that starts with `{inner}`, which has no text"
            );
            return Err(self
                .text
                .error("missing-input", span, message)
                .with_help("define its text"));
        }
        let defined = self.definition(reference).map(|it| &*it.name).filter(|it| !it.contains('@'));
        let Some(index) =
            self.inputs.add(reference, defined.unwrap_or(name).to_owned(), default, style)
        else {
            let help = "they would be one input, so rename the prompt";
            return Err(self.refuse(
                span,
                format!("{} is both a prompt and an attribute", quoted(name)),
                help,
            ));
        };
        let after_hyphen =
            name.rsplit_once('-').filter(|_| style == References::Paths && default.is_none());
        let message = || format!("{} is one name, so nothing is subtracted", quoted(name));
        const SPACES: &str = "to subtract, put spaces around the `-`";
        match after_hyphen.map(|(_, end)| end.trim_start_matches('d').chars().next()) {
            Some(None) if name.ends_with('-') => return Err(self.refuse(span, message(), SPACES)),
            Some(Some('0'..='9')) => self.warn("hyphen-in-name", span, message(), SPACES),
            _ => {}
        }
        self.at = span.end as usize;
        Ok(Some(Code::leaf(Kind::Name(index), span)))
    }

    /// The error for a reference that can only be notation.
    pub fn lacks_notation(&self, reference: Reference<'_>) -> Diagnostic {
        let message = format!("{} must hold notation here, and has none", quoted(reference.name));
        self.text
            .error("missing-input", reference.span, message)
            .with_help("define it as text, such as `d8` or `kh1`")
    }

    /// The word or mark at the cursor.
    pub fn next_word(&self) -> Span {
        let rest = self.rest();
        let length = rest.len() - rest.trim_start_matches(char::is_alphanumeric).len();
        Span::new(self.at, self.at + rest.ceil_char_boundary(length.max(1)))
    }

    pub fn expected(&self, wanted: &str) -> Diagnostic {
        let span = self.next_word();
        let found =
            if self.rest().is_empty() { "the end".to_owned() } else { self.text.quote(span) };
        self.text.error("syntax", span, format!("expected {wanted}, but found {found}"))
    }

    /// The error for something that the platform has, or seems to have, and that we will not guess at.
    pub fn refuse(
        &self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<Help>,
    ) -> Diagnostic {
        self.text.error("not-supported", span, message).with_help(help)
    }

    pub fn warn(&mut self, code: &'static str, span: Span, message: String, help: &str) {
        // Each copies the formula, and a report shows only so many.
        if self.warnings.len() < 20 {
            self.warnings.push(self.text.warning(code, span, message).with_help(help));
        }
    }

    /// Refuses a count that the platform itself would.
    pub fn limit_count(&self, count: &Code, most: f64) -> Read<()> {
        let message = || format!("{} rolls at most {most} dice", self.platform.name);
        match count.literal().is_some_and(|count| count.abs() > most) {
            true => Err(self.text.error("too-many-dice", count.span, message())),
            false => Ok(()),
        }
    }
}
