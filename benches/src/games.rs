//! Formulas as games use them, each with its own inputs for every entity, and the same by hand in
//! Rust and in Lua. The Rust makes the same draws as the formula.

use std::ops::RangeInclusive;

use crate::workloads::Generator;

/// One entity's inputs, in the order that its formula lists them.
pub type Stats = [i64; 8];

/// One formula to roll for many entities.
#[derive(Clone)]
pub struct Game {
    /// Its name in tables.
    pub name: &'static str,
    /// The file whose macros it uses, which may be empty.
    pub file: &'static str,
    /// Its formula.
    pub formula: &'static str,
    /// Each input, and the values that entities have for it.
    pub inputs: Vec<(&'static str, RangeInclusive<i64>)>,
    /// Rolls for each entity, by hand.
    pub plain: fn(&mut Generator, &[Stats], &mut [f64]),
    /// Statements that set `out` from the inputs. They may call `d(sides)` and `sum(count, sides)`.
    pub lua: &'static str,
}

#[inline(always)]
fn die(rng: &mut Generator, sides: i64) -> i64 {
    crate::workloads::die(rng, sides as u64) as i64
}

#[inline(always)]
fn sum(rng: &mut Generator, count: i64, sides: i64) -> i64 {
    (0..count).map(|_| die(rng, sides)).sum()
}

#[inline(always)]
fn exploding(rng: &mut Generator, count: i64, sides: i64) -> i64 {
    let (mut total, mut left) = (0, count);
    while left > 0 {
        let face = die(rng, sides);
        (total, left) = (total + face, left - i64::from(face != sides));
    }
    total
}

/// How many dice reach `high`, and how many show `exact`.
#[inline(always)]
fn two_counts(rng: &mut Generator, count: i64, sides: i64, high: i64, exact: i64) -> [i64; 2] {
    (0..count).map(|_| die(rng, sides)).fold([0, 0], |[reach, show], face| {
        [reach + i64::from(face >= high), show + i64::from(face == exact)]
    })
}

macro_rules! game {
    (
        $name:literal $(in $file:literal)?, $formula:literal, [$($input:ident: $range:expr),*],
        |$rng:ident| $roll:expr, $lua:literal
    ) => {
        Game {
            name: $name,
            file: concat!($(include_str!(concat!("../../examples/", $file, ".roll")))?),
            formula: $formula,
            inputs: vec![$((stringify!($input), $range)),*],
            plain: |state, entities, out| {
                let $rng = &mut state.clone();
                for (total, &[$($input,)* ..]) in out.iter_mut().zip(entities) {
                    *total = $roll as f64;
                }
                state.clone_from($rng);
            },
            lua: $lua,
        }
    };
}

/// Ten shapes that most games' formulas take.
pub fn shapes() -> Vec<Game> {
    vec![
        game!("check", "1d20 + bonus >= dc", [bonus: 0..=10, dc: 10..=20],
            |rng| i64::from(die(rng, 20) + bonus >= dc),
            "out = d(20) + bonus >= dc and 1 or 0"),
        game!("bonus", "2d6 + bonus", [bonus: 0..=10],
            |rng| sum(rng, 2, 6) + bonus,
            "out = d(6) + d(6) + bonus"),
        game!("armour", "max(1, (n)d(s) + power - armour)", [n: 1..=6, s: 4..=12, power: 0..=5, armour: 0..=8],
            |rng| (sum(rng, n, s) + power - armour).max(1),
            "out = max(1, sum(n, s) + power - armour)"),
        game!("critical", "r = 1d20, r[0] == 20 -> (2 * n)d8 + power ; r[0] > 1 && r[0] + hit >= ac -> (n)d8 + power ; 0",
            [n: 1..=3, power: 0..=5, hit: 2..=9, ac: 10..=19],
            |rng| match die(rng, 20) {
                20 => sum(rng, 2 * n, 8) + power,
                natural if natural > 1 && natural + hit >= ac => sum(rng, n, 8) + power,
                _ => 0,
            },
            "local r = d(20)
             if r == 20 then out = sum(2 * n, 8) + power
             elseif r > 1 and r + hit >= ac then out = sum(n, 8) + power else out = 0 end"),
        game!("reroll", "(n)d6ro<3 + power", [n: 1..=4, power: 0..=5],
            |rng| {
                let (mut total, mut low) = (power, 0);
                for face in (0..n).map(|_| die(rng, 6)) {
                    if face < 3 { low += 1 } else { total += face }
                }
                total + sum(rng, low, 6)
            },
            "out = power
             for _ = 1, n do local face = d(6); if face < 3 then face = d(6) end; out = out + face end"),
        game!("explode", "(n)d(s)! + bonus", [n: 1..=3, s: 4..=12, bonus: 0..=3],
            |rng| exploding(rng, n, s) + bonus,
            "out = bonus
             while n > 0 do local face = d(s); out = out + face; if face ~= s then n = n - 1 end end"),
        game!("successes", "(n)d10>=(target)f=1", [n: 3..=10, target: 6..=9],
            |rng| {
                let [successes, failures] = two_counts(rng, n, 10, target, 1);
                successes - failures
            },
            "out = 0
             for _ = 1, n do
               local face = d(10)
               if face >= target then out = out + 1 elseif face == 1 then out = out - 1 end
             end"),
        game!("loot", "r = 1d100 + luck, r[0] > 95 -> 10 * level * 1d6 ; r[0] > 70 -> 3d6 + level ; r[0] > 30 -> 1d6 ; 0",
            [luck: 0..=10, level: 1..=20],
            |rng| match die(rng, 100) + luck {
                96.. => 10 * level * die(rng, 6),
                71.. => sum(rng, 3, 6) + level,
                31.. => die(rng, 6),
                _ => 0,
            },
            "local r = d(100) + luck
             if r > 95 then out = 10 * level * d(6) elseif r > 70 then out = d(6) + d(6) + d(6) + level
             elseif r > 30 then out = d(6) else out = 0 end"),
        game!("fraction", "floor((2d8 + power) * 1.5 * (100 - resist) / 100)", [power: 0..=10, resist: 0..=75],
            |rng| ((sum(rng, 2, 8) + power) as f64 * 1.5 * (100 - resist) as f64 / 100.0) as i64,
            "out = floor((d(8) + d(8) + power) * 1.5 * (100 - resist) / 100)"),
        game!("questions", "p = (n)d10, ({p[0]}>=(target)) + 2 * floor(({p[0]}=10) / 2)", [n: 3..=10, target: 6..=8],
            |rng| {
                let [successes, tens] = two_counts(rng, n, 10, target, 10);
                successes + tens / 2 * 2
            },
            "local tens = 0; out = 0
             for _ = 1, n do
               local face = d(10)
               if face >= target then out = out + 1 end
               if face == 10 then tens = tens + 1 end
             end
             out = out + 2 * floor(tens / 2)"),
    ]
}

/// An entry from each file in `examples/`.
pub fn examples() -> Vec<Game> {
    vec![
        game!("blades" in "blades", "resist", [dice: 0..=4],
            |rng| if dice <= 0 {
                6 - die(rng, 6).min(die(rng, 6))
            } else {
                let faces = (0..dice).map(|_| die(rng, 6));
                let (best, sixes) = faces.fold((0, 0), |(best, sixes), face| (face.max(best), sixes + i64::from(face == 6)));
                if sixes >= 2 { -1 } else { 6 - best }
            },
            "if dice <= 0 then out = 6 - min(d(6), d(6)) else
               local best, sixes = 0, 0
               for _ = 1, dice do
                 local face = d(6); best = max(best, face)
                 if face == 6 then sixes = sixes + 1 end
               end
               out = sixes >= 2 and -1 or 6 - best
             end"),
        game!("cthulhu" in "cthulhu", "percentile <= skill", [skill: 20..=80, bonus: -2..=2],
            |rng| {
                let (tens, units) = (die(rng, 10) - 1, die(rng, 10) - 1);
                let reading = |tens: i64| if tens + units == 0 { 100 } else { 10 * tens + units };
                let others = (0..bonus.abs()).map(|_| reading(die(rng, 10) - 1));
                i64::from(others.fold(reading(tens), |a, b| if bonus > 0 { a.min(b) } else { a.max(b) }) <= skill)
            },
            "local units, best = d(10) - 1, nil
             for _ = 0, abs(bonus) do
               local reading = 10 * (d(10) - 1) + units
               if reading == 0 then reading = 100 end
               best = not best and reading or bonus > 0 and min(best, reading) or max(best, reading)
             end
             out = best <= skill and 1 or 0"),
        game!("dnd5e" in "dnd5e", "attack",
            [ac: 10..=19, to_hit: 2..=9, damage_bonus: 0..=5, weapon_dice: 1..=2, weapon_sides: 4..=12,
             sneak_dice: 0..=2, advantage: 0..=1, disadvantage: 0..=1],
            |rng| {
                let natural = match advantage - disadvantage {
                    1 => die(rng, 20).max(die(rng, 20)),
                    -1 => die(rng, 20).min(die(rng, 20)),
                    _ => die(rng, 20),
                };
                match if natural == 20 { 2 } else { i64::from(natural > 1 && natural + to_hit >= ac) } {
                    0 => 0,
                    times => (sum(rng, times * weapon_dice, weapon_sides) + damage_bonus + sum(rng, times * sneak_dice, 6)).max(0),
                }
            },
            "local r = d(20)
             if advantage > disadvantage then r = max(r, d(20))
             elseif advantage < disadvantage then r = min(r, d(20)) end
             local times = r == 20 and 2 or (r > 1 and r + to_hit >= ac) and 1 or 0
             out = times > 0 and max(0, sum(times * weapon_dice, weapon_sides) + damage_bonus
               + sum(times * sneak_dice, 6)) or 0"),
        game!("fate" in "fate", "attack", [skill: 0..=4, defence: 0..=4],
            |rng| (sum(rng, 4, 3) + skill - sum(rng, 4, 3) - defence).max(0),
            "out = max(0, d(3) + d(3) + d(3) + d(3) + skill - d(3) - d(3) - d(3) - d(3) - defence)"),
        game!("ironsworn" in "ironsworn", "beaten(min(10, 1d6 + stat + adds), challenge, challenge) <> \"miss\"",
            [stat: 1..=3, adds: 0..=2],
            |rng| i64::from((die(rng, 6) + stat + adds).min(10) > die(rng, 10).min(die(rng, 10))),
            "out = min(10, d(6) + stat + adds) > min(d(10), d(10)) and 1 or 0"),
        game!("loot table" in "loot", "worth * level", [level: 1..=20],
            |rng| level * match die(rng, 100) {
                ..=70 => if die(rng, 10) <= 6 { sum(rng, 3, 6) } else { 1 },
                71..=95 => if die(rng, 5) <= 3 { die(rng, 4) * 50 } else { 50 },
                _ => 5000,
            },
            "local r = d(100)
             if r <= 70 then out = d(10) <= 6 and d(6) + d(6) + d(6) or 1
             elseif r <= 95 then out = d(5) <= 3 and d(4) * 50 or 50 else out = 5000 end
             out = out * level"),
        game!("pathfinder2e" in "pathfinder2e", "strike", [modifier: 4..=14, dc: 14..=24],
            |rng| {
                let natural = die(rng, 20);
                let steps = [dc - 9, dc, dc + 10].map(|least| i64::from(natural + modifier >= least));
                let degree = steps.iter().sum::<i64>() + i64::from(natural == 20) - i64::from(natural == 1);
                if degree >= 2 { (degree.min(3) - 1) * (die(rng, 8) + 4) } else { 0 }
            },
            "local r = d(20); local total = r + modifier
             local degree = (total > dc - 10 and 1 or 0) + (total >= dc and 1 or 0)
               + (total >= dc + 10 and 1 or 0) + (r == 20 and 1 or 0) - (r == 1 and 1 or 0)
             out = degree >= 2 and (min(3, degree) - 1) * (d(8) + 4) or 0"),
        game!("savage-worlds" in "savage-worlds", "raises", [r#trait: 4..=12, modifier: -2..=2, target: 4..=8],
            |rng| ((exploding(rng, 1, r#trait).max(exploding(rng, 1, 6)) + modifier - target) >> 2).max(0),
            "local a, b, face = 0, 0
             repeat face = d(trait); a = a + face until face ~= trait
             repeat face = d(6); b = b + face until face ~= 6
             out = max(0, floor((max(a, b) + modifier - target) / 4))"),
        game!("shadowrun" in "shadowrun", "with_edge", [dice: 4..=12, edge: 1..=5],
            |rng| {
                let (mut hits, mut left) = (0, dice + edge);
                while left > 0 {
                    let face = die(rng, 6);
                    (hits, left) = (hits + i64::from(face >= 5), left - i64::from(face != 6));
                }
                hits
            },
            "local left = dice + edge; out = 0
             while left > 0 do
               local face = d(6)
               if face >= 5 then out = out + 1 end
               if face ~= 6 then left = left - 1 end
             end"),
        game!("vampire5" in "vampire5", "successes", [dice: 3..=10, hunger: 0..=5],
            |rng| {
                let [ordinary, hungry] = [(dice - hunger).max(0), dice.min(hunger)].map(|count| two_counts(rng, count, 10, 6, 10));
                ordinary[0] + hungry[0] + (ordinary[1] + hungry[1]) / 2 * 2
            },
            "local tens = 0; out = 0
             for _ = 1, dice do
               local face = d(10)
               if face >= 6 then out = out + 1 end
               if face == 10 then tens = tens + 1 end
             end
             out = out + 2 * floor(tens / 2)"),
    ]
}
