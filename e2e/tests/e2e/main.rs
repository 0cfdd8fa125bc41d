//! Tests against a real control plane. `scripts/e2e` runs them, one at a time.

mod aggregated;
mod audit;
mod builtin_tables;
mod caching;
mod client;
mod compare;
mod conformance;
mod files;
mod filters;
mod fixtures;
mod harness;
mod openapi;
mod packed;
mod patches;
mod proxy;
mod random;
mod releases;
mod rules;
mod scheduler;
mod serve;
mod server_layer;
mod tables;
mod transcode;
mod wire;
mod writable;
mod writes;
