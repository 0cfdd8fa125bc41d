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
//! | To | Module | Start at |
//! |---|---|---|
//! | Answer requests, serve watches, discovery and OpenAPI | [`endpoint`] | [`Resource`] |
//! | Read, look into and change objects | [`object`] | [`Object`], [`Codec`] |
//! | Convert bytes without HTTP, and define Tables | [`encode`] | [`Encoder`], [`Columns`] |
//! | Carry out writes and patches | `patch` | `Resource::writer` |
//! | Evaluate the expressions of admission policies | `cel` | `cel::Environment` |
//! | Find who owns a field | [`fieldset`] | [`fieldset::ManagedFields`] |
//! | Trim another server's responses as they stream | [`stream`] | [`Transformer`] |
//! | Give your own kinds a protobuf form | [`schema`] | [`schema::Schema`] |
//! | Say which representations are offered | [`negotiation`] | [`Offer`] |
//!
//! No feature is on by default, and none needs an async runtime. A feature that shows another crate's types
//! is named for that crate's version.
//!
//! | Feature | Adds |
//! |---|---|
//! | `axum08` | [`Status`] as the error of an axum 0.8 handler |
//! | `client` | `client`: a tower layer that omits fields on any cluster |
//! | `kube5` | That layer, and `client::Packed` and `client::drop_managed_fields` for kube-rs caches |
//! | `patch` | `patch`: every patch type and managedFields; a [`Resource`] from a CustomResourceDefinition |
//! | `prost014` | `Object::from_prost` |
//! | `server` | `server`: a tower layer for services that only speak JSON |

#![warn(missing_docs)]

mod budget;
#[cfg(feature = "patch")]
pub mod cel;
#[cfg(feature = "client")]
pub mod client;
mod codec;
mod decode;
pub mod encode;
pub mod endpoint;
mod error;
pub mod fieldset;
mod format;
#[cfg(test)]
mod layers;
mod limits;
pub mod object;
#[cfg(feature = "patch")]
pub mod patch;
#[cfg(feature = "patch")]
mod pattern;
#[cfg(feature = "server")]
pub mod server;
mod steps;
pub mod stream;
#[cfg(feature = "patch")]
mod structural;
#[cfg(test)]
mod testing;

pub use codec::Codec;
pub use error::{Error, ErrorKind};
pub use kubecodec_negotiation as negotiation;
pub use kubecodec_negotiation::{Format, Shape};
pub use kubecodec_schema as schema;
pub use limits::Limits;
// The names that the manual uses without a module. Any other is in its module alone.
#[doc(no_inline)]
pub use {
    encode::{Column, ColumnType, Columns, Encoder, WithoutManagedFields},
    endpoint::{
        Body, Broadcaster, Change, DeleteOptions, Discovery, LabelSelector, ListOptions, Reply, RequestBody,
        Resource, ResourceBuilder, ResourcePath, Subresource, Verb, Warnings, WriteOptions,
    },
    negotiation::{AllowedFilters, FieldPath, Filter, Offer, Representation, View},
    object::{Cache, Cause, Event, List, ListMeta, Object, Status},
    stream::Transformer,
};

/// Compiles the examples of the manual.
#[cfg(all(doctest, feature = "axum08", feature = "server"))]
#[doc = include_str!("../../../docs/api-server.md")]
#[doc = include_str!("../../../docs/modifiers.md")]
#[doc = include_str!("../../../docs/kubectl.md")]
#[doc = include_str!("../../../docs/schema.md")]
#[doc = include_str!("../../../docs/server-layer.md")]
struct Manual;

#[cfg(all(doctest, feature = "patch"))]
#[doc = include_str!("../../../docs/custom-kinds.md")]
#[doc = include_str!("../../../docs/patches.md")]
struct CustomKindsManual;
