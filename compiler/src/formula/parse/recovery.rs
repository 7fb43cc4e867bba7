//! Naming what people most likely meant, when what they typed does not parse or parses oddly.

use rollvm::internal::quoted;

use super::Parser;
use crate::formula::ast::Kind;
use crate::formula::lex::{self, Token};
use crate::source::Span;

impl Parser<'_, '_> {
    /// Reports that a value should stand here, and puts a placeholder there.
    #[cold]
    pub(super) fn missing_operand(&mut self) {
        let span = self.span;
        match self.token {
            Token::Stray => self.unexpected(),
            Token::End
                if self.ast.nodes.is_empty() && self.depth == 0 && self.pending.is_empty() =>
            {
                self.fail(span, "there is nothing to roll", "try `1d20 + 5`");
            }
            Token::End => {
                self.fail(span, "a value is missing at the end", "add a number, dice or a name")
            }
            Token::Question => {
                self.fail(span, "`?` can only be a whole definition", "write `ac = ?`")
            }
            _ => {
                let message = format!("a value is missing before {}", self.text.quote(span));
                self.fail(span, message, "add a number, dice or a name");
            }
        }
        self.atom(Kind::Invalid(0), span);
    }

    /// Reports what follows an operand in place of an operator, and passes over it.
    #[cold]
    pub(super) fn skip_to_operator(&mut self) {
        self.unexpected();
        let mut depth = 0usize;
        loop {
            match self.token {
                Token::End => return,
                Token::OpenParen | Token::OpenBrace => depth += 1,
                Token::CloseParen | Token::CloseBrace if depth > 0 => depth -= 1,
                Token::CloseParen | Token::CloseBrace | Token::Comma if depth == 0 => return,
                Token::Operator(_) | Token::Then | Token::Else if depth == 0 => return,
                _ => {}
            }
            self.advance();
        }
    }

    /// Reports the token at the cursor.
    #[cold]
    pub(super) fn unexpected(&mut self) {
        let (span, found) = (self.span, self.source(self.span));
        let unclosed = |what: &str, close: &str| {
            (format!("this {what} is never closed"), format!("end it with `{close}`"))
        };
        let (message, help) = match self.token {
            Token::Stray if found.starts_with('[') => unclosed("label", "]"),
            Token::Stray if found.starts_with('"') => unclosed("text", "\""),
            Token::Stray if found.starts_with("/*") => unclosed("comment", "*/"),
            Token::CloseParen | Token::CloseBrace => {
                (format!("this `{found}` closes nothing"), "remove it, or open a bracket".into())
            }
            _ => (format!("{} is not expected here", self.text.quote(span)), self.hint()),
        };
        self.fail(span, message, help);
    }

    /// The likeliest fix for an unexpected token.
    fn hint(&self) -> String {
        let (span, found) = (self.span, self.source(self.span));
        let (before, rest) = self.plain.split_at(span.start as usize);
        let last = self.ast.nodes.last().filter(|node| node.span.end == self.last_end);
        let left = last.map_or("", |node| self.source(node.span));
        let after_dice =
            last.is_some_and(|node| matches!(node.kind, Kind::Pool(_) | Kind::Group(_)));
        let touches = self.last_end == span.start;
        let on_new_line = before[self.last_end as usize..].contains(['\r', '\n']);
        let times =
            found.strip_prefix(['x', 'X']).filter(|n| n.bytes().all(|b| b.is_ascii_digit()));
        match self.token {
            _ if self.in_file && on_new_line && self.depth == 0 => {
                "an indented line continues the one above: to start a definition, remove the indent"
            }
            Token::Equals => "to compare two values, write `==`",
            Token::Write(_) => "a side effect starts with `$`, as in `$hp -= 1`",
            Token::Question | Token::Colon => "a conditional is written `condition -> then ; else`",
            Token::Word if times.is_some() => "to multiply, write `*`",
            Token::Word if touches && found.starts_with(['e', 'E']) && !after_dice => {
                "numbers have no exponents: write the digits out, or use `10^3`"
            }
            Token::Word | Token::Stray
                if after_dice && (found == "!" || lex::spells_dice(&format!("d6{found}"))) =>
            {
                let joined = quoted(&format!("{left}{found}"));
                return format!("a modifier must touch its dice: {joined}");
            }
            Token::Word
                if found.starts_with(['d', 'D']) && lex::spells_dice(rest) || found == "d" =>
            {
                "a count must touch its `d`, and a name as the count needs parentheses: `(n)d6`"
            }
            Token::Word if touches => "to multiply, write `*`",
            Token::Word => {
                let words =
                    rest.find(|c: char| !c.is_alphanumeric() && c != ' ').unwrap_or(rest.len());
                let label = quoted(&format!("{left} [{}]", rest[..words].trim_end()));
                return format!("put an operator before it, or make it a label: {label}");
            }
            Token::Stray => match found {
                "." | ".." => "a decimal point needs a digit after it",
                "&" => "for \"and\", write `&&`",
                "|" => "for \"or\", write `||`",
                "!" => "`!` must touch its dice; for \"not\", compare with `== 0`",
                "'" | "‘" | "’" => "text goes in double quotes",
                "@" => "a name comes before its collection, as in `ac@Defender`",
                _ => "remove it, or put it in a [label] or a // comment",
            },
            _ => "put an operator before it, such as `+` or `*`",
        }
        .to_owned()
    }

    #[cold]
    pub(super) fn unknown_modifier(&mut self, span: Span) {
        let found = self.source(span);
        let help = match found.as_bytes() {
            [b'x' | b'X', b'0'..=b'9', ..] => format!("to multiply, write `*{}`", &found[1..]),
            [b'x' | b'X', ..] => "to explode, write `!`; to multiply, `*`".to_owned(),
            [b'f' | b'F', ..] => "failures need a compare point, as in `6d10>=8f=1`".to_owned(),
            [b'0'..=b'9', ..] => "put an operator before the number".to_owned(),
            _ => "the modifiers are k, kh, kl, d, dl, dh, !, !!, !p, !o, ei, r, ro, u, uo, min, max, \
                  cs, cf, s, sa and sd; a name in notation needs parentheses, as in `2d(sides)`"
                .to_owned(),
        };
        self.fail(span, format!("{} is not a modifier", self.text.quote(span)), help);
    }

    #[cold]
    pub(super) fn not_a_definition(&mut self) {
        let help = match lex::spells_dice(&self.plain[self.span.start as usize..]) {
            true => "this name would be read as dice: choose another",
            false => "write `name = formula`; to continue the line above, indent this one",
        };
        self.fail(self.span, "expected a definition", help);
    }

    /// Reports brackets that hold no value or several, and leaves one expression in their place.
    #[cold]
    pub(super) fn not_one_value(&mut self, count: usize, span: Span) {
        let (message, help) = match count {
            0 => ("these brackets are empty", "put a value in them"),
            _ => {
                ("parentheses hold one value", "for a group, use `{a, b}`; for a decimal, a point")
            }
        };
        self.fail(span, message, help);
        let first = self.ast.operands(self.ast.nodes.len(), count).first().copied();
        let first = first.map_or(self.ast.nodes.len(), |root| self.ast.nodes[root].first as usize);
        self.node(Kind::Invalid(count as u32), first, span);
    }

    #[cold]
    pub(super) fn unclosed(&mut self, open: Span, close: Token) {
        let wanted = if close == Token::CloseParen { ')' } else { '}' };
        let message = format!("this `{}` is never closed", self.source(open));
        self.fail(open, message, format!("add a `{wanted}`"));
    }

    #[cold]
    pub(super) fn too_nested(&mut self, limit: usize) {
        let message = format!("brackets nest deeper than the nesting limit of {limit}");
        let error = self.text.error("too-nested", self.span, message);
        self.give_up(error.with_help("name the inner parts, as macros"));
    }

    /// Looks for a comment that was meant as an operator.
    pub(super) fn inspect_comment(&mut self, span: Span) {
        let (text, comment) = (self.text, self.source(span));
        if lex::starts_line(self.plain, span.start as usize) || comment.starts_with("/*") {
            return;
        }
        let body = comment.trim_start_matches(['#', '/']);
        let counted = body.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_dice = lex::spells_dice(counted)
            || counted.len() < body.len()
                && lex::word_length(counted) == 1
                && counted.starts_with(['d', 'D']);
        if comment.starts_with('#') && (is_dice || body.starts_with(['(', '{'])) {
            let help = "to repeat a roll, start the clause with a plain number, as in `3#1d6`; to add \
                        repeats up, write `n #+ 1d6`; for a comment, put a space after the `#`";
            self.fail(span, "this `#` would turn a roll into a comment", help);
        } else if let (Token::Number, number) = lex::token_after(body, 0)
            && &body[number.range()] == body.trim()
        {
            self.report.warn(|| {
                let help = match comment.starts_with('#') {
                    true => "to repeat a roll, put the count first, as in `2#1d6`".to_owned(),
                    false => {
                        format!("to divide and round down, write `floor(… / {})`", body.trim())
                    }
                };
                let message = format!("{} is a comment, so it has no effect", text.quote(span));
                text.warning("number-comment", span, message).with_help(help)
            });
        }
    }

    /// Looks at the comma at the cursor for a decimal written the continental way.
    pub(super) fn warn_of_decimal_comma(&mut self) {
        let (text, comma) = (self.text, self.span);
        let (token, digits) = lex::token_at(self.plain, comma.end as usize);
        let is_alone = || match lex::peek(self.plain, digits.end as usize) {
            (Token::Comma | Token::End, _) => true,
            (_, next) => self.in_file && lex::starts_line(self.plain, next.start as usize),
        };
        if self.plain[..comma.start as usize].ends_with(|c: char| c.is_ascii_digit())
            && token == Token::Number
            && !lex::repeats(self.plain, digits.end as usize)
            && is_alone()
        {
            self.report.warn(|| {
                let message =
                    format!("this comma makes {} a result of its own", text.quote(digits));
                text.warning("decimal-comma", comma.to(digits), message).with_help(format!(
                    "for a decimal, write `.{}`; for two results, put a space after the comma",
                    text.typed(digits)
                ))
            });
        }
    }

    /// Looks for an operator that touches its dice but not its number.
    pub(super) fn warn_of_spaced_count(&mut self, dice: Span, operator: Span) {
        let (token, number) = lex::token_after(self.plain, operator.end as usize);
        if token != Token::Number || self.source(operator) == "=" {
            return;
        }
        let text = self.text;
        self.report.warn(|| {
            let [dice, op, n] = [dice, operator, number].map(|span| text.typed(span));
            let (count, total) =
                (quoted(&format!("{dice}{op}{n}")), quoted(&format!("{dice} {op} {n}")));
            text.warning("spaced-count", operator, "the space makes this compare the total".into())
                .with_help(format!("write {count} to count dice, or {total} to compare"))
        });
    }
}
