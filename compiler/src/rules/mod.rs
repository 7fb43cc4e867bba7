//! The front end for world rules and effect sheets.
