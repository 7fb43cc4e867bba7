//! The front end for player scripts.
