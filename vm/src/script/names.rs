//! The names that the language lists for the host: state, functions and commands.
//!
//! Scripts may write any of them in any case.

/// What a listed state name reads as when the host has no value for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Absent {
    Empty,
    False,
    Zero,
    Random,
}

const STATE: [(Absent, &str); 4] = [
    (Absent::Empty, "loc loc.name foe foe.name harvest pickup face key"),
    (Absent::False, "loc.begin loc.loop ai.enabled ai.paused ai.idle ai.walking"),
    (
        Absent::Zero,
        "loc.stars foe.distance foe.count foe.hp foe.maxhp foe.armor foe.maxarmor \
         foe.debuffs.count hp maxhp armor armor.f maxarmor pos.x pos.y pos.z debuffs.count \
         harvest.distance pickup.distance time totaltime screen.w screen.h",
    ),
    (Absent::Random, "rng"),
];

const FUNCTIONS: &str =
    "draw.Bg draw.Box draw.Clear draw.GetSymbol draw.Player loc.Leave loc.Pause";

/// The words that start dotted names of the language or of the game.
const NAMESPACES: &str = "string int math draw loc foe ai armor pos debuffs buffs harvest pickup \
                          screen time key item ui storage color";

const COMMANDS: &str = "equip equipL equipR activate loadout play enable disable brew";

fn among(list: &'static str, name: &str) -> Option<&'static str> {
    list.split(' ').find(|listed| listed.eq_ignore_ascii_case(name))
}

/// What a table holds for a name, in any case.
pub(super) fn find<T: Copy>(table: &[(&str, T)], name: &str) -> Option<T> {
    table.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, found)| found)
}

pub(super) fn absent(name: &str) -> Option<Absent> {
    STATE.iter().find(|(_, list)| among(list, name).is_some()).map(|&(absent, _)| absent)
}

/// Whether a name is listed host state, which scripts cannot write.
pub fn is_state(name: &str) -> bool {
    absent(name).is_some()
}

/// Whether a name is listed host state that is a number or a boolean.
pub fn is_numeric_state(name: &str) -> bool {
    absent(name).is_some_and(|absent| absent != Absent::Empty)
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
