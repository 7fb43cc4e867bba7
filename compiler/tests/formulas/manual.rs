//! Runs every example in the language reference, and on the page of dialects.

use rollvm_compiler::{Compiler, Dialect};

use crate::{repository_file, with_dice};

#[test]
fn the_reference_tells_the_truth() {
    let (page, mut dialect, mut checked) =
        (repository_file("docs/language.md") + &repository_file("docs/dialects.md"), None, 0);
    for line in page.lines() {
        let row = line.replace(r"\|", "\0");
        let cells: Vec<String> = row
            .split('|')
            .map(|cell| cell.replace('`', "").replace('\0', "|").trim().to_owned())
            .collect();
        let cells: Vec<&str> = cells.iter().map(String::as_str).collect();
        match (&cells[..], dialect) {
            (["", "Formula", "Dice", "Result", ..], _) => dialect = Some(Dialect::Standard),
            (["", name, "Dice", "Result", ..], _) => dialect = Some(name.parse().unwrap()),
            (["", "---", ..], _) => {}
            (["", formula, dice, expected, ..], Some(dialect)) => {
                let found = Compiler::new()
                    .with_dialect(dialect)
                    .compile(formula)
                    .map_err(|error| error.code())
                    .and_then(|compiled| {
                        let warnings = compiled
                            .warnings
                            .iter()
                            .map(|warning| format!("; warning {}", warning.code()));
                        Ok(with_dice(&compiled.output, &compiled.output.inputs(), dice)?
                            + &warnings.collect::<String>())
                    });
                assert_eq!(
                    found.unwrap_or_else(|code| format!("error {code}")),
                    *expected,
                    "{formula}"
                );
                checked += 1;
            }
            _ => dialect = None,
        }
    }
    assert!(checked > 100, "only {checked} examples were found");
}
