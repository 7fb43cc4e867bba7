//! Reporting what does not parse, and carrying on. The help here is general: `advice` replaces it
//! where it knows the habit.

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
            Token::Label => {
                let message =
                    format!("{} is a label, but a value is needed", self.text.quote(span));
                self.fail(span, message, "a label follows the value that it names");
                return self.leaf(Kind::Invalid(0));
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
                Token::Operator(_) | Token::Join | Token::Then | Token::Else if depth == 0 => {
                    return;
                }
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
            Token::Stray if found.starts_with('`') => unclosed("name", "`"),
            Token::Stray if found.starts_with("/*") => unclosed("comment", "*/"),
            Token::CloseParen | Token::CloseBrace => {
                (format!("this `{found}` closes nothing"), "remove it, or open a bracket".into())
            }
            _ => (format!("{} is not expected here", self.text.quote(span)), self.hint().into()),
        };
        self.fail(span, message, help);
    }

    /// The likeliest fix for an unexpected token.
    fn hint(&self) -> &'static str {
        let gap = &self.plain[self.last_end as usize..self.span.start as usize];
        match (self.token, self.source(self.span)) {
            _ if self.in_file && self.depth == 0 && gap.contains(['\r', '\n']) => {
                "an indented line continues the one above: to start a definition, remove the indent"
            }
            (Token::Equals, _) => "to compare two values, write `==`",
            (Token::Write(_), _) => "a side effect starts with `$`, as in `$hp -= 1`",
            (Token::Question | Token::Colon, _) => {
                "a conditional is written `condition -> then ; else`"
            }
            (Token::Stray, ".") => "a decimal point needs a digit after it",
            (Token::Range, _) => "a range belongs in a loop, a table or a die, as in `d{1..13}`",
            (Token::Word, "given") => "`given` ends a whole clause: name this part, as a macro",
            (Token::Word, "in") => "`in` belongs in a loop, as in `sum(v in 3d6: v * v)`",
            (Token::Stray, "|") => "for \"or\", write `||`",
            (Token::Stray, "!") => "`!` must touch its dice; for \"not\", compare with `== 0`",
            (Token::Stray, "'" | "‘" | "’") => "text goes in double quotes",
            (Token::Stray, "@") => "a name comes before its collection, as in `ac@Defender`",
            (Token::Stray, _) => "remove it, or put it in a [label] or a // comment",
            _ => "put an operator before it, such as `+` or `*`",
        }
    }

    #[cold]
    pub(super) fn unknown_modifier(&mut self, span: Span) {
        let help = match self.source(span).as_bytes() {
            [b'f' | b'F', ..] => "failures need a compare point, as in `6d10>=8f=1`",
            [b'0'..=b'9', ..] => "put an operator before the number",
            _ => {
                "the modifiers are k, kh, kl, d, dl, dh, !, !!, !p, !o, ei, r, rr, ro, u, uo, min, max, \
                  cs, cf, s, sa and sd; a name in notation needs parentheses, as in `2d(sides)`"
            }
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
}
