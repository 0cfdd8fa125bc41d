//! Applies patches, which kubecodec leaves to its user.

use std::fmt::Display;

use json_patch::PatchOperation;
use kubecodec::negotiation::PatchType;
use kubecodec::{Cause, Object, Patch, Status};
use serde_json::Value;

use crate::gadget::{GADGETS, GROUP, KIND, parse};

/// Any other type gets 415. kubectl and the garbage collector then fall back to a merge patch.
pub const ACCEPTED: [PatchType; 2] = [PatchType::Json, PatchType::Merge];

/// These bound how deep a JSON patch can make the tree, which is walked by recursion.
const MAX_OPERATIONS: usize = 100;
const MAX_PATH_STEPS: usize = 8;

/// The JSON of the patched object.
pub fn apply(patch: &Patch<'_>, object: &Object) -> Result<String, Status> {
    let mut document = parse(object)?;
    let malformed = |error| Status::bad_request(format!("the patch is malformed: {error}"));
    if patch.patch_type() == PatchType::Merge {
        json_patch::merge(&mut document, &serde_json::from_slice(patch.json()).map_err(malformed)?);
    } else {
        let operations: Vec<_> = serde_json::from_slice(patch.json()).map_err(malformed)?;
        apply_operations(&mut document, &operations, &object.name().unwrap_or_default())?;
    }
    Ok(document.to_string())
}

fn apply_operations(document: &mut Value, operations: &[PatchOperation], name: &str) -> Result<(), Status> {
    let invalid = |why: &dyn Display| Status::invalid(GROUP, KIND, name, [Cause::invalid("patch", why)]);
    if operations.len() > MAX_OPERATIONS || operations.iter().any(|one| one.path().count() > MAX_PATH_STEPS) {
        let limits = format!("{MAX_OPERATIONS} operations, on paths of {MAX_PATH_STEPS} steps");
        return Err(Status::request_entity_too_large(format!("a JSON patch may have at most {limits}")));
    }
    for operation in operations {
        json_patch::patch(document, std::slice::from_ref(operation)).map_err(|error| invalid(&error))?;
        // Each copy can double the size.
        let is_copy = matches!(operation, PatchOperation::Copy(_));
        if is_copy && document.to_string().len() > GADGETS.codec().limits().request_body() {
            return Err(Status::request_entity_too_large("the patch copies past the request body limit"));
        }
    }
    Ok(())
}
