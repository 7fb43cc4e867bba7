//! The instruction set, as one table. The encoder, decoder, verifier and disassembler follow it.
//!
//! Code is postfix and its control flow is structured. There are three stacks: numbers, pools thrown
//! but not yet tallied, and the dynamic values of scripts and rules.

use std::fmt;

use super::scope::{Reference, Scope};
use super::{ConstantId, FunctionId, Global, GroupId, Local, PoolId, TextId, ValueLocal};
use crate::base::number::{Binary, Compare, Unary};
use crate::base::value::Kind;
use crate::base::wire::wire_variants;

/// How many items an instruction pops from a stack, and how many it then pushes.
pub(super) type StackEffect = (usize, usize);

/// An instruction's effect on each of the stacks.
#[derive(Default)]
pub(super) struct StackEffects {
    pub numbers: StackEffect,
    pub thrown: StackEffect,
    pub values: StackEffect,
}

macro_rules! instruction_set {
    ($scope:ident; $(
        $(#[$doc:meta])*
        $opcode:literal $name:ident $(($($operand:ident: $type:ty),*))?
        { $($stack:ident: $pops:expr => $pushes:expr),* }
    )*) => {
        /// One instruction of RPN bytecode.
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Op { $($(#[$doc])* $name $(($($type),*))?),* }

        wire_variants!(Op { $($opcode $name $(($($operand),*))?),* });

        impl Op {
            /// Every opcode, with its name.
            pub const TABLE: &'static [(u8, &'static str)] = &[$(($opcode, stringify!($name))),*];

            /// The byte that starts the instruction.
            pub fn opcode(&self) -> u8 {
                match self { $(Self::$name { .. } => $opcode),* }
            }

            /// What the instruction does to the stacks, or `None` if an operand points nowhere.
            #[inline]
            pub(super) fn effects(self, $scope: &Scope<'_>) -> Option<StackEffects> {
                match self {$(
                    Self::$name $(($($operand),*))? => {
                        $($(if !$operand.exists($scope) { return None; })*)?
                        Some(StackEffects { $($stack: ($pops, $pushes),)* ..StackEffects::default() })
                    }
                )*}
            }
        }

        impl fmt::Display for Op {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                match self {$(
                    Self::$name $(($($operand),*))? => {
                        f.write_str(stringify!($name))?;
                        $($(write!(f, " {:?}", $operand)?;)*)?
                    }
                )*}
                Ok(())
            }
        }
    };
}

instruction_set! { scope;
    /// Pushes a whole number.
    0x01 Int(value: i32) { numbers: 0 => 1 }
    /// Pushes any other number.
    0x02 Number(value: f64) { numbers: 0 => 1 }
    /// Pushes a named outcome, as the index of its text.
    0x03 Text(text: TextId) { numbers: 0 => 1 }
    /// Discards a number.
    0x04 Drop { numbers: 1 => 0 }
    /// Reads a variable of this call. Parameters come first; the others start at 0.
    0x05 Get(local: Local) { numbers: 0 => 1 }
    /// Writes a variable of this call.
    0x06 Set(local: Local) { numbers: 1 => 0 }
    /// Reads a variable of the whole roll. Inputs start at their values; the others at 0.
    0x07 GetGlobal(global: Global) { numbers: 0 => 1 }
    /// Writes a variable of the whole roll.
    0x08 SetGlobal(global: Global) { numbers: 1 => 0 }
    /// Applies a function or a sign.
    0x09 Unary(op: Unary) { numbers: 1 => 1 }
    /// Combines two numbers.
    0x0a Binary(op: Binary) { numbers: 2 => 1 }
    /// Compares two numbers, giving 1 or 0.
    0x0b Compare(op: Compare) { numbers: 2 => 1 }
    /// Makes one text of two values of these kinds.
    0x0c Join(left: Kind, right: Kind) { numbers: 2 => 1 }

    /// Rolls a pool, given its count, sides and modifiers' numbers, and pushes the total.
    0x10 Roll(pool: PoolId) { numbers: scope.pool(pool).numbers() => 1 }
    /// Rolls a pool and leaves its dice for a `Tally`.
    0x11 Throw(pool: PoolId) { numbers: scope.pool(pool).numbers() => 0, thrown: 0 => 1 }
    /// Answers each of a group's questions about thrown pools, or about totals on the stack.
    0x12 Tally(group: GroupId) {
        numbers: scope.group(group).numbers() => scope.group(group).questions.len(),
        thrown: scope.group(group).pools() => 0
    }
    /// Adds the top number to a label's sum in the trace.
    0x13 Label(label: TextId) { numbers: 1 => 1 }
    /// Adds the total of the last thrown pool to a label's sum in the trace.
    0x14 LabelThrown(label: TextId) { thrown: 1 => 1 }
    /// Reports a result. The last one is instead what the first function returns.
    0x15 Yield { numbers: 1 => 0 }

    /// Opens a block that runs unless the number is 0. With an `Else`, it may leave one number.
    0x20 If { numbers: 1 => 0 }
    /// Starts the other arm of an `If`.
    0x21 Else {}
    /// Closes the innermost block.
    0x22 End {}
    /// Opens a block that runs this many times, rounded down.
    0x23 Repeat { numbers: 1 => 0 }
    /// Calls a function of numbers.
    0x24 Call(function: FunctionId) { numbers: scope.params(function) => 1 }
    /// Ends a function. If the top number is 0, it starts again, with the globals as they were.
    0x25 Given { numbers: 2 => 1 }

    /// Opens a block that runs until a `Break`.
    0x30 Loop {}
    /// Leaves the innermost `Loop`.
    0x31 Break {}
    /// Starts the innermost `Loop` again.
    0x32 Continue {}
    /// Opens a block that an error abandons, if the natives can recover from it.
    0x33 Try {}
    /// Leaves a function of values with a result.
    0x34 Return { values: 1 => 0 }
    /// Pushes a constant value.
    0x35 Constant(constant: ConstantId) { values: 0 => 1 }
    /// Discards a value.
    0x36 DropValue { values: 1 => 0 }
    /// Reads a value of this call. Parameters come first; the others start empty.
    0x37 GetValue(local: ValueLocal) { values: 0 => 1 }
    /// Writes a value of this call. Nothing may be under it on the stack.
    0x38 SetValue(local: ValueLocal) { values: 1 => 0 }
    /// Runs a numbered operation of the unit's language, with an operand and a count of arguments.
    0x39 Native(native: u8, operand: u32, args: u32) { values: args as usize => 1 }
    /// Gives 1 for a true value and 0 for a false one.
    0x3a Truth { values: 1 => 0, numbers: 0 => 1 }
    /// Turns a value into an input for a formula.
    0x3b ToNumber { values: 1 => 0, numbers: 0 => 1 }
    /// Turns a formula's result into a value.
    0x3c ToValue(kind: Kind) { numbers: 1 => 0, values: 0 => 1 }
}

impl Op {
    /// The shortest instruction that pushes this number.
    pub fn number(value: f64) -> Self {
        let whole = value as i32;
        if f64::from(whole) == value { Self::Int(whole) } else { Self::Number(value) }
    }

    /// Whether only scripts and rules may use it. Leaving these out of formulas is what lets lanes
    /// and odds follow them.
    pub fn is_dynamic(&self) -> bool {
        self.opcode() >= 0x30
    }

    /// Whether an `End` must follow.
    pub fn opens_block(&self) -> bool {
        matches!(self, Self::If | Self::Repeat | Self::Loop | Self::Try)
    }
}
