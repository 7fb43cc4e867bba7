//! Compiling stored definitions, or formulas with ids, as the entries of a library.

use std::borrow::Cow;
use std::collections::BTreeSet;

use rollvm::Library;
use rollvm::internal::{Contents, Formula, LibraryBuilder, Shared, composed, quoted, verify};

use super::ast::Ast;
use super::settings::Settings;
use super::store::{Layers, Origin, Stored};
use super::text::{Placement, Text};
use super::unit::{self, MOST_COMPARISONS};
use super::{check, platform, resolve, sharing};
use crate::diagnostic::{Diagnostic, Report};
use crate::source::Source;

/// How many batches may fail. Only the library's size bounds the work for good ones.
const MOST_FAILURES: usize = 100;

/// Compiles each of these stored definitions that can be rolled by its name alone.
pub(super) fn of_definitions(
    mut all: Vec<&Stored>,
    store: Layers<'_>,
    settings: &Settings,
    report: &mut Report,
) -> Option<Library> {
    let formulas = |entries: &[&'_ Stored]| -> Vec<Text<'static>> {
        entries.iter().map(|stored| formula_for(stored)).collect()
    };
    let is_native = platform::of(settings.dialect).is_none();
    let mut ranged_faces = 0;
    // A sheet may hold thousands of cells that are prose, and this is far quicker than compiling each.
    all.retain(|stored| {
        let mut found = Report::default();
        if stored.origin == Origin::Cell && is_native {
            let mut ast = Ast { ranged_faces, ..Ast::default() };
            stored.parse(&mut ast, store.letters(), settings, &mut found);
            ranged_faces = ast.ranged_faces;
        }
        !leave_out(stored, found, report)
    });
    let names = formulas(&all);
    let batches = match is_native.then(|| resolve::survey(&names, store, settings)).flatten() {
        Some(survey) => {
            let (mut batches, is_part) =
                (sharing::batches(&survey), check::not_rollable(&survey, store));
            batches.iter_mut().for_each(|batch| batch.retain(|&entry| !is_part[entry]));
            batches.retain(|batch| !batch.is_empty());
            batches
        }
        None => (0..all.len()).map(|entry| vec![entry]).collect(),
    };
    let batches = batches.iter().rev().map(|batch| batch.iter().map(|&entry| all[entry]).collect());
    let mut waiting: Vec<Vec<&Stored>> = batches.collect();
    let (mut library, mut comparisons, mut failures) =
        (LibraryBuilder::default(), MOST_COMPARISONS, 0);
    while let Some(mut batch) = waiting.pop().filter(|_| failures <= MOST_FAILURES) {
        let mut found = Report::default();
        let made = unit::make(&formulas(&batch), store, settings, &mut found, &mut comparisons);
        let may_forgive = found.has_errors()
            && failures < MOST_FAILURES
            && (!is_native || batch.iter().any(|it| it.is_forgiven()));
        if batch.len() > 1 && (may_forgive || found.has_error("program-too-large")) {
            waiting.extend([batch.split_off(batch.len() / 2), batch]);
            continue;
        }
        if may_forgive {
            failures += usize::from(leave_out(batch[0], found, report));
            continue;
        }
        // Splitting down to each such entry would take long.
        failures += if found.has_error("program-too-large") { MOST_FAILURES } else { 0 };
        report.absorb(found);
        match made {
            Some(made) => {
                add(&mut library, &batch, made).map_err(|error| report.push(error)).ok()?
            }
            None => failures += 1,
        }
    }
    finish(library, settings, report)
}

/// Warns that a definition is no entry, if it has errors. Returns whether it has.
fn leave_out(stored: &Stored, found: Report, report: &mut Report) -> bool {
    let Some(error) = found.into_all().next().filter(|first| !first.is_warning()) else {
        return false;
    };
    let help = format!("{} is left out, and the rest can be used", quoted(&stored.name));
    report.warn(|| error.into_warning().with_help(help));
    true
}

/// Compiles each formula as an entry, whose id stands in errors for the name of a file.
pub(super) fn of_formulas(
    formulas: impl Iterator<Item = (String, String)>,
    store: Layers<'_>,
    settings: &Settings,
    report: &mut Report,
) -> Option<Library> {
    let (mut library, mut ids) = (LibraryBuilder::default(), BTreeSet::new());
    let mut comparisons = MOST_COMPARISONS;
    for (id, formula) in formulas {
        let (id, mut found) = (composed(&id).into_owned(), Report::default());
        if !ids.insert(id.clone()) {
            let message = format!("two entries have the id {}", quoted(&id));
            found.push(Diagnostic::error("duplicate-name", message));
        } else if !settings.allows(&formula) {
            found.push(settings.formula_too_long().in_file(&id));
        } else {
            let source = Source::new(Some(&id), formula.clone());
            let text = Text::new(formula.into(), Some(source), Placement::From(0));
            if let Some(made) = unit::make(&[text], store, settings, &mut found, &mut comparisons) {
                let added = verify(made.unit).and_then(|unit| library.add(&id, &unit));
                added.map_err(|error| report.push(error.into())).ok()?;
            }
        }
        report.absorb(found);
        (!report.is_full()).then_some(())?;
    }
    finish(library, settings, report)
}

fn finish(library: LibraryBuilder, settings: &Settings, report: &mut Report) -> Option<Library> {
    let library = library.finish().map_err(|error| report.push(error.into()));
    Some(library.ok()?.with_limits(settings.limits))
}

fn formula_for(stored: &Stored) -> Text<'static> {
    let placement = Placement::Within(stored.text.file_range(stored.span));
    Text::new(Cow::Owned(stored.name.to_string()), stored.text.file.clone(), placement)
}

fn add(
    library: &mut LibraryBuilder,
    batch: &[&Stored],
    made: unit::Made,
) -> Result<(), Diagnostic> {
    if let [only] = batch {
        return Ok(library.add(&only.name, &verify(made.unit)?)?);
    }
    let formula = |(stored, &results_end): (&&Stored, &u32)| Formula {
        name: stored.name.to_string(),
        results_end,
    };
    let formulas = batch.iter().zip(&made.results_ends).map(formula).collect();
    Ok(library.share(&Shared::new(*made.unit, Contents { formulas, macros: made.macros })?)?)
}
