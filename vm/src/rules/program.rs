//! A rule set once it is loaded: its declarations checked, and indexed so that an event finds its
//! listeners without looking at any others.

use unicode_normalization::UnicodeNormalization;

use super::declarations::{
    Cue, Declarations, Home, OwnerId, Place, Shape, SignalId, TriggerId, Variable, VariableId,
};
use super::native::Native;
use super::number::Number;
use super::types::{Misfit, Scalar, Type};
use super::value::Value;
use crate::base::map::Map;
use crate::base::wire::{Reader, Wire};
use crate::bytecode::{Constant, FunctionId, Op};
use crate::dynamic::Module;
use crate::{Error, Result};

/// Its maps are only ever searched, so no output depends on their order.
pub(super) struct CompiledRules {
    pub module: Module,
    pub declared: Declarations,
    pub constants: Vec<Value>,
    pub variables: Variables,
    pub counters: Variables,
    pub triggers: Map<String, TriggerId>,
    pub owners: Map<String, OwnerId>,
    /// Each owner by its [`likeness`], with its sheet and without, to catch a host that spells one another way.
    pub lookalikes: Map<String, Vec<OwnerId>>,
    pub signals: Map<String, SignalId>,
    /// The type and default of each field of each trigger.
    pub fields: Map<(TriggerId, VariableId), (Type, Value)>,
    listeners: Map<Cue, Vec<FunctionId>>,
    /// Of the bytecode without its source positions.
    pub hash: u64,
}

/// The index of a table of variables or counters.
pub(super) struct Variables {
    pub ids: Map<String, VariableId>,
    pub inits: Vec<Value>,
}

impl CompiledRules {
    pub fn new(module: Module) -> Result<Self> {
        let declared: Declarations = Reader(&module.unit.declarations.0).read_all()?;
        check(&declared, &module).map_err(Error::bad_bytecode)?;
        let variables = |table: &[Variable]| {
            let inits = table.iter().map(|variable| initial(&variable.shape, &declared));
            let ids = index(table.iter().map(|variable| &variable.name), VariableId::new)?;
            Ok::<_, Error>(Variables { ids, inits: inits.collect::<Result<_, _>>()? })
        };
        let mut fields = Map::default();
        for (id, trigger) in declared.triggers.iter().enumerate() {
            for (field, shape) in &trigger.fields {
                fields
                    .insert((TriggerId::new(id), *field), (shape.kind, initial(shape, &declared)?));
            }
        }
        let mut listeners = Map::<_, Vec<_>>::default();
        for listener in &declared.listeners {
            listeners.entry(listener.cue).or_default().push(listener.function);
        }
        let mut lookalikes = Map::<_, Vec<_>>::default();
        for (id, owner) in (0..).map(OwnerId).zip(&declared.owners) {
            let bare = owner.rsplit_once('/').map(|(_sheet, name)| name);
            bare.into_iter()
                .chain([&**owner])
                .for_each(|name| lookalikes.entry(likeness(name)).or_default().push(id));
        }
        Ok(Self {
            constants: constants(&module)?,
            variables: variables(&declared.variables)?,
            counters: variables(&declared.counters)?,
            triggers: index(declared.triggers.iter().map(|trigger| &trigger.name), TriggerId::new)?,
            owners: index(&declared.owners, OwnerId::new)?,
            lookalikes,
            signals: index(&declared.signals, SignalId::new)?,
            fields,
            listeners,
            hash: fnv1a(&module.unit.to_wire()),
            declared,
            module,
        })
    }

    pub fn listeners(&self, cue: Cue) -> &[FunctionId] {
        self.listeners.get(&cue).map_or(&[], Vec::as_slice)
    }

    pub fn variable(&self, id: VariableId) -> &Variable {
        &self.declared.variables[id.index()]
    }

    pub fn name_of(&self, function: FunctionId) -> &str {
        let unit = &self.module.unit;
        unit.functions[function.index()].name.map_or("", |name| &unit.texts[name])
    }

    /// Makes a value fit a type. What does not fit is described as given to `name`.
    pub fn fit(&self, name: &str, kind: Type, value: Value) -> Result<Fitted> {
        let (value, misfit) = kind.fit(value, &self.declared.enums)?;
        let is_mistyped = misfit.as_ref().is_some_and(|misfit| !misfit.is_outside_enum());
        let describe = |misfit: Misfit| misfit.describe(name, &self.declared.enums);
        Ok(Fitted { value, complaint: misfit.map(describe), is_mistyped })
    }
}

pub(super) struct Fitted {
    pub value: Value,
    pub complaint: Option<Error>,
    is_mistyped: bool,
}

impl Fitted {
    /// Refuses a value of the wrong type, as is done with all that comes from outside.
    pub fn strictly(self) -> Result<Self> {
        match self.complaint {
            Some(complaint) if self.is_mistyped => Err(complaint),
            _ => Ok(self),
        }
    }
}

/// A name without its case, width or punctuation. Owners are not declared anywhere, so two with one
/// likeness are the only sign of a slip.
pub fn likeness(name: &str) -> String {
    name.nfkc()
        .filter(|c| !c.is_ascii_punctuation() && *c != ' ')
        .flat_map(char::to_lowercase)
        .collect()
}

fn index<'a, Id>(
    names: impl IntoIterator<Item = &'a String>,
    id: fn(usize) -> Id,
) -> Result<Map<String, Id>> {
    let mut ids = Map::default();
    for (at, name) in names.into_iter().enumerate() {
        if ids.insert(name.clone(), id(at)).is_some() {
            return Err(Error::bad_bytecode("a name is declared twice"));
        }
    }
    Ok(ids)
}

fn initial(shape: &Shape, declared: &Declarations) -> Result<Value> {
    let mut items = shape.init.iter().map(|text| Value::new(text));
    let value =
        if shape.kind.is_list { Value::list(items) } else { items.next().unwrap_or_default() };
    let (fitted, _) = shape.kind.fit(value, &declared.enums).map_err(Error::bad_bytecode)?;
    Ok(fitted)
}

fn constants(module: &Module) -> Result<Vec<Value>> {
    // Any number of constants may name one long text, so they share its value.
    let mut texts = Map::default();
    let value = |constant: &Constant| {
        Ok(match *constant {
            Constant::Null => Value::Empty,
            Constant::Bool(holds) => Value::Bool(holds),
            Constant::Int(whole) => Value::Number(whole.into()),
            Constant::Number(number) => Number::from_f64(number)?.into(),
            Constant::Text(id) => {
                texts.entry(id).or_insert_with(|| Value::new(&module.unit.texts[id])).clone()
            }
        })
    };
    module.unit.constants.iter().map(value).collect()
}

/// Saves store this hash, so it is one whose definition cannot change under us.
fn fnv1a(bytes: &[u8]) -> u64 {
    let step = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, step)
}

/// Proves that every index points at something, so that running needs no more checks. A cue needs
/// none: one that names no trigger is never given.
fn check(declared: &Declarations, module: &Module) -> Result<(), &'static str> {
    let require = |holds: bool, problem| if holds { Ok(()) } else { Err(problem) };
    let variable = |id: &VariableId| id.index() < declared.variables.len();
    let counter = |id: &VariableId| id.index() < declared.counters.len();
    let kind = |kind: Type| match kind.scalar {
        Scalar::Enum(id) => id.index() < declared.enums.len(),
        _ => true,
    };
    let function = |id: FunctionId| {
        module.unit.functions.get(id.index()).is_some_and(|function| function.values.is_some())
    };

    require(declared.enums.iter().all(|known| known.values.is_sorted()), "an unsorted enum")?;
    for known in declared.variables.iter().chain(&declared.counters) {
        let at_home = match known.home {
            Home::PlayerAxis(axis) => axis < 3,
            Home::Counter(_, id) => counter(&id),
            _ => true,
        };
        require(at_home && kind(known.shape.kind), "a malformed variable")?;
    }
    for (field, shape) in declared.triggers.iter().flat_map(|trigger| &trigger.fields) {
        require(variable(field) && kind(shape.kind), "a malformed field")?;
    }
    for write in &declared.writes {
        let is_counter = matches!(write.place, Place::Counter(_));
        let exists = if is_counter { counter(&write.variable) } else { variable(&write.variable) };
        require(exists, "a write to nothing")?;
    }
    for call in &declared.calls {
        require(function(call.function) && call.locals.iter().all(variable), "a malformed call")?;
    }
    let mut params = declared.commands.iter().flat_map(|command| &command.params);
    require(params.all(|(_, param)| kind(*param)), "a malformed command")?;
    require(declared.listeners.iter().all(|it| function(it.function)), "a malformed listener")?;
    for op in &module.unit.code {
        if let Op::Native(number, operand, args) = *op {
            let native = Native::numbered(number).ok_or("an unknown native")?;
            let arity = native.arity(operand as usize, declared);
            require(arity.is_some_and(|it| it.contains(&(args as usize))), "a malformed native")?;
        }
    }
    Ok(())
}
