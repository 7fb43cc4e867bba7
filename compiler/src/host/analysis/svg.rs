//! Charts as SVG: bars for one distribution, lines for several or for a sweep.

use std::fmt::{self, Write};

use rollvm::Distribution;
use rollvm::internal::inline;
use unicode_width::UnicodeWidthStr;

use super::rows::{Rows, decimal, is_text, margin, round_step};
use super::sweep::SweepTable;

const WIDTH: f64 = 760.0;
const LEFT: f64 = 72.0;
const RIGHT: f64 = WIDTH - 24.0;
const PLOT_HEIGHT: f64 = 280.0;
/// Roughly how wide a character of the labels is.
const CHARACTER: f64 = 7.0;
/// Okabe and Ito's palette, which colour-blind readers can tell apart.
const COLORS: [&str; 7] =
    ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const DASHES: [&str; 3] = ["none", "7 4", "2 3"];
const MOST_SERIES: usize = 12;

pub struct Chart {
    title: String,
    note: String,
    x_title: String,
    y_title: &'static str,
    /// One for each position along the x axis.
    labels: Vec<String>,
    /// Each name, with a height and a margin of error for each position.
    series: Vec<(String, Vec<(f64, f64)>)>,
    as_bars: bool,
    in_percent: bool,
}

impl Chart {
    pub fn of_distributions(results: &[Distribution], method: String) -> Self {
        let is_named = is_text(&results[0]);
        let shown: Vec<_> =
            results.iter().filter(|result| is_text(result) == is_named).take(MOST_SERIES).collect();
        let rows = Rows::evenly(&shown, if is_named { 16 } else { 120 });
        let statistics = |result: &Distribution| {
            let (mean, spread) = result.mean().zip(result.stddev())?;
            Some(format!("mean {}, sd {}", decimal(mean, 2), decimal(spread, 2)))
        };
        let series = shown.iter().zip(&rows.chances).map(|(result, chances)| {
            let points =
                chances.iter().map(|&chance| (chance, margin(chance, result).unwrap_or(0.0)));
            let statistics = statistics(result).map_or(String::new(), |text| format!(" ({text})"));
            (format!("{}{statistics}", inline(result.clause(), 50)), points.collect())
        });
        let clauses: Vec<&str> = shown.iter().map(|result| result.clause()).collect();
        Self {
            title: clauses.join(" against "),
            note: method + &left_out(results.len() - shown.len()),
            x_title: "outcome".to_owned(),
            y_title: "chance",
            series: series.collect(),
            labels: rows.labels,
            as_bars: is_named || shown.len() == 1,
            in_percent: true,
        }
    }

    pub fn of_sweep(table: &SweepTable) -> Self {
        let in_percent = table.series.first().is_some_and(|series| series.is_chance());
        let shown =
            table.series.iter().filter(|series| series.is_chance() == in_percent).take(MOST_SERIES);
        let series: Vec<_> = shown
            .map(|series| {
                (
                    series.title.clone(),
                    series.points.iter().map(|p| (p.height, p.margin.unwrap_or(0.0))).collect(),
                )
            })
            .collect();
        let y_title = if in_percent { "chance" } else { "mean" };
        Self {
            title: format!("{} by {}", if in_percent { "Chance" } else { "Mean" }, table.name),
            note: table.method.clone() + &left_out(table.series.len() - series.len()),
            x_title: table.name.clone(),
            y_title,
            labels: table.values.iter().map(i64::to_string).collect(),
            series,
            as_bars: false,
            in_percent,
        }
    }

    pub fn draw(&self) -> String {
        let mut svg = String::new();
        self.write(&mut svg).expect("writing to a string cannot fail");
        svg
    }

    fn write(&self, svg: &mut String) -> fmt::Result {
        let top = 56.0 + 18.0 * self.series.len() as f64;
        let (bottom, height) = (top + PLOT_HEIGHT, top + PLOT_HEIGHT + 76.0);
        let title = escaped(&inline(&self.title, 72));
        writeln!(
            svg,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" viewBox="0 0 {WIDTH} {height}" role="img" font-family="sans-serif" font-size="12">"#
        )?;
        writeln!(
            svg,
            "<title>{title}</title>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>"
        )?;
        writeln!(
            svg,
            r#"<text x="{LEFT}" y="28" font-size="16" font-weight="bold">{title}</text>"#
        )?;

        let points = || self.series.iter().flat_map(|series| &series.1);
        let (low, high) = points()
            .fold((0.0f64, 0.0f64), |(low, high), (y, margin)| (low.min(*y), high.max(y + margin)));
        let step = round_step(if high > low { (high - low) / 7.0 } else { 1.0 });
        let ticks = (low / step).floor() as i32
            ..=((high / step).ceil() as i32).max((low / step).floor() as i32 + 1);
        let (floor, ceiling) = (f64::from(*ticks.start()) * step, f64::from(*ticks.end()) * step);
        let y = |value: f64| bottom - (value.max(floor) - floor) / (ceiling - floor) * PLOT_HEIGHT;
        for value in ticks.map(|tick| f64::from(tick) * step) {
            let (at, label) = (y(value), self.tick(value));
            let color = if value == 0.0 { "#444" } else { "#e2e2e2" };
            writeln!(svg, r#"<path d="M{LEFT} {at:.1}H{RIGHT}" stroke="{color}"/>"#)?;
            writeln!(
                svg,
                r#"<text x="{}" y="{:.1}" text-anchor="end">{label}</text>"#,
                LEFT - 6.0,
                at + 4.0
            )?;
        }

        let pitch = (RIGHT - LEFT) / self.labels.len().max(1) as f64;
        let x = |position: usize| LEFT + pitch * (position as f64 + 0.5);
        let widest = self.labels.iter().map(|label| label.width()).max().unwrap_or(1) as f64
            * CHARACTER
            + 10.0;
        let is_named =
            self.as_bars && self.labels.iter().any(|label| label.contains(char::is_alphabetic));
        let every = if is_named { 1 } else { round_step((widest / pitch).max(1.0)) as usize };
        // Labels fall on round numbers where there are any.
        let is_round = |label: &String| label.parse::<i64>().is_ok_and(|n| n % every as i64 == 0);
        let first = self.labels.iter().take(every).position(is_round).unwrap_or(0);
        for (position, label) in self.labels.iter().enumerate().skip(first).step_by(every) {
            let label = escaped(&inline(label, (pitch * every as f64 / CHARACTER) as usize));
            writeln!(
                svg,
                r#"<text x="{:.1}" y="{}" text-anchor="middle">{label}</text>"#,
                x(position),
                bottom + 18.0
            )?;
        }
        for index in 0..self.series.len() {
            self.write_series(index, pitch, &x, &y, svg)?;
        }

        let (x_title, note) = (escaped(&self.x_title), escaped(&self.note));
        writeln!(
            svg,
            r#"<text x="{}" y="{}" text-anchor="middle">{x_title}</text>"#,
            (LEFT + RIGHT) / 2.0,
            bottom + 40.0
        )?;
        writeln!(
            svg,
            r#"<text transform="translate(16 {}) rotate(-90)" text-anchor="middle">{}</text>"#,
            top + PLOT_HEIGHT / 2.0,
            self.y_title
        )?;
        writeln!(
            svg,
            "<text x=\"{LEFT}\" y=\"{}\" fill=\"#666\" font-size=\"11\">{note}</text>\n</svg>",
            height - 14.0
        )
    }

    fn write_series(
        &self,
        index: usize,
        pitch: f64,
        x: &dyn Fn(usize) -> f64,
        y: &dyn Fn(f64) -> f64,
        svg: &mut String,
    ) -> fmt::Result {
        let (name, points) = &self.series[index];
        let (color, dashes) = (COLORS[index % COLORS.len()], DASHES[index % DASHES.len()]);
        let line =
            format!(r#"fill="none" stroke="{color}" stroke-width="2" stroke-dasharray="{dashes}""#);
        let legend = 46.0 + 18.0 * index as f64;
        match self.as_bars {
            true => writeln!(
                svg,
                r#"<rect x="{LEFT}" y="{}" width="24" height="10" fill="{color}"/>"#,
                legend - 5.0
            )?,
            false => writeln!(svg, r#"<path d="M{LEFT} {legend}h24" {line}/>"#)?,
        }
        writeln!(
            svg,
            r#"<text x="{}" y="{}">{}</text>"#,
            LEFT + 32.0,
            legend + 4.0,
            escaped(name)
        )?;

        let width = 0.86 * pitch / self.series.len() as f64;
        let shift = if self.as_bars {
            (index as f64 + 0.5 - self.series.len() as f64 / 2.0) * width
        } else {
            0.0
        };
        if !self.as_bars {
            let corners = points
                .iter()
                .enumerate()
                .map(|(at, point)| format!("{:.1},{:.1}", x(at), y(point.0)));
            writeln!(
                svg,
                r#"<polyline points="{}" {line}/>"#,
                corners.collect::<Vec<_>>().join(" ")
            )?;
        }
        for (position, &(height, margin)) in points.iter().enumerate() {
            let (middle, at) = (x(position) + shift, y(height));
            if self.as_bars {
                let (left, tall) = (middle - width / 2.0, y(0.0) - at);
                writeln!(
                    svg,
                    r#"<rect x="{left:.1}" y="{at:.1}" width="{width:.1}" height="{tall:.1}" fill="{color}"/>"#
                )?;
            } else if pitch >= 10.0 {
                writeln!(svg, r#"<circle cx="{middle:.1}" cy="{at:.1}" r="3" fill="{color}"/>"#)?;
            }
            let (above, below, cap) =
                (y(height + margin), y(height - margin), (width / 4.0).min(4.0));
            if below - above >= 2.0 {
                let (left, across) = (middle - cap, 2.0 * cap);
                let whisker = format!(
                    "M{middle:.1} {above:.1}V{below:.1}M{left:.1} {above:.1}h{across:.1}M{left:.1} {below:.1}h{across:.1}"
                );
                writeln!(svg, "<path d=\"{whisker}\" stroke=\"#222\"/>")?;
            }
        }
        Ok(())
    }

    fn tick(&self, value: f64) -> String {
        match value {
            _ if self.in_percent => format!("{}%", decimal(value * 100.0, 4)),
            _ if value.abs() >= 1e6 => format!("{value:.1e}"),
            _ => decimal(value, 4),
        }
    }
}

fn left_out(results: usize) -> String {
    if results == 0 { String::new() } else { format!("; {results} more not drawn") }
}

/// Text, already free of control characters, as XML character data.
fn escaped(text: &str) -> String {
    let text = text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
