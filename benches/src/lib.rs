//! Workloads and timing, shared by the benchmarks.

pub mod timing;
