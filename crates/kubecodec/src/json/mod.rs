//! JSON text: validating, compacting and indexing it, and writing it indented.

mod token;
mod validate;

pub(crate) use validate::compact;
