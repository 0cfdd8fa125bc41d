//! Puts the members of maps in another order, which YAML and CBOR need in both directions.
//!
//! [`Tape`] goes from JSON to a format, and [`Draft`] from a format to JSON. Both are flat arrays that
//! are filled in one pass and walked in a second, so a byte is moved equally often at any depth.

mod draft;
mod sort;
mod tape;

pub(crate) use draft::{Draft, Mark, Part};
pub(crate) use sort::KeyOrder;
pub(crate) use tape::{Kind, Node, Span, Tape};
