//! Distributions and sweeps as tables with bars, fitted to a width.

use anstyle::{AnsiColor, Style};
use rollvm::Distribution;
use rollvm::internal::inline;
use unicode_width::UnicodeWidthStr;

use super::rows::{PERCENTILES, Point, Rows, decimal, is_text, percent, running};
use super::sweep::{Series, SweepTable};
use crate::style::{BOLD, DIM, paint};

pub(super) const MOST_ROWS: usize = 42;
/// A bar narrower than this shows nothing.
const LEAST_BAR: usize = 6;
const MOST_BAR: usize = 60;
const TINTS: [AnsiColor; 4] =
    [AnsiColor::Cyan, AnsiColor::Yellow, AnsiColor::Green, AnsiColor::Magenta];

/// How to lay out a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TextOptions {
    /// The columns to fit in, taken as from 20 to 200. The default is 80.
    pub width: usize,
    /// Whether to use a terminal's colours.
    pub color: bool,
    /// Whether to list every outcome, and gather none into runs.
    pub all: bool,
    /// What users know the host's JSON as, for a table that must refer them to it.
    pub json_name: &'static str,
}

impl Default for TextOptions {
    fn default() -> Self {
        Self { width: 80, color: false, all: false, json_name: "the JSON" }
    }
}

pub(super) enum Column {
    Text { heading: String, cells: Vec<String> },
    Bars { heading: String, points: Vec<Point>, longest: f64, style: Style },
}

pub(super) fn text(heading: &str, cells: impl IntoIterator<Item = String>) -> Column {
    Column::Text { heading: heading.to_owned(), cells: cells.into_iter().collect() }
}

fn bars(index: usize, heading: &str, points: Vec<Point>, longest: f64) -> Column {
    let style = TINTS[index % TINTS.len()].on_default();
    Column::Bars { heading: heading.to_owned(), points, longest, style }
}

impl Column {
    /// The width of a column of text. Bars share what is left.
    fn width(&self) -> Option<usize> {
        let Self::Text { heading, cells } = self else { return None };
        cells.iter().chain([heading]).map(|cell| cell.width()).max()
    }
}

/// A bar in eighths of a cell. Where the margin of error is wide enough to see, it is shaded.
fn bar(point: &Point, longest: f64, width: usize) -> String {
    let (length, margin) = (point.height / longest, point.margin() / longest);
    let cells = |share: f64| share.clamp(0.0, 1.0) * width as f64;
    let [low, high] = [length - margin, length + margin].map(|end| cells(end).round() as usize);
    if cells(2.0 * margin) >= 1.0 {
        return "█".repeat(low) + &"░".repeat(high - low);
    }
    let eighths = ((cells(length) * 8.0).round() as usize).max(usize::from(length > 0.0));
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

/// Text cut to a width in columns.
pub(super) fn fitted(text: &str, width: usize) -> String {
    let mut cuts = (0..=width).rev().map(|length| inline(text, length));
    cuts.find(|cut| cut.width() <= width).unwrap_or_default()
}

/// The text so far.
pub(super) struct Page {
    text: String,
    width: usize,
    color: bool,
}

impl Page {
    pub fn new(options: &TextOptions) -> Self {
        Self { text: String::new(), width: options.width.clamp(20, 200), color: options.color }
    }

    fn line(&mut self, style: Style, line: &str) {
        self.text += &(paint(self.color && !line.is_empty(), style, line) + "\n");
    }

    /// A line in bold, cut to fit.
    pub fn title(&mut self, title: &str) {
        self.line(BOLD, &fitted(title, self.width));
    }

    pub fn has_room_for<'c>(&self, columns: impl IntoIterator<Item = &'c Column>) -> bool {
        columns.into_iter().filter_map(Column::width).map(|width| width + 2).sum::<usize>()
            <= self.width + 2
    }

    /// The width that each column of bars can have.
    fn bar_width(&self, columns: &[Column]) -> usize {
        let used: usize = columns.iter().map(|column| column.width().unwrap_or(0) + 2).sum();
        let bars = columns.iter().filter(|column| column.width().is_none()).count();
        ((self.width + 1).saturating_sub(used) / bars.max(1)).min(MOST_BAR)
    }

    pub fn table(&mut self, columns: &[Column]) {
        let bar_width = self.bar_width(columns);
        let widths: Vec<usize> = columns.iter().map(|it| it.width().unwrap_or(bar_width)).collect();
        let rows = if let [Column::Text { cells, .. }, ..] = columns { cells.len() } else { 0 };
        for row in std::iter::once(None).chain((0..rows).map(Some)) {
            let mut line = String::new();
            for (column, &width) in columns.iter().zip(&widths) {
                let (cell, style) = match (column, row) {
                    (Column::Bars { .. }, _) if bar_width < LEAST_BAR => continue,
                    (Column::Text { heading, .. }, None) => (heading.clone(), DIM),
                    (Column::Bars { heading, style, .. }, None) => (fitted(heading, width), *style),
                    (Column::Text { cells, .. }, Some(row)) => (cells[row].clone(), Style::new()),
                    (Column::Bars { points, longest, style, .. }, Some(row)) => {
                        (bar(&points[row], *longest, width), *style)
                    }
                };
                let padding = " ".repeat(width.saturating_sub(cell.width()));
                let cell = paint(self.color && !cell.is_empty(), style, &cell);
                line += &match column {
                    Column::Text { .. } => format!("{padding}{cell}  "),
                    Column::Bars { .. } => format!("{cell}{padding}  "),
                };
            }
            self.line(Style::new(), line.trim_end());
        }
    }

    /// Adds phrases with as many to a line as fit.
    fn flow(&mut self, phrases: impl IntoIterator<Item = String>, gap: &str, style: Style) {
        let mut lines: Vec<String> = Vec::new();
        for phrase in phrases {
            let fits = |line: &&mut String| line.width() + gap.len() + phrase.width() <= self.width;
            match lines.last_mut().filter(fits) {
                Some(line) => *line += &format!("{gap}{phrase}"),
                None => lines.push(phrase),
            }
        }
        lines.iter().for_each(|line| self.line(style, line));
    }

    pub fn finish(mut self, footnote: &str) -> String {
        self.flow(footnote.split(' ').map(str::to_owned), " ", DIM);
        self.text
    }

    fn summary(&mut self, result: &Distribution, is_test: bool) {
        self.title(result.clause());
        if let Some(chance) = result.given() {
            self.line(Style::new(), &format!("chance of the condition {}", percent(chance)));
        }
        let Some(mean) = Point::mean(result).filter(|_| !is_test) else { return };
        let [sd, min, quantiles @ .., max] = &mean.spread[..] else { return };
        let places = (1.0 - mean.margin().log10().floor()).clamp(0.0, 9.0) as usize;
        let mean = match mean.margin() {
            0.0 => format!("mean {}", decimal(mean.height, 4)),
            margin => format!("mean {:.places$} ± {margin:.places$}", mean.height),
        };
        let ends = result.bounds().map_or([Some(*min), Some(*max)], |it| [it.min(), it.max()]);
        let range = match ends.map(|end| end.map(|end| decimal(end, 4))) {
            [Some(min), Some(max)] => format!("range {min} to {max}"),
            [Some(min), None] => format!("range {min} or more"),
            [None, Some(max)] => format!("range {max} or less"),
            [None, None] => "range with no end".to_owned(),
        };
        self.flow([mean, format!("sd {}", decimal(*sd, 4)), range], "   ", Style::new());
        let shares = PERCENTILES.iter().zip(quantiles);
        let shares = shares.map(|(percent, &x)| format!("{percent}%: {}", decimal(x, 4)));
        self.flow(["percentiles".to_owned()].into_iter().chain(shares), "   ", Style::new());
    }
}

/// The results of a test are all true or false.
pub fn distributions(
    results: &[Distribution],
    is_test: bool,
    mut note: String,
    options: &TextOptions,
) -> String {
    // Fractions belong to single outcomes, so they are never gathered into runs.
    let most = if options.all || results[0].fractions().is_some() { usize::MAX } else { MOST_ROWS };
    let mut page = Page::new(options);
    if let Some(columns) = side_by_side(results, is_test, most, &page) {
        results.iter().for_each(|result| page.summary(result, is_test));
        page.text += "\n";
        page.table(&columns);
    } else {
        for (index, result) in results.iter().enumerate() {
            page.text += if index == 0 { "" } else { "\n" };
            page.summary(result, is_test);
            page.text += "\n";
            page.table(&alone(index, result, is_test, most, &page));
        }
    }
    if let Some(width) = results.iter().find_map(Distribution::bin_width) {
        note += &format!("; too many outcomes to list, so binned by {width}");
    }
    page.finish(&note)
}

/// A column of heights, and one of margins if they come from a simulation.
fn figures(heading: &str, points: &[Point], spell: fn(f64) -> String) -> Vec<Column> {
    let mut columns = vec![text(heading, points.iter().map(|point| spell(point.height)))];
    if points.iter().any(|point| point.margin.is_some()) {
        columns.push(text("±", points.iter().map(|point| spell(point.margin()))));
    }
    columns
}

fn rows_of(results: &[&Distribution], is_test: bool, most: usize) -> Rows {
    let mut rows = Rows::new(results, most);
    if is_test {
        rows.name_truths();
    }
    rows
}

fn alone(
    index: usize,
    result: &Distribution,
    is_test: bool,
    most: usize,
    page: &Page,
) -> Vec<Column> {
    let rows = rows_of(&[result], is_test, most);
    let (chances, points) = (rows.chances[0].iter().copied(), rows.points(0, result));
    let mut columns = vec![text("outcome", rows.labels.clone())];
    columns.extend(figures("chance", &points, percent));
    let fractions = rows.fractions(0, result).map(|fractions| text("exactly", fractions));
    let least_bar = 16 + fractions.as_ref().and_then(Column::width).unwrap_or(0).min(24);
    if !is_test && !is_text(result) {
        let at_least = running(chances.clone().rev()).into_iter().rev().map(percent);
        let at_most = running(chances).into_iter().map(percent);
        for extra in [text("at least", at_least), text("at most", at_most)] {
            columns.push(extra);
            if page.bar_width(&columns) < least_bar {
                columns.pop();
            }
        }
    }
    columns.extend(fractions);
    columns.push(bars(index, "", points, rows.top(result)));
    columns
}

/// Several results on shared rows, if they are alike enough and there is room.
fn side_by_side(
    results: &[Distribution],
    is_test: bool,
    most: usize,
    page: &Page,
) -> Option<Vec<Column>> {
    let is_alike = results.iter().all(|result| is_text(result) == is_text(&results[0]));
    if !(2..=6).contains(&results.len()) || !is_alike {
        return None;
    }
    let rows = rows_of(&Vec::from_iter(results), is_test, most);
    if results.iter().any(|result| rows.step > 5.0 * Rows::new(&[result], most).step.max(1.0)) {
        return None;
    }
    let mut columns = vec![text("outcome", rows.labels.clone())];
    for (index, result) in results.iter().enumerate() {
        let points = rows.points(index, result);
        columns.extend(figures("chance", &points, percent));
        columns.extend(rows.fractions(index, result).map(|cells| text("exactly", cells)));
        columns.push(bars(index, result.clause(), points, rows.top(result)));
    }
    (page.bar_width(&columns) >= LEAST_BAR).then_some(columns)
}

pub fn sweep(table: &SweepTable, mut note: String, options: &TextOptions) -> String {
    let values = || vec![text(&table.name, table.values.iter().map(i64::to_string))];
    let (mut page, mut columns) = (Page::new(options), values());
    if let [only] = &table.series[..] {
        page.title(&only.title);
        page.text += "\n";
        columns.extend(series_figures(only, None));
        let details = [("sd", 0), ("min", 1), ("median", 4), ("max", 7)];
        for (heading, index) in details.into_iter().filter(|_| !only.is_chance()) {
            let cell = |it: &Point| it.spread.get(index).map_or(String::new(), |&x| decimal(x, 2));
            columns.push(text(heading, only.points.iter().map(cell)));
        }
        columns.push(series_bars(0, "", table));
    } else {
        for (index, series) in table.series.iter().enumerate() {
            columns.extend(series_figures(series, None));
            columns.push(series_bars(index, &series.title, table));
        }
        if page.bar_width(&columns) < 14 {
            // Without room for bars the titles head the numbers, in as many tables as that takes.
            columns = values();
            for series in &table.series {
                let added = series_figures(series, Some(&fitted(&series.title, 24)));
                if columns.len() > 1 && !page.has_room_for(columns.iter().chain(&added)) {
                    page.table(&std::mem::replace(&mut columns, values()));
                    page.text += "\n";
                }
                columns.extend(added);
            }
        }
    }
    page.table(&columns);
    if table.is_truncated {
        note += &format!("; {} has the results that are left out", options.json_name);
    }
    page.finish(&note)
}

fn series_figures(series: &Series, heading: Option<&str>) -> Vec<Column> {
    match series.is_chance() {
        true => figures(heading.unwrap_or("chance"), &series.points, percent),
        false => figures(heading.unwrap_or("mean"), &series.points, |x| format!("{x:.3}")),
    }
}

/// Bars on one scale with those of every series of the same kind.
fn series_bars(index: usize, heading: &str, table: &SweepTable) -> Column {
    let series = &table.series[index];
    let alike = table.series.iter().filter(|other| other.is_chance() == series.is_chance());
    let heights = alike.flat_map(|other| &other.points).map(|point| point.height);
    let floor = heights.clone().fold(0.0, f64::min);
    let raised = series.points.iter().map(|it| Point { height: it.height - floor, ..it.clone() });
    bars(index, heading, raised.collect(), heights.fold(f64::MIN_POSITIVE, f64::max) - floor)
}
