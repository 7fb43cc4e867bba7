//! The front end for formulas: parse, resolve names, check, and generate code.

mod ast;
mod check;
mod codegen;
mod json;
mod lex;
mod parse;
mod resolve;
mod settings;
mod store;
mod text;

use std::borrow::Cow;

use rollvm::Library;
use rollvm::internal::{Effect, Input, LibraryBuilder, Verified, nearest};

use self::codegen::Generated;
use self::resolve::{Def, Meaning, Resolved};
use self::settings::Settings;
use self::store::Store;
pub(crate) use self::text::{Placement, Text, fold};
use crate::diagnostic::Report;
use crate::emit::Emitter;

/// How many pairs of short names one call may compare in search of near matches.
const MOST_COMPARISONS: usize = 1_000_000;

/// What a formula is compiled against, wherever it is written.
#[derive(Clone, Default)]
pub(crate) struct Environment {
    pub settings: Settings,
    pub store: Store,
}

pub(crate) fn compile(
    formula: &str,
    environment: &Environment,
    report: &mut Report,
) -> Option<Verified> {
    let settings = &environment.settings;
    if formula.len() > settings.limits.formula_bytes.min(u32::MAX as usize / 4) {
        report.push(settings.formula_too_long());
        return None;
    }
    let text = Text::new(Cow::Borrowed(formula), None, Placement::From(0));
    unit(&text, environment, report, &mut { MOST_COMPARISONS })
}

/// Compiles each stored definition as the formula that is its name.
pub(crate) fn compile_entries(environment: &Environment, report: &mut Report) -> Option<Library> {
    let (mut library, mut comparisons) = (LibraryBuilder::default(), MOST_COMPARISONS);
    // Failed entries add nothing to the library, whose size is what bounds the work for good ones.
    let mut failures = 0;
    for stored in &environment.store.definitions {
        let placement = Placement::Within(stored.text.file_range(stored.span));
        let text = Text::new(Cow::Borrowed(&stored.name), stored.text.file.clone(), placement);
        let mut found = Report::default();
        let unit = unit(&text, environment, &mut found, &mut comparisons);
        report.absorb(found);
        match unit.map(|unit| library.add(&stored.name, &unit)) {
            Some(added) => added.map_err(|too_large| report.push(too_large.into())).ok()?,
            None if failures == 100 => return None,
            None => failures += 1,
        }
    }
    Some(library.finish())
}

/// Runs the passes, adding a formula's functions to an emitter.
fn generate<'a>(
    text: &'a Text<'a>,
    Environment { settings, store }: &'a Environment,
    emitter: &mut Emitter,
    report: &mut Report,
) -> Option<(Resolved<'a>, Generated)> {
    let program = resolve::resolve(text, store, settings, report);
    let findings = check::check(&program, store, report);
    if report.has_errors() {
        return None;
    }
    let dialect = settings.dialect.choices();
    let generated = codegen::generate(&program, &findings, dialect, emitter, report);
    (!report.has_errors()).then_some((program, generated))
}

fn unit(
    text: &Text<'_>,
    environment: &Environment,
    report: &mut Report,
    comparisons: &mut usize,
) -> Option<Verified> {
    let (mut emitter, store) = (Emitter::default(), &environment.store);
    let (program, mut generated) = generate(text, environment, &mut emitter, report)?;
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
        let default = default_of(def);
        let cost = (program.defs.len() + store.definitions.len())
            * (2 + def.name.len().min(64).pow(2) / 32);
        let near = (default.is_none() && def.meaning == Meaning::Undefined && cost <= *comparisons)
            .then(|| {
                *comparisons -= cost;
                let defined = program.defs.iter().filter(|def| def.meaning != Meaning::Undefined);
                nearest(&def.name, defined.map(|def| &*def.name).chain(store.names()))
            });
        let near = near.flatten().map(|near| emitter.intern(near));
        let unknown = def.meaning == Meaning::Unknown;
        emitter.unit.inputs.push(Input { name, global: variable.value, default, unknown, near });
        let position = emitter.position(def.text.file.as_ref(), def.text.file_range(def.span));
        emitter.unit.positions.inputs.push(position);
    }
    generated.macros.sort_by_key(|id| id.0);
    generated.macros.dedup();
    for id in generated.macros {
        let name = emitter.intern(&program.defs[id.0].name);
        emitter.unit.macros.push(name);
    }
    emitter.unit.results = generated.results;
    emitter.finish().map_err(|error| report.push(error)).ok()
}

fn default_of(input: &Def<'_>) -> Option<f64> {
    match input.meaning {
        Meaning::Number(default) => Some(default),
        _ => (input.uses.optional && input.meaning == Meaning::Undefined).then_some(0.0),
    }
}

/// A formula inside a script or a rule.
#[cfg(any(feature = "scripts", feature = "rules"))]
pub(crate) struct Embedded {
    /// It takes a number for each input, and returns the result.
    pub function: rollvm::internal::FunctionId,
    /// Each input's name and default.
    pub inputs: Vec<(String, Option<f64>)>,
    pub kind: rollvm::internal::Kind,
}

/// Adds a formula of one result to another language's unit. Its side effects end with its roll.
#[cfg(any(feature = "scripts", feature = "rules"))]
pub(crate) fn embed(
    text: &Text<'_>,
    environment: &Environment,
    emitter: &mut Emitter,
    report: &mut Report,
) -> Option<Embedded> {
    use rollvm::internal::{Function, Global, Local, Op, Variables};

    let function = emitter.declare(Function::default());
    let (outer, at, first_global) = (emitter.write_to(function), emitter.at, emitter.unit.globals);
    let mut found = Report::default();
    let generated = generate(text, environment, emitter, &mut found);
    let embedded = generated.and_then(|(program, generated)| {
        let [result] = generated.results[..] else {
            let whole = crate::source::Span::new(0, text.plain().len());
            found.push(text.error("several-results", whole, "a roll here must have one result"));
            return None;
        };
        emitter.write_to(function);
        for global in first_global..emitter.unit.globals {
            emitter.ops([Op::Int(0), Op::SetGlobal(Global(global))]);
        }
        let mut inputs = Vec::new();
        for variable in generated.variables {
            let def = &program.defs[variable.def.0];
            if def.meaning != Meaning::Macro {
                emitter.ops([Op::Get(Local::new(inputs.len())), Op::SetGlobal(variable.value)]);
                inputs.push((program.public_name(variable.def).into_owned(), default_of(def)));
            }
        }
        emitter.op(Op::Call(generated.main));
        let params = inputs.len() as u32;
        emitter.function().numbers = Variables { params, count: params };
        Some(Embedded { function, inputs, kind: result.kind })
    });
    report.absorb(found);
    emitter.write_to(outer);
    emitter.at = at;
    embedded
}
