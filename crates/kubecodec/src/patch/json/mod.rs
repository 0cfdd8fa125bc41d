//! JSON patch and merge patch. The `json-patch` crate follows the RFCs, and this adds kube-apiserver's bounds
//! and its departures from them.

#[cfg(test)]
mod tests;

use http::StatusCode;
use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::Value;

use crate::budget;
use crate::error::{Error, Result};
use crate::format::json::tree::{depth, memory, size};
use crate::object::status::{Reason, Status};

/// All that kube-apiserver says of a failed operation, and so what programs match on.
const REJECTED: &str = "the server rejected our request due to an error in our request";
const TEST_FAILED: &str = "has another value";
const MAX_OPERATIONS: usize = 10_000;
/// A move adds no bytes, but takes time in step with them.
const MOVED_PER_COPIED_BYTE: usize = 16;

/// Applies an RFC 7386 merge patch.
pub(crate) fn merge_patch(mut live: Value, patch: &Value) -> Result<Value, Status> {
    if !patch.is_object() {
        return Err(Status::bad_request("a merge patch must be an object"));
    }
    let mut patch = patch.clone();
    drop_nulls_in_arrays(&live, &mut patch);
    json_patch::merge(&mut live, &patch);
    Ok(live)
}

/// Unlike the RFC, upstream drops the null members of objects inside an array, unless it replaces an object.
fn drop_nulls_in_arrays(live: &Value, patch: &mut Value) {
    match patch {
        Value::Object(members) => {
            members.iter_mut().for_each(|(name, member)| drop_nulls_in_arrays(&live[name], member));
        }
        _ if live.is_object() => {}
        _ => drop_null_members(patch),
    }
}

pub(super) fn drop_null_members(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_null_members);
        }
        Value::Array(elements) => elements.iter_mut().for_each(drop_null_members),
        _ => {}
    }
}

/// Applies an RFC 6902 patch, whose `copy` operations may add `max_copy_bytes` in all.
pub(crate) fn json_patch(
    live: Value,
    patch: &Value,
    max_copy_bytes: usize,
    max_depth: usize,
) -> Result<Value, Status> {
    let operations = patch.as_array().ok_or_else(|| Status::bad_request("a JSON patch must be an array"))?;
    let malformed = |index, error: Error| {
        Status::bad_request(format!("error decoding patch: {}", error.in_element(index)))
    };
    let operations = (operations.iter().enumerate())
        .map(|(index, operation)| Operation::read(operation).map_err(|error| malformed(index, error)))
        .collect::<Result<Vec<_>, _>>()?;
    if operations.len() > MAX_OPERATIONS {
        return Err(Status::request_entity_too_large(format!(
            "the JSON patch has {} operations, over the limit of {MAX_OPERATIONS}",
            operations.len()
        )));
    }
    let mut target = Target { document: live, copied: 0, moved: 0, max_copy_bytes, max_depth };
    for (index, operation) in operations.iter().enumerate() {
        target.apply(operation).map_err(|error| {
            let message = format!("{REJECTED}: operation {index} of the JSON patch failed: {error}");
            Status::new(StatusCode::UNPROCESSABLE_ENTITY, Reason::Invalid, message)
        })?;
    }
    Ok(target.document)
}

/// Whether this failure of [`json_patch`] is that of a `test` whose place exists.
pub(super) fn is_failed_test(failure: &Status) -> bool {
    failure.message().ends_with(TEST_FAILED)
}

struct Operation<'a> {
    name: Option<&'a str>,
    path: Option<&'a str>,
    from: Option<&'a str>,
    value: Option<&'a Value>,
}

impl<'a> Operation<'a> {
    /// A member of the wrong type is malformed. One that is missing fails only when its turn comes.
    fn read(operation: &'a Value) -> Result<Self> {
        if !operation.is_object() && !operation.is_null() {
            return Err(Error::invalid("expected an object"));
        }
        let text = |name: &str| match &operation[name] {
            Value::Null => Ok(None),
            Value::String(text) => Ok(Some(text.as_str())),
            _ => Err(Error::invalid("expected a string").in_field(name)),
        };
        Ok(Self {
            name: text("op")?,
            path: text("path")?,
            from: text("from")?,
            value: operation.get("value"),
        })
    }
}

struct Target {
    document: Value,
    copied: usize,
    moved: usize,
    max_copy_bytes: usize,
    max_depth: usize,
}

/// A place whose parent exists.
struct Slot<'a> {
    pointer: PointerBuf,
    held: Option<&'a Value>,
}

impl Target {
    fn apply(&mut self, operation: &Operation<'_>) -> Result<()> {
        let lacks = |member: &str| Error::invalid(format!("it has no {member:?}"));
        let name = operation.name.ok_or_else(|| lacks("op"))?;
        let path = operation.path.ok_or_else(|| lacks("path"))?;
        let from = operation.from.ok_or_else(|| lacks("from"));
        let value = operation.value.unwrap_or(&Value::Null);
        match name {
            "add" => self.add(path, value.clone()),
            "remove" => self.remove(path),
            "replace" => self.replace(path, value.clone()),
            "copy" => self.copy(from?, path),
            "move" => self.move_value(from?, path),
            "test" => self.test(path, operation.value.ok_or_else(|| lacks("value"))?),
            _ => Err(Error::invalid(format!("there is no operation {name:?}, at {path:?}"))),
        }
    }

    fn add(&mut self, path: &str, value: Value) -> Result<()> {
        let pointer = self.find(path, true)?.pointer;
        self.check_depth(path, pointer.count(), &value)?;
        self.run(path, PatchOperation::Add(AddOperation { path: pointer, value }))
    }

    fn remove(&mut self, path: &str) -> Result<()> {
        let pointer = self.find(path, false)?.pointer;
        self.run(path, PatchOperation::Remove(RemoveOperation { path: pointer }))
    }

    /// Upstream adds a member that is missing, and ignores a scalar in place of the whole document.
    fn replace(&mut self, path: &str, value: Value) -> Result<()> {
        let pointer = match path {
            "" if depth(&value) == 0 => return Ok(()),
            "" => PointerBuf::new(),
            _ => match self.find(path, false)? {
                Slot { held: None, .. } => return self.add(path, value),
                slot => slot.pointer,
            },
        };
        self.check_depth(path, pointer.count(), &value)?;
        self.run(path, PatchOperation::Replace(ReplaceOperation { path: pointer, value }))
    }

    fn copy(&mut self, from: &str, path: &str) -> Result<()> {
        budget::hold(memory(self.read(from)?))?;
        let value = self.read(from)?.clone();
        self.copied += size(&value);
        if self.copied > self.max_copy_bytes {
            let limit = self.max_copy_bytes;
            return Err(Error::invalid(format!("with {from:?}, copies are over the limit of {limit} bytes")));
        }
        self.add(path, value)
    }

    fn move_value(&mut self, from: &str, path: &str) -> Result<()> {
        let value = self.read(from)?.clone();
        budget::spend(memory(&value) / 8)?;
        self.moved += size(&value);
        let limit = self.max_copy_bytes.saturating_mul(MOVED_PER_COPIED_BYTE);
        if self.moved > limit {
            return Err(Error::invalid(format!("with {from:?}, moves are over the limit of {limit} bytes")));
        }
        self.remove(from)?;
        self.add(path, value)
    }

    fn test(&self, path: &str, expected: &Value) -> Result<()> {
        let found = if path.is_empty() { &self.document } else { self.read(path)? };
        if found == expected { Ok(()) } else { Err(Error::invalid(format!("{path:?} {TEST_FAILED}"))) }
    }

    /// Upstream reads a member that is missing as null.
    fn read(&self, path: &str) -> Result<&Value> {
        Ok(self.find(path, false)?.held.unwrap_or(&Value::Null))
    }

    /// Follows `path` as upstream does, which counts negative indexes from the end, and ignores stray tildes
    /// and whatever precedes the first slash.
    fn find(&self, path: &str, is_insertion: bool) -> Result<Slot<'_>> {
        let mut slot = Slot { pointer: PointerBuf::new(), held: Some(&self.document) };
        let mut steps = path.split('/').skip(1).peekable();
        if steps.peek().is_none() {
            return Err(Error::invalid(format!("{path:?} names no member or element")));
        }
        while let Some(step) = steps.next() {
            match slot.held {
                Some(Value::Object(members)) => {
                    let name = step.replace("~1", "/").replace("~0", "~");
                    slot.held = members.get(&name);
                    slot.pointer.push_back(name);
                }
                Some(Value::Array(elements)) => {
                    let length = elements.len();
                    let index =
                        position(step, length, is_insertion && steps.peek().is_none()).ok_or_else(|| {
                            Error::invalid(format!("{path:?} has no valid index for an array of {length}"))
                        })?;
                    if steps.peek().is_none() {
                        // An insertion or a removal shifts all that follows.
                        budget::spend((length - index) / 8)?;
                    }
                    slot.held = elements.get(index);
                    slot.pointer.push_back(index);
                }
                _ => {
                    let parent = slot.pointer.as_str();
                    return Err(Error::invalid(format!(
                        "{path:?} needs an object or an array at {parent:?}"
                    )));
                }
            }
        }
        Ok(slot)
    }

    fn check_depth(&self, path: &str, levels_above: usize, value: &Value) -> Result<()> {
        let limit = self.max_depth;
        if levels_above + depth(value) > limit {
            return Err(Error::invalid(format!(
                "{path:?} would be over the nesting limit of {limit} levels"
            )));
        }
        Ok(())
    }

    fn run(&mut self, path: &str, operation: PatchOperation) -> Result<()> {
        // It is unsafe only in that it does not undo, and a failure drops the document anyway.
        json_patch::patch_unsafe(&mut self.document, &[operation])
            .map_err(|_| Error::invalid(format!("{path:?} does not exist")))
    }
}

fn position(step: &str, length: usize, is_insertion: bool) -> Option<usize> {
    if is_insertion && step == "-" {
        return Some(length);
    }
    let places = length + usize::from(is_insertion);
    let index: isize = step.parse().ok()?;
    let index = if index < 0 { places.checked_add_signed(index)? } else { index.unsigned_abs() };
    (index < places).then_some(index)
}
