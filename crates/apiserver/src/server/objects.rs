//! The server's own objects, for code that runs in its process.

use std::fmt;
use std::sync::Arc;

use futures_util::{FutureExt, Stream};
use http::Request;
use kubecodec::endpoint::PropagationPolicy;
use kubecodec::patch::Write;
use kubecodec::{DeleteOptions, Event, Format, Object, Resource, Status};
use serde_json::Value;

use super::ApiServer;
use crate::access::User;
use crate::kind::{Kind, Source};
use crate::storage::{ErrorKind, PutOptions};
use crate::store::{Admit, Change, Position, Store, Target, Update};

const MANAGER: &str = "kubecodec";

/// The objects of one version of a stored kind, without HTTP. A write has all the rules and hooks of a request,
/// as the user `system:apiserver` and the manager `kubecodec`. Access is not checked.
///
/// A namespace of `None` stands for all of them in a list, and is right for a kind that has none.
#[derive(Clone)]
pub struct Objects {
    server: ApiServer,
    store: Arc<Store>,
    may_expire: bool,
    is_admitted: bool,
}

impl ApiServer {
    /// `None` unless that version of the kind is served from the storage.
    pub fn objects(&self, group: &str, version: &str, plural: &str) -> Option<Objects> {
        match &self.version([group, version, plural])?.source {
            Source::Stored(store) => Some(Objects::new(self, store.clone())),
            Source::Handler(_) => None,
        }
    }

    /// As [`objects`](Self::objects), by the name of the kind.
    pub(crate) fn objects_of_kind(&self, group: &str, version: &str, kind: &str) -> Option<Objects> {
        let versions = self.versions();
        let mut resources = versions.values().map(|served| &served.resource);
        let found =
            resources.find(|found| [found.kind(), found.group(), found.version()] == [kind, group, version]);
        let plural = found?.plural().to_owned();
        drop(versions);
        self.objects(group, version, &plural)
    }

    /// The objects that the storage has of a kind, whether or not the server serves it, in the first version that
    /// `kind` would serve. `None` if there is none, or it has no storage.
    pub fn objects_of(&self, kind: Kind) -> Option<Objects> {
        match &kind.served_versions(&self.0.backend).first()?.source {
            Source::Stored(store) => Some(Objects::new(self, store.clone())),
            Source::Handler(_) => None,
        }
    }

    /// One for each stored kind, in its storage version if that is served.
    pub fn all_objects(&self) -> Vec<Objects> {
        let mut stores = self.stores();
        stores.sort_by(|a, b| a.layout.order().cmp(&b.layout.order()));
        stores.dedup_by(|a, b| a.layout.prefix() == b.layout.prefix());
        stores.into_iter().map(|store| Objects::new(self, store)).collect()
    }

    /// Stores an object as it is, with its uid, status and managedFields, as when a dump is loaded. It gets a
    /// new resourceVersion, and never expires. No hook but the conversion runs, and neither access nor the
    /// namespace is checked.
    ///
    /// # Errors
    /// 400 if the server stores no such kind or cannot read the object, and 409 if the name is taken.
    pub async fn import(&self, object: &Object) -> Result<(), Status> {
        let [api_version, kind] = [object.api_version(), object.kind()].map(Option::unwrap_or_default);
        let is_its_kind =
            |resource: &Resource| resource.api_version() == api_version && resource.kind() == kind;
        let store = self.stores().into_iter().find(|store| is_its_kind(store.layout.resource()));
        let store = store
            .ok_or_else(|| Status::bad_request(format!("no {kind:?} of {api_version:?} is stored here")))?;
        let layout = &store.layout;
        let name = object.name().unwrap_or_default();
        let namespace = layout.resource().is_namespaced().then(|| object.namespace().unwrap_or_default());
        let key = layout.key(namespace.as_deref(), &name)?;
        let unusable = |status: Status| Status::bad_request(status.message());
        layout.served(object.clone()).await.map_err(unusable)?;
        let value = layout.convert_and_encode(object.clone()).await.map_err(unusable)?;
        store.refuse_if_encrypted(object).await?;
        match store.storage().put(&key, value, PutOptions::if_absent()).await {
            Err(error) if error.kind() == ErrorKind::Conflict => Err(layout.resource().already_exists(&name)),
            outcome => outcome.map(|_| store.note_write()).map_err(Status::from),
        }
    }

    fn stores(&self) -> Vec<Arc<Store>> {
        let versions = self.versions();
        let stores = versions.values().filter_map(|version| match &version.source {
            Source::Stored(store) => Some(store.clone()),
            Source::Handler(_) => None,
        });
        stores.collect()
    }
}

impl Objects {
    fn new(server: &ApiServer, store: Arc<Store>) -> Self {
        Self { server: server.clone(), store, may_expire: true, is_admitted: true }
    }

    /// The same objects, where an Event that is written stays until it is deleted or written by someone else.
    #[must_use]
    pub fn without_expiry(&self) -> Self {
        Self { may_expire: false, ..self.clone() }
    }

    /// The same objects, where no admission policy and no webhook is asked about a write. The kind's hooks still are.
    #[must_use]
    pub fn without_admission(&self) -> Self {
        Self { is_admitted: false, ..self.clone() }
    }

    /// The version of the kind.
    pub fn resource(&self) -> &Resource {
        self.store.layout.resource()
    }

    /// What the keys of all of these objects start with. `NAMESPACE/NAME` follows, or the name alone.
    pub fn key_prefix(&self) -> &str {
        self.store.layout.prefix()
    }

    /// The present object of this name.
    ///
    /// # Errors
    /// Those of the storage.
    pub async fn get(&self, namespace: Option<&str>, name: &str) -> Result<Option<Object>, Status> {
        self.store.get(self.scope(namespace), name).await
    }

    /// The present objects.
    ///
    /// # Errors
    /// Those of the storage, and 500 if one of them cannot be read.
    pub async fn list(&self, namespace: Option<&str>) -> Result<Vec<Object>, Status> {
        self.store.all(self.scope(namespace)).await
    }

    /// As [`list`](Self::list), but an object that cannot be read is an error in its own place.
    ///
    /// # Errors
    /// Those of the storage.
    pub async fn try_list(&self, namespace: Option<&str>) -> Result<Vec<Result<Object, Status>>, Status> {
        self.store.try_all(self.scope(namespace)).await
    }

    /// The present objects, each in the version in which it was written and without later defaults. It reads the
    /// storage and needs no conversion, so it suits a caller that wants only their metadata, as to delete them.
    ///
    /// # Errors
    /// Those of the storage, and 500 if one of them cannot be read.
    pub async fn list_as_stored(&self, namespace: Option<&str>) -> Result<Vec<Object>, Status> {
        self.store.all_as_stored(self.scope(namespace)).await
    }

    /// Brings a caller's own index of all objects up to date. It is as fresh as a [list](Self::list), but given the
    /// position from the last call, it usually costs only what has changed.
    ///
    /// # Errors
    /// Those of a list.
    pub async fn catch_up(&self, since: Option<Position>) -> Result<(Update, Position), Status> {
        self.store.catch_up(since).await
    }

    /// The storage's latest revision, which a write to any kind raises. While it stays the same, no object has changed.
    ///
    /// # Errors
    /// Those of the storage.
    pub async fn storage_revision(&self) -> Result<u64, Status> {
        Ok(self.store.storage().revision().await?)
    }

    /// The changes from now on. If the stream ends, some may have been missed.
    ///
    /// # Errors
    /// Those of the storage, and 405 if the kind cannot be watched.
    pub async fn watch(&self) -> Result<impl Stream<Item = Event> + Send + use<>, Status> {
        let resource = self.resource();
        let root = if resource.group().is_empty() { "api" } else { "apis" };
        let everything =
            Request::get(format!("/{root}/{}/{}?watch", resource.api_version(), resource.plural()));
        let everything = resource.negotiate_request(&everything.body(()).map_err(Status::internal)?)?;
        self.store.changes_after(&everything, self.store.revision().await?)
    }

    /// Creates an object.
    ///
    /// # Errors
    /// Those of a POST.
    pub async fn create(&self, namespace: Option<&str>, object: Object) -> Result<Object, Status> {
        let namespace = self.resource().is_namespaced().then(|| namespace.unwrap_or_default());
        let write = Write::create(object).with_manager(MANAGER).with_namespace(namespace.unwrap_or_default());
        let allow_creation = &|name| self.server.check_namespace(self.resource(), namespace, name).boxed();
        Ok(self.store.write(self.target(namespace, None), Change::Write(write), allow_creation).await?.object)
    }

    /// Changes an object, or one of its subresources such as `status`. If it loses a race, `edit` runs again.
    ///
    /// # Errors
    /// Those of `edit` and of a PUT.
    pub async fn update(
        &self,
        namespace: Option<&str>,
        name: &str,
        subresource: Option<&str>,
        edit: impl Fn(&mut Value) -> Result<(), Status> + Send + Sync + 'static,
    ) -> Result<Object, Status> {
        let write = Write::edit(edit)
            .with_name(name)
            .with_manager(MANAGER)
            .with_subresource(subresource.unwrap_or_default());
        let target =
            Target { subresource: subresource.map(str::to_owned), ..self.target(namespace, Some(name)) };
        Ok(self.store.change(target, Change::Write(write)).await?.object)
    }

    /// Changes an object as [the server itself](Write::amend) does, with no hook, strategy or validation.
    ///
    /// # Errors
    /// Those of `edit` and of the storage, and 404 if there is no such object.
    pub async fn amend(
        &self,
        namespace: Option<&str>,
        name: &str,
        is_dry_run: bool,
        edit: impl Fn(&mut Value) -> Result<(), Status> + Send + Sync + 'static,
    ) -> Result<Object, Status> {
        let target = Target { is_dry_run, ..self.target(namespace, Some(name)) };
        Ok(self.store.change(target, Change::Amend(Write::amend(edit).with_name(name))).await?.object)
    }

    /// Removes an object, or marks it as deleted while something holds it back.
    ///
    /// # Errors
    /// Those of a DELETE.
    pub async fn delete(
        &self,
        namespace: Option<&str>,
        name: &str,
        policy: Option<PropagationPolicy>,
    ) -> Result<(), Status> {
        self.delete_with(namespace, name, DeleteOptions::default().with_propagation_policy(policy)).await
    }

    /// As [`delete`](Self::delete), with all options.
    ///
    /// # Errors
    /// Those of a DELETE.
    pub async fn delete_with(
        &self,
        namespace: Option<&str>,
        name: &str,
        options: DeleteOptions,
    ) -> Result<(), Status> {
        let target = Target { is_dry_run: options.is_dry_run(), ..self.target(namespace, Some(name)) };
        self.store.change(target, Change::Delete(options)).await.map(drop)
    }

    fn scope<'a>(&self, namespace: Option<&'a str>) -> Option<&'a str> {
        namespace.filter(|_| self.resource().is_namespaced())
    }

    fn target(&self, namespace: Option<&str>, name: Option<&str>) -> Target {
        Target {
            namespace: self.scope(namespace).map(str::to_owned),
            name: name.map(str::to_owned),
            subresource: None,
            user: User::server(),
            admit: if self.is_admitted { Admit::Server } else { Admit::Skip },
            is_dry_run: false,
            may_expire: self.may_expire,
            answer_format: Format::Json,
        }
    }
}

impl fmt::Debug for Objects {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Objects").field(&self.store.layout.prefix()).finish()
    }
}
