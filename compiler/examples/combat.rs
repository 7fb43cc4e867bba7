//! A combat hot loop on precompiled formulas: one attack at a time, and then a whole army's at once.

use std::time::{Duration, Instant};

use rollvm::{ColumnSampler, Error, Library, Vm};
use rollvm_compiler::Compiler;

const FORMULAS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/dnd5e.roll");
const ENTITIES: usize = 10_000;

/// Each input that differs between entities, with its least and greatest value.
const STATS: [(&str, u32, u32); 8] = [
    ("ac", 10, 19),
    ("to_hit", 2, 9),
    ("damage_bonus", 0, 5),
    ("weapon_dice", 1, 2),
    ("weapon_sides", 4, 12),
    ("sneak_dice", 0, 2),
    ("advantage", 0, 1),
    ("disadvantage", 0, 1),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A game does this in `build.rs`, and ships only the bytes.
    let mut compiler = Compiler::new();
    compiler.add_text("dnd5e.roll", &std::fs::read_to_string(FORMULAS)?)?;
    let bytecode = compiler.library()?.output.to_bytes();

    let attack = Library::from_bytes(&bytecode)?.get("attack")?;
    let mut vm = Vm::seeded(1);

    // The army's stats are rolled too, as a column for each.
    let mut columns = Vec::new();
    for (_, least, most) in STATS {
        let stat = rollvm_compiler::compile(&format!("1d{} - 1 + {least}", most - least + 1))?;
        let column: Result<Vec<f64>, Error> =
            (0..ENTITIES).map(|_| vm.eval(&stat, &stat.inputs())).collect();
        columns.push(column?);
    }

    // For single rolls, each entity keeps inputs of its own.
    let mut entities = vec![attack.inputs(); ENTITIES];
    for ((name, ..), column) in STATS.iter().zip(&columns) {
        let slot = entities[0].slot(name)?;
        entities
            .iter_mut()
            .zip(column)
            .try_for_each(|(inputs, &stat)| inputs.set_slot(slot, stat))?;
    }
    report("single rolls", |damage| {
        for (inputs, damage) in entities.iter().zip(damage) {
            *damage = vm.eval(&attack, inputs)?;
        }
        Ok(())
    })?;

    let columns: Vec<&[f64]> = columns.iter().map(Vec::as_slice).collect();
    let mut army = ColumnSampler::new(&attack, &attack.inputs(), &STATS.map(|(name, ..)| name), 1)?;
    report("columns", |damage| army.fill(&columns, damage))?;
    Ok(())
}

/// Plays rounds in which every entity attacks, for half a second, and prints how fast they went.
fn report(name: &str, mut round: impl FnMut(&mut [f64]) -> Result<(), Error>) -> Result<(), Error> {
    let (mut damage, mut rolls, start) = (vec![0.0; ENTITIES], 0, Instant::now());
    while start.elapsed() < Duration::from_millis(500) {
        round(&mut damage)?;
        rolls += ENTITIES;
    }
    let millions = rolls as f64 / start.elapsed().as_secs_f64() / 1e6;
    let mean = damage.iter().sum::<f64>() / ENTITIES as f64;
    println!("{name}: {millions:.1} million rolls a second, for {mean:.1} damage on average");
    Ok(())
}
