//! The other dice engines, each parsed once and given its fastest generator.

use std::hint::black_box;

use rand_xoshiro::rand_core::SeedableRng;
use rand_xoshiro_06::rand_core::SeedableRng as _;

use crate::contenders::truth;
use crate::entities::Crowd;
use crate::timing::{Work, repeating};
use crate::workloads::{Generator, Workload};

/// A roll by each peer that can express the workload.
pub fn rolls(workload: &Workload) -> Vec<(&'static str, Work<'static>)> {
    let (truth, [xdy, tyche, caith]) = (truth(workload), workload.peers);
    let xdy = xdy.map(|text| {
        let (mut evaluator, mut rng) =
            (xdy::Evaluator::new(xdy::compile(text).unwrap()), Generator::seed_from_u64(1));
        (
            "xdy",
            truth.rolling(move || {
                black_box(evaluator.evaluate([], &mut rng).unwrap()).result.into()
            }),
        )
    });
    let tyche = tyche.map(|text| {
        let (parsed, mut roller) =
            (text.parse::<tyche::Expr>().unwrap(), tyche::dice::roller::FastRand::with_seed(1));
        (
            "tyche",
            truth.rolling(move || {
                black_box(&parsed).eval(&mut roller).unwrap().calc().unwrap().into()
            }),
        )
    });
    let caith = caith.map(|text| {
        let (roller, mut rng) = (
            caith::Roller::new(text).unwrap(),
            rand_xoshiro_06::Xoshiro256PlusPlus::seed_from_u64(1),
        );
        (
            "caith",
            truth.rolling(move || {
                roller.roll_with(&mut rng).unwrap().as_single().unwrap().get_total() as f64
            }),
        )
    });
    [xdy, tyche, caith].into_iter().flatten().collect()
}

/// The peers' compiling, parsing and odds.
pub fn preparations(workload: &Workload) -> Vec<(&'static str, Work<'static>)> {
    let [xdy, tyche, _] = workload.peers;
    let mut work = Vec::new();
    if let Some(text) = xdy {
        let evaluator = xdy::Evaluator::new(xdy::compile(text).unwrap());
        let odds = move || {
            evaluator
                .plan_distribution([])
                .unwrap()
                .build(xdy::Budget::UNLIMITED, &xdy::Unobserved)
                .unwrap()
        };
        truth(workload).check(odds().mean().to_f64());
        work.push(("xdy compile", repeating(move || xdy::compile(black_box(text)).unwrap())));
        work.push(("xdy odds", repeating(odds)));
    }
    work.extend(tyche.map(|text| {
        ("tyche parse", repeating(move || black_box(text).parse::<tyche::Expr>().unwrap()))
    }));
    work
}

/// LuaJIT running a game's whole loop itself, over a table for each entity and with its own generator.
pub fn luajit(crowd: &Crowd) -> Work<'static> {
    let (names, body) = (crowd.names.join(", "), crowd.game.lua);
    let reads: Vec<String> = (1..=crowd.names.len()).map(|at| format!("stats[{at}]")).collect();
    let source = format!(
        "local entities = ...
         local random, floor, min, max, abs = math.random, math.floor, math.min, math.max, math.abs
         local function d(sides) return random(sides) end
         local function sum(count, sides)
           local total = 0
           for _ = 1, count do total = total + random(sides) end
           return total
         end
         return function()
           local total = 0
           for entity = 1, #entities do
             local stats, out = entities[entity]
             local {names} = {}
             do {body} end
             total = total + out
           end
           return total / #entities
         end",
        reads.join(", ")
    );
    let lua = mlua::Lua::new();
    let turn: mlua::Function =
        lua.load(source).call(crowd.stats.clone()).expect("the loop compiles");
    // Only the mean comes back, so that Lua is not charged for crossing into Rust.
    crowd.turns(move |out| {
        let _alive = &lua;
        out.fill(turn.call(()).expect("the loop runs"));
    })
}
