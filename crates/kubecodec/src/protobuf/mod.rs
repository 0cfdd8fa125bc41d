//! Protobuf as Kubernetes writes it: fields, the envelope, and cutting metadata.

pub(crate) mod wire;
