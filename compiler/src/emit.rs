//! Assembling a unit of bytecode. Every front end emits through this.
//!
//! Functions are declared first and may be written in any order, even one in the middle of another.

use std::ops::Range;
use std::sync::Arc;

pub(crate) use rollvm::internal::Map;
use rollvm::internal::{Function, FunctionId, Global, Local, MAX_OPS, Op, Position, TextId, Unit};
use smallvec::SmallVec;

use crate::diagnostic::Diagnostic;
use crate::source::Source;

/// The most bytes of text in one unit. Nested pools repeat their notation, so this can outgrow the
/// source.
const MAX_TEXT: usize = 16 << 20;

#[derive(Default)]
struct Draft {
    function: Function,
    code: Vec<Op>,
    positions: Vec<Position>,
}

#[derive(Default)]
pub(crate) struct Emitter {
    /// The tables so far. Its code and functions are filled in by [`join`](Self::join).
    /// In a box, since it is large and is handed on many times.
    pub unit: Box<Unit>,
    /// The source of the instructions being emitted.
    pub at: Position,
    drafts: SmallVec<[Draft; 1]>,
    current: usize,
    ops: usize,
    interned: Map<Box<str>, TextId>,
    /// The number of each file, by its address.
    files: Map<usize, u32>,
    sources: Vec<Arc<Source>>,
}

impl Emitter {
    /// Reserves a function, to be written later.
    pub fn declare(&mut self, function: Function) -> FunctionId {
        self.drafts.push(Draft { function, ..Draft::default() });
        FunctionId::new(self.drafts.len() - 1)
    }

    /// Sends what follows to the end of this function. Returns the one it went to before.
    pub fn write_to(&mut self, id: FunctionId) -> FunctionId {
        FunctionId::new(std::mem::replace(&mut self.current, id.index()))
    }

    /// The id of the function being written.
    pub fn writing(&self) -> FunctionId {
        FunctionId::new(self.current)
    }

    /// The function being written.
    pub fn function(&mut self) -> &mut Function {
        &mut self.drafts[self.current].function
    }

    /// Makes room for about this many more instructions.
    pub fn reserve(&mut self, ops: usize) {
        let draft = &mut self.drafts[self.current];
        draft.code.reserve(ops);
        draft.positions.reserve(ops);
    }

    /// Appends an instruction. Once the unit is full, it only counts them.
    #[inline]
    pub fn op(&mut self, op: Op) {
        self.ops += 1;
        if self.ops <= MAX_OPS {
            let draft = &mut self.drafts[self.current];
            draft.code.push(op);
            draft.positions.push(self.at);
        }
    }

    pub fn ops(&mut self, ops: impl IntoIterator<Item = Op>) {
        ops.into_iter().for_each(|op| self.op(op));
    }

    /// Whether the unit is too large, so that emitting more is pointless.
    pub fn is_full(&self) -> bool {
        self.ops > MAX_OPS || self.unit.texts.bytes() > MAX_TEXT
    }

    /// A new number variable of the function being written.
    pub fn local(&mut self) -> Local {
        let numbers = &mut self.function().numbers;
        numbers.count += 1;
        Local(numbers.count - 1)
    }

    pub fn global(&mut self) -> Global {
        self.unit.globals += 1;
        Global(self.unit.globals - 1)
    }

    /// A text that has the same id as every other equal one made here.
    pub fn intern(&mut self, text: &str) -> TextId {
        if let Some(&id) = self.interned.get(text) {
            return id;
        }
        let id = self.unit.texts.push(text);
        self.interned.insert(text.into(), id);
        id
    }

    /// The position of some bytes of a file, or of the formula itself.
    #[inline]
    pub fn position(&mut self, file: Option<&Arc<Source>>, range: Range<usize>) -> Position {
        let (start, length) = (range.start as u32, range.len() as u32);
        let Some((source, name)) = file.and_then(|source| Some((source, source.name.as_ref()?)))
        else {
            return Position { file: 0, line: 0, start, length };
        };
        Position {
            file: self.file(source, name),
            line: source.line_of(range.start) as u32,
            start,
            length,
        }
    }

    #[inline(never)]
    fn file(&mut self, source: &Arc<Source>, name: &str) -> u32 {
        *self.files.entry(Arc::as_ptr(source).addr()).or_insert_with(|| {
            // Holding the source keeps its address from being reused.
            self.sources.push(Arc::clone(source));
            self.unit.positions.files.push(name.into());
            self.sources.len() as u32
        })
    }

    /// Joins the functions and verifies the whole.
    #[cfg(any(feature = "scripts", feature = "rules"))]
    pub fn finish(self) -> Result<rollvm::internal::Verified, Diagnostic> {
        Ok(rollvm::internal::verify(self.join()?)?)
    }

    /// Joins the functions into a unit.
    pub fn join(mut self) -> Result<Box<Unit>, Diagnostic> {
        if self.is_full() {
            let message = format!(
                "the program is over the size limit of {MAX_OPS} instructions or {} MiB of text",
                MAX_TEXT >> 20
            );
            return Err(Diagnostic::error("program-too-large", message));
        }
        let unit = &mut self.unit;
        for mut draft in self.drafts {
            if unit.code.is_empty() {
                (unit.code, unit.positions.ops) = (draft.code, draft.positions);
            } else {
                unit.code.append(&mut draft.code);
                unit.positions.ops.append(&mut draft.positions);
            }
            unit.functions.push(Function { end: unit.code.len() as u32, ..draft.function });
        }
        Ok(self.unit)
    }
}
