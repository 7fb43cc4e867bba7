//! Letting an instruction do the work of the one before it, whose result nothing else wants.

use super::Emitter;
use crate::ir::operand::Operand;
use crate::ir::registers::Arg;
use crate::ir::tuned::TunedOp;

impl Emitter<'_> {
    /// Whether the last instruction made this, and only the current node wants it.
    pub(super) fn is_latest(&self, arg: Arg) -> bool {
        self.latest.is_some_and(|value| arg == Arg::Reg(value) && self.lives.reads(value) == 1)
    }

    /// Takes back the instruction that made this whole number, if `read` can make use of it. `read`
    /// is also given the constant that has been added since.
    fn absorb<T>(&mut self, arg: Arg, read: impl FnOnce(&TunedOp, i64) -> Option<T>) -> Option<T> {
        let last = self.ops.last().filter(|_| self.is_latest(arg))?;
        let parts = read(last, self.number(arg).held.add)?;
        self.ops.pop();
        self.latest = None;
        Some(parts)
    }

    /// A number as `a + r[bonus]`.
    pub(super) fn absorb_sum(&mut self, arg: Arg) -> Option<(Operand, u8)> {
        self.absorb(arg, |last, add| match *last {
            TunedOp::Add { a, b, .. } => Some((a.plus(b.add).plus(add), b.reg)),
            _ => None,
        })
    }

    /// A number as `a - r[less]`.
    fn absorb_difference(&mut self, arg: Arg) -> Option<(Operand, u8)> {
        self.absorb(arg, |last, add| last.as_difference().map(|(a, less)| (a.plus(add), less)))
    }

    /// `a - b`, as an instruction that still needs its destination.
    pub(super) fn subtract(&mut self, args: [Arg; 2]) -> impl FnOnce(u8) -> TunedOp + use<> {
        let [a, b] = args.map(|arg| self.number(arg).held);
        // To take away one if a test holds is to take away one, and add it back if it does not.
        let count = self.absorb(args[1], |last, add| match *last {
            TunedOp::Count { plus, test, .. } => {
                Some((a.plus(plus.plus(add).plus(1).as_constant()?.wrapping_neg()), test.negated()))
            }
            _ => None,
        });
        let (a, bonus) = self.absorb_sum(args[0]).unwrap_or((a, 0));
        move |dst| match count {
            Some((plus, test)) => TunedOp::Count { dst, plus, test },
            None => TunedOp::Subtract { dst, plus: Operand::reg(bonus), a, b },
        }
    }

    /// `min(a, b)`, likewise.
    pub(super) fn min(&mut self, args: [Arg; 2]) -> impl FnOnce(u8) -> TunedOp + use<> {
        let [a, b] = self.latest_first(args);
        let (plain, most) = (self.number(a).held, self.number(b).held);
        let raised = self.absorb(a, |last, add| match *last {
            TunedOp::Max { plus, a, less, b, .. } => {
                let add = plus.plus(add).as_constant()?;
                Some((a.plus(add), less, b.plus(add)))
            }
            _ => None,
        });
        move |dst| match raised {
            Some((a, less, least)) => TunedOp::Clamp { dst, a, less, least, most },
            None => TunedOp::Min { dst, plus: Operand::ZERO, a: plain, b: most },
        }
    }

    /// `max(a, b)`, likewise.
    pub(super) fn max(&mut self, args: [Arg; 2]) -> impl FnOnce(u8) -> TunedOp + use<> {
        let [a, b] = self.latest_first(args);
        let (plain, b) = (self.number(a).held, self.number(b).held);
        let (a, less) = self.absorb_difference(a).unwrap_or((plain, 0));
        move |dst| TunedOp::Max { dst, plus: Operand::ZERO, a, less, b }
    }

    fn latest_first(&self, [a, b]: [Arg; 2]) -> [Arg; 2] {
        if self.is_latest(b) { [b, a] } else { [a, b] }
    }
}
