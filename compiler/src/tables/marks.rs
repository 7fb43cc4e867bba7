//! A row's text, and the dice and links that are marked in it.

use std::ops::Range;

use super::{Cell, Draft, numbers};

/// The chat commands by which Foundry and Roll20 ask for a roll.
const COMMANDS: [&str; 10] =
    ["r", "roll", "gmr", "gmroll", "br", "blindroll", "sr", "selfroll", "pr", "publicroll"];
/// The tags that only format. Anything else in angle brackets is somebody's text.
const INLINE_TAGS: [&str; 12] =
    ["a", "b", "i", "u", "s", "em", "strong", "span", "mark", "font", "code", "img"];
const BLOCK_TAGS: [&str; 17] = [
    "p",
    "br",
    "hr",
    "div",
    "ul",
    "ol",
    "li",
    "h1",
    "h2",
    "h3",
    "h4",
    "table",
    "tbody",
    "tr",
    "td",
    "section",
    "blockquote",
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Piece {
    Text(String),
    /// If the formula cannot be rolled, the mark stays as it was written.
    Dice {
        formula: String,
        written: String,
    },
    Link(Link),
}

impl Piece {
    pub(super) fn bytes(&self) -> usize {
        match self {
            Self::Text(text) | Self::Dice { written: text, .. } => text.len(),
            Self::Link(Link { note, part }) => note.len() + part.as_ref().map_or(0, String::len),
        }
    }
}

/// A way to name a table from another.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Link {
    /// A file without its folder or extension, or the name of one of Foundry's tables.
    pub note: String,
    /// An id or a heading. Without one, it is the file's first table.
    pub part: Option<String>,
}

impl Link {
    pub(super) fn to(note: &str, part: Option<&str>) -> Self {
        Self { note: note.to_owned(), part: part.map(str::to_owned) }
    }

    /// Reads `Folder/Note#^id|label`, in which an empty note is the file that the link is in.
    fn parse(target: &str, own: &str) -> Self {
        let target = target.split('|').next().unwrap_or_default();
        let (note, part) = target.split_once(['#', '^']).unzip();
        let note = note.unwrap_or(target).rsplit(['/', '\\']).next().unwrap_or_default().trim();
        let note = if note.is_empty() { own } else { note.strip_suffix(".md").unwrap_or(note) };
        Self::to(note, part.map(|part| part.trim_start_matches('^').trim()))
    }
}

impl Draft<'_> {
    /// The pieces of some cells, with commas between those that are not empty.
    pub(super) fn pieces(&mut self, cells: &[Cell]) -> Vec<(Piece, Range<usize>)> {
        let mut pieces = Vec::new();
        for cell in cells.iter().filter(|cell| !cell.text.is_empty()) {
            let comma = (!pieces.is_empty()).then(|| Piece::Text(", ".to_owned()));
            let own = self.split(&one_line(&cell.text), &cell.range);
            pieces.extend(comma.into_iter().chain(own).map(|piece| (piece, cell.range.clone())));
        }
        pieces
    }

    fn split(&mut self, text: &str, range: &Range<usize>) -> Vec<Piece> {
        let (mut pieces, mut taken) = (Vec::new(), 0);
        let mut starts = text.match_indices(['`', '[']).map(|(at, _)| at).peekable();
        while let Some(at) = starts.next() {
            let Some((mark, length)) = mark_at(&text[at..], super::stem(self.source)) else {
                continue;
            };
            let Some(mark) = mark else {
                self.warn(
                    "bad-mark",
                    range,
                    "these dice are never closed, so they stay as text",
                    "end them with `]]`",
                );
                continue;
            };
            pieces.extend((at > taken).then(|| Piece::Text(text[taken..at].to_owned())));
            pieces.push(mark);
            taken = at + length;
            while starts.next_if(|&next| next < taken).is_some() {}
        }
        pieces.extend((text.len() > taken).then(|| Piece::Text(text[taken..].to_owned())));
        pieces
    }
}

/// The mark that starts the text, with its length. Dice that are never closed give no piece.
fn mark_at(text: &str, own_note: &str) -> Option<(Option<Piece>, usize)> {
    let dice = |formula: &str, length: usize| {
        Some((
            Some(Piece::Dice { formula: formula.to_owned(), written: text[..length].to_owned() }),
            length,
        ))
    };
    if let Some(rest) = text.strip_prefix('`') {
        let (code, _) = rest.split_once('`')?;
        let (formula, length) = (numbers::after_dice(code)?, code.len() + 2);
        return match formula.strip_prefix("[[").and_then(|it| it.strip_suffix("]]")) {
            Some(target) if !target.contains("]]") => {
                Some((Some(Piece::Link(Link::parse(target, own_note))), length))
            }
            _ => dice(formula, length),
        };
    }
    // No mark holds another, and stopping at the next keeps the work linear.
    let rest = text.strip_prefix("[[").filter(|rest| !rest.starts_with('['))?;
    let rest = rest.split("[[").next().unwrap_or_default();
    let closed = rest.split_once("]]").map(|(inside, after)| {
        // The last bracket of `[[1d6[fire]]]` is the mark's.
        &rest[..inside.len() + usize::from(inside.contains('[') && after.starts_with(']'))]
    });
    let inside = closed.unwrap_or(rest).trim();
    let asked = inside.strip_prefix('/').and_then(|it| it.split_once(' '));
    let asked = asked.filter(|(word, _)| COMMANDS.iter().any(|it| it.eq_ignore_ascii_case(word)));
    // Other double brackets are links between notes.
    let has_dice = || inside.contains("d{") || numbers::die_in(inside).is_some();
    let formula = asked.map(|(_, formula)| formula).or_else(|| has_dice().then_some(inside))?;
    let Some(length) = closed.map(|inside| inside.len() + 4) else { return Some((None, 0)) };
    // Foundry shows the words in braces on the button that would roll it.
    let label = rest[length - 2..]
        .strip_prefix('{')
        .and_then(|it| it.find('}'))
        .filter(|_| asked.is_some());
    dice(formula, length + label.map_or(0, |words| words + 2))
}

/// Text with each run of spaces and line ends as one space.
pub(super) fn one_line(text: &str) -> String {
    Vec::from_iter(
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|it| !it.is_empty()),
    )
    .join(" ")
}

/// Text without the HTML tags that format it.
pub(super) fn without_tags(html: &str) -> String {
    let mut parts = html.split('<');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let name = part.trim_start_matches('/').split([' ', '/', '>']).next().unwrap_or_default();
        let is_among = |tags: &[&str]| tags.iter().any(|tag| tag.eq_ignore_ascii_case(name));
        match part.split_once('>') {
            Some((_, after)) if is_among(&INLINE_TAGS) => text += after,
            Some((_, after)) if is_among(&BLOCK_TAGS) => text.extend([" ", after]),
            _ => text.extend(["<", part]),
        }
    }
    text
}
