//! Other views of an object than the object itself.

pub(crate) mod filter;
pub(crate) mod metadata;
pub(crate) mod table;
