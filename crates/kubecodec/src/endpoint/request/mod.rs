//! What the path, the query and the body of a request say.

mod body;
#[cfg(test)]
mod body_tests;
mod collect;
mod delete_options;
mod field_selector;
mod guard;
mod label_selector;
mod options;
mod patch;
#[cfg(feature = "patch")]
mod write;
mod write_options;

pub use body::RequestBody;
pub use delete_options::{DeleteOptions, PropagationPolicy};
pub use field_selector::{FieldSelector, FieldTerm};
pub use label_selector::{LabelOperator, LabelSelector, LabelTerm};
pub use options::{ListOptions, ResourceVersionMatch};
pub use patch::Patch;
pub use write_options::WriteOptions;

pub use crate::decode::{FieldValidation, Warnings};
