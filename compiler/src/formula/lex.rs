//! The tokens of formulas, and the modifiers of dice notation.
//!
//! Notation has a vocabulary of its own, so the parser asks for one token at a time, at an offset.

use std::borrow::Cow;

use logos::{Lexer, Logos};
use rollvm::internal::{Binary, Compare, End, ExplodeMode, Modifier, Retry, Unary};

use crate::source::Span;

#[derive(Logos, Clone, Copy, Debug, PartialEq)]
pub(super) enum Token {
    #[regex(r"[0-9]+(\.[0-9]+)?|\.[0-9]+")]
    Number,
    #[regex(r"[A-Za-z_]|[^\x00-\x7f]", word)]
    #[regex(r"`[^`\r\n]+`")]
    Word,
    #[regex(r#"("[^"\r\n]*")+"#)]
    Quoted,
    #[regex(r"\[[^\]\r\n]*\]")]
    Label,
    #[token("//", rest_of_line)]
    #[token("#", rest_of_line)]
    LineComment,
    #[token("/*", block_comment)]
    BlockComment,

    #[token("+", |_| Binary::Add)]
    #[token("-", |_| Binary::Subtract)]
    #[token("*", |_| Binary::Multiply)]
    #[token("/", |_| Binary::Divide)]
    #[token("%", |_| Binary::Remainder)]
    #[token("**", |_| Binary::Power)]
    #[token("<<", |_| Binary::Min)]
    #[token(">>", |_| Binary::Max)]
    #[token("&&", |_| Binary::And)]
    #[token("||", |_| Binary::Or)]
    Operator(Binary),
    /// Power, or the mark of an optional name.
    #[token("^")]
    Caret,
    #[token("==", |_| Compare::Equal)]
    #[token("<>", |_| Compare::NotEqual)]
    #[token("!=", |_| Compare::NotEqual)]
    #[token("<", |_| Compare::Less)]
    #[token("<=", |_| Compare::AtMost)]
    #[token(">", |_| Compare::Greater)]
    #[token(">=", |_| Compare::AtLeast)]
    Compare(Compare),
    #[token("#+", |_| Binary::Add)]
    #[token("#*", |_| Binary::Multiply)]
    #[token("#&", |_| Binary::And)]
    #[token("#|", |_| Binary::Or)]
    Fold(Binary),
    #[token(":=", |_| Write::Set)]
    #[token("+=", |_| Write::Add)]
    #[token("-=", |_| Write::Subtract)]
    Write(Write),

    #[token("&")]
    Join,
    #[token("->")]
    Then,
    #[token(";")]
    Else,
    #[token("...")]
    AndThen,
    #[token("..")]
    Range,
    #[token("=")]
    Equals,
    #[token(",")]
    Comma,
    #[token(":")]
    Colon,
    #[token("?")]
    Question,
    #[token("$")]
    Dollar,
    #[token("(")]
    OpenParen,
    #[token(")")]
    CloseParen,
    #[token("{")]
    OpenBrace,
    #[token("}")]
    CloseBrace,

    /// Anything else, or the start of something that is never closed.
    Stray,
    End,
}

impl Token {
    /// Whether a value can start with it, leaving signs aside.
    pub fn starts_value(self) -> bool {
        use Token::{Caret, Dollar, Label, Number, OpenBrace, OpenParen, Quoted, Word};
        matches!(self, Number | Word | Quoted | Label | Caret | Dollar | OpenParen | OpenBrace)
    }
}

/// A side effect.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Write {
    Set,
    Add,
    Subtract,
}

pub(super) fn starts_word(c: char) -> bool {
    c == '_' || unicode_ident::is_xid_start(c)
}

/// The length of the identifier, perhaps dotted, at the start of the text.
pub(super) fn word_length(text: &str) -> usize {
    if !text.starts_with(starts_word) {
        return 0;
    }
    let ends = |&(at, c): &(usize, char)| {
        !(unicode_ident::is_xid_continue(c) || c == '.' && text[at + 1..].starts_with(starts_word))
    };
    text.char_indices().find(ends).map_or(text.len(), |(at, _)| at)
}

/// The name that a word stands for, with any `@collection` after it: itself, unless it is in backticks.
pub(super) fn name(word: &str) -> Cow<'_, str> {
    match word.strip_prefix('`').and_then(|rest| rest.split_once('`')) {
        Some((name, "")) => Cow::Borrowed(name),
        Some((name, collection)) => Cow::Owned(format!("{name}{collection}")),
        None => Cow::Borrowed(word),
    }
}

/// A name in backticks, unless it has something that they cannot hold.
#[cfg(any(feature = "json", feature = "host"))]
pub(crate) fn in_backticks(name: &str) -> Option<String> {
    let word = format!("`{name}`");
    (token_at(&word, 0) == (Token::Word, Span::new(0, word.len()))).then_some(word)
}

/// A name as a formula writes it: in backticks, if it would be read as something else without them.
#[cfg(feature = "host")]
pub fn as_typed(name: &str) -> Cow<'_, str> {
    let is_word = |part: &str| !part.is_empty() && word_length(part) == part.len();
    let is_plain = name.split('@').all(is_word) && !spells_dice(name) && function(name).is_none();
    in_backticks(name).filter(|_| !is_plain).map_or(Cow::Borrowed(name), Cow::Owned)
}

fn word(lexer: &mut Lexer<'_, Token>) -> bool {
    let length = word_length(&lexer.source()[lexer.span().start..]);
    lexer.bump(length.saturating_sub(lexer.slice().len()));
    length > 0
}

fn line_length(text: &str) -> usize {
    text.find(['\r', '\n']).unwrap_or(text.len())
}

fn rest_of_line(lexer: &mut Lexer<'_, Token>) {
    lexer.bump(line_length(lexer.remainder()));
}

fn block_comment(lexer: &mut Lexer<'_, Token>) -> bool {
    let end = lexer.remainder().find("*/");
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 2));
    end.is_some()
}

pub(super) fn starts_line(text: &str, at: usize) -> bool {
    at == 0 || matches!(text.as_bytes()[at - 1], b'\r' | b'\n')
}

/// The token that starts exactly at this offset.
#[inline]
pub(super) fn token_at(text: &str, at: usize) -> (Token, Span) {
    let rest = &text[at..];
    let mut lexer = Token::lexer(rest);
    let (token, length) = match lexer.next() {
        None => (Token::End, 0),
        // A fold needs a count before it, so a banner such as `#****` is a comment.
        Some(Ok(Token::Fold(_))) if starts_line(text, at) => {
            (Token::LineComment, line_length(rest))
        }
        Some(Ok(token)) => (token, lexer.span().end),
        Some(Err(())) => (Token::Stray, rest.ceil_char_boundary(lexer.span().end.max(1))),
    };
    (token, Span::new(at, at + length))
}

/// The next token after any spaces. It may be a comment.
#[inline]
pub(super) fn token_after(text: &str, at: usize) -> (Token, Span) {
    token_at(text, text.len() - text[at..].trim_ascii_start().len())
}

/// Whether a `#` at this offset repeats what follows, given that a number ends there.
pub(super) fn repeats(text: &str, at: usize) -> bool {
    // Lexing further could take the whole rest of a long line for a comment.
    let start = &text[..text.floor_char_boundary(at + 2)];
    text[at..].starts_with('#') && !matches!(token_at(start, at), (Token::Fold(_), _))
}

/// The next token that is not a comment.
pub(super) fn peek(text: &str, mut at: usize) -> (Token, Span) {
    loop {
        match token_after(text, at) {
            (Token::LineComment | Token::BlockComment, span) => at = span.end as usize,
            found => return found,
        }
    }
}

/// A modifier's name. The longest wins.
#[derive(Logos, Clone, Copy, Debug, PartialEq)]
pub(super) enum ModifierName {
    #[regex("[kK][hH]?", |_| Modifier::Keep(End::Highest, ()))]
    #[regex("[kK][lLmM]", |_| Modifier::Keep(End::Lowest, ()))]
    #[regex("[dD][lL]?", |_| Modifier::Drop(End::Lowest, ()))]
    #[regex("[dD][hH]", |_| Modifier::Drop(End::Highest, ()))]
    #[token("!", |_| Modifier::Explode(ExplodeMode::Separate, None))]
    #[token("!!", |_| Modifier::Explode(ExplodeMode::Compound, None))]
    #[regex("![pP]", |_| Modifier::Explode(ExplodeMode::Penetrate, None))]
    #[regex("!![pP]", |_| Modifier::Explode(ExplodeMode::CompoundPenetrate, None))]
    #[regex("![oO]", |_| Modifier::Explode(ExplodeMode::Once, None))]
    #[regex("[rR][rR]?", |_| Modifier::Reroll(Retry::UntilSettled, None))]
    #[regex("[rR][oO]", |_| Modifier::Reroll(Retry::Once, None))]
    #[regex("[uU]", |_| Modifier::Unique(Retry::UntilSettled, None))]
    #[regex("[uU][oO]", |_| Modifier::Unique(Retry::Once, None))]
    #[regex("[mM][iI][nN]", |_| Modifier::Min(()))]
    #[regex("[mM][aA][xX]", |_| Modifier::Max(()))]
    #[regex("[cC][sS]", |_| Modifier::Critical(None))]
    #[regex("[cC][fF]", |_| Modifier::Fumble(None))]
    #[regex("[sS][aA]?", |_| Modifier::Sort(End::Lowest))]
    #[regex("[sS][dD]", |_| Modifier::Sort(End::Highest))]
    Whole(Modifier),
    /// `ei`, whose number is the least that explodes.
    #[regex("[eE][iI]")]
    ExplodeFrom,
    #[regex("[fF]")]
    Failure,
}

/// The modifier at the start of the text, and its length.
#[inline]
pub(super) fn modifier(text: &str) -> Option<(ModifierName, usize)> {
    // In `rro`, the second `r` belongs to `ro`.
    let is_two = text.get(..3).is_some_and(|start| start.eq_ignore_ascii_case("rro"));
    let mut lexer = ModifierName::lexer(if is_two { &text[..1] } else { text });
    Some((lexer.next()?.ok()?, lexer.span().end))
}

/// Whether the text starts with a word that is dice, leaving aside the lone letters `d` and `f`.
pub(super) fn spells_dice(text: &str) -> bool {
    let Some(after_d) = text.strip_prefix(['d', 'D']) else { return false };
    let (word, following) = after_d.split_at(word_length(text) - 1);
    let past_digits = |text: &'_ str| text.bytes().take_while(u8::is_ascii_digit).count();
    let mut rest = match word.as_bytes().first() {
        None => return following.starts_with(['%', '(', '{']),
        Some(b'f' | b'F') => &word[1..],
        Some(b'0'..=b'9') => &word[past_digits(word)..],
        Some(_) => return false,
    };
    while let Some((modifier, length)) = modifier(rest) {
        rest = &rest[length..];
        let digits = past_digits(rest);
        let fits = match modifier {
            ModifierName::Failure => false,
            ModifierName::Whole(Modifier::Sort(_)) => digits == 0,
            ModifierName::Whole(Modifier::Min(()) | Modifier::Max(())) => {
                digits > 0 || rest.is_empty() && following.starts_with(['(', '-'])
            }
            _ => true,
        };
        if !fits {
            return false;
        }
        rest = &rest[digits..];
    }
    rest.is_empty()
}

/// A built-in function.
#[derive(Clone, Copy)]
pub(super) enum BuiltIn {
    One(Unary),
    Two(Binary),
    TwoOrMore(Binary),
}

pub(super) const FUNCTIONS: [(&str, BuiltIn); 14] = [
    ("floor", BuiltIn::One(Unary::Floor)),
    ("ceil", BuiltIn::One(Unary::Ceil)),
    ("round", BuiltIn::One(Unary::Round)),
    ("abs", BuiltIn::One(Unary::Abs)),
    ("sign", BuiltIn::One(Unary::Sign)),
    ("sqrt", BuiltIn::One(Unary::Sqrt)),
    ("exp", BuiltIn::One(Unary::Exp)),
    ("log", BuiltIn::One(Unary::Log)),
    ("sin", BuiltIn::One(Unary::Sin)),
    ("cos", BuiltIn::One(Unary::Cos)),
    ("tan", BuiltIn::One(Unary::Tan)),
    ("pow", BuiltIn::Two(Binary::Power)),
    ("min", BuiltIn::TwoOrMore(Binary::Min)),
    ("max", BuiltIn::TwoOrMore(Binary::Max)),
];

pub(super) fn function(name: &str) -> Option<BuiltIn> {
    FUNCTIONS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, it)| it)
}

/// A built-in function that yields to anything of the user's with its name, so that adding it changed
/// no stored formula. Every new function is one of these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Yielding {
    Crit,
    Maxed,
    Clamp,
    Pool,
    Count,
    Nth,
    Sets,
    Straight,
    Without,
    Beats,
    Draw,
}

impl Yielding {
    /// Each with its name and its parameters.
    pub const ALL: [(Self, &str, &[&str]); 11] = [
        (Self::Crit, "crit", &["x"]),
        (Self::Maxed, "maxed", &["x"]),
        (Self::Clamp, "clamp", &["x", "low", "high"]),
        (Self::Pool, "pool", &["dice"]),
        (Self::Count, "count", &["dice", "face"]),
        (Self::Nth, "nth", &["dice", "rank"]),
        (Self::Sets, "sets", &["dice"]),
        (Self::Straight, "straight", &["dice"]),
        (Self::Without, "without", &["dice", "others"]),
        (Self::Beats, "beats", &["dice", "others"]),
        (Self::Draw, "draw", &["count", "deck"]),
    ];

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().find(|(_, known, _)| known.eq_ignore_ascii_case(name)).map(|row| row.0)
    }

    pub fn params(self) -> &'static [&'static str] {
        let (_, _, params) = Self::ALL[self as usize];
        params
    }

    /// How many of its first arguments are pools.
    pub fn pools(self) -> usize {
        match self {
            Self::Crit | Self::Maxed | Self::Clamp | Self::Draw => 0,
            Self::Pool | Self::Count | Self::Nth | Self::Sets | Self::Straight => 1,
            Self::Without | Self::Beats => 2,
        }
    }

    pub fn gives_pool(self) -> bool {
        matches!(self, Self::Pool | Self::Sets | Self::Without | Self::Draw)
    }
}

/// What a loop such as `sum(v in 3d6: v * v)` makes of its values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Gather {
    Sum,
    Extreme(Binary),
    Pool,
}

impl Gather {
    pub fn named(name: &str) -> Option<Self> {
        let [max, min] = [Binary::Max, Binary::Min].map(Self::Extreme);
        let all = [("sum", Self::Sum), ("max", max), ("min", min), ("pool", Self::Pool)];
        all.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, it)| it)
    }
}

/// A set of the words `d`, `D`, `f` and `F`, which are dice unless they are names.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Letters(pub u8);

impl Letters {
    /// The set of just this word, which is empty for any other word.
    pub fn of(word: &str) -> Self {
        Self(["d", "D", "f", "F"].iter().position(|letter| *letter == word).map_or(0, |at| 1 << at))
    }
}
