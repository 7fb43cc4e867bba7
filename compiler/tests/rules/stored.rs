//! The stored formats. The fixtures are version 1, which every release must load: never remake them.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use rollvm::internal::seal;
use rollvm::rules::internal::{Native, reseal};
use rollvm::rules::{Event, RuleSet, World};

use crate::{compile, fire, rules};

const BYTECODE: &[u8] = include_bytes!("data/everything.rbc");
/// Made after the first [`SAVED_AFTER`] events, with seed 7.
const SAVE: &str = include_str!("data/everything.save.json");
const SAVED_AFTER: usize = 4;
const EVENTS: &str = include_str!("data/everything.jsonl");
const LOG: &str = include_str!("data/everything.log");

fn from_source() -> RuleSet {
    let source = include_str!("data/everything.toml").replace("everything.csv", "items.csv");
    compile(&source, include_str!("data/everything.csv")).unwrap().output
}

fn log(mut world: World, skipped: usize) -> Vec<String> {
    let fire = |line| world.fire(&Event::from_json(line).unwrap()).unwrap();
    EVENTS.lines().skip(skipped).flat_map(fire).map(|output| output.to_string()).collect()
}

#[test]
fn version_1_bytecode_uses_every_native_and_replays() {
    let stored = RuleSet::from_bytes(BYTECODE).unwrap();
    let (listing, manual) = (stored.disassemble(), include_str!("../../../docs/rules.md"));
    for (number, native) in Native::ALL.iter().enumerate() {
        assert_eq!(*native as usize, number);
        assert!(listing.contains(&format!("({native:?})")), "{native:?} is not in the fixture");
        assert!(
            manual.contains(&format!("| {number} | `{native:?}` |")),
            "{native:?} is not in the manual"
        );
    }
    for rules in [stored, from_source()] {
        assert_eq!(log(World::new(&rules, 7), 0), LOG.lines().collect::<Vec<_>>());
    }
}

#[test]
fn a_version_1_save_resumes_in_the_middle_of_a_wait() {
    let rules = RuleSet::from_bytes(BYTECODE).unwrap();
    let rest: Vec<&str> =
        LOG.lines().skip_while(|line| !line.contains("cup 0 for Ana")).skip(1).collect();
    assert!(rest.iter().any(|line| line.contains("cup 1 for Ana")));
    for save in [SAVE.to_owned(), format!("\u{feff}{}", SAVE.replace("\":{", "\": {\r\n"))] {
        assert_eq!(log(World::load(&rules, save.as_bytes()).unwrap(), SAVED_AFTER), rest);
    }
}

#[test]
fn a_damaged_save_is_refused() {
    let (rules, save) = (RuleSet::from_bytes(BYTECODE).unwrap(), SAVE.trim_end());
    let code = |save: &[u8]| World::load(&rules, save).unwrap_err().code();
    for at in 0..save.len() {
        assert_eq!(code(&save.as_bytes()[..at]), "damaged-save");
        let mut flipped = save.as_bytes().to_vec();
        flipped[at] ^= 1;
        assert_eq!(code(&flipped), "damaged-save", "at {at}");
    }
    assert_eq!(code(save.replace("\"version\":1", "\"version\":2").as_bytes()), "newer-version");
    for (whole, broken) in [
        ("\"op\":", "\"op\":1"),
        ("\"deadline\":\"", "\"deadline\":\"-"),
        ("\"random\":\"", "\"random\":\"0"),
    ] {
        assert_eq!(code(&reseal(save.replace(whole, broken).as_bytes()).unwrap()), "damaged-save");
    }
}

#[test]
fn a_save_outlives_edits_unless_a_run_is_waiting() {
    let old = rules("vars.x = 'float'\nrules = [{on='Go', do=[{type='wait', seconds=1}]}]", "");
    let mut world = World::new(&old, 1);
    fire(&mut world, r#"{"event":"Go","set":{"x":1.5,"spare":"kept"}}"#);
    let new = rules("vars.added = 'int'", "");
    assert_eq!(World::load(&new, &world.save()).unwrap_err().code(), "rules-changed");
    fire(&mut world, r#"{"time":1}"#);
    let again = World::load(&old, &World::load(&new, &world.save()).unwrap().save()).unwrap();
    assert_eq!([again.get("x").unwrap(), again.get("spare").unwrap()], ["1.5", "kept"]);
    let narrowed = World::load(&rules("vars.x = 'int'", ""), &world.save());
    assert_eq!(narrowed.unwrap_err().code(), "rules-changed");
}

#[test]
fn altered_bytecode_is_refused_or_runs_safely() {
    let mut limits = rollvm::Limits::default();
    limits.steps = 5_000;
    let bytes = RuleSet::from_bytes(BYTECODE).unwrap().to_stripped_bytes();
    let mut refused = 0;
    for (at, flip) in (8..bytes.len() - 4).flat_map(|at| [(at, 1), (at, 0x14)]) {
        let mut altered = bytes[..bytes.len() - 4].to_vec();
        altered[at] ^= flip;
        let Ok(rules) = RuleSet::from_bytes(&seal(altered)) else {
            refused += 1;
            continue;
        };
        let mut world = World::new(&rules, 7).with_limits(limits);
        EVENTS.lines().for_each(|line| _ = world.fire(&Event::from_json(line).unwrap()));
        world.save();
    }
    assert!((1..2 * (bytes.len() - 12)).contains(&refused));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::with_cases(64) })]

    #[test]
    fn resuming_equals_never_stopping(
        seed: u64,
        steps in prop::collection::vec((0..3usize, 0..2usize, 0..6u32, any::<bool>()), 1..25),
    ) {
        // Without its filter, the feast can have many runs waiting at once.
        let source = include_str!("data/everything.toml").replace("everything.csv", "items.csv");
        let rules = compile(&source.replace("once = true", ""), include_str!("data/everything.csv")).unwrap().output;
        let mut steady = World::new(&rules, seed);
        fire(&mut steady, EVENTS.lines().next().unwrap());
        let (mut stopping, mut time) = (steady.clone(), 0.0);
        for (trigger, player, quarters, stops) in steps {
            time += f64::from(quarters) / 4.0;
            let event = ["Hit", "Feast"].get(trigger).map_or_else(Event::default, |it| Event::new(it));
            let event = event.player(["Ana", "Bo"][player]).time(time);
            prop_assert_eq!(steady.fire(&event), stopping.fire(&event));
            if stops {
                stopping = World::load(&rules, &stopping.save()).unwrap();
            }
        }
        prop_assert_eq!(steady.save(), stopping.save());
    }
}
