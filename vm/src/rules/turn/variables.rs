//! Reading and writing names: the order of lookup, the special names, and the scopes of `set_var`.

use std::num::NonZeroU32;

use super::Turn;
use crate::base::limits::Budget;
use crate::base::message::quoted;
use crate::cost::dynamic as price;
use crate::roll::roller::RollContext;
use crate::rules::declarations::{Home, Party, Place, VariableId, Write};
use crate::rules::intake::no_player;
use crate::rules::number::Number;
use crate::rules::output::Output;
use crate::rules::program::CompiledRules;
use crate::rules::state::{Binding, ENTRY_BYTES, Key, Name, State};
use crate::rules::types::{Type, position};
use crate::rules::value::{Change, LIST_SEPARATOR, Value};
use crate::{DiceSource, Error, Result};

/// `random` is a whole number of thousandths.
const THOUSAND: NonZeroU32 = NonZeroU32::new(1000).unwrap();

/// A variable's next value, which is not yet made if that would copy a list to lengthen it.
struct Update {
    value: Value,
    /// Items to go after those of `value`.
    more: Option<Value>,
}

impl Update {
    fn text(&self) -> String {
        let more = self.more.as_ref().filter(|more| !more.items().is_empty());
        let joint =
            if more.is_some() && !self.value.items().is_empty() { LIST_SEPARATOR } else { "" };
        [self.value.text(), joint.into(), more.map(Value::text).unwrap_or_default()].concat()
    }

    fn bytes(&self) -> usize {
        self.value.bytes() + self.more.as_ref().map_or(0, Value::bytes)
    }

    /// Stores it. The old value is put away first, so that its list is no longer shared.
    fn store(self, mut write: impl FnMut(Value)) {
        let Some(more) = self.more else { return write(self.value) };
        write(Value::Empty);
        write(self.value.followed_by(&more));
    }
}

impl State {
    /// What a player's variable or else the global one holds, if either was ever written or declared.
    pub fn stored<'a>(
        &'a self,
        key: Key<'_>,
        player: Option<&str>,
        program: &'a CompiledRules,
    ) -> Option<&'a Value> {
        let own = || self.belongings.get(player?)?.get(key);
        let Key::Known(id) = key else { return own().or_else(|| self.globals.get(key)) };
        let init = &program.variables.inits[id.index()];
        own().or_else(|| match program.variable(id).home {
            Home::Player => Some(init),
            Home::Global => self.globals.get(key).or(Some(init)),
            _ => self.globals.get(key),
        })
    }
}

impl Turn<'_> {
    /// The place of the innermost local with this name.
    fn local(&self, id: VariableId, budget: &mut Budget) -> Result<Option<usize>> {
        budget.spend_steps((self.context.locals.len() / price::MOVES_PER_STEP) as u64)?;
        Ok(self.context.locals.iter().rposition(|local| local.id == id))
    }

    fn stored(&self, id: VariableId) -> Option<&Value> {
        self.state.stored(Key::Known(id), self.player().map(|name| &**name), self.program)
    }

    pub(super) fn get(
        &self,
        id: VariableId,
        rolling: &mut RollContext<'_, impl DiceSource>,
    ) -> Result<Value> {
        let local = self.local(id, rolling.budget)?.map(|at| &self.context.locals[at].value);
        if let Some(value) = local.or_else(|| self.stored(id)) {
            return Ok(value.clone());
        }
        let place = || Some(self.state.roster.get(self.player()?)?.position);
        let made = match self.program.variable(id).home {
            Home::PlayerName => self.player().map(|name| Value::new(name)),
            Home::PlayerPosition => place().map(position),
            Home::PlayerAxis(axis) => place().map(|place| place[usize::from(axis)].into()),
            Home::Id(Party::Own) => self.own_id().map(|id| Value::new(id)),
            Home::Random => Some(Number::ratio(rolling.choose(THOUSAND)?.into(), 1000)?.into()),
            home => return Ok(self.fact(id, home).unwrap_or_default()),
        };
        let made = made.unwrap_or_default();
        self.pay(made.bytes(), rolling.budget).map(|()| made)
    }

    /// The special names whose values are already made.
    fn fact(&self, id: VariableId, home: Home) -> Option<Value> {
        let field = |given: &[Binding]| match given.binary_search_by_key(&id, |it| it.id) {
            Ok(at) => Some(given[at].value.clone()),
            Err(_) => {
                let (_, default) =
                    self.program.fields.get(&(self.context.occasion.trigger?, id))?;
                Some(default.clone())
            }
        };
        match home {
            Home::Time => Some(self.state.clock.into()),
            Home::Data => field(&self.context.occasion.data),
            Home::Subject => field(&self.subjects[self.subject?].fields),
            Home::Id(Party::Target) => self.target_ids().first().cloned(),
            Home::Targets => Some(self.targets.clone()),
            Home::Counter(party, counter) => {
                Some(self.counter(self.instance(party), counter).clone())
            }
            _ => None,
        }
    }

    /// Without an instance, a counter reads as its initial value.
    fn counter(&self, instance: Option<usize>, id: VariableId) -> &Value {
        let written =
            instance.and_then(|at| self.state.instances.entries[at].item.counters.known.get(&id));
        written.unwrap_or(&self.program.counters.inits[id.index()])
    }

    pub(super) fn write(
        &mut self,
        write: Write,
        args: &[Value],
        budget: &mut Budget,
    ) -> Result<()> {
        let id = write.variable;
        if let Place::Counter(party) = write.place {
            return self.write_counter(party, write, args, budget);
        }
        let (variable, local) = (self.program.variable(id), self.local(id, budget)?);
        let place = match (write.place, variable.home) {
            (Place::Auto, Home::Player) => Place::Player,
            (Place::Auto, home) if home != Home::Global && local.is_some() => Place::Local,
            (place, _) => place,
        };
        // A scope that does not have the name yet starts from what the scopes outside it hold.
        let current = match (place, local) {
            (Place::Local, Some(at)) => Some(&self.context.locals[at].value),
            (Place::Local | Place::Player, _) => self.stored(id),
            _ => self.state.globals.known.get(&id).or(self.program.variables.inits.get(id.index())),
        };
        let update =
            self.changed(current.cloned().unwrap_or_default(), write.change, args, budget)?;
        if place == Place::Local {
            let first_own = self.context.calls.last().map_or(0, |call| call.first_local);
            let own = local.filter(|&at| at >= first_own);
            // An outer scope keeps its list, so this one must be a copy.
            if own.is_none() && update.more.is_some() {
                self.pay(update.value.bytes(), budget)?;
            }
            let at = own.unwrap_or_else(|| {
                self.context.locals.push(Binding { id, value: Value::Empty });
                self.context.locals.len() - 1
            });
            update.store(|value| self.context.locals[at].value = value);
            return Ok(());
        }
        let player = self.player().filter(|_| place == Place::Player).cloned();
        if place == Place::Player && player.is_none() {
            return self.complain(no_player(&variable.name), budget);
        }
        let update = self.fit_update(&variable.name, variable.shape.kind, update, budget)?;
        self.report(&variable.name, &update, player.as_ref(), None, budget)?;
        update.store(|value| self.state.write(player.as_ref(), Key::Known(id), value));
        Ok(())
    }

    fn write_counter(
        &mut self,
        party: Party,
        Write { variable: id, change, .. }: Write,
        args: &[Value],
        budget: &mut Budget,
    ) -> Result<()> {
        let counter = &self.program.declared.counters[id.index()];
        let Some(at) = self.instance(party) else {
            let message = format!(
                "there is no instance here whose {} could be written",
                quoted(&counter.name)
            );
            let help = "`self` needs the row of an instance, and `target` a scope that picks one";
            return self.complain(Error::new("no-instance", message).with_help(help), budget);
        };
        let update = self.changed(self.counter(Some(at), id).clone(), change, args, budget)?;
        let update = self.fit_update(&counter.name, counter.shape.kind, update, budget)?;
        let instance = self.state.instances.entries[at].name.clone();
        self.report(&counter.name, &update, None, Some(&instance), budget)?;
        let State { instances, bytes, .. } = &mut *self.state;
        update
            .store(|value| instances.entries[at].item.counters.write(Key::Known(id), value, bytes));
        Ok(())
    }

    /// What a variable holds after a change by the first argument, as many times as the second says.
    fn changed(
        &self,
        mut current: Value,
        change: Change,
        args: &[Value],
        budget: &mut Budget,
    ) -> Result<Update> {
        let times = args.get(1).map_or(Ok(Number::ONE), Value::amount)?.truncated().max(0) as u64;
        budget.spend_steps(times.saturating_mul(price::FRACTION))?;
        if let (Change::Append, Value::List(_), 1) = (change, &current, times) {
            let more = args[0].as_addition();
            self.pay(more.bytes(), budget)?;
            self.state
                .has_room(self.passing_bytes + current.bytes() + more.bytes(), self.limits)?;
            return Ok(Update { value: current, more: Some(more) });
        }
        for _ in 0..times {
            if change != Change::Set {
                self.pay(current.bytes() + args[0].bytes(), budget)?;
            }
            current = change.apply(&current, &args[0])?;
        }
        Ok(Update { value: current, more: None })
    }

    /// The update in a variable's type. A stored list already has it, so only new items are fitted.
    fn fit_update(
        &mut self,
        name: &str,
        kind: Type,
        update: Update,
        budget: &mut Budget,
    ) -> Result<Update> {
        Ok(match update.more {
            Some(more) => Update { more: Some(self.fit(name, kind, more, budget)?), ..update },
            None => Update { value: self.fit(name, kind, update.value, budget)?, more: None },
        })
    }

    /// Logs a write that is about to be made, once it is known that there is room for it.
    fn report(
        &mut self,
        name: &str,
        value: &Update,
        player: Option<&Name>,
        instance: Option<&Name>,
        budget: &mut Budget,
    ) -> Result<()> {
        let output = Output::Var {
            name: name.to_owned(),
            player: player.map(|name| name.to_string()),
            instance: instance.map(|id| id.to_string()),
            value: value.text(),
            by: self.by(),
        };
        let needed = self.passing_bytes + output.bytes() + value.bytes() + 2 * ENTRY_BYTES;
        self.state.has_room(needed, self.limits)?;
        self.say(output, budget)
    }
}
