//! A host that scores three hands with the card pack, saving and loading between them.
//!
//! Run it with `cargo run -p rollvm-compiler --features rules --example world_rules`.

use rollvm::rules::{Data, Event, Output, World};
use rollvm_compiler::Compiler;

const PACK: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/rules/cards/cards.toml");

fn card(rank: &str, suit: &str) -> Data {
    let is_face = ["Jack", "Queen", "King"].contains(&rank);
    Data::record([
        ("rank", Data::from(rank)),
        ("suits", vec![suit].into()),
        ("is_face", is_face.into()),
    ])
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let rules = Compiler::new().compile_rules(PACK, |path: &str| std::fs::read(path))?.output;
    let mut world = World::new(&rules, 42);
    let joker = |owner| Data::record([("id", owner), ("owner", owner), ("group", "joker")]);
    let jokers = ["red_thread", "wax_crown", "ivy_cutting", "hourglass_moth"];
    world.fire(&Event::new("OnRunStart").owners(jokers.map(joker)))?;

    for rank in ["Nine", "King", "Ace"] {
        // The host knows poker, so it supplies the kind of hand and its base values.
        let scored = Event::new("OnCardScored")
            .set("play.hand", "Pair")
            .set("chips", 30)
            .set("mult", 20_000)
            .subjects([card(rank, "Heart"), card(rank, "Spade")]);
        for event in [scored, Event::new("OnHandPlayed"), Event::new("OnScoreResolved")] {
            for output in world.fire(&event)? {
                match output {
                    Output::Command { name, by, .. } => println!("  {by} asks the host to {name}"),
                    Output::Error { error, .. } => return Err(error.into()),
                    _ => println!("  {output}"),
                }
            }
        }
        println!("A pair of {rank}s scores {}.", world.get("score").unwrap_or_default());
        world = World::load(&rules, &world.save())?;
    }
    Ok(())
}
