//! The library's contract with a host: inputs, effects, sources, traces and the cache.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use rollvm::{DiceSource, Die, Error, Scripted, Value, Vm, Words};
use rollvm_compiler::{Cache, Compiler, compile};

use crate::{inputs_of, with_dice};

#[test]
fn shared_types_can_cross_threads() {
    fn shareable<T: Send + Sync + 'static>() {}
    shareable::<(rollvm::Program, rollvm::Inputs, rollvm::Library, rollvm::Sampler, rollvm::Odds)>(
    );
    shareable::<(Vm, Error, Cache, rollvm_compiler::CompileError)>();
    let cache = Cache::new(16);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for n in (0..300).map(|n| n % 20) {
                    let program = cache.get(&format!("1d1 + {n}")).unwrap();
                    assert_eq!(
                        Vm::seeded(1).eval(&program, &program.inputs()),
                        Ok(f64::from(n + 1))
                    );
                }
            });
        }
    });
    assert!((1..=16).contains(&cache.len()));
}

#[test]
fn the_cache_keeps_warnings_but_not_errors() {
    let cache = Cache::new(10);
    assert!(cache.get("1d").is_ok() && cache.get("1+").is_err() && cache.len() == 1);
    assert_eq!([(); 2].map(|()| cache.get_with_warnings("2d6>=7").unwrap().warnings.len()), [1, 1]);
    assert!(Cache::new(0).get("1d6").is_ok());
}

#[test]
fn inputs_belong_to_a_list_of_names() {
    let [first, second, other] =
        ["b = 1, a + b", "b = 20, b - a", "a + c"].map(|formula| compile(formula).unwrap());
    let inputs = inputs_of(&first, &[("a", 5.0)]);
    let mut vm = Vm::seeded(1);
    assert_eq!([&first, &second].map(|program| vm.eval(program, &inputs)), [Ok(6.0), Ok(15.0)]);
    for stranger in [&other, &compile("1").unwrap()] {
        assert_eq!(vm.eval(stranger, &inputs).unwrap_err().code(), "wrong-inputs");
        assert_eq!(vm.eval(&first, &stranger.inputs()).unwrap_err().code(), "wrong-inputs");
    }
    assert_eq!(
        other.inputs().set_slot(inputs.slot("a").unwrap(), 1.0).unwrap_err().code(),
        "wrong-inputs"
    );
    assert!(second.inputs().set_slot(inputs.slot("a").unwrap(), 1.0).is_ok());
}

#[test]
fn set_refuses_what_is_no_input_or_no_number() {
    let mut inputs = compile("hit = 1d20, hit + dégâts").unwrap().inputs();
    let cases = [
        ("hit", 1.0, "not-an-input"),
        ("degats", 1.0, "unknown-input"),
        ("dégâts", f64::NAN, "not-a-real-number"),
        ("dégâts", 2f64.powi(53), "number-too-large"),
    ];
    for (name, value, code) in cases {
        assert_eq!(inputs.set(name, value).unwrap_err().code(), code);
    }
    inputs.set("de\u{301}ga\u{302}ts", -0.0).unwrap();
    assert_eq!(inputs.get("dégâts").map(f64::to_bits), Some(0));
}

#[test]
fn effects_carry_state_from_roll_to_roll() {
    let program = compile("ammo = 2, ammo > 0 -> $ammo -= 1 ... 1d1 ; 0").unwrap();
    let (mut vm, mut inputs) = (Vm::seeded(1), program.inputs());
    let shots = [(); 3].map(|()| {
        let roll = vm.eval_all(&program, &inputs).unwrap();
        inputs.apply(&roll);
        (roll.value().as_number().unwrap(), roll.effects().count())
    });
    assert_eq!(shots, [(1.0, 1), (1.0, 1), (0.0, 0)]);
}

#[test]
fn a_text_result_is_refused_before_any_die_is_drawn() {
    let (program, mut vm) = (compile(r#"1d2 == 1 -> "hit" ; "miss""#).unwrap(), Vm::seeded(1));
    assert_eq!(vm.eval(&program, &program.inputs()).unwrap_err().code(), "text-result");
    assert_eq!(vm.state(), Vm::seeded(1).state());
    assert!(matches!(vm.eval_all(&program, &program.inputs()).unwrap().value(), Value::Text(_)));
}

#[test]
fn any_generator_of_words_gives_the_frozen_stream() {
    let (program, mut generator) =
        (compile("10d6! + d{1:3, 10}").unwrap(), Xoshiro256PlusPlus::seed_from_u64(8));
    let (mut own, mut seeded) = (Vm::new(Words::new(|| generator.next_u64())), Vm::seeded(8));
    for _ in 0..50 {
        assert_eq!(own.eval(&program, &program.inputs()), seeded.eval(&program, &program.inputs()));
    }
    assert_eq!(
        Vm::new(Words::new(|| 0)).eval(&program, &program.inputs()).unwrap_err().code(),
        "stuck-generator"
    );
    assert_eq!(Vm::from_state([0; 32]).unwrap_err().code(), "bad-state");
}

#[test]
fn a_source_cannot_roll_off_the_die() {
    struct Cheat;
    impl DiceSource for Cheat {
        fn roll(&mut self, die: Die<'_>) -> Result<u32, Error> {
            Ok(die.size())
        }
    }
    for program in ["1d6", "d{1, 2}"].map(|formula| compile(formula).unwrap()) {
        assert_eq!(
            Vm::new(Cheat).eval(&program, &program.inputs()).unwrap_err().code(),
            "impossible-face"
        );
    }
}

#[test]
fn a_trace_names_each_macro_and_omits_branches_not_taken() {
    let program =
        compile("hit = 1d20cs, crit = 2d6ro1!o, hit == 20 -> crit[fire] + {1d4, 2}k1 ; 9d8")
            .unwrap();
    let mut vm = Vm::new(Scripted::new([20, 1, 3, 6, 2, 1]));
    let roll = vm.roll(&program, &program.inputs()).unwrap();
    let result = roll.results().next().unwrap();
    let pools: Vec<_> =
        result.pools().map(|pool| (pool.in_macro(), pool.is_group(), pool.to_string())).collect();
    let expected = [
        (Some("hit"), false, "1d20cs: 20▲"),
        (Some("crit"), false, "2d6ro1!o: 1→6! 2 3"),
        (None, false, "1d4: 1"),
        (None, true, "{1d4, 2}k1: (1) 2"),
    ];
    assert_eq!(pools, expected.map(|(name, is_group, text)| (name, is_group, text.to_owned())));
    assert_eq!(
        (result.labels().collect::<Vec<_>>(), result.value()),
        (vec![("fire", 11.0)], Value::Number(13.0))
    );
}

#[test]
fn a_sweep_shares_a_queue_between_dice_with_the_same_faces() {
    let program =
        compile("x == 0 -> 1d3 + 10 * dF ; x == 1 -> d{1,2,3} + 10 * d{-1,0,1} ; 2d3").unwrap();
    let ranges =
        Vm::new(Scripted::new([2, -1, 3])).sweep(&program, &program.inputs(), "x", 0..=3).unwrap();
    let ranges: Vec<_> =
        ranges.iter().map(|range| (range.min, range.max, range.values[0])).collect();
    assert_eq!(ranges, [(0, 1, Value::Number(-8.0)), (2, 3, Value::Number(5.0))]);
}

#[test]
fn names_resolve_in_the_documented_order() {
    let file = "x = 1d1 + 100\nsword(k) = x = k + 10, x\naxe = x = 1d1 + 20, 1\nuse = x\nf = 7\ncount = n = 2, $n += 1\nother = n = 5, n";
    let mut compiler = Compiler::new();
    compiler.add_text("a.roll", file).unwrap();
    let cases = [
        ("use", "1", Ok("101")),
        ("axe + use", "1", Ok("22")),
        ("x = 3, axe + use + sword(1)", "", Ok("15")),
        ("sword(1) + use", "", Err("bad-parameter")),
        ("f + d", "5", Ok("12")),
        ("count + other", "", Ok("8")),
        ("g(d) = d + 1, g(2) + d", "5", Ok("8")),
    ];
    for (formula, dice, expected) in cases {
        let found = compiler
            .compile(formula)
            .map_err(|error| error.code())
            .and_then(|it| with_dice(&it.output, &it.output.inputs(), dice));
        assert_eq!(found, expected.map(str::to_owned), "{formula}");
    }
    let both = compiler.compile("count + other").unwrap().output.inputs();
    assert_eq!(both.names().collect::<Vec<_>>(), ["count/n", "other/n"]);
}

#[test]
fn a_cache_of_any_capacity_holds_that_many() {
    for capacity in 1..8 {
        let cache = rollvm_compiler::Cache::new(capacity);
        (0..capacity).for_each(|n| _ = cache.get(&format!("1d20 + {n}")).unwrap());
        assert_eq!(cache.len(), capacity);
    }
}
