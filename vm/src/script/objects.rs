//! Instances of files: their variables, their members and calls of their functions.

use super::heap::{Bound, CELL_BYTES, EXTRA_BYTES, Handle, Heap, VAL_BYTES, Val};
use super::layout::{FileId, Member, MemberKey, Name, SlotId};
use super::names::no_function;
use super::work::Work;
use crate::base::message::quoted;
use crate::bytecode::FunctionId;
use crate::cost::dynamic as price;
use crate::dynamic::NativeResult;
use crate::{Error, Result};

/// A variable of an instance. Only hand-made bytecode names one that is not there.
#[inline(always)]
pub(super) fn slot(heap: &mut Heap, this: Val, slot: SlotId) -> Option<&mut Val> {
    let Val::Object(at) = this else { return None };
    heap.object_mut(at).slots.get_mut(slot.index())
}

#[cold]
pub(super) fn read_only(name: &Name) -> Error {
    let message =
        format!("{} belongs to the game, so a script cannot change it", quoted(&name.written));
    Error::new("read-only", message).with_help("declare a variable of your own with `var`")
}

impl Work<'_> {
    pub fn new_object(&mut self, file: FileId) -> Result<Val> {
        let slots = self.layout.files[file.index()].slots.len();
        self.reserve(CELL_BYTES + slots * VAL_BYTES)?;
        Ok(self.heap.add_object(file, slots))
    }

    /// A function as a value. Its instance must be among the arguments.
    pub fn bind(&mut self, function: FunctionId, this: Val) -> Result<Val> {
        self.reserve(CELL_BYTES)?;
        Ok(self.heap.add_function(Bound { function, this }))
    }

    /// Calls a function with the arguments, the first of which is its instance.
    #[inline]
    pub fn call(&mut self, function: FunctionId) -> NativeResult<Val> {
        self.args.resize(self.layout.params(function), Val::Null);
        NativeResult::Call(function)
    }

    /// Calls a function value in place of the first argument.
    pub fn call_value(&mut self, value: Val, name: &Name) -> Result<NativeResult<Val>> {
        let Val::Function(at) = value else {
            let (name, found) = (quoted(&name.written), self.describe(value));
            return Err(Error::new("not-a-function", format!("{name} is {found}, not a function")));
        };
        let Bound { function, this } = *self.heap.function(at);
        self.args[0] = this;
        Ok(self.call(function))
    }

    /// A member that is about to be called.
    pub fn callable_member(&mut self, at: Handle, name: &Name) -> Result<Val> {
        let value = self.member(at, name.key)?;
        if value.is_set() {
            return Ok(value);
        }
        let file = quoted(&self.layout.files[self.heap.object(at).file.index()].path);
        Err(no_function(&format!("{file} has"), name.member(), []))
    }

    /// A value's `ToString`, if it is an object that has one.
    pub fn shown_by(&self, value: Val) -> Option<FunctionId> {
        let Val::Object(at) = value else { return None };
        self.function_of(at, MemberKey::TO_STRING)
    }

    /// The function that an object's file has by a name.
    pub fn function_of(&self, at: Handle, key: MemberKey) -> Option<FunctionId> {
        match self.declared(at, key)? {
            Member::Function(function) => Some(function),
            Member::Variable(_) => None,
        }
    }

    fn declared(&self, at: Handle, key: MemberKey) -> Option<Member> {
        self.layout.members.get(&(self.heap.object(at).file, key)).copied()
    }

    fn extra(&mut self, at: Handle, key: MemberKey) -> Result<Option<&mut Val>> {
        self.pay(self.heap.object(at).extras.len() / price::VALUES_PER_STEP)?;
        let extras = &mut self.heap.object_mut(at).extras;
        Ok(extras.iter_mut().find(|(known, _)| *known == key).map(|(_, value)| value))
    }

    /// A member of an object that is among the arguments, or unset.
    pub fn member(&mut self, at: Handle, key: MemberKey) -> Result<Val> {
        match self.declared(at, key) {
            Some(Member::Variable(slot)) => Ok(self.heap.object(at).slots[slot.index()]),
            Some(Member::Function(function)) => self.bind(function, Val::Object(at)),
            None => Ok(self.extra(at, key)?.map_or(Val::Unset, |extra| *extra)),
        }
    }

    pub fn set_member(&mut self, at: Handle, name: &Name, value: Val) -> Result<()> {
        match self.declared(at, name.key) {
            Some(Member::Variable(slot)) => self.heap.object_mut(at).slots[slot.index()] = value,
            Some(Member::Function(_)) => {
                let message =
                    format!("{} is a function, so it cannot be changed", quoted(&name.written));
                return Err(Error::new("read-only", message));
            }
            None => match self.extra(at, name.key)? {
                Some(extra) => *extra = value,
                None => {
                    self.reserve(EXTRA_BYTES)?;
                    self.heap.grew(EXTRA_BYTES);
                    let extras = &mut self.heap.object_mut(at).extras;
                    extras.reserve_exact(1);
                    extras.push((name.key, value));
                }
            },
        }
        Ok(())
    }

    /// The object before a dot.
    pub fn object(&self, value: Val, name: &Name) -> Result<Handle> {
        match value {
            Val::Object(at) => Ok(at),
            _ => Err(self.wrong_type(&quoted(&format!(".{}", name.member())), "an object", value)),
        }
    }
}
