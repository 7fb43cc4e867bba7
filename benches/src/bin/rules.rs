//! Shows that an event costs what its listeners cost, however large the sheet is.
//!
//! Run it with `cargo run --release -p rollvm-benches --bin rules`.

use std::fmt::Write;

use rollvm::rules::{Data, Event, World};
use rollvm_benches::timing::{race, repeating};
use rollvm_compiler::Compiler;

const RULES: &str = r#"
    sheets = ["items.csv"]
    vars.chips = "int"
    triggers.Scored = {subject={rank="int"}}
    triggers.Other = {subject={rank="int"}}
    conditions.AtLeast = {params={n="int"}, when=[["{subject.rank}", ">=", "{n}"]]}
    operations.Add = {params={n="int"}, do=[{type="set_var", var="chips", op="add", value="{n}"}]}
"#;
const INSTANCES: usize = 5;
const SUBJECTS: usize = 5;

/// A world whose sheet has `rows` rows, of which the instances' first `listening` hear the event.
///
/// The rest are the two kinds that an event must not pay for: the same owners' rows for another
/// trigger, and other owners' rows for the same one.
fn world(rows: usize, listening: usize) -> World {
    let mut sheet =
        "owner,order,trigger,condition.$type,condition.n,operation.$type,operation.n\n".to_owned();
    for row in 0..rows {
        let (owner, trigger) = match row % 2 {
            _ if row < listening => (row % INSTANCES, "Scored"),
            0 => (row % INSTANCES, "Other"),
            _ => (INSTANCES + row, "Scored"),
        };
        _ = writeln!(sheet, "item{owner},{row},{trigger},AtLeast,2,Add,1");
    }
    let read =
        |path: &str| Ok(if path == "items.csv" { &sheet } else { RULES }.as_bytes().to_vec());
    let rules =
        Compiler::new().compile_rules("rules.toml", read).expect("the rules compile").output;
    let instance = |id| Data::record([("id", format!("i{id}")), ("owner", format!("item{id}"))]);
    let mut world = World::new(&rules, 1);
    world.fire(&Event::default().owners((0..INSTANCES).map(instance))).expect("the event is valid");
    world
}

fn main() {
    let cases = [(400, 10), (4_000, 10), (400, 100), (4_000, 100)];
    let event =
        &Event::new("Scored").set("chips", 0).subjects(vec![Data::record([("rank", 7)]); SUBJECTS]);
    let mut contenders = cases.map(|(rows, listening)| {
        let mut world = world(rows, listening);
        world.fire(event).expect("the event is valid");
        assert_eq!(world.get("chips"), Some((listening * SUBJECTS).to_string()));
        repeating(move || world.fire(event))
    });
    let times = race(&mut contenders);
    println!("| Rows | Listening | Event | Spread | Against the first |\n|---|---|---|---|---|");
    for ((rows, listening), time) in cases.iter().zip(&times) {
        let (micros, ratio) = (time.nanos / 1000.0, time.nanos / times[0].nanos);
        println!(
            "| {rows} | {listening} | {micros:.1} µs | {:.0}% | {ratio:.2}× |",
            time.spread * 100.0
        );
    }
}
