//! Expressions, and the operands that are bare text.

use rollvm::script::internal::Native;

use super::text::spelling;
use super::{Doubt, Fault, Parsed, Parser};
use crate::script::ast::{Expr, Kind, Suffix};
use crate::script::lex::{FENCE, QUOTES, Token};
use crate::source::Span;

/// How tightly an infix operator binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Any,
    All,
    Compare,
    Sum,
    Product,
}

/// An infix operator's level, and its native unless it is `&` or `|`.
fn infix(token: Token) -> Option<(Level, Option<Native>)> {
    let (level, native) = match token {
        Token::Or => return Some((Level::Any, None)),
        Token::And => return Some((Level::All, None)),
        Token::Equal => (Level::Compare, Native::Matches),
        Token::Bang => (Level::Compare, Native::Differs),
        Token::Less => (Level::Compare, Native::Less),
        Token::AtMost => (Level::Compare, Native::AtMost),
        Token::Greater => (Level::Compare, Native::Greater),
        Token::AtLeast => (Level::Compare, Native::AtLeast),
        Token::Plus => (Level::Sum, Native::Add),
        Token::Minus => (Level::Sum, Native::Subtract),
        Token::Star => (Level::Product, Native::Multiply),
        Token::Slash => (Level::Product, Native::Divide),
        Token::Percent => (Level::Product, Native::Remainder),
        _ => return None,
    };
    Some((level, Some(native)))
}

/// The native of an operator that can come before `=` in an assignment.
pub(super) fn arithmetic(token: Token) -> Option<Native> {
    infix(token).filter(|(level, _)| *level >= Level::Sum)?.1
}

/// Operands of one level that wait for their last.
struct Waiting {
    level: Level,
    operands: Vec<Expr>,
    natives: Vec<Native>,
}

impl Waiting {
    fn end_with(mut self, last: Expr) -> Expr {
        let span = self.operands[0].span.to(last.span);
        self.operands.push(last);
        let kind = match self.level {
            Level::Any => Kind::Any(self.operands),
            Level::All => Kind::All(self.operands),
            _ => {
                let first = Box::new(self.operands.remove(0));
                Kind::Chain(first, self.natives.into_iter().zip(self.operands).collect())
            }
        };
        Expr { kind, span }
    }
}

impl Parser<'_> {
    /// An expression. Operators wait on a stack of their own, so only brackets recurse.
    pub(super) fn expression(&mut self) -> Parsed<Expr> {
        let mut waiting: Vec<Waiting> = Vec::new();
        loop {
            let mut operand = self.prefixed()?;
            let next = infix(self.peek());
            let is_tighter = |run: &mut Waiting| next.is_none_or(|(level, _)| run.level > level);
            while let Some(run) = waiting.pop_if(is_tighter) {
                operand = run.end_with(operand);
            }
            let Some((level, native)) = next else { return Ok(operand) };
            self.bump();
            let same = waiting.pop_if(|run| run.level == level);
            let mut run =
                same.unwrap_or(Waiting { level, operands: Vec::new(), natives: Vec::new() });
            run.operands.push(operand);
            run.natives.extend(native);
            waiting.push(run);
        }
    }

    fn prefixed(&mut self) -> Parsed<Expr> {
        let (start, mut prefixes) = (self.span(), Vec::new());
        while let token @ (Token::Bang | Token::Minus) = self.peek() {
            self.bump();
            prefixes.push(if token == Token::Bang { Native::Not } else { Native::Negate });
        }
        let mut operand = self.suffixed()?;
        if let Kind::Int(whole) = &mut operand.kind
            && prefixes.pop_if(|last| *last == Native::Negate).is_some()
        {
            *whole = whole.wrapping_neg();
        }
        let span = self.since(start);
        if prefixes.is_empty() {
            // A name is its span, which must not take in any brackets around it.
            return Ok(if matches!(operand.kind, Kind::Name) {
                operand
            } else {
                Expr { span, ..operand }
            });
        }
        Ok(Expr { kind: Kind::Prefixed(prefixes.into(), Box::new(operand)), span })
    }

    pub(super) fn suffixed(&mut self) -> Parsed<Expr> {
        if let Some(text) = self.bare_text() {
            return Ok(text);
        }
        let start = self.span();
        let (base, mut suffixes) = (self.primary()?, Vec::new());
        loop {
            let opening = self.span();
            suffixes.push(match self.peek() {
                Token::Dot => {
                    self.bump();
                    if !self.is_tight() {
                        return Err(Fault::Expected("a name right after `.`", self.span()));
                    }
                    Suffix::Member(self.name()?)
                }
                Token::Open => Suffix::Call(self.list(Token::Close)?, self.since(opening)),
                Token::OpenSquare => Suffix::Index(self.enclosed(Token::CloseSquare, "`]`")?),
                _ if suffixes.is_empty() => return Ok(base),
                _ => break,
            });
        }
        Ok(Expr { kind: Kind::Suffixed(Box::new(base), suffixes.into()), span: self.since(start) })
    }

    fn enclosed(&mut self, close: Token, wanted: &'static str) -> Parsed<Expr> {
        let opening = self.bump();
        let inner = self.nested(opening, Self::expression)?;
        self.expect(close, wanted)?;
        Ok(inner)
    }

    /// The arguments of a call, or the items of an array.
    fn list(&mut self, close: Token) -> Parsed<Vec<Expr>> {
        let wanted = if close == Token::Close { "`)`" } else { "`]`" };
        // Giving up at once keeps a run of unclosed brackets from being read again at each level.
        if self.tokens[self.at].reach == 0 {
            return Err(Fault::Expected(wanted, self.tokens[self.tokens.len() - 1].span));
        }
        let opening = self.bump();
        self.nested(opening, |parser| {
            let mut items = Vec::new();
            while !parser.eat(close) {
                items.push(parser.value(close)?);
                if parser.peek() != close {
                    parser.expect(Token::Comma, wanted)?;
                }
            }
            Ok(items)
        })
    }

    fn primary(&mut self) -> Parsed<Expr> {
        let start = self.span();
        let kind = match self.peek() {
            Token::Open => return self.enclosed(Token::Close, "`)`"),
            Token::OpenSquare => Kind::Array(self.list(Token::CloseSquare)?),
            _ => self.atom()?,
        };
        Ok(Expr { kind, span: self.since(start) })
    }

    #[inline(never)] // Its frame would otherwise be paid for at every level of brackets.
    fn atom(&mut self) -> Parsed<Kind> {
        let (span, text) = (self.span(), self.text(self.span()));
        let kind = match self.peek() {
            Token::Word if self.at_keyword("func", Token::Open) => {
                self.bump();
                return self.signature(None, span).map(Kind::Function);
            }
            Token::Word => Kind::Name,
            Token::Int => {
                // The least integer is written as the negation of one past the greatest.
                if !text.parse::<u32>().is_ok_and(|whole| whole <= 1 << 31) {
                    self.doubts.push(Doubt::Wraps(span));
                }
                let shift = |whole: i32, digit: u8| {
                    whole.wrapping_mul(10).wrapping_add((digit - b'0').into())
                };
                Kind::Int(text.bytes().fold(0, shift))
            }
            Token::Float => match text.parse::<f32>() {
                Ok(number) if rollvm::internal::checked(number.into()).is_ok() => {
                    Kind::Float(number)
                }
                _ => return Err(Fault::Expected("a smaller number", span)),
            },
            Token::Quoted => {
                let inside = text.strip_prefix(QUOTES).and_then(|rest| rest.strip_suffix(QUOTES));
                let inside = inside.unwrap_or_default().replace(FENCE, "");
                Kind::Text(inside.replace("\\\"", "\"").replace("\\＂", "＂").into())
            }
            Token::Ascii => Kind::Text(text.trim_matches(FENCE).into()),
            _ => return Err(Fault::Expected("a value", span)),
        };
        self.bump();
        Ok(kind)
    }

    /// An operand that is its own spelling: a path to load, adjacent words, or a symbol and what
    /// clings to it.
    #[inline(never)] // As for `atom`.
    fn bare_text(&mut self) -> Option<Expr> {
        use Token::{Dot, Float, Int, Minus, Percent, Range, Slash, Star, Symbol, Word};

        let is_wordy = |token| matches!(token, Word | Int | Float | Symbol);
        let clings = |token| matches!(token, Minus | Star | Slash | Percent | Dot | Range);
        let (start, first, second) = (self.span(), self.peek(), self.peek_at(1));
        if let Some(native) = self.loader()
            && (is_wordy(second)
                || self.text(self.tokens[self.at + 1].span).starts_with(['.', '/']))
            && self.tokens[self.at + 1].span.start > start.end
        {
            self.bump();
            let path = self.bump();
            while self.is_tight() && (is_wordy(self.peek()) || clings(self.peek())) {
                self.bump();
            }
            return Some(self.load(native, start, self.since(path)));
        }
        if first != Symbol && !(is_wordy(first) && is_wordy(second)) {
            return None;
        }
        while is_wordy(self.peek()) || first == Symbol && self.is_tight() && clings(self.peek()) {
            self.bump();
        }
        Some(spelling(self.since(start)))
    }

    pub(super) fn load(&mut self, native: Native, keyword: Span, path: Span) -> Expr {
        self.tree.imports.push(path);
        Expr { kind: Kind::Load(native, path), span: keyword.to(path) }
    }
}
