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

mod broadcast;
mod cbor;
#[cfg(feature = "client")]
pub mod client;
mod codec;
mod compact;
mod discovery;
mod encode;
mod error;
mod json;
mod limits;
mod object;
mod protobuf;
mod read;
mod reorder;
mod reply;
mod request;
mod resource;
mod scratch;
#[cfg(feature = "server")]
pub mod server;
mod simd;
mod status;
#[cfg(test)]
mod testing;
mod transcode;
mod transform;
mod unpack;
mod view;
mod yaml;

pub use broadcast::{Broadcaster, Change, Subscription};
pub use codec::Codec;
pub use discovery::{Discovery, Subresource};
pub use encode::{Chunks, Encoder, EventEncoder, Slices, WithoutManagedFields};
pub use error::{Error, ErrorKind};
pub use kubecodec_negotiation as negotiation;
pub use kubecodec_negotiation::{
    AllowedFilters, FieldPath, Filter, Format, Offer, Representation, Shape, View,
};
pub use kubecodec_schema as schema;
pub use limits::Limits;
pub use object::{Cache, Document, Event, EventType, Layout, List, ListMeta, Object};
pub use read::EventReader;
pub use reply::{Body, Reply, VectoredBody};
pub use request::{
    DeleteOptions, FieldSelector, FieldValidation, LabelSelector, ListOptions, Patch, PropagationPolicy,
    RequestBody, ResourcePath, ResourceVersionMatch, Verb, Warnings, WriteOptions,
};
pub use resource::{Resource, ResourceBuilder};
pub use status::{Cause, Reason, Status};
pub use transform::{TransformedBody, Transformer};
pub use view::table::{Cell, Column, ColumnType, Columns};

/// Compiles the examples of the manual.
#[cfg(all(doctest, feature = "axum"))]
#[doc = include_str!("../../../README.md")]
#[doc = include_str!("../../../docs/api-server.md")]
#[doc = include_str!("../../../docs/schema.md")]
struct Manual;
