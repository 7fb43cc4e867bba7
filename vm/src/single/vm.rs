//! Single rolls: the public face of the interpreter.

use std::fmt;

use crate::base::number;
use crate::interp::Machine;
use crate::interp::roads::{Order, Roads};
use crate::ir::graph::Goal;
use crate::{DiceSource, Inputs, Limits, Program, Result, Roll, Seeded};

/// Rolls programs one at a time. It owns the source of dice and all scratch space, so once it is
/// warm it allocates nothing. A program's first roll takes a few microseconds more, to tune its code.
///
/// ```
/// let program = rollvm_compiler::compile("3d6 + 2")?;
/// let mut vm = rollvm::Vm::seeded(42);
/// assert_eq!(vm.eval(&program, &program.inputs())?, 15.0); // In every release, on every machine.
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Vm<S = Seeded> {
    pub(crate) source: S,
    pub(crate) roads: Roads,
    /// Its own limits, which come before any program's.
    limits: Option<Limits>,
    /// Whether the roads are set to some program's limits.
    has_borrowed_limits: bool,
}

impl Vm {
    /// A VM on the frozen stream for this seed.
    pub fn seeded(seed: u64) -> Self {
        Self::new(Seeded::new(seed))
    }

    /// The generator's state, to store in a saved game.
    pub fn state(&self) -> [u8; 32] {
        self.source.state()
    }

    /// A VM that carries on from a saved [`state`](Self::state).
    pub fn from_state(state: [u8; 32]) -> Result<Self> {
        Seeded::from_state(state).map(Self::new)
    }
}

impl<S: DiceSource> Vm<S> {
    /// A VM that takes its dice from this source.
    pub fn new(source: S) -> Self {
        let roads = Roads::new(Limits::default());
        Self { source, roads, limits: None, has_borrowed_limits: false }
    }

    /// The VM with limits of its own, in place of each program's.
    #[must_use]
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { roads: Roads::new(limits), limits: Some(limits), has_borrowed_limits: false, ..self }
    }

    /// Its own limits, or else the defaults.
    pub fn limits(&self) -> &Limits {
        self.limits.as_ref().unwrap_or(&Limits::DEFAULT)
    }

    pub(crate) fn limits_for<'a>(&'a self, program: &'a Program) -> &'a Limits {
        self.limits.as_ref().unwrap_or(program.limits())
    }

    #[inline(never)]
    fn borrow_limits(&mut self, program: &Program) {
        if self.limits.is_none() {
            self.roads.core.set_limits(program.limits());
            self.has_borrowed_limits = program.is_limited();
        }
    }

    /// Its source of dice.
    pub fn source(&mut self) -> &mut S {
        &mut self.source
    }

    /// Rolls every clause and returns the first result, with booleans as 1 and 0.
    ///
    /// # Errors
    /// Any fault of the roll; or `text-result`, before any die is drawn, if that result is text.
    #[inline]
    pub fn eval(&mut self, program: &Program, inputs: &Inputs) -> Result<f64> {
        self.run::<false>(program, inputs, Goal::FirstResult)
    }

    /// As [`eval`](Self::eval), as any type of integer.
    ///
    /// # Errors
    /// Also `not-whole`, if the result has a fraction or does not fit the type.
    #[inline]
    pub fn eval_whole<T: TryFrom<i64>>(&mut self, program: &Program, inputs: &Inputs) -> Result<T> {
        number::to_integer(self.eval(program, inputs)?)
    }

    /// Rolls for typed results and effects. It skips the trace, so the roll has no pools or labels.
    pub fn eval_all<'a>(&'a mut self, program: &'a Program, inputs: &Inputs) -> Result<Roll<'a>> {
        self.all::<false>(program, inputs)
    }

    /// Rolls and records every die. It makes the same draws as [`eval`](Self::eval).
    #[inline]
    pub fn roll<'a>(&'a mut self, program: &'a Program, inputs: &Inputs) -> Result<Roll<'a>> {
        self.all::<true>(program, inputs)
    }

    /// As [`roll`](Self::roll), without first tuning the program. Tuning takes as long as some dozens of
    /// rolls, so this suits a formula that may never come again.
    pub fn roll_once<'a>(&'a mut self, program: &'a Program, inputs: &Inputs) -> Result<Roll<'a>> {
        if program.is_limited() | self.has_borrowed_limits {
            self.borrow_limits(program);
        }
        self.roads.core.machine.start(program, inputs)?;
        self.roads.core.machine.clear::<true>();
        let order = Order { unit: program.unit(), code: program.code(), goal: Goal::Trace };
        let last = self.roads.general::<true>(order, &mut self.source)?.result;
        Ok(self.roads.core.machine.finish(program, last))
    }

    #[inline(always)]
    fn all<'a, const TRACE: bool>(
        &'a mut self,
        program: &'a Program,
        inputs: &Inputs,
    ) -> Result<Roll<'a>> {
        self.roads.core.machine.clear::<true>();
        let last =
            self.run::<TRACE>(program, inputs, if TRACE { Goal::Trace } else { Goal::Results })?;
        Ok(self.roads.core.machine.finish(program, last))
    }

    /// The usual roll of a hot loop is made here: seeded dice, code already tuned, and inputs that
    /// were found to be small when they were set.
    #[inline(always)]
    fn run<const TRACE: bool>(
        &mut self,
        program: &Program,
        inputs: &Inputs,
        goal: Goal,
    ) -> Result<f64> {
        if program.is_limited() | self.has_borrowed_limits {
            std::hint::cold_path();
            self.borrow_limits(program);
        }
        let mut has_given_up = false;
        if let Some(seeded) = self.source.as_seeded()
            && let Some(tuned) = program.code().ready(goal)
            && inputs.load_small(program, &mut self.roads.core.frame)
        {
            match tuned.run_seeded(program.unit(), &mut self.roads.core, seeded) {
                Some(result) => return Ok(result),
                None => has_given_up = true,
            }
        }
        self.run_any::<TRACE>(program, inputs, goal, has_given_up)
    }

    #[inline(never)]
    fn run_any<const TRACE: bool>(
        &mut self,
        program: &Program,
        inputs: &Inputs,
        goal: Goal,
        has_given_up: bool,
    ) -> Result<f64> {
        if goal == Goal::FirstResult {
            program.expect_number()?;
        }
        self.roads.core.machine.start(program, inputs)?;
        let order = Order { unit: program.unit(), code: program.code(), goal };
        let rolled = match self.source.as_seeded().filter(|_| has_given_up) {
            Some(seeded) => self.roads.general::<TRACE>(order, seeded),
            None => self.roads.roll::<TRACE>(order, &mut self.source),
        };
        rolled.map(|rolled| rolled.result)
    }
}

impl Machine {
    #[inline(always)]
    pub fn start(&mut self, program: &Program, inputs: &Inputs) -> Result<()> {
        self.reserve(program.lowered().routines[0].registers as usize);
        inputs.load(program, &mut self.regs)
    }

    #[inline]
    pub fn finish<'a>(&'a mut self, program: &'a Program, last: f64) -> Roll<'a> {
        self.results.push(last);
        Roll { program, machine: self }
    }
}

impl<S: fmt::Debug> fmt::Debug for Vm<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vm").field("source", &self.source).finish_non_exhaustive()
    }
}
