//! Rules and files that ask for too much get an error, on the stack of an ordinary test thread.

use rollvm::Limits;
use rollvm::rules::World;

use crate::{PRELUDE, compile, fire, play, rules};

const GO: &str = r#"{"event":"Go"}"#;

/// The last line of the event's log, under small limits.
fn last_line(source: &str, steps: u64, memory_bytes: usize) -> String {
    let mut limits = Limits::default();
    (limits.steps, limits.memory_bytes) = (steps, memory_bytes);
    let rules = rules(source, "");
    let mut world = World::new(&rules, 1).with_limits(limits);
    let log = fire(&mut world, GO);
    assert_eq!(log.matches("error").count(), 1, "the budget is reported once");
    World::load(&rules, &world.save()).unwrap();
    log.rsplit(" | ").next().unwrap().to_owned()
}

#[test]
fn runaway_rules_hit_a_budget() {
    let looping = |actions: &str| {
        format!(
            "rules = [{{on='Go', do=[{{type='signal', name='s'}}]}}, {{on='Go', do=[{{type='say', text='a'}}]}},
                      {{on='signal', name='s', do=[{{type='signal', name='s'}}, {actions}]}}]"
        )
    };
    let repeats = "rules = [{on='Go', do=[{type='call', function='f'}]},
        {on='function', name='f', when=[['{d}', '!=', 'xxxxxx']], do=[
            {type='set_var', var='d', scope='local', op='append', value='x'},
            {type='repeat', count=100, function='f'}]}]";
    let doubles = "{type='set_var', var='x', scope='global', value={text='{x}{x}a'}}";
    for source in [
        looping(""),
        looping("{type='signal', name='s'}"),
        looping("{type='wait', seconds=0}"),
        looping("{type='say', text='hello'}"),
        looping(doubles),
    ] {
        assert_eq!(last_line(&source, 100_000, 64 << 20), "error too-many-steps");
        assert_eq!(last_line(&source, 10_000_000, 100_000), "error out-of-memory");
    }
    assert_eq!(last_line(repeats, 100_000, 64 << 20), "error too-many-steps");
    let scales = looping("{type='set_var', var='x', op='scale', value=1, times=9e15}");
    assert_eq!(last_line(&scales, 100_000, 64 << 20), "error too-many-steps");
}

#[test]
fn a_local_that_lengthens_an_outer_list_pays_for_its_copy() {
    let source = format!(
        "vars.bag = {{type='int[]', init=[{}]}}
        rules = [{{on='Go', do=[{{type='repeat', count=100, function='f'}}]}},
            {{on='function', name='f', do=[{{type='set_var', var='bag', scope='local', op='append', value=1}}]}}]",
        "1,".repeat(1000)
    );
    assert_eq!(last_line(&source, 100_000, 64 << 20), "error too-many-steps");
}

#[test]
fn too_deep_a_call_ends_only_its_own_run() {
    let source = "rules = [{on='Go', do=[{type='call', function='f', args={n=1}}, {type='say', text='back'}]},
        {on='Go', do=[{type='say', text='next'}]},
        {on='function', name='f', do=[{type='call', function='f', args={n='{n}+1'}, when=[['{n}', '<', '{depth}']]}]}]";
    play(
        &rules(source, ""),
        &[
            (r#"{"event":"Go","set":{"depth":16}}"#, "back | next"),
            (r#"{"event":"Go","set":{"depth":17}}"#, "error too-deep | next"),
        ],
    );
}

#[test]
fn huge_declarations_are_refused() {
    let chain = |length: usize, fields: &str| {
        let link = |at: usize| {
            format!("types.T{at} = {{{}}}\n", fields.replace('#', &(at + 1).to_string()))
        };
        format!(
            "{}types.T{length} = {{x='int'}}\nvars.x = 'T0'",
            (0..length).map(link).collect::<String>()
        )
    };
    let dotted = ["a"; 70].join(".");
    let nested = format!("{}1{}", format!("{{{dotted}=").repeat(70), "}".repeat(70));
    for (source, code) in [
        (chain(60, "a='T#', b='T#'"), "program-too-large"),
        (chain(10_000, "a='T#'"), "too-deep"),
        (format!("x = {}", "[".repeat(100_000)), "too-deep"),
        (format!("description = {nested}"), "too-deep"),
        (format!("description = [{}]", "1,".repeat(1 << 18)), "program-too-large"),
        (format!("x = ['{0}', \"\\\"{0}\", '''\n{0}''''] # {0}", "[".repeat(300)), "unknown-key"),
    ] {
        assert_eq!(compile(&format!("{PRELUDE}{source}"), "").unwrap_err().code(), code);
    }
}

#[test]
fn what_each_row_reads_again_is_paid_for() {
    let row = |at: usize| format!("a,{at},Go,1,2,Always,Op\n");
    let rows: String = (0..100).map(row).collect();
    let sheet = format!("owner,order,trigger,chance_num,chance_den,condition,operation\n{rows}");
    // A hundred rows of a mebibyte each are twice the limit.
    for (source, filler) in [
        ("operations.Op = {}\nchance_scale = '#'", "a"),
        ("operations.Op.do = [{type='retrigger', times=1.#}]", "0"),
        ("operations.Op.do = [{type='c'}]\ncommands.c = {p={type='string', default='#'}}", "a"),
        (
            "operations.Op = {params={p={type='string', default='#'}}, do=[{type='retrigger', times={roll='p'}}]}",
            "a",
        ),
        (
            "operations.Op = {params={p={type='string', default='#'}}, do=[{type='retrigger', when=['flag', 'p']}]}",
            "a",
        ),
        (
            "operations.Op.do = [{type='call', function='f', args='#'}]\nrules = [{on='function', name='f'}]",
            " ",
        ),
    ] {
        let filled = source.replace('#', &filler.repeat(1 << 20));
        let compiled = compile(&format!("{PRELUDE}sheets = ['items.csv']\n{filled}"), &sheet);
        assert_eq!(compiled.err().map(|it| it.code()), Some("program-too-large"), "{source}");
    }
}

#[test]
fn deep_brackets_are_only_a_long_sum() {
    let sum = format!("{}{{n}}+1{}", "(".repeat(50_000), ")".repeat(50_000));
    for kind in ["int", "string"] {
        let source = format!(
            "vars.n = {{type='{kind}', init=1}}\nrules = [{{on='Go', do=[{{type='say', text='{sum}'}}]}}]"
        );
        play(&rules(&source, ""), &[(GO, "2")]);
    }
}

#[test]
fn an_event_takes_the_same_steps_however_large_the_sheet() {
    let fewest_steps = |idle: usize| {
        let row = |at: usize| format!("a,{at},Other,Always,Nothing\nb{at},0,Go,Always,Nothing\n");
        let rows: String = (1..=idle).map(row).collect();
        let sheet =
            format!("owner,order,trigger,condition,operation\na,0,Go,Always,Nothing\n{rows}");
        let rules =
            rules("sheets = ['items.csv']\ntriggers.Other = {}\noperations.Nothing = {}", &sheet);
        (1..1000).find(|&steps| {
            let mut limits = Limits::default();
            limits.steps = steps;
            let event = r#"{"event":"Go","owners":[{"id":"i","owner":"a"}]}"#;
            fire(&mut World::new(&rules, 1).with_limits(limits), event).is_empty()
        })
    };
    assert_eq!(fewest_steps(2000).unwrap(), fewest_steps(0).unwrap());
}
