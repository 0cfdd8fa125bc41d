//! A Kubernetes API server with every built-in resource, CRDs and namespaces, as a tower service.
//!
//! A [`Cluster`] serves a custom kind as soon as its CRD is acknowledged, and deletes the objects of an owner,
//! a namespace or a CRD that is deleted. It runs no other controller, and asks nobody who they are. Built-in
//! kinds have the rules of [`kubecodec_builtin`] and the usual admission plugins. Services get their addresses and
//! ports, and pods can be bound and evicted.
//!
//! ```
//! use kubecodec::Object;
//! use kubecodec_cluster::Cluster;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let settings = Object::from_json(r#"{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"settings"}}"#)?;
//! let cluster = Cluster::builder().object(settings, "settings.json").start().await?;
//!
//! let request = http::Request::get("/api/v1/namespaces/default/configmaps/settings").body(String::new())?;
//! assert_eq!(cluster.respond(request).await.status(), 200);
//! # Ok(())
//! # }
//! ```
//!
//! The feature `etcd` adds `Builder::etcd`.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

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

pub use builder::Builder;
pub use error::Error;
pub use reviews::answer_review;
pub use service::Cluster;
