//! Objects that were made elsewhere.

use kubecodec::{Object, Status};

use super::ApiServer;
use crate::kind::Source;
use crate::storage::{ErrorKind, PutOptions};

impl ApiServer {
    /// Stores an object as it is, with its uid, status and managedFields, as when a dump is loaded. It gets a
    /// new resourceVersion. No hook but the conversion runs, and neither access nor the namespace is checked.
    ///
    /// # Errors
    /// 400 if the server stores no such kind or cannot read the object, and 409 if the name is taken.
    pub async fn import(&self, object: &Object) -> Result<(), Status> {
        let [api_version, kind] = [object.api_version(), object.kind()].map(Option::unwrap_or_default);
        let store = self.versions().values().find_map(|version| match &version.source {
            Source::Stored(store)
                if (version.resource.api_version(), version.resource.kind()) == (api_version, kind) =>
            {
                Some(store.clone())
            }
            _ => None,
        });
        let store = store
            .ok_or_else(|| Status::bad_request(format!("no {kind:?} of {api_version:?} is stored here")))?;
        let (layout, name, namespace) =
            (&store.layout, object.name().unwrap_or_default(), object.namespace());
        let namespace = layout.resource().is_namespaced().then(|| namespace.unwrap_or_default());
        let key = layout.key(namespace.as_deref(), &name)?;
        let value = layout.served(object.clone()).and_then(|_| layout.encode(object));
        let value = value.map_err(|status| Status::bad_request(status.message()))?;
        match store.storage.put(&key, value, PutOptions::if_absent()).await {
            Err(error) if error.kind() == ErrorKind::Conflict => Err(layout.resource().already_exists(&name)),
            outcome => outcome.map(drop).map_err(Status::from),
        }
    }
}
