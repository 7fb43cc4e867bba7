//! What is rolled, in each engine's notation, and the plain Rust that a game would write instead.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::Rng;

/// The generator of the plain loops.
pub type Generator = Xoshiro256PlusPlus;

/// One thing to roll.
#[derive(Clone, Copy)]
pub struct Workload {
    /// Its name in tables.
    pub name: &'static str,
    /// Its formula.
    pub formula: &'static str,
    /// The same for xdy, tyche and caith, where they can express it.
    pub peers: [Option<&'static str>; 3],
    /// Fills a slice with rolls, by hand.
    pub plain: fn(&mut Generator, &mut [f64]),
}

/// One unbiased draw.
#[inline(always)]
pub fn die(rng: &mut Generator, sides: u64) -> u64 {
    loop {
        let wide = u128::from(rng.next_u64()) * u128::from(sides);
        // The first test nearly always passes, which spares dice of unknown sides a division.
        if wide as u64 >= sides || wide as u64 >= sides.wrapping_neg() % sides {
            return (wide >> 64) as u64 + 1;
        }
    }
}

/// The sum of some dice.
#[inline(always)]
pub fn dice(rng: &mut Generator, count: u64, sides: u64) -> u64 {
    (0..count).map(|_| die(rng, sides)).sum()
}

#[inline(always)]
fn ability_score(rng: &mut Generator) -> u64 {
    let faces = [(); 4].map(|()| die(rng, 6));
    faces.iter().sum::<u64>() - faces.into_iter().fold(6, u64::min)
}

#[inline(always)]
fn best_five_of_ten(rng: &mut Generator) -> u64 {
    let mut best = [0; 5];
    for _ in 0..10 {
        let mut face = die(rng, 10);
        best.iter_mut().for_each(|kept| (*kept, face) = (face.max(*kept), face.min(*kept)));
    }
    best.iter().sum()
}

#[inline(always)]
fn exploding(rng: &mut Generator) -> u64 {
    let (mut total, mut left) = (0, 3);
    while left > 0 {
        let face = die(rng, 6);
        (total, left) = (total + face, left - u64::from(face != 6));
    }
    total
}

/// 0 for a miss, 1 for a hit and 2 for a critical.
#[inline(always)]
fn to_hit(rng: &mut Generator) -> u64 {
    match die(rng, 20) {
        20 => 2,
        natural => u64::from(natural > 1 && natural + 7 >= 15),
    }
}

#[inline(always)]
fn round(rng: &mut Generator) -> u64 {
    let (mut total, mut sneak_dice) = (0, 3);
    for _ in 0..2 {
        if let hit @ 1.. = to_hit(rng) {
            total += dice(rng, hit * (1 + std::mem::take(&mut sneak_dice)), 6) + 4;
        }
    }
    total
}

#[inline(always)]
fn vampire(rng: &mut Generator) -> u64 {
    let faces = [(); 8].map(|()| die(rng, 10));
    let count = |least| faces.iter().filter(|&&face| face >= least).count() as u64;
    count(6) + count(10) / 2 * 2
}

macro_rules! workload {
    ($name:expr, $formula:expr, $peers:expr, |$rng:ident| $roll:expr) => {
        Workload {
            name: $name,
            formula: $formula,
            peers: $peers,
            plain: |state, out| {
                let $rng = &mut state.clone();
                out.iter_mut().for_each(|total| *total = $roll as i64 as f64);
                state.clone_from($rng);
            },
        }
    };
    ($formula:expr, $peers:expr, |$rng:ident| $roll:expr) => {
        workload!($formula, $formula, $peers, |$rng| $roll)
    };
    ($formula:expr, |$rng:ident| $roll:expr) => {
        workload!($formula, [Some($formula); 3], |$rng| $roll)
    };
}

/// The pools, over which the means are taken.
pub const POOLS: [Workload; 10] = [
    workload!("1d20+5", |rng| die(rng, 20) + 5),
    workload!("3d6", |rng| dice(rng, 3, 6)),
    workload!(
        "2d20kh1+7",
        [Some("2d20 drop lowest 1+7"), Some("2d20kh1+7"), Some("2d20K1+7")],
        |rng| die(rng, 20).max(die(rng, 20)) + 7
    ),
    workload!("4d6kh3", [Some("4d6 drop lowest 1"), Some("4d6kh3"), Some("4d6K3")], |rng| {
        ability_score(rng)
    }),
    workload!("8d6", |rng| dice(rng, 8, 6)),
    workload!("2d6+1d8+1d4+5", |rng| dice(rng, 2, 6) + die(rng, 8) + die(rng, 4) + 5),
    workload!("100d6", |rng| dice(rng, 100, 6)),
    workload!(
        "10d10kh5",
        [Some("10d10 drop lowest 5"), Some("10d10kh5"), Some("10d10K5")],
        |rng| best_five_of_ten(rng)
    ),
    workload!("3d6!", [None, Some("3d6x"), Some("3d6ie6")], |rng| exploding(rng)),
    workload!("(1d4)d6", [Some("(1d4)d6"), None, None], |rng| {
        let count = die(rng, 4);
        dice(rng, count, 6)
    }),
];

/// Programs that no peer can express. The last is too wide for one table.
pub const PROGRAMS: [Workload; 4] = [
    workload!(
        "attack",
        "r = 1d20, r[0] == 20 -> 4d6 + 4 ; r[0] > 1 && r[0] + 7 >= 15 -> 2d6 + 4 ; 0",
        [None; 3],
        |rng| match to_hit(rng) {
            0 => 0,
            hit => dice(rng, 2 * hit, 6) + 4,
        }
    ),
    workload!(
        "round",
        "used = 0, r = 1d20, h = r[0] == 20 -> 2 ; r[0] > 1 && r[0] + 7 >= 15, \
         sneak(n) = used -> 0 ; $used := 1 ... (3 * n)d6, \
         hit = h[0] -> (h[0])d6 + 4 + sneak(h[0]) ; 0, 2 #+ hit",
        [None; 3],
        |rng| round(rng)
    ),
    workload!("vampire", "p = 8d10, ({p[0]}>=6) + 2 * floor(({p[0]}=10) / 2)", [None; 3], |rng| {
        vampire(rng)
    }),
    workload!("wide", "1d1000*1d1000*1d1000+4d6kh3", [None; 3], |rng| die(rng, 1000)
        * die(rng, 1000)
        * die(rng, 1000)
        + ability_score(rng)),
];
