//! What operators work on: numbers, text, names, calls and brackets.

use std::borrow::Cow;

use super::{Parser, collection_at};
use crate::formula::ast::{Form, Kind, NameUse};
use crate::formula::lex::{self, BuiltIn, Gather, Letters, Token};
use crate::source::Span;

impl<'a> Parser<'a, '_> {
    /// Parses one operand, leaving one expression even if there is none.
    pub(super) fn operand(&mut self) {
        let (first, start) = (self.ast.nodes.len(), self.span);
        let token = self.token;
        match token {
            Token::Number | Token::OpenParen => {
                let end = self.amount();
                match self.plain[end..].starts_with(['d', 'D']) {
                    true => self.pool(first, start, end),
                    false => self.resume(end),
                }
            }
            Token::Word if let Some(each) = self.bound_word() => {
                self.leaf(Kind::Bound(each as u32))
            }
            Token::Word if self.word_is_dice() => {
                let count = if self.source(start).eq_ignore_ascii_case("f") { 4.0 } else { 1.0 };
                self.atom(Kind::Number(count), start);
                self.pool(first, start, start.start as usize);
            }
            Token::Word => self.name(false),
            Token::Caret
                if let (Token::Word, _) = lex::token_at(self.plain, start.end as usize) =>
            {
                self.advance();
                self.name(true);
            }
            Token::Quoted => self.leaf(Kind::Text(start)),
            Token::OpenBrace => self.group(),
            _ => self.missing_operand(),
        }
        self.last_operand = Some(self.ast.nodes.len() - 1);
    }

    /// Parses the number or bracket at the cursor. Returns its end without reading past it, since
    /// notation may follow.
    pub(super) fn amount(&mut self) -> usize {
        let open = self.span;
        if self.token == Token::Number {
            let number = self.number(open);
            self.atom(Kind::Number(number), open);
            return open.end as usize;
        }
        let (count, end) = self.list(Token::CloseParen);
        if count != 1 {
            self.not_one_value(count, open.to(Span::new(end, end)));
        }
        let last = self.last();
        (last.span, last.bracketed) = (Span::new(open.start as usize, end), true);
        end
    }

    /// Parses expressions between the bracket at the cursor and its partner. Returns how many there
    /// were, and the end of the closing bracket.
    pub(super) fn list(&mut self, close: Token) -> (usize, usize) {
        let open = self.span;
        self.enter_bracket();
        self.advance();
        let mut count = 0;
        while self.token != close && !self.gave_up {
            self.expression();
            count += 1;
            if self.token != Token::Comma {
                break;
            }
            self.inspect_comma(false);
            self.advance();
            if self.token == close {
                self.missing_operand();
                count += 1;
            }
        }
        self.depth -= 1;
        if self.token != close {
            self.unclosed(open, close);
        }
        (count, self.span.end as usize)
    }

    pub(super) fn enter_bracket(&mut self) {
        let most = self.settings.nesting();
        if self.depth >= most {
            self.too_nested(most);
        }
        self.depth += 1;
    }

    /// The loop whose variable is the word at the cursor.
    fn bound_word(&self) -> Option<usize> {
        let each = self.loop_of(self.source(self.span))?;
        let is_other = lex::spells_dice(&self.plain[self.span.start as usize..])
            || !collection_at(self.plain, self.span.end as usize).is_empty();
        (!is_other).then_some(each)
    }

    fn word_is_dice(&mut self) -> bool {
        let (word, rest) = self.plain[self.span.start as usize..].split_at(self.span.range().len());
        let letter = Letters::of(word);
        let as_name = letter.0 & self.letters.0 != 0;
        if !collection_at(rest, 0).is_empty() {
            return false;
        }
        if letter.0 == 0 || !as_name || instance(rest).is_none() {
            if lex::spells_dice(&self.plain[self.span.start as usize..]) {
                // Were `d` a name, `d{0}` would be its instance.
                self.ast.dice_letters.0 |= if instance(rest).is_some() { letter.0 } else { 0 };
                return true;
            }
            let is_dice =
                letter.0 != 0 && !as_name && !rest.starts_with('(') && instance(rest).is_none();
            self.ast.dice_letters.0 |= if is_dice { letter.0 } else { 0 };
            return is_dice;
        }
        false
    }

    fn name(&mut self, optional: bool) {
        let (first, word) = (self.ast.nodes.len(), self.span);
        let instance = instance(&self.plain[word.end as usize..]);
        let after_instance = word.end as usize + instance.map_or(0, |it| it.length);
        let collection = collection_at(self.plain, after_instance);
        let span = Span::new(word.start as usize, after_instance + collection.len());
        let name = match instance {
            Some(_) if !collection.is_empty() => {
                format!("{}{collection}", lex::name(self.source(word))).into()
            }
            Some(_) => lex::name(self.source(word)),
            None => lex::name(self.source(span)),
        };
        // The instance may also follow the collection, as in `r@Defender[0]`.
        let late = self::instance(&self.plain[span.end as usize..]).filter(|_| instance.is_none());
        let mut whole =
            Span::new(span.start as usize, span.end as usize + late.map_or(0, |it| it.length));
        self.resume(whole.end as usize);
        let form = match instance.or(late).map(|it| it.form) {
            Some(Some(form)) => form,
            Some(None) => {
                self.fail(whole, "this instance's number is too large", "use a smaller one");
                Form::Call(None)
            }
            None if self.token == Token::OpenParen => {
                if let Some(gather) = Gather::named(&name)
                    && let Some(variable) = self.loop_variable()
                {
                    return self.each(gather, span, variable);
                }
                if name.eq_ignore_ascii_case("table") && self.rows_follow() {
                    return self.table(span);
                }
                let (count, end) = self.list(Token::CloseParen);
                self.resume(end);
                whole = Span::new(span.start as usize, end);
                if let Some(function) = lex::function(&name) {
                    return self.built_in(function, count, first, (span, whole));
                }
                Form::Call(Some(count as u32))
            }
            None => Form::Call(None),
        };
        let kind = self.name_use(name, span, form, optional);
        self.node(kind, first, whole);
    }

    pub(super) fn name_use(
        &mut self,
        name: Cow<'a, str>,
        span: Span,
        form: Form,
        optional: bool,
    ) -> Kind {
        if optional || matches!(form, Form::Write(_)) {
            self.ast.named_letters.0 |= Letters::of(&name).0;
        }
        let is_link = self.in_table_file && self.source(span).starts_with("`[[");
        self.ast.names.push(NameUse { name, span, form, optional, is_link });
        Kind::Name(self.ast.names.len() as u32 - 1)
    }

    #[inline(never)]
    fn built_in(&mut self, function: BuiltIn, count: usize, first: usize, spans: (Span, Span)) {
        let (name, whole) = spans;
        let wanted = match (function, count) {
            (BuiltIn::One(op), 1) => return self.node(Kind::Unary(op), first, whole),
            (BuiltIn::Two(op), 2) | (BuiltIn::TwoOrMore(op), 2..) => {
                for &operand in self.ast.operands(self.ast.nodes.len(), count).iter().rev().skip(1)
                {
                    self.node(Kind::Binary(op), self.ast.nodes[operand].first as usize, whole);
                }
                // Its own brackets set it apart from the operators around it.
                self.last().bracketed = true;
                return;
            }
            (BuiltIn::One(_), _) => "one argument",
            (BuiltIn::Two(_), _) => "two arguments",
            (BuiltIn::TwoOrMore(_), _) => "two or more arguments",
        };
        let text = self.text;
        if !self.gave_up {
            let message = format!("{} takes {wanted}, not {count}", text.quote(name));
            self.report.error(|| text.error("wrong-arguments", whole, message));
        }
        self.node(Kind::Invalid(count as u32), first, whole);
    }
}

/// The `[0]` or `{0}` that picks an instance of a name.
#[derive(Clone, Copy)]
struct InstanceMark {
    /// Absent if its number is too large.
    form: Option<Form>,
    length: usize,
}

fn instance(text: &str) -> Option<InstanceMark> {
    let (close, form): (char, fn(u64) -> Form) = match text.as_bytes().first()? {
        b'[' => (']', Form::Local),
        b'{' => ('}', Form::Global),
        _ => return None,
    };
    let inner = text[1..].trim_start_matches(' ');
    let (digits, rest) = inner.split_at(inner.bytes().take_while(u8::is_ascii_digit).count());
    let rest = rest.trim_start_matches(' ').strip_prefix(close).filter(|_| !digits.is_empty())?;
    Some(InstanceMark { form: digits.parse().ok().map(form), length: text.len() - rest.len() })
}
