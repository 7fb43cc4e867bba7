//! The distribution of a job's results together: a grid for two, and rows for more.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use rollvm::{Error, Joint, Value};
use serde::Serialize;

use super::answer::{Method, odds_note};
use super::csv;
use super::rows::{grouped, label, percent};
use super::text::{Column, MOST_ROWS, Page, TextOptions, fitted, text};
use crate::host::job::Job;
use crate::host::reply::{Failure, Reply};

/// The most columns that a clause may take as a heading.
const WIDEST_HEADING: usize = 24;

/// How likely each combination of a job's results is.
#[derive(Debug, Serialize)]
pub struct JointAnswer {
    #[serde(skip_serializing_if = "Option::is_none")]
    seed: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    partial: bool,
    #[serde(flatten)]
    joint: Joint,
}

impl Job {
    /// Finds the distribution of its results together. A simulation runs on one thread. `progress` is
    /// as for [`analyse_with`](Self::analyse_with).
    pub fn joint(
        &self,
        method: Method,
        progress: impl Fn(u64, u64) -> bool,
    ) -> Result<Reply<JointAnswer>, Failure> {
        if self.sweep.is_some() {
            let error = Error::new("usage", "a joint distribution cannot be swept");
            return Err(error.with_help("set the input to one value").into());
        }
        let (limits, mut warnings) = (self.cache.compiler().limits(), self.warnings.clone());
        let (program, inputs, mut seed) = (&self.program, &self.inputs, None);
        let found = match method {
            Method::Odds => program.joint_odds_with(inputs, limits, |_| progress(0, 1)),
            #[cfg(feature = "exact")]
            Method::Fractions => program.exact_joint_odds_with(inputs, limits, |_| progress(0, 1)),
            Method::Simulation(simulation) => {
                seed = Some(simulation.seed.to_string());
                let (sampler, all) =
                    (simulation.sampler(self, inputs, &mut warnings), simulation.samples);
                sampler.and_then(|sampler| sampler.joint(all, |done| progress(done, all)))
            }
        };
        let joint = found.map_err(|error| self.explain(error))?;
        let partial = joint.samples().is_some_and(|done| done < method.work());
        Ok(Reply::new(JointAnswer { seed, partial, joint }, warnings))
    }
}

impl JointAnswer {
    /// The combinations.
    pub fn joint(&self) -> &Joint {
        &self.joint
    }

    /// Whether it is a simulation that was stopped early.
    pub fn is_partial(&self) -> bool {
        self.partial
    }

    /// How it was found.
    pub fn footnote(&self) -> String {
        let Some((rolls, seed)) = self.joint.samples().zip(self.seed.as_ref()) else {
            return odds_note(self.joint.tail());
        };
        let partial = if self.partial { "PARTIAL: stopped after " } else { "" };
        format!("{partial}{} rolls, seed {seed}", grouped(rolls))
    }

    /// A table for a spreadsheet, with a row for each combination.
    pub fn csv(&self) -> impl Display {
        fmt::from_fn(|f| csv::joint(&self.joint, f))
    }

    /// A grid if there are two results and it fits, or else rows.
    pub fn text(&self, options: &TextOptions) -> String {
        let (mut page, mut note) = (Page::new(options), self.footnote());
        let (joint, most) = (&self.joint, if options.all { usize::MAX } else { 4 * MOST_ROWS });
        if let Some(columns) = grid(joint, most).filter(|columns| page.has_room_for(columns)) {
            for (way, clause) in ["down", "across"].into_iter().zip(joint.clauses()) {
                page.title(&format!("{way}: {clause}"));
            }
            page.table(&columns);
            return page.finish(&note);
        }
        let rows: Vec<_> = joint.rows().take(most).collect();
        let column = |(index, clause)| {
            let cells = rows.iter().map(|(values, _): &(Vec<Value<'_>>, f64)| label(values[index]));
            text(&fitted(clause, WIDEST_HEADING), cells)
        };
        let mut columns: Vec<Column> = joint.clauses().enumerate().map(column).collect();
        columns.push(text("chance", rows.iter().map(|&(_, chance)| percent(chance))));
        columns.extend(joint.fractions().map(|fractions| text("exactly", fractions.take(most))));
        page.table(&columns);
        if let left @ 1.. = joint.rows().len() - rows.len() {
            note += &format!("; {left} more rows are in {}", options.json_name);
        }
        page.finish(&note)
    }
}

/// The columns of a grid of two results, unless it has too many values on a side.
fn grid(joint: &Joint, most: usize) -> Option<Vec<Column>> {
    if joint.clauses().len() != 2 || joint.fractions().is_some() {
        return None;
    }
    let [down, across] = [0, 1].map(|side| {
        let mut values: Vec<Value<'_>> = joint.rows().map(|(values, _)| values[side]).collect();
        let number = |value: &Value<'_>| value.as_number().unwrap_or(0.0);
        values.sort_by(|a, b| number(a).total_cmp(&number(b)).then(a.as_text().cmp(&b.as_text())));
        values.dedup();
        values
    });
    if down.len() > most || across.len() > MOST_ROWS {
        return None;
    }
    let key = |a: Value<'_>, b: Value<'_>| [a, b].map(|value| value.to_string());
    let chances: BTreeMap<_, f64> =
        joint.rows().map(|(it, chance)| (key(it[0], it[1]), chance)).collect();
    let cell = |a, b| chances.get(&key(a, b)).map_or("·".to_owned(), |&chance| percent(chance));
    let columns = across.iter().map(|&b| text(&label(b), down.iter().map(|&a| cell(a, b))));
    Some([text("", down.iter().copied().map(label))].into_iter().chain(columns).collect())
}
