//! A Kubernetes API server for tests, in the test's own process.
//!
//! ```
//! # #[cfg(not(feature = "kube5"))]
//! # fn main() {}
//! # #[cfg(feature = "kube5")]
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use k8s_openapi::api::core::v1::ConfigMap;
//! use kube::Api;
//! use kubecodec_cluster::Cluster;
//!
//! let settings = serde_json::json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "settings"}});
//! let cluster = Cluster::builder().seed(settings).start().await?;
//!
//! let maps = Api::<ConfigMap>::default_namespaced(cluster.client());
//! assert!(maps.get("settings").await?.metadata.uid.is_some());
//! # Ok(())
//! # }
//! ```
//!
//! A [`Cluster`] serves the built-in kinds, with the rules of [`kubecodec_builtin`] and the usual admission plugins,
//! and a custom kind as soon as its CRD is acknowledged. It has RBAC, admission policies and webhooks. It collects
//! garbage by owner references, and deletes the objects of a namespace or a CRD that is deleted. It runs no other
//! controller and no kubelet.
//!
//! | To | Use |
//! |---|---|
//! | Start with CRDs | [`Builder::crd`], [`Builder::crd_files`] |
//! | Start with objects | [`Builder::seed`], [`Builder::seed_files`] |
//! | Call it with kube-rs | `Cluster::client`, or `Cluster::client_as` under RBAC |
//! | Inject faults | `Cluster::client_through`, with a tower layer |
//! | Call it without kube-rs, or over a socket | [`Cluster::respond`], or the cluster as a tower service |
//!
//! It works on any tokio runtime, also with paused time, and stops when its last clone or client is dropped.
//!
//! | Feature | Adds |
//! |---|---|
//! | `kube5` | The clients, for kube 5. Your crate chooses the version of k8s-openapi |
//! | `etcd` | `Builder::etcd` |
//! | `ring` (default) | A TLS provider for calls to webhooks, unless the process has installed one |

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod access;
mod body;
mod builder;
mod certificates;
#[cfg(feature = "kube5")]
mod client;
mod conditions;
mod controller;
mod definitions;
mod error;
mod garbage;
mod json;
mod kinds;
mod lookup;
mod manifests;
mod marker;
mod namespaces;
mod plugins;
mod pods;
mod reviews;
mod seed;
mod service;
mod services;
mod settings;
mod system;

pub use access::{Access, AuthorizationMode};
pub use builder::Builder;
pub use error::Error;
pub use reviews::answer_review;
pub use service::Cluster;

/// Compiles the examples of the manual.
#[cfg(all(doctest, feature = "kube5"))]
#[doc = include_str!("../../../docs/test-a-controller.md")]
#[doc = include_str!("../../../docs/users.md")]
struct Manual;
