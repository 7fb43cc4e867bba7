//! Code for expressions: operators, conditions, dotted names, calls and rolls.

use std::borrow::Cow;

use rollvm::internal::{self, Compare, Constant, Op};
use rollvm::script::internal::{Native, is_namespace, is_state};

use super::names::Meaning;
use super::{Generator, THIS};
use crate::formula::{self, Placement, Text};
use crate::script::ast::{Expr, Kind, Suffix};
use crate::script::lex::{FENCE, QUOTES};
use crate::source::Span;

/// A name with the members after it so far. It is the host's unless the script has its first word.
#[derive(Default)]
pub(super) struct Path {
    written: String,
    held: Held,
}

/// What the stack has for a path.
#[derive(Clone, Copy, Default, PartialEq)]
enum Held {
    #[default]
    Value,
    MaybeUnset,
    /// Nothing, since the script cannot have its first word.
    Nothing,
}

impl Path {
    /// The path with one more member.
    pub fn with(&self, member: &str) -> String {
        let dot = if self.written.is_empty() { "" } else { "." };
        format!("{}{dot}{member}", self.written)
    }
}

impl<'a> Generator<'a> {
    /// Pushes a value.
    pub(super) fn expression(&mut self, expr: &'a Expr) {
        match &expr.kind {
            Kind::Array(items) => {
                items.iter().for_each(|item| self.expression(item));
                self.at(expr.span);
                self.native(Native::Array, 0, items.len());
            }
            Kind::Prefixed(prefixes, operand) => {
                self.expression(operand);
                self.at(expr.span);
                prefixes.iter().rev().for_each(|&prefix| self.native(prefix, 0, 1));
            }
            Kind::Suffixed(base, suffixes) => {
                let mut path = self.walk(base, suffixes);
                self.settle(&mut path);
            }
            Kind::Chain(first, rest) => {
                self.expression(first);
                let mut left = first.span;
                for (native, right) in rest {
                    self.expression(right);
                    self.at(std::mem::replace(&mut left, right.span).to(right.span));
                    self.operator(*native);
                }
            }
            Kind::All(_) | Kind::Any(_) => {
                self.test(expr);
                self.emitter.op(Op::ToValue(internal::Kind::Bool));
            }
            Kind::InPicture(inner) if self.starts_with_value(inner) => self.shown(inner),
            _ => self.atom(expr),
        }
    }

    #[inline(never)] // Its frame would otherwise be paid for at every level of brackets.
    fn atom(&mut self, expr: &Expr) {
        self.at(expr.span);
        match expr.kind {
            Kind::Int(whole) => self.constant(Constant::Int(whole)),
            Kind::Float(number) => self.constant(Constant::Number(number.into())),
            Kind::Text(ref text) => self.text_constant(text),
            Kind::Spelling | Kind::InPicture(_) => {
                self.text_constant(&self.text(expr.span).replace(FENCE, ""))
            }
            Kind::Function(index) => self.peek("", Meaning::Function(self.outer.ids[index])),
            Kind::Load(native, path) => self.native(native, self.file.imports[&path.start].0, 0),
            _ => self.read(self.text(expr.span)),
        }
    }

    /// Whether the first name in an expression is sure to be more than a bare word.
    fn starts_with_value(&mut self, mut expr: &Expr) -> bool {
        let mut is_dotted = false;
        loop {
            expr = match &expr.kind {
                Kind::Prefixed(_, first) => first,
                Kind::Chain(first, rest) if matches!(first.kind, Kind::Int(_) | Kind::Float(_)) => {
                    &rest[0].1
                }
                Kind::Chain(first, _) => first,
                Kind::Suffixed(first, suffixes) => {
                    is_dotted = matches!(suffixes[0], Suffix::Member(_));
                    first
                }
                Kind::Name => break,
                _ => return false,
            };
        }
        let name = self.text(expr.span);
        !matches!(self.meaning(name), Meaning::Outside)
            || is_state(name)
            || is_dotted && is_namespace(name)
    }

    fn text_constant(&mut self, text: &str) {
        let text = self.emitter.intern(text);
        self.constant(Constant::Text(text));
    }

    /// Pushes a value that will be used as text, giving an object's `ToString` its turn.
    pub(super) fn shown(&mut self, expr: &'a Expr) {
        self.expression(expr);
        if matches!(expr.kind, Kind::Name | Kind::Suffixed(..) | Kind::Load(..)) {
            self.native(Native::Show, 0, 1);
        }
    }

    /// Pushes the number 1 if a condition holds, and 0 if not.
    pub(super) fn test(&mut self, expr: &'a Expr) {
        match &expr.kind {
            Kind::All(terms) => {
                self.short_circuit(terms, &[Op::If], &[Op::Else, Op::Int(0), Op::End])
            }
            Kind::Any(terms) => {
                self.short_circuit(terms, &[Op::If, Op::Int(1), Op::Else], &[Op::End])
            }
            Kind::Prefixed(prefixes, operand)
                if **prefixes == [Native::Not]
                    && matches!(operand.kind, Kind::All(_) | Kind::Any(_)) =>
            {
                self.test(operand);
                self.emitter.ops([Op::Int(0), Op::Compare(Compare::Equal)]);
            }
            _ => {
                self.expression(expr);
                self.emitter.op(Op::Truth);
            }
        }
    }

    /// Tests each term inside a block of the one before.
    fn short_circuit(&mut self, terms: &'a [Expr], open: &[Op], close: &[Op]) {
        for (index, term) in terms.iter().enumerate() {
            self.emitter.ops(open.iter().copied().filter(|_| index > 0));
            self.test(term);
        }
        (1..terms.len()).for_each(|_| self.emitter.ops(close.iter().copied()));
    }

    /// Applies suffixes to a value, leaving open what a path at their end means.
    pub(super) fn walk(&mut self, base: &'a Expr, mut suffixes: &'a [Suffix]) -> Path {
        let mut path = Path::default();
        if let Kind::Name = base.kind {
            let name = self.text(base.span);
            let meaning = self.meaning(name);
            if let [Suffix::Call(args, end), rest @ ..] = suffixes {
                self.call_name(name, meaning, args, base.span.to(*end));
                suffixes = rest;
            } else {
                self.at(base.span);
                path = self.start_path(name, meaning, matches!(suffixes, [Suffix::Member(_), ..]));
            }
        } else {
            self.expression(base);
        }
        let mut start = base.span;
        loop {
            suffixes = match suffixes {
                [] => return path,
                [Suffix::Member(member), Suffix::Call(args, end), rest @ ..] => {
                    let name = path.with(self.text(*member));
                    match std::mem::take(&mut path).held {
                        Held::Nothing => self.call_outside(&name, args, start.to(*end)),
                        _ => self.call_on(Native::CallMember, &name, args, start.to(*end)),
                    }
                    rest
                }
                [Suffix::Member(member), rest @ ..] => {
                    self.at(start.to(*member));
                    self.follow(&mut path, self.text(*member));
                    suffixes = rest;
                    continue;
                }
                [Suffix::Call(args, end), rest @ ..] => {
                    self.settle(&mut path);
                    self.call_on(Native::CallValue, "(…)", args, start.to(*end));
                    rest
                }
                [Suffix::Index(index), rest @ ..] => {
                    self.settle(&mut path);
                    self.expression(index);
                    self.at(index.span);
                    self.native(Native::Element, 0, 2);
                    rest
                }
            };
            start = suffixes.first().map_or(start, Suffix::span);
        }
    }

    fn start_path(&mut self, name: &str, meaning: Meaning, has_dot: bool) -> Path {
        let held = match meaning {
            Meaning::Outside => Held::Nothing,
            // Players call a string `item`, and still ask for `item.left`.
            _ if has_dot && is_namespace(name) => {
                self.peek(name, meaning);
                self.native(Native::Holder, 0, 1);
                Held::MaybeUnset
            }
            _ => {
                self.peek(name, meaning);
                if meaning.may_be_unset() { Held::MaybeUnset } else { Held::Value }
            }
        };
        Path { written: name.to_owned(), held }
    }

    fn follow(&mut self, path: &mut Path, member: &str) {
        if !path.written.is_empty() {
            path.written.push('.');
        }
        path.written.push_str(member);
        if path.held != Held::Nothing {
            self.named(Native::Member, member, 1);
        }
    }

    /// Makes sure that the stack has something for a path, even if that is unset.
    pub(super) fn hold(&mut self, path: &mut Path) {
        if path.held == Held::Nothing {
            self.native(Native::Unset, 0, 0);
            path.held = Held::MaybeUnset;
        }
    }

    /// Ends a path, leaving its value on the stack.
    pub(super) fn settle(&mut self, path: &mut Path) {
        let Path { written, held } = std::mem::take(path);
        match held {
            Held::Value => {}
            Held::MaybeUnset => self.named(Native::State, &written, 1),
            Held::Nothing if Native::named(&written) == Some(Native::Pi) => {
                self.native(Native::Pi, 0, 0);
            }
            Held::Nothing => self.named(Native::State, &written, 0),
        }
    }

    fn call_name(&mut self, name: &str, meaning: Meaning, args: &'a [Expr], span: Span) {
        let is_roll = name.eq_ignore_ascii_case("roll");
        self.at(span);
        match (meaning, args) {
            (Meaning::Function(function), _) => {
                self.emitter.op(Op::GetValue(THIS));
                args.iter().for_each(|arg| self.expression(arg));
                self.at(span);
                self.native(Native::Call, function.0, 1 + args.len());
            }
            // A variable does not hide it, so that `var roll = roll("1d6")` means what it says.
            (_, [Expr { kind: Kind::Text(formula), span }]) if is_roll => self.roll(formula, *span),
            (Meaning::Outside, _) if is_roll => self.report.error(|| {
                let said = "`roll` takes one formula, written in quotes";
                let help = "name the script's variables inside it, as in roll(\"2d6 + bonus\")";
                self.file.lines.error("roll-needs-literal", span, said).with_help(help)
            }),
            (Meaning::Outside, _) => self.call_outside(name, args, span),
            _ => {
                self.peek(name, meaning);
                self.call_on(Native::CallValue, name, args, span);
            }
        }
    }

    /// A call whose function, or object, is on the stack.
    fn call_on(&mut self, native: Native, name: &str, args: &'a [Expr], span: Span) {
        args.iter().for_each(|arg| self.expression(arg));
        self.at(span);
        self.named(native, name, 1 + args.len());
    }

    /// A call of a built-in or of the host.
    fn call_outside(&mut self, name: &str, args: &'a [Expr], span: Span) {
        let built_in = Native::named(name);
        for arg in args {
            match built_in {
                None | Some(Native::Format | Native::Join) => self.shown(arg),
                Some(_) => self.expression(arg),
            }
        }
        self.at(span);
        match built_in.map(|native| (native, native.check_count(args.len()))) {
            Some((native, Ok(()))) => return self.native(native, 0, args.len()),
            // It fails only if it is reached, as it would in the game.
            Some((_, Err(error))) => {
                self.report.warn(|| self.file.lines.warning(error.code(), span, error.message()));
            }
            None => {}
        }
        self.named(Native::CallHost, name, args.len());
    }

    #[inline(never)] // As for `atom`.
    fn roll(&mut self, formula: &str, span: Span) {
        let (lines, settings) = (&self.file.lines, &self.environment.settings);
        if formula.len() > settings.limits.formula_bytes {
            return self.report.push(settings.formula_too_long().at(lines.locate(span)));
        }
        if self.emitter.is_full() || self.report.is_full() {
            return;
        }
        let range = lines.range(span);
        let typed =
            lines.source.text.get(range.clone()).and_then(|typed| typed.strip_suffix(QUOTES));
        // Escapes and continuations move its bytes, and then an error marks the whole of it.
        let placement = match typed.and_then(|typed| typed.strip_suffix(formula)) {
            Some(quote) => Placement::From(range.start + quote.len()),
            None => Placement::Within(range),
        };
        let text = Text::new(Cow::Borrowed(formula), Some(lines.source.clone()), placement);
        let embedded = formula::embed(&text, self.environment, &mut self.emitter, self.report);
        let Some(embedded) = embedded else { return };
        self.at(span);
        for (name, default) in &embedded.inputs {
            let mut words = name.split('.');
            let first = words.next().unwrap_or_default();
            let meaning = self.meaning(first);
            let mut path = self.start_path(first, meaning, first != name);
            words.for_each(|member| self.follow(&mut path, member));
            self.hold(&mut path);
            default.iter().for_each(|&default| self.constant(Constant::Number(default)));
            self.named(Native::Input, name, 1 + usize::from(default.is_some()));
            self.emitter.op(Op::ToNumber);
        }
        self.emitter.ops([Op::Call(embedded.function), Op::ToValue(embedded.kind)]);
    }
}
