//! Rolling pools: the sources of dice, the general roller, and the kernels that must match it.

pub(crate) mod draws;
mod folds;
mod functions;
mod held;
pub(crate) mod kernels;
mod ranks;
pub(crate) mod rng;
pub(crate) mod roller;
