//! The character grid that a script draws on. Whatever falls outside it is not drawn.

use std::ops::Range;

use anstyle::{AnsiColor, RgbColor, Style};
use rollvm::Error;
use rollvm::internal::{is_unprintable, quoted};
use rollvm::script::{Call, Color, Origin, Print, Value};
use unicode_width::UnicodeWidthChar;

use crate::style::paint;

/// The width and height when the frames give none, and the most that they may give.
const USUAL_SIZE: [i32; 2] = [60, 20];
const LARGEST_SIZE: [i32; 2] = [240, 100];

/// How many cells a frame's `draw.*` calls may cover, since the VM charges each call alike.
const MOST_DRAWN: usize = 10_000_000;

/// Stands in the cell that the wide character before it spills into.
const SPILL: char = '\0';

/// The corners, from the top left, and then the horizontal and vertical edges.
const BORDERS: [[char; 6]; 3] = [
    ['┌', '┐', '└', '┘', '─', '│'],
    ['╔', '╗', '╚', '╝', '═', '║'],
    ['+', '+', '+', '+', '-', '|'],
];

const PLAYER: &str = "#O\n/|\\\n/#\\";

#[derive(Clone, Copy, Debug)]
struct Cell {
    symbol: char,
    ink: Option<anstyle::Color>,
    paper: Option<anstyle::Color>,
}

const BLANK: Cell = Cell { symbol: ' ', ink: None, paper: None };

#[derive(Debug, Default)]
pub struct Screen {
    width: i64,
    height: i64,
    cells: Vec<Cell>,
    /// The row for the next plain print.
    next_row: i64,
    /// The cells that this frame's `draw.*` calls have covered.
    drawn: usize,
}

impl Screen {
    /// Starts a frame, at the width and height that its state gives.
    pub fn reset(&mut self, size: [Option<i32>; 2]) {
        [self.width, self.height] = [0, 1].map(|axis| {
            let given = size[axis].filter(|&given| given > 0);
            given.unwrap_or(USUAL_SIZE[axis]).min(LARGEST_SIZE[axis]).into()
        });
        self.drawn = 0;
        self.clear();
    }

    fn clear(&mut self) {
        self.cells.clear();
        self.cells.resize((self.width * self.height) as usize, BLANK);
        self.next_row = 0;
    }

    pub fn state(&self, name: &str) -> Option<Value<'static>> {
        match name {
            "screen.w" => Some(Value::Int(self.width as i32)),
            "screen.h" => Some(Value::Int(self.height as i32)),
            _ => None,
        }
    }

    /// The player stands a quarter of the way across, and the foe three quarters.
    fn position(&self, origin: Origin) -> (i64, i64) {
        match origin {
            Origin::Player | Origin::Head | Origin::Face => (self.width / 4, self.height / 2),
            Origin::Center => (self.width / 2, self.height / 2),
            Origin::Foe => (self.width * 3 / 4, self.height / 2),
            _ => (0, 0),
        }
    }

    pub fn print(&mut self, print: &Print<'_>) {
        if let Some(place) = print.place {
            let (x, y) = self.position(place.origin);
            let at = (x + i64::from(place.x), y + i64::from(place.y));
            return self.write(at, print.text, place.color, Some('#'));
        }
        self.write((0, self.next_row), print.text, Color::White, None);
        self.next_row += print.text.split('\n').count() as i64;
    }

    fn write(&mut self, (left, top): (i64, i64), text: &str, color: Color, clear: Option<char>) {
        for (y, row) in (top..self.height).zip(text.split('\n')) {
            let mut x = left;
            for symbol in row.chars() {
                let symbol = if is_unprintable(symbol) { '�' } else { symbol };
                let width = symbol.width().unwrap_or(0).min(2) as i64;
                if Some(symbol) != clear && width > 0 && x >= 0 && x + width <= self.width {
                    self.put(x, y, symbol, color);
                    (1..width).for_each(|spill| self.put(x + spill, y, SPILL, color));
                }
                x += width;
            }
        }
    }

    fn cell(&mut self, x: i64, y: i64) -> Option<&mut Cell> {
        let is_inside = (0..self.width).contains(&x) && (0..self.height).contains(&y);
        is_inside.then(|| &mut self.cells[(y * self.width + x) as usize])
    }

    fn put(&mut self, x: i64, y: i64, symbol: char, color: Color) {
        let Some(cell) = self.cell(x, y) else { return };
        let old = std::mem::replace(&mut cell.symbol, symbol);
        cell.ink = (color != Color::White).then(|| shade(color, x + y));
        // Half of a wide character cannot be shown, so covering either half removes the other.
        if let Some(cell) = self.cell(x - 1, y).filter(|_| old == SPILL && symbol != SPILL) {
            cell.symbol = ' ';
        }
        if let Some(cell) = self.cell(x + 1, y).filter(|cell| cell.symbol == SPILL) {
            cell.symbol = ' ';
        }
    }

    fn pay(&mut self, cells: usize) -> Result<(), Error> {
        self.drawn = self.drawn.saturating_add(cells);
        if self.drawn > MOST_DRAWN {
            let message = format!("this frame draws more than the limit of {MOST_DRAWN} cells");
            return Err(Error::new("too-many-steps", message));
        }
        Ok(())
    }

    /// The cells of a rectangle that are on the screen, once they are paid for.
    fn within(
        &mut self,
        xs: &Range<i64>,
        ys: &Range<i64>,
    ) -> Result<impl Iterator<Item = (i64, i64)> + use<>, Error> {
        let xs = xs.start.max(0)..xs.end.min(self.width);
        let ys = ys.start.max(0)..ys.end.min(self.height);
        self.pay(xs.clone().count().max(1) * ys.clone().count())?;
        Ok(ys.flat_map(move |y| xs.clone().map(move |x| (x, y))))
    }

    /// Runs a `draw.*` function, if it is one that the screen knows.
    pub fn draw(
        &mut self,
        function: &str,
        call: &Call<'_>,
    ) -> Result<Option<Value<'static>>, Error> {
        let wrong = |index: usize, wanted: &str| {
            let message =
                format!("{} needs {wanted} as argument {}", quoted(call.spelling), index + 1);
            Error::new("wrong-arguments", message)
        };
        let number = |index: usize| match call.args.get(index) {
            Some(&Value::Int(whole)) => Ok(i64::from(whole)),
            Some(&Value::Float(number)) => Ok(i64::from(number as i32)),
            _ => Err(wrong(index, "a number")),
        };
        let optional =
            |index: usize, usual| if index < call.args.len() { number(index) } else { Ok(usual) };
        let color = |index: usize| {
            let color = call.args.get(index).and_then(|color| Color::parse(&color.to_string()));
            color.ok_or_else(|| wrong(index, "a colour"))
        };
        match function {
            "clear" => self.pay(self.cells.len()).map(|()| self.clear())?,
            "bg" => {
                let (x, y, color) = (number(0)?, number(1)?, color(2)?);
                for (x, y) in self.within(&(x..x + optional(3, 1)?), &(y..y + optional(4, 1)?))? {
                    self.cells[(y * self.width + x) as usize].paper = Some(shade(color, x + y));
                }
            }
            "box" => {
                let (x, y) = (number(0)?, number(1)?);
                self.frame(x..x + number(2)?, y..y + number(3)?, color(4)?, optional(5, 1)?)?;
            }
            "player" => {
                let (x, y) = self.position(Origin::Player);
                let at = (x - 1 + optional(0, 0)?, y + optional(1, 0)?);
                self.write(at, PLAYER, Color::White, Some('#'));
            }
            "getsymbol" => {
                let cell = self.cell(number(0)?, number(1)?).filter(|cell| cell.symbol != SPILL);
                return Ok(Some(String::from_iter(cell.map(|cell| cell.symbol)).into()));
            }
            _ => return Ok(None),
        }
        Ok(Some(Value::Null))
    }

    /// A box. With a negative style, what is inside it shows through.
    fn frame(
        &mut self,
        xs: Range<i64>,
        ys: Range<i64>,
        color: Color,
        style: i64,
    ) -> Result<(), Error> {
        let border = BORDERS[(style.abs() - 1).rem_euclid(BORDERS.len() as i64) as usize];
        for (x, y) in self.within(&xs, &ys)? {
            let side = |at, range: &Range<i64>| {
                [range.start, range.end - 1].iter().position(|&edge| edge == at)
            };
            match (side(x, &xs), side(y, &ys)) {
                (Some(column), Some(row)) => self.put(x, y, border[2 * row + column], color),
                (None, Some(_)) => self.put(x, y, border[4], color),
                (Some(_), None) => self.put(x, y, border[5], color),
                (None, None) if style >= 0 => self.put(x, y, ' ', Color::White),
                (None, None) => {}
            }
        }
        Ok(())
    }

    /// The picture, without its blank right and bottom edges.
    pub fn rows(&self, has_color: bool) -> Vec<String> {
        let row = |cells: &[Cell]| {
            let shows = |cell: &Cell| cell.symbol != ' ' || has_color && cell.paper.is_some();
            let cells = &cells[..cells.iter().rposition(shows).map_or(0, |last| last + 1)];
            let run = |run: &[Cell]| {
                let text: String =
                    run.iter().map(|cell| cell.symbol).filter(|&c| c != SPILL).collect();
                let style = Style::new().fg_color(run[0].ink).bg_color(run[0].paper);
                paint(has_color, style, text)
            };
            cells.chunk_by(|a, b| (a.ink, a.paper) == (b.ink, b.paper)).map(run).collect()
        };
        let mut rows: Vec<String> = self.cells.chunks(self.width as usize).map(row).collect();
        while rows.pop_if(|row| row.is_empty()).is_some() {}
        rows
    }
}

/// A colour for the terminal. A rainbow's hue depends on how far along the cell is.
fn shade(color: Color, along: i64) -> anstyle::Color {
    const HUES: [[u8; 3]; 6] = [[1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 1, 1], [0, 0, 1], [1, 0, 1]];
    match color {
        Color::Cyan => AnsiColor::Cyan.into(),
        Color::Yellow => AnsiColor::Yellow.into(),
        Color::Green => AnsiColor::Green.into(),
        Color::Blue => AnsiColor::Blue.into(),
        Color::Red => AnsiColor::Red.into(),
        Color::Magenta => AnsiColor::Magenta.into(),
        Color::Rgb(red, green, blue) => RgbColor(red, green, blue).into(),
        Color::Rainbow(brightness) => {
            let [red, green, blue] = HUES[along as usize % HUES.len()].map(|on| on * brightness);
            RgbColor(red, green, blue).into()
        }
        _ => AnsiColor::White.into(),
    }
}
