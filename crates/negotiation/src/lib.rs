//! Kubernetes content negotiation: `Accept` and `Content-Type` to small, hashable values.
//!
//! A server describes what a resource can produce in an [`Offer`], and negotiates each request against it. A
//! client writes a clause with [`Representation`], or adds a [`Filter`] to its header with [`prefer`] or
//! [`require`]. There is no I/O here and no codec.
//!
//! ```
//! use kubecodec_negotiation::{Format, Offer, Shape};
//!
//! let request = http::Request::get("/api/v1/pods")
//!     .header("accept", "application/yaml;omit=metadata.managedFields, application/json")
//!     .body(())?;
//! let choices = Offer::new().negotiate(&request, Shape::List)?;
//!
//! assert_eq!(choices.best().format(), Format::Yaml);
//! assert!(choices.best().filter().omits_managed_fields());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Parameters of an Accept clause
//!
//! | Parameter | Meaning |
//! |---|---|
//! | `as`, `g`, `v` | A [`View`]. All three are needed |
//! | `pretty=1` | Indented JSON, except in a watch |
//! | `stream=watch` | Rules out YAML. It does not start a watch |
//! | `omit=A+B` | Leaves out those [paths](FieldPath) |
//! | `drop=A+B` | The same as Kubernetes 1.38 spells it, which may not name a target twice |
//! | `managedFields=omit`, `managedFields=v1` | Leaves out `metadata.managedFields`, or insists on it |
//! | `keep=A+B` | Only those paths and the object's identity |
//! | `manager=NAME` | Only the fields that one manager owns |
//! | `q` | Priority. As in kube-apiserver, `q=0` is the lowest priority and not a refusal |
//!
//! Other parameters are ignored, and of a repeated one the last counts. A clause that asks for something
//! malformed, unknown or not offered is skipped, and the next one is tried.
//!
//! # Differences from kube-apiserver
//!
//! - Case, quotes, tabs and several `Accept` lines are read as RFC 9110 says. Values stay case-sensitive.
//! - A metadata view of the wrong shape skips its clause, and so does YAML in a watch.
//! - A bad `includeObject` is refused here, before the handler has written anything.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod accept;
mod allowed;
mod ask;
mod choices;
mod discovery;
mod filter;
mod format;
mod gzip;
mod media_type;
mod offer;
mod path;
mod percent;
mod refusal;
mod representation;
mod request;
mod rewrite;
mod syntax;

pub use allowed::AllowedFilters;
pub use choices::Choices;
pub use discovery::negotiate_aggregated_discovery;
pub use filter::Filter;
pub use format::{Format, PatchType};
pub use gzip::accepts_gzip;
pub use media_type::negotiate_media_type;
pub use offer::{Offer, negotiate_error};
pub use path::{FieldPath, PathError};
pub use refusal::Refusal;
pub use representation::{IncludeObject, MetaVersion, Representation, Shape, View};
pub use request::RequestHead;
pub use rewrite::{prefer, require, without_modifiers};
