//! The body of a PATCH.

use std::fmt;

use bytes::Bytes;
use http::header::CONTENT_TYPE;
use kubecodec_negotiation::PatchType;

use super::body::RequestBody;
use crate::decode::{Warnings, patch, unknown_format};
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
#[derive(Clone)]
pub struct Patch {
    patch_type: PatchType,
    json: Bytes,
    warnings: Warnings,
}

impl Patch {
    /// The kind of patch.
    pub fn patch_type(&self) -> PatchType {
        self.patch_type
    }

    /// Compact JSON without repeated keys: an array of operations for a JSON patch, and otherwise an object.
    pub fn json(&self) -> &Bytes {
        &self.json
    }

    /// The warnings about repeated keys in the patch.
    pub fn warnings(&self) -> &Warnings {
        &self.warnings
    }
}

/// Shows no content, which may be secret.
impl fmt::Debug for Patch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Patch").field("patch_type", &self.patch_type).finish_non_exhaustive()
    }
}

impl RequestBody<'_> {
    /// Decodes a patch of one of the `accepted` types.
    ///
    /// # Errors
    /// - 415 for any other type.
    /// - 400 for a malformed patch, an apply that has managedFields or does not state the resource's
    ///   `kind` and `apiVersion`, or a repeated key under `fieldValidation=Strict`.
    /// - 422 for a patch that sets the write guard, and for bad [`WriteOptions`](crate::WriteOptions).
    pub fn patch(&self, accepted: &[PatchType]) -> Result<Patch, Status> {
        let ((patch_type, json), warnings) = self.validated(|faults| {
            let patch_type = PatchType::from_content_type(self.head.headers.get(CONTENT_TYPE))?;
            if !accepted.contains(&patch_type) {
                let accepted = accepted.iter().map(|accepted| accepted.media_type());
                return Err(unknown_format(patch_type.media_type(), accepted));
            }
            let json = patch::to_json(self.codec, patch_type, &self.bytes, faults)?;
            Ok((patch_type, patch::check(self.codec, self.type_meta().as_ref(), patch_type, &json, faults)?))
        })?;
        Ok(Patch { patch_type, json, warnings })
    }
}
