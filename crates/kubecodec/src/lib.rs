//! The wire layer for Kubernetes API servers.

#![warn(missing_docs)]

mod error;
mod limits;

pub use error::{Error, ErrorKind};
pub use limits::Limits;
