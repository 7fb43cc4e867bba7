//! Work whose size can be chosen, to see how its cost grows.

use rollvm::rules::{Event, World};
use rollvm::{Sampler, Vm};
use rollvm_compiler::Compiler;
use rollvm_compiler::host::{Built, File, Session};

use crate::contenders::program;
use crate::timing::{Work, repeating};

/// A name, the smaller size, and the work of a size.
pub type Case = (&'static str, usize, fn(usize) -> Work<'static>);

/// The rows of the table.
pub const CASES: [Case; 14] = [
    ("`eval` of `Nd6`", 1000, |n| eval(format!("{n}d6"))),
    ("`eval` of `Nd100kh10`", 1000, |n| eval(format!("{n}d100kh10"))),
    ("`fill` of `Nd6`", 100, |n| fill(format!("{n}d6"))),
    ("odds of `Nd6`", 100, |n| odds(format!("{n}d6"))),
    ("odds of `Nd20kh10`", 100, |n| odds(format!("{n}d20kh10"))),
    ("compiling N terms", 2000, |n| {
        let formula = vec!["2d6kh1"; n].join(" + ");
        repeating(move || program(&formula))
    }),
    ("compiling a file of N entries", 500, |n| repeating(file(n))),
    ("loading an `.rbc` of N entries", 500, |n| {
        let bytes = file(n)().to_bytes();
        repeating(move || rollvm::Library::from_bytes(&bytes).unwrap())
    }),
    ("compiling and listing a chain of N macros", 1000, |n| {
        let chain: String = (1..n).map(|n| format!("m{n} = m{} + 1d6\n", n - 1)).collect();
        let file = File::new("chain.roll", format!("m0 = bonus\n{chain}").into());
        repeating(move || {
            let library =
                file.library(&Compiler::new(), |path: &str| std::fs::read(path)).unwrap().output;
            Built::Library(library).contents(false).unwrap()
        })
    }),
    ("loading, rolling and the odds of a table of N rows", 10_000, table),
    ("compiling and the odds of an else-if chain of N arms", 1000, |n| {
        let arms: String = (1..n).map(|n| format!("r == {n} -> {} ; ", n % 7)).collect();
        let formula = format!("pick(r) = {arms}0, pick(1d{n})");
        repeating(move || {
            let program = program(&formula);
            program.odds(&program.inputs()).unwrap()
        })
    }),
    ("N definitions in a session", 1000, |n| {
        repeating(move || {
            let mut session = Session::new(Compiler::new());
            (0..n).for_each(|n| _ = session.define(&format!("m{n} = 1d6 + {n}")).unwrap());
            session
        })
    }),
    ("N misspelt lines against N definitions", 500, |n| {
        let text: String = (0..n).map(|n| format!("attack{n} = 1d20\n")).collect();
        let mut compiler = Compiler::new();
        compiler.add_text("game.roll", &text).unwrap();
        repeating(move || (0..n).for_each(|n| _ = compiler.compile(&format!("atack{n}")).unwrap()))
    }),
    ("N appends to a rule set's list, each logged whole", 1000, appends),
];

fn eval(formula: String) -> Work<'static> {
    let (program, mut vm) = (program(&formula), Vm::seeded(1));
    repeating(move || vm.eval(&program, &program.inputs()).unwrap())
}

fn odds(formula: String) -> Work<'static> {
    let program = program(&formula);
    repeating(move || program.odds(&program.inputs()).unwrap())
}

fn fill(formula: String) -> Work<'static> {
    let (mut sampler, mut out) =
        (Sampler::new(&program(&formula), &program(&formula).inputs(), 1).unwrap(), [0.0; 2048]);
    repeating(move || sampler.fill(&mut out).unwrap())
}

fn file(entries: usize) -> impl Fn() -> rollvm::Library {
    let text: String = (0..entries)
        .map(|n| format!("hit{n} = 1d20 + Str + {n} >= ac -> 2d6 + Str ; 0\n"))
        .collect();
    move || {
        let mut compiler = Compiler::new();
        compiler.add_text("game.roll", &format!("Str = 3\nac = 15\n{text}")).unwrap();
        compiler.library().unwrap().output
    }
}

fn table(rows: usize) -> Work<'static> {
    let text: String = (1..=rows).map(|n| format!("{n},the trinket numbered {n}\n")).collect();
    repeating(move || {
        let mut compiler = Compiler::new();
        compiler.add_text("trinkets.csv", &text).unwrap();
        let program = compiler.compile("trinkets").unwrap().output;
        Vm::seeded(1).roll(&program, &program.inputs()).unwrap();
        program.odds(&program.inputs()).unwrap()
    })
}

fn appends(count: usize) -> Work<'static> {
    let source = "triggers.Go = {}\nvars.seen = 'int[]'
        rules = [{on='Go', do=[{type='set_var', var='seen', op='append', value=100}]}]";
    let rules = Compiler::new().compile_rules_text("game.toml", source).unwrap().output;
    repeating(move || {
        let (mut world, event) = (World::new(&rules, 1), Event::new("Go"));
        (0..count).for_each(|_| _ = world.fire(&event).unwrap());
        world
    })
}
