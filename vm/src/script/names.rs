//! The names that the language lists for the host: state, functions and commands.
//!
//! Scripts may write any of them in any case.

use std::ops::RangeInclusive;

use crate::Error;
use crate::base::message::{did_you_mean, quoted};

/// What a listed state name reads as when the host has no value for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Absent {
    Empty,
    False,
    Zero,
    One,
    /// A whole number below 10,000.
    Random,
    /// A fraction below 1.
    Fraction,
    /// The constant e.
    Euler,
    /// Whatever the host gives becomes a `BigNumber`, and otherwise it is 0.
    BigNumber,
}

const STATE: [(Absent, &str); 8] = [
    (
        Absent::Empty,
        "loc loc.id loc.name foe foe.id foe.name foe.buffs.string foe.debuffs.string buffs.string \
         buffs.oldest debuffs.string debuffs.oldest harvest pickup face key encounter.eliteMod item.left \
         item.left.id item.right item.right.id item.potion player.name music ambient te.language sys.os \
         sys.fileUrl",
    ),
    (
        Absent::False,
        "loc.begin loc.loop loc.isQuest encounter.isElite ai.enabled ai.paused ai.idle ai.walking bighead \
         sys.isMobile sys.isPC sys.cacheRemoteFiles",
    ),
    (
        Absent::Zero,
        "loc.stars loc.gp loc.averageTime loc.bestTime foe.distance foe.count foe.hp foe.maxhp foe.armor \
         foe.maxarmor foe.damage foe.z foe.state foe.time foe.level foe.buffs.count foe.debuffs.count hp \
         maxhp armor armor.f maxarmor pos.x pos.y pos.z buffs.count debuffs.count harvest.distance \
         harvest.z pickup.distance pickup.z input.x input.y item.left.gp item.left.state item.left.time \
         item.right.gp item.right.state item.right.time res.stone res.wood res.tar res.ki res.bronze \
         res.crystals player.framesPerMove player.moveX player.moveZ player.moveAddX player.moveAddZ \
         summon.count totalgp screen.i screen.x screen.w screen.h time totaltime time.year time.month \
         time.day time.hour time.minute time.second utc.year utc.month utc.day utc.hour utc.minute \
         utc.second",
    ),
    (Absent::One, "player.direction"),
    (Absent::Random, "rng"),
    (Absent::Fraction, "rngf"),
    (Absent::Euler, "math.e"),
    (Absent::BigNumber, MILLISECONDS),
];

/// The one listed name that has members of its own, whatever the host.
pub(super) const MILLISECONDS: &str = "time.msbn";

/// State that a script may take for a variable of its own just by assigning to it, as stored ones do.
const UNRESERVED: &str = "bighead music ambient totalgp rngf";

const FUNCTIONS: &str =
    "draw.Bg draw.Box draw.Clear draw.GetSymbol draw.Player loc.Leave loc.Pause";

/// The words that start dotted names of the language or of the game.
const NAMESPACES: &str = "string int math draw loc foe ai armor pos debuffs buffs harvest pickup \
                          screen time key item ui storage color player res summon input \
 encounter event music ambient sys te utc";

const COMMANDS: &str = "equip equipL equipR activate loadout play enable disable brew";

fn among(list: &'static str, name: &str) -> Option<&'static str> {
    list.split_ascii_whitespace().find(|listed| listed.eq_ignore_ascii_case(name))
}

/// What a table holds for a name, in any case.
pub(super) fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, found)| found)
}

/// The error for a call of a name that is none of those known. `whose` starts its message.
#[cold]
pub(super) fn no_function<'a>(
    whose: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Error {
    let error = Error::new("unknown-function", format!("{whose} no function {}", quoted(name)));
    did_you_mean(name, known).into_iter().fold(error, Error::with_help)
}

pub(super) fn absent(name: &str) -> Option<Absent> {
    STATE.iter().find(|(_, list)| among(list, name).is_some()).map(|&(absent, _)| absent)
}

/// Whether a name is listed host state, which scripts can write only if the host lets them.
pub fn is_reserved(name: &str) -> bool {
    is_state(name) && among(UNRESERVED, name).is_none()
}

/// Whether a name is listed host state.
pub fn is_state(name: &str) -> bool {
    absent(name).is_some()
}

/// Whether a name is listed host state that is a number or a boolean.
pub fn is_numeric_state(name: &str) -> bool {
    absent(name).is_some_and(|absent| !matches!(absent, Absent::Empty | Absent::BigNumber))
}

/// Whether a word before a dot is a namespace, unless the script has an object or array so named.
pub fn is_namespace(word: &str) -> bool {
    among(NAMESPACES, word).is_some()
}

/// The listed spelling of a host function.
pub(super) fn function(name: &str) -> Option<&'static str> {
    among(FUNCTIONS, name)
}

/// The listed spelling of a command.
pub fn command(word: &str) -> Option<&'static str> {
    among(COMMANDS, word)
}

/// A built-in that answers a call only if the game does not.
#[derive(Clone, Copy)]
pub(super) enum Fallback {
    Math(fn(f64) -> f64),
    Atan2,
    BigNumber,
    FromRgb,
    ToRgb,
    Blend,
    RandomColor,
    Casual,
    Digital,
}

const FALLBACKS: [(&str, Fallback); 13] = [
    ("math.Acos", Fallback::Math(libm::acos)),
    ("math.Asin", Fallback::Math(libm::asin)),
    ("math.Exp", Fallback::Math(libm::exp)),
    ("math.Tan", Fallback::Math(libm::tan)),
    ("math.ToDeg", Fallback::Math(f64::to_degrees)),
    ("math.Atan2", Fallback::Atan2),
    ("math.BigNumber", Fallback::BigNumber),
    ("color.FromRGB", Fallback::FromRgb),
    ("color.ToRGB", Fallback::ToRgb),
    ("color.Lerp", Fallback::Blend),
    ("color.Random", Fallback::RandomColor),
    ("time.FormatCasual", Fallback::Casual),
    ("time.FormatDigital", Fallback::Digital),
];

/// Whether the language answers this call if the game does not.
pub fn has_fallback(name: &str) -> bool {
    Fallback::named(name).is_some()
}

impl Fallback {
    pub fn named(name: &str) -> Option<Self> {
        find(&FALLBACKS, name)
    }

    pub fn arguments(self) -> RangeInclusive<u32> {
        match self {
            Self::RandomColor => 0..=0,
            Self::BigNumber => 0..=1,
            Self::Math(_) | Self::ToRgb => 1..=1,
            Self::Casual | Self::Digital => 1..=2,
            Self::Atan2 => 2..=2,
            Self::FromRgb | Self::Blend => 3..=3,
        }
    }
}
