//! CBOR as Kubernetes reads and writes it: the JSON data model, with every string a byte string.
//!
//! Go's key order changes from call to call. Ours is that of its storage encoder: shorter keys first.

mod fast;
mod pieces;
mod read;
mod rules;
mod shape;
mod split;
mod write;

pub(crate) use pieces::PieceReader;
pub(crate) use read::read;
pub(crate) use split::Splitter;
pub(crate) use write::{write, write_around, write_event_head};

/// Tag 55799, with which each body, watch event and watch object starts.
pub(crate) const SELF_DESCRIBE: [u8; 3] = [0xd9, 0xd9, 0xf7];

#[cfg(test)]
mod tests;
