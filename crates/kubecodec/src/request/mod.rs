//! What the path and the query of a request say.

mod options;
mod path;
mod query;
mod selector_field;
mod selector_label;
mod write_options;

pub use options::{ListOptions, ResourceVersionMatch};
pub use path::{ResourcePath, Verb};
pub use selector_field::FieldSelector;
pub use selector_label::LabelSelector;
pub use write_options::{FieldValidation, WriteOptions};
