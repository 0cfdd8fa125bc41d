//! The benchmarks' input, their cases with a peer for each, and a stopwatch.

#[cfg(feature = "peers")]
pub mod cases;
#[cfg(feature = "peers")]
pub mod chart;
pub mod pods;
#[cfg(feature = "peers")]
pub mod timing;
