//! Tuned code: a formula in whole numbers, for single rolls.
//!
//! It has no errors. At a fault, a limit or anything else unusual it *gives up*, and the general
//! interpreter makes the roll again with the same dice. So its checks may be too strict, but never
//! too lax, and it must never draw a die that the interpreter would not.

use super::kernel::{Kernel, KernelForm, NoKernel};
use super::operand::{AnyOperand, Operand, Test};
use super::registers::{Mention, PoolUse};
use crate::base::number::{Binary, Compare, Unary};
use crate::bytecode::{Global, GroupId, PoolId, TextId};

/// With at most this many dice of up to 2^32 sides, a total stays below 2^53.
pub(crate) const MOST_DICE: u64 = 1 << 20;

/// A unit of fuel is one die and this many steps.
pub(crate) const FUEL_STEPS: u64 = 8;

/// An instruction. Only those that say so can give up: the others' bounds have proved them safe.
#[derive(Debug)]
#[repr(u8)] // A plain tag byte dispatches faster than one packed into a field's spare values.
pub(crate) enum TunedOp {
    /// `dst = a`
    Move { dst: u8, a: Operand },
    /// `dst = a + b`
    Add { dst: u8, a: Operand, b: Operand },
    /// `dst = plus + a - b`
    Subtract { dst: u8, plus: Operand, a: Operand, b: Operand },
    /// `dst = plus + a * b`
    Multiply { dst: u8, plus: Operand, a: Operand, b: Operand },
    /// `dst = plus + floor(a * times / 2^shift)`
    Scale { dst: u8, plus: Operand, a: Operand, times: i32, shift: u8 },
    /// `dst = plus + min(a, b)`
    Min { dst: u8, plus: Operand, a: Operand, b: Operand },
    /// `dst = plus + max(a - r[less], b)`, as when armour leaves some least damage
    Max { dst: u8, plus: Operand, a: Operand, less: u8, b: Operand },
    /// `dst = min(max(a - r[less], least), most)`
    Clamp { dst: u8, a: Operand, less: u8, least: Operand, most: Operand },
    /// `dst = a op b`, for `+ - * %`, or give up
    Checked { op: Binary, dst: u8, a: Operand, b: Operand },
    /// `dst = plus + (1 if test, else 0)`
    Count { dst: u8, plus: Operand, test: Test },
    /// `dst = a if test, else b`, of either kind
    Select { dst: u8, test: Test, a: Operand, b: Operand },

    /// `dst = a op b` in doubles, rounded down to a whole number if `floor`, or give up
    Real { op: Binary, dst: u8, floor: bool, a: AnyOperand, b: AnyOperand },
    /// `dst = a * b / over`, likewise. Its product must be a valid number
    Product { dst: u8, floor: bool, a: AnyOperand, b: AnyOperand, over: f64 },
    /// `dst = op(a)` in doubles, or give up
    Function { op: Unary, dst: AnyOperand, a: AnyOperand },
    /// `dst = 1 if a op b in doubles, else 0`
    Compare { op: Compare, dst: u8, a: AnyOperand, b: AnyOperand },
    /// `dst = a` as the other kind, or give up if that would lose a fraction
    Convert { dst: AnyOperand, a: AnyOperand },

    /// `dst = plus + one die with these sides`, or give up
    Die { dst: u8, plus: Operand, sides: Operand, pool: PoolUse },
    /// `dst = plus + the sum of count dice with these sides`, or give up
    Sum { dst: u8, plus: Operand, count: Operand, sides: Operand, pool: PoolUse },
    /// `dst = plus + the first answer of a kernel`, which writes any others itself, or give up
    Kernel { form: KernelForm, dst: u8, plus: Operand, kernel: Box<Kernel> },
    /// Has the general roller do something, or gives up
    General(Box<General>),

    /// `pc += by if test, else 1`, with `r[bonus]` added to the left of the test
    Branch { test: Test, bonus: u8, by: i32 },
    /// `dst = a`, and `pc += by`
    MoveJump { dst: u8, a: Operand, by: i32 },
    /// `pc += by`
    Jump { by: i32 },
    /// Pays `fuel` for each of a loop's turns, or gives up
    Pay { turns: Operand, fuel: u64 },
    /// `fuel >>= fuel_shift`, for dice of many steps, and gives up unless calls may go this deep
    Start { call_depth: usize, fuel_shift: u32 },
    /// Ends with the last result
    Return(AnyOperand),
    /// Leaves the roll to the general interpreter
    GiveUp,

    /// Adds a term to a label's sum
    Label(TextId, AnyOperand),
    /// Adds the last thrown pool to a label's sum
    LabelThrown(TextId),
    /// Reports a result
    Yield(AnyOperand),
    /// Reports the value that a global ends with
    Effect(Global, AnyOperand),
}

/// A pool or group that has no kernel.
#[derive(Debug)]
pub(crate) struct General {
    pub what: Task,
    pub why: NoKernel,
    pub args: Box<[AnyOperand]>,
    pub dsts: Box<[AnyOperand]>,
    pub mention: Mention,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Task {
    Roll(PoolId),
    Throw(PoolId),
    Tally(GroupId),
}

impl TunedOp {
    /// The memory that it holds outside itself.
    pub fn boxed_bytes(&self) -> usize {
        match self {
            Self::Kernel { kernel, .. } => kernel.bytes(),
            Self::General(general) => {
                size_of::<General>() + size_of_val(&*general.args) + size_of_val(&*general.dsts)
            }
            _ => 0,
        }
    }

    /// Whether the next instruction only returns the whole number that this one writes.
    pub fn is_returned_by(&self, next: &Self) -> bool {
        let (Self::Add { dst, .. }
        | Self::Subtract { dst, .. }
        | Self::Multiply { dst, .. }
        | Self::Scale { dst, .. }
        | Self::Min { dst, .. }
        | Self::Max { dst, .. }
        | Self::Clamp { dst, .. }
        | Self::Count { dst, .. }
        | Self::Select { dst, .. }
        | Self::Real { dst, .. }
        | Self::Product { dst, .. }
        | Self::Die { dst, .. }
        | Self::Sum { dst, .. }
        | Self::Kernel { dst, .. }) = *self
        else {
            return false;
        };
        matches!(*next, Self::Return(AnyOperand { held, is_whole: true }) if held == Operand::reg(dst))
    }

    /// What it writes as `a - r[less]`, if it only subtracts.
    pub(super) fn as_difference(&self) -> Option<(Operand, u8)> {
        let Self::Subtract { plus, a, b, .. } = *self else { return None };
        Some((a.plus(plus.as_constant()?).plus(b.add.wrapping_neg()), b.reg))
    }

    /// The register that it writes and the operand that it adds, if it has both.
    pub(super) fn sum_mut(&mut self) -> Option<(&mut u8, &mut Operand)> {
        match self {
            Self::Subtract { dst, plus, .. }
            | Self::Multiply { dst, plus, .. }
            | Self::Scale { dst, plus, .. }
            | Self::Min { dst, plus, .. }
            | Self::Max { dst, plus, .. }
            | Self::Count { dst, plus, .. }
            | Self::Die { dst, plus, .. }
            | Self::Sum { dst, plus, .. }
            | Self::Kernel { dst, plus, .. } => Some((dst, plus)),
            _ => None,
        }
    }
}

pub(crate) struct Tuned {
    pub ops: Vec<TunedOp>,
    /// The most steps that the interpreter would take, apart from those that fuel stands for.
    pub steps: u64,
}
