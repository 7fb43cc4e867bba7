//! The front end for formulas: parse, resolve names, check, and generate code.

mod advice;
mod ast;
mod check;
mod codegen;
mod comment;
mod declared;
mod digits;
#[cfg(feature = "host")]
mod highlight;
mod json;
mod lex;
mod library;
mod load;
mod macros;
mod parse;
mod platform;
mod reach;
mod resolve;
mod settings;
mod sharing;
mod statements;
mod store;
#[cfg(feature = "tables")]
mod tables;
mod text;
mod unit;

use std::borrow::Cow;

use rollvm::Library;
use rollvm::internal::{Verified, verify};

pub(crate) use self::advice::{advise, advise_one};
pub(crate) use self::comment::doubt_comment;
#[cfg(feature = "host")]
pub(crate) use self::highlight::highlight;
#[cfg(feature = "host")]
pub use self::highlight::{Syntax, functions};
#[cfg(feature = "host")]
pub use self::lex::as_typed;
#[cfg(feature = "host")]
pub(crate) use self::lex::in_backticks;
pub use self::macros::Macros;
pub(crate) use self::platform::suggest as suggest_dialect;
use self::settings::Settings;
use self::store::{Layers, Store};
pub(crate) use self::text::{Placement, Text, fold};
use crate::diagnostic::Report;
use crate::dialect::Dialect;

/// What a formula is compiled against, wherever it is written.
#[derive(Clone, Default)]
pub(crate) struct Environment {
    pub settings: Settings,
    pub store: Store,
}

pub(crate) fn compile(
    formula: &str,
    macros: &Macros,
    environment: &Environment,
    report: &mut Report,
) -> Option<Verified> {
    let Environment { settings, store } = environment;
    if !settings.allows(formula) {
        report.push(settings.formula_too_long());
        return None;
    }
    let text = Text::new(Cow::Borrowed(formula), None, Placement::From(0));
    let comparisons = &mut { unit::MOST_COMPARISONS };
    let layers: &[&Store] = match macros.store() {
        Some(own) => &[own, store],
        None => &[store],
    };
    let store = Layers(layers);
    store.passed_over(text.plain()).into_iter().for_each(|why| report.push(why.clone()));
    let made = unit::make(std::slice::from_ref(&text), store, settings, report, comparisons);
    advise(report, settings);
    if let Some(first) = report.first_error_mut() {
        platform::suggest(first, formula, settings);
        if platform::of(settings.dialect).is_none() {
            advice::offer_backticks(first, formula, store);
        }
    }
    verify(made?.unit).map_err(|error| report.push(error.into())).ok()
}

/// Compiles each stored definition as an entry.
pub(crate) fn compile_entries(environment: &Environment, report: &mut Report) -> Option<Library> {
    let Environment { settings, store } = environment;
    let library =
        library::of_definitions(store.named().collect(), Layers(&[store]), settings, report);
    advise(report, settings);
    library
}

/// Compiles each formula as an entry with its id.
pub(crate) fn compile_with_ids(
    formulas: impl Iterator<Item = (String, String)>,
    environment: &Environment,
    report: &mut Report,
) -> Option<Library> {
    let Environment { settings, store } = environment;
    let library = library::of_formulas(formulas, Layers(&[store]), settings, report);
    advise(report, settings);
    library
}

/// A chat message's formula and its comment, if it has one.
pub(crate) fn split_message(typed: &str, dialect: Dialect) -> Option<(&str, &str)> {
    Settings::default().allows(typed).then_some(())?;
    match platform::of(dialect) {
        Some(platform) => platform.split_comment(typed),
        None => comment::split_comment(typed),
    }
}

/// Whether an input of this name could be read as something else.
#[cfg(feature = "host")]
pub(crate) fn needs_declaring(name: &str) -> bool {
    lex::Letters::of(name).0 != 0 || name.contains('@')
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
    emitter: &mut crate::emit::Emitter,
    report: &mut Report,
) -> Option<Embedded> {
    use rollvm::internal::{Function, Global, Local, Op, Variables};

    let Environment { settings, store } = environment;
    let layers = [store];
    let pasted = platform::pasted(text, Layers(&layers), settings)
        .map_err(|error| report.push(error))
        .ok()?;
    let text = pasted.as_ref().unwrap_or(text);
    let function = emitter.declare(Function::default());
    let (outer, at, first_global) = (emitter.write_to(function), emitter.at, emitter.unit.globals);
    let mut found = Report::default();
    let generated = unit::generate(
        std::slice::from_ref(text),
        Layers(&layers),
        settings,
        check::Asking::AtOnce,
        emitter,
        &mut found,
    );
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
            if def.meaning != resolve::Meaning::Macro {
                emitter.ops([Op::Get(Local::new(inputs.len())), Op::SetGlobal(variable.value)]);
                inputs
                    .push((program.public_name(variable.def).into_owned(), unit::default_of(def)));
            }
        }
        emitter.op(Op::Call(generated.mains[0]));
        let params = inputs.len() as u32;
        emitter.function().numbers = Variables { params, count: params };
        Some(Embedded { function, inputs, kind: result.kind })
    });
    if !report.is_full() {
        advise(&mut found, settings);
    }
    report.absorb(found);
    emitter.write_to(outer);
    emitter.at = at;
    embedded
}
