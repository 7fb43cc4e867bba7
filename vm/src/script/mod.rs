//! Player scripts.
