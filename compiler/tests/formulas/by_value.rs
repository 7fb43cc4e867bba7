//! Keeping and dropping dice by their values, on every engine. No native notation spells that, so
//! these tests write a modifier that takes the same number, and swap it in the bytecode.

use rollvm::internal::{Compare, Effort, End, Modifier, Point, Unit, program, unit_of, verify};
use rollvm::{ColumnSampler, Engine, Fate, Limits, Program, Scripted, Vm};

use crate::agreement::{Compared, check_unit};
use crate::roads::{Pair, Share};
use crate::with_dice;

/// In a pool, `cs` stands for keeping the dice that match, and `cf` for dropping them. In a group,
/// `dh2` stands for dropping the dice that show 2.
fn unit(formula: &str) -> Unit {
    let mut unit = Unit::clone(unit_of(&rollvm_compiler::compile(formula).unwrap()));
    for modifier in unit.pools.iter_mut().flat_map(|site| &mut site.dice.modifiers) {
        match *modifier {
            Modifier::Critical(Some(point)) => *modifier = Modifier::KeepIf(point),
            Modifier::Fumble(Some(point)) => *modifier = Modifier::DropIf(point),
            _ => {}
        }
    }
    let asked = unit.groups.iter_mut().flat_map(|site| &mut site.dice.questions).flatten();
    for modifier in asked.filter(|modifier| **modifier == Modifier::Drop(End::Highest, ())) {
        *modifier = Modifier::DropIf(Point { compare: Compare::Equal, number: () });
    }
    unit
}

fn by_value(formula: &str) -> Program {
    program(verify(unit(formula)).unwrap(), Effort::Full).unwrap()
}

#[test]
fn only_the_dice_that_stay_are_added_counted_or_rerolled() {
    for (formula, faces, total) in [
        ("4d6cs=3", "6,6,5,4", "0"),
        ("4d6cs>4", "6,6,5,4", "17"),
        ("4d6cf<3", "1,2,3,4", "7"),
        ("4d6cs>1kl1", "1,5,3,4", "3"),
        ("4d6kl2cs>1", "1,5,3,4", "3"),
        ("3d6cf=1ro<3", "1,2,6,5", "11"),
        ("4d6cf=6>=4", "6,5,4,1", "2"),
        ("{1d6, 1d6, 1d6}dh2kl1", "2,5,4", "4"),
        ("p = 3d6, {p[0]}dh2, {p[0]}kl2dh2", "2,5,1", "6, 1"),
    ] {
        let program = by_value(formula);
        assert_eq!(
            with_dice(&program, &program.inputs(), faces).as_deref(),
            Ok(total),
            "{formula}"
        );
    }
}

#[test]
fn the_trace_shows_the_others_as_dropped() {
    for formula in ["3d6cf=2", "{3d6}dh2"] {
        let (program, mut vm) = (by_value(formula), Vm::new(Scripted::new([2, 5, 2])));
        let roll = vm.roll(&program, &program.inputs()).unwrap();
        let dice = roll.results().flat_map(|result| result.pools()).flat_map(|pool| pool.dice());
        assert_eq!(Vec::from_iter(dice.map(|die| die.is(Fate::Dropped))), [true, false, true]);
    }
}

#[test]
fn rolls_odds_and_samples_agree_beside_every_other_modifier() {
    let others =
        ["", "kh2", "dl1", "!o", "!", "!!", "ro1", "r1", "u", "uo", "min2", "max1.5", "cf=3"];
    let mut formulas = Vec::new();
    for (other, own) in
        others.iter().flat_map(|other| ["cs>1", "cf=2", "cs<>3"].map(|own| (other, own)))
    {
        formulas.push(format!("3d4{other}sa{own}"));
        formulas.push(format!("2d{{1,2:2,5}}{own}sa{other}"));
        formulas.push(format!("3d4{own}sa{other}sa>=3"));
    }
    for asked in ["dh2", "dh2kl1", "kh2dh3", "dh2>=2", "dh1kh2dh3kl1", "dh2dh3dl1=4"] {
        formulas.push(format!("{{2d4 + 1d3}}{asked}"));
        formulas.push(format!("{{1d4, 1d3 / 2, 2d2}}{asked}"));
        formulas.push(format!("p = 3d4ro1, 10 * ({{p[0]}}{asked}) + p[0]"));
    }
    let compared = formulas.iter().map(|formula| check_unit(&unit(formula), formula, 4000));
    let compared = Vec::from_iter(compared);
    assert!(compared.iter().all(|&reached| reached >= Compared::SomeOdds), "{compared:?}");
    assert!(compared.iter().filter(|&&reached| reached == Compared::AllOdds).count() > 70);
}

#[test]
fn the_odds_of_a_large_pool_need_no_list_of_its_hands() {
    let program = by_value("200d20cs>10");
    assert_eq!(program.odds(&program.inputs()).unwrap().first().mean(), Some(200.0 * 155.0 / 20.0));
}

#[test]
fn tuned_code_and_lanes_take_its_number_from_an_input() {
    let mut share = Share::default();
    for formula in ["(a)d6cs>(b) + 1", "(a)d6cf=(b)kl2", "{(a)d6}dh(b)kl1"] {
        let pair = Pair::of_unit(&unit(formula), formula);
        for (seed, b) in (0..).zip([0.0, 1.0, 2.5, 3.0, 6.0]) {
            pair.check_with(&[("a", 4.0), ("b", b)], Limits::default(), seed, &mut share);
        }
    }
    assert_eq!((share.succeeded, share.tuned), (75, 75));

    let program = by_value("5d6cs>(b)");
    let mut sampler = ColumnSampler::new(&program, &program.inputs(), &["b"], 1).unwrap();
    let (above, mut totals) =
        (Vec::from_iter((0..2000).map(|row| f64::from(5 + row % 2))), [0.0; 2000]);
    sampler.fill(&[&above], &mut totals).unwrap();
    assert_eq!(sampler.engine(), Engine::Lanes);
    assert!(totals.chunks(2).all(|pair| pair[0] % 6.0 == 0.0 && pair[1] == 0.0));
    assert!((totals.iter().sum::<f64>() / 1000.0 - 5.0).abs() < 0.6);
}
