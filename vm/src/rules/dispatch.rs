//! The order in which an event runs things: new instances, waits that are over, rows, then rules.
//!
//! An error ends only the run that met it. A spent budget ends the whole event, and is what the
//! `Err` of each method here means.

use super::declarations::{Cue, OwnerId, TriggerId};
use super::intake::Intake;
use super::output::Output;
use super::state::{Activation, Name, Occasion, Suspended};
use super::turn::{Holder, Turn};
use super::value::Value;
use crate::base::limits::Budget;
use crate::bytecode::FunctionId;
use crate::cost::dynamic as price;
use crate::dynamic::{RunContext, Runner, Stop};
use crate::{DiceSource, Error, Result};

pub(super) struct Dispatch<'a, S> {
    pub turn: Turn<'a>,
    pub intake: &'a Intake,
    pub runner: &'a mut Runner<Value>,
    pub source: &'a mut S,
    pub budget: Budget,
}

impl<S: DiceSource> Dispatch<'_, S> {
    /// Runs the event, given the places of the instances that it added. Returns its log.
    pub fn run(mut self, appeared: &[usize]) -> Vec<Output> {
        let warning = |warning: &Error| Output::Warning { warning: warning.clone(), by: None };
        self.turn.log.extend(self.intake.warnings.iter().map(warning));
        if let Err(error) = self.everything(appeared) {
            let by = Some(self.turn.by()).filter(|by| !by.is_empty());
            self.turn.log.push(Output::Error { error, by });
        }
        self.turn.log
    }

    fn everything(&mut self, appeared: &[usize]) -> Result<()> {
        // A wait that begins in this event cannot also end in it, or `wait 0` would never yield.
        let last_due = (self.turn.state.clock, self.turn.state.waits_begun);
        for &at in appeared {
            if let Some(owner) = self.turn.state.instances.entries[at].item.rows {
                self.cue(Cue::Created(owner), Holder::Instance(at), None)?;
            }
        }
        while let Some(first) =
            self.turn.state.waiting.first_entry().filter(|it| *it.key() < last_due)
        {
            let suspended = first.remove();
            self.turn.state.bytes -= suspended.bytes();
            self.resume(suspended)?;
        }
        let Some(trigger) = self.intake.occasion.trigger else { return Ok(()) };
        let subjects = self.intake.subjects.len();
        for subject in (0..subjects).map(Some).chain((subjects == 0).then_some(None)) {
            self.turn.retriggers = 0;
            self.rows(trigger, subject)?;
            // The count is read once, so what the replays ask for comes to nothing.
            (0..self.turn.retriggers).try_for_each(|_| self.rows(trigger, subject))?;
        }
        let also = |owner| Cue::Also(owner, trigger);
        (0..subjects).try_for_each(|subject| self.subjects_own(subject, also))?;
        if self.intake.subjects_only {
            return Ok(());
        }
        self.instances(None, also, None)?;
        self.cue(Cue::Rule(trigger), Holder::Nobody, None)
    }

    fn rows(&mut self, trigger: TriggerId, subject: Option<usize>) -> Result<()> {
        let rows = |owner| Cue::Row(owner, trigger);
        subject.map(|subject| self.subjects_own(subject, rows)).transpose()?;
        self.instances(Some(Cue::Counter(trigger)), rows, subject)
    }

    fn subjects_own(&mut self, subject: usize, cue: impl Fn(OwnerId) -> Cue) -> Result<()> {
        let intake = self.intake;
        for &owner in intake.subjects[subject].owners.iter().filter(|_| intake.only.is_none()) {
            self.cue(cue(owner), Holder::Subject(subject, owner), Some(subject))?;
        }
        Ok(())
    }

    /// Gives each instance that takes part a cue that all share, and then its owner's.
    fn instances(
        &mut self,
        shared: Option<Cue>,
        cue: impl Fn(OwnerId) -> Cue,
        subject: Option<usize>,
    ) -> Result<()> {
        let all =
            0..if self.intake.subjects_only { 0 } else { self.turn.state.instances.entries.len() };
        let places = self.intake.only.map_or(all, |only| only..only + 1);
        self.budget.spend_steps(places.len() as u64)?;
        for at in places {
            let instance = &self.turn.state.instances.entries[at].item;
            if !instance.off {
                for cue in shared.into_iter().chain(instance.rows.map(&cue)) {
                    self.cue(cue, Holder::Instance(at), subject)?;
                }
            }
        }
        Ok(())
    }

    /// Runs each listener of a cue, and after each the receivers of its signals.
    fn cue(&mut self, cue: Cue, holder: Holder, subject: Option<usize>) -> Result<()> {
        let Intake { occasion, player, .. } = self.intake;
        self.budget.spend_steps(1)?;
        for &function in self.turn.program.listeners(cue) {
            (self.turn.holder, self.turn.subject) = (holder, subject);
            self.start(function, occasion, player)?;
            self.deliver_signals()?;
        }
        Ok(())
    }

    fn deliver_signals(&mut self) -> Result<()> {
        while let Some(sent) = self.turn.signals.pop_front() {
            (self.turn.holder, self.turn.subject) = (Holder::Nobody, None);
            for &function in self.turn.program.listeners(Cue::Signal(sent.signal)) {
                self.start(function, &sent.occasion, &sent.player)?;
            }
        }
        Ok(())
    }

    fn start(
        &mut self,
        function: FunctionId,
        occasion: &Occasion,
        player: &Option<Name>,
    ) -> Result<()> {
        let context = &mut self.turn.context;
        context.occasion.clone_from(occasion);
        context.locals.clear();
        context.calls.clear();
        context.calls.push(Activation { function, player: player.clone(), first_local: 0 });
        self.drive(|runner, run| runner.call(function, [], run))
    }

    fn resume(&mut self, Suspended { context, frames }: Suspended) -> Result<()> {
        (self.turn.context, self.turn.holder, self.turn.subject) = (context, Holder::Nobody, None);
        self.drive(|runner, run| runner.resume(frames, run))?;
        self.deliver_signals()
    }

    fn drive(
        &mut self,
        go: impl FnOnce(&mut Runner<Value>, &mut RunContext<'_, Turn<'_>, S>) -> Result<Stop<Value>>,
    ) -> Result<()> {
        let Self { turn, runner, source, budget, .. } = self;
        budget.spend_steps(price::RUN)?;
        turn.targets = Value::Empty;
        let module = &turn.program.module;
        match go(runner, &mut RunContext { module, natives: turn, source: &mut **source, budget }) {
            Ok(Stop::Returned(_)) => Ok(()),
            Ok(Stop::Suspended(frames)) => {
                let suspended = Suspended { context: turn.context.clone(), frames };
                turn.pay(suspended.bytes(), budget)?;
                turn.state.suspend(turn.deadline, suspended);
                Ok(())
            }
            Err(error) if is_spent_budget(&error) => Err(error),
            Err(error) => turn.complain(error, budget),
        }
    }
}

fn is_spent_budget(error: &Error) -> bool {
    matches!(error.code(), "too-many-steps" | "too-many-dice" | "out-of-memory")
}
