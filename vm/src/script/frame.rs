//! One frame of a script: what each native does, and everything that passes to or from the host.

use std::cmp::Ordering;
use std::num::NonZeroU32;

use super::heap::{Handle, Heap, Val};
use super::host::{Call, Host, Value};
use super::layout::{FileId, Layout, Map, Name, NameId, SlotId};
use super::methods::unknown_method;
use super::names::{self, Absent};
use super::native::Native;
use super::objects::{read_only, slot};
use super::operators::{is_true, on_integers, ordered, step};
use super::print::{Origin, Print};
use super::work::Work;
use crate::base::message::{did_you_mean, quoted};
use crate::bytecode::{Constant, FunctionId};
use crate::cost::dynamic as price;
use crate::dynamic::{NativeCall, NativeResult, Natives};
use crate::{DiceSource, Error, Result};

/// After this many errors the frame ends. Each costs far more than a step to build and to show.
const MOST_ERRORS: u32 = 1000;
const RNG_FACES: NonZeroU32 = NonZeroU32::new(10_000).unwrap();

/// What lasts from frame to frame, beside the heap.
#[derive(Clone, Default)]
pub(super) struct Lasting {
    /// Each file's shared instance, which is unset until it is first imported.
    shared: Vec<Val>,
    /// The files whose shared instance is running, innermost last.
    running: Vec<FileId>,
    /// Each name as text.
    spellings: Vec<Val>,
    /// The text that each name last had from the host. It seldom changes, so it is seldom copied.
    recent: Vec<Handle>,
    /// The unit's texts that are on the heap, by their address and length.
    literals: Map<(usize, usize), Val>,
    /// Room to build a text in.
    scratch: String,
}

impl Lasting {
    /// The start of a run, with a value for each of the unit's constants.
    pub fn new(layout: &Layout, heap: &mut Heap) -> (Self, Vec<Val>) {
        let mut lasting = Self {
            shared: vec![Val::Unset; layout.files.len()],
            spellings: layout.names.iter().map(|name| heap.keep_text(&name.written)).collect(),
            recent: vec![Handle::default(); layout.names.len()],
            ..Self::default()
        };
        let main = heap.add_object(FileId(0), layout.files[0].slots.len());
        lasting.shared[0] = heap.keep(main);
        let unit = &layout.module.unit;
        let value = |constant: &Constant| match *constant {
            Constant::Null => Val::Null,
            Constant::Bool(holds) => holds.into(),
            Constant::Int(whole) => Val::Int(whole),
            Constant::Number(number) => (number as f32).into(),
            Constant::Text(text) => lasting.literal(&unit.texts[text], heap),
        };
        let constants = unit.constants.iter().map(value).collect();
        (lasting, constants)
    }

    fn literal(&mut self, text: &str, heap: &mut Heap) -> Val {
        let place = (text.as_ptr().addr(), text.len());
        *self.literals.entry(place).or_insert_with(|| heap.keep_text(text))
    }

    /// Starts a frame, whatever the last one left undone. Returns the main instance.
    pub fn begin(&mut self) -> Val {
        self.running.clear();
        self.running.push(FileId(0));
        self.scratch.clear();
        self.scratch.shrink_to(4096);
        self.shared[0]
    }
}

pub(super) struct Frame<'a> {
    layout: &'a Layout,
    heap: &'a mut Heap,
    outside: Outside<'a>,
    errors: u32,
}

/// What the natives need beyond a [`Work`].
struct Outside<'a> {
    lasting: &'a mut Lasting,
    host: &'a mut dyn Host,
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
            Native::Less => Some(ordered(*arg(0), *arg(1), Ordering::is_lt)),
            Native::AtMost => Some(ordered(*arg(0), *arg(1), Ordering::is_le)),
            Native::Greater => Some(ordered(*arg(0), *arg(1), Ordering::is_gt)),
            Native::AtLeast => Some(ordered(*arg(0), *arg(1), Ordering::is_ge)),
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
        let work = &mut Work {
            layout: self.layout,
            heap: self.heap,
            budget: call.rolling.budget,
            registers: call.registers,
            args: call.args,
        };
        let native = Native::numbered(native).expect("natives are checked on loading");
        Ok(match self.outside.run(native, operand, work)? {
            Outcome::NativeResult(flow) => flow,
            Outcome::Random => {
                NativeResult::Value(Val::Int(call.rolling.choose(RNG_FACES)? as i32))
            }
        })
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

/// What a native comes to. Leaving the draw to the caller keeps the natives the same for every
/// source of dice.
enum Outcome {
    NativeResult(NativeResult<Val>),
    /// A fresh value of `rng`.
    Random,
}

impl From<Val> for Outcome {
    fn from(value: Val) -> Self {
        Self::NativeResult(NativeResult::Value(value))
    }
}

impl Outside<'_> {
    /// Runs a native that [`Frame::shortcut`] has declined.
    fn run(&mut self, native: Native, operand: u32, work: &mut Work<'_>) -> Result<Outcome> {
        let layout = work.layout;
        let name = || &layout.names[operand as usize];
        let first = work.args.first().copied().unwrap_or_default();
        let flow = |flow| Ok(Outcome::NativeResult(flow));
        let value = match native {
            Native::Holder if matches!(first, Val::Object(_) | Val::Array(_)) => first,
            Native::Unset | Native::Holder => Val::Unset,
            Native::Variable | Native::Peek | Native::IsNew | Native::Store => {
                return self.word(unset_variable(first, SlotId(operand), work)?, work);
            }
            Native::Local | Native::State | Native::Writable if first.is_set() => first,
            Native::Local => work.member(work.object(work.args[1], name())?, name().key)?,
            Native::State => return self.word(NameId(operand), work),
            Native::Input => return self.input(NameId(operand), work),
            Native::Writable => return Err(read_only(name())),
            Native::Member if !first.is_set() => first,
            Native::Member => work.member(work.object(first, name())?, name().key)?.or_null(),
            Native::SetMember if !first.is_set() => return Err(read_only(name())),
            Native::SetMember => {
                work.set_member(work.object(first, name())?, name(), work.args[1].or_null())?;
                Val::Null
            }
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
                self.call_host(name(), work)?
            }
            Native::CallValue => match self.outside_function(first, work)? {
                Some(function) => {
                    work.args.remove(0);
                    self.call_host(&layout.names[function.index()], work)?
                }
                None => return flow(work.call_value(first, name())?),
            },
            Native::CallMember => match (first, name().method) {
                (Val::Array(at), Some(method)) => work.method(method, at)?,
                (Val::Array(_), None) => return Err(unknown_method(name().member())),
                _ => return flow(work.call_member(work.object(first, name())?, name())?),
            },
            Native::CallHost => self.call_host(name(), work)?,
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
            Native::Print => self.print(Origin::marked(operand), work)?,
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
            _ => work.built_in(native)?,
        };
        Ok(value.into())
    }

    /// What the game, or else the language, has for a name that the script does not define.
    #[inline(always)]
    fn state(&mut self, id: NameId, work: &mut Work<'_>) -> Result<Option<Outcome>> {
        let name = &work.layout.names[id.index()];
        work.pay(name.lower.len() / price::MOVES_PER_STEP)?;
        let is_absent = |value: &Value<'_>| matches!(value, Value::Null) && name.absent.is_some();
        let given = self.host.state(&name.lower).filter(|value| !is_absent(value));
        let value = match (given, name.absent) {
            (Some(value), _) => value,
            (None, Some(Absent::Empty)) => Value::from(""),
            (None, Some(Absent::False)) => Value::Bool(false),
            (None, Some(Absent::Zero)) => Value::Int(0),
            (None, Some(Absent::Random)) => return Ok(Some(Outcome::Random)),
            (None, None) if name.built_in == Some(Native::Pi) => Value::Float(std::f32::consts::PI),
            (None, None) => return Ok(None),
        };
        let recent = &mut self.lasting.recent[id.index()];
        if let Value::Text(text) = &value {
            work.pay(text.len() / price::BYTES_COPIED_PER_STEP)?;
            if work.heap.holds(*recent, text) {
                return Ok(Some(Val::Text(*recent).into()));
            }
        }
        let value = work.import(&value)?;
        if let Val::Text(at) = value {
            *recent = at;
        }
        Ok(Some(value.into()))
    }

    /// State, or else a bare word.
    fn word(&mut self, id: NameId, work: &mut Work<'_>) -> Result<Outcome> {
        Ok(self.state(id, work)?.unwrap_or_else(|| self.lasting.spellings[id.index()].into()))
    }

    /// The number for a name in a formula.
    fn input(&mut self, id: NameId, work: &mut Work<'_>) -> Result<Outcome> {
        let layout = work.layout;
        let name = || quoted(&layout.names[id.index()].written);
        let found = match work.args[0] {
            Val::Unset => self.state(id, work)?.or(work.args.get(1).map(|&default| default.into())),
            value => Some(value.into()),
        };
        match found {
            Some(Outcome::NativeResult(NativeResult::Value(value)))
                if value.number().is_none() && !matches!(value, Val::Bool(_)) =>
            {
                Err(work.wrong_type(&format!("the roll's {}", name()), "a number", value))
            }
            Some(found) => Ok(found),
            None => {
                let message = format!("the roll needs {}, which has no value", name());
                Err(Error::new("missing-input", message).with_help("declare it with `var` first"))
            }
        }
    }

    /// The function that a bare word such as `math.Abs` names, for a script that keeps one in a variable.
    fn outside_function(&self, value: Val, work: &mut Work<'_>) -> Result<Option<NameId>> {
        let (Val::Text(_), spellings) = (value, &self.lasting.spellings) else { return Ok(None) };
        work.pay(spellings.len() / price::VALUES_PER_STEP)?;
        let word = spellings.iter().position(|&spelling| spelling == value);
        let is_function = |name: &Name| name.built_in.is_some() || name.written.contains('.');
        Ok(word.filter(|&word| is_function(&work.layout.names[word])).map(NameId::new))
    }

    fn call_host(&mut self, name: &Name, work: &mut Work<'_>) -> Result<Val> {
        if let Some(native) = name.built_in {
            native.check_count(work.args.len())?;
            return work.built_in(native);
        }
        work.pay(price::OUTPUT + name.written.len())?;
        let args = work.export_args()?;
        let spelling = names::function(&name.written).unwrap_or(&name.written);
        match self.host.call(&Call { name: &name.lower, spelling, args: &args })? {
            Some(result) => work.import(&result),
            None => Err(unknown_function(name, work)?),
        }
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

    fn print(&mut self, origin: Option<Origin>, work: &mut Work<'_>) -> Result<Val> {
        let text = output(&mut self.lasting.scratch, 0, work)?;
        let rows = text.contains('\\').then(|| text.replace("\\n", "\n"));
        self.host.print(&Print::new(origin, rows.as_deref().unwrap_or(text)));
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

/// The error for a call that nobody answers, once the search for a near match is paid for.
#[cold]
fn unknown_function(name: &Name, work: &mut Work<'_>) -> Result<Error> {
    const MOST_CANDIDATES: usize = 256;
    let layout = work.layout;
    work.pay(layout.files.len())?;
    let functions = layout.files.iter().flat_map(|file| &file.functions).take(MOST_CANDIDATES);
    let known = functions.map(|(name, _)| &*layout.names[name.index()].written);
    let message = format!("there is no function {}", quoted(&name.written));
    let error = Error::new("unknown-function", message);
    Ok(did_you_mean(&name.written, known).into_iter().fold(error, Error::with_help))
}
