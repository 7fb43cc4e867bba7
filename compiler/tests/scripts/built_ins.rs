//! The built-in functions, arrays and dice.

use rollvm::script::Runtime;
use rollvm::{Limits, Scripted, Vm};
use rollvm_compiler::Compiler;

use crate::{Recorder, check, check_values, compile, play};

#[test]
fn strings() {
    check_values(&[
        ("STRING.size(\"né♥\")", "3"),
        ("string.Size(123)", "3"),
        ("string.IndexOf(\"é ab ab\", ab, 3)", "5"),
        ("string.IndexOf(abc, B)", "-1"),
        ("string.IndexOf(abc, c, 9)", "-1"),
        ("string.Sub(\"♥ab\", 1, 2)", "ab"),
        ("string.Sub(abc, 3)", ""),
        ("string.Sub(abc, 4)", "!out-of-range"),
        ("string.Sub(abc, -1)", "!out-of-range"),
        ("string.Sub(abc, 1, 3)", "!out-of-range"),
        ("string.Split(a b c)", "[a, b, c]"),
        ("string.Split(\"a,,b;c\", \",\", \";\")", "[a, , b, c]"),
        ("string.Split(\"a,,b\", \",\", true)", "[a, b]"),
        ("string.Split(ab, \"\")", "[ab]"),
        ("string.Join(\"-\", [1, b, 3])", "1-b-3"),
        ("string.Join(\"-\", [1, 2, 3, 4], 1, 2)", "2-3"),
        ("string.Join(\"-\", a, b)", "a-b"),
        ("string.Format(\"{1}{0} {x}\", a, 2)", "2a {x}"),
        ("string.Format(\"{1}\", a)", "!out-of-range"),
        (
            "[string.Equals(ab, ab), string.Equals(ab, a), string.Equals(a, A)]",
            "[True, False, False]",
        ),
        ("string.ToLower(ÀB) + string.ToUpper(àb) + string.Capitalize(ab cd)", "àbÀBAb cd"),
        ("string.Break(one two three abcdefghi, 7)", "[one two, three, abcdefg, hi]"),
        ("string.Break(a, 0)", "!out-of-range"),
        ("string.Size()", "!wrong-arguments"),
        ("int.Parse(\" -12 \") + 1", "-11"),
        ("int.Parse(\"12x\")", "!not-a-number"),
        (
            "[Type(a), type(1), Type(true), Type(null), Type([]), Type(this)]",
            "[string, int, bool, null, array, object]",
        ),
    ]);
}

#[test]
fn mathematics() {
    check_values(&[
        ("[math.Clamp(5, 0, 3), math.Clamp(-1.5, 0, 3), math.Clamp(2, 3, 1)]", "[3, 0, 3]"),
        ("[math.Abs(-3), math.Abs(-1.5), math.Sign(-0.2), math.Sign(0)]", "[3, 1.5, -1, 1]"),
        ("[math.Min(3, 2) / 4, math.Max(1, 2.0) / 4, math.Max(1, 5, 3)]", "[0, 0.5, 5]"),
        (
            "[math.Pow(2, 30), math.Pow(2, -1), math.Sqrt(2.25), math.Log(8, 2)]",
            "[1073741824, 0.5, 1.5, 3]",
        ),
        (
            "[math.Sin(0), math.Cos(0), math.Atan(1) * 4, math.ToRad(180)]",
            "[0, 1, 3.141593, 3.141593]",
        ),
        ("[Math.PI, math.Lerp(2, 4, 0.25), math.Lerp(2, 4, 9)]", "[3.141593, 2.5, 4]"),
        ("[math.Round(2.7), math.Round(2.5), math.Floor(-1.5), math.Ceil(-0.5)]", "[3, 2, -2, 0]"),
        ("[math.RoundToInt(2.7) / 2, math.FloorToInt(-1.5), math.CeilToInt(1.2)]", "[1, -2, 2]"),
        ("math.FloorToInt(1 / 0.0)", "!out-of-range"),
        ("math.Abs(a)", "!wrong-type"),
    ]);
}

#[test]
fn arrays() {
    check(&[
        ("var a = [1, 2,]\nvar b = a\nb.Add(3)\nb[0] += 4\n>@a@ @a.count()@", ">[5, 2, 3] 3"),
        (
            "var a = [1]\na.Insert(1, 2)\na.Insert(0, 0)\na.Emplace(1, x)\n>@a.RemoveAt(0)@ @a@",
            ">0 [x, 2]",
        ),
        (
            "var a = [abc, 2]\n>@a.Contains(b)@ @a.Contains(2.0)@ @a.IndexOf(abc)@ @a.IndexOf(3)@",
            ">False True 0 -1",
        ),
        ("var a = [b, 10, null, C, 1.5, A]\na.Sort()\n>@a@", ">[1.5, 10, A, b, C, null]"),
        (
            "var B = math.BigNumber\nvar a = [B(100), x, B(9), 10]\na.Sort()\n>@a@ @a.IndexOf(B(10))@",
            ">[9, 10, 100, x] 1",
        ),
        ("var a = [[0]]\na[ui.Index(0)][0]++\n>@a@", "ui.Index[0]; >[[1]]"),
        (
            "var a = [1]\n>@a[1]@\na[-1] = 0\na.RemoveAt(1)\na.Insert(2, 0)",
            "out-of-range@2; out-of-range@3; out-of-range@4; out-of-range@5",
        ),
        (
            "var a = []\na.Push(1)\na.Add()\n>@hp[0]@",
            "unknown-function@2; wrong-arguments@3; wrong-type@4",
        ),
        ("var a = []\na.Add(a)\nui.Show(a)\n>@string.Size(a)@", "too-nested@3; >35"),
    ]);
}

#[test]
fn rolls_read_the_scripts_names() {
    check(&[
        ("var bonus = 2\nfunc F(n)\n  return 1 + roll(\"(n)d1 + bonus + hp\")\n>@F(3)@", ">13"),
        (
            "var roll = roll(\"1d1\")\n>@Type(roll)@ @roll(\"1d1 / 2\")@ @roll(\"1d1 > 0\")@",
            ">int 0.5 True",
        ),
        (">@roll(\"1d1 + nope\")@\nvar s = a\n>@roll(\"s + 1\")@", "missing-input@1; wrong-type@3"),
        (">@roll(\"1 / (1d1 - 1)\")@\n>@roll(\"2d1\")@", "division-by-zero@1; >2"),
        ("func roll(a)\n  return a\n>@roll(\"1d6\")@", ">1d6"),
        ("var f = \"1d6\"\nroll(f)", "refused roll-needs-literal@2"),
        (">a\nroll(\"2d6 +\")", "refused syntax@2"),
    ]);
}

#[test]
fn rng_and_rolls_draw_from_the_frozen_stream() {
    let mut vm = Vm::seeded(42);
    let [a, b, c] = ["1d10000 - 1", "3d6kh2", "1d10000 - 1"].map(|formula| {
        let program = rollvm_compiler::compile(formula).unwrap();
        vm.eval(&program, &program.inputs()).unwrap()
    });
    let script = compile(">@rng@ @roll(\"3d6kh2\")@ @RNG@").unwrap().output;
    assert_eq!(play(&script, Limits::default(), 1), format!(">{a} {b} {c}"));
}

#[test]
fn rolls_use_the_compilers_macros_and_any_dice() {
    let mut compiler = Compiler::new();
    compiler.add_text("arms.roll", "sword = 1d8 + might").unwrap();
    let source = "var might = 2\n>@roll(\"sword\")@";
    let script = compiler.compile_script("main.txt", source).unwrap().output;
    let mut host = Recorder::default();
    Runtime::new(&script, Scripted::new([5])).frame(&mut host).unwrap();
    assert_eq!(host.told, [">7"]);
}

#[test]
fn a_roll_gives_the_text_that_it_joined_in_this_frame() {
    check(&[("var n = 0\nn++\nvar s\ns = roll(\"\\\"a\\\" & n\")\n>@s@", ">a1 | >a2 | >a3")]);
}
