//! What a URL says before any resource is known: its path, its query and its verb.

mod path;
mod query;
mod verb;

pub use path::ResourcePath;
pub(crate) use query::Query;
pub use verb::Verb;
