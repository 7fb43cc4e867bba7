//! A stand-in for the game that a script was written for, fed one frame's state at a time.

mod screen;
mod stage;
mod state;
mod ui;

use rollvm::internal::{printable, quoted};
use rollvm::script::{Runtime, Script};
use rollvm::{Error, Limits};
use serde::Serialize;

use self::screen::Screen;
use self::stage::{Event, Stage};
use crate::diagnostic::Diagnostic;
use crate::style::{DIM, paint};

/// The one key of a frame that does not last.
const PRESS: &str = "ui.press";

/// Runs a script with no game behind it: it answers from the state given, and records what is asked.
///
/// ```
/// use rollvm_compiler::{Compiler, host::Game};
///
/// let script = Compiler::new().compile_script("main.txt", "?hp < 8\n  activate potion")?.output;
/// let mut game = Game::new(&script, 42, rollvm::Limits::default());
/// game.update(r#"{"hp": 7}"#)?;
/// assert_eq!(game.play().log(false).next().unwrap().unwrap(), "   0  activate potion\n");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Game {
    runtime: Runtime,
    stage: Stage,
    played: u64,
}

impl Game {
    /// A game before its first frame, with no state.
    pub fn new(script: &Script, seed: u64, limits: Limits) -> Self {
        Self::resume(Runtime::seeded(script, seed), limits)
    }

    /// A game that carries on a run, such as one that was loaded. Storage and `ui` start afresh.
    pub fn resume(runtime: Runtime, limits: Limits) -> Self {
        let stage = Stage::new(limits.memory_bytes, runtime.objects().pop().unwrap_or(ui::ROOT));
        Self { runtime: runtime.with_limits(limits), stage, played: 0 }
    }

    /// How many frames it has played.
    pub fn frames_played(&self) -> u64 {
        self.played
    }

    /// The run so far, which can be saved.
    pub fn runtime(&self) -> &Runtime {
        &self.runtime
    }

    /// The game with a grid of characters, on which prints and `draw.*` calls are drawn.
    #[must_use]
    pub fn with_screen(mut self) -> Self {
        self.stage.screen = Some(Screen::default());
        self
    }

    /// Takes in a flat JSON object of state, such as `{"hp":7}`. A value lasts until it is changed.
    /// Returns any warnings.
    pub fn update(&mut self, json: &str) -> Result<Vec<Error>, Error> {
        let (state, fields) = (&mut self.stage.state, state::parse(json)?);
        let warnings = fields.iter().filter_map(state::doubt).collect();
        fields.into_iter().try_for_each(|(name, value)| state.set(name, value))?;
        Ok(warnings)
    }

    /// Presses the button whose text the frame gave as `ui.press`.
    fn press(&mut self) -> Result<(), Error> {
        let Some(text) = self.stage.state.get(PRESS).map(|text| text.to_string()) else {
            return Ok(());
        };
        self.stage.state.remove(PRESS);
        let (button, callbacks) = self.stage.ui.button(&text).ok_or_else(|| {
            Error::new(
                "bad-frame",
                format!("no button with a callback has the text {}", quoted(&text)),
            )
        })?;
        let call = |callback| {
            self.runtime.call_back(callback, &[button.into()], &mut self.stage).map(drop)
        };
        callbacks.into_iter().try_for_each(call)
    }

    /// Runs one frame.
    pub fn play(&mut self) -> Frame<'_> {
        self.stage.begin_frame();
        if let Err(error) = self.press() {
            self.stage.events.push(Event::Error(error.into()));
        }
        if let Err(error) = self.runtime.frame(&mut self.stage) {
            self.stage.events.push(Event::Error(error.into()));
        }
        self.played += 1;
        let Stage { events, screen, .. } = &self.stage;
        Frame { frame: self.played - 1, out: events, screen: screen.as_ref() }
    }
}

/// What one frame did.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Frame<'a> {
    frame: u64,
    out: &'a [Event],
    #[serde(skip)]
    screen: Option<&'a Screen>,
}

impl Frame<'_> {
    /// Its number, from 0.
    pub fn number(&self) -> u64 {
        self.frame
    }

    /// Whether the script met an error.
    pub fn has_failed(&self) -> bool {
        self.out.iter().any(|event| matches!(event, Event::Error(_)))
    }

    /// The rows of the screen, if there is one, without its blank right and bottom edges.
    pub fn picture(&self, color: bool) -> Option<Vec<String>> {
        self.screen.map(|screen| screen.rows(color))
    }

    /// The lines for each print and command, and each error, in the order that they happened.
    pub fn log(&self, color: bool) -> impl ExactSizeIterator<Item = Result<String, &Diagnostic>> {
        let frame = paint(color, DIM, format_args!("{:>4}", self.frame));
        self.out.iter().map(move |event| match event {
            Event::Print { text, place } => {
                let place = place.as_ref().map(|it| paint(color, DIM, format_args!("[{it}] ")));
                let start = format!("{frame}  > {}", place.unwrap_or_default());
                Ok(text.split('\n').map(|row| format!("{start}{}\n", printable(row))).collect())
            }
            Event::Command { name, args } => {
                Ok(format!("{frame}  {}\n", printable(format!("{name} {args}").trim_end())))
            }
            Event::Error(error) => Err(error),
        })
    }
}
