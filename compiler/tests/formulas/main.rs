//! Formulas through the public API of both libraries.

mod agreement;
mod api;
mod by_value;
mod chat;
mod criticals;
mod decimals;
mod diagnostics;
mod dialects;
mod examples;
mod fairness;
mod files;
mod games;
mod generate;
mod generate_foreign;
mod limits;
mod macros;
mod manual;
mod memory;
mod odds;
mod outlook;
mod pools;
mod properties;
mod roads;
mod sampling;
mod sharing;
mod stored;
mod table_files;
mod tables;
mod tuning;

use rollvm::{Inputs, Program, Scripted, Vm};
use rollvm_compiler::{Compiler, compile};

/// A file of the repository.
fn repository_file(path: &str) -> String {
    std::fs::read_to_string(format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A compiler that has loaded one of the example files.
fn with_example(name: &str) -> Compiler {
    let mut compiler = Compiler::new();
    let warnings =
        compiler.add_text(name, &repository_file(&format!("examples/{name}.roll"))).unwrap();
    assert!(warnings.is_empty());
    compiler
}

fn inputs_of(program: &Program, values: &[(&str, f64)]) -> Inputs {
    let mut inputs = program.inputs();
    values.iter().for_each(|(name, value)| inputs.set(name, *value).unwrap());
    inputs
}

/// The results of a roll with these faces, all of which it must use; or the code of its error.
fn with_dice(program: &Program, inputs: &Inputs, faces: &str) -> Result<String, &'static str> {
    let mut vm =
        Vm::new(Scripted::new(faces.split(',').map(str::trim).filter(|face| !face.is_empty())));
    let roll = vm.roll(program, inputs).map_err(|error| error.code())?;
    let values: Vec<String> = roll.results().map(|result| result.value().to_string()).collect();
    vm.source().finish().map_err(|error| error.code())?;
    Ok(values.join(", "))
}

/// The first result of a seeded roll, or the code of whatever went wrong.
fn outcome(formula: &str) -> Result<f64, &'static str> {
    let program = compile(formula).map_err(|error| error.code())?;
    Vm::seeded(1).eval(&program, &program.inputs()).map_err(|error| error.code())
}

fn snapshot(name: &str, text: &str) {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(concat!(env!("CARGO_MANIFEST_DIR"), "/../snapshots"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    settings.bind(|| insta::assert_snapshot!(name, text));
}
