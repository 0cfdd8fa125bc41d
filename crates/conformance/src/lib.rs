//! The parts of `kubecodec conformance`.

#![allow(missing_debug_implementations)]

pub mod ask;
pub mod checks;
pub mod client;
pub mod connection;
pub mod decode;
pub mod difference;
pub mod discovery;
pub mod expect;
pub mod outcome;
pub mod probe;
pub mod report;
pub mod selection;
pub mod stream;
