//! Tables, as in `table(2d6, ..6: "miss", 7..9: "cost", 10..: "hit")`.

use rollvm::internal::Binary;

use super::Parser;
use crate::formula::ast::{Kind, Row, Table};
use crate::formula::lex::{self, Token};
use crate::source::Span;

const HELP: &str = "a row is written `3: value`, `4..6: value`, `..2: value` or `7..: value`";

impl Parser<'_, '_> {
    /// Whether the bracket at the cursor holds a subject and then a row. No call's arguments look like
    /// that, so a user's own `table` keeps its meaning.
    pub(super) fn rows_follow(&self) -> bool {
        let after = |span: Span| Some(lex::peek(self.plain, span.end as usize));
        let mut tokens = std::iter::successors(after(self.span), |&(_, span)| after(span))
            .map(|(token, _)| token)
            .take_while(|&token| token != Token::End);
        let mut depth = 0;
        let ends_subject = |token: &Token| {
            depth += i32::from(matches!(token, Token::OpenParen | Token::OpenBrace));
            depth -= i32::from(matches!(token, Token::CloseParen | Token::CloseBrace));
            depth < 0 || depth == 0 && *token == Token::Comma
        };
        let is_number = |token: &Token| {
            matches!(token, Token::Number | Token::Operator(Binary::Add | Binary::Subtract))
        };
        tokens.find(ends_subject) == Some(Token::Comma)
            && matches!(tokens.find(|it| !is_number(it)), Some(Token::Colon | Token::Range))
    }

    /// Parses a table whose name is `start`, from its bracket.
    #[inline(never)]
    pub(super) fn table(&mut self, start: Span) {
        let (first, open, index) = (self.ast.nodes.len(), self.span, self.ast.tables.len());
        let is_from_file = self.in_table_file && self.depth == 0;
        self.ast.tables.push(Table::default());
        self.atom(Kind::Rows(index as u32), start);
        self.enter_bracket();
        self.advance();
        self.expression();
        let (subject, mut rows) = (self.ast.nodes.len() - 1, Vec::new());
        while self.token == Token::Comma {
            self.advance();
            if self.token == Token::CloseParen {
                break;
            }
            rows.push(self.row());
        }
        self.depth -= 1;
        if self.token != Token::CloseParen {
            self.unclosed(open, Token::CloseParen);
        }
        rows.sort_by(|a: &Row, b| a.low.total_cmp(&b.low));
        self.refuse_overlaps(&rows);
        self.ast.tables[index] = Table { subject, rows, end: self.ast.nodes.len(), is_from_file };
        self.node(Kind::Table(index as u32), first, start.to(self.span));
        self.advance();
    }

    fn row(&mut self) -> Row {
        let start = self.span;
        let ends = self.ends_of_row();
        let span = Span { start: start.start, end: self.last_end.max(start.end) };
        match ends {
            Ok(_) => {
                self.advance();
                self.expression();
            }
            Err(problem) => {
                self.fail(span, problem, HELP);
                while !matches!(self.token, Token::Comma | Token::CloseParen | Token::End) {
                    self.advance();
                }
                self.atom(Kind::Invalid(0), span);
            }
        }
        // A row that could not be read holds no number, so it overlaps nothing.
        let (low, high) = ends.unwrap_or((f64::INFINITY, f64::NEG_INFINITY));
        Row { low, high, span, value: self.ast.nodes.len() - 1 }
    }

    /// Takes a row's numbers, up to its colon.
    fn ends_of_row(&mut self) -> Result<(f64, f64), &'static str> {
        let end = |this: &mut Self, open: Token, none: f64| match this.token == open {
            true => Ok(none),
            false => this.signed_number().ok_or("a row starts with its numbers"),
        };
        let low = end(self, Token::Range, f64::NEG_INFINITY)?;
        let mut high = low;
        if self.token == Token::Range {
            self.advance();
            high = end(self, Token::Colon, f64::INFINITY)?;
        }
        match self.token {
            Token::Colon if low <= high => Ok((low, high)),
            Token::Colon => Err("a row's range goes up"),
            _ => Err("expected `:` after the row's numbers"),
        }
    }

    /// Reports the first of these ascending rows to share a number with another.
    fn refuse_overlaps(&mut self, rows: &[Row]) {
        let Some([a, b]) = rows.array_windows().find(|[a, b]| b.low <= a.high.min(b.high)) else {
            return;
        };
        let ends = [b.low, a.high.min(b.high), 0.0];
        let shared = ends.into_iter().find(|end| end.is_finite()).unwrap_or_default();
        let (text, message) = (self.text, format!("two rows have the number {shared}"));
        self.report.error(|| {
            let error = text.error("overlapping-rows", b.span, message);
            error
                .related(text.locate(a.span), "this is the other")
                .with_help("a range includes both of its ends")
        });
    }
}
