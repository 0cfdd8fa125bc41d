//! kube-apiserver's keys and values. What this file writes is a stored format: see `docs/storage.md`.

use std::fmt::Display;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use kubecodec::patch::{Writer, Written};
use kubecodec::schema::{BuiltinResource, Strategy};
use kubecodec::{Codec, Format, Object, Representation, Resource, Status};
use tokio::task::coop::consume_budget;
use tokio::task::yield_now;

use super::conversion::not_awaited;
use super::{Backend, SideThreads};
use crate::hooks::Hooks;
use crate::storage::Entry;

/// Others get their turn after a value of this many bytes was read.
const LARGE_VALUE: usize = 64 << 10;

/// How the objects of a kind are stored, as one of its versions sees them.
#[derive(Clone)]
pub(crate) struct Layout {
    kind: Arc<Versions>,
    index: usize,
}

pub(super) enum Read {
    Served(Object),
    /// As it is stored, since its conversion must be awaited.
    Foreign(Object),
}

struct Versions {
    /// Objects are written in the first.
    resources: Vec<Resource>,
    /// Made on first use, since a server may have hundreds of kinds that nobody asks for.
    writers: OnceLock<Vec<Writer>>,
    hooks: Hooks,
    strategy: Strategy,
    /// Ends with a slash.
    prefix: String,
    format: Format,
    threads: Arc<SideThreads>,
}

impl Layout {
    pub(crate) fn of_each(
        resources: Vec<Resource>,
        hooks: Hooks,
        backend: &Backend,
    ) -> impl Iterator<Item = Self> + use<> {
        let (root, threads) = (&backend.key_prefix, backend.threads.clone());
        let (group, plural) = (resources[0].group(), resources[0].plural());
        let builtin = BuiltinResource::find(group, resources[0].version(), plural);
        let prefix = match builtin.and_then(BuiltinResource::storage_prefix) {
            Some(prefix) => format!("{root}/{prefix}/"),
            None if group.is_empty() => format!("{root}/{plural}/"),
            None => format!("{root}/{group}/{plural}/"),
        };
        let mut strategy = *builtin.map_or(&Strategy::CUSTOM, BuiltinResource::strategy);
        strategy.creates_on_update = hooks.creates_on_update.unwrap_or(strategy.creates_on_update);
        strategy.returns_deleted = hooks.returns_deleted.unwrap_or(strategy.returns_deleted);
        let is_protobuf = builtin.is_some_and(|builtin| !builtin.is_stored_as_json());
        let (format, count) = (if is_protobuf { Format::Protobuf } else { Format::Json }, resources.len());
        let kind = Arc::new(Versions {
            resources,
            writers: OnceLock::new(),
            hooks,
            strategy,
            prefix,
            format,
            threads,
        });
        (0..count).map(move |index| Self { kind: kind.clone(), index })
    }

    pub(crate) fn resource(&self) -> &Resource {
        &self.kind.resources[self.index]
    }

    /// Every version of the kind, served or not.
    pub(crate) fn versions(&self) -> impl Iterator<Item = Self> {
        (0..self.kind.resources.len()).map(|index| Self { kind: self.kind.clone(), index })
    }

    /// Whether a hook makes this version's objects from those of the storage version.
    pub(super) fn is_converted(&self) -> bool {
        self.index != 0 && (self.hooks().convert.is_some() || self.awaits_conversions())
    }

    pub(crate) fn threads(&self) -> &SideThreads {
        &self.kind.threads
    }

    pub(crate) fn hooks(&self) -> &Hooks {
        &self.kind.hooks
    }

    /// With what the kind's author has changed of it.
    pub(crate) fn strategy(&self) -> &Strategy {
        &self.kind.strategy
    }

    pub(crate) fn writer(&self) -> &Writer {
        &self.kind.writers()[self.index]
    }

    /// That of the version in which a stored object was written.
    pub(crate) fn writer_of(&self, stored: &Object) -> &Writer {
        let index = self.kind.resources.iter().position(|resource| is_of(stored, resource));
        &self.kind.writers()[index.unwrap_or(self.index)]
    }

    /// What all keys of the kind start with.
    pub(crate) fn prefix(&self) -> &str {
        &self.kind.prefix
    }

    /// Sorts by kind, and then the storage version first.
    pub(crate) fn order(&self) -> (&str, usize) {
        (self.prefix(), self.index)
    }

    /// What the keys of one namespace start with, or without one, all.
    pub(crate) fn range(&self, namespace: Option<&str>) -> Result<String, Status> {
        Ok(match namespace {
            Some(namespace) => format!("{}{}/", self.prefix(), path_step("namespace", namespace)?),
            None => self.prefix().to_owned(),
        })
    }

    pub(crate) fn key(&self, namespace: Option<&str>, name: &str) -> Result<String, Status> {
        Ok(self.range(namespace)? + path_step("name", name)?)
    }

    /// The whole object in the version in which it was written, with its resourceVersion.
    pub(crate) fn stored(&self, entry: &Entry) -> Result<Object, Status> {
        let object = entry.object(self.resource().codec())?;
        if !self.kind.resources.iter().any(|resource| is_of(&object, resource)) {
            let [version, kind] = [object.api_version(), object.kind()].map(Option::unwrap_or_default);
            return Err(unreadable(
                entry,
                format_args!("nothing converts its kind, {kind:?} of {version:?}"),
            ));
        }
        object.with_resource_version(&entry.revision().to_string()).map_err(|error| unreadable(entry, error))
    }

    /// The object as this version serves it.
    pub(crate) async fn read(&self, entry: &Entry) -> Result<Object, Status> {
        match self.read_unconverted(entry).await? {
            Read::Served(object) => Ok(object),
            Read::Foreign(stored) => self.served(stored).await,
        }
    }

    pub(super) async fn read_unconverted(&self, entry: &Entry) -> Result<Read, Status> {
        if entry.value().len() > LARGE_VALUE {
            yield_now().await
        } else {
            consume_budget().await
        }
        let stored = self.stored(entry)?;
        if self.awaits_conversion_of(&stored) {
            return Ok(Read::Foreign(stored));
        }
        self.served(stored).await.map(Read::Served).map_err(|status| unreadable(entry, status.message()))
    }

    /// Converts an object of any version to this one, prunes and defaults.
    pub(crate) async fn served(&self, object: Object) -> Result<Object, Status> {
        if self.is_plain(&object) {
            return Ok(object);
        }
        if self.awaits_conversion_of(&object) {
            return Ok(self.convert_all(vec![object]).await?.remove(0));
        }
        match self.writer().read_unchanged(&object) {
            Some(served) => Ok(served),
            None => self.with_tree(object, |layout, object| layout.writer().read(object)).await,
        }
    }

    /// Of an object in any format, by the kind's own schema.
    pub(crate) fn tree(&self, object: &Object) -> Result<serde_json::Value, Status> {
        let json = self.resource().encoder(Representation::new(Format::Json)).object(object);
        let json = json.map_err(Status::internal)?;
        // The codec has bounded the depth already.
        let mut reader = serde_json::Deserializer::from_slice(&json);
        reader.disable_recursion_limit();
        serde::Deserialize::deserialize(&mut reader).map_err(Status::internal)
    }

    /// Runs work that builds the tree of an object, off the runtime's thread.
    pub(crate) async fn with_tree<T: Send + 'static>(
        &self,
        object: Object,
        work: impl FnOnce(&Self, &Object) -> Result<T, Status> + Send + 'static,
    ) -> Result<T, Status> {
        let SideThreads { small_trees, large_trees, .. } = self.threads();
        let threads = if object.stored_len() > LARGE_VALUE { large_trees } else { small_trees };
        let layout = self.clone();
        threads.run(move || work(&layout, &object)).await?
    }

    /// A built-in kind in its own version is served as it is stored, unless it may lack defaults.
    fn is_plain(&self, object: &Object) -> bool {
        self.kind.format == Format::Protobuf
            && self.hooks().defaults.is_none()
            && self.hooks().rules.is_none()
            && is_of(object, self.resource())
    }

    pub(crate) fn is_in_storage_version(&self, object: &Object) -> bool {
        is_of(object, &self.kind.resources[0])
    }

    /// The value for an object of any version. It has no resourceVersion.
    pub(crate) async fn convert_and_encode(&self, object: Object) -> Result<Bytes, Status> {
        if self.is_in_storage_version(&object) {
            return self.encode_as_it_is(&object);
        }
        let storage = Self { kind: self.kind.clone(), index: 0 };
        self.encode_as_it_is(&storage.served(object).await?)
    }

    /// The same, unless its conversion must be awaited.
    fn encode(&self, object: &Object) -> Result<Bytes, Status> {
        if self.is_in_storage_version(object) {
            return self.encode_as_it_is(object);
        }
        self.encode_as_it_is(&self.kind.writers()[0].read(object)?)
    }

    /// The same for the result of a write, from the bytes that it has made already.
    pub(crate) fn encode_written(&self, written: &Written) -> Result<Bytes, Status> {
        // A conversion would lose the fields that the write has kept.
        if written.known_part().is_some() {
            return self.encode_as_it_is(written.object());
        }
        let protobuf = written.protobuf().filter(|_| self.kind.format == Format::Protobuf);
        self.encode(protobuf.unwrap_or(written.object()))
    }

    /// The same for an object that a delete has marked. It stays in its version, so that a delete needs no conversion.
    pub(crate) fn encode_marked(&self, marked: &Written) -> Result<Bytes, Status> {
        if self.is_in_storage_version(marked.object()) {
            return self.encode_written(marked);
        }
        self.encode_as_it_is(marked.object())
    }

    fn encode_as_it_is(&self, object: &Object) -> Result<Bytes, Status> {
        let object = object.with_resource_version("").map_err(Status::internal)?;
        let resource = self.kind.resources.iter().find(|resource| is_of(&object, resource));
        let encoder = resource.unwrap_or(self.resource()).encoder(Representation::new(self.kind.format));
        encoder.object(&object).map_err(Status::internal)
    }
}

impl Versions {
    fn writers(&self) -> &[Writer] {
        self.writers.get_or_init(|| {
            let (hooks, plain) = (&self.hooks, Vec::from_iter(self.resources.iter().map(Resource::writer)));
            let complete = |(writer, resource): (&Writer, &Resource)| {
                let mut writer = writer
                    .clone()
                    .with_create_on_update(self.strategy.creates_on_update)
                    .with_pruning(hooks.prunes_stored);
                if plain.len() > 1 {
                    writer = writer.with_versions(plain.clone());
                }
                if let Some(convert) = hooks.convert.clone() {
                    writer = writer.with_conversion(move |object, version| convert(object, version));
                }
                if hooks.convert_batch.is_some() {
                    writer = writer.with_conversion(|_, _| Err(not_awaited()));
                }
                if let Some(rules_of) = &hooks.rules {
                    writer = writer.with_rules(rules_of(resource));
                }
                if let Some(fill) = hooks.defaults.clone() {
                    writer = writer.with_defaults(move |object| fill(object));
                }
                writer
            };
            plain.iter().zip(&self.resources).map(complete).collect()
        })
    }
}

impl Entry {
    /// The object that an [`ApiServer`](crate::ApiServer) has stored here, in the version in which it was written and with no
    /// resourceVersion.
    ///
    /// # Errors
    /// 500 if the value is encrypted, or is no object.
    pub fn object(&self, codec: &Codec) -> Result<Object, Status> {
        let format = match &self.value()[..] {
            _ if is_encrypted(self) => return Err(unreadable(self, "it is encrypted")),
            [b'k', b'8', b's', 0, ..] => Format::Protobuf,
            [0xd9, 0xd9, 0xf7, ..] => Format::Cbor,
            _ => Format::Json,
        };
        // The size limit is for what comes in: it must not make anything unreadable that is stored.
        let limits =
            codec.limits().with_object_size(codec.limits().output_size().max(codec.limits().object_size()));
        let object = codec.clone().with_limits(limits).read_object(self.value().clone(), format);
        object.map_err(|error| unreadable(self, error))
    }
}

pub(super) fn is_encrypted(entry: &Entry) -> bool {
    entry.value().starts_with(b"k8s:enc:")
}

fn is_of(object: &Object, resource: &Resource) -> bool {
    object.api_version() == Some(resource.api_version()) && object.kind() == Some(resource.kind())
}

/// So that no name reaches the keys of another namespace or kind, here or in a Go server, which tidies keys.
fn path_step<'a>(what: &str, text: &'a str) -> Result<&'a str, Status> {
    if matches!(text, "" | "." | "..") || text.contains(['/', '%']) {
        return Err(Status::bad_request(format!(
            "the {what} {text:?} may not be empty, . or .., nor contain / or %"
        )));
    }
    Ok(text)
}

fn unreadable(entry: &Entry, cause: impl Display) -> Status {
    Status::internal(format_args!("the value of the key {:?} cannot be read: {cause}", entry.key()))
}
