//! Creates, updates and the four patch types, with managedFields kept as kube-apiserver keeps them.
//!
//! A [`Writer`] takes the live object or none, a [`Write`] and the time, and gives the object to store or a
//! [`Status`](crate::Status). It does no I/O.
//!
//! ```
//! use std::time::SystemTime;
//!
//! use kubecodec::Resource;
//! use kubecodec::negotiation::PatchType;
//! use kubecodec::patch::Write;
//!
//! let writer = Resource::builder("", "v1", "ConfigMap").build().writer();
//! let apply = |manager: &str, hue: &str| {
//!     let json = format!(
//!         r#"{{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {{"name": "paint"}}, "data": {{"hue": "{hue}"}}}}"#
//!     );
//!     Write::patch(PatchType::ApplyYaml, json).with_manager(manager)
//! };
//!
//! let created = writer.write(None, &apply("helm", "teal"), SystemTime::now())?;
//! let conflict = writer.write(Some(created.object()), &apply("me", "red"), SystemTime::now()).unwrap_err();
//! assert_eq!(conflict.code(), 409);
//! assert_eq!(conflict.causes()[0].field(), ".data.hue");
//! # Ok::<(), kubecodec::Status>(())
//! ```
//!
//! [`Writer::write`] runs four stages. A server that awaits admission between them calls each by itself:
//!
//! | Stage | Does | Afterwards |
//! |---|---|---|
//! | [`Writer::decode`] | Decodes the body, once however often the write is tried | |
//! | [`Writer::propose`] | Defaults, merges and records owners | Mutating admission |
//! | [`Proposed::validate`] | Defaults and prunes again, applies the kind's strategy, and validates | Validating admission |
//! | [`Validated::encode`] | Makes the bytes to store | Storing |

mod fields;
pub(crate) mod json;
pub(crate) mod kind;
mod ownership;
mod rules;
pub(crate) mod strategic;
pub mod syntax;
mod write;
mod writer;

pub use crate::budget::Budget;
pub use rules::{Context, Rules};
pub use write::Write;
pub use writer::{Decoded, Proposed, Validated, Writer, Written};
