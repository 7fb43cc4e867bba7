//! Running the passes over one formula or several, and making a unit of what they give.

use rollvm::internal::{Effect, FunctionId, Input, LONGEST_MISTYPED, TextId, Unit, nearest};
use smallvec::SmallVec;

use super::check::Asking;
use super::codegen::{self, Generated};
use super::resolve::{self, Def, Meaning, Resolved};
use super::settings::Settings;
use super::store::Layers;
use super::text::Text;
use super::{check, declared, platform};
use crate::diagnostic::Report;
use crate::emit::Emitter;

/// How many pairs of short names one call may compare in search of near matches.
pub(super) const MOST_COMPARISONS: usize = 1_000_000;

/// A unit that is still to be verified. Its first functions are the formulas.
pub(super) struct Made {
    pub unit: Box<Unit>,
    /// For each formula, the index just past its results.
    pub results_ends: SmallVec<[u32; 1]>,
    /// With several formulas, the macros that each function is or writes out.
    pub macros: Vec<(FunctionId, TextId)>,
}

/// Runs the passes, adding the formulas' functions to an emitter.
pub(super) fn generate<'a>(
    formulas: &'a [Text<'a>],
    store: Layers<'a>,
    settings: &Settings,
    asking: Asking,
    emitter: &mut Emitter,
    report: &mut Report,
) -> Option<(Resolved<'a>, Generated)> {
    let program = resolve::resolve(formulas, store, settings, report);
    let findings = check::check(&program, store, asking, report);
    if report.has_errors() {
        return None;
    }
    let dialect = settings.dialect.choices();
    let generated = codegen::generate(&program, &findings, dialect, emitter, report);
    (!report.has_errors()).then_some((program, generated))
}

pub(super) fn make(
    formulas: &[Text<'_>],
    store: Layers<'_>,
    settings: &Settings,
    report: &mut Report,
    comparisons: &mut usize,
) -> Option<Made> {
    let pasted = match formulas {
        [only] => {
            platform::pasted(only, store, settings).map_err(|error| report.push(error)).ok()?
        }
        _ => None,
    };
    let (formulas, mut emitter) =
        (pasted.as_ref().map_or(formulas, std::slice::from_ref), Emitter::default());
    let (program, mut generated) =
        generate(formulas, store, settings, Asking::IfReached, &mut emitter, report)?;
    if settings.wants_declarations {
        declared::check(&program, store, report)?;
    }
    generated.variables.sort_by_cached_key(|variable| program.public_name(variable.def));
    for variable in generated.variables {
        let def = &program.defs[variable.def.0];
        let name = emitter.intern(&program.public_name(variable.def));
        if let Some(written) = variable.written {
            emitter.unit.effects.push(Effect { name, value: variable.value, written });
        }
        if def.meaning == Meaning::Macro {
            continue;
        }
        let (default, unknown) = (default_of(def), def.meaning == Meaning::Unknown);
        let is_undefined = default.is_none() && def.meaning == Meaning::Undefined;
        let near = is_undefined.then(|| near_match(&def.name, &program, store, comparisons));
        let near = near.flatten().map(|near| emitter.intern(near));
        emitter.unit.inputs.push(Input { name, global: variable.value, default, unknown, near });
        let position = emitter.position(def.text.file.as_ref(), def.text.file_range(def.span));
        emitter.unit.positions.inputs.push(position);
    }
    let mut used = generated.macros;
    used.sort_by_key(|&(function, id)| (if formulas.len() > 1 { function.0 } else { 0 }, id.0));
    used.dedup_by_key(|&mut (function, id)| ((formulas.len() > 1).then_some(function), id));
    let named =
        used.into_iter().map(|(function, id)| (function, emitter.intern(&program.defs[id.0].name)));
    let mut macros: Vec<(FunctionId, TextId)> = named.collect();
    if formulas.len() == 1 {
        emitter.unit.macros = macros.drain(..).map(|(_, name)| name).collect();
    }
    (emitter.unit.results, emitter.unit.limits) = (generated.results, settings.limits);
    emitter.unit.positions.clauses = generated.clauses;
    let unit = emitter.join().map_err(|error| report.push(error)).ok()?;
    Some(Made { unit, results_ends: generated.results_ends, macros })
}

/// The defined name that an input may be a slip for.
fn near_match<'a>(
    name: &str,
    program: &'a Resolved<'_>,
    store: Layers<'a>,
    comparisons: &mut usize,
) -> Option<&'a str> {
    // The store knows its own names. The others are helpers, which matter only if they are few.
    let own = if program.formulas == 1 { &program.defs[..] } else { &[] };
    let stored = if *comparisons > 0 { store.names_around(name) } else { return None };
    let cost = (own.len() + stored.len()) * (2 + name.len().min(LONGEST_MISTYPED).pow(2) / 32);
    *comparisons = comparisons.saturating_sub(cost);
    let defined = own.iter().filter(|def| def.meaning != Meaning::Undefined);
    nearest(name, defined.map(|def| &*def.name).chain(stored))
}

pub(super) fn default_of(input: &Def<'_>) -> Option<f64> {
    match input.meaning {
        Meaning::Number(default) => Some(default),
        _ => (input.uses.optional && input.meaning == Meaning::Undefined).then_some(0.0),
    }
}
