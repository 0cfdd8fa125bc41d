//! The wire layer for Kubernetes API servers.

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
