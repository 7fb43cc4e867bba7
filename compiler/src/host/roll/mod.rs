//! Rolling a job once, with seeded dice or with faces that were thrown at the table.

mod text;

use rollvm::{DiceSource, Die, Error, Roll, Scripted, Seeded, SweepRange, Vm};
use serde::Serialize;

use super::job::Job;
use super::reply::{Failure, Reply};
use crate::chat::{Message, escape_markdown};
use crate::formula::fold;

/// The longest message that Discord takes.
const CHAT_BUDGET: usize = 2000;

/// A source of dice that lasts from roll to roll.
#[derive(Clone, Debug)]
pub struct Roller {
    vm: Vm<Draws>,
    /// As text, since not every reader of JSON can hold 64 bits.
    seed: Option<String>,
}

#[derive(Clone, Debug)]
enum Draws {
    Seeded(Seeded),
    Given(Scripted),
}

impl DiceSource for Draws {
    fn roll(&mut self, die: Die<'_>) -> Result<u32, Error> {
        match self {
            Self::Seeded(source) => source.roll(die),
            Self::Given(source) => source.roll(die),
        }
    }

    #[inline(always)]
    fn as_seeded(&mut self) -> Option<&mut Seeded> {
        if let Self::Seeded(source) = self { Some(source) } else { None }
    }
}

impl Roller {
    /// Rolls the dice that [`Vm::seeded`] does.
    pub fn seeded(seed: u64) -> Self {
        Self { vm: Vm::new(Draws::Seeded(Seeded::new(seed))), seed: Some(seed.to_string()) }
    }

    /// Uses these faces, as people type them, in the order drawn.
    pub fn with_faces(faces: impl IntoIterator<Item: AsRef<str>>) -> Self {
        let face = |typed: &str| {
            let plain = fold(typed);
            let face = if plain.parse::<f64>().is_ok() { &plain } else { typed.trim_matches('"') };
            (!typed.is_empty()).then(|| face.to_owned())
        };
        let faces = Scripted::new(faces.into_iter().filter_map(|it| face(it.as_ref().trim())));
        Self { vm: Vm::new(Draws::Given(faces)), seed: None }
    }

    /// Goes on with another generator, keeping the space that its rolls have made.
    pub fn resume(&mut self, generator: Seeded) {
        (*self.vm.source(), self.seed) = (Draws::Seeded(generator), None);
    }

    /// Its generator, unless it was given faces.
    pub fn generator(&mut self) -> Option<&Seeded> {
        self.vm.source().as_seeded().map(|generator| &*generator)
    }

    /// Fails if it was given faces that no roll has used.
    pub fn finish(mut self) -> Result<(), Error> {
        if let Draws::Given(faces) = self.vm.source() { faces.finish() } else { Ok(()) }
    }
}

/// One roll, or for a sweep the ranges of values that give the same results with the same dice.
#[derive(Clone, Debug, Serialize)]
pub struct Rolled<'a> {
    #[serde(skip)]
    job: &'a Job,
    seed: Option<&'a str>,
    #[serde(flatten)]
    thrown: Thrown<'a>,
    #[serde(flatten)]
    chat: Option<Chat<'a>>,
}

/// The reply to a chat message.
#[derive(Clone, Debug, Serialize)]
struct Chat<'a> {
    comment: Option<&'a str>,
    markdown: String,
}

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
enum Thrown<'a> {
    Once(Roll<'a>),
    Swept { unknown: &'a str, ranges: Vec<SweepRange<'a>> },
}

impl<'a> Rolled<'a> {
    /// The results with every die, unless it is a sweep.
    pub fn roll(&self) -> Option<Roll<'a>> {
        if let Thrown::Once(roll) = self.thrown { Some(roll) } else { None }
    }

    /// The ranges of a sweep. A single roll has none.
    pub fn ranges(&self) -> &[SweepRange<'a>] {
        if let Thrown::Swept { ranges, .. } = &self.thrown { ranges } else { &[] }
    }

    /// Its reply for a chat, with any comment and the first warning.
    pub fn markdown(&self) -> String {
        match &self.thrown {
            Thrown::Once(roll) => {
                let bare = Message::default();
                self.job.message.as_ref().unwrap_or(&bare).reply(
                    roll,
                    &self.job.warnings,
                    CHAT_BUDGET,
                )
            }
            Thrown::Swept { unknown, ranges } => {
                escape_markdown(&text::ranges_inline(unknown, ranges), CHAT_BUDGET)
            }
        }
    }

    /// The names that it wrote, for [`apply`](super::Session::apply). A sweep has none.
    pub fn effects(&self) -> Vec<(String, f64)> {
        self.roll().iter().flat_map(Roll::effects).map(|(name, x)| (name.to_owned(), x)).collect()
    }

    /// Lines for people to read, with or without a terminal's colours. For a chat, they are Markdown.
    pub fn text(&self, color: bool) -> String {
        if let Some(Chat { markdown, .. }) = &self.chat {
            return format!("{markdown}\n");
        }
        match &self.thrown {
            Thrown::Once(roll) => text::roll(roll, color),
            Thrown::Swept { unknown, ranges } => text::ranges(unknown, ranges, color),
        }
    }
}

impl Job {
    /// Rolls it once.
    pub fn roll<'a>(&'a self, roller: &'a mut Roller) -> Result<Reply<Rolled<'a>>, Failure> {
        let Roller { vm, seed } = roller;
        let thrown = match &self.sweep {
            None => vm.roll_once(&self.program, &self.inputs).map(Thrown::Once),
            Some(sweep) => vm
                .sweep_text(&self.program, &self.inputs, &sweep.name, sweep.range.clone())
                .map(|ranges| Thrown::Swept { unknown: &sweep.name, ranges }),
        };
        let thrown = thrown.map_err(|error| self.explain(error))?;
        let mut rolled = Rolled { job: self, seed: seed.as_deref(), thrown, chat: None };
        rolled.chat = self
            .message
            .as_ref()
            .map(|it| Chat { comment: it.comment(), markdown: rolled.markdown() });
        Ok(Reply::new(rolled, self.warnings.clone()))
    }

    /// Rolls it for its first result alone, with the same draws. A sweep has no single total.
    #[inline]
    pub fn total(&self, roller: &mut Roller) -> Result<f64, Failure> {
        roller.vm.eval(&self.program, &self.inputs).map_err(|error| self.explain(error))
    }

    /// Checks that this many rolls use up a roller's given faces. Unused ones show only at the end,
    /// and by then a result must not have been shown.
    pub fn rehearse(&self, mut roller: Roller, times: u64) -> Result<(), Failure> {
        (0..times).try_for_each(|_| self.roll(&mut roller).map(drop))?;
        roller.finish().map_err(|error| self.explain(error))
    }
}
