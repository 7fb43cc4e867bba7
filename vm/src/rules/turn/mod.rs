//! One event in progress, as its natives see it.
//!
//! Each native first pays for the text that it is about to read, and each line of the log pays for
//! itself, so the step limit bounds an event's time and memory alike.

mod sheets;
mod variables;

use std::collections::{BTreeSet, VecDeque};

use super::calculator::calculate;
use super::declarations::{CallSite, Command, Cue, OwnerId, Pick, SignalId, VariableId};
use super::event::Data;
use super::intake::Subject;
use super::native::{MOST_REPEATS, Native};
use super::number::{Arithmetic, Number};
use super::output::Output;
use super::program::CompiledRules;
use super::state::{Activation, Binding, Context, ENTRY_BYTES, Name, Occasion, State};
use super::types::{Scalar, Type};
use super::value::{Comparison, Value};
use crate::base::limits::Budget;
use crate::base::message::quoted;
use crate::bytecode::FunctionId;
use crate::cost::dynamic as price;
use crate::dynamic::{NativeCall, NativeResult, Natives};
use crate::{DiceSource, Error, Limits, Result};

/// A rule is at depth 0.
pub(super) const DEEPEST_CALL: usize = 16;

/// Whose row is running.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Holder {
    /// A rule is running.
    Nobody,
    /// A place among the instances.
    Instance(usize),
    /// A place among the subjects, and one of that subject's own owners.
    Subject(usize, OwnerId),
}

/// A signal that has been sent and not yet received.
pub(super) struct Sent {
    pub signal: SignalId,
    pub player: Option<Name>,
    pub occasion: Occasion,
}

pub(super) struct Turn<'a> {
    pub program: &'a CompiledRules,
    pub state: &'a mut State,
    pub subjects: &'a [Subject],
    limits: &'a Limits,
    pub log: Vec<Output>,
    pub signals: VecDeque<Sent>,
    /// The memory that the log and the signals hold.
    passing_bytes: usize,
    /// The `first_only` rows that are used up.
    matched: BTreeSet<(FunctionId, Holder)>,
    /// The replays that have been asked for.
    pub retriggers: i64,

    // The rest is about the run in progress.
    pub context: Context,
    pub holder: Holder,
    pub subject: Option<usize>,
    pub targets: Value,
    /// When it is to wake, if it suspends.
    pub deadline: Number,
}

impl<'a> Turn<'a> {
    pub fn new(
        program: &'a CompiledRules,
        state: &'a mut State,
        subjects: &'a [Subject],
        limits: &'a Limits,
    ) -> Self {
        Self {
            program,
            state,
            subjects,
            limits,
            log: Vec::new(),
            signals: VecDeque::new(),
            passing_bytes: 0,
            matched: BTreeSet::new(),
            retriggers: 0,
            context: Context::default(),
            holder: Holder::Nobody,
            subject: None,
            targets: Value::Empty,
            deadline: Number::ZERO,
        }
    }

    fn player(&self) -> Option<&Name> {
        self.context.calls.last()?.player.as_ref()
    }

    /// What the log calls the rule, row or function that is running.
    pub fn by(&self) -> String {
        let Some(call) = self.context.calls.last() else { return String::new() };
        let name = self.program.name_of(call.function);
        match self.own_id().filter(|_| self.context.calls.len() == 1) {
            // A row is named after its owner, for which the instance's id now stands in.
            Some(id) => format!("{id}/{}", name.rsplit('/').next().unwrap_or(name)),
            None => name.to_owned(),
        }
    }

    /// Pays for reading or making this many bytes.
    pub fn pay(&self, bytes: usize, budget: &mut Budget) -> Result<()> {
        if bytes == 0 {
            return Ok(());
        }
        budget.spend_steps((bytes / price::BYTES_READ_PER_STEP) as u64)?;
        self.state.has_room(self.passing_bytes.saturating_add(bytes), self.limits)
    }

    /// Pays for bytes that are held until the event ends.
    fn hold(&mut self, bytes: usize, budget: &mut Budget) -> Result<()> {
        self.pay(bytes, budget)?;
        self.passing_bytes += bytes;
        Ok(())
    }

    pub fn say(&mut self, output: Output, budget: &mut Budget) -> Result<()> {
        self.hold(output.bytes(), budget)?;
        self.log.push(output);
        Ok(())
    }

    /// Logs an error that does not end the run.
    pub fn complain(&mut self, error: Error, budget: &mut Budget) -> Result<()> {
        self.say(Output::Error { error, by: Some(self.by()) }, budget)
    }

    /// The value in a type, with a warning if it does not belong there.
    fn fit(&mut self, name: &str, kind: Type, value: Value, budget: &mut Budget) -> Result<Value> {
        if kind.is_list {
            self.pay_to_split(&value, budget)?;
        }
        let fitted = self.program.fit(name, kind, value)?;
        if let Some(warning) = fitted.complaint {
            self.say(Output::Warning { warning, by: Some(self.by()) }, budget)?;
        }
        Ok(fitted.value)
    }

    /// Pays for reading a value as a list. Text makes an item of as few as two bytes.
    fn pay_to_split(&self, value: &Value, budget: &mut Budget) -> Result<()> {
        let growth = if let Value::Text(_) = value { price::RULE_VALUE_BYTES } else { 1 };
        self.pay(value.bytes().saturating_mul(growth), budget)
    }

    fn enter(
        &mut self,
        site: &CallSite,
        args: &mut Vec<Value>,
        budget: &mut Budget,
    ) -> Result<NativeResult<Value>> {
        if self.context.calls.len() > DEEPEST_CALL {
            let name = quoted(self.program.name_of(site.function));
            let message = format!("the call to {name} is more than {DEEPEST_CALL} calls deep");
            return Err(Error::new("too-deep", message)
                .with_help("check that the recursion has a way to stop"));
        }
        budget.spend_steps(args.len() as u64)?;
        let player = match args.pop_if(|_| site.sets_player) {
            Some(name) => self.state.roster.name(&name.text()).cloned(),
            None => self.player().cloned(),
        };
        let Context { calls, locals, .. } = &mut self.context;
        calls.push(Activation { function: site.function, player, first_local: locals.len() });
        let given = site.locals.iter().zip(args.drain(..));
        locals.extend(given.map(|(&id, value)| Binding { id, value }));
        Ok(NativeResult::Call(site.function))
    }

    fn leave(&mut self) -> Result<()> {
        let Context { calls, locals, .. } = &mut self.context;
        let has_caller = calls.len() > 1;
        let call =
            calls.pop_if(|_| has_caller).ok_or_else(|| Error::bad_bytecode("a stray Leave"))?;
        locals.truncate(call.first_local);
        Ok(())
    }

    fn players(&self, who: &str, budget: &mut Budget) -> Result<Value> {
        let (roster, own) = (&self.state.roster, self.player());
        let names: Vec<&Name> = match who {
            "self" => own.into_iter().collect(),
            "all" | "others" => {
                let names = roster.entries.iter().map(|entry| &entry.name);
                names.filter(|&name| who == "all" || Some(name) != own).collect()
            }
            _ => roster.name(who).into_iter().collect(),
        };
        self.pay(names.iter().map(|name| ENTRY_BYTES + name.len()).sum(), budget)?;
        Ok(Value::list(names.into_iter().map(|name| Value::new(name))))
    }

    fn wait(&mut self, seconds: &Value) -> Result<NativeResult<Value>> {
        if self.holder != Holder::Nobody {
            return Err(Error::new("cannot-wait", "a row cannot wait")
                .with_help("send a signal, and wait in the rule that receives it"));
        }
        let seconds = seconds.amount()?.max(Number::ZERO);
        self.deadline = self.state.clock.apply(Arithmetic::Add, seconds)?.rounded()?;
        Ok(NativeResult::Suspend)
    }

    fn signal(&mut self, name: &str, budget: &mut Budget) -> Result<()> {
        let Some(&signal) = self.program.signals.get(name) else { return Ok(()) };
        if !self.program.listeners(Cue::Signal(signal)).is_empty() {
            self.hold(ENTRY_BYTES, budget)?;
            let (player, occasion) = (self.player().cloned(), self.context.occasion.clone());
            self.signals.push_back(Sent { signal, player, occasion });
        }
        Ok(())
    }

    fn command(&mut self, command: &Command, values: &[Value], budget: &mut Budget) -> Result<()> {
        let mut args = Vec::with_capacity(values.len());
        for ((name, kind), value) in command.params.iter().zip(values) {
            args.push((name.clone(), data(&self.fit(name, *kind, value.clone(), budget)?, *kind)));
        }
        let ids = || self.target_ids().iter().map(|id| id.text().into_owned()).collect();
        let output = Output::Command {
            name: command.name.clone(),
            player: self.player().map(|name| name.to_string()),
            args,
            targets: command.has_targets.then(ids),
            by: self.by(),
        };
        self.say(output, budget)
    }

    fn is_permitted(&self, permission: &str) -> bool {
        let player = self.player().and_then(|name| self.state.roster.get(name));
        player.is_some_and(|player| player.permissions.contains(permission))
    }

    fn is_ready(&self, filter: &str, cooldown: Option<&Value>) -> Result<bool> {
        let Some(&last) = self.state.last_ran.get(filter) else { return Ok(true) };
        let Some(cooldown) = cooldown else { return Ok(false) };
        Ok(self.state.clock.apply(Arithmetic::Subtract, last)? >= cooldown.amount()?)
    }

    /// The natives that only compute a value from their arguments.
    fn compute(
        &self,
        native: Native,
        operand: usize,
        args: &[Value],
        budget: &mut Budget,
    ) -> Result<Value> {
        let count = |count: usize| Number::from(count as u32).into();
        Ok(match (native, args) {
            (Native::Join | Native::Calculate | Native::List, _) => {
                // A number is about to take up room as text, or as an item.
                self.pay(
                    if args.len() > 1 { args.len() * price::RULE_VALUE_BYTES } else { 0 },
                    budget,
                )?;
                match native {
                    Native::Join => Value::join(args),
                    Native::List => Value::list(args.iter().cloned()),
                    _ => calculate(args, |length| {
                        self.pay(length * price::RULE_VALUE_BYTES, budget)
                    })?,
                }
            }
            (Native::Arithmetic, [left, right]) => {
                let (left, right) = (left.amount()?, right.amount()?);
                budget
                    .spend_steps(left.whole().and(right.whole()).map_or(price::FRACTION, |_| 0))?;
                left.apply(Arithmetic::ALL[operand], right)?.into()
            }
            (Native::Round, [number]) => number.amount()?.rounded()?.into(),
            (Native::Compare, [left, right]) => {
                if Comparison::ALL[operand] == Comparison::In {
                    self.pay_to_split(right, budget)?;
                }
                Value::Bool(Comparison::ALL[operand].holds(left, right)?)
            }
            (Native::Position, [text]) => Value::Position(text.text().into()),
            (Native::Otherwise, [Value::Empty, value] | [value, _]) => value.clone(),
            (Native::Count, [Value::List(list)]) => count(list.items.len()),
            (Native::Count, [list, among @ ..]) => {
                args.iter().try_for_each(|list| self.pay_to_split(list, budget))?;
                count(among.first().map_or_else(|| list.items().len(), |it| list.count_among(it)))
            }
            (Native::Item, [Value::List(list), Value::Number(index)]) => {
                let index = usize::try_from(index.truncated()).ok();
                index.and_then(|index| list.items.get(index)).cloned().unwrap_or_default()
            }
            (Native::Indices, [times]) => {
                let times = times.amount()?.truncated().clamp(0, MOST_REPEATS);
                budget.spend_steps(times as u64)?;
                Value::list((0..times as usize).map(count))
            }
            _ => Value::Empty,
        })
    }
}

impl Natives for Turn<'_> {
    type Value = Value;

    fn is_true(&self, value: &Value) -> bool {
        value.is_true()
    }

    fn input(&mut self, value: &Value) -> Result<f64> {
        // This is not paid for, so it looks at no more text than a number could have.
        let number = match value {
            Value::Bool(holds) => return Ok(f64::from(*holds)),
            _ if value.bytes() > ENTRY_BYTES => None,
            _ => value.number()?,
        };
        number.map(Number::to_f64).ok_or_else(|| {
            let held =
                if *value == Value::Empty { "nothing".to_owned() } else { quoted(&value.text()) };
            Error::new("not-a-number", format!("a name in this roll holds {held}, not a number"))
                .with_help("declare it as an `int`, or set it before the roll")
        })
    }

    fn result(&mut self, result: crate::Value<'_>) -> Result<Value> {
        Ok(match result {
            crate::Value::Number(number) => Number::from_f64(number)?.into(),
            crate::Value::Bool(holds) => Value::Bool(holds),
            crate::Value::Text(text) => {
                // No steps can be spent here, so it is memory that stops a loop of long outcomes.
                self.passing_bytes = self.passing_bytes.saturating_add(text.len());
                self.state.has_room(self.passing_bytes, self.limits)?;
                Value::new(text)
            }
        })
    }

    /// The operand and the count of arguments were checked when the rule set was loaded.
    fn call<S: DiceSource>(
        &mut self,
        native: u8,
        operand: u32,
        call: &mut NativeCall<'_, '_, Value, S>,
    ) -> Result<NativeResult<Value>> {
        let native = Native::numbered(native).ok_or_else(|| Error::bad_bytecode("no native"))?;
        let (declared, at) = (&self.program.declared, operand as usize);
        let (args, rolling) = (&mut *call.args, &mut *call.rolling);
        // Stepping through a list does not read the rest of it.
        if !matches!(native, Native::Item | Native::Count) {
            self.pay(args.iter().map(Value::bytes).fold(0, usize::saturating_add), rolling.budget)?;
        }
        let done = |()| Value::Empty;
        Ok(NativeResult::Value(match native {
            Native::Get => self.get(VariableId(operand), rolling)?,
            Native::Write => self.write(declared.writes[at], args, rolling.budget).map(done)?,
            Native::Players => self.players(&args[0].text(), rolling.budget)?,
            Native::Call => return self.enter(&declared.calls[at], args, rolling.budget),
            Native::Leave => self.leave().map(done)?,
            Native::Wait => return self.wait(&args[0]),
            Native::Signal => self.signal(&args[0].text(), rolling.budget).map(done)?,
            Native::Command => {
                self.command(&declared.commands[at], args, rolling.budget).map(done)?
            }
            Native::Permitted => Value::Bool(self.is_permitted(&args[0].text())),
            Native::Ready | Native::Ran => {
                let filter = &declared.filters[at];
                self.pay(filter.len(), rolling.budget)?;
                if native == Native::Ran {
                    self.state.last_ran.insert(filter.clone(), self.state.clock);
                }
                Value::Bool(self.is_ready(filter, args.first())?)
            }
            Native::Unmatched => Value::Bool(!self.matched.contains(&self.row())),
            Native::Matched => {
                self.hold(ENTRY_BYTES, rolling.budget)?;
                Value::Bool(self.matched.insert(self.row()))
            }
            Native::Chance => Value::Bool(self.chance(args, rolling)?),
            Native::PickItems => self.pick_items(Pick::ALL[at], args, rolling)?,
            Native::PickInstances => self.pick_instances(Pick::ALL[at], args, rolling)?,
            Native::PickSubject => self.pick_subject(rolling.budget)?,
            Native::Aim => std::mem::replace(&mut self.targets, args[0].clone()),
            Native::Retrigger => self.retrigger(&args[0]).map(done)?,
            _ => self.compute(native, at, args, rolling.budget)?,
        }))
    }
}

/// A value as the host is given it.
fn data(value: &Value, kind: Type) -> Data {
    match (value, kind.scalar) {
        (Value::List(list), scalar) if kind.is_list => {
            Data::List(list.items.iter().map(|item| data(item, Type::of(scalar))).collect())
        }
        (Value::Number(number), Scalar::Int | Scalar::Float) => Data::Number(number.to_f64()),
        (Value::Bool(holds), Scalar::Bool) => Data::Bool(*holds),
        _ => Data::Text(value.text().into_owned()),
    }
}
