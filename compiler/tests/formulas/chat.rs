//! Chat messages, the Markdown of replies, and what a host needs to draw its own.

use rollvm::{Library, OwnedRoll, Program, Scripted, Vm};
use rollvm_compiler::{Compiler, Message, compile};
use serde_json::{json, to_value};

fn rolled(program: &Program, dice: &str) -> OwnedRoll {
    let mut vm = Vm::new(Scripted::new(dice.split_whitespace()));
    let roll = vm.roll(program, &program.inputs()).unwrap().into();
    vm.source().finish().unwrap();
    roll
}

#[test]
fn dice_stand_in_their_places() {
    for (formula, dice, expected) in [
        ("1d20+5-1d4*2", "11 2", r"1d20 (11) + 5 - 1d4 (2) \* 2 = 12"),
        ("1d2 > 1 -> 1d8 ; 1d8 + 1", "1 3", "1d2 (**1**) > 1 -> 1d8 ; 1d8 (3) + 1 = 4"),
        ("(1d4)d6", "2 3 5", "(1d4 (2))d6 (3, 5) = 8"),
        ("2d6r1!", "1 6 4 2", "2d6r1! (~~1~~→4, **6**!, 2) = 12"),
        ("3d10>=8f=1", "10 1 5", "3d10>=8f=1 (**10**✓, 1✗, 5) = 0"),
        ("{2d6, 1d8}k1", "2 3 4", "{2d6 (2, 3), 1d8 (4)}k1 (5, ~~4~~) = 5"),
        ("{2d6 + 1}k1", "2 3", "{2d6 (~~2~~, 3) + 1}k1 = 4"),
        ("crit(1d8[fire])", "2 3", r"crit(1d8 (2; 3)\[fire\]) = 5"),
        ("2#1d6 + 1", "2 3", "1d6 (2) + 1 = 3\n1d6 (3) + 1 = 4"),
        (
            "hit = 1d6, 0 > 1d2 -> hit ; hit + hit",
            "2 3 4",
            "0 > 1d2 (**2**) -> hit ; hit (1d6: 3) + hit (1d6: 4) = 7",
        ),
        (
            "g(n) = n > 0 -> 1d6 + g(n - 1), 2#g(1) + g(2)",
            "2 3 4 5 2 3",
            "g(1) (1d6: 2) + g(2) (1d6: 3; 1d6: 4) = 9\ng(1) (1d6: 5) + g(2) (1d6: 2; 1d6: 3) = 10",
        ),
        ("p = 2d6, {p[0]}k1 + 1", "2 3", r"{p\[0\] (2d6: ~~2~~, 3)}k1 + 1 = 4"),
        ("both = 2#1d6, both", "2 3", "1d6 (2) = 2\n1d6 (3) = 3"),
        ("２ｄ６ − 1", "2 3", "２ｄ６ (2, 3) − 1 = 4"),
        ("hp = 9, $hp -= 1d6", "2", "$hp -= 1d6 (2) = 7\nhp is now 7"),
        ("d{\"*a*\"}", "*a*", r#"d{"\*a\*"} (\*a\*) = \*a\*"#),
    ] {
        assert_eq!(rolled(&compile(formula).unwrap(), dice).as_roll().markdown(2000), expected);
    }
}

#[test]
fn precompiled_dice_keep_their_places_unless_stripped() {
    let library = Compiler::new().library_of([("axe", "1d8 + 2")]).unwrap().output;
    let shown = [library.to_bytes(), library.to_stripped_bytes()].map(|bytes| {
        rolled(&Library::from_bytes(&bytes).unwrap().get("axe").unwrap(), "5")
            .as_roll()
            .markdown(99)
    });
    assert_eq!(shown, ["1d8 (5) + 2 = 7", "1d8 + 2 (1d8: 5) = 7"]);
}

#[test]
fn a_reply_fits_any_budget_with_whole_markup_and_whole_numbers() {
    let long = format!("1000d6kh3 /* {} */", "🎲*".repeat(200));
    for text in
        ["100#10d100dl3 for `@everyone`", "500 #+ 2d6r1 - 2d6>=7", &long, "\"*\", $a_b := 123456"]
    {
        let message = Message::new(text);
        let (compiled, mut vm) =
            (Compiler::new().compile(message.formula()).unwrap(), Vm::seeded(1));
        let roll = vm.roll(&compiled.output, &compiled.output.inputs()).unwrap();
        for budget in (0..130).chain([500, 2000]) {
            let reply = message.reply(&roll, &compiled.warnings, budget);
            assert!(reply.encode_utf16().count() <= budget, "{budget}: {reply}");
            let markup = reply.replace(r"\*", "");
            assert!(
                ["**", "~~"].iter().all(|mark| markup.matches(mark).count() % 2 == 0),
                "{reply}"
            );
            assert!(
                !reply.contains("@e")
                    && (!reply.contains("123") || reply.contains("123456") || reply.contains(":=")),
                "{reply}"
            );
            let first = roll.value().to_string();
            assert!(budget < 20 || reply.contains(&first), "{budget}: {reply}");
        }
    }
}

#[test]
fn words_after_a_formula_are_its_comment() {
    for (text, formula, comment) in [
        ("/roll 1d20", "1d20", None),
        ("  !R1d20 + 5  to hit AC 15 ", "1d20 + 5", Some("to hit AC 15")),
        ("/r sword at the orc's head, twice", "sword", Some("at the orc's head, twice")),
        ("1d100 xp", "1d100", Some("xp")),
        ("1d20 save", "1d20", Some("save")),
        ("1d20 dex save", "1d20", Some("dex save")),
        ("1d6, 1d8 [fire] 공격", "1d6, 1d8 [fire]", Some("공격")),
        ("1d20 @everyone `x`", "1d20", Some("@everyone `x`")),
        ("1d20+5 (stealth)", "1d20+5", Some("(stealth)")),
        ("1d20+5 2nd attack", "1d20+5", Some("2nd attack")),
        ("1d20 🎲", "1d20", Some("🎲")),
        ("1d20 # 2nd try", "1d20", Some("2nd try")),
        ("3#1d6 // kept", "3#1d6 // kept", None),
    ] {
        let message = Message::new(text);
        assert_eq!((message.formula(), message.comment()), (formula, comment));
        assert!(message.warning().is_none(), "{text}");
    }
}

#[test]
fn words_that_would_change_the_roll_are_no_comment() {
    for text in [
        "4d6 kh3",
        "2d20 kl",
        "2d6 !",
        "2 d6",
        "1d20 5",
        "1d20 d4",
        "2d6 x2",
        "2d6 x 2",
        "1d20 adv",
        "1d20+3 with advantage",
        "4d6 drop lowest",
        "1d20 plus 5",
        "1d20 plus Str",
        "2d20 take highest",
        "2d20 keep best",
        "4d6 best 3",
        "2d6 reroll ones",
        "2d6 explode",
        "8d6 divided by 2",
        "1d6 fire + 1d8 cold",
        "1d20stealth",
        "(1d20 stealth",
        "1d20 + * stealth",
        "/rx 1d20",
        "1d20 (adv)",
        "1d20 (+ Dex)",
        "1d20 (stealth) + Dex",
        "2d20 2nd + 1d4",
        "2 (x)",
        "4 dF",
    ] {
        let message = Message::new(text);
        assert!(message.comment().is_none() && compile(message.formula()).is_err(), "{text}");
    }
    for text in [
        "1d20 attack +5",
        "1d20 stealth+5",
        "1d20 stealth + Dex",
        "1d20 stealth adv",
        "1d20 then 2d6 damage",
    ] {
        assert_eq!(Message::new(text).warning().unwrap().code(), "comment-not-rolled", "{text}");
    }
}

#[test]
fn a_host_can_draw_its_own() {
    let program = compile("burn = 1d4, 1, ((2d(3 * 2)!!kh1) + 3d6>=5)[cold] + burn[fire]").unwrap();
    let pools = &to_value(rolled(&program, "6 1 6 2 5 6 1 3")).unwrap()["results"][1]["pools"];
    let [chained, counted, named] = [0, 1, 2].map(|pool| &pools[pool]);
    assert_eq!(
        (&chained["dice"][0]["chain"], &chained["dice"][1]["sides"]),
        (&json!([6, 6, 2]), &json!(6))
    );
    assert!(chained["dice"][1].get("chain").is_none());
    let facts =
        [chained, counted, named].map(|pool| json!([pool["span"], pool["total"], pool["label"]]));
    assert_eq!(
        facts,
        [json!([[2, 16], 14, "cold"]), json!([[20, 26], 2, "cold"]), json!([[36, 40], 3, "fire"])]
    );
}
