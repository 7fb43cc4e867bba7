//! Saves: a run's variables as JSON. This is a stored format, so every later release must load it.
//!
//! Everything is filed by name, and so outlives edits to the script. Values that can be shared lie in one
//! list of cells, and are referred to by their places there.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::heap::{Bound, CELL_BYTES, EXTRA_BYTES, Handle, Heap, Val};
use super::host::{Callback, Object};
use super::lasting::Lasting;
use super::layout::{FileId, Layout, Map, Member, MemberKey, SlotId};
use super::native::Native;
use crate::base::map::Set;
use crate::base::message::quoted;
use crate::bytecode::{FunctionId, Op};
use crate::dynamic::envelope::{Envelope, damaged, load_dice, save_dice};
use crate::{Error, Result, Seeded};

const ENVELOPE: Envelope = Envelope { format: "rollvm-script", version: 1 };

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedRun {
    random: String,
    /// The main file's instance is the first.
    cells: Vec<SavedCell>,
    /// The instances that `import` gives.
    imported: Vec<u32>,
    callbacks: Vec<(u32, SavedValue)>,
    callbacks_made: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SavedValue {
    Null,
    Bool(bool),
    Int(i32),
    /// As text, since JSON has no infinity.
    Float(String),
    /// A bare word, which may name a function of the game's.
    Word(String),
    Host(u32),
    Cell(u32),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum SavedCell {
    Text(String),
    /// In hex, which takes no time to convert.
    Big(String),
    Array(Vec<SavedValue>),
    /// `declared` has a variable's name for each `var` that has run.
    Object {
        file: String,
        members: BTreeMap<String, SavedValue>,
        declared: Vec<String>,
    },
    Function {
        name: String,
        this: SavedValue,
    },
}

/// An altered save with its checksum put right. Fuzzers use this to get as far as the checks.
pub fn reseal(bytes: &[u8]) -> Option<Vec<u8>> {
    ENVELOPE.reseal::<SavedRun>(bytes)
}

/// The names by which a save knows what a file has no name for.
struct FileNames {
    /// For each slot that records a `var`: its variable's name, and from the second `var` of that its count.
    declarations: Vec<(SlotId, String)>,
    /// An anonymous one goes by the variable that is given it alone, as in `var heal`, or else by its
    /// place among them all, as in `2 of 3`.
    function_names: Map<FunctionId, String>,
    /// Of two with one name, the later hides the earlier.
    functions: Map<String, FunctionId>,
}

impl FileNames {
    /// `bodies` is the top level of every file, in ascending order.
    fn of(layout: &Layout, bodies: &[usize], file: FileId) -> Self {
        let (unit, file) = (&layout.module.unit, &layout.files[file.index()]);
        let (mut declarations, mut last, mut counts) =
            (Vec::new(), "", Map::<&str, usize>::default());
        for op in &unit.code[unit.body(file.body)] {
            let &Op::Native(native, slot, _) = op else { continue };
            match file.slots.get(slot as usize).filter(|_| native == Native::Store as u8) {
                Some(Some(name)) => last = &layout.names[name.index()].written,
                Some(None) => {
                    let count = counts.entry(last).or_default();
                    *count += 1;
                    declarations.push((
                        SlotId(slot),
                        if *count == 1 { last.to_owned() } else { format!("{last} {count}") },
                    ));
                }
                None => {}
            }
        }
        let next_body = bodies.get(bodies.partition_point(|&it| it <= file.body.index()));
        let own = file.body.index() + 1..next_body.copied().unwrap_or(unit.functions.len());
        let is_anonymous =
            |&id: &usize| unit.functions[id].name.is_none() && unit.functions[id].values.is_some();
        let anonymous = Vec::from_iter(own.filter(is_anonymous));
        let counted = (1..)
            .zip(&anonymous)
            .map(|(place, &id)| (FunctionId::new(id), format!("{place} of {}", anonymous.len())));
        let named = file
            .functions
            .iter()
            .map(|&(name, id)| (id, layout.names[name.index()].written.to_string()));
        let mut given = BTreeMap::<&str, Vec<usize>>::new();
        for pair in unit.code[unit.body(file.body)].array_windows() {
            if let &[Op::Native(make, id, _), Op::Native(store, slot, _)] = pair
                && [make, store] == [Native::Bind as u8, Native::Store as u8]
                && anonymous.binary_search(&(id as usize)).is_ok()
                && let Some(Some(name)) = file.slots.get(slot as usize)
            {
                given.entry(&layout.names[name.index()].written).or_default().push(id as usize);
            }
        }
        let alone = given.iter().filter(|(_, ids)| ids.len() == 1);
        let held = alone.map(|(name, ids)| (FunctionId::new(ids[0]), format!("var {name}")));
        let all = Vec::from_iter(named.chain(held).chain(counted));
        let functions = all.iter().map(|(id, name)| (name.clone(), *id)).collect();
        Self { declarations, function_names: all.into_iter().rev().collect(), functions }
    }
}

/// What is needed to turn ids into names and back.
struct Directory<'a> {
    layout: &'a Layout,
    bodies: Vec<usize>,
    files: Map<FileId, FileNames>,
}

impl<'a> Directory<'a> {
    fn new(layout: &'a Layout) -> Self {
        let mut bodies = Vec::from_iter(layout.files.iter().map(|file| file.body.index()));
        bodies.sort_unstable();
        Self { layout, bodies, files: Map::default() }
    }

    fn of(&mut self, file: FileId) -> &FileNames {
        self.files.entry(file).or_insert_with(|| FileNames::of(self.layout, &self.bodies, file))
    }
}

/// Every cell that a run can reach, the main instance first, and the place of each among them.
fn reach(heap: &Heap, lasting: &Lasting, mut see: impl FnMut(Val)) -> (Vec<Val>, Map<Handle, u32>) {
    let (mut cells, mut places, mut next) = (Vec::new(), Map::default(), 0);
    let words: Set<Handle> = lasting.spellings.iter().filter_map(|word| word.handle()).collect();
    let mut add = |value: Val, cells: &mut Vec<Val>| {
        see(value);
        if let Some(at) = value.handle().filter(|at| !words.contains(at)) {
            places.entry(at).or_insert_with(|| {
                cells.push(value);
                cells.len() as u32 - 1
            });
        }
    };
    lasting
        .shared
        .iter()
        .chain(heap.lent.functions.values())
        .for_each(|&root| add(root, &mut cells));
    while let Some(at) = cells.get(next).and_then(|cell| cell.handle()) {
        heap.inside(at, |value| add(value, &mut cells));
        next += 1;
    }
    (cells, places)
}

/// The host's objects that a run holds, in order.
pub(super) fn objects(heap: &Heap, lasting: &Lasting) -> Vec<Object> {
    let mut objects = std::collections::BTreeSet::new();
    reach(heap, lasting, |value| {
        objects.extend(if let Val::Foreign(it) = value { Some(it) } else { None })
    });
    objects.into_iter().collect()
}

pub(super) fn write(layout: &Layout, heap: &Heap, lasting: &Lasting, dice: &Seeded) -> Vec<u8> {
    let ((cells, places), mut directory) = (reach(heap, lasting, drop), Directory::new(layout));
    let members: Map<MemberKey, &str> =
        layout.names.iter().map(|name| (name.key, name.member())).collect();
    let value = |value: Val| match (value, value.handle().and_then(|at| places.get(&at))) {
        (_, Some(&place)) => SavedValue::Cell(place),
        (Val::Bool(holds), _) => SavedValue::Bool(holds.get()),
        (Val::Int(whole), _) => SavedValue::Int(whole),
        (Val::Float(bits), _) => SavedValue::Float(bits.get().to_string()),
        (Val::Foreign(Object(number)), _) => SavedValue::Host(number),
        (Val::Text(at), _) => SavedValue::Word(heap.text(at).to_string()),
        _ => SavedValue::Null,
    };
    let cell = |cell: Val| match cell {
        Val::Text(at) => SavedCell::Text(heap.text(at).to_string()),
        Val::BigNumber(at) => SavedCell::Big(format!("{:x}", heap.big(at))),
        Val::Array(at) => SavedCell::Array(heap.array(at).iter().copied().map(value).collect()),
        Val::Object(at) => {
            let (object, file) = (heap.object(at), &layout.files[heap.object(at).file.index()]);
            let slots = file
                .slots
                .iter()
                .zip(&object.slots)
                .filter_map(|(&name, &it)| Some((layout.names[name?.index()].key, it)));
            let set = slots.chain(object.extras.iter().copied()).filter(|(_, it)| it.is_set());
            let declared = directory
                .of(object.file)
                .declarations
                .iter()
                .filter(|(slot, _)| object.slots[slot.index()].is_set());
            SavedCell::Object {
                file: file.path.clone(),
                members: set.map(|(key, it)| (members[&key].to_owned(), value(it))).collect(),
                declared: declared.map(|(_, name)| name.clone()).collect(),
            }
        }
        Val::Function(at)
            if let Bound { function, this: this @ Val::Object(object) } = *heap.function(at) =>
        {
            let name = directory.of(heap.object(object).file).function_names.get(&function);
            SavedCell::Function { name: name.cloned().unwrap_or_default(), this: value(this) }
        }
        // Only hand-made bytecode binds a function to anything else.
        _ => SavedCell::Array(Vec::new()),
    };
    ENVELOPE.seal(SavedRun {
        random: save_dice(dice),
        cells: cells.into_iter().map(cell).collect(),
        imported: lasting.shared[1..].iter().filter_map(|it| Some(places[&it.handle()?])).collect(),
        callbacks: heap
            .lent
            .functions
            .iter()
            .map(|(callback, &it)| (callback.0, value(it)))
            .collect(),
        callbacks_made: heap.lent.count,
    })
}

fn changed(what: &str, name: &str) -> Error {
    let message =
        format!("the save holds the {what} {}, which this script does not have", quoted(name));
    Error::new("script-changed", message)
        .with_help("load it with the script that made it, or start a new run")
}

/// Fills in a run that has yet to start, and returns its dice.
pub(super) fn read(
    layout: &Layout,
    heap: &mut Heap,
    lasting: &mut Lasting,
    bytes: &[u8],
) -> Result<Seeded> {
    let saved: SavedRun = ENVELOPE.open(bytes)?;
    let words = layout
        .names
        .iter()
        .zip(&lasting.spellings)
        .map(|(name, &word)| (&*name.written, word))
        .collect();
    let mut loader = Loader { directory: Directory::new(layout), heap, cells: Vec::new(), words };
    loader.make_cells(&saved.cells, lasting.shared[0], bytes.len())?;
    loader.bind_functions(&saved.cells)?;
    loader.fill_cells(&saved.cells)?;
    for place in saved.imported {
        let Val::Object(at) = loader.value(&SavedValue::Cell(place))? else {
            return Err(damaged("an import is no object"));
        };
        let shared = &mut lasting.shared[loader.heap.object(at).file.index()];
        *shared = if shared.is_set() { *shared } else { loader.heap.keep(Val::Object(at)) };
    }
    for (number, function) in &saved.callbacks {
        let Val::Function(at) = loader.value(function)? else {
            return Err(damaged("a callback is no function"));
        };
        loader.heap.lend(at, Some(Callback(*number)));
    }
    heap.lent.count = heap.lent.count.max(saved.callbacks_made);
    load_dice(&saved.random)
}

struct Loader<'a> {
    directory: Directory<'a>,
    heap: &'a mut Heap,
    cells: Vec<Val>,
    words: Map<&'a str, Val>,
}

impl Loader<'_> {
    fn value(&mut self, saved: &SavedValue) -> Result<Val> {
        Ok(match saved {
            SavedValue::Null => Val::Null,
            SavedValue::Bool(holds) => (*holds).into(),
            SavedValue::Int(whole) => Val::Int(*whole),
            SavedValue::Float(text) => text.parse::<f32>().map_err(damaged)?.into(),
            SavedValue::Word(word) => {
                self.words.get(&**word).copied().unwrap_or_else(|| self.heap.add_text(word))
            }
            SavedValue::Host(number) => Val::Foreign(Object(*number)),
            SavedValue::Cell(place) => {
                *self.cells.get(*place as usize).ok_or_else(|| damaged("a cell is missing"))?
            }
        })
    }

    /// Makes every cell but the functions, with nothing in it that could refer to another.
    fn make_cells(&mut self, saved: &[SavedCell], main: Val, save_bytes: usize) -> Result<()> {
        let layout = self.directory.layout;
        let files: Map<String, usize> =
            layout.files.iter().map(|it| it.path.to_lowercase()).zip(0..).collect();
        // The main file may have been given another name.
        let Some(SavedCell::Object { file: main_path, .. }) = saved.first() else {
            return Err(damaged("it has no main file"));
        };
        let most =
            layout.module.unit.limits.memory_bytes.max(save_bytes.saturating_mul(CELL_BYTES));
        self.cells.push(main);
        for cell in &saved[1..] {
            self.cells.push(match cell {
                SavedCell::Text(text) => self.heap.add_text(text),
                SavedCell::Big(hex) => {
                    self.heap.add_big(dashu_int::IBig::from_str_radix(hex, 16).map_err(damaged)?)
                }
                SavedCell::Array(items) => self.heap.add_array(vec![Val::Null; items.len()]),
                SavedCell::Function { .. } => Val::Null,
                SavedCell::Object { file, .. } => {
                    let known = files
                        .get(&file.to_lowercase())
                        .copied()
                        .or((file == main_path).then_some(0));
                    let file = known.ok_or_else(|| changed("file", file))?;
                    self.heap.add_object(FileId::new(file), layout.files[file].slots.len())
                }
            });
            if self.heap.bytes() > most {
                return Err(Error::new(
                    "out-of-memory",
                    format!("the save needs more than {most} bytes of memory"),
                ));
            }
        }
        Ok(())
    }

    fn bind_functions(&mut self, saved: &[SavedCell]) -> Result<()> {
        for (place, cell) in saved.iter().enumerate() {
            let SavedCell::Function { name, this } = cell else { continue };
            let this @ Val::Object(at) = self.value(this)? else {
                return Err(damaged("a function has no instance"));
            };
            let known = self.directory.of(self.heap.object(at).file).functions.get(name);
            let &function = known.ok_or_else(|| changed("function", name))?;
            self.cells[place] = self.heap.add_function(Bound { function, this });
        }
        Ok(())
    }

    fn fill_cells(&mut self, saved: &[SavedCell]) -> Result<()> {
        let layout = self.directory.layout;
        let keys: Map<&str, MemberKey> =
            layout.names.iter().map(|name| (name.member(), name.key)).collect();
        for (place, cell) in saved.iter().enumerate() {
            match (cell, self.cells[place]) {
                (SavedCell::Array(items), Val::Array(at)) => {
                    for (index, item) in items.iter().enumerate() {
                        self.heap.array_mut(at)[index] = self.value(item)?;
                    }
                }
                (SavedCell::Object { members, declared, .. }, Val::Object(at)) => {
                    let file = self.heap.object(at).file;
                    // The script has no way to reach a member whose name it never mentions.
                    for (&key, value) in
                        members.iter().filter_map(|(name, value)| Some((keys.get(&**name)?, value)))
                    {
                        let value = self.value(value)?;
                        match layout.members.get(&(file, key)) {
                            Some(Member::Variable(slot)) => {
                                self.heap.object_mut(at).slots[slot.index()] = value
                            }
                            Some(Member::Function(_)) => {}
                            None => {
                                self.heap.object_mut(at).extras.push((key, value));
                                self.heap.grew(EXTRA_BYTES);
                            }
                        }
                    }
                    let declared: Set<&String> = declared.iter().collect();
                    for (slot, _) in self
                        .directory
                        .of(file)
                        .declarations
                        .iter()
                        .filter(|(_, name)| declared.contains(name))
                    {
                        self.heap.object_mut(at).slots[slot.index()] = true.into();
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}
