//! The card pack: every trigger, condition, operation and scope, and whole hands worked out by hand.

use std::collections::BTreeSet;

use rollvm::Scripted;
use rollvm::rules::{Data, Event, RuleSet, World};

use crate::{compile, fire};

const PACK: &str = include_str!("../../../examples/rules/cards/cards.toml");
const ITEMS: &str = include_str!("../../../examples/rules/cards/items.csv");
const OWNERS: &str = r#"{"owners":[{"id":"left","owner":"none","group":"joker"},{"id":"it","owner":"it","group":"joker"},
    {"id":"right","owner":"none","group":"joker"},{"id":"t1","owner":"none","group":"consumable"},
    {"id":"t2","owner":"none","group":"consumable"}],
    "set":{"money":12,"ids":{"selected":["s1","s2"],"hand":["h1","h2"],"deck":["d1","d2"]}}}"#;

/// The pack with rows of the owner `it`, each a trigger, a condition and an operation. A variant's
/// name is followed by its cells, as in `Money n=3 compare=AtMost`.
fn pack(rows: &[[&str; 3]]) -> RuleSet {
    let cells = |(order, [trigger, condition, operation]): (usize, &[&str; 3])| {
        let mut cells =
            vec![("order".to_owned(), order.to_string()), ("trigger".into(), (*trigger).into())];
        for (side, variant) in [("condition", condition), ("operation", operation)] {
            for (name, text) in
                variant.split(' ').map(|it| it.split_once('=').unwrap_or(("$type", it)))
            {
                let is_rows = ["ranks", "suits", "scope"].contains(&name);
                cells.push((
                    if is_rows { name.into() } else { format!("{side}.{name}") },
                    text.into(),
                ));
            }
        }
        cells
    };
    let rows: Vec<_> = rows.iter().enumerate().map(cells).collect();
    let columns: BTreeSet<&str> = rows.iter().flatten().map(|cell| cell.0.as_str()).collect();
    let mut sheet = format!("owner,{}\n", Vec::from_iter(columns.clone()).join(","));
    for row in &rows {
        let text =
            |column: &&str| row.iter().find(|cell| cell.0 == *column).map_or("", |cell| &cell.1);
        sheet += &format!("it,{}\n", columns.iter().map(text).collect::<Vec<_>>().join(","));
    }
    let compiled = compile(PACK, sheet).unwrap();
    assert!(compiled.warnings.is_empty(), "{:?}", compiled.warnings);
    compiled.output
}

fn world(rows: &[[&str; 3]]) -> World {
    let mut world = World::new(&pack(rows), 1);
    fire(&mut world, OWNERS);
    world
}

/// An event with facts such as `money=3 subject.rank=Ace`.
fn event(trigger: &str, facts: &str) -> Event {
    let (mut event, mut subject) = (Event::new(trigger), Vec::new());
    for (name, value) in facts.split(' ').filter_map(|fact| fact.split_once('=')) {
        match name.split_once('.') {
            Some(("subject", field)) => subject.push((field, value)),
            Some(("data", field)) => event = event.data(field, value),
            _ => event = event.set(name, value),
        }
    }
    event.subjects([Data::record(subject)])
}

fn log(world: &mut World, event: &Event) -> String {
    world.fire(event).unwrap().iter().map(ToString::to_string).collect::<Vec<_>>().join(" | ")
}

fn distinct_names<'a>(variants: impl IntoIterator<Item = &'a str>) -> usize {
    variants.into_iter().filter_map(|it| it.split(' ').next()).collect::<BTreeSet<_>>().len()
}

#[test]
fn every_trigger_reaches_its_own_rows() {
    let triggers: Vec<String> =
        pack(&[["Passive", "Always", "Nothing"]]).triggers().map(str::to_owned).collect();
    let operations: Vec<String> =
        (0..triggers.len()).map(|at| format!("SetMoney money={at}")).collect();
    let rows: Vec<_> =
        triggers.iter().zip(&operations).map(|(on, does)| [on, "Always", does]).collect();
    let mut world = world(&rows);
    for (at, trigger) in triggers.iter().enumerate() {
        assert_eq!(
            log(&mut world, &Event::new(trigger)).trim_end_matches(" | score = 0"),
            format!("money = {at}")
        );
    }
    assert_eq!(triggers.len(), 24);
}

/// A condition, facts under which it holds, and facts under which it does not.
#[rustfmt::skip]
const CONDITIONS: [(&str, &str, &[&str]); 38] = [
    ("Always", "", &[]),
    ("CardRankSet ranks=Two;Ace", "subject.rank=Ace", &["subject.rank=King"]),
    ("CardEnhancement enhancement=Glass", "subject.enhancement=Glass", &[""]),
    ("CardEnhanced", "subject.enhancement=Gold", &[""]),
    ("CardSeal seal=Red", "subject.seal=Red", &[""]),
    ("CardEdition edition=Foil", "subject.edition=Foil", &[""]),
    ("CardCount n=3 compare=AtMost", "play.cards=3", &["play.cards=4"]),
    ("Money n=5 compare=AtLeast", "money=5", &["money=4"]),
    ("DiscardsLeft n=1 compare=Exactly", "round.discards_left=1", &["", "round.discards_left=2"]),
    ("HandsLeft n=2 compare=AtLeast", "round.hands_left=3", &["round.hands_left=1"]),
    ("DiscardsUnused", "", &["round.discards_used=1"]),
    ("FirstHand", "round.hands_played=1", &["round.hands_played=2"]),
    ("LastHand", "", &["round.hands_left=1"]),
    ("FirstDiscard", "round.discards_used=1", &["round.discards_used=2"]),
    ("EveryNHands n=3", "hands_this_run=6", &["", "hands_this_run=4"]),
    ("FirstHandSingleCard", "round.hands_played=1 play.cards=1", &["round.hands_played=1", "play.cards=1"]),
    ("FirstHandSingleRank ranks=Six", "round.hands_played=1 play.cards=1 play.ranks=Six",
        &["round.hands_played=1 play.cards=1 play.ranks=Ten", "play.cards=1 play.ranks=Six"]),
    ("FirstDiscardSingleCard", "round.discards_used=1 play.cards=1", &["round.discards_used=1", "play.cards=1"]),
    ("BlindKind blind=Boss", "round.blind=Boss", &[""]),
    ("BossTriggered", "round.boss_triggered=true", &[""]),
    ("ScoreRatioAtLeast num=1 den=4", "score=25 round.goal=100", &["score=24 round.goal=100", "score=9"]),
    ("ConsumableKind consumable=Planet", "data.kind=Planet", &["data.kind=Tarot"]),
    ("DeckEnhancedAtLeast n=16", "deck.enhanced=16", &["deck.enhanced=15"]),
    ("HandIs hand=Pair", "play.hand=Pair", &["play.hand=TwoPair play.includes=Pair"]),
    ("HandContains hand=Pair", "play.includes=TwoPair;Pair", &["play.includes=TwoPair"]),
    ("HandContainsRankAndHand hand=Straight ranks=Ace", "play.includes=Straight play.ranks=Two;Ace",
        &["play.includes=Straight play.ranks=Two", "play.ranks=Ace"]),
    ("HandRepeated", "play.is_repeated=true", &[""]),
    ("IsMostPlayedHand", "play.is_most_played=true", &[""]),
    ("NotMostPlayedHand", "", &["play.is_most_played=true"]),
    ("CardSuit suit=Club", "subject.suits=Heart;Club", &["", "subject.suits=Heart"]),
    ("AllSuitsPresent", "play.all_suits=true", &[""]),
    ("SuitPair suit=Club", "play.paired_suits=Club", &["play.paired_suits=Heart"]),
    ("AllHeldSuit suits=Spade;Club", "held.cards=3 held.suits=Club;Spade", &["", "held.cards=2 held.suits=Club;Heart"]),
    ("CardIsFace", "subject.is_face=true", &[""]),
    ("FaceScored", "play.faces=1", &[""]),
    ("NoFaceScored", "", &["play.faces=1"]),
    ("DiscardedFaceAtLeast n=3", "play.faces=3", &["play.faces=2"]),
    ("TargetMatch target=Suit", "subject.matches=Rank;Suit", &["subject.matches=Rank play.matches=Hand"]),
];

/// A condition, and whether it holds each time that `Charge` has gone down by one from 3.
const COUNTER_CONDITIONS: [(&str, [bool; 3]); 4] = [
    ("ChargeLeft", [true, true, false]),
    ("CounterAtMost counter=Charge n=1", [false, true, true]),
    ("CounterAtLeast counter=Charge n=1", [true, true, false]),
    ("CounterAtLeast counter=Charge n=1 consume=true", [true, false, false]),
];

#[test]
fn every_condition_holds_and_fails() {
    for (condition, holds, fails) in CONDITIONS {
        let trigger = if holds.starts_with("data.") { "OnConsumableUsed" } else { "OnCardScored" };
        let world = world(&[[trigger, condition, "AddChips chips=1"]]);
        assert_eq!(log(&mut world.clone(), &event(trigger, holds)), "chips = 1", "{condition}");
        for facts in fails {
            assert_eq!(log(&mut world.clone(), &event(trigger, facts)), "", "{condition}: {facts}");
        }
    }
    for (condition, expected) in COUNTER_CONDITIONS {
        let drain = ["OnUse", "Always", "GrowSelf counter=Charge step=-1 init=3 reset=Never"];
        let mut world = world(&[drain, ["OnUse", condition, "DisableBoss"]]);
        let held = [(); 3].map(|()| log(&mut world, &Event::new("OnUse")).contains("DisableBoss"));
        assert_eq!(held, expected, "{condition}");
    }
    assert_eq!(
        distinct_names(CONDITIONS.iter().map(|it| it.0).chain(COUNTER_CONDITIONS.map(|it| it.0))),
        41
    );
}

/// An operation, facts, and its log. Money starts at 12.
#[rustfmt::skip]
const OPERATIONS: [(&str, &str, &str); 34] = [
    ("AddChips chips=5", "chips=1", "chips = 6"),
    ("AddMult mult=5", "", "mult = 10005"),
    ("MulMult mult=15000", "mult=-3", "mult = -5"),
    ("PerUnit unit=JokerCount mode=AddMult value=3 cap=1", "units.JokerCount=4", "mult = 10012"),
    ("PerUnit unit=Money mode=AddChips value=2", "", "chips = 24"),
    ("PerUnit unit=Money mode=AddChips value=2", "money=-4", ""),
    ("PerUnit unit=MoneyPer5 mode=AddMoney value=1", "", "money = 14"),
    ("PerUnit unit=DiscardsLeft mode=AddMoney value=3 cap=5", "round.discards_left=2", "money = 17"),
    ("PerUnit unit=HandsLeft mode=MulMult value=10000", "", "mult = 0"),
    ("PerUnit unit=CardsPlayed mode=MulMult value=2000 base_value=10000", "play.cards=3", "mult = 16000"),
    ("PerUnit unit=HandsPlayedThisRun mode=MulEach value=15000", "mult=3 hands_this_run=3", "mult = 9"),
    ("PerUnit unit=DeckRankCount mode=AddChips value=1 ranks=Nine;Ten", "deck.ranks=Nine;Ace;Ten;Nine", "chips = 3"),
    ("PerUnit unit=DeckEnhancementCount mode=AddChips value=1 enhancement=Stone", "deck.enhancements=Stone;Gold", "chips = 1"),
    ("PerUnit unit=JokerRarityCount mode=AddChips value=1 rarity=Rare", "joker_rarities=Rare;Rare", "chips = 2"),
    ("PerUnit unit=SelfCounterMoney mode=AddMoney value=1", "", ""),
    ("RandomRange mode=AddChips min=-4 max=-4", "", "chips = -4"),
    ("RandomRange mode=AddMult min=7 max=7", "", "mult = 10007"),
    ("AddMoney money=9", "", "money = 21"),
    ("AddMoney money=9 cap=4", "", "money = 16"),
    ("SetMoney money=0", "", "money = 0"),
    ("MulMoney", "", "money = 12"),
    ("MulMoney value=20000 cap=20", "", "money = 24 | money = 20"),
    ("GrowSelf counter=MultMul step=500 reset=Never", "", "it: MultMul = 10500"),
    ("GrowSelf counter=Tick step=5 init=8 cap=10 reset=Never", "", "it: Tick = 13 | it: Tick = 10"),
    ("GrowSelf counter=Tick step=-5 reset=Never", "", "it: Tick = -5 | it: Tick = 0"),
    ("GrowSelf counter=Tick step=-5 floor=-2 reset=Never", "", "it: Tick = -5 | it: Tick = -2"),
    ("GrowSelf counter=Tick step=1 floor=9 reset=Never", "", "it: Tick = 1"),
    ("ResetSelf counter=MultMul", "", "it: MultMul = 10000"),
    ("GrowOthers counter=SellValue step=-1 scope=AllOtherJokers", "", "left: SellValue = -1 | right: SellValue = -1"),
    ("Nothing", "", ""),
    ("ChangeRule rule=HandSize value=-1 absolute=TRUE suits=Heart;Club", "",
        r#"ChangeRule(rule: "HandSize", value: -1, absolute: true, suits: ["Heart","Club"])"#),
    ("ChangeRuleByCounter rule=Hands counter=MultMul", "", r#"ChangeRuleByCounter(rule: "Hands", counter: "MultMul", value: 10000)"#),
    ("CreateCard create=Joker count=2 random=false", "", r#"CreateCard(create: "Joker", count: 2, random: false)"#),
    ("Custom handler=hatch", "", r#"Custom(handler: "hatch")"#),
];

/// The host's other operations, whose commands carry their cells.
#[rustfmt::skip]
const COMMANDS: [&str; 19] = [
    "LevelUpHand hand_pick=Played levels=2", "AddCard create=PlayingCard count=1 card_class=Ace seal=Red",
    "DestroyCard count=2", "ModifyCard modify=Suit suit=Club", "CardTrait trait=AnySuit",
    "ModifyJoker edition=Foil", "DestroyJoker pick=Right", "CopyJoker pick=Leftmost", "FlipJokers",
    "DisableRandomJoker", "Debuff debuff=BySuit suit=Heart", "DisableBoss", "PreventLoss",
    "ShopGift create=Joker rarity=Rare free=true count=1", "DuplicateNextTag", "RerollBoss",
    "Grant create=Tag count=1 ref_id=x sticker=Rental", "ForceDiscard count=2", "DrawFaceDown card_class=Face",
];

#[test]
fn every_operation_has_its_effect() {
    let done = |operation, facts| {
        log(&mut world(&[["OnUse", "Always", operation]]), &event("OnUse", facts))
    };
    for (operation, facts, expected) in OPERATIONS {
        assert_eq!(done(operation, facts), expected, "{operation}");
    }
    for command in COMMANDS {
        let (name, cells) = command.split_once(' ').unwrap_or((command, ""));
        let args = cells.replace(' ', ", ").replace('=', ": ");
        assert_eq!(done(command, "").replace('"', ""), format!("{name}({args})"));
    }
    for (retrigger, chips) in [("Retrigger times=0", "2"), ("Retrigger times=3", "4")] {
        let mut world = world(&[
            ["OnCardHeld", "Always", retrigger],
            ["OnCardHeld", "Always", "AddChips chips=1"],
        ]);
        log(&mut world, &event("OnCardHeld", ""));
        assert_eq!(world.get("chips").unwrap(), chips);
    }
    assert_eq!(
        distinct_names(OPERATIONS.iter().map(|it| it.0).chain(COMMANDS).chain(["Retrigger"])),
        36
    );
}

#[test]
fn a_counter_goes_back_to_its_starting_value() {
    for (reset, expected) in
        [("Never", ["7", "7", "5"]), ("Round", ["5", "5", "5"]), ("Boss", ["7", "5", "5"])]
    {
        let grow = format!("GrowSelf counter=Money step=2 init=5 reset={reset}");
        let mut world =
            world(&[["OnUse", "Always", &grow], ["OnSell", "Always", "ResetSelf counter=Money"]]);
        log(&mut world, &Event::new("OnUse"));
        let after = |trigger| {
            log(&mut world, &Event::new(trigger));
            world.counter("it", "Money").unwrap()
        };
        assert_eq!(["OnRoundEnd", "OnBossDefeated", "OnSell"].map(after), expected, "{reset}");
    }
}

#[test]
fn every_scope_finds_its_targets() {
    // Every die shows 2.
    #[rustfmt::skip]
    let scopes = [
        ("Run", ""), ("SelfTarget", "it"), ("ScoredCard", "AS"), ("HeldCard", "AS"), ("RandomJoker", "it"),
        ("JokerRight", "right"), ("JokerLeftmost", "left"), ("AllOtherJokers", "left, right"),
        ("AllJokers", "left, it, right"), ("RandomConsumable", "t2"), ("AllConsumables", "t1, t2"),
        ("Selected", "s1"), ("RandomInHand", "h2"), ("RandomInDeck", "d2"), ("AllInHand", "h1, h2"),
        ("AllInDeck", "d1, d2"),
    ];
    for (scope, targets) in scopes {
        let mut world = world(&[["OnCardScored", "Always", &format!("FlipJokers scope={scope}")]]);
        let log = world
            .fire_with(&event("OnCardScored", "subject.id=AS"), &mut Scripted::new([2]))
            .unwrap();
        assert_eq!(
            log[0].to_string().trim_start_matches("FlipJokers()").trim_start_matches(" on "),
            targets
        );
    }
    assert_eq!(distinct_names(scopes.map(|it| it.0)), 16);
}

/// The scores of the same hand played several times with these items. Cards are `RANK/SUIT`.
fn scores<const N: usize>(items: &str, facts: &str, scored: &str, held: &str) -> [i64; N] {
    let mut world = World::new(&compile(PACK, ITEMS).unwrap().output, 1);
    let joker = |owner| Data::record([("id", owner), ("owner", owner), ("group", "joker")]);
    world.fire(&Event::default().owners(items.split(' ').map(joker))).unwrap();
    let card = |(rank, suit): (&str, &str)| {
        let is_face = ["Jack", "Queen", "King"].contains(&rank).to_string();
        Data::record([("rank", rank), ("suits", suit), ("is_face", &is_face)])
    };
    let cards = |cards: &str| {
        cards.split(' ').filter_map(|it| it.split_once('/')).map(card).collect::<Vec<_>>()
    };
    [(); N].map(|()| {
        world.fire(&event("OnCardScored", facts).subjects(cards(scored))).unwrap();
        world.fire(&Event::new("OnCardHeld").subjects(cards(held))).unwrap();
        world.fire(&Event::new("OnHandPlayed")).unwrap();
        world.fire(&Event::new("OnScoreResolved")).unwrap();
        world.get("score").unwrap().parse().unwrap()
    })
}

#[test]
fn hands_score_as_worked_out_on_paper() {
    // (2 + 2) × 1.5 = 6 on the first king, and + 4 for the held queen; 30 + 40 chips.
    let pair = "chips=30 mult=20000 play.includes=Pair";
    let items = "red_thread wax_crown twin_kettles royal_pillow";
    assert_eq!(scores(items, pair, "King/Heart King/Spade", "Queen/Club"), [70 * 10]);
    // The crown first: 2 × 1.5 + 2 = 5.
    assert_eq!(scores("wax_crown red_thread", pair, "King/Heart King/Spade", "Two/Club"), [30 * 5]);
    // The ace scores twice: 2 + 2 + 2 + 3 mult. Two odd cards: 30 + 50 chips, and 6 for each of 3 fives.
    let items = "echo_jar red_thread odd_sock tin_whistle brass_scales";
    assert_eq!(
        scores(items, "chips=30 mult=20000 money=17", "Ace/Heart Three/Club Five/Club", "Two/Club"),
        [98 * 9]
    );
    // 1.25 three times is 1.9531, rounded down; × 1.5 is 2.9296; × 2 is 5.8592; × 33 is 193.35.
    let facts = "chips=33 mult=10000 joker_rarities=Rare;Common;Rare;Rare deck.enhancements=Steel;Steel \
                 held.cards=1 held.suits=Club";
    assert_eq!(
        scores("stacked_hats anvil_choir night_ferry", facts, "Two/Club", "Two/Club"),
        [193]
    );
    // Growth shows only in the next hand: the ice goes 60, 40, 20, 0, 0 as the ivy goes 0 to 4.
    let grown = scores("ice_lantern ivy_cutting", "chips=10 mult=10000", "Two/Club", "Two/Club");
    assert_eq!(grown, [70, 50 * 2, 30 * 3, 10 * 4, 10 * 5]);
}
