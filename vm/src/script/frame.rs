//! One frame of a script: what each native does.

use std::cmp::Ordering;

use super::heap::{Heap, Val};
use super::host::Host;
use super::lasting::Lasting;
use super::layout::{FileId, Layout, NameId, SlotId};
use super::native::Native;
use super::objects::slot;
use super::operators::{is_true, on_integers, ordered, step};
use super::outside::{Outcome, Outside};
use super::print::Print;
use super::work::Work;
use crate::bytecode::FunctionId;
use crate::cost::dynamic as price;
use crate::dynamic::{NativeCall, NativeResult, Natives};
use crate::{DiceSource, Error, Result};

/// After this many errors the frame ends. Each costs far more than a step to build and to show.
const MOST_ERRORS: u32 = 1000;

pub(super) struct Frame<'a> {
    layout: &'a Layout,
    heap: &'a mut Heap,
    outside: Outside<'a>,
    errors: u32,
}

impl<'a> Frame<'a> {
    pub fn new(
        layout: &'a Layout,
        heap: &'a mut Heap,
        lasting: &'a mut Lasting,
        host: &'a mut dyn Host,
    ) -> Self {
        Self { layout, heap, outside: Outside { lasting, host }, errors: 0 }
    }
}

impl Natives for Frame<'_> {
    type Value = Val;

    #[inline(always)]
    fn is_true(&self, value: &Val) -> bool {
        is_true(*value, self.heap)
    }

    fn input(&mut self, value: &Val) -> Result<f64> {
        match *value {
            Val::Bool(holds) => Ok(holds.get().into()),
            _ => value.number().ok_or_else(|| Error::bad_bytecode("an input is no number")),
        }
    }

    fn result(&mut self, result: crate::Value<'_>) -> Result<Val> {
        Ok(match result {
            crate::Value::Number(x) if f64::from(x as i32) == x => Val::Int(x as i32),
            crate::Value::Number(x) => (x as f32).into(),
            crate::Value::Bool(holds) => holds.into(),
            crate::Value::Text(text) => self.outside.lasting.literal(text, self.heap),
        })
    }

    #[inline(never)]
    fn joined_text<S>(&mut self, text: &str, call: &mut NativeCall<'_, '_, Val, S>) -> Result<Val> {
        Work::of(self.layout, self.heap, call).new_text(text)
    }

    #[inline(always)]
    fn shortcut<'v>(
        &mut self,
        native: u8,
        operand: u32,
        arg: impl Fn(usize) -> &'v Val,
    ) -> Option<Val>
    where
        Val: 'v,
    {
        let integers = || match (*arg(0), *arg(1)) {
            (Val::Int(a), Val::Int(b)) => Some((a, b)),
            _ => None,
        };
        let arithmetic = |op| integers().and_then(|(a, b)| on_integers(op, a, b)).map(Val::Int);
        match Native::numbered(native)? {
            Native::IsSet => Some(arg(0).is_set().into()),
            Native::Variable => {
                slot(self.heap, *arg(0), SlotId(operand)).copied().filter(|value| value.is_set())
            }
            Native::Peek => slot(self.heap, *arg(0), SlotId(operand)).copied(),
            Native::IsNew => Some((!slot(self.heap, *arg(0), SlotId(operand))?.is_set()).into()),
            Native::Store => {
                *slot(self.heap, *arg(0), SlotId(operand))? = arg(1).or_null();
                Some(Val::Null)
            }
            Native::Step => match (*arg(0), *arg(1), *arg(2)) {
                (Val::Int(now), Val::Int(first), Val::Int(last)) => Some(step(now, first, last)),
                _ => None,
            },
            Native::Show => Some(*arg(0)).filter(|value| !matches!(value, Val::Object(_))),
            Native::Add => arithmetic(Native::Add),
            Native::Subtract => arithmetic(Native::Subtract),
            Native::Multiply => arithmetic(Native::Multiply),
            Native::Divide => arithmetic(Native::Divide),
            Native::Remainder => arithmetic(Native::Remainder),
            Native::Not => Some((!is_true(*arg(0), self.heap)).into()),
            Native::Matches => integers().map(|(a, b)| (a == b).into()),
            Native::Differs => integers().map(|(a, b)| (a != b).into()),
            Native::Less => ordered(*arg(0), *arg(1), Ordering::is_lt),
            Native::AtMost => ordered(*arg(0), *arg(1), Ordering::is_le),
            Native::Greater => ordered(*arg(0), *arg(1), Ordering::is_gt),
            Native::AtLeast => ordered(*arg(0), *arg(1), Ordering::is_ge),
            _ => None,
        }
    }

    #[inline(always)]
    fn call<S: DiceSource>(
        &mut self,
        native: u8,
        operand: u32,
        call: &mut NativeCall<'_, '_, Val, S>,
    ) -> Result<NativeResult<Val>> {
        let native = Native::numbered(native).expect("natives are checked on loading");
        let work = &mut Work::of(self.layout, self.heap, call);
        match self.outside.run(native, operand, work)? {
            Outcome::Done(flow) => Ok(flow),
            Outcome::Draw(drawn) => {
                let position = call.rolling.choose(drawn.faces())?;
                drawn
                    .value(position, &mut Work::of(self.layout, self.heap, call))
                    .map(NativeResult::Value)
            }
        }
    }

    fn recover(&mut self, error: Error) -> Result<()> {
        if matches!(error.code(), "too-many-steps" | "too-deep" | "out-of-memory") {
            return Err(error);
        }
        self.outside.host.error(error);
        self.errors += 1;
        if self.errors < MOST_ERRORS {
            return Ok(());
        }
        Err(Error::new(
            "too-many-errors",
            format!("the frame was ended after {MOST_ERRORS} errors"),
        ))
    }
}

impl Outside<'_> {
    /// Runs a native that [`Frame::shortcut`] has declined.
    fn run(&mut self, native: Native, operand: u32, work: &mut Work<'_>) -> Result<Outcome> {
        let layout = work.layout;
        let name = || &layout.names[operand as usize];
        let first = work.args.first().copied().unwrap_or_default();
        let flow = |flow| Ok(Outcome::Done(flow));
        let value = match native {
            Native::Holder
                if matches!(
                    first,
                    Val::Object(_) | Val::Array(_) | Val::Foreign(_) | Val::BigNumber(_)
                ) =>
            {
                first
            }
            Native::Unset | Native::Holder => Val::Unset,
            Native::Variable | Native::Peek | Native::IsNew | Native::Store => {
                return self.word(unset_variable(first, SlotId(operand), work)?, work);
            }
            Native::Local | Native::State | Native::Writable if first.is_set() => first,
            Native::Local => work.member(work.object(work.args[1], name())?, name().key)?,
            Native::State => return self.word(NameId(operand), work),
            Native::Input => return self.input(NameId(operand), work),
            Native::Writable => return self.writable(NameId(operand), work),
            Native::Member if !first.is_set() => first,
            Native::Member => self.member(name(), work)?,
            Native::SetMember => self.set_member(name(), work).map(|()| Val::Null)?,
            Native::Element => work.element()?.or_null(),
            Native::SetElement => {
                *work.element()? = work.args[2];
                Val::Null
            }
            Native::Array => work.new_array()?,
            Native::Bind => work.bind(FunctionId(operand), first)?,

            Native::Call => return flow(work.call(FunctionId(operand))),
            Native::CallValue | Native::CallMember if !first.is_set() => {
                work.args.remove(0);
                return self.call_host(name(), work);
            }
            Native::CallValue => return self.call_value(name(), work),
            Native::CallMember => return self.call_member(name(), work),
            Native::CallHost => return self.call_host(name(), work),
            Native::Import => return flow(self.import(FileId(operand), work)?),
            Native::New => {
                let this = work.new_object(FileId(operand))?;
                work.args.push(this);
                return flow(work.call(layout.files[operand as usize].body));
            }
            Native::EndPass => {
                let Lasting { running, shared, .. } = &mut *self.lasting;
                running.pop_if(|file| shared[file.index()] == first);
                first
            }
            Native::Step => work.step(first, work.args[1], work.args[2])?,
            Native::Each => work.each(first, work.args[1])?,
            Native::Show => match work.shown_by(first) {
                Some(function) => return flow(work.call(function)),
                None => first,
            },
            Native::Concat => self.concat(work)?,
            Native::Print => self.print(operand, work)?,
            Native::Command => {
                let text = output(&mut self.lasting.scratch, name().written.len(), work)?;
                self.host.command(&name().written, text.trim());
                Val::Null
            }

            Native::Add if work.args.iter().any(|arg| matches!(arg, Val::Text(_))) => {
                if work.args.iter().any(|&arg| work.shown_by(arg).is_some()) {
                    return flow(work.call(FunctionId(operand)));
                }
                self.concat(work)?
            }
            Native::Add
            | Native::Subtract
            | Native::Multiply
            | Native::Divide
            | Native::Remainder => work.arithmetic(native, first, work.args[1])?,
            Native::Negate => work.negate(first)?,
            Native::Matches => work.matches(first, work.args[1])?.into(),
            Native::Differs => (!work.matches(first, work.args[1])?).into(),
            Native::Less => work.big_order(first, work.args[1], Ordering::is_lt)?.into(),
            Native::AtMost => work.big_order(first, work.args[1], Ordering::is_le)?.into(),
            Native::Greater => work.big_order(first, work.args[1], Ordering::is_gt)?.into(),
            Native::AtLeast => work.big_order(first, work.args[1], Ordering::is_ge)?.into(),
            _ => work.built_in(native)?,
        };
        Ok(value.into())
    }

    fn import(&mut self, file: FileId, work: &mut Work<'_>) -> Result<NativeResult<Val>> {
        let Lasting { running, shared, .. } = &mut *self.lasting;
        let this = &mut shared[file.index()];
        work.pay(running.len() / price::VALUES_PER_STEP)?;
        if running.contains(&file) {
            return Ok(NativeResult::Value(*this));
        }
        if !this.is_set() {
            let fresh = work.new_object(file)?;
            *this = work.heap.keep(fresh);
        }
        running.push(file);
        work.args.push(*this);
        Ok(work.call(work.layout.files[file.index()].body))
    }

    fn concat(&mut self, work: &mut Work<'_>) -> Result<Val> {
        work.spell_args(&mut self.lasting.scratch)?;
        work.new_text(&self.lasting.scratch)
    }

    fn print(&mut self, marker: u32, work: &mut Work<'_>) -> Result<Val> {
        let text = output(&mut self.lasting.scratch, 0, work)?;
        let rows = text.contains('\\').then(|| text.replace("\\n", "\n"));
        self.host.print(&Print::new(marker, rows.as_deref().unwrap_or(text)));
        Ok(Val::Null)
    }
}

/// The arguments as one text, paid for as output together with `more` bytes.
fn output<'t>(scratch: &'t mut String, more: usize, work: &mut Work<'_>) -> Result<&'t str> {
    work.spell_args(scratch)?;
    work.pay(price::OUTPUT)?;
    work.pay_to_read(scratch.len() + more)?;
    Ok(scratch)
}

/// The name of a variable that has no value yet.
fn unset_variable(this: Val, slot: SlotId, work: &Work<'_>) -> Result<NameId> {
    let name = match this {
        Val::Object(at) => {
            work.layout.files[work.heap.object(at).file.index()].slots.get(slot.index())
        }
        _ => None,
    };
    name.copied().flatten().ok_or_else(|| Error::bad_bytecode("a variable of no instance"))
}
