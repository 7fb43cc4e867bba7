//! What a script sees of the game: its state, its storage, its screen and its commands.

use std::fmt;

use rollvm::Error;
use rollvm::internal::quoted;
use rollvm::script::{Call, Host, Print, Value};
use serde::Serialize;

use super::screen::Screen;
use super::state::Values;
use crate::diagnostic::Diagnostic;

/// Something that a frame did.
#[derive(Debug, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Event {
    Print {
        text: String,
        #[serde(flatten)]
        place: Option<Place>,
    },
    Command {
        name: String,
        args: String,
    },
    Error(Diagnostic),
}

#[derive(Debug, Serialize)]
pub struct Place {
    origin: String,
    x: i32,
    y: i32,
    color: String,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {},{} {}", self.origin, self.x, self.y, self.color)
    }
}

#[derive(Debug)]
pub struct Stage {
    pub state: Values,
    storage: Values,
    pub screen: Option<Screen>,
    /// What this frame has done, other than draw on the screen.
    pub events: Vec<Event>,
}

impl Stage {
    pub fn new(memory_bytes: usize) -> Self {
        let [state, storage] = [memory_bytes; 2].map(Values::new);
        Self { state, storage, screen: None, events: Vec::new() }
    }

    pub fn begin_frame(&mut self) {
        self.events.clear();
        let size = ["screen.w", "screen.h"].map(|name| match self.state.get(name) {
            Some(Value::Int(length)) => Some(length),
            _ => None,
        });
        self.screen.iter_mut().for_each(|screen| screen.reset(size));
    }

    fn storage(&mut self, function: &str, call: &Call<'_>) -> Result<Option<Value<'_>>, Error> {
        let storage = &mut self.storage;
        let key = call.args.first().map(Value::to_string);
        Ok(Some(match (function, key, call.args.get(1)) {
            ("get", Some(key), default) => {
                storage.get(&key).or(default.cloned()).unwrap_or_default()
            }
            ("has", Some(key), _) => storage.has(&key).into(),
            ("set", Some(key), Some(value)) => {
                storage.set(key, value.clone()).map(|()| Value::Null)?
            }
            ("delete", Some(key), _) => {
                storage.remove(&key);
                Value::Null
            }
            ("incr", Some(key), amount) => {
                let old = storage.get(&key).unwrap_or(0.into());
                let (Value::Int(old), &Value::Int(amount)) = (old, amount.unwrap_or(&1.into()))
                else {
                    return Err(Error::new("wrong-type", "`storage.Incr` needs whole numbers"));
                };
                let sum = old.wrapping_add(amount);
                storage.set(key, sum.into())?;
                sum.into()
            }
            ("keys", ..) => Value::Array(storage.keys().map(Value::from).collect()),
            ("get" | "has" | "set" | "delete" | "incr", ..) => {
                let message = format!("{} needs more arguments", quoted(call.spelling));
                return Err(Error::new("wrong-arguments", message));
            }
            _ => return Ok(None),
        }))
    }
}

impl Host for Stage {
    fn state(&mut self, name: &str) -> Option<Value<'_>> {
        self.state.get(name).or_else(|| self.screen.as_ref()?.state(name))
    }

    fn call(&mut self, call: &Call<'_>) -> Result<Option<Value<'_>>, Error> {
        let Some((group, function)) = call.name.split_once('.') else { return Ok(None) };
        if group == "storage" {
            return self.storage(function, call);
        }
        if let ("draw", Some(screen)) = (group, &mut self.screen)
            && let Some(result) = screen.draw(function, call)?
        {
            return Ok(Some(result));
        }
        let args: Vec<String> = call.args.iter().map(Value::to_string).collect();
        self.command(call.spelling, &args.join(", "));
        Ok(Some(Value::Null))
    }

    fn command(&mut self, name: &str, args: &str) {
        self.events.push(Event::Command { name: name.to_owned(), args: args.to_owned() });
    }

    fn print(&mut self, print: &Print<'_>) {
        if let Some(screen) = &mut self.screen {
            return screen.print(print);
        }
        let place = print.place.map(|place| Place {
            origin: place.origin.to_string(),
            x: place.x,
            y: place.y,
            color: place.color.to_string(),
        });
        self.events.push(Event::Print { text: print.text.to_owned(), place });
    }

    fn error(&mut self, error: Error) {
        self.events.push(Event::Error(error.into()));
    }
}
