//! The body of a patch.

use bytes::Bytes;
use kubecodec_negotiation::{Format, PatchType};

use super::fields::{Expected, inspect};
use super::{Warnings, malformed, parse};
use crate::codec::Codec;
use crate::encode::filter::guard;
use crate::error::Error;
use crate::format::json::compact::{Kind, Value};
use crate::format::json::{self, Indexed};
use crate::format::scratch;
use crate::object::{Status, TypeMeta};

/// An apply comes as YAML or CBOR. Any other patch is JSON already.
pub(crate) fn to_json(
    codec: &Codec,
    patch_type: PatchType,
    body: &Bytes,
    faults: &mut Warnings,
) -> Result<Bytes, Status> {
    let format = match patch_type {
        PatchType::ApplyYaml => Format::Yaml,
        PatchType::ApplyCbor => Format::Cbor,
        _ => return Ok(body.clone()),
    };
    Ok(parse(codec, body, format, faults)?.bytes().clone())
}

/// The patch as compact JSON without repeated keys. Without `target` it may be for any kind.
pub(crate) fn check(
    codec: &Codec,
    target: Option<&TypeMeta>,
    patch_type: PatchType,
    text: &Bytes,
    faults: &mut Warnings,
) -> Result<Bytes, Status> {
    Ok(without_repeats(codec, compacted(codec, target, patch_type, text)?, faults))
}

/// The same as a tree.
#[cfg(feature = "patch")]
pub(crate) fn check_as_tree(
    codec: &Codec,
    target: &TypeMeta,
    patch_type: PatchType,
    text: &Bytes,
    faults: &mut Warnings,
) -> Result<serde_json::Value, Status> {
    let json = compacted(codec, Some(target), patch_type, text)?;
    match json::tree::parse_noting_repeats(&json) {
        Ok((patch, false)) => Ok(patch),
        // What a tree cannot hold may be in a member that a repeat replaces.
        _ => json::tree::parse(&without_repeats(codec, json, faults)).map_err(malformed),
    }
}

fn without_repeats(codec: &Codec, json: Bytes, faults: &mut Warnings) -> Bytes {
    inspect(&json, Expected::Anything, &codec.schema, faults).prune(json)
}

fn compacted(
    codec: &Codec,
    target: Option<&TypeMeta>,
    patch_type: PatchType,
    text: &Bytes,
) -> Result<Bytes, Status> {
    let json = match Indexed::read(text, 0, &codec.limits) {
        Ok((object, end)) if end == text.len() => object.bytes,
        _ => scratch::collect(|json| json::compact(text, &codec.limits, json)).map_err(bad_patch)?,
    };
    let patch = Value::new(&json);
    let expected = if patch_type == PatchType::Json { Kind::Array } else { Kind::Object };
    if patch.kind() != expected {
        return Err(bad_patch(patch.kind().instead_of(expected.described())));
    }
    if guard::is_in_json(patch) {
        return Err(guard::refusal_for(target, ""));
    }
    if is_apply(patch_type) {
        check_configuration(patch, target)?;
    }
    Ok(json)
}

pub(crate) fn is_apply(patch_type: PatchType) -> bool {
    matches!(patch_type, PatchType::ApplyYaml | PatchType::ApplyCbor)
}

fn bad_patch(error: Error) -> Status {
    Status::bad_request(format!("error decoding patch: {error}"))
}

fn check_configuration(applied: Value<'_>, target: Option<&TypeMeta>) -> Result<(), Status> {
    let stated = TypeMeta::from_json(applied.get("apiVersion"), applied.get("kind")).map_err(malformed)?;
    if let Some(target) = target.filter(|&target| stated.or(target) != *target) {
        return Err(Status::bad_request(format!("invalid object type: expected {target}, found {stated}")));
    }
    if !stated.is_complete() {
        return Err(Status::bad_request("invalid object type: an apply must state its kind and apiVersion"));
    }
    if super::managed_fields_in(applied.bytes()).is_some_and(|entries| entries.kind() != Kind::Null) {
        return Err(Status::bad_request("metadata.managedFields must be nil"));
    }
    Ok(())
}
