//! What the files hold, served as it is.

mod builtin;
mod collection;
mod document;
mod kinds;
mod load;
mod logs;
mod snapshot;

pub(super) use collection::Collection;
pub(super) use document::Checked;
pub(super) use load::Loader;
pub(super) use logs::Logs;
pub(super) use snapshot::into_kind;
