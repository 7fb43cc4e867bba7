//! All that a world remembers between events, and the memory that takes.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::declarations::{OwnerId, TriggerId, VariableId};
use super::number::Number;
use super::program::Variables;
use super::value::Value;
use crate::bytecode::FunctionId;
use crate::dynamic::SavedFrame;
use crate::{Error, Limits, Result};

/// What any entry of a table is taken to cost, beyond its text.
pub(super) const ENTRY_BYTES: usize = 64;

/// The name of a player, or the id of an instance.
pub(super) type Name = Arc<str>;

#[derive(Clone, Default)]
pub(super) struct State {
    pub globals: Store,
    /// The variables of everyone who has had one written. They outlast leaving the roster.
    pub belongings: BTreeMap<Name, Store>,
    /// In the order of joining.
    pub roster: Named<Player>,
    pub instances: Named<Instance>,
    /// When each rule with a filter last ran.
    pub last_ran: BTreeMap<String, Number>,
    pub clock: Number,
    /// By deadline, then age.
    pub waiting: BTreeMap<(Number, u64), Suspended>,
    pub waits_begun: u64,
    /// Always what [`weigh`](Self::weigh) would give, between events.
    pub bytes: usize,
}

impl State {
    pub fn weigh(&self) -> usize {
        let belongings =
            self.belongings.iter().map(|(name, store)| entry_bytes(name) + store.bytes());
        self.globals.bytes()
            + belongings.sum::<usize>()
            + self.roster.bytes(Player::bytes)
            + self.instances.bytes(Instance::bytes)
            + self.waiting.values().map(Suspended::bytes).sum::<usize>()
    }

    /// Checks that there is room for this many more bytes.
    pub fn has_room(&self, more: usize, limits: &Limits) -> Result<()> {
        if self.bytes.saturating_add(more) <= limits.memory_bytes {
            return Ok(());
        }
        let message = format!("values need more than the limit of {} bytes", limits.memory_bytes);
        Err(Error::new("out-of-memory", message)
            .with_help("look for something that keeps growing, or raise the memory limit"))
    }

    /// Writes a global variable, or a player's.
    pub fn write(&mut self, player: Option<&Name>, key: Key<'_>, value: Value) {
        let store = match player {
            None => &mut self.globals,
            Some(player) => self.belongings.entry(player.clone()).or_insert_with(|| {
                self.bytes += entry_bytes(player);
                Store::default()
            }),
        };
        store.write(key, value, &mut self.bytes);
    }

    pub fn suspend(&mut self, deadline: Number, run: Suspended) {
        self.bytes += run.bytes();
        self.waiting.insert((deadline, self.waits_begun), run);
        self.waits_begun += 1;
    }
}

pub(super) fn entry_bytes(name: &str) -> usize {
    ENTRY_BYTES + name.len()
}

/// The variables or counters that have been written. The rest have their initial values.
#[derive(Clone, Default)]
pub(super) struct Store {
    pub known: BTreeMap<VariableId, Value>,
    /// Those that the rule set never mentions: the host's own, or an older version's.
    pub others: BTreeMap<String, Value>,
}

/// A name, as a store files it.
#[derive(Clone, Copy)]
pub(super) enum Key<'a> {
    Known(VariableId),
    Other(&'a str),
}

impl Variables {
    pub fn key<'a>(&self, name: &'a str) -> Key<'a> {
        self.ids.get(name).map_or(Key::Other(name), |&id| Key::Known(id))
    }
}

impl Store {
    pub fn get(&self, key: Key<'_>) -> Option<&Value> {
        match key {
            Key::Known(id) => self.known.get(&id),
            Key::Other(name) => self.others.get(name),
        }
    }

    /// Writes a value, and keeps a running total of memory true.
    pub fn write(&mut self, key: Key<'_>, value: Value, total: &mut usize) {
        *total += value.bytes();
        let (old, entry) = match key {
            Key::Known(id) => (self.known.insert(id, value), ENTRY_BYTES),
            Key::Other(name) => (self.others.insert(name.to_owned(), value), entry_bytes(name)),
        };
        match old {
            Some(old) => *total -= old.bytes(),
            None => *total += entry,
        }
    }

    fn bytes(&self) -> usize {
        let known = self.known.values().map(|value| ENTRY_BYTES + value.bytes());
        known.chain(self.others.iter().map(|(name, value)| entry_bytes(name) + value.bytes())).sum()
    }
}

/// Things in an order, each with a name of its own.
#[derive(Clone)]
pub(super) struct Named<T> {
    pub entries: Vec<Entry<T>>,
    places: BTreeMap<Name, usize>,
}

#[derive(Clone)]
pub(super) struct Entry<T> {
    pub name: Name,
    pub item: T,
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), places: BTreeMap::new() }
    }
}

impl<T> Named<T> {
    /// Adds to the end. False, changing nothing, if the name is taken.
    pub fn push(&mut self, name: Name, item: T) -> bool {
        let is_new = !self.places.contains_key(&name);
        if is_new {
            self.places.insert(name.clone(), self.entries.len());
            self.entries.push(Entry { name, item });
        }
        is_new
    }

    pub fn place(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    /// The name as it is kept here, if it is.
    pub fn name(&self, name: &str) -> Option<&Name> {
        self.places.get_key_value(name).map(|(kept, _)| kept)
    }

    pub fn get(&self, name: &str) -> Option<&T> {
        Some(&self.entries[self.place(name)?].item)
    }

    pub fn bytes(&self, of: fn(&T) -> usize) -> usize {
        self.entries.iter().map(|entry| entry_bytes(&entry.name) + of(&entry.item)).sum()
    }
}

#[derive(Clone, Default)]
pub(super) struct Player {
    pub position: [Number; 3],
    pub permissions: BTreeSet<Name>,
}

impl Player {
    pub fn bytes(&self) -> usize {
        ENTRY_BYTES + self.permissions.iter().map(|name| entry_bytes(name)).sum::<usize>()
    }
}

#[derive(Clone)]
pub(super) struct Instance {
    pub owner: Name,
    /// Absent if the owner has no rows.
    pub rows: Option<OwnerId>,
    pub group: Option<Name>,
    pub off: bool,
    pub counters: Store,
}

impl Instance {
    pub fn bytes(&self) -> usize {
        let group = self.group.as_deref().unwrap_or_default();
        entry_bytes(&self.owner) + entry_bytes(group) + self.counters.bytes()
    }
}

/// A variable and its value.
#[derive(Clone)]
pub(super) struct Binding {
    pub id: VariableId,
    pub value: Value,
}

/// Values by name, sorted by it.
pub(super) type Record = Arc<[Binding]>;

/// What an event tells every run that it starts.
#[derive(Clone, Default)]
pub(super) struct Occasion {
    pub trigger: Option<TriggerId>,
    /// Only the fields that the host gave.
    pub data: Record,
}

/// What a run knows beside its registers.
#[derive(Clone, Default)]
pub(super) struct Context {
    pub occasion: Occasion,
    /// The rule or row, and then each function in progress.
    pub calls: Vec<Activation>,
    /// A call's own come after its caller's, and hide them. That makes a copy without copying.
    pub locals: Vec<Binding>,
}

#[derive(Clone)]
pub(super) struct Activation {
    pub function: FunctionId,
    pub player: Option<Name>,
    /// Where its own locals start.
    pub first_local: usize,
}

/// A run in the middle of a `wait`.
#[derive(Clone)]
pub(super) struct Suspended {
    pub context: Context,
    pub frames: Vec<SavedFrame<Value>>,
}

impl Suspended {
    pub fn bytes(&self) -> usize {
        let Context { occasion, calls, locals } = &self.context;
        let named = occasion.data.iter().chain(locals).map(|binding| &binding.value);
        let values = named.chain(self.frames.iter().flat_map(|frame| &frame.values));
        let calls =
            calls.iter().map(|call| entry_bytes(call.player.as_deref().unwrap_or_default()));
        values.map(|value| ENTRY_BYTES + value.bytes()).chain(calls).sum::<usize>()
            + 4 * ENTRY_BYTES
    }
}
