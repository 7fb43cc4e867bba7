//! Rolls formulas that `build.rs` compiled. This program contains no compiler.

use rollvm::{Error, Inputs, Library, Vm};

fn main() -> Result<(), Error> {
    let library = Library::from_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/game.rbc")))?;
    let attack = library.get("attack")?;
    let mut inputs = Inputs::declare(["ac", "to_hit"]);
    inputs.set_whole("ac", 13)?;

    println!("{}", Vm::seeded(42).roll(&attack, &inputs)?);
    println!(
        "It deals damage {:.0}% of the time.",
        100.0 * attack.odds(&inputs)?.first().at_least(1.0)
    );
    Ok(())
}
