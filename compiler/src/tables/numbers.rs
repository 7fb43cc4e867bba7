//! The numbers of a table as people write them: its die, and each row's range or weight.

use std::sync::LazyLock;

use regex_lite::Regex;

use crate::source::narrowed;

/// No die reaches this, and it is still exact in a register.
const MOST_DIGITS: usize = 15;
/// With no die named, a range of up to this many numbers is rolled as a die with those faces.
const MOST_FACES: i64 = 1000;
/// What [`weight`] gives for 1.
pub(super) const WHOLE_WEIGHT: u64 = 1_000_000_000;

/// Every whole number from `low` to `high`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Numbers {
    pub low: i64,
    pub high: i64,
}

impl Numbers {
    /// The ends of a range that has none, as in `10+`.
    pub const ALL: Self = Self { low: -(1 << 60), high: 1 << 60 };

    pub fn only(number: i64) -> Self {
        Self { low: number, high: number }
    }
}

/// Text with its full-width digits, letters and signs as the plain ones.
fn narrow(cell: &str) -> String {
    cell.chars().map(|c| narrowed(c).unwrap_or(c)).collect()
}

/// The numbers that a row's first cell lists, such as `7`, `97-00`, `11,12`, `-7 - -1` or `10+`.
pub(super) fn ranges(cell: &str) -> Option<Vec<Numbers>> {
    // People write `'1-2` or `="1-2"` to keep a spreadsheet from making a date of it.
    let cell = narrow(cell);
    let cell = cell.strip_prefix("=\"").and_then(|it| it.strip_suffix('"')).unwrap_or(&cell);
    let cell = cell.trim_start_matches('\'').trim_end_matches(['.', ':', ')', '%']).to_lowercase();
    let mut cell = cell.replace(['‐', '‑', '‒', '–', '—', '―', '−', '~', '〜'], "-");
    for (word, sign) in WORDS {
        if cell.contains(word) {
            cell = cell.replace(word, sign);
        }
    }
    without_thousands(&cell).split(',').map(|part| range(part.trim())).collect()
}

/// Whether a cell is what a spreadsheet makes of a range, such as `2-Jan` or `1/2/2026`.
pub(super) fn is_date(cell: &str) -> bool {
    const MONTHS: &str = "jan feb mar apr may jun jul aug sep oct nov dec";
    let is_number = |part: &&str| part.len() <= 4 && part.parse::<u16>().is_ok();
    let is_month = |part: &&str| MONTHS.split(' ').any(|month| month.eq_ignore_ascii_case(part));
    let parts = Vec::from_iter(cell.splitn(4, ['-', '/', '.']));
    let count = |test: &dyn Fn(&&str) -> bool| parts.iter().filter(|part| test(part)).count();
    matches!((parts.len(), count(&is_number), count(&is_month)), (2, 1, 1) | (3, 2, 1) | (3, 3, 0))
}

/// Longer ones come first.
const WORDS: [(&str, &str); 17] = [
    ("or more", "+"),
    ("or higher", "+"),
    ("or greater", "+"),
    ("or above", "+"),
    ("and up", "+"),
    ("or less", "-"),
    ("or lower", "-"),
    ("or fewer", "-"),
    ("or below", "-"),
    ("up to", "<="),
    ("to", "-"),
    ("..", "-"),
    ("or", ","),
    ("and", ","),
    ("&", ","),
    ("≤", "<="),
    ("≥", ">="),
];

/// `1,000` is one number, though `99,100` is two.
fn without_thousands(cell: &str) -> String {
    let is_digit = |c: char| c.is_ascii_digit();
    let mut parts = cell.split(',');
    let mut joined = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let before = &joined[joined.trim_end_matches(is_digit).len()..];
        let after = &part[..part.len() - part.trim_start_matches(is_digit).len()];
        let is_group =
            matches!(before.len(), 1 | 2) && after.len() == 3 && (before, after) != ("99", "100");
        joined.extend((!is_group).then_some(','));
        joined += part;
    }
    joined
}

fn range(text: &str) -> Option<Numbers> {
    let all = Numbers::ALL;
    let (sign, text) = text.split_at(text.len() - text.trim_start_matches(['<', '>', '=']).len());
    let (first, rest) = number(text)?;
    let numbers = match (sign, rest) {
        ("<", "") => Numbers { high: first - 1, ..all },
        ("<=", "") | ("", "-") => Numbers { high: first, ..all },
        (">", "") => Numbers { low: first + 1, ..all },
        (">=", "") | ("", "+") => Numbers { low: first, ..all },
        ("", "") => Numbers::only(first),
        ("", rest) => {
            // Two hyphens with nothing between them are a dash, unless the range starts below zero.
            let end =
                rest.strip_prefix("--").filter(|_| first >= 0).or(rest.strip_prefix('-'))?.trim();
            match number(end)? {
                (0, "") if first > 0 => Numbers { low: first, high: 10i64.pow(end.len() as u32) },
                (high, "") => Numbers { low: first, high },
                (_, "+") => Numbers { low: first, ..all },
                _ => return None,
            }
        }
        _ => return None,
    };
    (numbers.low <= numbers.high).then_some(numbers)
}

/// The whole number that some text starts with, and the rest.
fn number(text: &str) -> Option<(i64, &str)> {
    let text = text.trim_start();
    let rest = text
        .strip_prefix(['-', '+'])
        .unwrap_or(text)
        .trim_start_matches(|c: char| c.is_ascii_digit());
    let digits = Some(&text[..text.len() - rest.len()]).filter(|it| it.len() <= MOST_DIGITS)?;
    Some((digits.parse().ok()?, if rest == ".0" { "" } else { rest.trim() }))
}

/// A weight or a percentage, in billionths.
pub(super) fn weight(cell: &str) -> Option<u64> {
    let cell = narrow(cell);
    let cell = cell.trim_end_matches('%').trim_end();
    // Commas are between thousands if they can be, and otherwise one is the decimal mark.
    let (whole, fraction) = cell.split_once('.').unwrap_or((cell, ""));
    let mut groups = whole.split(',');
    let has_thousands = groups.next().is_some_and(|it| matches!(it.len(), 1..=3) && it != "0")
        && groups.all(|group| group.len() == 3)
        && !fraction.contains(',');
    let plain = cell.replace(',', if has_thousands { "" } else { "." });
    let weight = plain.parse::<f64>().ok().filter(|it| (0.0..1e9).contains(it))?;
    Some(((weight * WHOLE_WEIGHT as f64).round() as u64).max(u64::from(weight > 0.0)))
}

/// Weights as the smallest whole numbers in the same proportion.
pub(super) fn reduce(weights: &mut [u64]) {
    fn common(a: u64, b: u64) -> u64 {
        if b == 0 { a } else { common(b, a % b) }
    }
    let divisor = weights.iter().copied().fold(0, common).max(1);
    weights.iter_mut().for_each(|weight| *weight /= divisor);
}

/// What follows `dice:`, if that starts the text.
pub(super) fn after_dice(text: &str) -> Option<&str> {
    let (word, rest) = text.split_once(':')?;
    word.trim().eq_ignore_ascii_case("dice").then(|| rest.trim())
}

/// The dice that a header or a title names: all that follows `dice:`, or else the first among its words.
pub(super) fn die_in(header: &str) -> Option<String> {
    static DICE: LazyLock<Regex> = LazyLock::new(|| {
        let dice = r"(?:\d*d(?:\d+|%)|\d+df\b)[a-z0-9!]*";
        let terms = format!(r"(?:\s*[-+−*×]\s*(?:{dice}|\d+\b)|\s*\+\s*\w+|\s+x\s+\d+\b)*");
        Regex::new(&format!(r"(?i)(?:^|\W)({dice}{terms})")).expect("the tests build the pattern")
    });
    let header = &narrow(header);
    let named = after_dice(header.trim_matches('`'));
    let among_words = || Some(DICE.captures(&without_thousands(header))?[1].replace(" x ", " * "));
    let die = named.map(str::to_owned).or_else(among_words)?;
    Some(if die.eq_ignore_ascii_case("d00") { "d100".to_owned() } else { die })
}

/// The sides of a formula that is one plain die.
pub(crate) fn sides_of(die: &str) -> Option<i64> {
    match die.strip_prefix('1').unwrap_or(die).strip_prefix(['d', 'D'])? {
        "%" => Some(100),
        sides => sides.parse().ok(),
    }
}

/// A die that gives every number from the lowest of these rows to the highest, if there are any.
pub(super) fn die_over(rows: impl Iterator<Item = Numbers> + Clone) -> Option<String> {
    let is_written = |&end: &i64| Numbers::ALL.low < end && end < Numbers::ALL.high;
    let ends = rows.flat_map(|row| [row.low, row.high]).filter(is_written);
    Some(match (ends.clone().min()?, ends.max()?) {
        (1, high) => format!("1d{high}"),
        (low, high) if high - low < MOST_FACES => format!("1d{{{low}..{high}}}"),
        (low, high) => format!("{} + 1d{}", low - 1, high - low + 1),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_as_people_write_them() {
        let Numbers { low: least, high: most } = Numbers::ALL;
        for (cell, expected) in [
            ("07", &[(7, 7)][..]),
            ("3.", &[(3, 3)]),
            ("3.0", &[(3, 3)]),
            ("'1-2", &[(1, 2)]),
            ("=\"3-5\"", &[(3, 5)]),
            ("2 – 6", &[(2, 6)]),
            ("2--6", &[(2, 6)]),
            ("2 TO 6", &[(2, 6)]),
            ("97‒00", &[(97, 100)]),
            ("9-0", &[(9, 10)]),
            ("-7 - -1", &[(-7, -1)]),
            ("-7--1", &[(-7, -1)]),
            ("-2-0", &[(-2, 0)]),
            ("11,12", &[(11, 11), (12, 12)]),
            ("99,100", &[(99, 99), (100, 100)]),
            ("1,001-2,000", &[(1001, 2000)]),
            ("1 or 5-6", &[(1, 1), (5, 6)]),
            ("10+", &[(10, most)]),
            ("10 or more", &[(10, most)]),
            ("2 or less", &[(least, 2)]),
            ("≤ 2", &[(least, 2)]),
            ("<2", &[(least, 1)]),
        ] {
            let found = ranges(cell).unwrap().into_iter().map(|it| (it.low, it.high));
            assert_eq!(Vec::from_iter(found), expected, "{cell}");
        }
        for cell in ["", "-", "6-2", "2-Apr", "1.5", "1 2", "1d6", "2 orcs", "1,", "1/2"] {
            assert_eq!(ranges(cell), None, "{cell}");
        }
    }

    #[test]
    fn a_die_is_found_among_words() {
        for (header, die) in [
            ("D%", Some("D%")),
            ("`Dice: 2d20kh1 - 1`", Some("2d20kh1 - 1")),
            ("Roll (1d4 + 1d6)", Some("1d4 + 1d6")),
            ("d100 - Trinkets", Some("d100")),
            ("d20 + Level", Some("d20 + Level")),
            ("d1,000", Some("d1000")),
            ("d6 x 10", Some("d6 * 10")),
            ("Hand2", None),
            ("Damage", None),
        ] {
            assert_eq!(die_in(header).as_deref(), die);
        }
    }

    #[test]
    fn weights_may_have_commas_between_thousands() {
        for (cell, billionths) in [
            ("10,000", Some(10_000_000_000_000)),
            ("250,000", Some(250_000_000_000_000)),
            ("1,000,000", Some(1_000_000_000_000_000)),
            ("1,000.5", Some(1_000_500_000_000)),
            ("1000,5", Some(1_000_500_000_000)),
            ("1.000,5", None),
        ] {
            assert_eq!(weight(cell), billionths, "{cell}");
        }
    }

    #[test]
    fn weights_may_be_decimals_or_percentages() {
        let mut weights = ["0,125", "12.5 %", "1,000", "2,5", "0"].map(|it| weight(it).unwrap());
        reduce(&mut weights);
        assert_eq!(weights, [1, 100, 8000, 20, 0]);
        assert_eq!(["-1", "nan", "", "rare"].map(weight), [None; 4]);
    }
}
