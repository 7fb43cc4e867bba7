//! Drawing a chart as SVG.

use std::fmt::{self, Display, Formatter};

use rollvm::internal::inline;
use unicode_width::UnicodeWidthStr;

use super::chart::Chart;
use super::rows::{decimal, round_step};
use super::sweep::Series;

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

impl Chart {
    /// The distance between positions along the x axis.
    fn pitch(&self) -> f64 {
        (RIGHT - LEFT) / self.labels.len().max(1) as f64
    }

    fn x(&self, position: usize) -> f64 {
        LEFT + self.pitch() * (position as f64 + 0.5)
    }

    fn write_labels(&self, y: f64, f: &mut Formatter<'_>) -> fmt::Result {
        let widest = self.labels.iter().map(|label| label.width()).max().unwrap_or(1);
        let crowding = (widest as f64 * CHARACTER + 10.0) / self.pitch();
        let is_named =
            self.as_bars && self.labels.iter().any(|it| it.contains(char::is_alphabetic));
        let every = if is_named { 1 } else { round_step(crowding.max(1.0)) as usize };
        // Labels fall on round numbers where there are any.
        let is_round = |label: &String| label.parse::<i64>().is_ok_and(|n| n % every as i64 == 0);
        let first = self.labels.iter().take(every).position(is_round).unwrap_or(0);
        let room = (self.pitch() * every as f64 / CHARACTER) as usize;
        for (position, label) in self.labels.iter().enumerate().skip(first).step_by(every) {
            let (x, label) = (self.x(position), escaped(&inline(label, room)));
            writeln!(f, r#"<text x="{x:.1}" y="{y}" text-anchor="middle">{label}</text>"#)?;
        }
        Ok(())
    }

    fn write_series(&self, index: usize, y: impl Fn(f64) -> f64, f: &mut Formatter) -> fmt::Result {
        let Series { title, statistics, points, .. } = &self.series[index];
        let title = &format!("{title}{statistics}");
        let (color, dashes) = (COLORS[index % COLORS.len()], DASHES[index % DASHES.len()]);
        let fill = format!(r#"fill="{color}""#);
        let line =
            format!(r#"fill="none" stroke="{color}" stroke-width="2" stroke-dasharray="{dashes}""#);
        let legend = 46.0 + 18.0 * index as f64;
        let key = match self.as_bars {
            true => {
                format!(r#"rect x="{LEFT}" y="{}" width="24" height="10" {fill}"#, legend - 5.0)
            }
            false => format!(r#"path d="M{LEFT} {legend}h24" {line}"#),
        };
        writeln!(f, "<{key}/>")?;
        writeln!(f, r#"<text x="{}" y="{}">{}</text>"#, LEFT + 32.0, legend + 4.0, escaped(title))?;
        if !self.as_bars {
            let corner = |at: usize| format!("{:.1},{:.1}", self.x(at), y(points[at].height));
            let corners = (0..points.len()).map(corner).collect::<Vec<_>>().join(" ");
            writeln!(f, r#"<polyline points="{corners}" {line}/>"#)?;
        }
        let width = 0.86 * self.pitch() / self.series.len() as f64;
        let shift = (index as f64 + 0.5 - self.series.len() as f64 / 2.0) * width;
        for (position, point) in points.iter().enumerate() {
            let middle = self.x(position) + if self.as_bars { shift } else { 0.0 };
            let at = y(point.height);
            if self.as_bars {
                let (left, tall) = (middle - width / 2.0, y(0.0) - at);
                let size = format!(r#"width="{width:.1}" height="{tall:.1}""#);
                writeln!(f, r#"<rect x="{left:.1}" y="{at:.1}" {size} {fill}/>"#)?;
            } else if self.pitch() >= 10.0 {
                writeln!(f, r#"<circle cx="{middle:.1}" cy="{at:.1}" r="3" {fill}/>"#)?;
            }
            let [above, below] = [1.0, -1.0].map(|side| y(point.height + side * point.margin()));
            if below - above >= 2.0 {
                let half = (width / 4.0).min(4.0);
                let cap = |y: f64| format!("M{:.1} {y:.1}h{:.1}", middle - half, 2.0 * half);
                let stem = format!("M{middle:.1} {above:.1}V{below:.1}");
                writeln!(f, r##"<path d="{stem}{}{}" stroke="#222"/>"##, cap(above), cap(below))?;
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

/// The chart as an SVG file.
impl Display for Chart {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let top = 56.0 + 18.0 * self.series.len() as f64;
        let (bottom, height) = (top + PLOT_HEIGHT, top + PLOT_HEIGHT + 76.0);
        let title = escaped(&inline(&self.title, 72));
        write!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" "#)?;
        write!(f, r#"viewBox="0 0 {WIDTH} {height}" role="img" "#)?;
        writeln!(f, "font-family=\"sans-serif\" font-size=\"12\">\n<title>{title}</title>")?;
        writeln!(f, r##"<rect width="100%" height="100%" fill="#fff"/>"##)?;
        writeln!(f, r#"<text x="{LEFT}" y="28" font-size="16" font-weight="bold">{title}</text>"#)?;

        let points = || self.series.iter().flat_map(|series| &series.points);
        let low = points().map(|point| point.height).fold(0.0, f64::min);
        let high = points().map(|point| point.height + point.margin()).fold(0.0, f64::max);
        let step = round_step(if high > low { (high - low) / 7.0 } else { 1.0 });
        let first = (low / step).floor() as i32;
        let last = ((high / step).ceil() as i32).max(first + 1);
        let (floor, ceiling) = (f64::from(first) * step, f64::from(last) * step);
        let y = |value: f64| bottom - (value.max(floor) - floor) / (ceiling - floor) * PLOT_HEIGHT;
        for value in (first..=last).map(|tick| f64::from(tick) * step) {
            let color = if value == 0.0 { "#444" } else { "#e2e2e2" };
            writeln!(f, r#"<path d="M{LEFT} {:.1}H{RIGHT}" stroke="{color}"/>"#, y(value))?;
            let (x, y, label) = (LEFT - 6.0, y(value) + 4.0, self.tick(value));
            writeln!(f, r#"<text x="{x}" y="{y:.1}" text-anchor="end">{label}</text>"#)?;
        }
        self.write_labels(bottom + 18.0, f)?;
        (0..self.series.len()).try_for_each(|index| self.write_series(index, y, f))?;

        let (x, y, title) = ((LEFT + RIGHT) / 2.0, bottom + 40.0, escaped(&self.x_title));
        writeln!(f, r#"<text x="{x}" y="{y}" text-anchor="middle">{title}</text>"#)?;
        let turn = format!("translate(16 {}) rotate(-90)", top + PLOT_HEIGHT / 2.0);
        let title = if self.in_percent { "chance" } else { "mean" };
        writeln!(f, r#"<text transform="{turn}" text-anchor="middle">{title}</text>"#)?;
        let (y, mut note) = (height - 14.0, escaped(&self.note));
        note.extend((self.left_out > 0).then(|| format!("; {} more not drawn", self.left_out)));
        writeln!(f, r##"<text x="{LEFT}" y="{y}" fill="#666" font-size="11">{note}</text>"##)?;
        writeln!(f, "</svg>")
    }
}

/// Text, already free of control characters, as XML character data.
fn escaped(text: &str) -> String {
    let text = text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
