//! What the path, the query and the body of a request say.

mod body;
#[cfg(test)]
mod body_tests;
mod collect;
mod decode;
mod delete_options;
mod fields;
mod guard;
mod options;
mod patch;
mod path;
mod query;
mod selector_field;
mod selector_label;
mod warnings;
mod write_options;

pub use body::RequestBody;
pub use delete_options::{DeleteOptions, PropagationPolicy};
pub use options::{ListOptions, ResourceVersionMatch};
pub use patch::Patch;
pub use path::ResourcePath;
pub use selector_field::FieldSelector;
pub use selector_label::LabelSelector;
pub use warnings::Warnings;
pub use write_options::{FieldValidation, WriteOptions};
