//! Checking an event against the declarations, and only then applying its facts.
//!
//! Everything that can be wrong with an event is found by [`Intake::read`], which cannot change the
//! world. That is what makes an invalid event change nothing.

use std::collections::BTreeSet;

use super::declarations::{Home, OwnerId, TriggerId, VariableId};
use super::event::{Data, Event};
use super::number::Number;
use super::program::{CompiledRules, likeness};
use super::state::{
    Binding, Entry, Instance, Key, Name, Named, Occasion, Player, Record, State, Store, entry_bytes,
};
use super::types::{Misfit, Scalar, Type, coordinates, position};
use super::value::Value;
use crate::base::message::{did_you_mean, listed, quoted};
use crate::{Error, Limits, Result};

/// Names are compared and copied without being paid for, so they are kept short.
const LONGEST_NAME: usize = 1024;
const MOST_WARNINGS: usize = 20;

/// Something that rows run for.
pub(super) struct Subject {
    /// The host's id for it, if it gave one.
    pub id: Option<Name>,
    pub owners: Vec<OwnerId>,
    pub fields: Record,
}

/// An event that is known to be valid.
#[derive(Default)]
pub(super) struct Intake {
    pub occasion: Occasion,
    pub player: Option<Name>,
    pub subjects: Vec<Subject>,
    /// A place among the instances.
    pub only: Option<usize>,
    /// Whether nothing runs but the rows of the subjects' own owners.
    pub subjects_only: bool,
    pub warnings: Vec<Error>,
    time: Option<Number>,
    writes: Vec<Assignment>,
    roster: Option<Named<Player>>,
    instances: Option<Named<Instance>>,
}

/// A variable that the event sets.
struct Assignment {
    name: String,
    is_players: bool,
    value: Value,
}

fn invalid(message: String) -> Error {
    Error::new("bad-event", message)
}

/// An error for a name that is none of those known.
fn unknown<'a>(
    code: &'static str,
    message: String,
    typed: &str,
    known: impl Iterator<Item = &'a str> + Clone,
) -> Error {
    let help = did_you_mean(typed, known.clone()).unwrap_or_else(|| match listed(known) {
        none if none.is_empty() => "there are none".to_owned(),
        all => format!("choose from {all}"),
    });
    Error::new(code, message).with_help(help)
}

impl Intake {
    pub fn read(
        event: &Event,
        program: &CompiledRules,
        state: &State,
        limits: &Limits,
    ) -> Result<Self> {
        const KEYS: [&str; 10] = [
            "event",
            "player",
            "data",
            "subjects",
            "subjects_only",
            "only",
            "set",
            "players",
            "owners",
            "time",
        ];
        let [trigger, player, data, subjects, subjects_only, only, set, players, owners, time] =
            keys(&event.keys, KEYS, "an event")?;
        let mut reader = Reader { program, state, limits, intake: Self::default(), spelt: 0 };
        reader.intake.occasion.trigger = trigger.map(|it| reader.trigger(it)).transpose()?;
        let player = player.filter(|it| !matches!(it, Data::Text(text) if text.is_empty()));
        reader.intake.player = player.map(|it| name(it, "player")).transpose()?;
        if let Some(data) = data {
            reader.intake.occasion.data =
                reader.fields("data", record(data, "data")?.iter())?.into();
        }
        for subject in subjects.map_or(&[][..], one_or_many) {
            let subject = reader.subject(subject)?;
            reader.intake.subjects.push(subject);
        }
        set.map(|set| reader.writes(set)).transpose()?;
        event.nulls.iter().for_each(|key| reader.null(key));

        let mut intake = reader.intake;
        intake.roster = players.map(roster).transpose()?;
        intake.instances = owners.map(|owners| instances(owners, program)).transpose()?;
        intake.time = time.map(|time| clock(time, state.clock)).transpose()?;
        intake.subjects_only = match subjects_only {
            Some(Data::Bool(true)) if only.is_some() => {
                return Err(invalid(
                    "an event cannot have both `only` and `subjects_only`".to_owned(),
                ));
            }
            Some(&Data::Bool(holds)) => holds,
            Some(_) => return Err(invalid("`subjects_only` is `true` or `false`".to_owned())),
            None => false,
        };
        if let Some(only) = only {
            let (id, all) =
                (name(only, "only")?, intake.instances.as_ref().unwrap_or(&state.instances));
            intake.only = Some(all.place(&id).ok_or_else(|| {
                let message = format!("there is no instance {}", quoted(&id));
                unknown("unknown-instance", message, &id, all.entries.iter().map(|it| &*it.name))
            })?);
        }
        state.has_room(intake.bytes(state), limits)?;
        Ok(intake)
    }

    /// At least what [`apply`](Self::apply) adds to the world.
    fn bytes(&self, state: &State) -> usize {
        let writes = self.writes.iter().map(|write| entry_bytes(&write.name) + write.value.bytes());
        let is_new = |name: &&Name| {
            self.roster.as_ref().unwrap_or(&state.roster).place(name).is_none()
                || self.writes.iter().any(|write| write.is_players)
        };
        writes.sum::<usize>()
            + self.player.as_ref().filter(is_new).map_or(0, |name| 3 * entry_bytes(name))
            + self.roster.as_ref().map_or(0, |roster| roster.bytes(Player::bytes))
            + self.instances.as_ref().map_or(0, |instances| instances.bytes(Instance::bytes))
    }

    /// Moves the facts into the world. Returns the places of the instances that have appeared.
    pub fn apply(&mut self, program: &CompiledRules, state: &mut State) -> Vec<usize> {
        state.clock = self.time.unwrap_or(state.clock);
        if let Some(mut roster) = self.roster.take() {
            state.bytes += roster.bytes(Player::bytes);
            state.bytes -= state.roster.bytes(Player::bytes);
            let old = std::mem::take(&mut state.roster);
            roster.entries.sort_by_key(|entry| old.place(&entry.name).unwrap_or(usize::MAX));
            roster.entries.into_iter().for_each(|it| _ = state.roster.push(it.name, it.item));
        }
        if let Some(name) = &self.player
            && state.roster.push(name.clone(), Player::default())
        {
            state.bytes += entry_bytes(name) + Player::default().bytes();
        }
        for Assignment { name, is_players, value } in self.writes.drain(..) {
            let player = self.player.as_ref().filter(|_| is_players);
            state.write(player, program.variables.key(&name), value);
        }
        let mut appeared = Vec::new();
        if let Some(instances) = self.instances.take() {
            let mut old = std::mem::replace(&mut state.instances, instances);
            state.bytes -= old.bytes(Instance::bytes);
            for (place, Entry { name: id, item: instance }) in
                state.instances.entries.iter_mut().enumerate()
            {
                match old.place(id) {
                    Some(at) => {
                        instance.counters = std::mem::take(&mut old.entries[at].item.counters)
                    }
                    None => {
                        appeared.push(place);
                        if instance.rows.is_none() && self.warnings.len() < MOST_WARNINGS {
                            self.warnings.extend(misspelt_owner(&instance.owner, program));
                        }
                    }
                }
            }
            state.bytes += state.instances.bytes(Instance::bytes);
        }
        appeared
    }
}

/// Reads the parts of an event that have declared types.
struct Reader<'a> {
    program: &'a CompiledRules,
    state: &'a State,
    limits: &'a Limits,
    intake: Intake,
    /// The length of all dotted names so far, which can be far more than the event's own.
    spelt: usize,
}

impl Reader<'_> {
    fn trigger(&self, given: &Data) -> Result<TriggerId> {
        let name = name(given, "event")?;
        self.program.triggers.get(&*name).copied().ok_or_else(|| {
            let known = self.program.declared.triggers.iter().map(|it| it.name.as_str());
            unknown(
                "unknown-trigger",
                format!("there is no trigger {}", quoted(&name)),
                &name,
                known,
            )
        })
    }

    /// The values in a record and in any records within it, by their dotted names.
    fn flatten<'d>(
        &mut self,
        prefix: &str,
        fields: impl DoubleEndedIterator<Item = &'d (String, Data)>,
    ) -> Result<Vec<(String, &'d Data)>> {
        let (mut unread, mut found) = (Vec::new(), Vec::new());
        for (name, data) in fields.rev() {
            unread.push((self.dotted(prefix, name)?, data));
        }
        while let Some((prefix, data)) = unread.pop() {
            match data {
                Data::Record(fields) if !self.is_known(&prefix) => {
                    for (name, data) in fields.iter().rev() {
                        unread.push((self.dotted(&prefix, name)?, data));
                    }
                }
                _ => found.push((prefix, data)),
            }
        }
        let mut seen = BTreeSet::new();
        match found.iter().find(|(name, _)| !seen.insert(name)) {
            Some((name, _)) => Err(given_twice(name)),
            None => Ok(found),
        }
    }

    fn dotted(&mut self, prefix: &str, name: &str) -> Result<String> {
        let name =
            short(if prefix.is_empty() { name.to_owned() } else { format!("{prefix}.{name}") })?;
        self.spelt += name.len();
        self.state.has_room(self.spelt, self.limits).map(|()| name)
    }

    /// Whether a name has a type of its own, and so is no datatype.
    fn is_known(&self, name: &str) -> bool {
        let declared = |&id: &VariableId| {
            matches!(self.program.variable(id).home, Home::Global | Home::Player)
        };
        self.field(name).is_some() || self.program.variables.ids.get(name).is_some_and(declared)
    }

    fn field(&self, name: &str) -> Option<(VariableId, Type)> {
        let id = *self.program.variables.ids.get(name)?;
        let (kind, _) = self.program.fields.get(&(self.intake.occasion.trigger?, id))?;
        Some((id, *kind))
    }

    fn fields<'d>(
        &mut self,
        prefix: &str,
        given: impl DoubleEndedIterator<Item = &'d (String, Data)>,
    ) -> Result<Vec<Binding>> {
        let mut fields = Vec::new();
        for (name, data) in self.flatten(prefix, given)? {
            let (id, kind) = self.field(&name).ok_or_else(|| self.unknown_field(&name))?;
            fields.push(Binding { id, value: self.typed(&name, kind, data)? });
        }
        fields.sort_by_key(|field| field.id);
        Ok(fields)
    }

    fn unknown_field(&self, name: &str) -> Error {
        let Some(trigger) = self.intake.occasion.trigger else {
            return invalid(format!("{} is given without an `event`", quoted(name)));
        };
        let trigger = &self.program.declared.triggers[trigger.index()];
        let known = trigger.fields.iter().map(|&(id, _)| self.program.variable(id).name.as_str());
        let message = format!("{} declares no {}", quoted(&trigger.name), quoted(name));
        unknown("unknown-field", message, name, known)
    }

    fn typed(&mut self, name: &str, kind: Type, data: &Data) -> Result<Value> {
        let fitted = self.program.fit(name, kind, value(data, name)?)?.strictly()?;
        if self.intake.warnings.len() < MOST_WARNINGS {
            self.intake.warnings.extend(fitted.complaint);
        }
        Ok(fitted.value)
    }

    /// Warns of a `null` where a number belongs. JavaScript writes one for NaN.
    fn null(&mut self, key: &str) {
        let kind = match key.split_once('.') {
            None if key == "time" => Some(Type::of(Scalar::Float)),
            Some(("data", _)) => self.field(key).map(|(_, kind)| kind),
            Some(("subjects", name)) => {
                self.field(&format!("subject.{name}")).map(|(_, kind)| kind)
            }
            Some(("set", name)) => {
                self.program.variables.ids.get(name).map(|&id| self.program.variable(id).shape.kind)
            }
            _ => None,
        };
        if kind.is_some_and(Type::is_numeric) && self.intake.warnings.len() < MOST_WARNINGS {
            let message = format!("{} is null and not a number, so it is left out", quoted(key));
            self.intake.warnings.push(Error::new("null-number", message));
        }
    }

    fn subject(&mut self, given: &Data) -> Result<Subject> {
        let given = record(given, "subjects")?;
        let key = |wanted: &str| value_of(given, wanted);
        let id = key("id").map(|id| name(id, "id")).transpose()?;
        let mut owners = Vec::new();
        for owner in key("owners").map_or(&[][..], one_or_many) {
            let owner = name(owner, "owners")?;
            match self.program.owners.get(&*owner) {
                Some(&known) => owners.push(known),
                None if self.intake.warnings.len() < MOST_WARNINGS => {
                    self.intake.warnings.extend(misspelt_owner(&owner, self.program))
                }
                None => {}
            }
        }
        let declares_id = self.field("subject.id").is_some();
        let own = given.iter().filter(|(key, _)| key != "owners" && (key != "id" || declares_id));
        let mut fields = self.fields("subject", own)?;
        if let (Some(id), Key::Known(variable), false) =
            (&id, self.program.variables.key("subject.id"), declares_id)
        {
            let at = fields.partition_point(|it| it.id < variable);
            fields.insert(at, Binding { id: variable, value: Value::new(id) });
        }
        Ok(Subject { id, owners, fields: fields.into() })
    }

    fn writes(&mut self, given: &Data) -> Result<()> {
        let program = self.program;
        for (name, data) in self.flatten("", record(given, "set")?.iter())? {
            let variable = program.variables.ids.get(&name).map(|&id| program.variable(id));
            let home = variable.map_or(Home::Undeclared, |variable| variable.home);
            if home == Home::Player && self.intake.player.is_none() {
                return Err(no_player(&name));
            }
            if home == Home::Datatype {
                let message =
                    format!("{} is a datatype, so only its fields can be set", quoted(&name));
                return Err(Error::new("whole-datatype", message));
            }
            let kind = variable.map(|variable| variable.shape.kind).unwrap_or_default();
            let value = self.typed(&name, kind, data)?;
            self.intake.writes.push(Assignment { name, is_players: home == Home::Player, value });
        }
        Ok(())
    }
}

pub(super) fn no_player(variable: &str) -> Error {
    let message = format!("{} cannot be written without a triggering player", quoted(variable));
    Error::new("no-player", message).with_help("give the event a `player`")
}

/// An owner need not have rows, so this warns only of one that is nearly the name of another.
fn misspelt_owner(owner: &str, program: &CompiledRules) -> Option<Error> {
    let like = |name| program.lookalikes.get(&likeness(name));
    let meant = like(owner).or_else(|| like(owner.rsplit_once('/')?.1))?.iter().take(8);
    let meant = Vec::from_iter(meant.map(|id| quoted(&program.declared.owners[id.index()])));
    let warning = Error::new("similar-owner", format!("{} has no rows", quoted(owner)));
    Some(warning.with_help(format!("did you mean {}?", meant.join(" or "))))
}

fn given_twice(name: &str) -> Error {
    invalid(format!("{} is given twice", quoted(name)))
}

/// The value of each allowed key, if it is given.
fn keys<'d, const N: usize>(
    given: &'d [(String, Data)],
    allowed: [&str; N],
    whose: &str,
) -> Result<[Option<&'d Data>; N]> {
    let mut found = [None; N];
    for (key, data) in given {
        let place = allowed.iter().position(|it| it == key).ok_or_else(|| {
            let message = format!("{whose} has no key {}", quoted(key));
            unknown("bad-event", message, key, allowed.into_iter())
        })?;
        if found[place].replace(data).is_some() {
            return Err(given_twice(key));
        }
    }
    Ok(found)
}

fn record<'d>(given: &'d Data, key: &str) -> Result<&'d [(String, Data)]> {
    match given {
        Data::Record(fields) => Ok(fields),
        _ => Err(invalid(format!("`{key}` needs an object with named values"))),
    }
}

fn value_of<'d>(fields: &'d [(String, Data)], wanted: &str) -> Option<&'d Data> {
    fields.iter().find(|(key, _)| key == wanted).map(|(_, data)| data)
}

fn one_or_many(given: &Data) -> &[Data] {
    if let Data::List(items) = given { items } else { std::slice::from_ref(given) }
}

fn short(name: String) -> Result<String> {
    if name.len() <= LONGEST_NAME {
        return Ok(name);
    }
    Err(invalid(format!("the name {} is over {LONGEST_NAME} bytes long", quoted(&name))))
}

fn name(given: &Data, key: &str) -> Result<Name> {
    match given {
        Data::Text(text) if !text.is_empty() => Ok(short(text.clone())?.into()),
        Data::Number(number) => Ok(Number::from_f64(*number)?.to_string().into()),
        _ => Err(invalid(format!("`{key}` needs a name"))),
    }
}

/// The three numbers of a position, given as a list or as `x`, `y` and `z`.
fn axes(given: &Data) -> Option<[Number; 3]> {
    let found = match given {
        Data::List(items) => <&[Data; 3]>::try_from(&items[..]).ok()?.each_ref().map(Some),
        Data::Record(fields) if fields.len() == 3 => {
            ["x", "y", "z"].map(|axis| value_of(fields, axis))
        }
        _ => return None,
    };
    let [x, y, z] = found.map(|axis| match axis {
        Some(&Data::Number(number)) => Number::from_f64(number).ok(),
        _ => None,
    });
    Some([x?, y?, z?])
}

fn value(given: &Data, name: &str) -> Result<Value> {
    let single = |given: &Data| match given {
        Data::Bool(holds) => Ok(Value::Bool(*holds)),
        Data::Number(number) => Number::from_f64(*number).map(Value::Number),
        Data::Text(text) => Ok(Value::new(text)),
        _ => axes(given).map(position).ok_or_else(|| {
            Error::new("wrong-type", format!("{} cannot hold nested values", quoted(name)))
        }),
    };
    match given {
        Data::List(items) => {
            items.iter().map(single).collect::<Result<Vec<_>, _>>().map(Value::list)
        }
        _ => single(given),
    }
}

fn clock(given: &Data, now: Number) -> Result<Number> {
    let time = value(given, "time")?.number()?;
    let time =
        time.ok_or_else(|| invalid("`time` needs a number of seconds".to_owned()))?.rounded()?;
    if time >= now {
        return Ok(time);
    }
    Err(Error::new("time-went-back", format!("the time cannot go back from {now} to {time}"))
        .with_help("`time` counts seconds since the start, not since the last event"))
}

fn roster(given: &Data) -> Result<Named<Player>> {
    let mut roster = Named::default();
    for entry in one_or_many(given) {
        let [called, position, permissions] = match entry {
            Data::Record(fields) => keys(fields, ["name", "pos", "permissions"], "a player")?,
            _ => [Some(entry), None, None],
        };
        let called = name(called.ok_or_else(|| invalid("a player has no `name`".into()))?, "name")?;
        let mut player = Player::default();
        if let Some(position) = position {
            let position = value(position, "pos")?;
            player.position = coordinates(&position).ok_or_else(|| {
                Misfit { value: position, wanted: Scalar::Position }.describe("pos", &[])
            })?;
        }
        for permission in permissions.map_or(&[][..], one_or_many) {
            player.permissions.insert(name(permission, "permissions")?);
        }
        if !roster.push(called.clone(), player) {
            return Err(given_twice(&called));
        }
    }
    Ok(roster)
}

fn instances(given: &Data, program: &CompiledRules) -> Result<Named<Instance>> {
    let mut instances = Named::default();
    for entry in one_or_many(given) {
        let [id, owner, group, off] =
            keys(record(entry, "owners")?, ["id", "owner", "group", "off"], "an instance")?;
        let required = |given: Option<&Data>, key: &str| {
            name(given.ok_or_else(|| invalid(format!("an instance has no `{key}`")))?, key)
        };
        let (id, owner) = (required(id, "id")?, required(owner, "owner")?);
        let off = off.map_or(Ok(Value::Bool(false)), |off| value(off, "off"))?;
        let instance = Instance {
            rows: program.owners.get(&*owner).copied(),
            owner,
            group: group.map(|group| name(group, "group")).transpose()?,
            off: program.fit("off", Type::of(Scalar::Bool), off)?.strictly()?.value.is_true(),
            counters: Store::default(),
        };
        if !instances.push(id.clone(), instance) {
            return Err(given_twice(&id));
        }
    }
    Ok(instances)
}
