//! Fuzzing the rules front end and its runtime.

use rollvm::Limits;
use rollvm::rules::{Data, Event, RuleSet, World, internal};
use rollvm_compiler::Compiler;

/// A form feed divides an input into its rules, sheet, events, save and manual page.
const DIVIDER: u8 = 0x0c;
const MOST_EVENTS: usize = 16;

fn limits() -> Limits {
    let mut limits = Limits::default();
    (limits.steps, limits.dice, limits.memory_bytes) = (20_000, 2_000, 1 << 20);
    limits
}

/// Compiles any bytes as source, and runs what compiles.
pub fn source(data: &[u8]) {
    let mut parts = data.split(|&byte| byte == DIVIDER);
    let [rules, sheet, events, save, page] = [(); 5].map(|()| parts.next().unwrap_or_default());
    let read = |path: &str| match path {
        "rules.toml" => Ok(rules.to_vec()),
        "page.md" => Ok(page.to_vec()),
        _ => Ok(sheet.to_vec()),
    };
    let compiler = Compiler::new().with_limits(limits());
    let compiled = match page.is_empty() {
        true => compiler.compile_rules("rules.toml", read),
        false => compiler.compile_rules_with_docs("rules.toml", "page.md", read),
    };
    let compiled = match compiled {
        Ok(compiled) => compiled,
        Err(error) => {
            assert_ne!(error.code(), "bad-bytecode", "the compiler is at fault: {error:?}");
            return drop(error.render(true));
        }
    };
    compiled.warnings.iter().for_each(|warning| drop(warning.render(false)));
    let lines = String::from_utf8_lossy(events);
    let events: Vec<Event> =
        lines.lines().take(MOST_EVENTS).filter_map(|line| Event::from_json(line).ok()).collect();
    let stored = RuleSet::from_bytes(&compiled.output.to_bytes()).expect("its own bytecode loads");
    play_twice(&compiled.output, &stored, &events);

    if let Ok(world) = World::load(&stored, &internal::reseal(save).unwrap_or(save.to_vec())) {
        play(world, &events);
    }
}

/// One world never stops, and the other is saved and loaded after every event. They must agree.
fn play_twice(rules: &RuleSet, stored: &RuleSet, events: &[Event]) {
    let mut steady = World::new(rules, 1).with_limits(limits());
    let mut save = steady.save();
    for event in events {
        let loaded = World::load(stored, &save).expect("its own save loads");
        let mut restarted = loaded.with_limits(limits());
        let log = steady.fire(event);
        assert_eq!(log, restarted.fire(event));
        let before = std::mem::replace(&mut save, restarted.save());
        assert_eq!(steady.save(), save);
        assert!(log.is_ok() || before == save, "an invalid event changed the world");
    }
}

fn play(world: World, events: &[Event]) {
    let mut world = world.with_limits(limits());
    for event in events.iter().chain([&Event::default().time(1e6)]) {
        for output in world.fire(event).unwrap_or_default() {
            drop((output.to_string(), serde_json::to_string(&output)));
        }
    }
    world.save();
}

/// Loads any `.rbc` file, and runs what loads.
pub fn bytecode(bytes: &[u8]) {
    let Ok(rules) = RuleSet::from_bytes(bytes) else { return };
    rules.disassemble();
    let instance = |owner| Data::record([("id", owner), ("owner", owner), ("group", "rings")]);
    let fire = |trigger| {
        let subject = Data::record([("owners", vec!["thorn"])]);
        Event::new(trigger).player("Ana").subjects([subject])
    };
    let mut events = vec![Event::default().owners(["ring", "charm"].map(instance))];
    events.extend(rules.triggers().take(MOST_EVENTS).map(fire));
    play(World::new(&rules, 1), &events);
}
