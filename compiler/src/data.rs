//! A formula as a field of a game's data file.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;

use rollvm::Program;

use crate::compiler::Compiler;
use crate::diagnostic::{CompileError, Compiled, Diagnostic};

/// A compiled formula that keeps its source and its warnings. With the `serde` feature it is read and
/// written as its source, so that a mistake in a data file is an error of that file.
///
/// It is compiled alone. To hold it to a game's names and limits, or to let it use a file's
/// definitions, give it to [`Compiler::library_of`] or [`Compiler::compile`].
///
/// ```
/// let sword: rollvm_compiler::Formula = "1d8 + Str".parse()?;
/// assert_eq!(sword.to_string(), "1d8 + Str");
/// assert!(sword.warnings().is_empty() && sword.program().inputs().names().eq(["Str"]));
/// # Ok::<(), rollvm_compiler::CompileError>(())
/// ```
#[derive(Clone)]
pub struct Formula {
    source: String,
    compiled: Compiled<Program>,
}

impl Formula {
    /// Its source.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// Its program.
    pub fn program(&self) -> &Program {
        &self.compiled.output
    }

    /// What is legal in it but may not be what was meant.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.compiled.warnings
    }
}

impl FromStr for Formula {
    type Err = CompileError;

    fn from_str(source: &str) -> Result<Self, CompileError> {
        Ok(Self { compiled: Compiler::new().compile(source)?, source: source.to_owned() })
    }
}

impl AsRef<str> for Formula {
    fn as_ref(&self) -> &str {
        &self.source
    }
}

/// They are equal if their sources are.
impl PartialEq for Formula {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl Eq for Formula {}

impl Hash for Formula {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.source.hash(hasher);
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.source)
    }
}

impl fmt::Debug for Formula {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Formula").field(&self.source).finish()
    }
}

#[cfg(feature = "serde")]
mod stored {
    use std::fmt;

    use rollvm::internal::quoted;
    use serde::de::{Deserialize, Deserializer, Error, Visitor};
    use serde::ser::{Serialize, Serializer};

    use super::Formula;
    use crate::diagnostic::CompileError;

    impl Serialize for Formula {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.serialize_str(&self.source)
        }
    }

    /// In a format that people write, a number may stand for a formula.
    impl<'de> Deserialize<'de> for Formula {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            match deserializer.is_human_readable() {
                true => deserializer.deserialize_any(Reader),
                false => deserializer.deserialize_str(Reader),
            }
        }
    }

    struct Reader;

    impl Visitor<'_> for Reader {
        type Value = Formula;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("a dice formula")
        }

        fn visit_str<E: Error>(self, source: &str) -> Result<Formula, E> {
            source.parse().map_err(|error: CompileError| {
                let (shown, fault) = (quoted(source), error.errors()[0].with_its_help());
                E::custom(rollvm::internal::printable(&format!("in {shown}, {fault}")))
            })
        }

        fn visit_i64<E: Error>(self, number: i64) -> Result<Formula, E> {
            self.visit_str(&number.to_string())
        }

        fn visit_u64<E: Error>(self, number: u64) -> Result<Formula, E> {
            self.visit_str(&number.to_string())
        }

        fn visit_f64<E: Error>(self, number: f64) -> Result<Formula, E> {
            // Infinity would be spelt as a name.
            self.visit_str(&rollvm::internal::checked(number).map_err(E::custom)?.to_string())
        }
    }
}
