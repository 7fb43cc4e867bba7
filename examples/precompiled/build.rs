//! Compiles the game's formulas, so that a mistake in them fails the build.

use std::path::Path;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The game sets only these, so any other name that the file leaves undefined is a slip.
    let mut compiler = rollvm_compiler::Compiler::new().with_inputs(["ac", "to_hit"]);
    let read = |path: &str| {
        println!("cargo::rerun-if-changed={path}");
        std::fs::read(path)
    };
    let from_loading = compiler.add_file("../dnd5e.roll", read)?;
    let compiled = compiler.library()?;
    for warning in from_loading.iter().chain(&compiled.warnings) {
        println!("cargo::warning={warning}");
    }
    let path = Path::new(&std::env::var("OUT_DIR")?).join("game.rbc");
    Ok(std::fs::write(path, compiled.output.to_bytes())?)
}
