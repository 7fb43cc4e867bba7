//! Distributions and sweeps as tables with bars, fitted to the terminal.

use anstyle::{AnsiColor, Style};
use rollvm::Distribution;
use rollvm::internal::inline;
use unicode_width::UnicodeWidthStr;

use super::rows::{PERCENTILES, Rows, Z95, decimal, is_text, margin, percent};
use super::sweep::{Point, Series, SweepTable};
use crate::failure::Failure;
use crate::output::{BOLD, DIM, Output};

const MOST_ROWS: usize = 42;
/// A bar narrower than this shows nothing.
const LEAST_BAR: usize = 6;
const MOST_BAR: usize = 60;
const TINTS: [AnsiColor; 4] =
    [AnsiColor::Cyan, AnsiColor::Yellow, AnsiColor::Green, AnsiColor::Magenta];

enum Column {
    Text {
        heading: String,
        cells: Vec<String>,
    },
    /// Each bar's length and margin of error, as shares of the longest in the table.
    Bars {
        heading: String,
        bars: Vec<(f64, f64)>,
        style: Style,
    },
}

fn text(heading: &str, cells: impl IntoIterator<Item = String>) -> Column {
    Column::Text { heading: heading.to_owned(), cells: cells.into_iter().collect() }
}

fn bars(
    index: usize,
    heading: &str,
    bars: impl Iterator<Item = (f64, Option<f64>)>,
    longest: f64,
) -> Column {
    let bars =
        bars.map(|(length, margin)| (length / longest, margin.unwrap_or(0.0) / longest)).collect();
    Column::Bars {
        heading: heading.to_owned(),
        bars,
        style: TINTS[index % TINTS.len()].on_default(),
    }
}

impl Column {
    /// The width of a column of text. Bars share what is left.
    fn width(&self) -> Option<usize> {
        let Self::Text { heading, cells } = self else { return None };
        cells.iter().chain([heading]).map(|cell| cell.width()).max()
    }
}

/// The width that each column of bars can have.
fn bar_width(columns: &[Column], out: &Output) -> usize {
    let used: usize = columns.iter().map(|column| column.width().unwrap_or(0) + 2).sum();
    let bars = columns.iter().filter(|column| column.width().is_none()).count();
    ((out.width() + 1).saturating_sub(used) / bars.max(1)).min(MOST_BAR)
}

/// A bar in eighths of a cell. Where the margin of error is wide enough to see, it is shaded.
fn bar((length, margin): (f64, f64), width: usize) -> String {
    let cells = |share: f64| share.clamp(0.0, 1.0) * width as f64;
    let (low, high) =
        (cells(length - margin).round() as usize, cells(length + margin).round() as usize);
    if cells(2.0 * margin) >= 1.0 {
        return "█".repeat(low) + &"░".repeat(high - low);
    }
    let eighths = ((cells(length) * 8.0).round() as usize).max(usize::from(length > 0.0));
    "█".repeat(eighths / 8) + ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"][eighths % 8]
}

fn print(columns: &[Column], out: &mut Output) -> Result<(), Failure> {
    let bar_width = bar_width(columns, out);
    let widths: Vec<usize> =
        columns.iter().map(|column| column.width().unwrap_or(bar_width)).collect();
    let rows = if let Some(Column::Text { cells, .. }) = columns.first() { cells.len() } else { 0 };
    for row in std::iter::once(None).chain((0..rows).map(Some)) {
        let mut line = String::new();
        for (column, &width) in columns.iter().zip(&widths) {
            let (cell, style) = match (column, row) {
                (Column::Bars { .. }, _) if bar_width < LEAST_BAR => continue,
                (Column::Text { heading, .. }, None) => (heading.clone(), Some(DIM)),
                (Column::Bars { heading, style, .. }, None) => {
                    (fitted(heading, width), Some(*style))
                }
                (Column::Text { cells, .. }, Some(row)) => (cells[row].clone(), None),
                (Column::Bars { bars, style, .. }, Some(row)) => {
                    (bar(bars[row], width), Some(*style))
                }
            };
            let padding = " ".repeat(width.saturating_sub(cell.width()));
            let cell = style
                .filter(|_| !cell.is_empty())
                .map_or_else(|| cell.clone(), |style| out.paint(style, &cell));
            line += &match column {
                Column::Text { .. } => format!("{padding}{cell}  "),
                Column::Bars { .. } => format!("{cell}{padding}  "),
            };
        }
        writeln!(out, "{}", line.trim_end())?;
    }
    Ok(())
}

/// Text cut to a width in columns.
fn fitted(text: &str, width: usize) -> String {
    let mut cuts = (0..=width).rev().map(|length| inline(text, length));
    cuts.find(|cut| cut.width() <= width).unwrap_or_default()
}

/// Prints phrases with as many to a line as fit.
fn flow(
    phrases: impl IntoIterator<Item = String>,
    separator: &str,
    style: Style,
    out: &mut Output,
) -> Result<(), Failure> {
    let mut lines: Vec<String> = Vec::new();
    for phrase in phrases {
        match lines
            .last_mut()
            .filter(|line| line.width() + separator.len() + phrase.width() <= out.width())
        {
            Some(line) => *line += &format!("{separator}{phrase}"),
            None => lines.push(phrase),
        }
    }
    lines.iter().try_for_each(|line| writeln!(out, "{}", out.paint(style, line)))
}

fn footer(method: &str, out: &mut Output) -> Result<(), Failure> {
    flow(method.split(' ').map(str::to_owned), " ", DIM, out)
}

pub fn distributions(
    results: &[Distribution],
    all: bool,
    method: &str,
    out: &mut Output,
) -> Result<(), Failure> {
    // Fractions belong to single outcomes, so they are never gathered into runs.
    let most = if all || results[0].fractions().is_some() { usize::MAX } else { MOST_ROWS };
    if let Some(columns) = side_by_side(results, most, out) {
        results.iter().try_for_each(|result| summary(result, out))?;
        writeln!(out)?;
        print(&columns, out)?;
    } else {
        for (index, result) in results.iter().enumerate() {
            write!(out, "{}", if index == 0 { "" } else { "\n" })?;
            summary(result, out)?;
            writeln!(out)?;
            print(&alone(index, result, most, out), out)?;
        }
    }
    let binned = results.iter().find_map(Distribution::bin_width);
    let binned = binned.map_or(String::new(), |width| {
        format!("; too many outcomes to list, so binned by {width}")
    });
    footer(&format!("{method}{binned}"), out)
}

fn summary(result: &Distribution, out: &mut Output) -> Result<(), Failure> {
    writeln!(out, "{}", out.paint(BOLD, fitted(result.clause(), out.width())))?;
    let (Some(mean), Some(spread), Some(min), Some(max)) =
        (result.mean(), result.stddev(), result.min(), result.max())
    else {
        return Ok(());
    };
    let margin = result.stderr().map(|error| Z95 * error).filter(|&margin| margin > 0.0);
    let mean = match margin {
        Some(margin) => {
            let places = (1.0 - margin.log10().floor()).clamp(0.0, 9.0) as usize;
            format!("{mean:.places$} ± {margin:.places$}")
        }
        None => decimal(mean, 4),
    };
    let listed = if result.tail() > 0.0 { "listed " } else { "" };
    let range = format!("{listed}range {} to {}", decimal(min, 4), decimal(max, 4));
    flow(
        [format!("mean {mean}"), format!("sd {}", decimal(spread, 4)), range],
        "   ",
        Style::new(),
        out,
    )?;
    let percentile = |percent: u8| {
        Some(format!("{percent}%: {}", decimal(result.quantile(f64::from(percent) / 100.0)?, 4)))
    };
    flow(
        ["percentiles".to_owned()]
            .into_iter()
            .chain(PERCENTILES.into_iter().filter_map(percentile)),
        "   ",
        Style::new(),
        out,
    )
}

/// The columns that give one result's chance in each row.
fn chance_columns(result: &Distribution, chances: &[f64]) -> Vec<Column> {
    let mut columns = vec![text("chance", chances.iter().copied().map(percent))];
    if result.samples().is_some() {
        let margins = chances.iter().filter_map(|&chance| margin(chance, result));
        columns.push(text("±", margins.map(percent)));
    }
    columns
}

fn chance_bars(
    index: usize,
    heading: &str,
    result: &Distribution,
    rows: &Rows,
    chances: &[f64],
) -> Column {
    let tops =
        rows.chances.iter().flatten().map(|&chance| chance + margin(chance, result).unwrap_or(0.0));
    bars(
        index,
        heading,
        chances.iter().map(|&chance| (chance, margin(chance, result))),
        tops.fold(0.0, f64::max),
    )
}

fn alone(index: usize, result: &Distribution, most: usize, out: &Output) -> Vec<Column> {
    let rows = Rows::new(&[result], most);
    let chances = &rows.chances[0];
    let mut columns = vec![text("outcome", rows.labels.clone())];
    columns.extend(chance_columns(result, chances));
    let bars = chance_bars(index, "", result, &rows, chances);
    let fractions = result.fractions().map(|fractions| text("exactly", fractions));
    let has_room = |columns: &[Column]| {
        bar_width(columns, out)
            >= 16 + fractions.as_ref().and_then(Column::width).unwrap_or(0).min(24)
    };
    if !is_text(result) {
        let running = |sum: &mut f64, chance: &f64| {
            *sum += chance;
            Some(percent(sum.min(1.0)))
        };
        let at_least: Vec<String> = chances.iter().rev().scan(0.0, running).collect();
        for extra in [
            text("at least", at_least.into_iter().rev()),
            text("at most", chances.iter().scan(0.0, running)),
        ] {
            columns.push(extra);
            if !has_room(&columns) {
                columns.pop();
            }
        }
    }
    columns.extend(fractions);
    columns.push(bars);
    columns
}

/// Several results on shared rows, if they are alike enough and there is room.
fn side_by_side(results: &[Distribution], most: usize, out: &Output) -> Option<Vec<Column>> {
    let is_alike = results.iter().all(|result| is_text(result) == is_text(&results[0]));
    if !(2..=6).contains(&results.len()) || !is_alike {
        return None;
    }
    let rows = Rows::new(&results.iter().collect::<Vec<_>>(), most);
    if results.iter().any(|result| rows.step > 5.0 * Rows::new(&[result], most).step.max(1.0)) {
        return None;
    }
    let mut columns = vec![text("outcome", rows.labels.clone())];
    for (index, (result, chances)) in results.iter().zip(&rows.chances).enumerate() {
        columns.extend(chance_columns(result, chances));
        if let Some(fractions) = result.fractions() {
            let mut listed = result.outcomes().zip(fractions).peekable();
            let cell = |row: &String| {
                listed
                    .next_if(|((value, _), _)| super::rows::label(*value) == *row)
                    .map_or("0".to_owned(), |found| found.1)
            };
            columns.push(text("exactly", rows.labels.iter().map(cell).collect::<Vec<_>>()));
        }
        columns.push(chance_bars(index, result.clause(), result, &rows, chances));
    }
    (bar_width(&columns, out) >= LEAST_BAR).then_some(columns)
}

pub fn sweep(table: &SweepTable, out: &mut Output) -> Result<(), Failure> {
    let values = || text(&table.name, table.values.iter().map(i64::to_string));
    if let [only] = &table.series[..] {
        writeln!(out, "{}\n", out.paint(BOLD, fitted(&only.title, out.width())))?;
        let mut columns = vec![values()];
        columns.extend(series_columns(0, only, "", table));
        let details = [("sd", 0), ("min", 1), ("median", 4), ("max", 7)]
            .into_iter()
            .filter(|_| !only.is_chance());
        for (heading, index) in details {
            let cell =
                |point: &Point| point.spread.get(index).map_or(String::new(), |&x| decimal(x, 2));
            columns.insert(columns.len() - 1, text(heading, only.points.iter().map(cell)));
        }
        print(&columns, out)?;
    } else {
        let mut columns = vec![values()];
        for (index, series) in table.series.iter().enumerate() {
            columns.extend(series_columns(index, series, &series.title, table));
        }
        if bar_width(&columns, out) < 14 {
            // Without room for bars the titles head the numbers, in as many tables as that takes.
            columns = vec![values()];
            for series in &table.series {
                let mut added = series_columns(0, series, "", table);
                added.pop();
                if let Column::Text { heading, .. } = &mut added[0] {
                    *heading = fitted(&series.title, 24);
                }
                let used: usize = columns
                    .iter()
                    .chain(&added)
                    .filter_map(Column::width)
                    .map(|width| width + 2)
                    .sum();
                if columns.len() > 1 && used > out.width() + 2 {
                    print(&std::mem::replace(&mut columns, vec![values()]), out)?;
                    writeln!(out)?;
                }
                columns.extend(added);
            }
        }
        print(&columns, out)?;
    }
    let more = if table.is_truncated { "; --json has the results that are left out" } else { "" };
    footer(&format!("{}{more}", table.method), out)
}

fn series_columns(index: usize, series: &Series, heading: &str, table: &SweepTable) -> Vec<Column> {
    let spell = |x: f64| if series.is_chance() { percent(x) } else { format!("{x:.3}") };
    let mut columns = vec![text(
        if series.is_chance() { "chance" } else { "mean" },
        series.points.iter().map(|point| spell(point.height)),
    )];
    if series.points.iter().any(|point| point.margin.is_some()) {
        columns
            .push(text("±", series.points.iter().map(|point| spell(point.margin.unwrap_or(0.0)))));
    }
    let alike = || {
        table
            .series
            .iter()
            .filter(|other| other.is_chance() == series.is_chance())
            .flat_map(|other| &other.points)
    };
    let (floor, top) = alike().fold((0.0f64, f64::MIN_POSITIVE), |(low, high), point| {
        (low.min(point.height), high.max(point.height))
    });
    columns.push(bars(
        index,
        heading,
        series.points.iter().map(|point| (point.height - floor, point.margin)),
        top - floor,
    ));
    columns
}
