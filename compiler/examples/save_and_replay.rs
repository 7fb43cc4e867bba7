//! A saved game holds the generator's 32 bytes and its inputs, and then plays on exactly as before.

use rollvm::{Error, Inputs, Program, Vm};

fn volley(vm: &mut Vm, shot: &Program, inputs: &mut Inputs) -> Result<Vec<String>, Error> {
    let shoot = |_| {
        let roll = vm.roll(shot, inputs)?;
        inputs.apply(&roll);
        Ok(roll.value().to_string())
    };
    (0..3).map(shoot).collect()
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let shot = rollvm_compiler::compile("arrows = 5, arrows > 0 -> $arrows -= 1 ... 1d8! ; 0")?;
    let (mut vm, mut inputs) = (Vm::seeded(7), shot.inputs());
    println!("before saving: {:?}", volley(&mut vm, &shot, &mut inputs)?);

    let (state, arrows) = (vm.state(), inputs.get("arrows").ok_or("arrows has a default")?);
    let played = volley(&mut vm, &shot, &mut inputs)?;

    // Later, perhaps with a newer release, on another kind of machine.
    let (mut vm, mut inputs) = (Vm::from_state(state)?, shot.inputs());
    inputs.set("arrows", arrows)?;
    let replayed = volley(&mut vm, &shot, &mut inputs)?;

    println!("played on:     {played:?}\nreplayed:      {replayed:?}");
    assert_eq!(played, replayed);
    Ok(())
}
