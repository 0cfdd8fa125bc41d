//! A Kubernetes API proxy that leaves out the fields that clients do not need. It is `kubecodec proxy`.
//!
//! A [`Source`] names the cluster, and decides whether callers bring their own tokens or borrow an identity. A
//! [`Proxy`] serves it on a listener of `kubecodec-apiserver`, which has the settings for TLS, timeouts and load.
//!
//! ```no_run
//! use kubecodec_apiserver::listen::Listener;
//! use kubecodec_proxy::{Proxy, Source};
//!
//! # async fn run() -> Result<(), Box<dyn std::error::Error>> {
//! let proxy = Proxy::new(Source::find(None, None)?).await?.with_trimmed_lists(true);
//! proxy.serve(Listener::bind("127.0.0.1:8080").await?.stop_on_signal()?).await?;
//! # Ok(())
//! # }
//! ```
//!
//! It uses kube, so your program chooses a version of k8s-openapi.

#![warn(missing_docs)]

mod access;
mod cache;
mod cache_metrics;
mod error;
mod faults;
mod forward;
mod headers;
mod meter;
mod metrics;
mod negotiate;
mod pages;
mod protobuf;
mod proxy;
mod resolve;
mod review;
mod upgrade;
mod upstream;
mod watch;
mod writes;

pub use cache::Cache;
pub use error::Error;
pub use proxy::Proxy;
pub use upstream::Source;

/// Compiles the examples of the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/proxy.md")]
#[doc = include_str!("../../../docs/caching-proxy.md")]
struct Manual;
