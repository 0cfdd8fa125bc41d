//! What must hold for any input, through the public API alone.
//!
//! Each public module is one fuzz target, whose `check` panics on a finding. `make fuzz` searches for such
//! inputs, and this crate's test replays those in `fuzz/corpus`.

pub mod accept;
pub mod apply;
mod body;
pub mod cbor;
mod encode;
pub mod field_set;
pub mod fields_v1;
pub mod filter;
pub mod json;
pub mod json_patch;
pub mod jsonpath;
pub mod merge_patch;
mod patch;
pub mod protobuf;
pub mod request_body;
pub mod resource_path;
pub mod rules;
pub mod strategic_patch;
pub mod transformer;
mod tree;
pub mod watch;
pub mod yaml;
