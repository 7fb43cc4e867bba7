//! Rolling a job once, with seeded dice or with faces that were thrown at the table.

mod text;

use rollvm::{DiceSource, Die, Error, Roll, Scripted, Seeded, SweepRange, Vm};
use serde::Serialize;

use super::job::Job;
use super::reply::{Failure, Reply};
use super::session::Session;
use crate::chat::escape_markdown;
use crate::formula::fold;

/// The longest message that Discord takes.
const CHAT_BUDGET: usize = 2000;

/// A source of dice that lasts from roll to roll, under its session's limits.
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
}

impl Roller {
    fn new(draws: Draws, seed: Option<String>, session: &Session) -> Self {
        Self { vm: Vm::new(draws).with_limits(*session.cache.compiler().limits()), seed }
    }

    /// Rolls the dice that [`Vm::seeded`] does.
    pub fn seeded(seed: u64, session: &Session) -> Self {
        Self::new(Draws::Seeded(Seeded::new(seed)), Some(seed.to_string()), session)
    }

    /// Uses these faces, as people type them, in the order drawn.
    pub fn with_faces(faces: impl IntoIterator<Item: AsRef<str>>, session: &Session) -> Self {
        let face = |typed: &str| {
            let plain = fold(typed);
            let face = if plain.parse::<f64>().is_ok() { &plain } else { typed.trim_matches('"') };
            (!typed.is_empty()).then(|| face.to_owned())
        };
        let faces = Scripted::new(faces.into_iter().filter_map(|it| face(it.as_ref().trim())));
        Self::new(Draws::Given(faces), None, session)
    }

    /// Fails if it was given faces that no roll has used.
    pub fn finish(mut self) -> Result<(), Error> {
        if let Draws::Given(faces) = self.vm.source() { faces.finish() } else { Ok(()) }
    }
}

/// One roll, or for a sweep the ranges of values that give the same results with the same dice.
#[derive(Clone, Debug, Serialize)]
pub struct Rolled<'a> {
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

    /// The names that it wrote, for [`Session::apply`]. A sweep has none.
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
            None => vm.roll(&self.program, &self.inputs).map(Thrown::Once),
            Some(sweep) => vm
                .sweep_text(&self.program, &self.inputs, &sweep.name, sweep.range.clone())
                .map(|ranges| Thrown::Swept { unknown: &sweep.name, ranges }),
        };
        let thrown = thrown.map_err(|error| self.explain(error))?;
        let chat = self.message.as_ref().map(|message| Chat {
            comment: message.comment(),
            markdown: match &thrown {
                Thrown::Once(roll) => message.reply(roll, &self.warnings, CHAT_BUDGET),
                Thrown::Swept { unknown, ranges } => {
                    escape_markdown(&text::ranges_inline(unknown, ranges), CHAT_BUDGET)
                }
            },
        });
        Ok(Reply::new(Rolled { seed: seed.as_deref(), thrown, chat }, self.warnings.clone()))
    }

    /// Checks that this many rolls use up a roller's given faces. Unused ones show only at the end,
    /// and by then a result must not have been shown.
    pub fn rehearse(&self, mut roller: Roller, times: u64) -> Result<(), Failure> {
        (0..times).try_for_each(|_| self.roll(&mut roller).map(drop))?;
        roller.finish().map_err(|error| self.explain(error))
    }
}
