//! A typical decision script beside the same logic in rhai.
//!
//! rhai has every advantage that we know of: a compiled and fully optimised tree, no limits, state
//! written straight into its scope, and text matched without regard for Stonescript's rule on case.

use std::cell::RefCell;
use std::error::Error;
use std::rc::Rc;

use rhai::{AST, Dynamic, Engine, FuncRegistration, OptimizationLevel, Scope};
use rollvm::script::{Host, Print, Runtime, Value};
use rollvm_benches::timing::{race, repeating};

/// The frames repeat after this many.
const FRAMES: i32 = 3000;

#[derive(Clone, Copy)]
struct State {
    loc: &'static str,
    foe: &'static str,
    loops: bool,
    numbers: [i32; NUMBERS.len()],
}

const NUMBERS: [&str; 9] = [
    "hp",
    "maxhp",
    "armor",
    "time",
    "loc_stars",
    "foe_count",
    "foe_distance",
    "foe_armor",
    "pickup_distance",
];

/// A made-up run that reaches every branch.
fn state(time: i32) -> State {
    let places = ["caves of fear", "haunted halls", "boiling mine", "icy ridge"];
    let foes =
        ["spider arachnid", "bat flying", "warden boss", "imp fire", "ghost immune_to_physical"];
    let (hp, count, distance) = (40 - time % 37, time / 7 % 8, time % 26);
    State {
        loc: places[(time / 250) as usize % places.len()],
        foe: foes[(time / 11) as usize % foes.len()],
        loops: time % 500 == 0,
        numbers: [hp, 40, time % 5, time, 5, count, distance, time % 3, time % 41],
    }
}

/// What a frame did. Both engines write it, so that they can be compared.
fn record(log: &mut String, name: &str, args: &str) {
    log.extend([name, " ", args, "\n"]);
}

struct Game {
    state: State,
    log: String,
}

impl Host for Game {
    fn state(&mut self, name: &str) -> Option<Value<'_>> {
        let index = match name {
            "loc" => return Some(self.state.loc.into()),
            "foe" => return Some(self.state.foe.into()),
            "loc.loop" => return Some(self.state.loops.into()),
            "hp" => 0,
            "maxhp" => 1,
            "armor" => 2,
            "time" => 3,
            "loc.stars" => 4,
            "foe.count" => 5,
            "foe.distance" => 6,
            "foe.armor" => 7,
            "pickup.distance" => 8,
            _ => return None,
        };
        Some(self.state.numbers[index].into())
    }

    fn command(&mut self, name: &str, args: &str) {
        record(&mut self.log, name, args);
    }

    fn print(&mut self, print: &Print<'_>) {
        record(&mut self.log, ">", print.text);
    }
}

struct Rival {
    engine: Engine,
    tree: AST,
    scope: Scope<'static>,
    log: Rc<RefCell<String>>,
}

/// A state as rhai's values, made ahead of the timing.
fn converted(state: &State) -> Vec<Dynamic> {
    let numbers = state.numbers.iter().map(|&number| Dynamic::from_int(number.into()));
    numbers.chain([state.loc.into(), state.foe.into(), state.loops.into()]).collect()
}

impl Rival {
    fn new() -> Result<Self, Box<dyn Error>> {
        let (mut engine, log) = (Engine::new(), Rc::<RefCell<String>>::default());
        let shared = Rc::clone(&log);
        // Without this, the optimiser would run each command once, while compiling.
        let command = FuncRegistration::new("command").with_volatility(true);
        command.register_into_engine(&mut engine, move |name: &str, args: &str| {
            record(&mut shared.borrow_mut(), name, args);
        });
        engine.set_optimization_level(OptimizationLevel::Full).set_max_expr_depths(0, 0);
        let tree = engine.compile(include_str!("../../scripts/decide.rhai"))?;
        let mut scope = Scope::new();
        scope.push("stance", "walk");
        let lasting = ["potions", "laps", "idle", "last_hp", "hurt", "cooldown"];
        for name in
            lasting.into_iter().chain(["loc_loop", "foe", "loc"]).chain(NUMBERS.into_iter().rev())
        {
            scope.push(name, 0_i64);
        }
        Ok(Self { engine, tree, scope, log })
    }

    fn frame(&mut self, state: &[Dynamic]) {
        self.log.borrow_mut().clear();
        for (name, value) in NUMBERS.iter().chain(&["loc", "foe", "loc_loop"]).zip(state) {
            *self.scope.get_mut(name).expect("it was pushed") = value.clone();
        }
        let lasting = self.scope.len();
        self.engine.run_ast_with_scope(&mut self.scope, &self.tree).expect("the script is sound");
        self.scope.rewind(lasting);
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let source = include_str!("../../scripts/decide.txt");
    let script = rollvm_compiler::Compiler::new().compile_script("decide.txt", source)?.output;
    let (mut runtime, mut rival) = (Runtime::seeded(&script, 1), Rival::new()?);
    let states: Vec<State> = (0..FRAMES).map(state).collect();
    let rival_states: Vec<Vec<Dynamic>> = states.iter().map(converted).collect();
    let mut game = Game { state: states[0], log: String::new() };
    let mut frame = |game: &mut Game, state: &State| {
        game.state = *state;
        game.log.clear();
        runtime.frame(game).expect("the script is sound");
    };
    for (state, rival_state) in states.iter().zip(&rival_states) {
        frame(&mut game, state);
        rival.frame(rival_state);
        assert_eq!(game.log, *rival.log.borrow(), "the engines disagree");
    }

    let (mut ours, mut theirs) = (states.iter().cycle(), rival_states.iter().cycle());
    let times = race(&mut [
        repeating(|| ours.next().map(|state| frame(&mut game, state))),
        repeating(|| theirs.next().map(|state| rival.frame(state))),
    ]);
    println!("{} lines; both engines agree on {FRAMES} frames", source.lines().count());
    for (name, time) in ["rollvm", "rhai"].iter().zip(&times) {
        println!("{name:<7}{:>7.0} ns a frame, spread {:.0}%", time.nanos, time.spread * 100.0);
    }
    println!("rollvm is {:.1} times as fast", times[1].nanos / times[0].nanos);
    Ok(())
}
