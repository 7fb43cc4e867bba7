//! Foundry's RollTable, as every version exports it.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use regex_lite::Regex;
use serde_json::Value;
use serde_json::value::RawValue;

use super::marks::{one_line, without_tags};
use super::{Cell, Contents, Draft, Link, MOST_ROWS, Numbers, Piece, Row, Table, stem, too_many};
use crate::diagnostic::Report;
use crate::source::Source;

/// The members of an object, still as they are written, which is how their places are known.
type Object<'a> = std::collections::BTreeMap<String, &'a RawValue>;

/// The file's object and its results, if it has a list of them. No object of macros has a list.
fn open(source: &Source) -> Option<(Object<'_>, Vec<&RawValue>)> {
    let table: Object<'_> = serde_json::from_str(source.body().1).ok()?;
    let results = serde_json::from_str(table.get("results")?.get()).ok()?;
    Some((table, results))
}

pub(super) fn is_table(source: &Source) -> bool {
    open(source).is_some()
}

pub(super) fn read(source: &Arc<Source>, report: &mut Report) -> Contents {
    let ((table, results), mut draft) = (open(source).unwrap_or_default(), Draft::new(source));
    if let Some(raw) = results.get(MOST_ROWS) {
        report.push(too_many("rows", MOST_ROWS, source, draft.place(raw)));
        return Contents::default();
    }
    let name =
        draft.text(&table, "name").unwrap_or(Cell { text: stem(source).to_owned(), range: 0..1 });
    if let Some(flag) = table.get("replacement").filter(|it| it.get() == "false") {
        let message =
            "Foundry draws this table without replacement, but here every roll has all its rows";
        draft.warn("ignored-setting", &draft.place(flag), message, "for cards, use `draw`");
    }
    let results =
        results.into_iter().map(|raw| (raw, serde_json::from_str(raw.get()).unwrap_or_default()));
    let results: Vec<(&RawValue, Object<'_>)> = results.collect();
    let has_ranges = results.iter().any(|(_, result)| result.contains_key("range"));
    for (raw, result) in &results {
        draft.add_result(raw, result, has_ranges);
    }
    let die = draft.text(&table, "formula").filter(|_| has_ranges);
    if let Some(die) = die.as_ref().filter(|die| rerolls_once(&die.text)) {
        let message = "in Foundry this rerolls once, but here it goes on until the die settles";
        draft.warn("ignored-setting", &die.range, message, "to reroll once, write `ro`");
    }
    let links = vec![Link::to(&name.text, None)];
    let tables =
        Vec::from_iter(draft.finish(name, die, report).map(|table| Table { links, ..table }));
    Contents { tables, ..Contents::default() }
}

fn rerolls_once(formula: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    formula.match_indices(['r', 'R']).any(|(at, _)| {
        formula[..at].ends_with(is_digit) && !formula[at + 1..].starts_with(char::is_alphabetic)
    })
}

fn value(object: &Object<'_>, key: &str) -> Value {
    object.get(key).and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
}

/// HTML as the words that Foundry shows.
fn shown(html: &str) -> String {
    static REFERENCE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"@[A-Z]\w*\[[^\]]*\]\{([^}]*)\}").expect("the tests build the pattern")
    });
    let text = without_tags(html);
    let text =
        if text.contains('@') { REFERENCE.replace_all(&text, "$1") } else { (&*text).into() };
    one_line(&html_escape::decode_html_entities(&text))
}

impl Draft<'_> {
    fn place(&self, raw: &RawValue) -> Range<usize> {
        self.source.range_of(raw.get())
    }

    /// A member that is text, and not empty.
    fn text(&self, object: &Object<'_>, key: &str) -> Option<Cell> {
        let text = match value(object, key) {
            Value::String(html) => shown(&html),
            Value::Number(number) => number.to_string(),
            _ => return None,
        };
        (!text.is_empty()).then(|| Cell { text, range: self.place(object[key]) })
    }

    fn add_result(&mut self, raw: &RawValue, result: &Object<'_>, has_ranges: bool) {
        let range = self.place(result.get("range").unwrap_or(&raw));
        if let Some(flag) = result.get("drawn").filter(|it| it.get() == "true") {
            let message = "Foundry has this row as already drawn, but here it can come up";
            self.warn(
                "ignored-setting",
                &self.place(flag),
                message,
                "reset the table, or remove the row",
            );
        }
        let mut texts = Vec::from_iter(
            ["text", "name", "description"].iter().filter_map(|key| self.text(result, key)),
        );
        texts.dedup_by(|a, b| a.text == b.text);
        let whole = |end: &Value| {
            let number = end.as_f64().or_else(|| end.as_str()?.trim().parse().ok());
            number.filter(|it| it.fract() == 0.0 && it.abs() < 1e15).map(|it| it as i64)
        };
        let before = self.rows.last().map_or(0, |last| last.numbers.high);
        let ends = match has_ranges {
            true => [0, 1].map(|end| whole(&value(result, "range")[end])),
            false => {
                let weight = if result.contains_key("weight") {
                    whole(&value(result, "weight"))
                } else {
                    Some(1)
                };
                [
                    Some(before + 1),
                    weight.map(|weight| (before + weight).min(Numbers::ALL.high / 2)),
                ]
            }
        };
        let Some((low, high)) = ends[0].zip(ends[1]).filter(|(low, high)| low <= high) else {
            let help = "a result has a `range` of two whole numbers, such as `[1, 4]`";
            return self.warn(
                "ignored-row",
                &range,
                "this result has no range, so it is ignored",
                help,
            );
        };
        let pieces = match texts.first().filter(|_| is_another_table(result)) {
            Some(name) => vec![(Piece::Link(Link::to(&name.text, None)), name.range.clone())],
            None => self.pieces(&texts),
        };
        self.rows.push(Row { numbers: Numbers { low, high }, range, pieces });
    }
}

fn is_another_table(result: &Object<'_>) -> bool {
    let names_a_table = |key: &&str| {
        value(result, key).as_str().is_some_and(|it| it.split('.').any(|part| part == "RollTable"))
    };
    let kind = value(result, "type");
    kind != 0
        && kind != "text"
        && ["collection", "documentCollection", "documentUuid"].iter().any(names_a_table)
}
