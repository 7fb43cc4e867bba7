//! The natives of scripts, as one table. The compiler, the loader and the disassembler follow it.
//!
//! Stored bytecode holds these numbers, so a number keeps its meaning for ever. "Unset" is what a
//! variable holds until its `var` has run. It lets a name fall through to the host.

use std::ops::RangeInclusive;

/// What a native's operand points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operand {
    /// It is 0.
    Nothing,
    /// A variable of the instance that is the first argument.
    Slot,
    Name,
    File,
    /// A function of values.
    Function,
    /// The character after a print's `>`, or 0 for a plain print. `@` stands for whichever is filled in.
    Marker,
}

const ANY: u32 = u32::MAX;

macro_rules! natives {
    ($(
        $(#[$doc:meta])*
        $number:literal $name:ident $operand:ident ($args:expr) $($spelling:literal)?;
    )*) => {
        /// An operation of a script.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Native { $($(#[$doc])* $(#[doc = concat!("`", $spelling, "`")])? $name = $number),* }

        impl Native {
            /// Every native, in the order of its number.
            pub const ALL: &'static [Self] = &[$(Self::$name),*];

            /// The built-ins, as scripts spell them.
            const BUILT_IN: &'static [(&'static str, Self)] = &[$($(($spelling, Self::$name),)?)*];

            /// The native with this number.
            #[inline(always)]
            pub fn numbered(number: u8) -> Option<Self> {
                match number {
                    $($number => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// How many arguments it takes.
            pub fn arguments(self) -> RangeInclusive<u32> {
                match self { $(Self::$name => $args),* }
            }

            pub(super) fn operand(self) -> Operand {
                match self { $(Self::$name => Operand::$operand),* }
            }
        }
    };
}

natives! {
    /// Gives unset.
    0x01 Unset Nothing (0..=0);
    /// Whether a value is anything but unset.
    0x02 IsSet Nothing (1..=1);
    /// An instance's variable, or else what `State` gives for its name.
    0x03 Variable Slot (1..=1);
    /// An instance's variable, which may be unset.
    0x04 Peek Slot (1..=1);
    /// Writes an instance's variable.
    0x05 Store Slot (2..=2);
    /// A local, or else the instance's member of that name, which may be unset.
    0x06 Local Name (2..=2);
    /// The argument if there is one and it is set, or else host state, or else the name as text.
    0x07 State Name (0..=1);
    /// As `State`, for a formula: a number, with a second argument as the last resort.
    0x08 Input Name (1..=2);
    /// A member that is about to be changed. If it is unset, it is the state of a host with objects.
    0x09 Writable Name (1..=1);
    /// An object's member, or null. Unset stays unset.
    0x0a Member Name (1..=1);
    /// Writes an object's member, creating it if need be. If the object is unset, it writes host state.
    0x0b SetMember Name (2..=2);
    /// An array's element.
    0x0c Element Nothing (2..=2);
    /// Writes an array's element.
    0x0d SetElement Nothing (3..=3);
    /// A new array of the arguments.
    0x0e Array Nothing (0..=ANY);
    /// A function as a value, bound to an instance.
    0x0f Bind Function (1..=1);

    /// Calls a function with an instance and arguments.
    0x10 Call Function (1..=ANY);
    /// Calls a function value. If that is unset, it is `CallHost`.
    0x11 CallValue Name (1..=ANY);
    /// Calls a member of an object or array. If that is unset, it is `CallHost`.
    0x12 CallMember Name (1..=ANY);
    /// Calls the built-in of that name, or else the host.
    0x13 CallHost Name (0..=ANY);
    /// Runs a file's shared instance, unless it is running, and gives it.
    0x14 Import File (0..=0);
    /// Runs a fresh instance of a file, and gives it.
    0x15 New File (0..=0);
    /// Notes that an instance's body has run, and gives the instance.
    0x16 EndPass Nothing (1..=1);
    /// A loop variable's next value between two bounds. Unset comes before the first and after the last.
    0x17 Step Nothing (3..=3);
    /// An array's element, or unset past its end.
    0x18 Each Nothing (2..=2);
    /// What an object's `ToString` returns. Any other value is left as it is.
    0x19 Show Nothing (1..=1);
    /// The arguments as one text.
    0x1a Concat Nothing (0..=ANY);
    /// Prints the arguments as one text.
    0x1b Print Marker (0..=ANY);
    /// Sends a command, with the arguments as one text.
    0x1c Command Name (0..=ANY);
    /// Whether an instance's variable is unset.
    0x1d IsNew Slot (1..=1);
    /// What has members, as it is. Anything else gives unset.
    0x1e Holder Nothing (1..=1);

    /// `+`. To join text and an object, it calls the operand with both.
    0x20 Add Function (2..=2);
    /// `-`
    0x21 Subtract Nothing (2..=2);
    /// `*`
    0x22 Multiply Nothing (2..=2);
    /// `/`
    0x23 Divide Nothing (2..=2);
    /// `%`
    0x24 Remainder Nothing (2..=2);
    /// Prefix `-`
    0x25 Negate Nothing (1..=1);
    /// Prefix `!`
    0x26 Not Nothing (1..=1);
    /// `=`
    0x27 Matches Nothing (2..=2);
    /// Infix `!`
    0x28 Differs Nothing (2..=2);
    /// `<`
    0x29 Less Nothing (2..=2);
    /// `<=`
    0x2a AtMost Nothing (2..=2);
    /// `>`
    0x2b Greater Nothing (2..=2);
    /// `>=`
    0x2c AtLeast Nothing (2..=2);

    0x40 Type Nothing (1..=1) "Type";
    0x41 Parse Nothing (1..=1) "int.Parse";
    0x42 Size Nothing (1..=1) "string.Size";
    0x43 IndexOf Nothing (2..=3) "string.IndexOf";
    0x44 Sub Nothing (2..=3) "string.Sub";
    0x45 Split Nothing (1..=ANY) "string.Split";
    0x46 Join Nothing (2..=ANY) "string.Join";
    0x47 Format Nothing (1..=ANY) "string.Format";
    0x48 Equals Nothing (2..=2) "string.Equals";
    0x49 ToLower Nothing (1..=1) "string.ToLower";
    0x4a ToUpper Nothing (1..=1) "string.ToUpper";
    0x4b Capitalize Nothing (1..=1) "string.Capitalize";
    0x4c Break Nothing (2..=2) "string.Break";

    0x60 Clamp Nothing (3..=3) "math.Clamp";
    0x61 Abs Nothing (1..=1) "math.Abs";
    0x62 Sign Nothing (1..=1) "math.Sign";
    0x63 Min Nothing (2..=ANY) "math.Min";
    0x64 Max Nothing (2..=ANY) "math.Max";
    0x65 Pow Nothing (2..=2) "math.Pow";
    0x66 Sqrt Nothing (1..=1) "math.Sqrt";
    0x67 Log Nothing (1..=2) "math.Log";
    0x68 Sin Nothing (1..=1) "math.Sin";
    0x69 Cos Nothing (1..=1) "math.Cos";
    0x6a Atan Nothing (1..=1) "math.Atan";
    0x6b ToRad Nothing (1..=1) "math.ToRad";
    0x6c Lerp Nothing (3..=3) "math.Lerp";
    0x6d Pi Nothing (0..=0) "math.pi";
    0x6e Round Nothing (1..=1) "math.Round";
    0x6f Floor Nothing (1..=1) "math.Floor";
    0x70 Ceil Nothing (1..=1) "math.Ceil";
    0x71 RoundToInt Nothing (1..=1) "math.RoundToInt";
    0x72 FloorToInt Nothing (1..=1) "math.FloorToInt";
    0x73 CeilToInt Nothing (1..=1) "math.CeilToInt";
}

impl Native {
    /// The built-in that scripts call by this name, in any case.
    pub fn named(name: &str) -> Option<Self> {
        super::names::find(Self::BUILT_IN, name)
    }

    /// How scripts spell a built-in.
    pub(super) fn spelling(self) -> &'static str {
        Self::BUILT_IN.iter().find(|(_, native)| *native == self).map_or("", |(name, _)| name)
    }

    /// Checks the count of arguments in a call of a built-in.
    pub fn check_count(self, given: usize) -> crate::Result<()> {
        check_count(self.spelling(), self.arguments(), given)
    }
}

pub(super) fn check_count(
    name: &str,
    allowed: RangeInclusive<u32>,
    given: usize,
) -> crate::Result<()> {
    if allowed.contains(&(given as u32)) {
        return Ok(());
    }
    let arguments =
        |count: u32| crate::base::message::counted(count as usize, "argument", "arguments");
    let wanted = match allowed.into_inner() {
        (least, ANY) => format!("at least {}", arguments(least)),
        (least, most) if least == most => arguments(least),
        (least, most) => format!("{least} or {}", arguments(most)),
    };
    Err(crate::Error::new("wrong-arguments", format!("`{name}` takes {wanted}, not {given}")))
}
