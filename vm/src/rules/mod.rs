//! World rules and effect sheets.
