//! Pasting notation into a formula in place of its references, as the platforms do before they parse.

use rollvm::internal::quoted;

use super::definitions;
use super::references::{self, References};
use crate::diagnostic::Diagnostic;
use crate::emit::Map;
use crate::formula::settings::Settings;
use crate::formula::store::Layers;
use crate::formula::text::{Placement, Text};
use crate::source::{Source, Span};

/// How many references in a row may each hold the next.
const MOST_ROUNDS: usize = 16;

/// The text that a formula stands for, unless that is the formula itself.
pub(super) fn paste(
    formula: &Text<'_>,
    style: References,
    store: Layers<'_>,
    settings: &Settings,
) -> Result<Option<Text<'static>>, Diagnostic> {
    let named = store.find(formula.plain().trim());
    let own = named.and_then(|stored| Some(stored.text.part(definitions::value(stored)?)));
    let written = own.as_ref().unwrap_or(formula);
    let whole = || written.locate(Span::new(0, written.plain().len()));
    let (mut paster, mut pasted) =
        (Paster { style, store, settings, answers: Map::default() }, None::<String>);
    for round in 0.. {
        let latest = pasted.as_deref().unwrap_or(written.plain());
        if !settings.allows(latest) {
            return Err(settings.formula_too_long().at(whole()));
        }
        if style.are_tangled(latest) {
            let message = "too many references are inside one another, or never closed";
            return Err(Diagnostic::error("too-nested", message).at(whole()));
        }
        let Some((next, name)) = paster.round(latest) else { break };
        if round == MOST_ROUNDS {
            let message = format!(
                "{} holds itself, or lies more than {MOST_ROUNDS} references deep",
                quoted(name)
            );
            return Err(Diagnostic::error("too-nested", message).at(whole()));
        }
        pasted = Some(next);
    }
    let Some(pasted) = pasted else { return Ok(own) };
    // Its spans fit nothing that the user wrote, so it is a source of its own.
    let name =
        format!("{} with its references", named.map_or("the formula", |stored| &stored.name));
    let source = Source::new(Some(&name), pasted.clone());
    Ok(Some(Text::new(pasted.into(), Some(source), Placement::From(0))))
}

/// A prompt's default, in which people write as entities the marks that would end it.
fn unescaped(default: &str) -> String {
    default
        .replace("&#44;", ",")
        .replace("&#124;", "|")
        .replace("&#125;", "}")
        .replace("&amp;", "&")
}

struct Paster<'p> {
    style: References,
    store: Layers<'p>,
    settings: &'p Settings,
    /// A prompt is asked once, so its first default stands for all.
    answers: Map<String, Option<String>>,
}

impl Paster<'_> {
    /// The text with one level of references pasted in, and the name of one of those, if it has any.
    fn round<'t>(&mut self, text: &'t str) -> Option<(String, &'t str)> {
        let (mut out, mut copied, mut last) = (String::new(), 0, None);
        let mut after_input: Option<Span> = None;
        for (at, _) in text.match_indices(['@', '%', '?', '#']) {
            let Some(reference) = (at >= copied).then(|| self.style.at(text, at)).flatten() else {
                continue;
            };
            let answer = reference.is_prompt.then(|| {
                let default = reference.default.map(unescaped);
                self.answers.entry(reference.name.to_owned()).or_insert(default).as_deref()
            });
            let value = self
                .style
                .definition(reference.name, self.store)
                .map_or(answer.flatten(), definitions::text);
            let Some(notation) = value.filter(|value| references::number(value).is_none()) else {
                after_input = Some(reference.span).filter(|_| self.style == References::Paths);
                continue;
            };
            // A path has no closing mark, so it would take in what is pasted after it.
            match after_input.filter(|input| input.end as usize == at) {
                Some(input) => out.extend([
                    &text[copied..input.start as usize],
                    "(",
                    &text[input.range()],
                    ")",
                ]),
                None => out += &text[copied..at],
            }
            // A definition's flavour would make a comment of all that follows.
            out += if self.style == References::Paths {
                definitions::before(notation, "#")
            } else {
                notation
            };
            (copied, last) = (reference.span.end as usize, Some(reference.name));
            if !self.settings.allows(&out) {
                break;
            }
        }
        last.map(|name| (out + &text[copied..], name))
    }
}
