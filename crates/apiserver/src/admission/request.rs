//! One write, as webhooks and policies are told of it.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Arc;

use kubecodec::Status;
use serde_json::{Value, json};
use tokio::sync::OnceCell;

use super::{Endpoint, FirstCall, Matched, Notes, Source};
use crate::access::User;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operation {
    Create,
    Update,
    Delete,
    Connect,
}

impl Operation {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }

    fn options_kind(self) -> Option<&'static str> {
        match self {
            Self::Create => Some("CreateOptions"),
            Self::Update => Some("UpdateOptions"),
            Self::Delete => Some("DeleteOptions"),
            Self::Connect => None,
        }
    }
}

/// What stays the same through all tries of a write.
pub(crate) struct Context {
    pub endpoint: Endpoint,
    pub source: Source,
    /// Empty if the path has none.
    pub namespace: String,
    pub user: User,
    pub is_dry_run: bool,
    /// The members of the options, without their type.
    pub options: Value,
    pub notes: Notes,
    /// That of this write, of which a request may have many.
    pub first_call: FirstCall,
}

/// The new and the old object in one version, with their managedFields. What a write lacks is null.
#[derive(Clone, Default)]
pub(crate) struct Versioned {
    pub object: Arc<Value>,
    pub old_object: Arc<Value>,
}

pub(crate) struct Request {
    pub context: Arc<Context>,
    pub operation: Operation,
    /// Empty while it has yet to be generated, and in the delete of a collection.
    pub name: String,
    /// Why the objects are not known, if a handler keeps them. That is a failure of whatever matches.
    pub unknown: Option<&'static str>,
    /// At first those of the context.
    pub options: Value,
    objects: Versioned,
    /// By `apiVersion`.
    converted: tokio::sync::Mutex<HashMap<String, Versioned>>,
    namespace_object: OnceCell<Option<Arc<Value>>>,
}

impl Request {
    pub(crate) fn new(context: Arc<Context>, operation: Operation, name: &str, objects: Versioned) -> Self {
        Self {
            options: context.options.clone(),
            context,
            operation,
            name: name.to_owned(),
            unknown: None,
            objects,
            converted: Default::default(),
            namespace_object: OnceCell::new(),
        }
    }

    pub(crate) fn endpoint(&self) -> &Endpoint {
        &self.context.endpoint
    }

    /// That of a Namespace is its own name.
    pub(crate) fn namespace(&self) -> &str {
        if self.endpoint().is_namespace() { &self.name } else { &self.context.namespace }
    }

    /// In the version of the request.
    pub(crate) fn objects(&self) -> &Versioned {
        &self.objects
    }

    /// The objects in the version that a rule has matched.
    pub(crate) async fn in_version(&self, Matched(to): &Matched) -> Result<Versioned, Status> {
        if let Some(why) = self.unknown {
            return Err(Status::internal(why));
        }
        let own = self.endpoint();
        if own.kind() == to.kind() {
            return Ok(self.objects.clone());
        }
        let mut converted = self.converted.lock().await;
        if let Some(known) = converted.get(to.resource().api_version()) {
            return Ok(known.clone());
        }
        let objects = Versioned {
            object: own.convert(&self.objects.object, to).await?.into(),
            old_object: own.convert(&self.objects.old_object, to).await?.into(),
        };
        converted.insert(to.resource().api_version().to_owned(), objects.clone());
        Ok(objects)
    }

    /// Takes the result of a mutation, which is in the matched version, and tells whether it has changed anything.
    pub(crate) async fn replace_object(&mut self, matched: &Matched, object: Value) -> Result<bool, Status> {
        let Versioned { object: before, old_object } = self.in_version(matched).await?;
        if object == *before {
            return Ok(false);
        }
        let (Matched(from), object) = (matched, Arc::new(object));
        if from.kind() == self.endpoint().kind() {
            self.set_object(object);
        } else {
            self.set_object(from.convert(&object, self.endpoint()).await?.into());
            let version = from.resource().api_version().to_owned();
            self.converted.get_mut().insert(version, Versioned { object, old_object });
        }
        Ok(true)
    }

    /// In the version of the request.
    pub(crate) fn set_object(&mut self, object: Arc<Value>) {
        self.objects.object = object;
        self.converted.get_mut().clear();
    }

    /// kube-apiserver shows a Scale's managedFields to mutating admission alone.
    pub(crate) fn forget_old_owners(&mut self) {
        let old = Arc::make_mut(&mut self.objects.old_object);
        if let Some(metadata) = old.get_mut("metadata").and_then(Value::as_object_mut) {
            metadata.remove("managedFields");
        }
    }

    /// The stored Namespace, or `None` if the write is in none. One that is missing is a 404.
    pub(crate) async fn namespace_object(&self) -> Result<Option<Arc<Value>>, Status> {
        let read = async || match self.namespace() {
            "" => Ok(None),
            name => {
                let found = self.context.source.namespace(name).await?;
                found.map(Some).ok_or_else(|| Status::not_found("", "namespaces", name))
            }
        };
        self.namespace_object.get_or_try_init(read).await.cloned()
    }

    /// An `AdmissionRequest` without its uid and its objects.
    pub(crate) fn to_json(&self, Matched(matched): &Matched) -> Value {
        let Context { endpoint, user, is_dry_run, .. } = &*self.context;
        let options = self.operation.options_kind().map(|kind| {
            let mut options = self.options.clone();
            options["apiVersion"] = "meta.k8s.io/v1".into();
            options["kind"] = kind.into();
            options
        });
        let mut request = json!({
            "kind": matched.kind_json(),
            "resource": matched.resource_json(),
            "requestKind": endpoint.kind_json(),
            "requestResource": endpoint.resource_json(),
            "operation": self.operation.as_str(),
            "userInfo": user,
            "dryRun": is_dry_run,
            "options": options,
        });
        for (field, text) in [
            ("subResource", &*endpoint.subresource),
            ("requestSubResource", &endpoint.subresource),
            ("name", &self.name),
            ("namespace", self.namespace()),
        ] {
            if !text.is_empty() {
                request[field] = text.into();
            }
        }
        request
    }

    /// 403 for this object.
    pub(crate) fn forbidden(&self, why: impl Display) -> Status {
        let metadata = &self.objects.object["metadata"];
        let stated = [metadata["name"].as_str(), metadata["generateName"].as_str()].into_iter().flatten();
        let name = [&*self.name].into_iter().chain(stated).find(|name| !name.is_empty());
        self.endpoint().resource().forbidden(name.unwrap_or("Unknown"), why)
    }

    pub(crate) fn warn(&self, text: &str) {
        self.context.notes.warn(text);
    }

    /// Adds to the request's audit record. The first value of a key counts.
    pub(crate) fn annotate(&self, key: String, value: String) {
        self.context.notes.annotate(key, value);
    }
}
