//! A rule set, and a world that runs by it.

use std::fmt;
use std::sync::Arc;

use super::dispatch::Dispatch;
use super::intake::Intake;
use super::native::Native;
use super::program::CompiledRules;
use super::state::{Key, State};
use super::turn::Turn;
use super::value::Value;
use super::{Event, Output, save};
use crate::base::limits::Budget;
use crate::bytecode::Language;
use crate::dynamic::{Module, Runner};
use crate::{DiceSource, Limits, Result, Seeded};

/// Compiled rules and sheets. It is immutable, `Send + Sync` and cheap to clone.
///
/// ```
/// # let compiled = rollvm_compiler::Compiler::new().compile_rules_text("a.toml", "triggers.Go = {}")?;
/// # let bytes = compiled.output.to_bytes();
/// let rules = rollvm::rules::RuleSet::from_bytes(&bytes)?;
/// assert!(rules.triggers().eq(["Go"]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct RuleSet(Arc<CompiledRules>);

impl RuleSet {
    pub(super) fn new(module: Module) -> Result<Self> {
        CompiledRules::new(module).map(|program| Self(Arc::new(program)))
    }

    /// Loads and verifies an `.rbc` file from this or any earlier release.
    ///
    /// # Errors
    /// Those of [`Library::from_bytes`](crate::Library::from_bytes).
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::new(Module::from_bytes(bytes, Language::Rules)?)
    }

    /// The bytes of an `.rbc` file. One release always gives the same bytes for the same source.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.module.to_bytes(true)
    }

    /// As [`to_bytes`](Self::to_bytes), without source positions. Errors then name no file or line.
    pub fn to_stripped_bytes(&self) -> Vec<u8> {
        self.0.module.to_bytes(false)
    }

    /// The names of its triggers, in the order declared.
    pub fn triggers(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.declared.triggers.iter().map(|trigger| trigger.name.as_str())
    }

    /// Each operation in the order declared, with the number of rows that use it.
    pub fn operations(&self) -> impl ExactSizeIterator<Item = (&str, usize)> {
        self.0.declared.operations.iter().map(|(name, rows)| (name.as_str(), *rows as usize))
    }

    /// Its bytecode and register code side by side. The layout may change in any release.
    pub fn disassemble(&self) -> String {
        let Module { unit, lowered } = &self.0.module;
        crate::ir::disasm::disassemble(unit, lowered, |number| {
            Some(format!("{:?}", Native::numbered(number)?))
        })
    }
}

impl fmt::Debug for RuleSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("RuleSet")?;
        f.debug_list().entries(self.triggers()).finish()
    }
}

/// One game's variables, players, instances, clock and dice.
///
/// ```
/// use rollvm::rules::{Event, World};
///
/// let source = r#"
///     triggers.Rest = {}
///     vars.hp = {type="int", init=10}
///     rules = [{on="Rest", do=[{type="wait", seconds=5},
///                              {type="set_var", var="hp", op="add", value=2}]}]
/// "#;
/// let rules = rollvm_compiler::Compiler::new().compile_rules_text("camp.toml", source)?.output;
/// let mut world = World::new(&rules, 42);
/// assert!(world.fire(&Event::new("Rest"))?.is_empty());
///
/// let mut later = World::load(&rules, &world.save())?;
/// assert_eq!(later.fire(&Event::default().time(5.0))?[0].to_string(), "hp = 12");
/// assert_eq!(later.get("hp").as_deref(), Some("12"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct World {
    rules: RuleSet,
    state: State,
    dice: Seeded,
    limits: Limits,
    runner: Runner<Value>,
}

impl World {
    /// A world at time 0, whose every random choice follows from the seed.
    pub fn new(rules: &RuleSet, seed: u64) -> Self {
        Self::resumed(rules, State::default(), Seeded::new(seed))
    }

    /// Carries on from a [`save`](Self::save) of this or any earlier release, exactly as if the
    /// world had never stopped. Limits are not saved.
    ///
    /// # Errors
    /// `damaged-save` or `newer-version`; or `rules-changed` if the rules are not those that were
    /// saved, and either a run is waiting or a number no longer fits its variable.
    pub fn load(rules: &RuleSet, save: &[u8]) -> Result<Self> {
        save::read(&rules.0, save).map(|(state, dice)| Self::resumed(rules, state, dice))
    }

    fn resumed(rules: &RuleSet, state: State, dice: Seeded) -> Self {
        let runner = Runner::new(rules.0.constants.clone(), crate::cost::dynamic::RULE_VALUE_BYTES);
        Self { rules: rules.clone(), state, dice, limits: rules.0.module.unit.limits, runner }
    }

    /// The world with other limits than its rules' compiler had.
    /// Steps and dice are counted for each event.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Applies an event's facts, resumes the waits that are over, and runs the rows and rules that
    /// listen to it. Returns all that happened, errors in those runs included.
    ///
    /// # Errors
    /// An event that does not fit the declarations is refused, and changes nothing.
    pub fn fire(&mut self, event: &Event) -> Result<Vec<Output>> {
        let mut dice = self.dice.clone();
        let log = self.fire_with(event, &mut dice);
        self.dice = dice;
        log
    }

    /// As [`fire`](Self::fire), with dice from another source. The world's own are left as they are.
    pub fn fire_with(
        &mut self,
        event: &Event,
        source: &mut impl DiceSource,
    ) -> Result<Vec<Output>> {
        let Self { rules: RuleSet(program), state, limits, runner, .. } = self;
        let mut intake = Intake::read(event, program, state, limits)?;
        let appeared = intake.apply(program, state);
        let turn = Turn::new(program, state, &intake.subjects, limits);
        let budget = Budget::new(limits);
        Ok(Dispatch { turn, intake: &intake, runner, source, budget }.run(&appeared))
    }

    /// The text of a global variable, unless it is neither declared nor written.
    pub fn get(&self, name: &str) -> Option<String> {
        self.stored(None, name)
    }

    /// The text of a variable as this player's rules would read it.
    pub fn get_for(&self, player: &str, name: &str) -> Option<String> {
        self.stored(Some(player), name)
    }

    fn stored(&self, player: Option<&str>, name: &str) -> Option<String> {
        let program = &self.rules.0;
        Some(self.state.stored(program.variables.key(name), player, program)?.text().into_owned())
    }

    /// The text of an instance's counter.
    pub fn counter(&self, instance: &str, name: &str) -> Option<String> {
        let counters = &self.rules.0.counters;
        let key = counters.key(name);
        let value = match (self.state.instances.get(instance)?.counters.get(key), key) {
            (None, Key::Known(id)) => &counters.inits[id.index()],
            (written, _) => written?,
        };
        Some(value.text().into_owned())
    }

    /// The whole state, waiting runs and dice included, as versioned JSON.
    pub fn save(&self) -> Vec<u8> {
        debug_assert_eq!(self.state.bytes, self.state.weigh(), "memory was miscounted");
        save::write(&self.rules.0, &self.state, &self.dice)
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("World").field("time", &self.state.clock.to_f64()).finish_non_exhaustive()
    }
}
