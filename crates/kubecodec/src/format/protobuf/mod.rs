//! Protobuf as Kubernetes writes it: fields, the envelope, and cutting metadata.

pub(crate) mod envelope;
mod index;
pub(crate) mod list;
pub(crate) mod metadata;
pub(crate) mod wire;

pub(crate) use index::Index;
