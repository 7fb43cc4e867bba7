//! Rolling a game's formula for a crowd of entities, on each of rollvm's paths and by hand.

use std::hint::black_box;

use rand_xoshiro::rand_core::SeedableRng;
use rollvm::{ColumnSampler, Inputs, Program, Vm};
use rollvm_compiler::Compiler;

use crate::contenders::Truth;
use crate::games::{Game, Stats};
use crate::timing::Work;
use crate::workloads::{Generator, die};

/// How many entities there are.
pub const ENTITIES: usize = 1024;

/// A game, and the entities that play it.
pub struct Crowd {
    /// What they roll.
    pub game: Game,
    /// The names of their inputs.
    pub names: Vec<&'static str>,
    /// Each one's values for those.
    pub stats: Vec<Stats>,
    program: Program,
    truth: Truth,
}

impl Crowd {
    /// The same entities every time.
    pub fn new(game: &Game) -> Self {
        let (mut rng, mut stats) = (Generator::seed_from_u64(2), vec![Stats::default(); ENTITIES]);
        for (stat, (_, range)) in
            stats.iter_mut().flat_map(|stats| stats.iter_mut().zip(&game.inputs))
        {
            *stat = range.start() - 1 + die(&mut rng, range.clone().count() as u64) as i64;
        }
        let mut compiler = Compiler::new();
        compiler.add_text("game.roll", game.file).expect("the examples compile");
        Self {
            game: game.clone(),
            names: game.inputs.iter().map(|(name, _)| name.trim_start_matches("r#")).collect(),
            program: compiler.compile(game.formula).expect("workloads compile").output,
            truth: Truth::of(|out| {
                out.chunks_mut(ENTITIES).for_each(|out| (game.plain)(&mut rng, &stats, out))
            }),
            stats,
        }
    }

    /// Turns that each roll once for every entity, as work whose unit is one roll.
    pub fn turns(&self, mut turn: impl FnMut(&mut [f64]) + 'static) -> Work<'static> {
        self.truth.filling(move |out| out.chunks_mut(ENTITIES).for_each(&mut turn))
    }

    /// As [`turns`](Self::turns), for a path that must give the very rolls that plain Rust does.
    fn same_turns(&self, mut turn: impl FnMut(&mut [f64]) + 'static) -> Work<'static> {
        let (mut ours, mut plain) = ([0.0; ENTITIES], [0.0; ENTITIES]);
        turn(&mut ours);
        (self.game.plain)(&mut Generator::seed_from_u64(1), &self.stats, &mut plain);
        assert!(ours == plain, "{} does not make the same draws by hand", self.game.name);
        self.turns(turn)
    }

    fn with_stats(&self, mut inputs: Inputs, stats: &Stats) -> Inputs {
        self.names
            .iter()
            .zip(stats)
            .for_each(|(name, &stat)| inputs.set(name, stat as f64).unwrap());
        inputs
    }

    /// Every way to roll for the crowd, by name.
    pub fn rolls(&self) -> Vec<(&'static str, Work<'static>)> {
        let ready = || {
            (
                Vm::seeded(1),
                self.program.clone(),
                Vec::from_iter(
                    self.stats.iter().map(|stats| self.with_stats(self.program.inputs(), stats)),
                ),
            )
        };

        let (mut vm, program, each) = ready();
        let eval = move |out: &mut [f64]| {
            out.iter_mut()
                .zip(&each)
                .for_each(|(out, inputs)| *out = vm.eval(&program, inputs).unwrap());
        };
        let (mut vm, program, each) = ready();
        let roll = move |out: &mut [f64]| {
            for (out, inputs) in out.iter_mut().zip(&each) {
                *out = black_box(vm.roll(&program, inputs).unwrap()).value().as_number().unwrap();
            }
        };
        let ((mut vm, program, _), mut inputs, stats) =
            (ready(), self.program.inputs(), self.stats.clone());
        let slots = Vec::from_iter(self.names.iter().map(|name| inputs.slot(name).unwrap()));
        let set_and_eval = move |out: &mut [f64]| {
            for (out, stats) in out.iter_mut().zip(&stats) {
                slots
                    .iter()
                    .zip(stats)
                    .for_each(|(&slot, &stat)| inputs.set_slot(slot, stat as f64).unwrap());
                *out = vm.eval(&program, &inputs).unwrap();
            }
        };
        // The entities also have stats that this formula has no use for.
        let blank = Inputs::declare(self.names.iter().chain(&["gold", "hunger", "morale", "xp"]));
        let everyone =
            || Vec::from_iter(self.stats.iter().map(|stats| self.with_stats(blank.clone(), stats)));
        let ((mut vm, program, _), each) = (ready(), everyone());
        let declared = move |out: &mut [f64]| {
            out.iter_mut()
                .zip(&each)
                .for_each(|(out, stats)| *out = vm.eval(&program, stats).unwrap());
        };
        let (mut gatherer, each) =
            (ColumnSampler::new(&self.program, &blank, &self.names, 1).unwrap(), everyone());
        let column =
            |at: usize| &*Vec::from_iter(self.stats.iter().map(|stats| stats[at] as f64)).leak();
        let columns = Vec::from_iter((0..self.names.len()).map(column));
        let mut sampler =
            ColumnSampler::new(&self.program, &self.program.inputs(), &self.names, 1).unwrap();
        let (mut rng, stats, plain) =
            (Generator::seed_from_u64(1), self.stats.clone(), self.game.plain);
        vec![
            ("eval", self.same_turns(eval)),
            ("set + eval", self.same_turns(set_and_eval)),
            ("declared", self.same_turns(declared)),
            ("roll", self.same_turns(roll)),
            ("columns", self.turns(move |out| sampler.fill(&columns, out).unwrap())),
            ("gathered", self.turns(move |out| gatherer.fill_from(&each, out).unwrap())),
            ("plain", self.turns(move |out| plain(&mut rng, &stats, out))),
        ]
    }
}
