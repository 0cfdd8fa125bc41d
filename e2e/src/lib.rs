//! Support for tests against a real control plane, which `scripts/e2e` starts.
//!
//! Everything here panics with a clear message instead of returning an error, and nothing waits
//! for longer than [`TIMEOUT`].

mod caching;
mod cluster;
mod environment;
mod kubectl;
mod output;
mod raw;
pub mod rbac;
mod relay;

pub use caching::CachingProxy;
pub use cluster::{Cluster, Namespace};
pub use environment::{aggregated_example, component, kubecodec};
pub use kubecodec_harness::{
    EtcdServer, Process, Server, TIMEOUT, eventually, free_ports, project_path, within_timeout,
};
pub use kubectl::Kubectl;
pub use output::{output, stdout};
pub use raw::Raw;
pub use relay::Relay;

/// Compiles the examples of the manual that need kube-rs.
#[cfg(doctest)]
#[doc = include_str!("../../docs/kube-client.md")]
struct Manual;
