//! Support for tests against a real control plane, which `scripts/e2e` starts.
//!
//! Everything here panics with a clear message instead of returning an error, and nothing waits
//! for longer than [`TIMEOUT`].

mod cluster;
mod environment;
mod etcd;
mod kubectl;
mod process;
mod raw;
mod relay;
mod wait;

pub use cluster::{Cluster, Namespace};
pub use environment::{aggregated_example, kubecodec, project_path};
pub use etcd::{EtcdServer, free_ports};
pub use kubectl::Kubectl;
pub use process::{Process, Server, output};
pub use raw::Raw;
pub use relay::Relay;
pub use wait::{TIMEOUT, eventually, within_timeout};

/// Compiles the examples of the manual that need kube-rs.
#[cfg(doctest)]
#[doc = include_str!("../../docs/kube-client.md")]
struct Manual;
