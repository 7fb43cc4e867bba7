//! Fuzzing formulas: their source, their bytecode, and the agreement of the engines.

use rollvm::internal::wire::Wire;
use rollvm::internal::{is_unprintable, seal};
use rollvm::{Engine, Library, Limits, Program, Sampler, SamplerOptions, Vm};
use rollvm_compiler::{CompileError, Compiler, Diagnostic, Dialect};

#[path = "../../compiler/tests/formulas/agreement.rs"]
mod agreement;
#[path = "../../compiler/tests/formulas/generate.rs"]
mod generate;
#[path = "../../compiler/tests/formulas/generate_foreign.rs"]
mod generate_foreign;
#[path = "../../compiler/tests/formulas/roads.rs"]
mod roads;

/// Small enough for thousands of runs a second.
fn limits() -> Limits {
    let mut limits = Limits::default();
    (limits.dice, limits.steps, limits.odds_steps, limits.outcomes) = (200, 2000, 300_000, 16);
    limits
}

/// Compiles any bytes as a formula and as both kinds of file, and runs whatever compiles.
pub fn compile(data: &[u8]) {
    let dialect = if data.len().is_multiple_of(4) { Dialect::RollAD6 } else { Dialect::Standard };
    compile_with(Compiler::new().with_dialect(dialect), data);
}

/// Does the same in each platform's dialect. After a 0, the bytes choose a formula instead, on which the
/// engines must agree.
pub fn dialects(data: &[u8]) {
    if let [0, choices @ ..] = data {
        let (dialect, formula) = generate_foreign::formula(choices);
        if let Ok(compiled) = Compiler::new().with_dialect(dialect).compile(&formula) {
            agreement::check_unit(rollvm::internal::unit_of(&compiled.output), &formula, 1500);
        }
        return;
    }
    for dialect in [Dialect::Avrae, Dialect::Foundry, Dialect::Roll20] {
        let mut compiler = Compiler::new().with_dialect(dialect);
        compiler.add_text("own.roll", "n = 2\nd = d8\nk = kh@n").unwrap();
        compile_with(compiler, data);
        rollvm_compiler::Message::in_dialect(&String::from_utf8_lossy(data), dialect);
    }
}

fn compile_with(compiler: Compiler, data: &[u8]) {
    let formula = String::from_utf8_lossy(data);
    match compiler.compile(&formula) {
        Ok(compiled) => {
            compiled.warnings.iter().for_each(show);
            run(&compiled.output).iter().for_each(|error| show(&compiler.explain(error, &formula)));
        }
        Err(error) => show_errors(error),
    }
    file(compiler, if data.starts_with(b"{") { "a.json" } else { "a.roll" }, data);
}

/// Reads any bytes as a file of tables, whose kind the first of them chooses.
pub fn tables(data: &[u8]) {
    let name = match data.first() {
        Some(b'{') => "a.json",
        Some(b'#' | b'|') => "a.md",
        _ => "a.csv",
    };
    file(Compiler::new(), name, data);
}

/// Compiles a file, and runs its first entries. Every short path leads to the same bytes.
fn file(mut compiler: Compiler, name: &str, data: &[u8]) {
    let read = |path: &str| {
        if path.len() < 12 { Ok(data.to_vec()) } else { Err(std::io::ErrorKind::NotFound.into()) }
    };
    let warnings = compiler.add_file(name, read).inspect(|warnings| warnings.iter().for_each(show));
    match warnings.and_then(|_| compiler.library()) {
        Ok(compiled) => {
            compiled.warnings.iter().for_each(show);
            let library = Library::from_bytes(&compiled.output.to_bytes()).unwrap();
            for name in library.names().take(3) {
                run(&library.get(name).unwrap())
                    .iter()
                    .for_each(|error| show(&compiler.explain(error, name)));
            }
        }
        Err(error) => show_errors(error),
    }
}

fn show_errors(error: CompileError) {
    error.errors().iter().for_each(show);
}

fn show(diagnostic: &Diagnostic) {
    assert_ne!(diagnostic.code(), "bad-bytecode", "the compiler made {diagnostic:?}");
    let shown = diagnostic.render(false);
    assert!(
        shown.len() < 50_000 && !shown.contains(|c| c != '\n' && is_unprintable(c)),
        "{shown:?}"
    );
}

/// Loads any bytes as an `.rbc` file, and as the one unit of such a file. The checksum is made to
/// fit, or nothing would reach the verifier.
pub fn bytecode(data: &[u8]) {
    let entries = vec![(String::new(), rollvm::internal::Bytes(data.to_vec()))].to_wire();
    let wrapped =
        [b"\x89RBC\r\n\x01\x00\x01", &rollvm::internal::Bytes(entries).to_wire()[..]].concat();
    let whole = data.strip_prefix(b"\x89RBC").map(|_| data[..data.len() - 4].to_vec());
    let file = seal(whole.unwrap_or(wrapped));
    if let Ok(library) = Library::from_bytes(&file) {
        library
            .names()
            .take(3)
            .filter_map(|name| library.get(name).ok())
            .for_each(|program| drop(run(&program)));
    }
    crate::script::bytecode(&file);
    crate::rules::bytecode(&file);
}

/// Runs a program on every engine. Returns the error of a roll, if there is one.
fn run(program: &Program) -> Option<rollvm::Error> {
    let (mut inputs, limits) = (program.inputs(), limits());
    let names: Vec<String> = inputs.names().map(str::to_owned).collect();
    names.iter().skip(usize::from(names.len() > 3)).for_each(|name| _ = inputs.set(name, 2.0));
    assert!(!program.disassemble().is_empty());

    let [mut roller, mut evaluator] = [1; 2].map(|seed| Vm::seeded(seed).with_limits(limits));
    let roll = roller.roll(program, &inputs);
    let value = roll.as_ref().map(|roll| (serde_json::to_string(roll).unwrap(), roll.value()));
    assert_eq!(
        value.map(|shown| shown.1).ok(),
        evaluator.eval_all(program, &inputs).map(|roll| roll.value()).ok()
    );
    names.iter().take(1).for_each(|name| drop(evaluator.sweep(program, &inputs, name, -1..=2)));

    for odds in [program.odds_within(&inputs, &limits), program.exact_odds(&inputs, &limits)]
        .iter()
        .flatten()
    {
        let total: f64 = odds.first().outcomes().map(|outcome| outcome.1).sum();
        assert!(
            (total - 1.0).abs() < 1e-9 && serde_json::to_string(odds).is_ok(),
            "odds add up to {total}"
        );
    }
    for engine in [Engine::Table, Engine::Lanes, Engine::Scalar] {
        let mut options = SamplerOptions::default();
        (options.engine, options.limits, options.table_steps) = (Some(engine), limits, 50_000);
        if let Ok(histogram) = Sampler::with_options(program, &inputs, 1, &options)
            .and_then(|sampler| sampler.histogram(40))
        {
            assert_eq!(histogram.first().counts().unwrap().sum::<u64>(), 40);
        }
    }
    roll.err()
}

/// Compares tuned code with the general interpreter. The first bytes choose inputs and limits, and
/// the rest a program.
pub fn engines(data: &[u8]) {
    let Some((choices, program)) = data.split_first_chunk() else { return };
    if let Some(pair) = roads::Pair::new(&generate::formula_with_inputs(program)) {
        pair.check(*choices, &mut roads::Share::default());
    }
}

/// Compares rolls, odds and samples with a walk through every sequence of dice.
pub fn odds(data: &[u8]) {
    let writers = [generate::formula, generate::formula_with_pools, generate::formula_with_returns];
    agreement::check(&writers[data.len() % writers.len()](data), 1500);
}
