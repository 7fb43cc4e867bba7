//! The `.rbc` container: magic, version, sections and a checksum.
//!
//! Entries stay encoded until they are asked for, so a large library costs little more than its file.

use super::{Bytes, Language, Unit, Verified, verify};
use crate::base::wire::{Reader, Wire, wire_fields, write_bytes};
use crate::{Error, Result};

/// As in PNG, the odd bytes expose a transfer that treated the file as text.
const MAGIC: &[u8] = b"\x89RBC\r\n";
const VERSION: u16 = 1;
const ENTRIES: u8 = 1;
const POSITIONS: u8 = 2;

/// The size of the largest `.rbc` file.
pub const MAX_BYTES: usize = 32 << 20;

/// A named, encoded unit.
#[derive(Clone, Debug, Default)]
pub(crate) struct Entry {
    pub name: String,
    unit: Bytes,
    /// Empty when stripped.
    positions: Bytes,
}

wire_fields!(Entry { name, unit }..Entry::default());

impl Entry {
    pub fn new(name: &str, unit: &Verified) -> Self {
        let stripped = unit.positions.ops.is_empty();
        let positions = Bytes(if stripped { Vec::new() } else { unit.positions.to_wire() });
        Self { name: name.to_owned(), unit: Bytes(unit.to_wire()), positions }
    }

    /// At least what the entry adds to a file.
    pub fn size(&self) -> usize {
        self.name.len() + self.unit.0.len() + self.positions.0.len() + 16
    }

    pub fn load(&self) -> Result<Verified> {
        let mut unit: Unit = Reader(&self.unit.0).read_all()?;
        if !self.positions.0.is_empty() {
            unit.positions = Reader(&self.positions.0).read_all()?;
        }
        verify(unit)
    }
}

pub(crate) fn encode(entries: &Vec<Entry>, keep_positions: bool) -> Vec<u8> {
    let mut out = [MAGIC, &VERSION.to_le_bytes()].concat();
    out.push(ENTRIES);
    write_bytes(&entries.to_wire(), &mut out);
    if keep_positions && entries.iter().any(|entry| !entry.positions.0.is_empty()) {
        let positions: Vec<Bytes> = entries.iter().map(|entry| entry.positions.clone()).collect();
        out.push(POSITIONS);
        write_bytes(&positions.to_wire(), &mut out);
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
    decode(bytes)?.first().map_or(Ok(Language::Formula), |entry| Reader(&entry.unit.0).read())
}

pub(crate) fn too_large() -> Error {
    let message = format!("the bytecode is over the limit of {} MiB", MAX_BYTES >> 20);
    Error::new("bytecode-too-large", message).with_help("split it into several files")
}

pub(crate) fn decode(bytes: &[u8]) -> Result<Vec<Entry>> {
    let mut sections = Reader(open(bytes)?);
    if sections.read::<u8>()? != ENTRIES {
        return Err(Error::bad_bytecode("the entries are missing"));
    }
    let mut entries: Vec<Entry> = Reader(sections.bytes()?).read_all()?;
    if !sections.0.is_empty() {
        let (id, section): (u8, Bytes) = sections.read_all()?;
        let positions: Vec<Bytes> = Reader(&section.0).read_all()?;
        if id != POSITIONS || positions.len() != entries.len() {
            return Err(Error::bad_bytecode("a section is not understood"));
        }
        entries.iter_mut().zip(positions).for_each(|(entry, found)| entry.positions = found);
    }
    Ok(entries)
}

/// Checks the envelope and returns the sections within.
fn open(bytes: &[u8]) -> Result<&[u8]> {
    let damaged = |how: &str| {
        Error::new("damaged-file", format!("the bytecode is damaged: {how}"))
            .with_help("copy or compile the file again")
    };
    if bytes.len() > MAX_BYTES {
        return Err(too_large());
    }
    if !is_bytecode(bytes) && (bytes.is_empty() || !MAGIC.starts_with(bytes)) {
        return Err(Error::new("not-bytecode", "this is not rollvm bytecode")
            .with_help("make an .rbc file by compiling its source"));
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
    Ok(&content[header..])
}
