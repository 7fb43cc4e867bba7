//! Prints: where they go and in what colour. The fields are split only once values are filled in.

use std::fmt;

use super::names::find;

/// Text that a script prints.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Print<'a> {
    /// The text, with a line feed between rows. When it has a place, `#` is a transparent cell.
    pub text: &'a str,
    /// Where it goes. `None` is the top of the screen.
    pub place: Option<Place>,
}

/// The position and colour of a print.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// What the offsets count from.
    pub origin: Origin,
    /// Columns to the right.
    pub x: i32,
    /// Rows down.
    pub y: i32,
    /// The colour of the text.
    pub color: Color,
}

/// What a print is placed against.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The top left of the screen: `` >` ``.
    Screen,
    /// The player: `>o`.
    Player,
    /// The player, on the layer of the big head: `>h`.
    Head,
    /// The centre of the screen: `>c`.
    Center,
    /// The foe: `>f`.
    Foe,
    /// The player's face: `>(`. It has no offsets or colour of its own.
    Face,
}

impl Origin {
    /// The origin that a character after `>` stands for.
    pub(super) fn marked(marker: u32) -> Option<Self> {
        Some(match char::from_u32(marker)? {
            '`' => Self::Screen,
            'o' => Self::Player,
            'h' => Self::Head,
            'c' => Self::Center,
            'f' => Self::Foe,
            '(' => Self::Face,
            _ => return None,
        })
    }
}

/// Stands for a marker that is not known until a print's values are filled in.
pub(super) const FILLED_IN: char = '@';

/// Whether this character after `>` can give a print a place.
pub fn is_marker(c: char) -> bool {
    c == FILLED_IN || Origin::marked(c.into()).is_some()
}

/// Its name in lower case, such as `player`.
impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Screen => "screen",
            Self::Player => "player",
            Self::Head => "head",
            Self::Center => "center",
            Self::Foe => "foe",
            Self::Face => "face",
        })
    }
}

/// The colour of a print or a drawing. A game chooses its own shades for the named ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Color {
    /// `#white`
    #[default]
    White,
    /// `#cyan`
    Cyan,
    /// `#yellow`
    Yellow,
    /// `#green`
    Green,
    /// `#blue`
    Blue,
    /// `#red`
    Red,
    /// `#rrggbb`, `#rgb` or `#gray`
    Rgb(u8, u8, u8),
    /// `#rainXX`: every hue, at this brightness. `#rainbow` is the brightest.
    Rainbow(u8),
    /// `#magenta`
    Magenta,
}

const NAMED: [(&str, Color); 10] = [
    ("white", Color::White),
    ("cyan", Color::Cyan),
    ("yellow", Color::Yellow),
    ("green", Color::Green),
    ("blue", Color::Blue),
    ("red", Color::Red),
    ("magenta", Color::Magenta),
    ("gray", Color::Rgb(128, 128, 128)),
    ("grey", Color::Rgb(128, 128, 128)),
    ("rainbow", Color::Rainbow(u8::MAX)),
];

impl Color {
    /// Reads a colour as scripts write it, in any case.
    ///
    /// ```
    /// use rollvm::script::Color;
    ///
    /// assert_eq!(Color::parse("#FF8000"), Some(Color::Rgb(255, 128, 0)));
    /// assert_eq!(Color::parse("#mauve"), None);
    /// ```
    pub fn parse(text: &str) -> Option<Self> {
        let name = text.strip_prefix('#')?;
        let digit = |at: usize| Some(char::from(name.as_bytes()[at]).to_digit(16)? as u8);
        let byte = |at: usize| Some(digit(at)? * 16 + digit(at + 1)?);
        find(&NAMED, name).or_else(|| match name.len() {
            3 => Some(Self::Rgb(digit(0)? * 17, digit(1)? * 17, digit(2)? * 17)),
            6 if name.get(..4)?.eq_ignore_ascii_case("rain") => byte(4).map(Self::Rainbow),
            6 => Some(Self::Rgb(byte(0)?, byte(2)?, byte(4)?)),
            _ => None,
        })
    }

    /// Its red, green and blue. A rainbow is as bright as a gray.
    pub(super) fn channels(self) -> [u8; 3] {
        let full = |channels: [u8; 3]| channels.map(|is_on| is_on * u8::MAX);
        match self {
            Self::White => full([1, 1, 1]),
            Self::Cyan => full([0, 1, 1]),
            Self::Yellow => full([1, 1, 0]),
            Self::Green => full([0, 1, 0]),
            Self::Blue => full([0, 0, 1]),
            Self::Red => full([1, 0, 0]),
            Self::Magenta => full([1, 0, 1]),
            Self::Rgb(red, green, blue) => [red, green, blue],
            Self::Rainbow(brightness) => [brightness; 3],
        }
    }
}

/// The colour as scripts write it, such as `#red`, `#ff8000` or `#rainFF`.
impl fmt::Display for Color {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Rgb(red, green, blue) => write!(f, "#{red:02x}{green:02x}{blue:02x}"),
            Self::Rainbow(brightness) => write!(f, "#rain{brightness:02X}"),
            named => {
                write!(
                    f,
                    "#{}",
                    NAMED.iter().find(|(_, color)| *color == named).map_or("", |(name, _)| name)
                )
            }
        }
    }
}

impl<'a> Print<'a> {
    /// Reads all that follows a `>`, given the marker that it was written with.
    pub(super) fn new(marker: u32, text: &'a str) -> Self {
        // Any text may start with a bracket, but it takes more to look like a place by chance.
        let filled_in =
            || Origin::marked(text.chars().next()?.into()).filter(|&it| it != Origin::Face);
        let origin =
            if marker == u32::from(FILLED_IN) { filled_in() } else { Origin::marked(marker) };
        let placed = origin.and_then(|origin| Self::placed(origin, text.get(1..)?));
        placed.unwrap_or(Self { text, place: None })
    }

    fn placed(origin: Origin, mut text: &'a str) -> Option<Self> {
        let mut place = Place { origin, x: 0, y: 0, color: Color::White };
        if origin != Origin::Face {
            let (x, rest) = text.split_once(',')?;
            let (y, rest) = rest.split_once(',')?;
            (place.x, place.y) = (x.trim().parse().ok()?, y.trim().parse().ok()?);
            let colored = rest.split_once(',');
            let colored =
                colored.and_then(|(color, rest)| Some((Color::parse(color.trim())?, rest)));
            (place.color, text) = colored.unwrap_or((Color::White, rest));
        }
        Some(Self { text, place: Some(place) })
    }
}
