//! YAML as Kubernetes reads and writes it: sigs.k8s.io/yaml over go-yaml v2.
//!
//! Two things differ on purpose. Every string that is written reads back the same, and keys whose
//! order has cycles always come out in one order.

mod anchors;
mod budget;
mod build;
mod fast;
mod feed;
mod general;
mod mask;
mod number;
mod order;
mod pieces;
mod read;
mod resolve;
mod scalar;
mod string;
mod style;
mod timestamp;
mod write;

pub(crate) use pieces::PieceReader;
pub(crate) use read::{as_text, read, read_reporting};
pub(crate) use write::{write_around, write_document, write_item};

#[cfg(test)]
mod tests;
