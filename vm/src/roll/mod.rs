//! Rolling pools: the sources of dice, the general roller and its faster forms.

pub(crate) mod quick;
pub(crate) mod rng;
pub(crate) mod tray;
