//! An object for kube-rs caches: typed metadata, and the rest as compact JSON.

mod metadata;
mod read;
#[cfg(test)]
mod tests;
mod write;

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use kube_core::{ObjectMeta, Resource};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

use crate::error::{Error, Result};
use crate::format::json::compact::{Kind, Value};
use crate::format::json::edit::Editor;
use crate::format::scratch;

const METADATA: &str = "metadata";

/// Stands in for `K` in kube-rs's `Api`, `watcher`, `reflector` and `Controller`, in a fraction of the memory.
///
/// The metadata is typed, so `ResourceExt` works as usual. The rest is compact JSON, which clones share and
/// [`decode`](Self::decode) reads on demand. Serializing gives back the value that was read, fields that `K`
/// and `ObjectMeta` lack included, with whatever was changed through `meta_mut()`.
///
/// Typed managedFields are several times as large as all the rest. Leave them out with a
/// [`FilterLayer`](super::FilterLayer) or with [`drop_managed_fields`](super::drop_managed_fields).
///
/// ```
/// use kube_core::{DynamicObject, ResourceExt};
/// use kubecodec::client::Packed;
///
/// let json = r#"{"metadata":{"name":"gear"},"spec":{"teeth":12}}"#;
/// let mut gear: Packed<DynamicObject> = serde_json::from_str(json)?;
/// gear.finalizers_mut().push("example.com/oil".into());
///
/// assert_eq!(gear.decode()?.data["spec"]["teeth"], 12);
/// assert_eq!(
///     serde_json::to_string(&gear)?,
///     r#"{"metadata":{"finalizers":["example.com/oil"],"name":"gear"},"spec":{"teeth":12}}"#,
/// );
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Packed<K> {
    metadata: ObjectMeta,
    /// The object, with only those members of its metadata that `ObjectMeta` would not give back as they were.
    json: Arc<[u8]>,
    kind: PhantomData<fn() -> K>,
}

impl<K> Packed<K> {
    /// Decodes the whole object, with its metadata as it is now. Each call does the work again.
    ///
    /// # Errors
    /// If the object does not fit `K`. Only the metadata is checked when an object is read.
    pub fn decode(&self) -> Result<K>
    where
        K: DeserializeOwned,
    {
        self.decode_as()
    }

    /// Decodes the object as another type. One that names a few fields is the cheapest way to read them.
    ///
    /// ```
    /// # use kubecodec::client::Packed;
    /// #[derive(serde::Deserialize)]
    /// struct Colour {
    ///     hue: String,
    /// }
    ///
    /// let paint: Packed<kube_core::DynamicObject> = serde_json::from_str(r#"{"hue":"teal","litres":5}"#)?;
    /// assert_eq!(paint.decode_as::<Colour>()?.hue, "teal");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If the object does not fit `T`. The error has the path of the field.
    pub fn decode_as<T: DeserializeOwned>(&self) -> Result<T> {
        scratch::with(|json| {
            self.unpack(json)?;
            parse(json)
        })
    }

    /// `json` is compact, and is used up.
    fn pack(json: &mut Vec<u8>) -> Result<Self> {
        let object = Value::new(json);
        if object.kind() != Kind::Object {
            return Err(object.kind().instead_of("an object"));
        }
        let mut metadata = ObjectMeta::default();
        if let Some(original) = object.get(METADATA).filter(|value| value.kind() != Kind::Null) {
            let remainder;
            (metadata, remainder) = metadata::split(original).map_err(|error| error.in_field(METADATA))?;
            Editor::new(json).set(METADATA, &remainder, |_| false);
        }
        Ok(Self { metadata, json: json[..].into(), kind: PhantomData })
    }

    /// Writes the whole object into the empty `out`.
    fn unpack(&self, out: &mut Vec<u8>) -> Result<()> {
        out.extend_from_slice(&self.json);
        let remainder = Value::new(&self.json).get(METADATA).filter(|value| value.kind() != Kind::Null);
        if remainder.is_some() || self.metadata != ObjectMeta::default() {
            let whole =
                metadata::join(&self.metadata, remainder).map_err(|error| error.in_field(METADATA))?;
            Editor::new(out).set(METADATA, &whole, |_| false);
        }
        Ok(())
    }
}

/// Tracking the path is slow, so it is left to a second try.
fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T> {
    serde_json::from_slice(json).or_else(|_| {
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_slice(json))
            .map_err(Error::from_serde)
    })
}

impl<'de, K> Deserialize<'de> for Packed<K> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        scratch::with(|json| {
            read::to_json(deserializer, json)?;
            Self::pack(json).map_err(de::Error::custom)
        })
    }
}

impl<K> Serialize for Packed<K> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        scratch::with(|json| {
            self.unpack(json).map_err(ser::Error::custom)?;
            write::Json(Value::new(json)).serialize(serializer)
        })
    }
}

impl<K: Resource> Resource for Packed<K> {
    type DynamicType = K::DynamicType;
    type Scope = K::Scope;

    fn kind(dynamic: &K::DynamicType) -> Cow<'_, str> {
        K::kind(dynamic)
    }

    fn group(dynamic: &K::DynamicType) -> Cow<'_, str> {
        K::group(dynamic)
    }

    fn version(dynamic: &K::DynamicType) -> Cow<'_, str> {
        K::version(dynamic)
    }

    fn api_version(dynamic: &K::DynamicType) -> Cow<'_, str> {
        K::api_version(dynamic)
    }

    fn plural(dynamic: &K::DynamicType) -> Cow<'_, str> {
        K::plural(dynamic)
    }

    fn metadata_api() -> bool {
        K::metadata_api()
    }

    fn url_path(dynamic: &K::DynamicType, namespace: Option<&str>) -> String {
        K::url_path(dynamic, namespace)
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}

impl<K> Clone for Packed<K> {
    fn clone(&self) -> Self {
        Self { metadata: self.metadata.clone(), json: self.json.clone(), kind: PhantomData }
    }
}

impl<K> fmt::Debug for Packed<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Packed").field("metadata", &self.metadata).finish_non_exhaustive()
    }
}
