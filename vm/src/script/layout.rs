//! A script's declarations: as they are stored, and as they are looked up once checked.
//!
//! Loading proves that every native is known, with a fitting operand and count of arguments, so the
//! natives index their arguments and tables freely. Only a slot has to wait for its instance.

use super::methods::Method;
use super::names::{self, Absent, Fallback};
use super::native::{Native, Operand};
use super::print::{FILLED_IN, Origin};
pub(super) use crate::base::map::Map;
use crate::base::wire::{Reader, ids, wire_fields};
use crate::bytecode::{FunctionId, Op, Unit};
use crate::dynamic::Module;
use crate::{Error, Result};

ids! {
    /// A name of a script, perhaps with dots.
    NameId "name";
    /// A file of a script. The first is the main one.
    FileId "file";
    /// A variable of a file's instances.
    SlotId "slot";
}

/// What a script stores beside its code.
#[derive(Clone, Debug, Default)]
pub struct Declarations {
    /// Every name that the code or a file refers to, as it was written.
    pub names: Vec<String>,
    /// The main file, then all that it can import.
    pub files: Vec<File>,
}

wire_fields!(Declarations { names, files });

impl Declarations {
    /// A name or a file costs a few bytes to store but far more to load, so there is a most.
    pub fn is_too_large(&self) -> bool {
        self.names.len().max(self.files.len()) > 1 << 18
    }
}

/// One source file. Each of its functions takes an instance as its first argument.
#[derive(Clone, Debug, Default)]
pub struct File {
    /// Its path as imports write it.
    pub path: String,
    /// The function that is its top level.
    pub body: FunctionId,
    /// Each variable's name. One without a name records that a `var` has run.
    pub slots: Vec<Option<NameId>>,
    /// Its named functions.
    pub functions: Vec<(NameId, FunctionId)>,
}

wire_fields!(File { path, body, slots, functions });

/// A member's name, as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct MemberKey(u32);

impl MemberKey {
    pub const TO_STRING: Self = Self(0);
}

/// A name, with all that it might mean worked out in advance.
pub(super) struct Name {
    pub written: Box<str>,
    pub lower: Box<str>,
    /// The part after its last dot.
    pub key: MemberKey,
    pub method: Option<Method>,
    pub built_in: Option<Native>,
    pub fallback: Option<Fallback>,
    pub absent: Option<Absent>,
}

impl Name {
    /// The part after its last dot.
    pub fn member(&self) -> &str {
        last_part(&self.written)
    }
}

pub(super) fn last_part(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(_, last)| last)
}

#[derive(Clone, Copy)]
pub(super) enum Member {
    Variable(SlotId),
    Function(FunctionId),
}

/// A script that is ready to run.
pub(super) struct Layout {
    pub module: Module,
    pub names: Vec<Name>,
    pub files: Vec<File>,
    pub members: Map<(FileId, MemberKey), Member>,
}

impl Layout {
    pub fn new(module: Module) -> Result<Self> {
        let declarations: Declarations = Reader(&module.unit.declarations.0).read_all()?;
        check(&declarations, &module.unit).map_err(Error::bad_bytecode)?;
        let Declarations { names, files } = declarations;
        let mut keys: Map<&str, MemberKey> =
            [("ToString", MemberKey::TO_STRING)].into_iter().collect();
        let names: Vec<Name> = (names.iter())
            .map(|name| {
                let fresh = MemberKey(keys.len() as u32);
                Name {
                    written: name.as_str().into(),
                    lower: name.to_lowercase().into(),
                    key: *keys.entry(last_part(name)).or_insert(fresh),
                    method: Method::named(last_part(name)),
                    built_in: Native::named(name),
                    fallback: Fallback::named(name),
                    absent: names::absent(name),
                }
            })
            .collect();
        let mut members = Map::default();
        for (index, file) in files.iter().enumerate() {
            let variables = (file.slots.iter().enumerate())
                .filter_map(|(slot, &name)| Some((name?, Member::Variable(SlotId::new(slot)))));
            let functions = file.functions.iter().map(|&(name, id)| (name, Member::Function(id)));
            // Functions come last, so that one hides a variable of its name.
            for (name, member) in variables.chain(functions) {
                members.insert((FileId::new(index), names[name.index()].key), member);
            }
        }
        Ok(Self { module, names, files, members })
    }

    /// How many arguments a function of values takes, its instance included.
    #[inline]
    pub fn params(&self, function: FunctionId) -> usize {
        let values = self.module.unit.functions[function.index()].values;
        values.map_or(0, |values| values.params as usize)
    }
}

fn check(declarations: &Declarations, unit: &Unit) -> Result<(), &'static str> {
    let Declarations { names, files } = declarations;
    let is_name = |name: NameId| name.index() < names.len();
    let is_function = |id: FunctionId| {
        let values = unit.functions.get(id.index()).and_then(|function| function.values);
        values.is_some_and(|values| values.params > 0)
    };
    let is_whole = |file: &File| {
        is_function(file.body)
            && file.slots.iter().flatten().copied().all(is_name)
            && file.functions.iter().all(|&(name, id)| is_name(name) && is_function(id))
    };
    if files.is_empty() || declarations.is_too_large() || !files.iter().all(is_whole) {
        return Err("a script's files are malformed");
    }
    for op in &unit.code {
        let &Op::Native(number, operand, args) = op else { continue };
        let native = Native::numbered(number).ok_or("an unknown native")?;
        let exists = match native.operand() {
            Operand::Nothing => operand == 0,
            Operand::Slot => true,
            Operand::Name => is_name(NameId(operand)),
            Operand::File => (operand as usize) < files.len(),
            Operand::Function => is_function(FunctionId(operand)),
            Operand::Marker => {
                operand == 0 || operand == u32::from(FILLED_IN) || Origin::marked(operand).is_some()
            }
        };
        if !exists || !native.arguments().contains(&args) {
            return Err("a malformed native");
        }
    }
    Ok(())
}
