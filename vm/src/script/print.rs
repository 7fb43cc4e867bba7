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

/// Whether this character after `>` can give a print a place.
pub fn is_marker(c: char) -> bool {
    Origin::marked(c.into()).is_some()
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
    /// `#rrggbb`
    Rgb(u8, u8, u8),
    /// `#rainXX`: every hue, at this brightness.
    Rainbow(u8),
}

const NAMED: [(&str, Color); 6] = [
    ("white", Color::White),
    ("cyan", Color::Cyan),
    ("yellow", Color::Yellow),
    ("green", Color::Green),
    ("blue", Color::Blue),
    ("red", Color::Red),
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
        let byte = |at: usize| {
            let digit = |at: usize| char::from(name.as_bytes()[at]).to_digit(16);
            Some((digit(at)? * 16 + digit(at + 1)?) as u8)
        };
        find(&NAMED, name).or_else(|| match name.get(..4).filter(|_| name.len() == 6)? {
            start if start.eq_ignore_ascii_case("rain") => byte(4).map(Self::Rainbow),
            _ => Some(Self::Rgb(byte(0)?, byte(2)?, byte(4)?)),
        })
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
    /// Reads all that follows a `>`, which starts with the origin's marker if there is one.
    pub(super) fn new(origin: Option<Origin>, text: &'a str) -> Self {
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
