//! The four patch types, and keeping managedFields.

mod identity;
pub(crate) mod json;
mod measure;
mod place;
pub(crate) mod strategic;
pub(crate) mod structural;
