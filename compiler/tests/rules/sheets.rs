//! Rows: their order, chances, counters, targets and replays; and sheets as spreadsheets save them.

use rollvm::Scripted;
use rollvm::rules::{Event, RuleSet, World};

use crate::{PRELUDE, compile, play, rules};

const VARIANTS: &str = "
sheets = ['items.csv']
triggers.Card = {subject={rank='int'}}
triggers.End = {}
vars.hand = 'string[]'
counters.Uses = {init=2, on='End', do=[{type='say', text='{self} has {self.Uses}'}]}
conditions.High = {params={n='int'}, when=[['{subject.rank}', '>=', '{n}']]}
conditions.Spend = {when=[['{self.Uses}', '>', 0]], do=[{type='set_var', var='self.Uses', op='sub', value=1}]}
operations.Say = {params={word='string?'}, do=[{type='say', text={text='{word}{subject.rank}'}}]}
operations.Again = {params={n='int'}, do=[{type='retrigger', times='{n}'}]}
operations.Mark = {host=true, params={n='int?'}}
operations.Feed = {each_target=true, do=[{type='set_var', var='target.Uses', op='add', value=1}]}
operations.Kit.also = {created=[{type='say', text='new {self}'}], End=[{type='say', text='also {self}'}]}
scopes.Own = {pick='self'}
scopes.Struck = {from='subject', pick='self'}
scopes.Next = {from='rings', pick='next'}
scopes.Others = {from='rings', pick='others'}
scopes.All = {from='rings', pick='all'}
scopes.First = {from='hand', pick='first'}
scopes.Any = {from='hand', pick='random'}
";
const HEADER: &str = "owner,order,trigger,condition.$type,operation.$type,operation.word,operation.n,\
                      condition.n,scope,scope_count,first_only,chance_num,chance_den\n";
const OWNERS: &str = r#"{"owners":[{"id":"b1","owner":"b","group":"rings"},{"id":"a1","owner":"a","group":"rings"},
    {"id":"x","owner":"none"},{"id":"b2","owner":"b","group":"rings","off":true}],"set":{"hand":["p","q","r"]}}"#;

fn sheet(rows: &str) -> RuleSet {
    rules(VARIANTS, &format!("{HEADER}{rows}"))
}

#[test]
fn subjects_then_instances_then_order() {
    let rows = "a,10,Card,Always,Say,late\na,2,Card,Always,Say,early\nb,0,Card,Always,Say,b\nown,0,Card,Always,Say,own";
    play(
        &sheet(rows),
        &[
            (OWNERS, ""),
            (
                r#"{"event":"Card","subjects":[{"rank":1,"owners":["own"]},{"rank":2}]}"#,
                "own1 | b1 | early1 | late1 | b2 | early2 | late2",
            ),
            (r#"{"event":"Card"}"#, "b | early | late"),
            (r#"{"event":"Card","only":"b1","subjects":[{"rank":1,"owners":["own"]}]}"#, "b1"),
        ],
    );
}

#[test]
fn a_cell_is_never_a_template() {
    play(&sheet("a,0,Go,Always,Say,{hand}"), &[(OWNERS, ""), (r#"{"event":"Go"}"#, "{hand}")]);
}

#[test]
fn an_owner_that_is_nearly_right_gets_a_warning() {
    let owners = r#"{"owners":[{"id":"1","owner":"Gold Ring"},{"id":"2","owner":"rock"}]}"#;
    play(&sheet("gold_ring,0,Go,Always,Say"), &[(owners, "warning similar-owner"), (owners, "")]);
}

#[test]
fn counters_follow_the_id() {
    play(
        &sheet("a,0,Go,Spend,Say,spent\na,1,End,Always,Say,row\na,2,Card,Always,Kit"),
        &[
            (r#"{"owners":[{"id":"1","owner":"a"}],"event":"Go"}"#, "new 1 | 1: Uses = 1 | spent"),
            (
                r#"{"owners":[{"id":"2","owner":"a"},{"id":"1","owner":"a"}],"event":"End"}"#,
                "new 2 | 2 has 2 | row | 1 has 1 | row | also 2 | also 1",
            ),
            (r#"{"event":"Go","only":"1"}"#, "1: Uses = 0 | spent"),
            (r#"{"event":"Go","only":"1"}"#, ""),
            (r#"{"owners":[]}"#, ""),
            (
                r#"{"owners":[{"id":"1","owner":"a"}],"event":"End"}"#,
                "new 1 | 1 has 2 | row | also 1",
            ),
            (
                r#"{"owners":[],"event":"Go","subjects":[{"owners":["a"]}]}"#,
                "error no-instance | spent",
            ),
        ],
    );
}

#[test]
fn scopes_pick_their_targets() {
    for (cells, expected) in [
        ("Mark,,3,,Run", "Mark(n: 3)"),
        ("Mark,,,,Own", "Mark() on a1"),
        ("Mark,,,,Struck", "Mark() on orc"),
        ("Mark,,,,Next", "Mark() on b2"),
        ("Mark,,,,Others", "Mark() on b1, b2"),
        ("Mark,,,,All", "Mark() on b1, a1, b2"),
        ("Mark,,,,First", "Mark() on p"),
        ("Mark,,,,First,9", "Mark() on p, q, r"),
        ("Say,once,,,All", "once0"),
        ("Feed,,,,Others", "b1: Uses = 3 | b2: Uses = 3"),
        ("Feed,,,,Run", ""),
        ("Feed,,,,First", "error no-instance"),
    ] {
        let card = r#"{"event":"Card","subjects":[{"id":"orc"}]}"#;
        play(&sheet(&format!("a,0,Card,Always,{cells}")), &[(OWNERS, ""), (card, expected)]);
    }
}

/// Fires cards of ranks 1, 5 and 6 with exactly these dice.
#[track_caller]
fn draws(row: &str, scale: i32, faces: &[u32], expected: &[&str]) {
    let (mut world, mut dice) = (World::new(&sheet(row), 1), Scripted::new(faces));
    world.fire(&Event::from_json(OWNERS).unwrap().set("chance_scale", scale)).unwrap();
    let cards = r#"{"event":"Card","subjects":[{"rank":1},{"rank":5},{"rank":6}]}"#;
    let log = world.fire_with(&Event::from_json(cards).unwrap(), &mut dice).unwrap();
    assert_eq!(log.iter().map(ToString::to_string).collect::<Vec<_>>(), expected);
    dice.finish().unwrap();
}

#[test]
fn only_a_match_draws_and_a_miss_uses_up_first_only() {
    draws("a,0,Card,High,Mark,,,5,,,,1,4", 1, &[1, 2], &["Mark()", "a1/0 misses its 1 in 4"]);
    draws("a,0,Card,High,Mark,,,5,,,,1,4", 2, &[2, 3], &["Mark()", "a1/0 misses its 2 in 4"]);
    draws("a,0,Card,High,Mark,,,5,,,true,1,4", 1, &[2], &["a1/0 misses its 1 in 4"]);
    draws("a,0,Card,High,Mark,,,6,Any,3,,1,1", 1, &[1, 3, 2, 1], &["Mark() on r, q, p"]);
}

#[test]
fn retriggers_add_up_to_eight_and_do_not_breed() {
    for (times, replays) in [(0, 1), (2, 3), (7, 8), (8, 8)] {
        let rows = format!(
            "a,0,Card,High,Again,,{times},2\na,1,Card,High,Again,,1,2\nb,0,Card,Always,Say"
        );
        let log = format!("{}1", "2 | ".repeat(replays + 1));
        play(
            &sheet(&rows),
            &[(OWNERS, ""), (r#"{"event":"Card","subjects":[{"rank":2},{"rank":1}]}"#, &log)],
        );
    }
}

#[test]
fn a_sheet_is_the_same_however_it_was_saved() {
    let clean = "owner,order,trigger,first_only,condition.$type,operation.$type,operation.word\n\
                 반지,0,Go,true,Always,Say,안녕하세요\n반지,1,Go,-,Always,Say,\n";
    let bytecode = |sheet: &[u8]| {
        compile(&format!("{PRELUDE}{VARIANTS}"), sheet).unwrap().output.to_stripped_bytes()
    };
    let (header, rows) = clean.split_once('\n').unwrap();
    let in_cp949 = |part: &str| match part {
        "반지" => b"\xb9\xdd\xc1\xf6".to_vec(),
        "안녕하세요" => b"\xbe\xc8\xb3\xe7\xc7\xcf\xbc\xbc\xbf\xe4".to_vec(),
        _ => part.into(),
    };
    let marked = clean.replace("반지", "|반지|").replace("안녕하세요", "|안녕하세요|");
    let utf16 = format!("\u{feff}{}", clean.replace(',', "\t"));
    let mut saved = vec![
        marked.split('|').flat_map(in_cp949).collect(),
        utf16.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ];
    saved.extend(
        [
            format!("\u{feff}{}", clean.replace('\n', "\r\n")),
            clean.replace('\n', "\r"),
            format!("sep=;\n{}", clean.replace(',', ";")),
            format!("Items, by owner\n\n{clean}"),
            format!("{}\n{rows}", header.to_uppercase().replace('_', " ")),
            clean.replace("true", "TRUE").replace(",-", ",FALSE"),
            clean.replace('\n', "\n,,,,,,\n\n"),
            clean.replace(',', " , "),
            clean.replace('\n', ",,\n"),
            format!(
                "{header},Notes\n{}",
                rows.replacen('\n', ",\"two\nlines, \"\"quoted\"\"\"\n", 1)
            ),
        ]
        .map(String::into_bytes),
    );
    for sheet in saved {
        assert!(
            bytecode(&sheet) == bytecode(clean.as_bytes()),
            "{}",
            String::from_utf8_lossy(&sheet)
        );
    }
}

const RATES: &str = "sheets = ['items.csv']\ntriggers.Go = {}\ncommands.say = {text='string'}
operations.Say = {params={x='float?', n='int?'}, do=[{type='say', text={text='{x}{n}'}}]}";

#[test]
fn a_float_is_read_as_a_spreadsheet_writes_it() {
    let said = |separator: &str, x: &str, n: &str| {
        let header = "owner,trigger,condition.$type,operation.$type,operation.x,operation.n\na,Go,Always,Say,";
        let sheet = format!("{}\"{x}\"{separator}\"{n}\"", header.replace(',', separator));
        let mut world = World::new(&compile(RATES, sheet).ok()?.output, 1);
        Some(crate::fire(&mut world, r#"{"event":"Go","owners":[{"id":"a1","owner":"a"}]}"#))
    };
    for (separator, x) in
        [(",", "1.5E+00"), (",", "15e-1"), (";", "1,5"), (";", "1,50E+00"), (";", "1.5")]
    {
        assert_eq!(said(separator, x, "").as_deref(), Some("1.5"), "{x}");
    }
    for (separator, x, n) in [
        (",", "1,5", ""),
        (";", "1.234,5", ""),
        (",", "1.23E+11", ""),
        (";", "", "1,000"),
        (",", "", "1E+03"),
    ] {
        assert_eq!(said(separator, x, n), None, "{x}{n}");
    }
}

#[test]
fn stray_quotes_that_swallow_rows_are_a_warning() {
    let warnings = |rows: &str| {
        let sheet = format!("owner,trigger,condition.$type,operation.$type,note\n{rows}");
        compile(RATES, sheet).unwrap().warnings.iter().map(|it| it.code()).collect::<Vec<_>>()
    };
    assert_eq!(
        warnings("a,Go,Always,Say,\"big\nb,Go,Always,Say,\nc,Go,Always,Say,6\""),
        ["stray-quote"]
    );
    assert_eq!(warnings("a,Go,Always,Say,\"\nb,Go,Always,Say,\""), ["stray-quote"]);
    assert!(warnings("a,Go,Always,Say,\"one line,\nand then, another\"").is_empty());
}

#[test]
fn rows_about_the_columns_are_skipped() {
    let sheet = ":table Loot\n:field,owner,trigger,condition.$type,operation.$type,operation.word\n\
                 :type,string,Trigger,Condition,Operation,\n:Desc,whose,when,if,then,\n,a,Go,Always,Say,hi";
    play(&rules(VARIANTS, sheet), &[(r#"{"event":"Go","owners":[{"id":"1","owner":"a"}]}"#, "hi")]);
}

#[test]
fn two_sheets_may_each_have_an_owner_of_one_name() {
    let read = |path: &str| {
        Ok(match path {
            "rules.toml" => {
                format!("{PRELUDE}{}", VARIANTS.replace("'items.csv'", "'jokers.csv', 'cards.csv'"))
            }
            "jokers.csv" => {
                format!("{HEADER}glass,0,Go,Always,Say,joker\nboth,0,Go,Always,Say,one")
            }
            _ => format!("{HEADER}glass,0,Go,Always,Say,card\nboth,1,Go,Always,Say,two"),
        }
        .into_bytes())
    };
    let rules = rollvm_compiler::Compiler::new().compile_rules("rules.toml", read).unwrap().output;
    play(
        &rules,
        &[
            (
                r#"{"event":"Go","owners":[{"id":"1","owner":"cards/glass"},{"id":"2","owner":"both"}]}"#,
                "card | one | two",
            ),
            (
                r#"{"event":"Go","owners":[{"id":"3","owner":"glass"},{"id":"4","owner":"jokers/glass"}]}"#,
                "warning similar-owner | joker",
            ),
            (r#"{"event":"Card","subjects":[{"owners":["glass"]}]}"#, "warning similar-owner"),
            (r#"{"event":"Card","subjects":[{"owners":["cards/both"]}]}"#, "warning similar-owner"),
        ],
    );
}

#[test]
fn an_event_can_be_for_its_subjects_alone() {
    let source = format!("{VARIANTS}[[rules]]\non = 'Card'\ndo = [{{type='say', text='rule'}}]");
    let rules =
        rules(&source, &format!("{HEADER}a,0,Card,Always,Say,a\nown,0,Card,Always,Say,own"));
    let cards = r#""event":"Card","subjects":[{"rank":1,"owners":["own"]},{"rank":2}]"#;
    play(
        &rules,
        &[
            (OWNERS, ""),
            (&format!("{{{cards}}}"), "own1 | a1 | a2 | rule"),
            (&format!(r#"{{{cards},"subjects_only":true}}"#), "own1"),
            (r#"{"subjects_only":true,"only":"a1"}"#, "refused bad-event"),
        ],
    );
}

#[test]
fn functions_and_flags_are_named_in_any_script() {
    let source = "[[rules]]\non = 'Go'\ndo = [{type='set_flag', name='문-열림'}, {type='call', function='heal-all'}]\n\
                  [[rules]]\non = 'function'\nname = 'heal-all'\nwhen = [['flag', '문-열림']]\ndo = [{type='say', text='ran'}]";
    play(&rules(source, ""), &[(r#"{"event":"Go"}"#, "문-열림 = true | ran")]);
}
