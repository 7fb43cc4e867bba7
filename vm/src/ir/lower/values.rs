//! Lowering the stack of dynamic values. A value at height h lives in register `locals + h`.
//!
//! Variables and constants are read in place. That is safe because the verifier allows a write only
//! when the stack is empty.

use super::{Instr, Items, Lowerer, ValueArg, ValueInstr, ValueReg};
use crate::bytecode::Op;

impl Lowerer<'_> {
    pub(super) fn value_op(&mut self, op: Op) {
        match op {
            Op::Constant(constant) => self.frame.values.push(ValueArg::Const(constant)),
            Op::GetValue(local) => self.frame.values.push(ValueArg::Reg(ValueReg(local.0))),
            Op::DropValue => drop(self.pop_value()),
            Op::SetValue(local) => {
                let (src, variable) = (self.pop_value(), ValueReg(local.0));
                let temporary = ValueReg(self.frame.value_locals);
                match self.last() {
                    Some(Instr::Value(ValueInstr::Native { dst, .. }))
                        if *dst == temporary && src == ValueArg::Reg(temporary) =>
                    {
                        *dst = variable;
                    }
                    _ => self.emit(Instr::Value(ValueInstr::Move { dst: variable, src })),
                }
            }
            Op::Native(native, operand, count) => {
                let first = self.lowered.value_args.len();
                let values = &mut self.frame.values;
                self.lowered.value_args.extend(values.drain(values.len() - count as usize..));
                let args = Items::new(first..self.lowered.value_args.len());
                self.produce_value(|dst| ValueInstr::Native { dst, native, operand, args });
            }
            Op::Truth => {
                let src = self.pop_value();
                self.produce(None, |dst| Instr::Value(ValueInstr::Truth { dst, src }));
            }
            Op::ToNumber => {
                let src = self.pop_value();
                self.produce(None, |dst| Instr::Value(ValueInstr::ToNumber { dst, src }));
            }
            Op::ToValue(kind) => {
                let src = self.pop();
                self.produce_value(|dst| ValueInstr::ToValue { dst, src, kind });
            }
            Op::Return => {
                let src = self.pop_value();
                self.emit(Instr::Value(ValueInstr::Return { src }));
            }
            _ => unreachable!("{op} is not an instruction of values"),
        }
    }

    fn pop_value(&mut self) -> ValueArg {
        self.frame.values.pop().expect("verified code never underflows")
    }

    fn produce_value(&mut self, instr: impl FnOnce(ValueReg) -> ValueInstr) {
        let dst = ValueReg(self.frame.value_locals + self.frame.values.len() as u32);
        self.frame.value_registers = self.frame.value_registers.max(dst.0 + 1);
        self.frame.values.push(ValueArg::Reg(dst));
        self.emit(Instr::Value(instr(dst)));
    }
}
