//! What it takes to turn a Kubernetes object's JSON into its protobuf and back, byte for byte: each field's
//! number, JSON name and type, whether Go holds it by pointer, and whether JSON leaves it out when empty.
//! Fields also say how patches merge them.
//!
//! [`Schema::builtin`] is static data that reads every [`Release`] from Kubernetes 1.33 on, and
//! [`Schema::release`] is exactly one of them. [`Schema::builder`] adds other kinds.
//! [`BuiltinResource`] has the names, scope, verbs and [`Strategy`] of each resource.
//!
//! ```
//! use kubecodec_schema::{Layout, Schema};
//!
//! let schema = Schema::builtin();
//! let secret = &schema[schema.kind("v1", "Secret").unwrap()];
//! let data = secret.field_named("data").unwrap();
//! assert_eq!((data.number(), data.layout()), (2, Layout::Map));
//! ```

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod builder;
mod builtin;
mod catalogue;
mod check;
mod derived;
mod error;
mod field_spec;
mod message;
mod release;
mod rules;
mod schema;
mod strategy;

pub use builder::SchemaBuilder;
pub use catalogue::{BuiltinResource, BuiltinSubresource, SelectableField};
pub use error::SchemaError;
pub use field_spec::FieldSpec;
pub use message::{Field, Layout, Message, MessageId, ValueType};
pub use release::{Release, UnknownRelease};
pub use rules::{ListType, MapType, PatchStrategy};
pub use schema::Schema;
pub use strategy::{NameRule, Strategy};
