//! The wire layer for Kubernetes API servers.

#![warn(missing_docs)]

mod compact;
mod error;
mod json;
mod limits;
mod protobuf;
mod simd;
#[cfg(test)]
mod testing;

pub use error::{Error, ErrorKind};
pub use limits::Limits;
