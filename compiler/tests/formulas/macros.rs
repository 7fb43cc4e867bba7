//! Each user's macros, over a compiler's shared ones.

use allocation_counter::measure;
use rollvm::internal::unit_of;
use rollvm::{Limits, Program, Vm};
use rollvm_compiler::{Cache, Compiler, Macros};

fn total(program: &Program) -> f64 {
    Vm::seeded(1).eval(program, &program.inputs()).unwrap()
}

fn macros(compiler: &Compiler, text: &str) -> Macros {
    let mut macros = Macros::new();
    compiler.define_in(&mut macros, text).unwrap();
    macros
}

#[test]
fn whatever_a_file_can_hold_is_defined_and_read_back() {
    let text = "// Mine\nsword = 1d1 + mod, mod = 2 >> 1 # sharp\r\n\neven(n) = n == 0\n  || odd(n - 1)\nodd(n) = n > 0 && even(n - 1)\nｄ = 3\nboth = 1, 2";
    let (compiler, mut mine) = (Compiler::new(), Macros::new());
    assert_eq!(
        compiler.define_in(&mut mine, text).unwrap().output,
        ["sword", "even", "odd", "d", "both"]
    );
    assert_eq!(mine.get("sword"), Some("sword = 1d1 + mod, mod = 2 >> 1 # sharp"));
    assert_eq!(total(&compiler.compile_with(&mine, "sword + even(4) + d").unwrap().output), 7.0);
    assert_eq!(macros(&compiler, &mine.to_string()), mine);
    assert!(mine.remove("d") && !mine.remove("d") && mine.get("d").is_none());
    assert_eq!(total(&compiler.compile_with(&mine, "d > 0").unwrap().output), 1.0);
}

#[test]
fn a_refusal_says_why_and_changes_nothing() {
    let mut limits = Limits::default();
    limits.file_bytes = 40;
    let compiler = Compiler::new().with_limits(limits);
    let mut mine = macros(&compiler, "a = b + 1");
    for (text, code) in [
        ("1d6 + 2", "syntax"),
        (" // nothing", "syntax"),
        ("d6 = 1", "syntax"),
        ("a = 5\nc = 4d6 kh3", "syntax"),
        ("c = 1\nc = 2", "duplicate-name"),
        ("b = a", "endless-macro"),
        ("c = nope(1)", "unknown-function"),
        ("import \"x.roll\"", "import-refused"),
        ("c = 1 + 1 + 1 + 1 + 1 + 1 + 1 + 1", "file-too-large"),
    ] {
        assert_eq!(compiler.define_in(&mut mine, text).unwrap_err().code(), code, "{text}");
        assert_eq!(mine.to_string(), "a = b + 1\n");
    }
    let warnings = compiler.define_in(&mut mine, "a = 2d6>=7").unwrap().warnings;
    assert_eq!((warnings[0].code(), mine.get("a")), ("never-matches", Some("a = 2d6>=7")));
}

#[test]
fn users_share_a_cache_but_not_their_macros() {
    let mut compiler = Compiler::new();
    compiler.add_text("shared.roll", "Str = 1\nhit = 10 + Str").unwrap();
    let cache = Cache::with_compiler(100, compiler);
    let [mut strong, twin, stronger] =
        ["Str = 3", "Str = 3", "Str = 4"].map(|it| macros(cache.compiler(), it));
    let hit = |macros: &Macros| cache.get_with(macros, "hit").unwrap().output;
    assert_eq!([&strong, &stronger, &Macros::new()].map(|it| total(&hit(it))), [13.0, 14.0, 11.0]);
    assert!(std::ptr::eq(unit_of(&hit(&strong)), unit_of(&hit(&twin))));
    assert_eq!(measure(|| drop(hit(&twin))).count_total, 0);

    cache.compiler().define_in(&mut strong, "hit = 20 + Str").unwrap();
    assert_eq!(
        [hit(&strong), hit(&twin), cache.get("hit").unwrap()].map(|it| total(&it)),
        [23.0, 13.0, 11.0]
    );
}

#[test]
fn a_users_macros_cost_the_same_over_many_shared_ones() {
    let [few, many] = [1, 5000].map(|count| {
        let mut compiler = Compiler::new();
        compiler
            .add_text("a.roll", &String::from_iter((0..count).map(|n| format!("m{n} = 1d6\n"))))
            .unwrap();
        // The first use of a file finds where its lines start.
        compiler.compile("m0").unwrap();
        measure(|| drop(compiler.compile_with(&macros(&compiler, "mine = m0 + 1"), "mine")))
            .bytes_total
    });
    assert_eq!(few, many);
}

#[test]
fn a_compiler_defines_a_macro_with_its_helpers() {
    let mut compiler = Compiler::new();
    assert_eq!(
        compiler.define("sword = 1d1 + mod, mod = 2 >> 1").unwrap().as_deref(),
        Some("sword")
    );
    assert_eq!(total(&compiler.compile("sword").unwrap().output), 3.0);
    assert_eq!(
        ["a = 1, b = 2", "a = 1, a"].map(|typed| compiler.define(typed).unwrap()),
        [None, None]
    );
}
