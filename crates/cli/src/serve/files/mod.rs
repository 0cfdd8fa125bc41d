//! What the files hold, served as it is.

mod builtin;
mod collection;
mod kinds;
mod load;

pub(super) use builtin::verbs as read_only_verbs;
pub(super) use collection::{Collection, Entry};
pub(super) use load::Loader;
