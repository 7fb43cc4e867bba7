//! A script's values, and the heap that holds the large ones.
//!
//! Values are plain words, so registers copy them for nothing. The heap is swept by marking, which
//! frees cycles too. A handle stays valid while a root reaches it; only `collect` ends that.

use std::collections::BTreeMap;
use std::sync::Arc;

use dashu_base::BitTest;
use dashu_int::IBig;

use super::host::{self, Callback};
use super::layout::{FileId, Map, MemberKey};
use crate::bytecode::FunctionId;
pub(super) use crate::cost::dynamic::{CALLBACK_BYTES, CELL_BYTES, EXTRA_BYTES, VAL_BYTES};

/// The index of a cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Handle(u32);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Val {
    /// A variable whose `var` has not run. Wherever it is not looked for, it acts as null.
    #[default]
    Unset,
    Null,
    Bool(Flag),
    Int(i32),
    Float(Bits),
    Text(Handle),
    Array(Handle),
    Object(Handle),
    Function(Handle),
    BigNumber(Handle),
    /// One of the host's objects.
    Foreign(host::Object),
}

// With every payload a 32-bit integer, a value is a pair of machine registers and never goes
// through memory in pieces.

/// A boolean, 32 bits wide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Flag(u32);

/// A float, as its bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bits(u32);

impl Flag {
    #[inline(always)]
    pub fn get(self) -> bool {
        self.0 != 0
    }
}

impl Bits {
    #[inline(always)]
    pub fn get(self) -> f32 {
        f32::from_bits(self.0)
    }
}

impl From<bool> for Val {
    #[inline(always)]
    fn from(holds: bool) -> Self {
        Self::Bool(Flag(holds.into()))
    }
}

impl From<f32> for Val {
    #[inline(always)]
    fn from(number: f32) -> Self {
        Self::Float(Bits(number.to_bits()))
    }
}

impl Val {
    #[inline(always)]
    pub fn is_set(self) -> bool {
        !matches!(self, Self::Unset)
    }

    #[inline(always)]
    pub fn or_null(self) -> Self {
        if self.is_set() { self } else { Self::Null }
    }

    /// An integer or a float, exactly.
    #[inline(always)]
    pub fn number(self) -> Option<f64> {
        match self {
            Self::Int(whole) => Some(whole.into()),
            Self::Float(bits) => Some(bits.get().into()),
            _ => None,
        }
    }

    /// A count or a position, which is never beyond the size limits.
    pub fn count(count: usize) -> Self {
        Self::Int(count as i32)
    }

    /// What `Type` calls it.
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Unset | Self::Null => "null",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Float(_) => "float",
            Self::Text(_) => "string",
            Self::Array(_) => "array",
            Self::Object(_) | Self::BigNumber(_) | Self::Foreign(_) => "object",
            Self::Function(_) => "function",
        }
    }

    pub fn handle(self) -> Option<Handle> {
        match self {
            Self::Text(at)
            | Self::Array(at)
            | Self::Object(at)
            | Self::Function(at)
            | Self::BigNumber(at) => Some(at),
            _ => None,
        }
    }
}

/// An instance of a file.
#[derive(Clone)]
pub(super) struct Object {
    pub file: FileId,
    pub slots: Box<[Val]>,
    /// Members that other files gave it, and that its own never mentions.
    pub extras: Vec<(MemberKey, Val)>,
}

/// A function with its instance.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Bound {
    pub function: FunctionId,
    pub this: Val,
}

#[derive(Clone)]
enum Cell {
    Free,
    Text(Arc<str>),
    Array(Vec<Val>),
    Object(Object),
    Function(Bound),
    BigNumber(IBig),
}

/// A heap smaller than this is not worth sweeping.
const LEAST_SWEPT: usize = 64 << 10;

impl Cell {
    fn bytes(&self) -> usize {
        CELL_BYTES
            + match self {
                Self::Free | Self::Function(_) => 0,
                Self::Text(text) => text.len(),
                Self::BigNumber(number) => number.bit_len() / 8,
                Self::Array(items) => items.capacity() * VAL_BYTES,
                Self::Object(object) => {
                    object.slots.len() * VAL_BYTES + object.extras.capacity() * EXTRA_BYTES
                }
            }
    }
}

#[derive(Clone, Default)]
pub(super) struct Heap {
    cells: Vec<Cell>,
    free: Vec<Handle>,
    /// Roots that last as long as the run.
    kept: Vec<Val>,
    pub lent: Lent,
    /// The size of every cell in use, garbage included.
    bytes: usize,
    /// The size after the last collection.
    survived: usize,
}

/// The functions that the host may call back. They are roots until it releases them.
#[derive(Clone, Default)]
pub(super) struct Lent {
    pub functions: BTreeMap<Callback, Val>,
    /// Each by its code and its instance, so that one passed in every frame is kept once.
    known: Map<(FunctionId, Option<Handle>), Callback>,
    /// No number is used twice.
    pub count: u32,
}

macro_rules! accessors {
    ($($name:ident($($mut:tt)?) $variant:ident -> $type:ty;)*) => {$(
        #[inline(always)]
        pub fn $name(&$($mut)? self, at: Handle) -> &$($mut)? $type {
            match &$($mut)? self.cells[at.0 as usize] {
                Cell::$variant(contents) => contents,
                _ => unreachable!("a value that can be reached keeps its cell"),
            }
        }
    )*};
}

impl Heap {
    accessors! {
        text() Text -> Arc<str>;
        array() Array -> Vec<Val>;
        array_mut(mut) Array -> Vec<Val>;
        object() Object -> Object;
        object_mut(mut) Object -> Object;
        function() Function -> Bound;
        big() BigNumber -> IBig;
        big_mut(mut) BigNumber -> IBig;
    }

    /// The callback for a function, which is made under this number or the next if there is none.
    pub fn lend(&mut self, at: Handle, number: Option<Callback>) -> Callback {
        let Bound { function, this } = *self.function(at);
        let Lent { functions, known, count } = &mut self.lent;
        *known.entry((function, this.handle())).or_insert_with(|| {
            let callback = number.unwrap_or(Callback(*count));
            *count = callback.0.saturating_add(1).max(*count);
            functions.insert(callback, Val::Function(at));
            self.bytes += CALLBACK_BYTES;
            callback
        })
    }

    pub fn release(&mut self, callback: Callback) {
        if let Some(Val::Function(at)) = self.lent.functions.remove(&callback) {
            let Bound { function, this } = *self.function(at);
            self.lent.known.remove(&(function, this.handle()));
        }
    }

    /// The values that a cell holds.
    pub fn inside(&self, at: Handle, mut each: impl FnMut(Val)) {
        match &self.cells[at.0 as usize] {
            Cell::Free | Cell::Text(_) | Cell::BigNumber(_) => {}
            Cell::Array(items) => items.iter().copied().for_each(each),
            Cell::Object(Object { slots, extras, .. }) => {
                slots.iter().copied().chain(extras.iter().map(|&(_, value)| value)).for_each(each)
            }
            Cell::Function(bound) => each(bound.this),
        }
    }

    pub fn add_big(&mut self, number: IBig) -> Val {
        Val::BigNumber(self.add(Cell::BigNumber(number)))
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Counts the growth of an array or object.
    pub fn grew(&mut self, bytes: usize) {
        self.bytes += bytes;
    }

    /// Whether a handle, even a stale one, is of this very text.
    #[inline]
    pub fn holds(&self, at: Handle, text: &str) -> bool {
        matches!(self.cells.get(at.0 as usize), Some(Cell::Text(held)) if **held == *text)
    }

    pub fn add_text(&mut self, text: &str) -> Val {
        Val::Text(self.add(Cell::Text(text.into())))
    }

    pub fn add_array(&mut self, items: Vec<Val>) -> Val {
        Val::Array(self.add(Cell::Array(items)))
    }

    pub fn add_object(&mut self, file: FileId, slots: usize) -> Val {
        let slots = vec![Val::Unset; slots].into();
        Val::Object(self.add(Cell::Object(Object { file, slots, extras: Vec::new() })))
    }

    pub fn add_function(&mut self, bound: Bound) -> Val {
        Val::Function(self.add(Cell::Function(bound)))
    }

    fn add(&mut self, cell: Cell) -> Handle {
        self.bytes += cell.bytes();
        let at = self.free.pop().unwrap_or_else(|| {
            self.cells.push(Cell::Free);
            Handle(self.cells.len() as u32 - 1)
        });
        self.cells[at.0 as usize] = cell;
        at
    }

    /// Makes a value last as long as the run.
    pub fn keep(&mut self, value: Val) -> Val {
        self.kept.push(value);
        value
    }

    /// Adds a text that lasts as long as the run.
    pub fn keep_text(&mut self, text: &str) -> Val {
        let text = self.add_text(text);
        self.keep(text)
    }

    /// Whether to collect before growing by this much. Waiting for the heap to double makes the
    /// cost of collecting proportional to what was allocated.
    #[inline]
    pub fn is_due(&self, bytes: usize, limit: usize) -> bool {
        self.bytes.saturating_add(bytes) > (2 * self.survived).max(LEAST_SWEPT).min(limit)
    }

    /// Frees all that the roots do not reach. Returns how many values and cells it looked at.
    pub fn collect(&mut self, roots: [&[Val]; 2]) -> usize {
        let mut marks = Marks { reached: vec![false; self.cells.len()], ..Marks::default() };
        roots
            .into_iter()
            .flatten()
            .chain(&self.kept)
            .chain(self.lent.functions.values())
            .for_each(|&root| marks.reach(root));
        while let Some(at) = marks.waiting.pop() {
            self.inside(at, |value| marks.reach(value));
        }
        self.cells.truncate(marks.reached.iter().rposition(|&is| is).map_or(0, |last| last + 1));
        self.free.clear();
        self.bytes = self.lent.functions.len() * CALLBACK_BYTES;
        // Backwards, so that the lowest cells are reused first and the end of the heap can empty.
        for (index, cell) in self.cells.iter_mut().enumerate().rev() {
            if marks.reached[index] {
                self.bytes += cell.bytes();
            } else {
                *cell = Cell::Free;
                self.free.push(Handle(index as u32));
            }
        }
        self.survived = self.bytes;
        marks.looked_at + marks.reached.len()
    }
}

/// The state of marking. It keeps its own stack, since a linked list may be any length.
#[derive(Default)]
struct Marks {
    reached: Vec<bool>,
    waiting: Vec<Handle>,
    looked_at: usize,
}

impl Marks {
    fn reach(&mut self, value: Val) {
        self.looked_at += 1;
        if let Some(at) = value.handle()
            && !std::mem::replace(&mut self.reached[at.0 as usize], true)
        {
            self.waiting.push(at);
        }
    }
}
