//! The removal of a value that cannot be read, which no other write can reach.

use kubecodec::{Cause, Status};

use crate::storage::{DeleteOptions, ErrorKind};
use crate::store::Store;

impl Store {
    /// No finalizer and no hook has a say, since there is no object to show them.
    pub(crate) async fn remove_unreadable(&self, namespace: Option<&str>, name: &str) -> Result<(), Status> {
        let resource = self.layout.resource();
        let key = self.layout.key(namespace, name)?;
        let entry = self.storage().get(&key).await?.ok_or_else(|| resource.not_found(name))?;
        if self.layout.stored(&entry).is_ok() {
            let why = "true: this object can be read, so delete it without the option";
            return Err(
                resource.invalid(name, [Cause::invalid(kubecodec::DeleteOptions::IGNORE_READ_ERRORS, why)])
            );
        }
        match self.storage().delete(&key, DeleteOptions::if_revision(entry.revision())).await {
            Ok(_) => {
                self.note_write();
                tracing::warn!(key, "removed a value that could not be read");
                Ok(())
            }
            Err(error) if error.kind() == ErrorKind::Conflict => {
                Err(resource.conflict(name, "it was written while this request was tried"))
            }
            Err(error) => Err(error.into()),
        }
    }
}
