//! Each limit at its value and one past it, and long input below the limits.

use rollvm::{Limits, Vm};
use rollvm_compiler::{Compiler, compile};

use crate::outcome;

/// Runs on the stack that Rust gives a new thread.
fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn formula_length() {
    let padded = |length: usize| format!("1{}", " ".repeat(length - 1));
    assert_eq!(outcome(&padded(256 << 10)), Ok(1.0));
    assert_eq!(outcome(&padded((256 << 10) + 1)), Err("formula-too-long"));

    let load = |length: usize| {
        Compiler::new()
            .add_text("a.roll", &format!("x = {}1\ny = 2", " ".repeat(length - 5)))
            .map_err(|error| error.code())
            .map(drop)
    };
    assert_eq!([load(256 << 10), load((256 << 10) + 1)], [Ok(()), Err("formula-too-long")]);
}

#[test]
fn file_length() {
    let load = |length: usize| {
        Compiler::new()
            .add_text("a.roll", &format!("x = 1{}", "\n".repeat(length - 5)))
            .map_err(|error| error.code())
            .map(drop)
    };
    assert_eq!([load(4 << 20), load((4 << 20) + 1)], [Ok(()), Err("file-too-large")]);

    // Imports that never repeat a path run into the limit on all files together.
    let endless = |_: &str| Ok(b"import \"a/a.roll\"".to_vec());
    let mut limits = Limits::default();
    limits.file_bytes = 10_000;
    assert_eq!(
        Compiler::new().with_limits(limits).add_file("a.roll", endless).unwrap_err().code(),
        "file-too-large"
    );
}

#[test]
fn nesting() {
    on_small_stack(|| {
        let shapes = [
            ("(", ")"),
            ("abs(", ")"),
            ("{", "}"),
            ("(", ")d1"),
            ("1d1k(", ")"),
            ("1d1>=(", ")"),
            ("1||1&&1==1>>1+0*-1^(", ")"),
            ("{0,", "}k1"),
        ];
        for (open, close) in shapes {
            let nested =
                |depth: usize| outcome(&format!("{}1{}", open.repeat(depth), close.repeat(depth)));
            assert_eq!(
                [nested(256), nested(257), nested(10_000)],
                [Ok(1.0), Err("too-nested"), Err("too-nested")],
                "{open}"
            );
        }
    });
}

#[test]
fn call_depth() {
    on_small_stack(|| {
        let calls = |depth: u32| format!("f(n) = n <= 1 -> 1 ; 1 + f(n - 1), f({depth})");
        assert_eq!([outcome(&calls(1024)), outcome(&calls(1025))], [Ok(1024.0), Err("too-deep")]);
        let odds = [1024, 1025]
            .map(|depth| compile(&calls(depth)).unwrap())
            .map(|program| program.odds(&program.inputs()));
        assert_eq!(
            odds.map(|odds| odds.map(|odds| odds.first().mean()).map_err(|error| error.code())),
            [Ok(Some(1024.0)), Err("too-deep")]
        );

        let chain = |length: u32| {
            (1..length).map(|n| format!("m{n} = m{} + 1, ", n - 1)).collect::<String>()
                + &format!("m0 = 1d1, m{}", length - 1)
        };
        assert_eq!(
            [outcome(&chain(1024)), outcome(&chain(1025)), outcome(&chain(10_000))],
            [Ok(1024.0), Err("too-deep"), Err("too-deep")]
        );
    });
}

#[test]
fn dice() {
    assert_eq!([outcome("1000000d1"), outcome("1000001d1")], [Ok(1e6), Err("too-many-dice")]);
    assert_eq!(
        [outcome("500000d1ro"), outcome("500000d1ro + 1d1")],
        [Ok(5e5), Err("too-many-dice")]
    );
    assert_eq!([outcome("500000d1!o"), outcome("500001d1!o")], [Ok(1e6), Err("too-many-dice")]);
    assert_eq!(outcome("1d4294967295r<4294967295"), Err("too-many-dice"));
}

#[test]
fn sides() {
    assert!(outcome("1d4294967295").is_ok() && outcome("d{1:4294967294, 2}").is_ok());
    assert_eq!(
        [outcome("1d4294967296"), outcome("d{1:4294967295, 2}")],
        [Err("too-many-sides"); 2]
    );
}

#[test]
fn numbers() {
    assert_eq!(
        [outcome("9007199254740991"), outcome("-9007199254740990 - 1")],
        [Ok(9007199254740991.0), Ok(-9007199254740991.0)]
    );
    for formula in [
        "9007199254740992",
        "9007199254740991 + 1d1",
        "2^53 / 2",
        "2d{9007199254740991}",
        "{9007199254740991, 1, -1}",
    ] {
        assert_eq!(outcome(formula), Err("number-too-large"), "{formula}");
    }
}

#[test]
fn steps() {
    // Two instructions a turn, and four around the loop.
    let run = |turns: u32, steps: u64| {
        let (program, mut limits) = (compile(&format!("{turns} #+ 1")).unwrap(), Limits::default());
        limits.steps = steps;
        Vm::seeded(1)
            .with_limits(limits)
            .eval(&program, &program.inputs())
            .map_err(|error| error.code())
    };
    assert_eq!([run(100, 204), run(100, 203)], [Ok(100.0), Err("too-many-steps")]);
    assert_eq!(
        [outcome("4999998 #+ 1"), outcome("4999999 #+ 1")],
        [Ok(4999998.0), Err("too-many-steps")]
    );
    assert_eq!(outcome(&format!("1000000d6{}", "min1".repeat(50_000))), Err("too-many-steps"));

    let program = compile("ac = ?, 200000 #+ ac").unwrap();
    let sweep = |last| {
        Vm::seeded(1)
            .sweep(&program, &program.inputs(), "ac", 1..=last)
            .map(|ranges| ranges.len())
            .map_err(|error| error.code())
    };
    assert_eq!(
        [sweep(24), sweep(25), sweep(i64::MAX)],
        [Ok(24), Err("too-many-steps"), Err("too-many-steps")]
    );
}

#[test]
fn odds_steps() {
    let (program, mut limits) = (compile("4d6kh3").unwrap(), Limits::default());
    let mut within = |steps: u64| {
        limits.odds_steps = steps;
        program.odds_within(&program.inputs(), &limits).map(drop).map_err(|error| error.code())
    };
    let needed =
        (0..100_000).collect::<Vec<u64>>().partition_point(|&steps| within(steps).is_err()) as u64;
    assert_eq!([within(needed), within(needed - 1)], [Ok(()), Err("odds-too-costly")]);
}

#[test]
fn repeats() {
    assert_eq!(compile("100#1").unwrap().clauses().len(), 100);
    assert_eq!(outcome("101#1"), Err("bad-repeat"));
    assert_eq!(outcome("a = 100#1, b = 100#a, c = 100#b, 100#c"), Err("program-too-large"));
}

#[test]
fn long_flat_chains_are_not_nesting() {
    on_small_stack(|| {
        let numbered =
            |count: u32, term: &dyn Fn(u32) -> String| (0..count).map(term).collect::<String>();
        let cases = [
            ("-".repeat(200_000) + "1d1", 1.0),
            ("1d1^".repeat(60_000) + "1", 1.0),
            ("1^-".repeat(60_000) + "1d1", 1.0),
            ("1d1-1->0;".repeat(25_000) + "7", 7.0),
            ("1d1->".repeat(50_000) + "7", 7.0),
            ("r=1d1,".to_owned() + &numbered(9_000, &|n| format!("r[{n}]-1->r[{n}];")) + "7", 7.0),
            ("0||".repeat(80_000) + "1d1", 1.0),
            ("1d1...".repeat(40_000) + "3", 3.0),
            ("1#+".repeat(80_000) + "1d1", 1.0),
            ("1#+$x:=".repeat(30_000) + "1d1", 1.0),
            ("2d1".to_owned() + &"k2min1".repeat(40_000), 2.0),
            ("1d{1,2}".to_owned() + &"r1".repeat(100_000), 2.0),
            ("1d1".to_owned() + &numbered(25_000, &|n| format!("[x{n}]")), 1.0),
            (numbered(20_000, &|n| format!("1[x{n}]+")) + "0", 20_000.0),
            (format!("max({}1d1)", "0,".repeat(100_000)), 1.0),
            (format!("{{{}1d1}}k1", "0,".repeat(100_000)), 1.0),
            (format!("{{{}1d1}}k9", "1d1+".repeat(50_000)), 9.0),
            (numbered(20_000, &|n| format!("^x{n}+")) + "1", 1.0),
            ("r = 1d1, r[18446744073709551615] + r{4000000000}".to_owned(), 2.0),
            ("300000d4294967295usd>0".to_owned(), 300_000.0),
        ];
        for (formula, total) in cases {
            let (program, start) = (compile(&formula).unwrap(), &formula[..20]);
            assert_eq!(
                Vm::seeded(1).roll(&program, &program.inputs()).unwrap().value().as_number(),
                Some(total),
                "{start}"
            );
            assert!(program.disassemble().contains("Return"), "{start}");
            let sampled =
                rollvm::Sampler::new(&program, &program.inputs(), 1).unwrap().histogram(1);
            assert_eq!(sampled.unwrap().first().mean(), Some(total), "{start}");
        }
    });
}

#[test]
fn a_flood_of_faults_gives_a_few_errors() {
    for fault in ["a ", "[", ") ", "\"\n", "$", "+,", "@", "1d6x2+", "flor(1)+"] {
        let error = compile(&format!("1) {}", fault.repeat(250_000 / fault.len()))).unwrap_err();
        assert!((1..=20).contains(&error.errors().len()), "{fault}");
    }
}

#[test]
fn macros_are_no_longer_read_once_they_outgrow_a_program() {
    let file: String = (0..6).map(|n| format!("m{n} = {}d\n", "d+".repeat(130_000))).collect();
    let mut compiler = Compiler::new();
    compiler.add_text("large.roll", &file).unwrap();
    let error = compiler.compile("m0 + m1 + m2 + m3 + m4 + m5").unwrap_err();
    assert!(error.render(false).contains("the macros used here come to over"), "{error}");
}

#[test]
fn macros_that_double_fail_at_a_limit_without_being_written_out() {
    let doubling = |leaf: &str| {
        (1..=60).map(|n| format!("m{n} = m{0} + m{0}, ", n - 1)).collect::<String>()
            + &format!("m0 = {leaf}, m60")
    };
    assert_eq!(
        [outcome(&doubling("1d6")), outcome(&doubling("1 - 1"))],
        [Err("too-many-dice"), Err("too-many-steps")]
    );
    assert_eq!(outcome("p = ({p}k1 -> 1 ; 2)d6, 1 -> {p}k1"), Err("endless-macro"));
    assert_eq!(outcome("p = (0 -> {p}k1 ; 2)d6, {p}k1"), Err("too-nested"));
}

#[test]
fn tables_nest_no_deeper_through_macros_that_are_written_out() {
    on_small_stack(|| {
        let within = |depth: usize, inner: &str| {
            format!("{}{inner}{}", "table(1,..:".repeat(depth), ")".repeat(depth))
        };
        let nested = |outer: usize| {
            outcome(&format!("p = ({})d1, {}", within(128, "1"), within(outer, "{p}k1")))
        };
        assert_eq!([nested(128), nested(129)], [Ok(1.0), Err("too-nested")]);
    });
}

#[test]
fn lints_pass_over_huge_dice() {
    let warnings = |formula: String| Compiler::new().compile(&formula).unwrap().warnings.len();
    let rerolls = |count: usize| format!("1d6{}", "r7".repeat(count));
    assert_eq!([32, 33, 100_000].map(rerolls).map(warnings), [1, 0, 0]);
    let group = |faces: usize| format!("p = d{{1..{faces}}}, {{p + p}}>0");
    assert_eq!([256, 257].map(group).map(warnings), [1, 0]);
}

#[test]
fn loading_a_file_writes_out_no_range_of_faces() {
    let file: String = (0..50_000).map(|n| format!("m{n} = d{{1..100000}}\n")).collect();
    let mut compiler = Compiler::new();
    compiler.add_text("ranges.roll", &file).unwrap();
    assert!(compiler.compile("m7").is_ok());
    let error = compiler.add_text("heavy.roll", "x = d{1..100000: 50000}").unwrap_err();
    assert_eq!(error.code(), "too-many-sides");
}
