//! The benchmarks' input, their cases with a peer for each, and a stopwatch.

pub mod cases;
pub mod chart;
pub mod timing;

pub use kubecodec_bench_pods as pods;
