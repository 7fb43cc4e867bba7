//! Everything that a script asks of its host: state, calls, and the members of the host's objects.

use std::num::NonZeroU32;

use super::heap::Val;
use super::host::{Call, Host, Value};
use super::lasting::Lasting;
use super::layout::{Name, NameId, last_part};
use super::methods::unknown_method;
use super::names::{self, Absent, MILLISECONDS, no_function};
use super::native::Native;
use super::objects::read_only;
use super::work::Work;
use crate::base::message::{LONGEST_MISTYPED, quoted};
use crate::cost::dynamic as price;
use crate::dynamic::NativeResult;
use crate::{Error, Result};

/// What the natives need beyond a [`Work`].
pub(super) struct Outside<'a> {
    pub lasting: &'a mut Lasting,
    pub host: &'a mut dyn Host,
}

/// What a native comes to. Leaving a draw to the caller keeps the natives the same for every source
/// of dice.
pub(super) enum Outcome {
    Done(NativeResult<Val>),
    Draw(Drawn),
}

impl From<Val> for Outcome {
    fn from(value: Val) -> Self {
        Self::Done(NativeResult::Value(value))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Drawn {
    Whole,
    Fraction,
    Color,
}

impl Drawn {
    pub fn faces(self) -> NonZeroU32 {
        let faces = match self {
            Self::Whole => 10_000,
            Self::Fraction | Self::Color => 1 << 24,
        };
        NonZeroU32::new(faces).unwrap_or(NonZeroU32::MIN)
    }

    pub fn value(self, position: u32, work: &mut Work<'_>) -> Result<Val> {
        let [_, channels @ ..] = position.to_be_bytes();
        match self {
            Self::Whole => Ok(Val::Int(position as i32)),
            Self::Fraction => Ok((position as f32 / self.faces().get() as f32).into()),
            Self::Color => work.new_color(channels),
        }
    }
}

impl Outside<'_> {
    /// What the game, or else the language, has for a name that the script does not define.
    #[inline(always)]
    fn state(&mut self, id: NameId, work: &mut Work<'_>) -> Result<Option<Outcome>> {
        let name = &work.layout.names[id.index()];
        work.pay(name.lower.len() / price::MOVES_PER_STEP)?;
        let is_absent = |value: &Value<'_>| matches!(value, Value::Null) && name.absent.is_some();
        let given = self.host.state(&name.lower).filter(|value| !is_absent(value));
        let value = match (given, name.absent) {
            (given, Some(Absent::BigNumber)) => {
                let given = work.import(&given.unwrap_or(Value::Int(0)))?;
                return Ok(Some(work.new_big(given)?.into()));
            }
            (Some(value), _) => value,
            (None, Some(Absent::Empty)) => Value::from(""),
            (None, Some(Absent::False)) => Value::Bool(false),
            (None, Some(Absent::Zero)) => Value::Int(0),
            (None, Some(Absent::One)) => Value::Int(1),
            (None, Some(Absent::Euler)) => Value::Float(std::f32::consts::E),
            (None, Some(Absent::Random)) => return Ok(Some(Outcome::Draw(Drawn::Whole))),
            (None, Some(Absent::Fraction)) => return Ok(Some(Outcome::Draw(Drawn::Fraction))),
            (None, None) if name.built_in == Some(Native::Pi) => Value::Float(std::f32::consts::PI),
            (None, None) => return Ok(self.inner_state(name, work)?.map(Outcome::from)),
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
    pub fn word(&mut self, id: NameId, work: &mut Work<'_>) -> Result<Outcome> {
        Ok(self.state(id, work)?.unwrap_or_else(|| self.lasting.spellings[id.index()].into()))
    }

    /// The number for a name in a formula.
    pub fn input(&mut self, id: NameId, work: &mut Work<'_>) -> Result<Outcome> {
        let layout = work.layout;
        let name = || quoted(&layout.names[id.index()].written);
        let found = match work.args[0] {
            Val::Unset => self.state(id, work)?.or(work.args.get(1).map(|&default| default.into())),
            value => Some(value.into()),
        };
        match found {
            Some(Outcome::Done(NativeResult::Value(value)))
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

    /// What holds the last part of a dotted name such as `ui.root.w`, if that is or lies in an object.
    fn holder(&mut self, name: &Name, work: &mut Work<'_>) -> Result<Option<Val>> {
        let Some((path, _)) = name.lower.rsplit_once('.') else { return Ok(None) };
        if path == MILLISECONDS {
            let given = work.import(&self.host.state(path).unwrap_or(Value::Int(0)))?;
            return work.new_big(given).map(Some);
        }
        let mut held = None;
        let ends = path.match_indices('.').map(|(at, _)| at).chain([path.len()]);
        for end in ends.filter(|_| self.host.has_objects()).collect::<Vec<_>>() {
            work.pay(price::VALUE + end / price::MOVES_PER_STEP)?;
            held = match held {
                Some(Val::Foreign(object)) => Some(work.import(
                    &self.host.member(object, last_part(&path[..end])).unwrap_or_default(),
                )?),
                Some(_) => return Ok(None),
                None if let Some(Value::Object(object)) = self.host.state(&path[..end]) => {
                    Some(Val::Foreign(object))
                }
                None => None,
            };
        }
        Ok(held)
    }

    /// State that is a member of one of the host's objects.
    #[inline(never)]
    fn inner_state(&mut self, name: &Name, work: &mut Work<'_>) -> Result<Option<Val>> {
        let Some(Val::Foreign(object)) = self.holder(name, work)? else { return Ok(None) };
        work.import(&self.host.member(object, last_part(&name.lower)).unwrap_or_default()).map(Some)
    }

    /// State that is about to be changed, as by `+=`.
    pub fn writable(&mut self, id: NameId, work: &mut Work<'_>) -> Result<Outcome> {
        let name = &work.layout.names[id.index()];
        let may_write = self.host.has_objects() && name.written.contains('.');
        may_write
            .then(|| self.state(id, work))
            .transpose()?
            .flatten()
            .ok_or_else(|| read_only(name))
    }

    /// A member of the first argument, or null.
    pub fn member(&mut self, name: &Name, work: &mut Work<'_>) -> Result<Val> {
        let Val::Foreign(object) = work.args[0] else {
            let object = work.object(work.args[0], name)?;
            return Ok(work.member(object, name.key)?.or_null());
        };
        work.pay(price::VALUE + name.lower.len() / price::MOVES_PER_STEP)?;
        work.import(&self.host.member(object, last_part(&name.lower)).unwrap_or_default())
    }

    /// Writes the second argument to a member of the first, or to the host's state if that is unset.
    pub fn set_member(&mut self, name: &Name, work: &mut Work<'_>) -> Result<()> {
        let holder = work.args[0];
        let object = match holder {
            Val::Foreign(object) => Some(object),
            Val::Unset if let Some(Val::Foreign(object)) = self.holder(name, work)? => Some(object),
            Val::Unset => None,
            own => return work.set_member(work.object(own, name)?, name, work.args[1].or_null()),
        };
        work.pay(price::OUTPUT + name.lower.len())?;
        let value = work.export_last(self.host.has_objects())?;
        let is_written = match object {
            Some(object) => self.host.set_member(object, last_part(&name.lower), value)?,
            None => self.host.set_state(&name.lower, value)?,
        };
        if is_written { Ok(()) } else { Err(read_only(name)) }
    }

    /// Calls the first argument.
    pub fn call_value(&mut self, name: &Name, work: &mut Work<'_>) -> Result<Outcome> {
        let (layout, value) = (work.layout, work.args[0]);
        let Some(function) = self.outside_function(value, work)? else {
            return work.call_value(value, name).map(Outcome::Done);
        };
        work.args.remove(0);
        self.call_host(&layout.names[function.index()], work)
    }

    /// Calls a member of the first argument.
    pub fn call_member(&mut self, name: &Name, work: &mut Work<'_>) -> Result<Outcome> {
        let value = match (work.args[0], name.method) {
            (Val::Array(at), Some(method)) => work.method(method, at)?,
            (Val::Array(_), None) => return Err(unknown_method(name.member())),
            (Val::BigNumber(at), _) => work.big_method(at, name.member())?,
            (Val::Foreign(object), _) => {
                work.pay(price::OUTPUT + name.written.len())?;
                let args = &work.export_args(1, self.host.has_objects())?;
                let call = Call {
                    name: last_part(&name.lower),
                    spelling: name.member(),
                    args,
                    file: work.file(),
                };
                let lacks = || no_function("this object has", name.member(), []);
                work.import(&self.host.call_method(object, &call)?.ok_or_else(lacks)?)?
            }
            (other, _) => {
                let object = work.object(other, name)?;
                if let Some(function) = work.function_of(object, name.key) {
                    return Ok(Outcome::Done(work.call(function)));
                }
                work.args[0] = work.callable_member(object, name)?;
                return self.call_value(name, work);
            }
        };
        Ok(value.into())
    }

    pub fn call_host(&mut self, name: &Name, work: &mut Work<'_>) -> Result<Outcome> {
        if let Some(native) = name.built_in {
            native.check_count(work.args.len())?;
            return work.built_in(native).map(Outcome::from);
        }
        work.pay(price::OUTPUT + name.written.len())?;
        let args = &work.export_args(0, self.host.has_objects())?;
        let spelling = names::function(&name.written).unwrap_or(&name.written);
        if let Some(result) =
            self.host.call(&Call { name: &name.lower, spelling, args, file: work.file() })?
        {
            return work.import(&result).map(Outcome::from);
        } else if let Some(fallback) = name.fallback {
            return Ok(work
                .fall_back(fallback, &name.written)?
                .map_or(Outcome::Draw(Drawn::Color), Outcome::from));
        }
        let Some(holder) = self.holder(name, work)? else {
            return Err(unknown_function(name, work)?);
        };
        work.args.insert(0, holder);
        self.call_member(name, work)
    }
}

/// The error for a call that nobody answers, once the search for a near match is paid for.
#[cold]
fn unknown_function(name: &Name, work: &mut Work<'_>) -> Result<Error> {
    const MOST_CANDIDATES: usize = 256;
    let layout = work.layout;
    let functions = layout.files.iter().flat_map(|file| &file.functions).take(MOST_CANDIDATES);
    let known = functions.map(|(name, _)| &*layout.names[name.index()].written);
    // A comparison goes through each pair of letters, and long names are not compared.
    let compared = |name: &str| name.len().min(LONGEST_MISTYPED);
    let pairs = known.clone().map(|it| compared(it) * compared(&name.written));
    work.pay(layout.files.len() + pairs.sum::<usize>() / price::BYTES_READ_PER_STEP)?;
    Ok(no_function("there is", &name.written, known))
}
