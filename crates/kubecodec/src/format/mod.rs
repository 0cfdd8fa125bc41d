//! Bytes to bytes. Nothing here knows of objects.

pub(crate) mod cbor;
pub(crate) mod go;
pub(crate) mod gzip;
pub(crate) mod json;
mod known;
pub(crate) mod output;
pub(crate) mod pieces;
pub(crate) mod protobuf;
pub(crate) mod schema;
pub(crate) mod scratch;
mod sorted;
pub(crate) mod text;
pub(crate) mod transcode;
pub(crate) mod window;
pub(crate) mod yaml;

pub(crate) use known::Known;
