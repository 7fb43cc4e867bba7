//! The game's side of a script: the trait that it implements, and the values that cross.

use std::borrow::Cow;
use std::fmt;

use super::print::Print;
use crate::{Error, Result};

/// The game that a script plays. Every method has a default, which knows nothing and does nothing.
///
/// ```
/// use rollvm::script::{Host, Value};
///
/// struct Game { hp: i32, potions: u32 }
///
/// impl Host for Game {
///     fn state(&mut self, name: &str) -> Option<Value<'_>> {
///         (name == "hp").then(|| self.hp.into())
///     }
///     fn command(&mut self, name: &str, args: &str) {
///         if (name, args) == ("activate", "potion") {
///             self.potions -= 1;
///         }
///     }
/// }
///
/// let source = "?HP < 8\n  activate potion";
/// let script = rollvm_compiler::Compiler::new().compile_script("main.txt", source)?.output;
/// let mut game = Game { hp: 5, potions: 2 };
/// rollvm::script::Runtime::seeded(&script, 1).frame(&mut game)?;
/// assert_eq!(game.potions, 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[allow(unused_variables)]
pub trait Host {
    /// The value of a name that the script does not define, such as `foe.distance`. The name comes
    /// in lower case.
    ///
    /// Given `None` or null, a name that the language lists reads as its type's zero, and `rng` is
    /// drawn from the dice. Given `None`, any other name is a bare word.
    fn state(&mut self, name: &str) -> Option<Value<'_>> {
        None
    }

    /// Runs a function that neither the script nor the language defines, such as `loc.Leave()`.
    /// `None` says that the game has no such function. It is also asked first about `color.*`,
    /// `time.Format…` and a few of `math.*`, and the language answers if it gives `None`.
    ///
    /// # Errors
    /// An error abandons the statement that made the call, as any other does.
    fn call(&mut self, call: &Call<'_>) -> Result<Option<Value<'_>>> {
        Ok(None)
    }

    /// Receives a command: `equip`, `equipL`, `equipR`, `activate`, `loadout`, `play`, `enable`,
    /// `disable` or `brew`, spelt just so. Its arguments are unchecked text.
    fn command(&mut self, name: &str, args: &str) {}

    /// Receives a print.
    fn print(&mut self, print: &Print<'_>) {}

    /// Hears of an error that abandoned one statement. The frame goes on.
    fn error(&mut self, error: Error) {}

    /// Whether the game deals in [`Object`]s and [`Callback`]s. If so, a script's function reaches it
    /// as a [`Value::Function`] and not as text, and a name such as `ui.root.w` that it has no state for
    /// is looked for among the members of `ui.root`.
    fn has_objects(&self) -> bool {
        false
    }

    /// A member of one of the game's objects. The name comes in lower case, and `None` reads as null.
    fn member(&mut self, object: Object, name: &str) -> Option<Value<'_>> {
        None
    }

    /// Writes a member of one of the game's objects. Returns whether it can be written.
    ///
    /// # Errors
    /// An error abandons the statement, as in [`call`](Self::call).
    fn set_member(&mut self, object: Object, name: &str, value: Value<'static>) -> Result<bool> {
        Ok(false)
    }

    /// As [`call`](Self::call), for a method of one of the game's objects. The call's name is only
    /// what follows the last dot.
    fn call_method(&mut self, object: Object, call: &Call<'_>) -> Result<Option<Value<'_>>> {
        Ok(None)
    }

    /// Writes the state that [`state`](Self::state) reads. Returns whether it can be written.
    ///
    /// # Errors
    /// An error abandons the statement, as in [`call`](Self::call).
    fn set_state(&mut self, name: &str, value: Value<'static>) -> Result<bool> {
        Ok(false)
    }
}

/// One of the game's own objects, by any number that the game likes. A script can only hold it, compare
/// it, and ask the game about its members.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object(pub u32);

/// A script's function, for [`Runtime::call_back`](super::Runtime::call_back). Its number is the same
/// each time that the function is passed, and after a save.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Callback(pub u32);

/// A call of one of the game's functions.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Call<'a> {
    /// Its name in lower case, to match on: `draw.bg`.
    pub name: &'a str,
    /// Its name to show: as the language lists it, or else as the script wrote it.
    pub spelling: &'a str,
    /// Copies of its arguments. A script's own object comes as the text that it prints as, and so does
    /// a function unless the game [has objects](Host::has_objects).
    pub args: &'a [Value<'static>],
    /// The file that made the call, as an `import` would name it.
    pub file: &'a str,
}

/// A value that passes between a script and its host. It is always a copy.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// No value.
    #[default]
    Null,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Int(i32),
    /// A number with a fraction.
    Float(f32),
    /// A string.
    Text(Cow<'a, str>),
    /// An array. Arrays may nest 16 deep.
    Array(Vec<Value<'a>>),
    /// One of the game's objects.
    Object(Object),
    /// A script's function, with its name.
    Function(Callback, Box<str>),
}

macro_rules! conversions {
    ($($type:ty => $variant:ident),*) => {$(
        impl<'a> From<$type> for Value<'a> {
            #[inline]
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions!(bool => Bool, i32 => Int, f32 => Float, &'a str => Text, String => Text, Object => Object);

/// A float as the game shows it, with an exponent.
pub(super) fn seven_digits(number: f32) -> String {
    format!("{number:.6e}")
}

/// The value as a script prints it.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Bool(holds) => f.write_str(if *holds { "True" } else { "False" }),
            Self::Int(whole) => whole.fmt(f),
            Self::Float(number) if number.is_infinite() => {
                f.write_str(if *number < 0.0 { "-Infinity" } else { "Infinity" })
            }
            // Adding zero turns -0 into 0.
            Self::Float(number) => (seven_digits(*number).parse().unwrap_or(f64::NAN) + 0.0).fmt(f),
            Self::Object(_) => f.write_str("object"),
            Self::Function(_, name) => f.write_str(name),
            Self::Text(text) => f.write_str(text),
            Self::Array(items) => {
                f.write_str("[")?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
                }
                f.write_str("]")
            }
        }
    }
}
