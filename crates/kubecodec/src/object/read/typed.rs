//! Objects from the user's own values.

use serde::Serialize;

use crate::error::Result;
use crate::format::{json, scratch};
use crate::object::Object;

impl Object {
    /// Serializes a k8s-openapi struct, a `serde_json::Value` or any other value that makes a JSON object.
    ///
    /// # Errors
    /// If the value does not serialize to an object, or passes a default limit.
    pub fn from_serde(value: &(impl Serialize + ?Sized)) -> Result<Self> {
        Self::from_json(scratch::collect(|out| json::serialize(value, out))?)
    }

    /// Encodes a prost message, whose field 1 is ObjectMeta. A message does not know its own type.
    ///
    /// # Errors
    /// If field 1 is not ObjectMeta, or the message passes a default limit.
    #[cfg(feature = "prost014")]
    pub fn from_prost(api_version: &str, kind: &str, message: &impl prost::Message) -> Result<Self> {
        let bytes = message.encode_to_vec();
        crate::limits::Limits::new().check_object_size(bytes.len())?;
        Self::from_message(bytes.into(), crate::object::TypeMeta::new(api_version, kind), 0)
    }
}
