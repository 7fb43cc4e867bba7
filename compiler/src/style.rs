//! Colours for a terminal. They repeat what the text says, so nothing depends on them.

use std::fmt::Display;

use anstyle::Style;

#[cfg(feature = "host")]
pub(crate) const BOLD: Style = Style::new().bold();
#[cfg(feature = "host")]
pub(crate) const DIM: Style = Style::new().dimmed();

/// Text in a style, if there is colour.
pub(crate) fn paint(color: bool, style: Style, text: impl Display) -> String {
    if color { format!("{style}{text}{style:#}") } else { text.to_string() }
}
