//! Tables that a spreadsheet opens safely: users' text can never become a formula, date or number.

use rollvm::Value;
use rollvm::internal::inline;

use super::Answer;
use super::rows::{PERCENTILES, is_text};
use super::sweep::SweepTable;
use crate::failure::Failure;
use crate::output::Output;

/// Spreadsheets keep this many digits of a number, and silently zero the rest.
const EXACT_DIGITS: usize = 15;

fn text(typed: &str) -> String {
    let shown = inline(typed, 1000);
    let plain = rollvm_compiler::plain(&shown);
    let plain = plain.trim_start();
    // A leading apostrophe is how spreadsheets are told that a cell is text.
    let is_active = plain.starts_with(['=', '+', '-', '@', '\'']);
    let is_numeric = !plain.contains(char::is_alphabetic) || plain.parse::<f64>().is_ok();
    format!("\"{}{}\"", if is_active || is_numeric { "'" } else { "" }, shown.replace('"', "\"\""))
}

fn number(x: f64) -> String {
    if x != 0.0 && x.abs() < 1e-6 { format!("{x:e}") } else { x.to_string() }
}

/// Excel reads a file as UTF-8 only if it starts with a byte order mark, which other tools trip on.
fn mark<'a>(mut texts: impl Iterator<Item = &'a str>) -> &'static str {
    if texts.all(str::is_ascii) { "" } else { "\u{feff}" }
}

pub fn distributions(answer: &Answer, out: &mut Output) -> Result<(), Failure> {
    let results = answer.results();
    let names = results
        .iter()
        .flat_map(|result| result.outcomes().filter_map(|outcome| outcome.0.as_text()));
    let mark = mark(results.iter().map(|result| result.clause()).chain(names));
    let is_binned = results.iter().any(|result| result.bin_width().is_some());
    let extra = match (results[0].samples(), results[0].fractions()) {
        (Some(_), _) if is_binned => ",count,rolls,bin_width",
        (Some(_), _) => ",count,rolls",
        (_, Some(_)) => ",numerator,denominator",
        _ => "",
    };
    writeln!(out, "{mark}result,outcome,probability,at_least,at_most{extra}")?;
    for result in results {
        let running = |sum: &mut f64, (_, chance): (_, f64)| {
            *sum += chance;
            Some(sum.min(1.0))
        };
        let at_least: Vec<f64> = result.outcomes().rev().scan(0.0, running).collect();
        let bounds = at_least.into_iter().rev().zip(result.outcomes().scan(0.0, running));
        let (clause, mut counts, mut fractions) =
            (text(result.clause()), result.counts(), result.fractions());
        for ((value, chance), (at_least, at_most)) in result.outcomes().zip(bounds) {
            let value = if let Value::Text(name) = value { text(name) } else { value.to_string() };
            let bounds = if is_text(result) {
                ",".to_owned()
            } else {
                format!("{},{}", number(at_least), number(at_most))
            };
            write!(out, "{clause},{value},{},{bounds}", number(chance))?;
            if let Some((count, rolls)) =
                counts.as_mut().and_then(Iterator::next).zip(result.samples())
            {
                write!(out, ",{count},{rolls}")?;
            }
            if is_binned {
                write!(out, ",{}", result.bin_width().map_or(String::new(), number))?;
            }
            let fraction = fractions.as_mut().and_then(Iterator::next);
            for part in fraction.iter().flat_map(|fraction| fraction.split('/')) {
                write!(out, ",{}{part}", if part.len() > EXACT_DIGITS { "'" } else { "" })?;
            }
            writeln!(out)?;
        }
    }
    note_if_partial(&answer.method(), out);
    Ok(())
}

pub fn sweep(table: &SweepTable, out: &mut Output) -> Result<(), Failure> {
    if table.is_truncated {
        let error =
            rollvm::Error::new("sweep-too-long", "the sweep has too many results for one table");
        return Err(error.with_help("use --json").into());
    }
    let mark = mark(table.series.iter().map(|series| &*series.title).chain([&*table.name]));
    let percentiles = PERCENTILES.map(|percent| format!("p{percent}")).join(",");
    writeln!(
        out,
        "{mark}{},result,mean,stddev,min,{percentiles},max,probability,margin95,rolls",
        text(&table.name)
    )?;
    for (row, value) in table.values.iter().enumerate() {
        for series in &table.series {
            let point = &series.points[row];
            let mut cells = vec![value.to_string(), text(&series.title)];
            cells.extend(
                [&point.height]
                    .into_iter()
                    .chain(&point.spread)
                    .filter(|_| !series.is_chance())
                    .map(|&x| number(x)),
            );
            cells.resize(PERCENTILES.len() + 6, String::new());
            cells.push(if series.is_chance() { number(point.height) } else { String::new() });
            cells.push(point.margin.map_or(String::new(), number));
            cells.push(point.samples.map_or(String::new(), |rolls| rolls.to_string()));
            writeln!(out, "{}", cells.join(","))?;
        }
    }
    note_if_partial(&table.method, out);
    Ok(())
}

fn note_if_partial(method: &str, out: &mut Output) {
    if out.interrupted {
        out.note(&format!("{method}\n"));
    }
}
