//! What a game needs: one entity's stats for every formula, data files, saves, and limits set once.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::SeedableRng;
use rollvm::internal::general_rolls;
use rollvm::{
    ColumnSampler, Engine, Generator, Inputs, Library, Limits, OwnedRoll, Sampler, SamplerOptions,
    Seeded, Vm,
};
use rollvm_compiler::{Compiler, Formula, compile};
use serde_json::{from_value, json, to_value};

fn hero() -> Inputs {
    let mut hero = Inputs::declare(["Str", "Dex", "hp", "luck"]);
    hero.set_whole("Str", 3u8).unwrap();
    hero.set_whole("hp", 20usize).unwrap();
    hero.set("Dex", 0.5).unwrap();
    hero
}

#[test]
fn declared_inputs_fit_every_program() {
    let (mut hero, mut vm) = (hero(), Vm::seeded(1));
    for (formula, total) in [
        ("1d1", 1.0),
        ("1d1 + Str", 4.0),
        ("Dex + hp", 20.5),
        ("luck = 7, x = 2, Str = 9, luck + x + Str", 12.0),
    ] {
        let program = compile(formula).unwrap();
        assert_eq!([vm.eval(&program, &hero), vm.eval(&program, &hero)], [Ok(total), Ok(total)]);
        assert_eq!(program.odds(&hero).unwrap().first().mean(), Some(total));
        assert_eq!(Sampler::new(&program, &hero, 1).unwrap().sample(), Ok(total));
    }
    assert_eq!(general_rolls(&vm), 0);
    hero.apply(&vm.roll(&compile("$hp -= Str").unwrap(), &hero).unwrap());
    assert_eq!(hero.get_whole("hp"), Ok(17));

    let slip = vm.eval(&compile("Strr").unwrap(), &hero).unwrap_err();
    assert!(slip.code() == "missing-input" && slip.help().unwrap().contains("`Str`"));
}

#[test]
fn any_number_of_names_and_of_lists_fit() {
    let (program, mut vm) = (compile("s3 * 100 + s37").unwrap(), Vm::seeded(1));
    for extra in 0..10 {
        let mut stats = Inputs::declare((0..40 + extra).rev().map(|n| format!("s{n}")));
        (0..40).for_each(|n| stats.set_whole(&format!("s{n}"), n + extra).unwrap());
        assert_eq!(vm.eval_whole(&program, &stats), Ok(337 + 101 * extra));
    }
}

#[test]
fn a_whole_number_is_never_cut_to_fit() {
    let mut hero = hero();
    let refused =
        ["Dex", "luck", "Wis"].map(|name| hero.get_whole::<i32>(name).unwrap_err().code());
    assert_eq!(refused, ["not-whole", "missing-input", "unknown-input"]);
    for huge in [1u64 << 53, (1 << 53) + 1, u64::MAX] {
        assert_eq!(hero.set_whole("hp", huge).unwrap_err().code(), "number-too-large");
    }
    let eval = |formula| Vm::seeded(1).eval_whole::<u8>(&compile(formula).unwrap(), &hero);
    assert!(
        ["7 / 2", "256", "-1"]
            .map(eval)
            .iter()
            .all(|it| it.as_ref().unwrap_err().code() == "not-whole")
    );
}

#[test]
fn with_names_declared_a_slip_does_not_compile() {
    let mut compiler = Compiler::new().with_inputs(hero().names());
    compiler
        .add_text("a.roll", "twice(x) = x + x\nspend = $used := 1 ... ^bonus + twice(Str)")
        .unwrap();
    assert!(compiler.library().unwrap().warnings.is_empty());
    assert_eq!(compiler.compile("1d8 + ^Strr").unwrap().warnings[0].code(), "undeclared-name");

    compiler.add_text("b.roll", "\naxe = 1d8 + Strr").unwrap();
    for error in [compiler.library().unwrap_err(), compiler.compile("axe").unwrap_err()] {
        let found = &error.errors()[0];
        assert_eq!(
            (found.file(), found.line(), found.help()),
            (Some("b.roll"), Some(2), Some("did you mean `Str`?"))
        );
    }
}

#[test]
fn columns_take_any_declared_names_and_keep_their_place() {
    let (program, names) = (compile("(Str)d6 + hp").unwrap(), ["luck", "Str", "hp"]);
    let mut army = vec![hero(); 700];
    army.iter_mut().zip(0..).for_each(|(soldier, n)| soldier.set_whole("Str", n % 5).unwrap());
    let strength = Vec::from_iter(army.iter().map(|soldier| soldier.get("Str").unwrap()));
    for engine in [Engine::Lanes, Engine::Scalar] {
        let mut options = SamplerOptions::default();
        options.engine = Some(engine);
        let fresh = || ColumnSampler::with_options(&program, &hero(), &names, 7, &options).unwrap();
        let (mut played, mut loaded, [mut first, mut second, mut again]) =
            (fresh(), fresh(), [[0.0; 700]; 3]);
        assert_eq!(played.engine(), engine);
        played.fill_from(&army, &mut first).unwrap();
        loaded.seek(played.position());
        played.fill_from(&army, &mut second).unwrap();
        loaded.fill(&[&[f64::NAN; 700], &strength, &[20.0; 700]], &mut again).unwrap();
        assert!(second == again && second != first);

        army[300] = Inputs::declare(["Str"]);
        let error = played.fill_from(&army, &mut first).unwrap_err();
        assert_eq!((error.code(), error.sample()), ("missing-input", Some(300)));
        assert_eq!(played.fill_from(&army[1..], &mut first).unwrap_err().code(), "wrong-columns");
        army[300] = army[0].clone();
    }
}

#[test]
fn what_a_game_stores_comes_back() {
    let (stored, mut vm) = (to_value(hero()).unwrap(), Vm::seeded(3));
    assert_eq!(stored, json!({"Dex": 0.5, "Str": 3, "hp": 20, "luck": null}));
    let mut loaded: Inputs = from_value(stored).unwrap();
    assert_eq!(loaded, hero());
    loaded.set_whole(hero().slot("luck").unwrap(), 1).unwrap();
    assert!(from_value::<Inputs>(json!({"hp": 1e300})).unwrap_err().to_string().contains("`hp`"));

    assert_eq!(&from_value::<Seeded>(to_value(vm.source()).unwrap()).unwrap(), vm.source());
    assert!(from_value::<Seeded>(json!(vec![0; 32])).is_err());

    let limits: Limits = from_value(json!({"dice": 5})).unwrap();
    assert_eq!((limits.dice, limits.steps), (5, Limits::default().steps));
    assert_eq!(from_value::<Limits>(to_value(limits).unwrap()).unwrap(), limits);
    assert!(from_value::<Limits>(json!({"dise": 5})).is_err());
}

#[test]
fn a_formula_in_a_data_file_keeps_its_source_and_warnings() {
    let formulas: Vec<Formula> = from_value(json!(["2d6>=7 # hm", 3, -1.5])).unwrap();
    assert_eq!(to_value(&formulas).unwrap(), json!(["2d6>=7 # hm", "3", "-1.5"]));
    assert_eq!(formulas[0].warnings()[0].code(), "never-matches");
    let error = from_value::<Formula>(json!("4d6 kh3")).unwrap_err().to_string();
    assert!(error.contains("in `4d6 kh3`") && error.contains("`4d6kh3`"), "{error}");
}

#[test]
fn a_library_takes_any_ids_and_names_them_in_errors() {
    let compiler = Compiler::new().with_inputs(["Str"]);
    let built = compiler.library_of([("long-sword", "1d1 + Str"), ("Axt, groß", "1 / (Str - 3)")]);
    let library = Library::from_bytes(&built.unwrap().output.to_bytes()).unwrap();
    let mut vm = Vm::seeded(1);
    assert_eq!(vm.eval(&library.get("long-sword").unwrap(), &hero()), Ok(4.0));
    let error = vm.eval(&library.get("Axt, groß").unwrap(), &hero()).unwrap_err();
    assert!(error.to_string().starts_with("Axt, groß:1: "), "{error}");

    let error = compiler.library_of([("a", "Strr"), ("b", "1"), ("b", "2")]).unwrap_err();
    let found = Vec::from_iter(error.errors().iter().map(|found| (found.code(), found.file())));
    assert_eq!(found, [("undeclared-name", Some("a")), ("duplicate-name", None)]);
}

#[test]
fn an_owned_roll_outlives_its_vm() {
    let (program, mut vm) = (compile("9d2!!r1[fire], $n := 1d6").unwrap(), Vm::seeded(1));
    let roll = vm.roll(&program, &program.inputs()).unwrap();
    let (expected, kept) = (to_value(roll).unwrap(), OwnedRoll::from(roll));
    drop((vm, program));
    assert_eq!(std::thread::spawn(move || to_value(kept).unwrap()).join().unwrap(), expected);
}

#[test]
fn limits_are_set_once() {
    let mut limits = Limits::for_strangers();
    limits.dice = 10;
    let mut compiler = Compiler::new().with_limits(limits);
    compiler.add_text("a.roll", "many = 11d6").unwrap();
    let (library, inputs) = (compiler.library().unwrap().output, Inputs::declare(["n"]));
    let loaded = Library::from_bytes(&library.to_bytes()).unwrap();
    let (free, mut vm) = (loaded.get("many").unwrap(), Vm::seeded(1));
    let limited = [
        compiler.compile("many").unwrap().output,
        library.get("many").unwrap(),
        loaded.with_limits(limits).get("many").unwrap(),
    ];
    for program in &limited {
        let errors = [
            vm.eval(program, &inputs).err(),
            vm.sweep(program, &inputs, "n", 0..=1).err(),
            program.odds(&inputs).err(),
            Sampler::new(program, &inputs, 1).unwrap().sample().err(),
            ColumnSampler::new(program, &inputs, &[], 1).unwrap().fill(&[], &mut [0.0]).err(),
        ];
        assert_eq!(errors.map(|error| error.unwrap().code()), ["too-many-dice"; 5]);
        assert!(vm.eval(&free, &inputs).is_ok());
        assert!(Vm::seeded(1).with_limits(Limits::default()).eval(program, &inputs).is_ok());
    }
}

#[test]
fn any_generator_rolls_by_the_same_rule() {
    let (program, inputs) = (compile("20d1000").unwrap(), hero());
    let theirs = Vm::new(Generator(Xoshiro256PlusPlus::seed_from_u64(9))).eval(&program, &inputs);
    assert_eq!(theirs, Vm::seeded(9).eval(&program, &inputs));
}
