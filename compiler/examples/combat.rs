//! A game's combat: weapons from a data file, a tooltip, a critical, a saved game, and then a whole
//! army's attacks from precompiled formulas.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rollvm::{ColumnSampler, Inputs, Library, OwnedRoll, Seeded, Vm};
use rollvm_compiler::{Compiler, Formula, Macros};
use serde::{Deserialize, Serialize};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const RULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/dnd5e.roll");
const WEAPONS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/weapons.toml");

/// Every stat, with the roll that gives a soldier theirs.
const STATS: [(&str, &str); 8] = [
    ("ac", "1d10 + 9"),
    ("to_hit", "1d8 + 1"),
    ("damage_bonus", "1d6 - 1"),
    ("weapon_dice", "1d2"),
    ("weapon_sides", "1d9 + 3"),
    ("sneak_dice", "1d3 - 1"),
    ("advantage", "1d2 - 1"),
    ("disadvantage", "1d2 - 1"),
];

#[derive(Deserialize)]
struct Weapon {
    price: u32,
    damage: Formula,
}

#[derive(Serialize, Deserialize)]
struct Save {
    dice: Seeded,
    hero: Inputs,
    army_position: u64,
}

fn main() -> Result {
    let names = STATS.map(|(name, _)| name);
    let mut compiler = Compiler::new().with_inputs(names);
    compiler.add_file(RULES, |path: &str| std::fs::read(path))?;

    // A game does this in `build.rs`, and ships only the bytes.
    let bytecode = compiler.library()?.output.to_bytes();
    let attack = Library::from_bytes(&bytecode)?.get("attack")?;

    let (mut vm, blank) = (Vm::seeded(1), Inputs::declare(names));
    let mut army = vec![blank.clone(); 10_000];
    for (name, roll) in STATS {
        let (slot, roll) = (blank.slot(name)?, compiler.compile(roll)?.output);
        for soldier in &mut army {
            soldier.set_whole(slot, vm.eval_whole::<i32>(&roll, &blank)?)?;
        }
    }
    let hero = &army[0];
    armoury(&mut compiler, &mut vm, hero)?;

    // A saved game plays on exactly as the first one does.
    let (mut volley, mut damage) = (ColumnSampler::new(&attack, &blank, &names, 1)?, [0.0; 6]);
    volley.fill_from(&army[..6], &mut damage)?;
    let save =
        Save { dice: vm.source().clone(), hero: hero.clone(), army_position: volley.position() };
    let saved = serde_json::to_string(&save)?;
    volley.fill_from(&army[..6], &mut damage)?;
    let played = (vm.eval(&attack, hero)?, damage);

    let save: Save = serde_json::from_str(&saved)?;
    let (mut vm, mut volley) =
        (Vm::new(save.dice), ColumnSampler::new(&attack, &blank, &names, 1)?);
    volley.seek(save.army_position);
    volley.fill_from(&army[..6], &mut damage)?;
    assert_eq!((vm.eval(&attack, &save.hero)?, damage), played);
    println!("saved or not, the next turn is {played:?}\n");

    report("single rolls", army.len(), |damage| {
        for (soldier, damage) in army.iter().zip(damage) {
            *damage = vm.eval(&attack, soldier)?;
        }
        Ok(())
    })?;
    report("columns", army.len(), |damage| Ok(volley.fill_from(&army, damage)?))
}

fn armoury(compiler: &mut Compiler, vm: &mut Vm, hero: &Inputs) -> Result {
    // One entity's stats serve every weapon, and a misspelt stat is an error here.
    let weapons: BTreeMap<String, Weapon> = toml::from_str(&std::fs::read_to_string(WEAPONS)?)?;
    let library = compiler.library_of(weapons.iter().map(|(id, it)| (id, &it.damage)))?.output;
    for (id, weapon) in &weapons {
        println!("{id}: {} gold, {} damage", weapon.price, library.get(id)?.bounds(hero)?);
    }

    let (mut wielded, mut log) = (Macros::new(), Vec::new());
    compiler.define_in(&mut wielded, &format!("weapon = {}", weapons["flame-tongue"].damage))?;
    // Adding a file again reloads it, as when a designer has saved a change.
    for house_rule in ["critical = crit(weapon)", "critical = maxed(weapon) + weapon"] {
        compiler.add_text("house.roll", house_rule)?;
        let critical = compiler.compile_with(&wielded, "critical")?.output;
        log.push(OwnedRoll::from(vm.roll(&critical, hero)?));
    }
    log.iter().for_each(|roll| println!("{roll}"));
    Ok(())
}

/// Plays rounds in which every soldier attacks, for half a second, and prints how fast they went.
fn report(name: &str, soldiers: usize, mut round: impl FnMut(&mut [f64]) -> Result) -> Result {
    let (mut damage, mut rolls, start) = (vec![0.0; soldiers], 0, Instant::now());
    while start.elapsed() < Duration::from_millis(500) {
        round(&mut damage)?;
        rolls += soldiers;
    }
    let millions = rolls as f64 / start.elapsed().as_secs_f64() / 1e6;
    let mean = damage.iter().sum::<f64>() / soldiers as f64;
    println!("{name}: {millions:.1} million rolls a second, for {mean:.1} damage on average");
    Ok(())
}
