//! What a script sees of the game: its state, its storage, its screen and its commands.

use std::fmt;

use rollvm::Error;
use rollvm::internal::quoted;
use rollvm::script::internal::has_fallback;
use rollvm::script::{Call, Host, Object, Print, Value};
use serde::Serialize;

use super::screen::Screen;
use super::state::{Values, call_key};
use super::ui::{self, Ui};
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
    /// Under each file's path and a NUL.
    storage: Values,
    pub ui: Ui,
    pub screen: Option<Screen>,
    /// What this frame has done, other than draw on the screen.
    pub events: Vec<Event>,
}

impl Stage {
    /// A stage whose objects are numbered from after this one.
    pub fn new(memory_bytes: usize, last_object: Object) -> Self {
        let [state, storage] = [memory_bytes; 2].map(Values::new);
        Self {
            state,
            storage,
            ui: Ui::new(memory_bytes, last_object),
            screen: None,
            events: Vec::new(),
        }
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
        let (storage, folder) = (&mut self.storage, format!("{}\0", call.file));
        let key = call.args.first().map(|key| format!("{folder}{key}"));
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
            ("keys", ..) => Value::Array(storage.keys(&folder).map(Value::from).collect()),
            ("get" | "has" | "set" | "delete" | "incr", ..) => {
                let message = format!("{} needs more arguments", quoted(call.spelling));
                return Err(Error::new("wrong-arguments", message));
            }
            _ => return Ok(None),
        }))
    }
}

/// What the game's functions give when nothing is going on.
fn usual_result(call: &Call<'_>) -> Value<'static> {
    let function = call.name.rsplit('.').next().unwrap_or_default();
    match function {
        "xt" | "toenglish" | "gettid" | "fromworldx" | "fromworldz" | "toworldx" | "toworldz" => {
            call.args.first().cloned().unwrap_or_default()
        }
        "getstate" | "gettime" if call.name.starts_with("summon.") => (-1).into(),
        "getcooldown"
        | "getcount"
        | "gettime"
        | "gettreasurecount"
        | "getobjectiveprogress"
        | "getobjectivegoal" => 0.into(),
        "gettreasurelimit" => 100.into(),
        "canactivate" => false.into(),
        "getloadoutl" | "getloadoutr" | "getsymbol" | "getobjectiveid" | "getnextlegendname" => {
            "".into()
        }
        "getkeyact" | "getactkey" | "getactkey2" | "getactlabel" => "None".into(),
        _ => Value::Null,
    }
}

impl Host for Stage {
    fn state(&mut self, name: &str) -> Option<Value<'_>> {
        let own = || match name {
            "ui.root" => Some(ui::ROOT.into()),
            "sys.ispc" => Some(true.into()),
            _ => None,
        };
        self.state.get(name).or_else(own).or_else(|| self.screen.as_ref()?.state(name))
    }

    /// The manual lets a script change only its settings.
    fn set_state(&mut self, name: &str, value: Value<'static>) -> Result<bool, Error> {
        let is_setting = name == "sys.cacheremotefiles";
        is_setting.then(|| self.state.set(name.to_owned(), value)).transpose().map(|_| is_setting)
    }

    fn has_objects(&self) -> bool {
        true
    }

    fn member(&mut self, object: Object, name: &str) -> Option<Value<'_>> {
        let is_screen = object == ui::ROOT && matches!(name, "w" | "h");
        let size = is_screen.then(|| self.state.get(&format!("screen.{name}"))).flatten();
        size.or_else(|| self.ui.member(object, name))
    }

    fn set_member(
        &mut self,
        object: Object,
        name: &str,
        value: Value<'static>,
    ) -> Result<bool, Error> {
        self.ui.set(object, name, value).map(|()| true)
    }

    fn call_method(&mut self, object: Object, call: &Call<'_>) -> Result<Option<Value<'_>>, Error> {
        self.ui.call_method(object, call)
    }

    fn call(&mut self, call: &Call<'_>) -> Result<Option<Value<'_>>, Error> {
        let Some((group, function)) = call.name.split_once('.') else { return Ok(None) };
        if group == "storage" {
            return self.storage(function, call);
        } else if has_fallback(call.name)
            || call.name.starts_with("ui.root.")
            || call.name.starts_with("time.msbn.")
        {
            return Ok(None);
        }
        if let ("draw", Some(screen)) = (group, &mut self.screen)
            && let Some(result) = screen.draw(function, call)?
        {
            return Ok(Some(result));
        }
        let args: Vec<String> = call.args.iter().map(Value::to_string).collect();
        let args = args.join(", ");
        self.command(call.spelling, &args);
        if let Some(made) =
            (group == "ui").then(|| self.ui.call(function, call.args)).transpose()?.flatten()
        {
            return Ok(Some(made));
        }
        let keys = [
            call_key(&format!("{}({args})", call.name)),
            format!("{}()", call.name),
            call.name.to_owned(),
        ];
        Ok(Some(
            keys.iter().find_map(|key| self.state.get(key)).unwrap_or_else(|| usual_result(call)),
        ))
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
