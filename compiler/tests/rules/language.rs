//! Variables, values, functions, waits, signals, filters and events.

use rollvm::Scripted;
use rollvm::rules::{Event, World};

use crate::{play, rules};

const GO: &str = r#"{"event":"Go"}"#;
const ANA: &str = r#"{"event":"Go","player":"Ana"}"#;

/// Checks the log of one rule's actions, fired by Ana.
#[track_caller]
fn does(declarations: &str, actions: &str, expected: &str) {
    let source = format!("{declarations}\n[[rules]]\non = 'Go'\ndo = [{actions}]");
    play(&rules(&source, ""), &[(ANA, expected)]);
}

#[test]
fn templates_mean_the_same_folded_compiled_and_calculated() {
    for (template, a, b, expected) in [
        ("A / B", "2", "3", "0.667"),
        ("A / B * B", "10", "3", "10"),
        ("A / B", "1", "16", "0.063"),
        ("A / B", "-1", "16", "-0.063"),
        ("A / B", "-1", "3000", "0"),
        ("A + B * 0.0005", "1", "1", "1.001"),
        ("A % B", "0.3", "0.1", "0"),
        ("A % B", "-7", "3", "-1"),
        ("A % B + A / B", "7", "0", "0"),
        ("A-B", "5", "-3", "8"),
        ("-A * -(B + 1)", "2", "3", "8"),
        ("20 - A - B * 2", "2", "3", "12"),
        ("A B", "1", "-2", "-1"),
        ("A B", "1", "2", "1 2"),
        ("AB + 1", "1", "2", "13"),
        ("A.B0", "1", "5", "1.5"),
        ("(A + B", "1", "2", "(1 + 2"),
        ("A + * B", "1", "2", "1 + * 2"),
        ("A..B", "1", "2", "1..2"),
        ("AdB", "2", "6", "2d6"),
        ("A * B", "9007199254740991", "1", "9007199254740991"),
    ] {
        let says = |a: &str, b: &str| {
            format!("{{type='say', text='{}'}}", template.replace('A', a).replace('B', b))
        };
        does("", &says(a, b), expected);
        for kind in ["float", "string"] {
            let vars =
                format!("vars = {{a={{type='{kind}', init={a}}}, b={{type='{kind}', init={b}}}}}");
            does(&vars, &says("{a}", "{b}"), expected);
        }
    }
}

#[test]
fn only_numeric_holes_compile_to_arithmetic() {
    let listing = |kind| {
        let source = format!(
            "vars.a = '{kind}'\nrules = [{{on='Go', do=[{{type='say', text='{{a}} * 2'}}]}}]"
        );
        rules(&source, "").disassemble()
    };
    assert!(listing("int").contains("Arithmetic") && !listing("int").contains("Calculate"));
    assert!(listing("string").contains("Calculate"));
    let hides = "{type='set_var', var='a', scope='local', value='x'}, {type='say', text='{a} * 2'}";
    does("vars.a = 'int'", hides, "x * 2");
}

#[test]
fn values_keep_their_types() {
    let vars = "enums.Job = ['warrior']\nvars = {n='int', p='position', job='Job', bag='int[]'}";
    for (action, expected) in [
        ("var='n', value='-7 / 2'", "n = -3"),
        ("var='n', value='{player}'", "warning wrong-type | n = 0"),
        ("var='n', value='{n} + 9007199254740991 + 1'", "error number-too-large"),
        ("var='job', value='{player}'", "warning outside-enum | job = Ana"),
        ("var='p', value='1 -2 -3'", "p = 1 -2 -3"),
        ("var='x', value='{p}-1'", "x = 0 0 0-1"),
        ("var='x', value={text='{n}+1'}", "x = 0+1"),
        ("var='x', value='{ } {a b} {'", "x = { } {a b} {"),
        ("var='x', value={roll='nobody + 1'}", "error not-a-number"),
        ("var='bag', value=[1, '1+1']", "bag = 1;2"),
        ("var='bag', op='append', value=4", "bag = 4"),
        ("var='x', op='toggle', value='ignored'", "x = true"),
    ] {
        does(vars, &format!("{{type='set_var', {action}}}"), expected);
    }
    let scale = "{type='set_var', var='n', op='scale', value=15000, times=2}";
    does("vars.n = {type='int', init=-3}", scale, "n = -8");
    does("vars.n = {type='int', init=3}", scale, "n = 6");
}

#[test]
fn comparisons_and_flags() {
    for (test, holds) in [
        ("['{text}', '==', '1.50']", true),
        ("['{nothing}', '<', '1']", false),
        ("['{nothing}', '==', '0']", false),
        ("['{bag}', 'contains', 'wo']", false),
        ("['two', 'in', '{bag}']", true),
        ("['2.0', 'in', [1, 2]]", true),
        ("['b', 'in', 'a, b']", true),
        ("['{spot}', '==', '1 -2 -3']", true),
        ("['flag', 'lit']", true),
        ("['flag', 'text']", false),
        ("['flag', 'nothing', false]", true),
        ("{type='compare', left=2, cmp='>=', right='1+1'}", true),
        ("['flag', 'lit'], [1, '>', 2]", false),
    ] {
        let vars = "vars.text = {type='string', init='1.5'}\nvars.bag = {type='string[]', init=['one', 'two']}\n\
                    vars.lit = {type='bool', init=true}\nvars.spot = {type='position', init=[1, -2, -3]}";
        does(
            vars,
            &format!("{{type='say', text='yes', when=[{test}]}}"),
            if holds { "yes" } else { "" },
        );
    }
    does(
        "",
        "{type='set_flag', name='f', value=true}, {type='say', text='y', when=['flag', 'f']}",
        "f = true | y",
    );
}

#[test]
fn scopes_are_searched_from_the_inside_out() {
    let actions = "{type='set_var', var='x', value='g'}, {type='say', text='{x}'},
        {type='set_var', var='x', scope='player', value='p'}, {type='say', text='{x}'},
        {type='set_var', var='x', scope='local', value='l'}, {type='say', text='{x}'},
        {type='set_var', var='x', op='append', value='2'}, {type='say', text='{x}'}";
    does("", actions, "x = g | g | Ana: x = p | p | l | l2");
    let declared = "{type='set_var', var='x', scope='local', value=5},
        {type='set_var', var='x', op='add', value=1}, {type='say', text='{x}'}";
    does("vars.x = 'int'", declared, "x = 1 | 5");
    does("vars.time = {type='int', init=7}", "{type='say', text='{time}'}", "7");
}

#[test]
fn a_players_variable_needs_a_player() {
    let source = "vars.hp = {type='int', scope='player', init=9}
        rules = [{on='Go', do=[{type='set_var', var='hp', op='add', value=1}, {type='say', text='{hp}'}]}]";
    play(
        &rules(source, ""),
        &[
            (ANA, "Ana: hp = 10 | 10"),
            (GO, "error no-player | 9"),
            (r#"{"set":{"hp":1}}"#, "refused no-player"),
            (r#"{"event":"Go","player":"Bo","set":{"hp":1}}"#, "Bo: hp = 2 | 2"),
            (r#"{"players":[]}"#, ""),
            (ANA, "Ana: hp = 11 | 11"),
        ],
    );
}

#[test]
fn a_function_has_a_copy_of_its_callers_locals() {
    let function = "[[rules]]\non = 'function'\nname = 'f'\nparams = ['a', 'b']
        do = [{type='set_var', var='c', op='add', value=1}, {type='say', text='{a},{b},{c}'}]";
    let actions = "{type='set_var', var='a', scope='local', value=1}, {type='set_var', var='c', scope='local', value=5},
        {type='call', function='f', args={a='{a}+1', b='{a}'}}, {type='say', text='{a},{b},{c}'}";
    does(function, actions, "2,1,6 | 1,,5");
    does(function, "{type='call', function='f', args='a=1+1, b=x'}", "c = 1 | 2,x,1");
}

#[test]
fn computed_repeats_are_clamped() {
    let source = "vars.n = 'float'\nrules = [
        {on='Go', do=[{type='repeat', count='{n}', function='f'}]},
        {on='function', name='f', when=[['{index}', 'in', [0, 2, 99, 100]]], do=[{type='say', text='{index}'}]}]";
    play(
        &rules(source, ""),
        &[
            (r#"{"event":"Go","set":{"n":-1}}"#, ""),
            (r#"{"event":"Go","set":{"n":2.9}}"#, "0"),
            (r#"{"event":"Go","set":{"n":500}}"#, "0 | 2 | 99"),
        ],
    );
}

#[test]
fn players_take_turns_in_the_order_they_joined() {
    let source = "rules = [{on='Go', do=[{type='for_each_player', who='{who}', function='f'}]},
        {on='function', name='f', do=[{type='say', text='{player} {player_y} {player_pos}'}]}]";
    play(
        &rules(source, ""),
        &[
            (r#"{"player":"Cy"}"#, ""),
            (r#"{"players":[{"name":"Bo","pos":[1,-2,3.5]},{"name":"Cy"}]}"#, ""),
            (
                r#"{"event":"Go","player":"Ana","set":{"who":"others"}}"#,
                "Cy 0 0 0 0 | Bo -2 1 -2 3.5",
            ),
            (r#"{"event":"Go","player":"Ana","set":{"who":"self"}}"#, "Ana 0 0 0 0"),
            (GO, ""),
            (r#"{"event":"Go","set":{"who":"Cy"}}"#, "Cy 0 0 0 0"),
            (r#"{"event":"Go","set":{"who":"Dee"}}"#, ""),
        ],
    );
}

#[test]
fn waits_end_by_deadline_then_age_and_before_the_event() {
    let source = "triggers.Nap = {data={s='float', name='string'}}\nrules = [
        {on='Go', do=[{type='say', text='go'}]},
        {on='Nap', do=[{type='wait', seconds='{data.s}'}, {type='say', text='{data.name} at {time}'}]}]";
    play(
        &rules(source, ""),
        &[
            (r#"{"event":"Nap","data":{"s":0.3,"name":"a"}}"#, ""),
            (r#"{"event":"Nap","data":{"s":0.2,"name":"b"},"time":0.1}"#, ""),
            (r#"{"event":"Nap","data":{"s":0.1,"name":"c"}}"#, ""),
            (r#"{"event":"Go","time":0.3}"#, "c at 0.3 | a at 0.3 | b at 0.3 | go"),
            (r#"{"event":"Nap","data":{"name":"d"}}"#, ""),
            (r#"{"time":0.2}"#, "refused time-went-back"),
            ("{}", "d at 0.3"),
        ],
    );
}

/// A roll's function is lowered out of order, which once hid the waits after it.
#[test]
fn a_run_can_wait_after_a_roll() {
    let source =
        "rules = [{on='Go', do=[{type='say', text={roll='2d1'}}, {type='call', function='f'}]},
        {on='function', name='f', do=[{type='wait', seconds=1}, {type='say', text='woke'}]}]";
    play(&rules(source, ""), &[(GO, "2"), (r#"{"time":1}"#, "woke")]);
}

#[test]
fn receivers_run_once_the_sender_ends_or_waits() {
    let source = "rules = [
        {on='Go', do=[{type='signal', name='a'}, {type='signal', name='b'}, {type='say', text='sent'},
                      {type='wait', seconds=1}, {type='signal', name='b'}]},
        {on='Go', do=[{type='say', text='next'}]},
        {on='signal', name='a', once=true, do=[{type='signal', name='a'}, {type='say', text='a {player}'}]},
        {on='signal', name='b', do=[{type='say', text='b'}]}]";
    play(&rules(source, ""), &[(ANA, "sent | a Ana | b | next"), (r#"{"time":1}"#, "b")]);
}

#[test]
fn filters_are_used_up_only_by_a_run() {
    let source = "rules = [
        {on='Go', once=true, when=[['flag', 'open']], do=[{type='say', text='once'}]},
        {on='Go', cooldown=2, do=[{type='say', text='cool'}]},
        {on='Go', permission='op', do=[{type='say', text='op'}]}]";
    play(
        &rules(source, ""),
        &[
            (GO, "cool"),
            (r#"{"event":"Go","time":1.999,"set":{"open":true},"player":"Bo"}"#, "once"),
            (
                r#"{"event":"Go","time":2,"player":"Ana","players":[{"name":"Ana","permissions":["op"]}]}"#,
                "cool | op",
            ),
        ],
    );
}

#[test]
fn an_invalid_event_changes_nothing() {
    let source =
        "types.Hero = {hp='int'}\nvars = {n='int', hero='Hero'}\ntriggers.Hit = {data={n='int'}}";
    let rules = rules(source, "");
    for (fault, code) in [
        (r#""event":"Hti""#, "unknown-trigger"),
        (r#""evnet":"Hit""#, "bad-event"),
        (r#""event":"Hit","data":{"n":"many"}"#, "wrong-type"),
        (r#""event":"Hit","data":{"n":1e30}"#, "number-too-large"),
        (r#""event":"Hit","data":{"m":1}"#, "unknown-field"),
        (r#""event":"Hit","subjects":[3]"#, "bad-event"),
        (r#""data":{"n":1}"#, "bad-event"),
        (r#""set":{"n":1,"hero":2}"#, "whole-datatype"),
        (r#""set":{"hero.hp":1,"hero":{"hp":2}}"#, "bad-event"),
        (r#""owners":[{"id":"a","owner":"x"},{"id":"a","owner":"y"}]"#, "bad-event"),
        (r#""only":"nobody""#, "unknown-instance"),
        (r#""players":[{"name":"Bo","pos":[1,2]}]"#, "wrong-type"),
        (r#""time":6"#, "bad-event"),
        ("oops", "bad-event"),
    ] {
        play(
            &rules,
            &[(&format!(r#"{{"time":5,"player":"Ana",{fault}}}"#), &format!("refused {code}"))],
        );
    }
}

#[test]
fn random_and_rolls_are_dice() {
    let source = "rules = [{on='Go', do=[{type='set_var', var='a', value='{random}'},
        {type='set_var', var='b', scope='player', value={roll='1d6 + a'}}]}]";
    let (mut world, mut dice) = (World::new(&rules(source, ""), 1), Scripted::new([1000, 4]));
    world.fire_with(&Event::new("Go").player("Ana"), &mut dice).unwrap();
    assert_eq!(world.get("a").as_deref(), Some("0.999"));
    assert_eq!((world.get("b"), world.get_for("Ana", "b").as_deref()), (None, Some("4.999")));
}

#[test]
fn a_null_for_a_number_is_a_warning() {
    let rules = rules("triggers.Hit = {data={power='int', name='string'}}\nvars.hp = 'int'", "");
    play(
        &rules,
        &[
            (r#"{"event":"Hit","player":null,"data":{"name":null}}"#, ""),
            (r#"{"event":"Hit","data":{"power":null}}"#, "warning null-number"),
            (r#"{"time":null,"set":{"hp":null}}"#, "warning null-number | warning null-number"),
        ],
    );
}

#[test]
fn appending_to_a_list_leaves_its_copies_alone() {
    let source = "vars = {a='int[]', b='int[]'}
        rules = [{on='Go', do=[{type='set_var', var='b', value='{a}'}, {type='set_var', var='a', op='append', value=1.5},
            {type='set_var', var='a', op='append', value='{b}'}, {type='say', text='{b}'}]}]";
    let go = r#"{"event":"Go"}"#;
    play(
        &rules(source, ""),
        &[(go, "b =  | a = 1 | a = 1 | "), (go, "b = 1 | a = 1;1 | a = 1;1;1 | 1")],
    );
}

#[test]
fn toml_that_nests_past_its_parsers_limit_says_so() {
    let nested = |depth| format!("description = {}{}", "[".repeat(depth), "]".repeat(depth));
    assert!(!crate::compile(&nested(80), "").is_err_and(|error| error.code() == "too-deep"));
    assert_eq!(crate::compile(&nested(81), "").unwrap_err().code(), "too-deep");
}
