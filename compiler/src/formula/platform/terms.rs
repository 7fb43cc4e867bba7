//! The grammar that the platforms share: arithmetic, brackets, calls, labels, and where dice begin.

use rollvm::internal::{Binary, Unary, listed, quoted};

use super::code::{Code, Sort};
use super::reader::{Function, Product, Read, Reader, Sum};
use super::references::References;
use crate::diagnostic::Diagnostic;
use crate::source::Span;

impl Reader<'_, '_> {
    pub(super) fn expression(&mut self) -> Read<Sum> {
        let sum = self.sum()?;
        (self.platform.comparison)(self, sum)
    }

    pub(super) fn sum(&mut self) -> Read<Sum> {
        let mut sum = Sum::of(self.product()?);
        let sign = |this: &mut Self| {
            let sign = this.one_of(&[("+", Binary::Add), ("-", Binary::Subtract)]);
            sign.or(this.sees_signed_reference().then_some(Binary::Add))
        };
        while let Some(op) = self.after_spaces(sign) {
            sum.0.push((op, self.product()?));
        }
        Ok(sum)
    }

    fn product(&mut self) -> Read<Code> {
        let mut left = self.signed()?;
        while let Some(op) = self.after_spaces(|this| {
            let is_operator = this.reference().is_none() && !this.sees_emphasis();
            is_operator.then(|| this.one_of(this.platform.products))?
        }) {
            let right = self.signed()?;
            left = match op {
                Product::Plain(op) => left.binary(op, right),
                Product::RoundedDown => left.binary(Binary::Divide, right).unary(Unary::Floor),
                Product::Remainder => left.signed(self.slot(), |size| {
                    size.binary(Binary::Remainder, right.unary(Unary::Abs))
                }),
            };
        }
        Ok(left)
    }

    fn signed(&mut self) -> Read<Code> {
        let (is_negative, start) = self.signs();
        let mut value = self.term()?;
        if let Some(power) = self.power() {
            if !self.platform.has_powers || self.written(power) == "^" {
                let help = if self.platform.has_powers { "write `**`" } else { "multiply instead" };
                return Err(self.refuse(
                    power,
                    format!("{} has no operator {}", self.platform.name, self.text.quote(power)),
                    help,
                ));
            }
            let (is_inverse, _) = self.signs();
            let exponent = self.term()?;
            if let Some(second) = self.power() {
                return Err(self.refuse(
                    second,
                    "it is not known which of two powers comes first",
                    "add parentheses",
                ));
            }
            value = value.binary(
                Binary::Power,
                if is_inverse { exponent.unary(Unary::Negate) } else { exponent },
            );
        }
        Ok(if is_negative { value.over(self.since(start)).unary(Unary::Negate) } else { value })
    }

    fn power(&mut self) -> Option<Span> {
        self.after_spaces(|this| {
            let start = this.at;
            (!this.sees_emphasis() && (this.takes("**") || this.takes("^")))
                .then(|| this.since(start))
        })
    }

    /// Passes what may come before a term. Returns whether that negates it, and where it starts.
    fn signs(&mut self) -> (bool, usize) {
        self.skip();
        let (start, mut is_negative) = (self.at, false);
        loop {
            match self.one_of(&[("+", false), ("-", true)]) {
                Some(negates) => is_negative ^= negates,
                None if self.platform.has_markup && self.label().is_some() => {}
                None => return (is_negative, start),
            }
            self.skip();
        }
    }

    fn label(&mut self) -> Option<Span> {
        let (start, is_inline) = (self.at, self.platform.has_markup && self.sees("[["));
        self.at += (self.sees("[") && !is_inline).then(|| self.rest().find(']'))?? + 1;
        Some(self.since(start))
    }

    fn term(&mut self) -> Read<Code> {
        let (start, reference) = (self.at, self.reference().map(|(reference, _)| reference));
        let count = match self.bracket()? {
            Some(bracket) => Some(bracket),
            None => {
                self.number(true)?.map_or_else(|| self.stand_in(), |number| Ok(Some(number)))?
            }
        };
        let mut term = match count {
            Some(count) if self.takes("d") => (self.platform.dice)(self, count, start)?,
            Some(value) => value,
            None if self.platform.lists_in_braces && self.takes("{") => {
                let items = self.inside(start, "}", Self::items)?;
                (self.platform.list)(self, items, start)?
            }
            None => self.word()?,
        };
        self.operands += 1;
        let is_stuck = self.rest().starts_with(char::is_alphanumeric);
        match (self.reference(), reference.filter(|it| it.span.end as usize == self.at)) {
            (Some((next, _)), _) if !self.sees_signed_reference() => {
                return Err(self.lacks_notation(next));
            }
            (_, Some(alone)) if is_stuck => return Err(self.lacks_notation(alone)),
            _ if is_stuck || self.sees("!") && !self.sees("!=") => return Err(self.stuck(&term)),
            _ => {}
        }
        while let Some(label) = self.after_spaces(Self::label) {
            term = term.label(label);
        }
        Ok(term)
    }

    /// The error for something that touches a term, and is no part of it.
    fn stuck(&self, term: &Code) -> Diagnostic {
        if self.sees("D") && !self.platform.ignores_case {
            return self.expected("an operator").with_help("dice are written with a small `d`");
        }
        if self.platform.has_markup && self.sees("t[") {
            let help = "load the table from a file, and roll it by its name";
            return self.refuse(
                self.since(term.span.start as usize).to(self.next_word()),
                "Roll20's stored tables are not supported",
                help,
            );
        }
        let (span, name) = (self.next_word(), self.platform.name);
        let error = self.text.error(
            "syntax",
            span,
            format!("{} is not a modifier that {name} allows here", self.text.quote(span)),
        );
        error.with_help(if self.platform.marks_comments {
            "a comment starts with `#`"
        } else {
            "a comment needs a space before it"
        })
    }

    /// Reads what is in parentheses, if they come next.
    fn bracket(&mut self) -> Read<Option<Code>> {
        let start = self.at;
        if !self.takes("(") {
            Ok(None)
        } else if self.platform.lists_in_braces {
            Ok(Some(self.inside(start, ")", Self::expression)?.total().over(self.since(start))))
        } else {
            let items = self.inside(start, ")", Self::items)?;
            (self.platform.list)(self, items, start).map(Some)
        }
    }

    fn items(&mut self) -> Read<Vec<Sum>> {
        let mut items = Vec::new();
        loop {
            self.skip();
            if !self.platform.lists_in_braces && self.sees(")") {
                return Ok(items);
            }
            items.push(self.expression()?);
            self.skip();
            if !self.takes(",") {
                return Ok(items);
            }
        }
    }

    /// Reads what the platform would have replaced with a number: a reference, or an inline roll.
    fn stand_in(&mut self) -> Read<Option<Code>> {
        let start = self.at;
        if !(self.platform.has_markup && self.takes("[[")) {
            return self.input();
        }
        let roll = self.inside(start, "]]", Self::expression)?.total().over(self.since(start));
        if roll.sort == Sort::Number {
            return Ok(Some(roll));
        }
        let slot = self.slot();
        self.inline.push(roll.saved(slot));
        Ok(Some(Code::read(slot, self.since(start))))
    }

    /// Reads a modifier's number, if one comes next.
    pub(super) fn amount(&mut self) -> Read<Option<Code>> {
        match self.number(false)? {
            None if !self.sees_signed_reference() => self.stand_in(),
            number => Ok(number),
        }
    }

    /// Reads the number that a comparison or a `d` needs.
    pub(super) fn needed_amount(&mut self, what: &str) -> Read<Code> {
        let amount = self.number(false)?.map_or_else(|| self.stand_in(), |it| Ok(Some(it)))?;
        amount.ok_or_else(|| self.expected(what))
    }

    /// Reads a die's number of sides, which may be computed.
    pub(super) fn sides(&mut self) -> Read<Code> {
        if self.sees("%") && self.reference().is_none() {
            let message = format!("it is not known what `d%` means to {}", self.platform.name);
            return Err(self.refuse(Span::new(self.at - 1, self.at + 1), message, "write `d100`"));
        }
        let first_use = self.inputs.uses.len();
        let Some(sides) = self.bracket()? else {
            let sides = self.needed_amount("the die's sides")?;
            // No die has 0 sides, so it is better to name the input that is missing.
            self.inputs.uses[first_use..].iter_mut().for_each(|input| input.optional = false);
            return Ok(sides);
        };
        Ok(sides)
    }

    /// Reads a call, or dice with no count.
    fn word(&mut self) -> Read<Code> {
        let (start, name) = (self.at, self.next_word());
        let is_call =
            self.text.plain()[name.end as usize..].starts_with('(') && name.range().len() > 1;
        let is_name = |at| self.rest().as_bytes().get(at).is_some_and(u8::is_ascii_alphabetic);
        let is_word = is_call || is_name(1) && is_name(2) && !self.sees("df");
        if !is_word && self.takes("d") {
            return (self.platform.dice)(self, Code::number(1.0, self.since(start)), start);
        } else if !is_call || !is_name_start(self.rest()) {
            return Err(self.no_term());
        }
        let (written, functions) = (self.written(name), self.platform.functions);
        let Some(&(_, function)) =
            functions.iter().find(|(known, _)| known.eq_ignore_ascii_case(written))
        else {
            let message = format!("there is no function {} in this dialect", quoted(written));
            let help = (!functions.is_empty())
                .then(|| format!("its functions are {}", listed(functions.iter().map(|it| it.0))));
            return Err(self.text.error("unknown-function", name, message).maybe_help(help));
        };
        self.at = name.end as usize + 1;
        let args = self.inside(name.end as usize, ")", Self::items)?;
        let value =
            self.call(function, args.into_iter().map(Sum::total).collect(), self.since(start))?;
        if self.takes("d") { (self.platform.dice)(self, value, start) } else { Ok(value) }
    }

    fn call(&mut self, function: Function, args: Vec<Code>, span: Span) -> Read<Code> {
        let (given, mut args) = (args.len(), args.into_iter());
        let mut next = || args.next().unwrap_or(Code::number(0.0, span)).over(span);
        Ok(match (function, given) {
            (Function::One(op), 1) => next().unary(op),
            (Function::Round, 1) => next().nearest(),
            (Function::Cut, 1) => next().signed(self.slot(), |size| size.unary(Unary::Floor)),
            (Function::Power, 2) => next().binary(Binary::Power, next()),
            (Function::Clamp, 3) => next().binary(Binary::Max, next()).binary(Binary::Min, next()),
            (Function::Extreme(op), _) => {
                (1..given).fold(next(), |so_far, _| so_far.binary(op, next()))
            }
            _ => {
                return Err(self.text.error(
                    "wrong-arguments",
                    span,
                    format!("this function does not take {given} arguments"),
                ));
            }
        })
    }

    fn no_term(&self) -> Diagnostic {
        if self.sees("&{template") {
            let help = "roll each of its `[[…]]` by itself";
            return self.refuse(
                Span::new(self.at, self.at + 10),
                "a roll template is not one formula",
                help,
            );
        }
        let help = match self.platform.references {
            _ if self.at == 0 && (self.sees("/") || self.sees("!")) => {
                Some("a chat command is no part of a formula")
            }
            _ if !is_name_start(self.rest()) && !self.sees("{") => None,
            References::None => Some("a formula has no names: put in the number itself"),
            References::Paths => Some("an input is written `@name`"),
            References::Braces => Some("an input is written `@{name}`"),
        };
        self.expected("a number or dice").maybe_help(help)
    }
}

fn is_name_start(text: &str) -> bool {
    text.starts_with(char::is_alphabetic)
}
