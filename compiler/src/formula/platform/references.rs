//! Finding the references in a formula, and making inputs of them.

use rollvm::internal::checked;

use crate::emit::Map;
use crate::formula::ast::{Form, Head, NameUse};
use crate::formula::store::{Layers, Stored};
use crate::source::Span;

/// The most bytes in a reference's braces. Without a limit, finding each end could read all the rest.
const LONGEST: usize = 4096;

/// How a platform refers to a character's data.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum References {
    None,
    /// `@a.b-c`, which is 0 if it has no value.
    Paths,
    /// `@{attribute}`, `%{ability}`, `#macro` and `?{prompt|default}`.
    Braces,
}

#[derive(Clone, Copy)]
pub(super) struct Reference<'a> {
    pub span: Span,
    pub name: &'a str,
    pub is_prompt: bool,
    /// A prompt's default, or the value of its menu's first choice.
    pub default: Option<&'a str>,
}

impl References {
    /// The definition that a reference names. `@foe.hp` and `@{foe|hp}` may also be in the collection `foe`.
    pub fn definition<'s>(self, name: &str, store: Layers<'s>) -> Option<&'s Stored> {
        let find = |name: &str| {
            if self == Self::Braces { store.find_in_any_case(name) } else { store.find(name) }
        };
        let collected = || name.split_once(if self == Self::Braces { '|' } else { '.' });
        find(name).or_else(|| {
            collected().and_then(|(collection, name)| find(&format!("{name}@{collection}")))
        })
    }

    /// Whether finding the end of each reference would read a text many times over.
    pub fn are_tangled(self, text: &str) -> bool {
        let mut left = 8 * (text.len() + LONGEST);
        let opens = |&(at, _): &(usize, &str)| text[..at].ends_with(['@', '%', '?']);
        self == Self::Braces
            && text.match_indices('{').filter(opens).any(|(at, _)| {
                let rest = &text[at + 1..];
                let read = outside_braces(rest, b'}').unwrap_or(rest.len().min(LONGEST));
                left = left.saturating_sub(read);
                left == 0
            })
    }

    /// The reference that starts at an offset.
    pub fn at(self, text: &str, at: usize) -> Option<Reference<'_>> {
        let (name, length, default) = match (self, &text.as_bytes()[at..]) {
            (Self::Paths, [b'@', ..]) | (Self::Braces, [b'#', ..]) => {
                let rest = &text[at + 1..];
                let is_path = |c: char| c.is_alphanumeric() || matches!(c, '.' | '_' | '-');
                let name = &rest[..rest.len() - rest.trim_start_matches(is_path).len()];
                (name, 1 + name.len(), None)
            }
            (Self::Braces, [sigil @ (b'@' | b'%' | b'?'), b'{', ..]) => {
                let inside = &text[at + 2..][..outside_braces(&text[at + 2..], b'}')?];
                let (name, choices) = split(inside, b'|').filter(|_| *sigil == b'?').unzip();
                (name.unwrap_or(inside).trim(), inside.len() + 3, choices.and_then(first_choice))
            }
            _ => return None,
        };
        let (span, is_prompt) = (Span::new(at, at + length), text[at..].starts_with('?'));
        (!name.is_empty()).then_some(Reference { span, name, is_prompt, default })
    }
}

/// The offset of the first such byte that is in no attribute. Other braces do not nest: people escape them.
fn outside_braces(text: &str, wanted: u8) -> Option<usize> {
    let (mut depth, mut before) = (0, 0);
    let is_end = |&byte: &u8| {
        let is_wanted = depth == 0 && byte == wanted;
        let opens = matches!((std::mem::replace(&mut before, byte), byte), (b'@' | b'%', b'{'));
        depth = (depth + usize::from(opens)).saturating_sub(usize::from(byte == b'}'));
        is_wanted
    };
    text.as_bytes().iter().take(LONGEST).position(is_end)
}

fn split(text: &str, separator: u8) -> Option<(&str, &str)> {
    outside_braces(text, separator).map(|at| (&text[..at], &text[at + 1..]))
}

fn first_choice(choices: &str) -> Option<&str> {
    match split(choices, b'|') {
        Some((first, _)) => Some(split(first, b',').map_or(first, |(_label, value)| value).trim()),
        None => Some(choices.trim()).filter(|default| !default.is_empty()),
    }
}

/// The number that a reference's value is, unless it is notation.
pub(super) fn number(value: &str) -> Option<f64> {
    // A longer one is pasted, where the limit on a formula bounds the work of reading it again and again.
    let is_plain = value.len() <= 64
        && value.bytes().all(|byte| byte.is_ascii_digit() || b"+-.".contains(&byte));
    checked(is_plain.then_some(value)?.parse().ok()?).ok()
}

/// The inputs that a formula's references have become.
#[derive(Default)]
pub(super) struct Inputs<'a> {
    pub uses: Vec<NameUse<'a>>,
    pub defaults: Vec<(Head<'a>, f64)>,
    /// The first reference to each.
    firsts: Map<String, Reference<'a>>,
    /// The first spelling of each attribute, by its name in lower case.
    spellings: Map<String, String>,
}

impl<'a> Inputs<'a> {
    /// Notes a use of a reference by this name, and returns its index. A prompt cannot also be an attribute.
    pub fn add(
        &mut self,
        reference: Reference<'a>,
        mut name: String,
        default: Option<f64>,
        style: References,
    ) -> Option<u32> {
        let Reference { span, is_prompt, .. } = reference;
        if style == References::Braces && !is_prompt {
            name = self.spellings.entry(name.to_lowercase()).or_insert(name).clone();
        }
        let first = self.firsts.entry(name.clone()).or_insert(reference);
        if let Some(default) = default.filter(|_| first.span == span) {
            self.defaults
                .push((Head { name: name.clone().into(), span, ..Head::default() }, default));
        }
        let (form, optional) = (Form::Call(None), style == References::Paths);
        self.uses.push(NameUse { name: name.into(), span, form, optional, is_link: false });
        (first.is_prompt == is_prompt).then_some(self.uses.len() as u32 - 1)
    }
}
