//! Tables, joined text and quoted names in formulas.

use rollvm::{Engine, Library, Limits, Sampler, SamplerOptions, Value, Vm};
use rollvm_compiler::{Compiler, compile};

use crate::with_dice;

fn rolled(formula: &str, dice: &str) -> Result<String, &'static str> {
    let program = compile(formula).map_err(|error| error.code())?;
    with_dice(&program, &program.inputs(), dice)
}

#[test]
fn text_is_joined_as_it_is_displayed() {
    for (formula, expected) in [
        (r#""" & 7 / 2 & (1 < 2) & -3"#, "3.5true-3"),
        (r#"1 & 2 & "!""#, "12!"),
        (r#""a" & 1 + 2 == "a3""#, "true"),
        (r#"t = "a", t & 1"#, "a1"),
        (r#""C:\new" & """""#, r#"C:\new""#),
        ("\"the “Fox”\"", "the “Fox”"),
        ("“plain”", "plain"),
        (r#"row(n) = n == 0 -> "" ; row(n - 1) & n, row(4)"#, "1234"),
    ] {
        assert_eq!(rolled(formula, "").as_deref(), Ok(expected), "{formula}");
    }
    let error = compile("1 & 2").unwrap_err();
    assert!(error.errors()[0].help().unwrap().contains("&&"));
}

#[test]
fn equal_texts_are_one_outcome_however_they_were_made() {
    // "11" is 1 & 1, or the text itself; "111" is 1 & 11 or 11 & 1.
    let program = compile(r#"1d2 == 1 -> "11" ; "" & d{1, 11} & d{1, 11}"#).unwrap();
    let expected = [("11", 0.625), ("111", 0.25), ("1111", 0.125)];
    let odds = program.odds(&program.inputs()).unwrap();
    assert_eq!(odds.first().outcomes().len(), 3);
    for (text, chance) in expected {
        assert_eq!(odds.first().probability(Value::Text(text)), chance);
        for engine in [Engine::Table, Engine::Lanes, Engine::Scalar] {
            let mut options = SamplerOptions::default();
            options.engine = Some(engine);
            let sampler = Sampler::with_options(&program, &program.inputs(), 1, &options).unwrap();
            let counted = sampler.histogram(20_000).unwrap();
            assert!((counted.first().probability(Value::Text(text)) - chance).abs() < 0.02);
        }
    }
}

#[test]
fn joined_text_is_limited_at_its_size() {
    let mut limits = Limits::default();
    limits.text_bytes = 5;
    for (formula, expected) in
        [(r#""abcd" & 1d4"#, Ok(())), (r#""abcde" & 1d4"#, Err("text-too-long"))]
    {
        let program = Compiler::new().with_limits(limits).compile(formula).unwrap().output;
        let (inputs, code) = (program.inputs(), |error: rollvm::Error| error.code());
        assert_eq!(Vm::seeded(1).roll(&program, &inputs).map(drop).map_err(code), expected);
        assert_eq!(program.odds(&inputs).map(drop).map_err(code), expected);
        let counted = Sampler::new(&program, &inputs, 1).and_then(|it| it.histogram(9));
        assert_eq!(counted.map(drop).map_err(code), expected);
    }
    let doubling = r#"twice(t, n) = n == 0 -> t ; twice(t & t, n - 1), twice("a", 60)"#;
    assert_eq!(rolled(doubling, ""), Err("text-too-long"));
}

#[test]
fn a_sweep_gives_joined_text_only_where_it_can_own_it() {
    let program = compile(r#""needs " & (ac >> 2)"#).unwrap();
    let (inputs, mut vm) = (program.inputs(), Vm::seeded(1));
    assert_eq!(vm.sweep(&program, &inputs, "ac", 1..=3).unwrap_err().code(), "joined-text");
    let ranges = vm.sweep_text(&program, &inputs, "ac", 1..=3).unwrap();
    let texts = ranges.iter().map(|range| range.values[0].to_string());
    assert!(texts.eq(["needs 2", "needs 3"]));
}

#[test]
fn each_number_finds_its_own_row() {
    // Rows of three numbers with a gap after each, written from the last to the first.
    let rows: String = (0..40).rev().map(|n| format!(", {}..{}: {n}", 4 * n, 4 * n + 2)).collect();
    let program = compile(&format!("table(x{rows})")).unwrap();
    for halves in -2..=320 {
        let (x, mut inputs) = (f64::from(halves) / 2.0, program.inputs());
        inputs.set("x", x).unwrap();
        let is_in_a_row = (0.0..160.0).contains(&x) && x % 4.0 <= 2.0;
        let expected = if is_in_a_row { Ok((x / 4.0).floor()) } else { Err("no-row") };
        assert_eq!(Vm::seeded(1).eval(&program, &inputs).map_err(|it| it.code()), expected, "{x}");
    }
}

#[test]
fn a_table_runs_only_its_row_and_yields_to_a_macro_of_its_name() {
    assert_eq!(rolled("table(1d2, 1: 1 / 0, 2: 1d6)", "2, 5").as_deref(), Ok("5"));
    assert_eq!(rolled("table(a, b) = a * b, table(2, 3)", "").as_deref(), Ok("6"));
    assert_eq!(rolled(r#"table(1d2, 1: "a", 2: 3)"#, ""), Err("type-mismatch"));
    assert_eq!(rolled("table(1d6, 6..1: 1)", ""), Err("syntax"));
}

#[test]
fn long_tables_and_chains_have_odds_within_a_budget_that_is_linear() {
    const ROWS: usize = 10_000;
    let mut limits = Limits::default();
    limits.odds_steps = 20_000 * ROWS as u64;
    let rows: String = (1..=ROWS).map(|n| format!(",{n}:{}", n % 4)).collect();
    let arms: String = (1..ROWS).map(|n| format!("r=={n}->{};", n % 4)).collect();
    for formula in [format!("table(1d{ROWS}{rows})"), format!("g(r)={arms}0, g(1d{ROWS})")] {
        let program = compile(&formula).unwrap();
        let odds = program.odds_within(&program.inputs(), &limits).unwrap();
        assert!((odds.first().probability(rollvm::Value::Number(3.0)) - 0.25).abs() < 1e-12);
    }
}

#[test]
fn backticks_quote_any_name_and_a_whole_formula_needs_none() {
    let mut compiler = Compiler::new();
    compiler.add_text("a.json", r#"{"Frost Ray": "1d8 + `spell level`", "d6 + 1": "9"}"#).unwrap();
    for (formula, dice, expected) in [
        ("`spell level` = 2, `Frost Ray` + 1", "4", "7"),
        ("`d6 + 1`", "", "9"),
        ("`2d6` = 1, `2d6` + 2d6", "3, 4", "8"),
    ] {
        let program = compiler.compile(formula).unwrap().output;
        assert_eq!(with_dice(&program, &program.inputs(), dice).as_deref(), Ok(expected));
    }
    let stored = Library::from_bytes(&compiler.library().unwrap().output.to_bytes()).unwrap();
    for program in
        [compiler.compile(" Frost Ray").unwrap().output, stored.get("Frost Ray").unwrap()]
    {
        assert!(program.inputs().names().eq(["spell level"]));
    }
}
