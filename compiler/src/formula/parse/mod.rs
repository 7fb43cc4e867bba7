//! The parser's cursor, and the outer shape of formulas: clauses, definitions and files.
//!
//! The parser reports a fault and carries on, always leaving well-formed postfix so that the checks
//! can find more. It recurses only into brackets.

mod expression;
mod faces;
mod loops;
mod notation;
mod operand;
mod recovery;
mod suspects;
mod table;

use rollvm::internal::quoted;
use smallvec::SmallVec;

use self::expression::Pending;
use super::ast::{Ast, Body, Clause, Form, Head, Kind, Node, NodeId, Statement};
use super::lex::{self, Letters, Token};
use super::settings::Settings;
use super::text::Text;
use crate::diagnostic::{Diagnostic, Help, Report};
use crate::dialect::Choices;
use crate::source::Span;

const MOST_REPEATS: f64 = 100.0;
const MOST_PARAMS: usize = 100;

pub(super) struct Parser<'a, 'p> {
    text: &'a Text<'a>,
    plain: &'a str,
    ast: &'p mut Ast<'a>,
    report: &'p mut Report,
    settings: &'p Settings,
    dialect: &'static Choices,
    /// The lone letters that are names here.
    letters: Letters,
    /// Whether a line that is not indented ends the formula.
    in_file: bool,
    /// Whether the text was written from a table file, whose own limit is the one on its size.
    in_table_file: bool,
    /// Whether only its faults are wanted, so that ranges of faces need not be written out.
    is_skimming: bool,
    token: Token,
    span: Span,
    /// The end of the token before.
    last_end: u32,
    /// The end of the last token or comment.
    seen_end: u32,
    /// Where the formula starts.
    start: usize,
    depth: usize,
    pending: SmallVec<[Pending; 8]>,
    /// How much of `pending` belongs to the expressions around this bracket.
    floor: usize,
    /// The variable of each loop around the cursor, with the node that starts its body.
    bound: Vec<(&'a str, NodeId)>,
    /// The depth of the loop whose pool or range is being read.
    loop_depth: Option<usize>,
    /// What a label would name.
    last_operand: Option<NodeId>,
    /// The end of the digits after the last comma that looked like part of a number.
    odd_comma_end: u32,
    /// Set at a fault that leaves the rest of the text unreadable.
    gave_up: bool,
}

impl<'a, 'p> Parser<'a, 'p> {
    pub fn new(
        text: &'a Text<'a>,
        ast: &'p mut Ast<'a>,
        letters: Letters,
        settings: &'p Settings,
        report: &'p mut Report,
    ) -> Self {
        Self {
            text,
            plain: text.plain(),
            ast,
            report,
            settings,
            dialect: settings.dialect.choices(),
            letters,
            in_file: false,
            in_table_file: false,
            is_skimming: false,
            token: Token::End,
            span: Span::default(),
            last_end: 0,
            seen_end: 0,
            start: 0,
            depth: 0,
            pending: SmallVec::new(),
            floor: 0,
            loop_depth: None,
            bound: Vec::new(),
            last_operand: None,
            odd_comma_end: 0,
            gave_up: false,
        }
    }

    pub fn for_table_file(self, in_table_file: bool) -> Self {
        Self { in_table_file, ..self }
    }

    /// For a caller that throws the nodes away.
    pub fn skimming(self) -> Self {
        Self { is_skimming: true, ..self }
    }

    /// Takes the whole text as one name, whatever it holds.
    pub fn whole_name(mut self) -> Body<'a> {
        let (first, span) =
            (self.ast.nodes.len(), self.text.trimmed(Span::new(0, self.plain.len())));
        let name = self.name_use(self.source(span).into(), span, Form::Call(None), false);
        self.atom(name, span);
        let clause = Clause { nodes: first..first + 1, repeat: 1, span };
        Body { results: SmallVec::from_buf([clause]), helpers: Vec::new() }
    }

    /// Parses the whole text as one formula.
    pub fn formula(mut self) -> Body<'a> {
        self.ast.nodes.reserve(self.plain.len().min(64) + 2);
        self.resume(0);
        self.body(&Head::default())
    }

    /// Parses the statement at or after this offset. Returns it with the offset of the next.
    pub fn statement(&mut self, at: usize, in_file: bool) -> Option<(Statement<'a>, usize)> {
        let (first, span) = lex::peek(self.plain, at);
        if first == Token::End || self.gave_up {
            return None;
        }
        (self.start, self.in_file) = (span.start as usize, in_file);
        self.resume(self.start);
        let letters = self.letters;
        let statement = if let Some(head) = self.head() {
            let body = self.body(&head);
            Statement::Definition(head, body)
        } else if self.source(span) == "import" {
            self.import()
        } else {
            self.not_a_definition();
            Statement::Invalid
        };
        self.letters = letters;
        while self.token != Token::End {
            self.advance();
        }
        Some((statement, self.seen_end as usize))
    }

    pub fn gave_up(&self) -> bool {
        self.gave_up
    }

    fn import(&mut self) -> Statement<'a> {
        self.advance();
        let (token, path) = (self.token, self.span);
        self.advance();
        if token == Token::Quoted && self.token == Token::End {
            return Statement::Import(path);
        }
        self.fail(path, "an import takes one path, in quotes", "write `import \"other.roll\"`");
        Statement::Invalid
    }

    fn body(&mut self, head: &Head<'a>) -> Body<'a> {
        let mut body = Body::default();
        self.add_params(head);
        loop {
            let letters = self.letters;
            let results = body.results.len();
            match self.head() {
                Some(helper) => {
                    self.ast.named_letters.0 |= Letters::of(&helper.name).0;
                    self.add_params(&helper);
                    body.helpers.push((helper, self.clause()));
                }
                None => body.results.push(self.clause()),
            }
            self.letters = letters;
            if self.token != Token::Comma {
                return body;
            }
            self.inspect_comma(body.results.len() > results);
            self.advance();
        }
    }

    fn add_params(&mut self, head: &Head<'a>) {
        head.params.iter().for_each(|param| self.letters.0 |= Letters::of(param).0);
    }

    /// Takes `name =` or `name(a, b) =`, if that comes next.
    fn head(&mut self) -> Option<Head<'a>> {
        let (mut head, equals) = head_at(self.plain, self.token, self.span)?;
        let mut params = head.params.clone();
        params.sort_unstable();
        let twice = params.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0]);
        let name = || quoted(&head.name);
        let problem = if params.len() > MOST_PARAMS {
            Some(format!("{} has more than the limit of {MOST_PARAMS} parameters", name()))
        } else if let Some(param) = twice {
            Some(format!("{} has two parameters named {}", name(), quoted(param)))
        } else if let Some(dice) = params.iter().find(|param| lex::spells_dice(param)) {
            Some(format!("{} is dice, so it cannot be a parameter", quoted(dice)))
        } else if !params.is_empty() && lex::function(&head.name).is_some() {
            Some(format!("{} is a built-in function", name()))
        } else {
            None
        };
        if let Some(problem) = problem {
            self.report.error(|| self.text.error("bad-name", head.span, problem));
        }
        head.params.truncate(MOST_PARAMS);
        self.resume(equals.end as usize);
        Some(head)
    }

    fn clause(&mut self) -> Clause {
        let repeat = self.repeat();
        let (first, start) = (self.ast.nodes.len(), self.last_end.max(self.start as u32));
        self.last_operand = None;
        if self.token == Token::Question {
            self.leaf(Kind::Unknown);
        } else {
            self.expression();
            self.condition(first);
        }
        while !matches!(self.token, Token::Comma | Token::End) {
            self.unexpected();
            self.advance();
        }
        let end = if self.token == Token::Comma { self.span.start } else { self.seen_end };
        Clause {
            nodes: first..self.ast.nodes.len(),
            repeat,
            span: Span { start, end: end.max(start) },
        }
    }

    /// Takes `given` and its condition, if they come next. The clause starts at the node `first`.
    fn condition(&mut self, first: NodeId) {
        while self.is_at_given() {
            let (start, is_second) = (self.last().span, self.last().kind == Kind::Given);
            if is_second {
                self.fail(self.span, "a clause has one `given`", "join the conditions with `&&`");
            }
            self.advance();
            self.expression();
            let span = start.to(self.last().span);
            self.node(Kind::Given, first, span);
        }
    }

    /// Whether a clause's condition starts here, where an operator could.
    fn is_at_given(&self) -> bool {
        self.depth == 0 && self.is_word(self.token, self.span, "given")
    }

    fn is_word(&self, token: Token, span: Span, word: &str) -> bool {
        token == Token::Word && self.source(span).eq_ignore_ascii_case(word)
    }

    /// Takes `N#`, if that comes next.
    fn repeat(&mut self) -> usize {
        let hash = self.span.end as usize;
        if self.token != Token::Number || !lex::repeats(self.plain, hash) {
            return 1;
        }
        let (text, span, count) = (self.text, self.span, self.number(self.span));
        self.resume(hash + 1);
        if count.fract() == 0.0 && (1.0..=MOST_REPEATS).contains(&count) {
            return count as usize;
        }
        self.report.error(|| {
            let message = format!("a roll can be repeated from 1 to {MOST_REPEATS} times");
            text.error("bad-repeat", span, message)
                .with_help("to add the rolls up instead, use `#+`")
        });
        1
    }

    fn advance(&mut self) {
        if self.token != Token::End {
            self.resume(self.span.end as usize);
        }
    }

    /// Carries on from an offset, with the next token that is not a comment.
    fn resume(&mut self, mut at: usize) {
        (self.last_end, self.seen_end) = (at as u32, at as u32);
        // Whether the line that `at` is on starts something new.
        let mut fresh = false;
        loop {
            let (token, span) = lex::token_after(self.plain, at);
            let start = span.start as usize;
            if self.in_file && start > self.start && self.plain[at..start].contains(['\r', '\n']) {
                fresh = lex::starts_line(self.plain, start);
            }
            if matches!(token, Token::LineComment | Token::BlockComment) {
                at = span.end as usize;
                if !fresh {
                    self.inspect_comment(span);
                    self.seen_end = span.end;
                }
                continue;
            }
            // An open bracket continues the line, but not into what is plainly the next definition.
            let ends = fresh && (self.depth == 0 || head_at(self.plain, token, span).is_some());
            if !ends
                && span.end as usize - self.start > self.settings.limits.formula_bytes
                && !self.in_table_file
            {
                self.give_up(self.settings.formula_too_long().at(self.text.locate(span)));
            }
            (self.token, self.span) = match ends || self.gave_up || token == Token::End {
                true => (Token::End, Span { start: self.last_end, end: self.last_end }),
                false => (token, span),
            };
            return;
        }
    }

    fn give_up(&mut self, error: Diagnostic) {
        if !std::mem::replace(&mut self.gave_up, true) {
            self.report.push(error);
        }
        self.token = Token::End;
    }

    /// Reports a syntax error.
    #[cold]
    fn fail(&mut self, span: Span, message: impl Into<String>, help: impl Into<Help>) {
        let (text, help) = (self.text, Some(help.into()).filter(|help| !help.text.is_empty()));
        if !self.gave_up {
            self.report.error(|| text.error("syntax", span, message).maybe_help(help));
            // Nothing more would be shown, so looking for more is wasted.
            self.gave_up = self.report.is_full();
        }
    }

    fn source(&self, span: Span) -> &'a str {
        &self.plain[span.range()]
    }

    fn number(&mut self, span: Span) -> f64 {
        let digits = self.source(span);
        let number = match digits.parse::<u32>() {
            Ok(whole) => return whole.into(),
            Err(_) => rollvm::internal::checked(digits.parse().unwrap_or(f64::INFINITY)),
        };
        number.unwrap_or_else(|error| {
            self.report.error(|| Diagnostic::from(error).at(self.text.locate(span)));
            1.0
        })
    }

    /// Adds a node whose expression starts at the node `first`.
    fn node(&mut self, kind: Kind, first: NodeId, span: Span) {
        self.ast.nodes.push(Node { kind, span, first: first as u32, bracketed: false });
    }

    /// Adds a node without operands.
    fn atom(&mut self, kind: Kind, span: Span) {
        self.node(kind, self.ast.nodes.len(), span);
    }

    /// Takes the token as a node without operands.
    fn leaf(&mut self, kind: Kind) {
        self.atom(kind, self.span);
        self.advance();
    }

    /// The expression parsed last.
    fn last(&mut self) -> &mut Node {
        self.ast.nodes.last_mut().expect("every operand leaves a node")
    }
}

/// The `@collection` at an offset, or nothing.
fn collection_at(plain: &str, at: usize) -> &str {
    match plain[at..].strip_prefix('@').map_or(0, lex::word_length) {
        0 => "",
        length => &plain[at..=at + length],
    }
}

/// The head of a definition that starts with this token, and its `=`.
pub(super) fn head_at(plain: &str, token: Token, span: Span) -> Option<(Head<'_>, Span)> {
    if token != Token::Word {
        return None;
    }
    let end = span.end as usize + collection_at(plain, span.end as usize).len();
    let span = Span::new(span.start as usize, end);
    let after = |span: Span| lex::peek(plain, span.end as usize);
    let (mut params, mut pool_params) = (Vec::new(), 0);
    let (mut next, mut at) = after(span);
    if next == Token::OpenParen {
        while next != Token::CloseParen {
            (next, at) = after(at);
            if next == Token::OpenBrace {
                let (word, name) = after(at);
                let (Token::Word, (Token::CloseBrace, close)) = (word, after(name)) else {
                    return None;
                };
                pool_params |= 1 << params.len().min(MOST_PARAMS);
                params.push(plain[name.range()].trim_matches('`'));
                (next, at) = after(close);
            } else if next == Token::Word {
                params.push(plain[at.range()].trim_matches('`'));
                (next, at) = after(at);
            }
            if !matches!(next, Token::Comma | Token::CloseParen) {
                return None;
            }
        }
        (next, at) = after(at);
    }
    let is_head = next == Token::Equals && !lex::spells_dice(&plain[span.start as usize..]);
    let name = lex::name(&plain[span.range()]);
    is_head.then_some((Head { name, span, params, pool_params }, at))
}
