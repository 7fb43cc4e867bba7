//! What every save is wrapped in: its format, its version and a checksum, as JSON.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Seeded};

/// One kind of save.
pub(crate) struct Envelope {
    pub format: &'static str,
    pub version: u32,
}

/// What every version starts with.
#[derive(Deserialize)]
struct Heading {
    format: String,
    version: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct File<W> {
    format: String,
    version: u32,
    /// Of the world as compact JSON, so that a change of spacing or line ends does no harm.
    checksum: u32,
    world: W,
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("a save has only text for keys")
}

pub(crate) fn damaged(how: impl Display) -> Error {
    Error::new("damaged-save", format!("the save is damaged: {how}"))
        .with_help("go back to an earlier copy")
}

impl Envelope {
    pub fn seal(&self, world: impl Serialize) -> Vec<u8> {
        let (format, checksum) = (self.format.to_owned(), crc32fast::hash(&json(&world)));
        let mut bytes = json(&File { format, version: self.version, checksum, world });
        bytes.push(b'\n');
        bytes
    }

    /// An altered save with its checksum put right. Fuzzers use this to get as far as the checks.
    pub fn reseal<W: Serialize + DeserializeOwned>(&self, bytes: &[u8]) -> Option<Vec<u8>> {
        serde_json::from_slice::<File<W>>(bytes).ok().map(|file| self.seal(file.world))
    }

    /// Checks a save, and returns the world within.
    pub fn open<W: Serialize + DeserializeOwned>(&self, bytes: &[u8]) -> Result<W> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let heading = match serde_json::from_slice::<Heading>(bytes) {
            Ok(heading) if heading.format == self.format => heading,
            Ok(other) if other.format.starts_with("rollvm") => {
                return Err(damaged(
                    "it is of another kind, since scripts, rules and the page each have their own",
                ));
            }
            _ if bytes.trim_ascii().is_empty() => return Err(damaged("the file is empty")),
            Err(cause) if !cause.is_data() => return Err(damaged(cause)),
            _ => return Err(damaged("it does not start as a rollvm save does")),
        };
        if heading.version > self.version {
            let message = format!(
                "the save has format version {}, newer than {}",
                heading.version, self.version
            );
            return Err(Error::new("newer-version", message).with_help("upgrade rollvm"));
        }
        let file: File<W> = serde_json::from_slice(bytes).map_err(damaged)?;
        if file.version == 0 || file.checksum != crc32fast::hash(&json(&file.world)) {
            return Err(damaged("it was altered, so its checksum does not match"));
        }
        Ok(file.world)
    }
}

/// A generator's state, in hex.
pub(crate) fn save_dice(dice: &Seeded) -> String {
    dice.state().map(|byte| format!("{byte:02x}")).concat()
}

pub(crate) fn load_dice(hex: &str) -> Result<Seeded> {
    let byte = |at: usize| u8::from_str_radix(hex.get(2 * at..2 * at + 2)?, 16).ok();
    let bytes: Option<Vec<u8>> = (0..hex.len().div_ceil(2)).map(byte).collect();
    let dice = bytes.and_then(|bytes| Seeded::from_state(bytes.try_into().ok()?).ok());
    dice.ok_or_else(|| damaged("its random state is not one"))
}
