//! The benchmarks' input, their cases with a peer for each, and a stopwatch.

pub mod cases;
pub mod chart;
pub mod pods;
pub mod timing;
