//! Rolls formulas that `build.rs` compiled. This program contains no compiler.

use rollvm::{Error, Library, Vm};

fn main() -> Result<(), Error> {
    let library = Library::from_bytes(include_bytes!(concat!(env!("OUT_DIR"), "/game.rbc")))?;
    let attack = library.get("attack")?;
    let mut inputs = attack.inputs();
    inputs.set("ac", 13.0)?;

    println!("{}", Vm::seeded(42).roll(&attack, &inputs)?);
    println!(
        "It deals damage {:.0}% of the time.",
        100.0 * attack.odds(&inputs)?.first().at_least(1.0)
    );
    Ok(())
}
