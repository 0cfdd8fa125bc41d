//! JSON text: validating, compacting and indexing it, and writing it indented.

pub(crate) mod compact;
mod cuts;
pub(crate) mod edit;
mod embed;
mod grammar;
mod indent;
mod index;
mod indexed;
mod list;
mod nesting;
pub(crate) mod reorder;
mod scan;
mod serialize;
pub(crate) mod simd;
mod splitter;
mod strip;
mod token;
pub(crate) mod tree;
mod validate;

pub(crate) use cuts::{kept_ranges, write_except};
pub(crate) use embed::embed;
#[cfg(feature = "patch")]
pub(crate) use embed::write_html_escaped;
pub(crate) use indent::{indent, indent_around};
pub(crate) use index::Index;
pub(crate) use indexed::Indexed;
pub(crate) use list::{ListEvent, ListScanner};
pub(crate) use serialize::{own_to_vec, serialize};
pub(crate) use splitter::Splitter;
pub(crate) use token::skip_space;
pub(crate) use validate::{compact, expect_end};
