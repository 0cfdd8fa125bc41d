//! The objects of a write as a cluster's webhooks and policies see and change them.

use serde_json::Value;

use super::strategy::{Attempt, Draft};
use super::{Writer, metadata, scale};
use crate::decode::Decoder;
use crate::format::json::tree;
use crate::object::{Status, TypeMeta};
use crate::patch::json::json_patch;
use crate::patch::kind::failure;
use crate::patch::ownership::Entries;

const MANAGED_FIELDS: &str = "managedFields";

impl Writer {
    /// Applies a webhook's JSON patch, and decodes and defaults the result. `object` is of the writer's kind, or
    /// of one that a subresource takes.
    ///
    /// # Errors
    /// The patch cannot be carried out, or gives no object of the same kind.
    pub fn json_patch_for_admission(&self, object: Value, patch: &Value) -> Result<Value, Status> {
        let type_of = |object: &Value| {
            ["apiVersion", "kind"].map(|field| object[field].as_str().unwrap_or_default().to_owned())
        };
        let [api_version, kind] = type_of(&object);
        let codec = self.kind.codec();
        let patched = json_patch(object, patch, codec.limits.request_body(), tree::MAX_DEPTH)?;
        if !patched.is_object() || type_of(&patched) != [&*api_version, &kind] {
            return Err(Status::bad_request(format!("the result is no {kind:?} of {api_version:?}")));
        }
        let undecodable = |error| Status::bad_request(format!("the result cannot be decoded: {error}"));
        if api_version == self.kind.api_version() && kind == self.kind.type_meta().kind() {
            let mut decoded =
                self.kind.decoder.decode_types(patched, &mut Vec::new()).map_err(undecodable)?;
            self.apply_defaults(&mut decoded.value)?;
            return Ok(decoded.value);
        }
        let decoder = Decoder::new(codec.clone(), TypeMeta::new(&api_version, &kind));
        if decoder.go_type().is_none() {
            return Ok(patched);
        }
        Ok(decoder.decode_types(patched, &mut Vec::new()).map_err(undecodable)?.value)
    }
}

impl Draft {
    pub(super) fn shown_object(&self) -> Value {
        match &self.attempt.scales {
            Some(scales) => scales.new.clone(),
            None => with_owners(self.new.value.clone(), &self.entries),
        }
    }

    pub(super) fn shown_old(&self) -> Option<Value> {
        if let Some(scales) = &self.attempt.scales {
            return Some(scales.old.clone());
        }
        let live = self.live.as_ref()?;
        Some(with_owners(live.value.clone(), &Entries::read(&live.managed_fields).unwrap_or_default()))
    }

    pub(super) fn take_admitted(&mut self, mut object: Value) -> Result<(), Status> {
        if !object.is_object() || !(object["metadata"].is_object() || object["metadata"].is_null()) {
            return Err(failure("the admitted object", "it or its metadata is no object"));
        }
        let Attempt { writer, scales, warnings, .. } = &mut self.attempt;
        if let Some((scales, paths)) = scales.as_mut().zip(writer.kind.scale.as_ref()) {
            scale::write_back(&object, &mut self.new.value, paths);
            scales.new = object;
            return Ok(());
        }
        match Entries::read(&tree::to_vec(&metadata::take(&mut object, MANAGED_FIELDS))) {
            Ok(entries) => self.entries = entries,
            Err(error) => warnings.push(&format!(
                ".metadata.managedFields was in an invalid state after admission, and is restored: {error}"
            )),
        }
        self.new.value = object;
        Ok(())
    }
}

pub(super) fn with_owners(mut object: Value, entries: &Entries) -> Value {
    if !entries.0.is_empty()
        && let Ok(entries) = tree::parse(&entries.to_json())
    {
        metadata::set(&mut object, MANAGED_FIELDS, entries);
    }
    object
}
