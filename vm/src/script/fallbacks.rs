//! The built-ins that a game may have of its own: colours, times, and some of `math`. They are found by
//! name once the game has declined, so that no game's own function is ever passed over.

use super::heap::Val;
use super::names::Fallback;
use super::native::check_count;
use super::print::Color;
use super::work::Work;
use crate::Result;
use crate::cost::dynamic as price;

const FRAMES_IN_A_SECOND: u32 = 30;

impl Work<'_> {
    /// Runs one that was called by this name. It gives `None` if it needs a colour to be drawn.
    pub fn fall_back(&mut self, fallback: Fallback, name: &str) -> Result<Option<Val>> {
        check_count(name, fallback.arguments(), self.args.len())?;
        self.pay(price::VALUE)?;
        let user = &format!("`{name}`");
        let number = |work: &Self, index: usize| work.number(work.args[index], user);
        Ok(Some(match fallback {
            Fallback::Math(apply) => (apply(number(self, 0)?) as f32).into(),
            Fallback::Atan2 => (libm::atan2(number(self, 0)?, number(self, 1)?) as f32).into(),
            Fallback::BigNumber => {
                self.new_big(self.args.first().copied().unwrap_or(Val::Int(0)))?
            }
            Fallback::RandomColor => return Ok(None),
            Fallback::FromRgb => self.new_color(
                [number(self, 0)?, number(self, 1)?, number(self, 2)?].map(|it| it as u8),
            )?,
            Fallback::ToRgb => {
                *self.args = self.channels(0, user)?.map(|it| Val::Int(it.into())).into();
                self.new_array()?
            }
            Fallback::Blend => {
                let (from, to, share) = (
                    self.channels(0, user)?,
                    self.channels(1, user)?,
                    number(self, 2)?.clamp(0.0, 1.0),
                );
                let blend =
                    |at: usize| f64::from(from[at]) * (1.0 - share) + f64::from(to[at]) * share;
                self.new_color([0, 1, 2].map(|at| blend(at).round() as u8))?
            }
            Fallback::Casual | Fallback::Digital => {
                let frames = self.whole(self.args[0], user)?;
                let is_precise =
                    self.args.get(1).is_some_and(|&it| super::operators::is_true(it, self.heap));
                let spell = if matches!(fallback, Fallback::Casual) { casual } else { digital };
                let sign = if frames < 0 { "-" } else { "" };
                self.new_text(&format!(
                    "{sign}{}",
                    spell(Time::of(frames.unsigned_abs(), is_precise))
                ))?
            }
        }))
    }

    pub fn new_color(&mut self, [red, green, blue]: [u8; 3]) -> Result<Val> {
        self.new_text(&Color::Rgb(red, green, blue).to_string())
    }

    /// An argument's red, green and blue. Its `#` may be left out.
    fn channels(&mut self, index: usize, user: &str) -> Result<[u8; 3]> {
        let text = self.text(self.args[index])?;
        let color = Color::parse(&format!("#{}", text.trim().trim_start_matches('#')));
        color
            .map(Color::channels)
            .ok_or_else(|| self.wrong_type(user, "a colour", self.args[index]))
    }
}

struct Time {
    hours: u32,
    minutes: u32,
    seconds: u32,
    /// What is left over, if that is wanted.
    frames: Option<u32>,
}

impl Time {
    fn of(frames: u32, is_precise: bool) -> Self {
        let (seconds, frames) =
            (frames / FRAMES_IN_A_SECOND, is_precise.then_some(frames % FRAMES_IN_A_SECOND));
        Self { hours: seconds / 3600, minutes: seconds / 60 % 60, seconds: seconds % 60, frames }
    }
}

fn casual(Time { hours, minutes, seconds, frames }: Time) -> String {
    let larger = [(hours, 'h'), (minutes, 'm')].into_iter().skip_while(|&(count, _)| count == 0);
    let parts = larger.chain([(seconds, 's')]).chain(frames.map(|count| (count, 'f')));
    Vec::from_iter(parts.map(|(count, unit)| format!("{count}{unit}"))).join(" ")
}

fn digital(Time { hours, minutes, seconds, frames }: Time) -> String {
    let start = if hours > 0 { format!("{hours}:{minutes:02}") } else { minutes.to_string() };
    let hundredths = frames.map(|frames| format!(".{:02}", frames * 100 / FRAMES_IN_A_SECOND));
    format!("{start}:{seconds:02}{}", hundredths.unwrap_or_default())
}
