//! What people are shown: diagnostics and disassembly.

use std::fmt::Write;

use rollvm::Vm;
use rollvm_compiler::{Compiler, compile};

use crate::snapshot;

/// All that compiling and rolling a formula says about it.
fn said(compiler: &Compiler, formula: &str) -> String {
    let compiled = match compiler.compile(formula) {
        Ok(compiled) => compiled,
        Err(error) => return error.render(false),
    };
    let error = Vm::seeded(1).roll(&compiled.output, &compiled.output.inputs()).err();
    let error = error.map(|error| compiler.explain(&error, formula));
    compiled.warnings.iter().chain(&error).map(|found| found.render(false)).collect()
}

fn snapshot_all(name: &str, formulas: &[&str]) {
    let each = formulas.iter().map(|formula| {
        format!("> {}\n{}", formula.escape_debug(), said(&Compiler::new(), formula))
    });
    snapshot(name, &each.collect::<Vec<_>>().join("\n"));
}

#[test]
fn syntax() {
    snapshot_all(
        "syntax_errors",
        &[
            "",
            "1d20 +",
            "(1d6",
            "1d6)",
            "4d6 kh3",
            "2d6x2",
            "1d20 = 20",
            "1d20 fire damage",
            "1d6 [open",
            "1d6 /* open",
            "1e3",
            "5.",
            "1 ; 2",
            "10<=1d20<=15",
            "n#1d6",
            "101#1d6",
            "6d10!>=8f=1",
            "6d10>=8>=2",
            "2d{\"a\"}",
            "d{1,\"a\"}",
            "(1,5)",
            "$hp -= 1d6 > 3 -> 1",
            "4d6min",
            "２ｄ６ × × 힘",
            "4d6 kh3 + flor(2) + * 3, pow(2)",
        ],
    );
}

#[test]
fn meaning() {
    snapshot_all(
        "meaning_errors",
        &[
            "a = b + 1, b = a, a",
            "a = 1, a = 2, a",
            "a = 1",
            "\"hit\" + 1",
            "1 -> \"hit\"",
            "1 -> \"hit\" ; 0",
            "f(x) = x, f(1, 2)",
            "x = ?, y = ?, x",
            "s = 2#1d6, s + 1",
            "{3d20 + 5}>=21",
            "{2d6 - 1d4}k1",
            "sets(3 + 4)",
            "draw(2, 2d6)",
            r#"count(2d{"hit", "miss"}, "hti")"#,
            "d1!",
            "7d6u",
            "f(x) = $x := 1, f(1)",
            "hit = 1d20, hti + Str",
            "6 / (1d1 - 1)",
            "(1 - 1d1 * 3)d6",
            "999999999d6",
            "1d0",
            "9^9^9",
            "log(1d1 - 1)",
        ],
    );
}

#[test]
fn warnings() {
    snapshot_all(
        "warnings",
        &[
            "2d6>=7",
            "3d6<=10",
            "5+1d20>=15",
            "1d8+2d6>=5",
            "2d6>4 -> 1",
            "1d20!=1 -> 1",
            "2d6d2",
            "1d6//2",
            "1d6*1,5",
            "6d10>= 8",
        ],
    );
}

#[test]
fn faults_in_files_point_into_the_right_file() {
    let cases: [&[(&str, &str)]; 6] = [
        &[("a.roll", "hit = 1d20 +\nStr = (3\n  dex = 4\nok = 1\n2d6\nd6 = 3\nac = 1\n ad = 2")],
        &[("a.roll", "import \"b.roll\"\nhit = 1"), ("b.roll", "x = 1\r\nimport \"a.roll\"")],
        &[("a.roll", "import \"b.roll\"\nhit = 1"), ("b.roll", "\n\nhit = 2")],
        &[
            ("a.roll", "import \"b.json\"\nhit = share"),
            ("b.json", "{\n\"share\": \"\\u0031d6 /\\t0\"}"),
        ],
        &[("a.roll", "import \"gone.roll\"")],
        &[("a.json", "{\"hit\": \"1d20\",\n}")],
    ];
    let mut shown = String::new();
    for files in cases {
        let mut compiler = Compiler::new();
        let read = |path: &str| {
            files
                .iter()
                .find(|file| file.0 == path)
                .map(|file| file.1.into())
                .ok_or(std::io::ErrorKind::NotFound.into())
        };
        let loaded = compiler.add_file(files[0].0, read);
        writeln!(
            shown,
            "{}",
            loaded.map_or_else(|error| error.render(false), |_| said(&compiler, "hit"))
        )
        .unwrap();
    }
    snapshot("file_errors", &shown);
}

#[test]
fn hostile_source_is_shown_as_a_little_plain_text() {
    let long = "1 + ".repeat(30_000);
    for formula in [
        format!("{long}\x1b[2J {long}"),
        format!("1 [\x1b]0;x\x07] {}", "é".repeat(50_000)),
        "\u{202e}1\u{9b}".into(),
    ] {
        let shown = said(&Compiler::new(), &formula);
        assert!(shown.starts_with("error") && shown.len() < 4000, "{} bytes", shown.len());
        assert!(!shown.contains(|c| c != '\n' && rollvm::internal::is_unprintable(c)), "{shown:?}");
    }
}

#[test]
fn an_excerpt_has_its_true_line_and_column_with_or_without_colour() {
    let file = format!("{}x = {}?", "\n".repeat(11), "1 + ".repeat(50));
    let error = Compiler::new().add_text("a.roll", &file).unwrap_err();
    for shown in [error.render(false), error.render(true)] {
        assert!(shown.contains("a.roll:12:205") && shown.contains("12 │"), "{shown}");
    }
}

#[test]
fn spans_count_the_bytes_that_were_typed() {
    let typed = "２ｄ６\u{200b} ≥ flor(1)";
    assert_eq!(&typed[compile(typed).unwrap_err().errors()[0].span().unwrap()], "flor");
}

#[test]
fn disassembly() {
    let formulas = [
        "4d6kh3 + 2",
        "2 * 3 + 1d(2 + 2) - 1",
        "r = 1d20, r[0] == 20 -> 4d6 ; r[0] + bonus >= 15 -> 2d6[fire]",
        "f(n) = n > 0 -> n #+ f(n - 1), f(3)",
        "p = 6d6, {p[0]}>=5, {p[0]}=1",
    ];
    snapshot(
        "disassembly",
        &formulas
            .map(|formula| format!("> {formula}\n{}", compile(formula).unwrap().disassemble()))
            .join("\n"),
    );
}
