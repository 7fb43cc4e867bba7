//! Random tables as people keep them: in Markdown, in sheets and in Foundry.

use rollvm::{Library, Program};
use rollvm_compiler::{Compiler, Dialect};

use crate::files::load;
use crate::{repository_file, with_dice};

/// Each text with its exact chance, in order of text.
fn chances(program: &Program) -> String {
    let odds = program.odds(&program.inputs()).unwrap();
    let each =
        odds.first().outcomes().map(|(text, chance)| format!("{text} {:.0}%", 100.0 * chance));
    let mut each = Vec::from_iter(each);
    each.sort();
    each.join(" | ")
}

/// The chances of the table `t`, and then every warning. They must be the same once it is compiled.
fn read(files: &[(&str, &str)]) -> String {
    let files = Vec::from_iter(files.iter().map(|(name, text)| (*name, text.as_bytes())));
    let (compiler, mut warnings) = load(&files).unwrap();
    let (compiled, library) = (compiler.compile("t").unwrap(), compiler.library().unwrap().output);
    warnings.extend(compiled.warnings.iter().map(|warning| warning.code()));
    let stored = Library::from_bytes(&library.to_bytes()).unwrap();
    let entry = stored.names().find(|name| name.eq_ignore_ascii_case("t")).unwrap();
    assert_eq!(chances(&stored.get(entry).unwrap()), chances(&compiled.output));
    [chances(&compiled.output)]
        .into_iter()
        .chain(warnings.into_iter().map(str::to_owned))
        .collect::<Vec<_>>()
        .join(" ! ")
}

#[test]
fn every_way_of_saving_a_sheet_is_the_same_table() {
    for sheet in [
        "d4,Sky\n1-3,rain\n4,sun\n",
        "1-3,rain\n4,sun",
        "D4;SKY\r\n1–3;rain\r\n;\r\n4;sun\r\n",
        "\u{feff}Roll\tSky\r01-03\train\r04\tsun\r",
        "Weather in spring,,\n,,\nd4,Sky,\n1 to 3 , \"rain\" ,\n4+,sun,\n",
        ",d4,Sky\n,1-3,rain\n,4,sun\n",
        "Sky,Roll\nrain,1-3\nsun,4\n",
        "min,max,Sky\n1,3,rain\n4,,sun\n",
        "Sky,Weight\nrain,3\nsun,1\nhail,0\n",
        "chance;sky\n7,5;rain\n2,5;sun\n",
        "Sky,%\nrain,75%\nsun,25%\n",
        "Sky,Chance (%)\nrain,75\nsun,25\n",
        "Sky,Drop Rate\nrain,0.75\nsun,0.25\n",
        "Sky,spawn_weight\nrain,75000001\nsun,25000000\n",
        "Sky,Probability\nrain,74.9999999999\nsun,24.9876543211\n",
        "d4,Sky\n'1-2,rain\n3.0,rain\n=\"4-4\",sun\n",
        "Spring,2nd draft\nSky,Weight\nrain,3\nsun,1\n",
        "Details,Values\nSky,Roll\nrain,1-3\nsun,4\n",
        "Sky,Weight\nrain,3\nsun,1\nTotal,4\n",
        "Sky,Weight\nrain,３\nsun,１\n",
        "１Ｄ４,Sky\n１～３,rain\n４,sun\n",
        "Name,Chance\nrain,75%\nsun,25%\n",
        "Name,Weight\nrain,3\nsun,1\n",
        "Name,d4\nrain,1-3\nsun,4\n",
        "1-33,rain\n34-44,sun\n",
        "rain\nrain\nsun\nrain\n",
        "Result\nrain\nrain\nsun\nrain\n",
        "d4,Sky,d4,Sky\n1,rain,3,rain\n2,rain,4,sun\n",
        "d4,Sky\n1-2,rain\nd4,Sky\n3,rain\n4,sun\n",
    ] {
        assert_eq!(read(&[("t.csv", sheet)]), "rain 75% | sun 25%", "{sheet:?}");
    }
}

#[test]
fn every_way_of_writing_markdown_is_the_same_table() {
    for note in [
        "| d4 | Sky |\n|-|-|\n| 1-3 | rain |\n| 4 | sun |",
        "# Prices\n| Item | Cost |\n|-|-|\n| 1 | 2 |\n\n## T\r\n\r\n**d4** | Sky\r\n:-:|--\r\n1—3 | *rain*\r\n4 | <b>sun</b>\r\n",
        "# Other\n| `dice: 1d4` | Sky |\r|-|-|\r| 1,2,3 | rain |\r| | |\r| 4 | sun |\r^t\r",
        "---\ntags: x\n---\n# Other\n> | d% | Sky |\n> |-|-|\n> | 01-75 | rain |\n> | 76-00 | [sun](x.md) |\n\n^t\n",
        "| d4 |\n|-|\n| rain |\n| rain |\n| sun |\n| rain |\n",
    ] {
        assert_eq!(read(&[("t.md", note)]), "rain 75% | sun 25%", "{note:?}");
    }
}

#[test]
fn every_version_of_foundry_is_the_same_table() {
    for results in [
        r#"{"range": [1, 3], "weight": 9, "text": "rain"}, {"range": [4, 4], "text": "sun"}"#,
        r#"{"range": [1, 3], "name": "", "description": "<p>rain</p>"}, {"range": [4, 4], "name": "sun"}"#,
        r#"{"range": ["1", "3"], "text": "rain"}, {"range": ["4", "4"], "text": "sun"}"#,
        r#"{"weight": 3, "text": "@UUID[Item.a]{rain}"}, {"text": "s&#117;n"}"#,
    ] {
        let file = format!(r#"{{"name": "T", "formula": "1d4", "results": [{results}]}}"#);
        assert_eq!(read(&[("export.json", &file)]), "rain 75% | sun 25%", "{results}");
    }
    let file =
        r#"{"name": "t", "replacement": false, "results": [{"range": [1, 1], "text": "a"}]}"#;
    assert_eq!(read(&[("a.json", file)]), "a 100% ! ignored-setting");
    let file = r#"{"name": "t", "formula": "1d2r1", "results": [{"range": [1, 2], "text": "a"}]}"#;
    assert!(read(&[("a.json", file)]).contains("ignored-setting"));
}

/// How many rows of a sheet can be rolled, and the least of their chances.
fn rows_and_rarest(sheet: &str) -> (usize, f64) {
    let program = load(&[("t.csv", sheet.as_bytes())]).unwrap().0.compile("t").unwrap().output;
    let odds = program.odds(&program.inputs()).unwrap();
    let rarest = odds.first().outcomes().map(|(_, chance)| chance).fold(1.0, f64::min);
    (odds.first().outcomes().count(), rarest)
}

#[test]
fn a_long_table_of_weights_is_not_held_to_the_size_of_a_formula() {
    let rows = String::from_iter((0..40_000).map(|row| format!("row {row},{}\n", 1000 + row % 2)));
    let sheet = format!("Item,Weight\n{rows}");
    let (rows, rarest) = rows_and_rarest(&sheet);
    assert_eq!(rows, 40_000);
    assert!((rarest * 40_020.0 - 1.0).abs() < 1e-9, "{rarest}");
}

#[test]
fn a_rare_row_keeps_its_chance() {
    let sheet = "Item,Chance\na,0.333333333333333\nb,0.666666566666667\nc,0.0000001\n";
    let (_, rarest) = rows_and_rarest(sheet);
    assert!((rarest - 1e-7).abs() < 1e-9, "{rarest}");
}

#[test]
fn untidy_rows_roll_with_a_warning() {
    for (rows, expected) in [
        ("1|a\n4|b", "a 50% | b 50% ! table-gap"),
        ("1-3|a\n3-4|b", "a 50% | a; b 25% | b 25% ! overlapping-rows"),
        ("1-4|a\n5|b", "a 100% ! unreachable-row"),
        ("1-4|a\n2-Apr|b", "a 100% ! ignored-row"),
        ("1-4|a|b", "a 100% ! ignored-cell"),
        ("1-4|a\n| |b", "a, b 100%"),
        (r#"1-4|"a" \| 1d6 \ b"#, r#""a" | 1d6 \ b 100%"#),
        ("1-4|[[1d2*2]] or [[/r 1d1*3]]", "2 or 3 50% | 4 or 3 50%"),
        ("1-4|`dice: 1d2` [[Goblin]]", "1 [[Goblin]] 50% | 2 [[Goblin]] 50%"),
        ("1-4|2d6*10 gp, (1d4)*100 sp and *one* gem", "2d6*10 gp, (1d4)*100 sp and one gem 100%"),
        ("1-4|[[1d6HD]]", "[[1d6HD]] 100% ! bad-mark"),
        ("1-4|[[1d6 + level]]", "[[1d6 + level]] 100% ! bad-mark"),
        ("1-4|`dice: [[Lost^x]]`", "[[Lost^x]] 100% ! missing-table"),
    ] {
        assert_eq!(read(&[("t.md", &format!("d4|Text\n-|-\n{rows}\n"))]), expected, "{rows}");
    }
}

#[test]
fn a_sheet_that_may_be_misread_has_a_warning() {
    for (sheet, expected) in [
        ("d6,Find\n2-Jan,a\nMar-05,b\n6,c\n", "c 100% ! ignored-row ! ignored-row ! table-gap"),
        ("1/2/2026,a\n3/5/2026,b\n6,c\n", "c 100% ! ignored-row ! ignored-row"),
        ("NPC,Race\nAna,Elf\n", "Ana, Elf 50% | NPC, Race 50% ! possible-header"),
        ("Monster\nTrap\n", "Monster 50% | Trap 50% ! possible-header"),
        ("2d2\na\nb\n", "a 50% | b 50% ! ignored-cell"),
        ("Item,Find %\na,90\nb,10\n", "a, 90 50% | b, 10 50% ! doubtful-weight"),
        ("Item,Weight,Chance\na,3,10%\nb,1,90%\n", "a, 10% 75% | b, 90% 25% ! doubtful-weight"),
        ("Item,Weight,Chance\na,2,67%\nb,1,33%\n", "a, 67% 67% | b, 33% 33%"),
        ("Item,Chance\na,75%\nb,0.25\n", "a 100% | b 0% ! doubtful-weight"),
    ] {
        assert_eq!(read(&[("t.csv", sheet)]), expected, "{sheet}");
    }
}

#[test]
fn the_rows_show_whether_a_d66_is_a_die_for_each_digit() {
    for (name, file, expected) in [
        ("t.md", "d66|Sky\n-|-\n11-16|a\n21-66|b", "a 17% | b 83%"),
        ("t.csv", "D66,Sky\n11-53,a\n54+,b", "a 75% | b 25%"),
        ("t.csv", "1d444,Sky\n111-344,a\n411-444,b", "a 75% | b 25%"),
        ("t.csv", "d66,Sky\n11-16,a\n21-26,b\n41-66,b", "a 20% | b 80% ! table-gap"),
        ("t.csv", "d6666,Sky\n1111-3666,a\n4111-6666,b", "a 50% | b 50%"),
        ("t.csv", "d66,Sky\n1-33,a\n34-66,b", "a 50% | b 50%"),
        ("t.csv", "d66,Sky\n11-38,a\n39-66,b", "a 50% | b 50% ! table-gap"),
        (
            "t.json",
            r#"{"name": "t", "formula": "1d66", "results": [{"range": [11, 24], "text": "a"}, {"range": [25, 66], "text": "b"}]}"#,
            "a 25% | b 75% ! table-gap",
        ),
    ] {
        assert_eq!(read(&[(name, file)]), expected, "{file}");
    }
}

#[test]
fn naming_what_only_looks_like_a_table_says_why() {
    let note = "# Sky\nd2|Sky\n-|-\n1-2|rain\n\n# Wild Magic\nRoll|Effect\n-|-\n1|fog\n\n# Sky\nA|B\n-|-\n";
    let sheet = "Name,Race,Trade\nAna,Elf,smith\n";
    let files =
        [("all.roll", "import \"t.md\"\nimport \"npcs.csv\""), ("t.md", note), ("npcs.csv", sheet)];
    let (compiler, _) = load(&files.map(|(name, text)| (name, text.as_bytes()))).unwrap();
    let reasons = |formula| {
        let found =
            compiler.compile(formula).map_or_else(|it| it.warnings().to_vec(), |it| it.warnings);
        Vec::from_iter(found.iter().map(|it| (it.line(), it.message().to_owned())))
    };
    let prose = "`Wild Magic` is not rolled, since its table names no die".to_owned();
    assert_eq!(reasons("wild magic"), [(Some(7), prose)]);
    assert!(reasons("`NPCs`")[0].1.ends_with("holds definitions"));
    assert_eq!(reasons("sky"), []);
}

#[test]
fn a_name_of_several_words_is_offered_backticks() {
    let note = "# Two up\nd2|Coin\n-|-\n1-2|heads\n\n# Two up, à la carte\nd1|A\n-|-\n1|b\n";
    let (compiler, _) = load(&[("t.md", note.as_bytes())]).unwrap();
    for (typed, expected) in [
        ("3#Two up", "3#`Two up`"),
        ("\"é\" & two UP & \"!\"", "\"é\" & `two UP` & \"!\""),
        ("2#Two up, à la carte", "2#`Two up, à la carte`"),
    ] {
        let error = compiler.compile(typed).unwrap_err();
        let [rewrite] = error.errors()[0].rewrites() else { panic!("{error}") };
        let mut mended = typed.to_owned();
        mended.replace_range(rewrite.span.clone(), &rewrite.text);
        assert_eq!(mended, expected);
        assert!(compiler.compile(&mended).is_ok());
    }
}

#[test]
fn a_link_rolls_a_table_in_the_note_beside_it() {
    let gems = "d2|Gem\n-|-\n1|jet\n2|`dice: [[t^t]]`\n^gem\n";
    let files =
        [("v/t.md", "d2|Find\n-|-\n1|rope\n2|`dice: [[Gems^gem]]`\n\n^t\n"), ("v/Gems.md", gems)];
    assert_eq!(read(&files), "jet 33% | rope 67%");
}

#[test]
fn a_bad_table_does_not_stop_the_others() {
    let note = "# Empty\nd6|x\n-|-\n\n# Odd\ndice: 1d6 +|x\n-|-\n1|a\n\n# t\nd1|x\n-|-\n1|fine\n";
    assert_eq!(read(&[("a.md", note)]), "fine 100% ! bad-table ! bad-table");
}

#[test]
fn a_header_alone_is_no_table() {
    let (compiler, warnings) = load(&[("t.csv", b"d6,Result\n")]).unwrap();
    assert_eq!(compiler.names().count(), 0);
    assert!(warnings.contains(&"bad-table"), "{warnings:?}");
}

#[test]
fn a_warning_points_at_its_cell() {
    let (sheet, mut compiler) = ("d2,Find,Note\n1,rope,long\n2,gold,[[1d6 +]]\n", Compiler::new());
    compiler.add_text("t.csv", sheet).unwrap();
    let warning = &compiler.compile("t").unwrap().warnings[0];
    assert_eq!((warning.line(), &sheet[warning.span().unwrap()]), (Some(3), "[[1d6 +]]"));
}

#[test]
fn a_sheet_of_definitions_is_checked_where_it_is_used() {
    let sheet = b"Name;Damage;Cost;Notes\nshort sword;1d6 + 1;2,5;it is sharp\n";
    let (compiler, _) = load(&[("a.roll", b"import \"arms.csv\""), ("arms.csv", sheet)]).unwrap();
    let program = compiler.compile("`short sword.damage` + `short sword.cost`").unwrap().output;
    assert_eq!(with_dice(&program, &program.inputs(), "4").as_deref(), Ok("7.5"));
    assert_eq!(compiler.compile("`short sword.notes`").unwrap_err().code(), "syntax");
    assert_eq!(compiler.library().unwrap().output.names().count(), 2);
}

#[test]
fn the_example_rolls_its_tables_within_one_another() {
    let mut compiler = Compiler::new();
    compiler.add_text("treasure.md", &repository_file("examples/treasure.md")).unwrap();
    let library = compiler.library().unwrap();
    assert!(library.warnings.is_empty());
    assert!(library.output.names().eq(["Coins", "Curio", "Gem", "Hoard"]));
    let hoard = compiler.compile("hoard").unwrap().output;
    for (dice, expected) in [
        ("15, 5, 2, 6, 3, 4, 3", "11 silver and a moonstone"),
        ("18, 4, 1, 1", "a map, on whose back is pinned a black pearl"),
    ] {
        assert_eq!(with_dice(&hoard, &hoard.inputs(), dice).as_deref(), Ok(expected));
    }
    let odds = hoard.odds(&hoard.inputs()).unwrap();
    let purse = odds.first().probability(rollvm::Value::Text("a purse of 2 gold"));
    assert!((purse - 7.0 / 20.0 / 6.0 / 4.0).abs() < 1e-15);
}

#[test]
fn a_table_is_in_our_own_language_in_any_dialect() {
    for &dialect in Dialect::ALL {
        let mut compiler = Compiler::new().with_dialect(dialect);
        for (sheet, expected) in [
            ("2,rain\n3,sun\n", "rain 50% | sun 50%"),
            ("d%,Sky\n1-75,rain\n76-00,sun\n", "rain 75% | sun 25%"),
            ("d1,Sky\n1,[[1d2x]] [[1d2k]]\n", "[[1d2x]] 1 50% | [[1d2x]] 2 50%"),
        ] {
            assert!(compiler.add_text("t.csv", sheet).unwrap().is_empty(), "{dialect:?}: {sheet}");
            assert_eq!(chances(&compiler.compile("t").unwrap().output), expected, "{dialect:?}");
        }
    }
}

#[test]
fn a_die_may_use_a_declared_input() {
    let compile = |declared: &str| {
        let mut compiler = Compiler::new().with_inputs([declared]);
        let warnings = compiler.add_text("t.md", "d4 + level|Foe\n-|-\n1+|rat\n").unwrap();
        assert!(warnings.is_empty(), "{warnings:?}");
        compiler.compile("t").map(drop).map_err(|error| error.code())
    };
    assert_eq!([compile("level"), compile("rank")], [Ok(()), Err("undeclared-name")]);
}

#[test]
fn a_very_long_name_is_not_copied_for_each_table_or_cell() {
    let long_names = |path: &str, text: String| {
        let (compiler, warnings) = load(&[(path, text.as_bytes())]).unwrap();
        (compiler.names().filter(|name| name.len() >= 256).count(), warnings)
    };
    let [fits, too_long] = [256, 257].map(|length| "x".repeat(length));
    let note = |heading: &str| format!("# {heading}\n{}", "d1|a\n-|-\n1|b\n\n".repeat(3));
    assert_eq!(long_names("t.md", note(&fits)), (3, vec![]));
    assert_eq!(long_names("t.md", note(&too_long)), (1, vec![]));
    let sheet = |row: &str| format!("name,a,b\n{row},1,2\n");
    assert_eq!(long_names("t.csv", sheet(&fits)), (2, vec![]));
    assert_eq!(long_names("t.csv", sheet(&too_long)), (0, vec!["ignored-cell"; 2]));
}

#[test]
fn the_limit_on_ranged_faces_holds_for_a_whole_file() {
    let marked = |last: u32| {
        let sheet = format!("d2,Coins\n1,[[1d{{1..60000}}]]\n2,[[1d{{1..{last}}}]]\n");
        let compiled = load(&[("t.csv", sheet.as_bytes())]).unwrap().0.compile("t").unwrap();
        Vec::from_iter(compiled.warnings.iter().map(|it| it.code()))
    };
    assert_eq!([marked(40_000), marked(40_001)], [vec![], vec!["bad-mark"]]);
    let entries = |last: u32| {
        let sheet = format!("name,a,b\nx,d{{1..60000}},d{{1..{last}}}\n");
        load(&[("t.csv", sheet.as_bytes())]).unwrap().0.library().unwrap().output.names().count()
    };
    assert_eq!([entries(40_000), entries(40_001)], [2, 1]);
}

#[test]
fn a_sheet_has_only_so_many_definitions() {
    let header: String = (0..1000).map(|column| format!(",c{column}")).collect();
    let rows: String = (0..200).map(|row| format!("r{row}{}\n", ",1".repeat(1000))).collect();
    let names = |last: &str| {
        let mut compiler = Compiler::new();
        let added = compiler.add_text("t.csv", &format!("name{header}\n{rows}{last}"));
        added.map(|_| compiler.names().count()).map_err(|error| error.code())
    };
    assert_eq!([names(""), names("last,1")], [Ok(200_000), Err("program-too-large")]);
}

#[test]
fn a_file_has_only_so_many_rows_and_tables() {
    let added = |path: &str, text: String| {
        Compiler::new().add_text(path, &text).map(drop).map_err(|error| error.code())
    };
    for (more, expected) in [(0, Ok(())), (1, Err("program-too-large"))] {
        let rows = 200_000 + more;
        let results = vec![r#"{"text":"a"}"#; rows].join(",");
        assert_eq!(added("t.csv", "a\n".repeat(rows)), expected);
        assert_eq!(added("t.md", format!("d1|a\n-|-\n{}", "|a\n".repeat(rows - 1))), expected);
        assert_eq!(added("t.json", format!(r#"{{"results":[{results}]}}"#)), expected);
        assert_eq!(added("t.md", "d1|a\n-|-\n1|b\n\n".repeat(20_000 + more)), expected);
    }
}
