//! What a run keeps between its frames.

use super::heap::{Handle, Heap, Val};
use super::layout::{FileId, Layout, Map};
use crate::bytecode::Constant;

/// What lasts from frame to frame, beside the heap.
#[derive(Clone, Default)]
pub(super) struct Lasting {
    /// Each file's shared instance, which is unset until it is first imported.
    pub shared: Vec<Val>,
    /// The files whose shared instance is running, innermost last.
    pub running: Vec<FileId>,
    /// Each name as text.
    pub spellings: Vec<Val>,
    /// The text that each name last had from the host. It seldom changes, so it is seldom copied.
    pub recent: Vec<Handle>,
    /// The unit's texts that are on the heap, by their address and length.
    literals: Map<(usize, usize), Val>,
    /// Room to build a text in.
    pub scratch: String,
}

impl Lasting {
    /// The start of a run, with a value for each of the unit's constants.
    pub fn new(layout: &Layout, heap: &mut Heap) -> (Self, Vec<Val>) {
        let mut lasting = Self {
            shared: vec![Val::Unset; layout.files.len()],
            spellings: layout.names.iter().map(|name| heap.keep_text(&name.written)).collect(),
            recent: vec![Handle::default(); layout.names.len()],
            ..Self::default()
        };
        let main = heap.add_object(FileId(0), layout.files[0].slots.len());
        lasting.shared[0] = heap.keep(main);
        let unit = &layout.module.unit;
        let value = |constant: &Constant| match *constant {
            Constant::Null => Val::Null,
            Constant::Bool(holds) => holds.into(),
            Constant::Int(whole) => Val::Int(whole),
            Constant::Number(number) => (number as f32).into(),
            Constant::Text(text) => lasting.literal(&unit.texts[text], heap),
        };
        let constants = unit.constants.iter().map(value).collect();
        (lasting, constants)
    }

    /// A text that lies among the unit's own, and so is known by its address.
    pub fn literal(&mut self, text: &str, heap: &mut Heap) -> Val {
        let place = (text.as_ptr().addr(), text.len());
        *self.literals.entry(place).or_insert_with(|| heap.keep_text(text))
    }

    /// Starts a frame, whatever the last one left undone. Returns the main instance.
    pub fn begin(&mut self) -> Val {
        self.running.clear();
        self.running.push(FileId(0));
        self.scratch.clear();
        self.scratch.shrink_to(4096);
        self.shared[0]
    }
}
