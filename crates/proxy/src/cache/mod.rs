//! Answers lists and watches from a copy of the cluster's objects.

mod pass;
mod resolved;
mod settings;

pub use pass::Pass;
pub use resolved::Resolved;
pub use settings::Cache;
