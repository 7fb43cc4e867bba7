//! Tables that a spreadsheet opens safely: users' text can never become a formula, date or number.

use std::fmt::{self, Formatter};

use csv::{QuoteStyle, WriterBuilder};
use rollvm::internal::inline;
use rollvm::{Distribution, Joint};

use super::rows::{PERCENTILES, is_text, running};
use super::sweep::SweepTable;
use crate::formula::fold;

/// Spreadsheets keep this many digits of a number, and silently zero the rest.
const EXACT_DIGITS: usize = 15;

/// What spreadsheets know in English, German, French and Spanish.
const TRUTHS: &str = "true false wahr falsch vrai faux verdadero falso";
const CALENDAR: &str = "january february march april may june july august september october november \
    december monday tuesday wednesday thursday friday saturday sunday januar februar märz mrz mai juni \
    juli oktober dezember janvier février mars avril juin juillet août septembre octobre novembre \
    décembre enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre";
/// The marks of times, exponents, currencies and East Asian dates.
const NUMBER_WORDS: &str =
    "a p m am pm t z e r kr 년 월 일 시 분 초 오전 오후 年 月 日 時 时 分 秒";

/// One record, with its line ending.
fn record(cells: &[String], quotes: QuoteStyle) -> String {
    let mut writer =
        WriterBuilder::new().quote_style(quotes).buffer_capacity(256).from_writer(vec![]);
    writer.write_record(cells).expect("writing to memory cannot fail");
    String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
}

/// Users' text is always quoted, or a spreadsheet that splits at semicolons could find a formula in
/// it. The crate has one style for a whole record, so such a cell is quoted by itself.
fn text(typed: &str) -> String {
    let shown = inline(typed, 1000);
    let plain = fold(&shown);
    let plain = plain.trim_start();
    // A leading apostrophe is how spreadsheets are told that a cell is text.
    let cell = format!("{}{shown}", if would_be_converted(plain) { "'" } else { "" });
    record(&[cell], QuoteStyle::Always).trim_end().to_owned()
}

/// Whether a spreadsheet would take this for a formula, an error, a truth, a number, a date or a time.
fn would_be_converted(text: &str) -> bool {
    let text = text.trim_end().to_lowercase();
    let is_calendar = |word: &str| {
        let is_short_for = |name: &str| name.starts_with(word) && word.chars().count() >= 3;
        NUMBER_WORDS.split(' ').any(|it| it == word) || CALENDAR.split(' ').any(is_short_for)
    };
    let mut words =
        text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).peekable();
    text.starts_with(['=', '+', '-', '@', '\'', '#'])
        || TRUTHS.split(' ').any(|truth| truth == text)
        || text.parse::<f64>().is_ok()
        || words.peek().is_none()
        || text.contains(char::is_numeric) && words.all(is_calendar)
}

fn number(x: f64) -> String {
    if x != 0.0 && x.abs() < 1e-6 { format!("{x:e}") } else { x.to_string() }
}

fn optional(x: Option<f64>) -> String {
    x.map(number).unwrap_or_default()
}

/// Excel reads a file as UTF-8 only if it starts with a byte order mark, which other tools trip on.
fn mark<'a>(mut texts: impl Iterator<Item = &'a str>) -> &'static str {
    if texts.all(str::is_ascii) { "" } else { "\u{feff}" }
}

/// A fraction's numerator and denominator.
fn parts(fraction: &str) -> impl Iterator<Item = String> {
    let cell = |part: &str| format!("{}{part}", if part.len() > EXACT_DIGITS { "'" } else { "" });
    fraction.split('/').map(cell)
}

pub fn joint(joint: &Joint, f: &mut Formatter<'_>) -> fmt::Result {
    let names = joint.rows().flat_map(|(values, _)| values).filter_map(|it| it.as_text());
    let (mut counts, mut fractions) = (joint.counts(), joint.fractions());
    let mut heading: Vec<String> =
        joint.clauses().map(text).chain(["probability".into()]).collect();
    heading.extend(counts.is_some().then(|| "count,rolls".into()));
    heading.extend(fractions.is_some().then(|| "numerator,denominator".into()));
    writeln!(f, "{}{}", mark(joint.clauses().chain(names)), heading.join(","))?;
    for (values, chance) in joint.rows() {
        let values = values.iter().map(|it| it.as_text().map_or_else(|| it.to_string(), text));
        let mut cells: Vec<String> = values.chain([number(chance)]).collect();
        let count = counts.as_mut().and_then(Iterator::next);
        cells.extend(count.into_iter().chain(joint.samples()).map(|it| it.to_string()));
        cells.extend(fractions.as_mut().and_then(Iterator::next).iter().flat_map(|it| parts(it)));
        writeln!(f, "{}", cells.join(","))?;
    }
    Ok(())
}

pub fn distributions(results: &[Distribution], f: &mut Formatter<'_>) -> fmt::Result {
    let names = results.iter().flat_map(|it| it.outcomes().filter_map(|(it, _)| it.as_text()));
    let mark = mark(results.iter().map(|result| result.clause()).chain(names));
    let is_binned = results.iter().any(|result| result.bin_width().is_some());
    let extra = match (results[0].samples(), results[0].fractions()) {
        (Some(_), _) if is_binned => ",count,rolls,bin_width",
        (Some(_), _) => ",count,rolls",
        (_, Some(_)) => ",numerator,denominator",
        _ => "",
    };
    writeln!(f, "{mark}result,outcome,probability,at_least,at_most{extra}")?;
    for result in results {
        let chances = || result.outcomes().map(|(_, chance)| chance);
        let bounds = running(chances().rev()).into_iter().rev().zip(running(chances()));
        let (mut counts, mut fractions) = (result.counts(), result.fractions());
        let clause = text(result.clause());
        for ((value, chance), (at_least, at_most)) in result.outcomes().zip(bounds) {
            let value = value.as_text().map_or_else(|| value.to_string(), text);
            let mut cells = vec![clause.clone(), value, number(chance)];
            cells.extend([at_least, at_most].map(|x| optional((!is_text(result)).then_some(x))));
            let count = counts.as_mut().and_then(Iterator::next);
            cells.extend(count.into_iter().chain(result.samples()).map(|it| it.to_string()));
            cells.extend(is_binned.then(|| optional(result.bin_width())));
            let fraction = fractions.as_mut().and_then(Iterator::next);
            cells.extend(fraction.iter().flat_map(|fraction| parts(fraction)));
            f.write_str(&record(&cells, QuoteStyle::Never))?;
        }
    }
    Ok(())
}

pub fn sweep(table: &SweepTable, f: &mut Formatter<'_>) -> fmt::Result {
    let mark = mark(table.series.iter().map(|series| &*series.title).chain([&*table.name]));
    let (name, shares) = (text(&table.name), PERCENTILES.map(|it| format!("p{it}")).join(","));
    writeln!(f, "{mark}{name},result,mean,stddev,min,{shares},max,probability,margin95,rolls")?;
    for (row, value) in table.values.iter().enumerate() {
        for series in &table.series {
            let (point, is_chance) = (&series.points[row], series.is_chance());
            let mut cells = vec![value.to_string(), text(&series.title)];
            cells.push(optional((!is_chance).then_some(point.height)));
            cells.extend(point.spread.iter().copied().map(number));
            cells.resize(PERCENTILES.len() + 6, String::new());
            cells.extend([is_chance.then_some(point.height), point.margin].map(optional));
            cells.push(point.samples.map_or(String::new(), |rolls| rolls.to_string()));
            f.write_str(&record(&cells, QuoteStyle::Never))?;
        }
    }
    Ok(())
}
