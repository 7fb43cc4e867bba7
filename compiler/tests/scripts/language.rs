//! The rules of the language. The host has `hp` 7, `foe` "Big Ant boss" and `item.left` "wand".

use crate::{check, check_values};

#[test]
fn lines_and_comments() {
    check(&[
        ("\u{feff}?hp = 7\r\n\t>a\r\n\r\n>b\r>c", ">a; >b; >c"),
        (">a // gone\n>\"b // kept\"\n>say \"c // gone", ">a; >\"b // kept\"; >say \"c"),
        ("var a = 1 /* x\n y */ + 2\n/* >no\n>no */\n>@a@", ">3"),
        ("var a = \"/* x */\"\n>@a@", ">/* x */"),
        (">a\n\n   // between\n      ^b\n^ c", ">ab c"),
        ("var a = \"x\n^y // z\"\n>@a@", ">xy // z"),
        ("var a = [1, // one\n  2,\n]\n>@a@", ">[1, 2]"),
        ("var a = ［1,\n2］\n>@a［1］@", ">2"),
        (">[\n>next\nequip [\n>last", ">[; >next; equip [; >last"),
        ("VAR a = 1\nFOR i = 1..1\n  EquipL x\nFunc F()\n  RETURN TRUE\n>@F()@", "equipL x; >True"),
        ("var 체력 = 3\n>@체력 + 1@", ">4"),
        ("", ""),
    ]);
}

#[test]
fn ascii_blocks() {
    check(&[
        ("var a = ascii\r\n \"x // y\r\n\r\n^@hp@ \r\nasciiend\r\n>@a@", "> \"x // y\n\n^@hp@ "),
        (">`1,2,#red,ascii\n#@hp@\n/*\nasciiend", ">(screen 1,2 #red)#7\n/*"),
        ("var a = [ascii\nx\nasciiend, ascii\ny\nasciiend]\n>@a@", ">[x, y]"),
        ("var a = ascii\nasciiend + 1\n>@a@", ">1"),
        (">nonascii\n// in ascii\n>a", ">nonascii; >a"),
        ("//var a = ascii\n art\nasciiend\n>a", ">a"),
        (">a\nvar a = ascii\nx", "refused syntax@2"),
    ]);
}

#[test]
fn uneven_indentation() {
    check(&[
        ("?false\n     >a\n  >b\n >c\n>d", ">d"),
        (">a\n    >b\n  >c", ">a; >b; >c"),
        ("?true\n    ?false\n      >a\n  :\n   >b", ">b"),
        ("?true\n\t?false\n   >a\n  >b", ">b"),
        ("?false\n:?false\n:\n  >c", ">c"),
        ("?false\n>a\n:\n  >b\n>c", ">a; >c"),
        ("?false\n:\n  >a\n:\n  >b", ">a"),
        ("func F()\nfor i = 1..2\n>@F()@", ">null"),
    ]);
}

#[test]
fn arithmetic() {
    check_values(&[
        ("2147483647 + 1", "-2147483648"),
        ("-2147483648 / -1", "-2147483648"),
        ("65536 * 65536", "0"),
        ("-7 / 2", "-3"),
        ("-7 % 2", "-1"),
        ("7 % -2", "1"),
        ("10 - 3 - 2 * -2", "11"),
        ("1--1", "2"),
        ("7 / 2.0", "3.5"),
        ("1.0 / 3", "0.3333333"),
        ("Type(1.5 + 0.5)", "float"),
        ("1 / 0.0", "Infinity"),
        ("1 / 0", "!division-by-zero"),
        ("1 % 0", "!division-by-zero"),
        ("1 + 2 + \"x\" + 1 + 2", "3x12"),
        ("\"\" + true + null + 1.5", "Truenull1.5"),
        ("null + 1", "!wrong-type"),
        ("-ant", "!wrong-type"),
    ]);
}

#[test]
fn comparison_and_truth() {
    let holds = [
        "foe = ANT",
        "foe = \"\"",
        "ant ! foe",
        "\"ÉPÉE\" = \"pé\"",
        "1 = 1.0",
        "12 = \"12\"",
        "\"123\" ! 12",
        "true = \"true\"",
        "null = null",
        "null ! 0",
        "null ! \"null\"",
        "[] ! []",
        "!(a < b)",
        "!(null >= 0)",
        "1 < 1.5",
        "!0 & !0.0 & !\"\" & !null",
        "\"0\" & []",
        "0 | 5",
        "1 < 2 = true",
        "1 | 1 / 0",
        "!(0 & 1 / 0)",
        "foe = big ant & hp < 8",
        "!!2",
    ];
    check_values(&holds.map(|condition| (condition, "True")));
    check_values(&[("0 | \"\"", "False"), ("!1 = 2", "False"), ("5 & 0", "False")]);
}

#[test]
fn bare_words() {
    check_values(&[
        ("ant", "ant"),
        ("hp  potion", "hp  potion"),
        ("HP", "7"),
        ("Item.Left", "wand"),
        ("item.Spare", "item.Spare"),
        ("int", "int"),
        ("#ff0000", "#ff0000"),
        ("♥ + hp", "♥7"),
        ("Go on!", "Go on!"),
        ("Well, well...", "Well, well..."),
        ("[Go on!, (a, b), 2nd]", "[Go on!, (a, b), 2nd]"),
        ("＂a \"b\"＂", "a \"b\""),
        (r#""a\"b""#, "a\"b"),
        ("\"@hp@\"", "@hp@"),
        ("[loc, loc.begin, pos.x, totalTime]", "[, False, 0, 0]"),
        ("Nope()", "!unknown-function"),
    ]);
    check(&[
        (">@a@\nvar a = 1\n>@A@", ">a; >A | >1; >A"),
        (">@hp@\nvar hp = 1\nhp++\n>@hp@ @HP@", ">7; >2 7 | >2; >3 7"),
        ("?false\n  var item = new A\n>@item.left@\n=== A\n", ">wand"),
        ("var item = sword\nvar string = ab\n>@item.left@ @string.Size(string)@", ">wand 2"),
        ("hp = 1\nfoe.hp += 1\nitem.left = 1\n>@hp@", "read-only@1; read-only@2; read-only@3; >7"),
        ("func F()\n  hp--\nF()", "read-only@2"),
    ]);
}

#[test]
fn variables() {
    check(&[
        ("var a\n>@a@", ">null"),
        ("var a = ui.Once(1)\na *= 3\n>@a@", "ui.Once[1]; >3 | >9"),
        ("a = 9\na -= 1\na /= 2\na += 1\nb = a = 5\n>@a@ @b@", ">5 True"),
        ("?true\n  var a = 1\n>@a@", ">1"),
        ("for i = 1..2\n  var a = 0\n  a += i\n  >@a@", ">1; >2"),
        ("var play = 1\nplay++\nvar new = play\n>@new@", ">2"),
        ("const a = 1\n>@a@", ">1"),
        ("const a = 1\nfunc F()\n  a++", "refused read-only@3"),
        ("var a = 1\na = 1 / 0\n>@a@", "division-by-zero@2; >1"),
        ("?1 / 0\n  >a\n:\n  >b\n>c", "division-by-zero@1; >c"),
        ("func F()\n  >@1 / 0@\n  return 2\n>@F()@", "division-by-zero@2; >2"),
    ]);
}

#[test]
fn functions() {
    check(&[
        (">@F(1)@ @F(1, 2, 3)@\nfunc F(a, b)\n  return [a, b]", ">[1, null] [1, 2]"),
        ("func F()\n  var n = 0\n  n++\n  return n\n>@F()@@F()@", ">11"),
        ("var a = 1\nfunc F()\n  var a = a + 1\n  this.a += a\nF()\n>@a@", ">3"),
        (
            "var a = 1\nfunc F(own)\n  ?own\n    var a = 5\n  a++\n  >@a@\nF(1)\nF(0)\n>@a@",
            ">6; >2; >2",
        ),
        ("func F()\n  fresh = 1\n  >@fresh@\nF()\n>@fresh@", ">1; >fresh"),
        (">a\n?true\n  return\n>b", ">a | >a"),
        ("func F()\n  return Go on!\nvar f = F\n>@f()@ @Type(f)@ @f = F@", ">Go on! function True"),
        ("var k = 2\nvar f = func(a)\n  return a * k\n>@f(4)@ @[f][0](1)@", ">8 2"),
        ("func Apply(f)\n  f(3)\nApply(func(n))\n  >@n@", ">3"),
        ("var f = 1\nf()\nf = ant\nf()", "not-a-function@2; not-a-function@4"),
        ("var f = math.Abs\nvar g = item.Count\n>@g(f(-2))@", "item.Count[2]; >2"),
        ("var a = draw.bg(1, 2, #red)\nUI.Add([a, b c])", "draw.Bg[1, 2, #red]; UI.Add[[1, b c]]"),
    ]);
}

#[test]
fn loops() {
    check(&[
        ("for i = 0..-1\n  >@i@\n>@i@", ">0; >-1; >i"),
        ("var n = 2\nfor i = n / 2 .. n\n  n = 9\n  >@i@", ">1; >2"),
        ("for i = 1..3\n  i = 7\n  >@i@", ">7"),
        ("var n = 0\nfor i = 1..2\n  n++\n  ?n = 1\n    i = 0\n>@n@", ">3"),
        ("for i = 2147483646..2147483647\n  >@i % 10@", ">6; >7"),
        ("for i = 1..9\n  ?i = 2\n    continue\n  ?i = 4\n    break\n  >@i@", ">1; >3"),
        (
            "for i = 1..2\n  for v : [a, null, b]\n    ?v = b\n      break\n    >@i@@v@",
            ">1a; >1null; >2a; >2null",
        ),
        ("var a = [1, 2, 3]\nfor v : a\n  a.Clear()\n  >@v@\nfor v : []\n  >no", ">1"),
        ("for i = 1..2\n  >@1 / (i - 1)@", "division-by-zero@2; >1"),
        ("for i = a..2\n  >no\nfor v : 3\n  >no", "wrong-type@1; wrong-type@3"),
        ("for i = 1..2\n  func F()\n    break\n  F()\n  >@i@", ">1; >2"),
    ]);
}

#[test]
fn modules() {
    const COUNTER: &str = "\n=== A\nvar n = 0\nn++\nfunc Get()\n  return n";
    for (main, expected) in [
        ("var a = import A\nvar b = import a\n>@a = b@ @a.n@", ">True 2 | >True 2"),
        ("import A\nvar a = new A\n>@a.n@ @(import A).n@ @a = new A@", ">1 2 False | >1 4 False"),
        ("var a = new A\nvar get = a.Get\na.n += 5\n>@get()@", ">6 | >11"),
        ("var a = new A\na.extra = 1\na.extra++\n>@a.extra@ @a.none@ @a@", ">2 null A"),
        (
            "var a = new A\na.None()\na.none.x = 1\na.Get = 1",
            "unknown-function@2; wrong-type@3; read-only@4",
        ),
    ] {
        check(&[(&format!("{main}{COUNTER}"), expected)]);
    }
    check(&[
        ("var n = 4\nimport A\n=== A\nvar m = import main\nimport A\n>@m.n@ @n@", ">4 n | >4 n"),
        ("import D/A\n>c\n=== D/A\nimport B\nreturn\n>no\n=== B\n>b", ">b; >c | >b; >c"),
        ("var a = new A\na.given = 3\na.Say()\n=== A\nfunc Say()\n  >@given@", ">3"),
        (
            "var a = new A\n>@a@ @1 + \"\" + a@ @string.Format(\"{0}\", a)@\nequip @a@\n=== A\nfunc ToString()\n  return 5",
            ">5 15 5; equip 5",
        ),
        ("import Missing", "refused unreadable-file@1"),
    ]);
    for path in ["../A", "D/../../A", "/etc/A", r"..\A", "C:/A", r"\\host\A"] {
        check(&[(&format!("import {path}"), "refused import-outside-root@1")]);
        check(&[(&format!("var a = new {path}"), "refused import-outside-root@1")]);
    }
}

#[test]
fn prints_and_commands() {
    check(&[
        (">\"a\" @hp + 1@ @item.left@ @", ">\"a\" 8 wand @"),
        (">a@@b @)@hp@", ">a@@b @)7"),
        (">@#@ my home @hp@", ">@#@ my home 7"),
        (">", ">"),
        (r">a\nb", ">a\nb"),
        (">( ^o^", ">(face 0,0 #white) ^o^"),
        (">o-6,3,#FF0000,a,b", ">(player -6,3 #ff0000)a,b"),
        (
            ">h0,1,a,b\n>c0,0,#Cyan,\n>f1,1,##,#",
            ">(head 0,1 #white)a,b; >(center 0,0 #cyan); >(foe 1,1 #white)##,#",
        ),
        ("var at = \"1,2\"\nvar c = rainE1\n>`@at@,#@c@,x", ">(screen 1,2 #rainE1)x"),
        (">hello, you, there\n>`1,x,y\n>c1.5,2,z", ">hello, you, there; >`1,x,y; >c1.5,2,z"),
        ("EQUIPR  vigor wand *7 +@hp@ // best", "equipR vigor wand *7 +7"),
        (
            "brew tar + wood\nplay buy 200\ndisable loadout print",
            "brew tar + wood; play buy 200; disable loadout print",
        ),
    ]);
}
