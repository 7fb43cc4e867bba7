//! Bytecode and register code side by side, for people to read.

use std::fmt::{self, Write};

use crate::base::message::{printable, shortened};
use crate::bytecode::{Constant, FunctionId, Op, PoolId, TextId, Unit};
use crate::ir::kernel::Kernel;
use crate::ir::operand::{AnyOperand, Operand};
use crate::ir::tuned::{General, TunedOp};
use crate::ir::{Arg, Instr, Items, RegisterCode, ValueArg, ValueInstr};

/// Names a native by its number, if the unit's language has one.
pub(crate) type NativeNames = fn(u8) -> Option<String>;

pub(crate) fn disassemble(unit: &Unit, lowered: &RegisterCode, natives: NativeNames) -> String {
    let mut out = String::new();
    Listing { unit, lowered, natives }.write(&mut out).expect("writing to a string cannot fail");
    out
}

struct Listing<'a> {
    unit: &'a Unit,
    lowered: &'a RegisterCode,
    natives: NativeNames,
}

impl Listing<'_> {
    fn write(&self, out: &mut String) -> fmt::Result {
        for input in &self.unit.inputs {
            write!(out, "input {:?} {}", input.global, self.text(input.name))?;
            input.default.iter().try_for_each(|default| write!(out, " = {default}"))?;
            writeln!(out)?;
        }
        for (index, function) in self.unit.functions.iter().enumerate() {
            let id = FunctionId::new(index);
            let (ops, routine) = (self.stack_code(id), self.lowered.routines[index]);
            let name = function.name.map_or(String::new(), |name| format!(" {}", self.text(name)));
            let bytes: usize = self.unit.code[self.unit.body(id)].iter().map(encoded_size).sum();
            let registers = match routine.code.range().len() {
                0 => "inlined".to_owned(),
                _ => format!("registers: {}", routine.registers + routine.value_registers),
            };
            writeln!(out, "{:<44} │ {registers}", format!("{id:?}{name}, bytes: {bytes}"))?;
            let mut instrs = routine.code.range();
            for row in 0..ops.len().max(instrs.len()) {
                let op = ops.get(row).map_or("", String::as_str);
                write!(out, "  {op:<42} │")?;
                if let Some(pc) = instrs.next() {
                    write!(out, " {pc:>3}  {}", self.instr(&self.lowered.code[pc]))?;
                }
                writeln!(out)?;
            }
        }
        Ok(())
    }

    fn stack_code(&self, function: FunctionId) -> Vec<String> {
        let mut depth = 0usize;
        let line = |op: &Op| {
            depth -= usize::from(matches!(op, Op::Else | Op::End));
            let indent = "  ".repeat(depth.min(8));
            depth += usize::from(op.opens_block() || *op == Op::Else);
            let note = match *op {
                Op::Text(id) | Op::Label(id) | Op::LabelThrown(id) => Some(self.text(id)),
                Op::Roll(id) | Op::Throw(id) => {
                    Some(self.text(self.unit.pools[id.index()].notation))
                }
                Op::Tally(id) => Some(self.text(self.unit.groups[id.index()].notation)),
                Op::Call(id) => self.unit.functions[id.index()].name.map(|name| self.text(name)),
                Op::Constant(id) => Some(self.value(ValueArg::Const(id))),
                Op::Native(native, ..) => Some(self.native(native)),
                _ => None,
            };
            format!("{indent}{op}{}", note.map_or(String::new(), |note| format!(" ({note})")))
        };
        self.unit.code[self.unit.body(function)].iter().map(line).collect()
    }

    fn instr(&self, instr: &Instr) -> String {
        match *instr {
            Instr::Move { dst, src } => format!("{dst:?} = {src}"),
            Instr::Unary { op, dst, a } => format!("{dst:?} = {op:?} {a}"),
            Instr::Binary { op, dst, a, b } => format!("{dst:?} = {op:?} {a}, {b}"),
            Instr::Compare { op, dst, a, b } => format!("{dst:?} = {op:?} {a}, {b}"),
            Instr::Roll { dst, plus, dice } => {
                let plus = if plus == Arg::ZERO { String::new() } else { format!(" + {plus}") };
                format!("{dst:?} = Roll {:?}({}){plus}", dice.pool, self.args(dice.args))
            }
            Instr::Throw { dice } => format!("Throw {:?}({})", dice.pool, self.args(dice.args)),
            Instr::Tally { group, args, dsts, .. } => {
                format!(
                    "{:?} = Tally {group:?}({})",
                    &self.lowered.dsts[dsts.range()],
                    self.args(args)
                )
            }
            Instr::Label { label, src } => format!("Label {label:?}, {src}"),
            Instr::LabelThrown { label } => format!("LabelThrown {label:?}"),
            Instr::Yield { src } => format!("Yield {src}"),
            Instr::Jump { to } => format!("Jump {to:?}"),
            Instr::Unless { op, a, b, to } => format!("Jump {to:?} unless {op:?} {a}, {b}"),
            Instr::Repeat { counter, count, to } => {
                format!("{counter:?} = Repeat {count}, or jump {to:?}")
            }
            Instr::Again { counter, to } => format!("Again {counter:?}, from {to:?}"),
            Instr::Call { dst, function, args, .. } => {
                format!("{dst:?} = Call {function:?}({})", self.args(args))
            }
            Instr::Join { dst, a, b, .. } => format!("{dst:?} = Join {a}, {b}"),
            Instr::Attempt => "Attempt".to_owned(),
            Instr::Given { holds } => format!("Attempt again unless {holds}"),
            Instr::Return { src } => format!("Return {src}"),
            Instr::GetGlobal { dst, global } => format!("{dst:?} = {global:?}"),
            Instr::SetGlobal { global, src } => format!("{global:?} = {src}"),
            Instr::Value(instr) => self.value_instr(instr),
        }
    }

    fn value_instr(&self, instr: ValueInstr) -> String {
        match instr {
            ValueInstr::Move { dst, src } => format!("{dst:?} = {}", self.value(src)),
            ValueInstr::Native { dst, native, operand, args } => {
                let args = self.lowered.value_args[args.range()].iter().map(|&arg| self.value(arg));
                let args = args.collect::<Vec<_>>().join(", ");
                format!("{dst:?} = {} {operand}({args})", self.native(native))
            }
            ValueInstr::Truth { dst, src } => format!("{dst:?} = Truth {}", self.value(src)),
            ValueInstr::Unless { src, to } => format!("Jump {to:?} unless {}", self.value(src)),
            ValueInstr::ToNumber { dst, src } => format!("{dst:?} = ToNumber {}", self.value(src)),
            ValueInstr::ToValue { dst, src, kind } => format!("{dst:?} = ToValue {kind:?} {src}"),
            ValueInstr::Return { src } => format!("Return {}", self.value(src)),
        }
    }

    fn native(&self, native: u8) -> String {
        (self.natives)(native).unwrap_or_else(|| format!("native {native}"))
    }

    fn value(&self, arg: ValueArg) -> String {
        match arg {
            ValueArg::Reg(reg) => format!("{reg:?}"),
            ValueArg::Const(id) => match self.unit.constants[id.index()] {
                Constant::Null => "null".to_owned(),
                Constant::Bool(holds) => holds.to_string(),
                Constant::Int(whole) => whole.to_string(),
                Constant::Number(number) => format!("{number:?}"),
                Constant::Text(text) => format!("\"{}\"", self.text(text)),
            },
        }
    }

    fn args(&self, args: Items) -> String {
        self.lowered.args[args.range()].iter().map(Arg::to_string).collect::<Vec<_>>().join(", ")
    }

    fn text(&self, id: TextId) -> String {
        text(self.unit, id)
    }
}

fn encoded_size(op: &Op) -> usize {
    crate::base::wire::Wire::to_wire(op).len()
}

impl fmt::Display for Arg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Reg(reg) => write!(f, "{reg:?}"),
            Self::Const(number) => write!(f, "{number}"),
        }
    }
}

/// Lists tuned code. A register is `r` if it holds a whole number, and `f` if a double.
pub(crate) fn write_tuned<'a>(
    unit: &Unit,
    ops: impl Iterator<Item = &'a TunedOp>,
    out: &mut String,
) -> fmt::Result {
    out.push_str("tuned");
    for (index, input) in unit.inputs.iter().enumerate() {
        write!(
            out,
            "{} r{} {}",
            if index == 0 { ", with" } else { "," },
            index + 1,
            text(unit, input.name)
        )?;
    }
    writeln!(out)?;
    for (op, pc) in ops.zip(0..) {
        writeln!(out, "  {pc:>3}  {}", tuned_op(unit, op, pc))?;
    }
    Ok(())
}

fn tuned_op(unit: &Unit, op: &TunedOp, pc: i32) -> String {
    let sum = |dst: u8, plus: Operand, what: fmt::Arguments<'_>| match plus.as_constant() {
        Some(0) => format!("r{dst} = {what}"),
        _ => format!("r{dst} = {plus} + {what}"),
    };
    let list = |numbers: &[AnyOperand]| {
        numbers.iter().map(|number| number.to_string()).collect::<Vec<_>>().join(", ")
    };
    let minus =
        |a: Operand, less: u8| if less == 0 { a.to_string() } else { format!("{a}-r{less}") };
    let notation = |pool: PoolId| text(unit, unit.pools[pool.index()].notation);
    match *op {
        TunedOp::Move { dst, a } => format!("r{dst} = {a}"),
        TunedOp::Add { dst, a, b } => format!("r{dst} = Add {a}, {b}"),
        TunedOp::Subtract { dst, plus, a, b } => sum(dst, plus, format_args!("Subtract {a}, {b}")),
        TunedOp::Multiply { dst, plus, a, b } => sum(dst, plus, format_args!("Multiply {a}, {b}")),
        TunedOp::Scale { dst, plus, a, times, shift } => {
            sum(dst, plus, format_args!("Scale {a} by {times}/{}", 1 << shift))
        }
        TunedOp::Min { dst, plus, a, b } => sum(dst, plus, format_args!("Min {a}, {b}")),
        TunedOp::Max { dst, plus, a, less, b } => {
            sum(dst, plus, format_args!("Max {}, {b}", minus(a, less)))
        }
        TunedOp::Clamp { dst, a, less, least, most } => {
            format!("r{dst} = Clamp {}, {least}, {most}", minus(a, less))
        }
        TunedOp::Checked { op, dst, a, b } => format!("r{dst} = {op:?} {a}, {b}, checked"),
        TunedOp::Count { dst, plus, test } => sum(dst, plus, format_args!("{test}")),
        TunedOp::Select { dst, test, a, b } => format!("r{dst} = {a} if {test}, else {b}"),
        TunedOp::Real { op, dst, floor: true, a, b } => format!("r{dst} = Floor {op:?} {a}, {b}"),
        TunedOp::Real { op, dst, floor: false, a, b } => format!("f{dst} = {op:?} {a}, {b}"),
        TunedOp::Product { dst, floor: true, a, b, over } => {
            format!("r{dst} = Floor Product {a}, {b}, over {over}")
        }
        TunedOp::Product { dst, floor: false, a, b, over } => {
            format!("f{dst} = Product {a}, {b}, over {over}")
        }
        TunedOp::Function { op, dst, a } => format!("{dst} = {op:?} {a}"),
        TunedOp::Compare { op, dst, a, b } => format!("r{dst} = {op:?} {a}, {b}"),
        TunedOp::Convert { dst, a } => format!("{dst} = Convert {a}"),
        TunedOp::Die { dst, plus, sides, .. } => sum(dst, plus, format_args!("Die {sides}")),
        TunedOp::Sum { dst, plus, count, sides, .. } => {
            sum(dst, plus, format_args!("Sum {count}, {sides}"))
        }
        TunedOp::Kernel { form, dst, plus, ref kernel } => {
            let Kernel { pool, count, sides, questions, .. } = &**kernel;
            let others: String =
                questions[1..].iter().map(|question| format!(", r{}", question.dst)).collect();
            let also = if others.is_empty() { "" } else { ", and" };
            sum(
                dst,
                plus,
                format_args!(
                    "{:?} {:?} {count}, {sides} ({}){also}{}",
                    form.dice,
                    form.reading,
                    notation(pool.id),
                    others.trim_start_matches(',')
                ),
            )
        }
        TunedOp::General(ref general) => {
            let General { what, why, args, dsts, .. } = &**general;
            format!("[{}] = General {what:?} {}, as {why}", list(dsts), list(args))
        }
        TunedOp::Branch { test, bonus: 0, by } => format!("Jump @{} if {test}", pc + by),
        TunedOp::Branch { test, bonus, by } => format!("Jump @{} if {test}-r{bonus}", pc + by),
        TunedOp::MoveJump { dst, a, by } => format!("r{dst} = {a}, and jump @{}", pc + by),
        TunedOp::Jump { by } => format!("Jump @{}", pc + by),
        TunedOp::Pay { turns, fuel } => format!("Pay {fuel} for each of {turns} turns"),
        TunedOp::Start { call_depth, fuel_shift } => {
            format!("Start with call depth {call_depth}, and 1/{} of the fuel", 1u64 << fuel_shift)
        }
        TunedOp::Return(result) => format!("Return {result}"),
        TunedOp::GiveUp => "GiveUp".to_owned(),
        TunedOp::Label(label, term) => format!("Label {label:?}, {term}"),
        TunedOp::LabelThrown(label) => format!("LabelThrown {label:?}"),
        TunedOp::Yield(result) => format!("Yield {result}"),
        TunedOp::Effect(global, value) => format!("{global:?} = {value}"),
    }
}

fn text(unit: &Unit, id: TextId) -> String {
    printable(&shortened(&unit.texts[id], 24)).into_owned()
}
