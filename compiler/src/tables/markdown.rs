//! Tables among the prose of a Markdown file. Those whose first header cell names a die are rolled.

use std::ops::Range;
use std::sync::Arc;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use rollvm::internal::quoted;

use super::grid::{Cells, is_blank, is_numbered};
use super::marks::{one_line, without_tags};
use super::{
    Cell, Contents, Draft, LONGEST_SHARED_NAME, Link, MOST_ROWS, MOST_TABLES, numbers, passed_over,
    stem, too_many,
};
use crate::diagnostic::{Diagnostic, Report};
use crate::source::Source;

const NAME_A_DIE: &str =
    "name a die in a table's first header cell, as in `| d6 | Weather |`, above a line `|-|-|`";

/// A table as Markdown has it.
#[derive(Default)]
struct Block {
    heading: Option<Cell>,
    id: Option<Cell>,
    /// The header, and then the rest.
    rows: Vec<Cells>,
    /// Where rows have more cells than the header, which Markdown drops.
    surplus: Vec<Range<usize>>,
}

pub(crate) fn read(source: &Arc<Source>, report: &mut Report) -> Contents {
    let (mut contents, note, mut found) = (Contents::default(), stem(source), 0);
    let Ok(blocks) = blocks(source).map_err(|error| report.push(error)) else { return contents };
    for Block { heading, id, rows, surplus } in blocks {
        let Some((header, rows)) = rows.split_first() else { continue };
        let Some(key) = header.first() else { continue };
        let mut die =
            numbers::die_in(&key.text).map(|text| Cell { text, range: key.range.clone() });
        let mut draft = Draft::new(source);
        if die.is_some() && rows.iter().any(|row| is_numbered(row)) {
            draft.add_numbered(header, rows);
        } else if die.take().is_some_and(|die| key.text.trim_matches('`').ends_with(&die.text)) {
            draft.add_listed(header, rows);
        } else {
            // Its header at most mentions dice, as in "Effect (lasts 1d10 minutes)".
            let name = id.as_ref().or(heading.as_ref()).map_or(note, |it| &it.text);
            let at = source.at(key.range.clone());
            contents.passed_over.push(passed_over(name, at, "its table names no die", NAME_A_DIE));
            continue;
        }
        for range in &surplus {
            let message = "this is past the header's last column, so it is ignored";
            draft.warn("ignored-cell", range, message, "within a cell, write `\\|`");
        }
        let parts = [&id, &heading].into_iter().flatten().map(|part| Some(&*part.text));
        let links =
            parts.chain((found == 0).then_some(None)).map(|part| Link::to(note, part)).collect();
        let name =
            id.or(heading).unwrap_or(Cell { text: note.to_owned(), range: key.range.clone() });
        contents
            .tables
            .extend(draft.finish(name, die, report).map(|table| super::Table { links, ..table }));
        found += 1;
    }
    if found == 0 && !source.is_blank() {
        let path = source.name.as_deref().unwrap_or_default();
        let warning =
            Diagnostic::warning("no-tables", format!("{} has no table to roll", quoted(path)));
        report.push(warning.in_file(path).with_help(NAME_A_DIE));
        contents.passed_over.clear();
    }
    contents
}

/// The `^id` that a line is.
fn id_in(cell: &Cell) -> Option<Cell> {
    let id = cell.text.strip_prefix('^').filter(|id| !id.is_empty() && !id.contains(' '))?;
    Some(Cell { text: id.to_owned(), range: cell.range.clone() })
}

/// A heading for one more table. A very long one names only its first.
fn shared(heading: &Option<Cell>) -> Option<Cell> {
    heading.as_ref().filter(|it| it.text.len() <= LONGEST_SHARED_NAME).cloned()
}

fn blocks(source: &Arc<Source>) -> Result<Vec<Block>, Diagnostic> {
    let (base, body) = source.body();
    // The parser's tables know no lone CR, and this leaves every offset as it is.
    let body = &body.replace("\r\n", " \n").replace('\r', "\n");
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let (mut blocks, mut heading, mut row) = (Vec::<Block>::new(), None, Cells::new());
    let (mut text, mut follows_table, mut rows) = (String::new(), false, 0);
    for (event, range) in Parser::new_ext(body, options).into_offset_iter() {
        let mut cell = || {
            let written = body[range.clone()].trim_end();
            let range = base + range.start + written.len() - written.trim_start().len()
                ..base + range.start + written.len();
            Cell { text: one_line(&without_tags(&std::mem::take(&mut text))), range }
        };
        match (event, blocks.last_mut()) {
            (Event::Start(Tag::Table(_)), _) => {
                let next = shared(&heading);
                blocks.push(Block {
                    heading: std::mem::replace(&mut heading, next),
                    ..Block::default()
                })
            }
            (Event::Start(Tag::TableCell | Tag::Heading { .. } | Tag::Paragraph), _) => {
                text.clear()
            }
            (Event::End(TagEnd::TableCell), _) => row.push(cell()),
            (Event::End(TagEnd::TableHead | TagEnd::TableRow), Some(block)) => {
                let end = row.last().map_or(range.end, |last| last.range.end - base).min(range.end);
                if body[end..range.end].contains(|c: char| c != '|' && !c.is_whitespace()) {
                    block.surplus.push(base + end..base + range.end);
                }
                let next = add_row(block, std::mem::take(&mut row));
                blocks.extend(next);
                rows += 1;
                let at = base + range.start..base + range.end;
                if rows > MOST_ROWS {
                    return Err(too_many("rows", MOST_ROWS, source, at));
                } else if blocks.len() > MOST_TABLES {
                    return Err(too_many("tables", MOST_TABLES, source, at));
                }
            }
            (Event::End(TagEnd::Table), _) => follows_table = true,
            (Event::End(TagEnd::Heading(_)), _) => {
                (heading, follows_table) = (Some(cell()).filter(|it| !it.text.is_empty()), false);
            }
            (Event::End(TagEnd::Paragraph) | Event::SoftBreak, Some(block)) if follows_table => {
                block.id = block.id.take().or(id_in(&cell()));
                follows_table = false;
            }
            (event, _) => add_inline(event, &body[..range.start], &body[range], &mut text),
        }
    }
    Ok(blocks)
}

/// Adds a row. A line `^id` is read as one, and if more follow it they are another table.
fn add_row(block: &mut Block, row: Cells) -> Option<Block> {
    let is_rule = row.iter().all(|cell| cell.text.chars().all(|c| c == '-' || c == ':'));
    match row.split_first().and_then(|(first, rest)| id_in(first).filter(|_| is_blank(rest))) {
        _ if is_rule && !block.rows.is_empty() => {}
        _ if block.id.is_some() => {
            return Some(Block {
                heading: shared(&block.heading),
                rows: vec![row],
                ..Block::default()
            });
        }
        Some(id) => block.id = Some(id),
        None => block.rows.push(row),
    }
    None
}

/// Adds what an event shows to the text so far, keeping marked dice as they were written.
fn add_inline(event: Event<'_>, before: &str, written: &str, text: &mut String) {
    // The stars of `[[1d4*2]] or [[1d6*2]]` multiply, and so do those of `2d6*10 or 1d4*100`.
    let multiplies = || {
        let recent = &text[text.floor_char_boundary(text.len().saturating_sub(256))..];
        let is_digit = |c: char| c.is_ascii_digit();
        recent.rfind("[[") > recent.rfind("]]")
            || before.trim_end_matches(')').ends_with(is_digit)
                && written[1..].starts_with(is_digit)
    };
    match event {
        Event::Code(code) if numbers::after_dice(&code).is_some() => text.extend(["`", &code, "`"]),
        Event::Text(plain) | Event::Code(plain) | Event::InlineHtml(plain) => *text += &plain,
        Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) if multiplies() => {
            *text += &written[..1]
        }
        Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if multiplies() => {
            *text += &written[..2]
        }
        Event::SoftBreak | Event::HardBreak => text.push(' '),
        _ => {}
    }
}
