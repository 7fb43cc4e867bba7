//! Workloads and timing, shared by the benchmarks.

pub mod contenders;
#[cfg(feature = "peers")]
pub mod peers;
pub mod timing;
pub mod workloads;
