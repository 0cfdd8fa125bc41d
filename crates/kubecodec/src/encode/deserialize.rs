//! An object as JSON, or as a value of the user's own type.

use bytes::Bytes;
use kubecodec_negotiation::{Format, Representation};
use serde::de::DeserializeOwned;

use super::Choices;
use crate::codec::Codec;
use crate::error::{Error, Result};
use crate::object::{Content, Form, Object};

impl Object {
    /// The object as compact JSON, with its `apiVersion` and `kind` where they are known. What is held as
    /// such JSON is not copied.
    ///
    /// ```
    /// let object = kubecodec::Object::from_json("{ \"kind\": \"Widget\" }\n")?;
    /// assert_eq!(object.to_json()?, r#"{"kind":"Widget"}"#);
    /// # Ok::<(), kubecodec::Error>(())
    /// ```
    ///
    /// # Errors
    /// If it is held as protobuf and does not convert. For a kind that is not built in, use
    /// [`Codec::to_json`] with its schema.
    pub fn to_json(&self) -> Result<Bytes> {
        Codec::new().to_json(self)
    }

    /// Deserializes the object into a k8s-openapi struct, a `serde_json::Value` or the like.
    ///
    /// # Errors
    /// If it does not fit `T`, or is held as protobuf and is no built-in kind: use
    /// [`Codec::deserialize`] with its schema then.
    pub fn to_serde<T: DeserializeOwned>(&self) -> Result<T> {
        Codec::new().deserialize(self)
    }
}

#[cfg(feature = "patch")]
impl super::Encoder {
    /// The whole object as compact JSON, through the cache.
    pub(crate) fn shared_json(&self, object: &Object) -> Result<Bytes> {
        self.to_bytes(object, Form::JSON, Choices::USUAL)
    }
}

impl Codec {
    /// [`Object::to_json`] for an object that may be held as protobuf of a kind in this codec's schema.
    ///
    /// # Errors
    /// If the object does not convert to JSON.
    pub fn to_json(&self, object: &Object) -> Result<Bytes> {
        if let Content::Json { states_type: true, .. } = object.content() {
            return Ok(object.bytes().clone());
        }
        self.encoder(Representation::new(Format::Json)).to_bytes(object, Form::JSON, Choices::UNCACHED)
    }

    /// Deserializes an object, which may be held as protobuf of a kind in this codec's schema.
    ///
    /// # Errors
    /// If the object does not convert to JSON, or does not fit `T`.
    pub fn deserialize<T: DeserializeOwned>(&self, object: &Object) -> Result<T> {
        serde_json::from_slice(&self.to_json(object)?).map_err(|error| Error::invalid(error.to_string()))
    }
}
