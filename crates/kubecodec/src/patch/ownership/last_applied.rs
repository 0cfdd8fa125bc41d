//! Moving between kubectl's client-side apply and its server-side apply.

use serde_json::Value;

use crate::fieldset::FieldSet;
use crate::format::json::{self, tree};
use crate::patch::fields::{Repeats, check, compare, fields_of};
use crate::patch::kind::Kind;
use crate::structural::MAX_ANNOTATION_BYTES;

/// The manager of `kubectl apply --server-side`.
pub(super) const MANAGER: &str = "kubectl";
const ANNOTATION: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The fields that are still as client-side apply left them, which kubectl may take over without force.
pub(super) fn untouched_fields(kind: &Kind, live: &Value) -> Option<FieldSet> {
    let text = live["metadata"]["annotations"][ANNOTATION].as_str()?;
    let mut compact = Vec::new();
    json::compact(text.as_bytes(), &kind.codec().limits, &mut compact).ok()?;
    let last = tree::parse(&compact).ok()?;
    let has_kind = last["kind"].as_str().is_some_and(|kind| !kind.is_empty());
    let fits = |value| check(kind.root(), value, Repeats::Refused).is_ok();
    if !(has_kind && last["apiVersion"] == kind.api_version() && fits(&last) && fits(live)) {
        return None;
    }
    let (mut fields, since) = (fields_of(kind.root(), &last), compare(kind.root(), &last, live));
    fields.subtract(&since.changed);
    fields.subtract(&since.removed);
    Some(fields)
}

/// Rewrites the annotation if there is one, so that client-side apply can take over again.
pub(super) fn keep_in_step(merged: &mut Value, applied: &Value) {
    let Some(Value::Object(annotations)) = merged.pointer_mut("/metadata/annotations") else { return };
    if annotations.get(ANNOTATION).and_then(Value::as_str).is_none_or(str::is_empty) {
        return;
    }
    let mut applied = applied.clone();
    if let Some(Value::Object(metadata)) = applied.get_mut("metadata") {
        match metadata.get_mut("annotations") {
            Some(Value::Object(annotations)) => annotations.remove(ANNOTATION),
            _ => metadata.remove("annotations"),
        };
    }
    let text = format!("{}\n", String::from_utf8_lossy(&tree::to_vec(&applied)));
    annotations.insert(ANNOTATION.into(), text.into());
    let sizes = annotations.iter().map(|(key, value)| key.len() + value.as_str().map_or(0, str::len));
    if sizes.sum::<usize>() > MAX_ANNOTATION_BYTES {
        annotations.remove(ANNOTATION);
    }
}
