//! The wire layer for Kubernetes API servers.
//!
//! It negotiates `Accept`, and writes objects, lists, watches and errors as JSON, YAML, protobuf or CBOR,
//! byte for byte as kube-apiserver does. When a client asks with `;omit=metadata.managedFields`, it leaves
//! that field out without touching the stored object.
//!
//! ```
//! use kubecodec::{ListMeta, Object, Resource, Shape};
//!
//! // At start-up, and when an object is stored.
//! let widgets = Resource::builder("example.com", "v1", "Widget").build();
//! let stored = vec![Object::from_json(r#"{"metadata":{"name":"gear","managedFields":[{}]}}"#)?];
//!
//! // For each request.
//! let request = http::Request::get("/").header("accept", "application/yaml;omit=metadata.managedFields");
//! let reply = widgets.negotiate(&request.body(())?, Shape::List)?;
//! let response = reply.list(ListMeta::new("31"), stored.iter().cloned());
//! assert_eq!(response.headers()["content-type"], "application/yaml");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Answer requests | [`Resource`], [`Reply`], [`Status`] |
//! | Read request bodies and queries | [`Resource::receive`], [`ListOptions`], [`WriteOptions`] |
//! | Serve watches, Tables and discovery | [`Broadcaster`], [`Columns`], [`Discovery`] |
//! | Read and convert bytes without HTTP | [`Codec`], [`Encoder`] |
//! | Trim another server's responses as they stream | [`Transformer`] |
//! | Give your own kinds a protobuf form | [`schema`] |
//!
//! No feature is on by default, and none needs an async runtime.
//!
//! | Feature | Adds |
//! |---|---|
//! | `axum` | [`Status`] as the error of an axum 0.8 handler |
//! | `client` | `client`: a tower layer that omits fields on any cluster |
//! | `kube` | That layer, and `client::drop_managed_fields` for kube-rs watchers |
//! | `prost` | `Object::from_prost` |
//! | `server` | `server`: a tower layer for services that only speak JSON |

#![warn(missing_docs)]

#[cfg(feature = "client")]
pub mod client;
mod codec;
mod encode;
mod endpoint;
mod error;
mod format;
mod limits;
mod object;
#[cfg(feature = "server")]
pub mod server;
mod stream;
#[cfg(test)]
mod testing;

pub use codec::Codec;
pub use encode::table::{Cell, Column, ColumnType, Columns};
pub use encode::{Chunks, Encoder, EventEncoder, Slices, WithoutManagedFields};
pub use endpoint::broadcast::{Broadcaster, Change, Subscription};
pub use endpoint::discovery::Discovery;
pub use endpoint::reply::{Body, Reply, VectoredBody};
pub use endpoint::request::{
    DeleteOptions, FieldSelector, FieldValidation, LabelSelector, ListOptions, Patch, PropagationPolicy,
    RequestBody, ResourcePath, ResourceVersionMatch, Warnings, WriteOptions,
};
pub use endpoint::resource::{Resource, ResourceBuilder, Subresource, Verb};
pub use error::{Error, ErrorKind};
pub use kubecodec_negotiation as negotiation;
pub use kubecodec_negotiation::{
    AllowedFilters, FieldPath, Filter, Format, Offer, Representation, Shape, View,
};
pub use kubecodec_schema as schema;
pub use limits::Limits;
pub use object::read::EventReader;
pub use object::status::{Cause, Reason, Status};
pub use object::{Cache, Document, Event, EventType, Layout, List, ListMeta, Object};
pub use stream::{TransformedBody, Transformer};

/// Compiles the examples of the manual.
#[cfg(all(doctest, feature = "axum"))]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/api-server.md")]
#[doc = include_str!("../../../docs/schema.md")]
struct Manual;
