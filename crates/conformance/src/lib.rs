//! Checks that a Kubernetes API server negotiates, encodes, pages and patches as clients expect. It is
//! `kubecodec conformance`, for a server's own tests.
//!
//! A [`Checker`] reads the objects that the server already has, so give it one or two of each kind first.
//!
//! ```no_run
//! use kubecodec_conformance::Checker;
//!
//! # async fn run() -> Result<(), Box<dyn std::error::Error>> {
//! let config = kube::Config::new("http://127.0.0.1:8080".parse()?);
//! let report = Checker::for_config(config)?.with_resources(["gadgets.example.com"]).run().await;
//! assert!(report.conclusion().is_ok(), "{report}");
//! # Ok(())
//! # }
//! ```
//!
//! It uses kube, so your program chooses a version of k8s-openapi.

#![warn(missing_docs)]

mod checker;
mod checks;
mod client;
mod decode;
mod difference;
mod discovery;
mod error;
mod expect;
mod form;
mod outcome;
mod probe;
mod report;
mod selection;
mod stream;

pub use checker::Checker;
pub use error::Error;
pub use report::{Entry, Report, Verdict};

/// Compiles the examples of the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/conformance.md")]
struct Manual;
