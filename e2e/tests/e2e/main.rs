//! Tests against a real control plane. `scripts/e2e` runs them, one at a time.

mod aggregated;
mod compare;
mod conformance;
mod fixtures;
mod harness;
mod serve;
mod tables;
mod transcode;
mod wire;
