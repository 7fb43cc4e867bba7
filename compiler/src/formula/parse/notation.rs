//! Dice notation: dice, groups and modifiers. No space may come inside it, so it is
//! read by offset rather than through the cursor.

use std::sync::Arc;

use rollvm::internal::{Action, Compare, ExplodeMode, Faces, Modifier, Per, Point};

use super::Parser;
use crate::formula::ast::{Dice, Kind, NodeId, Sides};
use crate::formula::lex::{self, ModifierName, Token};
use crate::source::Span;

const DEFAULT_SIDES: f64 = 20.0;

impl Parser<'_, '_> {
    /// Parses a pool whose count is already there, from its `d` (or its lone `f`) at `at`.
    pub(super) fn pool(&mut self, first: NodeId, start: Span, at: usize) {
        let mut dice = Dice { span: start, ..Dice::default() };
        let at = self.sides(&mut dice, at);
        let end = self.modifiers(&mut dice, at);
        if matches!(dice.sides, Sides::Named(_)) && !dice.modifiers.is_empty() {
            let help = "to count a symbol, write `count(dice, \"hit\")`";
            self.fail(dice.span, "dice with text faces take no modifiers", help);
        }
        self.finish(dice, Kind::Pool, first, end);
    }

    pub(super) fn group(&mut self) {
        let (first, start) = (self.ast.nodes.len(), self.span);
        let (items, at) = self.list(Token::CloseBrace);
        if items == 0 {
            self.not_one_value(0, start.to(Span::new(at, at)));
        }
        let mut dice =
            Dice { items: items.max(1), reaches_dice: items <= 1, span: start, ..Dice::default() };
        let end = self.modifiers(&mut dice, at);
        if !dice.modifiers.iter().all(Modifier::suits_groups) {
            let help = "put the modifier on the dice inside the braces";
            self.fail(dice.span, "a group can only keep, drop, count and sort", help);
        }
        self.finish(dice, Kind::Group, first, end);
    }

    fn finish(&mut self, dice: Dice, kind: fn(u32) -> Kind, first: NodeId, end: usize) {
        self.node(kind(self.ast.dice.len() as u32), first, dice.span);
        if self.plain[end..].starts_with('[') {
            self.inspect_label(&dice);
        }
        self.ast.dice.push(dice);
        let stuck = self.plain[end..].find(|c| !unicode_ident::is_xid_continue(c));
        let stuck = Span::new(end, stuck.map_or(self.plain.len(), |length| end + length));
        if stuck.start < stuck.end {
            self.unknown_modifier(stuck);
        }
        self.resume(stuck.end as usize);
    }

    fn sides(&mut self, dice: &mut Dice, letter: usize) -> usize {
        let at = letter + 1;
        let fudge = |blanks: u32| {
            let faces = Faces::new(&[(-1.0, 1), (0.0, blanks), (1.0, 1)], false);
            Sides::Listed(Arc::new(faces.expect("these weights are small")))
        };
        let (sides, length) = match self.plain.as_bytes()[letter..] {
            [b'f' | b'F', ..] => (Err(fudge(1)), 0),
            [_, b'f' | b'F', b'.', b'1', ..] => (Err(fudge(4)), 3),
            [_, b'f' | b'F', b'.', b'2', ..] => (Err(fudge(1)), 3),
            [_, b'f' | b'F', ..] => (Err(fudge(1)), 1),
            [_, b'%', ..] => (Ok(100.0), 1),
            [_, b'{', ..] => return self.listed_faces(dice, at),
            _ => match self.amount_at(at, false) {
                Some(end) => return end,
                None => (Ok(DEFAULT_SIDES), 0),
            },
        };
        match sides {
            Ok(number) => self.atom(Kind::Number(number), Span::new(letter, at + length)),
            Err(listed) => dice.sides = listed,
        }
        at + length
    }

    /// Parses the modifiers from this offset. Returns where they end.
    fn modifiers(&mut self, dice: &mut Dice, mut at: usize) -> usize {
        while !self.gave_up {
            let found = self.count(dice, at).or_else(|| self.modifier(dice, at));
            let Some((modifier, end)) = found.or_else(|| self.cap(dice, at)) else { break };
            modifier.fill(&mut || dice.numbers += 1);
            dice.modifiers.push(modifier);
            at = end;
        }
        dice.span.end = at as u32;
        at
    }

    /// Parses a count of successes, unless the operator here compares the total.
    fn count(&mut self, dice: &mut Dice, at: usize) -> Option<(Modifier, usize)> {
        let (compare, operator) = self.compare_at(at).filter(|_| self.dialect.compares_each_die)?;
        let after = operator.end as usize;
        if self.source(operator) == "!=" || self.dice_at(after) {
            return None;
        }
        let Some(end) = self.amount_at(after, true) else {
            self.inspect_spaced_count(dice.span.to(Span::new(at, at)), operator);
            return None;
        };
        self.refuse_chain(operator);
        if dice.count_operator.replace(operator).is_some() {
            let help = "to compare the count with a number, put a space before the operator";
            self.fail(Span::new(at, end), "these dice are already counted", help);
        }
        Some((Modifier::Success(Point { compare, number: () }), end))
    }

    fn modifier(&mut self, dice: &mut Dice, start: usize) -> Option<(Modifier, usize)> {
        let (spelling, length) = lex::modifier(&self.plain[start..])?;
        let (at, name) = (start + length, Span::new(start, start + length));
        if let Some((_, operator)) = self.compare_at(start) {
            // This is `!=`. It explodes before a number, and otherwise compares the total.
            let after = operator.end as usize;
            let may_explode = self.dialect.compares_each_die && !self.dice_at(after);
            if !may_explode || !self.starts_amount(after, true) {
                return None;
            }
            dice.explode_operator = Some(operator);
        }
        let ModifierName::Whole(modifier) = spelling else {
            if spelling == ModifierName::Failure {
                return self.failure(dice, name);
            }
            let end = self.amount_at(at, false);
            let point = end.map(|_| Point { compare: Compare::AtLeast, number: () });
            return Some((Modifier::Explode(ExplodeMode::Separate, point), end.unwrap_or(at)));
        };
        if let Action::Select(_) | Action::Clamp(..) = modifier.traits().action {
            let end = self.amount_at(at, !modifier.selects()).unwrap_or_else(|| {
                if !modifier.selects() {
                    let help = format!("write, say, `{}2`", self.source(name));
                    self.fail(name, format!("{} needs a number", self.text.quote(name)), help);
                }
                self.atom(Kind::Number(1.0), name);
                at
            });
            return Some((modifier, end));
        }
        let found = if matches!(modifier, Modifier::Sort(_)) { None } else { self.point(at) };
        let (point, end) = found.unzip();
        Some((modifier.with_point(point), end.unwrap_or(at)))
    }

    /// Parses `@2` or `@@2`.
    fn cap(&mut self, dice: &Dice, at: usize) -> Option<(Modifier, usize)> {
        let (per, length) = match self.plain.as_bytes()[at..] {
            [b'@', b'@', ..] => (Per::Die, 2),
            [b'@', ..] => (Per::Pool, 1),
            _ => return None,
        };
        let end = self.amount_at(at + length, false)?;
        if !dice.modifiers.last().is_some_and(Modifier::takes_cap) {
            let help = "write it as in `6d10!@3` or `6d10ro<8@2`";
            self.fail(Span::new(at, end), "a cap follows an explosion or a reroll", help);
        }
        Some((Modifier::Cap(per, ()), end))
    }

    #[inline(never)]
    fn failure(&mut self, dice: &Dice, name: Span) -> Option<(Modifier, usize)> {
        let (point, end) = self.point(name.end as usize)?;
        let whole = Span::new(name.start as usize, end);
        if dice.modifiers.iter().any(|modifier| matches!(modifier, Modifier::Failure(_))) {
            self.fail(whole, "these dice already count failures", "use one compare point");
        } else if !dice.counts() {
            // The compare point before `f` was most likely meant as the count.
            let written = &self.plain[dice.span.start as usize..end];
            let help = match written.find('!').zip(written.find(['<', '>'])) {
                Some((bang, operator)) if bang < operator => {
                    let moved = [&written[..bang], &written[operator..], &written[bang..operator]];
                    self.text.offer(
                        "to count first and then explode",
                        dice.span.to(whole),
                        &moved.concat(),
                    )
                }
                _ => "count successes first, as in `6d10>=8f=1`".into(),
            };
            self.fail(whole, "failures are counted only after successes", help);
        }
        Some((Modifier::Failure(point), end))
    }

    /// Parses a modifier's compare point, where a bare number means `=`.
    fn point(&mut self, at: usize) -> Option<(Point, usize)> {
        let (compare, end) = match self.compare_at(at) {
            Some((compare, operator)) => (compare, self.amount_at(operator.end as usize, true)?),
            None => (Compare::Equal, self.amount_at(at, false)?),
        };
        Some((Point { compare, number: () }, end))
    }

    /// The operator here, if it can start a compare point.
    fn compare_at(&self, at: usize) -> Option<(Compare, Span)> {
        if !self.plain[at..].starts_with(['=', '!', '<', '>'])
            || self.plain[at..].starts_with("!==")
        {
            return None;
        }
        match lex::token_at(self.plain, at) {
            (Token::Equals, span) => Some((Compare::Equal, span)),
            (Token::Compare(compare), span) if compare != Compare::Equal => Some((compare, span)),
            _ => None,
        }
    }

    fn starts_amount(&self, at: usize, signed: bool) -> bool {
        match self.plain.as_bytes()[at..] {
            [b'(' | b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => true,
            [b'-', b'0'..=b'9', ..] | [b'-', b'.', b'0'..=b'9', ..] => signed,
            _ => false,
        }
    }

    /// Parses the number or bracket at this offset, if there is one. Returns its end.
    fn amount_at(&mut self, at: usize, signed: bool) -> Option<usize> {
        if !self.starts_amount(at, signed) {
            return None;
        }
        let negative = self.plain[at..].starts_with('-');
        (self.token, self.span) = lex::token_at(self.plain, at + usize::from(negative));
        let end = self.amount();
        if let (Kind::Number(number), true) = (&mut self.last().kind, negative) {
            *number = 0.0 - *number;
        }
        Some(end)
    }

    /// Whether the number or bracket at this offset is the count of other dice.
    fn dice_at(&self, at: usize) -> bool {
        let (mut at, mut depth) = (at + usize::from(self.plain[at..].starts_with('-')), 0usize);
        let end = loop {
            let (token, span) =
                if depth == 0 { lex::token_at(self.plain, at) } else { lex::peek(self.plain, at) };
            at = span.end as usize;
            match token {
                Token::OpenParen => depth += 1,
                Token::CloseParen if depth > 0 => depth -= 1,
                Token::Number => {}
                _ if depth == 0 || token == Token::End => return false,
                _ => {}
            }
            if depth == 0 || depth > rollvm::Limits::default().nesting {
                break at;
            }
        };
        let after = self.plain[end..].strip_prefix(['d', 'D']);
        after.is_some_and(|after| !after.starts_with(['l', 'L', 'h', 'H']))
    }
}
