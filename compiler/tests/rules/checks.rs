//! Every error and warning: its code, and the text that it points at.

use std::fmt::Write;

use rollvm_compiler::{Compiler, Diagnostic};

use crate::{PRELUDE, compile};

const VARIANTS: &str = "sheets = ['items.csv']
enums.Suit = ['Heart', 'Spade']
shared.suits = 'Suit[]'
conditions.Low = {}
operations.Add = {params={n='int', x='float?'}}
operations.Rest = {}
";
const HEADER: &str = "owner,order,trigger,condition.$type,operation.$type,operation.n,operation.x,\
                      chance_num,chance_den,first_only,scope,suits,sutis\n";

/// The first error, or else the first warning.
fn first(rules: &str, sheet: &str) -> Diagnostic {
    match compile(rules, sheet) {
        Ok(compiled) => {
            compiled.warnings.first().unwrap_or_else(|| panic!("clean: {rules}{sheet}")).clone()
        }
        Err(error) => error.errors()[0].clone(),
    }
}

/// Checks a diagnostic's code and the text under it, and adds what it says to a listing.
fn note(listing: &mut String, found: &Diagnostic, text: &str, code: &str, culprit: &str) {
    assert_eq!((found.code(), &text[found.span().unwrap()]), (code, culprit), "{found:?}");
    let severity = if found.is_warning() { "warning" } else { "error" };
    _ = writeln!(listing, "{severity}[{code}] {found}");
    found.help().into_iter().for_each(|help| _ = writeln!(listing, "    {help}"));
}

fn snapshot(name: &str, listing: &str) {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../snapshots");
    insta::with_settings!({ snapshot_path => folder, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, listing);
    });
}

#[test]
fn faults_in_rules_point_at_their_key() {
    let rule = |action: &str| {
        format!(
            "enums.Job = ['mage']\ntypes.Hero = {{hp='int', job='Job'}}\nvars.hero = 'Hero'\n\
             rules = [{{on='Go', do=[{{type='call', function='heal'}}, {action}]}}, {{on='function', name='heal', params=['n']}}]"
        )
    };
    let waits = "rules = [{on='function', name='f', do=[{type='call', function='g'}]}, \
                 {on='function', name='g', do=[{type='wait', seconds=1}]}]";
    let mut listing = String::new();
    for (source, code, culprit) in [
        ("vars.'my hp' = 'int'".to_owned(), "bad-name", "'my hp'"),
        ("types.A = {_x='int'}".into(), "bad-name", "_x"),
        ("enums.int = ['a']".into(), "duplicate-name", "int"),
        ("enums.A = ['a']\ntypes.A = {x='int'}".into(), "duplicate-name", "A"),
        ("enums.A = []".into(), "empty-enum", "A"),
        ("types.A = {}".into(), "empty-datatype", "A"),
        ("vars.x = 'flaot[]'".into(), "unknown-type", "'flaot[]'"),
        ("types.A = {b='B'}\ntypes.B = {a='A'}\nvars.x = 'A'".into(), "datatype-cycle", "A"),
        ("vars.x = 'int'\nvars.x = 'bool'".into(), "duplicate-name", "x"),
        ("vars.x = {type='int', init='lots'}".into(), "wrong-type", "'lots'"),
        ("vars.x = {type='int', scope='local'}".into(), "unknown-name", "'local'"),
        ("vars.x = int".into(), "syntax", "int"),
        ("var.x = 'int'".into(), "unknown-key", "var"),
        ("sheets = ['gone.csv']".into(), "unreadable-file", "'gone.csv'"),
        ("rules = [{on='Goo'}]".into(), "unknown-trigger", "'Goo'"),
        (
            "rules = [{on='function', name='f'}, {on='function', name=\"f\"}]".into(),
            "duplicate-function",
            "\"f\"",
        ),
        (rule("{type='set_var', var='hero', value=1}"), "whole-datatype", "'hero'"),
        (rule("{type='set_var', var='data.n', value=1}"), "read-only", "'data.n'"),
        (rule("{type='set_var', var='self.Uses', value=1}"), "unknown-counter", "'self.Uses'"),
        (rule("{type='set_var', var='x', op='plus', value=1}"), "unknown-name", "'plus'"),
        (rule("{type='set_var', var='x', value={roll='2d6 $'}}"), "syntax", "$"),
        (rule("{type='call', function='hael'}"), "unknown-function", "'hael'"),
        (
            rule("{type='branch', left=1, cmp='<', right=2, then=['heal', 'heal']}"),
            "several-functions",
            "['heal', 'heal']",
        ),
        (rule("{type='repeat', count=0, function='heal'}"), "bad-count", "0"),
        (rule("{type='repeat', count='101', function='heal'}"), "bad-count", "'101'"),
        (rule("{type='sya'}"), "unknown-action", "'sya'"),
        (rule("{type='say'}"), "missing-parameter", "{type='say'}"),
        (rule("{type='wait', secnds=1}"), "unknown-key", "secnds"),
        ("conditions.C = {do=[{type='say', text='a'}]}".into(), "host-in-condition", "'say'"),
        (
            format!("operations.O = {{do=[{{type='call', function='f'}}]}}\n{waits}"),
            "cannot-wait",
            "'f'",
        ),
        (
            "enums.Job = ['mage']\nvars.j = {type='Job', init='mgae'}".into(),
            "outside-enum",
            "'mgae'",
        ),
        (rule("{type='set_var', var='hero.job', value='bard'}"), "outside-enum", "'bard'"),
        (rule("{type='set_var', var='hero.hpp', value=1}"), "unknown-field", "'hero.hpp'"),
        (rule("{type='call', function='heal', args={m=1}}"), "stray-argument", "m"),
        ("types.A = {x='int'}\nvars.a = {type='A', init=1}".into(), "unused-init", "init"),
        ("rules = [{on='function', name='f'}]".into(), "unused-function", "'f'"),
        (
            "rules = [{on='function', name='f', cooldown=3}]".into(),
            "filter-on-function",
            "cooldown",
        ),
    ] {
        let source = format!("{PRELUDE}{source}");
        note(&mut listing, &first(&source, ""), &source, code, culprit);
    }
    snapshot("rules_faults", &listing);
}

#[test]
fn faults_in_sheets_point_at_their_cell() {
    let mut listing = String::new();
    for (rows, code, culprit) in [
        ("a,0,Go,Always,Add,=2*3", "expression-in-cell", "=2*3"),
        ("a,0,Go,Always,Add,{gold}", "expression-in-cell", "{gold}"),
        ("a,0,Go,Always,Add,1d6", "expression-in-cell", "1d6"),
        ("\n\na,0,Go,Always,Add,2.5", "wrong-type", "2.5"),
        ("a,0,Go,Always,Add,1.000", "wrong-type", "1.000"),
        ("a,0,Go,Always,Add,1.2E+11", "wrong-type", "1.2E+11"),
        ("a,0,Go,Always,Add,#N/A", "wrong-type", "#N/A"),
        ("ring,0,Go,Always,Rest\nRing.,1,Go,Always,Rest", "similar-owner", "1"),
        ("a,0,Go,Always,Add,1,\"2,5\"", "wrong-type", "\"2,5\""),
        ("a,0,Go,Always,Rest,,,,,maybe", "wrong-type", "maybe"),
        ("a,0,Go,Always,Rest,,,,,,,Heart;Spaed", "outside-enum", "Heart;Spaed"),
        ("a,0,Go,Always & Low,Rest", "several-conditions", "Always & Low"),
        ("a,0,Go,-,Rest", "missing-condition", "-"),
        ("a,0,Goo,Always,Rest", "unknown-trigger", "Goo"),
        ("a,0,Go,Lwo,Rest", "unknown-condition", "Lwo"),
        ("a,0,Go,Always,Rest,,,,,,Rnu", "unknown-scope", "Rnu"),
        ("a,0,Go,Always,Add,-", "missing-parameter", "-"),
        ("a,0,Go,Always,Rest,3", "stray-parameter", "3"),
        ("a,0,Go,Always,Rest,,,1,-", "incomplete-chance", "-"),
        ("a,1,Go,Always,Rest,,,1,0", "out-of-range", "0"),
        ("\"a\nb\",0,Go,Always,Rest\n\"a\nb\",00,Go,Low,Rest", "duplicate-row", "00"),
        ("a,0,Go,Always,Rest,,,,,,,,Heart", "unknown-column", "Heart"),
        ("\"a,0,Go,Always,Rest\nb,0,Go,Always,Rest", "syntax", "\""),
    ] {
        let sheet = format!("{HEADER}{rows}");
        note(&mut listing, &first(&format!("{PRELUDE}{VARIANTS}"), &sheet), &sheet, code, culprit);
    }
    for (sheet, code, culprit) in [
        ("a|b|c", "no-header", "a|b|c"),
        ("owner,trigger,condition.$type,Condition", "duplicate-column", "Condition"),
    ] {
        note(&mut listing, &first(&format!("{PRELUDE}{VARIANTS}"), sheet), sheet, code, culprit);
    }
    snapshot("rules_sheet_faults", &listing);
}

#[test]
fn two_columns_cannot_fill_one_parameter() {
    let sheet = "owner,order,trigger,condition.$type,operation.$type,operation.n,operation.N\n\
                 a,0,Go,Always,Add,1,2";
    assert_eq!(first(&format!("{PRELUDE}{VARIANTS}"), sheet).code(), "duplicate-column");
}

#[test]
fn a_name_that_a_cell_spells_is_blamed_on_its_row_too() {
    let grow =
        "operations.Grow = {params={n='string'}, do=[{type='set_var', var='self.{n}', value=1}]}";
    let found =
        first(&format!("{PRELUDE}{VARIANTS}{grow}"), &format!("{HEADER}a,0,Go,Always,Grow,Uses"));
    assert_eq!(found.code(), "unknown-counter");
    assert!(found.render(false).contains("items.csv:2"), "{found:?}");
}

#[test]
fn a_page_is_held_to_the_declarations() {
    let page = "# 1. Triggers\n`Go`\n## Operations (2)\n`Add(n)`, `Rest`\n| Conditions | 2 |\n`Always`, `Low`\n\
                | `Add` rows | 0 |\nOnly 1 operation takes a `Heart`.\n```\n`Example`\n```\n";
    let codes = |page: &str| {
        let read = |path: &str| match path {
            "rules.toml" => Ok(format!("{PRELUDE}{VARIANTS}").into_bytes()),
            "page.md" => Ok(page.into()),
            _ => Ok(HEADER.into()),
        };
        let error = Compiler::new().compile_rules_with_docs("rules.toml", "page.md", read).err();
        error.iter().flat_map(|it| it.errors()).map(Diagnostic::code).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(codes(page), "");
    assert_eq!(codes(&page.replace("`Rest`", "")), "undocumented-name");
    assert_eq!(codes(&page.replace("`Rest`", "`Rest`, `Sleep`")), "stale-name");
    for (right, wrong) in [("(2)", "(3)"), ("| 2 |", "| 1 |"), ("| 0 |", "| 1 |")] {
        assert_eq!(codes(&page.replace(right, wrong)), "wrong-total");
    }
}

#[test]
fn the_listing_of_a_rule_set() {
    let rules = include_str!("../../../examples/rules/hero.toml").replace("hero.csv", "items.csv");
    let compiled = compile(&rules, include_str!("../../../examples/rules/hero.csv")).unwrap();
    snapshot("rules_disassembly", &compiled.output.disassemble());
}
