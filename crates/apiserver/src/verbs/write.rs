//! Create, update and patch.

use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use futures_util::FutureExt;
use http::Response;
use http::header::USER_AGENT;
use http_body_util::Full;
use kubecodec::patch::{Write, Writer};
use kubecodec::{Body, Object, Status, Warnings, WriteOptions};
use serde_json::Value;
use uuid::Uuid;

use super::{ATTEMPTS, delete, reply_with, too_many_races, tree};
use crate::kind::{Admission, Call, Source};
use crate::storage::{DeleteOptions, Entry, ErrorKind, PutOptions};
use crate::store::{Layout, Store};

/// No vowels, so that no word comes of it.
const NAME_LETTERS: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
const NAME_SUFFIX: usize = 5;
const NAME_PREFIX: usize = 63 - NAME_SUFFIX;
const MAX_MANAGER: usize = 128;

type Propose = dyn Fn(Option<&Object>) -> Result<Write, Status> + Send + Sync;

/// One request's write, which may be tried several times.
struct Job {
    call: Call,
    store: Arc<Store>,
    /// Gets the stored object.
    propose: Box<Propose>,
    subresource: Option<String>,
    is_dry_run: bool,
}

/// What one try would do.
struct Prepared {
    key: String,
    object: Object,
    warnings: Warnings,
    action: Action,
}

enum Action {
    Nothing,
    Put(Bytes),
    /// The write took away the last finalizer.
    Remove(u64),
}

pub(super) async fn answer(call: &Call, store: &Arc<Store>) -> Result<Response<Body>, Status> {
    let sent = call.clone();
    let propose = move |_: Option<&Object>| {
        let body = sent.resource().receive(sent.head(), Full::new(sent.received.body.clone())).now_or_never();
        body.ok_or_else(|| Status::internal("the body is not at hand"))??.write()
    };
    let job = Job::new(call, store, call.request().path().subresource(), Box::new(propose))?;
    let (Prepared { object, warnings, .. }, is_new) = job.run().await?;
    Ok(warnings.attach(if is_new {
        call.reply().created(&object)
    } else {
        reply_with(call, store, &object)?
    }))
}

/// `subresource` is empty for the object itself.
pub(crate) async fn edit(
    call: &Call,
    subresource: &str,
    change: impl Fn(&mut Value) -> Result<(), Status> + Send + Sync + 'static,
) -> Result<Object, Status> {
    let (Source::Stored(store), Some(name)) = (&call.received.version.source, call.request().path().name())
    else {
        return Err(call.resource().method_not_allowed(call.request().verb()));
    };
    let agent = call.head().headers.get(USER_AGENT).and_then(|agent| agent.to_str().ok()).unwrap_or_default();
    let program = || agent.chars().take_while(|&letter| letter != '/').take(MAX_MANAGER).collect();
    let manager =
        WriteOptions::from_request(call.head())?.field_manager().map_or_else(program, str::to_owned);
    let (layout, name, through) = (store.layout.clone(), name.to_owned(), subresource.to_owned());
    let propose = move |stored: Option<&Object>| {
        let stored = stored.ok_or_else(|| layout.resource().not_found(&name))?;
        let mut object = tree::of(layout.resource(), &layout.served(stored.clone())?)?;
        change(&mut object)?;
        Ok(Write::update(tree::to_object(&object)?).with_manager(&manager).with_subresource(&through))
    };
    let subresource =
        Some(subresource).filter(|name| !name.is_empty()).or(call.request().path().subresource());
    Ok(Job::new(call, store, subresource, Box::new(propose))?.run().await?.0.object)
}

impl Job {
    fn new(
        call: &Call,
        store: &Arc<Store>,
        subresource: Option<&str>,
        propose: Box<Propose>,
    ) -> Result<Arc<Self>, Status> {
        let (is_dry_run, subresource) =
            (WriteOptions::from_request(call.head())?.is_dry_run(), subresource.map(Into::into));
        Ok(Arc::new(Self { call: call.clone(), store: store.clone(), propose, subresource, is_dry_run }))
    }

    /// Also tells whether the object is new.
    async fn run(self: Arc<Self>) -> Result<(Prepared, bool), Status> {
        let (request, server) = (self.call.request(), &self.call.received.server);
        let key =
            request.path().name().map(|name| self.store.layout.key(request.namespace(), name)).transpose()?;
        let _turn = match &key {
            Some(key) => Some(server.turns().wait(key.clone()).await),
            None => None,
        };
        for _ in 0..ATTEMPTS {
            let live = match &key {
                Some(key) => self.store.storage.get(key).await?,
                None => None,
            };
            let (job, expected) = (self.clone(), live.as_ref().map(Entry::revision));
            let mut prepared = server.workers().run(move || job.prepare(live)).await?;
            let name = prepared.object.name().unwrap_or_default().into_owned();
            if expected.is_none() {
                server.allow_creation(&self.call, &name).await?;
            }
            if self.commit(&mut prepared, expected).await? {
                return Ok((prepared, expected.is_none()));
            }
            if key.is_none() && !self.generates_name().await? {
                return Err(self.call.resource().already_exists(&name));
            }
        }
        Err(too_many_races(&self.call, request.path().name().unwrap_or_default()))
    }

    async fn generates_name(&self) -> Result<bool, Status> {
        Ok(self.call.body().await?.object()?.0.name().is_none_or(|name| name.is_empty()))
    }

    fn prepare(self: Arc<Self>, live: Option<Entry>) -> Result<Prepared, Status> {
        let layout = &self.store.layout;
        let stored = live.as_ref().map(|entry| layout.stored(entry)).transpose()?;
        let write = (self.propose)(stored.as_ref())?;
        let written = match stored.is_some() && layout.hooks().admit.is_empty() {
            true => layout.writer().write(stored.as_ref(), &write, SystemTime::now())?,
            false => self.clone().admitting_writer().write(stored.as_ref(), &write, SystemTime::now())?,
        };
        let object = written.object().clone();
        let action = match live.zip(stored) {
            Some((entry, _)) if delete::is_due(layout, &object) => Action::Remove(entry.revision()),
            // A write that changes nothing is still how an object moves to the present storage version.
            Some((_, stored)) if !written.is_changed() && layout.is_in_storage_version(&stored) => {
                Action::Nothing
            }
            _ => Action::Put(layout.encode(&object)?),
        };
        let key = layout.key(self.call.request().namespace(), &object.name().unwrap_or_default())?;
        Ok(Prepared { key, object, warnings: Warnings::from(&written), action })
    }

    fn admitting_writer(self: Arc<Self>) -> Writer {
        self.store.layout.writer().clone().with_admission(move |object, old| {
            if old.is_none() {
                identify(&mut object["metadata"]);
            }
            let name = object["metadata"]["name"].as_str().unwrap_or_default().to_owned();
            let admission = Admission {
                resource: self.call.resource(),
                name: &name,
                old,
                user: self.call.user(),
                subresource: self.subresource.as_deref(),
                is_dry_run: self.is_dry_run,
            };
            admission.ask(&self.store.layout.hooks().admit, object)
        })
    }

    /// False if the key was not as expected.
    async fn commit(&self, prepared: &mut Prepared, expected: Option<u64>) -> Result<bool, Status> {
        let (Store { storage, layout, .. }, key) = (&*self.store, &prepared.key);
        let outcome = match &prepared.action {
            _ if self.is_dry_run => return Ok(expected.is_some() || storage.get(key).await?.is_none()),
            Action::Nothing => return Ok(true),
            Action::Remove(revision) => storage.delete(key, DeleteOptions::if_revision(*revision)).await,
            Action::Put(value) => {
                storage
                    .put(
                        key,
                        value.clone(),
                        expected.map_or_else(PutOptions::if_absent, PutOptions::if_revision),
                    )
                    .await
            }
        };
        match (outcome, &prepared.action) {
            (Err(error), _) if error.kind() == ErrorKind::Conflict => return Ok(false),
            (outcome, Action::Put(value)) => {
                prepared.object =
                    as_read(layout, &prepared.object, &Entry::new(key, value.clone(), outcome?))?;
            }
            (outcome, _) => _ = outcome?,
        }
        Ok(true)
    }
}

/// What a get would now give. A conversion may have changed it.
fn as_read(layout: &Layout, written: &Object, entry: &Entry) -> Result<Object, Status> {
    match layout.is_in_storage_version(written) {
        true => written.with_resource_version(&entry.revision().to_string()).map_err(Status::internal),
        false => layout.decode(entry),
    }
}

/// Gives a new object its uid, and its name if it asks for one.
fn identify(metadata: &mut Value) {
    metadata["uid"] = Uuid::new_v4().to_string().into();
    if metadata["name"].as_str().is_none_or(str::is_empty) {
        let (prefix, random) =
            (metadata["generateName"].as_str().unwrap_or_default(), Uuid::new_v4().into_bytes());
        let suffix = random[..NAME_SUFFIX]
            .iter()
            .map(|&byte| char::from(NAME_LETTERS[usize::from(byte) % NAME_LETTERS.len()]));
        metadata["name"] = String::from_iter(prefix.chars().take(NAME_PREFIX).chain(suffix)).into();
    }
}
