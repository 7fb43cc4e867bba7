//! A combat hot loop: programs come from a cache, inputs are looked up once, and nothing allocates.

use rollvm::{ColumnSampler, Vm};
use rollvm_compiler::Cache;

const ATTACK: &str = "r = 1d20, r[0] == 20 -> 2d8 + Str ; r[0] + Str >= ac -> 1d8 + Str";

struct Fighter {
    strength: f64,
    armour: f64,
    health: f64,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (cache, mut vm) = (Cache::new(1000), Vm::seeded(1));
    let attack = cache.get(ATTACK)?;
    let mut inputs = attack.inputs();
    let (strength, armour) = (inputs.slot("Str")?, inputs.slot("ac")?);

    const DUELS: u32 = 100_000;
    let mut wins = 0;
    for _ in 0..DUELS {
        let knight = Fighter { strength: 3.0, armour: 18.0, health: 30.0 };
        let ogre = Fighter { strength: 5.0, armour: 11.0, health: 45.0 };
        let mut pair = [knight, ogre];
        for (attacker, defender) in [(0, 1), (1, 0)].into_iter().cycle() {
            inputs.set_slot(strength, pair[attacker].strength)?;
            inputs.set_slot(armour, pair[defender].armour)?;
            pair[defender].health -= vm.eval(&attack, &inputs)?;
            if pair[defender].health <= 0.0 {
                wins += u32::from(attacker == 0);
                break;
            }
        }
    }
    println!("The knight wins {:.1}% of duels.", 100.0 * f64::from(wins) / f64::from(DUELS));

    // A whole army attacks in one call, each soldier with their own strength.
    let strengths: Vec<f64> = (0..10_000).map(|soldier| f64::from(soldier % 4)).collect();
    let mut damage = vec![0.0; strengths.len()];
    inputs.set("ac", 15.0)?;
    ColumnSampler::new(&attack, &inputs, &["Str"], 1)?.fill(&[&strengths], &mut damage)?;
    println!("The army deals {} damage.", damage.iter().sum::<f64>());
    Ok(())
}
