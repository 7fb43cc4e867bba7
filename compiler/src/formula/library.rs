//! Compiling every stored definition as an entry of a library.

use std::borrow::Cow;

use rollvm::Library;
use rollvm::internal::{Contents, Formula, LibraryBuilder, Shared};

use super::settings::Settings;
use super::store::{Store, Stored};
use super::text::{Placement, Text};
use super::unit::{self, MOST_COMPARISONS};
use super::{resolve, sharing};
use crate::diagnostic::{Diagnostic, Report};

/// How many batches may fail. Only the library's size bounds the work for good ones.
const MOST_FAILURES: usize = 100;

/// Compiles each stored definition as the formula that is its name.
pub(super) fn compile(store: &Store, settings: &Settings, report: &mut Report) -> Option<Library> {
    let formulas = |entries: &[&'_ Stored]| -> Vec<Text<'static>> {
        entries.iter().map(|stored| formula_for(stored)).collect()
    };
    let all: Vec<&Stored> = store.definitions.iter().collect();
    let batches = match resolve::survey(&formulas(&all), store, settings) {
        Some(survey) => sharing::batches(&survey),
        None => (0..all.len()).map(|entry| vec![entry]).collect(),
    };
    let batches = batches.iter().rev().map(|batch| batch.iter().map(|&entry| all[entry]).collect());
    let mut waiting: Vec<Vec<&Stored>> = batches.collect();
    let (mut library, mut comparisons, mut failures) =
        (LibraryBuilder::default(), MOST_COMPARISONS, 0);
    while let Some(mut batch) = waiting.pop().filter(|_| failures <= MOST_FAILURES) {
        let mut found = Report::default();
        let made = unit::make(&formulas(&batch), store, settings, &mut found, &mut comparisons);
        if batch.len() > 1 && found.has_error("program-too-large") {
            waiting.extend([batch.split_off(batch.len() / 2), batch]);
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
    library.finish().map_err(|error| report.push(error.into())).ok()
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
        return Ok(library.add(&only.name, &rollvm::internal::verify(made.unit)?)?);
    }
    let formula = |(stored, &results_end): (&&Stored, &u32)| Formula {
        name: stored.name.to_string(),
        results_end,
    };
    let formulas = batch.iter().zip(&made.results_ends).map(formula).collect();
    Ok(library.share(&Shared::new(made.unit, Contents { formulas, macros: made.macros })?)?)
}
