//! Benchmark input and peers.
