//! Tests against a real control plane. `scripts/e2e` runs them, one at a time.

mod aggregated;
mod conformance;
mod fixtures;
mod harness;
mod serve;
