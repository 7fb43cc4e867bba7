//! Other platforms' formulas. Their manual page has many more examples, which `manual` runs.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rollvm::internal::unit_of;
use rollvm::{Library, Limits};
use rollvm_compiler::Dialect::{Avrae, Foundry, Roll20};
use rollvm_compiler::{Compiler, Dialect, Macros, Message};

use crate::agreement::{self, Compared};
use crate::{generate_foreign, inputs_of, with_dice};

fn compiler(dialect: Dialect, definitions: &str) -> Compiler {
    let mut compiler = Compiler::new().with_dialect(dialect);
    compiler.add_text("sheet.roll", definitions).unwrap();
    compiler
}

fn rolled(
    compiler: &Compiler,
    formula: &str,
    values: &[(&str, f64)],
    faces: &str,
) -> Result<String, &'static str> {
    let program = compiler.compile(formula).map_err(|error| error.code())?.output;
    with_dice(&program, &inputs_of(&program, values), faces)
}

/// Each row is a random formula, the dice that `d20` 1.1.2 drew for it, and that package's total.
#[test]
fn avrae_gives_the_totals_of_d20() {
    let rows =
        Vec::from_iter(include_str!("d20.tsv").lines().map(|row| Vec::from_iter(row.split('\t'))));
    for row in &rows {
        assert_eq!(
            rolled(&compiler(Avrae, ""), row[0], &[], row[1]).as_deref(),
            Ok(row[2]),
            "{}",
            row[0]
        );
    }
    assert_eq!(rows.len(), 300);
}

#[test]
fn every_engine_agrees_in_every_dialect() {
    let (mut random, mut with_odds) = (Xoshiro256PlusPlus::seed_from_u64(19), 0);
    for _ in 0..450 {
        let mut bytes = [0; 14];
        random.fill_bytes(&mut bytes);
        let (dialect, formula) = generate_foreign::formula(&bytes);
        if let Ok(compiled) = Compiler::new().with_dialect(dialect).compile(&formula) {
            with_odds += usize::from(
                agreement::check_unit(unit_of(&compiled.output), &formula, 1500)
                    >= Compared::SomeOdds,
            );
        }
    }
    assert!(with_odds > 300, "only {with_odds} were compared");
}

#[test]
fn references_are_inputs() {
    let (foundry, roll20) = (compiler(Foundry, ""), compiler(Roll20, ""));
    assert_eq!(rolled(&foundry, "1d8x@mod=8 + @a.b-c", &[("mod", 1.0)], "8, 8"), Ok("16".into()));
    assert_eq!(rolled(&foundry, "1d@faces", &[], ""), Err("missing-input"));
    assert_eq!(rolled(&roll20, "@{Str} + @{str}", &[("Str", 2.0)], ""), Ok("4".into()));
    assert_eq!(rolled(&roll20, "@{selected|hp}", &[], ""), Err("missing-input"));
    assert_eq!(rolled(&roll20, "?{Hit (1=yes)|2} + ?{Hit (1=yes)|5}", &[], ""), Ok("4".into()));
    assert_eq!(rolled(&roll20, "1d20?{Bonus|+1}", &[("Bonus", 4.0)], "3"), Ok("7".into()));
    assert_eq!(
        rolled(&roll20, "@{n}d@{sides}! + 1", &[("n", 2.0), ("sides", 0.0)], ""),
        Ok("1".into())
    );
    assert_eq!(rolled(&roll20, "@{x} + ?{x|0}", &[], ""), Err("not-supported"));
}

#[test]
fn a_definition_is_a_default_or_else_is_pasted() {
    let foundry = compiler(
        Foundry,
        "rage-bonus = 2 # while raging\ndie = d8\nhit = 1@die #slashing\nloop = 1 + @loop",
    );
    assert_eq!(rolled(&foundry, "@n@die + @rage-bonus", &[("n", 2.0)], "3, 4"), Ok("9".into()));
    assert_eq!(rolled(&foundry, "@hit + @rage-bonus", &[("rage-bonus", 5.0)], "3"), Ok("8".into()));
    assert_eq!(rolled(&foundry, "hit", &[], "3"), Ok("3".into()));
    assert_eq!(rolled(&foundry, "2@other", &[], ""), Err("missing-input"));
    assert_eq!(rolled(&foundry, "@loop", &[], ""), Err("too-nested"));

    let (roll20, mut own) = (compiler(Roll20, "x = 1+1\nwho = a\na_hp = 7"), Macros::new());
    assert_eq!(rolled(&roll20, "@{x}*2 + #x + @{@{who}_hp}", &[], ""), Ok("12".into()));
    assert_eq!(
        rolled(&roll20, "?{Roll|Normal,1d20|Advantage,2d20kh1} + ?{Roll}", &[], "3, 4"),
        Ok("7".into())
    );
    roll20.define_in(&mut own, "d20 mod = ro1").unwrap_err();
    roll20.define_in(&mut own, "lucky mod = ro1").unwrap();
    let program = roll20.compile_with(&own, "1d20@{lucky mod}").unwrap().output;
    assert_eq!(with_dice(&program, &program.inputs(), "1, 9"), Ok("9".into()));
}

#[test]
fn references_find_their_definitions_as_the_platforms_do() {
    let [mut foundry, mut roll20] =
        [Foundry, Roll20].map(|it| compiler(it, "str = 3\nbonus = 1d4[#1 # best]"));
    for compiler in [&mut foundry, &mut roll20] {
        compiler.add_collection("foe", "foe.roll", |_: &str| Ok(b"hp = 7".to_vec())).unwrap();
    }
    assert_eq!(
        rolled(&foundry, "@bonus + @foe.hp + @STR + ceil(@str / 2)d6", &[], "1, 2, 2"),
        Ok("12".into())
    );
    assert_eq!(
        rolled(&roll20, "@{Bonus} + @{foe|HP} + @{STR}", &[("str", 4.0)], "1"),
        Ok("12".into())
    );
    assert_eq!(
        rolled(&roll20, "?{a|A,{1d6&#44;?{b&#124;1d8&#125;&#125;kh1|B,2}", &[], "2, 5"),
        Ok("5".into())
    );
}

#[test]
fn what_may_have_been_meant_to_count_is_a_warning() {
    for (dialect, formula, expected) in [
        (Foundry, "1d20+@prof-1d4", Some("hyphen-in-name")),
        (Foundry, "@rage-damage + @a-d", None),
        (Roll20, "1d20+5 STR + @{pb}", Some("comment-not-rolled")),
        (Roll20, "1d20 + 5 #bless", Some("comment-not-rolled")),
        (Roll20, "1d20 + 5 with @{weapon}", None),
        (Roll20, "1d20+2d4>3", Some("count-in-arithmetic")),
        (Roll20, "2+5d10>7", None),
        (Avrae, "2d6 adv", Some("advantage-unused")),
    ] {
        let warnings = compiler(dialect, "").compile(formula).unwrap().warnings;
        assert_eq!(warnings.first().map(|it| it.code()), expected, "{formula}");
    }
}

#[test]
fn a_file_precompiles_without_its_scraps() {
    let mut compiler = compiler(Foundry, "mods = kh\nstr = 3");
    compiler.add_text("items.json", r#"{"Long sword": "2d20@mods + @str"}"#).unwrap();
    let compiled = compiler.library().unwrap();
    assert_eq!(compiled.warnings.iter().map(|it| it.line()).collect::<Vec<_>>(), [Some(1)]);
    let sword =
        Library::from_bytes(&compiled.output.to_bytes()).unwrap().get("Long sword").unwrap();
    assert_eq!(with_dice(&sword, &sword.inputs(), "4, 9"), Ok("12".into()));
}

#[test]
fn a_table_is_rolled_by_its_name_in_any_dialect() {
    let mut compiler = compiler(Avrae, "");
    compiler.add_text("Omens.csv", "d2,Omen\n1,crow\n2,owl").unwrap();
    assert_eq!(rolled(&compiler, "Omens", &[], "2"), Ok("owl".into()));
}

#[test]
fn the_help_names_the_dialects_that_would_do() {
    let named = |formula| {
        let error = Compiler::new().compile(formula).unwrap_err();
        Some(error.errors()[0].help()?.split_once("valid in the dialect ")?.1.to_owned())
    };
    assert_eq!(named("1d20 adv").as_deref(), Some("`avrae`"));
    assert_eq!(named("1d20 + @mod").as_deref(), Some("`foundry`"));
    assert_eq!(named("[[1d4]]d6 fire damage").as_deref(), Some("`roll20`"));
    assert_eq!([named("1d20 plus three"), named("4d6 kh3"), named("1d20 +")], [None, None, None]);
}

#[test]
fn a_message_ends_where_its_dialect_says() {
    for (dialect, text, formula, comment) in [
        (Avrae, "!r 4d6e6 adv sneak", "4d6e6 adv sneak", None),
        (Avrae, "!r 1d20mi2 adv sneak", "1d20mi2 adv", Some("sneak")),
        (Avrae, "1d20 sneak adv", "1d20 sneak adv", None),
        (Foundry, "/r 1d20 + @mod#Sneak", "1d20 + @mod", Some("Sneak")),
        (Roll20, "/roll 1d20+@{a b} to climb", "1d20+@{a b}", Some("to climb")),
    ] {
        let message = Message::in_dialect(text, dialect);
        assert_eq!((message.formula(), message.comment()), (formula, comment));
    }
}

#[test]
fn limits_hold_at_their_values() {
    let Limits { nesting, formula_bytes, .. } = Limits::default();
    for dialect in [Avrae, Foundry, Roll20] {
        let nested = |depth| {
            rolled(
                &compiler(dialect, ""),
                &format!("{}1{}", "(".repeat(depth), ")".repeat(depth)),
                &[],
                "",
            )
        };
        assert_eq!((nested(nesting), nested(nesting + 1)), (Ok("1".into()), Err("too-nested")));
        assert_eq!(
            rolled(&compiler(dialect, ""), &format!("7{}", "%9".repeat(20_000)), &[], ""),
            Ok("7".into())
        );
    }
    let chain = |length: usize| {
        let links: String = (0..length).map(|at| format!("a{at} = @a{} + 1\n", at + 1)).collect();
        rolled(&compiler(Foundry, &links), "@a0", &[], "")
    };
    assert_eq!((chain(16), chain(17)), (Ok("16".into()), Err("too-nested")));
    let doubling =
        compiler(Foundry, &format!("a = {}1\nb = @a + @a", "1+".repeat(formula_bytes / 4)));
    assert_eq!(rolled(&doubling, "@b", &[], ""), Err("formula-too-long"));
    let prompts = |depth| format!("{}1{}", "?{a|".repeat(depth), "}".repeat(depth));
    assert_eq!(rolled(&compiler(Roll20, ""), &prompts(50_000), &[], ""), Err("too-nested"));
    let clamped =
        |times| rolled(&compiler(Foundry, ""), &format!("1d6{}", "min2".repeat(times)), &[], "1");
    assert_eq!((clamped(100), clamped(101)), (Ok("2".into()), Err("not-supported")));
}
