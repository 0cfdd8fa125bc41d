//! The body of a PATCH.

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use kubecodec_negotiation::{Format, PatchType};

use super::body::unsupported;
use super::fields::{Expected, inspect};
use super::{RequestBody, Warnings, decode};
use crate::encode::filter::guard;
use crate::error::Result;
use crate::format::json;
use crate::format::json::compact::{Kind, Value};
use crate::object::status::Status;

/// A patch as JSON, whatever format it came in. Applying it is up to you. Made by [`RequestBody::patch`].
///
/// ```
/// use kubecodec::negotiation::PatchType;
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// let widgets = kubecodec::Resource::builder("example.com", "v1", "Widget").build();
/// let request = http::Request::patch("/?fieldManager=me").header("content-type", "application/apply-patch+yaml");
/// let (head, body) = request.body(String::from("{apiVersion: example.com/v1, kind: Widget}"))?.into_parts();
///
/// let patch = widgets.receive(&head, body).await?.patch(&[PatchType::Merge, PatchType::ApplyYaml])?;
/// assert_eq!(patch.patch_type(), PatchType::ApplyYaml);
/// assert_eq!(patch.json(), r#"{"apiVersion":"example.com/v1","kind":"Widget"}"#);
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct Patch<'a> {
    patch_type: PatchType,
    /// With the patch's JSON for its bytes.
    body: RequestBody<'a>,
    warnings: Warnings,
}

impl<'a> Patch<'a> {
    /// The kind of patch.
    pub fn patch_type(&self) -> PatchType {
        self.patch_type
    }

    /// Compact JSON without repeated keys: an array of operations for a JSON patch, and otherwise an object.
    pub fn json(&self) -> &Bytes {
        &self.body.bytes
    }

    /// The warnings about repeated keys in the patch.
    pub fn warnings(&self) -> &Warnings {
        &self.warnings
    }

    /// Takes the JSON that applying the patch led to, so that it is decoded and checked as the body of an
    /// update is. Its warnings include the patch's own. What would be 400 for an update is 422 here.
    pub fn applied(&self, json: impl Into<Bytes>) -> RequestBody<'a> {
        RequestBody { bytes: json.into(), patched: Some(self.warnings.clone()), ..self.body.clone() }
    }
}

impl<'a> RequestBody<'a> {
    /// Decodes a patch of one of the `accepted` types.
    ///
    /// # Errors
    /// - 415 for any other type.
    /// - 400 for a malformed patch, an apply that has managedFields or does not state the resource's
    ///   `kind` and `apiVersion`, or a repeated key under `fieldValidation=Strict`.
    /// - 422 for a patch that sets the write guard, and for bad [`WriteOptions`](crate::WriteOptions).
    pub fn patch(&self, accepted: &[PatchType]) -> Result<Patch<'a>, Status> {
        let ((patch_type, bytes), warnings) = self.validated(|faults| {
            let patch_type = PatchType::from_content_type(self.head.headers.get(CONTENT_TYPE))?;
            if !accepted.contains(&patch_type) {
                let accepted = accepted.iter().map(|accepted| accepted.media_type());
                return Err(unsupported(patch_type.media_type(), accepted));
            }
            Ok((patch_type, self.patch_json(patch_type, faults)?))
        })?;
        Ok(Patch { patch_type, body: RequestBody { bytes, ..self.clone() }, warnings })
    }

    fn patch_json(&self, patch_type: PatchType, faults: &mut Warnings) -> Result<Bytes, Status> {
        let json = match patch_type {
            PatchType::Json => self.json_of_kind(Kind::Array).map_err(|error| self.malformed(error))?,
            PatchType::ApplyYaml => self.configuration(Format::Yaml, faults)?,
            PatchType::ApplyCbor => self.configuration(Format::Cbor, faults)?,
            _ => self.json_of_kind(Kind::Object).map_err(|error| self.malformed(error))?,
        };
        let json = inspect(&json, Expected::Anything, &self.codec.schema, faults).prune(json);
        if guard::is_in_json(Value::new(&json)) {
            return Err(self.partial(""));
        }
        Ok(json)
    }

    fn json_of_kind(&self, expected: Kind) -> Result<Bytes> {
        let mut json = Vec::new();
        json::compact(&self.bytes, &self.codec.limits, &mut json)?;
        match Value::new(&json).kind() {
            found if found == expected => Ok(json.into()),
            found => Err(found.instead_of(expected.described())),
        }
    }

    fn configuration(&self, format: Format, faults: &mut Warnings) -> Result<Bytes, Status> {
        let sent =
            decode::parse(self.codec, &self.bytes, format, faults).map_err(|error| self.malformed(error))?;
        self.type_of(&sent)?;
        if sent.is_partial() {
            return Err(self.partial(""));
        }
        if !sent.type_meta().is_complete() {
            return Err(self.malformed("an apply must state its kind and apiVersion"));
        }
        let managed_fields = sent.json_metadata().and_then(|metadata| metadata.get("managedFields"));
        if managed_fields.is_some_and(|value| value.kind() != Kind::Null) {
            return Err(self.malformed("an apply may not have metadata.managedFields"));
        }
        Ok(sent.bytes().clone())
    }
}
