//! The versions of a typed kind, each of which converts to and from the storage version.

use std::any::Any;
use std::fmt::Display;
use std::sync::Arc;

use kubecodec::patch::Writer;
use kubecodec::{Cause, Resource};
use serde_json::{Value, json};

use super::Typed;
use super::json::{keep_metadata, replay, to_object, to_struct, unknown_field};

/// Is given an object and the schema of the version that it is to become.
pub(super) type Step = Arc<dyn Fn(&Value, &Value) -> Result<Value, Cause> + Send + Sync>;

pub(super) struct Version {
    pub resource: Resource,
    /// Without the kind's typed rules.
    pub writer: Writer,
    pub schema: Value,
    /// To the storage version and from it, which itself has none.
    pub steps: Option<[Step; 2]>,
}

/// The storage version is the first.
pub(super) struct Versions(pub Vec<Version>);

pub(super) fn step<A: Typed, B: Typed, E: Display + 'static>(
    convert: impl Fn(A) -> Result<B, E> + Send + Sync + 'static,
) -> Step {
    Arc::new(move |object, schema| {
        let converted = convert(to_struct(object)?).map_err(|error| {
            let named = (&error as &dyn Any).downcast_ref::<Cause>().cloned();
            named.unwrap_or_else(|| Cause::invalid("spec", error))
        })?;
        let mut converted = to_object(&converted, schema)?;
        keep_metadata(&mut converted, object);
        Ok(converted)
    })
}

impl Versions {
    pub(super) fn storage(&self) -> &Version {
        &self.0[0]
    }

    fn find(&self, api_version: &str) -> Result<&Version, Cause> {
        let found = self.0.iter().find(|version| version.resource.api_version() == api_version);
        found.ok_or_else(|| {
            Cause::invalid_value("apiVersion", &api_version.into(), "the kind has no such version")
        })
    }

    pub(super) fn of(&self, object: &Value) -> Result<&Version, Cause> {
        self.find(object["apiVersion"].as_str().unwrap_or_default())
    }

    pub(super) fn to_storage(&self, object: &Value) -> Result<Value, Cause> {
        match &self.of(object)?.steps {
            Some([to_storage, _]) => self.storage().take(to_storage, object),
            None => Ok(object.clone()),
        }
    }

    /// An object that is stored, in any version.
    pub(super) fn read_stored<T: Typed>(&self, object: &Value) -> Result<T, Cause> {
        to_struct(&self.to_storage(object)?)
    }

    /// An object that is valid in its own version, in the storage version, whose schema must accept it too.
    pub(super) fn to_valid_storage(&self, object: &Value, old: Option<&Value>) -> Result<Value, Vec<Cause>> {
        let storage = self.storage();
        if object["apiVersion"] == storage.resource.api_version() {
            return Ok(object.clone());
        }
        let converted = self.to_storage(object).map_err(|cause| vec![cause])?;
        let old = old.and_then(|old| self.to_storage(old).ok());
        let old = old.and_then(|old| storage.writer.conform(old.clone(), Some(&old)).ok());
        let explain = |cause: Cause| {
            cause.with_detail(format_args!("as {}, which is stored", storage.resource.version()))
        };
        let conformed = storage.writer.conform(converted, old.as_ref());
        conformed.map_err(|causes| causes.into_iter().map(explain).collect())
    }

    /// Makes a hook's change in an object of any version, and tells whether there was one.
    pub(super) fn change<T: Typed>(&self, object: &mut Value, before: &T, after: &T) -> Result<bool, Cause> {
        let (version, schema) = (self.of(object)?, &self.storage().schema);
        let (before, after) = (to_object(before, schema)?, to_object(after, schema)?);
        if before == after {
            return Ok(false);
        }
        replay(object, &version.view(&before)?, &version.view(&after)?);
        Ok(true)
    }

    /// The conversion of the kind. No write stores what it cannot convert, but an earlier program may have. One such
    /// object must not fail every list, so only its `apiVersion` changes.
    pub(super) fn convert(&self, mut object: Value, api_version: &str) -> Value {
        let converted = self.to_storage(&object).and_then(|stored| self.find(api_version)?.view(&stored));
        match converted {
            Ok(mut converted) => {
                // Reads prune this member, and it keeps a write from dropping the field unnoticed.
                if let Some(path) = self.unknown_field(&object) {
                    converted[path] = json!(true);
                }
                converted
            }
            Err(cause) => {
                let (name, field) = (object["metadata"]["name"].as_str(), cause.field());
                tracing::warn!(name, field, api_version, "a stored object is served without conversion");
                object["apiVersion"] = api_version.into();
                object
            }
        }
    }

    fn unknown_field(&self, object: &Value) -> Option<String> {
        unknown_field(object, &self.of(object).ok()?.schema)
    }
}

impl Version {
    pub(super) fn new(resource: Resource, mut schema: Value, steps: Option<[Step; 2]>) -> Self {
        // Every object has these, whatever its schema says.
        if let Some(properties) = schema.get_mut("properties").and_then(Value::as_object_mut) {
            properties.extend(["apiVersion", "kind", "metadata"].map(|name| (name.to_owned(), json!(true))));
        }
        Self { writer: resource.writer(), resource, schema, steps }
    }

    /// An object of the storage version, in this one.
    pub(super) fn view(&self, stored: &Value) -> Result<Value, Cause> {
        match &self.steps {
            Some([_, from_storage]) => self.take(from_storage, stored),
            None => Ok(stored.clone()),
        }
    }

    fn take(&self, step: &Step, object: &Value) -> Result<Value, Cause> {
        let mut converted = step(object, &self.schema)?;
        converted["apiVersion"] = self.resource.api_version().into();
        converted["kind"] = self.resource.kind().into();
        Ok(converted)
    }
}
