//! Splitting a template into its text and its holes. A variant's parameters are filled in here, as
//! values, so that nothing in a cell is ever read as a hole.

use rollvm::rules::internal::Value;

/// What a name means while a variant is compiled.
pub(super) enum Binding {
    /// It is no parameter, so it is looked up as the rule runs.
    Free,
    Given(Value),
    /// It is a parameter of a variant that is being checked without a row.
    Pending,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Piece {
    Text(String),
    Given(Value),
    Name(String),
    Pending,
}

/// The pieces of a template. Braces around anything but a name are only text.
pub(super) fn split(template: &str, bind: &mut impl FnMut(&str) -> Binding) -> Vec<Piece> {
    let (mut pieces, mut written, mut searched) = (Vec::new(), 0, 0);
    while let Some(open) = template[searched..].find('{').map(|at| searched + at) {
        searched = open + 1;
        if let Some((piece, rest)) = hole(&template[searched..], bind) {
            pieces
                .extend((written < open).then(|| Piece::Text(template[written..open].to_owned())));
            pieces.push(piece);
            searched = template.len() - rest.len();
            written = searched;
        }
    }
    pieces.extend((written < template.len()).then(|| Piece::Text(template[written..].to_owned())));
    pieces
}

/// The longest run of a name's characters, and what follows it.
fn name(text: &str) -> (&str, &str) {
    let rest = text.trim_start_matches(|c: char| c.is_alphanumeric() || matches!(c, '_' | '.'));
    text.split_at(text.len() - rest.len())
}

/// Reads up to the brace that closes a hole. A parameter may spell part of the name, as in
/// `{self.{counter}}`.
fn hole<'a>(text: &'a str, bind: &mut impl FnMut(&str) -> Binding) -> Option<(Piece, &'a str)> {
    let (mut spelt, mut rest) = (String::new(), text.trim_start_matches(' '));
    let (mut is_built, mut is_pending) = (false, false);
    loop {
        let (part, after) = name(rest);
        spelt += part;
        let Some((inner, after)) = after.strip_prefix('{').map(name) else {
            rest = after.trim_start_matches(' ').strip_prefix('}')?;
            break;
        };
        (rest, is_built) = (after.strip_prefix('}')?, true);
        match bind(inner) {
            Binding::Free => return None,
            Binding::Given(value) => spelt += &value.text(),
            Binding::Pending => is_pending = true,
        }
    }
    let piece = match bind(&spelt) {
        _ if is_pending => Piece::Pending,
        _ if is_built => Piece::Name(spelt),
        _ if spelt.is_empty() => return None,
        Binding::Free => Piece::Name(spelt),
        Binding::Given(value) => Piece::Given(value),
        Binding::Pending => Piece::Pending,
    };
    Some((piece, rest))
}
