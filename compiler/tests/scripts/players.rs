//! What the manual has, and what players' scripts rely on.

use rollvm::Limits;

use crate::{check, check_values, check_within};

#[test]
fn a_name_in_brackets_is_still_a_name() {
    check(&[
        ("var a = 18\n>@(a) / 2@ @-(a)@ @((a))@ @(hp)@", ">9 -18 18 7"),
        ("func F(a)\n  return (a)\n>@F(3)@", ">3"),
        ("var flag = false\n?(flag)\n  >yes\n?!(flag) & (hp)\n  >no", ">no"),
        ("var face = (^_^)\n>@face@", ">(^_^)"),
    ]);
}

#[test]
fn prints() {
    check(&[
        (
            ">o1,2,#magenta,a\n>o1,2,#Rainbow,b\n>o1,2,#f80,c",
            ">(player 1,2 #magenta)a; >(player 1,2 #rainFF)b; >(player 1,2 #ff8800)c",
        ),
        ("var at = h\n>@at@1,-2,#red,Cap", ">(head 1,-2 #red)Cap"),
        ("var say = \"(hello\"\n>@say@, you", ">(hello, you"),
        ("var n = 6\n>ascii\n[@n@] @2*hp@ @math.Abs(n)@\nasciiend", ">[6] 14 6"),
        (
            "var n = 6\n>ascii\n@_@ @o-o@ @1@ @@ @new x@ @\nn@\nasciiend",
            ">@_@ @o-o@ @1@ @@ @new x@ @\nn@",
        ),
    ]);
    check_values(&[
        ("math.Sqrt(2)", "1.414214"),
        ("0.1 + 0.2", "0.3"),
        ("1.0 / 3", "0.3333333"),
        ("-0.0", "0"),
    ]);
}

#[test]
fn listed_state_has_a_value_and_newer_names_may_still_be_taken() {
    check(&[
        ("?bighead | loc.isQuest | foe.damage | item.potion\n  >yes\n:\n  >no", ">no"),
        ("music = 3\nmusic++\n>@music@ @player.direction@ @time.msbn@", ">4 1 0"),
        ("?rngf >= 0 & rngf < 1 & rngf ! rngf\n  >@Type(rngf)@", ">float"),
    ]);
}

#[test]
fn the_manuals_built_ins() {
    check_values(&[
        ("math.Sign(0)", "1"),
        ("math.Atan2(3, 2)", "0.9827937"),
        ("math.Exp(3)", "20.08554"),
        ("math.Tan(2)", "-2.18504"),
        ("math.ToDeg(math.Acos(-1))", "180"),
        ("math.Asin(2)", "NaN"),
        ("math.e", "2.718282"),
        ("math.Tan()", "!wrong-arguments"),
        ("color.FromRGB(300, 0, 128)", "#ff0080"),
        ("color.ToRGB(#cyan)", "[0, 255, 255]"),
        ("color.Lerp(#000000, ff0a00, 0.5)", "#800500"),
        ("color.ToRGB(color.Random()).Count()", "3"),
        ("color.ToRGB(mauve)", "!wrong-type"),
        ("time.FormatDigital(4050)", "2:15"),
        ("time.FormatDigital(108045, true)", "1:00:01.50"),
        ("time.FormatCasual(2490)", "1m 23s"),
        ("time.FormatCasual(-31, true)", "-1s 1f"),
        ("string.Format(\"{0:D3}|{0,3}|{0,-3}|{0:X2}|{0:00.0}\", 10)", "010| 10|10 |0A|10.0"),
        ("string.Format(\"{0:F1} {1:N0} {2:F1}\", 0.25, -1234567, x)", "0.3 -1,234,567 x"),
        (
            "string.Format(\"{0:F11} {0:F10} {1:F0}\", 1.0 / 2048, -0.25)",
            "0.00048828125 0.0004882813 0",
        ),
        ("string.Format(\"{0:D2}\", 0.5)", "!wrong-type"),
    ]);
}

#[test]
fn big_numbers() {
    check_values(&[
        ("math.BigNumber(\"500\").Add(500).Mul(1000).Mul(1000).Mul(1000)", "1000000000000"),
        ("math.BigNumber(12).Mul(1.5)", "18"),
        ("math.BigNumber(12).Div(1.5).Sub(math.BigNumber(9))", "-1"),
        ("math.BigNumber(100).Mul(0.1).Div(3).ToInt() + 1", "4"),
        ("math.BigNumber(5).Gt(4.5) & math.BigNumber().Eq(0) & !math.BigNumber(5).Lt(5)", "True"),
        ("math.BigNumber(\"123456789123456789\").ToUI()", "123.5Qa"),
        ("math.BigNumber(-999960).ToUI() + math.BigNumber(999).ToUI()", "-1M999"),
        ("math.BigNumber(\"3000000000\").ToInt()", "!out-of-range"),
        ("math.BigNumber(3).ToFloat() / 2", "1.5"),
        ("math.BigNumber(3).Div(0)", "!division-by-zero"),
        ("math.BigNumber(5) > 4.5 & 5 = math.BigNumber(5) & math.BigNumber(5) ! null", "True"),
        ("math.BigNumber(three)", "!wrong-type"),
    ]);
    check(&[
        ("var a = math.BigNumber(-3)\nvar b = a\nb.Mul(a).Mul(-1)\n>@a@", ">-9 | >-81"),
        ("var a = math.BigNumber(3)\nfor i = 1..99\n  a.Mul(a)", "too-many-steps@3"),
    ]);
    let mut limits = Limits::default();
    limits.memory_bytes = 4000;
    check_within(
        limits,
        &[("var a = math.BigNumber(3)\nfor i = 1..99\n  a.Mul(a)", "out-of-memory@3")],
    );
}

#[test]
fn what_players_write_is_not_refused() {
    check(&[
        ("var spin = [\"-\", \"\\\", \"|\", \"/\"]\n>@spin@", ">[-, \\, |, /]"),
        ("var s = import Short\n>@s.floor(2.5)@\n=== Short\nvar floor = math.FloorToInt", ">2"),
        ("func F(a)\n  return\n  ^a + 1\n>@F(2)@\nequip\n^sword", ">3; equip sword"),
        ("var art = [\n\"a\\\",\n\"b\\\", \"c\\\"]\n>@art@", ">[a\\, b\\, c\\]"),
        (
            "var a = \"/\\\"\nvar b = \"say \\\"hi\\\", then \\\"\"\n>@a@ @b@",
            ">/\\ say \"hi\", then \"",
        ),
        ("var n = 9\nfor n = 1..2\n  for n = 5..5\n    >@n@\n  >@n@\n>@n@", ">5; >1; >5; >2; >9"),
        ("func F()\n  continue\n  >not here\nF()\n>here\nbreak\n>nor here", ">here"),
        ("var a, b = 2, c = b + 1\nvar d = Hello, you\n>@a@ @b@ @c@ @d@", ">null 2 3 Hello, you"),
        (
            "var x = 0, y, z\nvar on = true, off\n>@x + 1@ @y@ @z@ @on@ @off@",
            ">1 null null True null",
        ),
        ("var a = 1, 2, go\nvar b = 1, two, and three\n>@a@|@b@", ">1, 2, go|1, two, and three"),
    ]);
}
