//! Storing a file's tables, each as the definition that a person could have written for it.
//!
//! ```text
//! | d4  | Who          |
//! | 1-3 | [[2d4]] rats |      `who` = table(d4, 1..3: "" & (2d4) & " rats", 4..4: "a boar")
//! | 4   | a boar       |
//! ```

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use rollvm::internal::{Kind as ValueKind, quoted};

use super::ast::Ast;
use super::digits::DigitDie;
use super::lex::Letters;
use super::parse::Parser;
use super::settings::Settings;
use super::store::{FileKey, Layers, Origin, Store, Stored, within};
use super::text::{Placement, Text, fold};
use super::{platform, unit};
use crate::diagnostic::{Diagnostic, Report};
use crate::dialect::Dialect;
use crate::emit::Map;
use crate::files::has_extension;
use crate::source::Source;
use crate::tables::{self, Cell, Contents, Link, Numbers, Piece, Table};

/// Text as a name that backticks can hold.
fn name_of(text: &str) -> String {
    let name = fold(text).replace('`', "'").replace(['\r', '\n'], " ");
    if name.trim().is_empty() { "table".to_owned() } else { name.trim().to_owned() }
}

fn name_of_link(Link { note, part }: &Link) -> String {
    name_of(
        &part.as_ref().map_or_else(|| format!("[[{note}]]"), |part| format!("[[{note}^{part}]]")),
    )
}

impl Store {
    /// Adds what a file holds. Returns the other notes that its tables link to.
    pub(super) fn add_tables(
        &mut self,
        source: &Arc<Source>,
        Contents { mut tables, definitions, passed_over }: Contents,
        file: &FileKey,
        settings: &Settings,
        report: &mut Report,
    ) -> Vec<String> {
        let (collection, own) = (file.collection.as_deref(), tables::stem(source));
        let pieces = tables.iter().flat_map(|table| &table.rows).flat_map(|row| &row.pieces);
        let mut notes = Vec::from_iter(pieces.filter_map(|(piece, _)| match piece {
            Piece::Link(link) if !link.note.eq_ignore_ascii_case(own) => Some(link.note.clone()),
            _ => None,
        }));
        notes.sort_unstable();
        notes.dedup();

        for (name, why) in passed_over.into_iter().filter(|_| !file.is_linked) {
            let name = within(&name_of(&name), collection).to_lowercase();
            self.passed_over.entry(name).or_insert(why);
        }
        number_namesakes(&mut tables, source);
        // A die or a mark is tried as it will be parsed, which is in our own language. Its inputs are
        // held to the declared ones only where the table is rolled.
        let dialect =
            platform::of(settings.dialect).map_or(settings.dialect, |_| Dialect::Standard);
        let settings = Settings { dialect, wants_declarations: false, ..settings.clone() };
        let mut writer = Writer {
            source,
            settings: &settings,
            text: String::new(),
            pieces: Vec::new(),
            verdicts: Map::default(),
            ranged_faces: 0,
        };
        for mut table in tables {
            let links = Vec::from_iter(
                table.links.iter().map(|link| within(&name_of_link(link), collection)),
            );
            let name = match file.is_linked {
                true => links.iter().find(|link| self.look_up(link).is_none()).cloned(),
                false => self.free_name(&table.name, source, collection, report),
            };
            let Some(name) = name else { continue };
            let origin = if file.is_linked { Origin::Linked } else { Origin::Table };
            match writer.table(&name, &mut table) {
                Ok(text) => self.put_with_aliases(
                    Stored::of_table_file(&name, text, origin, table.notes),
                    links.into_iter(),
                ),
                Err(cause) => {
                    let problem = format!("has a die that cannot be rolled ({cause})");
                    report
                        .warn(|| tables::skipped(source, &table.name, &table.die.range, &problem));
                }
            }
        }
        for (name, Cell { text, range }) in definitions {
            let name = Cell { text: name, range: range.clone() };
            let Some(name) = self.free_name(&name, source, collection, report) else { continue };
            let text = Text::new(
                format!("`{name}`={text}").into(),
                Some(Arc::clone(source)),
                Placement::Within(range),
            );
            self.put_with_aliases(
                Stored::of_table_file(&name, text, Origin::Cell, Report::default()),
                std::iter::empty(),
            );
        }
        notes
    }

    /// The name that something in a file can have: its own, or else that after the file's.
    fn free_name(
        &self,
        wanted: &Cell,
        source: &Arc<Source>,
        collection: Option<&str>,
        report: &mut Report,
    ) -> Option<String> {
        let name = within(&name_of(&wanted.text), collection);
        let Some(first) = self.get(&name) else { return Some(name) };
        let longer = Some(format!("{}^{name}", name_of(tables::stem(source))))
            .filter(|it| self.get(it).is_none());
        report.warn(|| {
            let fate = longer
                .as_ref()
                .map_or("is skipped".to_owned(), |it| format!("is named {}", quoted(it)));
            Diagnostic::warning(
                "duplicate-name",
                format!("{} is already defined, so this one {fate}", quoted(&name)),
            )
            .at(source.at(wanted.range.clone()))
            .related(first.text.locate(first.span), "first defined here")
        });
        longer
    }
}

/// Tells apart the tables of one file that have one name, as those under one heading do.
fn number_namesakes(tables: &mut [Table], source: &Arc<Source>) {
    let mut seen: Map<String, (usize, usize)> = Map::default();
    for at in 0..tables.len() {
        let (first, count) = seen.entry(tables[at].name.text.clone()).or_insert((at, 0));
        *count += 1;
        if *count == 1 {
            continue;
        }
        tables[at].name.text += &format!(" {count}");
        if *count == 2 {
            let message = format!(
                "several tables have this name, and this is the first; the next is {}",
                quoted(&tables[at].name.text)
            );
            let warning =
                Diagnostic::warning("duplicate-name", message)
                    .at(source.at(tables[*first].name.range.clone()));
            tables[*first]
                .notes
                .push(warning.with_help("to name a table, put a line `^name` under it"));
        }
    }
}

struct Writer<'a> {
    source: &'a Arc<Source>,
    settings: &'a Settings,
    text: String,
    /// Where each part of the text starts, with its place in the file.
    pieces: Vec<(usize, Range<usize>)>,
    /// What is wrong with each marked formula so far, if anything. Tables use the same few again and again.
    verdicts: Map<String, Option<String>>,
    /// How many faces the file's ranges have listed so far.
    ranged_faces: usize,
}

impl Writer<'_> {
    /// The definition of a table, or what is wrong with its die.
    fn table(&mut self, name: &str, table: &mut Table) -> Result<Text<'static>, String> {
        let die = self.die(table)?;
        self.write(&table.name.range, format_args!("`{name}`=table("));
        // A line ends any comment.
        self.write(&table.die.range, format_args!("{die}\n"));
        for row in &table.rows {
            let end =
                |end: i64, open: i64| if end == open { String::new() } else { end.to_string() };
            let (low, high) =
                (end(row.numbers.low, Numbers::ALL.low), end(row.numbers.high, Numbers::ALL.high));
            self.write(&row.range, format_args!(",{low}..{high}:"));
            self.row(&row.pieces, &mut table.notes);
        }
        self.text.push(')');
        let placement = Placement::Pieces(std::mem::take(&mut self.pieces));
        Ok(Text::generated(std::mem::take(&mut self.text), self.source, placement))
    }

    /// The formula that chooses a row, or what is wrong with it.
    fn die(&mut self, table: &Table) -> Result<String, String> {
        if !table.weights.is_empty() {
            let faces = table.weights.iter().zip(1..).map(|(it, face)| format!("{face}:{it}"));
            return Ok(format!("1d{{{}}}", Vec::from_iter(faces).join(",")));
        }
        let die = self.digit_die(table).unwrap_or_else(|| fold(&table.die.text).into_owned());
        self.fault(&die, true).map_or(Ok(die), Err)
    }

    /// What a die such as a d66 stands for. The rows show whether it is rolled digit by digit.
    fn digit_die(&self, table: &Table) -> Option<String> {
        let sides = tables::sides_of(&table.die.text)?;
        let die = DigitDie::new(sides.try_into().ok()?)?;
        let can_roll = |end: i64| {
            [Numbers::ALL.low, Numbers::ALL.high].contains(&end)
                || end.try_into().is_ok_and(|end| die.can_roll(end))
        };
        // Foundry itself rolls every face.
        let is_by_digit = !has_extension(self.source.name.as_deref().unwrap_or_default(), "json")
            && table.rows.iter().all(|row| can_roll(row.numbers.low) && can_roll(row.numbers.high));
        Some(if is_by_digit { die.formula() } else { format!("1d({sides})") })
    }

    /// Writes a row's value. Neighbouring texts become one, so a row with no marks joins nothing.
    fn row(&mut self, pieces: &[(Piece, Range<usize>)], notes: &mut Report) {
        let (mut literal, mut parts) = (String::new(), 0);
        for (piece, range) in pieces {
            let part = match piece {
                Piece::Text(text) => {
                    literal += text;
                    continue;
                }
                Piece::Link(link) => format!("`{}`", name_of_link(link)),
                Piece::Dice { formula, written } => {
                    let Some(cause) = self.fault_of_mark(formula) else {
                        self.literal(&mut literal, &mut parts, true);
                        self.write(range, format_args!("&({}\n)", fold(formula)));
                        continue;
                    };
                    notes.warn(|| {
                        let message = format!(
                            "{} cannot be rolled, so it stays as text",
                            quoted(written.trim_matches('`'))
                        );
                        Diagnostic::warning("bad-mark", message)
                            .at(self.source.at(range.clone()))
                            .with_help(cause)
                    });
                    literal += written;
                    continue;
                }
            };
            self.literal(&mut literal, &mut parts, false);
            self.write(range, format_args!("{}{part}", if parts > 0 { "&" } else { "" }));
            parts += 1;
        }
        self.literal(&mut literal, &mut parts, true);
    }

    /// Writes the text that waits, if there is any or the row must start with some.
    fn literal(&mut self, literal: &mut String, parts: &mut usize, must_start: bool) {
        if !literal.is_empty() || must_start && *parts == 0 {
            self.text.extend([
                if *parts > 0 { "&\"" } else { "\"" },
                &literal.replace('"', "\"\""),
                "\"",
            ]);
            *parts += 1;
            literal.clear();
        }
    }

    fn write(&mut self, range: &Range<usize>, text: std::fmt::Arguments<'_>) {
        self.pieces.push((self.text.len(), range.clone()));
        self.text.write_fmt(text).expect("a string takes any text");
    }

    fn fault_of_mark(&mut self, formula: &str) -> Option<String> {
        if !self.verdicts.contains_key(formula) {
            let verdict = self.fault(&fold(formula), false);
            self.verdicts.insert(formula.to_owned(), verdict);
        }
        self.verdicts[formula].clone()
    }

    /// Why a formula cannot be one value in a table. Only a die may have inputs, such as a level.
    fn fault(&mut self, formula: &str, is_die: bool) -> Option<String> {
        let text = |plain: String| Text::new(Cow::Owned(plain), None, Placement::From(0));
        let (bare, mut found) = (text(formula.to_owned()), Report::default());
        let mut ast = Ast { ranged_faces: self.ranged_faces, ..Ast::default() };
        Parser::new(&bare, &mut ast, Letters::default(), self.settings, &mut found)
            .skimming()
            .formula();
        self.ranged_faces = ast.ranged_faces;
        // In brackets, it can hold no definition, condition or second result.
        let bracketed = [text(format!("({formula}\n)"))];
        let made = (!found.has_errors())
            .then(|| unit::make(&bracketed, Layers(&[]), self.settings, &mut found, &mut 0));
        let Some(made) = made.flatten() else {
            return found.into_all().next().map(|error| error.message().to_owned());
        };
        let unit = &made.unit;
        match unit.inputs.first() {
            Some(input) if !is_die => {
                Some(format!("{} has no value here", quoted(&unit.texts[input.name])))
            }
            _ if !unit.effects.is_empty() => Some("a table changes nothing".to_owned()),
            _ if is_die && unit.results[0].kind == ValueKind::Text => {
                Some("it gives text".to_owned())
            }
            _ => None,
        }
    }
}
