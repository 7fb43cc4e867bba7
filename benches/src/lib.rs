//! Workloads and timing, shared by the benchmarks.

pub mod contenders;
pub mod entities;
pub mod games;
pub mod growth;
#[cfg(feature = "peers")]
pub mod peers;
pub mod timing;
pub mod workloads;
