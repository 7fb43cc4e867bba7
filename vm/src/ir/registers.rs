//! General register code: what the interpreter and the odds run, and what the optimiser starts from.
//! It is never stored, so it may change in any release.
//!
//! Jumps go forward, except those that close a loop. An instruction reads all of its operands before
//! it writes, so its destination may be one of them.

use std::ops::Range;

use smallvec::SmallVec;

use crate::base::number::{Binary, Compare, Unary};
use crate::base::value::Kind;
use crate::base::wire::ids;
use crate::bytecode::{ConstantId, FunctionId, Global, GroupId, PoolId, TextId};

ids! {
    /// A number register of the current frame. A formula's first frame starts with its globals.
    Reg "r";
    /// A register of the current frame in the bank of dynamic values.
    ValueReg "v";
    /// The index of an instruction.
    Pc "@";
}

/// A number that an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Arg {
    Reg(Reg),
    Const(f64),
}

impl Arg {
    pub const ZERO: Self = Self::Const(0.0);

    #[inline(always)]
    pub fn get(self, regs: &[f64]) -> f64 {
        match self {
            Self::Reg(reg) => regs[reg.index()],
            Self::Const(number) => number,
        }
    }

    pub fn constant(self) -> Option<f64> {
        if let Self::Const(number) = self { Some(number) } else { None }
    }

    pub fn reg(self) -> Option<Reg> {
        if let Self::Reg(reg) = self { Some(reg) } else { None }
    }
}

/// A run of items in one of the code's side tables.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Items {
    pub start: u32,
    pub end: u32,
}

impl Items {
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A pool with its numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PoolArgs {
    pub pool: PoolId,
    pub args: Items,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(u8)] // A plain tag byte dispatches faster than one packed into a field's spare values.
pub(crate) enum Instr {
    /// `dst = src`
    Move { dst: Reg, src: Arg },
    /// `dst = op(a)`
    Unary { op: Unary, dst: Reg, a: Arg },
    /// `dst = a op b`
    Binary { op: Binary, dst: Reg, a: Arg, b: Arg },
    /// `dst = 1 if a op b, else 0`
    Compare { op: Compare, dst: Reg, a: Arg, b: Arg },
    /// `dst = the text of a, and then of b`
    Join { kinds: [Kind; 2], dst: Reg, a: Arg, b: Arg },
    /// `dst = plus + the total of dice`
    Roll { dst: Reg, plus: Arg, dice: PoolArgs },
    /// `thrown += dice`. Its numbers stay in their registers, so an engine may wait for the `Tally`
    Throw { dice: PoolArgs },
    /// `dsts = the answers to group's questions about thrown`
    Tally { group: GroupId, args: Items, thrown: Items, dsts: Items },
    /// `labels[label] += src`
    Label { label: TextId, src: Arg },
    /// `labels[label] += the total of the last thrown pool`
    LabelThrown { label: TextId },
    /// `results += src`
    Yield { src: Arg },
    /// `pc = to`
    Jump { to: Pc },
    /// `pc = to unless a op b`
    Unless { op: Compare, a: Arg, b: Arg, to: Pc },
    /// `counter = floor(count)`, and `pc = to` if that is 0
    Repeat { counter: Reg, count: Arg, to: Pc },
    /// `counter -= 1`, and `pc = to` unless that is 0
    Again { counter: Reg, to: Pc },
    /// `dst = function(args)`. `depth` counts the inlined calls that it is within, and itself
    Call { dst: Reg, function: FunctionId, args: Items, depth: u32 },
    /// `attempts += the globals and the trace, and the next pc`
    Attempt,
    /// `attempts -= 1` if `holds` is not 0, or else all goes back to the last of them
    Given { holds: Arg },
    /// `the caller's dst = src`, or the last result
    Return { src: Arg },
    /// `dst = globals[global]`
    GetGlobal { dst: Reg, global: Global },
    /// `globals[global] = src`
    SetGlobal { global: Global, src: Arg },
    /// An instruction of the second bank
    Value(ValueInstr),
}

/// A dynamic value that an instruction reads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ValueArg {
    Reg(ValueReg),
    Const(ConstantId),
}

/// An instruction of the second bank, which only scripts and rules have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ValueInstr {
    /// `dst = src`
    Move { dst: ValueReg, src: ValueArg },
    /// `dst = natives[native](operand, args)`
    Native { dst: ValueReg, native: u8, operand: u32, args: Items },
    /// `dst = 1 if src is true, else 0`
    Truth { dst: Reg, src: ValueArg },
    /// `pc = to unless src is true`
    Unless { src: ValueArg, to: Pc },
    /// `dst = src`, as an input of a formula
    ToNumber { dst: Reg, src: ValueArg },
    /// `dst = src`, as a result of this kind
    ToValue { dst: ValueReg, src: Arg, kind: Kind },
    /// `the caller's dst = src`
    Return { src: ValueArg },
}

impl Instr {
    /// The one register that it writes, for an instruction whose result can be sent elsewhere.
    pub fn dst_mut(&mut self) -> Option<&mut Reg> {
        match self {
            Self::Move { dst, .. }
            | Self::Unary { dst, .. }
            | Self::Binary { dst, .. }
            | Self::Compare { dst, .. }
            | Self::Join { dst, .. }
            | Self::Roll { dst, .. }
            | Self::Call { dst, .. }
            | Self::GetGlobal { dst, .. } => Some(dst),
            _ => None,
        }
    }

    pub fn target_mut(&mut self) -> Option<&mut Pc> {
        match self {
            Self::Jump { to }
            | Self::Unless { to, .. }
            | Self::Repeat { to, .. }
            | Self::Again { to, .. }
            | Self::Value(ValueInstr::Unless { to, .. }) => Some(to),
            _ => None,
        }
    }
}

/// The place in a result's own clause that some dice are rolled for: their notation, or the name of
/// the macro that leads to them. It is an index into the unit's code.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Mention(pub u32);

impl Mention {
    /// Within a macro's own routine, the mention is its caller's.
    pub const CALLER: Self = Self(u32::MAX);

    pub fn or(self, caller: Self) -> Self {
        if self == Self::CALLER { caller } else { self }
    }
}

/// A pool, with what the trace must know of one use of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PoolUse {
    pub id: PoolId,
    pub mention: Mention,
}

/// Where an instruction came from.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InstrOrigin {
    /// Its index in the unit's code.
    pub op: u32,
    pub mention: Mention,
    /// The innermost `Try` around it: an index into [`RegisterCode::recoveries`], from 1, or 0 for none.
    #[cfg_attr(not(any(feature = "scripts", feature = "rules")), expect(dead_code))]
    pub recovery: u32,
}

/// A lowered function. One that is inlined everywhere has no code.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Routine {
    pub code: Items,
    pub registers: u32,
    pub value_registers: u32,
}

/// A unit in register code.
#[derive(Clone, Debug, Default)]
pub(crate) struct RegisterCode {
    pub code: Vec<Instr>,
    pub origins: Vec<InstrOrigin>,
    /// One for each of the unit's functions.
    pub routines: SmallVec<[Routine; 1]>,
    pub args: Vec<Arg>,
    pub thrown: Vec<PoolArgs>,
    pub dsts: Vec<Reg>,
    pub value_args: Vec<ValueArg>,
    /// The instruction after each `Try` block.
    pub recoveries: Vec<Pc>,
}

impl RegisterCode {
    /// Reads a run of arguments one at a time. The verifier has matched its length to its reader.
    #[inline]
    pub fn reader<'a>(&'a self, args: Items, regs: &'a [f64]) -> impl FnMut() -> f64 + 'a {
        let mut args = self.args[args.range()].iter();
        move || args.next().map_or(0.0, |arg| arg.get(regs))
    }

    /// The index in the unit's code of the source of an instruction.
    pub fn op_of(&self, pc: usize) -> usize {
        self.origins[pc].op as usize
    }

    /// Every number that the total depends on. A `Throw` and a label leave theirs to the trace.
    pub fn reads(&self, instr: &Instr) -> SmallVec<[Arg; 4]> {
        let run = |args: Items| self.args[args.range()].iter().copied();
        match *instr {
            Instr::Move { src, .. }
            | Instr::Unary { a: src, .. }
            | Instr::Yield { src }
            | Instr::Repeat { count: src, .. }
            | Instr::Return { src }
            | Instr::Given { holds: src }
            | Instr::SetGlobal { src, .. } => SmallVec::from_slice(&[src]),
            Instr::Binary { a, b, .. }
            | Instr::Compare { a, b, .. }
            | Instr::Join { a, b, .. }
            | Instr::Unless { a, b, .. } => SmallVec::from_slice(&[a, b]),
            Instr::Again { counter, .. } => SmallVec::from_slice(&[Arg::Reg(counter)]),
            Instr::Roll { plus, dice, .. } => run(dice.args).chain([plus]).collect(),
            Instr::Tally { args, thrown, .. } => {
                let thrown = self.thrown[thrown.range()].iter().flat_map(|dice| run(dice.args));
                thrown.chain(run(args)).collect()
            }
            Instr::Call { args, .. } => run(args).collect(),
            _ => SmallVec::new(),
        }
    }

    /// Every register that an instruction of a formula writes.
    pub fn writes(&self, instr: &Instr) -> SmallVec<[Reg; 4]> {
        match *instr {
            Instr::Tally { dsts, .. } => SmallVec::from_slice(&self.dsts[dsts.range()]),
            Instr::Repeat { counter, .. } | Instr::Again { counter, .. } => {
                SmallVec::from_slice(&[counter])
            }
            mut other => other.dst_mut().map(|dst| *dst).into_iter().collect(),
        }
    }
}
