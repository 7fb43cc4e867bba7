//! Tokens of one line. Nothing here fails: what is no token of the language is a symbol of text.

use logos::{Lexer, Logos};
use rollvm::internal::Constant;

use crate::source::Span;

/// Stands at each end of an ASCII block. No decoded file holds a NUL.
pub(super) const FENCE: char = '\0';
pub(super) const QUOTES: [char; 2] = ['"', '＂'];

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\n\x0b\x0c]+")]
pub(super) enum Token {
    #[regex(r"[A-Za-z_]", word)]
    Word,
    #[regex(r"[0-9]+", |lexer| number(lexer, Token::Int))]
    Int,
    #[regex(r"[0-9]*\.[0-9]+", |lexer| number(lexer, Token::Float))]
    Float,
    #[token("\"", quoted)]
    #[token("＂", quoted)]
    Quoted,
    #[token("\0", ascii)]
    Ascii,
    #[token("(")]
    Open,
    #[token(")")]
    Close,
    #[token("[")]
    #[token("［")]
    OpenSquare,
    #[token("]")]
    #[token("］")]
    CloseSquare,
    #[token(",")]
    Comma,
    #[token(".")]
    Dot,
    #[token("..")]
    Range,
    #[token("+")]
    Plus,
    #[token("-")]
    // Word processors and web pages turn a hyphen into these.
    #[token("–")]
    #[token("−")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("=")]
    Equal,
    #[token("!")]
    Bang,
    #[token("<")]
    Less,
    #[token("<=")]
    AtMost,
    #[token(">")]
    Greater,
    #[token(">=")]
    AtLeast,
    #[token("&")]
    And,
    #[token("|")]
    Or,
    #[regex(r#"\\["＂]"#)]
    #[regex(r".", other, priority = 0)]
    Symbol,
    /// A quote that nothing closes.
    Unclosed,
    Space,
    End,
}

/// Whether a character is one that editors and chat programs leave behind unseen.
pub(super) fn is_invisible(c: char) -> bool {
    matches!(c, '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' | '\u{1a}')
}

/// The value that a word spells, unless a script has given it to something of its own.
pub(super) fn literal(word: &str) -> Option<Constant> {
    [("true", Constant::Bool(true)), ("false", Constant::Bool(false)), ("null", Constant::Null)]
        .into_iter()
        .find_map(|(spelling, value)| word.eq_ignore_ascii_case(spelling).then_some(value))
}

pub(super) fn is_word_char(c: char) -> bool {
    unicode_ident::is_xid_continue(c) && !is_invisible(c)
}

fn word(lexer: &mut Lexer<'_, Token>) -> Token {
    let rest = lexer.remainder();
    lexer.bump(rest.find(|c| !is_word_char(c)).unwrap_or(rest.len()));
    Token::Word
}

/// Digits that run into letters, as in `2nd` or `00ff00`, are a word.
fn number(lexer: &mut Lexer<'_, Token>, kind: Token) -> Token {
    if lexer.remainder().starts_with(is_word_char) { word(lexer) } else { kind }
}

fn other(lexer: &mut Lexer<'_, Token>) -> Token {
    match lexer.slice() {
        c if c.starts_with(unicode_ident::is_xid_start) => word(lexer),
        c if c.starts_with(|c: char| c.is_whitespace() || is_invisible(c)) => Token::Space,
        _ => Token::Symbol,
    }
}

fn quoted(lexer: &mut Lexer<'_, Token>) -> Token {
    let quote = lexer.slice().chars().next().unwrap_or('"');
    let Some(length) = closing_quote(quote, lexer.remainder()) else { return Token::Unclosed };
    lexer.bump(length);
    Token::Quoted
}

fn ascii(lexer: &mut Lexer<'_, Token>) -> Token {
    let Some(length) = lexer.remainder().find(FENCE) else { return Token::Unclosed };
    lexer.bump(length + 1);
    Token::Ascii
}

/// The length of a string's text with its closing quote, which is of the opening one's kind if
/// there is such a one.
pub(super) fn closing_quote(opening: char, rest: &str) -> Option<usize> {
    let closed_by = |quote: char| {
        let found = rest.match_indices(quote).find(|&(at, _)| !rest[..at].ends_with('\\'));
        found.map(|(at, quote)| at + quote.len())
    };
    closed_by(opening).or_else(|| QUOTES.into_iter().find_map(closed_by))
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Lexeme {
    pub token: Token,
    pub span: Span,
    /// For an opening bracket that is closed, how many tokens on its partner is. Otherwise 0.
    pub reach: u32,
}

/// At most this many tokens from a span of the text, and then [`Token::End`].
pub(super) fn lex(text: &str, span: Span, most: usize) -> Vec<Lexeme> {
    let (mut tokens, mut open) = (Vec::<Lexeme>::new(), Vec::<usize>::new());
    let offset = span.start as usize;
    for (token, range) in Token::lexer(&text[span.range()]).spanned() {
        if tokens.len() == most {
            break;
        }
        let token = token.unwrap_or(Token::Symbol);
        let opener = match token {
            Token::Space => continue,
            Token::Close => Some(Token::Open),
            Token::CloseSquare => Some(Token::OpenSquare),
            _ => None,
        };
        if matches!(token, Token::Open | Token::OpenSquare) {
            open.push(tokens.len());
        } else if let Some(partner) = open.pop_if(|at| Some(tokens[*at].token) == opener) {
            tokens[partner].reach = (tokens.len() - partner) as u32;
        }
        let span = Span::new(offset + range.start, offset + range.end);
        tokens.push(Lexeme { token, span, reach: 0 });
    }
    tokens.push(Lexeme { token: Token::End, span: Span { start: span.end, ..span }, reach: 0 });
    tokens
}
