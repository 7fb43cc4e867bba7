//! Saves: a world's state as JSON. This is a stored format, so every later release must load it.
//!
//! State is filed by name, and so outlives edits to the rules. Suspended runs are filed by their
//! place in the bytecode, and need the same program.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::declarations::{TriggerId, Variable, VariableId};
use super::native::Native;
use super::number::Number;
use super::program::{CompiledRules, Variables};
use super::state::{
    Activation, Binding, Context, Entry, Instance, Key, Occasion, Player, State, Store, Suspended,
};
use super::turn::DEEPEST_CALL;
use super::types::{Type, coordinates, position};
use super::value::Value;
use crate::base::message::quoted;
use crate::bytecode::Op;
use crate::dynamic::SavedFrame;
use crate::dynamic::envelope::{Envelope, damaged, load_dice, save_dice};
use crate::{Error, Result, Seeded};

const ENVELOPE: Envelope = Envelope { format: "rollvm-save", version: 1 };

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedWorld {
    program: String,
    clock: String,
    random: String,
    variables: SavedStore,
    player_variables: BTreeMap<String, SavedStore>,
    players: Vec<SavedPlayer>,
    instances: Vec<SavedInstance>,
    filters: BTreeMap<String, String>,
    /// In the order in which they will wake.
    waiting: Vec<SavedRun>,
}

type SavedStore = BTreeMap<String, SavedValue>;

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum SavedValue {
    Text(String),
    List(Vec<SavedValue>),
    Position { position: String },
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedPlayer {
    name: String,
    pos: String,
    permissions: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedInstance {
    id: String,
    owner: String,
    group: Option<String>,
    off: bool,
    counters: SavedStore,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedRun {
    deadline: String,
    trigger: Option<u32>,
    data: Vec<(u32, SavedValue)>,
    calls: Vec<SavedCall>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedCall {
    op: u32,
    player: Option<String>,
    locals: Vec<(u32, SavedValue)>,
    values: Vec<SavedValue>,
}

impl From<&Value> for SavedValue {
    fn from(value: &Value) -> Self {
        match value {
            Value::List(list) => Self::List(list.items.iter().map(Self::from).collect()),
            Value::Position(text) => Self::Position { position: text.to_string() },
            _ => Self::Text(value.text().into_owned()),
        }
    }
}

impl From<&SavedValue> for Value {
    fn from(saved: &SavedValue) -> Self {
        match saved {
            SavedValue::Text(text) => Self::new(text),
            SavedValue::List(items) => Self::list(items.iter().map(Self::from)),
            SavedValue::Position { position } => Self::Position(position.as_str().into()),
        }
    }
}

/// An altered save with its checksum put right. Fuzzers use this to get as far as the checks.
pub fn reseal(bytes: &[u8]) -> Option<Vec<u8>> {
    ENVELOPE.reseal::<SavedWorld>(bytes)
}

pub(super) fn write(program: &CompiledRules, state: &State, dice: &Seeded) -> Vec<u8> {
    let variables = |store: &Store| save_store(store, &program.declared.variables);
    let player = |Entry { name, item: player }: &Entry<Player>| SavedPlayer {
        name: name.to_string(),
        pos: position(player.position).text().into_owned(),
        permissions: player.permissions.iter().map(ToString::to_string).collect(),
    };
    let instance = |Entry { name: id, item: instance }: &Entry<Instance>| SavedInstance {
        id: id.to_string(),
        owner: instance.owner.to_string(),
        group: instance.group.as_deref().map(str::to_owned),
        off: instance.off,
        counters: save_store(&instance.counters, &program.declared.counters),
    };
    let belongings =
        state.belongings.iter().map(|(name, store)| (name.to_string(), variables(store)));
    ENVELOPE.seal(SavedWorld {
        program: fingerprint(program),
        clock: state.clock.to_string(),
        random: save_dice(dice),
        variables: variables(&state.globals),
        player_variables: belongings.collect(),
        players: state.roster.entries.iter().map(player).collect(),
        instances: state.instances.entries.iter().map(instance).collect(),
        filters: state
            .last_ran
            .iter()
            .map(|(rule, time)| (rule.clone(), time.to_string()))
            .collect(),
        waiting: state
            .waiting
            .iter()
            .map(|(&(deadline, _), run)| save_run(deadline, run))
            .collect(),
    })
}

fn fingerprint(program: &CompiledRules) -> String {
    format!("{:016x}", program.hash)
}

fn save_store(store: &Store, table: &[Variable]) -> SavedStore {
    let known = store.known.iter().map(|(id, value)| (&table[id.index()].name, value));
    known.chain(&store.others).map(|(name, value)| (name.clone(), value.into())).collect()
}

fn save_run(deadline: Number, Suspended { context, frames }: &Suspended) -> SavedRun {
    let named = |values: &[Binding]| {
        values.iter().map(|Binding { id, value }| (id.0, value.into())).collect()
    };
    let ends =
        context.calls.iter().skip(1).map(|call| call.first_local).chain([context.locals.len()]);
    let calls = context.calls.iter().zip(ends).zip(frames).map(|((call, end), frame)| SavedCall {
        op: frame.op,
        player: call.player.as_deref().map(str::to_owned),
        locals: named(&context.locals[call.first_local..end]),
        values: frame.values.iter().map(SavedValue::from).collect(),
    });
    SavedRun {
        deadline: deadline.to_string(),
        trigger: context.occasion.trigger.map(|trigger| trigger.0),
        data: named(&context.occasion.data),
        calls: calls.collect(),
    }
}

pub(super) fn read(program: &CompiledRules, bytes: &[u8]) -> Result<(State, Seeded)> {
    let saved: SavedWorld = ENVELOPE.open(bytes)?;
    if !saved.waiting.is_empty() && saved.program != fingerprint(program) {
        let message = "the save has runs waiting in a different version of these rules";
        return Err(Error::new("rules-changed", message).with_help(
            "load it with the rules that made it, and save again once the waits are over",
        ));
    }
    let declared = &program.declared;
    let variables = |store| load_store(store, program, &program.variables, &declared.variables);
    let mut state = State { clock: time(&saved.clock)?, ..State::default() };
    state.globals = variables(&saved.variables)?;
    for (player, store) in &saved.player_variables {
        state.belongings.insert(player.as_str().into(), variables(store)?);
    }
    let twice = |name: &str| damaged(format_args!("it has {} twice", quoted(name)));
    for SavedPlayer { name, pos, permissions } in &saved.players {
        let player = Player {
            position: coordinates(&Value::new(pos))
                .ok_or_else(|| damaged("a position is not one"))?,
            permissions: permissions.iter().map(|it| it.as_str().into()).collect(),
        };
        state.roster.push(name.as_str().into(), player).then_some(()).ok_or_else(|| twice(name))?;
    }
    for SavedInstance { id, owner, group, off, counters } in &saved.instances {
        let instance = Instance {
            owner: owner.as_str().into(),
            rows: program.owners.get(owner).copied(),
            group: group.as_deref().map(Into::into),
            off: *off,
            counters: load_store(counters, program, &program.counters, &declared.counters)?,
        };
        state
            .instances
            .push(id.as_str().into(), instance)
            .then_some(())
            .ok_or_else(|| twice(id))?;
    }
    for (rule, last) in &saved.filters {
        state.last_ran.insert(rule.clone(), time(last)?);
    }
    for run in &saved.waiting {
        state.suspend(time(&run.deadline)?, load_run(run, program)?);
    }
    state.bytes = state.weigh();
    Ok((state, load_dice(&saved.random)?))
}

fn time(text: &str) -> Result<Number> {
    let time = Number::parse(text).and_then(|time| time.and_then(Number::rounded).ok());
    time.filter(|&time| time >= Number::ZERO).ok_or_else(|| damaged("a time is not one"))
}

fn load_store(
    saved: &SavedStore,
    program: &CompiledRules,
    index: &Variables,
    table: &[Variable],
) -> Result<Store> {
    let mut store = Store::default();
    for (name, value) in saved {
        let (key, mut value) = (index.key(name), Value::from(value));
        if let Key::Known(id) = key {
            let kind = table[id.index()].shape.kind;
            let fitted = program.fit(name, kind, value.clone()).map_err(damaged)?;
            // Only a number can be lost in fitting, and then only if the variable's type has changed.
            let holds_numbers = Type::of(kind.scalar).is_numeric();
            if holds_numbers && fitted.value.text() != value.text() {
                let (name, value) = (quoted(name), quoted(&value.text()));
                let message = format!("the save has {value} in {name}, which no longer holds that");
                return Err(Error::new("rules-changed", message).with_help("give it back its type"));
            }
            value = fitted.value;
        }
        store.write(key, value, &mut 0);
    }
    Ok(store)
}

fn load_run(saved: &SavedRun, program: &CompiledRules) -> Result<Suspended> {
    let named = |values: &[(u32, SavedValue)]| -> Vec<Binding> {
        values
            .iter()
            .map(|(id, value)| Binding { id: VariableId(*id), value: value.into() })
            .collect()
    };
    let (trigger, data) = (saved.trigger.map(TriggerId), named(&saved.data).into());
    let mut context = Context { occasion: Occasion { trigger, data }, ..Context::default() };
    let mut frames = Vec::new();
    // Each frame but the last is in the middle of calling the next, and the last of waiting.
    let (mut callee, mut waits) = (None, false);
    for call in &saved.calls {
        let (function, ..) = program.module.resume_point(call.op)?;
        if waits || callee.is_some_and(|callee| callee != function) || frames.len() > DEEPEST_CALL {
            return Err(damaged("a waiting run has calls that its rules never make"));
        }
        match program.module.unit.code[call.op as usize] {
            Op::Native(native, site, _) if native == Native::Call as u8 => {
                callee = Some(program.declared.calls[site as usize].function);
            }
            Op::Native(native, ..) if native == Native::Wait as u8 => waits = true,
            _ => break,
        }
        let (player, first_local) = (call.player.as_deref().map(Into::into), context.locals.len());
        context.calls.push(Activation { function, player, first_local });
        context.locals.extend(named(&call.locals));
        frames.push(SavedFrame {
            op: call.op,
            values: call.values.iter().map(Value::from).collect(),
        });
    }
    if waits { Ok(Suspended { context, frames }) } else { Err(damaged("a run waits for nothing")) }
}
