//! The `host` layer, as WebAssembly for the npm package. Only `web/src` calls it.
//!
//! Settings, odds and faults cross as JSON. A roll is too quick for that, and crosses on a [`tape`].

mod engine;
mod fault;
mod job;
mod odds;
mod tape;
