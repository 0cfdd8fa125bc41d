//! An object as a value of the user's own type.

use kubecodec_negotiation::{Format, Representation};
use serde::de::DeserializeOwned;

use crate::codec::Codec;
use crate::error::{Error, Result};
use crate::format::scratch;
use crate::object::{Form, Object};

impl Object {
    /// Deserializes the object into a k8s-openapi struct, a `serde_json::Value` or the like.
    ///
    /// # Errors
    /// If it does not fit `T`, or is held as protobuf and is no built-in kind: use
    /// [`Codec::deserialize`] with its schema then.
    pub fn to_serde<T: DeserializeOwned>(&self) -> Result<T> {
        Codec::new().deserialize(self)
    }
}

impl Codec {
    /// Deserializes an object, which may be held as protobuf of a kind in this codec's schema.
    ///
    /// # Errors
    /// If the object does not convert to JSON, or does not fit `T`.
    pub fn deserialize<T: DeserializeOwned>(&self, object: &Object) -> Result<T> {
        scratch::with(|json| {
            self.encoder(Representation::new(Format::Json)).write_json(object, Form::JSON, json)?;
            serde_json::from_slice(json).map_err(|error| Error::invalid(error.to_string()))
        })
    }
}
