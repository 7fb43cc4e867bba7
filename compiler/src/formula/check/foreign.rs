//! Notation that is legal here, but means something else to another roller.

use rollvm::internal::{Binary, Compare, Modifier, Shape, Target};

use super::Checker;
use super::lints::Known;
use crate::formula::ast::{Dice, Kind, NodeId, Sides};
use crate::formula::digits::DigitDie;
use crate::formula::lex::{self, Token};
use crate::source::Span;

impl<'c> Checker<'_, 'c> {
    fn written(&self, span: Span) -> &str {
        &self.text.plain()[span.range()]
    }

    /// A node's number, if that was written plainly.
    fn literal(&self, node: NodeId) -> Option<f64> {
        let node = &self.program.ast.nodes[node];
        if let (Kind::Number(number), false) = (node.kind, node.bracketed) {
            Some(number)
        } else {
            None
        }
    }

    /// Looks at a pool's count and sides.
    pub(super) fn lint_size(&mut self, dice: &Dice, operands: &[NodeId]) {
        let sides = operands.get(1).filter(|_| matches!(dice.sides, Sides::Numbered));
        for (place, &operand) in operands[..1].iter().chain(sides).enumerate() {
            let Some(number) = self.literal(operand) else { continue };
            let (whole, span) = (number as u64, self.span(operand));
            let with = |this: &Self, number: &str| {
                let before = this.written(Span { start: dice.span.start, end: span.start });
                format!(
                    "{before}{number}{}",
                    this.written(Span { start: span.end, end: dice.span.end })
                )
            };
            if whole as f64 != number {
                let mut help =
                    self.text.offer("to say so", dice.span, &with(self, &whole.to_string()));
                if place == 0 {
                    let scaled = format!("{number} * {}", with(self, "1"));
                    help = help.or(self.text.offer("to multiply one die", dice.span, &scaled));
                }
                self.warn("decimal-dice", span, &format!("this is rounded down to {whole}"), help);
            } else if let Some(die) = DigitDie::new(whole).filter(|_| place == 1) {
                let (digits, one) = (die.formula(), with(self, &format!("({whole})")));
                let help = self.text.offer("for a die for each digit", dice.span, &digits);
                let help = help.or(self.text.offer("for one die", dice.span, &one));
                self.warn(
                    "digit-dice",
                    dice.span,
                    &format!("this has every face from 1 to {whole}"),
                    help,
                );
            }
        }
    }

    /// Looks at a pool's modifiers.
    pub(super) fn lint_spelling(&mut self, node: NodeId, dice: &Dice, known: &Known<'_>) {
        self.lint_mark(node, dice, known);
        self.lint_range(dice, known);
        if let ([Modifier::Success(point)], Some(2), Some(operator)) =
            (&known.modifiers[..], known.count, dice.count_operator)
            && self.written(dice.span).starts_with("2D")
            && !matches!(point.compare, Compare::Equal | Compare::NotEqual)
            && !matches!(known.shape, Some(Shape::Numbered(sides)) if point.number > sides.into())
        {
            let (total, count) =
                (self.compare_instead(dice.span, operator), self.written(dice.span));
            let help =
                total.or(self.text.offer("to count", dice.span, &count.replacen('D', "d", 1)));
            self.warn("count-as-total", dice.span, "this counts the two dice one by one", help);
        }
        for pair in known.modifiers.windows(2) {
            match pair {
                [Modifier::Keep(..) | Modifier::Drop(..), Modifier::Success(_)] => {
                    self.lint_keep(dice)
                }
                [Modifier::Reroll(_, None), Modifier::Keep(..)] => self.lint_reroll(dice),
                _ => {}
            }
        }
    }

    /// In Foundry, `cs` and `cf` count. A mark on several dice that are summed is seldom meant.
    fn lint_mark(&mut self, node: NodeId, dice: &Dice, known: &Known<'_>) {
        let marks = |it: &Modifier<f64>| {
            matches!(it, Modifier::Critical(Some(_)) | Modifier::Fumble(Some(_)))
        };
        let next = self.program.ast.nodes.get(node + 1);
        let is_braced = next.is_some_and(|next| matches!(next.kind, Kind::Group(_)));
        if known.modifiers.iter().any(marks)
            && !dice.counts()
            && known.most_left() != Some(1)
            && !is_braced
        {
            let help = "a compare point alone counts, and braces around the dice keep their sum";
            let message = "`cs` and `cf` only mark dice, so this is their sum";
            self.warn("mark-as-count", dice.span, message, help);
        }
    }

    /// `1d20cs19-20`, where the second face is subtracted.
    fn lint_range(&mut self, dice: &Dice, known: &Known<'_>) {
        let (plain, end) = (self.text.plain(), dice.span.end as usize);
        let Some(last) = known.modifiers.last().filter(|_| plain[end..].starts_with('-')) else {
            return;
        };
        let (Target::Point(point), Some(Shape::Numbered(sides)), (Token::Number, number)) =
            (last.traits().target, known.shape, lex::token_at(plain, end + 1))
        else {
            return;
        };
        let (written, first) = (self.written(dice.span), point.number);
        let stem = written.trim_end_matches(|c: char| c.is_ascii_digit());
        let second = plain[number.range()].parse::<u32>().unwrap_or(0);
        let is_range = point.compare == Compare::Equal
            && !last.counts()
            && stem.len() < written.len()
            && first < second.into()
            && lex::word_length(&plain[number.end as usize..]) == 0;
        // On a d20, a reroll of ones and then a penalty is as likely as a range.
        let is_check = sides == 20 && matches!(last, Modifier::Reroll(..));
        let point = match second {
            _ if !is_range => return,
            second if second == sides => format!(">={first}"),
            second if second < sides && first == 1.0 && !is_check => format!("<={second}"),
            _ => return,
        };
        let (range, whole) =
            (format!("{}{point}", stem.trim_end_matches('=')), dice.span.to(number));
        let help = self.text.offer("for a range of faces", whole, &range);
        let help = help.or(self.text.offer("to subtract", whole, &format!("{written} - {second}")));
        self.warn("face-range", whole, &format!("this subtracts {second}"), help);
    }

    /// `4d6k>3`, which in Avrae keeps dice by their value.
    fn lint_keep(&mut self, dice: &Dice) {
        let Some(operator) = dice.count_operator else { return };
        let before = self.written(Span { start: dice.span.start, end: operator.start });
        if before.ends_with(['k', 'K', 'd', 'D']) {
            let after = self.written(Span { start: operator.start, end: dice.span.end });
            let purpose = "dice are kept by rank, not by value; if this is meant";
            let help = self.text.offer(purpose, dice.span, &format!("{before}1{after}"));
            self.warn(
                "keep-by-value",
                dice.span,
                "this keeps or drops one die, and then counts",
                help,
            );
        }
    }

    /// `2d6rk3`, which in MapTool rerolls once below 3.
    fn lint_reroll(&mut self, dice: &Dice) {
        let written = self.written(dice.span);
        let Some(at) = written.to_ascii_lowercase().find("rk") else { return };
        let (before, after) = (&written[..at], &written[at + 2..]);
        if after.starts_with(|c: char| c.is_ascii_digit()) {
            let offer = |purpose, middle| {
                self.text.offer(purpose, dice.span, &[before, middle, after].concat())
            };
            let help = offer("to reroll low dice once", "ro<").or(offer("if this is meant", "r1k"));
            self.warn(
                "reroll-and-keep",
                dice.span,
                "`rk` rerolls the lowest face, and then keeps",
                help,
            );
        }
    }

    /// `4d20 ++3`, which elsewhere adds to each die.
    pub(super) fn lint_double_sign(&mut self, op: Binary, left: NodeId, right: NodeId) {
        let (sign, signed) = (if op == Binary::Add { '+' } else { '-' }, self.span(right));
        let (before, number) = (&self.text.plain()[..signed.start as usize], self.written(signed));
        let Some(number) = number.strip_prefix(sign).filter(|_| before.ends_with(sign)) else {
            return;
        };
        // The dice may be the last term of a sum.
        let is_sum = matches!(self.program.ast.nodes[left].kind, Kind::Binary(_));
        let term = left - usize::from(is_sum);
        let Kind::Pool(dice) = self.program.ast.nodes[term].kind else { return };
        let dice = &self.program.ast.dice[dice as usize];
        let (count, written) = (self.known(term, dice).most_left(), self.written(dice.span));
        if count != Some(1) {
            let offer = |purpose, new: String| self.text.offer(purpose, dice.span.to(signed), &new);
            let each = count
                .map(|count| offer("for each die", format!("{written} {sign} {count} * {number}")));
            let help = each
                .unwrap_or_default()
                .or(offer("if this is meant", format!("{written} + {number}")));
            self.warn("double-sign", signed, "the two signs only add this, once", help);
        }
    }
}
