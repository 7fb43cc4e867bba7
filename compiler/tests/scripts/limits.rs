//! Scripts that ask for too much get an error, and the next frame runs.

use rollvm::Limits;
use rollvm::script::Runtime;

use crate::{Recorder, check, check_within, compile};

fn small() -> Limits {
    let mut limits = Limits::default();
    (limits.steps, limits.memory_bytes) = (200_000, 100_000);
    limits
}

/// Runs something in the first frame only, from line 4.
fn once(body: &str) -> String {
    format!("var n = 0\nn++\n?n = 1\n{body}\n>frame @n@")
}

#[test]
fn a_runaway_ends_only_its_frame() {
    for (body, error) in [
        ("  for i = 0..1\n    i = 0", "too-many-steps@4"),
        ("  func F()\n    F()\n  F()", "too-deep@5"),
        ("  var s = x\n  for i = 1..99\n    s += s", "out-of-memory@6"),
        ("  var a = []\n  for i = 1..99999\n    a.Add(i)", "out-of-memory@6"),
        ("  var a = []\n  for i = 1..15\n    a = [a, a, a]\n  >@a@", "out-of-memory@7"),
    ] {
        check_within(small(), &[(&once(body), &format!("{error} | >frame 2"))]);
    }
    check(&[
        ("new main", "too-deep@1 | too-deep@1"),
        (">@this@\nfunc ToString()\n  return \"\" + this", "too-deep@3"),
        ("import A\n=== A\n>a\nfunc F()\n  F()\nF()", ">a; too-deep@3 | >a; too-deep@3"),
    ]);
}

#[test]
fn a_frame_stops_after_a_thousand_errors() {
    let expected = format!("{}too-many-errors@0", "division-by-zero@2; ".repeat(1000));
    check(&[("for i = 1..5000\n  i = 1 / 0", &expected)]);
}

#[test]
fn calls_go_exactly_as_deep_as_the_limit() {
    let down = |depth| format!("func F(n)\n  ?n > 1\n    F(n - 1)\nF({depth})\n>back");
    check(&[(&down(1024), ">back"), (&down(1025), "too-deep@3")]);
}

/// Runs a test on the smallest stack that a thread usually has.
fn on_a_small_stack(test: fn()) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn nesting_goes_exactly_as_deep_as_the_limit() {
    on_a_small_stack(|| {
        let brackets = |depth| {
            let open = "0 | 1 & 1 = 1 + 1 * -F(".repeat(depth);
            format!("var a = {open}0{}\n>@a@\nfunc F()\n  return 0", ")".repeat(depth))
        };
        let blocks = |depth: usize| {
            let header = |level| format!("{}for i{level} = 1..1\n", " ".repeat(level));
            format!("{}{}>in", (0..depth).map(header).collect::<String>(), " ".repeat(depth))
        };
        check(&[
            (&brackets(256), ">True"),
            (&brackets(257), "refused too-nested@1"),
            (&blocks(256), ">in"),
            (&blocks(257), "refused too-nested@257"),
            (&format!("?{}", "(".repeat(50_000)), "refused too-nested@1"),
        ]);
    });
}

#[test]
fn long_flat_chains_are_not_nesting() {
    on_a_small_stack(|| {
        let long = |piece: &str| piece.repeat(20_000);
        check(&[
            (&format!(">@0{}@", long(" + 1")), ">20000"),
            (&format!(">@1{}@ @0{}@", long(" & 1"), long(" | 0")), ">True False"),
            (&format!(">@{}1@", long("!")), ">True"),
            (&format!("?0\n{}:\n  >last", long(":?0\n")), ">last"),
            (&format!("var a = this\n>@Type(a{})@", long(".a")), ">object"),
            (&format!("var a = [0]\na[0] = a\n>@Type(a{})@", long("[0]")), ">array"),
            (&format!("var a = 0\n{}>@a@", long("^+1\n")), ">20000"),
            ("var a\nfor i = 1..100000\n  a = [a]\na = 0\n>freed", ">freed"),
        ]);
    });
}

#[test]
fn a_row_of_many_quotes_is_read_in_linear_time() {
    let strings = format!("var a = [{}]\n>@a.Count()@", "\"abcdefgh\",".repeat(100_000));
    let escapes = format!("var a = \"{}\"{}\n>read", "\\\"".repeat(20_000), " ".repeat(1 << 20));
    check(&[(&strings, ">100000"), (&escapes, ">read")]);
}

#[test]
fn a_script_of_too_many_tokens_is_refused() {
    check(&[(&format!(">@1{}@", "+1".repeat(600_000)), "refused program-too-large@0")]);
}

#[test]
fn garbage_and_cycles_do_not_pile_up() {
    let source = "var n = 0\nn++\nvar a\nvar b\na = new Node\nb = new Node\na.next = b\nb.next = [a, a.F]\n\
                  b.name = \"node \" + n\n?a.next.name ! n + \"\"\n  >lost\n=== Node\nvar next\nfunc F()";
    let mut runtime = Runtime::seeded(&compile(source).unwrap().output, 1);
    let mut peak = |frames| {
        let frame = |_| {
            assert_eq!(Recorder::default().frame(&mut runtime), [""; 0]);
            runtime.memory_bytes()
        };
        (0..frames).map(frame).max().unwrap()
    };
    let (early, late) = (peak(1_000), peak(50_000));
    assert!(late <= early + 1024, "{early} bytes became {late}");
}

#[test]
fn texts_that_rolls_join_do_not_pile_up() {
    let source = "var s\nfor i = 1..5000\n  s = roll(\"\\\"a\\\" & i\")\n>@s@";
    let mut limits = Limits::default();
    limits.memory_bytes = 200_000;
    check_within(limits, &[(source, ">a5000 | >a5000")]);
}

#[test]
fn collection_spares_what_is_still_in_use() {
    let source = "func Tree(n)\n  ?n = 0\n    return string.Split(\"a b\" + n)\n  \
                  return [Tree(n - 1), \"x\" + n, Tree(n - 1)]\nvar kept = Tree(2)\n\
                  for i = 1..200\n  Tree(3)\n>@kept[2]@";
    let mut limits = Limits::default();
    limits.memory_bytes = 8_000;
    check_within(limits, &[(source, ">[[a, b0], x1, [a, b0]] | >[[a, b0], x1, [a, b0]]")]);
}
