//! A die's faces. A draw is a position below the die's size; a face takes as many as its weight.

use std::fmt;
use std::sync::Arc;

use crate::base::message;
use crate::base::number;
use crate::base::texts::Texts;
use crate::base::value::Kind;
use crate::base::wire::{Reader, Wire};
use crate::{Error, Limits, Result, Value};

/// Listed faces, each with a weight of at least 1, whose weights add up to less than 2^32.
#[derive(Clone, Debug, PartialEq)]
pub struct Faces {
    values: Vec<f64>,
    /// The position just past each face.
    ends: Vec<u32>,
    /// The distinct values, ascending.
    sorted: Vec<f64>,
    is_text: bool,
    /// How many dice have been made in this place. It is 0 for one that never changes.
    pub(crate) edition: u64,
}

impl Faces {
    /// The faces in listed order, or `None` if they break the invariant. Text faces are text ids.
    pub fn new(faces: &[(f64, u32)], is_text: bool) -> Option<Self> {
        let mut made = Self::blank();
        made.is_text = is_text;
        for &(value, weight) in faces {
            made.push(value, weight).filter(|()| weight > 0 && number::in_range(value))?;
        }
        made.sort().map(|()| made)
    }

    fn blank() -> Self {
        let (values, ends, sorted) = Default::default();
        Self { values, ends, sorted, is_text: false, edition: 0 }
    }

    fn push(&mut self, value: f64, weight: u32) -> Option<()> {
        self.ends.push(self.ends.last().unwrap_or(&0).checked_add(weight)?);
        self.values.push(value + 0.0);
        Some(())
    }

    /// Finishes the die, unless it has no face.
    fn sort(&mut self) -> Option<()> {
        self.sorted.clone_from(&self.values);
        self.sorted.sort_unstable_by(f64::total_cmp);
        self.sorted.dedup();
        self.sorted.first().map(|_| ())
    }

    /// The faces in listed order.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// How many faces are listed.
    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether the faces are named outcomes.
    pub fn is_text(&self) -> bool {
        self.is_text
    }

    /// Each value with its weight, in listed order.
    pub fn listed(&self) -> impl Iterator<Item = (f64, u32)> {
        let starts = std::iter::once(&0).chain(&self.ends);
        let weights = self.ends.iter().zip(starts).map(|(end, start)| end - start);
        self.values.iter().copied().zip(weights)
    }
}

/// Room for a die whose faces are known only when it is rolled.
#[derive(Clone, Debug)]
pub struct SpareDie(Faces);

impl Default for SpareDie {
    fn default() -> Self {
        Self(Faces::blank())
    }
}

impl SpareDie {
    fn start(&mut self, is_text: bool) -> &mut Faces {
        let made = &mut self.0;
        made.values.clear();
        made.ends.clear();
        (made.is_text, made.edition) = (is_text, made.edition + 1);
        made
    }

    /// These faces, with the weights that `next` gives.
    pub(super) fn weighed(
        &mut self,
        faces: &Faces,
        next: &mut impl FnMut() -> f64,
        limits: &Limits,
    ) -> Result<Shape<'_>> {
        let made = self.start(faces.is_text);
        for &face in &faces.values {
            let weight = next();
            if weight < 0.0 || !number::is_whole(weight) {
                let message = format!("a weight is a whole number from 0 up, not {weight}");
                return Err(Error::new("bad-weight", message)
                    .with_help("use floor(…) or max(0, …), or scale every weight up"));
            }
            if weight > 0.0 {
                let pushed = u32::try_from(weight as u64).ok().and_then(|it| made.push(face, it));
                pushed.ok_or_else(|| too_many_sides(limits))?;
            }
        }
        made.sort().ok_or_else(|| Error::new("no-sides", "every face has a weight of 0"))?;
        Ok(Shape::Listed(made))
    }

    /// A copy of a die, as a deck to [`deal`](Self::deal) from.
    pub(crate) fn shuffle(&mut self, die: Shape<'_>) {
        let made = self.start(matches!(die, Shape::Listed(faces) if faces.is_text));
        match die {
            Shape::Numbered(sides) => (1..=sides).for_each(|face| _ = made.push(face.into(), 1)),
            Shape::Listed(faces) => {
                faces.listed().for_each(|(face, copies)| _ = made.push(face, copies))
            }
        }
        made.sort();
    }

    /// The cards that are left. There must be one.
    pub(crate) fn deck(&self) -> Shape<'_> {
        Shape::Listed(&self.0)
    }

    /// Takes the card at a position out of the deck.
    pub(crate) fn deal(&mut self, position: u32) -> f64 {
        let deck = &mut self.0;
        let index = deck.ends.partition_point(|&end| end <= position);
        let (face, start) = (deck.values[index], deck.ends[..index].last().copied().unwrap_or(0));
        deck.ends[index..].iter_mut().for_each(|end| *end -= 1);
        if deck.ends[index] == start {
            deck.ends.remove(index);
            deck.values.remove(index);
            if !deck.values.contains(&face) {
                deck.sorted.retain(|&left| left != face);
            }
        }
        deck.edition += 1;
        face
    }

    /// A die that always shows this valid number.
    pub(crate) fn only(&mut self, face: f64) -> Shape<'_> {
        let made = self.start(false);
        made.push(face, 1).and_then(|()| made.sort()).expect("one face always fits");
        Shape::Listed(made)
    }
}

impl Wire for Arc<Faces> {
    fn write(&self, out: &mut Vec<u8>) {
        (self.is_text, self.listed().collect::<Vec<_>>()).write(out);
    }
    fn read(bytes: &mut Reader<'_>) -> Result<Self> {
        let (is_text, faces): (bool, Vec<(f64, u32)>) = bytes.read()?;
        let faces = Faces::new(&faces, is_text);
        faces.map(Arc::new).ok_or_else(|| Error::bad_bytecode("a die has impossible weights"))
    }
}

/// A die whose sides are known.
#[derive(Clone, Copy, Debug)]
pub enum Shape<'a> {
    /// Faces 1 to this, which is at least 1.
    Numbered(u32),
    Listed(&'a Faces),
}

impl Shape<'_> {
    /// The die with this many sides, rounded down.
    #[inline]
    pub fn numbered(sides: f64, limits: &Limits) -> Result<Self> {
        if sides < 1.0 {
            let message = format!("a die needs at least 1 side, and this one has {sides}");
            return Err(Error::new("no-sides", message));
        }
        u32::try_from(sides as i64).map(Self::Numbered).map_err(|_| too_many_sides(limits))
    }

    #[inline]
    pub(crate) fn check_size(self, limits: &Limits) -> Result<()> {
        if self.size() <= limits.sides { Ok(()) } else { Err(too_many_sides(limits)) }
    }

    /// The number of positions.
    #[inline]
    pub(crate) fn size(self) -> u32 {
        match self {
            Self::Numbered(sides) => sides,
            Self::Listed(faces) => faces.ends[faces.ends.len() - 1],
        }
    }

    /// The face at a position below the size.
    #[inline]
    pub(crate) fn face(self, position: u32) -> f64 {
        match self {
            Self::Numbered(_) => f64::from(position) + 1.0,
            Self::Listed(faces) => faces.values[faces.ends.partition_point(|&end| end <= position)],
        }
    }

    /// How many faces it lists or numbers.
    pub(crate) fn faces(self) -> u64 {
        match self {
            Self::Numbered(sides) => sides.into(),
            Self::Listed(faces) => faces.len() as u64,
        }
    }

    /// How many different values it can show.
    pub(crate) fn distinct(self) -> u64 {
        match self {
            Self::Numbered(sides) => sides.into(),
            Self::Listed(faces) => faces.sorted.len() as u64,
        }
    }

    pub(crate) fn lowest(self) -> f64 {
        match self {
            Self::Numbered(_) => 1.0,
            Self::Listed(faces) => faces.sorted[0],
        }
    }

    pub(crate) fn highest(self) -> f64 {
        match self {
            Self::Numbered(sides) => sides.into(),
            Self::Listed(faces) => faces.sorted[faces.sorted.len() - 1],
        }
    }

    /// The lowest face that is at least `least`.
    pub(crate) fn at_least(self, least: f64) -> Option<f64> {
        match self {
            Self::Numbered(_) if least <= 1.0 => Some(1.0),
            Self::Numbered(sides) => (least <= sides.into()).then(|| {
                let floor = f64::from(least as u32);
                floor + f64::from(floor < least)
            }),
            Self::Listed(faces) => {
                faces.sorted.get(faces.sorted.partition_point(|&face| face < least)).copied()
            }
        }
    }
}

#[cold]
fn too_many_sides(limits: &Limits) -> Error {
    Error::new("too-many-sides", format!("a die has more than the limit of {} sides", limits.sides))
}

/// The die that a [`DiceSource`](crate::DiceSource) is asked to roll.
///
/// It has [`size`](Die::size) equally likely positions. A face with a weight takes that many
/// neighbouring positions, in listed order.
#[derive(Clone, Copy, Debug)]
pub struct Die<'a> {
    pub(crate) shape: Shape<'a>,
    pub(crate) texts: &'a Texts,
}

impl<'a> Die<'a> {
    /// The number of positions: its sides, or the total weight of its faces. Never 0.
    #[inline]
    pub fn size(self) -> u32 {
        self.shape.size()
    }

    /// The first position that shows this face, given as a number or as a text face's text.
    pub fn position_of(self, face: &str) -> Option<u32> {
        let number = face.parse::<f64>().ok();
        let Shape::Listed(faces) = self.shape else {
            let number = number.filter(|&x| self.shape.at_least(x) == Some(x))?;
            return Some(number as u32 - 1);
        };
        let text = message::composed(face);
        let index = faces.values.iter().position(|&value| match self.show(value) {
            Value::Text(shown) => shown == text,
            _ => Some(value) == number,
        })?;
        Some(index.checked_sub(1).map_or(0, |before| faces.ends[before]))
    }

    fn show(self, value: f64) -> Value<'a> {
        let is_text = matches!(self.shape, Shape::Listed(faces) if faces.is_text);
        if is_text { Kind::Text.read(value, self.texts) } else { Value::Number(value) }
    }
}

/// Describes the faces: "1 to 6", or "-1, 0, 1".
impl fmt::Display for Die<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Shape::Listed(faces) = self.shape else {
            return write!(f, "1 to {}", self.size());
        };
        let shown = |&face: &f64| match self.show(face).to_string() {
            text if text.is_empty() || text.contains(',') => format!("\"{text}\""),
            text => text,
        };
        let faces: Vec<String> = faces.sorted.iter().take(40).map(shown).collect();
        f.write_str(&message::shortened(&faces.join(", "), 100))
    }
}
