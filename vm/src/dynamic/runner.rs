//! Running functions of dynamic values on the interpreter: their frames, errors and suspension.

use super::Module;
use crate::base::limits::Budget;
use crate::base::number;
use crate::bytecode::{FunctionId, Joined, Unit};
use crate::cost::dynamic as price;
use crate::dice::{Die, Shape};
use crate::interp::{Bank, Control, Cursor, Machine};
use crate::ir::{Instr, RegisterCode, ValueArg, ValueInstr, ValueReg};
use crate::roll::rng::draw;
use crate::roll::roller::RollContext;
use crate::{DiceSource, Error, Result, Value};

/// A language's values and its numbered operations.
///
/// The verifier does not know the table, so a native must refuse an unknown number, an operand that
/// points at nothing and a wrong count of arguments.
pub(crate) trait Natives {
    /// The default is what a variable holds at first.
    type Value: Clone + Default;

    fn is_true(&self, value: &Self::Value) -> bool;

    /// A value as an input of a formula.
    fn input(&mut self, value: &Self::Value) -> Result<f64>;

    /// A formula's result as a value. A text is one of the unit's own.
    fn result(&mut self, result: Value<'_>) -> Result<Self::Value>;

    /// A text that a formula has joined, as a value. Its place is soon taken by another.
    fn joined_text<S>(
        &mut self,
        text: &str,
        _call: &mut NativeCall<'_, '_, Self::Value, S>,
    ) -> Result<Self::Value> {
        self.result(Value::Text(text))
    }

    /// A native's result, if it is quick to find and cannot fail. This is tried before
    /// [`call`](Self::call), and spares it the copying of arguments: `arg` reads one in place, and
    /// panics past the last, so only a language that checks its natives on loading can use it.
    #[inline(always)]
    fn shortcut<'v>(
        &mut self,
        _native: u8,
        _operand: u32,
        _arg: impl Fn(usize) -> &'v Self::Value,
    ) -> Option<Self::Value>
    where
        Self::Value: 'v,
    {
        None
    }

    fn call<S: DiceSource>(
        &mut self,
        native: u8,
        operand: u32,
        call: &mut NativeCall<'_, '_, Self::Value, S>,
    ) -> Result<NativeResult<Self::Value>>;

    /// Takes an error met inside a `Try` block. Returning it ends the run; otherwise the run goes on
    /// after the block.
    fn recover(&mut self, error: Error) -> Result<()> {
        Err(error)
    }
}

/// What a native can reach.
pub(crate) struct NativeCall<'c, 'h, V, S> {
    pub args: &'c mut Vec<V>,
    /// The registers of every frame in progress.
    pub registers: &'c [V],
    /// Where those of the running frame start.
    pub base: usize,
    pub rolling: &'c mut RollContext<'h, S>,
}

impl<S: DiceSource> RollContext<'_, S> {
    /// A fair choice among `size` things, drawn as a die is.
    pub fn choose(&mut self, size: std::num::NonZeroU32) -> Result<u32> {
        draw(self.source, Die { shape: Shape::Numbered(size.get()), texts: &self.unit.texts })
    }
}

/// What a native does next.
pub(crate) enum NativeResult<V> {
    Value(V),
    /// Calls a function of values with the arguments as the native left them, and gives its result.
    /// Missing arguments are empty, and extra ones are ignored.
    Call(FunctionId),
    /// Stops the run so that it can be resumed. The native then gives the default value.
    Suspend,
}

/// How a run stopped.
pub(crate) enum Stop<V> {
    Returned(V),
    /// Its frames, outermost first.
    Suspended(Vec<SavedFrame<V>>),
}

/// A suspended call, in terms of bytecode alone so that it outlives changes to lowering.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SavedFrame<V> {
    /// The index in the unit's code of the `Native` that it waits in.
    pub op: u32,
    /// Its variables, then its stack. Numbers are not kept across a suspension.
    pub values: Vec<V>,
}

#[derive(Clone, Copy, Default)]
struct ValueFrame {
    base: usize,
    /// The register of the frame below that takes the result.
    dst: usize,
}

/// The state for running one module. It is kept between runs so that they need not allocate.
#[derive(Clone, Default)]
pub(crate) struct Runner<V> {
    machine: Machine,
    values: Values<V>,
}

#[derive(Clone, Default)]
struct Values<V> {
    /// Exactly those of the frames in progress.
    registers: Vec<V>,
    callers: Vec<ValueFrame>,
    frame: ValueFrame,
    constants: Vec<V>,
    args: Vec<V>,
    /// What the outermost frame returned, once it has.
    returned: Option<V>,
    /// What a register counts for against the memory limit.
    value_bytes: usize,
}

/// What one run works with.
pub(crate) struct RunContext<'r, N, S> {
    pub module: &'r Module,
    pub natives: &'r mut N,
    pub source: &'r mut S,
    pub budget: &'r mut Budget,
}

impl<V: Clone + Default> Runner<V> {
    /// A runner for a module, given a value for each of its unit's constants.
    pub fn new(constants: Vec<V>, value_bytes: usize) -> Self {
        Self {
            machine: Machine::default(),
            values: Values { constants, value_bytes, ..Values::default() },
        }
    }

    /// Runs a function of values.
    pub fn call<N: Natives<Value = V>, S: DiceSource>(
        &mut self,
        function: FunctionId,
        args: impl IntoIterator<Item = V>,
        run: &mut RunContext<'_, N, S>,
    ) -> Result<Stop<V>> {
        let (unit, lowered) = (&run.module.unit, &run.module.lowered);
        let mut at = self.reset(unit);
        self.values.args.clear();
        self.values.args.extend(args);
        self.values.enter(function, 0, unit, lowered, run.budget)?;
        self.values.callers.clear();
        self.machine.enter(lowered, function, 0, &mut at, run.budget)?;
        self.machine.callers.clear();
        self.drive(at, run)
    }

    /// Carries on with frames from [`Stop::Suspended`], which may have been through a file.
    pub fn resume<N: Natives<Value = V>, S: DiceSource>(
        &mut self,
        frames: Vec<SavedFrame<V>>,
        run: &mut RunContext<'_, N, S>,
    ) -> Result<Stop<V>> {
        let (unit, lowered) = (&run.module.unit, &run.module.lowered);
        let (mut at, mut dst) = (self.reset(unit), None);
        for saved in frames {
            let (function, pc, next_dst) = run.module.resume_point(saved.op)?;
            self.values.args.clear();
            self.values.enter(function, dst.unwrap_or(0), unit, lowered, run.budget)?;
            self.machine.enter(lowered, function, dst.is_some().into(), &mut at, run.budget)?;
            if dst.is_none() {
                self.values.callers.clear();
                self.machine.callers.clear();
            }
            let base = self.values.frame.base;
            let registers = self.values.registers[base..].iter_mut();
            registers.zip(saved.values).for_each(|(register, value)| *register = value);
            self.machine.regs[at.base..at.top].fill(0.0);
            (at.pc, dst) = (pc + 1, Some(base + next_dst.index()));
        }
        let Some(dst) = dst else { return Ok(Stop::Returned(V::default())) };
        self.values.registers[dst] = V::default();
        self.drive(at, run)
    }

    fn reset(&mut self, unit: &Unit) -> Cursor {
        self.values.registers.clear();
        self.machine.forget_pools();
        Cursor { top: unit.globals as usize, ..Cursor::default() }
    }

    fn drive<N: Natives<Value = V>, S: DiceSource>(
        &mut self,
        mut at: Cursor,
        run: &mut RunContext<'_, N, S>,
    ) -> Result<Stop<V>> {
        let (unit, lowered) = (&run.module.unit, &run.module.lowered);
        loop {
            let rolling =
                &mut RollContext { unit, source: &mut *run.source, budget: &mut *run.budget };
            let bank =
                &mut ValueBank { values: &mut self.values, natives: &mut *run.natives, lowered };
            let Err(error) = self.machine.run::<false, S>(lowered, &mut at, rolling, bank) else {
                break;
            };
            // Code that a compiler made up is in no file, so its caller takes the blame.
            let place = |at: &Cursor| unit.place(lowered.op_of(at.pc - 1));
            let in_file = |at: &Cursor| place(at).filter(|place| place.file.is_some());
            let caller = || self.machine.callers.last().and_then(in_file);
            let error = error.at(in_file(&at).or_else(caller).or_else(|| place(&at)));
            self.machine.forget_pools();
            // A spent budget cannot be recovered from, since the next instruction would fail too.
            if run.budget.steps == 0 || !self.unwind(&mut at, run.module) {
                return Err(error);
            }
            run.natives.recover(error)?;
        }
        Ok(match self.values.returned.take() {
            Some(value) => Stop::Returned(value),
            None => Stop::Suspended(self.save(at, lowered)),
        })
    }

    /// Moves the cursor past the innermost `Try`, leaving frames on the way. False if there is none.
    fn unwind(&mut self, at: &mut Cursor, module: &Module) -> bool {
        let lowered = &module.lowered;
        loop {
            if let Some(recovery) = lowered.origins[at.pc - 1].recovery.checked_sub(1) {
                at.pc = lowered.recoveries[recovery as usize].index();
                // A call that failed for depth has values but no frame of the interpreter's.
                while self.values.callers.len() > self.machine.callers.len() {
                    self.values.leave();
                }
                return true;
            }
            let Some(caller) = self.machine.callers.pop() else { return false };
            *at = caller;
        }
    }

    fn save(&self, at: Cursor, lowered: &RegisterCode) -> Vec<SavedFrame<V>> {
        let values = &self.values;
        let bases = || values.callers.iter().chain([&values.frame]).map(|frame| frame.base);
        let ends = bases().skip(1).chain([values.registers.len()]);
        let cursors = self.machine.callers.iter().chain([&at]);
        let save = |(cursor, (base, end)): (&Cursor, (usize, usize))| SavedFrame {
            op: lowered.origins[cursor.pc - 1].op,
            values: values.registers[base..end].to_vec(),
        };
        cursors.zip(bases().zip(ends)).map(save).collect()
    }
}

impl Module {
    /// The function and instruction of a [`SavedFrame`], and the register that awaits its result.
    pub fn resume_point(&self, op: u32) -> Result<(FunctionId, usize, ValueReg)> {
        let function = self.unit.functions.partition_point(|function| function.end <= op);
        // Nothing is inlined in a module, so a routine's instructions are in the order of their
        // sources. The routines themselves are not: a roll's follows the first that calls it.
        let code = self.lowered.routines.get(function).map_or(0..0, |routine| routine.code.range());
        let pc = code.start + self.lowered.origins[code].partition_point(|origin| origin.op < op);
        match self.lowered.code.get(pc) {
            Some(&Instr::Value(ValueInstr::Native { dst, .. }))
                if self.lowered.origins[pc].op == op =>
            {
                Ok((FunctionId::new(function), pc, dst))
            }
            _ => Err(Error::new("damaged-save", "a suspended run waits where nothing can")),
        }
    }
}

impl<V: Clone + Default> Values<V> {
    #[inline(always)]
    fn get(&self, arg: ValueArg) -> &V {
        match arg {
            ValueArg::Reg(reg) => &self.registers[self.frame.base + reg.index()],
            ValueArg::Const(constant) => &self.constants[constant.index()],
        }
    }

    #[inline(always)]
    fn set(&mut self, reg: ValueReg, value: V) {
        self.registers[self.frame.base + reg.index()] = value;
    }

    #[inline(always)]
    fn native_call<'c, 'h, S>(
        &'c mut self,
        rolling: &'c mut RollContext<'h, S>,
    ) -> NativeCall<'c, 'h, V, S> {
        let Self { args, registers, frame, .. } = self;
        NativeCall { args, registers, base: frame.base, rolling }
    }

    /// Starts a frame with the arguments that are waiting.
    fn enter(
        &mut self,
        id: FunctionId,
        dst: usize,
        unit: &Unit,
        lowered: &RegisterCode,
        budget: &mut Budget,
    ) -> Result<()> {
        let variables = unit.functions.get(id.index()).and_then(|function| function.values);
        let variables = variables.ok_or_else(|| Error::bad_bytecode("a call to no function"))?;
        let (base, size) = (self.registers.len(), lowered.routines[id.index()].value_registers);
        if (base + size as usize).saturating_mul(self.value_bytes) > budget.limits.memory_bytes {
            return Err(budget.limits.too_deep());
        }
        budget.spend_steps((size as usize / price::VALUES_PER_STEP) as u64)?;
        self.args.truncate(variables.params as usize);
        self.registers.append(&mut self.args);
        self.registers.resize(base + size as usize, V::default());
        self.callers.push(std::mem::replace(&mut self.frame, ValueFrame { base, dst }));
        Ok(())
    }

    /// Ends the frame. Returns the register for its result, unless it was the outermost.
    fn leave(&mut self) -> Option<usize> {
        let caller = self.callers.pop()?;
        let ended = std::mem::replace(&mut self.frame, caller);
        self.registers.truncate(ended.base);
        Some(ended.dst)
    }
}

struct ValueBank<'a, N: Natives> {
    values: &'a mut Values<N::Value>,
    natives: &'a mut N,
    lowered: &'a RegisterCode,
}

impl<N: Natives, S: DiceSource> Bank<S> for ValueBank<'_, N> {
    #[inline(always)]
    fn step(
        &mut self,
        instr: &ValueInstr,
        regs: &mut [f64],
        joined: &Joined,
        rolling: &mut RollContext<'_, S>,
    ) -> Result<Control> {
        let Self { values, natives, lowered } = self;
        match *instr {
            ValueInstr::Move { dst, src } => values.set(dst, values.get(src).clone()),
            ValueInstr::Native { dst, native, operand, args } => {
                let args = &lowered.value_args[args.range()];
                if let Some(value) = natives.shortcut(native, operand, |at| values.get(args[at])) {
                    values.set(dst, value);
                    return Ok(Control::Next);
                }
                rolling.budget.spend_steps(args.len() as u64 / crate::cost::ARGS_PER_STEP)?;
                values.args.clear();
                for &arg in args {
                    let value = values.get(arg).clone();
                    values.args.push(value);
                }
                match natives.call(native, operand, &mut values.native_call(rolling))? {
                    NativeResult::Value(value) => values.set(dst, value),
                    NativeResult::Call(function) => {
                        let dst = values.frame.base + dst.index();
                        values.enter(function, dst, rolling.unit, lowered, rolling.budget)?;
                        return Ok(Control::Call(function));
                    }
                    NativeResult::Suspend => return Ok(Control::Suspend),
                }
            }
            ValueInstr::Truth { dst, src } => {
                regs[dst.index()] = natives.is_true(values.get(src)).into()
            }
            ValueInstr::Unless { src, to } => {
                if !natives.is_true(values.get(src)) {
                    return Ok(Control::Jump(to));
                }
            }
            ValueInstr::ToNumber { dst, src } => {
                regs[dst.index()] = number::checked(natives.input(values.get(src))?)?;
            }
            ValueInstr::ToValue { dst, src, kind } => {
                let (register, unit) = (src.get(regs), rolling.unit);
                let value = match joined.made((kind, register), unit) {
                    Some(text) => {
                        values.args.clear();
                        natives.joined_text(text, &mut values.native_call(rolling))?
                    }
                    None => natives.result(joined.read(kind, register, unit))?,
                };
                values.set(dst, value);
            }
            ValueInstr::Return { src } => {
                let value = values.get(src).clone();
                match values.leave() {
                    Some(dst) => values.registers[dst] = value,
                    None => values.returned = Some(value),
                }
                return Ok(Control::Return);
            }
        }
        Ok(Control::Next)
    }
}
