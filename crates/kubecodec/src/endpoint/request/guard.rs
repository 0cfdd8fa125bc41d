//! Finds the write guard in the JSON of a write.

use crate::format::json::compact::{Kind, Value};
use crate::object::Object;

/// The way from an object's root to the guard.
const PLACE: [&str; 3] = ["metadata", "annotations", Object::WRITE_GUARD];

/// Whether an object or a patch of any type names the guard. One that removes it counts too: no stored
/// object has the guard, so such a patch was computed from a filtered one.
pub(crate) fn names_write_guard(body: Value<'_>) -> bool {
    match body.kind() {
        Kind::Array => body.elements().any(operation_has_guard),
        _ => has_guard(body, &PLACE),
    }
}

/// Go merges repeated keys, so every copy counts.
fn has_guard(value: Value<'_>, place: &[&str]) -> bool {
    let Some((name, rest)) = place.split_first() else { return true };
    value.members().any(|member| member.key.is(name) && has_guard(member.value, rest))
}

/// One operation of a JSON patch.
fn operation_has_guard(operation: Value<'_>) -> bool {
    let Some(pointer) = operation.get("path").and_then(|path| path.as_text()) else { return false };
    let mut place = &PLACE[..];
    for step in pointer.split('/').skip(1) {
        match place.split_first() {
            Some((name, rest)) if step.replace("~1", "/") == *name => place = rest,
            _ => return false,
        }
    }
    place.is_empty() || operation.get("value").is_some_and(|value| has_guard(value, place))
}
