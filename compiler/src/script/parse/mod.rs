//! Statements and their blocks. A line that cannot be read is reported and passed over.

mod expression;
mod text;

use rollvm::Limits;
use rollvm::internal::{MAX_OPS, quoted};
use rollvm::script::internal::{Native, command};

use super::ast::{Expr, Function, Kind, Origin, Over, Statement, Suffix, Tree};
use super::lex::{FENCE, Lexeme, Token, lex};
use super::lines::{Line, Lines, is_variable_use};
use crate::diagnostic::{Diagnostic, Report};
use crate::source::{Span, deepest};

/// A function's instance takes the one other place that bytecode allows.
const MOST_PARAMS: usize = 255;
const MOST_CRITERIA: usize = 7;

/// The most tokens in a script and its imports. This bounds the trees, and few more would fit a unit.
pub(super) const MOST_TOKENS: usize = MAX_OPS / 2;

/// Parses a file, adding to the count of tokens so far. It stops once that is too high.
pub(super) fn parse(
    lines: &Lines,
    limits: &Limits,
    tokens_read: &mut usize,
    report: &mut Report,
) -> Tree {
    let mut parser = Parser {
        lines,
        report,
        tree: Tree { functions: vec![Function::default()], ..Tree::default() },
        tokens_read,
        next_line: 0,
        tokens: Vec::new(),
        at: 0,
        depth: 0,
        most_depth: deepest(limits),
        function: 0,
        loops: Vec::new(),
        doubts: Vec::new(),
    };
    parser.tree.functions[0].body = parser.statements(0);
    for doubt in std::mem::take(&mut parser.doubts) {
        parser.report.warn(|| doubt.warning(lines));
    }
    parser.tree
}

/// Why a line cannot be read. It is cheap, since text is often tried as an expression first.
#[derive(Clone, Copy)]
enum Fault {
    Expected(&'static str, Span),
    Unknown(Span),
    TooNested(Span),
}

type Parsed<T> = Result<T, Fault>;

/// Something legal that may be a slip. It is only reported if it is not read again as text.
#[derive(Clone, Copy)]
enum Doubt {
    Wraps(Span),
    ReadAsText(Span),
}

impl Doubt {
    fn warning(self, lines: &Lines) -> Diagnostic {
        match self {
            Self::Wraps(span) => {
                let said = "this number needs more than 32 bits, so it wraps round";
                let help = "put it in quotes to keep its digits";
                lines.warning("number-wraps", span, said).with_help(help)
            }
            Self::ReadAsText(span) => lines
                .warning("read-as-text", span, "this is not a valid expression, so it is text")
                .with_help("check its brackets and operators, or put it in quotes"),
        }
    }
}

struct Parser<'a> {
    lines: &'a Lines,
    report: &'a mut Report,
    tree: Tree,
    tokens_read: &'a mut usize,
    next_line: usize,
    tokens: Vec<Lexeme>,
    at: usize,
    /// How many blocks and brackets are open.
    depth: usize,
    most_depth: usize,
    /// The function being read, and its loops' variables.
    function: usize,
    loops: Vec<&'a str>,
    doubts: Vec<Doubt>,
}

impl<'a> Parser<'a> {
    /// The statements that come next with at least this indentation.
    fn statements(&mut self, indent: usize) -> Vec<Statement> {
        let (mut block, mut after_if) = (Vec::new(), false);
        while let Some(line) = self.take_line(indent) {
            let text = self.text(line.span);
            let read = match text.strip_prefix(':') {
                Some(_) => self.otherwise(line, block.last_mut().filter(|_| after_if)),
                None => self.statement(line).map(|statement| block.extend(statement)),
            };
            after_if = text.starts_with('?') || after_if && text.starts_with(':') && text != ":";
            if *self.tokens_read > MOST_TOKENS {
                break;
            }
            if let Err(fault) = read {
                self.report_fault(fault, line);
                self.skip_body(line);
                // A stand-in for the broken line, so that its `:` is not reported too.
                block.push(Statement::If { arms: Vec::new(), otherwise: None });
            }
        }
        block
    }

    fn take_line(&mut self, indent: usize) -> Option<Line> {
        let line = self.lines.lines.get(self.next_line).filter(|line| line.indent >= indent)?;
        self.next_line += 1;
        *self.tokens_read += 1;
        Some(*line)
    }

    /// The lines that a header owns.
    fn body(&mut self, header: Line) -> Parsed<Vec<Statement>> {
        self.nested(header.span, |parser| Ok(parser.statements(header.indent + 1)))
    }

    fn skip_body(&mut self, header: Line) {
        while self.take_line(header.indent + 1).is_some() {}
    }

    fn nested<T>(&mut self, span: Span, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= self.most_depth {
            return Err(Fault::TooNested(span));
        }
        self.depth += 1;
        let read = read(self);
        self.depth -= 1;
        read
    }

    /// A `:` or `:?`, with the statement before it if that can take one.
    fn otherwise(&mut self, line: Line, before: Option<&mut Statement>) -> Parsed<()> {
        let Some(Statement::If { arms, otherwise }) = before else {
            self.report.warn(|| {
                let said = "this `:` follows no `?`, so its block never runs";
                self.lines
                    .warning("stray-else", line.span, said)
                    .with_help("line it up with its `?`")
            });
            self.skip_body(line);
            return Ok(());
        };
        let rest = self.lines.trim(after_marker(line.span));
        match self.text(rest).chars().next() {
            Some('?') => arms.push(self.arm(after_marker(rest), line)?),
            Some(_) => return Err(Fault::Expected("`?` or a new line after `:`", rest)),
            None => *otherwise = Some(self.body(line)?),
        }
        Ok(())
    }

    fn arm(&mut self, condition: Span, line: Line) -> Parsed<(Expr, Vec<Statement>)> {
        self.start(condition);
        let condition = self.expression()?;
        self.finish()?;
        Ok((condition, self.body(line)?))
    }

    /// Any other line. A function goes into the tree, and gives no statement.
    fn statement(&mut self, line: Line) -> Parsed<Option<Statement>> {
        let rest = || after_marker(line.span);
        match self.text(line.span).chars().next() {
            Some('>') => return Ok(Some(Statement::Print(line.span, self.template(rest())?))),
            Some('?') => {
                let arms = vec![self.arm(rest(), line)?];
                return Ok(Some(Statement::If { arms, otherwise: None }));
            }
            _ => self.start(line.span),
        }
        if self.at_keyword("func", Token::Word) {
            self.bump();
            let name = Some(self.bump());
            let function = self.signature(name, line.span)?;
            self.finish()?;
            return self.function_body(function, line).map(|()| None);
        }
        if self.at_keyword("for", Token::Word) {
            return self.for_loop(line).map(Some);
        }
        let functions = self.tree.functions.len();
        let statement = self.simple(line)?;
        // The lines under an anonymous function are its body.
        if self.tree.functions.len() > functions {
            self.function_body(self.tree.functions.len() - 1, line)?;
        }
        Ok(Some(statement))
    }

    /// A statement without a block.
    #[inline(never)] // Its frame would otherwise be paid for at every level of blocks.
    fn simple(&mut self, line: Line) -> Parsed<Statement> {
        let first = self.span();
        let (word, rest) = (self.text(first), Span { start: first.end, ..line.span });
        let is = |keyword: &str| word.eq_ignore_ascii_case(keyword);
        let is_name = is_variable_use(self.text(rest));
        match command(word) {
            Some(name) if !is_name => self.command(name, self.lines.trim(rest), line),
            _ if (is("var") || is("const")) && !is_name => {
                self.declaration(if is("var") { Origin::Var } else { Origin::Const })
            }
            _ if is("return") && self.peek_at(1) != Token::Equal => {
                self.bump();
                let value = (self.peek() != Token::End).then(|| self.value(Token::End));
                Ok(Statement::Return(first, value.transpose()?))
            }
            _ if is("break") && first == line.span => Ok(Statement::Break(first)),
            _ if is("continue") && first == line.span => Ok(Statement::Continue(first)),
            _ => match self.loader() {
                Some(native) if !is_name => {
                    Ok(Statement::Do(self.load(native, first, self.lines.trim(rest))))
                }
                _ => self.assignment_or_call(line),
            },
        }
    }

    fn command(&mut self, name: &'static str, args: Span, line: Line) -> Parsed<Statement> {
        let text = self.text(args);
        if name.starts_with("equip")
            && !text.contains('@')
            && text.split_whitespace().count() > MOST_CRITERIA
        {
            let said = format!("`{name}` takes at most {MOST_CRITERIA} criteria");
            self.report.warn(|| self.lines.warning("too-many-criteria", args, said));
        }
        Ok(Statement::Command(line.span, name, self.template(args)?))
    }

    fn declaration(&mut self, origin: Origin) -> Parsed<Statement> {
        let mut names = Vec::new();
        while names.is_empty() || self.peek() == Token::Comma {
            self.bump();
            let name = self.name()?;
            let value = match self.peek() {
                Token::End | Token::Comma => None,
                _ => {
                    self.expect(Token::Equal, "`=` after the name")?;
                    Some(self.initial_value()?)
                }
            };
            self.note_variable(name, origin);
            names.push((name, value));
        }
        Ok(Statement::Var(names))
    }

    fn note_variable(&mut self, name: Span, origin: Origin) {
        if !self.loops.contains(&self.text(name)) {
            self.tree.functions[self.function].variables.push((name, origin));
        }
    }

    fn assignment_or_call(&mut self, line: Line) -> Parsed<Statement> {
        let target = self.suffixed()?;
        let last =
            if let Kind::Suffixed(_, suffixes) = &target.kind { suffixes.last() } else { None };
        let is_call = matches!(last, Some(Suffix::Call(..)));
        if is_call {
            self.finish()?;
            return Ok(Statement::Do(target));
        }
        if last.is_none() && !matches!(target.kind, Kind::Name) {
            return Err(Fault::Unknown(line.span));
        }
        let (first, second) = (self.peek(), self.peek_at(1));
        let op = expression::arithmetic(first);
        let value = match (first, second) {
            (Token::Equal, _) => {
                self.bump();
                self.value(Token::End)?
            }
            (Token::Plus, Token::Plus) | (Token::Minus, Token::Minus) => {
                let span = self.bump().to(self.bump());
                self.finish()?;
                Expr { kind: Kind::Int(1), span }
            }
            (_, Token::Equal) if op.is_some() => {
                self.at += 2;
                self.value(Token::End)?
            }
            _ => return Err(Fault::Unknown(line.span)),
        };
        match (&target.kind, last) {
            (Kind::Suffixed(base, suffixes), Some(&Suffix::Member(member))) => {
                self.tree.members.push(member);
                if suffixes.len() == 1 && self.text(base.span).eq_ignore_ascii_case("this") {
                    self.tree.functions[0].variables.push((member, Origin::Assigned));
                }
            }
            (Kind::Name, _) => self.note_variable(target.span, Origin::Assigned),
            _ => {}
        }
        Ok(Statement::Assign { target, op, value })
    }

    fn for_loop(&mut self, line: Line) -> Parsed<Statement> {
        self.bump();
        let name = self.name()?;
        let over = self.over()?;
        self.loops.push(self.text(name));
        let body = self.body(line);
        self.loops.pop();
        Ok(Statement::For { name, over, body: body? })
    }

    #[inline(never)] // As for `simple`.
    fn over(&mut self) -> Parsed<Box<Over>> {
        let over = if self.text(self.span()) == ":" {
            self.bump();
            Over::Array(self.expression()?)
        } else {
            self.expect(Token::Equal, "`= first..last` or `: array`")?;
            let first = self.expression()?;
            self.expect(Token::Range, "`..` between the loop's bounds")?;
            Over::Range(first, self.expression()?)
        };
        self.finish()?;
        Ok(Box::new(over))
    }

    /// Reads a list of parameters, and adds a function that has no body yet.
    fn signature(&mut self, name: Option<Span>, span: Span) -> Parsed<usize> {
        self.expect(Token::Open, "`(` after the function's name")?;
        let mut params = Vec::new();
        while !self.eat(Token::Close) {
            if params.len() == MOST_PARAMS {
                return Err(Fault::Expected("at most 255 parameters", self.span()));
            }
            params.push(self.name()?);
            if self.peek() != Token::Close {
                self.expect(Token::Comma, "`,` or `)`")?;
            }
        }
        self.tree.functions.push(Function { name, span, params, ..Function::default() });
        Ok(self.tree.functions.len() - 1)
    }

    fn function_body(&mut self, function: usize, header: Line) -> Parsed<()> {
        let outer =
            (std::mem::replace(&mut self.function, function), std::mem::take(&mut self.loops));
        let body = self.body(header);
        (self.function, self.loops) = outer;
        self.tree.functions[function].body = body?;
        Ok(())
    }

    #[cold]
    fn report_fault(&mut self, fault: Fault, line: Line) {
        let (lines, limit) = (self.lines, self.most_depth);
        let shown = |span| quoted(&lines.get(span).replace(FENCE, ""));
        self.report.error(|| match fault {
            Fault::Expected(wanted, span) => {
                let found = match lines.get(span) {
                    "" => "the line ends".to_owned(),
                    "\"" | "＂" => "found a quote that is never closed".to_owned(),
                    _ => format!("found {}", shown(span)),
                };
                let error = lines.error("syntax", span, format!("expected {wanted}, but {found}"));
                error.maybe_help(text::foreign_operator(lines.get(line.span)))
            }
            Fault::Unknown(span) => lines
                .error("syntax", span, format!("{} is not a statement", shown(span)))
                .with_help(text::statement_help(lines.get(span))),
            Fault::TooNested(span) => {
                let said =
                    format!("blocks and brackets go deeper than the nesting limit of {limit}");
                lines.error("too-nested", span, said).with_help("move some of it into a function")
            }
        });
    }

    fn start(&mut self, span: Span) {
        let allowed = (MOST_TOKENS + 1).saturating_sub(*self.tokens_read);
        (self.tokens, self.at) = (lex(&self.lines.text, span, allowed), 0);
        *self.tokens_read += self.tokens.len() - 1;
    }

    fn finish(&mut self) -> Parsed<()> {
        self.expect(Token::End, "an operator or the end of the line").map(drop)
    }

    fn text(&self, span: Span) -> &'a str {
        self.lines.get(span)
    }

    fn peek(&self) -> Token {
        self.peek_at(0)
    }

    fn peek_at(&self, ahead: usize) -> Token {
        self.tokens.get(self.at + ahead).map_or(Token::End, |lexeme| lexeme.token)
    }

    fn span(&self) -> Span {
        self.tokens[self.at].span
    }

    /// From the start of a span to the end of the last token read.
    fn since(&self, start: Span) -> Span {
        start.to(self.tokens[self.at.saturating_sub(1)].span)
    }

    /// Whether the next token follows the last with no space between.
    fn is_tight(&self) -> bool {
        self.at > 0 && self.tokens[self.at - 1].span.end == self.span().start
    }

    fn at_keyword(&self, keyword: &str, then: Token) -> bool {
        self.text(self.span()).eq_ignore_ascii_case(keyword) && self.peek_at(1) == then
    }

    /// The native of the next word, if it is `import` or `new` with something after it.
    fn loader(&self) -> Option<Native> {
        let word = self.text(self.span());
        let keywords = [("import", Native::Import), ("new", Native::New)];
        let found = keywords.into_iter().find(|(keyword, _)| word.eq_ignore_ascii_case(keyword));
        found.filter(|_| self.peek_at(1) != Token::End).map(|(_, native)| native)
    }

    /// Passes a token, unless it is the end.
    fn bump(&mut self) -> Span {
        let span = self.span();
        self.at += usize::from(self.peek() != Token::End);
        span
    }

    fn eat(&mut self, token: Token) -> bool {
        self.expect(token, "").is_ok()
    }

    fn expect(&mut self, token: Token, wanted: &'static str) -> Parsed<Span> {
        let fault = Fault::Expected(wanted, self.span());
        if self.peek() == token { Ok(self.bump()) } else { Err(fault) }
    }

    fn name(&mut self) -> Parsed<Span> {
        self.expect(Token::Word, "a name")
    }
}

/// A line without its `?`, `:` or `>`.
fn after_marker(span: Span) -> Span {
    Span { start: span.start + 1, ..span }
}
