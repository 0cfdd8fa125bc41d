//! The wire layer for Kubernetes API servers.

#![warn(missing_docs)]

mod cbor;
mod compact;
mod error;
mod json;
mod limits;
mod protobuf;
mod reorder;
mod request;
mod simd;
mod status;
#[cfg(test)]
mod testing;
mod transcode;
mod unpack;
mod view;
mod yaml;

pub use error::{Error, ErrorKind};
pub use limits::Limits;
pub use request::{
    FieldSelector, FieldValidation, LabelSelector, ListOptions, ResourcePath, ResourceVersionMatch, Verb,
    WriteOptions,
};
pub use status::{Cause, Reason, Status};
pub use view::table::{Cell, Column, ColumnType, Columns};
