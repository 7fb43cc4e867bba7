//! What a rule set declares beside its code. This is a stored format: it may only grow.
//!
//! Natives point into these tables by their operands. Nothing here is trusted until
//! [`CompiledRules::new`](super::program::CompiledRules::new) has checked it.

use super::types::{Enum, Type};
use super::value::Change;
use crate::base::wire::{ids, wire_enum, wire_fields, wire_variants};
use crate::bytecode::FunctionId;

ids! {
    /// A name that a rule set declares, reads or writes.
    VariableId "var";
    /// A kind of event.
    TriggerId "trigger";
    /// Something that has rows in a sheet.
    OwnerId "owner";
    /// A signal that some rule receives.
    SignalId "signal";
}

#[derive(Clone, Debug, Default)]
pub struct Declarations {
    pub enums: Vec<Enum>,
    pub variables: Vec<Variable>,
    /// What every instance has one of. A [`VariableId`] indexes this table where it says so.
    pub counters: Vec<Variable>,
    pub triggers: Vec<Trigger>,
    pub owners: Vec<String>,
    pub signals: Vec<String>,
    /// Those with the same cue run in this order.
    pub listeners: Vec<Listener>,
    pub writes: Vec<Write>,
    pub calls: Vec<CallSite>,
    pub commands: Vec<Command>,
    /// The name that a save has for each rule with `once` or `cooldown`.
    pub filters: Vec<String>,
    /// Each operation, and how many rows use it.
    pub operations: Vec<(String, u32)>,
}

wire_fields!(Declarations {
    enums,
    variables,
    counters,
    triggers,
    owners,
    signals,
    listeners,
    writes,
    calls,
    commands,
    filters,
    operations,
});

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub home: Home,
    pub shape: Shape,
}

wire_fields!(Variable { name, home, shape });

/// A type with its initial value.
#[derive(Clone, Debug, Default)]
pub struct Shape {
    pub kind: Type,
    /// The items of a list, or else one text.
    pub init: Vec<String>,
}

wire_fields!(Shape { kind, init });

/// Where a name's value comes from when nothing has been written to it. Only the first two are
/// declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Global,
    Player,
    /// Nowhere, so it is empty.
    Undeclared,
    PlayerName,
    PlayerPosition,
    /// An axis, from 0 to 2.
    PlayerAxis(u8),
    Time,
    Random,
    Data,
    Subject,
    Id(Party),
    Counter(Party, VariableId),
    Targets,
    /// Only its fields have values.
    Datatype,
}

wire_variants!(Home {
    0 Global, 1 Player, 2 Undeclared, 3 PlayerName, 4 PlayerPosition, 5 PlayerAxis(axis), 6 Time,
    7 Random, 8 Data, 9 Subject, 10 Id(party), 11 Counter(party, counter), 12 Targets,
    13 Datatype,
});

wire_enum! {
    /// One of the two instances that a row can reach.
    pub enum Party {
        0 Own, 1 Target,
    }
}

#[derive(Clone, Debug)]
pub struct Trigger {
    pub name: String,
    /// The `data.*` and `subject.*` names that its events carry.
    pub fields: Vec<(VariableId, Shape)>,
}

wire_fields!(Trigger { name, fields });

/// What makes a function run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cue {
    Rule(TriggerId),
    Signal(SignalId),
    Counter(TriggerId),
    Row(OwnerId, TriggerId),
    Also(OwnerId, TriggerId),
    Created(OwnerId),
}

wire_variants!(Cue {
    0 Rule(trigger), 1 Signal(signal), 2 Counter(trigger), 3 Row(owner, trigger),
    4 Also(owner, trigger), 5 Created(owner),
});

/// A function that the host's events start. Its name is what the log calls it.
#[derive(Clone, Copy, Debug)]
pub struct Listener {
    pub cue: Cue,
    pub function: FunctionId,
}

wire_fields!(Listener { cue, function });

/// Where a `set_var` writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Auto,
    Global,
    Player,
    Local,
    Counter(Party),
}

wire_variants!(Place { 0 Auto, 1 Global, 2 Player, 3 Local, 4 Counter(party) });

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Write {
    pub place: Place,
    /// A counter, if the place is one.
    pub variable: VariableId,
    pub change: Change,
}

wire_fields!(Write { place, variable, change });

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallSite {
    pub function: FunctionId,
    /// The local that each argument becomes.
    pub locals: Vec<VariableId>,
    /// Whether one more argument names the triggering player.
    pub sets_player: bool,
}

wire_fields!(CallSite { function, locals, sets_player });

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Command {
    pub name: String,
    pub params: Vec<(String, Type)>,
    /// Whether it is a host operation, which reports its row's targets.
    pub has_targets: bool,
}

wire_fields!(Command { name, params, has_targets });

wire_enum! {
    /// Which members of a list or group a scope takes.
    pub enum Pick {
        0 Own, 1 All, 2 Others, 3 Next, 4 First, 5 Random,
    }
}
