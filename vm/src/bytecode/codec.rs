//! The `.rbc` container: magic, version, sections and a checksum.
//!
//! Entries stay encoded until they are asked for, so a large library costs little more than its file.

use super::shared::{Contents, Shared};
use super::{Bytes, Language, Op, Unit, Verified, verify};
use crate::base::number::Unary;
use crate::base::wire::{Reader, Wire, wire_fields, write_bytes};
use crate::{Error, Result};

/// As in PNG, the odd bytes expose a transfer that treated the file as text.
const MAGIC: &[u8] = b"\x89RBC\r\n";
/// A file that needs nothing from version 2 is still written as version 1.
const VERSION: u16 = 2;
const ENTRIES: u8 = 1;
const POSITIONS: u8 = 2;
const CONTENTS: u8 = 3;

/// The size of the largest `.rbc` file.
pub const MAX_BYTES: usize = 32 << 20;

/// Version 1 has the modifiers whose tags are below this.
const FIRST_NEW_MODIFIER: u8 = 12;

/// An encoded unit: one that has a name, or else a shared one.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    pub name: String,
    unit: Bytes,
    /// Empty when stripped.
    positions: Bytes,
    /// Empty unless it is shared.
    contents: Bytes,
    /// Whether version 1 cannot hold it.
    is_new: bool,
}

wire_fields!(Entry { name, unit }..Entry::default());

impl Entry {
    pub fn new(name: &str, unit: &Verified) -> Self {
        Self { name: name.to_owned(), ..Self::unnamed(unit) }
    }

    pub fn shared(shared: &Shared) -> Self {
        Self {
            contents: Bytes(shared.contents.to_wire()),
            is_new: true,
            ..Self::unnamed(&shared.unit)
        }
    }

    fn unnamed(unit: &Unit) -> Self {
        let stripped = unit.positions.ops.is_empty();
        let positions = Bytes(if stripped { Vec::new() } else { unit.positions.to_wire() });
        let asked = unit.groups.iter().flat_map(|site| site.dice.questions.iter().flatten());
        let mut modifiers = unit.pools.iter().flat_map(|site| &site.dice.modifiers).chain(asked);
        let is_new = !unit.positions.clauses.is_empty()
            || unit.pools.iter().any(|site| !site.dice.is_ordinary())
            || modifiers.any(|modifier| modifier.to_wire()[0] >= FIRST_NEW_MODIFIER)
            || unit.groups.iter().any(|site| site.dice.function().is_some())
            || unit
                .code
                .iter()
                .any(|op| matches!(op, Op::Given | Op::Join(..) | Op::Unary(Unary::NoRow)));
        Self { unit: Bytes(unit.to_wire()), positions, is_new, ..Self::default() }
    }

    /// At least what the entry adds to a file.
    pub fn size(&self) -> usize {
        self.name.len() + self.unit.0.len() + self.positions.0.len() + self.contents.0.len() + 20
    }

    pub fn load(&self) -> Result<Verified> {
        verify(self.unit()?)
    }

    pub fn language(&self) -> Result<Language> {
        Reader(&self.unit.0).read()
    }

    /// The formulas that share it, if any do.
    pub fn contents(&self) -> Result<Option<Contents>> {
        (!self.contents.0.is_empty()).then(|| Reader(&self.contents.0).read_all()).transpose()
    }

    /// As [`load`](Self::load), unless it is not shared.
    pub fn load_shared(&self) -> Result<Option<Shared>> {
        self.contents()?.map(|contents| Shared::new(self.unit()?, contents)).transpose()
    }

    fn unit(&self) -> Result<Unit> {
        let mut unit: Unit = Reader(&self.unit.0).read_all()?;
        if !self.positions.0.is_empty() {
            unit.positions = Reader(&self.positions.0).read_all()?;
        }
        Ok(unit)
    }
}

pub(crate) fn encode(entries: &Vec<Entry>, keep_positions: bool) -> Vec<u8> {
    let column = |part: fn(&Entry) -> &Bytes| {
        let parts: Vec<Bytes> = entries.iter().map(part).cloned().collect();
        parts.iter().any(|part| !part.0.is_empty()).then(|| parts.to_wire())
    };
    let positions = keep_positions.then(|| column(|entry| &entry.positions)).flatten();
    let contents = column(|entry| &entry.contents);
    let version = if entries.iter().any(|entry| entry.is_new) { VERSION } else { 1 };
    let mut out = [MAGIC, &version.to_le_bytes()].concat();
    for (id, section) in
        [(ENTRIES, Some(entries.to_wire())), (POSITIONS, positions), (CONTENTS, contents)]
    {
        if let Some(section) = section {
            out.push(id);
            write_bytes(&section, &mut out);
        }
    }
    seal(out)
}

/// Appends the checksum. Fuzzers use this to get their bytes as far as the verifier.
pub fn seal(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    bytes
}

/// Whether bytes start as an `.rbc` file does.
pub fn is_bytecode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// The front end that made an `.rbc` file.
pub fn language_of(bytes: &[u8]) -> Result<Language> {
    decode(bytes)?.first().map_or(Ok(Language::Formula), Entry::language)
}

pub(crate) fn too_large() -> Error {
    let message = format!("the bytecode is over the limit of {} MiB", MAX_BYTES >> 20);
    Error::new("bytecode-too-large", message).with_help("split it into several files")
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Vec<Entry>> {
    let (version, mut sections) = open(bytes)?;
    if sections.read::<u8>()? != ENTRIES {
        return Err(Error::bad_bytecode("the entries are missing"));
    }
    let mut entries: Vec<Entry> = Reader(sections.bytes()?).read_all()?;
    entries.iter_mut().for_each(|entry| entry.is_new = version > 1);
    let mut last = ENTRIES;
    while !sections.0.is_empty() {
        let id = sections.read()?;
        let parts: Vec<Bytes> = Reader(sections.bytes()?).read_all()?;
        if id <= std::mem::replace(&mut last, id) || id > CONTENTS || parts.len() != entries.len() {
            return Err(Error::bad_bytecode("a section is not understood"));
        }
        for (entry, part) in entries.iter_mut().zip(parts) {
            *if id == POSITIONS { &mut entry.positions } else { &mut entry.contents } = part;
        }
    }
    Ok(entries)
}

fn not_bytecode(bytes: &[u8]) -> Error {
    let compile = "make an .rbc file by compiling its source";
    // Converting line ends or the encoding changes the bytes around the letters.
    let has_letters = bytes.windows(3).take(MAGIC.len()).any(|it| it == &MAGIC[1..4]);
    let (cause, help) = match bytes {
        [] => (": the file is empty", compile),
        [0x80..=0xff, ..] if has_letters => (
            ": it was changed by being copied as text",
            "copy it again as binary. For Git, put `*.rbc binary` in .gitattributes",
        ),
        _ => ("", compile),
    };
    Error::new("not-bytecode", format!("this is not rollvm bytecode{cause}")).with_help(help)
}

/// Checks the envelope, and returns the version and the sections within.
fn open(bytes: &[u8]) -> Result<(u16, Reader<'_>)> {
    let damaged = |how: &str| {
        Error::new("damaged-file", format!("the bytecode is damaged: {how}"))
            .with_help("copy or compile the file again")
    };
    if bytes.len() > MAX_BYTES {
        return Err(too_large());
    }
    if !is_bytecode(bytes) && (bytes.is_empty() || !MAGIC.starts_with(bytes)) {
        return Err(not_bytecode(bytes));
    }
    let header = MAGIC.len() + 2;
    let whole = bytes.split_last_chunk().filter(|(content, _)| content.len() >= header);
    let (content, checksum) = whole.ok_or_else(|| damaged("it is cut short"))?;
    let version = u16::from_le_bytes([content[header - 2], content[header - 1]]);
    // The version comes first because a later one may be checksummed differently.
    if version > VERSION {
        let message = format!("the bytecode has format version {version}, newer than {VERSION}");
        return Err(Error::new("newer-version", message)
            .with_help("upgrade rollvm, or compile the file again with this release"));
    }
    if version == 0 || crc32fast::hash(content) != u32::from_le_bytes(*checksum) {
        return Err(damaged("it is cut short or altered, so its checksum does not match"));
    }
    Ok((version, Reader(&content[header..])))
}
