//! One user's own definitions, which lie over a compiler's without copying them.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::ast::Statement;
use super::store::{Layers, Store, Stored, defined_twice};
use super::text::{Placement, Text, fold};
use super::{Environment, advise, lex, library, platform, statements};
use crate::diagnostic::{Diagnostic, Report};
use crate::source::{MOST_BYTES, Span};

/// One user's macros. They hide a compiler's definitions of the same names, for that user alone.
///
/// They hold only their own text, and cloning is cheap. Their `Display` is a file of them all, which
/// [`Compiler::define_in`](crate::Compiler::define_in) reads back.
///
/// ```
/// use rollvm_compiler::{Cache, Macros};
///
/// let (cache, mut mine) = (Cache::new(1000), Macros::new());
/// cache.compiler().define_in(&mut mine, "sword = 1d6 + mod, mod = Dex >> Str")?;
/// assert_eq!(mine.get("sword"), Some("sword = 1d6 + mod, mod = Dex >> Str"));
///
/// let critical = cache.get_with(&mine, "crit(sword)")?.output;
/// assert!(critical.inputs().names().eq(["Dex", "Str"]));
/// assert!(mine.remove("sword") && mine.is_empty());
/// # Ok::<(), rollvm_compiler::CompileError>(())
/// ```
#[derive(Clone, Default)]
pub struct Macros(Option<Arc<Own>>);

#[derive(Clone, Default)]
struct Own {
    store: Store,
    /// The sum of each definition's hash, so that a cache need not read them all to find a formula.
    digest: u64,
    bytes: usize,
}

impl Own {
    fn forget(&mut self, name: &str) {
        if let Some(old) = self.store.get(name).map(source) {
            (self.digest, self.bytes) =
                (self.digest.wrapping_sub(digest(old)), self.bytes - old.len());
        }
    }

    fn put(&mut self, stored: Stored) {
        self.forget(&stored.name);
        let new = source(&stored);
        (self.digest, self.bytes) = (self.digest.wrapping_add(digest(new)), self.bytes + new.len());
        self.store.put(stored);
    }
}

fn digest(definition: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(definition)
}

fn source(stored: &Stored) -> &str {
    stored.text.file.as_ref().map_or("", |source| &source.text)
}

impl Macros {
    /// None yet.
    pub const fn new() -> Self {
        Self(None)
    }

    /// A macro's whole definition, as it was typed.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.store()?.get(&fold(name)).map(source)
    }

    /// Their names, in the order that they were first defined.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.store().into_iter().flat_map(Store::names)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Removes a macro. Returns whether there was one.
    pub fn remove(&mut self, name: &str) -> bool {
        let name = fold(name);
        let Some(own) = self.0.as_mut().filter(|own| own.store.get(&name).is_some()) else {
            return false;
        };
        let own = Arc::make_mut(own);
        own.forget(&name);
        own.store = own.store.without(&name);
        self.0.take_if(|own| own.store.definitions.is_empty());
        true
    }

    pub(super) fn store(&self) -> Option<&Store> {
        self.0.as_ref().map(|own| &own.store)
    }

    /// The length of all their text.
    fn bytes(&self) -> usize {
        self.0.as_ref().map_or(0, |own| own.bytes)
    }

    /// Roughly the memory that they hold.
    pub(crate) fn memory(&self) -> usize {
        2 * self.bytes() + 400 * self.store().map_or(0, |store| store.definitions.len())
    }

    /// Adds the definitions in a text if all of them compile, and returns their names.
    pub(crate) fn define(
        &mut self,
        typed: &str,
        environment: &Environment,
        report: &mut Report,
    ) -> Option<Vec<String>> {
        let Environment { settings, store } = environment;
        let most = settings.limits.file_bytes.min(MOST_BYTES);
        let too_large = || {
            let message = format!("the macros would be over the limit of {most} bytes in all");
            Diagnostic::error("file-too-large", message).with_help("remove or shorten some")
        };
        if typed.len() > most {
            report.push(too_large());
            return None;
        }
        let under: Vec<&Store> = self.store().into_iter().chain([store]).collect();
        let new = read(typed, Layers(&under), environment, report);
        let replaced: usize =
            new.store.names().filter_map(|name| self.get(name)).map(str::len).sum();
        if self.bytes() - replaced + new.bytes > most {
            report.push(too_large());
        }
        // A platform's definition may be any scrap of text, so it is judged where it is pasted.
        if !report.has_errors() && platform::of(settings.dialect).is_none() {
            let all = [&[&new.store], &under[..]].concat();
            library::of_definitions(new.store.named().collect(), Layers(&all), settings, report);
        }
        advise(report, settings);
        (!report.has_errors()).then_some(())?;
        let (names, own) =
            (new.store.names().map(str::to_owned).collect(), self.0.get_or_insert_default());
        new.store.definitions.into_iter().for_each(|stored| Arc::make_mut(own).put(stored));
        Some(names)
    }
}

/// Reads a text as a file, giving each definition a text of its own. There is one, or else an error.
fn read(typed: &str, under: Layers<'_>, environment: &Environment, report: &mut Report) -> Own {
    let text = Text::new(typed.into(), None, Placement::From(0));
    let (mut new, mut found, settings) = (Own::default(), Report::default(), &environment.settings);
    let mut firsts = crate::emit::Map::default();
    statements::each(&text, under.letters(), settings, &mut found, |statement, next, found| {
        match statement {
            Statement::Definition(head, _) => {
                if let Some(first) = firsts.insert(head.name.clone(), head.span) {
                    found.error(|| {
                        defined_twice(&head.name, text.locate(head.span), text.locate(first))
                    });
                }
                let whole = text.typed(Span::new(head.span.start as usize, next));
                new.put(Stored::typed(&head.name, whole, Span::new(0, head.span.range().len())));
            }
            Statement::Import(path) => {
                found.error(|| text.error("import-refused", path, "macros cannot import a file"));
            }
            Statement::Invalid => {}
        }
    });
    if firsts.is_empty() && !found.has_errors() {
        let (_, end) = lex::peek(text.plain(), 0);
        let error = text.error("syntax", end, "there is no definition here");
        found.push(error.with_help("write `name = formula`"));
    }
    // Warnings come when the definitions are compiled.
    report.absorb_errors(found);
    new
}

/// They are equal if they have the same definitions, in any order.
impl PartialEq for Macros {
    fn eq(&self, other: &Self) -> bool {
        let (Some(ours), Some(theirs)) = (&self.0, &other.0) else {
            return self.is_empty() == other.is_empty();
        };
        let is_theirs = |it: &Stored| theirs.store.get(&it.name).map(source) == Some(source(it));
        Arc::ptr_eq(ours, theirs)
            || (ours.digest, ours.bytes) == (theirs.digest, theirs.bytes)
                && ours.store.definitions.iter().all(is_theirs)
    }
}

impl Eq for Macros {}

impl Hash for Macros {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.iter().for_each(|own| own.digest.hash(hasher));
    }
}

impl fmt::Display for Macros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut definitions = self.store().into_iter().flat_map(|store| &store.definitions);
        definitions.try_for_each(|stored| writeln!(f, "{}", source(stored)))
    }
}

impl fmt::Debug for Macros {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names().filter_map(|name| self.get(name))).finish()
    }
}
