//! Bytecode: what a front end hands to the VM, and what an `.rbc` file stores.
//!
//! A [`Unit`] is self-contained and untrusted. Only [`verify`] turns it into something that runs.

pub(crate) mod codec;
mod isa;
mod joined;
mod scope;
pub(crate) mod shared;
mod verify;

use std::ops::Range;

use smallvec::SmallVec;

pub use self::isa::Op;
pub(crate) use self::joined::Joined;
use self::joined::Literals;
pub use self::verify::{Verified, verify};
use crate::base::error::SourcePlace;
pub use crate::base::texts::{TextId, Texts};
use crate::base::value::Kind;
use crate::base::wire::{Reader, Wire, ids, wire_enum, wire_fields, wire_variants, write_bytes};
use crate::dice::{Group, Pool, held};
use crate::{Limits, Result};

/// The most instructions in one unit, and the most items in any of its tables. The densest formula
/// of the default length needs a quarter of this.
pub const MAX_OPS: usize = crate::base::wire::MAX_ITEMS;

ids! {
    /// A pool of a unit.
    PoolId "pool";
    /// A group of a unit.
    GroupId "group";
    /// A function of a unit.
    FunctionId "fn";
    /// A constant value of a unit.
    ConstantId "k";
    /// A number that lasts for one call.
    Local "l";
    /// A number that lasts for one roll.
    Global "g";
    /// A dynamic value that lasts for one call.
    ValueLocal "v";
}

wire_enum! {
    /// The front end that made a unit, which decides what its natives mean.
    #[derive(Default)]
    pub enum Language {
        #[default] 0 Formula, 1 Script, 2 Rules,
    }
}

/// One formula, script or rule set, with everything that it refers to.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    pub language: Language,
    pub texts: Texts,
    /// The code of every function, back to back.
    pub code: Vec<Op>,
    /// A formula starts in the first.
    pub functions: SmallVec<[Function; 1]>,
    pub pools: Vec<Site<Pool>>,
    pub groups: Vec<Site<Group>>,
    pub globals: u32,
    /// In order of name, so that two compilations with the same names share a layout.
    pub inputs: Vec<Input>,
    pub results: SmallVec<[Output; 1]>,
    pub effects: Vec<Effect>,
    /// Macros that the formula reaches, to tell someone who tries to set one.
    pub macros: Vec<TextId>,
    pub constants: Vec<Constant>,
    /// The declarations of a script or rule set, which its own runtime decodes.
    pub declarations: Bytes,
    /// Stored apart from the rest, so that it can be stripped.
    pub positions: Positions,
    /// What it runs within, unless its runner has limits of its own. They are never stored.
    pub limits: Limits,
    pub literals: Literals,
}

wire_fields!(
    Unit {
        language,
        texts,
        code,
        functions,
        pools,
        groups,
        globals,
        inputs,
        results,
        effects,
        macros,
        constants,
        declarations,
    }..Unit::default()
);

impl Unit {
    /// Where a function's instructions lie in `code`.
    pub fn body(&self, function: FunctionId) -> Range<usize> {
        let before = function.index().checked_sub(1);
        let start = before.map_or(0, |before| self.functions[before].end);
        start as usize..self.functions[function.index()].end as usize
    }

    /// How many modifiers and questions must be gone through to read this instruction.
    pub(crate) fn breadth(&self, op: Op) -> usize {
        match op {
            Op::Roll(id) | Op::Throw(id) => self.pools[id.index()].dice.modifiers.len(),
            Op::Tally(id) => self.groups[id.index()].dice.breadth(),
            _ => 0,
        }
    }

    /// Refuses a symbol that is on no face of any die.
    pub(crate) fn check_symbol(&self, symbol: f64) -> Result<()> {
        let faces = self.text_faces().map(|face| held::text(face, &self.texts));
        held::check_symbol(held::text(symbol, &self.texts), faces)
    }

    /// Every face of its dice that is text.
    fn text_faces(&self) -> impl Iterator<Item = f64> + Clone {
        let dice = self.pools.iter().filter_map(|site| site.dice.faces.as_deref());
        dice.filter(|faces| faces.is_text()).flat_map(|faces| faces.values()).copied()
    }

    /// Whether a function ends with a condition that it is repeated for.
    pub(crate) fn is_given(&self, function: FunctionId) -> bool {
        self.code[self.body(function)].last() == Some(&Op::Given)
    }

    /// The source of the instruction at this index.
    pub(crate) fn place(&self, op: usize) -> Option<SourcePlace> {
        self.positions.place(*self.positions.ops.get(op)?)
    }
}

/// A function. It returns a number, unless it has `values`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Function {
    pub name: Option<TextId>,
    pub numbers: Variables,
    /// A function of values is called only by the host or through a native.
    pub values: Option<Variables>,
    /// The index in the unit's code just past its last instruction.
    pub end: u32,
}

wire_fields!(Function { name, numbers, values, end });

/// How many variables of one bank a function has. The first `params` of them are its arguments.
#[derive(Clone, Copy, Debug, Default)]
pub struct Variables {
    pub params: u32,
    pub count: u32,
}

wire_fields!(Variables { params, count });

/// A pool or group, with what a trace says about it.
#[derive(Clone, Debug)]
pub struct Site<T> {
    pub dice: T,
    pub notation: TextId,
    /// The macro in which it is written.
    pub owner: Option<TextId>,
}

wire_fields!(Site<Pool> { dice, notation, owner });
wire_fields!(Site<Group> { dice, notation, owner });

/// A number that the caller may supply.
#[derive(Clone, Debug)]
pub struct Input {
    pub name: TextId,
    pub global: Global,
    pub default: Option<f64>,
    /// Whether it was declared as the unknown, to be swept.
    pub unknown: bool,
    /// A defined name that this one may be a slip for.
    pub near: Option<TextId>,
}

wire_fields!(Input { name, global, default, unknown, near });

/// One result of a formula.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    /// The clause as written, comments included.
    pub clause: TextId,
    pub kind: Kind,
}

wire_fields!(Output { clause, kind });

/// A name that a roll may write. It did if `written` is not 0 at the end.
#[derive(Clone, Copy, Debug)]
pub struct Effect {
    pub name: TextId,
    pub value: Global,
    pub written: Global,
}

wire_fields!(Effect { name, value, written });

/// A literal of a script or rule set.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Constant {
    Null,
    Bool(bool),
    Int(i32),
    Number(f64),
    Text(TextId),
}

wire_variants!(Constant { 0 Null, 1 Bool(holds), 2 Int(whole), 3 Number(number), 4 Text(text) });

/// A run of bytes that this layer does not look into.
#[derive(Clone, Debug, Default)]
pub struct Bytes(pub Vec<u8>);

impl Wire for Bytes {
    fn write(&self, out: &mut Vec<u8>) {
        write_bytes(&self.0, out);
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        Ok(Self(bytes.bytes()?.to_vec()))
    }
}

/// Where code came from. Only errors, and the places of dice in a trace, depend on it.
#[derive(Clone, Debug, Default)]
pub struct Positions {
    pub files: Vec<String>,
    /// One for each instruction.
    pub ops: Vec<Position>,
    /// The first use of each input.
    pub inputs: Vec<Position>,
    /// The clause of each result.
    pub clauses: SmallVec<[Position; 1]>,
}

/// Version 1 ends before the clauses.
impl Wire for Positions {
    fn write(&self, out: &mut Vec<u8>) {
        self.files.write(out);
        self.ops.write(out);
        self.inputs.write(out);
        if !self.clauses.is_empty() {
            self.clauses.write(out);
        }
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        let (files, ops, inputs) = (bytes.read()?, bytes.read()?, bytes.read()?);
        let clauses = if bytes.0.is_empty() { SmallVec::new() } else { bytes.read()? };
        Ok(Self { files, ops, inputs, clauses })
    }
}

impl Positions {
    pub(crate) fn place(&self, position: Position) -> Option<SourcePlace> {
        let file = match position.file.checked_sub(1) {
            Some(file) => Some((self.files.get(file as usize)?.clone(), position.line)),
            None => None,
        };
        let start = position.start as usize;
        Some(SourcePlace { file, span: start..start.saturating_add(position.length as usize) })
    }
}

/// A run of source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// An index into the files, from 1. File 0 is the formula itself.
    pub file: u32,
    pub line: u32,
    pub start: u32,
    pub length: u32,
}

wire_fields!(Position { file, line, start, length });

impl Position {
    /// Where another lies within it, counted from its start.
    pub(crate) fn locate(self, inner: Self) -> Option<Range<usize>> {
        let start = inner.start.checked_sub(self.start).filter(|_| inner.file == self.file)?;
        let end = start.checked_add(inner.length).filter(|&end| end <= self.length)?;
        Some(start as usize..end as usize)
    }
}
