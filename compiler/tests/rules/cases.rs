//! The acceptance cases: files, and either events with what is said, or a verdict.

use rollvm::rules::{Data, Event, Output, World};
use serde_json::Value as Json;

fn said(world: &mut World, event: &Json) -> Json {
    let log = Event::from_json(&event.to_string()).and_then(|event| world.fire(&event));
    let heard = |output| match output {
        Output::Command { ref args, .. } if let Data::Text(text) = &args[0].1 => Some(text.clone()),
        Output::Error { .. } => Some("error".to_owned()),
        _ => None,
    };
    log.unwrap_or_else(|error| vec![error.into()]).into_iter().filter_map(heard).collect()
}

#[test]
fn every_case_passes() {
    for line in include_str!("data/cases.jsonl").lines() {
        let case: Json = serde_json::from_str(line).unwrap();
        let (id, file) = (&case["id"], |name| case["files"][name].as_str().unwrap_or_default());
        let compiled = crate::compile(file("rules.toml"), file("items.csv"));
        if case["error"] == true {
            let error = &compiled.unwrap_err().errors()[0].clone();
            let told = format!("{} {}", error.message(), error.help().unwrap_or_default());
            for word in case["mentions"].as_array().unwrap() {
                assert!(told.contains(word.as_str().unwrap()), "{id}: {told}");
            }
        } else if let Some(events) = case["events"].as_array() {
            let mut world = World::new(&compiled.unwrap().output, 1);
            let log: Json = events.iter().map(|event| said(&mut world, event)).collect();
            assert_eq!(log, case["expect"], "{id}");
        } else {
            assert_eq!(case["warns"], !compiled.unwrap().warnings.is_empty(), "{id}");
        }
    }
}
