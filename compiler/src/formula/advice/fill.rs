//! Filling a habit's templates with what its pattern found.

use regex_lite::Captures;

type Conversion = fn(&str) -> String;

/// A group of one of these names is converted on the way.
const CONVERSIONS: [(&str, Conversion); 6] = [
    ("${lower}", str::to_lowercase),
    ("${name}", name),
    ("${percent}", percent),
    ("${point}", point),
    ("${range}", range),
    ("${texts}", texts),
];

/// The template with each `${group}` replaced.
pub(super) fn fill(template: &str, groups: &Captures<'_>) -> String {
    let expand = |template: &str| {
        let mut filled = String::new();
        groups.expand(template, &mut filled);
        filled
    };
    let convert = |template: String, (group, convert): &(&str, Conversion)| {
        template.replace(group, &convert(&expand(group)).replace('$', "$$"))
    };
    expand(&CONVERSIONS.iter().fold(template.to_owned(), convert))
}

/// `Str Mod` as `Str_Mod`.
fn name(typed: &str) -> String {
    let words = typed.split(|c: char| !c.is_alphanumeric() && c != '.' && c != '_');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_")
}

/// `12.5` as `0.125`.
fn percent(typed: &str) -> String {
    format!("{typed}e-2").parse::<f64>().map_or_else(|_| String::new(), |share| share.to_string())
}

/// `6` as `=6`.
fn point(typed: &str) -> String {
    if typed.starts_with(['<', '>', '=']) { typed.to_owned() } else { format!("={typed}") }
}

/// `2-5` or `2..5` as `2,3,4,5`. A range too long to be shown is cut to one that still is too long.
fn range(typed: &str) -> String {
    let ends = || {
        let (cut, _) = typed.char_indices().skip(1).find(|(_, c)| matches!(c, '-' | '.' | ':'))?;
        let last = typed[cut + 1..].trim_start_matches('.');
        Some(typed[..cut].trim().parse::<i64>().ok()?..=last.trim().parse().ok()?)
    };
    let faces = ends().into_iter().flatten().take(super::LONGEST_SHOWN);
    faces.map(|face| face.to_string()).collect::<Vec<_>>().join(",")
}

/// `a, b` as `"a", "b"`.
fn texts(typed: &str) -> String {
    let quote = |text: &str| format!("\"{}\"", text.trim().trim_matches(['"', '\'']));
    typed.split(',').map(quote).collect::<Vec<_>>().join(", ")
}
